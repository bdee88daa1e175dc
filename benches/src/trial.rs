//! One engine's state for one row, with the step to time and a way to read the result.
//!
//! Only steps are timed. Making a state, dropping it and taking its checksum never are.

use std::hint::black_box;
use std::time::{Duration, Instant};

use crate::Checksum;

/// One engine's implementation of one row, ready to run.
pub struct Trial(Box<dyn Steps>);

impl Trial {
    /// A trial on a warm world: every run takes `step` on the same `state`.
    pub fn warm<S: 'static>(
        state: S,
        step: impl Fn(&mut S) + 'static,
        checksum: impl Fn(&mut S) -> Checksum + 'static,
    ) -> Self {
        Self(Box::new(Warm { state, steps: vec![Box::new(step)], next: 0, checksum }))
    }

    /// A warm trial whose run is two steps, such as an add and a remove. They are given apart so
    /// that the world can be checked between them, where it differs from how it started.
    pub fn round_trip<S: 'static>(
        state: S,
        there: impl Fn(&mut S) + 'static,
        back: impl Fn(&mut S) + 'static,
        checksum: impl Fn(&mut S) -> Checksum + 'static,
    ) -> Self {
        let steps: Vec<Step<S>> = vec![Box::new(there), Box::new(back)];
        Self(Box::new(Warm { state, steps, next: 0, checksum }))
    }

    /// A trial on a fresh world: every run takes `step` once, on a new state from `make`.
    pub fn fresh<S: 'static>(
        make: impl Fn() -> S + 'static,
        step: impl Fn(&mut S) + 'static,
        checksum: impl Fn(&mut S) -> Checksum + 'static,
    ) -> Self {
        Self(Box::new(Fresh { state: None, make, step: Box::new(step), checksum }))
    }

    /// A trial for a memory row, where all that counts is what `state` holds on the heap.
    pub fn at_rest<S: 'static>(state: S, checksum: impl Fn(&mut S) -> Checksum + 'static) -> Self {
        Self::warm(state, |_| {}, checksum)
    }

    /// The time that `runs` runs take.
    pub fn time(&mut self, runs: u64) -> Duration {
        self.0.time(runs)
    }

    /// Takes one untimed step.
    pub(crate) fn step(&mut self) {
        self.0.step();
    }

    /// The result of the steps so far.
    pub(crate) fn checksum(&mut self) -> Checksum {
        self.0.checksum()
    }
}

type Step<S> = Box<dyn Fn(&mut S)>;

trait Steps {
    fn step(&mut self);
    fn time(&mut self, runs: u64) -> Duration;
    fn checksum(&mut self) -> Checksum;
}

struct Warm<S, C> {
    state: S,
    steps: Vec<Step<S>>,
    next: usize,
    checksum: C,
}

impl<S, C: Fn(&mut S) -> Checksum> Steps for Warm<S, C> {
    fn step(&mut self) {
        self.steps[self.next](black_box(&mut self.state));
        self.next = if self.next + 1 == self.steps.len() { 0 } else { self.next + 1 };
    }

    fn time(&mut self, runs: u64) -> Duration {
        let start = Instant::now();
        for _ in 0..runs * self.steps.len() as u64 {
            self.step();
        }
        start.elapsed()
    }

    fn checksum(&mut self) -> Checksum {
        (self.checksum)(&mut self.state)
    }
}

struct Fresh<S, M, C> {
    state: Option<S>,
    make: M,
    step: Step<S>,
    checksum: C,
}

impl<S, M: Fn() -> S, C: Fn(&mut S) -> Checksum> Steps for Fresh<S, M, C> {
    fn step(&mut self) {
        self.time(1);
    }

    fn time(&mut self, runs: u64) -> Duration {
        let mut total = Duration::ZERO;
        for _ in 0..runs {
            // The old world goes first, so that the new one can have its memory.
            self.state = None;
            let state = self.state.insert((self.make)());
            let start = Instant::now();
            (self.step)(black_box(state));
            total += start.elapsed();
        }
        total
    }

    fn checksum(&mut self) -> Checksum {
        (self.checksum)(self.state.get_or_insert_with(&self.make))
    }
}
