//! Decides where a job runs: at once on the calling thread, or on the scheduler after the jobs that
//! it conflicts with.
//!
//! Whoever schedules a job first calls [`wait_or_list_dependencies`]. If that gives a list, the job
//! goes to [`queue_single`] or [`queue_batches`] with it. Each takes the job's arguments and the
//! plan of its query, if it has one, since those two say all that the job reads and writes.

use dotwork_jobs::JobHandle;

use super::Access;
use super::args::JobArgs;
use crate::context::{CallerContext, SchedulingMode};
use crate::profile::TracingSpan;
use crate::query::QueryPlan;

/// Finds the jobs that a new one must wait for (ORDERED): those that it conflicts with, and
/// `also_after`. Gives them if the new job is to be queued.
///
/// `None` means that the caller is to do the work now, and that those jobs are complete. That is
/// chosen when there are no workers, when the work is small and need not wait, and when the
/// system's jobs must be [serial](SchedulingMode::Serial).
#[inline]
pub(super) fn wait_or_list_dependencies(
    CallerContext { core, caller }: CallerContext<'_>,
    plan: Option<&QueryPlan>,
    args: &impl JobArgs,
    also_after: &[JobHandle],
    is_small: bool,
) -> Option<Vec<JobHandle>> {
    let (tracker, is_profiling) = (&core.tracker, core.scheduler.is_recording());
    let mut after = Vec::new();
    if !(tracker.is_idle() && also_after.is_empty()) {
        after = tracker.take_list();
        for_each_access(plan, args, |access| tracker.add_conflicts(access, &mut after));
        // A job that has succeeded matters only to a profile, which shows who waited for whom.
        let matters = |job: &&JobHandle| !job.is_complete() || job.wait().is_err() || is_profiling;
        after.extend(also_after.iter().filter(matters).cloned());
    }
    let is_cheaper_here =
        core.scheduler.workers() == 0 || is_small && after.iter().all(JobHandle::is_complete);
    // A profile lists only the jobs that the scheduler has seen.
    if caller.scheduling == SchedulingMode::Serial || is_cheaper_here && !is_profiling {
        after.iter().for_each(JobHandle::complete);
        tracker.return_list(after);
        return None;
    }
    Some(after)
}

/// Queues a job that is one call of `work`. It is complete, and `work` has been dropped, before the
/// world is next lent (QUIET).
pub(super) fn queue_single(
    context: CallerContext<'_>,
    plan: Option<&QueryPlan>,
    args: impl JobArgs,
    after: Vec<JobHandle>,
    work: impl FnOnce() + Send + 'static,
) -> JobHandle {
    let name = &context.caller.name;
    let (scheduler, span) = (context.core.scheduler.labelled(name), TracingSpan::job(name));
    let job = scheduler.schedule(&after, move || span.run(work));
    track(context, plan, args, after, job)
}

/// As [`queue_single`], for a job that calls `work` once with each number below `batches`, on any
/// threads.
pub(super) fn queue_batches(
    context: CallerContext<'_>,
    plan: Option<&QueryPlan>,
    args: impl JobArgs,
    after: Vec<JobHandle>,
    batches: usize,
    work: impl Fn(usize) + Send + Sync + 'static,
) -> JobHandle {
    let name = &context.caller.name;
    let (scheduler, span) = (context.core.scheduler.labelled(name), TracingSpan::job(name));
    let job = scheduler.schedule_for(&after, batches, 1, move |one| span.run(|| work(one.start)));
    track(context, plan, args, after, job)
}

/// Makes sure that whatever conflicts with a job that has just been queued will wait for it.
/// Outside a system nothing else would finish the job, so it is finished here.
fn track(
    CallerContext { core, caller }: CallerContext<'_>,
    plan: Option<&QueryPlan>,
    mut args: impl JobArgs,
    after: Vec<JobHandle>,
    job: JobHandle,
) -> JobHandle {
    core.tracker.return_list(after);
    match caller.scheduling {
        SchedulingMode::Deferred => {
            core.tracker.add_job(&job);
            for_each_access(plan, &args, |access| core.tracker.add_user(&job, access));
            args.lent_to(&job);
        }
        SchedulingMode::Blocking | SchedulingMode::Serial => job.complete(),
    }
    job
}

#[inline]
fn for_each_access(plan: Option<&QueryPlan>, args: &impl JobArgs, mut visit: impl FnMut(Access)) {
    plan.into_iter().flat_map(Access::of_plan).for_each(&mut visit);
    args.accesses(&mut visit);
}
