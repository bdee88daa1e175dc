//! The states that a player is playing: one that is current, and any that are fading out.

use dotwork_macros::Data;

use crate::{Controller, State};

/// The most states that fade out at once, beside the one that was left last.
const MAX_EARLIER: usize = 7;

/// A state that is playing.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
pub(super) struct PlayingState {
    pub state: u32,
    /// How many times over its clip has played. Double precision keeps it smooth for years.
    pub cycles: f64,
    /// The key of the state's name, or zero if that has not been noted yet.
    key: u64,
}

impl PlayingState {
    pub const FIRST: Self = Self { state: 0, cycles: 0.0, key: 0 };

    pub fn start(controller: &Controller, state: usize, cycles: f64) -> Self {
        Self { state: state as u32, cycles, key: controller.keys().states[state] }
    }

    /// The same place in `controller`, which may have replaced the one that it was made for.
    pub fn fitted(self, controller: &Controller) -> Self {
        let (keys, index) = (&controller.keys().states, self.state as usize);
        let found = match keys.get(index) {
            Some(&key) if key == self.key || self.key == 0 => Some(index),
            _ => keys.iter().position(|&key| key == self.key),
        };
        Self::start(controller, found.unwrap_or(0), found.map_or(0.0, |_| self.cycles))
    }

    pub fn state_in(self, controller: &Controller) -> &State {
        &controller.states()[self.fitted(controller).state as usize]
    }
}

/// Which transition started a fade.
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct EdgeId {
    /// The state that it leaves. With none, it leaves any.
    pub from: Option<u32>,
    pub index: u32,
}

#[derive(Data, Clone, Debug, PartialEq)]
pub(super) struct Fade {
    /// The state that was current when it began.
    pub from: PlayingState,
    pub elapsed: f32,
    pub duration: f32,
    /// The states of the fades that this one interrupted, each with the weight that it had then.
    /// The rest of the weight was `from`'s.
    earlier: Vec<(PlayingState, f32)>,
    pub edge: Option<EdgeId>,
}

impl Fade {
    pub fn incoming_weight(&self) -> f32 {
        self.elapsed / self.duration
    }

    /// The states that are fading out, oldest first, with their weights in the pose.
    pub fn outgoing(&self) -> impl Iterator<Item = (PlayingState, f32)> {
        let left = 1.0 - self.incoming_weight();
        let all = self.earlier.iter().copied().chain([(self.from, self.share_of_last())]);
        all.map(move |(playing, share)| (playing, share * left))
    }

    /// The same states, with their shares of whatever weight the outgoing ones have.
    pub fn outgoing_mut(&mut self) -> impl Iterator<Item = (&mut PlayingState, f32)> {
        let share = self.share_of_last();
        let earlier = self.earlier.iter_mut().map(|(playing, share)| (playing, *share));
        earlier.chain([(&mut self.from, share)])
    }

    fn share_of_last(&self) -> f32 {
        (1.0 - self.earlier.iter().map(|(_, share)| share).sum::<f32>()).max(0.0)
    }
}

/// Makes `next` current. All that was playing goes on in the same proportions as it fades out over
/// `duration`, so the pose does not jump.
pub(super) fn enter(
    current: &mut PlayingState,
    fade: &mut Option<Fade>,
    next: PlayingState,
    duration: f32,
    edge: Option<EdgeId>,
) {
    let from = std::mem::replace(current, next);
    let interrupted = fade.take();
    if duration > 0.0 {
        let outgoing = interrupted.iter().flat_map(Fade::outgoing);
        let mut earlier: Vec<_> = outgoing.filter(|&(_, weight)| weight > 0.0).collect();
        if earlier.len() > MAX_EARLIER {
            let lightest =
                (0..earlier.len()).min_by(|&a, &b| earlier[a].1.total_cmp(&earlier[b].1));
            earlier.remove(lightest.unwrap_or(0));
        }
        *fade = Some(Fade { from, elapsed: 0.0, duration, earlier, edge });
    }
}
