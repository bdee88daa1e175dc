//! Gradual unloading: what is still to be destroyed, and which entities go next.

use std::collections::{BTreeMap, VecDeque};

use dotwork_ecs::World;
use dotwork_storage::{ChunkId, ComponentId, Entity, FastMap};
use dotwork_transform::Hierarchy;

use super::gradual::BudgetSpent;
use super::ledger::UnloadTask;
use super::streamer::Streamer;
use super::unload::{chunks_of, member_of};
use crate::SceneMember;

/// In the order in which they go.
#[derive(Default)]
pub(super) struct UnloadQueue {
    queue: VecDeque<UnloadTask>,
    /// How often each scene entity is named in the queue.
    counts: BTreeMap<Entity, usize>,
}

impl UnloadQueue {
    pub fn concern(&self, scene: Entity) -> bool {
        self.counts.contains_key(&scene)
    }

    pub fn to_vec(&self) -> Vec<UnloadTask> {
        self.queue.iter().copied().collect()
    }

    pub fn extend(&mut self, departures: impl IntoIterator<Item = UnloadTask>) {
        for departure in departures {
            for scene in [departure.scene, departure.asked_of] {
                *self.counts.entry(scene).or_default() += 1;
            }
            self.queue.push_back(departure);
        }
    }

    /// Removes and gives those that concern `scene`.
    pub fn take(&mut self, scene: Entity) -> Vec<UnloadTask> {
        if !self.concern(scene) {
            return Vec::new();
        }
        let all = std::mem::take(self).queue.into_iter();
        let (taken, rest): (Vec<UnloadTask>, Vec<UnloadTask>) =
            all.partition(|it| it.scene == scene || it.asked_of == scene);
        self.extend(rest);
        taken
    }

    fn pop(&mut self) {
        for scene in self.queue.pop_front().into_iter().flat_map(|it| [it.scene, it.asked_of]) {
            if let Some(count @ 2..) = self.counts.remove(&scene) {
                self.counts.insert(scene, count - 1);
            }
        }
    }
}

/// Destroys as many of the departing entities as the frame's budget allows.
pub(super) fn advance(world: &mut World, spent: &mut BudgetSpent) {
    while let Some(&departure) = Streamer::of(world).departures.queue.front() {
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

/// Up to `count` entities of a section. A child goes before its parent, so that none is seen without
/// it, and prefabs go last, so that whatever spawns them has stopped by then.
fn next_victims(world: &World, member: SceneMember, count: usize) -> Vec<Entity> {
    let store = world.store();
    let mut chunks = chunks_of(store, member.scene());
    chunks.retain(|&chunk| member_of(store, chunk) == Some(member));
    let has = |chunk: ChunkId, mark| store.archetype(store.chunk(chunk).archetype()).contains(mark);
    chunks.sort_by_key(|&chunk| !has(chunk, ComponentId::PREFAB));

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
