//! `run`: the frame loop.

use std::collections::BTreeSet;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use dotwork::behaviour::{Input, Key};
use dotwork::ecs::{BoxError, Scheduler, Simd, UpdateError, World};
use dotwork::game::{Game, Log, Session, Target};
use dotwork::scene::{Saves, SyncError, SyncFrame, SyncTest};

use crate::arguments::Run;
use crate::console::{Console, counted};
use crate::outputs::{Inputs, refuse_sharing};
use crate::summary::{Summary, Timings};
use crate::trace;

const USUAL_FRAMES: u64 = 60;

pub(crate) fn run(game: &Game, arguments: &Run, console: &Console) -> Result<(), BoxError> {
    let mut options = arguments.source.options(console);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    options.scheduler = Scheduler::with_workers(arguments.workers.map_or(cores - 1, usize::from));
    (options.count, options.live) = (arguments.count.map(|count| count as usize), arguments.watch);
    let name = &arguments.source.name;
    let outputs = [("--save", &arguments.save), ("--trace", &arguments.trace)];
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
    if let Some(trace) = &arguments.trace
        && let Target::Binary(file) = game.find(name, &options)?
    {
        let opened = Inputs::default();
        opened.add(file);
        opened.refuse_overwriting(trace)?;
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
    let mut runner = Runner {
        session,
        arguments,
        console,
        sync_test,
        log: Vec::new(),
        reported: BTreeSet::new(),
    };
    runner.run_frames(&mut timings)?;

    let Runner { mut session, log, .. } = runner;
    let world = session.world_mut();
    refuse_overwriting(world)?;
    if let Some(file) = &arguments.save {
        world.save_file(file)?;
    }
    if let Some(file) = &arguments.trace {
        trace::write(&world.take_profile(), file)?;
    }
    let summary = Summary::of(game, world, timings);
    Ok(match arguments.json {
        true => console.json(&summary.to_json(world, log)?),
        false => summary.print(name, world, console),
    }?)
}

struct Runner<'a> {
    session: Session,
    arguments: &'a Run,
    console: &'a Console,
    sync_test: Option<SyncTest>,
    /// The game's lines, if they are to go in the JSON.
    log: Vec<String>,
    /// Problems that may come up in every frame are shown once.
    reported: BTreeSet<String>,
}

impl Runner<'_> {
    fn run_frames(&mut self, timings: &mut Timings) -> Result<(), BoxError> {
        let Run { frames, watch, dt, .. } = *self.arguments;
        let mut due = Instant::now();
        self.pass_on_log()?;
        for frame in 1..=frames.unwrap_or(if watch { u64::MAX } else { USUAL_FRAMES }) {
            // With nobody reading, the rest is worth running only for a file, and only if it ends.
            let has_output = self.arguments.save.is_some() || self.arguments.trace.is_some();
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
            self.pass_on_log()?;
            self.warn_of_skipped_commands();
            self.warn_of_event_backlogs();
            match outcome {
                // The next edit may mend it.
                Err(SyncError::Update(error)) if watch => {
                    self.note_once("error", error.to_string())
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// Runs the frame of this number, counted from the start of the run.
    fn run_frame(&mut self, frame: u64) -> Result<(), SyncError> {
        let (world, Run { press, dt, .. }) = (self.session.world_mut(), self.arguments);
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
                    self.reported.clear();
                    let changed = counted(patch.changed, "entity", "entities");
                    let (created, destroyed) = (patch.created, patch.destroyed);
                    let text =
                        format!("{changed} changed, {created} created, {destroyed} destroyed");
                    self.console.note("rebaked", text);
                }
            }
            Err(error) => self.note_once("error", format!("{error} (the edit was not applied)")),
        }
    }

    fn warn_of_skipped_commands(&mut self) {
        let skipped = self.session.world().skipped_commands();
        for command in skipped {
            if self.reported.insert(format!("{} {}", command.origin, command.command)) {
                self.console.note("warning", command);
            }
        }
    }

    fn warn_of_event_backlogs(&mut self) {
        for backlog in self.session.world().event_backlogs() {
            if self.reported.insert(format!("{} {}", backlog.reader, backlog.event)) {
                self.console.note("warning", backlog);
            }
        }
    }

    fn note_once(&mut self, kind: &str, text: String) {
        if !self.reported.contains(&text) {
            self.console.note(kind, &text);
            self.reported.insert(text);
        }
    }

    fn pass_on_log(&mut self) -> std::io::Result<()> {
        let lines = self.session.take_log();
        if self.arguments.json {
            self.log.extend(lines);
            return Ok(());
        }
        lines.iter().try_for_each(|line| self.console.line(line))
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
