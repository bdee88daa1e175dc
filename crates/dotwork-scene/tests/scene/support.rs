//! Component types of every sort, and a store that uses them all.
//!
//! The fixtures were written from these, so they must not change.

use dotwork_macros::{BufferElement, Component, Data};
use dotwork_scene::{DwsFile, Name, SceneError, SceneErrorKind, SceneWriter, Section};
use dotwork_storage::{Blob, Buffer, Entity, Store};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Score(pub u32);

/// Has padding in memory.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Padded {
    pub alive: bool,
    pub weight: f64,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
pub struct Alert;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Target(pub Entity);

#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
#[buffer(inline = 2)]
pub struct Friend(pub Entity);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(shared)]
pub struct Team(pub String);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(chunk)]
pub struct Heat(pub i16);

#[derive(Component, Clone, Debug, PartialEq)]
pub enum Mood {
    Calm,
    Hunting { prey: Option<Entity>, taunt: String, mark: char },
}

#[derive(Data, Debug, PartialEq)]
pub struct Outline {
    pub points: Vec<[f32; 2]>,
    pub palette: Blob<Vec<u8>>,
}

#[derive(Component, Clone, Debug, PartialEq)]
pub struct Look(pub Blob<Outline>);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(cleanup)]
pub struct Handle(pub u8);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(transient)]
pub struct Cache(pub u8);

#[derive(Component)]
#[component(opaque)]
pub struct Socket;

pub fn look(size: f32) -> Look {
    let palette = Blob::new(b"a palette".to_vec());
    Look(Blob::new(Outline { points: vec![[0.0, size], [size, 0.0]], palette }))
}

pub fn friends(entities: impl IntoIterator<Item = Entity>) -> Buffer<Friend> {
    entities.into_iter().map(Friend).collect()
}

/// Registers the types, in an order in which nothing else does.
pub fn register_all(store: &mut Store) {
    store.register::<Look>();
    store.register::<Mood>();
    store.register::<Handle>();
    store.register::<Heat>();
    store.register::<Team>();
    store.register::<Buffer<Friend>>();
    store.register::<Target>();
    store.register::<Alert>();
    store.register::<Padded>();
    store.register::<Score>();
}

/// Adds a few entities that between them use every sort of type, and a second section.
pub fn populate(store: &mut Store) {
    let ann = store.spawn((Name::new("Ann"), Score(1), Alert, look(1.0), Mood::Calm));
    let bob = store.spawn((Name::new("Bob"), Score(2), Alert, look(1.0), Mood::Calm));
    let alert = store.register::<Alert>();
    store.set_enabled(bob, alert, false).unwrap();
    let mood = Mood::Hunting { prey: Some(bob), taunt: "né".into(), mark: '†' };
    let cat = store.spawn((Name::new("Cat"), Padded { alive: true, weight: 4.5 }, mood));
    let red = store.share(Team("red".into()));
    store.set_shared(cat, &red).unwrap();
    store.add_chunk_component::<Heat>(cat).unwrap();
    store.get_mut::<Heat>(cat).unwrap().0 = -7;
    let dog = store.spawn((Name::new("Dog"), Target(ann), look(2.0), Section(3)));
    store.add(dog, friends([dog, bob, Entity::NULL])).unwrap();
    store.spawn(());
}

/// Checks that `store` has what [`populate`] makes.
#[track_caller]
pub fn assert_populated(store: &Store) {
    let [ann, bob, cat, dog] = ["Ann", "Bob", "Cat", "Dog"].map(|name| named(store, name));
    assert_eq!((store.get(ann), store.get(bob)), (Ok(&Score(1)), Ok(&Score(2))));
    let alert = store.find::<Alert>().unwrap();
    assert_eq!([ann, bob].map(|who| store.is_enabled(who, alert).unwrap()), [true, false]);
    assert_eq!(store.get(cat), Ok(&Padded { alive: true, weight: 4.5 }));
    let mood = Mood::Hunting { prey: Some(bob), taunt: "né".into(), mark: '†' };
    assert_eq!((store.get(cat), store.get(ann)), (Ok(&mood), Ok(&Mood::Calm)));
    assert_eq!((store.get(cat), store.get(cat)), (Ok(&Team("red".into())), Ok(&Heat(-7))));
    assert_eq!(store.get(dog), Ok(&Target(ann)));
    assert_eq!(store.get(dog), Ok(&friends([dog, bob, Entity::NULL])));
    assert_eq!(*store.get::<Look>(dog).unwrap().0, *look(2.0).0);
    store.check_invariants().unwrap();
}

pub fn populated() -> Store {
    let mut store = Store::new();
    populate(&mut store);
    store
}

pub fn bake(store: &Store) -> Vec<u8> {
    SceneWriter::new(store).write().unwrap().bytes
}

pub fn add_to(store: &mut Store, bytes: &[u8]) -> Result<Vec<Entity>, SceneError> {
    DwsFile::from_bytes(bytes)?.add_to(store)
}

/// Every entity with this name.
pub fn all_named(store: &Store, name: &str) -> Vec<Entity> {
    let is_named = |&entity: &Entity| store.get::<Name>(entity).is_ok_and(|own| &**own == name);
    store.entities().filter(is_named).collect()
}

/// The one entity with this name.
#[track_caller]
pub fn named(store: &Store, name: &str) -> Entity {
    let found = all_named(store, name);
    assert_eq!(found.len(), 1, "entities named {name}");
    found[0]
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, SceneError>, kind: SceneErrorKind, words: &str) {
    let Err(error) = result else { panic!("it was accepted, and should say {words:?}") };
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
