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
