//! Components and tools that the tests share.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::{mem, thread};

use dotwork_ecs::*;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Health(pub u32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Armor(pub u32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Enemy;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(enableable)]
pub struct Shield(pub u32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(enableable)]
pub struct Stunned;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(shared)]
pub struct Team(pub u32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(chunk)]
pub struct Total(pub u32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(cleanup)]
pub struct Handle(pub u32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Target(pub Entity);

#[derive(BufferElement, Clone, Copy, Debug, Default, PartialEq)]
pub struct Friend(pub Entity);

#[derive(Event, Clone, Copy, Debug, PartialEq)]
pub struct Hit(pub u32);

/// Counts the [`Counted`] values that it has made and that still exist.
#[derive(Clone, Default)]
pub struct Census(Arc<AtomicUsize>);

impl Census {
    pub fn value(&self) -> Counted {
        self.0.fetch_add(1, SeqCst);
        Counted(self.clone())
    }

    /// A value that is dropped twice makes this wrap around.
    pub fn alive(&self) -> usize {
        self.0.load(SeqCst)
    }
}

#[derive(Component)]
#[component(opaque)]
pub struct Counted(Census);

impl Clone for Counted {
    fn clone(&self) -> Self {
        self.0.value()
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, SeqCst);
    }
}

/// What systems, hooks and jobs have noted, in order.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn note(&self, entry: impl ToString) {
        self.0.lock().unwrap().push(entry.to_string());
    }

    /// The entries since the last call, with a space between them.
    pub fn take(&self) -> String {
        mem::take(&mut *self.0.lock().unwrap()).join(" ")
    }

    /// A system that notes its own name.
    pub fn system(&self, name: &str) -> SystemConfig {
        let log = self.clone();
        (move |this: ThisSystem| log.note(this.name())).named(name)
    }
}

/// Holds a job up until another thread lets it go on.
#[derive(Clone, Default)]
pub struct Gate(Arc<AtomicBool>);

impl Gate {
    pub fn open(&self) {
        self.0.store(true, SeqCst);
    }

    pub fn is_open(&self) -> bool {
        self.0.load(SeqCst)
    }

    pub fn pass(&self) {
        while !self.is_open() {
            thread::yield_now();
        }
    }
}

/// A world that queues every job, however small: profiling turns the inline path off.
pub fn queueing_world(workers: usize) -> World {
    let mut world = World::with_scheduler(Scheduler::with_workers(workers));
    world.set_profiling(true);
    world
}

/// Runs a frame that is too short for a fixed step.
#[track_caller]
pub fn frame(world: &mut World) {
    world.update(0.0).unwrap();
    world.check_invariants().unwrap();
}

pub fn spawn_healths(world: &mut World, count: u32) -> Vec<Entity> {
    world.spawn_batch((0..count).map(Health))
}

/// The health of each entity that passes `F`, ascending.
pub fn healths<F: QueryFilter>(world: &mut World) -> Vec<u32> {
    let mut all: Vec<u32> = world.query_filtered::<&Health, F>().iter().map(|it| it.0).collect();
    all.sort_unstable();
    all
}

/// Checks that `work` panics with a message that has `expected` in it.
#[track_caller]
pub fn assert_panics<R>(expected: &str, work: impl FnOnce() -> R) {
    let Err(payload) = catch_unwind(AssertUnwindSafe(work)) else { panic!("it did not panic") };
    let text = payload.downcast_ref::<String>().map(String::as_str);
    assert_mentions(text.or(payload.downcast_ref::<&str>().copied()).unwrap(), expected);
}

#[track_caller]
pub fn assert_mentions(message: impl ToString, expected: &str) {
    let message = message.to_string();
    assert!(message.contains(expected), "expected {expected:?} in {message:?}");
}

/// How many seeds a property test tries: `DOTWORK_SEEDS`, or else `usual`.
pub fn seeds(usual: u64) -> u64 {
    std::env::var("DOTWORK_SEEDS").map_or(usual, |count| count.parse().expect("a number of seeds"))
}
