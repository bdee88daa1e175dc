//! A world's observers: adding, removing and calling one.
//!
//! Each observer has a numbered *slot* here. The lists that say who observes what, in the hook
//! table and in `trigger`, hold only slot numbers.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;

use dotwork_storage::FastMap;

use super::sealed::{ObserverSlot, Subscription};
use super::trigger::EventObservers;
use super::{Observed, ObserverFunction};
use crate::World;
use crate::barrier::BarrierPoint;
use crate::system::Observer;

/// Names an observer within its world, for [`World::remove_observer`], which has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObserverId {
    slot: ObserverSlot,
    /// Distinguishes the observer from later ones that reuse its slot.
    number: u64,
}

struct ObserverEntry {
    number: u64,
    observer: Observer,
    subscription: Subscription,
}

#[derive(Default)]
pub(crate) struct Observers {
    slots: Vec<Option<ObserverEntry>>,
    vacant: Vec<ObserverSlot>,
    /// How many observers have ever been added.
    added: u64,
    /// How many observers have been made of each function.
    name_counts: HashMap<String, usize>,
    pub(super) events: FastMap<TypeId, EventObservers>,
}

impl Observers {
    /// A name that no other observer has had. Event cursors are kept by name, so two observers with
    /// one name would take each other's events.
    fn unique_name(&mut self, function: String) -> Arc<str> {
        let count = self.name_counts.entry(function.clone()).or_default();
        *count += 1;
        match *count {
            1 => format!("observer({function})").into(),
            count => format!("observer({function} #{count})").into(),
        }
    }
}

impl World {
    /// Adds an [observer](crate::observer): a function that takes an [`On`](super::On) and then any
    /// system parameters.
    ///
    /// Its jobs finish before it returns, and its `Commands` are played as soon as the change or event
    /// is done, unless they name a later barrier. It draws from the world's random stream. An error
    /// that it returns is reported by the running or next [`update`](Self::update), and a panic is
    /// treated as a [hook's](Self::add_hook).
    ///
    /// ```
    /// use dotwork::ecs::observer::{Gain, On};
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Burning;
    /// #[derive(Component)]
    /// struct Smoke;
    ///
    /// let mut world = World::new();
    /// world.add_observer(|fire: On<Gain<Burning>>, mut commands: Commands| {
    ///     commands.add(fire.entity(), Smoke);
    /// });
    /// let barn = world.spawn(Burning);
    /// assert!(world.has::<Smoke>(barn));
    /// ```
    ///
    /// # Panics
    ///
    /// If its parameters could alias.
    #[track_caller]
    pub fn add_observer<E: Observed, Marker: 'static>(
        &mut self,
        observer: impl ObserverFunction<E, Marker>,
    ) -> ObserverId {
        let mut observer = Observer::new(observer, |name| self.hooks.observers.unique_name(name));
        observer.bind(self);
        // Calls are queued by slot. If some are waiting, one may be for a removed observer, and
        // must not reach a new one in the same slot.
        let can_reuse = !self.has_waiting_observers();
        let observers = &mut self.hooks.observers;
        let slot = observers.vacant.pop_if(|_| can_reuse).unwrap_or_else(|| {
            observers.slots.push(None);
            ObserverSlot(observers.slots.len() - 1)
        });
        observers.added += 1;
        let (number, subscription) = (observers.added, E::subscribe(self, slot));
        self.hooks.observers.slots[slot.0] = Some(ObserverEntry { number, observer, subscription });
        self.set_up_new_types();
        ObserverId { slot, number }
    }

    /// Removes an observer, and gives whether the world had it.
    ///
    /// ```
    /// use dotwork::ecs::observer::{Gain, On};
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let observer = world.add_observer(|_: On<Gain<Disabled>>| Err("never called"));
    /// assert!(world.remove_observer(observer));
    /// world.spawn(Disabled);
    /// assert!(world.update(0.0).is_ok());
    /// ```
    pub fn remove_observer(&mut self, observer: ObserverId) -> bool {
        let (ObserverId { slot, number }, observers) = (observer, &mut self.hooks.observers);
        let taken = observers.slots.get_mut(slot.0).map(|it| it.take_if(|it| it.number == number));
        let Some(ObserverEntry { observer, subscription, .. }) = taken.flatten() else {
            return false;
        };
        observers.vacant.push(slot);
        match subscription {
            Subscription::Component(hook) => _ = self.remove_hook(hook),
            Subscription::Event(event) => {
                let listed = observers.events.get_mut(&event).expect("it was subscribed");
                listed.slots.retain(|&other| other != slot);
            }
        }
        self.forget_event_reader(&observer.caller.name);
        true
    }

    /// Calls an observer, unless it has been removed, and queues its commands.
    pub(crate) fn call_observer(&mut self, slot: ObserverSlot, call: &mut dyn Any) {
        let Some(ObserverEntry { observer, .. }) = &mut self.hooks.observers.slots[slot.0] else {
            return;
        };
        if !observer.is_bound_to(&self.core) {
            self.bind_observers();
            return self.call_observer(slot, call);
        }
        let earlier = self.core.waiting.get_mut().len();
        observer.caller.last_run = self.host.last_run;
        if let Err(error) = observer.run(call, &mut self.core, &mut self.random) {
            let name = observer.caller.name.clone();
            self.report_error(&name, error);
        }
        if self.core.waiting.get_mut().len() > earlier {
            self.take_observers_commands(earlier);
        }
    }

    /// A `Commands` parameter always leaves its buffer in the queue for barriers. This moves the
    /// buffers after the first `earlier` to the queue that is played when the current change is
    /// done, unless they name a later barrier.
    #[inline(never)]
    fn take_observers_commands(&mut self, earlier: usize) {
        for waiting in self.core.waiting.get_mut().split_off(earlier) {
            match waiting.point {
                BarrierPoint::GroupEnd | BarrierPoint::AfterSystem => {
                    self.queue_reaction(waiting.origin, waiting.buffer);
                }
                _ => self.core.waiting.get_mut().push(waiting),
            }
        }
    }

    /// Sets up the observers that are not bound to the world's store.
    #[cold]
    pub(crate) fn bind_observers(&mut self) {
        for slot in 0..self.hooks.observers.slots.len() {
            let is_stale = |entry: &mut ObserverEntry| !entry.observer.is_bound_to(&self.core);
            if let Some(mut entry) = self.hooks.observers.slots[slot].take_if(is_stale) {
                entry.observer.bind(self);
                self.hooks.observers.slots[slot] = Some(entry);
            }
        }
    }
}
