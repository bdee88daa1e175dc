//! Lookups as arguments, in two ways. A job can use a lookup directly, and a parallel job can if
//! the lookup only reads. To write other entities, a parallel job sends values through
//! [`Lookup::defer`], and one thread applies them when the last batch has ended.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::sync::Arc;
use std::{fmt, ptr};

use dotwork_jobs::JobHandle;
use dotwork_storage::{ChunkId, Entity, Location, Locator, Store, Tick};

use super::{Access, Duplicable, JobArgs, JobBatch, PackContext, Packed, Sealed};
use crate::job::parts::BatchParts;
use crate::query::{LookupBorrow, LookupState};
use crate::{Lookup, QueryData, QueryFilter, ReadOnlyData};

/// A packed [`Lookup`].
pub struct PackedLookup<D: QueryData, F> {
    state: LookupState<D::Fetch, F>,
    since: Tick,
    now: Tick,
    data: PhantomData<fn(D) -> D>,
}

impl<D: QueryData + 'static, F: QueryFilter> Packed for PackedLookup<D, F> {
    type Local<'j> = Lookup<'j, D, F>;

    #[inline]
    unsafe fn open<'j>(&'j self, store: &'j Store, _: &JobBatch) -> Lookup<'j, D, F> {
        let Self { ref state, since, now, .. } = *self;
        Lookup::new(LookupBorrow { state, store, since, now, conflicts: None })
    }
}

// SAFETY: the data is read-only.
unsafe impl<D: ReadOnlyData + 'static, F: QueryFilter> Duplicable for PackedLookup<D, F> {}

/// Implements `JobArgs` for one way of passing a lookup. `$lent` runs if the system keeps a lookup
/// that may write.
macro_rules! lookup_args {
    ($argument:ty, D: $data:ident $(, when lent: $lent:ident)?) => {
        impl<D: $data, F: QueryFilter> Sealed for $argument {}

        impl<D: $data, F: QueryFilter> JobArgs for $argument {
            type Packed = PackedLookup<D::Static, F>;

            fn pack(&mut self, job: PackContext<'_>) -> Self::Packed {
                let LookupBorrow { state, store, since, now, .. } = self.borrow;
                assert!(
                    ptr::eq(store, job.context.core.store()),
                    "a job was given a lookup of another world; copy the data that it needs instead"
                );
                PackedLookup { state: state.clone(), since, now, data: PhantomData }
            }

            fn accesses(&self, visit: &mut impl FnMut(Access)) {
                Access::of_plan(&self.borrow.state.plan).for_each(visit);
            }

            $(fn lent_to(&mut self, job: &JobHandle) {
                $lent(self, job);
            })?
        }
    };
}

lookup_args!(Lookup<'_, D, F>, D: QueryData);
lookup_args!(&Lookup<'_, D, F>, D: ReadOnlyData);
lookup_args!(&mut Lookup<'_, D, F>, D: QueryData, when lent: wait_before_next_use);

fn wait_before_next_use<D: QueryData, F: QueryFilter>(
    lookup: &mut Lookup<'_, D, F>,
    job: &JobHandle,
) {
    let pending = &lookup.borrow.state.conflicts;
    pending.add(job);
    lookup.borrow.conflicts = Some(pending);
}

impl<'w, D: QueryData, F: QueryFilter> Lookup<'w, D, F> {
    /// An argument with which a parallel job changes other entities, as when it deals damage.
    ///
    /// The job sends values to entities through an [`Outbox`]. When its last batch has ended,
    /// `apply` is called on one thread with each target's data and value, in the order of the rows
    /// that sent them. A value is dropped if its target is dead or does not match the lookup.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(f32);
    ///
    /// #[derive(Component)]
    /// struct Attack(Entity, f32);
    ///
    /// fn strike(attackers: Query<&Attack>, mut healths: Lookup<&mut Health>) {
    ///     let damage = healths.defer(|health, amount: f32| health.0 -= amount);
    ///     attackers.with(damage).schedule_parallel(|attack, damage| damage.send(attack.0, attack.1));
    /// }
    ///
    /// let mut world = World::new();
    /// let boss = world.spawn(Health(100.0));
    /// world.spawn_batch((0..30).map(|_| Attack(boss, 2.0)));
    /// world.add_system(strike).update(0.1).unwrap();
    /// assert_eq!(world.get::<Health>(boss).unwrap().0, 40.0);
    /// ```
    pub fn defer<V, A>(&mut self, apply: A) -> Deferred<'_, 'w, D, F, V, A>
    where
        V: Send + 'static,
        A: Fn(D::Item<'_>, V) + Send + Sync + 'static,
    {
        Deferred { lookup: self, apply: Some(apply), value: PhantomData }
    }
}

/// A job's argument, from [`Lookup::defer`], which has an example.
#[must_use = "nothing is written until a job is given this"]
pub struct Deferred<'a, 'w, D: QueryData, F: QueryFilter, V, A> {
    lookup: &'a mut Lookup<'w, D, F>,
    /// `None` once the argument has been packed.
    apply: Option<A>,
    value: PhantomData<fn(V) -> V>,
}

impl<D: QueryData, F: QueryFilter, V, A> fmt::Debug for Deferred<'_, '_, D, F, V, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Deferred").field(&self.lookup).finish()
    }
}

/// The values that one batch of a job has sent to other entities. [`Lookup::defer`] has an example.
#[derive(Debug)]
pub struct Outbox<'j, V> {
    entities: Locator<'j>,
    lists: OutboxLists<V>,
}

/// How many targets are located at a time. In a tight loop of such lookups, the waits for memory
/// overlap.
const LOOKUPS_AT_ONCE: usize = 64;

/// The memory of an outbox, which serves again in later frames.
#[derive(Debug)]
struct OutboxLists<V> {
    /// The latest values, whose targets have not been located yet.
    unlocated: Vec<(Entity, V)>,
    located: Vec<LocatedValue<V>>,
}

/// A value, and where its target is. No entity moves while a job runs (QUIET), so the batches can
/// find the targets in parallel, and leave less for the one thread that applies the values.
#[derive(Debug)]
struct LocatedValue<V> {
    chunk: ChunkId,
    row: u32,
    value: V,
}

impl<V> Outbox<'_, V> {
    /// Has `value` applied to `target` when the job ends.
    #[inline]
    pub fn send(&mut self, target: Entity, value: V) {
        self.entities.prefetch(target);
        self.lists.unlocated.push((target, value));
        if self.lists.unlocated.len() == LOOKUPS_AT_ONCE {
            self.find_targets();
        }
    }

    #[inline(never)]
    fn find_targets(&mut self) {
        let (entities, OutboxLists { unlocated, located }) = (self.entities, &mut self.lists);
        located.extend(unlocated.drain(..).filter_map(|(target, value)| {
            let Location { chunk, row } = entities.locate(target)?;
            Some(LocatedValue { chunk, row: row as u32, value })
        }));
    }
}

impl<D: QueryData, F: QueryFilter, V, A> Sealed for Deferred<'_, '_, D, F, V, A> {}

impl<D: QueryData, F: QueryFilter, V, A> JobArgs for Deferred<'_, '_, D, F, V, A>
where
    V: Send + 'static,
    A: Fn(D::Item<'_>, V) + Send + Sync + 'static,
{
    type Packed = PackedDeferred<D::Static, F, V, A>;

    fn pack(&mut self, job: PackContext<'_>) -> Self::Packed {
        PackedDeferred {
            lookup: self.lookup.pack(job),
            apply: self.apply.take().expect("an argument is packed once"),
            outboxes: job.context.core.tracker.scratch.take(),
        }
    }

    fn accesses(&self, visit: &mut impl FnMut(Access)) {
        self.lookup.accesses(visit);
    }

    fn lent_to(&mut self, job: &JobHandle) {
        wait_before_next_use(self.lookup, job);
    }
}

/// A packed [`Deferred`].
pub struct PackedDeferred<D: QueryData, F, V, A> {
    lookup: PackedLookup<D, F>,
    apply: A,
    outboxes: Arc<BatchParts<OutboxLists<V>>>,
}

impl<D: QueryData + 'static, F: QueryFilter, V, A> Packed for PackedDeferred<D, F, V, A>
where
    V: Send + 'static,
    A: Fn(D::Item<'_>, V) + Send + Sync + 'static,
{
    type Local<'j> = Outbox<'j, V>;

    const HAS_STAGES: bool = true;

    unsafe fn begin(&self, batches: usize, _rows: usize) {
        let empty = || OutboxLists { unlocated: Vec::new(), located: Vec::new() };
        self.outboxes.prepare(batches, |used| used.unwrap_or_else(empty));
    }

    unsafe fn open<'j>(&'j self, store: &'j Store, batch: &JobBatch) -> Outbox<'j, V> {
        Outbox { entities: store.entity_table().locator(), lists: self.outboxes.take(batch.index) }
    }

    fn close(&self, mut outbox: Outbox<'_, V>, batch: usize) {
        outbox.find_targets();
        self.outboxes.put_back(batch, outbox.lists);
    }

    unsafe fn finish(&self, store: &Store) {
        // SAFETY: the job has the lookup's data (ORDERED), and this is its only copy of the lookup.
        let lookup = unsafe { self.lookup.open(store, &JobBatch { index: 0, rows: 0..0 }) };
        self.outboxes.join(|outboxes| {
            for OutboxLists { located, .. } in outboxes {
                for LocatedValue { chunk, row, value } in located.drain(..) {
                    let at = Location { chunk, row: row as usize };
                    // SAFETY: an outbox of this job found the row in this store, which has had no
                    // structural change since (QUIET). `apply` cannot keep the item past its call.
                    if let Some(item) = unsafe { lookup.item_at(at) } {
                        (self.apply)(item, value);
                    }
                }
            }
        });
    }
}

// SAFETY: each batch owns its outbox, and none touches the lookup.
unsafe impl<D: QueryData + 'static, F: QueryFilter, V, A> Duplicable for PackedDeferred<D, F, V, A>
where
    V: Send + 'static,
    A: Fn(D::Item<'_>, V) + Send + Sync + 'static,
{
}
