//! Changing links, and mending them after entities are copied, moved or destroyed.
//!
//! The store copies and destroys components one entity at a time, which can leave a link with only
//! one of its two sides. Hooks on [`Parent`] and [`Children`] notice that, and queue a function
//! that mends the other side.
//!
//! A game's own hooks can run commands between any two structural changes here. So each of those
//! functions looks at the links as they are when it runs, and does nothing if they are right.

use dotwork_ecs::{Destroyed, Entity, HookContext, World};
use dotwork_storage::FastMap;

use super::{Children, HierarchyError, Parent, walk};

/// A resource whose presence says that a world has the hierarchy's hooks.
struct HierarchyHooksAdded;

/// Adds the hooks unless the world has them, and then mends the links that were there before.
pub(crate) fn add_hooks(world: &mut World) {
    if world.try_resource::<HierarchyHooksAdded>().is_some() {
        return;
    }
    world.insert_resource(HierarchyHooksAdded);
    world.on_add::<Parent>(|context, child| {
        let parent = walk::named_parent(context.store(), child);
        if parent.is_some_and(|parent| !walk::lists(context.store(), parent, child)) {
            after_change(context, move |world| join_parent(world, child));
        }
    });
    world.on_add::<Children>(|context, parent| {
        if needs_pruning(context, parent) {
            after_change(context, move |world| prune(world, parent));
        }
    });
    world.on_remove::<Parent>(|context, child| {
        let parent = walk::named_parent(context.store(), child);
        if let Some(parent) = parent.filter(|&parent| walk::lists(context.store(), parent, child)) {
            after_change(context, move |world| forget_child(world, parent, child));
        }
    });
    world.on_remove::<Children>(|context, parent| {
        let children: Vec<Entity> = walk::children(context.store(), parent).collect();
        if !children.is_empty() {
            after_change(context, move |world| orphan(world, parent, children));
        }
    });

    let links = [world.register::<Parent>(), world.register::<Children>()];
    for entity in walk::entities_with_any(world.store(), links) {
        prune(world, entity);
        join_parent(world, entity);
    }
}

/// Runs `repair` once the change that called the hook is done. A hook cannot make structural
/// changes itself.
fn after_change(context: &mut HookContext<'_>, repair: impl FnOnce(&mut World) + Send + 'static) {
    context.commands().run((), |world, ()| {
        repair(world);
        Ok(())
    });
}

/// Puts the child in the list of the parent that it names. If that parent is dead, or the link
/// would close a cycle, the child becomes a root instead.
fn join_parent(world: &mut World, child: Entity) {
    let Some(parent) = walk::named_parent(world.store(), child) else { return };
    if walk::lists(world.store(), parent, child) {
        return;
    }
    if require_alive(world, parent).and(walk::check_link(world.store(), child, parent)).is_err() {
        world.remove::<Parent>(child);
    } else if !push_to_children(world, parent, child) {
        world.add(parent, Children::of([child])).expect("the parent was just seen alive");
    }
}

/// Puts `child` last in the parent's [`Children`]. Returns false if the parent lacks that
/// component. Like its neighbours it goes through the store, because the world lends no read-only
/// component.
fn push_to_children(world: &mut World, parent: Entity, child: Entity) -> bool {
    world.store_mut().get_mut::<Children>(parent).map(|children| children.push(child)).is_ok()
}

fn remove_from_children(world: &mut World, parent: Entity, child: Entity) {
    if let Ok(children) = world.store_mut().get_mut::<Children>(parent) {
        children.remove(child);
    }
}

fn drop_empty_children(world: &mut World, parent: Entity) {
    if world.get::<Children>(parent).is_ok_and(Children::is_empty) {
        world.remove::<Children>(parent);
    }
}

/// Whether the parent's list is empty, or has an entity that does not name it as its parent.
fn needs_pruning(world: &World, parent: Entity) -> bool {
    world.get::<Children>(parent).is_ok_and(|listed| {
        listed.is_empty() || walk::children(world.store(), parent).count() < listed.len()
    })
}

/// Drops the entries that are not this parent's children. A copy of a parent has such entries if
/// the children were not copied with it.
fn prune(world: &mut World, parent: Entity) {
    if needs_pruning(world, parent) {
        replace_children(world, parent, Children::of(walk::children(world.store(), parent)));
        drop_empty_children(world, parent);
    }
}

fn replace_children(world: &mut World, parent: Entity, children: Children) {
    if let Ok(listed) = world.store_mut().get_mut::<Children>(parent) {
        *listed = children;
    }
}

/// Takes a child out of its old parent's list, unless it has that parent again by now.
fn forget_child(world: &mut World, parent: Entity, child: Entity) {
    if walk::named_parent(world.store(), child) != Some(parent) {
        remove_from_children(world, parent, child);
        drop_empty_children(world, parent);
    }
}

/// Makes roots of the children of a parent that has gone, or has lost its list.
fn orphan(world: &mut World, parent: Entity, mut children: Vec<Entity>) {
    let store = world.store();
    children.retain(|&child| {
        walk::named_parent(store, child) == Some(parent) && !walk::lists(store, parent, child)
    });
    if !children.is_empty() {
        world.remove_all::<Parent>(&children);
    }
}

/// Refuses a dead entity, and also one that is destroyed but lingers for its cleanup components.
pub(super) fn require_alive(world: &World, entity: Entity) -> Result<(), HierarchyError> {
    match world.contains(entity) && !world.has::<Destroyed>(entity) {
        true => Ok(()),
        false => Err(HierarchyError::NoSuchEntity(entity)),
    }
}

/// Refuses dead entities and cycles, which [`set_parent`] must not be given.
pub(super) fn check_parent(
    world: &World,
    child: Entity,
    parent: Option<Entity>,
) -> Result<(), HierarchyError> {
    require_alive(world, child)?;
    parent.map_or(Ok(()), |parent| {
        require_alive(world, parent)?;
        walk::check_link(world.store(), child, parent)
    })
}

/// Makes a change that [`check_parent`] has passed.
pub(super) fn set_parent(world: &mut World, child: Entity, parent: Option<Entity>) {
    match (walk::named_parent(world.store(), child), parent) {
        (old, new) if old == new => {}
        (_, Some(parent)) => link(world, &[(child, parent)]),
        (Some(old), None) => {
            remove_from_children(world, old, child);
            world.remove::<Parent>(child);
            drop_empty_children(world, old);
        }
        (None, None) => {}
    }
}

pub(super) fn set_parents(
    world: &mut World,
    links: &[(Entity, Entity)],
) -> Result<(), HierarchyError> {
    let mut last_mentions = FastMap::<Entity, usize>::default();
    for (mention, &(child, parent)) in links.iter().enumerate() {
        require_alive(world, child).and(require_alive(world, parent))?;
        last_mentions.insert(child, mention);
    }
    walk::check_for_cycles(links.iter().map(|&(child, _)| child), |child| {
        let planned = last_mentions.get(&child).map(|&mention| links[mention].1);
        planned.or_else(|| walk::parent(world.store(), child))
    })?;
    let counts = |(mention, link): (usize, &(Entity, Entity))| {
        (last_mentions[&link.0] == mention).then_some(*link)
    };
    link(world, &links.iter().enumerate().filter_map(counts).collect::<Vec<_>>());
    Ok(())
}

/// Puts each child last under its parent. No child may be listed twice, and the result must have no
/// cycle.
fn link(world: &mut World, links: &[(Entity, Entity)]) {
    add_hooks(world);
    // Every old link is replaced before any structural change runs a hook, so that no hook sees a
    // cycle made of old and new links.
    let mut old_parents = Vec::new();
    for &(child, parent) in links {
        if let Ok(link) = world.store_mut().get_mut::<Parent>(child) {
            let old = std::mem::replace(&mut link.entity, parent);
            remove_from_children(world, old, child);
            old_parents.push(old);
        }
    }
    for &(child, parent) in links {
        if world.contains(child) && !world.has::<Parent>(child) {
            push_to_children(world, parent, child);
            world.add(child, Parent { entity: parent }).expect("it was just seen alive");
        }
        join_parent(world, child);
    }
    old_parents.into_iter().for_each(|old| drop_empty_children(world, old));
}

pub(super) fn set_sibling_index(
    world: &mut World,
    child: Entity,
    index: usize,
) -> Result<(), HierarchyError> {
    require_alive(world, child)?;
    let parent = walk::parent(world.store(), child).ok_or(HierarchyError::NoParent(child))?;
    let mut siblings: Vec<Entity> =
        walk::listed(world.store(), parent).filter(|&sibling| sibling != child).collect();
    siblings.insert(index.min(siblings.len()), child);
    replace_children(world, parent, Children::of(siblings));
    Ok(())
}
