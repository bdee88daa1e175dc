//! Observers: systems that run when something happens to an entity, not at a point in the frame.
//!
//! An observer's first parameter, [`On`], says what it waits for: a type that an entity [gains](Gain),
//! [is given](Set), [has overwritten](Replace) or [loses](Lose), or an [`Event`] that is aimed at it.
//!
//! ```
//! use dotwork::ecs::observer::{Lose, On};
//! use dotwork::prelude::*;
//!
//! #[derive(Component)]
//! struct Health(u32);
//! #[derive(Event)]
//! struct Hit(u32);
//! struct Deaths(u32);
//!
//! fn take_damage(hit: On<Hit>, mut healths: Lookup<&mut Health>, mut commands: Commands) {
//!     let Some(health) = healths.try_get_mut(hit.entity()) else { return };
//!     health.0 = health.0.saturating_sub(hit.0);
//!     if health.0 == 0 {
//!         commands.destroy(hit.entity());
//!     }
//! }
//!
//! let mut world = World::new();
//! world.insert_resource(Deaths(0));
//! world.add_observer(take_damage);
//! world.add_observer(|_: On<Lose<Health>>, mut deaths: ResMut<Deaths>| deaths.0 += 1);
//! let goblin = world.spawn(Health(5));
//! world.trigger(goblin, Hit(9)).unwrap();
//! assert_eq!(world.resource::<Deaths>().0, 1);
//! ```
//!
//! # Order
//!
//! One structural change, to one entity or to many, goes through these steps:
//!
//! 1. The hooks and observers of what is about to be lost or overwritten.
//! 2. The change.
//! 3. The hooks of what was gained or set.
//! 4. [Repairs](crate::HookContext::repair), such as those of relationships.
//! 5. The observers of what was gained or set.
//! 6. The commands that those hooks and observers recorded, in order. Each command goes through
//!    steps 1 to 5 at once, and any commands that it causes are queued behind the others.
//!
//! Within a step the order is by entity, then by the type's name, then `Gain` before `Set`, and
//! then the order in which the observers were added. The observers of an event run in the order
//! added, on each entity that the event reaches, and step 6 follows. Neither threads nor the order
//! in which types were registered affect any of this.

// `registry` adds, removes and calls observers, and `trigger` delivers events to them. The observers of
// components are called by the world's hooks. `system::observer` fetches an observer's parameters.
mod registry;
mod trigger;

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use dotwork_storage::{Component, ComponentType, Entity};
pub use registry::ObserverId;
pub(crate) use registry::Observers;
pub(crate) use sealed::{ObserverCall, ObserverSlot};

pub use crate::system::ObserverFunction;
use crate::{Event, HookMoment, World};

mod sealed {
    use std::any::TypeId;

    use crate::{Entity, HookId, World};

    /// What one call of an observer is about. [`On`](super::On) is the user's view of it.
    pub struct ObserverCall<Payload> {
        pub(super) entity: Entity,
        pub(super) origin: Entity,
        /// The event, or `()` for an observer of a component.
        pub(super) payload: Payload,
        pub(super) is_stopped: bool,
    }

    impl<Payload> ObserverCall<Payload> {
        #[inline]
        pub(crate) fn new(entity: Entity, payload: Payload) -> Self {
            Self { entity, origin: entity, payload, is_stopped: false }
        }
    }

    /// An observer's place in its world's list.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ObserverSlot(pub(super) usize);

    /// What calls an observer, kept so that the observer can be removed from there.
    pub enum Subscription {
        Component(HookId),
        Event(TypeId),
    }

    pub trait Observed: 'static {
        type Payload: 'static;

        fn subscribe(world: &mut World, slot: ObserverSlot) -> Subscription;
    }
}

/// What an observer can wait for: an [`Event`], [`Gain`], [`Set`], [`Replace`] or [`Lose`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be observed",
    note = "use `Gain<T>`, `Set<T>`, `Replace<T>` or `Lose<T>` for a component, or derive `Event`"
)]
pub trait Observed: sealed::Observed {}

impl<E: Event> Observed for E {}

impl<E: Event> sealed::Observed for E {
    type Payload = E;

    fn subscribe(world: &mut World, slot: sealed::ObserverSlot) -> sealed::Subscription {
        world.observe_event::<E>(slot)
    }
}

macro_rules! moments {
    ($($(#[$doc:meta])* $name:ident at $moment:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// It is used as in the [module's example](self).
        #[derive(Debug)]
        pub struct $name<T>(PhantomData<fn() -> T>);

        impl<T: ComponentType> Observed for $name<T> {}

        impl<T: ComponentType> sealed::Observed for $name<T> {
            type Payload = ();

            fn subscribe(world: &mut World, slot: sealed::ObserverSlot) -> sealed::Subscription {
                let hook = world.observe_component::<T>(HookMoment::$moment, slot);
                sealed::Subscription::Component(hook)
            }
        }
    )*};
}

moments! {
    /// An entity has gained a `T`, in any way but a restore.
    Gain at Add;
    /// An entity has gained a `T`, or a structural call such as `add` has overwritten it.
    Set at Set;
    /// An entity's `T` is about to be overwritten by a structural call. The old value can be read.
    Replace at Replace;
    /// An entity is about to lose its `T`, in any way but a restore. The value can be read.
    Lose at Remove;
}

/// An observer's first parameter: what it waits for, and the entity that it happened to. For an event,
/// it dereferences to the event. The [module](self) has an example.
pub struct On<'a, E: Observed> {
    pub(crate) call: &'a mut ObserverCall<E::Payload>,
}

impl<E: Observed> On<'_, E> {
    /// The entity that it happened to, or that an event has been passed up to.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.call.entity
    }
}

impl<E: Event> On<'_, E> {
    /// The entity that the event was aimed at.
    #[inline]
    pub fn origin(&self) -> Entity {
        self.call.origin
    }

    /// Keeps the event from being passed up from this entity. The entity's other observers still run.
    #[inline]
    pub fn stop(&mut self) {
        self.call.is_stopped = true;
    }
}

impl<E: Event> Deref for On<'_, E> {
    type Target = E;

    #[inline]
    fn deref(&self) -> &E {
        &self.call.payload
    }
}

/// Later observers see the changed event.
impl<E: Event> DerefMut for On<'_, E> {
    #[inline]
    fn deref_mut(&mut self) -> &mut E {
        &mut self.call.payload
    }
}

impl<E: Observed> fmt::Debug for On<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("On").field("entity", &self.entity()).finish_non_exhaustive()
    }
}

/// A component along which an event can be passed up. `Parent` is one, and so is the component of
/// every relationship. [`World::pass_up`] has an example.
pub trait Route: Component {
    /// The entities that an event goes on to from the one that has this value.
    fn next(&self) -> impl Iterator<Item = Entity>;
}
