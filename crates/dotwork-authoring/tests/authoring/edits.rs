use std::fs;

use dotwork_authoring::*;
use glam::Vec3;

use crate::support::*;

const LEVEL: &str = r#"# The first level.

# Where the patrol turns.
[[object]]
name = "West"

# Keeps watch.
[[object]]
Name     = "Guard"   # aligned by hand
position = [ 0.50, 1, 0 ]

[object.guard]
Pace = 2   # slow
waypoints = [
    "West",
    "T/Door",
]

[[object]]
name = "T"
prefab = '..\parts\tower.toml'
"#;

fn open(text: &str) -> Document {
    Document::open(&loader(&files(text)), FILE).unwrap()
}

#[test]
fn an_edit_changes_only_its_own_text() {
    let mut document = open(LEVEL);
    assert_eq!(document.text().unwrap(), LEVEL);
    let changes =
        document.apply(Edit::set_field(component::<Guard>("Guard", 0), "speed", 4.5)).unwrap();
    assert_eq!(changes, [Change { object: id("Guard"), aspect: Aspect::Component("Guard", 0) }]);
    let pose = Pose { position: Vec3::new(0.5, 0.1, 0.0), ..Pose::IDENTITY };
    document.apply(Edit::SetPose(id("Guard"), pose)).unwrap();
    document
        .apply(Edit::set_field(component::<Guard>("Guard", 0), "waypoints.1", id("T")))
        .unwrap();
    let expected =
        LEVEL.replace("= 2 ", "= 4.5 ").replace("50, 1,", "50, 0.1,").replace("T/Door", "T");
    assert_eq!(document.text().unwrap(), expected);
}

#[test]
fn an_edit_inside_an_instance_becomes_an_override() {
    let mut document = open(LEVEL);
    document.apply(Edit::SetActive(id("T/Door"), false)).unwrap();
    document.apply(Edit::set_field(component::<Lamp>("T/Door", 0), "power", 11)).unwrap();
    let added = "\n[[object.override]]\ntarget = \"Door\"\nactive = false\n\n[object.override.Lamp]\npower = 11\n";
    assert_eq!(document.text().unwrap(), format!("{LEVEL}{added}"));
    assert!(!document.scene().find("T/Bell").unwrap().is_active());
}

#[test]
fn removing_an_object_empties_references_and_undo_brings_back_its_comment() {
    let mut document = open(LEVEL);
    document.apply(Edit::RemoveObject(id("West"))).unwrap();
    let expected = LEVEL
        .replace("\n# Where the patrol turns.\n[[object]]\nname = \"West\"\n", "")
        .replace("West", "");
    assert_eq!(document.text().unwrap(), expected);
    assert!(document.is_modified());
    document.undo().unwrap();
    assert_eq!((document.text().unwrap().as_str(), document.is_modified()), (LEVEL, false));
    document.redo().unwrap();
    assert_eq!(document.text().unwrap(), expected);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let mut document = open(LEVEL);
    let before = outline(document.scene());
    let guard = component::<Guard>("Guard", 0);
    for (edit, kind) in [
        (Edit::set_field(guard, "speed", 11), SourceErrorKind::InvalidValue),
        (Edit::set_field(guard, "sped", 1), SourceErrorKind::UnknownName),
        (Edit::set_field(guard, "waypoints.0", "Nowhere"), SourceErrorKind::DanglingReference),
        (
            Edit::SetPose(id("T"), Pose { scale: Vec3::NAN, ..Pose::IDENTITY }),
            SourceErrorKind::InvalidValue,
        ),
        (Edit::SetParent(id("T"), Some(id("T/Bell"))), SourceErrorKind::Cycle),
        (Edit::SetParent(id("T/Bell"), None), SourceErrorKind::Unsupported),
        (
            Edit::AddComponent(id("T"), SourceComponent::new("Lamp").with("power", "x")),
            SourceErrorKind::InvalidValue,
        ),
    ] {
        assert_eq!(document.apply(edit).unwrap_err().kind(), kind);
        assert_eq!(
            (document.text().unwrap().as_str(), &outline(document.scene())),
            (LEVEL, &before)
        );
        assert!(!document.can_undo());
    }
}

#[test]
fn an_amended_step_is_undone_at_once() {
    let mut document = open(LEVEL);
    for speed in 3..8 {
        document.amend(Edit::set_field(component::<Guard>("Guard", 0), "speed", speed)).unwrap();
    }
    document.undo().unwrap();
    assert_eq!((get::<Guard>(document.scene(), "Guard").speed, document.can_undo()), (2.0, false));
    document.redo().unwrap();
    assert_eq!(get::<Guard>(document.scene(), "Guard").speed, 7.0);
}

#[test]
fn edits_outlast_a_changed_prefab_and_a_broken_one() {
    let files = files(LEVEL);
    let mut document = Document::open(&loader(&files), FILE).unwrap();
    document.apply(Edit::set_field(component::<Guard>("T", 0), "speed", 9)).unwrap();
    let tower = [FilePath::new("parts/tower.toml")];
    files.insert(&tower[0], "[[object");
    assert_eq!(document.reload(&tower).unwrap_err().kind(), SourceErrorKind::Syntax);
    files.insert(&tower[0], TOWER.replace("power = 10", "power = 12"));
    let changes = document.reload(&tower).unwrap();
    assert_eq!(changes, [Change { object: id("T/Door"), aspect: Aspect::Component("Lamp", 0) }]);
    assert_eq!(get::<Guard>(document.scene(), "T").speed, 9.0);
}

#[test]
fn saving_keeps_the_encoding_and_never_overwrites_someone_else() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("scene.toml");
    fs::write(&path, "\u{feff}[[object]]\r\nname = 'A' # first\r\n").unwrap();
    let mut document = Document::open(&Loader::new(DiskFiles), &path).unwrap();
    document.apply(Edit::Rename(id("A"), "B".to_owned())).unwrap();
    document.save().unwrap();
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        "\u{feff}[[object]]\r\nname = \"B\" # first\r\n"
    );
    assert_eq!(document.reload(&[FilePath::from(&path)]).unwrap(), []);
    assert!(document.can_undo() && !document.is_modified());

    fs::write(&path, "# theirs").unwrap();
    assert!(document.save().unwrap_err().cause().contains("has changed since it was read"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "# theirs");
}
