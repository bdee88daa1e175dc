//! P stops the battle, and starts it again.

use dotwork::prelude::*;
use dotwork::state::{State, States};

use super::army::Army;

/// Systems that are added `.in_state(Play::Running)` do not run during a pause.
#[derive(Data, Clone, Copy, PartialEq)]
pub enum Play {
    Running,
    Paused,
}

fn toggle_pause(input: Res<Input>, mut play: ResMut<State<Play>>) {
    if input.key_down(Key::P) {
        let next = match play.current() {
            Play::Running => Play::Paused,
            Play::Paused => Play::Running,
        };
        play.set(next);
    }
}

pub fn install(world: &mut World) {
    // Input comes with the behaviour layer.
    Behaviours::new().install(world);
    world.add_state(Play::Running);
    world.add_system(toggle_pause.requires::<With<Army>>());
}
