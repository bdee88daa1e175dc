//! Pools: one for values of any type, and one for game objects.

mod ledger;
mod objects;
mod plain;
mod stock;

use dotwork_authoring::Fields;
pub use objects::ObjectPool;
pub use plain::{Loan, Pool};

/// What a pool does when all its items are lent and it may not grow.
#[derive(Fields, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AtCap {
    /// It gives an error.
    #[default]
    Refuse,
    /// It takes back the loan of lowest priority, or the oldest of several, and lends that item.
    Reclaim,
}

/// How a pool starts and grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolOptions {
    /// How many items it makes at the start.
    pub size: usize,
    /// How many it makes when it has none to lend. 0 counts as 1.
    pub batch: usize,
    /// The most that it ever holds.
    pub cap: Option<usize>,
    /// What it does then.
    pub at_cap: AtCap,
}

impl PoolOptions {
    /// Starts with `size` items, and grows by as many without limit.
    pub const fn new(size: usize) -> Self {
        Self { size, batch: size, cap: None, at_cap: AtCap::Refuse }
    }

    /// Sets how many items it grows by.
    #[must_use]
    pub const fn with_batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// Sets the most that it holds, and what it does when that many are lent.
    #[must_use]
    pub const fn with_cap(self, cap: usize, at_cap: AtCap) -> Self {
        Self { cap: Some(cap), at_cap, ..self }
    }

    /// How many of `wanted` more items fit beside `held`.
    fn room(&self, held: usize, wanted: usize) -> usize {
        self.cap.map_or(wanted, |cap| wanted.min(cap.saturating_sub(held)))
    }

    fn growth(&self, held: usize) -> usize {
        self.room(held, self.batch.max(1))
    }
}
