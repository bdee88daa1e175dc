//! Keeps each target's reverse list in agreement with the links that lead to it.
//!
//! The link on the source is the truth, and the reverse list adds only the order. Hooks change
//! nothing themselves: they name a source and a target, and a *repair* looks at that pair once the
//! change is done. A repair does only what is still needed, so it does not matter what came between,
//! or whether a panic prevented the change. Repairs wait in a queue, so no chain can be too deep.
//!
//! The links of a prefab are templates. They are not listed until it is instantiated.

use std::marker::PhantomData;

use dotwork_ecs::{
    BoxError, Component, ComponentType, Destruction, Entity, HookContext, LoadRules, Loaded,
    Prefab, Setup, World,
};
use dotwork_storage::{Archetype, Descriptor, role};

use crate::change::LinkChange;
use crate::inspect::RelationSide;
use crate::relation::sealed::Edit;
use crate::sealed::Key;
use crate::sources::name_of_sources;
use crate::walk::{is_alive, is_linked, is_template};
use crate::{LinkError, LinkHolder, OnTargetDestroyed, Relation, Sources, walk};

/// The resource that says a world has the hooks of `T`.
struct Installed<T>(PhantomData<fn() -> T>);

/// Gives whether this is the first call for `T` in this world.
fn first_time<T: 'static>(world: &mut World) -> bool {
    world.insert_resource(Installed::<T>(PhantomData)).is_none()
}

/// The attribute through which the hooks of [`Prefab`] reach an entity's links of any type.
pub(crate) struct Upkeep(fn(&mut World, Entity, Entity));

impl Upkeep {
    pub fn of<R: Relation>() -> Self {
        Self(mend_links::<R>)
    }
}

/// Adds the hooks of `R` once, and mends the entities that came before them.
pub(crate) fn install<R: Relation>(world: &mut World) {
    if !first_time::<R>(world) {
        return;
    }
    world.register_command::<LinkChange<R>>();
    world.on_add::<R::Holder>(|world, source| world.repair(mend_links::<R>, source, Entity::NULL));
    world.on_remove::<R::Holder>(mend_each_target::<R>);
    if R::Holder::HOLDS_SEVERAL {
        world.on_replace::<R::Holder>(|world, source| {
            mend_each_target::<R>(world, source);
            world.repair(mend_links::<R>, source, Entity::NULL);
        });
    } else {
        world.on_replace::<R::Holder>(|world, source| {
            if let Some(old) = first_target::<R>(world, source) {
                world.repair(retarget::<R>, source, old);
            }
        });
    }
    world.on_set::<Sources<R>>(|world, target| world.repair(prune::<R>, target, Entity::NULL));
    world.on_replace::<Sources<R>>(mend_each_source::<R>);
    world.on_remove::<Sources<R>>(mend_each_source::<R>);
    if R::ON_TARGET_DESTROYED == OnTargetDestroyed::Refuse {
        world.guard_destroy::<Sources<R>>(refuse_while_linked::<R>);
    }
    // One pair of hooks serves all relations, so that the order of installing them does not matter.
    if first_time::<Prefab>(world) {
        world.on_add::<Prefab>(mend_every_relation);
        world.on_remove::<Prefab>(mend_every_relation);
    }
    // An older program may have saved the type as a plain component, or under laxer rules.
    world.on_load(&name_of_sources::<R>(), |world, loaded| {
        if loaded == Loaded::Save {
            world.repair(mend_world::<R>, Entity::NULL, Entity::NULL);
        }
    });
    world.repair(mend_world::<R>, Entity::NULL, Entity::NULL);
}

fn mend_each_target<R: Relation>(world: &mut HookContext<'_>, source: Entity) {
    if R::Holder::HOLDS_SEVERAL {
        let targets: Vec<Entity> = walk::targets::<R>(world, source).collect();
        targets.into_iter().for_each(|target| world.repair(mend::<R>, source, target));
    } else if let Some(target) = first_target::<R>(world, source) {
        world.repair(mend::<R>, source, target);
    }
}

fn mend_each_source<R: Relation>(world: &mut HookContext<'_>, target: Entity) {
    let sources: Vec<Entity> = walk::sources::<R>(world, target).collect();
    sources.into_iter().for_each(|source| world.repair(mend::<R>, source, target));
}

fn mend_every_relation(world: &mut HookContext<'_>, source: Entity) {
    let store = world.store();
    let types = store.archetype_of(source).map_or(&[][..], |archetype| archetype.types());
    let repairs: Vec<_> =
        types.iter().filter_map(|&id| Some(store.info(id).attribute::<Upkeep>()?.0)).collect();
    repairs.into_iter().for_each(|repair| world.repair(repair, source, Entity::NULL));
}

fn refuse_while_linked<R: Relation>(
    world: &World,
    target: Entity,
    destruction: &mut Destruction<'_>,
) -> Result<(), BoxError> {
    let stays =
        |&source: &Entity| is_linked::<R>(world, source, target) && !destruction.includes(source);
    match walk::sources::<R>(world, target).find(stays) {
        Some(source) => Err(LinkError::StillLinked { relation: R::NAME, source, target }.into()),
        None => Ok(()),
    }
}

#[inline]
fn first_target<R: Relation>(world: &World, source: Entity) -> Option<Entity> {
    walk::targets::<R>(world, source).next()
}

#[inline]
fn is_listed<R: Relation>(world: &World, source: Entity, target: Entity) -> bool {
    world.get::<Sources<R>>(target).is_ok_and(|sources| sources.contains(source))
}

/// The repair of one pair.
pub(crate) fn mend<R: Relation>(world: &mut World, source: Entity, target: Entity) {
    match (is_linked::<R>(world, source, target), is_listed::<R>(world, source, target)) {
        (true, false) => join::<R>(world, source, target),
        (false, true) => leave::<R>(world, source, target),
        _ => {}
    }
}

/// The repair of all the links that a source has now.
fn mend_links<R: Relation>(world: &mut World, source: Entity, _: Entity) {
    if R::Holder::HOLDS_SEVERAL {
        let targets: Vec<Entity> = walk::targets::<R>(world, source).collect();
        if targets.is_empty() {
            world.remove::<R::Holder>(source);
        }
        targets.into_iter().for_each(|target| mend::<R>(world, source, target));
    } else if let Some(target) = first_target::<R>(world, source) {
        mend::<R>(world, source, target);
    }
}

/// The repair after a source's only link, which led to `old`, was overwritten. This is by far the
/// most common one, so it does not look at either list twice.
fn retarget<R: Relation>(world: &mut World, source: Entity, old: Entity) {
    match first_target::<R>(world, source) {
        Some(new) if new == old => {}
        Some(new) if !is_template(world, source) => {
            leave::<R>(world, source, old);
            join::<R>(world, source, new);
        }
        _ => mend::<R>(world, source, old),
    }
}

/// Lists the source of a link, or takes the link away if it cannot stand.
#[inline]
fn join<R: Relation>(world: &mut World, source: Entity, target: Entity) {
    if !is_alive(world, target) {
        return lose_target::<R>(world, source, target);
    }
    if R::ACYCLIC && walk::closes_cycle::<R>(world, source, target) {
        let error = LinkError::Cycle { relation: R::NAME, source, target };
        world.report_skipped(R::NAME, "link", error);
        return R::Holder::detach(world, source, target);
    }
    let Ok(sources) = world.get_owned_mut::<Sources<R>>(target, Key(())) else {
        return world.add(target, Sources::<R>::of([source])).expect("the target was seen alive");
    };
    let rival = sources.first().filter(|&rival| R::EXCLUSIVE && rival != source);
    sources.list.insert(source);
    if let Some(rival) = rival {
        sources.list.remove(rival);
        if is_linked::<R>(world, rival, target) {
            R::Holder::detach(world, rival, target);
        }
    }
}

#[inline]
fn leave<R: Relation>(world: &mut World, source: Entity, target: Entity) {
    if let Ok(sources) = world.get_owned_mut::<Sources<R>>(target, Key(())) {
        if sources.len() > 1 {
            sources.list.remove(source);
        } else if sources.list.remove(source) {
            world.remove::<Sources<R>>(target);
        }
    }
}

/// Deals with a link to an entity that is not there.
fn lose_target<R: Relation>(world: &mut World, source: Entity, target: Entity) {
    // A null target was not destroyed: it stayed in another world, or in a section out of reach.
    if R::ON_TARGET_DESTROYED == OnTargetDestroyed::Destroy && !target.is_null() {
        world.destroy(source);
    }
    // A guard may have spared the source.
    if is_linked::<R>(world, source, target) {
        R::Holder::detach(world, source, target);
    }
}

/// The repair of a list that came from elsewhere, such as another world: drops those who do not link
/// to its holder.
fn prune<R: Relation>(world: &mut World, target: Entity, _: Entity) {
    let Ok(sources) = world.get::<Sources<R>>(target) else { return };
    let most = if R::EXCLUSIVE { 1 } else { usize::MAX };
    let kept = || sources.iter().filter(|&source| is_linked::<R>(world, source, target)).take(most);
    let count = kept().count();
    if count == 0 {
        world.remove::<Sources<R>>(target);
    } else if count < sources.len() {
        let kept = Sources::of(kept());
        *world.get_owned_mut::<Sources<R>>(target, Key(())).expect("it was just read") = kept;
    }
}

/// The repair of every link and list. It changes nothing, not even a stamp, where all is well.
fn mend_world<R: Relation>(world: &mut World, _: Entity, _: Entity) {
    for target in entities_with::<Sources<R>>(world) {
        prune::<R>(world, target, Entity::NULL);
    }
    for source in entities_with::<R::Holder>(world) {
        mend_links::<R>(world, source, Entity::NULL);
    }
}

/// In the order of queries, prefabs and disabled entities included.
fn entities_with<'w, T: Component>(world: &'w World) -> Vec<Entity> {
    let store = world.store();
    let Some(component) = store.find::<T>() else { return Vec::new() };
    let mut archetypes: Vec<&Archetype> =
        store.archetypes().iter().filter(|archetype| archetype.contains(component)).collect();
    let names =
        |archetype: &'w Archetype| archetype.types().iter().map(|&id| store.info(id).name());
    archetypes.sort_by(|a, b| names(a).cmp(names(b)));
    let chunks = archetypes.into_iter().flat_map(Archetype::chunks);
    chunks.flat_map(|&chunk| store.chunk(chunk).entities()).copied().collect()
}

/// Adds to the descriptor of a [`LinkHolder`] what makes a world keep its reverse lists. The derive
/// calls it, and so must a hand-written `ComponentType` impl for a link, which is also `READ_ONLY`.
pub fn describe_holder<H: LinkHolder>(descriptor: Descriptor<H>) -> Descriptor<H> {
    descriptor
        .with_attribute(Setup(install::<H::Link>))
        .with_attribute(Upkeep::of::<H::Link>())
        .with_attribute(RelationSide::of_targets::<H::Link>())
}

impl<R: Relation> ComponentType for Sources<R> {
    type Role = role::PerEntity;
    const READ_ONLY: bool = true;

    fn descriptor() -> Descriptor<Self> {
        // Nothing links to a new copy but other new copies, which list themselves.
        Descriptor::new(name_of_sources::<R>())
            .formerly(R::FORMER_SOURCES_NAMES)
            .with_clone()
            .with_schema()
            .not_instantiated()
            .with_attribute(Setup(install::<R>))
            .with_attribute(LoadRules::new().as_reverse_list())
            .with_attribute(RelationSide::of_sources::<R>())
    }
}
