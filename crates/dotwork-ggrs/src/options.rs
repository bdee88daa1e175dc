//! The settings of a session.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{NetError, NetErrorKind};

pub(crate) const MOST_PLAYERS: usize = 16;
pub(crate) const MOST_SPECTATORS: usize = 64;

/// The settings of a [`NetSession`](crate::NetSession). A guest uses only `local_players`, the two
/// time-outs and `most_save_bytes`, and is told the rest by the host.
///
/// ```
/// let mut options = dotwork_ggrs::NetOptions::default();
/// // Two can start, and two more can join later.
/// (options.players, options.players_to_start) = (4, 2);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NetOptions {
    /// How many players there is room for, up to 16. The default is 2.
    pub players: usize,
    /// How many the first frame waits for. The default is 2, and more than `players` means all.
    pub players_to_start: usize,
    /// How many of them sit at this machine. The default is 1.
    pub local_players: usize,
    /// How many spectators there is room for, up to 64. The default is 0.
    pub spectators: usize,
    /// The frames in a second, up to 1,000. The default is 60.
    pub frame_rate: usize,
    /// How many frames later than it is fed a player's input takes effect, up to 16. Each frame of
    /// delay is one that need not be predicted. The default is 2.
    pub input_delay: usize,
    /// How far a peer may run ahead of the input that it has, which is also the longest rollback.
    /// It is from 2 to 32 frames, and the default is 8.
    pub max_prediction: usize,
    /// Peers compare checksums once in this many frames, up to 1,000. The default is 10.
    pub checksum_interval: usize,
    /// How long another machine may be silent, or hold the game up. The default is 10 seconds.
    pub timeout: Duration,
    /// How long it may take to reach the host, or a guest to download the game's state. The default is
    /// a minute.
    pub start_timeout: Duration,
    /// The largest save that this machine will download. The default is 256 MiB.
    pub most_save_bytes: usize,
}

impl Default for NetOptions {
    fn default() -> Self {
        Self {
            players: 2,
            players_to_start: 2,
            local_players: 1,
            spectators: 0,
            frame_rate: 60,
            input_delay: 2,
            max_prediction: 8,
            checksum_interval: 10,
            timeout: Duration::from_secs(10),
            start_timeout: Duration::from_secs(60),
            most_save_bytes: 256 << 20,
        }
    }
}

impl NetOptions {
    /// The part that all peers share, if all of it is in range.
    pub(crate) fn checked_rules(&self, most_local_players: usize) -> Result<Rules, NetError> {
        let Self { players, frame_rate, input_delay, max_prediction, checksum_interval, .. } =
            *self;
        let rules = Rules { players, frame_rate, input_delay, max_prediction, checksum_interval };
        (rules.check())
            .and(check("local_players", self.local_players, 1..=most_local_players))
            .and(check("spectators", self.spectators, 0..=MOST_SPECTATORS))
            .map_err(|cause| NetError::new(NetErrorKind::Options, cause))?;
        Ok(rules)
    }
}

/// The options that all peers share. See [`NetOptions`] for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub players: usize,
    pub frame_rate: usize,
    pub input_delay: usize,
    pub max_prediction: usize,
    pub checksum_interval: usize,
}

impl Rules {
    /// GGRS has room for 128 frames of each player's input, and twice the delay and the prediction
    /// must fit in that.
    pub fn check(&self) -> Result<(), String> {
        check("players", self.players, 1..=MOST_PLAYERS)?;
        check("frame_rate", self.frame_rate, 1..=1000)?;
        check("input_delay", self.input_delay, 0..=16)?;
        check("max_prediction", self.max_prediction, 2..=32)?;
        check("checksum_interval", self.checksum_interval, 1..=1000)
    }

    /// The length of a frame in seconds.
    pub fn delta(&self) -> f32 {
        1.0 / self.frame_rate as f32
    }

    /// How many calls of `advance` stand for `time`. Counting those, and not reading a clock, keeps a
    /// machine that has been suspended from blaming the others for the silence.
    pub fn ticks_in(&self, time: Duration) -> u64 {
        (time.as_secs_f64() * self.frame_rate as f64).ceil() as u64
    }
}

pub(crate) fn check(name: &str, value: usize, range: RangeInclusive<usize>) -> Result<(), String> {
    match range.contains(&value) {
        true => Ok(()),
        false => Err(format!("`{name}` is from {} to {}, not {value}", range.start(), range.end())),
    }
}
