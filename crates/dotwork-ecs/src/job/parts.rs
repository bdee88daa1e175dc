//! What the batches of one parallel job write, kept apart until the job ends.
//!
//! Each batch has a part of its own, under the batch's number. Batches are numbered in the order of
//! the query's rows, so the order of the parts does not depend on which thread ran which. The lock
//! only guards handing a part out and taking it back.

use std::sync::Mutex;

use super::lock;

/// One `P` for each batch of a job.
pub(super) struct BatchParts<P>(Mutex<PartLists<P>>);

struct PartLists<P> {
    /// By batch. A part is missing while its batch runs.
    by_batch: Vec<Option<P>>,
    /// The parts without their `Option`s, while they are being joined.
    joined: Vec<P>,
    /// The parts of the last job, in reverse order. So each batch pops the memory that it had in
    /// the previous frame, which is likely to be the right size.
    spare: Vec<P>,
}

impl<P> Default for BatchParts<P> {
    fn default() -> Self {
        Self(Mutex::new(PartLists { by_batch: Vec::new(), joined: Vec::new(), spare: Vec::new() }))
    }
}

impl<P> BatchParts<P> {
    /// Has `make` give each batch an empty part, from a used one if there is any.
    pub fn prepare(&self, batches: usize, make: impl Fn(Option<P>) -> P) {
        let PartLists { by_batch, joined, spare } = &mut *lock(&self.0);
        // A job that panicked has left its parts behind.
        by_batch.clear();
        joined.clear();
        by_batch.extend((0..batches).map(|_| Some(make(spare.pop()))));
    }

    pub fn take(&self, batch: usize) -> P {
        lock(&self.0).by_batch[batch].take().expect("a batch is opened once")
    }

    pub fn put_back(&self, batch: usize, part: P) {
        lock(&self.0).by_batch[batch] = Some(part);
    }

    /// Folds the parts from first to last.
    pub fn reduce(&self, combine: impl FnMut(P, P) -> P) -> Option<P> {
        lock(&self.0).by_batch.drain(..).flatten().reduce(combine)
    }

    /// Gives `join` all the parts in order, and then keeps them for the next job.
    pub fn join(&self, join: impl FnOnce(&mut [P])) {
        let PartLists { by_batch, joined, spare } = &mut *lock(&self.0);
        joined.extend(by_batch.drain(..).flatten());
        join(joined);
        spare.extend(joined.drain(..).rev());
    }
}
