//! Starts a job: on the calling thread if it is small or has nowhere else to go, and otherwise on
//! the scheduler, after the jobs that it conflicts with.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use dotwork_jobs::{JobHandle, Labelled, Simd};
use dotwork_storage::{SPAN_ROWS, Tick};

use super::args::{Duplicable, JobArgs, Packed, Packing};
use super::cost::Advice;
use crate::context::{Context, Pace, StorePointer};
use crate::profile::Trace;
use crate::query::{Fetch, Matches, Opened, Plan, QueryData, Visit, Walk};

/// Spans in a batch, when the user does not say. It must not depend on the number of workers.
#[inline]
pub(crate) fn default_grain(spans: usize) -> usize {
    (spans / 32).clamp(1, 64)
}

/// A job's place among the others.
pub(super) struct Launch<'a> {
    context: Context<'a>,
    query: Option<&'a Plan>,
    lookups: Vec<Arc<Plan>>,
    /// What it must wait for (ORDERED).
    after: Vec<JobHandle>,
}

impl<'a> Launch<'a> {
    #[inline]
    pub fn new<A: JobArgs>(
        context: Context<'a>,
        query: Option<&'a Plan>,
        args: A,
        batches: usize,
    ) -> (Self, A::Packed) {
        let mut packing = Packing { context, batches, lookups: Vec::new() };
        let packed = args.pack(&mut packing);
        let mut launch = Self { context, query, lookups: packing.lookups, after: Vec::new() };
        launch.after = context.core.tracker.conflicts(launch.plans());
        (launch, packed)
    }

    #[inline]
    fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.query.into_iter().chain(self.lookups.iter().map(|plan| &**plan))
    }

    #[inline]
    pub fn also_after(&mut self, job: &JobHandle) {
        if !job.is_complete() || job.wait().is_err() || self.context.core.scheduler.is_recording() {
            self.after.push(job.clone());
        }
    }

    /// Whether the job should run on this thread. If so, its dependencies are complete.
    #[inline]
    pub fn stays_here(&self, is_small: bool) -> bool {
        let scheduler = &self.context.core.scheduler;
        let cheaper_here =
            scheduler.workers() == 0 || is_small && self.after.iter().all(JobHandle::is_complete);
        let here =
            self.context.caller.pace == Pace::Serial || cheaper_here && !scheduler.is_recording();
        if here {
            self.after.iter().for_each(JobHandle::complete);
        }
        here
    }

    /// Has `schedule` queue the job. It is then complete before the world is lent again (QUIET).
    pub fn queue(
        self,
        schedule: impl FnOnce(Labelled<'_>, &[JobHandle], Trace) -> JobHandle,
    ) -> JobHandle {
        let Context { core, caller } = self.context;
        let trace = Trace::job(&caller.name);
        let job = schedule(core.scheduler.labelled(&caller.name), &self.after, trace);
        match caller.pace {
            Pace::Deferred => core.tracker.record(&job, self.plans()),
            Pace::Blocking | Pace::Serial => job.complete(),
        }
        job
    }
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

/// How a parallel pass is cut and timed.
#[derive(Clone, Copy)]
struct Batching {
    grain: usize,
    take_sample: bool,
}

impl Batching {
    /// Runs the batch that covers `spans`. The first is timed on behalf of all.
    ///
    /// # Safety
    ///
    /// As for [`Walk::spans`] and [`Packed::open`].
    #[inline]
    unsafe fn run<D: QueryData, P: Packed>(
        self,
        walk: Walk<'_, D::Fetch>,
        spans: Range<usize>,
        body: &impl for<'j> Visit<D, P::Local<'j>>,
        packed: &P,
    ) {
        let batch = spans.start / self.grain;
        let rows = match D::Fetch::WRITES_CHUNK {
            true => walk.matches.chunks[0].rows().len(),
            false => walk.matches.rows.min(spans.len() * SPAN_ROWS),
        };
        walk.matches.cost.run(self.take_sample && batch == 0, rows, || {
            // SAFETY: passed on to the caller.
            let mut local = unsafe { packed.open(walk.store, batch) };
            // SAFETY: passed on to the caller.
            unsafe { walk.spans(spans, body, &mut local) };
            packed.close(local, batch);
        });
    }
}

impl<F: Fetch> Opened<'_, F> {
    fn detach(&self) -> OwnedWalk<F> {
        let Walk { fetch, since, now, simd, .. } = self.walk();
        let (store, matches) = (self.context.core.store_pointer(), Arc::clone(&self.matches));
        OwnedWalk { store, matches, fetch, since, now, simd }
    }

    #[inline]
    fn advice(&self) -> Advice {
        match self.context.core.scheduler.workers() {
            0 => Advice { is_small: true, take_sample: false },
            _ => self.matches.cost.advise(self.matches.rows),
        }
    }

    #[inline]
    fn grain(&self) -> usize {
        self.grain.unwrap_or_else(|| default_grain(self.matches.spans))
    }

    /// Schedules one task that visits every row. `state` is the closure, which `body` calls.
    #[inline]
    pub(super) fn schedule_serial<D, A, S, V>(self, args: A, state: S, body: V) -> JobHandle
    where
        D: QueryData<Fetch = F> + 'static,
        A: JobArgs,
        S: Send + 'static,
        V: for<'j> Visit<D, (S, <A::Packed as Packed>::Local<'j>)> + Send + 'static,
    {
        if self.matches.rows == 0 {
            return self.after.unwrap_or_default();
        }
        let (mut launch, packed) = Launch::new(self.context, Some(&self.matches.plan), args, 1);
        self.after.iter().for_each(|job| launch.also_after(job));
        let Advice { is_small, take_sample } = self.advice();
        // SAFETY: both calls below come after the dependencies, with this query's walk.
        let work = unsafe { serial_work::<D, A::Packed, S, V>(packed, state, body, take_sample) };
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
        V: for<'j> Visit<D, <A::Packed as Packed>::Local<'j>> + Send + Sync + 'static,
    {
        if self.matches.rows == 0 {
            return self.after.unwrap_or_default();
        }
        let (spans, grain) = (self.matches.spans, self.grain());
        let (mut launch, packed) =
            Launch::new(self.context, Some(&self.matches.plan), args, spans.div_ceil(grain));
        self.after.iter().for_each(|job| launch.also_after(job));
        let Advice { is_small, take_sample } = self.advice();
        let batching = Batching { grain, take_sample };
        if launch.stays_here(is_small) {
            // SAFETY: the dependencies are complete (ORDERED), and the query and the arguments are
            // consumed and conflict with no other parameter (EXCLUSIVE).
            unsafe { run_here(self.walk(), batching, &body, &packed) };
            return JobHandle::default();
        }
        // SAFETY: it is queued at once, and the scheduler gives each span to one batch.
        let work = unsafe { batch_work::<D, A::Packed, V>(self.detach(), batching, body, packed) };
        launch.queue(|scheduler, after, trace| {
            scheduler.schedule_for(after, spans, grain, move |spans| trace.run(|| work(spans)))
        })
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
        self.ready();
        let (Context { core, caller }, walk) = (self.context, self.walk());
        let Advice { is_small, take_sample } = self.advice();
        let batching = Batching { grain: self.grain(), take_sample };
        if caller.pace == Pace::Serial || is_small && !core.scheduler.is_recording() {
            // SAFETY: conflicting jobs are done (ORDERED), other parameters do not conflict
            // (EXCLUSIVE), and `&mut self` excludes this query's other items.
            return unsafe { run_here::<D, (), _>(walk, batching, body, &()) };
        }
        let scheduler = core.scheduler.labelled(&caller.name);
        scheduler.for_each_range(walk.matches.spans, batching.grain, |spans| {
            // SAFETY: as above, and each span is in one batch.
            unsafe { batching.run::<D, ()>(walk, spans, body, &()) }
        });
    }
}

/// The work of a serial job.
///
/// # Safety
///
/// The result may be called only after the job's dependencies, with the walk of the job's query.
#[inline]
unsafe fn serial_work<D: QueryData, P: Packed, S, V: for<'j> Visit<D, (S, P::Local<'j>)>>(
    packed: P,
    state: S,
    body: V,
    take_sample: bool,
) -> impl FnOnce(Walk<'_, D::Fetch>) {
    move |walk| {
        walk.matches.cost.run(take_sample, walk.matches.rows, || {
            // SAFETY: the dependencies are complete (ORDERED), and this is the only batch.
            let mut local = (state, unsafe { packed.open(walk.store, 0) });
            // SAFETY: as above; the query was consumed, and conflicts with no other parameter or
            // argument (EXCLUSIVE).
            unsafe { walk.all(&mut Vec::new(), &body, &mut local) };
            packed.close(local.1, 0);
        });
    }
}

/// The work of a parallel job.
///
/// # Safety
///
/// The result may be called only by a job that was queued through [`Launch::queue`], with ranges
/// that do not overlap.
unsafe fn batch_work<D: QueryData, P: Duplicable, V: for<'j> Visit<D, P::Local<'j>>>(
    owned: OwnedWalk<D::Fetch>,
    batching: Batching,
    body: V,
    packed: P,
) -> impl Fn(Range<usize>) {
    // SAFETY: this is the queued job, so its dependencies are complete (ORDERED). The query was
    // consumed and conflicts with no other parameter (EXCLUSIVE), and each span is in one batch.
    move |spans| unsafe { batching.run(owned.walk(), spans, &body, &packed) }
}

/// Runs all of a parallel job on this thread: in its batches, if anything could tell.
///
/// # Safety
///
/// As for [`Walk::all`] and [`Packed::open`].
#[inline]
unsafe fn run_here<D: QueryData, P: Packed, V: for<'j> Visit<D, P::Local<'j>>>(
    walk: Walk<'_, D::Fetch>,
    batching: Batching,
    body: &V,
    packed: &P,
) {
    let (spans, untimed) = (walk.matches.spans, Batching { take_sample: false, ..batching });
    // SAFETY: passed on to the caller.
    walk.matches.cost.run(batching.take_sample, walk.matches.rows, || unsafe {
        if P::SEES_BATCHES || <V as Visit<D, P::Local<'_>>>::SEES_RUNS {
            for start in (0..spans).step_by(batching.grain) {
                untimed.run(walk, start..spans.min(start + batching.grain), body, packed);
            }
        } else {
            let mut local = packed.open(walk.store, 0);
            if !walk.all_if_few(body, &mut local) {
                walk.all(&mut Vec::new(), body, &mut local);
            }
        }
    });
}
