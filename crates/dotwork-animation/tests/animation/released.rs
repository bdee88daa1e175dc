//! Saves of release 0.1.0, written here from copies of the types that it had.

use dotwork_animation::{Clip, Parameter, Retargeter, Skeleton, Skin, SkinMatrix};
use dotwork_ecs::{Blob, Buffer, BufferElement, Component, Data, Entity, World};
use dotwork_scene::Saves;
use glam::{Mat4, Quat, Vec3};

use crate::support::*;

#[derive(Component)]
#[component(enableable)]
struct AnimationPlayer {
    controller: Blob<Controller>,
    parameters: Vec<Parameter>,
    current: Playing,
    fade: Option<Fade>,
    speed: f32,
}

#[derive(Data)]
struct Playing {
    state: u32,
    cycles: f64,
}

#[derive(Data)]
struct Fade {
    from: Playing,
    elapsed: f32,
    duration: f32,
}

#[derive(Data)]
struct Controller {
    skeleton: Blob<Skeleton>,
    parameters: Vec<(String, Parameter)>,
    states: Vec<State>,
    exits: Vec<Vec<Edge>>,
    from_any: Vec<Edge>,
}

#[derive(Data)]
struct State {
    name: String,
    motion: Option<Motion>,
    speed: f32,
    looping: bool,
}

#[derive(Data)]
struct Motion {
    clip: Blob<Clip>,
    retargeter: Option<Blob<Retargeter>>,
}

#[derive(Data)]
struct Edge {
    to: u32,
    conditions: Vec<Condition>,
    exit_time: Option<f32>,
    duration: f32,
}

#[derive(Data)]
struct Condition {
    parameter: u32,
    comparison: Comparison,
    threshold: f32,
}

#[derive(Data)]
enum Comparison {
    Greater,
}

#[derive(BufferElement, Clone)]
struct JointPose {
    position: Vec3,
    rotation: Quat,
    scale: Vec3,
}

#[derive(BufferElement, Clone)]
struct JointMatrix(Mat4);

#[derive(Component)]
struct SkinnedMesh {
    animator: Entity,
    skin: Blob<Skin>,
    at_joint: Option<u32>,
}

#[test]
fn a_player_that_was_saved_in_a_cross_fade_goes_on_from_there() {
    let state = |name: &str, from: f32| {
        let motion = Motion { clip: slide(name, from, from + 1.0, 1.0), retargeter: None };
        State { name: name.to_owned(), motion: Some(motion), speed: 1.0, looping: true }
    };
    let fast = Condition { parameter: 0, comparison: Comparison::Greater, threshold: 2.0 };
    let controller = Controller {
        skeleton: one_joint(),
        parameters: vec![("speed".to_owned(), Parameter::Number(0.0))],
        states: vec![state("Idle", 0.0), state("Walk", 10.0), state("Run", 20.0)],
        exits: vec![
            vec![],
            vec![Edge { to: 2, conditions: vec![fast], exit_time: None, duration: 0.0 }],
            vec![],
        ],
        from_any: Vec::new(),
    };
    let player = AnimationPlayer {
        controller: Blob::new(controller),
        parameters: vec![Parameter::Number(3.0)],
        current: Playing { state: 1, cycles: 0.25 },
        fade: Some(Fade { from: Playing { state: 0, cycles: 0.5 }, elapsed: 0.25, duration: 1.0 }),
        speed: 1.0,
    };
    let mut old = World::new();
    let animator = old.spawn((player, Buffer::<JointPose>::new(), Buffer::<JointMatrix>::new()));
    let skin = Blob::new(Skin::new([(0, Mat4::IDENTITY)]));
    let mesh =
        old.spawn((SkinnedMesh { animator, skin, at_joint: None }, Buffer::<SkinMatrix>::new()));

    let mut world = world(0);
    world.load_save(&old.save().unwrap()).unwrap();
    world.update(0.25).unwrap();
    let bent = world.get::<Buffer<SkinMatrix>>(mesh).unwrap()[0].transform_point(Vec3::ZERO);
    assert_near(bent, Vec3::X * (0.75 + 10.5) / 2.0);
    (0..2).for_each(|_| world.update(0.25).unwrap());
    let player = world.get::<dotwork_animation::AnimationPlayer>(animator).unwrap();
    assert_eq!(
        (&*player.state().name, player.parameter("speed")),
        ("Run", Some(Parameter::Number(3.0)))
    );
}
