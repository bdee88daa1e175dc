//! Schedulers of every kind, and ways to force an interleaving.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use dotwork_jobs::{Executor, ExecutorTask, JobHandle, Scheduler};

/// An executor that claims two threads and does as it likes with each task.
struct Host<F>(F);

impl<F: Fn(ExecutorTask) + Send + Sync + 'static> Executor for Host<F> {
    fn workers(&self) -> usize {
        2
    }

    fn execute(&self, task: ExecutorTask) {
        self.0(task);
    }
}

pub fn hosted(execute: impl Fn(ExecutorTask) + Send + Sync + 'static) -> Scheduler {
    Scheduler::with_executor(Host(execute))
}

/// A scheduler whose jobs run only when they are waited for.
pub fn lazy() -> Scheduler {
    hosted(drop)
}

fn host_thread() -> impl Fn(ExecutorTask) + Send + Sync {
    let (sender, tasks) = mpsc::channel::<ExecutorTask>();
    thread::spawn(move || tasks.into_iter().for_each(ExecutorTask::run));
    move |task| sender.send(task).unwrap()
}

/// Holds tasks back, then runs three at once, the newest first.
fn delaying() -> Scheduler {
    let (held, pass_on) = (Mutex::new(Vec::new()), host_thread());
    hosted(move |task| {
        let mut held = held.lock().unwrap();
        held.push(task);
        if held.len() == 3 {
            held.drain(..).rev().for_each(&pass_on);
        }
    })
}

fn erratic() -> Scheduler {
    let (calls, pass_on) = (Counter::default(), host_thread());
    hosted(move |task| match calls.add() % 4 {
        0 => task.run(),
        1 => drop(task),
        2 => pass_on(task),
        _ => resume_unwind(Box::new("the host's pool is full")),
    })
}

/// Runs `test` with 0, 1, 2 and 8 workers, and with good and hostile executors.
pub fn on_every_scheduler(test: fn(&Scheduler)) {
    let kinds: [(&str, fn() -> Scheduler); 9] = [
        ("no workers", Scheduler::default),
        ("1 worker", || Scheduler::with_workers(1)),
        ("2 workers", || Scheduler::with_workers(2)),
        ("8 workers", || Scheduler::with_workers(8)),
        ("a host thread", || hosted(host_thread())),
        ("an inlining host", || hosted(ExecutorTask::run)),
        ("a dropping host", lazy),
        ("a delaying host", delaying),
        ("an erratic host", erratic),
    ];
    for (name, make) in kinds {
        without_hanging(name, move || test(&make()));
    }
}

/// Turns a deadlock into a failure. The thread carries `name`, which a failed assertion prints.
pub fn without_hanging(name: &str, test: impl FnOnce() + Send + 'static) {
    let (running, ended) = mpsc::channel::<()>();
    let run = move || {
        let _running = running;
        test();
    };
    let thread = thread::Builder::new().name(name.to_owned()).spawn(run).unwrap();
    let outcome = ended.recv_timeout(Duration::from_secs(120));
    assert_eq!(outcome, Err(RecvTimeoutError::Disconnected), "hangs with {name}");
    thread.join().unwrap_or_else(|payload| resume_unwind(payload));
}

/// Relaxed throughout, so that it lends the scheduler no ordering.
#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicUsize>);

impl Counter {
    /// Returns the count before.
    pub fn add(&self) -> usize {
        self.0.fetch_add(1, Ordering::Relaxed)
    }

    pub fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    pub fn wait_for(&self, count: usize) {
        poll(|| self.get() >= count);
    }

    /// Returns once `threads` threads have called it.
    pub fn meet(&self, threads: usize) {
        self.add();
        self.wait_for(threads);
    }

    pub fn adder(&self) -> impl FnOnce() + Send + 'static + use<> {
        let counter = self.clone();
        move || _ = counter.add()
    }

    pub fn on_drop(&self) -> OnDrop<impl FnOnce() + Send + Sync + use<>> {
        let counter = self.clone();
        OnDrop::new(move || _ = counter.add())
    }
}

pub struct OnDrop<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> OnDrop<F> {
    pub fn new(action: F) -> Self {
        Self(Some(action))
    }

    /// Makes a closure capture the value.
    pub fn keep(&self) {}
}

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0.take().unwrap()();
    }
}

/// Waits without helping.
pub fn poll(condition: impl Fn() -> bool) {
    while !condition() {
        thread::sleep(Duration::from_micros(50));
    }
}

/// Long enough for an idle thread to stop spinning and sleep.
pub fn let_threads_park() {
    thread::sleep(Duration::from_millis(20));
}

/// A job that a worker is running, and which ends when the counter is raised.
pub fn occupy_worker(scheduler: &Scheduler) -> (JobHandle, Counter) {
    let gate = Counter::default();
    let inside = gate.clone();
    let job = scheduler.schedule(&[], move || inside.meet(2));
    gate.wait_for(1);
    (job, gate)
}

/// Panics without the hook's report.
pub fn fail(message: &str) -> ! {
    resume_unwind(Box::new(message.to_owned()))
}

pub fn message_of<R>(panics: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(panics)).err().expect("it did not panic");
    *payload.downcast().unwrap()
}
