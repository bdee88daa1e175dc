//! Runs Dotwork's jobs on Bevy's threads, so that the two engines do not compete for the cores.

use bevy_tasks::{ComputeTaskPool, TaskPool};
use dotwork::jobs::{Executor, ExecutorTask, Scheduler};

struct BevyPool(&'static ComputeTaskPool);

impl Executor for BevyPool {
    fn workers(&self) -> usize {
        self.0.thread_num()
    }

    fn execute(&self, task: ExecutorTask) {
        self.0.spawn(async move { task.run() }).detach();
    }
}

/// A scheduler on Bevy's compute pool. Call it once `TaskPoolPlugin` has had its chance to size that.
pub(crate) fn scheduler() -> Scheduler {
    Scheduler::with_executor(BevyPool(ComputeTaskPool::get_or_init(TaskPool::default)))
}
