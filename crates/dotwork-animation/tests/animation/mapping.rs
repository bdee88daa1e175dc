//! Finding the bones of rigs in many conventions.

use dotwork_animation::HumanBone::{self, *};
use dotwork_animation::{Avatar, BoneMap, Joint, JointPose, Retargeter, Skeleton};
use dotwork_storage::Blob;
use glam::{Quat, Vec3};
use rand_core::Rng;
use rand_pcg::Pcg32;

use crate::support::*;

/// The names of the joints of `bones`, with `-` for none.
fn names(skeleton: &Skeleton, map: &BoneMap, bones: &[HumanBone]) -> String {
    let name = |&bone: &HumanBone| map.get(bone).map_or("-", |it| skeleton.joints()[it].name());
    bones.iter().map(name).collect::<Vec<_>>().join(", ")
}

/// The trunk and the left side.
fn mapped(text: &str, marks: [&str; 2]) -> String {
    let avatar = Avatar::automatic(&skeleton(text, marks)).unwrap();
    names(avatar.skeleton(), avatar.bones(), &HumanBone::ALL[..14]).replace("rig:", "")
}

#[test]
fn a_full_rig_maps_down_to_its_fingers() {
    assert_eq!(
        mapped(TALL, SIDES),
        "Hips, Spine, Spine1, Spine2, Neck, Head, LeftShoulder, LeftArm, LeftForeArm, LeftHand, \
         LeftUpLeg, LeftLeg, LeftFoot, LeftToeBase"
    );
    let map = BoneMap::automatic(&tall(), &[]);
    assert_eq!(
        names(&tall(), &map, &[RightThumb1, RightIndex1, RightIndex2, RightIndex3]),
        "rig:RightHandThumb1, rig:RightHandIndex1, rig:RightHandIndex2, -"
    );
}

#[test]
fn twist_bones_and_controls_are_passed_over_and_optional_bones_may_be_missing() {
    assert_eq!(
        mapped(SHORT, ["l", "r"]),
        "pelvis, spine_01, -, -, -, head, -, upperarm_l, lowerarm_l, hand_l, thigh_l, calf_l, \
         foot_l, -"
    );
}

/// One body, with a name for each of its 12 joints.
fn body(names: &str) -> String {
    let places = [
        (0, "0 1 0"),
        (1, "0 0.2 0"),
        (2, "0 0.3 0"),
        (3, "0 0.1 0"),
        (2, "0.05 0.2 0"),
        (3, "0.1 0 0"),
        (4, "0.3 0 0"),
        (5, "0.25 0 0"),
        (1, "0.1 0 0"),
        (2, "0 -0.45 0"),
        (3, "0 -0.45 0"),
        (4, "0 -0.08 0.1"),
    ];
    let line = |((depth, place), name)| format!("{:depth$}{name} = {place}\n", "", depth = depth);
    places.into_iter().zip(names.split(", ")).map(line).collect()
}

#[test]
fn each_naming_convention_gives_the_same_body() {
    let conventions = [
        (
            "Hips, Chest, Neck, Head, *Collar, *Shoulder, *Elbow, *Wrist, *Hip, *Knee, *Ankle, *Toe",
            SIDES,
        ),
        (
            "root, thorax, lowerneck, head, *clavicle, *humerus, *radius, *wrist, *femur, *tibia, *foot, *toes",
            ["l", "r"],
        ),
        (
            "hip, abdomen, neck, head, *Collar, *Shldr, *ForeArm, *Hand, *Thigh, *Shin, *Foot, *Toe",
            ["l", "r"],
        ),
        (
            "J_C_Hips, J_C_Spine, J_C_Neck, J_C_Head, J_*_Shoulder, J_*_UpperArm, J_*_LowerArm, J_*_Hand, J_*_UpperLeg, J_*_LowerLeg, J_*_Foot, J_*_ToeBase",
            ["L", "R"],
        ),
        (
            "torso_1, torso_2, neck_1, neck_2, arm_*_4, arm_*_3, arm_*_2, arm_*_1, leg_*_1, leg_*_2, leg_*_3, leg_*_5",
            ["L", "R"],
        ),
        (
            "HIPS, SPINE, NECK, HEAD, *SHOULDER, *ARM, *FOREARM, *HAND, *UPLEG, *LEG, *FOOT, *TOE",
            ["LEFT", "RIGHT"],
        ),
        ("腰, 上半身, 首, 頭, *肩, *腕, *ひじ, *手首, *足, *ひざ, *足首, *つま先", ["左", "右"]),
        (
            "таз, спина, шея, голова, ключица *, плечо *, локоть *, кисть *, бедро *, голень *, стопа *, носок *",
            ["Л", "П"],
        ),
    ];
    for (names, marks) in conventions {
        let expected =
            names.replace('*', marks[0]).replacen(", ", "|", 1).replacen(", ", ", -, -, ", 1);
        assert_eq!(mapped(&body(names), marks), expected.replace('|', ", "));
    }
}

#[test]
fn legs_may_hang_from_the_spine_and_arms_from_the_neck() {
    let rig = "
Bip01 = 0 1 0
 Bip01 Pelvis = 0 0 0
  Bip01 Spine = 0 0.1 0
   Bip01 Spine1 = 0 0.2 0
    Bip01 Neck = 0 0.2 0
     Bip01 Head = 0 0.1 0
     Bip01 * UpperArm = 0.2 0 0
      Bip01 * Forearm = 0.3 0 0
       Bip01 * Hand = 0.3 0 0
   Bip01 * Thigh = 0.1 -0.1 0
    Bip01 * Calf = 0 -0.5 0
     Bip01 * Foot = 0 -0.4 0";
    assert_eq!(
        mapped(rig, ["L", "R"]).replace("Bip01 ", ""),
        "Pelvis, Spine, Spine1, -, Neck, Head, -, L UpperArm, L Forearm, L Hand, L Thigh, L Calf, \
         L Foot, -"
    );
}

#[test]
fn a_rig_with_no_names_is_mapped_by_its_shape_whichever_way_it_faces() {
    let named = BoneMap::automatic(&tall(), &[]);
    for turn in [Quat::IDENTITY, Quat::from_rotation_y(3.1), Quat::from_rotation_x(1.57)] {
        let nameless = altered(&tall(), |index, name, rest| {
            *name = format!("Bone.{index:03}");
            rest.rotation = if index == 0 { turn } else { rest.rotation };
        });
        let map = BoneMap::automatic(&nameless, &[]);
        let body = &HumanBone::ALL[..22];
        assert_eq!(names(&tall(), &map, body), names(&tall(), &named, body));
    }
}

#[test]
fn a_missing_bone_is_named() {
    let without = |word: &str| {
        let lines: Vec<&str> = SHORT.lines().filter(|line| !line.contains(word)).collect();
        Avatar::automatic(&skeleton(&lines.join("\n"), ["l", "r"]))
    };
    assert_says(without("foot_*"), &["lacks `left_foot`, `right_foot`;"]);
    assert_says(without("head"), &["lacks `head`;"]);
    assert_says(Avatar::automatic(&Default::default()), &["`hips`", "`right_foot`"]);
}

#[test]
fn overrides_win_and_the_rest_is_found_around_them() {
    let rig = tall();
    let overrides = [(Spine, rig.find("rig:Spine1")), (LeftToes, None)];
    let map = BoneMap::automatic(&rig, &overrides);
    assert_eq!(
        names(&rig, &map, &[Spine, Chest, UpperChest, LeftToes, RightToes]),
        "rig:Spine1, rig:Spine2, -, -, rig:RightToeBase"
    );
    assert!(Avatar::new(&rig, map).is_ok());
}

#[test]
fn a_map_that_makes_no_body_is_refused() {
    let with = |bone, joint| {
        let mut map = BoneMap::automatic(&tall(), &[]);
        map.set(bone, joint);
        Avatar::new(&tall(), map)
    };
    assert_says(with(Head, Some(999)), &["`head`", "999"]);
    assert_says(with(Head, tall().find("rig:Neck")), &["`neck` and `head` are both"]);
    assert_says(with(LeftToes, tall().find("rig:HeadTop_End")), &["`left_toes`", "not below"]);
    let flat = skeleton(&TALL.replace("ForeArm = 0.3", "ForeArm = 0"), SIDES);
    assert_says(Avatar::automatic(&flat), &["`left_upper_arm` has no length"]);
}

#[test]
fn the_pivots_that_converters_put_above_each_joint_are_passed_over() {
    let mut joints = Vec::new();
    for joint in tall().joints() {
        let (pivot, above) = (format!("{}_$AssimpFbx$_Rotation", joint.name()), joint.parent());
        joints.push(Joint::new(pivot, above.map(|parent| 2 * parent + 1), joint.rest()));
        joints.push(Joint::new(joint.name(), Some(joints.len() - 1), JointPose::IDENTITY));
    }
    let describe = |rig: &Skeleton| names(rig, &BoneMap::automatic(rig, &[]), HumanBone::ALL);
    assert_eq!(describe(&Skeleton::new(joints).unwrap()), describe(&tall()));
}

#[test]
fn a_scrambled_rig_is_refused_or_takes_a_finite_pose() {
    let (rig, mut accepted) = (tall(), 0);
    let source = Avatar::automatic(&rig).unwrap();
    for case in 0..200 {
        let mut random = Pcg32::new(case, 3);
        let mut below = |limit: usize| random.next_u32() as usize % limit;
        let mut joints = rig.joints().to_vec();
        for _ in 0..=below(6) {
            let (at, other) = (1 + below(joints.len() - 1), &rig.joints()[below(joints.len())]);
            let (mut name, mut parent, mut rest) =
                (joints[at].name(), joints[at].parent(), joints[at].rest());
            match below(5) {
                0 => name = other.name(),
                1 => name = "",
                2 => parent = below(at + 1).checked_sub(1),
                3 => rest.position = Vec3::splat([0.0, 1e-30, 1e30][below(3)]),
                _ => rest.scale.x = [0.0, -1.0, 1e20][below(3)],
            }
            joints[at] = Joint::new(name, parent, rest);
        }
        if let Ok(target) = Avatar::automatic(&Blob::new(Skeleton::new(joints).unwrap())) {
            let pose = Retargeter::new(&source, &target).retarget(source.t_pose());
            assert!(pose.iter().all(|joint| joint.to_matrix().is_finite()), "case {case}");
            accepted += 1;
        }
    }
    assert!((40..200).contains(&accepted), "{accepted} were accepted");
}
