//! Unity's dialect of YAML, and the hierarchy of a file without prefabs.

use dotwork_authoring::Source;
use glam::{Quat, Vec3};

use super::support::*;

fn names(source: &Source) -> Vec<&str> {
    source.objects.iter().map(|object| &*object.name).collect()
}

#[test]
fn names_stay_text_however_they_are_written() {
    let cases = [
        ("1e5", "1e5"),
        ("", ""),
        ("~", "~"),
        ("null", "null"),
        ("Стена 壁 جدار", "Стена 壁 جدار"),
        (r#""\u58C1\xE9 \uD83D\uDE00\U0001F600""#, "壁é 😀😀"),
        ("'it''s: #1'", "it's: #1"),
        ("a long\n  name", "a long name"),
    ];
    for (written, meant) in cases {
        assert_eq!(names(&Project::new().import(&[object(10, written, 0, "")])), [meant]);
    }
}

#[test]
fn a_closing_quote_may_stand_in_column_zero() {
    let text = file(&[object(10, "NAME", 0, "")]).replace("NAME", "'two\n\n    lines\n\n'");
    assert_eq!(names(&Project::new().try_import(text).unwrap()), ["two\nlines\n"]);
}

#[test]
fn line_endings_and_byte_order_marks_change_nothing() {
    let text = file(&[object(10, "'Дом\n\n  壁'", 0, "m_LocalPosition: {x: 1, y: 2,\n  z: 3}")]);
    let import =
        |bytes: Vec<u8>| format!("{:?}", Project::new().try_import(bytes).unwrap().objects);
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for variant in [text.replace('\n', "\r").into(), text.trim_end().into(), utf16, marked.into()] {
        assert_eq!(import(variant), import(text.clone().into()));
    }
}

#[test]
fn transforms_take_every_spelling_of_a_number() {
    let fields = "m_LocalPosition: {x: .5, y: -0, z: 1e-3}\nm_LocalRotation: {x: 0, y: 1, z: 0, w: 0}\n\
                  m_LocalScale: {x: 2, y: Infinity, z: NaN}";
    let source = Project::new().import(&[object(10, "A", 0, fields)]);
    assert_eq!(source.objects[0].position, Some(Vec3::new(0.5, 0.0, 0.001)));
    assert_eq!(source.objects[0].rotation, Some(Quat::from_xyzw(0.0, 1.0, 0.0, 0.0)));
    assert_eq!(source.objects[0].scale, Some(Vec3::new(2.0, 1.0, 1.0)));
    assert_eq!(warned(&source.warnings, "m_LocalScale.y, m_LocalScale.z"), 2);
}

#[test]
fn ids_keep_all_sixty_four_bits() {
    let (a, b) = (i64::MAX - 3, i64::MAX - 1);
    let source = Project::new().import(&[
        object(a, "A", 0, ""),
        object(b, "B", 0, ""),
        object(i64::MIN, "C", b + 1, ""),
    ]);
    assert_eq!(paths(&source), ["A", "B", "B/C"]);
}

#[test]
fn order_comes_from_scene_roots_and_child_lists() {
    let source = Project::new().import(&[
        object(10, "Second", 31, ""),
        object(20, "First", 31, ""),
        object(30, "Late", 0, "m_Children:\n- {fileID: 21}\n- {fileID: 11}"),
        object(40, "Early", 0, ""),
        document(1_660_057_539, i64::MAX, "SceneRoots", "m_Roots:\n- {fileID: 41}\n- {fileID: 31}"),
    ]);
    assert_eq!(paths(&source), ["Early", "Late", "Late/First", "Late/Second"]);
}

#[test]
fn older_scenes_are_ordered_by_root_order() {
    let source = Project::new()
        .import(&[object(10, "B", 0, "m_RootOrder: 10"), object(20, "A", 0, "m_RootOrder: 9")]);
    assert_eq!(paths(&source), ["A", "B"]);
}

#[test]
fn a_rect_transform_is_placed_by_its_anchors() {
    let rect =
        |id, name, father, fields| object(id, name, father, fields).replace("!u!4 ", "!u!224 ");
    let source = Project::new().import(&[
        rect(10, "Panel", 0, "m_SizeDelta: {x: 200, y: 100}\nm_Pivot: {x: 0.5, y: 0.5}"),
        rect(
            20,
            "Corner",
            11,
            "m_LocalPosition: {x: 0, y: 0, z: 7}\nm_AnchorMin: {x: 1, y: 0}\n\
             m_AnchorMax: {x: 1, y: 0}\nm_AnchoredPosition: {x: -10, y: 5}",
        ),
    ]);
    assert_eq!(named(&source, "Corner").position, Some(Vec3::new(90.0, -45.0, 7.0)));
}

#[test]
fn a_very_deep_hierarchy_needs_no_deep_stack() {
    let chain: Vec<String> =
        (1..=5000).map(|n| object(2 * n, "Link", if n == 1 { 0 } else { 2 * n - 1 }, "")).collect();
    let import = move || Project::new().import(&chain).objects.len();
    let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(import).unwrap();
    assert_eq!(thread.join().unwrap(), 5000);
}
