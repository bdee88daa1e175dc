//! Dotwork's samples. Each module is a short piece of game code on the public API alone, and its
//! scenes are in `scenes/`.

#![forbid(unsafe_code)]

mod boids;
mod cubes;
mod guards;
mod hexmap;
mod jumper;
mod lifecycle;
mod pool;
mod retarget;
mod skirmish;

use dotwork::game::{Game, Module};

/// A game with every sample's types, systems and scenes.
pub fn game() -> Game {
    let samples = [
        cubes::add_to,
        guards::add_to,
        lifecycle::add_to,
        jumper::add_to,
        pool::add_to,
        hexmap::add_to,
        retarget::add_to,
        boids::add_to,
        skirmish::add_to,
    ];
    let modules = [Module::Behaviours, Module::Physics, Module::Hex, Module::Import];
    let game = modules.into_iter().fold(Game::empty("dotwork"), Game::with_module);
    samples.into_iter().fold(game, |game, add_to| add_to(game))
}
