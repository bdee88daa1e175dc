//! The frame. The calling thread runs systems in order while their jobs go on beside it; this module
//! is the runner that keeps QUIET.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use dotwork_storage::{Store, Tick};

use super::binder::Binder;
use super::config::function_name;
use super::function::{Bound, NoReceiver, Notice};
use super::order::Step;
use super::schedule::{Node, PRESENTATION};
use super::sources::Supply;
use crate::barrier::BarrierPoint;
use crate::context::{Caller, CallerContext, WorldCore};
use crate::profile::TracingSpan;
use crate::{BoxError, Failure, Group, SystemFunction, UpdateError, World};

impl World {
    /// Runs one frame that is `delta` real seconds long. All its jobs are done when this returns.
    ///
    /// A system that replaces the whole world ends the frame, and is dropped.
    ///
    /// # Errors
    ///
    /// If the systems cannot be put in order, nothing runs. If systems return errors, the others
    /// still run and this gives them all. Loaded data that could not be migrated is reported here too.
    ///
    /// # Panics
    ///
    /// With the panic of a system, a job or a command, once all jobs have ended. The world stays
    /// usable. Also if `delta` is negative or not finite, or this is called from a system.
    #[track_caller]
    pub fn update(&mut self, delta: f32) -> Result<(), UpdateError> {
        self.assert_frame_can_start(delta);
        self.skipped.clear();
        self.set_up_new_types();
        let steps = self.schedule.sorted()?;
        self.age_unclaimed_events();
        if self.core.timeline.is_rolling_back {
            self.resume_presentation();
        }
        for index in 0..self.event_types.len() {
            (self.event_types[index].begin_frame)(self);
        }
        self.core.clock.begin_frame(delta);
        if self.tracer.is_some() {
            self.take_reading(None);
        }
        self.run_steps(&steps, 0..steps.len());
        self.end_frame();
        self.take_failures(0)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn assert_frame_can_start(&self, delta: f32) {
        assert!((0.0..f32::INFINITY).contains(&delta), "a frame cannot last {delta} seconds");
        assert!(
            !self.schedule.is_running(),
            "a system called `update`; use `update_group` instead"
        );
    }

    /// Runs one group's systems and plays their commands, without starting a frame. The fixed-step
    /// group runs the steps that are due. From a system, this is also the
    /// [`GroupEnd`](crate::barrier::GroupEnd) of the commands that the frame has recorded so far.
    pub fn update_group(&mut self, group: &Group) -> Result<(), UpdateError> {
        let steps = self.schedule.sorted()?;
        let node = self.schedule.named(group.name()).map(|index| &self.schedule.nodes[index]);
        let start = node.filter(|node| node.is_group()).map(|node| node.first_step);
        let range = start.and_then(|start| match steps[start] {
            Step::Group { end, .. } => Some(start..end),
            _ => None,
        });
        let Some(range) = range else {
            let error = "there is no such group; add it with `add_system`".into();
            return Err(Failure { system: group.name().into(), error }.into());
        };
        // The failures of a frame that is under way stay with that frame.
        let earlier = if self.schedule.is_running() { self.failures.len() } else { 0 };
        self.run_steps(&steps, range);
        self.play_waiting(|point| point == BarrierPoint::GroupEnd);
        self.take_failures(earlier)
    }

    /// Runs a function once as a system, finishes its jobs, plays its commands and gives its result.
    /// It may borrow. This is the way to use several queries at once outside a frame.
    ///
    /// # Panics
    ///
    /// If its parameters could alias, or it needs a resource that the world lacks.
    #[track_caller]
    pub fn run<Marker, F: SystemFunction<Marker>>(&mut self, mut function: F) -> F::Output {
        if F::IS_EXCLUSIVE {
            return function.call_exclusive(&mut NoReceiver, self);
        }
        // No system can have this name, so the event cursors that it leaves are its own.
        let name: Arc<str> = format!("run({})", function_name::<F>()).into();
        let mut bound = Bound::new(function);
        let scheduling = loop {
            let mut binder = Binder::for_runner(self, &name);
            bound.bind_params(&mut binder);
            let (scheduling, store) = (binder.scheduling(), self.store().id().clone());
            // A setup has the whole world, so it could replace the store that was just bound to.
            self.set_up_new_types();
            if *self.store().id() == store {
                break scheduling;
            }
        };
        let caller = Caller::new(name.clone(), scheduling);
        let caller = Caller { last_run: self.host.last_run, ..caller };
        let (random, earlier) =
            (UnsafeCell::new(self.random.clone()), self.core.waiting.get_mut().len());
        let mut recorded = Vec::new();
        let output = self.try_finally(
            |world| {
                let context = CallerContext { core: &world.core, caller: &caller };
                // SAFETY: it was just bound to this store, and the world is borrowed exclusively.
                let output =
                    unsafe { bound.call(&mut NoReceiver, Supply { context, random: &random }) };
                world.synchronize();
                output
            },
            |world| {
                _ = world.core.tracker.join();
                world.create_reserved();
                recorded = world.core.waiting.get_mut().split_off(earlier);
                world.forget_event_reader(&name);
            },
        );
        self.random = random.into_inner();
        recorded.into_iter().for_each(|waiting| self.play_from(&name, waiting.buffer));
        match output {
            Ok(output) => output,
            Err(error) => panic!("in `{name}`: {error}"),
        }
    }

    /// Makes later writes newer than all so far, as [`checkpoint`](Self::checkpoint) does, but for a
    /// cache that is brought up to date while it is being read. The exclusive system that has the
    /// world is not affected: it will still not see its own later writes as changes.
    #[doc(hidden)]
    pub fn checkpoint_for_cache(&self) {
        self.advancing_for_cache(Store::advance);
    }

    /// As [`checkpoint_for_cache`](Self::checkpoint_for_cache), where `work` advances the clock.
    pub(crate) fn advancing_for_cache<R>(&self, work: impl FnOnce(&Store) -> R) -> R {
        let (before, output) = (self.store().now(), work(self.store()));
        if self.schedule.own_writes.get() == before {
            self.schedule.own_writes.set(self.store().now());
        }
        output
    }

    fn take_failures(&mut self, earlier: usize) -> Result<(), UpdateError> {
        let unreadable = self.core.store_mut().take_unreadable();
        self.failures.extend(unreadable.into_iter().map(Failure::of_world));
        UpdateError::check(self.failures.drain(earlier.min(self.failures.len())..).collect())
    }

    /// Runs the steps in `range`, and leaves no job running however it ends (QUIET).
    fn run_steps(&mut self, steps: &[Step], range: Range<usize>) {
        let (is_nested, runner) = (self.schedule.is_running(), self.schedule.runner.clone());
        self.try_finally(
            |world| {
                let mut next = range.start;
                // The steps mean nothing to a world that a system has put in place of this one.
                while next < range.end && Arc::ptr_eq(&runner, &world.schedule.runner) {
                    next = world.run_step(steps, next);
                }
                world.synchronize();
            },
            |world| {
                if !world.core.tracker.is_idle() {
                    // A panic is on its way already.
                    _ = world.core.tracker.join();
                }
                world.create_reserved();
                if !is_nested {
                    world.core.clock.leave_fixed_step();
                }
            },
        );
    }

    /// Runs one step, and gives the position of the next.
    #[inline(always)]
    fn run_step(&mut self, steps: &[Step], position: usize) -> usize {
        match steps[position] {
            Step::System(index) if self.profiling || self.tracer.is_some() => {
                self.run_system(index)
            }
            Step::System(index) => match self.run_steady_systems(&steps[position..]) {
                0 => self.run_system(index),
                count => return position + count,
            },
            Step::Group { node: PRESENTATION, end } if self.is_replaying() => {
                return self.replay_presentation(steps, position, end);
            }
            Step::Group { node, end } if !self.enter_group(node) => {
                self.skip(&steps[position..end]);
                return end;
            }
            Step::Group { .. } => {}
            Step::NextFixed { end } if !self.core.clock.next_fixed_step() => return end,
            Step::NextFixed { .. } => {}
            Step::Repeat { start } => return start,
            Step::Barrier(points) => self.play_waiting(|point| points.contains(&point)),
        }
        position + 1
    }

    /// Stops the systems of a group that does not run. Its fixed steps pass, so that they do not pile up.
    #[cold]
    fn skip(&mut self, steps: &[Step]) {
        for step in steps {
            match *step {
                Step::System(index) => self.stop_system(index),
                Step::NextFixed { .. } => while self.core.clock.next_fixed_step() {},
                _ => {}
            }
        }
    }

    /// Whether a group runs. If so, what its condition has seen stops counting as changed.
    #[inline(always)]
    pub(super) fn enter_group(&mut self, index: usize) -> bool {
        let runs = self.should_run(index);
        if runs && self.schedule.nodes[index].condition.is_some() {
            self.schedule.nodes[index].caller.last_run = self.store().now();
            self.store().advance();
        }
        runs
    }

    /// Whether the node is ready and its condition holds. A condition can read events and keep
    /// count, so this is asked once on each turn.
    #[inline(always)]
    fn should_run(&mut self, index: usize) -> bool {
        self.is_ready(index)
            // SAFETY: `is_ready` bound the condition to this store.
            && (self.schedule.nodes[index].condition.is_none() || unsafe { self.condition_holds(index) })
    }

    /// Whether the node is enabled and its requirements are met. If so, it is bound to this store.
    #[inline(always)]
    fn is_ready(&mut self, index: usize) -> bool {
        let Some(node) = self.schedule.nodes.get(index) else { return false };
        if !node.caller.enabled.get() || node.removed {
            return false;
        }
        if node.bound.as_ref() != Some(self.core.store().id()) {
            self.bind_system(index);
        }
        self.schedule.nodes[index].has_required(&self.core)
    }

    pub(super) fn run_system(&mut self, index: usize) {
        if !self.should_run(index) {
            return self.stop_system(index);
        }
        if !mem::replace(&mut self.schedule.nodes[index].running, true) {
            self.notify_system(index, Notice::Start);
            // The callback had the whole world.
            if !self.is_ready(index) {
                return;
            }
        }
        let (start, now) = (self.start_span(), self.store().now());
        let node = &mut self.schedule.nodes[index];
        // SAFETY: `is_ready` bound it to this store, and the world is borrowed exclusively.
        let outcome =
            unsafe { node.run(&self.core) }.unwrap_or_else(|| self.run_exclusive(index, now));
        if self.tracer.is_some() {
            let name = self.schedule.nodes.get(index).map(|node| node.caller.name.clone());
            self.take_reading(name);
        }
        self.after_system(index, outcome, start);
    }

    /// Runs the systems at the start of `steps` that only need calling, as in most frames all do, and
    /// gives how many there were. They cannot change the schedule, so little is looked up twice.
    #[inline(never)]
    fn run_steady_systems(&mut self, steps: &[Step]) -> usize {
        let (core, nodes) = (&self.core, &mut *self.schedule.nodes);
        let store = core.store();
        let mut rest = steps;
        core.recorded.set(false);
        while let [Step::System(index), later @ ..] = rest {
            let node = &mut nodes[*index];
            let is_steady = node.running
                && node.caller.enabled.get()
                && node.condition.is_none()
                && node.bound.as_ref() == Some(store.id())
                && (node.required.is_empty() || node.has_required(core));
            // SAFETY: it is bound to this store, and the world is borrowed exclusively.
            let Some(outcome) = is_steady.then(|| unsafe { node.run(core) }).flatten() else {
                break;
            };
            rest = later;
            if outcome.is_err() || core.recorded.get() {
                self.after_system(*index, outcome, None);
                break;
            }
        }
        steps.len() - rest.len()
    }

    fn after_system(
        &mut self,
        index: usize,
        outcome: Result<(), BoxError>,
        start: Option<Instant>,
    ) {
        if outcome.is_err() || start.is_some() {
            self.note_run(index, outcome, start);
        }
        self.play_waiting(|point| point == BarrierPoint::AfterSystem);
    }

    fn run_exclusive(&mut self, index: usize, now: Tick) -> Result<(), BoxError> {
        let (trace, id) =
            (TracingSpan::system(&self.schedule.nodes[index].caller.name), self.id().clone());
        let outer = self.schedule.own_writes.replace(now);
        let outcome = trace.run(|| self.with_body(index, |body, world| body.run_exclusive(world)));
        if *self.id() == id {
            self.schedule.nodes[index].caller.last_run = self.schedule.own_writes.replace(outer);
        }
        self.store().advance();
        outcome.unwrap_or(Ok(()))
    }

    #[cold]
    fn note_run(&mut self, index: usize, outcome: Result<(), BoxError>, start: Option<Instant>) {
        let name =
            self.schedule.nodes.get(index).map_or(&self.host, |node| &node.caller).name.clone();
        if let Some(start) = start {
            self.end_span(name.clone(), start);
        }
        if let Err(error) = outcome {
            self.report(Failure { system: name, error });
        }
    }
}

impl Node {
    /// Whether each of its requirements matches something. It must be bound to the core's store.
    #[inline(never)]
    fn has_required(&mut self, core: &WorldCore) -> bool {
        self.required.iter_mut().all(|required| required.current(core).rows > 0)
    }

    /// Updates the system, unless it is exclusive or has the world already.
    ///
    /// # Safety
    ///
    /// It must be bound to the core's store, and nothing else on this thread may borrow from the core.
    #[inline(always)]
    unsafe fn run(&mut self, core: &WorldCore) -> Option<Result<(), BoxError>> {
        let body = self.body.as_mut().filter(|_| !self.is_exclusive)?;
        let supply =
            Supply { context: CallerContext { core, caller: &self.caller }, random: &self.random };
        // SAFETY: passed on to the caller.
        let outcome = TracingSpan::system(&self.caller.name).run(|| unsafe { body.run(supply) });
        self.caller.last_run = core.store().now();
        // Later writes are newer than the system's own.
        core.store().advance();
        Some(outcome)
    }
}
