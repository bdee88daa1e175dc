use dotwork_authoring::*;
use glam::Vec3;

use crate::support::*;

const EVERYTHING: &str = r##"
[[object]]
name = "한글 \"quoted\" ]]"
[object.everything]
Text = "two\nlines # not a comment"
large = "18446744073709551615"
exact = 0.1
turn = [0, 90, 0]
shapes = ["point", { Ball = 2 }, { box = { size = [1, 2.5, -0.0] } }]
stats.none = true
maybe = { none = true }
curve = [[0, 0], [2, 1]]
gradient = ["black", "#fff"]
prefab = '..\parts\tower.toml'
asset = "../parts/keep.toml#mesh/3"
"##;

#[test]
fn every_kind_of_field_is_read() {
    let scene = load(EVERYTHING).unwrap();
    let read: &Everything = scene.objects()[0].get().unwrap();
    assert_eq!(read.text, "two\nlines # not a comment");
    assert_eq!((read.large, read.exact, read.maybe), (u64::MAX, 0.1, None));
    assert!((read.turn * Vec3::Z).abs_diff_eq(Vec3::X, 1e-6));
    let hollow_box = Shape::Box { size: Vec3::new(1.0, 2.5, 0.0), hollow: false };
    assert_eq!(read.shapes, [Shape::Point, Shape::Ball(2.0), hollow_box]);
    assert_eq!(read.stats, Stats { health: 100, none: true });
    assert_eq!(read.curve.evaluate(0.5), 0.25);
    assert_eq!(read.gradient.evaluate(0.5), Color::GREY);
    assert_eq!(read.prefab, PrefabRef::new("parts/tower.toml"));
    assert_eq!(read.asset, AssetRef::new("parts/keep.toml").with_part("mesh/3"));
    assert_eq!(&scene.objects()[0].components()[0].instantiate::<Everything>().unwrap(), read);
}

#[test]
fn written_text_loads_to_the_same_bits_from_another_directory() {
    let files = files(EVERYTHING);
    let scene = loader(&files).load(FILE).unwrap();
    let out = FilePath::new("out/deep/copy.toml");
    files.insert(&out, scene.to_text(&out).unwrap());
    assert_eq!(loader(&files).load(out).unwrap().changes_since(Some(&scene)), []);
}

#[test]
fn attributes_reach_an_inspector() {
    let [text, large, ..] = Everything::FIELDS else { panic!("there are more fields") };
    assert_eq!(
        (text.header, text.tooltip, text.text_area),
        (Some("Words"), Some("What it says."), true)
    );
    assert_eq!((large.hidden, large.tooltip), (true, Some("Large")));
    assert!(Everything::FIELDS.iter().all(|field| field.name != "scratch"));
    assert_eq!(Guard::FIELDS[0].range.unwrap().max, Some(10.0));
    assert!(matches!(Guard::FIELDS[2].kind(), FieldKind::Component("Lamp")));
    let FieldKind::Enum(variants) = Shape::kind() else { panic!("it is an enum") };
    assert_eq!(variants.iter().map(|it| it.fields.len()).collect::<Vec<_>>(), [0, 1, 2]);
}

#[test]
fn former_names_are_found() {
    let scene = load("[[object]]\nname = 'A'\nGuard.pace = 5\nTorch.power = 2").unwrap();
    assert_eq!((get::<Guard>(&scene, "A").speed, get::<Lamp>(&scene, "A").power), (5.0, 2));
}

#[test]
fn a_lenient_source_keeps_what_does_not_fit_and_exports_it() {
    let guard = SourceComponent::new("Guard").with("m_Speed", "50").with("mood", "calm");
    let script = SourceComponent::new("Wobble").with("target", SourceValue::NONE).with("rate", "2");
    let source = Source::new(Policy::Lenient)
        .with(SourceObject::new("A").with_id("&1").with(guard).with(script.clone()))
        .with(SourceObject::new("A").with_id("&2").with(script));
    let (files, file) = (MemoryFiles::new(), FilePath::new(FILE));
    let scene = loader(&files).context().expand(&file, &source).unwrap();
    assert_eq!(get::<Guard>(&scene, "&1").speed, 50.0);
    assert_eq!(scene.warnings().iter().map(|it| it.count).collect::<Vec<_>>(), [2, 1, 1]);

    files.insert(FILE, scene.to_text(&file).unwrap());
    let copy = loader(&files).load(FILE).unwrap();
    assert_eq!(copy.changes_since(Some(&scene)), []);
    let unknown = |scene: &Scene| -> Vec<_> {
        let kept = scene.objects().iter().flat_map(Object::unknown);
        kept.map(|it| (it.type_name.clone(), it.fields.clone())).collect()
    };
    assert_eq!(unknown(&scene).len(), 3);
    assert_eq!(unknown(&copy), unknown(&scene));
}

#[test]
fn an_asset_file_is_read_like_a_component() {
    let files = MemoryFiles::new().with("good.toml", "health = 5").with("bad.toml", "\nhelth = 5");
    let mut context = loader(&files).context();
    assert_eq!(context.read_fields::<Stats>(&"good.toml".into()).unwrap().health, 5);
    let error = context.read_fields::<Stats>(&"bad.toml".into()).unwrap_err();
    assert_eq!(
        (error.location().to_string().as_str(), error.suggestion()),
        ("bad.toml:2:1", Some("health"))
    );
}

#[cfg(feature = "discover")]
#[test]
fn derived_types_are_discovered() {
    let mut types = TypeRegistry::new();
    types.discover().unwrap();
    // The program also links `dotwork`, whose own types are found too and vary with its features.
    let ours = ["Everything", "Guard", "Lamp", "Probe", "Torch"];
    let found = types.iter().map(AuthoringType::name).filter(|name| ours.contains(name));
    assert_eq!(found.collect::<Vec<_>>(), ours);
}
