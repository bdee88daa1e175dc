//! Scenes that start as game objects.

use dotwork_authoring::{
    AssetRef, Authoring, Color, Curve, Gradient, Loader, MemoryFiles, PrefabRef,
};
use dotwork_bake::{Bake, BakeError, Baker, Bakery, TransformUsage};
use dotwork_ecs::Entity;
use dotwork_scene::{Name, Scenes};
use dotwork_transform::LocalToWorld;

use crate::support::*;

/// Stands for any component that has a baker. It asks for as little as it can.
#[derive(Authoring)]
struct Lamp {
    watts: f32,
}

#[derive(Component, Clone, Copy)]
struct Light {
    watts: f32,
    glow: Entity,
}

impl Bake for Lamp {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let (entity, glow) = (
            baker.entity(TransformUsage::WORLD_SPACE | TransformUsage::RENDERABLE),
            baker.additional_entity(TransformUsage::NONE),
        );
        baker.add(entity, Light { watts: self.watts, glow })
    }
}

#[derive(Fields, Debug, PartialEq)]
enum Mood {
    Calm,
    Spawning(PrefabRef),
}

#[derive(Fields, Debug, PartialEq)]
struct Wave {
    count: u32,
    mood: Mood,
}

#[derive(Fields)]
pub struct Boss {
    #[field(default = 3, range = 0.0..=10.0, header = "Moving", tooltip = "Metres a second", former_name = "pace")]
    speed: f32,
    is_angry: bool,
    #[field(text_area)]
    taunt: String,
    #[field(hidden)]
    home: Vec3,
    tint: Color,
    ramp: Curve,
    fade: Gradient,
    waves: Vec<Wave>,
    target: GameObject,
    ally: Option<Handle<Probe>>,
    music: AssetRef,
    minion: PrefabRef,
}

impl Behaviour for Boss {
    const UNIQUE: bool = true;
    const REQUIRES: &[Requirement] = &[Requirement::behaviour::<Silent>()];
}

pub const LEVEL: &str = r#"
mode = "objects"

[[object]]
name = "Boss"
position = [0, 1, 0]
[object.Boss]
pace = 4
is_angry = true
taunt = "Come on"
home = [1, 2, 3]
tint = [1, 0, 0]
ramp = [[0, 0], [1, 2]]
waves = [{ count = 2 }, { count = 5, mood = { Spawning = "parts/egg.toml" } }]
target = "Lantern"
ally = { object = "Lantern", index = 1 }
music = "music.ogg"
minion = "parts/minion.toml"

[[object]]
name = "Lantern"
parent = "Boss"
position = [1, 0, 0]
section = 1
[object.Lamp]
watts = 60
[[object.Probe]]
label = "a"
[[object.Probe]]
label = "off"
enabled = false

[[object]]
name = "Hidden"
active = false
[object.Probe]
label = "hidden"

[[object]]
name = "Street"
position = [0, 0, 5]
subscene = "street.toml"
[object.Probe]
label = "b"
"#;

const MINION: &str = r#"
[[object]]
name = "Minion"
[object.Boss]
target = "Torch"
minion = "minion.toml"

[[object]]
name = "Torch"
parent = "Minion"
[object.Lamp]
watts = 5
[object.Probe]
label = "torch"
"#;

pub fn behaviours() -> Behaviours {
    Behaviours::new().add::<Probe>().add::<Boss>().clone()
}

fn bakery(level: &str) -> Bakery {
    let files = MemoryFiles::new()
        .with("level.toml", level)
        .with("music.ogg", "not a prefab")
        .with("parts/minion.toml", MINION)
        .with("parts/egg.toml", "[[object]]\nname = 'Egg'")
        .with("bad.toml", "[[object]]\nname = 'Bad'\n[object.Boss]\nspeed = 99")
        .with(
            "street.toml",
            "[[object]]\nname = 'Post'\n[object.Lamp]\n[[object]]\nname = 'Unused'",
        );
    let mut bakery = Bakery::new(Loader::new(files));
    bakery.add::<Lamp>().unwrap();
    bakery
}

pub fn level() -> (World, StartedScene) {
    let mut world = new_world();
    let scene = behaviours().start(&mut world, &bakery(LEVEL), "level.toml").unwrap();
    (world, scene)
}

fn boss(world: &World, object: GameObject) -> &Boss {
    object.behaviour::<Boss>(world).unwrap().get(world).unwrap()
}

pub fn spawn_minion(world: &mut World, parent: GameObject) -> GameObject {
    let prefab = boss(world, parent).minion.clone();
    GameObject::instantiate(world, &prefab).unwrap()
}

#[test]
fn loading_wakes_and_validates_everything_between_the_start_up_functions_and_before_any_start() {
    let (mut world, mut behaviours) = (new_world(), behaviours());
    let count = |world: &mut World| {
        log(world, format!("objects:{}", Handle::<Probe>::find_all(world).len()))
    };
    behaviours.add_startup(Startup::default(), count).add_startup(Startup::BeforeScene, count);
    behaviours.install(&mut world);
    behaviours.start(&mut world, &bakery(LEVEL), "level.toml").unwrap();
    assert_eq!(
        trace(&world),
        "objects:0 a.awake a.enable off.awake b.awake b.enable \
         a.validate off.validate hidden.validate b.validate objects:3"
    );
    assert_eq!(frame(&mut world, TICK), "a.start b.start a.update b.update a.late b.late");
}

#[test]
fn without_a_scene_start_up_functions_run_once_in_the_first_frame() {
    let mut world = new_world();
    Behaviours::new()
        .add_startup(Startup::AfterScene, |world| _ = probe(world, "a"))
        .install(&mut world);
    assert_eq!(frame(&mut world, TICK), "a.awake a.enable a.start a.update a.late");
    assert_eq!(frame(&mut world, TICK), "a.update a.late");
}

#[test]
fn every_kind_of_field_and_attribute_reaches_the_behaviour() {
    let (world, scene) = level();
    let (boss, lantern) = (boss(&world, scene.objects[0]), scene.objects[1]);
    assert_eq!((boss.speed, boss.is_angry, boss.taunt.as_str()), (4.0, true, "Come on"));
    assert_eq!((boss.home, boss.tint), (Vec3::new(1.0, 2.0, 3.0), Color::from([1.0, 0.0, 0.0])));
    assert_eq!((boss.ramp.evaluate(1.0), &boss.fade), (2.0, &Gradient::initial()));
    assert_eq!(boss.waves[0], Wave { count: 2, mood: Mood::Calm });
    assert_eq!((boss.target, boss.ally), (lantern, Some(lantern.behaviours(&world)[1])));
    assert_eq!(boss.music.to_string(), "music.ogg");

    let [required, any] = scene.objects[0].all_behaviours(&world)[..] else {
        panic!("two behaviours")
    };
    let [speed, _, taunt, home, ..] = any.component_type(&world).unwrap().fields() else {
        panic!("more fields")
    };
    assert_eq!(
        (speed.header, speed.tooltip, speed.range.is_some()),
        (Some("Moving"), Some("Metres a second"), true)
    );
    assert_eq!((taunt.text_area, home.hidden, required.type_name()), (true, true, "Silent"));
}

#[test]
fn baked_components_take_effect_on_objects_that_keep_their_hierarchy() {
    let (mut world, scene) = level();
    let [boss, lantern, hidden, _] = scene.objects[..] else { panic!("four objects") };
    let Light { watts, glow } = *lantern.component(&world).unwrap();
    assert_eq!(
        (watts, lantern.parent(&world), hidden.is_active(&world)),
        (60.0, Some(boss), false)
    );
    boss.translate(&mut world, Vec3::Y);
    frame(&mut world, TICK);
    assert_near(lantern.component(&world).map(LocalToWorld::position), Vec3::new(1.0, 2.0, 0.0));
    boss.set_active(&mut world, false);
    assert!(world.has::<Disabled>(glow));
    boss.destroy(&mut world);
    frame(&mut world, TICK);
    assert!(!world.contains(glow));
}

#[test]
fn a_subscene_is_baked_to_plain_entities() {
    let (mut world, _) = level();
    let query = world.query::<(&Name, &LocalToWorld)>();
    let named: Vec<_> = query
        .iter()
        .filter(|(name, _)| ["Post", "Unused"].contains(&name.0.as_str()))
        .map(|(_, at)| at.position())
        .collect();
    assert_eq!((named, GameObject::find(&world, "Post")), (vec![Vec3::Z * 5.0], None));
}

#[test]
fn prefabs_that_behaviours_name_can_be_instantiated_and_go_with_the_scene() {
    let (mut world, scene) = level();
    trace(&world);
    let first = spawn_minion(&mut world, scene.objects[0]);
    let second = spawn_minion(&mut world, first);
    assert_eq!(trace(&world), "torch.awake torch.enable torch.awake torch.enable");
    let glows = [first, second].map(|minion| {
        let torch = minion.find_child(&world, "Torch").unwrap();
        assert_eq!(
            (boss(&world, minion).target, torch.has_component::<Name>(&world)),
            (torch, false)
        );
        torch.component::<Light>(&world).unwrap().glow
    });
    assert!(
        glows[0] != glows[1]
            && glows.iter().all(|&glow| world.contains(glow) && !world.has::<Disabled>(glow))
    );
    assert_eq!(world.query::<&Light>().count(), 4);
    GameObject::instantiate(&mut world, &PrefabRef::new("parts/egg.toml")).unwrap();

    assert!(world.unload_scene(scene.entity));
    assert_eq!(frame(&mut world, TICK).matches(".destroy").count(), 5);
    assert_eq!(world.entity_count(), 0);
    let gone = GameObject::instantiate(&mut world, &PrefabRef::new("parts/egg.toml"));
    assert_eq!(gone.unwrap_err().kind(), BehaviourErrorKind::Missing);
}

#[test]
fn a_prefab_can_be_loaded_without_a_scene() {
    let mut world = new_world();
    let prefab = behaviours().load_prefab(&mut world, &bakery(""), "parts/minion.toml").unwrap();
    assert_eq!((frame(&mut world, TICK).as_str(), world.query::<&Light>().count()), ("", 0));
    assert_eq!(GameObject::instantiate(&mut world, prefab).unwrap().name(&world), "Minion(Clone)");
    assert_eq!((trace(&world).as_str(), world.scenes()), ("torch.awake torch.enable", vec![]));
}

#[test]
fn a_scene_that_is_refused_leaves_nothing_behind() {
    let cases = [
        ("[[object.Boss]]\n[[object.Boss]]", "level.toml:5:", "`A` has a second `Boss`"),
        ("[object.Boss]\nminion = 'bad.toml'", "bad.toml:4:", "`Boss.speed`"),
        ("[object.Boss]\ntarget = 'Nobody'", "level.toml:5:", "`Nobody`"),
    ];
    for (component, place, cause) in cases {
        let (mut world, level) =
            (new_world(), format!("[[object]]\nname = 'A'\n[object.Probe]\n{component}"));
        let error =
            behaviours().start(&mut world, &bakery(&level), "level.toml").unwrap_err().to_string();
        assert!(error.starts_with(place) && error.contains(cause), "{error}");
        assert_eq!((world.entity_count(), trace(&world).as_str()), (0, ""));
    }
}

#[test]
fn edits_reach_running_objects_or_else_the_scene_is_replaced() {
    let (mut world, mut scene) = level();
    let load = |text: &str| {
        let mut bakery = bakery(text);
        behaviours().add_types_to(bakery.loader_mut().types_mut()).unwrap();
        bakery.loader().load("level.toml").unwrap()
    };
    let [object, lantern, hidden, _] = scene.objects[..] else { panic!("four objects") };
    object.call(&mut world, |boss: &mut Boss, _| boss.speed = 9.0).unwrap();
    trace(&world);
    let edits = [
        ("\"a\"", "'c'"),
        ("[0, 1, 0]", "[0, 7, 0]"),
        ("target = \"Lantern\"", "target = 'Hidden'"),
    ];
    let text = edits.iter().fold(LEVEL.to_owned(), |text, (old, new)| text.replace(old, new));
    assert_eq!(scene.follow(&mut world, &load(&text)), Some(3));
    assert_eq!((boss(&world, object).speed, boss(&world, object).target), (9.0, hidden));
    assert_eq!(
        (trace(&world).as_str(), lantern.position(&world)),
        ("c.validate", Some(Vec3::new(1.0, 7.0, 0.0)))
    );

    let brighter = load(&text.replace("watts = 60", "watts = 75"));
    assert_eq!(scene.follow(&mut world, &brighter), None);
    let count = world.entity_count();
    let scene = behaviours().replace_scene(&mut world, &bakery(""), &brighter, &scene).unwrap();
    assert!(
        trace(&world).starts_with("c.disable b.disable c.destroy off.destroy b.destroy c.awake")
    );
    assert_eq!(
        (scene.objects[1].component::<Light>(&world).unwrap().watts, world.entity_count()),
        (75.0, count)
    );
}
