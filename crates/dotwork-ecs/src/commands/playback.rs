//! Playing commands back.

use std::fmt;
use std::sync::Arc;

use dotwork_storage::{Entity, Error};

use super::CommandBuffer;
use super::actions::{Action, Verb};
use super::arena::{Record, Records};
use super::barrier::BarrierPoint;
use super::buffer::Command;
use super::placeholders::Placeholders;
use super::stored::Inspect;
use crate::{BoxError, World};

/// A command that was not carried out.
#[derive(Debug)]
#[non_exhaustive]
pub struct SkippedCommand {
    /// The name of the system or hook that recorded it.
    pub origin: Arc<str>,
    /// The method that recorded it, such as `add`.
    pub command: &'static str,
    /// Why it was skipped.
    pub error: BoxError,
}

impl fmt::Display for SkippedCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` from `{}` was skipped: {}", self.command, self.origin, self.error)
    }
}

impl World {
    /// An empty command buffer, for [`play`](Self::play).
    pub fn command_buffer(&self) -> CommandBuffer {
        self.core.waiting.borrow_mut().buffer(self.core.reserve_buffer_ids(1))
    }

    /// Plays a buffer's commands now. If one panics, the rest are dropped.
    pub fn play(&mut self, buffer: CommandBuffer) {
        self.play_from(&self.host.name.clone(), buffer);
    }

    /// The commands that were skipped since the latest frame began, in order.
    pub fn skipped_commands(&self) -> &[SkippedCommand] {
        &self.skipped
    }

    /// Plays the waiting buffers whose barrier passes `is_due`, in the order of their systems.
    #[inline]
    pub(crate) fn play_waiting(&mut self, is_due: impl Fn(BarrierPoint) -> bool) {
        if self.core.waiting.get_mut().count_due(&is_due) > 0 {
            self.play_due(&is_due);
        }
    }

    fn play_due(&mut self, is_due: &dyn Fn(BarrierPoint) -> bool) {
        let mut due = self.core.waiting.get_mut().take_due(is_due);
        let start = self.start_span();
        self.synchronize();
        for waiting in &mut due {
            self.play_in_place(&waiting.origin, &mut waiting.buffer);
            self.end_step(|| waiting.origin.clone());
        }
        self.core.waiting.get_mut().recycle_played(due);
        if let Some(start) = start {
            self.end_span("commands".into(), start);
        }
    }

    pub(crate) fn play_from(&mut self, origin: &Arc<str>, mut buffer: CommandBuffer) {
        self.play_in_place(origin, &mut buffer);
        self.core.waiting.get_mut().recycle(buffer);
    }

    fn play_in_place(&mut self, origin: &Arc<str>, buffer: &mut CommandBuffer) {
        let mut made = self.core.waiting.get_mut().spare_placeholders.pop().unwrap_or_default();
        buffer.arena.play(&mut Playback { world: self, origin, made: &mut made });
        made.clear();
        self.core.waiting.get_mut().spare_placeholders.push(made);
    }
}

/// The playing of one buffer, with those of its jobs.
pub(super) struct Playback<'a> {
    pub world: &'a mut World,
    origin: &'a Arc<str>,
    pub made: &'a mut Placeholders,
}

impl Playback<'_> {
    /// Replaces the placeholders in a command's target and, if `in_values`, in its values. One that
    /// stands for nothing yet is left as it is, and is the error.
    #[inline]
    fn resolve<A: Action>(
        &mut self,
        command: &mut Command<A>,
        in_values: bool,
    ) -> Result<(), BoxError> {
        let mut unknown = None;
        let mut resolve = |entity: Entity| match entity.is_placeholder() {
            true => self.made.get(entity).unwrap_or_else(|| *unknown.get_or_insert(entity)),
            false => entity,
        };
        let target = &mut command.target;
        *target = resolve(*target);
        if in_values {
            command.action.resolve(self.world, &mut resolve)?;
        }
        unknown.map_or(Ok(()), |placeholder| Err(Error::NoSuchEntity(placeholder).into()))
    }

    /// Resolves one command and carries it out.
    #[inline]
    fn play_one<A: Action>(&mut self, mut command: Command<A>) {
        match self.resolve(&mut command, true) {
            Ok(()) => self.carry_out(command),
            Err(error) => self.skip(command.action.verb(), command.made, error),
        }
    }

    /// Carries out one command whose placeholders have been resolved.
    #[inline]
    fn carry_out<A: Action>(&mut self, Command { target, made, action }: Command<A>) {
        let verb = action.verb();
        if verb.has_target() && !self.world.contains(target) {
            return self.skip(verb, made, Error::NoSuchEntity(target).into());
        }
        match action.apply(self.world, target) {
            Ok(entity) if !made.is_null() => self.made.push(made, entity),
            Ok(_) => {}
            Err(error) => self.skip(verb, made, error),
        }
    }

    #[cold]
    fn skip(&mut self, verb: Verb, made: Entity, error: BoxError) {
        let (origin, command) = (self.origin.clone(), verb.name());
        self.world.skipped.push(SkippedCommand { origin, command, error });
        if !made.is_null() {
            self.made.push(made, Entity::NULL);
        }
    }

    /// Plays as many of the next commands as can be resolved now, in batches where they allow it.
    fn play_resolvable<A: Action>(&mut self, run: &mut Records<'_, Command<A>>, in_values: bool) {
        let mut commands = run.as_mut_slice().iter_mut();
        let stuck = commands.position(|command| self.resolve(command, in_values).is_err());
        let mut resolved = run.split_off_front(stuck.unwrap_or(run.len()));
        while let left @ 1.. = resolved.len() {
            A::apply_batch(&mut resolved, self);
            if resolved.len() == left {
                // What stopped the batch often holds for the next few as well.
                resolved.by_ref().take(SHORTEST_BATCH).for_each(|command| self.carry_out(command));
            }
        }
    }
}

/// A shorter run than this is played one command at a time, as setting a batch up would cost more.
const SHORTEST_BATCH: usize = 4;

impl<A: Action> Record for Command<A> {
    fn play(mut run: Records<'_, Self>, playback: &mut Playback<'_>) {
        if !A::HAS_BATCHES || run.len() < SHORTEST_BATCH {
            return run.for_each(|command| playback.play_one(command));
        }
        let in_values = A::holds_entities(playback.world);
        loop {
            playback.play_resolvable(&mut run, in_values);
            // This one names an entity that the batch has just made, or else one that nothing makes.
            let Some(command) = run.next() else { break };
            playback.play_one(command);
        }
    }

    fn inspect(&self, inspect: Inspect<'_>) -> Result<(), BoxError> {
        let Self { target, made, ref action } = *self;
        inspect(Command { target, made, action: action.verb() }, &|store| action.operands(store))
    }
}
