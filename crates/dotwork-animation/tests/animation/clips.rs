//! Sampling, matrices, skins and their saved form.

use std::f32::consts::FRAC_PI_2;

use dotwork_animation::Interpolation::{Cubic, Linear, Step};
use dotwork_animation::{Clip, Joint, JointPose, Skeleton, Skin, SkinMatrix, Track};
use dotwork_graphics::Bounds;
use dotwork_storage::Encoded;
use glam::{Mat4, Quat, Vec3, Vec4};

use crate::support::*;

fn sample(track: Track, time: f32) -> JointPose {
    let mut pose = [JointPose::IDENTITY];
    Clip::new("Clip", vec![track]).unwrap().sample(time, &mut pose);
    pose[0]
}

#[test]
fn step_and_linear_tracks_hit_their_keys_and_hold_their_ends() {
    let track =
        |kind| Track::scale(0, kind, vec![1.0, 2.0, 4.0], &[2.0, 4.0, 8.0].map(Vec3::splat));
    let at = |kind| [0.0, 1.5, 2.0, 3.0, 9.0].map(|time| sample(track(kind), time).scale.x);
    assert_eq!(at(Step), [2.0, 2.0, 4.0, 4.0, 8.0]);
    assert_eq!(at(Linear), [2.0, 3.0, 4.0, 6.0, 8.0]);
}

#[test]
fn a_cubic_track_reproduces_a_cubic() {
    // x = t³ from 1 to 3. The outer slopes are never used.
    let values = [99.0, 1.0, 3.0, 27.0, 27.0, 99.0].map(|x| Vec3::X * x);
    for time in [1.0, 1.25, 2.0, 2.9, 3.0] {
        let pose = sample(Track::position(0, Cubic, vec![1.0, 3.0], &values), time);
        assert_near(pose.position, Vec3::X * time * time * time);
    }
}

#[test]
fn rotations_take_the_short_way_at_constant_speed() {
    let keys = [Quat::IDENTITY * 3.0, -Quat::from_rotation_y(2.4)];
    let pose = sample(Track::rotation(0, Linear, vec![0.0, 1.0], &keys), 0.25);
    assert!(pose.rotation.abs_diff_eq(Quat::from_rotation_y(0.6), 1e-5));
}

#[test]
fn two_keys_at_one_time_make_a_cut() {
    let values = [0.0, 1.0, 5.0, 6.0].map(Vec3::splat);
    let at = |time| sample(Track::position(0, Linear, vec![0.0, 1.0, 1.0, 2.0], &values), time);
    assert_eq!([0.5, 1.0, 1.5].map(|time| at(time).position.x), [0.5, 5.0, 5.5]);
}

#[test]
fn bad_keys_and_joints_are_refused() {
    let clip = |kind, times, x| Clip::new("Hop", vec![Track::position(0, kind, times, &[x; 2])]);
    assert_says(clip(Linear, vec![1.0, 0.0], Vec3::X), &["`Hop`", "out of order"]);
    assert_says(clip(Cubic, vec![0.0, 1.0], Vec3::X), &["three if cubic"]);
    assert_says(clip(Linear, vec![0.0, 1.0], Vec3::NAN), &["NaN"]);
    let orphan = Joint::new("Tail", Some(0), JointPose::IDENTITY);
    assert_says(Skeleton::new(vec![orphan]), &["`Tail`", "after its parent"]);
}

#[test]
fn a_vertex_follows_its_joints_by_their_weights() {
    let arm = skeleton("upper = 1 0 0\n lower = 2 0 0", SIDES);
    let binds = [3.0, 1.0].map(|x| Mat4::from_translation(Vec3::NEG_X * x));
    let skin = Skin::new([1, 0].into_iter().zip(binds));
    let mut pose = arm.rest_pose();
    let skinned = |pose: &[JointPose], weights: Vec4| {
        let matrices: Vec<SkinMatrix> = skin.matrices(&arm.matrices(pose)).collect();
        SkinMatrix::blend(&matrices, [0, 1, 0, 0], weights).transform_point(Vec3::X * 4.0)
    };
    assert_near(skinned(&pose, Vec4::X), Vec3::X * 4.0);
    pose[1].rotation = Quat::from_rotation_z(FRAC_PI_2);
    pose[1].scale.x = 2.0;
    assert_near(skinned(&pose, Vec4::X), Vec3::new(3.0, 2.0, 0.0));
    assert_near(skinned(&pose, Vec4::new(0.5, 0.5, 0.0, 0.0)), Vec3::new(3.5, 1.0, 0.0));

    let matrices: Vec<SkinMatrix> = skin.matrices(&arm.matrices(&pose)).collect();
    let bounds = SkinMatrix::bounds(&matrices, Bounds::from_corners(Vec3::X * 3.0, Vec3::X * 4.0));
    assert_near(bounds.max(), Vec3::new(4.0, 2.0, 0.0));
}

#[test]
fn saved_skeletons_and_clips_come_back_or_are_refused_but_never_panic() {
    let original = ((*short()).clone(), (*slide("Slide", 0.0, 1.0, 1.0)).clone());
    let saved = Encoded::of(&original);
    assert_eq!(saved.decoder().read::<(Skeleton, Clip)>().unwrap(), original);
    let mut refused = 0;
    for at in 0..saved.bytes.len() {
        let mut damaged = saved.clone();
        damaged.bytes[at] ^= 0x41;
        match damaged.decoder().read::<(Skeleton, Clip)>() {
            Ok((skeleton, clip)) => {
                let mut pose = skeleton.rest_pose();
                clip.sample(0.5, &mut pose);
                assert_eq!(skeleton.matrices(&pose).len(), pose.len());
            }
            Err(_) => refused += 1,
        }
    }
    assert!(refused > original.0.joints().len(), "only {refused} were refused");
}
