//! Calls what has been waiting for its phase: start-up functions, timers and contacts.

use dotwork_ecs::World;

use super::kind::LifecycleCall;
use super::liveness;
use super::records::BehaviourId;
use super::startups::Startup;
use super::state::Runtime;
use crate::contact::Contact;

/// Runs the functions of one moment that have not run in this world.
pub(crate) fn run_startups(world: &mut World, moment: Startup) {
    while let Some(function) = Runtime::of_mut(world).startups.take_next(moment) {
        (function.run)(world);
    }
}

/// Calls the timers that are due. If one panics, the rest are still due in the next frame.
pub(crate) fn fire_timers(world: &mut World) {
    let now = world.time();
    for number in Runtime::of_mut(world).timers.due(now) {
        let runtime = Runtime::of_mut(world);
        let Some(timer) = runtime.timers.take_turn(number) else { continue };
        let (name, timer_kind) =
            (runtime.kinds[timer.owner.kind].name, runtime.kinds[timer.owner.kind].timer);
        liveness::notify(
            world,
            timer.owner,
            LifecycleCall::Timer(timer.method, &timer.value.packed),
        );
        world.end_step(|| format!("{name}::{}", timer_kind(timer.method).map_or("", |it| it.name)));
    }
}

/// Delivers the contacts that have been sent so far.
pub(crate) fn deliver_contacts(world: &mut World) {
    let contacts = &mut Runtime::of_mut(world).contacts;
    contacts.due = contacts.sent.len();
    finish_contacts(world);
}

/// Goes on with the delivery that is under way.
pub(crate) fn finish_contacts(world: &mut World) {
    while let Some((id, contact)) = next_listener(Runtime::of_mut(world)) {
        if Runtime::of_mut(world).listens(id) {
            liveness::notify(world, id, LifecycleCall::Contact(&contact));
        }
    }
}

fn next_listener(
    Runtime { contacts, objects, .. }: &mut Runtime,
) -> Option<(BehaviourId, Contact)> {
    while contacts.listeners.is_empty() {
        contacts.due = contacts.due.checked_sub(1)?;
        let (entity, contact) = contacts.sent.pop_front()?;
        let ids = objects.get(&entity).into_iter().flat_map(|object| object.ids());
        contacts.listeners.extend(ids.map(|id| (id, contact)));
    }
    contacts.listeners.pop_front()
}
