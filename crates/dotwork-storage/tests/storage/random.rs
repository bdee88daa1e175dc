//! Seeded choices for property tests.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;

pub struct Random(Pcg32);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::seed_from_u64(seed))
    }

    pub fn number(&mut self) -> u32 {
        self.0.next_u32()
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.number() as usize % end
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }
}

/// Runs `test` for `usual` seeds, or as many as `DOTWORK_SEEDS` says, and names one that fails.
pub fn for_seeds(usual: u64, test: impl Fn(u64)) {
    let count = std::env::var("DOTWORK_SEEDS").map_or(usual, |count| count.parse().unwrap());
    for seed in 0..count {
        assert!(catch_unwind(AssertUnwindSafe(|| test(seed))).is_ok(), "seed {seed} failed");
    }
}
