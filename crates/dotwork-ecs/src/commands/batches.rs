//! Plays a run of like commands through the store's batch operations.
//!
//! Each function takes commands from the front of the run for as long as nothing but the store is
//! concerned. It leaves a command that a hook could hear of, that has a linked group to follow or
//! that must be reported, to be played alone. So a batch never changes a result or an order.

use dotwork_storage::{Archetype, Bundle, Change, ComponentId, Entity};

use super::actions::{Add, Destroy, Remove, Spawn};
use super::arena::Records;
use super::buffer::Command;
use super::playback::Playback;
use crate::{TypeList, World};

type Run<'a, A> = Records<'a, Command<A>>;

pub(super) fn spawn<B: Bundle>(run: &mut Run<'_, Spawn<B>>, playback: &mut Playback<'_>) {
    let Playback { world, made, .. } = playback;
    let types = world.store_mut().bundle_set::<B>();
    if !world.may_hook_writing(types) {
        made.keys.extend(run.as_slice().iter().map(|command| command.made));
        world.store_mut().spawn_into(run.map(|command| command.action.0), &mut made.entities);
    }
}

pub(super) fn add<B: Bundle>(run: &mut Run<'_, Add<B>>, playback: &mut Playback<'_>) {
    let world = &mut *playback.world;
    let types = world.store_mut().bundle_set::<B>();
    if common_archetype(run, world).is_some() && !world.may_hook_writing(types) {
        world.store_mut().add_batch(run, target_at, |command| command.action.0);
    }
}

pub(super) fn remove<L: TypeList>(run: &mut Run<'_, Remove<L>>, playback: &mut Playback<'_>) {
    let world = &mut *playback.world;
    if let Some(from) = common_archetype(run, world).map(Archetype::id) {
        let change = Change::Remove(world.type_set::<L>());
        if !world.may_be_hooked(from, change) {
            take_away(run, world, change);
        }
    }
}

pub(super) fn destroy(run: &mut Run<'_, Destroy>, playback: &mut Playback<'_>) {
    let world = &mut *playback.world;
    if let Some(from) = common_archetype(run, world)
        && !from.contains(ComponentId::LINKED_GROUP)
        && !world.may_be_hooked(from.id(), Change::Destroy)
    {
        take_away(run, world, Change::Destroy);
    }
}

fn take_away<A>(run: &mut Run<'_, A>, world: &mut World, change: Change) {
    let done = world.store_mut().take_away_batch(|index| target_at(run, index), change);
    drop(run.split_off_front(done));
}

#[inline]
fn target_at<A>(run: &Run<'_, A>, index: usize) -> Option<Entity> {
    Some(run.as_slice().get(index)?.target)
}

/// The archetype of the next two targets, if they have the same. The store ends a batch where the
/// archetype changes, so otherwise there is none worth starting.
#[inline]
fn common_archetype<'w, A>(run: &Run<'_, A>, world: &'w World) -> Option<&'w Archetype> {
    let archetype = |index: usize| world.store().archetype_of(target_at(run, index)?);
    let (first, second) = (archetype(0)?, archetype(1)?);
    (first.id() == second.id()).then_some(first)
}
