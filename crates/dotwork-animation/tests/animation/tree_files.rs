//! Blend trees, events and root motion in a controller's file, and edits to one that is playing.

use dotwork_animation::{AnimationPlayer, Parameter, RootMotion};
use dotwork_authoring::MemoryFiles;
use dotwork_bake::{Bakery, LiveScene};
use dotwork_storage::Blob;
use glam::Vec3;
use rand_core::Rng;
use rand_pcg::Pcg32;

use crate::files::{load, loader};
use crate::support::*;

const MOVER: &str = r##"[parameters]
speed = 0
x = 0
z = 1
rate = 1

[[state]]
name = "Move"
tree = "Gait"
root_motion = ["ground", "turn"]
root_joint = "rig:Hips"
speed_parameter = "rate"

[[state]]
name = "Rest"
clip = "#Idle"

[[tree]]
name = "Gait"
by = "speed"
children = [
    { at = 0, clip = "#Idle" },
    { at = 2, tree = "Strafe" },
]

[[tree]]
name = "Strafe"
by = ["x", "z"]
directional = true
children = [
    { at = [0, 1], clip = "#Walk" },
    { at = [0, -1], clip = "#Walk", speed = -1, cycle_offset = 0.5 },
]

[[event]]
clip = "../art/tall.rig#Walk"
name = "Step"
time = [0.5, 1.5]
text = "gravel"

[[transition]]
from = "Move"
to = "Rest"
when = "speed < 0"
interruption = "destination"
offset = 0.5
"##;

#[test]
fn a_file_gives_trees_events_and_root_motion() {
    let controller = load(&MemoryFiles::new(), MOVER, "art/tall.rig").unwrap();
    let mut player = AnimationPlayer::new(Blob::new(controller));
    let mut heard = Vec::new();
    player.set_number("speed", 2.0).unwrap();
    let travel =
        player.advance_with(3.0, |event, _| heard.push(format!("{} {}", event.name, event.text)));
    assert_near(travel.translation, Vec3::X * 12.0);
    assert_eq!(heard, ["Step gravel"; 3]);
    player.set_number("z", -1.0).unwrap();
    player.set_number("rate", 0.5).unwrap();
    assert_near(player.advance_with(1.0, |_, _| {}).translation, Vec3::X * -2.0);
    player.set_number("speed", -1.0).unwrap();
    player.advance(0.0);
    assert_eq!((&*player.state().name, player.progress()), ("Rest", 0.5));
}

#[test]
fn each_mistake_has_its_line() {
    let cases = [
        ("tree = \"Gait\"", "tree = \"Giat\"", &["hero.toml:9:8", "did you mean `Gait`"][..]),
        ("tree = \"Gait\"", "tree = \"Gait\"\nclip = \"#Idle\"", &["hero.toml:7", "both"]),
        ("\"turn\"", "\"spin\"", &["hero.toml:10:26"]),
        ("rig:Hips", "rig:Hip", &["hero.toml:11:14", "did you mean `rig:Hips`"]),
        ("= \"rate\"", "= \"pace\"", &["hero.toml:12:19", "no parameter `pace`"]),
        ("by = \"speed\"", "", &["hero.toml:18", "0 parameters"]),
        ("x = 0", "x = true", &["hero.toml:28:7", "not a number"]),
        ("at = 2", "at = [2, 3]", &["hero.toml:23:5", "a number for each"]),
        ("tree = \"Strafe\"", "tree = \"Gait\"", &["hero.toml:23:22", "contains itself"]),
        ("name = \"Strafe\"", "name = \"Gait\"", &["hero.toml:26", "two trees"]),
        ("speed = -1", "speed = 0", &["hero.toml:32:5", "is zero"]),
        ("1.5]", "15]", &["hero.toml:38:14", "lasts 2 s"]),
        ("name = \"Step\"", "", &["hero.toml:35", "not whole"]),
        ("\"destination\"", "\"next\"", &["hero.toml:45:16"]),
    ];
    for (old, new, parts) in cases {
        assert_says(load(&MemoryFiles::new(), &MOVER.replace(old, new), "art/tall.rig"), parts);
    }
}

#[test]
fn trees_that_multiply_each_other_are_refused_quickly() {
    let tree = |level: usize| {
        let child = if level == 12 {
            "{ at = 0 },".to_owned()
        } else {
            format!("{{ at = 0, tree = 't{}' }},", level + 1)
        };
        format!("[[tree]]\nname = 't{level}'\nby = 'x'\nchildren = [{}]\n", child.repeat(8))
    };
    let text = "parameters.x = 0\n[[state]]\nname = 'A'\ntree = 't0'\n".to_owned()
        + &(0..=12).map(tree).collect::<String>();
    assert_says(load(&MemoryFiles::new(), &text, "art/tall.rig"), &["more than 16384 children"]);
}

#[test]
fn mutated_files_play_or_are_refused_with_a_place() {
    let mut played = 0;
    for case in 0..150 {
        let mut random = Pcg32::new(case, 5);
        let mut below = |limit: usize| random.next_u32() as usize % limit;
        let mut words: Vec<&str> = MOVER.split(' ').collect();
        let (victim, donor) = (below(words.len()), words[below(words.len())]);
        let number =
            words[victim..].iter().position(|it| it.trim_end_matches(',').parse::<f32>().is_ok());
        match number.filter(|_| case % 2 == 0) {
            Some(at) => words[victim + at] = ["3e38,", "-3e38,", "1e-44,", "0,"][below(4)],
            None => words[victim] = donor,
        }
        match load(&MemoryFiles::new(), &words.join(" "), "art/tall.rig") {
            Err(error) => assert!(error.location().file.is_some(), "case {case}: {error}"),
            Ok(controller) => {
                let mut player = AnimationPlayer::new(Blob::new(controller));
                _ = player.set_number("speed", 1.0);
                assert!(player.advance_with(0.7, |_, _| {}).translation.is_finite(), "case {case}");
                assert!(player.pose().iter().all(|it| it.position.is_finite()), "case {case}");
                played += 1;
            }
        }
    }
    assert!((20..140).contains(&played), "{played}");
}

#[test]
fn a_live_edit_keeps_a_players_state_and_values_by_name() {
    let scene = "[[object]]\nAnimator = { model = 'art/tall.rig', controller = 'moves/hero.toml' }";
    let files = MemoryFiles::new().with("a.toml", scene).with("moves/hero.toml", MOVER);
    let mut bakery = Bakery::new(loader(&files));
    dotwork_animation::add_bakers(&mut bakery).unwrap();
    let (mut live, mut world) = (LiveScene::open(&bakery, "a.toml").unwrap(), world(0));
    live.load(&mut world).unwrap();
    assert!(world.singleton::<RootMotion>().unwrap().is_applied);
    let mut players = world.query::<&mut AnimationPlayer>();
    let player = players.single_mut().unwrap();
    player.set_number("speed", 1.5).unwrap();
    player.cross_fade("Rest", 1.0).unwrap();
    world.update(0.25).unwrap();

    let edited =
        MOVER.replace("speed = 0\n", "armed = true\nspeed = 0\n").replace("rate = 1", "rate = 2");
    files.insert(
        "moves/hero.toml",
        edited.replacen("[[state]]", "[[state]]\nname = 'New'\n[[state]]", 1),
    );
    live.reload(&["moves/hero.toml".into()]);
    live.patch(&mut world).unwrap();
    world.update(0.25).unwrap();
    let player = world.singleton::<AnimationPlayer>().unwrap();
    assert_eq!(player.controller().states().len(), 3);
    assert_eq!((&*player.state().name, player.progress()), ("Rest", 0.5));
    assert_eq!(player.fading().unwrap().0.name, "Move");
    let values = ["armed", "speed", "rate"].map(|name| player.parameter(name).unwrap());
    assert_eq!(values, [Parameter::Bool(true), Parameter::Number(1.5), Parameter::Number(2.0)]);
}
