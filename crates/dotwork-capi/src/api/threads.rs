//! The host's own thread pool.

use std::ffi::c_void;

use dotwork::jobs::{Executor, ExecutorTask};

use crate::boundary::error::{ApiError, Result};
use crate::boundary::pointers::UserPointer;

/// A request for a thread's time. It owns no work, so no result depends on when or whether it runs.
pub struct dw_task(ExecutorTask);

/// Lends a world the host's threads. Both functions may be called on any thread, several at once.
#[repr(C)]
pub struct dw_executor {
    /// Takes a task, which must later be given once to `dw_task_run` or `dw_task_discard`, also if
    /// its world has been destroyed by then. It must not wait for another thread to do that.
    pub execute: Option<unsafe extern "C" fn(task: *mut dw_task, user: *mut c_void)>,
    /// Null, or called once when the world and all its tasks are gone, so that `user` may be freed.
    pub release: Option<unsafe extern "C" fn(user: *mut c_void)>,
    pub user: *mut c_void,
}

pub(super) struct HostThreads {
    workers: usize,
    execute: unsafe extern "C" fn(*mut dw_task, *mut c_void),
    release: Option<unsafe extern "C" fn(*mut c_void)>,
    user: UserPointer,
}

impl HostThreads {
    /// Needs POINTERS, until the result is dropped.
    pub(super) unsafe fn new(executor: &dw_executor, workers: usize) -> Result<Self> {
        let execute = executor.execute.ok_or_else(|| ApiError::null("execute"))?;
        Ok(Self { workers, execute, release: executor.release, user: UserPointer(executor.user) })
    }
}

impl Executor for HostThreads {
    fn workers(&self) -> usize {
        self.workers
    }

    fn execute(&self, task: ExecutorTask) {
        // SAFETY: POINTERS, as promised to `new`.
        unsafe { (self.execute)(Box::into_raw(Box::new(dw_task(task))), self.user.0) }
    }
}

impl Drop for HostThreads {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: POINTERS, as promised to `new`.
            unsafe { release(self.user.0) }
        }
    }
}

/// Does the work that is waiting, on the calling thread, and frees the task. Null is left alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_task_run(task: *mut dw_task) {
    if !task.is_null() {
        // SAFETY: POINTERS; `execute` made it from a box. Running a task never unwinds.
        unsafe { Box::from_raw(task) }.0.run();
    }
}

/// Frees a task without running it. The thread that waits for the work does it instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_task_discard(task: *mut dw_task) {
    if !task.is_null() {
        // SAFETY: POINTERS; `execute` made it from a box.
        drop(unsafe { Box::from_raw(task) });
    }
}

/// Whether the task, such as reading a scene, may keep its thread for many frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_task_is_background(task: *const dw_task) -> bool {
    // SAFETY: POINTERS.
    unsafe { task.as_ref() }.is_some_and(|task| task.0.is_background())
}
