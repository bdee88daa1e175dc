//! Plays a recording in a world, and compares each frame with the recorded one.

use std::fmt;

use dotwork_behaviour::{Input, InputFrame, Players};
use dotwork_ecs::World;
use dotwork_scene::{Saves, SceneErrorKind, SceneStreaming, Scenes, use_fixed_arrivals};

use super::RecordingErrorKind::{Differs, OtherGame, Update};
use super::content::{RecordedFrame, Recording, SeenInput, checksum_after_frame};
use super::error::RecordingError;

impl Recording {
    /// Puts its starting state in `world`, which should be a new one with the systems of the game
    /// called `game`. From then on the world loads the recording's scenes, and reads no file.
    ///
    /// # Errors
    ///
    /// If another game made the recording, or its state does not fit this one.
    pub fn play(&self, game: &str, world: &mut World) -> Result<Playback, RecordingError> {
        if game != self.game {
            let message = format!(
                "the recording is from another game: `{}`, not `{game}`; play it with that game",
                self.game
            );
            return Err(RecordingError::new(OtherGame, message));
        }
        use_fixed_arrivals(world);
        self.scenes.iter().for_each(|(name, bytes)| world.provide_scene(name, bytes.clone()));
        world.provide_scenes_with(|_| Err("the recorded game did not load this scene".into()));
        if let Some(input) = world.try_resource_mut::<Input>() {
            input.ignore_saved_input(false);
        }
        world.load_save(&self.start).map_err(|error| match error.kind() {
            SceneErrorKind::Incompatible | SceneErrorKind::Version => from_other_version(error),
            _ => {
                RecordingError::damaged(format_args!("its starting state does not load ({error})"))
            }
        })?;
        match world.checksum().map_err(from_other_version)? == self.start_checksum {
            true => Ok(Playback { frames: self.frames.clone().into_iter() }),
            false => Err(from_other_version("its starting state has another checksum here")),
        }
    }
}

fn from_other_version(cause: impl fmt::Display) -> RecordingError {
    let message = format!(
        "the recording is from another version of the game: {cause}; play it with the one that made it"
    );
    RecordingError::new(OtherGame, message)
}

/// The frames of a [`Recording`] that have yet to be played. The [module](super) has an example.
#[derive(Clone)]
pub struct Playback {
    frames: std::vec::IntoIter<RecordedFrame>,
}

impl Playback {
    /// How many frames are left.
    pub fn frames_left(&self) -> usize {
        self.frames.len()
    }

    /// Runs the next frame in the world that it was started in, and gives whether there was one.
    ///
    /// # Errors
    ///
    /// If the world then [differs](Differs) from the recorded one, or [systems gave errors](Update).
    /// Either way the frame has been played.
    pub fn step(&mut self, world: &mut World) -> Result<bool, RecordingError> {
        let Some(RecordedFrame { length, checksum, input }) = self.frames.next() else {
            return Ok(false);
        };
        match &input.seen {
            SeenInput::Own(frame) => feed(world, frame),
            SeenInput::Supplied(players) => {
                world.resource_or_default::<Players>().supply(players.iter().cloned());
            }
        }
        let outcome = world.update(length);
        if let Some(frame) = &input.fed_after {
            feed(world, frame);
        }
        let found = checksum_after_frame(world);
        if found == checksum {
            return outcome.map(|()| true).map_err(|error| RecordingError::new(Update, error));
        }
        let frame = world.time().frame();
        let errors = outcome.err().map(|error| format!(" ({error})")).unwrap_or_default();
        let message = format!(
            "frame {frame} differs from the recording: its checksum is {found:016x}, and was \
             {checksum:016x}{errors}; either the game has changed since, or it depends on more than \
             its input, which a sync test will find"
        );
        Err(RecordingError::new(Differs { frame }, message))
    }
}

fn feed(world: &mut World, frame: &InputFrame) {
    if let Some(input) = world.try_resource_mut::<Input>() {
        input.feed_frame(frame.clone());
    }
}

impl fmt::Debug for Playback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Playback").field("frames_left", &self.frames.len()).finish()
    }
}
