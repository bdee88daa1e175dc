//! Behaviours in baked scenes, subscenes and prefabs.

use dotwork_authoring::{Authoring, Loader, MemoryFiles, PrefabRef};
use dotwork_bake::{Bake, BakeError, Baker, Bakery, LiveScene, TransformUsage};
use dotwork_ecs::{Commands, Entity, Query, Scheduler};
use dotwork_scene::{LoadOptions, Saves, Scenes, Snapshot};
use dotwork_transform::LocalTransform;

use crate::support::*;

#[derive(Fields)]
struct Tower {
    range: f32,
    shots: u32,
    target: GameObject,
    ally: Handle<Probe>,
    shell: PrefabRef,
    woke_at: Vec3,
}

impl Tower {
    fn fire(&mut self, cx: &mut Context<Self>) -> GameObject {
        self.shots += 1;
        GameObject::instantiate(cx, &self.shell).unwrap()
    }
}

impl Behaviour for Tower {
    const UNIQUE: bool = true;
    const REQUIRES: &[Requirement] = &[Requirement::behaviour::<Silent>()];

    fn awake(&mut self, cx: &mut Context<Self>) {
        self.woke_at = cx.position();
    }
}

/// An ordinary authoring component, whose baker asks for a prefab.
#[derive(Authoring)]
struct Nest {
    prefab: PrefabRef,
}

#[derive(Component, Clone, Copy)]
struct Lays(Entity);

impl Bake for Nest {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let (nest, prefab) = (baker.entity(TransformUsage::NONE), baker.prefab(&self.prefab)?);
        baker.add(nest, Lays(prefab))
    }
}

const KEEP: &str = r#"
[[object]]
name = "Keep"
position = [0, 1, 0]
Probe = { label = "keep" }
Tower = { range = 5, target = "Gate", ally = { object = "Guard", index = 1 }, shell = "shell.toml" }

[[object]]
name = "Guard"
parent = "Keep"
active = false
Probe = [{ label = "g0" }, { label = "g1", enabled = false }]

[[object]]
name = "Hat"
parent = "Guard"
active = false

[[object]]
name = "Gate"
parent = "Keep"
position = [3, 0, 0]
"#;

const SHELL: &str = "[[object]]\nname = 'Shell'\n[[object]]\nname = 'Fuse'\nparent = 'Shell'\n";

fn files(level: &str) -> MemoryFiles {
    let files = MemoryFiles::new().with("/game/level.toml", level).with("/game/keep.toml", KEEP);
    files.with("/game/shell.toml", SHELL)
}

fn behaviours() -> Behaviours {
    Behaviours::new().add::<Probe>().add::<Tower>().clone()
}

fn bakery(files: &MemoryFiles) -> Bakery {
    let mut bakery = Bakery::new(Loader::new(files.clone()));
    behaviours().add_bakers(bakery.add::<Nest>().unwrap()).unwrap();
    bakery
}

fn empty_world() -> World {
    let mut world = new_world();
    behaviours().install(&mut world);
    world
}

fn world_with(files: &MemoryFiles) -> World {
    let mut world = empty_world();
    world.provide_scene("level", bakery(files).bake("/game/level.toml").unwrap().into_bytes());
    world
}

fn loaded(level: &str) -> World {
    let mut world = world_with(&files(level));
    world.load_scene_now("level").unwrap();
    world
}

fn towers(world: &World) -> Vec<Handle<Tower>> {
    Handle::find_all(world)
}

/// Checks the references and flags of one copy of `KEEP`.
fn check_keep(world: &mut World, tower: Handle<Tower>) {
    let keep = tower.game_object();
    let [guard, hat, gate] =
        ["Guard", "Guard/Hat", "Gate"].map(|it| keep.find_child(world, it).unwrap());
    let &Tower { range, target, ally, .. } = tower.get(world).unwrap();
    assert_eq!((range, target, ally), (5.0, gate, guard.behaviours(world)[1]));
    let types = Vec::from_iter(keep.all_behaviours(world).iter().map(|it| it.type_name()));
    assert_eq!(types, ["Probe", "Silent", "Tower"]);
    trace(world);
    guard.set_active(world, true);
    assert_eq!(
        (trace(world).as_str(), hat.is_active(world)),
        ("g0.awake g0.enable g1.awake", false)
    );
    let shell = tower.call(world, Tower::fire).unwrap();
    assert!(shell.name(world) == "Shell(Clone)" && shell.find_child(world, "Fuse").is_some());
}

#[test]
fn a_baked_scene_runs_as_one_that_is_started_as_objects_does() {
    let level = format!("mode = 'objects'\n{KEEP}\n[[object]]\nname = 'Landmark'");
    let mut started = empty_world();
    behaviours().start(&mut started, &bakery(&files(&level)), "/game/level.toml").unwrap();
    for mut world in [started, loaded(&level)] {
        let expected = "keep.awake keep.enable keep.validate g0.validate g1.validate keep.start keep.update keep.late";
        assert_eq!(frame(&mut world, TICK), expected);
        assert!(GameObject::find(&world, "Landmark").is_some());
        let tower = towers(&world)[0];
        check_keep(&mut world, tower);
    }
}

#[test]
fn a_baked_file_has_no_folder_and_no_entity_that_nothing_needs() {
    let level = format!("{KEEP}\n[[object]]\nname = 'Landmark'");
    let bytes = bakery(&files(&level)).bake("/game/level.toml").unwrap().into_bytes();
    let has = |text: &str| bytes.windows(text.len()).any(|window| window == text.as_bytes());
    assert!(has("shell.toml") && !has("game/") && !has("Landmark"));
}

#[test]
fn behaviours_come_and_go_with_their_subscene_and_so_do_their_copies() {
    let mut world = loaded(
        "[[object]]\nname = 'A'\nsubscene = 'keep.toml'\n\
         [[object]]\nname = 'B'\nposition = [9, 0, 0]\nsubscene = 'keep.toml'",
    );
    frame(&mut world, TICK);
    let mut both = towers(&world);
    both.sort_by_key(|tower| tower.get(&world).unwrap().woke_at.x as i32);
    assert_near(Some(both[1].get(&world).unwrap().woke_at), Vec3::new(9.0, 1.0, 0.0));
    let shells = [0, 1].map(|side| both[side].call(&mut world, Tower::fire).unwrap());
    let member = both[1].game_object().component::<dotwork_scene::SceneMember>(&world);
    let scene = member.unwrap().scene();

    world.unload_section(scene, 0).unwrap();
    assert_eq!(frame(&mut world, TICK), "keep.disable keep.destroy keep.update keep.late");
    assert_eq!(shells.map(|shell| shell.is_alive(&world)), [true, false]);
    world.load_sections(scene, LoadOptions::new().blocking()).unwrap();
    frame(&mut world, TICK);
    let again = towers(&world)[1];
    check_keep(&mut world, again);
}

#[test]
fn nothing_wakes_until_all_of_its_section_has_arrived() {
    let level = (0..30).map(|number| format!("[[object]]\nProbe = {{ label = '{number}' }}\n"));
    let mut world = world_with(&files(&level.collect::<String>()));
    world
        .load_scene_with("level", LoadOptions::new().after_frames(1).entities_per_frame(8))
        .unwrap();
    let awakes = [(); 8].map(|()| frame(&mut world, TICK).matches("awake").count());
    assert!(awakes[..3] == [0; 3] && awakes.contains(&30), "{awakes:?}");
}

const NESTS: &str =
    "[[object]]\nNest = { prefab = 'keep.toml' }\n[[object]]\nNest = { prefab = 'keep.toml' }";

#[test]
fn a_job_can_instantiate_a_prefab_whose_behaviours_wake_in_place() {
    fn lay(nests: Query<&Lays>, commands: Commands) {
        nests.with(commands).schedule_parallel(|lays, commands| {
            let keep = commands.instantiate(lays.0);
            commands.add(keep, LocalTransform::from_xyz(4.0, 0.0, 0.0));
        });
    }

    let mut world = loaded(NESTS);
    world.set_scheduler(Scheduler::with_workers(1));
    assert_eq!(frame(&mut world, TICK), "");
    world.run(lay);
    assert!(
        frame(&mut world, TICK)
            .starts_with("keep.awake keep.enable keep.awake keep.enable keep.start")
    );
    for tower in towers(&world) {
        assert_eq!(tower.get(&world).unwrap().woke_at, Vec3::X * 4.0);
        check_keep(&mut world, tower);
        world.destroy(tower.game_object().entity());
        assert!(trace(&world).contains("keep.disable"));
    }
}

#[test]
fn a_baked_prefab_that_is_instantiated_as_an_object_wakes_at_once_and_once() {
    let mut world = loaded(NESTS);
    let prefab = world.query::<&Lays>().iter().next().unwrap().0;
    let first = GameObject::instantiate(&mut world, GameObject::from(prefab)).unwrap();
    assert_eq!(trace(&world), "keep.awake keep.enable");
    GameObject::instantiate(&mut world, first).unwrap();
    assert_eq!(frame(&mut world, TICK).matches("awake").count(), 1);
    towers(&world).into_iter().for_each(|tower| check_keep(&mut world, tower));
}

#[test]
fn a_systems_instance_of_a_prefab_with_no_behaviours_stays_a_plain_entity() {
    let mut world = loaded(KEEP);
    frame(&mut world, TICK);
    let (objects, shell) =
        (GameObject::all(&world), towers(&world)[0].get(&world).unwrap().shell.clone());
    let instance =
        world.instantiate(GameObject::template(&world, &shell).unwrap().entity()).unwrap();
    frame(&mut world, TICK);
    assert_eq!(GameObject::all(&world), objects);
    let types = world.store().archetype_of(instance).unwrap().types();
    assert!(types.iter().all(|&id| !world.store().info(id).name().starts_with("dotwork:")));
}

#[test]
fn objects_that_have_yet_to_wake_are_saved_and_rolled_back() {
    let mut world = loaded(KEEP);
    let (snapshot, mut copy) = (Snapshot::take(&mut world).unwrap(), empty_world());
    copy.load_save(&world.save().unwrap()).unwrap();
    let expected = (frame(&mut world, TICK), world.checksum().unwrap());
    snapshot.restore(&mut world).unwrap();
    for world in [&mut world, &mut copy] {
        assert_eq!((frame(world, TICK), world.checksum().unwrap()), expected);
        world.load_save(&world.save().unwrap()).unwrap();
        assert_eq!(frame(world, TICK), "keep.update keep.late");
        let tower = towers(world)[0];
        check_keep(world, tower);
    }
}

#[test]
fn an_unknown_type_is_reported_once_and_a_changed_one_is_migrated() {
    #[derive(Fields)]
    #[fields(former_name = "Tower")]
    struct Turret {
        #[field(former_name = "range")]
        reach: f64,
    }
    impl Behaviour for Turret {}

    let mut world = World::new();
    Behaviours::new().add::<Turret>().install(&mut world);
    world.provide_scene(
        "level",
        bakery(&files(KEEP)).bake("/game/level.toml").unwrap().into_bytes(),
    );
    world.load_scene_now("level").unwrap();
    let error = world.update(TICK).unwrap_err().to_string();
    let expected = "the baked `Probe` on `Keep` cannot be read: the type is not known";
    assert!(error.contains(expected) && error.contains("(and 2 more)"), "{error}");
    world.update(TICK).unwrap();
    assert_eq!(Handle::<Turret>::find(&world).unwrap().get(&world).unwrap().reach, 5.0);
}

#[test]
fn a_second_unique_behaviour_is_refused_by_the_bake() {
    let files = files("[[object]]\nname = 'Twins'\nTower = [{}, {}]");
    let error = bakery(&files).bake("/game/level.toml").unwrap_err().to_string();
    assert!(error.contains("`Twins` has a second `Tower`"), "{error}");
}

#[test]
fn live_edits_reach_running_behaviours_and_leave_their_state_alone() {
    let (files, mut world, mut text) = (files(KEEP), empty_world(), KEEP.to_owned());
    let mut live = LiveScene::open(&bakery(&files), "/game/level.toml").unwrap();
    live.load(&mut world).unwrap();
    frame(&mut world, TICK);
    let tower = towers(&world)[0];
    tower.call(&mut world, Tower::fire).unwrap();
    let before = Snapshot::take(&mut world).unwrap();
    let mut edit = |world: &mut World, old: &str, new: &str| {
        text = text.replacen(old, new, 1);
        files.insert("/game/level.toml", text.as_str());
        live.reload(&["/game/level.toml".into()]);
        live.patch(world).unwrap();
        let clean = bakery(&files).bake("/game/level.toml").unwrap().into_bytes();
        assert!(live.to_bytes().unwrap() == clean, "{new}");
        wake_baked(world);
        trace(world)
    };
    let state = |world: &World| tower.get(world).map(|it| (it.range, it.shots)).unwrap();

    assert_eq!(edit(&mut world, "range = 5", "range = 8"), "");
    assert_eq!(state(&world), (8.0, 1));
    before.restore(&mut world).unwrap();
    assert_eq!(state(&world), (5.0, 1));
    assert_eq!(edit(&mut world, "\"keep\"", "'fort'"), "fort.validate");
    assert_eq!(state(&world), (8.0, 1));

    assert_eq!(edit(&mut world, "active = false", "active = true"), "g0.awake g0.enable g1.awake");
    assert_eq!(edit(&mut world, "enabled = false", "enabled = true"), "g1.enable");
    let moat = "[[object]]\nname = 'Moat'\nProbe = { label = 'moat' }\n[[object]]\nname = \"Gate\"";
    let added = edit(&mut world, "[[object]]\nname = \"Gate\"", moat);
    assert_eq!(added, "moat.awake moat.enable moat.validate");
    edit(&mut world, "target = \"Gate\"", "target = 'Moat'");
    assert_eq!(tower.get(&world).unwrap().target.name(&world), "Moat");
    let added = edit(&mut world, "position = [3, 0, 0]", "Probe = { label = 'gate' }");
    assert_eq!(added, "gate.awake gate.enable gate.validate");
    assert_eq!(edit(&mut world, "Probe = { label = 'gate' }", ""), "gate.disable");
    assert_eq!(edit(&mut world, "Probe = { label = 'fort' }", ""), "fort.disable");
    assert!(frame(&mut world, TICK).starts_with("gate.destroy fort.destroy"));
    assert_eq!(state(&world), (8.0, 1));
}
