//! Systems that depend on a state.

use dotwork_ecs::{Condition, Group, IntoCondition, IntoSystem, Res, RunIf, SystemConfig};

use crate::{CurrentState, StateValue, name_of};

mod sealed {
    pub trait Sealed<Marker> {}
}

/// Ties a system or a group to a state, which the world must have by its next update.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::state::{StateSystem, States};
///
/// #[derive(Data, Clone, PartialEq)]
/// enum Play {
///     Running,
///     Paused,
/// }
///
/// let mut world = World::new();
/// world.add_state(Play::Running);
/// world.add_system((|world: &mut World| world.set_time_scale(0.0)).on_enter(Play::Paused));
/// world.add_system((|world: &mut World| world.set_time_scale(1.0)).on_leave(Play::Paused));
/// world.add_system((|world: &mut World| _ = world.spawn(())).in_state(Play::Running));
///
/// world.update(0.01)?;
/// world.set_state(Play::Paused);
/// world.update(0.01)?;
/// assert_eq!(world.entity_count(), 1);
/// # Ok::<(), dotwork::ecs::UpdateError>(())
/// ```
pub trait StateSystem<Marker>: IntoSystem<Marker> + sealed::Sealed<Marker> {
    /// Runs it in its usual place, but only while `value` is current.
    fn in_state<S: StateValue>(self, value: S) -> SystemConfig {
        self.run_if(in_state(value))
    }

    /// Runs it once each time that `value` is entered, which for the first value is in the first
    /// frame. This puts it in [`enter_group`], where `before` and `after` order it as usual.
    fn on_enter<S: StateValue>(self, value: S) -> SystemConfig {
        self.in_group(enter_group::<S>()).run_if(move |state: Res<CurrentState<S>>| {
            // An earlier system of the group may have loaded a save, which ends the transition.
            state.is_entering() && *state.current() == value
        })
    }

    /// Runs it once each time that `value` is left. This puts it in [`leave_group`].
    fn on_leave<S: StateValue>(self, value: S) -> SystemConfig {
        self.in_group(leave_group::<S>()).run_if(move |state: Res<CurrentState<S>>| {
            state.is_leaving() && *state.current() == value
        })
    }
}

impl<Marker, T: IntoSystem<Marker>> sealed::Sealed<Marker> for T {}

impl<Marker, T: IntoSystem<Marker>> StateSystem<Marker> for T {}

/// The condition that `value` is current, for combining with others.
pub fn in_state<S: StateValue>(value: S) -> Condition {
    (move |state: Res<CurrentState<S>>| *state.current() == value).into_condition()
}

/// The group that runs whenever any value of `S` is entered. Put a system in it to hear of them all,
/// as for a variant that has fields.
pub fn enter_group<S: StateValue>() -> Group {
    name_of::<S>("Enter").into()
}

/// The group that runs whenever any value of `S` is left.
pub fn leave_group<S: StateValue>() -> Group {
    name_of::<S>("Leave").into()
}
