//! The game does what the tutorial says, and the tutorial shows the game as it is.

use std::process::ExitCode;

use dotwork::prelude::*;

use super::{Meteor, Score, fall, game};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/meteors");

#[test]
fn a_meteor_falls() -> Result<(), BoxError> {
    let mut world = World::with_scheduler(Scheduler::with_workers(3));
    world.add_system(fall);
    let meteor = world.spawn((LocalTransform::IDENTITY, Meteor { velocity: Vec3::NEG_Y }));
    world.update(0.25)?;
    assert_eq!(world.get::<LocalTransform>(meteor)?.position.y, -0.25);
    Ok(())
}

fn play(world: &mut World, frames: u32) -> Result<(), BoxError> {
    for frame in 1..=frames {
        if frame % 50 == 0 {
            let input = world.resource_mut::<Input>();
            input.press(Key::Space);
            input.release(Key::Space);
        }
        world.update(1.0 / 60.0)?;
    }
    Ok(())
}

fn score(world: &World) -> (usize, usize) {
    let score = world.resource::<Score>();
    (score.shot, score.landed)
}

#[test]
fn a_save_goes_on_as_the_game_would_have() -> Result<(), BoxError> {
    let level = format!("{FOLDER}/level.scene.toml");
    let mut world = game().open(&level, &OpenOptions::default())?.into_world();
    play(&mut world, 130)?;
    let (save, at_save) = (world.save()?, score(&world));
    assert!(at_save.0 > 0 && at_save.1 > 0);

    let mut later = game().world(Scheduler::with_workers(3));
    later.load_save(&save)?;
    play(&mut world, 60)?;
    play(&mut later, 60)?;
    assert_eq!((later.hash(), score(&later)), (world.hash(), score(&world)));
    assert_eq!(score(&later).0, at_save.0, "the turret had used its two shots");
    Ok(())
}

#[test]
fn the_tutorials_commands_work() -> Result<(), BoxError> {
    let output = tempfile::tempdir()?;
    let place = |word: &str| match word.rsplit_once('.') {
        Some((_, "toml")) => format!("{FOLDER}/{word}"),
        Some((_, "dws")) => output.path().join(word).display().to_string(),
        _ => word.to_owned(),
    };
    for line in blocks("sh").flat_map(str::lines) {
        let arguments = line.strip_prefix("cargo run -- ").expect("a command of the game");
        let arguments = ["meteors"].into_iter().chain(arguments.split(' ')).map(place);
        assert_eq!(dotwork_cli::main_with(&game(), arguments), ExitCode::SUCCESS, "{line}");
    }
    let saved = game().open(&place("quick.dws"), &OpenOptions::default())?;
    let (shot, landed) = score(saved.world());
    assert!(PAGE.contains(&format!("{shot} shot and {landed} landed")), "{shot}, {landed}");
    Ok(())
}

const PAGE: &str = include_str!("../../../../docs/tutorial.md");

/// The page's code blocks in one language.
fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    let fenced = PAGE.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| Some(block.strip_prefix(language)?.trim()))
}

#[test]
fn the_tutorial_quotes_the_whole_game() {
    let (game, tests) = (include_str!("main.rs"), include_str!("tests.rs"));
    for block in blocks("rust") {
        assert!(game.contains(block) || tests.contains(block), "not in the example:\n{block}");
    }
    let code = &game[game.find("use dotwork").unwrap()..];
    for item in code.split("\n\n") {
        assert!(PAGE.contains(item.trim()), "not in the tutorial:\n{item}");
    }
    let scenes = [
        include_str!("meteor.prefab.toml"),
        include_str!("sky.scene.toml"),
        include_str!("level.scene.toml"),
    ];
    assert!(blocks("toml").skip(1).eq(scenes.map(str::trim)));
}
