//! The input of the players at this machine, from when it is fed until a frame is sure to have it.

use std::collections::VecDeque;

use dotwork_behaviour::{Input, InputFrame};

use crate::packed_input::is_crowded;

pub(crate) struct LocalInput {
    /// What the game feeds, for each local player.
    pub devices: Vec<Input>,
    /// What has been taken for frames that a new round could still abandon, by rising frame.
    taken: VecDeque<(u64, Vec<InputFrame>)>,
    /// What goes before that which is fed: the input of abandoned frames, and what has been set aside.
    backlog: VecDeque<Vec<InputFrame>>,
}

impl LocalInput {
    pub fn new(players: usize) -> Self {
        let devices = vec![Input::default(); players];
        Self { devices, taken: VecDeque::new(), backlog: VecDeque::new() }
    }

    /// Each local player's input for `frame`.
    pub fn take_for(&mut self, frame: u64) -> Vec<InputFrame> {
        let fed = || self.devices.iter_mut().map(Input::take_frame).collect();
        let frames: Vec<InputFrame> = self.backlog.pop_front().unwrap_or_else(fed);
        // What is merely held will be in the next frame anyway.
        if frames.iter().any(|frame| *frame != frame.continued()) {
            self.taken.push_back((frame, frames.clone()));
        }
        frames
    }

    /// Forgets the input of frames that can no longer be abandoned.
    pub fn confirm(&mut self, frame: u64) {
        self.taken.retain(|&(taken_for, _)| taken_for > frame);
    }

    /// Has the input of the frames after `frame` taken again, so that no press or message is lost.
    pub fn abandon_after(&mut self, frame: u64) {
        self.confirm(frame);
        self.taken.drain(..).rev().for_each(|(_, frames)| self.backlog.push_front(frames));
    }

    /// Makes a frame of what has been fed, if more messages might not fit beside it. They pile up
    /// while the game stands still.
    pub fn set_aside_if_crowded(&mut self) {
        if self.devices.iter().any(|device| is_crowded(device.fed())) {
            self.backlog.push_back(self.devices.iter_mut().map(Input::take_frame).collect());
        }
    }

    /// Drops the presses and messages that have been fed so far.
    pub fn discard_fed(&mut self) {
        self.devices.iter_mut().for_each(|device| _ = device.take_frame());
    }
}
