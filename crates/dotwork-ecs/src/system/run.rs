//! The *runner*: [`World::update`], and the loop that executes a frame's instructions.
//!
//! The calling thread runs the systems one after another. The jobs that they schedule go on beside
//! it, so the runner is the one piece of code that holds `&mut World` while jobs are running. It
//! finishes them before it lends the world to anyone else, and before it returns or unwinds (QUIET).
//!
//! A system takes one of two paths. Most are *steady* and need only be called, which
//! `run_steady_systems` does in a tight loop. `run_system` handles everything else: binding,
//! conditions, callbacks, exclusive systems, profiling and tracing. Both end in `SystemNode::run`.

#![allow(unsafe_code)]

use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use dotwork_storage::{Store, Tick};

use super::instruction::Instruction;
use super::schedule::PRESENTATION;
use super::structs::LifecycleCallback;
use crate::barrier::BarrierPoint;
use crate::profile::TracingSpan;
use crate::{BoxError, Failure, Group, UpdateError, World};

impl World {
    /// Runs one frame that is `delta` real seconds long. All its jobs are done when this returns.
    ///
    /// A system that replaces the whole world ends the frame, and is dropped.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Height(f32);
    ///
    /// fn rise(time: Time, mut balloons: Query<&mut Height>) {
    ///     balloons.for_each(|height| height.0 += 2.0 * time.delta());
    /// }
    ///
    /// let mut world = World::new();
    /// let balloon = world.spawn(Height(0.0));
    /// world.add_system(rise);
    /// (0..4).for_each(|_| world.update(0.25).unwrap());
    /// assert_eq!(world.get::<Height>(balloon).unwrap().0, 2.0);
    /// ```
    ///
    /// # Errors
    ///
    /// If the systems cannot be put in order, nothing runs. If systems return errors, the others
    /// still run and this gives all the errors. Loaded data that could not be migrated is reported
    /// here too.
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
        let instructions = self.schedule.sorted_instructions()?;
        self.begin_frame(delta);
        self.run_instructions(&instructions, 0..instructions.len());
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

    /// Drops old events and advances the clock.
    #[inline]
    fn begin_frame(&mut self, delta: f32) {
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
    }

    /// Runs one group's systems and plays their commands, without starting a frame. The fixed-step
    /// group runs the steps that are due.
    ///
    /// If an exclusive system calls this, the commands that earlier systems of the frame have recorded
    /// for [`GroupEnd`](crate::barrier::GroupEnd) are played too.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// struct Redraws(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Redraws(0));
    /// let draw = |mut redraws: ResMut<Redraws>| redraws.0 += 1;
    /// world.add_system(draw.in_group(Group::PRESENTATION));
    ///
    /// // The game is paused, but its window has been resized.
    /// world.update_group(&Group::PRESENTATION).unwrap();
    /// assert_eq!((world.resource::<Redraws>().0, world.time().frame()), (1, 0));
    /// ```
    pub fn update_group(&mut self, group: &Group) -> Result<(), UpdateError> {
        let instructions = self.schedule.sorted_instructions()?;
        let node = self.schedule.named(group.name()).map(|index| &self.schedule.nodes[index]);
        let start = node.filter(|node| node.is_group()).map(|node| node.first_instruction);
        let range = start.and_then(|start| match instructions[start] {
            Instruction::EnterGroup { end, .. } => Some(start..end),
            _ => None,
        });
        let Some(range) = range else {
            let error = "there is no such group; add it with `add_system`".into();
            return Err(Failure { system: group.name().into(), error }.into());
        };
        // If a frame is under way, the failures that it has had so far are for `update` to report.
        let earlier = if self.schedule.is_running() { self.failures.len() } else { 0 };
        self.run_instructions(&instructions, range);
        self.play_waiting(|point| point == BarrierPoint::GroupEnd);
        self.take_failures(earlier)
    }

    /// Removes all but the first `earlier` failures, and gives them as an error if there are any.
    fn take_failures(&mut self, earlier: usize) -> Result<(), UpdateError> {
        let unreadable = self.core.store_mut().take_unreadable();
        self.failures.extend(unreadable.into_iter().map(Failure::of_world));
        UpdateError::check(self.failures.drain(earlier.min(self.failures.len())..).collect())
    }

    /// Executes the instructions in `range`, and leaves no job running however it ends (QUIET).
    fn run_instructions(&mut self, instructions: &[Instruction], range: Range<usize>) {
        let (is_nested, token) = (self.schedule.is_running(), self.schedule.runner_token.clone());
        self.try_finally(
            |world| {
                let mut next = range.start;
                // An exclusive system can put another world in place of this one. That world has
                // another token, and the instructions do not describe its systems.
                while next < range.end && Arc::ptr_eq(&token, &world.schedule.runner_token) {
                    next = world.run_instruction(instructions, next);
                }
                world.synchronize();
            },
            |world| {
                if !world.core.tracker.is_idle() {
                    // Only a panic gets here with jobs running, so a job's own panic is dropped.
                    _ = world.core.tracker.join();
                }
                world.create_reserved();
                if !is_nested {
                    world.core.clock.leave_fixed_step();
                }
            },
        );
    }

    /// Executes the instruction at `position`, or several if they are steady systems. Gives the
    /// position to go on at.
    #[inline(always)]
    fn run_instruction(&mut self, instructions: &[Instruction], position: usize) -> usize {
        match instructions[position] {
            Instruction::RunSystem(index) if self.profiling || self.tracer.is_some() => {
                self.run_system(index);
            }
            Instruction::RunSystem(index) => {
                match self.run_steady_systems(&instructions[position..]) {
                    0 => self.run_system(index),
                    count => return position + count,
                }
            }
            Instruction::EnterGroup { node: PRESENTATION, end } if self.is_replaying() => {
                return self.replay_presentation(instructions, position, end);
            }
            Instruction::EnterGroup { node, end } if !self.enter_group(node) => {
                self.skip_group(&instructions[position..end]);
                return end;
            }
            Instruction::EnterGroup { .. } => {}
            Instruction::NextFixedStep { end } if !self.core.clock.next_fixed_step() => return end,
            Instruction::NextFixedStep { .. } => {}
            Instruction::Repeat { start } => return start,
            Instruction::Barrier(points) => self.play_waiting(|point| points.contains(&point)),
        }
        position + 1
    }

    /// The fast path. Runs the steady systems at the start of `instructions`, and gives how many
    /// there were.
    ///
    /// None of them gets `&mut World`, so none can change the schedule or replace the store, and both
    /// stay borrowed for the whole loop. It stops after a system that fails or records commands,
    /// because dealing with either takes the whole world.
    #[inline(never)]
    fn run_steady_systems(&mut self, instructions: &[Instruction]) -> usize {
        let (core, nodes) = (&self.core, &mut *self.schedule.nodes);
        let mut rest = instructions;
        core.has_new_commands.set(false);
        while let [Instruction::RunSystem(index), later @ ..] = rest {
            let node = &mut nodes[*index];
            if !node.is_steady(core) {
                break;
            }
            // SAFETY: a steady node is bound to this store, and the world is borrowed exclusively.
            let Some(outcome) = (unsafe { node.run(core) }) else { break };
            rest = later;
            if outcome.is_err() || core.has_new_commands.get() {
                self.after_system(*index, outcome, None);
                break;
            }
        }
        instructions.len() - rest.len()
    }

    /// The general path. Gives a system its turn: runs it if it should run, and stops it if not.
    pub(super) fn run_system(&mut self, index: usize) {
        if !self.should_run(index) {
            return self.stop_system(index);
        }
        if !mem::replace(&mut self.schedule.nodes[index].running, true) {
            self.notify_system(index, LifecycleCallback::Start);
            // The callback had the whole world, so it may have disabled the system or replaced the
            // store.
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

    /// Finishes all jobs and calls a system with `&mut World`. `now` is the store's tick.
    fn run_exclusive(&mut self, index: usize, now: Tick) -> Result<(), BoxError> {
        let (span, id) =
            (TracingSpan::system(&self.schedule.nodes[index].caller.name), self.id().clone());
        let outer = self.schedule.own_writes.replace(now);
        let outcome = span
            .run(|| self.lend_world_to_system(index, |system, world| system.run_exclusive(world)));
        // If the system has replaced the world, its node is gone.
        if *self.id() == id {
            self.schedule.nodes[index].caller.last_run = self.schedule.own_writes.replace(outer);
        }
        self.store().advance();
        outcome.unwrap_or(Ok(()))
    }

    /// Reports a system's error, and plays the commands that wait for `AfterSystem`. `start` is when
    /// the system began, if the world is profiling.
    fn after_system(
        &mut self,
        index: usize,
        outcome: Result<(), BoxError>,
        start: Option<Instant>,
    ) {
        if outcome.is_err() || start.is_some() {
            self.record_outcome(index, outcome, start);
        }
        self.play_waiting(|point| point == BarrierPoint::AfterSystem);
    }

    #[cold]
    fn record_outcome(
        &mut self,
        index: usize,
        outcome: Result<(), BoxError>,
        start: Option<Instant>,
    ) {
        let name =
            self.schedule.nodes.get(index).map_or(&self.host, |node| &node.caller).name.clone();
        if let Some(start) = start {
            self.end_span(name.clone(), start);
        }
        if let Err(error) = outcome {
            self.report(Failure { system: name, error });
        }
    }

    /// Gives whether a group runs. If it does, that counts as its last run, so the change filters of
    /// its condition do not pass the same changes again.
    #[inline(always)]
    pub(super) fn enter_group(&mut self, index: usize) -> bool {
        let runs = self.should_run(index);
        if runs && self.schedule.nodes[index].condition.is_some() {
            self.schedule.nodes[index].caller.last_run = self.store().now();
            self.store().advance();
        }
        runs
    }

    /// Stops the systems of a group that does not run. The fixed steps that are due pass unused, or
    /// they would all run at once when the group is next entered.
    #[cold]
    fn skip_group(&mut self, instructions: &[Instruction]) {
        for instruction in instructions {
            match *instruction {
                Instruction::RunSystem(index) => self.stop_system(index),
                Instruction::NextFixedStep { .. } => while self.core.clock.next_fixed_step() {},
                _ => {}
            }
        }
    }

    /// Whether the node is ready and its condition holds. Testing a condition can consume events or
    /// change a `Local`, so call this only once on each turn.
    #[inline(always)]
    fn should_run(&mut self, index: usize) -> bool {
        self.is_ready(index)
            // SAFETY: `is_ready` bound the condition to this store.
            && (self.schedule.nodes[index].condition.is_none() || unsafe { self.condition_holds(index) })
    }

    /// Whether the node is enabled and its requirements are met. If so, this has bound it to the
    /// world's store.
    #[inline(always)]
    fn is_ready(&mut self, index: usize) -> bool {
        let Some(node) = self.schedule.nodes.get(index) else { return false };
        if !node.caller.enabled.get() || node.removed {
            return false;
        }
        if !node.is_bound_to(self.core.store()) {
            self.bind_system(index);
        }
        self.schedule.nodes[index].meets_requirements(&self.core)
    }

    /// Makes later writes newer than all so far, as [`checkpoint`](Self::checkpoint) does, for a cache
    /// that is brought up to date through `&World`.
    ///
    /// After a `checkpoint`, an exclusive system sees its own later writes as changes on its next
    /// turn. After this call it does not, so reading a cache has no effect on its change filters.
    #[doc(hidden)]
    pub fn checkpoint_for_cache(&self) {
        self.advancing_for_cache(Store::advance);
    }

    /// As [`checkpoint_for_cache`](Self::checkpoint_for_cache), where `work` advances the store's tick.
    pub(crate) fn advancing_for_cache<R>(&self, work: impl FnOnce(&Store) -> R) -> R {
        let (before, output) = (self.store().now(), work(self.store()));
        if self.schedule.own_writes.get() == before {
            self.schedule.own_writes.set(self.store().now());
        }
        output
    }
}
