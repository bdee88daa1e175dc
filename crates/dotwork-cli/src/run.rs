//! `run`: the frame loop.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use dotwork::behaviour::{Input, Key};
use dotwork::ecs::{BoxError, Simd, UpdateError, World};
use dotwork::game::{Game, Log, Session, Target};
use dotwork::scene::{Assets, SyncError, SyncFrame, SyncTest, replace_file};

use crate::arguments::{RunArguments, scheduler_with};
use crate::commentary::Commentary;
use crate::console::{Console, counted};
use crate::outputs::{Inputs, refuse_sharing};
use crate::replay::RunRecorder;
use crate::summary::{RunSummary, Timings};
use crate::trace;

const USUAL_FRAMES: u64 = 60;

pub(crate) fn run(
    game: &Game,
    arguments: &RunArguments,
    console: &Console,
) -> Result<(), BoxError> {
    let mut options = arguments.source.options(console);
    options.scheduler = scheduler_with(arguments.workers);
    (options.count, options.live) = (arguments.count.map(|count| count as usize), arguments.watch);
    let name = &arguments.source.name;
    let outputs = [
        ("--save", &arguments.save),
        ("--trace", &arguments.trace),
        ("--record", &arguments.record),
    ];
    let outputs: Vec<(&str, &Path)> =
        outputs.into_iter().filter_map(|(flag, file)| Some((flag, file.as_deref()?))).collect();
    refuse_sharing(&outputs)?;
    let inputs = Inputs::default();
    let game = &inputs.watching(game, name);
    let refuse_overwriting = |world: &World| -> Result<(), BoxError> {
        inputs.add_scenes_of(world);
        outputs.iter().try_for_each(|(_, output)| inputs.refuse_overwriting(output))
    };

    let opening = Instant::now();
    let mut session = game.open(name, &options)?;
    let mut timings = Timings::new(opening.elapsed());
    console.end_progress();
    // This is checked now to spare the run, and again afterwards for what the run has loaded.
    refuse_overwriting(session.world())?;
    // A save may replace the save that it continues, but nothing else may.
    if (arguments.trace.is_some() || arguments.record.is_some())
        && let Target::Binary(file) = game.find(name, &options)?
    {
        let opened = Inputs::default();
        opened.add(file);
        let mut others = arguments.trace.iter().chain(&arguments.record);
        others.try_for_each(|output| opened.refuse_overwriting(output))?;
    }
    console.warnings(&session.take_warnings());
    if let Some(live) = session.live() {
        console.note("watching", counted(live.files().len(), "file", "files"));
    }
    if arguments.no_avx2 {
        session.world_mut().set_simd(Simd::BASELINE);
    }
    session.world_mut().set_profiling(arguments.trace.is_some());

    let sync_test = arguments.sync_test.map(|frames| SyncTest::new(frames.into()));
    let start_recording = |file| RunRecorder::start(game, session.world_mut(), name, file);
    let recorder = arguments.record.as_deref().map(start_recording).transpose()?;
    let commentary = Commentary::new(console, arguments.json);
    let mut runner = Runner { session, arguments, console, sync_test, recorder, commentary };
    runner.run_frames(&mut timings)?;

    let Runner { mut session, recorder, commentary, .. } = runner;
    let world = session.world_mut();
    refuse_overwriting(world)?;
    if let Some(file) = &arguments.save {
        replace_file(file, &world.save_with(arguments.saved_assets.into())?)?;
    }
    if let Some(file) = &arguments.trace {
        trace::write(&world.take_profile(), file)?;
    }
    if let Some(recorder) = recorder {
        recorder.write(world)?;
    }
    RunSummary::of(game, world, timings).show(name, world, commentary.into_kept_lines(), console)
}

struct Runner<'a> {
    session: Session,
    arguments: &'a RunArguments,
    console: &'a Console,
    sync_test: Option<SyncTest>,
    recorder: Option<RunRecorder<'a>>,
    commentary: Commentary<'a>,
}

impl Runner<'_> {
    fn run_frames(&mut self, timings: &mut Timings) -> Result<(), BoxError> {
        let RunArguments { frames, watch, dt, .. } = *self.arguments;
        let mut due = Instant::now();
        self.commentary.pass_on(self.session.take_log())?;
        for frame in 1..=frames.unwrap_or(if watch { u64::MAX } else { USUAL_FRAMES }) {
            // With nobody reading, the rest is worth running only for a file, and only if it ends.
            let RunArguments { save, trace, record, .. } = self.arguments;
            let has_output = save.is_some() || trace.is_some() || record.is_some();
            if self.console.is_unread() && (!has_output || watch && frames.is_none()) {
                break;
            }
            if watch {
                // After a stall, go on from now instead of racing to catch up.
                due = (due + Duration::from_secs_f32(dt)).max(Instant::now());
                thread::sleep(due.saturating_duration_since(Instant::now()));
                self.apply_edits();
            }
            let start = Instant::now();
            let outcome = self.run_frame(frame);
            timings.add_frame(start.elapsed());
            self.commentary.after_frame(self.session.world_mut())?;
            match outcome {
                // The next edit may mend it.
                Err(SyncError::Update(error)) if watch => {
                    self.commentary.note_once("error", error.to_string())
                }
                outcome => outcome?,
            }
            if let Some(recorder) = &mut self.recorder {
                recorder.record(self.session.world())?;
            }
        }
        Ok(())
    }

    /// Runs the frame of this number, counted from the start of the run.
    fn run_frame(&mut self, frame: u64) -> Result<(), SyncError> {
        let (world, RunArguments { press, dt, .. }) = (self.session.world_mut(), self.arguments);
        let Some(test) = &mut self.sync_test else {
            let outcome = holding_keys(world, press, frame, |world| world.update(*dt));
            return outcome.map_err(SyncError::Update);
        };
        let frames_before_run = world.time().frame().wrapping_sub(frame - 1);
        test.run_frame(world, |world, asked: SyncFrame| {
            // The lines of a frame's first run are the ones that are shown.
            let shown = asked.is_replay().then(|| world.resource_or_default::<Log>().clone());
            let frame = asked.number().wrapping_sub(frames_before_run);
            let outcome = holding_keys(world, press, frame, |world| asked.run(world, *dt));
            if let Some(log) = shown {
                world.insert_resource(log);
            }
            outcome
        })
    }

    fn apply_edits(&mut self) {
        match self.session.patch() {
            Ok(patch) => {
                self.console.warnings(&patch.warnings);
                if patch.created + patch.changed + patch.destroyed > 0 {
                    self.commentary.forget_problems();
                    let changed = counted(patch.changed, "entity", "entities");
                    let (created, destroyed) = (patch.created, patch.destroyed);
                    let text =
                        format!("{changed} changed, {created} created, {destroyed} destroyed");
                    self.console.note("rebaked", text);
                }
            }
            Err(error) => {
                self.commentary.note_once("error", format!("{error} (the edit was not applied)"))
            }
        }
    }
}

/// Calls `update` while the keys that are to be pressed in `frame` are down.
fn holding_keys(
    world: &mut World,
    presses: &[(Key, u64)],
    frame: u64,
    update: impl FnOnce(&mut World) -> Result<(), UpdateError>,
) -> Result<(), UpdateError> {
    let keys = presses.iter().filter(|&&(_, at)| at == frame).map(|&(key, _)| key);
    keys.clone().for_each(|key| world.resource_or_default::<Input>().press(key));
    let outcome = update(world);
    keys.for_each(|key| world.resource_or_default::<Input>().release(key));
    outcome
}
