//! Controllers and avatar overrides in TOML, over models in a format of the tests' own.

use dotwork_animation::{AnimationPlayer, Avatar, Controller, HumanBone, Model, Parameter};
use dotwork_authoring::{Loader, MemoryFiles, SourceError};
use dotwork_storage::Blob;

use crate::support::*;

/// A `.rig` file is a skeleton's text. Each has the clips `Idle` and `Walk`.
pub fn loader(files: &MemoryFiles) -> Loader {
    files.insert("art/tall.rig", TALL);
    files.insert("art/short.rig", SHORT);
    Loader::new(files.clone()).with_asset_format(&["rig"], |asset, context| {
        let text = context.read_text(asset.file().unwrap())?;
        let mut model = Model::new((*skeleton(&text, SIDES)).clone());
        model.clips = vec![slide("Idle", 0.0, 1.0, 1.0), slide("Walk", 0.0, 8.0, 2.0)];
        Ok(model)
    })
}

pub fn load(files: &MemoryFiles, text: &str, model: &str) -> Result<Controller, SourceError> {
    files.insert("moves/hero.toml", text);
    Controller::load(&"moves/hero.toml".into(), &model.into(), &mut loader(files).context())
}

const HERO: &str = r##"start = "Rest"

[parameters]
speed = 0
"прыжок" = "trigger"

[[state]]
name = "Walk"
clip = "../art/tall.rig#Walk"
speed = 0.5
loop = false

[[state]]
name = "Rest"
clip = "#Idle"

[[transition]]
from = ["Rest"]
to = "Walk"
when = "speed > 0.1"
duration = 0

[[transition]]
to = "Rest"
when = ["прыжок"]
"##;

#[test]
fn a_controller_plays_its_own_clips_and_retargets_others() {
    let controller = load(&MemoryFiles::new(), HERO, "art/short.rig").unwrap();
    let as_saved_on_windows =
        format!("\u{feff}{}", HERO.replace('\n', "\r\n").replace("../art/", "..\\\\art\\\\"));
    assert_eq!(
        load(&MemoryFiles::new(), &as_saved_on_windows, "art/short.rig").unwrap(),
        controller
    );

    let mut player = AnimationPlayer::new(Blob::new(controller));
    assert_eq!(player.parameter("прыжок"), Some(Parameter::Trigger(false)));
    player.set_number("speed", 1.0).unwrap();
    assert_eq!(player.state().name, "Rest");
    player.advance(0.0);
    player.advance(100.0);
    assert!((player.pose()[1].position.x - 4.0).abs() < 1e-4, "half as tall goes half as far");
    player.trigger("прыжок").unwrap();
    player.advance(0.0);
    assert_eq!(player.state().name, "Rest");
}

#[test]
fn each_mistake_in_a_controller_has_its_line() {
    let cases = [
        ("start = \"Rest\"", "start = \"Rset\"", &["hero.toml:1:9", "did you mean `Rest`"][..]),
        ("speed = 0\n", "speed = \"fast\"\n", &["hero.toml:4:1", "no known type"]),
        ("#Walk", "#Wlak", &["hero.toml:9:8", "did you mean `Walk`"]),
        ("tall.rig", "tal.rig", &["hero.toml:9:8", "does not exist"]),
        ("loop =", "looop =", &["hero.toml:11:1", "`loop`"]),
        ("name = \"Walk\"", "", &["hero.toml:7", "no name"]),
        ("name = \"Walk\"", "name = \"Rest\"", &["hero.toml:13", "two states"]),
        ("to = \"Walk\"", "to = \"Run\"", &["hero.toml:19:6", "`Run`"]),
        ("to = \"Walk\"", "", &["hero.toml:17", "a state is needed"]),
        ("speed > 0.1", "speed > 0,1", &["hero.toml:20:8", "one number"]),
        ("duration = 0", "duration = -1", &["hero.toml:21:12"]),
        (HERO, "", &["hero.toml", "no states"]),
    ];
    for (old, new, parts) in cases {
        assert_says(load(&MemoryFiles::new(), &HERO.replace(old, new), "art/short.rig"), parts);
    }
}

#[test]
fn a_creature_that_is_no_humanoid_plays_clips_by_joint_name() {
    let files = MemoryFiles::new()
        .with("moves/worm.rig", "tail = 0 0 0")
        .with("long.rig", "head = 0 0 0\n tail = 0 0 1");
    let text = "[[state]]\nname = 'Crawl'\nclip = 'worm.rig#1'";
    let mut player = AnimationPlayer::new(Blob::new(load(&files, text, "long.rig").unwrap()));
    player.advance(0.5);
    assert_eq!(player.pose().iter().map(|it| it.position.x).collect::<Vec<_>>(), [0.0, 2.0]);
    assert_says(load(&files, text, "art/tall.rig"), &["worm.rig", "not a whole humanoid"]);
}

#[test]
fn a_file_beside_a_model_overrides_its_bones() {
    let avatar = |text: &str| {
        let files = MemoryFiles::new().with("art/short.rig.avatar.toml", text);
        Avatar::load(&"art/short.rig".into(), &mut loader(&files).context())
    };
    let changed = avatar("LeftHand = 'weapon_Left'").unwrap();
    assert_eq!(changed.bones().get(HumanBone::LeftHand), changed.skeleton().find("weapon_Left"));
    assert_says(avatar("\nleft_hnad = 'x'"), &["avatar.toml:2:1", "did you mean `left_hand`"]);
    assert_says(avatar("head = 'haed'"), &["avatar.toml:1:1", "did you mean `head`"]);
    assert_says(avatar("head = ''"), &["lacks `head`", "short.rig.avatar.toml"]);
}
