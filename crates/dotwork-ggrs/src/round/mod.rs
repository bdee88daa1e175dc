//! A round: a stretch of the game in which nobody comes or goes, played by one GGRS session.
//!
//! GGRS counts frames from the round's start, and numbers the players without gaps. Those numbers are
//! its *handles*.
//!
//! | Module | Job |
//! |---|---|
//! | `engine` | The GGRS session |
//! | `guard` | Checks what a peer sends to it |
//! | `message`, `compression` | Its messages, and how input is packed into them |
//! | `comparison` | Finds desyncs |

mod comparison;
mod compression;
mod engine;
mod guard;
#[cfg(test)]
mod hostile_tests;
mod message;

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use comparison::ChecksumComparison;
use dotwork_behaviour::{InputFrame, Players};
use engine::{Engine, GgrsConfig};
use ggrs::{GgrsError, GgrsEvent, GgrsRequest};
use guard::{MessageValidator, SenderRole};
pub(crate) use message::GgrsMessage;

use crate::local_input::LocalInput;
use crate::notice::PendingNotices;
use crate::packed_input::PackedInput;
use crate::packet::{Announcement, Packet};
use crate::simulation::{LentGame, NetSimulation, SeatInputs};
use crate::{NetError, NetErrorKind, Peer, SessionProgress};

/// A peer that is ahead waits one tick in this many, which is hardly seen.
const TICKS_BETWEEN_WAITS: u64 = 5;
/// A peer that is stalled repeats its input once in this many ticks.
const TICKS_BETWEEN_REPEATS: u64 = 3;

pub(crate) struct Round {
    pub announcement: Announcement,
    engine: Engine,
    /// For each handle, the number of its player and their peer.
    handles: Vec<(usize, Peer)>,
    guards: BTreeMap<Peer, MessageValidator>,
    comparison: ChecksumComparison,
    /// The count of frames run at which local input was last given to GGRS.
    input_given_at: Option<i32>,
    /// How many ticks it has yet to wait for the others to catch up.
    ticks_to_wait: u32,
    ticks: u64,
    /// For how many ticks in a row it has lacked input.
    pub stalled_for: u64,
    /// What is to be sent, and to whom.
    outgoing: Vec<(Peer, Packet)>,
    /// The spectators who have fallen too far behind to be kept.
    pub stragglers: Vec<Peer>,
}

impl Round {
    /// The announcement must have been checked.
    pub fn new(announcement: Announcement) -> Result<Self, NetError> {
        let Announcement { roster, rules, you, .. } = &announcement;
        let players =
            roster.iter().flat_map(|it| it.players.iter().map(|&player| (player, it.peer)));
        let handles: Vec<(usize, Peer)> = players.collect();
        let owners: Vec<Peer> = handles.iter().map(|&(_, peer)| peer).collect();
        let guards = roster.iter().filter(|other| other.peer != *you).filter_map(|other| {
            let sender = match (owners.contains(you), other.players.len()) {
                (true, 0) if *you == Peer::HOST => SenderRole::Spectator,
                (true, count @ 1..) => SenderRole::Players(count),
                (false, _) if other.peer == Peer::HOST => SenderRole::Watched,
                _ => return None,
            };
            Some((other.peer, MessageValidator::new(sender, *rules, handles.len())))
        });
        Ok(Self {
            engine: Engine::start(&announcement, &owners).map_err(ggrs_failed)?,
            guards: guards.collect(),
            handles,
            comparison: ChecksumComparison::new(announcement.frame),
            announcement,
            input_given_at: None,
            ticks_to_wait: 0,
            ticks: 0,
            stalled_for: 0,
            outgoing: Vec::new(),
            stragglers: Vec::new(),
        })
    }

    pub fn number(&self) -> u64 {
        self.announcement.round
    }

    pub fn round_trip(&self) -> Option<Duration> {
        self.engine.round_trip()
    }

    /// The peer whose input is the furthest behind.
    pub fn slowest_peer(&self) -> Option<Peer> {
        let awaited =
            self.guards.iter().filter_map(|(&peer, it)| Some((it.awaited_frame()?, peer)));
        awaited.min().map(|(_, peer)| peer)
    }

    pub fn receive(&mut self, from: Peer, message: GgrsMessage, notices: &mut PendingNotices) {
        let guard = self.guards.get_mut(&from).ok_or("a message, although it has no part with us");
        match guard.and_then(|guard| guard.admit(message, self.engine.frames_run())) {
            Ok(Some(message)) => self.engine.deliver(from, message),
            Ok(None) => {}
            Err(cause) => notices.bad_data(from, cause),
        }
    }

    pub fn receive_checksum(&mut self, from: Peer, frame: u64, checksum: u64) {
        self.comparison.receive(from, frame, checksum);
    }

    pub fn take_outgoing(&mut self) -> Vec<(Peer, Packet)> {
        mem::take(&mut self.outgoing)
    }

    /// Rolls back if a prediction has proved wrong, and runs the next frame if it may.
    pub fn advance(
        &mut self,
        game: &mut LentGame<'_>,
        simulation: &mut NetSimulation,
        input: &mut LocalInput,
        notices: &mut PendingNotices,
    ) -> Result<SessionProgress, NetError> {
        self.ticks += 1;
        if self.ticks_to_wait > 0 && self.ticks.is_multiple_of(TICKS_BETWEEN_WAITS) {
            self.ticks_to_wait -= 1;
            return Ok(SessionProgress::Stalled);
        }
        let before = self.engine.frames_run();
        let local = self.take_local_input(game, input);
        for request in self.engine.advance(local).map_err(ggrs_failed)? {
            self.carry_out(request, game, simulation)?;
        }
        let has_advanced = self.engine.frames_run() > before;
        self.stalled_for = if has_advanced { 0 } else { self.stalled_for + 1 };
        self.handle_events();
        self.post_messages();

        simulation.settled = self.world_frame(self.engine.frames_settled());
        // A new round starts from the host's settled frame, so nothing later than that is final.
        let of_host = self.guards.get(&Peer::HOST).map(|it| self.world_frame(it.frames_settled()));
        let confirmed = simulation.settled.min(of_host.unwrap_or(u64::MAX));
        game.world.confirm_frame(confirmed);
        input.confirm(confirmed);
        if let Some((frame, checksum)) = self.comparison.advance(simulation, notices) {
            self.post_checksum(frame, checksum);
        }
        Ok(if has_advanced { SessionProgress::Advanced } else { SessionProgress::Stalled })
    }

    /// The world's frame when GGRS has had `frames_run` frames run.
    fn world_frame(&self, frames_run: i32) -> u64 {
        self.announcement.frame + frames_run as u64
    }

    /// GGRS keeps the first input that it is given for a frame, so a stall must not take more.
    fn take_local_input(
        &mut self,
        game: &mut LentGame<'_>,
        input: &mut LocalInput,
    ) -> Vec<(usize, PackedInput)> {
        let frames_run = self.engine.frames_run();
        if self.input_given_at.replace(frames_run) == Some(frames_run) {
            return Vec::new();
        }
        let Announcement { rules, you, .. } = self.announcement;
        let frames = input.take_for(self.world_frame(frames_run) + 1 + rules.input_delay as u64);
        let ours = self.handles.iter().enumerate().filter(|(_, (_, peer))| *peer == you);
        let pack = |((handle, &(player, _)), frame)| (handle, pack_or_report(player, frame, game));
        ours.zip(&frames).map(pack).collect()
    }

    fn carry_out(
        &self,
        request: GgrsRequest<GgrsConfig>,
        game: &mut LentGame<'_>,
        simulation: &mut NetSimulation,
    ) -> Result<(), NetError> {
        match request {
            // The simulation takes a snapshot after every frame.
            GgrsRequest::SaveGameState { cell, frame } => cell.save(frame, None, None),
            GgrsRequest::LoadGameState { frame, .. } => {
                simulation.roll_back(game.world, self.world_frame(frame))?;
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                let players = game.world.resource_or_default::<Players>();
                let mut supply: SeatInputs = vec![None; self.announcement.rules.players];
                for (&(player, _), (input, _)) in self.handles.iter().zip(inputs) {
                    let as_before = || players.input(player).frame().continued();
                    supply[player] = Some(input.unpack().unwrap_or_else(as_before));
                }
                simulation.run_frame(game, supply)?;
            }
        }
        Ok(())
    }

    fn handle_events(&mut self) {
        for event in self.engine.take_events() {
            match event {
                // It rests on what the other peer says of itself, so it needs a bound.
                GgrsEvent::WaitRecommendation { skip_frames } => {
                    self.ticks_to_wait =
                        skip_frames.min(self.announcement.rules.max_prediction as u32);
                }
                GgrsEvent::Disconnected { addr } => self.stragglers.push(addr),
                _ => {}
            }
        }
    }

    fn post_messages(&mut self) {
        let mut messages = self.engine.take_outgoing();
        for (to, message) in &messages {
            self.guards.entry(*to).and_modify(|guard| guard.note_sent(message));
        }
        // Each message has all the input that is under way, so a lost one matters only in a stall.
        // GGRS would let a fifth of a second pass before it sent another.
        if self.stalled_for > 0 && self.stalled_for.is_multiple_of(TICKS_BETWEEN_REPEATS) {
            let guards = self.guards.iter();
            messages.extend(guards.filter_map(|(&to, it)| Some((to, it.latest_sent()?.clone()))));
        }
        let (round, from) = (self.number(), self.announcement.you);
        let addressed = |(to, message)| (to, Packet::Ggrs { round, from, to, message });
        self.outgoing.extend(messages.into_iter().map(addressed));
    }

    fn post_checksum(&mut self, frame: u64, checksum: u64) {
        let Announcement { round, you, .. } = self.announcement;
        let peers = self.announcement.roster.iter().map(|member| member.peer);
        let others = peers.filter(|&peer| (peer == Peer::HOST) != (you == Peer::HOST));
        self.outgoing.extend(others.map(|to| (to, Packet::Checksum { round, frame, checksum })));
    }
}

fn ggrs_failed(cause: GgrsError) -> NetError {
    NetError::new(NetErrorKind::World, format_args!("GGRS cannot go on: {cause}"))
}

/// A local player's input as it is sent. If it cannot be, it is blank and the game is told.
fn pack_or_report(player: usize, frame: &InputFrame, game: &mut LentGame<'_>) -> PackedInput {
    PackedInput::of(frame).unwrap_or_else(|cause| {
        let message = format_args!("a frame of player {player}'s input cannot be sent: {cause}");
        game.note(NetErrorKind::Input, message);
        PackedInput::default()
    })
}

/// Tells the game if a real session could not send this input.
pub(crate) fn check_sendable(player: usize, frame: &InputFrame, game: &mut LentGame<'_>) {
    pack_or_report(player, frame, game);
}
