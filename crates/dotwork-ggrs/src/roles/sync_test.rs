//! A session with no network, which rolls back in every frame to find what would part real peers.
//!
//! GGRS has a session of this kind, but it can only say in which frame the checksums differ.
//! [`SyncTest`] also names the system and the field.

use std::collections::BTreeMap;

use dotwork_behaviour::Players;
use dotwork_scene::{SyncError, SyncTest};

use super::{CommonSessionState, SessionRole};
use crate::options::Rules;
use crate::round::check_sendable;
use crate::simulation::{LentGame, SeatInputs};
use crate::{NetError, NetErrorKind, SessionProgress};

pub(crate) struct SyncTester {
    test: SyncTest,
    rules: Rules,
    distance: u64,
    /// The input of the frames that may yet be replayed.
    supplies: BTreeMap<u64, SeatInputs>,
}

impl SyncTester {
    pub fn new(frames: usize, rules: Rules) -> Self {
        Self {
            test: SyncTest::new(frames),
            rules,
            distance: frames as u64,
            supplies: BTreeMap::new(),
        }
    }
}

impl SessionRole for SyncTester {
    fn advance(
        &mut self,
        game: &mut LentGame<'_>,
        local: &mut CommonSessionState,
    ) -> Result<SessionProgress, NetError> {
        if local.players.is_empty() {
            local.seat(game.world, (0..self.rules.players).collect());
        }
        let next = game.frame() + 1;
        let frames = local.input.take_for(next);
        local.input.confirm(next);
        for (player, frame) in frames.iter().enumerate() {
            check_sendable(player, frame, game);
        }
        self.supplies.insert(next, frames.into_iter().map(Some).collect());
        self.supplies.retain(|&frame, _| frame <= next && next - frame <= self.distance);

        let outcome = self.test.run_frame(game.world, |world, frame| {
            let supply = self.supplies.get(&frame.number()).into_iter().flatten();
            world.resource_or_default::<Players>().supply(supply.cloned());
            local.frames_replayed += u64::from(frame.is_replay());
            frame.run(world, self.rules.delta())
        });
        match outcome {
            Ok(()) => {}
            Err(error @ SyncError::Desync(_)) => game.note(NetErrorKind::Desync, error),
            Err(error @ SyncError::Update(_)) => game.note(NetErrorKind::Update, error),
            Err(error) => return Err(NetError::new(NetErrorKind::World, error)),
        }
        game.end_frame();
        Ok(SessionProgress::Advanced)
    }
}
