//! Takes a reading of the world after each step of a frame, to learn which system did something.

use std::mem;
use std::sync::{Arc, mpsc};

use crate::World;

/// One step of a frame, from [`World::trace_steps`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TracedStep<T> {
    /// The system that has just run, or whose commands have just been played. It is `None` for the
    /// start of a frame, when only the host has had the world.
    pub system: Option<Arc<str>>,
    /// What was read then.
    pub reading: T,
}

pub(crate) type Tracer = Box<dyn FnMut(&World, Option<Arc<str>>) + Send>;

impl World {
    /// Calls `work`, and meanwhile calls `read` at the start of each frame, after each system that
    /// runs, and after each system's commands are played. It gives the readings in order.
    ///
    /// A system's jobs are finished before the reading that follows it, so jobs of different systems
    /// do not overlap. That is slower, but changes no result.
    ///
    /// ```
    /// use dotwork_ecs::{ResMut, World};
    ///
    /// struct Gold(u32);
    ///
    /// fn earn(mut gold: ResMut<Gold>) {
    ///     gold.0 += 5;
    /// }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Gold(0));
    /// world.add_system(earn);
    /// let read = |world: &World| world.resource::<Gold>().0;
    /// let (_, steps) = world.trace_steps(read, |world| world.update(0.1));
    /// let richer = steps.iter().find(|step| step.reading > 0).unwrap();
    /// assert_eq!(richer.system.as_deref(), Some("earn"));
    /// ```
    pub fn trace_steps<T: Send + 'static, R>(
        &mut self,
        mut read: impl FnMut(&Self) -> T + Send + 'static,
        work: impl FnOnce(&mut Self) -> R,
    ) -> (R, Vec<TracedStep<T>>) {
        let (sender, steps) = mpsc::channel();
        let tracer: Tracer = Box::new(move |world, system| {
            // Nobody listens if a system has moved this world elsewhere.
            _ = sender.send(TracedStep { system, reading: read(world) });
        });
        let outer = self.tracer.replace(tracer);
        let output = self.try_finally(work, |world| drop(mem::replace(&mut world.tracer, outer)));
        (output, steps.try_iter().collect())
    }

    /// Ends a step in the middle of an exclusive system, so that [`trace_steps`](Self::trace_steps)
    /// can tell its pieces of work apart. It calls `name` only while steps are being traced.
    #[inline]
    pub fn end_step<Name: Into<Arc<str>>>(&mut self, name: impl FnOnce() -> Name) {
        if self.tracer.is_some() {
            self.take_reading(Some(name().into()));
        }
    }

    #[cold]
    pub(crate) fn take_reading(&mut self, system: Option<Arc<str>>) {
        // The reader gets the whole world, so no job may be running (QUIET).
        self.core.tracker.finish();
        if let Some(mut tracer) = self.tracer.take() {
            tracer(self, system);
            self.tracer = Some(tracer);
        }
    }
}
