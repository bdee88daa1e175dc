//! P stops the battle, and starts it again.

use dotwork::prelude::*;
use dotwork::state::{CurrentState, StateSystem, States};

use super::army::Army;

/// Systems that are added `.in_state(Play::Running)` do not run during a pause.
#[derive(Data, Clone, Copy, PartialEq)]
pub enum Play {
    Running,
    Paused,
}

/// For behaviours, whose Update goes on while the clock stands still.
pub fn is_paused(world: &World) -> bool {
    *world.resource::<CurrentState<Play>>().current() == Play::Paused
}

fn toggle_pause(input: Res<Input>, mut play: ResMut<CurrentState<Play>>) {
    if input.key_down(Key::P) {
        let next = match play.current() {
            Play::Running => Play::Paused,
            Play::Paused => Play::Running,
        };
        play.set(next);
    }
}

/// Physics and animation know nothing of the game's states, but they follow the clock.
fn stop_the_clock(world: &mut World) {
    world.set_time_scale(0.0);
}

fn start_the_clock(world: &mut World) {
    world.set_time_scale(1.0);
}

pub fn install(world: &mut World) {
    world.add_state(Play::Running);
    world.add_system(toggle_pause.requires::<With<Army>>());
    world.add_system(stop_the_clock.on_enter(Play::Paused));
    world.add_system(start_the_clock.on_leave(Play::Paused));
}
