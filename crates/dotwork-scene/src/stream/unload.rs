//! Destroys what came with a scene or a section: its entities, the instances of its prefabs, and
//! the subscenes that any of those stand for. Chunks are found through their shared `SceneMember`,
//! so the cost follows the size of what is unloaded and not of the world.

use dotwork_ecs::World;
use dotwork_storage::{ChunkId, ColdSort, Entity, OrderedSet, Store};

use super::ledger::UnloadTask;
use super::streamer::Streamer;
use crate::components::find_bound;
use crate::{SceneMember, SceneRoot, Subscene};

/// The scene and section of a chunk's entities.
pub(super) fn member_of(store: &Store, chunk: ChunkId) -> Option<SceneMember> {
    store.get(*store.chunk(chunk).entities().first()?).ok().copied()
}

/// The chunks of all the sections of a scene, in the order in which queries visit them.
pub(super) fn chunks_of(store: &Store, scene: Entity) -> Vec<ChunkId> {
    let Some(component) = store.find::<SceneMember>() else { return Vec::new() };
    // A `SceneMember` is encoded with its scene first.
    let mut chunks = store.chunks_sharing_prefix(component, scene.to_bits().to_le_bytes());
    chunks.retain(|&chunk| member_of(store, chunk).is_some_and(|it| it.scene() == scene));
    store.sort_chunks(&mut chunks);
    chunks
}

/// The scenes, chunks and scene entities that one unloading destroys.
#[derive(Default)]
struct UnloadSet {
    /// The scenes that are unloaded entirely, and so leave the ledger.
    scenes: OrderedSet<Entity>,
    /// Outer scenes' chunks come before those of the scenes inside them.
    chunks: Vec<(ChunkId, SceneMember)>,
    /// The scene entities that go too.
    roots: Vec<Entity>,
}

impl UnloadSet {
    fn add_chunks(&mut self, store: &Store, scene: Entity, section: Option<u32>) {
        let chunks = chunks_of(store, scene).into_iter();
        let mut chunks: Vec<_> =
            chunks.filter_map(|it| Some((it, member_of(store, it)?))).collect();
        chunks.retain(|(_, member)| section.is_none_or(|section| section == member.section()));
        chunks.cold_sort_by_key(|(_, member)| member.section());
        self.chunks.append(&mut chunks);
    }

    /// Adds the scenes whose scene entities are among the chunks, at any depth.
    fn add_inner_scenes(&mut self, world: &World) {
        let (store, instances) = (world.store(), &world.resource::<Streamer>().instances);
        let marks = [find_bound::<Subscene>(store), store.find::<SceneRoot>()];
        let mut next = 0;
        while let Some(&(chunk, _)) = self.chunks.get(next) {
            next += 1;
            let chunk = store.chunk(chunk);
            // If the game has removed the `Subscene` or `SceneRoot` from a scene entity, it is
            // missed here. The next frame's sweep sees that the entity is gone, and unloads its
            // scene then.
            if marks.iter().flatten().any(|&it| store.archetype(chunk.archetype()).contains(it)) {
                for &scene in chunk.entities() {
                    if instances.contains_key(&scene) && self.scenes.insert(scene) {
                        self.add_chunks(store, scene, None);
                    }
                }
            }
        }
    }

    /// Takes the scenes out of the ledger, and destroys everything. If `gradually` gives the scene
    /// that was asked for and a budget, the destruction is queued for the next frames instead.
    fn unload(mut self, world: &mut World, gradually: Option<(Entity, u32)>) {
        self.add_inner_scenes(world);
        let streamer = Streamer::of(world);
        self.scenes.iter().for_each(|&scene| streamer.forget(scene));
        let Some((asked_of, budget)) = gradually else { return self.destroy(world) };
        let mut sections: Vec<(Entity, Option<u32>)> =
            self.chunks.iter().rev().map(|(_, it)| (it.scene(), Some(it.section()))).collect();
        sections.dedup();
        let parts = sections.into_iter().chain(self.roots.into_iter().map(|root| (root, None)));
        streamer.departures.extend(parts.map(|(scene, section)| UnloadTask {
            scene,
            section,
            asked_of,
            budget,
        }));
    }

    fn destroy(self, world: &mut World) {
        // Section 0 goes last, so that the remove hooks of the others still find what they refer to.
        let wave = |is_base: bool| {
            let chunks = self.chunks.iter().filter(|(_, it)| (it.section() == 0) == is_base);
            let mut chunks: Vec<ChunkId> = chunks.map(|&(chunk, _)| chunk).collect();
            world.store().sort_chunks(&mut chunks);
            chunks
                .iter()
                .flat_map(|&chunk| world.store().chunk(chunk).entities())
                .copied()
                .collect()
        };
        let waves: [Vec<Entity>; 3] = [wave(false), wave(true), self.roots];
        for wave in &waves {
            world.force_destroy_all(wave);
        }
    }
}

/// Unloads scenes and forgets them. A scene entity goes too, unless it is a subscene's. With a
/// `budget` there is one scene, and the next frames destroy it.
pub(super) fn scenes(world: &mut World, scenes: &[Entity], budget: Option<u32>) {
    let mut doomed = UnloadSet { scenes: scenes.iter().copied().collect(), ..UnloadSet::default() };
    doomed.roots = scenes.iter().copied().filter(|&scene| world.has::<SceneRoot>(scene)).collect();
    scenes.iter().for_each(|&scene| doomed.add_chunks(world.store(), scene, None));
    doomed.unload(world, budget.map(|budget| (scenes[0], budget)));
}

/// Unloads one section of a scene that the ledger has; section 0 takes all the others with it.
pub(super) fn section(world: &mut World, scene: Entity, number: u32, budget: Option<u32>) {
    let mut going = Streamer::of(world).cancel(scene, number);
    if number == 0 {
        // Live edits and the game itself can put entities in sections that the file lacks.
        let store = world.store();
        let members = chunks_of(store, scene).into_iter().filter_map(|it| member_of(store, it));
        going.extend(members.map(|member| member.section()));
    }
    for number in going.into_iter().rev() {
        let mut doomed = UnloadSet::default();
        doomed.add_chunks(world.store(), scene, Some(number));
        doomed.unload(world, budget.map(|budget| (scene, budget)));
    }
}

/// Destroys what there is of a section that does not count as loaded.
pub(super) fn remains(world: &mut World, scene: Entity, section: u32) {
    let mut doomed = UnloadSet::default();
    doomed.add_chunks(world.store(), scene, Some(section));
    doomed.unload(world, None);
}

/// Completes the gradual unloading of a scene or its sections, and gives whether there was any.
pub(super) fn finish(world: &mut World, scene: Entity) -> bool {
    let departures = Streamer::of(world).departures.take(scene);
    for &UnloadTask { scene, section, .. } in &departures {
        match section {
            Some(section) => remains(world, scene, section),
            None => _ = world.force_destroy_all(&[scene]),
        }
    }
    !departures.is_empty()
}
