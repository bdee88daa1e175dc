//! What a session tells its game about the other machines.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::NetError;

/// One machine in a session. It has any number of players, and a spectator has none.
///
/// ```
/// assert_eq!(dotwork_ggrs::Peer::HOST.to_string(), "the host");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Peer(pub(crate) u32);

impl Peer {
    /// The machine that the others have joined.
    pub const HOST: Self = Self(0);
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::HOST => f.write_str("the host"),
            Self(number) => write!(f, "peer {number}"),
        }
    }
}

/// What a call of [`NetSession::advance`](crate::NetSession::advance) has done. It has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SessionProgress {
    /// The game has moved on.
    Advanced,
    /// It is as far ahead of another peer as it may be, and waits for that one's input.
    Stalled,
    /// It is connecting, or waits for players, or for someone to download the game's state.
    Starting,
}

/// News from a session. [`NetSession::take_notices`](crate::NetSession::take_notices) has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// Another machine is in the game from now on.
    #[non_exhaustive]
    Joined {
        /// The machine.
        peer: Peer,
        /// The numbers of its players.
        players: Vec<usize>,
    },
    /// Another machine has left, has stopped answering or has been removed.
    #[non_exhaustive]
    Left {
        /// The machine.
        peer: Peer,
        /// The numbers that its players had.
        players: Vec<usize>,
    },
    /// With the same input, another machine has come to another checksum. The host compares with
    /// each guest, and a guest with the host. It is told once, until the next
    /// [`resync`](crate::NetSession::resync).
    #[non_exhaustive]
    Desync {
        /// The other machine.
        peer: Peer,
        /// The first frame in which it was noticed.
        frame: u64,
    },
    /// Something was dropped, and the session goes on: a datagram that was malformed, impossible or too
    /// large, or a guest for whom the world could not be saved.
    Dropped(NetError),
}

/// The notices that the game has yet to take.
#[derive(Default)]
pub(crate) struct PendingNotices(Vec<Notice>);

impl PendingNotices {
    /// Anyone can send junk, so only this many notices wait before that goes untold.
    const MOST_WITH_JUNK: usize = 64;
    /// A game need not take its notices at all.
    const MOST: usize = 1024;

    pub fn push(&mut self, notice: Notice) {
        let is_junk = matches!(notice, Notice::Dropped(_));
        if self.0.len() < if is_junk { Self::MOST_WITH_JUNK } else { Self::MOST } {
            self.0.push(notice);
        }
    }

    pub fn bad_data(&mut self, sender: impl fmt::Display, cause: impl fmt::Display) {
        self.push(Notice::Dropped(NetError::bad_data(sender, cause)));
    }

    pub fn take(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.0)
    }
}
