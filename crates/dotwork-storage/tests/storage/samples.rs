//! A component of every kind and of every awkward layout, and short ways to use them.

use std::alloc::Layout;
use std::sync::Arc;

use dotwork_macros::{BufferElement, Component};
use dotwork_storage::{
    Blob, Bundle, ComponentType, Encoder, Entity, RuntimeComponent, Shape, Store, TypeInfo, Values,
};

use crate::ledger::{Mark, Token};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Number(pub u32);

/// Rows are copied in a different way for each range of sizes.
#[derive(Component, Clone, Copy)]
pub struct Bytes<const N: usize>(pub [u8; N]);

#[derive(Component, Clone, Copy)]
pub struct Tag;

#[derive(Component, Clone, Copy)]
#[component(enableable)]
pub struct Switch;

#[derive(Component, Clone, Debug, Default)]
pub struct Owned(pub Token);

#[derive(Component, Clone)]
#[component(enableable)]
pub struct Lamp(pub Token);

#[derive(Component, Clone)]
#[component(opaque)]
#[repr(align(64))]
pub struct Ghost(pub Mark);

#[derive(Component, BufferElement, Clone)]
#[buffer(opaque, inline = 2)]
#[repr(align(256))]
pub struct Aligned(pub Token);

#[derive(Component, Clone)]
#[component(opaque)]
pub struct Wide<const N: usize>(pub [u8; N], pub Token);

/// So wide that a chunk takes only [`HUGE_ROWS`].
pub type Huge = Wide<{ 80 << 10 }>;
pub const HUGE_ROWS: usize = 64;

impl<const N: usize> Wide<N> {
    pub fn new(number: u32) -> Self {
        Self([number as u8; N], Token::new(number))
    }

    pub fn number(&self) -> u32 {
        let number = self.1.number();
        assert_eq!([self.0[0], self.0[N / 2], self.0[N - 1]], [number as u8; 3]);
        number
    }
}

/// Has no `Clone`, so it is copied through its encoding.
#[derive(Component)]
pub struct Label(pub String);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Follows(pub Entity);

#[derive(BufferElement, Clone)]
#[buffer(enableable, inline = 2)]
pub struct Stop(pub Token, pub Entity);

#[derive(Component, Clone)]
#[component(shared)]
pub struct Team(pub Token);

#[derive(Component, Clone)]
#[component(shared, cleanup)]
pub struct Layer(pub u8);

#[derive(Component, Clone, Default)]
#[component(chunk)]
pub struct Zone(pub Token);

#[derive(Component, Clone)]
#[component(cleanup)]
pub struct Residue(pub Token);

#[derive(Component, Clone)]
pub struct Art(pub Blob<Vec<u32>>);

/// Cannot be copied in any way.
#[derive(Component, Default)]
#[component(opaque, enableable)]
pub struct Socket(pub Token);

/// A run-time type with a number at byte 0, and a misaligned entity at byte 5.
pub fn script() -> Arc<TypeInfo> {
    let layout = Layout::from_size_align(16, 8).unwrap();
    let script = RuntimeComponent::new("Script", layout).enableable();
    Arc::new(script.field("n", 0, Shape::U32).field("to", 5, Shape::Entity).into_info().unwrap())
}

pub fn values<T: ComponentType>(store: &mut Store, values: Vec<T>) -> Values {
    let component = store.register::<T>();
    Values::from_vec(store.info(component), values).unwrap()
}

pub fn remove<B: Bundle>(store: &mut Store, entity: Entity) -> bool {
    let types = store.bundle_set::<B>();
    store.remove(entity, types)
}

pub fn join_team(store: &mut Store, entity: Entity, team: u32) {
    let team = store.share(Team(Token::new(team)));
    store.set_shared(entity, &team).unwrap();
}

pub fn owned(store: &Store, entity: Entity) -> u32 {
    store.get::<Owned>(entity).unwrap().0.number()
}

pub fn spawn_owned(store: &mut Store, count: u32) -> Vec<Entity> {
    store.spawn_batch((0..count).map(|number| Owned(Token::new(number))))
}

/// The rows in each chunk, in the order in which queries visit them.
pub fn chunk_rows(store: &Store) -> Vec<usize> {
    store.chunks_in_order().into_iter().map(|chunk| store.chunk(chunk).rows()).collect()
}

/// A store with the chunks of `source`, as a program that knows none of its types would load them.
pub fn as_loaded(source: &Store) -> Store {
    let mut store = Store::new();
    for chunk in source.chunks_in_order() {
        let types = source.archetype(source.chunk(chunk).archetype()).types();
        let column = |&component| {
            let record = source.info(component).record().unwrap();
            let info = Arc::new(TypeInfo::loaded(record).unwrap());
            let mut output = Encoder::new();
            let count = source.encode_column(chunk, component, &mut output).unwrap();
            Values::decode(&info, count, &mut output.finish().decoder()).unwrap()
        };
        store.spawn_values(source.chunk(chunk).rows(), types.iter().map(column).collect()).unwrap();
    }
    store
}

/// Checks the store's own invariants.
#[track_caller]
pub fn check(store: &Store) {
    store.check_invariants().unwrap();
}
