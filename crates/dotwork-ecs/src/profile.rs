//! When each system and job ran, as plain data, and as `tracing` spans if that feature is on.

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
    /// Turns the recording of systems and jobs on or off. While it is on, small jobs are queued like
    /// the others, so that they show. It reads the clock, which `wasm32-unknown-unknown` lacks.
    pub fn set_profiling(&mut self, on: bool) {
        self.profiling = on;
        self.core.scheduler.set_recording(on);
    }

    /// Removes and returns what has been recorded.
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

/// A `tracing` span, or nothing.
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
