//! Scenes with physics components.

use dotwork_authoring::{Edit, Loader, MemoryFiles, SourceValue};
use dotwork_bake::{Bakery, LiveScene};
use dotwork_ecs::{Entity, World};
use dotwork_physics::{Axis, CapsuleCollider, CharacterController, Layer, Rigidbody, add_bakers};
use dotwork_scene::{Name, Scenes};

use crate::support::*;

const SCENE: &str = r#"
[[object]]
name = "Ground"
position = [0, -1, 0]
scale = [20, 2, 20]
[object.BoxCollider]

[[object]]
name = "Stool"
position = [0, 5, 0]
[object.Rigidbody]
mass = 3
freeze_rotation = [true, false, true]
[object.PhysicsMaterial]
friction = 0.2
[[object.BoxCollider]]
[[object.BoxCollider]]
center = [0, -1, 0]

[[object]]
name = "Aura"
parent = "Stool"
position = [0, -3, 0]
[object.CapsuleCollider]
direction = "z"
is_trigger = true
[object.SphereCollider]
enabled = false
"#;

fn bakery_of(text: &str) -> Bakery {
    Bakery::new(Loader::new(MemoryFiles::new().with("main.toml", text)))
}

fn loaded(bakery: &Bakery) -> World {
    let mut world = empty();
    world.provide_scene("main", bakery.bake("main.toml").unwrap().into_bytes());
    world.load_scene_now("main").unwrap();
    world
}

fn named(world: &mut World, name: &str) -> Entity {
    world.query::<(Entity, &Name)>().iter().find(|(_, it)| it[..] == *name).unwrap().0
}

#[test]
fn a_baked_body_lands_on_the_lowest_of_its_solid_colliders() {
    let mut bakery = bakery_of(SCENE);
    add_bakers(&mut bakery).unwrap();
    let mut world = loaded(&bakery);
    let [stool, aura] = ["Stool", "Aura"].map(|name| named(&mut world, name));
    let mut expected = Rigidbody::new(3.0);
    expected.freeze_rotation = [true, false, true];
    assert_eq!(world.get(stool), Ok(&expected));
    assert_eq!(world.get(aura), Ok(&CapsuleCollider::default().along(Axis::Z).into_trigger()));
    steps(&mut world, 80);
    assert_height(&world, stool, 1.5);
    assert_height(&world, aura, -1.5);
}

#[test]
fn a_bakery_without_physics_ignores_its_components() {
    let mut world = loaded(&bakery_of(SCENE));
    assert!(world.query::<&Rigidbody>().is_empty());
}

#[test]
fn a_mass_of_zero_is_refused_with_its_line() {
    let mut bakery = bakery_of(&SCENE.replace("mass = 3", "mass = 0"));
    add_bakers(&mut bakery).unwrap();
    let message = bakery.bake("main.toml").unwrap_err().to_string();
    assert!(message.contains("main.toml:12") && message.contains("mass"), "{message}");
}

const PLAYGROUND: &str = r#"
[[object]]
name = "Rules"
LayerMatrix = { ignore = [[3, 0]] }
PhysicsSettings = { gravity = [0, -20, 0] }

[[object]]
name = "Ground"
MeshRenderer = { mesh = "plane" }
MeshCollider = {}

[[object]]
name = "Ghost"
layer = 3
position = [3, 1, 3]
Rigidbody = { continuous = true, interpolate = true, can_sleep = false }
BoxCollider = [{}, { center = [0, 1, 0], exclude_layers = [4, 9] }]

[[object]]
name = "Barrel"
position = [-3, 2, 3]
Rigidbody = {}
MeshCollider = { mesh = "cylinder", convex = true }

[[object]]
name = "Hero"
position = [-3, 1.02, -3]
CharacterController = { slope_limit = 30 }

[[object]]
name = "Post"
position = [0, 5, 0]

[[object]]
name = "Flap"
position = [2, 5, 0]
Rigidbody = {}
BoxCollider = {}
HingeJoint = { connected = "Post", anchor = [-2, 0, 0], axis = [0, 0, 1], limits = [-30, 0] }
"#;

fn playground(text: &str) -> Bakery {
    let mut bakery = bakery_of(text);
    add_bakers(&mut bakery).unwrap();
    dotwork_graphics::add_bakers(&mut bakery).unwrap();
    bakery
}

#[test]
fn meshes_layers_joints_characters_and_settings_come_from_scene_text() {
    let mut world = loaded(&playground(PLAYGROUND));
    steps(&mut world, 80);
    let [ghost, barrel, hero, flap] =
        ["Ghost", "Barrel", "Hero", "Flap"].map(|it| named(&mut world, it));
    assert_eq!(physics(&world).gravity().y, -20.0);
    assert!(position(&world, ghost).y < -10.0 && body(&mut world, ghost).continuous);
    assert_height(&world, barrel, 1.0);
    assert_height(&world, flap, 4.0);
    assert_eq!(world.get::<CharacterController>(hero).unwrap().slope_limit, 30.0_f32.to_radians());
}

#[test]
fn live_edits_reach_sleeping_bodies_and_keep_where_a_joint_took_hold() {
    let (mut live, mut world) =
        (LiveScene::open(&playground(PLAYGROUND), "main.toml").unwrap(), empty());
    live.load(&mut world).unwrap();
    steps(&mut world, 80);
    let mut edit = |name: &str, component: &str, field: &'static str, value: SourceValue| {
        let objects = live.source().document().scene().objects();
        let components = objects.iter().find(|it| it.name() == name).unwrap().components();
        let id = components.iter().map(|it| it.id()).find(|it| it.type_name.ends_with(component));
        live.source_mut().apply(Edit::set_field(id.unwrap(), field, value)).unwrap();
    };
    edit("Flap", "HingeJoint", "limits", SourceValue::list([-60, 0].map(SourceValue::from)));
    edit("Barrel", "MeshCollider", "mesh", "cube".into());
    edit("Ghost", "Layer", "index", 5.into());
    live.patch(&mut world).unwrap();
    steps(&mut world, 80);
    let [ghost, barrel, flap] = ["Ghost", "Barrel", "Flap"].map(|it| named(&mut world, it));
    assert_near(position(&world, flap), [1.0, 5.0 - 3.0_f32.sqrt(), 0.0], 0.02);
    assert_height(&world, barrel, 0.5);
    assert_eq!(world.get(ghost), Ok(&Layer::new(5)));
}

#[test]
fn impossible_joints_and_layers_are_refused_with_their_lines() {
    let cases = [
        ("limits = [-30, 0]", "limits = [30, 0]", "main.toml:39", "out of order"),
        ("axis = [0, 0, 1]", "axis = [0, 0, 0]", "main.toml:39", "`axis` is zero"),
        ("connected = \"Post\"", "connected = \"Flap\"", "main.toml:39", "its own object"),
        ("MeshCollider = {}", "MeshCollider = [{}, {}]", "main.toml:10", "give this one a `mesh`"),
        ("[4, 9]", "[4, 32]", "main.toml:17", "0 to 31"),
    ];
    for (good, bad, line, cause) in cases {
        let message =
            playground(&PLAYGROUND.replace(good, bad)).bake("main.toml").unwrap_err().to_string();
        assert!(message.contains(line) && message.contains(cause), "{message}");
    }
}
