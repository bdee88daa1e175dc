//! Takes a reading of the world after each system of a frame, to learn which system did something.
//! The sync test and the search for a value's last change are built on this.

use std::mem;
use std::sync::{Arc, mpsc};

use crate::World;

/// A reading from [`World::trace_steps`], and the system that it followed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TracedStep<T> {
    /// The system that has just run, or whose commands have just been played. It is `None` for the
    /// start of a frame, when only the host has had the world.
    pub system: Option<Arc<str>>,
    /// What was read then.
    pub reading: T,
}

/// Takes one reading. It is given the name of the system that has just run.
pub(crate) type Tracer = Box<dyn FnMut(&World, Option<Arc<str>>) + Send>;

impl World {
    /// Finds out which system changes something. It calls `work`, which should run frames, and
    /// gives its result with a list of readings. A reading is what `read` returns at the start of
    /// each frame, after each system that runs, and after each system's commands are played.
    ///
    /// A system's jobs are finished before the reading that follows it, so jobs of different systems
    /// do not overlap. That is slower, but changes no result.
    ///
    /// ```
    /// use dotwork::prelude::*;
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
            // The receiver is gone if a system swapped this world for another, and it has outlived
            // the call.
            _ = sender.send(TracedStep { system, reading: read(world) });
        });
        let outer = self.tracer.replace(tracer);
        let output = self.try_finally(work, |world| drop(mem::replace(&mut world.tracer, outer)));
        (output, steps.try_iter().collect())
    }

    /// Takes a reading for [`trace_steps`](Self::trace_steps) in the middle of an exclusive system.
    /// The behaviour layer runs many scripts in one system, and uses this to name the one at fault.
    /// `name` is called only while steps are being traced.
    #[inline]
    #[doc(hidden)]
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
