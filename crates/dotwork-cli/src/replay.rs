//! `run --record` and `replay`.

use std::path::Path;
use std::time::Instant;

use dotwork::ecs::{BoxError, World};
use dotwork::game::{Game, Log};
use dotwork::recording::{Recorder, Recording, RecordingError};
use dotwork::scene::Saves;

use crate::arguments::{ReplayArguments, scheduler_with};
use crate::commentary::Commentary;
use crate::console::{Console, counted};
use crate::outputs::Inputs;
use crate::summary::{RunSummary, Timings};

/// The notes from which `replay` prints what `run` did: the name of what was opened, and the lines
/// that the game logged before its first frame, as JSON.
const SOURCE_NOTE: &str = "source";
const OPENING_LOG_NOTE: &str = "opening log";

/// The recording of a `run`.
pub(crate) struct RunRecorder<'a> {
    recorder: Recorder,
    file: &'a Path,
    source: &'a str,
    opening_log: String,
}

impl<'a> RunRecorder<'a> {
    /// `world` has just been opened from `source`, and its log has not been taken.
    pub fn start(
        game: &Game,
        world: &mut World,
        source: &'a str,
        file: &'a Path,
    ) -> Result<Self, BoxError> {
        let opening_log =
            serde_json::to_string(&world.resource_or_default::<Log>().clone().take())?;
        Ok(Self { recorder: Recorder::start(game.name(), world)?, file, source, opening_log })
    }

    pub fn record(&mut self, world: &World) -> Result<(), RecordingError> {
        self.recorder.record(world)
    }

    pub fn write(self, world: &mut World) -> Result<(), RecordingError> {
        let mut recording = self.recorder.finish(world)?;
        recording.set_note(SOURCE_NOTE, self.source);
        recording.set_note(OPENING_LOG_NOTE, self.opening_log);
        recording.write_file(self.file)
    }
}

pub(crate) fn replay(
    game: &Game,
    arguments: &ReplayArguments,
    console: &Console,
) -> Result<(), BoxError> {
    let ReplayArguments { file, frames, workers, save, json } = arguments;
    let in_file = |error: RecordingError| format!("{}: {error}", file.display());
    let inputs = Inputs::default();
    inputs.add(file);
    save.iter().try_for_each(|save| inputs.refuse_overwriting(save))?;

    let opening = Instant::now();
    let mut recording = Recording::read_file(file)?;
    let world = &mut game.world(scheduler_with(*workers));
    let wanted = frames.map_or(recording.frames(), |it| it.try_into().unwrap_or(usize::MAX));
    if wanted > recording.frames() {
        let frames = counted(recording.frames(), "frame", "frames");
        console.note("warning", format_args!("the recording ends after {frames}"));
    }
    recording.truncate(wanted);
    let mut playback = recording.play(game.name(), world).map_err(in_file)?;
    let mut timings = Timings::new(opening.elapsed());
    // A save only names its scenes, so they must still be there when it is opened.
    let refuse_overwriting = |world: &World| {
        inputs.add_scenes_of(world);
        save.iter().try_for_each(|save| inputs.refuse_overwriting(save))
    };
    refuse_overwriting(world)?;

    // What the game's set-up has logged here is among the recorded lines too.
    world.resource_or_default::<Log>().take();
    let mut commentary = Commentary::new(console, *json);
    let opening_log = recording.note(OPENING_LOG_NOTE).and_then(|it| serde_json::from_str(it).ok());
    commentary.pass_on(opening_log.unwrap_or_default())?;
    // The status is the verdict, so this goes on even if nobody reads the output.
    while playback.frames_left() > 0 {
        let start = Instant::now();
        let outcome = playback.step(world);
        timings.add_frame(start.elapsed());
        commentary.after_frame(world)?;
        outcome.map_err(in_file)?;
    }

    refuse_overwriting(world)?;
    save.iter().try_for_each(|save| world.save_file(save))?;
    let name = recording.note(SOURCE_NOTE).map_or_else(|| file.to_string_lossy(), Into::into);
    RunSummary::of(game, world, timings).show(&name, world, commentary.into_kept_lines(), console)
}
