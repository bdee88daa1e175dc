//! What a recording holds.

use std::fmt;
use std::sync::Arc;

use dotwork_behaviour::InputFrame;
use dotwork_ecs::World;
use dotwork_storage::OrderedMap;

/// An absent player takes a byte in a file and far more in a world, so their number needs a bound.
pub(super) const MOST_PLAYERS: usize = 256;

/// Baked scenes, by the names that a world asks for them under.
pub(super) type SceneFiles = OrderedMap<String, Arc<[u8]>>;

/// A game's starting state, the scenes that it loaded, and each frame's input, length and checksum.
/// The [module](super) has an example.
#[derive(Clone, PartialEq)]
pub struct Recording {
    pub(super) game: String,
    pub(super) notes: OrderedMap<String, String>,
    /// A save that holds its assets.
    pub(super) start: Vec<u8>,
    pub(super) start_checksum: u64,
    pub(super) scenes: SceneFiles,
    pub(super) frames: Vec<RecordedFrame>,
}

#[derive(Clone, PartialEq)]
pub(super) struct RecordedFrame {
    /// In seconds.
    pub length: f32,
    /// Of the world after the frame.
    pub checksum: u64,
    /// A frame shares this with the one before it if they are equal, as most are.
    pub input: Arc<FrameInput>,
}

/// What a recording compares after a frame. A world cannot be captured while a coroutine runs, but it
/// plays back all the same, so its entities' hash then stands in.
pub(super) fn checksum_after_frame(world: &World) -> u64 {
    world.checksum().unwrap_or_else(|_| world.hash())
}

#[derive(PartialEq)]
pub(super) struct FrameInput {
    pub seen: SeenInput,
    /// What had been fed for the next frame when the checksum was taken, if anything new had.
    pub fed_after: Option<InputFrame>,
}

/// The input that a frame ran with.
#[derive(PartialEq)]
pub(super) enum SeenInput {
    /// The host fed the world's `Input`.
    Own(InputFrame),
    /// A session supplied the `Players`.
    Supplied(Vec<Option<InputFrame>>),
}

impl Recording {
    /// The name of the game that made it.
    pub fn game(&self) -> &str {
        &self.game
    }

    /// How many frames it has.
    pub fn frames(&self) -> usize {
        self.frames.len()
    }

    /// Drops all but the first `frames` frames.
    pub fn truncate(&mut self, frames: usize) {
        self.frames.truncate(frames);
    }

    /// A text that was [stored](Self::set_note) with it.
    pub fn note(&self, name: &str) -> Option<&str> {
        self.notes.get(name).map(String::as_str)
    }

    /// Stores a text with it, such as the players' names. Playing it back does not use these.
    pub fn set_note(&mut self, name: &str, text: impl Into<String>) {
        self.notes.insert(name.to_owned(), text.into());
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Recording");
        out.field("game", &self.game).field("frames", &self.frames.len()).finish_non_exhaustive()
    }
}
