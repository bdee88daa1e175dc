//! Events that are aimed at one entity and delivered to observers at once.
//!
//! Such an event can also be *passed up*: after the observers have run for its entity, they run for
//! the entities that a component of that entity leads to, such as its parent. The walk is breadth
//! first.

use std::any::TypeId;
use std::collections::VecDeque;

use dotwork_storage::{Entity, Error, FastMap, HeldPanic, Values};

use super::sealed::Subscription;
use super::{ObserverCall, ObserverSlot, Route};
use crate::{Event, World};

/// Adds the entities that an event goes on to from the given one.
type RouteFn = fn(&World, Entity, &mut VecDeque<Entity>);

/// The observers of one type of event, and the route along which it is passed up.
pub(super) struct EventObservers {
    pub slots: Vec<ObserverSlot>,
    route: Option<RouteFn>,
    /// Triggers an event that came from a save.
    trigger_value: fn(&mut World, Entity, Values) -> Result<(), Error>,
}

impl World {
    /// Aims `event` at `entity`: runs the event's [observers](crate::observer) now, passes it up if
    /// its type [says so](Self::pass_up), and plays their commands. Gives the event as they left
    /// it.
    ///
    /// This is separate from [`send`](Self::send): no `EventReader` sees the event.
    ///
    /// ```
    /// use dotwork::ecs::observer::On;
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Event)]
    /// struct Hit { damage: u32 }
    /// #[derive(Component)]
    /// struct Armour(u32);
    ///
    /// let mut world = World::new();
    /// world.add_observer(|mut hit: On<Hit>, armours: Lookup<&Armour>| {
    ///     hit.damage -= armours.get(hit.entity()).map_or(0, |armour| armour.0);
    /// });
    /// let knight = world.spawn(Armour(3));
    /// assert_eq!(world.trigger(knight, Hit { damage: 10 }).unwrap().damage, 7);
    /// ```
    ///
    /// # Errors
    ///
    /// If the entity is not alive.
    pub fn trigger<E: Event>(&mut self, entity: Entity, event: E) -> Result<E, Error> {
        self.store().locate(entity)?;
        self.set_up_new_types();
        let Some(listed) = self.hooks.observers.events.get_mut(&TypeId::of::<E>()) else {
            return Ok(event);
        };
        // The list is taken out so that the world can be borrowed while it is walked. Observers
        // cannot add or remove observers, so nothing needs it meanwhile.
        let (slots, route) = (std::mem::take(&mut listed.slots), listed.route);
        let (mut call, mut panic) = (ObserverCall::new(entity, event), HeldPanic::default());
        let (mut ahead, mut visited) = (VecDeque::new(), FastMap::default());
        loop {
            for &slot in &slots {
                panic.guard(|| self.call_observer(slot, &mut call));
            }
            if let Some(follow_route) = route.filter(|_| !call.is_stopped) {
                panic.guard(|| follow_route(self, call.entity, &mut ahead));
            }
            let mut candidates = std::iter::from_fn(|| ahead.pop_front());
            let is_new = |&next: &Entity| {
                next != entity && self.contains(next) && visited.insert(next, ()).is_none()
            };
            let Some(next) = candidates.find(is_new) else { break };
            (call.entity, call.is_stopped) = (next, false);
        }
        self.event_observers::<E>().slots = slots;
        self.run_reactions(&mut panic);
        panic.release();
        Ok(call.payload)
    }

    /// Has each triggered `E` go on from its entity along `R`, until there is no further entity or an
    /// observer [stops](super::On::stop) it. Nearer entities come first, and none is reached twice. A
    /// second call for `E` replaces the first.
    ///
    /// ```
    /// use dotwork::ecs::observer::{On, Route};
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct ReportsTo(Entity);
    ///
    /// impl Route for ReportsTo {
    ///     fn next(&self) -> impl Iterator<Item = Entity> {
    ///         [self.0].into_iter()
    ///     }
    /// }
    ///
    /// #[derive(Event)]
    /// struct Alarm {
    ///     heard_by: Vec<Entity>,
    /// }
    ///
    /// let mut world = World::new();
    /// world.pass_up::<Alarm, ReportsTo>();
    /// world.add_observer(|mut alarm: On<Alarm>| {
    ///     let listener = alarm.entity();
    ///     alarm.heard_by.push(listener);
    /// });
    /// let captain = world.spawn(());
    /// let sentry = world.spawn(ReportsTo(captain));
    /// let alarm = world.trigger(sentry, Alarm { heard_by: Vec::new() }).unwrap();
    /// assert_eq!(alarm.heard_by, [sentry, captain]);
    /// ```
    pub fn pass_up<E: Event, R: Route>(&mut self) {
        self.register::<R>();
        self.event_observers::<E>().route = Some(|world, entity, ahead| {
            ahead.extend(world.get::<R>(entity).into_iter().flat_map(R::next));
        });
    }

    pub(super) fn observe_event<E: Event>(&mut self, slot: ObserverSlot) -> Subscription {
        // A saved `trigger` command finds its event type by name among the registered ones, so
        // register this one.
        self.event_queue::<E>();
        self.event_observers::<E>().slots.push(slot);
        Subscription::Event(TypeId::of::<E>())
    }

    /// As [`trigger`](Self::trigger), for one untyped event.
    pub(crate) fn trigger_value(&mut self, entity: Entity, event: Values) -> Result<(), Error> {
        let listed = event.info().rust_type().and_then(|id| self.hooks.observers.events.get(&id));
        listed.map(|listed| listed.trigger_value).map_or(Ok(()), |it| it(self, entity, event))
    }

    fn event_observers<E: Event>(&mut self) -> &mut EventObservers {
        self.hooks.observers.events.entry(TypeId::of::<E>()).or_insert_with(|| EventObservers {
            slots: Vec::new(),
            route: None,
            trigger_value: |world, entity, events| {
                let mut events = events.into_vec::<E>().into_iter().flatten();
                events.try_for_each(|event| world.trigger(entity, event).map(drop))
            },
        })
    }
}
