//! Input, as the host feeds it and as a frame sees it.

mod key;

use std::collections::BTreeMap;

use dotwork_ecs::Data;
use glam::Vec2;
pub use key::{Key, UnknownKey};

/// The state of keys, mouse and axes. Unity's `Input`.
///
/// It is a resource: the host feeds it through `world.resource_mut::<Input>()`, behaviours read it
/// with [`Context::input`](crate::Context::input), and systems with `Res<Input>`. What is fed shows
/// from the start of the next frame, and stays the same for all of that frame.
#[derive(Data, Clone, Debug, Default, PartialEq)]
pub struct Input {
    current: State,
    next: State,
    #[data(skip)]
    ignores_saved_input: bool,
}

#[derive(Data, Clone, Debug, Default, PartialEq)]
struct State {
    held: u128,
    pressed: u128,
    released: u128,
    mouse_position: Vec2,
    mouse_delta: Vec2,
    scroll: Vec2,
    axes: BTreeMap<String, f32>,
}

impl Input {
    /// Whether a key is held. One that came down in this frame counts, even if it is up again.
    #[inline]
    pub fn key(&self, key: Key) -> bool {
        (self.current.held | self.current.pressed) & key.bit() != 0
    }

    /// Whether a key came down in this frame.
    #[inline]
    pub fn key_down(&self, key: Key) -> bool {
        self.current.pressed & key.bit() != 0
    }

    /// Whether a key went up in this frame.
    #[inline]
    pub fn key_up(&self, key: Key) -> bool {
        self.current.released & key.bit() != 0
    }

    /// Whether any key is held.
    pub fn any_key(&self) -> bool {
        self.current.held | self.current.pressed != 0
    }

    /// Whether any key came down in this frame.
    pub fn any_key_down(&self) -> bool {
        self.current.pressed != 0
    }

    /// Where the mouse is, in the host's units.
    pub fn mouse_position(&self) -> Vec2 {
        self.current.mouse_position
    }

    /// How far the mouse has moved since the last frame.
    pub fn mouse_delta(&self) -> Vec2 {
        self.current.mouse_delta
    }

    /// How far the wheel has turned since the last frame.
    pub fn scroll(&self) -> Vec2 {
        self.current.scroll
    }

    /// What the host has [set](Self::set_axis) an axis to, or 0. At 0, `Horizontal` and `Vertical`
    /// follow W, A, S, D and the arrows. Nothing is smoothed.
    pub fn axis(&self, name: &str) -> f32 {
        let held = |keys: [Key; 2]| f32::from(keys.into_iter().any(|key| self.key(key)));
        match (self.current.axes.get(name), name) {
            (Some(&value), _) if value != 0.0 => value,
            (_, "Horizontal") => held([Key::D, Key::RightArrow]) - held([Key::A, Key::LeftArrow]),
            (_, "Vertical") => held([Key::W, Key::UpArrow]) - held([Key::S, Key::DownArrow]),
            _ => 0.0,
        }
    }

    /// Feeds a key coming down. One that is held already is ignored, so auto-repeat does no harm.
    pub fn press(&mut self, key: Key) {
        self.next.pressed |= key.bit() & !self.next.held;
        self.next.held |= key.bit();
    }

    /// Feeds a key going up.
    pub fn release(&mut self, key: Key) {
        self.next.released |= key.bit() & self.next.held;
        self.next.held &= !key.bit();
    }

    /// Feeds the release of every key, as when the window loses focus.
    pub fn release_all(&mut self) {
        self.next.released |= std::mem::take(&mut self.next.held);
    }

    /// Feeds the position of the mouse.
    pub fn set_mouse_position(&mut self, position: Vec2) {
        self.next.mouse_position = position;
    }

    /// Feeds a movement of the mouse. It is apart from the position, since a locked cursor stays put.
    pub fn add_mouse_delta(&mut self, delta: Vec2) {
        self.next.mouse_delta += delta;
    }

    /// Feeds a turn of the wheel.
    pub fn add_scroll(&mut self, delta: Vec2) {
        self.next.scroll += delta;
    }

    /// Feeds the value of an axis, such as a stick's. It stays until it is set again.
    pub fn set_axis(&mut self, name: &str, value: f32) {
        self.next.axes.insert(name.to_owned(), value);
    }

    /// Chooses whether loading a save or restoring a snapshot leaves the input alone.
    ///
    /// At first they replace it with the input that they hold, as a replay or a rollback needs. A key
    /// that was held then stays down until its release is fed, so a host that feeds a real keyboard
    /// turns this on.
    pub fn ignore_saved_input(&mut self, ignore: bool) {
        self.ignores_saved_input = ignore;
    }

    pub(crate) fn restore(&mut self, saved: Self) {
        if !self.ignores_saved_input {
            *self = saved;
        }
    }

    pub(crate) fn begin_frame(&mut self) {
        let Self { current, next, .. } = self;
        if current != next {
            current.clone_from(next);
        }
        (next.pressed, next.released) = (0, 0);
        (next.mouse_delta, next.scroll) = (Vec2::ZERO, Vec2::ZERO);
    }
}
