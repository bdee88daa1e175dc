//! Input, as the host feeds it and as a frame sees it.
//!
//! | Module | Job |
//! |---|---|
//! | `key` | Keys and their names |
//! | `frame` | One frame of input, as data |
//! | `players` | The input of several players |
//! | `systems` | Moves input on with the frames and the fixed steps |

mod frame;
mod key;
mod players;
mod systems;

use std::mem;

use dotwork_ecs::{Data, Time};
use dotwork_storage::{BlobSet, Decoder, Encoded};
pub use frame::InputFrame;
use glam::Vec2;
pub use key::{Key, UnknownKey};
pub use players::{LocalPlayers, Players};
pub(crate) use systems::install;

/// The state of keys, mouse and axes. Unity's `Input`.
///
/// It is a resource: the host feeds it through `world.resource_mut::<Input>()`, behaviours read it
/// with [`Context::input`](crate::Context::input), and systems with `Res<Input>`. What is fed shows
/// from the start of the next frame. [`Players`] has one for each of several players.
///
/// A frame can have any number of fixed steps, or none. So inside a fixed step, "this frame" means
/// "since the previous step": each press, release, movement and message reaches exactly one step.
///
/// ```
/// use dotwork::prelude::*;
///
/// let mut world = World::new();
/// Behaviours::new().install(&mut world);
/// world.resource_mut::<Input>().press(Key::Space);
///
/// world.update(0.02)?;
/// assert!(world.resource::<Input>().key_down(Key::Space));
///
/// // The key is still held, but the press belonged to the frame before.
/// world.update(0.02)?;
/// let input = world.resource::<Input>();
/// assert!(input.key(Key::Space) && !input.key_down(Key::Space));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Data, Clone, Debug, Default, PartialEq)]
pub struct Input {
    current: InputFrame,
    next: InputFrame,
    /// The presses, releases, movements and messages that no fixed step has seen yet.
    unstepped: InputFrame,
    /// How many seconds those have waited.
    unstepped_for: f32,
    /// During a fixed step, those that it sees.
    #[data(skip)]
    step: Option<InputFrame>,
    #[data(skip)]
    ignores_saved_input: bool,
}

impl Input {
    /// Whether a key is held. One that came down in this frame counts, even if it is up again.
    #[inline]
    pub fn key(&self, key: Key) -> bool {
        (self.current.held | self.impulses().pressed) & key.bit() != 0
    }

    /// Whether a key came down in this frame.
    #[inline]
    pub fn key_down(&self, key: Key) -> bool {
        self.impulses().pressed & key.bit() != 0
    }

    /// Whether a key went up in this frame.
    #[inline]
    pub fn key_up(&self, key: Key) -> bool {
        self.impulses().released & key.bit() != 0
    }

    /// Whether any key is held.
    pub fn any_key(&self) -> bool {
        self.current.held | self.impulses().pressed != 0
    }

    /// Whether any key came down in this frame.
    pub fn any_key_down(&self) -> bool {
        self.impulses().pressed != 0
    }

    /// Where the mouse is, in the host's units.
    pub fn mouse_position(&self) -> Vec2 {
        self.current.mouse_position
    }

    /// How far the mouse has moved since the last frame.
    pub fn mouse_delta(&self) -> Vec2 {
        self.impulses().mouse_delta
    }

    /// How far the wheel has turned since the last frame.
    pub fn scroll(&self) -> Vec2 {
        self.impulses().scroll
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

    /// The messages that were [sent](Self::send) for this frame, oldest first. One that is not a
    /// valid `M` is left out, since it may come from another machine.
    pub fn messages<M: Data>(&self) -> impl Iterator<Item = M> {
        self.impulses().messages.iter().filter_map(|bytes| {
            let no_blobs = BlobSet::default();
            let mut decoder = Decoder::new(bytes, &no_blobs);
            decoder.read().ok().filter(|_| decoder.finish().is_ok())
        })
    }

    /// Feeds a message of the game's own, for input that is not a key: an order to a unit, or a
    /// choice from a menu. It lasts one frame.
    ///
    /// A message does not carry its type, so give a game one type for all, usually an enum. It cannot
    /// hold a blob.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Data, Debug, PartialEq)]
    /// enum Order {
    ///     Build { x: i32, y: i32 },
    ///     Surrender,
    /// }
    ///
    /// let mut world = World::new();
    /// Behaviours::new().install(&mut world);
    /// world.resource_mut::<Input>().send(&Order::Build { x: 3, y: 4 });
    /// world.update(0.02).unwrap();
    /// assert_eq!(world.resource::<Input>().messages().next(), Some(Order::Build { x: 3, y: 4 }));
    /// ```
    pub fn send<M: Data>(&mut self, message: &M) {
        self.next.messages.push(Encoded::of(message).bytes);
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
        self.next.released |= mem::take(&mut self.next.held);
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

    /// The input of the current or latest frame, as data.
    pub fn frame(&self) -> &InputFrame {
        &self.current
    }

    /// What has been fed for the next frame so far.
    pub fn fed(&self) -> &InputFrame {
        &self.next
    }

    /// Replaces all that has been fed for the next frame.
    pub fn feed_frame(&mut self, frame: InputFrame) {
        self.next = frame;
    }

    /// Gives what has been fed, and starts on the frame after it. This is for an `Input` that is not
    /// a world's, and only collects what a player does. [`InputFrame`] has an example.
    pub fn take_frame(&mut self) -> InputFrame {
        let frame = self.next.clone();
        self.next.clear_impulses();
        frame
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

    /// Where presses, releases, movements and messages are read from.
    #[inline]
    fn impulses(&self) -> &InputFrame {
        self.step.as_ref().unwrap_or(&self.current)
    }

    fn begin_frame(&mut self, time: Time) {
        if self.current != self.next {
            self.current.clone_from(&self.next);
        }
        self.next.clear_impulses();
        // A panic may have cut a step short.
        self.step = None;
        // If steps fell due and none ran, their group is switched off. What was meant for them
        // must neither pile up nor happen long afterwards, and the same goes for a pause.
        if self.unstepped_for > 2.0 * time.fixed_step() {
            (self.unstepped, self.unstepped_for) = Default::default();
        }
        if time.scale() > 0.0 {
            self.unstepped.add_impulses(&self.current);
            self.unstepped_for += time.delta();
        }
    }

    fn begin_step(&mut self) {
        self.step = Some(mem::take(&mut self.unstepped));
        self.unstepped_for = 0.0;
    }

    fn end_step(&mut self) {
        self.step = None;
    }
}
