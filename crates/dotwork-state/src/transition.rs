//! The system that carries out transitions.
//!
//! The systems for leaving and entering are members of two groups, whose conditions hold only in
//! the matching phase. The frame's own pass therefore skips both, and this system updates each by
//! hand, which also plays its commands.

use dotwork_ecs::{Group, IntoSystem, Res, RunIf, World};

use crate::ends_with::destroy_entities_of;
use crate::state::TransitionPhase;
use crate::{CurrentState, StateValue, enter_group, leave_group, name_of};

pub(crate) fn add_systems<S: StateValue>(world: &mut World) {
    let driver = advance::<S>.named(&name_of::<S>("Transition"));
    let systems = [
        driver.run_if(|state: Res<CurrentState<S>>| state.has_work()),
        leave_group::<S>().run_if(|state: Res<CurrentState<S>>| state.is_leaving()),
        enter_group::<S>().run_if(|state: Res<CurrentState<S>>| state.is_entering()),
    ];
    for system in systems {
        world.add_system(system.in_group(Group::INITIALIZATION).first());
    }
}

fn advance<S: StateValue>(world: &mut World) {
    // This enters the first value, or ends a transition that a panic interrupted.
    finish::<S>(world);
    if world.try_resource_mut::<CurrentState<S>>().is_some_and(|state| state.begin_leaving()) {
        update(world, &leave_group::<S>());
        finish::<S>(world);
    }
}

/// Does the steps that follow the systems for leaving. The state is looked up afresh for each, since
/// a system or a hook may have loaded a save or replaced the world.
fn finish<S: StateValue>(world: &mut World) {
    let leaving = world.try_resource::<CurrentState<S>>().filter(|state| state.is_leaving());
    if let Some(old) = leaving.map(|state| state.current().clone()) {
        destroy_entities_of(world, &old);
    }
    if world.try_resource_mut::<CurrentState<S>>().is_some_and(|state| state.begin_entering()) {
        update(world, &enter_group::<S>());
    }
    if let Some(state) =
        world.try_resource_mut::<CurrentState<S>>().filter(|state| state.is_entering())
    {
        state.phase = TransitionPhase::Settled;
    }
}

/// A system's error does not stop the transition, just as it does not stop a frame.
fn update(world: &mut World, group: &Group) {
    if let Err(error) = world.update_group(group) {
        world.report_error(group.name(), error);
    }
}
