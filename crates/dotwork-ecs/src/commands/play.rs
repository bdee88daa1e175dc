//! The world's methods that play command buffers: on request, and at a barrier.

use std::mem;
use std::sync::Arc;

use super::barrier::BarrierPoint;
use super::buffer::CommandBuffer;
use super::command::SkippedCommand;
use super::playback::PlaybackContext;
use crate::World;

impl World {
    /// An empty command buffer, to fill and then give to [`play`](Self::play). It does not borrow
    /// the world, so it can record changes while a query is in use.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([Health(0), Health(5)]);
    /// let mut commands = world.command_buffer();
    /// for (unit, health) in &world.query::<(Entity, &Health)>() {
    ///     if health.0 == 0 {
    ///         commands.destroy(unit);
    ///     }
    /// }
    /// world.play(commands);
    /// assert_eq!(world.entity_count(), 1);
    /// ```
    pub fn command_buffer(&self) -> CommandBuffer {
        self.core.waiting.borrow_mut().buffer(self.core.reserve_buffer_ids(1))
    }

    /// Carries out a buffer's commands now, in order. If one panics, the later ones are dropped.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let mut commands = world.command_buffer();
    /// commands.spawn(LocalTransform::IDENTITY);
    /// assert_eq!(world.entity_count(), 0);
    /// world.play(commands);
    /// assert_eq!(world.entity_count(), 1);
    /// ```
    pub fn play(&mut self, buffer: CommandBuffer) {
        self.play_from(&self.host.name.clone(), buffer);
    }

    /// The commands that were skipped since the latest frame began, in order.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let rat = world.spawn(());
    /// world.run(move |mut commands: Commands| {
    ///     commands.destroy(rat);
    ///     commands.add(rat, Disabled); // Too late: the rat is gone by then.
    /// });
    /// assert_eq!(world.skipped_commands()[0].command, "add");
    /// ```
    pub fn skipped_commands(&self) -> &[SkippedCommand] {
        &self.skipped
    }

    /// Takes the [`skipped_commands`](Self::skipped_commands), so that each is handled once.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// world.run(|mut commands: Commands| commands.destroy(Entity::NULL));
    /// assert_eq!(world.take_skipped_commands().len(), 1);
    /// assert!(world.skipped_commands().is_empty());
    /// ```
    pub fn take_skipped_commands(&mut self) -> Vec<SkippedCommand> {
        mem::take(&mut self.skipped)
    }

    /// Plays the waiting buffers whose barrier passes `is_due`, in the order of their systems.
    #[inline]
    pub(crate) fn play_waiting(&mut self, is_due: impl Fn(BarrierPoint) -> bool) {
        if self.core.waiting.get_mut().count_due(&is_due) > 0 {
            self.play_due(&is_due);
        }
    }

    /// The part of a barrier that is not inlined. It first finishes all jobs, since they may be
    /// reading the rows that the commands will move, or still recording commands.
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

    /// Plays a buffer that `origin` recorded, and keeps its memory for another use.
    pub(crate) fn play_from(&mut self, origin: &Arc<str>, mut buffer: CommandBuffer) {
        self.play_in_place(origin, &mut buffer);
        self.core.waiting.get_mut().recycle(buffer);
    }

    fn play_in_place(&mut self, origin: &Arc<str>, buffer: &mut CommandBuffer) {
        let mut made = self.core.waiting.get_mut().spare_placeholders.pop().unwrap_or_default();
        buffer.arena.play(&mut PlaybackContext { world: self, origin, made: &mut made });
        made.clear();
        self.core.waiting.get_mut().spare_placeholders.push(made);
    }
}
