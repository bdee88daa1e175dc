//! Plays consecutive commands of one type through the store's batch operations, which look up
//! archetypes and columns once for all of them.
//!
//! Each function takes commands from the front for as long as only the store is involved. It stops
//! at a command that could run a hook, that has a linked group to follow, or that must be reported
//! as skipped, and the caller plays that one alone. So batching never changes a result or an order.

use dotwork_storage::{Archetype, Bundle, ComponentId, Entity, StructuralChange};

use super::arena::RecordDrain;
use super::command::Command;
use super::playback::PlaybackContext;
use crate::{TypeList, World};

pub(super) fn spawn<A, B: Bundle>(
    commands: &mut RecordDrain<'_, Command<A>>,
    playback: &mut PlaybackContext<'_>,
    into_bundle: impl Fn(A) -> B,
) {
    let PlaybackContext { world, made, .. } = playback;
    if !world.may_hook_writing::<B>() {
        made.keys.extend(commands.as_slice().iter().map(|command| command.made));
        world
            .store_mut()
            .spawn_into(commands.map(|command| into_bundle(command.action)), &mut made.entities);
    }
}

pub(super) fn add<A, B: Bundle>(
    commands: &mut RecordDrain<'_, Command<A>>,
    playback: &mut PlaybackContext<'_>,
    into_bundle: impl Fn(A) -> B,
) {
    let world = &mut *playback.world;
    if !world.may_hook_writing::<B>() && common_archetype(commands, world).is_some() {
        world.store_mut().add_batch(commands, target_at, |command| into_bundle(command.action));
    }
}

pub(super) fn remove<L: TypeList, A>(
    commands: &mut RecordDrain<'_, Command<A>>,
    playback: &mut PlaybackContext<'_>,
) {
    let world = &mut *playback.world;
    if let Some(from) = common_archetype(commands, world).map(Archetype::id) {
        let change = StructuralChange::Remove(world.type_set::<L>());
        if !world.may_be_hooked(from, change) {
            remove_or_destroy(commands, world, change);
        }
    }
}

pub(super) fn destroy<A>(
    commands: &mut RecordDrain<'_, Command<A>>,
    playback: &mut PlaybackContext<'_>,
) {
    let world = &mut *playback.world;
    if let Some(from) = common_archetype(commands, world)
        && !from.contains(ComponentId::LINKED_GROUP)
        && !world.may_be_hooked(from.id(), StructuralChange::Destroy)
    {
        remove_or_destroy(commands, world, StructuralChange::Destroy);
    }
}

/// Has the store make `change` to as many targets as it can in one batch, and drops their commands.
fn remove_or_destroy<A>(
    commands: &mut RecordDrain<'_, Command<A>>,
    world: &mut World,
    change: StructuralChange,
) {
    let done = world.store_mut().take_away_batch(|index| target_at(commands, index), change);
    drop(commands.split_off_front(done));
}

#[inline]
fn target_at<A>(commands: &RecordDrain<'_, Command<A>>, index: usize) -> Option<Entity> {
    Some(commands.as_slice().get(index)?.target)
}

/// The archetype of the next two targets, if they have the same one. The store ends a batch where
/// the archetype changes, so otherwise the batch would have one command and not be worth starting.
#[inline]
fn common_archetype<'w, A>(
    commands: &RecordDrain<'_, Command<A>>,
    world: &'w World,
) -> Option<&'w Archetype> {
    let archetype = |index: usize| world.store().archetype_of(target_at(commands, index)?);
    let (first, second) = (archetype(0)?, archetype(1)?);
    (first.id() == second.id()).then_some(first)
}
