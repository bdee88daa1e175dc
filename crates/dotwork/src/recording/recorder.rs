//! Makes a recording of a running world.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use dotwork_behaviour::{Input, Players};
use dotwork_ecs::World;
use dotwork_scene::{Assets, SavedAssets, SceneStreaming, use_fixed_arrivals};
use dotwork_storage::OrderedMap;

use super::content::{
    FrameInput, MOST_PLAYERS, RecordedFrame, Recording, SceneFiles, SeenInput, checksum_after_frame,
};
use super::error::RecordingError;

/// Records a world frame by frame. The [module](super) has an example.
///
/// Only input is recorded: what is fed to the world's [`Input`] or supplied to its [`Players`]. If
/// the host changes the world in any other way between frames, playing back differs from there on.
pub struct Recorder {
    recording: Recording,
    /// How many frames the world had run at the start.
    start_frame: u64,
    /// Scenes are read on other threads.
    scenes: Arc<Mutex<ScenesRead>>,
}

#[derive(Default)]
struct ScenesRead {
    files: SceneFiles,
    /// A scene that was read twice, with different content.
    changed: Option<String>,
}

impl ScenesRead {
    fn add(&mut self, name: &str, bytes: &[u8]) {
        match self.files.get(name) {
            None => _ = self.files.insert(name.to_owned(), bytes.into()),
            Some(earlier) if **earlier != *bytes => self.changed = Some(name.to_owned()),
            Some(_) => {}
        }
    }
}

impl Recorder {
    /// Starts to record `world` as it is now, for the game of this name. From now on the world's
    /// scenes [arrive in fixed frames](use_fixed_arrivals), and each that it reads is kept.
    ///
    /// # Errors
    ///
    /// If the world cannot be saved. The error names what cannot.
    pub fn start(game: &str, world: &mut World) -> Result<Self, RecordingError> {
        use_fixed_arrivals(world);
        let recording = Recording {
            game: game.to_owned(),
            notes: OrderedMap::new(),
            start: world.save_with(SavedAssets::Frozen).map_err(RecordingError::unrecordable)?,
            start_checksum: world.checksum().map_err(RecordingError::unrecordable)?,
            scenes: SceneFiles::new(),
            frames: Vec::new(),
        };
        let scenes = Arc::new(Mutex::new(ScenesRead::default()));
        // The reference is weak so that a recorder that is dropped collects no more.
        let collected = Arc::downgrade(&scenes);
        world.listen_to_scene_reads(move |name, bytes| {
            if let Some(scenes) = collected.upgrade() {
                scenes.lock().unwrap_or_else(PoisonError::into_inner).add(name, bytes);
            }
        });
        Ok(Self { recording, start_frame: world.time().frame(), scenes })
    }

    /// Adds the frame that `world` has just run. After a rollback it replaces that frame and drops the
    /// later ones, so call it after replayed frames too.
    ///
    /// # Errors
    ///
    /// If a frame has been missed, or there are over 256 players. The recording is then as it was.
    pub fn record(&mut self, world: &World) -> Result<(), RecordingError> {
        let (time, frames) = (world.time(), &mut self.recording.frames);
        let earlier = time.frame().checked_sub(self.start_frame).and_then(|run| run.checked_sub(1));
        let Some(earlier) = earlier.filter(|&earlier| earlier <= frames.len() as u64) else {
            let (now, last) = (time.frame(), self.start_frame + frames.len() as u64);
            return Err(RecordingError::unrecordable(format_args!(
                "frame {now} does not follow a recorded one, of which the last is {last}; call \
                 `record` after every frame, and start a new recording after loading a save"
            )));
        };
        let checksum = checksum_after_frame(world);
        let input = input_of(world);
        if matches!(&input.seen, SeenInput::Supplied(players) if players.len() > MOST_PLAYERS) {
            let cause = format!("it has more than {MOST_PLAYERS} players");
            return Err(RecordingError::unrecordable(cause));
        }
        frames.truncate(earlier as usize);
        let same_as_before = frames.last().map(|it| &it.input).filter(|it| ***it == input).cloned();
        let input = same_as_before.unwrap_or_else(|| Arc::new(input));
        frames.push(RecordedFrame { length: time.unscaled_delta(), checksum, input });
        Ok(())
    }

    /// Ends the recording of `world`.
    ///
    /// # Errors
    ///
    /// If a scene's file changed between two of its loads, since a recording holds one version of each.
    pub fn finish(self, world: &mut World) -> Result<Recording, RecordingError> {
        world.stop_listening_to_scene_reads();
        let ScenesRead { files, changed } =
            std::mem::take(&mut *self.scenes.lock().unwrap_or_else(PoisonError::into_inner));
        match changed {
            Some(name) => Err(RecordingError::unrecordable(format_args!(
                "the scene `{name}` changed while it was played; give each version its own name"
            ))),
            None => Ok(Recording { scenes: files, ..self.recording }),
        }
    }
}

fn input_of(world: &World) -> FrameInput {
    let no_input = Input::default();
    let input = world.try_resource().unwrap_or(&no_input);
    let seen = match world.try_resource().and_then(Players::supplied) {
        Some(players) => SeenInput::Supplied(players),
        None => SeenInput::Own(input.frame().clone()),
    };
    let has_been_fed = *input.fed() != input.frame().continued();
    FrameInput { seen, fed_after: has_been_fed.then(|| input.fed().clone()) }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Recorder").field(&self.recording).finish()
    }
}
