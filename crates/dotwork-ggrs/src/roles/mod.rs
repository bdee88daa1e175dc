//! The parts that a machine can have in a session.
//!
//! | Module | Job |
//! |---|---|
//! | `host` | Admits guests, announces rounds and passes messages on |
//! | `guest` | Follows the host, as a player or a spectator |
//! | `download` | Moves a save, or recent input, from the one to the other |
//! | `sync_test` | Plays alone, and rolls back in every frame |

mod download;
mod guest;
mod host;
mod sync_test;

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use dotwork_behaviour::{Input, LocalPlayers};
use dotwork_ecs::World;
pub(crate) use guest::Guest;
pub(crate) use host::Host;
pub(crate) use sync_test::SyncTester;

use crate::local_input::LocalInput;
use crate::notice::PendingNotices;
use crate::packet::{Announcement, RoundMember};
use crate::simulation::LentGame;
use crate::{NetError, Notice, Peer, SessionProgress};

/// What is repeated until it has its effect is sent once in this many ticks.
const TICKS_BETWEEN_BEATS: u64 = 4;
/// Nothing answers a parting word, so it is sent this many times.
const PARTING_WORDS: usize = 3;

/// What a session has whatever its role.
pub(crate) struct CommonSessionState {
    pub input: LocalInput,
    pub notices: PendingNotices,
    /// The numbers of the players at this machine, once they are known.
    pub players: Vec<usize>,
    pub frame_rate: usize,
    pub frames_replayed: u64,
    pub round_trip: Option<Duration>,
    /// The other machines that the game has been told of.
    others: Vec<RoundMember>,
}

impl CommonSessionState {
    pub fn new(local_players: usize, frame_rate: usize) -> Self {
        Self {
            input: LocalInput::new(local_players),
            notices: PendingNotices::default(),
            players: Vec::new(),
            frame_rate,
            frames_replayed: 0,
            round_trip: None,
            others: Vec::new(),
        }
    }

    fn seat(&mut self, world: &mut World, players: Vec<usize>) {
        world.insert_resource(LocalPlayers::new(players.iter().copied()));
        self.players = players;
        // The world's input is now the players', and must roll back with all else.
        if let Some(input) = world.try_resource_mut::<Input>() {
            input.ignore_saved_input(false);
        }
    }

    /// Takes in what a new round changes for this machine.
    fn enter_round(&mut self, world: &mut World, round: &Announcement) {
        self.input.abandon_after(round.frame);
        self.frame_rate = round.rules.frame_rate;
        self.seat(world, round.players_of(round.you).unwrap_or_default().to_vec());
        let others: Vec<RoundMember> =
            round.roster.iter().filter(|member| member.peer != round.you).cloned().collect();
        for RoundMember { peer, players } in
            self.others.iter().filter(|it| !others.contains(it)).cloned()
        {
            self.notices.push(Notice::Left { peer, players });
        }
        for RoundMember { peer, players } in
            others.iter().filter(|it| !self.others.contains(it)).cloned()
        {
            self.notices.push(Notice::Joined { peer, players });
        }
        self.others = others;
    }
}

/// What a game can ask of a host.
pub(crate) enum HostOrder {
    Resync,
    Remove(Peer),
    SetOpen(bool),
}

pub(crate) trait SessionRole {
    /// Does the work of one tick. An error ends the session.
    fn advance(
        &mut self,
        game: &mut LentGame<'_>,
        local: &mut CommonSessionState,
    ) -> Result<SessionProgress, NetError>;

    /// Gives whether it is the host, and so has obeyed.
    fn obey(&mut self, _order: HostOrder) -> bool {
        false
    }
}

/// A number that another machine cannot guess. The system seeds the standard hasher's keys.
fn unguessable() -> u64 {
    RandomState::new().hash_one(())
}
