//! Active flags and switches, and the Awake, OnEnable, Start and OnDisable that follow from them.

use std::mem;

use dotwork_ecs::{Disabled, Entity, LinkedGroup, Prefab, World};
use dotwork_transform::Hierarchy;

use super::kind::LifecycleCall;
use super::records::{AttachedBehaviour, BehaviourId, LifecycleState, ObjectRecord};
use super::state::{self, Runtime};
use super::tree::{self, TraversalOrder};
use super::{driver, guard};

pub(crate) fn is_live(object: &ObjectRecord, progress: LifecycleState) -> bool {
    object.is_active && progress.is_enabled && !progress.is_doomed
}

/// Brings a behaviour's row up to date with its flags. It calls nothing, so a change can do this for
/// all its behaviours before any of them runs.
pub(crate) fn note(world: &mut World, id: BehaviourId) {
    let runtime = Runtime::of_mut(world);
    let Some((object, &attached)) = runtime.find(id) else { return };
    let (is_live, mut progress) = (is_live(object, attached.progress), attached.progress);
    progress.owes_disable |= progress.is_announced && !is_live;
    let is_up = progress.is_announced && !progress.owes_disable;
    let is_queued = attached.is_queued || is_up && !progress.has_started;
    if is_queued != attached.is_queued {
        runtime.unstarted.push(id);
    }
    runtime
        .attached_mut(id)
        .into_iter()
        .for_each(|it| *it = AttachedBehaviour { progress, is_queued, ..attached });
    let column = (runtime.kinds[id.kind].column_mut)(world);
    column.row_mut(attached.row).runs = is_up && progress.has_started;
}

/// If the behaviour is on the call stack, has it settled when it returns, and gives `true`.
fn put_off(world: &mut World, id: BehaviourId) -> bool {
    let runtime = Runtime::of_mut(world);
    let Some(row) = runtime.find(id).map(|(_, attached)| attached.row) else { return false };
    let column = (runtime.kinds[id.kind].column_mut)(world);
    let is_out = column.is_out(row);
    if is_out {
        column.row_mut(row).is_unsettled = true;
    }
    is_out
}

/// Calls the callbacks that a behaviour is owed, and runs its new coroutines to their first waits.
pub(crate) fn settle(world: &mut World, id: BehaviourId) {
    while !put_off(world, id) {
        let has_awoken = Runtime::of_mut(world).progress(id).is_some_and(|it| it.has_awoken);
        if has_awoken && driver::begin_next(world, id) {
            continue;
        }
        let runtime = Runtime::of_mut(world);
        let Some((object, attached)) = runtime.find(id) else { return };
        let (is_active, is_live) = (object.is_active, is_live(object, attached.progress));
        let Some(progress) = runtime.progress_mut(id) else { return };
        let notice = if !progress.has_awoken && is_active && !progress.is_doomed {
            progress.has_awoken = true;
            LifecycleCall::Awake
        } else if mem::take(&mut progress.owes_disable) {
            progress.is_announced = false;
            LifecycleCall::Disable
        } else if is_live && !progress.is_announced {
            progress.is_announced = true;
            LifecycleCall::Enable
        } else {
            return;
        };
        note(world, id);
        notify(world, id, notice);
    }
}

/// Calls one callback of a behaviour that is in its slot, and otherwise nothing.
pub(crate) fn notify(world: &mut World, id: BehaviourId, notice: LifecycleCall<'_>) {
    if let Some(notify) = Runtime::of_mut(world).kinds.get(id.kind).map(|kind| kind.notify) {
        _ = notify(world, id, notice);
    }
}

/// Settles each of a list that came from [`Runtime::spare_ids`], and returns it there.
pub(crate) fn settle_all(world: &mut World, ids: Vec<BehaviourId>) {
    ids.iter().for_each(|&id| settle(world, id));
    Runtime::of_mut(world).spare_ids.put(ids);
}

/// Settles behaviours that may have become live: by execution order, and otherwise as listed.
pub(crate) fn wake_all(world: &mut World, ids: Vec<BehaviourId>) {
    let runtime = Runtime::of_mut(world);
    let order = |id: &BehaviourId| runtime.kinds[id.kind].execution_order;
    // A stable sort may allocate, and there are seldom more than a few distinct numbers.
    let mut sorted = runtime.spare_ids.take();
    let mut next = ids.iter().map(order).min();
    while let Some(current) = next {
        sorted.extend(ids.iter().filter(|id| order(id) == current));
        next = ids.iter().map(order).filter(|&later| later > current).min();
    }
    runtime.spare_ids.put(ids);
    settle_all(world, sorted);
}

pub(crate) fn set_enabled(world: &mut World, id: BehaviourId, is_enabled: bool) {
    let progress = Runtime::of_mut(world).progress_mut(id);
    if progress.is_some_and(|it| mem::replace(&mut it.is_enabled, is_enabled) != is_enabled) {
        note(world, id);
        settle(world, id);
    }
}

/// Brings an object and its descendants up to date with its own flag and its parent.
pub(crate) fn refresh(world: &mut World, root: Entity) {
    let mut ids = Runtime::of_mut(world).spare_ids.take();
    match refresh_flags(world, root, &mut ids) {
        true => wake_all(world, ids),
        false => settle_all(world, ids),
    }
}

/// The part of [`refresh`] that calls no callback. Lists the behaviours to settle, and gives whether the
/// object is active.
pub(crate) fn refresh_flags(world: &mut World, root: Entity, ids: &mut Vec<BehaviourId>) -> bool {
    let follows = |world: &World, entity: Entity| {
        state::is_active_self(world, entity) && !world.has::<Prefab>(entity)
    };
    let is_active = follows(world, root)
        && world.parent(root).is_none_or(|parent| state::is_active(world, parent));
    if is_active == state::is_active(world, root) || !state::exists(world, root) {
        return is_active;
    }
    let order =
        if is_active { TraversalOrder::ParentsFirst } else { TraversalOrder::ChildrenFirst };
    let entities = tree::subtree(world, root, order, follows);
    // A plain entity's own flag is read from its marks, so all are adopted before any mark changes.
    let mut family = Runtime::of_mut(world).spare_entities.take();
    family.extend(entities.iter().flat_map(|&entity| world.children(entity)).chain([root]));
    family.iter().for_each(|&entity| _ = state::adopt(world, entity));
    Runtime::of_mut(world).spare_entities.put(family);
    let first = ids.len();
    for &entity in &entities {
        let runtime = Runtime::of_mut(world);
        let Some(object) = runtime.objects.get_mut(&entity) else { continue };
        object.is_active = is_active;
        ids.extend(object.ids());
        runtime.names.note_change(entity);
        if !is_active {
            runtime.end_waits_of(entity);
        }
    }
    ids[first..].iter().for_each(|&id| note(world, id));
    mark_all(world, entities);
    driver::drop_stopped(world);
    is_active
}

/// Marks each of a list that came from [`Runtime::spare_entities`], and returns it there. This runs
/// the hooks of `Disabled`.
pub(crate) fn mark_all(world: &mut World, entities: Vec<Entity>) {
    guard::guarded(
        world,
        |world| entities.iter().for_each(|&entity| mark(world, entity)),
        |world| Runtime::of_mut(world).unmarked.extend(&entities),
    );
    Runtime::of_mut(world).spare_entities.put(entities);
}

/// Makes queries skip an inactive object, along with the extra entities that its bakers made.
pub(crate) fn mark(world: &mut World, entity: Entity) {
    let is_active = state::is_active(world, entity);
    let set = |world: &mut World, entity: Entity| match is_active {
        true => _ = world.remove::<Disabled>(entity),
        false => _ = world.add(entity, Disabled),
    };
    set(world, entity);
    let member = |world: &World, at: usize| Some(world.get::<LinkedGroup>(entity).ok()?.get(at)?.0);
    let mut index = 0;
    while let Some(member) =
        world.has::<LinkedGroup>(entity).then(|| member(world, index)).flatten()
    {
        // The others are reached through the hierarchy, and have flags of their own.
        if state::object(world, member).is_none() && world.parent(member).is_none() {
            set(world, member);
        }
        index += 1;
    }
}

/// Calls Start on the live behaviours that have not had it. Any that these make wait for next time.
pub(crate) fn start_all(world: &mut World) {
    let runtime = Runtime::of_mut(world);
    if runtime.unstarted.is_empty() {
        return;
    }
    let mut ids = runtime.spare_ids.take();
    ids.append(&mut runtime.unstarted);
    ids.iter()
        .for_each(|&id| runtime.attached_mut(id).into_iter().for_each(|it| it.is_queued = false));
    ids.sort_unstable_by_key(|&id| {
        runtime.find(id).map(|(_, it)| (runtime.kinds[id.kind].rank, it.row))
    });
    for (place, &id) in ids.iter().enumerate() {
        let is_due =
            |it: &&mut LifecycleState| it.is_announced && !it.owes_disable && !it.has_started;
        if let Some(progress) = Runtime::of_mut(world).progress_mut(id).filter(is_due) {
            progress.has_started = true;
            note(world, id);
            notify(world, id, LifecycleCall::Start);
        }
        if ids.get(place + 1).is_none_or(|next| next.kind != id.kind) {
            let name = Runtime::of_mut(world).kinds.get(id.kind).map_or("", |kind| kind.name);
            world.end_step(|| format!("{name}::start"));
        }
    }
    Runtime::of_mut(world).spare_ids.put(ids);
}

/// Calls OnValidate on the behaviours that are owed it.
pub(crate) fn validate_all(world: &mut World) {
    while let Some(id) = Runtime::of_mut(world).unvalidated.pop_front() {
        if Runtime::of_mut(world).progress(id).is_some_and(|it| !it.is_doomed) {
            notify(world, id, LifecycleCall::Validate);
        }
    }
}

/// Wakes the behaviours of a scene that has just started, and then calls OnValidate on `validated`.
pub(crate) fn wake_and_validate(
    world: &mut World,
    ids: Vec<BehaviourId>,
    validated: &[BehaviourId],
) {
    // A callback may start another scene, whose OnValidates must not bring these forward.
    let owe = |world: &mut World| Runtime::of_mut(world).unvalidated.extend(validated);
    guard::guarded(world, |world| wake_all(world, ids), owe);
    owe(world);
    validate_all(world);
}

/// Whether [`settle`] would call anything.
pub(crate) fn is_unsettled(object: &ObjectRecord, progress: LifecycleState) -> bool {
    let owes_awake = !progress.has_awoken && object.is_active && !progress.is_doomed;
    owes_awake || progress.owes_disable || is_live(object, progress) != progress.is_announced
}
