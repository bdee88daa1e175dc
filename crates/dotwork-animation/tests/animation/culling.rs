//! Players that are disabled or unseen.

use dotwork_animation::{
    AnimationEvent, AnimationPlayer, ClipEvent, JointAttachment, JointMatrix, JointPose,
    RootMotion, RootMotionOptions, SkinMatrix, State, Unseen, animated,
};
use dotwork_ecs::{Buffer, Changed, Component, Entity, World};
use dotwork_scene::Snapshot;
use dotwork_transform::{LocalToWorld, LocalTransform};
use glam::{Mat4, Vec3};

use crate::support::*;
use crate::systems::spawn_body;

/// How many entities are in spans whose `T` the next frame writes.
fn written<T: Component>(world: &mut World) -> usize {
    let before = world.checkpoint();
    world.update(0.25).unwrap();
    world.query_filtered::<Entity, Changed<T>>().since(before).count()
}

fn skin_x(world: &World, mesh: Entity) -> f32 {
    world.get::<Buffer<SkinMatrix>>(mesh).unwrap()[0].transform_point(Vec3::ZERO).x
}

#[test]
fn nothing_of_a_disabled_player_is_written() {
    let mut world = world(0);
    let bodies: Vec<_> = (0..600).map(|_| spawn_body(&mut world)).collect();
    world.update(0.25).unwrap();
    bodies.iter().for_each(|it| world.set_enabled::<AnimationPlayer>(it[0], false).unwrap());
    assert_eq!(written::<Buffer<JointMatrix>>(&mut world), 0);
    assert_eq!(written::<Buffer<SkinMatrix>>(&mut world), 0);
    assert_eq!(written::<LocalTransform>(&mut world), 0);

    // However many others play, a mark that is put on a sleeper's matrices stays there.
    let [_, marked, _] = bodies[1];
    world.get_mut::<Buffer<SkinMatrix>>(marked).unwrap()[0].0 =
        Mat4::from_translation(Vec3::X * 9.0);
    for (stride, expected) in [(100, 0.5), (2, 0.75)] {
        bodies
            .iter()
            .step_by(stride)
            .for_each(|it| world.set_enabled::<AnimationPlayer>(it[0], true).unwrap());
        world.update(0.25).unwrap();
        assert_eq!([skin_x(&world, bodies[100][1]), skin_x(&world, marked)], [expected, 9.0]);
        assert_eq!(world.get::<LocalTransform>(bodies[100][2]).unwrap().position.x, expected);
    }
}

#[test]
fn what_is_attached_to_a_disabled_player_later_is_still_put_in_place() {
    let mut world = world(0);
    let [body, ..] = spawn_body(&mut world);
    world.update(0.25).unwrap();
    world.set_enabled::<AnimationPlayer>(body, false).unwrap();
    world.update(0.25).unwrap();
    let scarf = world.spawn((JointAttachment::new(body, 1), LocalTransform::IDENTITY));
    world.update(0.25).unwrap();
    assert_near(world.get::<LocalTransform>(scarf).unwrap().position, Vec3::new(0.25, 1.0, 0.0));
}

#[test]
fn an_unseen_player_is_not_posed_unless_something_depends_on_it() {
    let mut world = world(0);
    let [bare, with_hat, needed] = [(); 3].map(|()| spawn_body(&mut world));
    [bare, needed].iter().for_each(|it| _ = world.destroy(it[2]));
    world.get_mut::<AnimationPlayer>(needed[0]).unwrap().always_posed = true;
    world.resource_mut::<Unseen>().replace([bare[0], with_hat[0], needed[0]]);
    let frame = |world: &mut World| {
        world.update(0.25).unwrap();
        [bare, with_hat, needed].map(|it| skin_x(world, it[1]))
    };
    assert_eq!(frame(&mut world), [0.0, 0.25, 0.25]);
    world.resource_mut::<Unseen>().freezes_transforms = true;
    assert_eq!(frame(&mut world), [0.0, 0.25, 0.5]);
    world.resource_mut::<Unseen>().set(bare[0], false);
    assert_eq!(frame(&mut world), [0.75, 0.25, 0.75]);
}

#[test]
fn the_simulation_is_the_same_whatever_a_peer_sees() {
    let peer = |sees_all: bool| {
        let mut world = world(0);
        Snapshot::exclude::<Buffer<JointPose>>(&mut world);
        Snapshot::exclude::<Buffer<JointMatrix>>(&mut world);
        Snapshot::exclude::<Buffer<SkinMatrix>>(&mut world);
        let walk = sliding(0.0, 2.0, 1.0).with_events([ClipEvent::new("Step", 0.5)]);
        let walk = walk.with_root_motion(&one_joint(), &RootMotionOptions::default()).unwrap();
        let player = player_of(vec![State::new("Walk", walk)], &[]);
        let placed = (RootMotion::applied(), LocalTransform::IDENTITY, LocalToWorld::IDENTITY);
        let walker = world.spawn((animated(player), placed));
        let [[body, _, hat], [bare, _, lost_hat]] = [(); 2].map(|()| spawn_body(&mut world));
        world.destroy(lost_hat);
        world
            .resource_mut::<Unseen>()
            .replace([walker, body, bare].into_iter().filter(|_| !sees_all));
        (0..2).for_each(|_| world.update(0.25).unwrap());
        let events: Vec<AnimationEvent> = world.read_events("test").cloned().collect();
        let places = [walker, hat].map(|it| world.get::<LocalToWorld>(it).unwrap().position());
        (events.len(), places, world.checksum().unwrap())
    };
    let (seeing, blind) = (peer(true), peer(false));
    assert_eq!((seeing.0, seeing.1[0]), (1, Vec3::X));
    assert_eq!(seeing, blind);
}

#[test]
fn a_crowd_that_is_all_unseen_writes_no_pose() {
    let mut world = world(0);
    let player = player_of(vec![State::new("Slide", sliding(0.0, 2.0, 1.0))], &[]);
    let crowd = world.spawn_batch(vec![animated(player); 300]);
    assert_eq!(written::<Buffer<JointPose>>(&mut world), 300);
    world.resource_mut::<Unseen>().replace(crowd);
    assert_eq!(written::<Buffer<JointPose>>(&mut world), 0);
    assert_eq!(written::<Buffer<JointMatrix>>(&mut world), 0);
}
