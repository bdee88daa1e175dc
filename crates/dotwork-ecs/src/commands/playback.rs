//! Playing commands back.

use std::fmt;
use std::sync::Arc;

use dotwork_storage::{Entity, Error, FastMap};

use super::CommandBuffer;
use super::barrier::Point;
use super::buffer::Command;
use crate::{BoxError, World};

/// A system's commands, until their barrier.
pub(crate) struct Waiting {
    pub point: Point,
    pub origin: Arc<str>,
    pub buffer: CommandBuffer,
}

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
        CommandBuffer::new(self.core.reserve_buffer_ids(1))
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
    pub(crate) fn play_waiting(&mut self, is_due: impl Fn(Point) -> bool) {
        if self.core.waiting.get_mut().iter().any(|waiting| is_due(waiting.point)) {
            self.play_due(&is_due);
        }
    }

    fn play_due(&mut self, is_due: &dyn Fn(Point) -> bool) {
        let due = self.core.waiting.get_mut().extract_if(.., |waiting| is_due(waiting.point));
        let due: Vec<Waiting> = due.collect();
        let start = self.start_span();
        self.core.tracker.finish();
        for Waiting { origin, buffer, .. } in due {
            self.play_from(&origin, buffer);
        }
        if let Some(start) = start {
            self.end_span("commands".into(), start);
        }
    }

    pub(crate) fn play_from(&mut self, origin: &Arc<str>, buffer: CommandBuffer) {
        let (mut commands, mut made) = (Vec::new(), FastMap::default());
        buffer.into_commands(&mut commands);
        for command in commands {
            let (verb, placeholder) = (command.action.verb(), command.made);
            let entity = self.carry_out(command, &made).unwrap_or_else(|error| {
                let (origin, command) = (origin.clone(), verb.name());
                self.skipped.push(SkippedCommand { origin, command, error });
                Entity::NULL
            });
            if !placeholder.is_null() {
                made.insert(placeholder, entity);
            }
        }
    }

    fn carry_out(
        &mut self,
        Command { target, mut action, .. }: Command,
        made: &FastMap<Entity, Entity>,
    ) -> Result<Entity, BoxError> {
        let mut foreign = None;
        let mut resolve = |entity: Entity| match entity.is_placeholder() {
            true => made.get(&entity).copied().unwrap_or_else(|| *foreign.get_or_insert(entity)),
            false => entity,
        };
        let target = resolve(target);
        action.resolve(self, &mut resolve)?;
        if let Some(placeholder) = foreign {
            return Err(Error::NoSuchEntity(placeholder).into());
        }
        if action.verb().has_target() {
            self.store().locate(target)?;
        }
        action.apply(self, target)
    }
}
