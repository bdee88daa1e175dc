//! Reinforcements come in waves, by a timer. It is data, so a save or a rollback keeps the beat, and
//! it goes by the game's clock, so a pause holds it up.

use dotwork::behaviour::{Timer, TimerList};
use dotwork::prelude::*;

use super::army::Muster;

/// Reinforces the army on its object.
#[derive(Fields)]
pub struct SkirmishWaves {
    /// Seconds before the first wave, and between two.
    #[field(default = 15.0, range = 1.0..=3600.0)]
    interval: f32,
    /// How many soldiers a wave brings.
    #[field(default = 10, range = 0..=2_000_000)]
    size: u32,
    /// How many waves are still to come.
    #[field(default = 3)]
    waves: u32,
}

impl SkirmishWaves {
    const WAVE: Timer<Self, u32> = Timer::new("wave", Self::reinforce);

    fn reinforce(&mut self, cx: &mut Context<Self>, soldiers: u32) {
        let Some(waves) = self.waves.checked_sub(1) else { return Self::WAVE.cancel(cx) };
        self.waves = waves;
        cx.game_object().add_component(cx, Muster(soldiers));
    }
}

impl Behaviour for SkirmishWaves {
    const TIMERS: TimerList<Self> = &[&Self::WAVE];

    fn start(&mut self, cx: &mut Context<Self>) {
        Self::WAVE.start_repeating(cx, self.interval, self.interval, self.size);
    }
}
