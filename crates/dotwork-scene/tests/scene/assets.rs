//! Assets in scenes, saves and running worlds, without a baker.

use std::fs;

use dotwork_ecs::{Blob, Component, Data, Entity, World};
use dotwork_scene::{
    Asset, Assets, DwsFile, LoadOptions, Name, NamedBlob, SavedAssets, Saves, SceneErrorKind,
    SceneWriter, Scenes, Section, Snapshot, Subscene, diff_stores,
};
use rand_core::{Rng, SeedableRng};

use crate::forge::Forgery;
use crate::support::{assert_refused, named};

#[derive(Data, Clone, Debug, PartialEq)]
struct Prices {
    bread: u32,
}

#[derive(Component, Clone, Debug, PartialEq)]
#[component(enableable)]
struct Shop {
    prices: Asset<Prices>,
    sold: u32,
}

/// It stands for a mesh, which a released game holds as a plain blob.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(shared)]
struct Outline(Blob<Vec<u8>>);

/// Its blob has no name, and refers to an asset.
#[derive(Component, Clone)]
struct Market(Blob<Vec<Option<Asset<Prices>>>>);

#[derive(Component, Clone, Copy)]
struct Supplier(Entity);

#[derive(Data, Clone)]
struct Favourite(Asset<Prices>);

const OUTLINE_BYTES: usize = 10_000;

/// Two sections and a subscene, which all use one table and one outline.
pub fn town(bread: u32, outline: u8) -> Vec<u8> {
    town_with(bread, outline, |_| ())
}

fn town_with(bread: u32, outline: u8, edit: impl Fn(&mut World)) -> Vec<u8> {
    let (prices, outline) =
        (Asset::new("prices", Prices { bread }), Blob::new(vec![outline; OUTLINE_BYTES]));
    let assets = [prices.to_named_blob(), NamedBlob::new("house.glb#mesh/House", &outline)];
    let shop = |world: &mut World, name: &str| {
        let entity = world.spawn((Name::new(name), Shop { prices: prices.clone(), sold: 0 }));
        world.set_shared(entity, Outline(outline.clone())).unwrap();
        entity
    };
    let (mut outer, mut inner) = (World::new(), World::new());
    shop(&mut inner, "Cellar");
    let inner = SceneWriter::new(inner.store()).assets(assets.clone()).write().unwrap().bytes;
    let (baker, inn) = (shop(&mut outer, "Baker"), shop(&mut outer, "Inn"));
    outer.add(baker, Market(Blob::new(vec![None, Some(prices.clone())]))).unwrap();
    outer.add(inn, (Section(1), Supplier(baker))).unwrap();
    outer.spawn(Subscene::new("cellar", true));
    edit(&mut outer);
    SceneWriter::new(outer.store()).assets(assets).embed("cellar", &inner).write().unwrap().bytes
}

fn world_with(scene: Vec<u8>) -> World {
    let mut world = World::new();
    world.provide_scene("town", scene);
    world
}

/// Section 0 and the subscene are loaded, and the game has played a little.
pub fn played() -> World {
    let mut world = world_with(town(3, 1));
    world.load_scene_with("town", LoadOptions::new().blocking().sections([0])).unwrap();
    let baker = named(world.store(), "Baker");
    world.get_mut::<Shop>(baker).unwrap().sold = 7;
    world
}

/// The price of bread, and the first byte of the outline.
fn seen_by(world: &mut World, name: &str) -> (u32, u8) {
    world.register::<Shop>();
    world.register::<Outline>();
    let entity = named(world.store(), name);
    (world.get::<Shop>(entity).unwrap().prices.bread, world.get::<Outline>(entity).unwrap().0[0])
}

fn market_price(world: &mut World) -> u32 {
    world.singleton::<Market>().unwrap().0[1].as_ref().unwrap().bread
}

#[test]
fn subscenes_share_one_stored_copy() {
    let bytes = town(3, 1);
    assert!(bytes.len() < 2 * OUTLINE_BYTES, "{}", bytes.len());
    let assets = DwsFile::from_bytes(&bytes).unwrap().summary().unwrap().assets;
    let names: Vec<&str> = assets.iter().map(|asset| &*asset.name).collect();
    assert_eq!(names, ["house.glb#mesh/House", "prices"]);

    let mut world = played();
    assert_eq!(seen_by(&mut world, "Cellar"), (3, 1));
    let outline = world.get::<Outline>(named(world.store(), "Cellar")).unwrap();
    assert_eq!(world.asset_name(outline.0.id()), Some("house.glb#mesh/House"));
    assert_eq!(world.asset_name(Blob::new(1_u8).id()), None);
}

#[test]
fn an_unpatched_save_goes_on_exactly() {
    let world = played();
    for policy in [SavedAssets::SpareCopies, SavedAssets::Names, SavedAssets::Frozen] {
        let (save, mut later) = (world.save_with(policy).unwrap(), world_with(town(3, 1)));
        assert_eq!(save.len() < OUTLINE_BYTES, policy == SavedAssets::Names);
        later.load_save(&save).unwrap();
        assert_eq!((later.hash(), later.missing_assets().len()), (world.hash(), 0));
        assert!(later.save_with(policy).unwrap() == save);
    }
}

#[test]
fn an_old_save_gets_todays_content_and_streams_on() {
    let mut old = played();
    old.persist_resource::<Favourite>();
    old.insert_resource(Favourite(Asset::new("prices", Prices { bread: 3 })));
    let gradual = LoadOptions::new().after_frames(1).entities_per_frame(1);
    for (policy, options) in
        [(SavedAssets::SpareCopies, LoadOptions::new().blocking()), (SavedAssets::Names, gradual)]
    {
        let mut world = world_with(town(4, 2));
        world.persist_resource::<Favourite>();
        world.load_save(&old.save_with(policy).unwrap()).unwrap();
        world.load_scene_with("town", options).unwrap();
        (0..3).for_each(|_| world.update(0.02).unwrap());

        for name in ["Baker", "Cellar", "Inn"] {
            assert_eq!(seen_by(&mut world, name), (4, 2), "{name}");
        }
        assert_eq!((market_price(&mut world), world.resource::<Favourite>().0.bread), (4, 4));
        let baker = named(world.store(), "Baker");
        assert_eq!(world.get::<Shop>(baker).unwrap().sold, 7);
        assert_eq!(world.singleton::<Supplier>().unwrap().0, baker);

        // A save of that world is found again by a second patch.
        let mut later = world_with(town(5, 3));
        later.load_save(&world.save_with(policy).unwrap()).unwrap();
        assert_eq!(seen_by(&mut later, "Inn"), (5, 3));
    }
}

#[test]
fn sections_of_a_scene_with_other_entities_are_refused() {
    let mut world = world_with(town_with(4, 1, |world| _ = world.spawn(Name::new("Well"))));
    world.load_save(&played().save().unwrap()).unwrap();
    assert_eq!(seen_by(&mut world, "Baker"), (4, 1));
    assert_refused(world.load_scene_now("town"), SceneErrorKind::Incompatible, "has changed");
}

#[test]
fn a_frozen_save_needs_no_scene_and_takes_no_patch() {
    let save = played().save_with(SavedAssets::Frozen).unwrap();
    for mut world in [World::new(), world_with(town(4, 2))] {
        world.load_save(&save).unwrap();
        assert_eq!((seen_by(&mut world, "Baker"), world.missing_assets().len()), ((3, 1), 0));
    }
}

#[test]
fn a_missing_asset_is_named_and_can_be_supplied() {
    let (save, mut world) = (played().save().unwrap(), World::new());
    let own = world.spawn(Name::new("Own"));
    assert_refused(world.load_save(&save), SceneErrorKind::NotFound, "`prices` of `town`");
    assert_eq!(named(world.store(), "Own"), own);

    world.on_missing_asset(|it| Some(Asset::new(it.name(), Prices { bread: 9 }).to_named_blob()));
    world.load_save(&save).unwrap();
    assert_eq!((seen_by(&mut world, "Baker"), world.missing_assets().len()), ((9, 1), 2));

    // The manual lets a host provide its scenes after loading.
    world.provide_scene("town", town(4, 2));
    assert_eq!((seen_by(&mut world, "Baker"), world.missing_assets().len()), ((4, 2), 0));
}

#[test]
fn a_reload_reaches_every_holder_and_a_rollback_undoes_it() {
    let mut world = played();
    let (baker, cellar) = (named(world.store(), "Baker"), named(world.store(), "Cellar"));
    world.set_enabled::<Shop>(cellar, false).unwrap();
    assert_eq!((seen_by(&mut world, "Baker"), market_price(&mut world)), ((3, 1), 3));
    let (snapshot, before) = (Snapshot::take(&mut world).unwrap(), world.hash());
    assert_eq!(world.reload_assets("town"), Ok(0));

    world.provide_scene("town", town(4, 2));
    assert_eq!(world.reload_assets("town"), Ok(5));
    assert_eq!((seen_by(&mut world, "Cellar"), market_price(&mut world)), ((4, 2), 4));
    assert_eq!(world.get::<Shop>(baker).unwrap().sold, 7);
    assert!(!world.is_enabled::<Shop>(cellar).unwrap());
    world.check_invariants().unwrap();

    snapshot.restore(&mut world).unwrap();
    assert_eq!(world.hash(), before);
    assert_eq!(world.reload_assets("town"), Ok(5));
    assert_refused(
        world.reload_assets("nowhere"),
        SceneErrorKind::Io(std::io::ErrorKind::NotFound),
        "nowhere",
    );
}

#[test]
fn a_table_that_gained_a_field_arrives_whole() {
    #[derive(Data)]
    struct Prices {
        bread: u32,
        ale: u32,
    }
    #[derive(Component, Clone)]
    #[component(enableable)]
    struct Shop {
        prices: Asset<Prices>,
        sold: u32,
    }
    let (mut source, prices) = (World::new(), Asset::new("prices", Prices { bread: 4, ale: 6 }));
    source.spawn(Shop { prices: prices.clone(), sold: 0 });
    let patched =
        SceneWriter::new(source.store()).assets([prices.to_named_blob()]).write().unwrap();
    for is_registered_first in [true, false] {
        let mut world = world_with(patched.bytes.clone());
        if is_registered_first {
            world.register::<Shop>();
        }
        world.load_save(&played().save().unwrap()).unwrap();
        world.register::<Shop>();
        let shop = world.get::<Shop>(named(world.store(), "Baker")).unwrap();
        assert_eq!((shop.prices.bread, shop.prices.ale, shop.sold), (4, 6, 7));
    }
}

#[test]
fn equal_tables_part_but_equal_blobs_keep_what_they_had() {
    let twins = |values: [u8; 2]| {
        let (mut source, mut assets) = (World::new(), Vec::new());
        for (name, value) in ["Baker", "Inn"].into_iter().zip(values) {
            let (prices, outline) =
                (Asset::new(name, Prices { bread: value.into() }), Blob::new(vec![value]));
            assets
                .extend([prices.to_named_blob(), NamedBlob::new(&format!("{name}.glb"), &outline)]);
            let entity = source.spawn((Name::new(name), Shop { prices, sold: 0 }));
            source.set_shared(entity, Outline(outline)).unwrap();
        }
        SceneWriter::new(source.store()).assets(assets).write().unwrap().bytes
    };
    let mut old = world_with(twins([1, 1]));
    old.load_scene_now("town").unwrap();
    for (values, outline) in [([2, 1], 1), ([2, 3], 1), ([2, 2], 2)] {
        let mut world = world_with(twins(values));
        world.load_save(&old.save().unwrap()).unwrap();
        let seen = ["Baker", "Inn"].map(|name| seen_by(&mut world, name));
        assert_eq!(seen, values.map(|value| (value.into(), outline)));
    }
}

#[test]
fn a_game_that_has_been_moved_finds_its_scenes_beside_the_save() {
    let top = tempfile::tempdir().unwrap();
    let (old, new) = (top.path().join("old"), top.path().join("new"));
    ["levels", "saves"].iter().for_each(|it| fs::create_dir_all(old.join(it)).unwrap());
    fs::write(old.join("levels/town.dws"), town(3, 1)).unwrap();
    let mut world = World::new();
    let first = LoadOptions::new().blocking().sections([0]);
    let scene = world.load_scene_with(old.join("levels/town.dws"), first).unwrap();
    world.save_file(old.join("saves/one.dws")).unwrap();

    fs::rename(&old, &new).unwrap();
    fs::write(new.join("levels/town.dws"), town(4, 2)).unwrap();
    let mut world = World::new();
    world.load_save_file(new.join("saves/one.dws")).unwrap();
    world.load_sections(scene, LoadOptions::new().blocking()).unwrap();
    assert_eq!(["Baker", "Inn"].map(|name| seen_by(&mut world, name)), [(4, 2); 2]);
}

#[test]
fn tools_read_and_compare_saves_without_their_scenes() {
    let (save, mut patched) = (played().save().unwrap(), world_with(town(4, 1)));
    patched.load_save(&save).unwrap();
    let file = DwsFile::from_bytes(&save).unwrap();
    let assets = file.summary().unwrap().assets;
    let found: Vec<_> = assets.iter().map(|it| (it.scene.as_deref(), it.bytes)).collect();
    assert_eq!(found, [(Some("town"), OUTLINE_BYTES as u64 + 4), (Some("town"), 0)]);

    let other = DwsFile::from_bytes(&patched.save().unwrap()).unwrap().to_store().unwrap();
    assert!(diff_stores(&file.to_store().unwrap(), &file.to_store().unwrap()).is_none());
    assert!(diff_stores(&file.to_store().unwrap(), &other).is_some());
    assert_refused(file.add_to(World::new().store_mut()), SceneErrorKind::NotFound, "`prices`");
}

#[test]
fn forged_tables_of_assets_never_panic() {
    let mut random = rand_pcg::Pcg32::seed_from_u64(16);
    let (scene, save) = (town(4, 2), played().save().unwrap());
    let (mut refused, mut loaded) = (0, 0);
    for round in 0..400 {
        let mut forged = Forgery::of([&scene, &save][round % 2]);
        let catalogue = forged.parts.last_mut().unwrap();
        // The table of assets ends the catalogue.
        let at = catalogue.len() - 1 - random.next_u32() as usize % 300;
        catalogue[at] = [0, 1, 2, random.next_u32() as u8][random.next_u32() as usize % 4];
        let (scene, save) = match round % 2 {
            0 => (forged.seal(), save.clone()),
            _ => (scene.clone(), forged.seal()),
        };
        let mut world = world_with(scene);
        let outcome = world.load_save(&save).and_then(|()| world.load_scene_now("town"));
        *(if outcome.is_ok() { &mut loaded } else { &mut refused }) += 1;
        world.reload_assets("town").ok();
        world.check_invariants().unwrap();
    }
    assert!(refused > 50 && loaded > 50, "{refused} {loaded}");
}
