//! Checks each message from one peer before GGRS sees it.
//!
//! GGRS trusts its peers. It panics on input that skips a frame, runs far ahead or comes from a
//! spectator, and on some news of a disconnection. Its arithmetic overflows on a forged reply to a
//! ping, and it keeps every checksum that it is sent. So the guard keeps its own account of what the
//! peer has sent, refuses what an honest peer cannot send, and rewrites the rest as exactly what GGRS
//! expects next.

use std::collections::VecDeque;

use super::compression::{pack, unpack};
use super::message::{GgrsMessage, InputMessage};
use crate::options::Rules;
use crate::packed_input::{PACKED_BYTES, PackedInput};

/// GGRS gives up on a peer that has left 128 frames unacknowledged, so no message has many more.
const MOST_FRAMES: usize = 160;
/// A GGRS spectator has room for 60 frames.
const SPECTATOR_ROOM: i32 = 58;
const PINGS_KEPT: usize = 16;

/// What a peer is to this one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SenderRole {
    /// It has this many players, and we play too.
    Players(usize),
    /// It watches us, and sends no input.
    Spectator,
    /// We watch it, and it sends the input of all players.
    Watched,
}

pub(super) struct MessageValidator {
    sender: SenderRole,
    rules: Rules,
    /// How many players the GGRS session has.
    all_players: usize,
    /// The last frame of its input that GGRS has been given. It is empty at first.
    last_input: Vec<u8>,
    /// The number of the frame after that.
    next_frame: i32,
    /// The last frame for which it has said that it has every player's input.
    complete_frame: i32,
    pings: VecDeque<u128>,
    /// The last input that was sent to it.
    latest_sent: Option<GgrsMessage>,
}

impl MessageValidator {
    pub fn new(sender: SenderRole, rules: Rules, all_players: usize) -> Self {
        let mut guard = Self {
            sender,
            rules,
            all_players,
            last_input: Vec::new(),
            next_frame: 0,
            complete_frame: -1,
            pings: VecDeque::new(),
            latest_sent: None,
        };
        guard.next_frame = guard.first_frame();
        guard
    }

    /// A player's delayed input starts late. The frames before it are blank.
    fn first_frame(&self) -> i32 {
        if self.sender == SenderRole::Watched { 0 } else { self.rules.input_delay as i32 }
    }

    /// The first frame of its input that has not arrived, if it has players.
    pub fn awaited_frame(&self) -> Option<i32> {
        matches!(self.sender, SenderRole::Players(_)).then_some(self.next_frame)
    }

    /// How many frames the peer is known to have run with everyone's true input.
    pub fn frames_settled(&self) -> i32 {
        // It sends the input for a frame when it is the delay short of running that frame.
        let run = self.next_frame - 1 - self.rules.input_delay as i32;
        let complete = self.complete_frame.saturating_add(1);
        (if self.sender == SenderRole::Watched { run } else { run.min(complete) }).max(0)
    }

    /// Takes note of a message that is on its way to the peer.
    pub fn note_sent(&mut self, message: &GgrsMessage) {
        match *message {
            GgrsMessage::Input(_) => self.latest_sent = Some(message.clone()),
            GgrsMessage::QualityReport { ping, .. } => {
                self.pings.truncate(PINGS_KEPT - 1);
                self.pings.push_front(ping);
            }
            _ => {}
        }
    }

    pub fn latest_sent(&self) -> Option<&GgrsMessage> {
        self.latest_sent.as_ref()
    }

    /// What GGRS is to be given for `message`, if anything, when our session has run `frames_run`.
    /// After an error the guard is as it was.
    pub fn admit(
        &mut self,
        message: GgrsMessage,
        frames_run: i32,
    ) -> Result<Option<GgrsMessage>, &'static str> {
        match message {
            GgrsMessage::Input(input) => self.admit_input(input, frames_run),
            GgrsMessage::InputAck(_) | GgrsMessage::QualityReport { .. } => Ok(Some(message)),
            // A reply may be so late that its ping has been forgotten.
            GgrsMessage::QualityReply { pong } => Ok(self.pings.contains(&pong).then_some(message)),
            _ => Err("a kind of message that peers do not exchange"),
        }
    }

    fn admit_input(
        &mut self,
        message: InputMessage,
        frames_run: i32,
    ) -> Result<Option<GgrsMessage>, &'static str> {
        let players = match self.sender {
            SenderRole::Players(count) => count,
            SenderRole::Watched => self.all_players,
            SenderRole::Spectator => return Err("input, although it only watches"),
        };
        let InputMessage { statuses, wants_to_disconnect, first_frame, ack, bytes } = message;
        if wants_to_disconnect || statuses.iter().any(|&(has_given_up, _)| has_given_up) {
            return Err("news of a disconnection, which only a new round can bring");
        }
        if statuses.len() != self.all_players {
            return Err("input for another number of players");
        }
        if !(self.first_frame()..=self.next_frame).contains(&first_frame) {
            return Err("input that skips frames");
        }
        let mut changes = unpack(&bytes, players * PACKED_BYTES, MOST_FRAMES)?;
        // The frames that have been received need no decoding: each is relative to the one before.
        let known = (self.next_frame - first_frame) as usize;
        changes.drain(..known.min(changes.len()));
        self.check_pace(&mut changes, ack, frames_run)?;
        self.last_input = self.apply(&changes)?;

        let admitted = InputMessage {
            statuses: vec![(false, -1); self.all_players],
            wants_to_disconnect: false,
            first_frame: self.next_frame,
            ack,
            bytes: pack(&changes),
        };
        let complete = statuses.iter().map(|&(_, last_frame)| last_frame).min();
        self.complete_frame = self.complete_frame.max(complete.unwrap_or(-1));
        self.next_frame += changes.len() as i32;
        Ok(Some(GgrsMessage::Input(admitted)))
    }

    /// Checks that the new frames are within what GGRS has room for, in both directions.
    fn check_pace(
        &self,
        changes: &mut Vec<Vec<u8>>,
        ack: i32,
        frames_run: i32,
    ) -> Result<(), &'static str> {
        if self.sender == SenderRole::Watched {
            // The host does not wait for a spectator. It sends the rest again.
            changes.truncate((frames_run + SPECTATOR_ROOM - self.next_frame).max(0) as usize);
            return Ok(());
        }
        let Rules { input_delay, max_prediction, .. } = self.rules;
        let last_frame = self.next_frame + changes.len() as i32 - 1;
        // A peer stops when it is the prediction ahead of our input, which we send early by the delay.
        let lead = (max_prediction + input_delay + 2) as i32;
        if changes.is_empty() {
            Ok(())
        } else if last_frame > frames_run + input_delay as i32 + lead {
            Err("input for frames that it cannot have reached")
        } else if ack < last_frame - lead {
            Err("input that goes on without acknowledging ours")
        } else {
            Ok(())
        }
    }

    /// The last frame that `changes` lead to, if every player's input is valid in each on the way.
    fn apply(&self, changes: &[Vec<u8>]) -> Result<Vec<u8>, &'static str> {
        let mut frame = self.last_input.clone();
        for change in changes {
            frame.resize(change.len(), 0);
            frame.iter_mut().zip(change).for_each(|(byte, change)| *byte ^= change);
            frame
                .chunks(PACKED_BYTES)
                .try_for_each(|input| PackedInput::decode(input).map(drop))?;
        }
        Ok(frame)
    }
}
