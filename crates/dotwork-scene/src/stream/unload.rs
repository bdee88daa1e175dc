//! Destroys what came with a scene or a section: its entities, the instances of its prefabs, and
//! the scenes that any of those stand for.

use std::collections::BTreeSet;

use dotwork_ecs::World;
use dotwork_storage::{Entity, Store};

use super::streamer::Streamer;
use crate::{SceneMember, SceneRoot};

/// What is being unloaded.
#[derive(Default)]
struct Doomed {
    scenes: BTreeSet<Entity>,
    section: Option<SceneMember>,
}

impl Doomed {
    fn includes(&self, store: &Store, entity: Entity) -> bool {
        store.get::<SceneMember>(entity).is_ok_and(|member| {
            self.section == Some(*member) || self.scenes.contains(&member.scene())
        })
    }
}

/// Unloads scenes and forgets them. A scene entity goes too, unless it is a subscene's.
pub(super) fn scenes(world: &mut World, scenes: Vec<Entity>) {
    let roots = scenes.iter().copied().filter(|&scene| world.has::<SceneRoot>(scene)).collect();
    destroy(world, Doomed { scenes: scenes.into_iter().collect(), section: None }, roots);
}

/// Unloads one section of a scene that the ledger has; section 0 takes all the others with it.
pub(super) fn section(world: &mut World, scene: Entity, number: u32) {
    let streamer = Streamer::of(world);
    let Some(instance) = streamer.ledger.instances.get_mut(&scene) else { return };
    let going: Vec<u32> =
        instance.loaded.extract_if(.., |&at| number == 0 || at == number).collect();
    streamer.retain_requests(|request| {
        request.scene != scene || {
            request.cancelled.insert(number);
            number != 0
        }
    });
    for number in going.into_iter().rev() {
        Streamer::of(world).blobs.remove(&(scene, number));
        let section = Some(SceneMember::new(scene, number));
        destroy(world, Doomed { section, ..Doomed::default() }, Vec::new());
    }
}

fn destroy(world: &mut World, mut doomed: Doomed, roots: Vec<Entity>) {
    let (store, ledger) = (world.store(), &world.resource::<Streamer>().ledger);
    let mut others: Vec<Entity> = ledger.instances.keys().copied().collect();
    loop {
        let inner: Vec<Entity> =
            others.extract_if(.., |&mut at| doomed.includes(store, at)).collect();
        if inner.is_empty() {
            break;
        }
        doomed.scenes.extend(inner);
    }
    let mut chunks: Vec<&[Entity]> =
        store.chunks_in_order().into_iter().map(|chunk| store.chunk(chunk).entities()).collect();
    chunks.retain(|entities| doomed.includes(store, entities[0]));
    // Section 0 goes last, so that the remove hooks of the others still find what they refer to.
    let (base, rest): (Vec<&[Entity]>, Vec<&[Entity]>) = chunks.into_iter().partition(|entities| {
        store.get::<SceneMember>(entities[0]).is_ok_and(|member| member.section() == 0)
    });
    let waves = [rest.concat(), base.concat(), roots];

    let streamer = Streamer::of(world);
    streamer.ledger.instances.retain(|scene, _| !doomed.scenes.contains(scene));
    streamer.blobs.retain(|(scene, _), _| !doomed.scenes.contains(scene));
    streamer.retain_requests(|request| !doomed.scenes.contains(&request.scene));
    for wave in &waves {
        world.force_destroy_all(wave);
    }
}
