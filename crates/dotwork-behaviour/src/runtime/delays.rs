//! Objects that are to be destroyed later, sorted by when, so that a frame looks only at those due.

use std::collections::BTreeSet;

use dotwork_ecs::Entity;

use super::records::time_key;
use crate::paged::{MapCopy, PagedMap};

/// An object, and the elapsed time at which it is to be destroyed.
pub(crate) type DelayedDestroy = (Entity, f64);

/// Delays are known by their numbers, which rise in the order asked for.
#[derive(Default)]
pub(crate) struct DelayedDestroys {
    waiting: PagedMap<u64, DelayedDestroy>,
    /// The [`time_key`] of each one's end, and its number.
    alarms: BTreeSet<(u64, u64)>,
    count: u64,
}

pub(crate) struct DelaysCopy {
    pub waiting: MapCopy<u64, DelayedDestroy>,
    count: u64,
}

impl DelayedDestroys {
    pub fn add(&mut self, entity: Entity, due: f64) {
        self.waiting.insert(self.count, (entity, due));
        self.alarms.insert((time_key(due), self.count));
        self.count += 1;
    }

    pub fn remove(&mut self, number: u64) -> Option<Entity> {
        let (entity, due) = self.waiting.remove(&number)?;
        self.alarms.remove(&(time_key(due), number));
        Some(entity)
    }

    /// The delays that end by the elapsed time `now`, in the order asked for.
    pub fn over_by(&self, now: f64) -> Vec<u64> {
        let over = self.alarms.range(..=(time_key(now), u64::MAX));
        let mut over: Vec<u64> = over.map(|&(_, number)| number).collect();
        over.sort_unstable();
        over
    }

    /// All of them, in the order asked for.
    pub fn all(&self) -> impl Iterator<Item = DelayedDestroy> {
        self.waiting.iter().map(|(_, &delay)| delay)
    }

    /// The checksum leaves the numbers out, since a save keeps only their order.
    pub fn copy(&self) -> DelaysCopy {
        let waiting = self.waiting.copy(|_, delay, output| output.write(delay));
        DelaysCopy { waiting, count: self.count }
    }

    pub fn restore(&mut self, copy: &DelaysCopy) {
        self.count = copy.count;
        self.waiting.restore(&copy.waiting, |number, &(_, due), is_added| match is_added {
            true => _ = self.alarms.insert((time_key(due), number)),
            false => _ = self.alarms.remove(&(time_key(due), number)),
        });
    }
}

impl FromIterator<DelayedDestroy> for DelayedDestroys {
    fn from_iter<I: IntoIterator<Item = DelayedDestroy>>(all: I) -> Self {
        let mut delays = Self::default();
        all.into_iter().for_each(|(entity, due)| delays.add(entity, due));
        delays
    }
}
