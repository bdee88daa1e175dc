//! The world's side of a session: it runs frames, and keeps what going back and comparing need.

use std::collections::{BTreeMap, VecDeque};

use dotwork_behaviour::{InputFrame, Players};
use dotwork_ecs::{BoxError, World};
use dotwork_scene::SnapshotRing;

use crate::options::Rules;
use crate::{NetError, NetErrorKind};

/// One frame's input for each seat, as `Players::supply` takes it.
pub(crate) type SeatInputs = Vec<Option<InputFrame>>;

/// For how many frames input is kept. A spectator who is further behind has been dropped.
pub(crate) const RECENT_FRAMES: usize = 160;
const CHECKSUMS_KEPT: usize = 256;

/// What the game lends a session for one call of `advance`.
pub(crate) struct LentGame<'a> {
    pub world: &'a mut World,
    pub after_frame: &'a mut dyn FnMut(&World) -> Result<(), BoxError>,
    /// The first error that the session can go on after. The call ends with it.
    pub problem: Option<NetError>,
}

impl LentGame<'_> {
    pub fn frame(&self) -> u64 {
        self.world.time().frame()
    }

    pub fn note(&mut self, kind: NetErrorKind, cause: impl std::fmt::Display) {
        self.problem.get_or_insert_with(|| NetError::new(kind, cause));
    }

    /// Shows the game the frame that has just run.
    pub fn end_frame(&mut self) {
        if let Err(error) = (self.after_frame)(self.world) {
            self.note(NetErrorKind::Update, error);
        }
    }

    pub fn checksum(&self) -> Result<u64, NetError> {
        self.world.checksum().map_err(NetError::cannot_roll_back)
    }
}

pub(crate) struct NetSimulation {
    rules: Rules,
    snapshots: SnapshotRing,
    /// The input of the latest frames, ending with the world's own.
    recent_input: VecDeque<SeatInputs>,
    /// Of the frames that peers compare.
    pub checksums: BTreeMap<u64, u64>,
    /// The world's frame, unless something else has run it.
    frame: u64,
    /// The latest frame that has been shown. Running it or an earlier one is a replay.
    shown: u64,
    /// The latest frame that has run with everyone's true input.
    pub settled: u64,
    pub frames_replayed: u64,
}

impl NetSimulation {
    /// Starts from the world as it is.
    pub fn new(rules: Rules, world: &mut World) -> Result<Self, NetError> {
        // A guest can be ahead of the host by the prediction and the delay, and a new round can start
        // before the host's frame by the prediction.
        let mut snapshots = SnapshotRing::new(2 * rules.max_prediction + rules.input_delay + 2);
        snapshots.record(world).map_err(NetError::cannot_roll_back)?;
        let frame = world.time().frame();
        Ok(Self {
            rules,
            snapshots,
            recent_input: VecDeque::new(),
            checksums: BTreeMap::new(),
            frame,
            shown: frame,
            settled: frame,
            frames_replayed: 0,
        })
    }

    /// Gives an error unless `world` is where the session left it.
    pub fn check_untouched(&self, world: &World) -> Result<(), NetError> {
        let (found, expected) = (world.time().frame(), self.frame);
        let message = format_args!(
            "the world is in frame {found}, and the session left it in frame {expected}; give a \
             session one world, and let only the session update it"
        );
        if found == expected { Ok(()) } else { Err(NetError::new(NetErrorKind::World, message)) }
    }

    pub fn run_frame(
        &mut self,
        game: &mut LentGame<'_>,
        supply: SeatInputs,
    ) -> Result<(), NetError> {
        game.world.resource_or_default::<Players>().supply(supply.iter().cloned());
        self.frame += 1;
        let outcome = match self.frame <= self.shown {
            true => game.world.replay(self.rules.delta()),
            false => game.world.update(self.rules.delta()),
        };
        if let Err(error) = outcome {
            // If the systems cannot be put in order, no frame has run and none ever will.
            if game.frame() != self.frame {
                return Err(NetError::new(NetErrorKind::World, error));
            }
            game.note(NetErrorKind::Update, error);
        }
        self.frames_replayed += u64::from(self.frame <= self.shown);
        self.shown = self.shown.max(self.frame);

        self.snapshots.record(game.world).map_err(NetError::cannot_roll_back)?;
        if self.recent_input.len() == RECENT_FRAMES {
            self.recent_input.pop_front();
        }
        self.recent_input.push_back(supply);
        if self.frame.is_multiple_of(self.rules.checksum_interval as u64) {
            self.checksums.insert(self.frame, game.checksum()?);
            if self.checksums.len() > CHECKSUMS_KEPT {
                self.checksums.pop_first();
            }
        }
        game.end_frame();
        Ok(())
    }

    pub fn can_roll_back_to(&self, frame: u64) -> bool {
        self.snapshots.get(frame).is_some()
    }

    pub fn roll_back(&mut self, world: &mut World, frame: u64) -> Result<(), NetError> {
        if frame != self.frame {
            self.snapshots.roll_back(world, frame).map_err(NetError::cannot_roll_back)?;
            let undone = (self.frame - frame) as usize;
            self.recent_input.truncate(self.recent_input.len().saturating_sub(undone));
            (self.frame, self.settled) = (frame, self.settled.min(frame));
        }
        Ok(())
    }

    /// The input of the frames up to the world's own, oldest first.
    pub fn recent_input(&self) -> Vec<SeatInputs> {
        self.recent_input.iter().cloned().collect()
    }

    /// Starts afresh from a save that has been loaded, but goes on counting what has been shown.
    pub fn restart(&mut self, world: &mut World) -> Result<(), NetError> {
        let fresh = Self::new(self.rules, world)?;
        let shown = self.shown.max(fresh.shown);
        *self = Self { shown, frames_replayed: self.frames_replayed, ..fresh };
        Ok(())
    }
}
