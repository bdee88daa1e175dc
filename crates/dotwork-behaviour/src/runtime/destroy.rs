//! Teardown, in two steps. Dooming takes effect at once and calls OnDisable. OnDestroy and removal
//! wait until the phase is over, so whatever is running never loses its object.

use std::mem;

use dotwork_ecs::{Entity, HookContext, World};
use dotwork_transform::{Hierarchy, LocalTransform};

use super::kind::LifecycleCall;
use super::records::{AttachedBehaviour, BehaviourId, Marker, PendingRemoval};
use super::state::{self, Runtime};
use super::tree::{self, TraversalOrder};
use super::{driver, liveness};

/// Dooms an object and its descendants.
pub(crate) fn doom_tree(world: &mut World, root: Entity) {
    if !state::is_alive(world, root) {
        return;
    }
    let mut ids = Runtime::of_mut(world).spare_ids.take();
    let [downward, upward] = [TraversalOrder::ParentsFirst, TraversalOrder::ChildrenFirst]
        .map(|order| tree::subtree(world, root, order, state::is_alive));
    downward.iter().for_each(|&entity| _ = state::adopt(world, entity));
    let runtime = Runtime::of_mut(world);
    runtime.doomed.extend(downward.iter().map(|&entity| PendingRemoval::Object(entity)));
    upward.iter().for_each(|&entity| doom_object(runtime, entity, &mut ids));
    [downward, upward].into_iter().for_each(|list| runtime.spare_entities.put(list));
    disable_all(world, ids);
}

fn doom_object(runtime: &mut Runtime, entity: Entity, ids: &mut Vec<BehaviourId>) {
    let Some(object) = runtime.objects.get_mut(&entity) else { return };
    object.is_doomed = true;
    object.behaviours.iter_mut().for_each(|attached| attached.progress.is_doomed = true);
    ids.extend(object.ids());
    runtime.losses += 1;
    runtime.end_waits_of(entity);
    runtime.names.note_change(entity);
}

fn disable_all(world: &mut World, ids: Vec<BehaviourId>) {
    ids.iter().for_each(|&id| liveness::note(world, id));
    driver::drop_stopped(world);
    liveness::settle_all(world, ids);
}

pub(crate) fn doom_behaviour(world: &mut World, id: BehaviourId) {
    let runtime = Runtime::of_mut(world);
    if runtime.progress_mut(id).is_some_and(|it| !mem::replace(&mut it.is_doomed, true)) {
        runtime.doomed.push(PendingRemoval::Behaviour(id));
        runtime.coroutines.stop_behaviour(id);
        runtime.timers.cancel_behaviour(id);
        liveness::note(world, id);
        driver::drop_stopped(world);
        liveness::settle(world, id);
    }
}

/// Dooms the objects whose delays have run out.
pub(crate) fn doom_overdue(world: &mut World) {
    let now = world.time().elapsed();
    for delay in Runtime::of_mut(world).delayed.over_by(now) {
        if let Some(entity) = Runtime::of_mut(world).delayed.remove(delay) {
            doom_tree(world, entity);
        }
    }
}

/// The hook for an object's entity that is about to be destroyed, by whatever means.
pub(crate) fn entity_ending(hook: &mut HookContext<'_>, entity: Entity) {
    let Some(object) = state::object(hook, entity) else { return };
    let has_no_callbacks_left = object.is_doomed && object.behaviours.is_empty();
    if has_no_callbacks_left && !hook.children(entity).any(|child| state::is_alive(hook, child)) {
        return;
    }
    let pose = LocalTransform::from_matrix(hook.world_matrix(entity).unwrap_or_default());
    let orphans: Vec<Entity> = hook.children(entity).collect();
    let object = hook.resource_mut::<Runtime>().objects.get_mut(&entity);
    object.into_iter().for_each(|object| object.last_transform = pose);
    hook.commands().run((), move |world, ()| {
        entity_ended(world, entity, &orphans);
        Ok(())
    });
}

fn entity_ended(world: &mut World, entity: Entity, orphans: &[Entity]) {
    // A move to another world can fail after its hooks have run.
    if world.has::<Marker>(entity) {
        return;
    }
    let runtime = Runtime::of_mut(world);
    if runtime.objects.get(&entity).is_some_and(|object| !object.is_doomed) {
        let mut ids = runtime.spare_ids.take();
        runtime.doomed.push(PendingRemoval::Object(entity));
        doom_object(runtime, entity, &mut ids);
        disable_all(world, ids);
    }
    for &orphan in orphans {
        if state::object(world, orphan).is_some() {
            liveness::refresh(world, orphan);
        }
    }
}

/// Calls OnDestroy on all that is doomed, and removes it. No behaviour may be out.
///
/// An entry leaves the list only when all of it is gone, and each step is harmless to repeat. So
/// after a panic in a callback, a destructor or a hook, the next call finishes the work.
pub(crate) fn finish(world: &mut World) {
    while !Runtime::of_mut(world).doomed.is_empty() {
        let mut index = 0;
        while index < Runtime::of_mut(world).doomed.len() {
            while let Some(&doomed) = Runtime::of_mut(world).doomed.get(index) {
                end(world, doomed);
                index += 1;
            }
            doom_late_children(world);
        }
        remove_behaviours(world);
        remove_objects(world);
    }
}

/// Children that came by a plain ECS call after the dooming go with their parents.
fn doom_late_children(world: &mut World) {
    let parents = doomed_objects(Runtime::of_mut(world));
    let children = parents.iter().flat_map(|&parent| world.children(parent));
    let late: Vec<Entity> = children.filter(|&child| state::is_alive(world, child)).collect();
    late.into_iter().for_each(|child| doom_tree(world, child));
}

fn doomed_objects(runtime: &Runtime) -> Vec<Entity> {
    let objects = runtime.doomed.iter().filter_map(|&doomed| match doomed {
        PendingRemoval::Object(entity) => Some(entity),
        PendingRemoval::Behaviour(_) => None,
    });
    objects.collect()
}

fn end(world: &mut World, doomed: PendingRemoval) {
    let runtime = Runtime::of_mut(world);
    let mut ids = runtime.spare_ids.take();
    match doomed {
        PendingRemoval::Object(entity) => {
            ids.extend(runtime.objects.get(&entity).into_iter().flat_map(|object| object.ids()));
        }
        PendingRemoval::Behaviour(id) => ids.push(id),
    }
    for &id in &ids {
        liveness::settle(world, id);
        let progress = Runtime::of_mut(world).progress_mut(id);
        if progress.is_some_and(|it| it.has_awoken && !mem::replace(&mut it.has_ended, true)) {
            liveness::notify(world, id, LifecycleCall::Destroy);
        }
    }
    Runtime::of_mut(world).spare_ids.put(ids);
}

/// Drops the doomed behaviours, one at a time. Each is off its object before its destructor runs.
fn remove_behaviours(world: &mut World) {
    let mut kinds = Vec::new();
    for index in 0..Runtime::of_mut(world).doomed.len() {
        while let Some(AttachedBehaviour { id, row, .. }) =
            detach_next(Runtime::of_mut(world), index)
        {
            (Runtime::of_mut(world).kinds[id.kind].column_mut)(world).remove(row);
            kinds.push(id.kind);
        }
    }
    kinds.sort_unstable();
    kinds.dedup();
    kinds.into_iter().for_each(|kind| compact(world, kind));
}

/// Takes off its object the first behaviour that the doomed entry at `index` still has.
fn detach_next(runtime: &mut Runtime, index: usize) -> Option<AttachedBehaviour> {
    let (entity, wanted) = match runtime.doomed[index] {
        PendingRemoval::Object(entity) => (entity, None),
        PendingRemoval::Behaviour(id) => (id.entity, Some(id)),
    };
    let behaviours = &mut runtime.objects.get_mut(&entity)?.behaviours;
    behaviours.extract_if(.., |it| wanted.is_none_or(|id| id == it.id)).next()
}

/// Destroys the entities of the doomed objects, whose behaviours are gone, and then their records.
fn remove_objects(world: &mut World) {
    let entities = doomed_objects(Runtime::of_mut(world));
    world.force_destroy_all(&entities);
    // The commands of hooks may have doomed more, and those stay in the list.
    let runtime = Runtime::of_mut(world);
    for entity in entities {
        if runtime.objects.get(&entity).is_some_and(|object| object.behaviours.is_empty()) {
            runtime.objects.remove(&entity);
        }
    }
    let mut doomed = mem::take(&mut runtime.doomed);
    doomed.retain(|&doomed| match doomed {
        PendingRemoval::Object(entity) => runtime.objects.contains_key(&entity),
        PendingRemoval::Behaviour(id) => runtime.find(id).is_some(),
    });
    runtime.doomed = doomed;
}

fn compact(world: &mut World, kind: usize) {
    let column = (Runtime::of_mut(world).kinds[kind].column_mut)(world);
    if !column.compact() {
        return;
    }
    let ids: Vec<BehaviourId> = (0..column.len()).map(|row| column.row(row).id(kind)).collect();
    let objects = &mut Runtime::of_mut(world).objects;
    for (row, id) in ids.into_iter().enumerate() {
        let behaviours = objects.get_mut(&id.entity).into_iter().flat_map(|it| &mut it.behaviours);
        behaviours.filter(|attached| attached.id == id).for_each(|attached| attached.row = row);
    }
}

/// Destroys every object, as when a game quits.
pub(crate) fn everything(world: &mut World) {
    let Some(runtime) = Runtime::of(world) else { return };
    let is_root = |&entity: &Entity| {
        world.parent(entity).is_none_or(|parent| state::object(world, parent).is_none())
    };
    let roots: Vec<Entity> = runtime.objects.keys().filter(is_root).collect();
    roots.into_iter().for_each(|root| doom_tree(world, root));
    finish(world);
}
