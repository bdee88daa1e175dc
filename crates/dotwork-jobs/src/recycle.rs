//! Finished jobs, kept so that the next job of the same type needs no allocation.
//!
//! A game schedules the same closures in every frame, and jobs with the same type of closure have
//! the same size. So each type has a ring of its jobs, oldest first, and a job's memory is used
//! again once nothing but the ring refers to it.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most jobs of one type that are kept, so that a burst does not hold its memory for ever.
const RING_LENGTH: usize = 256;

type JobRings = BTreeMap<TypeId, VecDeque<Arc<dyn Any + Send + Sync>>>;

#[derive(Default)]
pub(crate) struct Recycler(Mutex<JobRings>);

impl Recycler {
    /// The oldest job of its type, if nothing else refers to it.
    pub(crate) fn take<J: Send + Sync + 'static>(&self) -> Option<Arc<J>> {
        let mut rings = self.rings();
        let ring = rings.get_mut(&TypeId::of::<J>())?;
        if Arc::strong_count(ring.front()?) == 1 {
            return ring.pop_front()?.downcast().ok();
        }
        // The user may keep this job's handle for long. Send it to the back, so that it does not
        // keep the jobs behind it from being reused.
        ring.rotate_left(1);
        None
    }

    /// Remembers a job that is about to start.
    pub(crate) fn keep<J: Send + Sync + 'static>(&self, job: &Arc<J>) {
        // Reuse relies on the ordering that `Arc`'s count gives, which loom cannot see.
        if cfg!(loom) {
            return;
        }
        let mut rings = self.rings();
        let ring = rings.entry(TypeId::of::<J>()).or_default();
        let forgotten = if ring.len() == RING_LENGTH { ring.pop_back() } else { None };
        ring.push_back(job.clone());
        drop(rings);
        drop(forgotten);
    }

    /// Lets go of every job.
    pub(crate) fn clear(&self) {
        // A failed job owns a panic's payload, whose destructor must not run under a lock (JOB-3).
        let rings = mem::take(&mut *self.rings());
        drop(rings);
    }

    fn rings(&self) -> MutexGuard<'_, JobRings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
