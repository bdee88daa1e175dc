//! Entities, blobs and collections in behaviours' fields, and objects in components' fields.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use dotwork_authoring::{Loader, MemoryFiles};
use dotwork_bake::Bakery;
use dotwork_ecs::{Blob, Data, Entity};
use dotwork_scene::{Saves, Scenes, Snapshot};

use crate::support::*;

#[derive(Data)]
struct Terrain {
    heights: Vec<u16>,
    detail: Blob<String>,
}

#[derive(Fields, Clone, Debug, PartialEq)]
struct Shop {
    keeper: Entity,
    prices: BTreeMap<String, u32>,
    debts: BTreeMap<GameObject, i32>,
    terrain: Blob<Terrain>,
    sold: BTreeSet<u8>,
    queue: VecDeque<Entity>,
}

impl Behaviour for Shop {}

fn shop_world() -> World {
    let mut world = World::new();
    Behaviours::new().add::<Shop>().install(&mut world);
    world
}

fn terrain(size: usize) -> Blob<Terrain> {
    Blob::new(Terrain { heights: vec![7; size], detail: Blob::new("moss".into()) })
}

#[test]
fn they_are_saved_restored_and_follow_a_copy() {
    let mut world = shop_world();
    let [store, keeper] = ["Store", "Keeper"].map(|name| GameObject::new(&mut world, name));
    keeper.set_parent(&mut world, store).unwrap();
    let outsider = world.spawn(());
    let original = Shop {
        keeper: keeper.entity(),
        prices: [("sword".into(), 30), ("0".into(), 1)].into(),
        debts: [(keeper, -4)].into(),
        terrain: terrain(3),
        sold: [2, 1].into(),
        queue: [outsider, Entity::NULL].into(),
    };
    let shop = store.add_behaviour(&mut world, original.clone()).unwrap();
    let (snapshot, mut loaded) = (Snapshot::take(&mut world).unwrap(), shop_world());
    loaded.load_save(&world.save().unwrap()).unwrap();
    *shop.get_mut(&mut world).unwrap() = Shop::initial();
    snapshot.restore(&mut world).unwrap();
    assert_eq!(loaded.checksum().unwrap(), world.checksum().unwrap());
    for world in [&mut world, &mut loaded] {
        assert_eq!(shop.get(world), Ok(&original));
        assert_eq!(*shop.get(world).unwrap().terrain.detail, "moss");
        let copy = GameObject::instantiate(world, store).unwrap();
        let keeper = copy.children(world)[0];
        let expected =
            Shop { keeper: keeper.entity(), debts: [(keeper, -4)].into(), ..original.clone() };
        assert_eq!(copy.behaviour::<Shop>(world).unwrap().get(world), Ok(&expected));
    }
}

#[test]
fn a_blob_that_many_share_is_saved_and_loaded_once() {
    let (mut world, mut loaded, terrain) = (shop_world(), shop_world(), terrain(20_000));
    let shops = [(); 20].map(|()| {
        let shop = Shop { terrain: terrain.clone(), ..Shop::initial() };
        GameObject::new(&mut world, "").add_behaviour(&mut world, shop).unwrap()
    });
    let bytes = world.save().unwrap();
    assert!(bytes.len() < 80_000, "{} bytes", bytes.len());
    loaded.load_save(&bytes).unwrap();
    let addresses = shops.map(|shop| shop.get(&loaded).unwrap().terrain.heights.as_ptr());
    assert!(addresses.iter().all(|&address| address == addresses[0]));
}

fn bakery_of(level: &str) -> (Behaviours, Bakery) {
    let mut bakery = Bakery::new(Loader::new(MemoryFiles::new().with("level.toml", level)));
    let behaviours = Behaviours::new().add::<Shop>().clone();
    behaviours.add_bakers(&mut bakery).unwrap();
    (behaviours, bakery)
}

#[test]
fn scene_text_gives_them_whether_it_is_started_or_baked() {
    // The ids of these names have both values of the bit that an entity has no room for.
    let names = ["a", "b", "c", "d", "e", "f"];
    let level = format!(
        "[[object]]\n[object.Shop]\nkeeper = 'a'\nqueue = {names:?}\nprices = {{ sword = 30 }}\n\
         debts = [{{ key = 'b', value = 2 }}]\n{}",
        names.map(|name| format!("[[object]]\nname = '{name}'\n")).concat()
    );
    let (behaviours, bakery) = bakery_of(&level);
    let (mut started, mut baked) = (shop_world(), shop_world());
    behaviours.start(&mut started, &bakery, "level.toml").unwrap();
    baked.provide_scene("level", bakery.bake("level.toml").unwrap().into_bytes());
    baked.load_scene_now("level").unwrap();
    wake_baked(&mut baked);
    for world in [started, baked] {
        let objects = names.map(|name| GameObject::find(&world, name).unwrap());
        let expected = Shop {
            keeper: objects[0].entity(),
            queue: objects.map(GameObject::entity).into(),
            prices: [("sword".into(), 30)].into(),
            debts: [(objects[1], 2)].into(),
            ..Shop::initial()
        };
        assert_eq!(Handle::<Shop>::find(&world).unwrap().get(&world), Ok(&expected));
    }
}

#[test]
fn scene_text_is_told_what_it_cannot_give() {
    let cases = [
        ("terrain = [1]", "`Shop.terrain` is a blob, which text cannot give"),
        ("prices = [{ key = 'a' }, { key = 'a' }]", "`Shop.prices` has a key twice"),
        ("keeper = 'Nobody'", "Nobody"),
    ];
    for (field, expected) in cases {
        let (_, bakery) = bakery_of(&format!("[[object]]\n[object.Shop]\n{field}"));
        let error = bakery.bake("level.toml").unwrap_err().to_string();
        assert!(error.contains(expected) && error.contains("level.toml:3"), "{error}");
    }
}

#[test]
fn a_component_can_hold_objects_and_handles() {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    struct Owner(GameObject, Handle<Silent>, GameObject);

    let mut world = new_world();
    let (handle, outsider) = (silent(&mut world), GameObject::new(&mut world, ""));
    let object = handle.game_object();
    object.add_component(&mut world, Owner(object, handle, outsider));
    world.load_save(&world.save().unwrap()).unwrap();
    let copy = GameObject::instantiate(&mut world, object).unwrap();
    let expected = Owner(copy, copy.behaviour(&world).unwrap(), outsider);
    assert_eq!(copy.component(&world), Some(&expected));
}
