use dotwork_authoring::*;
use glam::Vec3;

use crate::support::*;

const LEVEL: &str = r#"format = 1
mode = "objects"

[[object]]
name = "경비"
parent = "Level"
position = [0, 1, 0]
[object.Guard]
waypoints = ["second", "Post"]
enabled = false
[object.BoxCollider]
size = [1, 1, 1]

[[object]]
name = "Level"
scale = [1, 2, 3]
active = false
section = 2

[[object]]
name = "Post"

[[object]]
name = "Post"
id = "second"
sibling_index = 0
subscene = "../parts/tower.toml"
auto_load = false
"#;

#[test]
fn objects_come_depth_first_and_inherit() {
    let scene = load(LEVEL).unwrap();
    assert_eq!(
        (scene.mode(), keys(&scene)),
        (SceneMode::Objects, vec!["second", "Level", "경비", "Post"])
    );
    let guard = scene.find("경비").unwrap();
    assert_eq!(guard.world_matrix().w_axis.truncate(), Vec3::new(0.0, 2.0, 0.0));
    assert_eq!((guard.is_active(), guard.is_active_self(), guard.section()), (false, true, 2));
    assert_eq!(guard.get::<Guard>().unwrap().waypoints, [id("second").into(), id("Post").into()]);
    assert!(!guard.components()[0].is_enabled());
    assert_eq!(guard.unknown()[0].type_name, "BoxCollider");
    assert_eq!(
        scene.objects()[0].subscene(),
        Some(&SourceSubscene::new("parts/tower.toml", false))
    );
    let [warning] = &scene.warnings()[..] else { panic!("{:?}", scene.warnings()) };
    assert!(warning.message.contains("`parts/tower.toml`, which is outside its folder"));
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let plain = load(LEVEL).unwrap();
    let marked = format!("\u{feff}{}", LEVEL.replace('\n', "\r\n"));
    let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [marked.into_bytes(), wide, LEVEL.replace('\n', "\r").into_bytes()] {
        let scene = loader(&files("").with(FILE, bytes)).load(FILE).unwrap();
        assert_eq!(scene.changes_since(Some(&plain)), []);
    }
}

#[test]
fn faults_give_kind_line_column_and_a_near_miss() {
    use SourceErrorKind::*;
    let cases = [
        ("[object.Gaurd]", UnknownName, (3, 1), Some("Guard")),
        ("[object.Guard]\nsped = 1", UnknownName, (4, 1), Some("speed")),
        ("postion = [0, 0, 0]", UnknownName, (3, 1), Some("position")),
        ("Guard = { speed = 'fast' }", InvalidValue, (3, 19), None),
        ("Guard.speed = 11", InvalidValue, (3, 15), None),
        ("Guard.speed = nan", InvalidValue, (3, 15), None),
        ("Guard.enabled = 0", InvalidValue, (3, 17), None),
        ("position = [0, 1e39, 0]", InvalidValue, (3, 16), None),
        ("position = [0, 1]", InvalidValue, (3, 12), None),
        ("rotation = [0, 0, 0, 0]", InvalidValue, (3, 12), None),
        ("Guard.waypoints = ['Wëst', 'Wëts']", DanglingReference, (3, 28), Some("Wëst")),
        ("Guard.lamp = 'Wëst'", DanglingReference, (3, 14), None),
        (
            "id = 'a'\nparent = 'B'\n[[object]]\nname = 'B'\n[[object]]\nname = 'B'",
            AmbiguousReference,
            (4, 10),
            None,
        ),
        ("id = 'a'\n[[object]]\nid = 'a'", Duplicate, (4, 1), None),
        ("Name = 'again'", Duplicate, (3, 1), None),
        ("parent = 'Wëst'", Cycle, (3, 10), None),
        ("parent = 'B'\n[[object]]\nname = 'B'\nparent = 'Wëst'", Cycle, (3, 10), None),
        ("prefab = '../parts/towr.toml'", Io, (3, 10), Some("tower.toml")),
        ("subscene = 'nowhere.toml'", Io, (3, 12), None),
        ("[[object.override]]", InvalidValue, (3, 1), None),
        ("scale = = 2", Syntax, (3, 9), None),
    ];
    for (text, kind, (line, column), suggestion) in cases {
        let error = load(&format!("[[object]]\nname = 'Wëst'\n{text}")).unwrap_err();
        let expected =
            (kind, &SourceLocation::new(&FILE.into(), Position::new(line, column)), suggestion);
        assert_eq!(
            (error.kind(), error.location(), error.suggestion()),
            expected,
            "{text}: {error}"
        );
        assert!(error.remedy().is_some(), "{error}");
    }
}

#[test]
fn common_accidents_are_named() {
    for (text, expected) in [
        ("<<<<<<< HEAD\n", "merge-conflict"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("[[object]]\nname = \u{201c}A\u{201d}", "curly quotes"),
        ("[[object]]\nprefab = \"parts\\cube.toml\"", "backslash"),
        ("[[object]]\nprefab = \"parts\\tower.toml\"", "backslash"),
        ("```toml\n", "Markdown fence"),
        ("format =\u{a0}1", "no-break space"),
        ("format = '1'", "without quotes"),
        ("novelty = 1\nformat = 2", "format 2"),
    ] {
        let message = load(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn no_truncation_panics() {
    let loaded = LEVEL.char_indices().filter(|&(end, _)| load(&LEVEL[..end]).is_ok()).count();
    assert!((1..LEVEL.len() / 2).contains(&loaded), "{loaded}");
}
