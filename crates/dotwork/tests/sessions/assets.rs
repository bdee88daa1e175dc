//! Tables from files, through patches, old saves, streaming and live edits.

use std::fs;

use dotwork::authoring::{AssetRef, Authoring, Fields, FilePath, Loader, MemoryFiles};
use dotwork::bake::{Bake, BakeError, Baker, Bakery, LiveScene, TransformUsage};
use dotwork::ecs::{Blob, Component, Data, World};
use dotwork::game::{OpenOptions, Session};
use dotwork::scene::{
    Asset, Assets, DwsFile, LoadOptions, Saves, SceneMember, SceneStreaming, Scenes, Snapshot,
};

use crate::level::*;

#[derive(Fields, Data, Clone)]
struct Grain {
    price: u32,
}

#[derive(Component, Clone)]
struct Store {
    grain: Asset<Grain>,
    /// As a released game holds a table.
    weights: Blob<Vec<u8>>,
}

#[derive(Authoring)]
struct Granary {
    grain: AssetRef,
    weights: AssetRef,
}

impl Bake for Granary {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::NONE);
        let store =
            Store { grain: baker.table(&self.grain)?, weights: baker.asset_blob(&self.weights)? };
        baker.add(entity, store)
    }
}

fn set_up(bakery: &mut Bakery) -> Result<(), BakeError> {
    let read = |asset: &AssetRef, context: &mut dotwork::authoring::LoadContext| {
        context.read(asset.file().unwrap())
    };
    *bakery.loader_mut() = bakery.loader().clone().with_asset_format(&["bin"], read);
    bakery.add::<Granary>()?.add::<Builder>().map(drop)
}

const GRANARY: &str = "Granary = { grain = 'data/wheat.toml', weights = 'data/weights.bin' }";

fn sources() -> [(&'static str, String); 5] {
    let town = format!(
        "object = [{{ name = 'Mill', Builder.prefab = 'barn.toml', {GRANARY} }},\n\
         {{ name = 'Dock', section = 1, {GRANARY} }}, {{ name = 'Hatch', subscene = 'vault.toml' }}]"
    );
    [
        ("town.toml", town),
        ("barn.toml", format!("[[object]]\n{GRANARY}")),
        ("vault.toml", format!("[[object]]\nname = 'Vault'\n{GRANARY}")),
        ("data/wheat.toml", "price = 3".to_owned()),
        ("data/weights.bin", "a".to_owned()),
    ]
}

fn on_disk() -> Level {
    let level = Level::new("baked");
    fs::create_dir(level.path("data")).unwrap();
    sources().iter().for_each(|(name, text)| fs::write(level.path(name), text).unwrap());
    level
}

fn open(level: &Level, name: &str, is_live: bool) -> Result<Session, String> {
    let mut options = OpenOptions::default();
    options.live = is_live;
    let opened = game().with_bakery(set_up).open(level.path(name).to_str().unwrap(), &options);
    opened.map_err(|error| error.to_string())
}

fn in_memory(folder: &str) -> (MemoryFiles, Bakery) {
    let files = MemoryFiles::new();
    sources().into_iter().for_each(|(name, text)| files.insert(format!("{folder}{name}"), text));
    let mut bakery = Bakery::new(Loader::new(files.clone()));
    set_up(&mut bakery).unwrap();
    (files, bakery)
}

/// What each entity that is not a prefab has.
fn stores(world: &mut World) -> Vec<(u32, u8)> {
    world.query::<&Store>().iter().map(|store| (store.grain.price, store.weights[0])).collect()
}

#[test]
fn names_and_bytes_do_not_depend_on_where_the_game_is() {
    let bake = |folder: &str| in_memory(folder).1.bake(format!("{folder}town.toml")).unwrap();
    let baked = bake("");
    assert!(baked.bytes() == bake("/home/game/").bytes() && baked.bytes() == bake("a/b/").bytes());
    let names = |bytes: &[u8]| -> Vec<String> {
        let assets = DwsFile::from_bytes(bytes).unwrap().summary().unwrap().assets;
        assets.into_iter().map(|asset| asset.name).collect()
    };
    assert_eq!(names(baked.bytes()), ["data/weights.bin", "data/wheat.toml"]);

    let (_, mut bakery) = in_memory("game/levels/");
    *bakery.loader_mut() = bakery.loader().clone().with_asset_folder("game");
    let baked = bakery.bake("game/levels/town.toml").unwrap();
    assert_eq!(names(baked.bytes())[1], "levels/data/wheat.toml");
}

#[test]
fn an_old_save_has_todays_tables_and_streams_another_section() {
    for is_live in [false, true] {
        let level = on_disk();
        let mut session = open(&level, "town.toml", is_live).unwrap();
        let world = session.world_mut();
        let town = world.get::<SceneMember>(named(world, "Mill")).unwrap().scene();
        world.unload_section(town, 1).unwrap();
        world.save_file(level.path("old.dws")).unwrap();

        fs::write(level.path("data/wheat.toml"), "price = 4").unwrap();
        fs::write(level.path("data/weights.bin"), "b").unwrap();
        let mut session = open(&level, "old.dws", is_live).unwrap();
        assert!(session.take_warnings().is_empty());
        assert_eq!(stores(session.world_mut()), [(4, b'b'); 2]);
        session.world_mut().load_sections(town, LoadOptions::new().blocking()).unwrap();
        session.patch().unwrap();
        assert_eq!(stores(session.world_mut()), [(4, b'b'); 3]);

        fs::remove_file(level.path("data/wheat.toml")).unwrap();
        let error = open(&level, "old.dws", is_live).unwrap_err();
        assert!(error.contains("the asset `data/wheat.toml` of"), "{error}");
    }
}

#[test]
fn a_live_edit_reaches_instances_and_survives_a_rollback() {
    let (files, bakery) = in_memory("");
    let (mut live, mut world) = (LiveScene::open(&bakery, "town.toml").unwrap(), World::new());
    live.load(&mut world).unwrap();
    let barn = world.singleton::<Builds>().unwrap().0;
    world.instantiate(barn).unwrap();
    let snapshot = Snapshot::take(&mut world).unwrap();
    assert_eq!(live.patch(&mut world).unwrap().assets_replaced, 0);

    for price in [4, 5] {
        files.insert("data/wheat.toml", format!("price = {price}"));
        live.reload(&[FilePath::new("data/wheat.toml")]);
        assert_eq!(live.patch(&mut world).unwrap().assets_replaced, 1);
        assert_eq!(stores(&mut world), [(price, b'a'); 4]);
    }
    assert!(live.to_bytes().unwrap() == bakery.bake("town.toml").unwrap().bytes());
    let save = world.save().unwrap();

    snapshot.restore(&mut world).unwrap();
    assert_eq!(stores(&mut world), [(3, b'a'); 4]);
    live.patch(&mut world).unwrap();
    assert_eq!(stores(&mut world), [(5, b'a'); 4]);
    // The bytes that the world was provided with are from before the edit.
    world.load_save(&save).unwrap();
    assert_eq!(stores(&mut world), [(5, b'a'); 4]);
}

#[test]
fn a_save_from_before_assets_had_names_streams_from_todays_bake() {
    let (_, bakery) = in_memory("");
    let today = bakery.bake("town.toml").unwrap().into_bytes();
    // The same entities, written with no list of assets, are a file of version 1.
    let mut unnamed = World::new();
    let entities = DwsFile::from_bytes(&today).unwrap().add_to(unnamed.store_mut()).unwrap();
    let (dock, hatch) = (named(&unnamed, "Dock"), named(&unnamed, "Hatch"));
    unnamed.add(dock, dotwork::scene::Section(1)).unwrap();
    unnamed.destroy(hatch);
    let released =
        dotwork::scene::SceneWriter::new(unnamed.store()).entities(&entities).write().unwrap();

    let mut old = World::new();
    old.provide_scene("town", released.bytes);
    let town = old.load_scene_with("town", LoadOptions::new().blocking().sections([0])).unwrap();
    let save = old.save().unwrap();
    assert_eq!(save[8], 1);

    let mut world = World::new();
    world.load_save(&save).unwrap();
    world.provide_scenes_with(move |_| Ok(Some(today.clone().into())));
    world.load_sections(town, LoadOptions::new().blocking()).unwrap();
    assert_eq!(stores(&mut world), [(3, b'a'); 2]);
    let grain = world.get::<Store>(named(&world, "Mill")).unwrap().grain.id();
    assert_eq!(world.asset_name(grain), Some("data/wheat.toml"));
}

#[test]
fn two_tables_cannot_share_a_name() {
    #[derive(Authoring)]
    struct Silo {
        price: u32,
    }
    impl Bake for Silo {
        fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
            let entity = baker.entity(TransformUsage::NONE);
            let grain = baker.named_table("rye", Grain { price: self.price });
            baker.add(entity, Store { grain, weights: Blob::default() })
        }
    }
    let (files, mut bakery) = in_memory("");
    bakery.add::<Silo>().unwrap();
    files.insert("a.toml", "object = [{ Silo.price = 1 }, { Silo.price = 1 }]");
    assert!(bakery.bake("a.toml").is_ok());
    files.insert("a.toml", "object = [{ Silo.price = 1 }, { Silo.price = 2 }]");
    assert!(bakery.bake("a.toml").unwrap_err().to_string().contains("are called `rye`"));
}
