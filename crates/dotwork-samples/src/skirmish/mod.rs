//! `skirmish`: a whole game. Two armies flock, choose targets and shoot among rocks, and the player
//! walks a captain through the battle.
//!
//! | Module | Shows |
//! |---|---|
//! | `army` | Prefabs that bakers refer to, and spawning thousands of them |
//! | `flocking` | A grid and a reduction that parallel jobs fill and read |
//! | `targeting` | Links that a parallel job makes, and lines of sight that it casts |
//! | `combat` | Commands, damage to other entities, and events, all from parallel jobs |
//! | `loot` | Links with a reverse list |
//! | `level` | Static colliders, and subscenes that stream |
//! | `captain` | A baked behaviour that animates and moves a character controller |
//! | `waves` | A timer |
//! | `pause` | A state |

mod army;
mod captain;
mod combat;
mod flocking;
mod level;
mod loot;
mod pause;
mod targeting;
mod waves;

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
        .replace("count = 10000 # blue", &format!("count = {}", units / 2))
        .replace("size = 1000", &format!("size = {}", units.div_ceil(20)));
    let files =
        scene_files!["red.prefab.toml", "blue.prefab.toml", "shot.prefab.toml", "loot.prefab.toml"];
    level::add_files(files, units)
        .with("skirmish.scene.toml", scene)
        .with("stroller.controller.toml", include_str!("../../scenes/stroller.controller.toml"))
        .with("tall.glb", include_bytes!("../../scenes/tall.glb"))
}

pub(crate) fn add_to(game: Game) -> Game {
    game.with_baker::<army::SkirmishArmy>()
        .with_baker::<army::SkirmishSoldier>()
        .with_baker::<level::SkirmishOutskirts>()
        .with_behaviour::<captain::SkirmishCaptain>()
        .with_behaviour::<waves::SkirmishWaves>()
        .with_setup(|world| {
            pause::install(world);
            world.add_system(BATTLE.in_state(pause::Play::Running).requires::<With<Army>>());
            army::install(world);
            level::install(world);
            flocking::install(world);
            targeting::install(world);
            combat::install(world);
            loot::install(world);
        })
        .with_report(report)
        .with_sample(Sample::new(
            "skirmish",
            "A battle: W, A, S, D walk, Space fires, P pauses",
            files,
        ))
}
