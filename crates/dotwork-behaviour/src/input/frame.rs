//! One frame of one player's input, as a value that can be sent or stored.

use std::collections::BTreeMap;

use dotwork_ecs::Data;
use glam::Vec2;

use super::Key;

/// All that one player did in one frame: keys, mouse, axes and messages. It is plain data, so it can
/// go over a network or into a file.
///
/// Feed an [`Input`](super::Input) and [take](super::Input::take_frame) its frame, or collect the keys
/// that are held. [`Players`](super::Players) is given one for each player.
///
/// ```
/// use dotwork_behaviour::{Input, InputFrame, Key};
///
/// let mut keyboard = Input::default();
/// keyboard.press(Key::W);
/// let first = keyboard.take_frame();
///
/// // In the next frame the key is still held, but it no longer comes down.
/// assert_eq!(keyboard.take_frame(), first.continued());
/// assert_eq!(first.continued(), InputFrame::holding([Key::W]));
/// ```
#[derive(Data, Clone, Debug, Default, PartialEq)]
pub struct InputFrame {
    // Recordings and peers exchange these fields in this order.
    pub(super) held: u128,
    pub(super) pressed: u128,
    pub(super) released: u128,
    pub(super) mouse_position: Vec2,
    pub(super) mouse_delta: Vec2,
    pub(super) scroll: Vec2,
    pub(super) axes: BTreeMap<String, f32>,
    pub(super) messages: Vec<Vec<u8>>,
}

impl InputFrame {
    /// A frame in which these keys are held.
    pub fn holding(keys: impl IntoIterator<Item = Key>) -> Self {
        Self { held: keys.into_iter().fold(0, |held, key| held | key.bit()), ..Self::default() }
    }

    /// The frame that follows this one if the player does nothing new. Held keys, axes and the
    /// mouse's position stay, and what lasts only a frame is gone.
    #[must_use]
    pub fn continued(&self) -> Self {
        let (held, mouse_position) = (self.held, self.mouse_position);
        Self { held, mouse_position, axes: self.axes.clone(), ..Self::default() }
    }

    /// Whether none of its numbers is infinite or NaN. Ask this of a frame from another machine.
    pub fn is_finite(&self) -> bool {
        [self.mouse_position, self.mouse_delta, self.scroll].iter().all(|it| it.is_finite())
            && self.axes.values().all(|it| it.is_finite())
    }

    /// Forgets what lasts only a frame: presses, releases, movements and messages.
    pub(super) fn clear_impulses(&mut self) {
        (self.pressed, self.released) = (0, 0);
        (self.mouse_delta, self.scroll) = (Vec2::ZERO, Vec2::ZERO);
        self.messages.clear();
    }

    /// Adds what lasts only a frame in `other`.
    pub(super) fn add_impulses(&mut self, other: &Self) {
        self.pressed |= other.pressed;
        self.released |= other.released;
        self.mouse_delta += other.mouse_delta;
        self.scroll += other.scroll;
        self.messages.extend_from_slice(&other.messages);
    }

    /// Adds the presses and releases that it takes to get here from `previous`.
    pub(super) fn follow(&mut self, previous: &Self) {
        self.pressed |= self.held & !previous.held;
        self.released |= previous.held & !self.held;
    }

    /// Adds another player's frame, as if both used one keyboard. Of two positions of the mouse or
    /// two values of an axis, the first that is not zero counts.
    pub(super) fn merge(&mut self, other: &Self) {
        self.held |= other.held;
        self.add_impulses(other);
        if self.mouse_position == Vec2::ZERO {
            self.mouse_position = other.mouse_position;
        }
        for (name, &value) in other.axes.iter().filter(|(_, value)| **value != 0.0) {
            self.axes.entry(name.clone()).or_insert(value);
        }
    }
}
