//! Finished jobs, kept so that the next job of the same type needs no allocation.
//!
//! A game schedules the same closures in every frame. Each type of closure has a ring of its jobs,
//! oldest first. A job is used again once nothing but the ring refers to it.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most jobs of one type that are kept, so that a burst does not hold its memory for ever.
const RING_LENGTH: usize = 256;

type Rings = BTreeMap<TypeId, VecDeque<Arc<dyn Any + Send + Sync>>>;

#[derive(Default)]
pub(crate) struct Recycler(Mutex<Rings>);

impl Recycler {
    /// The oldest job of its type, if nothing else refers to it.
    pub(crate) fn take<J: Send + Sync + 'static>(&self) -> Option<Arc<J>> {
        let mut rings = self.rings();
        let ring = rings.get_mut(&TypeId::of::<J>())?;
        if Arc::strong_count(ring.front()?) == 1 {
            return ring.pop_front()?.downcast().ok();
        }
        // Somebody may keep its handle for long, and it must not hold up those behind it.
        ring.rotate_left(1);
        None
    }

    /// Remembers a job that is about to start.
    pub(crate) fn keep<J: Send + Sync + 'static>(&self, job: &Arc<J>) {
        // loom cannot see the ordering that a reference count gives.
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

    fn rings(&self) -> MutexGuard<'_, Rings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
