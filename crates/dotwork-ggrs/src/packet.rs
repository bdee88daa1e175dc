//! What peers say to each other. Guests talk only to the host, which passes on what is for others.
//!
//! Nothing is acknowledged here. Whatever matters is repeated until its effect is seen.

use bincode::Options;
use serde::{Deserialize, Serialize};

use crate::Peer;
use crate::options::{MOST_SPECTATORS, Rules};
use crate::round::GgrsMessage;

/// The last byte is the version of all in this file.
const MAGIC: &[u8; 4] = b"DWN1";
/// A little less than UDP can carry.
const MOST_BYTES: usize = 65_000;
/// A flood must not keep a frame from ending. The rest wait for the next.
pub(crate) const MOST_DATAGRAMS_A_TICK: usize = 2048;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Packet {
    /// A guest asks to join. `nonce` tells this attempt from others at the same address.
    Hello { nonce: u64, game: String, players: usize },
    /// The host answers a `Hello` that lacks the right token, with the token to use from now on. Only
    /// a guest who really is at its address gets to see it.
    Token { nonce: u64 },
    /// The host turns a guest away, and says why.
    Refusal(String),
    /// The host starts a round.
    Round(Announcement),
    /// From a guest, whether it has the state that `round` starts from. From the host, whether all do.
    /// Both repeat it to show that they are there.
    Status { round: u64, is_ready: bool },
    /// A guest asks for parts of a download.
    Fetch { round: u64, item: DownloadItem, chunks: Vec<u32> },
    /// One part of a download that is `total` bytes long.
    Chunk { round: u64, item: DownloadItem, total: u64, index: u32, bytes: Vec<u8> },
    /// From the GGRS session of one peer to that of another.
    Ggrs { round: u64, from: Peer, to: Peer, message: GgrsMessage },
    /// The sender's checksum of a frame for which it has all input.
    Checksum { round: u64, frame: u64, checksum: u64 },
    /// The sender is leaving.
    Goodbye,
}

/// What a guest can download to reach the start of a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum DownloadItem {
    /// All players' input in the frames that led up to it.
    RecentInput,
    Save,
}

/// Who is in a round, and where it starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Announcement {
    /// Counted from 1.
    pub round: u64,
    /// How many frames the world has run.
    pub frame: u64,
    pub checksum: u64,
    pub rules: Rules,
    /// The host comes first.
    pub roster: Vec<RoundMember>,
    /// The peer that this copy is for.
    pub you: Peer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RoundMember {
    pub peer: Peer,
    /// Ascending. A spectator has none.
    pub players: Vec<usize>,
}

impl Announcement {
    pub fn players_of(&self, peer: Peer) -> Option<&[usize]> {
        self.roster.iter().find(|member| member.peer == peer).map(|member| &*member.players)
    }

    /// Checks that a guest who asked for `local_players` can start a round from it.
    pub fn check(&self, local_players: usize) -> Result<(), String> {
        self.rules.check()?;
        let Self { roster, rules, .. } = self;
        let mut players: Vec<usize> = roster.iter().flat_map(|it| it.players.clone()).collect();
        players.sort_unstable();
        let is_sound = roster.len() <= rules.players + MOST_SPECTATORS
            && roster.first().is_some_and(|it| it.peer == Peer::HOST && !it.players.is_empty())
            && roster.is_sorted_by(|a, b| a.peer < b.peer)
            && roster.iter().all(|member| member.players.is_sorted())
            && players.is_sorted_by(|a, b| a < b)
            && players.last().is_some_and(|&last| last < rules.players)
            && self.you != Peer::HOST
            && self.players_of(self.you).is_some_and(|ours| ours.len() == local_players)
            // No game gets this far, and counting on from here cannot overflow.
            && self.frame < 1 << 62;
        is_sound
            .then_some(())
            .ok_or_else(|| "a round with an impossible roster or start".to_owned())
    }
}

fn encoding() -> impl Options {
    bincode::DefaultOptions::new()
}

impl Packet {
    /// The datagram for it. `token` is the secret of the guest that it is from or for.
    pub fn to_datagram(&self, token: u64) -> Vec<u8> {
        let mut datagram = MAGIC.to_vec();
        let written = encoding().serialize_into(&mut datagram, &(token.to_le_bytes(), self));
        written.expect("a packet is plain data, and a vector takes any number of bytes");
        datagram
    }

    /// The token and the packet in a datagram.
    pub fn from_datagram(datagram: &[u8]) -> Result<(u64, Self), String> {
        if datagram.len() > MOST_BYTES {
            return Err(format!("a datagram of {} bytes, over {MOST_BYTES}", datagram.len()));
        }
        let body =
            datagram.strip_prefix(MAGIC).ok_or("a datagram of another protocol or version")?;
        let read = encoding().deserialize::<([u8; 8], Self)>(body);
        let (token, packet) = read.map_err(|cause| format!("a malformed datagram ({cause})"))?;
        Ok((u64::from_le_bytes(token), packet))
    }
}
