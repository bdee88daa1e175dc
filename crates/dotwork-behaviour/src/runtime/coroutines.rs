//! The coroutines that are running, filed by what they wait for and by who owns them, so that
//! neither a frame nor a call has to look through those that do not concern it.

use std::collections::{BTreeSet, VecDeque};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dotwork_ecs::{Entity, Time, World};
use dotwork_storage::FastMap;

use super::records::{BehaviourId, time_key};

/// Set in the number of each cosmetic coroutine. Those are counted apart, since the count of the
/// others is saved.
pub(crate) const COSMETIC: u64 = 1 << 63;

pub(crate) fn is_cosmetic(number: u64) -> bool {
    number & COSMETIC != 0
}

/// What a coroutine and its driver pass to each other.
#[derive(Clone, Default)]
pub(crate) struct CoroutineChannel(Arc<Mutex<ChannelContents>>);

#[derive(Default)]
pub(crate) struct ChannelContents {
    /// Present during a poll, except while the coroutine is using it.
    pub world: Option<Box<World>>,
    pub wait: Option<Wait>,
}

impl CoroutineChannel {
    pub fn lock(&self) -> MutexGuard<'_, ChannelContents> {
        // No user code runs under the lock.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[track_caller]
    pub fn with_world<R>(&self, work: impl FnOnce(&mut World) -> R) -> R {
        struct Borrowed<'a>(&'a CoroutineChannel, Option<Box<World>>);

        impl Drop for Borrowed<'_> {
            fn drop(&mut self) {
                if let Some(world) = self.1.take() {
                    self.0.lock().world = Some(world);
                }
            }
        }

        let mut borrowed = Borrowed(self, self.lock().world.take());
        work(borrowed.1.as_mut().expect(
            "a coroutine reaches the world only from its own `async` block, and not from inside \
             `with`; use the closure's context there",
        ))
    }
}

/// A place in the frame at which coroutines resume.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ResumePoint {
    FixedStep,
    AfterUpdate,
    EndOfFrame,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wait {
    /// It has not run yet.
    Beginning,
    At(ResumePoint),
    /// Until a frame later than this one, by which this time has come.
    Scaled {
        frame: u64,
        due: f64,
    },
    Real {
        frame: u64,
        due: f64,
    },
    /// Until this other coroutine, which is running, has ended.
    Other(u64),
}

impl Wait {
    pub fn frames_after(now: Time) -> Self {
        Self::Real { frame: now.frame(), due: 0.0 }
    }

    /// Where a coroutine with this wait is filed, if it is the frame loop that wakes it.
    fn alarm(self, number: u64) -> Option<Alarm> {
        match self {
            Self::At(moment) => Some((WakeTrigger::At(moment), 0, number)),
            Self::Scaled { due, .. } => Some((WakeTrigger::ScaledTime, time_key(due), number)),
            Self::Real { due, .. } => Some((WakeTrigger::RealTime, time_key(due), number)),
            Self::Beginning | Self::Other(_) => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WakeTrigger {
    At(ResumePoint),
    ScaledTime,
    RealTime,
}

/// What wakes a coroutine, the [`time_key`] of when, and the coroutine's number.
type Alarm = (WakeTrigger, u64, u64);

/// A suspended `async` block, and its way to the world.
pub(crate) type CoroutineTask = (Pin<Box<dyn Future<Output = ()> + Send>>, CoroutineChannel);

struct RunningCoroutine {
    owner: BehaviourId,
    /// `None` while it is being polled.
    suspended: Option<(Wait, CoroutineTask)>,
    /// The coroutines that wait for it. Some may have been stopped since.
    joiners: Vec<u64>,
}

/// Coroutines are known by their numbers, which rise in the order started.
#[derive(Default)]
pub(crate) struct Coroutines {
    running: FastMap<u64, RunningCoroutine>,
    by_owner: BTreeSet<(BehaviourId, u64)>,
    /// Those that have yet to run to their first waits.
    unbegun: BTreeSet<(BehaviourId, u64)>,
    alarms: BTreeSet<Alarm>,
    /// Stopped coroutines whose variables have yet to be dropped. A destructor is the user's code
    /// and can panic, so it must not run in the middle of our bookkeeping.
    stopped: VecDeque<CoroutineTask>,
    /// Those that are not cosmetic, each of which stops a capture.
    blocking: BTreeSet<u64>,
    /// The latest number given to one that is not cosmetic. None is 0.
    pub latest: u64,
}

impl Coroutines {
    pub fn has(&self, number: u64) -> bool {
        self.running.contains_key(&number)
    }

    pub fn owner(&self, number: u64) -> Option<BehaviourId> {
        self.running.get(&number).map(|running| running.owner)
    }

    /// The owner of the oldest coroutine that is not cosmetic.
    pub fn first_blocking_owner(&self) -> Option<BehaviourId> {
        self.owner(*self.blocking.first()?)
    }

    /// The cosmetic coroutines that have an owner; see [`set_owned`](Self::set_owned).
    pub fn owned_cosmetics(&self) -> Vec<u64> {
        let numbers = self.by_owner.iter().map(|&(_, number)| number);
        numbers.filter(|&number| is_cosmetic(number)).collect()
    }

    /// Chooses whether a coroutine ends with its owner. One that does not must not be resumed.
    pub fn set_owned(&mut self, number: u64, is_owned: bool) {
        match self.owner(number) {
            Some(owner) if is_owned => _ = self.by_owner.insert((owner, number)),
            Some(owner) => _ = self.by_owner.remove(&(owner, number)),
            None => {}
        }
    }

    /// Makes a wait for a time end so many seconds later, by the clock that it goes by.
    pub fn shift_wait(&mut self, number: u64, scaled: f64, real: f64) {
        let wait = match self.running.get(&number).and_then(|it| it.suspended.as_ref()) {
            Some(&(Wait::Scaled { due, .. }, _)) => Wait::Scaled { frame: 0, due: due + scaled },
            Some(&(Wait::Real { due, .. }, _)) if due > 0.0 => {
                Wait::Real { frame: 0, due: due + real }
            }
            _ => return,
        };
        if let Some(task) = self.wake(number) {
            self.suspend(number, wait, task);
        }
    }

    /// Adds a coroutine that has not been polled yet.
    pub fn add(&mut self, number: u64, owner: BehaviourId, wait: Wait, task: CoroutineTask) {
        let suspended = Some((wait, task));
        self.running.insert(number, RunningCoroutine { owner, suspended, joiners: Vec::new() });
        self.by_owner.insert((owner, number));
        self.blocking.extend((!is_cosmetic(number)).then_some(number));
        match wait.alarm(number) {
            Some(alarm) => self.alarms.insert(alarm),
            None => self.unbegun.insert((owner, number)),
        };
    }

    /// The oldest of a behaviour's coroutines that has not begun.
    pub fn next_to_begin(&self, owner: BehaviourId) -> Option<u64> {
        self.unbegun.range((owner, 0)..=(owner, u64::MAX)).next().map(|&(_, number)| number)
    }

    /// The coroutines that are due at this moment, in the order started.
    pub fn due(&self, moment: ResumePoint, now: Time) -> Vec<u64> {
        let ringing = |trigger: WakeTrigger, time: f64| {
            let alarms = self.alarms.range((trigger, 0, 0)..=(trigger, time_key(time), u64::MAX));
            alarms.map(|&(_, _, number)| number)
        };
        let mut due: Vec<u64> = ringing(WakeTrigger::At(moment), 0.0).collect();
        if moment == ResumePoint::AfterUpdate {
            let began_in_this_frame = |number: &u64| {
                matches!(
                    self.running[number].suspended,
                    Some((Wait::Scaled { frame, .. } | Wait::Real { frame, .. }, _))
                        if frame == now.frame()
                )
            };
            let timed = ringing(WakeTrigger::ScaledTime, now.elapsed())
                .chain(ringing(WakeTrigger::RealTime, now.unscaled_elapsed()));
            due.extend(timed.filter(|number| !began_in_this_frame(number)));
            due.sort_unstable();
        }
        due
    }

    /// Takes a coroutine out to be polled. `None` if it has ended, or is being polled already.
    pub fn wake(&mut self, number: u64) -> Option<CoroutineTask> {
        let running = self.running.get_mut(&number)?;
        let (wait, task) = running.suspended.take()?;
        match wait.alarm(number) {
            Some(alarm) => self.alarms.remove(&alarm),
            None => self.unbegun.remove(&(running.owner, number)),
        };
        Some(task)
    }

    /// Puts back a coroutine that has been polled. If it stopped itself meanwhile, it is dropped.
    pub fn suspend(&mut self, number: u64, mut wait: Wait, task: CoroutineTask) {
        if let Wait::Other(other) = wait {
            match self.running.get_mut(&other) {
                Some(other) => other.joiners.push(number),
                None => wait = Wait::At(ResumePoint::AfterUpdate),
            }
        }
        if let Some(running) = self.running.get_mut(&number) {
            running.suspended = Some((wait, task));
            self.alarms.extend(wait.alarm(number));
        }
    }

    /// Ends a coroutine, and gives those that waited for it. Unless the caller resumes them sooner,
    /// they resume after the next Update.
    pub fn stop(&mut self, number: u64) -> Vec<u64> {
        let task = self.wake(number);
        self.stopped.extend(task);
        let Some(RunningCoroutine { owner, joiners, .. }) = self.running.remove(&number) else {
            return Vec::new();
        };
        self.by_owner.remove(&(owner, number));
        self.blocking.remove(&number);
        for &joiner in &joiners {
            if let Some(task) = self.wake(joiner) {
                self.suspend(joiner, Wait::At(ResumePoint::AfterUpdate), task);
            }
        }
        joiners
    }

    /// Ends a behaviour's coroutines. Their variables must be dropped afterwards, and the same holds
    /// for the next three.
    pub fn stop_behaviour(&mut self, owner: BehaviourId) {
        self.stop_owners([owner, owner]);
    }

    /// Ends the coroutines of all an object's behaviours.
    pub fn stop_object(&mut self, entity: Entity) {
        self.stop_owners(BehaviourId::bounds_of(entity));
    }

    pub fn stop_all(&mut self) {
        self.stop_in_order(self.running.keys().copied().collect());
    }

    pub fn stop_all_but_cosmetics(&mut self) {
        self.stop_in_order(self.blocking.iter().copied().collect());
    }

    fn stop_owners(&mut self, [first, last]: [BehaviourId; 2]) {
        let owned = self.by_owner.range((first, 0)..=(last, u64::MAX));
        self.stop_in_order(owned.map(|&(_, number)| number).collect());
    }

    fn stop_in_order(&mut self, mut numbers: Vec<u64>) {
        numbers.sort_unstable();
        numbers.into_iter().for_each(|number| _ = self.stop(number));
    }

    /// The stopped coroutine that has waited longest to be dropped.
    pub fn next_to_drop(&mut self) -> Option<CoroutineTask> {
        self.stopped.pop_front()
    }
}
