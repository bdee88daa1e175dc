//! Scenes with physics components.

use dotwork_authoring::{Loader, MemoryFiles};
use dotwork_bake::Bakery;
use dotwork_ecs::{Entity, World};
use dotwork_physics::{Axis, CapsuleCollider, Rigidbody, add_bakers};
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
