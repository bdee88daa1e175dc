//! Turns the display's uneven frames into whole steps of the game.
//!
//! The game moves in steps of one length, as under `dotwork run`, so on a display that keeps up it
//! does the same in both. The picture is drawn between the last two frames, so that it is smooth at
//! any refresh rate.

/// The seconds in one step.
pub(crate) const STEP: f32 = 1.0 / 60.0;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PlaybackClock {
    /// The time that has passed and that no frame has covered yet. It is less than a step.
    owed: f32,
    /// The length of the last frame, or 0 if none has run since play began.
    last_frame: f32,
}

impl PlaybackClock {
    /// Lets `seconds` pass, and gives the length of the frame to run now, if one is due.
    ///
    /// Several steps that are due are run as one longer frame. Running each would make a game that
    /// is too slow slower still.
    pub(crate) fn advance(&mut self, seconds: f32) -> Option<f32> {
        // The first frame runs at once, so that there are two to draw between.
        self.owed += if self.last_frame == 0.0 { STEP } else { seconds };
        let steps = (self.owed / STEP).floor();
        (steps >= 1.0).then(|| {
            self.last_frame = steps * STEP;
            self.owed = (self.owed - self.last_frame).max(0.0);
            self.last_frame
        })
    }

    /// How far through the last frame to draw. That is always one step behind the clock.
    pub(crate) fn fraction(&self) -> f32 {
        (1.0 - (STEP - self.owed) / self.last_frame.max(STEP)).clamp(0.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_picture_follows_the_clock_evenly_at_any_refresh_rate() {
        for rate in [24.0, 59.0, 60.0, 144.0] {
            let mut playback = PlaybackClock::default();
            let (mut game_time, mut last_frame) = (0.0, 0.0);
            for picture in 0..200 {
                if let Some(seconds) = playback.advance(1.0 / rate) {
                    assert!(rate < 100.0 || seconds == STEP);
                    (game_time, last_frame) = (game_time + seconds, seconds);
                }
                let shown = game_time - last_frame * (1.0 - playback.fraction());
                assert!((shown - picture as f32 / rate).abs() < 1e-3, "{rate} Hz: {picture}");
            }
        }
    }
}
