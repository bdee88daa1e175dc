//! Carrying poses between bodies.

use dotwork_animation::HumanBone::{self, *};
use dotwork_animation::{Avatar, BoneMap, JointPose, Retargeter, Skeleton};
use dotwork_storage::Blob;
use glam::{Quat, Vec3};

use crate::support::*;

/// The upper and lower bones of the limbs, in the body's space.
fn limbs(avatar: &Avatar, pose: &[JointPose]) -> Vec<Vec3> {
    let bones = HumanBone::LIMBS.iter().flat_map(|limb| limb.array_windows());
    let span =
        |&[from, to]: &[HumanBone; 2]| position(avatar, pose, to) - position(avatar, pose, from);
    bones.map(|bone| avatar.facing().inverse() * span(bone)).collect()
}

/// A pose with every bone turned by a different amount.
fn contortion(avatar: &Avatar, seed: f32) -> Vec<JointPose> {
    let mut pose = avatar.skeleton().rest_pose();
    for (_, joint) in avatar.bones().iter() {
        let angle = seed + joint as f32;
        let turn = Vec3::new(angle.sin(), (angle * 2.0).cos(), (angle * 3.0).sin());
        pose[joint].rotation *= Quat::from_scaled_axis(turn);
    }
    pose
}

/// The short rig as other tools might have exported it.
fn awkward_rigs() -> Vec<Blob<Skeleton>> {
    let detached_feet =
        SHORT.replace("        foot_* = 0.02 -0.22 -0.05", "  foot_* = 0.16 0.06 0");
    let z_up_in_centimetres = altered(&short(), |index, _, rest| {
        if index == 0 {
            (rest.rotation, rest.scale) = (Quat::from_rotation_x(1.57), Vec3::splat(100.0));
        }
    });
    let mirrored_arm = altered(&short(), |_, name, rest| match name.as_str() {
        "upperarm_l" => rest.scale.x = -1.0,
        "upperarm_twist_01_l" | "lowerarm_l" | "hand_l" => rest.position.x *= -1.0,
        _ => {}
    });
    let turned = altered(&short(), |index, _, rest| {
        rest.rotation = Quat::from_rotation_y(if index == 0 { 2.3 } else { 0.0 });
    });
    vec![short(), skeleton(&detached_feet, ["l", "r"]), z_up_in_centimetres, mirrored_arm, turned]
}

#[test]
fn any_rest_pose_straightens_into_a_t_and_t_pose_maps_to_t_pose() {
    let source = Avatar::automatic(&tall()).unwrap();
    let t = [Vec3::NEG_X, Vec3::X, Vec3::NEG_Y, Vec3::NEG_Y].map(|limb| [limb; 2]);
    for rig in awkward_rigs() {
        let target = Avatar::automatic(&rig).unwrap();
        for (bone, &expected) in limbs(&target, target.t_pose()).iter().zip(t.as_flattened()) {
            assert_near(bone.normalize(), expected);
        }
        let mapped = Retargeter::new(&source, &target).retarget(source.t_pose());
        for (a, b) in rig.matrices(&mapped).iter().zip(rig.matrices(target.t_pose())) {
            assert!(a.0.abs_diff_eq(b.0, 1e-3), "{a:?} is not {b:?}");
        }
    }
}

#[test]
fn limbs_point_as_the_sources_do_and_keep_their_lengths() {
    let rigs = awkward_rigs().into_iter().map(|rig| Avatar::automatic(&rig).unwrap());
    let tall = Avatar::automatic(&tall()).unwrap();
    for other in rigs {
        for (source, target) in [(&tall, &other), (&other, &tall)] {
            // Passing through its own retargeter keeps a detached foot on its leg.
            let pose = Retargeter::new(source, source).retarget(&contortion(source, 0.7));
            let result = Retargeter::new(source, target).retarget(&pose);
            let (at_rest, posed) = (limbs(target, &[]), limbs(target, &result));
            for ((ours, theirs), rest) in posed.iter().zip(limbs(source, &pose)).zip(at_rest) {
                assert_near(ours.normalize(), theirs.normalize());
                assert!((ours.length() / rest.length() - 1.0).abs() < 1e-4);
            }
        }
    }
}

#[test]
fn each_bone_turns_from_its_t_pose_as_its_counterpart_does() {
    let [source, target] = [tall(), short()].map(|rig| Avatar::automatic(&rig).unwrap());
    let turn = |avatar: &Avatar, pose: &[JointPose], bone| {
        let joint = avatar.bones().get(bone).unwrap();
        let world = |pose| Quat::from_mat4(&avatar.skeleton().matrices(pose)[joint].0);
        world(pose) * world(avatar.t_pose()).inverse()
    };
    let pose = contortion(&source, 2.0);
    let result = Retargeter::new(&source, &target).retarget(&pose);
    for (bone, _) in target.bones().iter() {
        assert!(turn(&source, &pose, bone).dot(turn(&target, &result, bone)).abs() > 0.99999);
    }
}

#[test]
fn hips_move_by_the_ratio_of_their_heights_along_the_bodys_own_axes() {
    let source = Avatar::automatic(&tall()).unwrap();
    let mut pose = source.skeleton().rest_pose();
    pose[0].position += Vec3::new(1.0, -0.2, 4.0);
    let moved = |rig: &Blob<Skeleton>| {
        let target = Avatar::automatic(rig).unwrap();
        position(&target, &Retargeter::new(&source, &target).retarget(&pose), Hips)
    };
    assert_near(moved(&short()), Vec3::new(0.5, 0.4, 2.0));
    assert!(moved(&awkward_rigs()[2]).abs_diff_eq(Vec3::new(50.0, -200.0, 40.0), 0.1));
}

#[test]
fn a_capture_skeleton_centred_on_its_hips_walks_on_the_floor() {
    let rig = skeleton(&TALL.replace("Hips = 0 1 0", "Hips = 0 0 0"), SIDES);
    let mut frame = rig.rest_pose();
    frame[0].position.y = 0.98;
    let source = Avatar::with_example(&rig, BoneMap::automatic(&rig, &[]), &frame).unwrap();
    let target = Avatar::automatic(&short()).unwrap();
    let result = Retargeter::new(&source, &target).retarget(&frame);
    assert_near(position(&target, &result, Hips), Vec3::Y * 0.5);
}

#[test]
fn a_rest_pose_that_is_no_human_pose_gives_way_to_the_example() {
    let heap = altered(&tall(), |_, name, rest| {
        if name.ends_with("UpLeg") {
            rest.rotation = Quat::from_rotation_z(3.1);
        }
    });
    let bones = BoneMap::automatic(&heap, &[]);
    let avatar = Avatar::with_example(&heap, bones, &tall().rest_pose()).unwrap();
    assert_near(position(&avatar, avatar.t_pose(), LeftToes), Vec3::new(-0.1, 0.02, 0.14));
}

/// The direction in which the target's hips go, and in which its own left to right lies, when a
/// capture of `rig` moves along +Z. Its hips have one rotation in the `first` frame and another `later`.
fn captured(rig: &Blob<Skeleton>, [first, later]: [Quat; 2]) -> [Vec3; 2] {
    use dotwork_animation::{Clip, Interpolation, Track};

    let path = [Vec3::Y * 0.98, Vec3::new(0.0, 0.98, 2.0)];
    let mut tracks = vec![
        Track::position(0, Interpolation::Linear, vec![0.0, 2.0], &path),
        Track::rotation(0, Interpolation::Step, vec![0.0, 0.1], &[first, later]),
    ];
    let legs = ["rig:LeftUpLeg", "rig:RightUpLeg"].map(|name| rig.find(name).unwrap());
    tracks.extend(
        legs.map(|leg| Track::rotation(leg, Interpolation::Step, vec![0.0], &[Quat::IDENTITY])),
    );
    let clip = Clip::new("Walk", tracks).unwrap();
    let source = Avatar::with_clip(rig, BoneMap::automatic(rig, &[]), &clip).unwrap();
    let target = Avatar::automatic(&short()).unwrap();
    let [start, end] = [0.5, 2.0].map(|time| {
        let mut pose = rig.rest_pose();
        clip.sample(time, &mut pose);
        Retargeter::new(&source, &target).retarget(&pose)
    });
    assert!((position(&target, &end, Hips).y - 0.5).abs() < 0.01, "it stays on the floor");
    let across = position(&target, &end, RightUpperLeg) - position(&target, &end, LeftUpperLeg);
    [position(&target, &end, Hips) - position(&target, &start, Hips), across].map(Vec3::normalize)
}

#[test]
fn the_facing_of_a_frame_that_stands_in_for_the_rest_pose_does_not_turn_the_motion() {
    let heap = altered(&tall(), |_, name, rest| {
        if name.ends_with("UpLeg") {
            rest.rotation = Quat::from_rotation_z(3.1);
        }
    });
    for degrees in [10.0_f32, 45.0, 90.0, 180.0] {
        let [travel, across] =
            captured(&heap, [Quat::from_rotation_y(degrees.to_radians()), Quat::IDENTITY]);
        assert_near(travel, Vec3::Z);
        assert_near(across, Vec3::X);
    }
}

#[test]
fn a_motion_may_have_another_up_or_facing_than_its_rest_pose() {
    let quarter = std::f32::consts::FRAC_PI_2;
    for turn in [Quat::from_rotation_x(quarter), Quat::from_rotation_y(quarter)] {
        for hips in [Vec3::ZERO, Vec3::Y] {
            let turned = altered(&tall(), |index, _, rest| {
                if index == 0 {
                    (rest.position, rest.rotation) = (turn * hips, turn);
                }
            });
            let [travel, across] = captured(&turned, [Quat::IDENTITY; 2]);
            assert_near(travel, Vec3::Z);
            assert_near(across, Vec3::X);
        }
    }
}

#[test]
#[should_panic(expected = "a pose of 1 joints was given for a skeleton of")]
fn a_pose_of_another_skeleton_is_misuse() {
    let avatar = Avatar::automatic(&tall()).unwrap();
    Retargeter::new(&avatar, &avatar).retarget(&[JointPose::IDENTITY]);
}
