//! A job's pass over a query: its rows are cut into batches, and each batch is run with its own copy
//! of the arguments.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use dotwork_jobs::{JobHandle, Simd};
use dotwork_storage::{SPAN_ROWS, Tick};

use super::args::{Duplicable, JobArgs, Local, Packed};
use super::cost::Advice;
use super::launch::Launch;
use super::parts::Parts;
use super::stages::Staged;
use crate::context::{CallerContext, SchedulingMode, StorePointer};
use crate::query::{Fetch, Matches, Query, QueryData, QueryFilter, Visit, Walk};

/// Spans in a batch, when the user does not say. It must not depend on the number of workers.
#[inline]
pub(crate) fn default_grain(spans: usize) -> usize {
    (spans / 32).clamp(1, 64)
}

/// A [`Walk`] with no lifetime.
struct OwnedWalk<F> {
    store: StorePointer,
    matches: Arc<Matches>,
    fetch: F,
    since: Tick,
    now: Tick,
    simd: Simd,
}

impl<F: Fetch> OwnedWalk<F> {
    /// # Safety
    ///
    /// Only a job that was queued through [`Launch::queue`] may call this.
    unsafe fn walk(&self) -> Walk<'_, F> {
        let Self { store, ref matches, fetch, since, now, simd } = *self;
        // SAFETY: the store outlives the job, with no structural change (QUIET).
        Walk { store: unsafe { store.get() }, matches, fetch, since, now, simd }
    }
}

/// Wraps a closure so that arguments which follow the rows are told of each one that has passed.
/// `advance` does the telling.
struct Following<V, A, P> {
    body: V,
    advance: A,
    packed: PhantomData<fn(P)>,
}

impl<D, L, V, A, P> Visit<D, L> for Following<V, A, P>
where
    D: QueryData,
    V: Visit<D, L>,
    A: Fn(&mut L, usize),
    P: Packed,
{
    const SEES_RUNS: bool = V::SEES_RUNS;

    #[inline(always)]
    unsafe fn visit(
        &self,
        local: &mut L,
        columns: <D::Fetch as Fetch>::Columns,
        rows: Range<usize>,
    ) {
        if P::COUNTS_ROWS && !V::SEES_RUNS {
            for row in rows {
                // SAFETY: passed on to the caller.
                unsafe { self.body.visit(local, columns, row..row + 1) };
                (self.advance)(local, 1);
            }
        } else {
            // SAFETY: passed on to the caller.
            unsafe { self.body.visit(local, columns, rows.clone()) };
            (self.advance)(local, rows.len());
        }
    }
}

/// A closure of a parallel job, wrapped for the arguments `P`.
#[inline(always)]
fn following<D: QueryData, P: Packed>(
    body: impl for<'j> Visit<D, P::Local<'j>> + Send + Sync,
) -> impl for<'j> Visit<D, P::Local<'j>> + Send + Sync {
    Following { body, advance: P::advance, packed: PhantomData::<fn(P)> }
}

/// How a parallel pass is cut and timed.
#[derive(Clone, Copy)]
struct Batching {
    /// Spans in a batch.
    grain: usize,
    take_sample: bool,
}

impl Batching {
    /// A query with no rows has one batch, which is empty.
    fn count(self, matches: &Matches) -> usize {
        matches.spans.div_ceil(self.grain).max(1)
    }

    fn spans(self, matches: &Matches, batch: usize) -> Range<usize> {
        batch * self.grain..matches.spans.min((batch + 1) * self.grain)
    }

    /// How many rows of a batch pass the query's filters.
    fn rows<F: Fetch>(self, walk: Walk<'_, F>, batch: usize) -> usize {
        let Walk { store, matches, since, .. } = walk;
        let pieces = matches.pieces(self.spans(matches, batch), F::WRITES_CHUNK);
        if !matches.plan.filters_rows {
            return pieces.map(|piece| piece.rows().len()).sum();
        }
        let masks = pieces.flat_map(|piece| {
            piece.spans().map(move |span| matches.plan.rows(store, piece.chunk, span, since))
        });
        masks.map(|mask| mask.count_ones() as usize).sum()
    }

    /// Visits the rows of one batch. The first is timed on behalf of all.
    ///
    /// # Safety
    ///
    /// As for [`Walk::spans`].
    #[inline]
    unsafe fn visit<D: QueryData, L>(
        self,
        walk: Walk<'_, D::Fetch>,
        batch: usize,
        body: &impl Visit<D, L>,
        local: &mut L,
    ) {
        let spans = self.spans(walk.matches, batch);
        let rows = match walk.matches.chunks.first() {
            Some(chunk) if D::Fetch::WRITES_CHUNK => chunk.rows().len(),
            _ => walk.matches.rows.min(spans.len() * SPAN_ROWS),
        };
        // SAFETY: passed on to the caller.
        let visit = || unsafe { walk.spans(spans, body, local) };
        walk.matches.cost.run(self.take_sample && batch == 0, rows, visit);
    }

    /// Runs one batch with its copy of the arguments.
    ///
    /// # Safety
    ///
    /// As for [`Walk::spans`] and [`Staged::run`].
    #[inline]
    unsafe fn run<D: QueryData, P: Packed>(
        self,
        walk: Walk<'_, D::Fetch>,
        batch: usize,
        body: &impl for<'j> Visit<D, P::Local<'j>>,
        args: &Staged<P>,
    ) {
        // SAFETY: passed on to the caller.
        unsafe {
            args.run(
                walk.store,
                batch,
                |batch| self.rows(walk, batch),
                |mut local| {
                    self.visit(walk, batch, body, &mut local);
                    local
                },
            );
        }
    }

    /// Runs all of a parallel job on this thread: in its batches, if anything could tell.
    ///
    /// # Safety
    ///
    /// As for [`Walk::all`] and [`Staged::run`].
    #[inline]
    unsafe fn run_all<D: QueryData, P: Packed, V: for<'j> Visit<D, P::Local<'j>>>(
        self,
        walk: Walk<'_, D::Fetch>,
        body: &V,
        args: &Staged<P>,
    ) {
        let untimed = Self { take_sample: false, ..self };
        // SAFETY: passed on to the caller.
        walk.matches.cost.run(self.take_sample, walk.matches.rows, || unsafe {
            if !Staged::<P>::IGNORES_BATCHES || <V as Visit<D, P::Local<'_>>>::SEES_RUNS {
                (0..self.count(walk.matches)).for_each(|it| untimed.run(walk, it, body, args));
            } else {
                args.run(
                    walk.store,
                    0,
                    |_| 0,
                    |mut local| {
                        if !walk.all_if_few(body, &mut local) {
                            walk.all(body, &mut local);
                        }
                        local
                    },
                );
            }
        });
    }
}

impl<F: Fetch, Q: QueryData<Fetch = F>, G: QueryFilter> Query<'_, Q, G> {
    fn detach(&self) -> OwnedWalk<F> {
        let Walk { fetch, since, now, simd, .. } = self.walk();
        let (store, matches) = (self.context.core.store_pointer(), Arc::clone(&self.matches));
        OwnedWalk { store, matches, fetch, since, now, simd }
    }

    #[inline]
    fn advice(&self) -> Advice {
        match self.context.core.scheduler.workers() {
            0 => Advice { is_small: true, take_sample: false },
            _ if self.matches.rows == 0 => Advice { is_small: true, take_sample: false },
            _ => self.matches.cost.advise(self.matches.rows),
        }
    }

    #[inline]
    fn batching(&self, advice: Advice) -> Batching {
        let grain = self.grain.unwrap_or_else(|| default_grain(self.matches.spans));
        Batching { grain, take_sample: advice.take_sample }
    }

    #[inline]
    fn launch<A: JobArgs>(&self, args: A) -> Launch<'_, A> {
        let mut launch = Launch::new(self.context, Some(&self.matches.plan), args);
        self.after.iter().for_each(|job| launch.also_after(job));
        launch
    }

    /// Whether a job with the arguments `A` would do nothing. Some have work even with no rows, as a
    /// container must be emptied.
    #[inline]
    fn has_no_work<A: JobArgs>(&self) -> bool {
        self.matches.rows == 0 && !A::Packed::HAS_STAGES
    }

    /// Schedules one task that visits every row. `state` is the closure, which `body` calls.
    #[inline]
    pub(super) fn schedule_serial<D, A, S, V>(self, args: A, state: S, body: V) -> JobHandle
    where
        D: QueryData<Fetch = F> + 'static,
        A: JobArgs,
        S: Send + 'static,
        V: for<'j> Visit<D, (S, Local<'j, A>)> + Send + 'static,
    {
        if self.has_no_work::<A>() {
            return self.after.unwrap_or_default();
        }
        let (mut launch, Advice { is_small, take_sample }) = (self.launch(args), self.advice());
        // SAFETY: both calls below come after the dependencies, with this query's walk.
        let work = unsafe { serial_work::<D, _, S, V>(launch.pack(1), state, body, take_sample) };
        if launch.stays_here(is_small) {
            work(self.walk());
            return JobHandle::default();
        }
        let owned = self.detach();
        launch.queue(|scheduler, after, trace| {
            // SAFETY: this is the queued job.
            scheduler.schedule(after, move || trace.run(|| work(unsafe { owned.walk() })))
        })
    }

    /// Schedules a job whose batches run on any thread.
    #[inline]
    pub(super) fn schedule_batches<D, A, V>(self, args: A, body: V) -> JobHandle
    where
        D: QueryData<Fetch = F> + 'static,
        A: JobArgs<Packed: Duplicable>,
        V: for<'j> Visit<D, Local<'j, A>> + Send + Sync + 'static,
    {
        if self.has_no_work::<A>() {
            return self.after.unwrap_or_default();
        }
        let (mut launch, advice) = (self.launch(args), self.advice());
        let (batching, body) = (self.batching(advice), following::<D, A::Packed>(body));
        let batches = batching.count(&self.matches);
        let args = launch.pack(batches);
        if launch.stays_here(advice.is_small) {
            // SAFETY: the dependencies are complete (ORDERED), and the query and the arguments are
            // consumed and conflict with no other parameter (EXCLUSIVE).
            unsafe { batching.run_all(self.walk(), &body, &args) };
            return JobHandle::default();
        }
        // SAFETY: it is queued at once, and the scheduler gives it each batch once.
        let work = unsafe { batch_work::<D, A::Packed, _>(self.detach(), batching, body, args) };
        launch.queue(|scheduler, after, trace| {
            scheduler.schedule_for(after, batches, 1, move |it| trace.run(|| work(it.start)))
        })
    }

    /// Has `run` called with the number of each batch, on any thread, and returns when all are done.
    /// `run_all` is called instead if the work stays on this thread.
    #[inline]
    fn share_out(
        &self,
        prepare: impl FnOnce(usize),
        run: impl Fn(Batching, usize) + Sync,
        run_all: impl FnOnce(Batching),
    ) {
        self.ready();
        let (CallerContext { core, caller }, advice) = (self.context, self.advice());
        let batching = self.batching(advice);
        prepare(batching.count(&self.matches));
        if caller.scheduling == SchedulingMode::Serial
            || advice.is_small && !core.scheduler.is_recording()
        {
            return run_all(batching);
        }
        let scheduler = core.scheduler.labelled(&caller.name);
        scheduler.for_each_range(batching.count(&self.matches), 1, |it| run(batching, it.start));
    }

    /// Runs batches on any thread, and returns when they are done. So `body` may borrow.
    #[inline]
    pub(super) fn run_batches<D: QueryData<Fetch = F>>(
        &mut self,
        body: &(impl Visit<D, ()> + Sync),
    ) {
        if self.matches.rows == 0 {
            return;
        }
        let (walk, no_args) = (self.walk(), Staged::none());
        self.share_out(
            |_| {},
            // SAFETY: conflicting jobs are done (ORDERED), other parameters do not conflict
            // (EXCLUSIVE), `&mut self` excludes this query's other items, and each batch comes once.
            |batching, batch| unsafe { batching.visit::<D, ()>(walk, batch, body, &mut ()) },
            // SAFETY: as above.
            |batching| unsafe { batching.run_all::<D, (), _>(walk, body, &no_args) },
        );
    }

    /// As [`run_batches`](Self::run_batches), with a value for each batch that starts as `identity`.
    /// Gives their combination, from first to last.
    pub(super) fn reduce_batches<D: QueryData<Fetch = F>, T: Clone + Send + 'static>(
        &mut self,
        identity: T,
        body: &(impl Visit<D, T> + Sync),
        combine: impl FnMut(T, T) -> T,
    ) -> T {
        let (walk, parts) = (self.walk(), self.context.core.tracker.scratch.take::<Parts<T>>());
        let run = |batching: Batching, batch: usize| {
            let mut value = parts.take(batch);
            // SAFETY: as in `run_batches`.
            unsafe { batching.visit::<D, T>(walk, batch, body, &mut value) };
            parts.put_back(batch, value);
        };
        self.share_out(
            |batches| parts.prepare(batches, |_| identity.clone()),
            run,
            |batching| (0..batching.count(walk.matches)).for_each(|batch| run(batching, batch)),
        );
        parts.reduce(combine).unwrap_or(identity)
    }
}

/// The work of a serial job.
///
/// # Safety
///
/// The result may be called only after the job's dependencies, with the walk of the job's query.
#[inline]
unsafe fn serial_work<D: QueryData, P: Packed, S, V: for<'j> Visit<D, (S, P::Local<'j>)>>(
    args: Staged<P>,
    state: S,
    body: V,
    take_sample: bool,
) -> impl FnOnce(Walk<'_, D::Fetch>) {
    move |walk| {
        let advance = |(_, local): &mut (S, P::Local<'_>), rows: usize| P::advance(local, rows);
        let body = Following { body, advance, packed: PhantomData::<fn(P)> };
        let count_rows = |_| walk.matches.count(walk.store, walk.since);
        // SAFETY: the dependencies are complete (ORDERED), and this is the only batch. The query was
        // consumed, and conflicts with no other parameter or argument (EXCLUSIVE).
        walk.matches.cost.run(take_sample, walk.matches.rows, || unsafe {
            args.run(walk.store, 0, count_rows, |local| {
                let mut local = (state, local);
                walk.all(&body, &mut local);
                local.1
            });
        });
    }
}

/// The work of a parallel job, as a function of the batch's number.
///
/// # Safety
///
/// The result may be called only by a job that was queued through [`Launch::queue`], once for each
/// batch.
unsafe fn batch_work<D: QueryData, P: Duplicable, V: for<'j> Visit<D, P::Local<'j>>>(
    owned: OwnedWalk<D::Fetch>,
    batching: Batching,
    body: V,
    args: Staged<P>,
) -> impl Fn(usize) {
    // SAFETY: this is the queued job, so its dependencies are complete (ORDERED). The query was
    // consumed and conflicts with no other parameter (EXCLUSIVE), and each span is in one batch.
    move |batch| unsafe { batching.run(owned.walk(), batch, &body, &args) }
}
