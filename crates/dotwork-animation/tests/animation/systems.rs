//! Animated entities in a running world.

use dotwork_animation::{
    AnimationPlayer, Avatar, Controller, JointAttachment, JointMatrix, JointPose, Motion, POSING,
    Retargeter, Skin, SkinMatrix, SkinnedMesh, State, animated,
};
use dotwork_ecs::{Blob, Buffer, Entity, IntoSystem, Query, World};
use dotwork_scene::Saves;
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform};
use glam::{Mat4, Vec3};

use crate::support::*;

/// A body at z = 5 whose hips slide along X at 1 m/s, with a mesh and a hat.
pub fn spawn_body(world: &mut World) -> [Entity; 3] {
    let rig = skeleton("hips = 0 0 0\n head = 0 1 0", SIDES);
    let controller = Controller::new(&rig, State::new("Slide", sliding(0.0, 4.0, 4.0))).unwrap();
    let placed = (LocalTransform::from_xyz(0.0, 0.0, 5.0), LocalToWorld::IDENTITY);
    let body = world.spawn((animated(AnimationPlayer::new(Blob::new(controller))), placed));
    let skin = Blob::new(Skin::new([(1, Mat4::from_translation(Vec3::NEG_Y))]));
    let mesh = world.spawn((SkinnedMesh::new(body, skin), Buffer::<SkinMatrix>::new()));
    let hat = world.spawn((JointAttachment::new(body, 1), placed));
    world.set_parent(hat, body).unwrap();
    [body, mesh, hat]
}

#[test]
fn skins_and_attachments_follow_in_the_same_frame() {
    let mut world = world(0);
    let [body, mesh, hat] = spawn_body(&mut world);
    world.update(0.25).unwrap();
    assert_near(world.get::<LocalToWorld>(hat).unwrap().position(), Vec3::new(0.25, 1.0, 5.0));
    let matrices = world.get::<Buffer<SkinMatrix>>(mesh).unwrap().to_vec();
    assert_near(matrices[0].transform_point(Vec3::ZERO), Vec3::X * 0.25);

    world.destroy(body);
    world.update(0.25).unwrap();
    assert_eq!(world.get::<Buffer<SkinMatrix>>(mesh).unwrap().as_slice(), matrices);
}

#[test]
fn a_system_may_adjust_a_pose_or_take_it_over() {
    let mut world = world(0);
    let [body, ..] = spawn_body(&mut world);
    let stretch =
        |mut poses: Query<&mut Buffer<JointPose>>| poses.for_each(|it| it[1].position.y += 1.0);
    world.add_system(stretch.in_group(POSING));
    let step = |world: &mut World| {
        world.update(0.25).unwrap();
        world.get::<Buffer<JointMatrix>>(body).unwrap()[1].position()
    };
    assert_near(step(&mut world), Vec3::new(0.25, 2.0, 0.0));
    world.set_enabled::<AnimationPlayer>(body, false).unwrap();
    assert_near(step(&mut world), Vec3::new(0.25, 3.0, 0.0));
}

#[test]
fn a_crowd_is_the_same_for_any_number_of_workers_and_after_a_save() {
    let [source, target] = [tall(), short()].map(|rig| Avatar::automatic(&rig).unwrap());
    let retargeter = Blob::new(Retargeter::new(&source, &target));
    let mut controller = Controller::new(&short(), State::new("Rest", None)).unwrap();
    let motion = Motion::retargeted(slide("Slide", 0.0, 4.0, 0.7), retargeter);
    controller.add_state(State::new("Slide", motion)).unwrap();
    let controller = Blob::new(controller);
    let run = |world: &mut World| {
        (0..3).map(|_| world.update(0.1).map(|()| world.hash()).unwrap()).collect::<Vec<_>>()
    };
    let crowd = |workers: usize| {
        let mut world = world(workers);
        spawn_body(&mut world);
        world.spawn_batch((0..300).map(|number| {
            let mut player = AnimationPlayer::new(controller.clone());
            player.speed = number as f32 / 100.0;
            player.cross_fade("Slide", 0.5).unwrap();
            animated(player)
        }));
        (run(&mut world), world)
    };
    let ((hashes, mut alone), (with_workers, _)) = (crowd(0), crowd(3));
    assert_eq!(hashes, with_workers);
    assert_ne!(hashes[0], hashes[1]);

    let mut loaded = world(1);
    loaded.load_save(&alone.save().unwrap()).unwrap();
    assert_eq!(run(&mut loaded), run(&mut alone));
}
