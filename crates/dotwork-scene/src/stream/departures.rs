//! Gradual unloading: chooses the entities to destroy in each frame, within the frame's budget.

use dotwork_ecs::World;
use dotwork_storage::{ChunkId, ColdSort, ComponentId, Entity, FastMap};
use dotwork_transform::Hierarchy;

use super::gradual::BudgetSpent;
use super::streamer::Streamer;
use super::unload::{chunks_of, member_of};
use crate::SceneMember;

/// Destroys as many of the departing entities as the frame's budget allows.
pub(super) fn advance(world: &mut World, spent: &mut BudgetSpent) {
    while let Some(&departure) = Streamer::of(world).departures.front() {
        let room = (departure.budget.max(1) as usize).saturating_sub(spent.0);
        let victims = match departure.section {
            Some(section) => {
                next_victims(world, SceneMember::new(departure.scene, section), room.max(1))
            }
            None => vec![departure.scene],
        };
        if room == 0 && !victims.is_empty() {
            return;
        }
        if victims.is_empty() || departure.section.is_none() {
            Streamer::of(world).departures.pop();
        }
        spent.0 += world.force_destroy_all(&victims).max(victims.len());
    }
}

/// The next `count` entities of a section to destroy, or all that are left. A child comes before
/// its parent, so that no frame sees an orphan. Prefabs come last, so that whatever spawns them is
/// gone by then.
fn next_victims(world: &World, member: SceneMember, count: usize) -> Vec<Entity> {
    let store = world.store();
    let mut chunks = chunks_of(store, member.scene());
    chunks.retain(|&chunk| member_of(store, chunk) == Some(member));
    let has = |chunk: ChunkId, mark| store.archetype(store.chunk(chunk).archetype()).contains(mark);
    chunks.cold_sort_by_key(|&chunk| !has(chunk, ComponentId::PREFAB));

    let (mut victims, mut seen) = (Vec::new(), FastMap::<Entity, ()>::default());
    let visit = |entity: Entity| (entity, world.children(entity).rev());
    for &start in chunks.iter().flat_map(|&chunk| store.chunk(chunk).entities()).rev() {
        let mut path = Vec::from_iter(seen.insert(start, ()).is_none().then(|| visit(start)));
        while let Some((entity, children)) = path.last_mut() {
            let is_next = |&child: &Entity| {
                world.get::<SceneMember>(child) == Ok(&member) && seen.insert(child, ()).is_none()
            };
            if let Some(child) = children.find(is_next) {
                path.push(visit(child));
                continue;
            }
            victims.push(*entity);
            path.pop();
            if victims.len() == count {
                return victims;
            }
        }
    }
    victims
}
