//! Game objects under physics.

use dotwork_authoring::Fields;
use dotwork_behaviour::{Behaviour, Collision, Context, GameObject};
use dotwork_ecs::{Group, IntoSystem, World};
use dotwork_physics::{
    BoxCollider, CharacterController, FixedJoint, PHYSICS, Rigidbody, SphereCollider, install,
    move_character,
};
use dotwork_transform::{Hierarchy, LocalTransform};
use glam::Vec3;

use crate::support::*;

#[derive(Fields)]
struct Witness {}

fn note(cx: &mut Context<'_, Witness>, what: &str, other: GameObject) {
    let line = format!("{} {what} {}", cx.game_object().name(cx), other.name(cx));
    let log = cx.resource_or_default::<Vec<String>>();
    if !log.contains(&line) {
        log.push(line);
    }
}

impl Behaviour for Witness {
    fn on_collision_enter(&mut self, cx: &mut Context<'_, Self>, collision: &Collision) {
        note(cx, if collision.normal.y > 0.9 { "lands on" } else { "bears" }, collision.other);
    }

    fn on_collision_stay(&mut self, cx: &mut Context<'_, Self>, collision: &Collision) {
        note(cx, "touches", collision.other);
    }

    fn on_collision_exit(&mut self, cx: &mut Context<'_, Self>, collision: &Collision) {
        note(cx, "parts from", collision.other);
    }

    fn on_trigger_enter(&mut self, cx: &mut Context<'_, Self>, other: GameObject) {
        note(cx, "meets", other);
    }

    fn on_trigger_stay(&mut self, cx: &mut Context<'_, Self>, other: GameObject) {
        note(cx, "overlaps", other);
    }

    fn on_trigger_exit(&mut self, cx: &mut Context<'_, Self>, other: GameObject) {
        note(cx, "leaves", other);
    }

    fn on_joint_break(&mut self, cx: &mut Context<'_, Self>, force: f32) {
        note(cx, &format!("breaks under {force:.0} N at"), cx.game_object());
    }

    fn on_controller_collider_hit(&mut self, cx: &mut Context<'_, Self>, hit: &Collision) {
        note(cx, "runs into", hit.other);
    }
}

#[test]
fn both_sides_are_called_and_a_body_hears_for_its_colliders() {
    let mut world = empty();
    let [floor, gate, ball] = ["floor", "gate", "ball"].map(|name| {
        let object = GameObject::new(&mut world, name);
        object.add_behaviour(&mut world, Witness {}).unwrap();
        object
    });
    let at = |height| LocalTransform::from_position(Vec3::Y * height);
    floor.add_component(&mut world, BoxCollider::default());
    gate.add_component(&mut world, (at(3.0), BoxCollider::default().into_trigger()));
    ball.add_component(&mut world, (at(5.0), Rigidbody::default()));
    let shell = GameObject::new(&mut world, "shell");
    shell.add_component(&mut world, SphereCollider::default());
    world.set_parent(shell.entity(), ball.entity()).unwrap();
    steps(&mut world, 60);
    ball.set_active(&mut world, false);
    steps(&mut world, 1);
    let expected = [
        ["gate meets shell", "ball meets gate"],
        ["gate overlaps shell", "ball overlaps gate"],
        ["gate leaves shell", "ball leaves gate"],
        ["floor bears ball", "ball lands on floor"],
        ["floor touches ball", "ball touches floor"],
    ];
    assert_eq!(
        *world.resource::<Vec<String>>(),
        [&expected.concat()[..], &["floor parts from ball"]].concat()
    );
}

#[test]
fn physics_comes_between_the_fixed_systems_and_the_callbacks_whichever_is_installed_first() {
    let mut world = World::new();
    GameObject::new(&mut world, "early");
    install(&mut world);
    world.add_system((|| {}).named("ordinary").in_group(Group::FIXED_STEP));
    let systems = world.systems().unwrap();
    let place = |name: &str| systems.iter().position(|it| *it.name == *name).unwrap();
    use dotwork_behaviour::phase::{CONTACTS, FIXED_UPDATE};
    assert!([FIXED_UPDATE, "ordinary", PHYSICS.name(), CONTACTS].map(place).is_sorted());
}

#[test]
fn a_behaviour_walks_its_character_and_hears_of_hits_triggers_and_broken_joints() {
    #[derive(Fields)]
    struct Walker {}

    impl Behaviour for Walker {
        fn update(&mut self, cx: &mut Context<'_, Self>) {
            let entity = cx.entity();
            move_character(cx, entity, Vec3::X * 0.1).unwrap();
        }
    }

    let mut world = empty();
    let [hero, gate, wall, lamp] =
        ["hero", "gate", "wall", "lamp"].map(|it| GameObject::new(&mut world, it));
    let at = |x| LocalTransform::from_position(Vec3::X * x);
    hero.add_component(&mut world, CharacterController::default());
    gate.add_component(&mut world, (at(2.0), BoxCollider::default().into_trigger()));
    wall.add_component(&mut world, (at(3.5), BoxCollider::default()));
    lamp.add_component(
        &mut world,
        (at(9.0), Rigidbody::new(2.0), FixedJoint::default().breaking_at(5.0)),
    );
    hero.add_behaviour(&mut world, Walker {}).unwrap();
    [hero, lamp].into_iter().for_each(|it| _ = it.add_behaviour(&mut world, Witness {}).unwrap());
    steps(&mut world, 40);
    let expected = [
        "lamp breaks under 20 N at lamp",
        "hero meets gate",
        "hero overlaps gate",
        "hero runs into wall",
    ];
    assert_eq!(*world.resource::<Vec<String>>(), expected);
}
