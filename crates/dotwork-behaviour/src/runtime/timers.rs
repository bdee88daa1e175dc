//! The timers that are pending, filed by when they are due and by who owns them, so that neither a
//! frame nor a call has to look through those that do not concern it.

use std::collections::BTreeSet;
use std::sync::Arc;

use dotwork_ecs::{Entity, Time};

use super::kind::{BehaviourType, TimerValue};
use super::records::{BehaviourId, due_after, time_key};
use crate::paged::{MapCopy, PagedMap};

#[derive(Clone)]
pub(crate) struct PendingTimer {
    pub owner: BehaviourId,
    /// Its place in its behaviour's `TIMERS`.
    pub method: usize,
    /// Whether `due` is a time of the unscaled clock.
    pub is_real_time: bool,
    pub due: f64,
    pub interval: Option<f32>,
    /// The frame in which it was started, and in which it therefore does not fire.
    pub frame: u64,
    pub value: Arc<TimerValue>,
}

/// The time on one of the two clocks.
pub(crate) fn read_clock(now: Time, is_real_time: bool) -> f64 {
    if is_real_time { now.unscaled_elapsed() } else { now.elapsed() }
}

/// Timers are known by their numbers, which rise in the order started.
#[derive(Default)]
pub(crate) struct Timers {
    pending: PagedMap<u64, PendingTimer>,
    indexes: TimerIndexes,
    /// The latest number given out. None is 0.
    pub latest: u64,
}

#[derive(Default)]
struct TimerIndexes {
    /// Each one's clock, the [`time_key`] of when it is due, and its number.
    alarms: BTreeSet<(bool, u64, u64)>,
    /// Each one's owner, method and number.
    by_owner: BTreeSet<(BehaviourId, usize, u64)>,
}

impl TimerIndexes {
    fn set(&mut self, number: u64, timer: &PendingTimer, is_pending: bool) {
        let alarm = (timer.is_real_time, time_key(timer.due), number);
        let owned = (timer.owner, timer.method, number);
        if is_pending {
            self.alarms.insert(alarm);
            self.by_owner.insert(owned);
        } else {
            self.alarms.remove(&alarm);
            self.by_owner.remove(&owned);
        }
    }
}

pub(crate) struct TimersCopy {
    pub pending: MapCopy<u64, PendingTimer>,
    pub latest: u64,
}

impl Timers {
    pub fn get(&self, number: u64) -> Option<&PendingTimer> {
        self.pending.get(&number)
    }

    /// All of them, in the order started.
    pub fn all(&self) -> impl Iterator<Item = (u64, &PendingTimer)> {
        self.pending.iter()
    }

    /// Adds a timer, and gives its number.
    pub fn start(&mut self, timer: PendingTimer) -> u64 {
        self.latest += 1;
        self.insert(self.latest, timer);
        self.latest
    }

    /// Adds a timer under a number that is not in use.
    pub fn insert(&mut self, number: u64, timer: PendingTimer) {
        self.indexes.set(number, &timer, true);
        self.pending.insert(number, timer);
    }

    pub fn cancel(&mut self, number: u64) -> Option<PendingTimer> {
        self.pending.remove(&number).inspect(|timer| self.indexes.set(number, timer, false))
    }

    /// A behaviour's timers of one method, in the order started.
    pub fn of_method(&self, owner: BehaviourId, method: usize) -> impl Iterator<Item = u64> {
        let owned = self.indexes.by_owner.range((owner, method, 0)..=(owner, method, u64::MAX));
        owned.map(|&(.., number)| number)
    }

    pub fn cancel_behaviour(&mut self, owner: BehaviourId) {
        self.cancel_owners([owner, owner]);
    }

    pub fn cancel_object(&mut self, entity: Entity) {
        self.cancel_owners(BehaviourId::bounds_of(entity));
    }

    fn cancel_owners(&mut self, [first, last]: [BehaviourId; 2]) {
        let owned = (first, 0, 0)..=(last, usize::MAX, u64::MAX);
        while let Some(&(.., number)) = self.indexes.by_owner.range(owned.clone()).next() {
            self.cancel(number);
        }
    }

    /// The timers that fire in this frame: the scaled ones first, and each kind earliest first.
    pub fn due(&self, now: Time) -> Vec<u64> {
        let ringing = [false, true].into_iter().flat_map(|is_real_time| {
            let time = time_key(read_clock(now, is_real_time));
            self.indexes.alarms.range((is_real_time, 0, 0)..=(is_real_time, time, u64::MAX))
        });
        let numbers = ringing.map(|&(.., number)| number);
        numbers.filter(|number| self.pending[number].frame != now.frame()).collect()
    }

    /// Takes a timer that is to fire, unless it has been cancelled. One that repeats is set again,
    /// from when it was due, so that a late frame does not shift the later calls.
    pub fn take_turn(&mut self, number: u64) -> Option<PendingTimer> {
        let timer = self.cancel(number)?;
        if let Some(interval) = timer.interval {
            let due = due_after(timer.due, interval);
            self.insert(number, PendingTimer { due, ..timer.clone() });
        }
        Some(timer)
    }

    pub fn copy(&self, kinds: &[BehaviourType]) -> TimersCopy {
        let pending = self.pending.copy(|number, timer, output| {
            let PendingTimer { owner, method, is_real_time, due, interval, frame, .. } = *timer;
            output.write(&(number, owner.entity, owner.serial, method));
            output.write(&(is_real_time, due, interval, frame));
            output.write_str(kinds[owner.kind].name);
            output.write(&timer.value.digest);
        });
        TimersCopy { pending, latest: self.latest }
    }

    pub fn restore(&mut self, copy: &TimersCopy) {
        self.latest = copy.latest;
        self.pending.restore(&copy.pending, |number, timer, is_pending| {
            self.indexes.set(number, timer, is_pending);
        });
    }
}
