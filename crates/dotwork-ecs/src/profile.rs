//! When each system and job ran. Unity's counterpart is the profiler.
//!
//! There are two independent outputs. While profiling is on, the world records plain data for
//! [`World::take_profile`]. With the `tracing` feature, each system and job also runs inside a
//! `tracing` span.

use std::mem;
use std::sync::Arc;
use std::time::Instant;

use dotwork_jobs::JobRecord;

use crate::World;

/// What ran while profiling was on, from [`World::take_profile`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// Each update of a system, and each playback of commands, in the order in which they ended.
    pub systems: Vec<SystemSpan>,
    /// Each job, labelled with its system's name, and the jobs that it waited for.
    pub jobs: Vec<JobRecord>,
}

/// The time that the calling thread spent in one system.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SystemSpan {
    /// The system's name.
    pub name: Arc<str>,
    /// The frame's number.
    pub frame: u64,
    /// When it began.
    pub start: Instant,
    /// When it returned. Its jobs may go on.
    pub end: Instant,
}

impl World {
    /// Turns the recording of systems and jobs on or off. While it is on, small jobs that would run
    /// in place are scheduled like the others, so that they are recorded too. It reads the clock,
    /// which `wasm32-unknown-unknown` lacks.
    pub fn set_profiling(&mut self, on: bool) {
        self.profiling = on;
        self.core.scheduler.set_recording(on);
    }

    /// Removes and returns what has been recorded.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// fn find_paths() {}
    ///
    /// let mut world = World::new();
    /// world.set_profiling(true);
    /// world.add_system(find_paths).update(0.1).unwrap();
    /// let profile = world.take_profile();
    /// let slowest = profile.systems.iter().max_by_key(|span| span.end - span.start).unwrap();
    /// assert_eq!(&*slowest.name, "find_paths");
    /// ```
    pub fn take_profile(&mut self) -> Profile {
        Profile { systems: mem::take(&mut self.spans), jobs: self.core.scheduler.take_records() }
    }

    #[inline]
    pub(crate) fn start_span(&self) -> Option<Instant> {
        self.profiling.then(Instant::now)
    }

    #[cold]
    pub(crate) fn end_span(&mut self, name: Arc<str>, start: Instant) {
        let frame = self.time().frame();
        self.spans.push(SystemSpan { name, frame, start, end: Instant::now() });
    }
}

/// A `tracing` span. Without that feature it is empty and costs nothing.
pub(crate) struct TracingSpan(#[cfg(feature = "tracing")] tracing::Span);

#[cfg(feature = "tracing")]
impl TracingSpan {
    pub fn system(name: &str) -> Self {
        Self(tracing::info_span!("system", name))
    }

    pub fn job(system: &str) -> Self {
        Self(tracing::info_span!("job", system))
    }

    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        self.0.in_scope(work)
    }
}

#[cfg(not(feature = "tracing"))]
impl TracingSpan {
    #[inline(always)]
    pub fn system(_name: &str) -> Self {
        Self()
    }

    #[inline(always)]
    pub fn job(_system: &str) -> Self {
        Self()
    }

    #[inline(always)]
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        work()
    }
}
