//! Brings baked behaviours to life.
//!
//! A baked behaviour is data in a component, so it arrives as any component does: with a scene or a
//! section, or as part of a prefab's instance. Nothing happens at that moment, because whoever made
//! the instance may be about to place it. The frame looks for such entities wherever it calls Start,
//! and *unpacks* them into game objects. All the state of this is in components, so it is saved and
//! rolled back with them.
//!
//! `unpack` does that, and `edits` follows later changes to the components, as live baking makes.

mod edits;
mod unpack;

use dotwork_ecs::{Entity, IncludeDisabled, With, Without, World};
use dotwork_scene::{SceneMember, Scenes};
use dotwork_storage::FastMap;
use dotwork_transform::Hierarchy;
pub(crate) use edits::add_hooks;
use unpack::Unpacker;

use crate::runtime::baked::{BakedGameObject, Edited, Unpacked};
use crate::runtime::{self, BehaviourId, guard, liveness};

/// Makes game objects of the baked ones that have arrived, and applies the edits to the others.
pub(crate) fn catch_up(world: &mut World) {
    let store = world.store();
    if store.find::<BakedGameObject>().is_none_or(|id| store.archetypes_with(id).is_empty()) {
        return;
    }
    // An edit may refer to a new object, so those come first.
    type Arrived = (With<BakedGameObject>, Without<Unpacked>, IncludeDisabled);
    let arrived = world.query_filtered::<Entity, Arrived>().entities();
    if !arrived.is_empty() {
        wake(world, arrived);
    }
    for entity in world.query_filtered::<Entity, (With<Edited>, IncludeDisabled)>().entities() {
        edits::follow(world, entity);
    }
}

fn wake(world: &mut World, mut arrived: Vec<Entity>) {
    keep_complete_sections(world, &mut arrived);
    let (mut ids, mut validated): (Vec<BehaviourId>, Vec<BehaviourId>) = (Vec::new(), Vec::new());
    guard::interruptible(world, |world| {
        let mut unpacker = Unpacker::default();
        let (tops, all) = parents_first(world, &arrived);
        for entity in all {
            let first = ids.len();
            // Like any copy, an instance of a prefab gets no OnValidate.
            if unpacker
                .unpack(world, entity, &mut ids)
                .is_some_and(|it| it.name_in_prefab.is_none())
            {
                validated.extend(&ids[first..]);
            }
        }
        // A system may have put an instance below an inactive object.
        for top in tops {
            if world.parent(top).is_some_and(|parent| !runtime::is_active(world, parent)) {
                liveness::refresh_flags(world, top, &mut Vec::new());
            }
        }
        unpacker.report_failures(world);
    });
    liveness::wake_and_validate(world, ids, &validated);
}

/// Leaves out the objects of a section that is still arriving, so that no Awake misses a neighbour.
fn keep_complete_sections(world: &World, arrived: &mut Vec<Entity>) {
    let mut known: FastMap<SceneMember, bool> = FastMap::default();
    arrived.retain(|&entity| {
        let Some(&member) = runtime::optional::<SceneMember>(world, entity) else { return true };
        *known.entry(member).or_insert_with(|| {
            let status = world.scene_status(member.scene()).filter(|status| status.is_loading);
            status.is_none_or(|status| status.loaded_sections.contains(&member.section()))
        })
    });
}

/// Those of the entities whose parent is not among them, and all of them depth first from those.
fn parents_first(world: &World, entities: &[Entity]) -> (Vec<Entity>, Vec<Entity>) {
    let members: FastMap<Entity, ()> = entities.iter().map(|&entity| (entity, ())).collect();
    let is_member = |entity: &Entity| members.contains_key(entity);
    let is_top = |&entity: &Entity| !world.parent(entity).is_some_and(|it| is_member(&it));
    let tops: Vec<Entity> = entities.iter().copied().filter(is_top).collect();
    let (mut stack, mut all): (Vec<Entity>, _) = (tops.iter().rev().copied().collect(), Vec::new());
    while let Some(entity) = stack.pop() {
        all.push(entity);
        stack.extend(world.children(entity).rev().filter(is_member));
    }
    (tops, all)
}

/// Unpacks those of these new copies that are baked objects. It calls no callback.
pub(crate) fn unpack_copies(world: &mut World, copies: impl Iterator<Item = Entity>) {
    let mut unpacker = Unpacker::default();
    for copy in copies {
        unpacker.unpack(world, copy, &mut Vec::new());
    }
    unpacker.report_failures(world);
}
