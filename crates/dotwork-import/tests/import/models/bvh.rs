//! BVH, as exporters write it.

use super::support::*;
use crate::support::assert_says;

#[test]
fn channels_apply_in_the_order_listed_with_x_negated() {
    let model = model("walk.bvh", LEG).unwrap();
    let (skeleton, clip) = (&model.skeleton, &model.clips[0]);
    assert_eq!(
        skeleton.joints().iter().map(|it| it.name()).collect::<Vec<_>>(),
        ["rig:Hip", "左 Knee"]
    );
    assert_eq!((clip.name(), clip.duration()), ("walk", 0.5));
    let mut pose = skeleton.rest_pose();
    assert_near(skeleton.matrices(&pose)[1].position(), [-2.0, 2.0, 3.0]);
    // Y is innermost and takes +X to -Z, which the turn about Z then leaves alone.
    clip.sample(0.5, &mut pose);
    assert_near(skeleton.matrices(&pose)[1].position(), [-5.0, 0.0, -1.0]);
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let utf16 = format!("\u{feff}{LEG}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let spellings = [
        format!("\u{feff}{}", LEG.replace('\n', "\r\n")),
        LEG.replace('\n', "\r"),
        LEG.replace("Hip\n{", "Hip {").replace("  ", "\t") + "\n\n\x1a",
        LEG.replace("Frames: 2", "FRAMES:2").replace("End Site", "end site").replace(".5", "0,5"),
        LEG.replace("90 0 90", "9e1\n+0 90.0").trim_end().to_owned(),
    ];
    let plain = model("walk.bvh", LEG).unwrap();
    for bytes in spellings.map(String::into_bytes).into_iter().chain([utf16]) {
        let other = model("walk.BVH", bytes).unwrap();
        assert_eq!((&other.skeleton, &other.clips), (&plain.skeleton, &plain.clips));
    }
}

#[test]
fn damage_is_refused_at_its_line() {
    let cases = [
        ("1 2 3 0 0 0 0", "1 2 3 0 0 0", &["walk.bvh:19:1", "6 numbers for 7 channels"][..]),
        ("0 90 0\n", "0", &["walk.bvh:20:1", "5 numbers"]),
        ("5 0 0", "5 nan 0", &["walk.bvh:20:3", "`nan`"]),
        ("1 Yrotation", "1 Wrotation", &["walk.bvh:9:16", "`Wrotation`"]),
        ("}\nMOTION", "MOTION", &["walk.bvh:15:1", "`}`"]),
        (".5", "0", &["walk.bvh:18:13", "above zero"]),
        ("MOTION", "<<<<<<< HEAD\nMOTION", &["walk.bvh:16:1", "merge-conflict"]),
        (LEG, "version https://git-lfs.github.com/spec/v1", &["Git LFS"]),
        (LEG, "", &["`HIERARCHY`", "the file ends"]),
    ];
    for (old, new, parts) in cases {
        assert_says(&model("walk.bvh", LEG.replace(old, new)).unwrap_err().to_string(), parts);
    }
}

#[test]
fn a_wrong_frame_count_is_a_warning_and_reserves_nothing() {
    let loader = holding("walk.bvh", LEG.replace("Frames: 2", "Frames: 4000000000"));
    let source = loader.context().source(&"walk.bvh".into()).unwrap();
    assert_says(&source.warnings[0].to_string(), &["walk.bvh:17", "but has 2"]);
}

#[test]
fn a_very_deep_skeleton_needs_no_deep_stack() {
    let (open, close) = ("JOINT a {\n".repeat(20_000), "}\n".repeat(20_001));
    let text = format!("HIERARCHY ROOT a {{\n{open}{close}MOTION Frames: 0 Frame Time: 0");
    let source = holding("a.bvh", text).context().source(&"a.bvh".into()).unwrap();
    assert_eq!(source.objects[20_000].id.as_deref(), Some("a~20001"));
}

/// A capture whose legs point along `legs` at rest, which is up if it is 1. It turns from `yaw`
/// degrees to face +Z, and then walks that way.
fn capture(legs: i32, yaw: i32) -> String {
    let chain = |joints: &[(&str, i32, i32)], side: &str| {
        let open = |(name, x, y): &(&str, i32, i32)| {
            format!("JOINT {side}{name} {{ OFFSET {x} {y} 0 CHANNELS 1 Xrotation\n")
        };
        joints.iter().map(open).collect::<String>() + &"}\n".repeat(joints.len())
    };
    let limbs = [("Left", 1), ("Right", -1)].map(|(side, x)| {
        let arm = chain(&[("Arm", 2 * x, 2), ("ForeArm", 3 * x, 0), ("Hand", 3 * x, 0)], side);
        (arm, chain(&[("UpLeg", x, 0), ("Leg", 0, 5 * legs), ("Foot", 0, 5 * legs)], side))
    });
    let [(left_arm, left_leg), (right_arm, right_leg)] = limbs;
    let thigh = if legs > 0 { 180 } else { 0 };
    let frame =
        |z: i32, yaw: i32| format!("0 10 {z} {yaw} 0 0 0 0 0 0 0 0 {thigh} 0 0 {thigh} 0 0\n");
    format!(
        "HIERARCHY\nROOT Hips {{ OFFSET 0 0 0 CHANNELS 4 Xposition Yposition Zposition Yrotation\n\
         JOINT Spine {{ OFFSET 0 2 0 CHANNELS 1 Xrotation\n{}{left_arm}{right_arm}}}\n{left_leg}{right_leg}}}\n\
         MOTION\nFrames: 3\nFrame Time: 0.5\n{}{}{}",
        chain(&[("Head", 0, 4)], ""),
        frame(0, yaw),
        frame(0, 0),
        frame(20, 0),
    )
    .replace('{', "\n{\n")
    .replace(" CHANNELS", "\nCHANNELS")
}

#[test]
fn a_capture_that_starts_side_on_is_reported_to_walk_straight_ahead() {
    let files = dotwork_authoring::MemoryFiles::new()
        .with("walk.bvh", capture(1, 60))
        .with("body.bvh", capture(-1, 0));
    let report =
        dotwork_import::retarget(&loader(&files), &"walk.bvh".into(), &"body.bvh".into(), None)
            .unwrap();
    assert_near(report.source_travel, [0.0, 0.0, 2.0]);
    assert_near(report.target_travel, [0.0, 0.0, 2.0]);
    assert!(
        report.max_trunk_error_degrees < 0.1 && report.travel_error_degrees < 0.1,
        "{report:?}"
    );

    // A body that is built to face the other way differs in world space, though its limbs agree.
    files.insert(
        "body.bvh",
        capture(-1, 0).replace("Left", "~").replace("Right", "Left").replace('~', "Right"),
    );
    let report =
        dotwork_import::retarget(&loader(&files), &"walk.bvh".into(), &"body.bvh".into(), None)
            .unwrap();
    assert!(
        report.max_trunk_error_degrees > 179.0 && report.travel_error_degrees > 179.0,
        "{report:?}"
    );
}
