//! `skirmish`: a whole game. Two armies flock, choose targets and shoot.
//!
//! | Module | Shows |
//! |---|---|
//! | `army` | Prefabs that bakers refer to, and spawning thousands of them |
//! | `flocking` | A grid and a reduction that parallel jobs fill and read |
//! | `targeting` | Links that a parallel job makes, and that end with their target |
//! | `combat` | Commands, damage to other entities, and events, all from parallel jobs |
//! | `loot` | Links with a reverse list |
//! | `pause` | A state |

mod army;
mod combat;
mod flocking;
mod loot;
mod pause;
mod targeting;

use army::Army;
use dotwork::authoring::MemoryFiles;
use dotwork::game::{Game, Report, Sample};
use dotwork::prelude::*;
use dotwork::state::StateSystem;

/// Every system of the battle. They run in the order of the modules that add them, while their jobs
/// run side by side wherever their data allows.
const BATTLE: Group = Group::new("Battle");

/// The number of units, unless the user asks for another.
const UNITS: usize = 20_000;

fn report(world: &mut World, report: &mut Report) {
    let armies = world.query::<&Army>();
    if !armies.is_empty() {
        report.set_count("killed", armies.iter().map(|army| army.fallen as usize).sum());
        report.set_count("alive", world.query::<&army::Soldier>().count());
    }
}

macro_rules! scene_files {
    ($($name:literal),*) => {
        MemoryFiles::new()$(.with($name, include_str!(concat!("../../scenes/skirmish/", $name))))*
    };
}

fn files(count: Option<usize>) -> MemoryFiles {
    let units = count.unwrap_or(UNITS);
    let scene = include_str!("../../scenes/skirmish/skirmish.scene.toml")
        .replace("count = 10000 # red", &format!("count = {}", units.div_ceil(2)))
        .replace("count = 10000 # blue", &format!("count = {}", units / 2));
    scene_files!["red.prefab.toml", "blue.prefab.toml", "shot.prefab.toml", "loot.prefab.toml"]
        .with("skirmish.scene.toml", scene)
}

pub(crate) fn add_to(game: Game) -> Game {
    game.with_baker::<army::SkirmishArmy>()
        .with_baker::<army::SkirmishSoldier>()
        .with_setup(|world| {
            pause::install(world);
            world.add_system(BATTLE.in_state(pause::Play::Running).requires::<With<Army>>());
            army::install(world);
            flocking::install(world);
            targeting::install(world);
            combat::install(world);
            loot::install(world);
        })
        .with_report(report)
        .with_sample(Sample::new(
            "skirmish",
            "Two armies flock, take aim and shoot; P pauses",
            files,
        ))
}
