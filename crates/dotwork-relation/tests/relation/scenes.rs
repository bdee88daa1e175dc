//! Links that scene text names: baked, streamed by section, and edited while the game runs.

use dotwork::authoring::{Loader, MemoryFiles};
use dotwork::bake::LiveScene;
use dotwork::scene::SceneWriter;

use crate::support::*;

const FILE: &str = "camp.toml";

#[derive(Component, Clone, Copy)]
struct Spawns(Entity);

#[derive(Authoring)]
struct Spawner {
    prefab: PrefabRef,
}

impl Bake for Spawner {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let (entity, prefab) = (baker.entity(TransformUsage::NONE), baker.prefab(&self.prefab)?);
        baker.add(entity, Spawns(prefab))
    }
}

fn text(objects: &[&str]) -> String {
    let lines: String = objects.iter().map(|object| format!("{{ {object} }},\n")).collect();
    format!("object = [\n{lines}]\n")
}

fn bakery(files: &MemoryFiles) -> Bakery {
    let mut bakery = Bakery::new(Loader::new(files.clone()));
    bakery.add::<TargetsAuthoring>().unwrap().add::<RidesAuthoring>().unwrap();
    bakery.add::<OwesAuthoring>().unwrap().add::<InsideAuthoring>().unwrap();
    bakery.add::<StandsOnAuthoring>().unwrap().add::<Spawner>().unwrap();
    // A baking system that changes the world must not make it build lists of its own.
    bakery.add_systems(|world| world.register_relation::<Targets>());
    bakery
}

fn load(files: &MemoryFiles, world: &mut World) -> Entity {
    world.provide_scene("camp", bakery(files).bake(FILE).unwrap().into_bytes());
    world.load_scene_now("camp").unwrap()
}

fn named<const N: usize>(world: &World, names: [&str; N]) -> [Entity; N] {
    names.map(|name| {
        let is_it = |&entity: &Entity| world.get::<Name>(entity).is_ok_and(|it| it.0 == name);
        world.store().entities().find(is_it).unwrap_or_else(|| panic!("nothing is named {name}"))
    })
}

#[test]
fn scene_text_names_links_and_their_data() {
    let files = MemoryFiles::new().with(
        FILE,
        text(&[
            r#"name = "Knight", Targets.target = "Smith", Owes = [{ lender = "Smith", gold = 30 }, { lender = "Baker" }]"#,
            r#"name = "Smith", Targets = {}"#,
            r#"name = "Baker""#,
        ]),
    );
    let mut world = new_world();
    load(&files, &mut world);
    let [knight, smith, baker] = named(&world, ["Knight", "Smith", "Baker"]);
    assert_eq!(sources::<Targets>(&world, smith), [knight]);
    let debts = [Owes { lender: smith, gold: 30 }, Owes { lender: baker, gold: 1 }];
    assert!(world.links::<Owes>(knight).eq(&debts));
    assert_consistent(&world);

    let mut unprepared = World::new();
    load(&files, &mut unprepared);
    assert_eq!(unprepared.run(|lists: Query<&Sources<Owes>>| lists.count()), 2);
}

#[test]
fn a_link_to_an_object_that_is_not_there_is_an_error_with_its_place() {
    let files = MemoryFiles::new().with(FILE, text(&[r#"name = "Ann", Targets.target = "Anne""#]));
    let error = bakery(&files).bake(FILE).unwrap_err().to_string();
    assert!(error.contains("camp.toml:2:") && error.contains("Anne"), "{error}");
}

#[test]
fn a_baked_prefab_gives_each_instance_its_own_links() {
    let rider =
        [r#"name = "Rider", Rides.target = "Horse""#, r#"name = "Horse", parent = "Rider""#];
    let files = MemoryFiles::new()
        .with(FILE, text(&[r#"name = "Gate", Spawner.prefab = "rider.toml""#]))
        .with("rider.toml", text(&rider));
    let mut world = new_world();
    load(&files, &mut world);
    let prefab = world.singleton::<Spawns>().unwrap().0;
    for rider in world.instantiate_batch(prefab, 2).unwrap() {
        let horse = world.target::<Rides>(rider).unwrap();
        assert!(!world.has::<Prefab>(horse));
        assert_eq!(sources::<Rides>(&world, horse), [rider]);
    }
    assert_consistent(&world);
}

#[test]
fn sources_in_a_section_join_and_leave_their_target() {
    let objects = [
        r#"name = "Keep""#,
        r#"name = "Guard", section = 1, Targets.target = "Keep""#,
        r#"name = "Wall", section = 1"#,
    ];
    let mut world = new_world();
    let scene = load(&MemoryFiles::new().with(FILE, text(&objects)), &mut world);
    let [keep] = named(&world, ["Keep"]);
    world.unload_section(scene, 1).unwrap();
    assert_eq!(sources::<Targets>(&world, keep), []);
    world.load_sections(scene, LoadOptions::new().blocking()).unwrap();
    assert_eq!(sources::<Targets>(&world, keep), named(&world, ["Guard"]));

    // Nothing can refuse to be unloaded.
    let player = world.spawn(StandsOn(keep));
    world.unload_scene(scene);
    assert_eq!(world.store().entities().collect::<Vec<_>>(), [player]);
    assert_consistent(&world);
}

#[test]
fn a_world_is_written_as_a_scene_without_warnings_about_its_lists() {
    let mut source = new_world();
    let keep = source.spawn(Name::new("Keep"));
    source.spawn((Name::new("Far"), Targets(keep), dotwork::scene::Section(1)));
    source.spawn((Name::new("Near"), Targets(keep)));
    let written = SceneWriter::new(source.store()).write().unwrap();
    assert_eq!(written.cut_references, []);
    let mut world = new_world();
    world.provide_scene("camp", written.bytes);
    world.load_scene_now("camp").unwrap();
    let [keep, near, far] = named(&world, ["Keep", "Near", "Far"]);
    assert_eq!(sources::<Targets>(&world, keep), [near, far]);
}

#[test]
fn live_edits_retarget_swap_reverse_and_delete() {
    let files = MemoryFiles::new().with(
        FILE,
        text(&[
            r#"name = "A", Rides.target = "Grey", Inside.target = "B", Targets.target = "Grey""#,
            r#"name = "B", Rides.target = "Bay", Owes = [{ lender = "A" }]"#,
            r#"name = "Grey""#,
            r#"name = "Bay""#,
            r#"name = "Ice", Targets = {}"#,
        ]),
    );
    let (mut live, mut world) = (LiveScene::open(&bakery(&files), FILE).unwrap(), new_world());
    live.load(&mut world).unwrap();
    let [a, b, grey, bay, ice] = named(&world, ["A", "B", "Grey", "Bay", "Ice"]);
    let player = world.spawn((Targets(bay), StandsOn(ice)));

    files.insert(
        FILE,
        text(&[
            r#"name = "A", Rides.target = "Bay", Targets.target = "Bay""#,
            r#"name = "B", Rides.target = "Grey", Inside.target = "A", Owes = [{ lender = "A" }, { lender = "New" }]"#,
            r#"name = "Grey""#,
            r#"name = "Bay""#,
            r#"name = "New""#,
        ]),
    );
    live.reload(&[FILE.into()]);
    live.patch(&mut world).unwrap();
    assert_eq!([a, b].map(|rider| world.target::<Rides>(rider)), [Some(bay), Some(grey)]);
    assert_eq!(sources::<Inside>(&world, a), [b]);
    assert_eq!(sources::<Targets>(&world, bay), [player, a]);
    assert_eq!(targets::<Owes>(&world, b), named(&world, ["A", "New"]));
    assert!(!world.contains(ice));
    assert_consistent(&world);
}
