//! The index behind [`GameObject::find`]. It is built by the first search, so a game that never
//! searches pays nothing for it.
//!
//! Two things can outdate it. The runtime reports changes to an object's own record. A `Name`
//! component, which any system may write, add or remove, is watched through the store's change
//! stamps: each search reads one pair for every 128 objects, and files again the spans that are newer.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use dotwork_ecs::{Entity, Tick, World};
use dotwork_scene::Name;
use dotwork_storage::{FastMap, SPAN_ROWS, StoreId};

use super::{Marker, Runtime};
use crate::GameObject;

/// A search has only a shared world, hence the cell.
#[derive(Default)]
pub(crate) struct NameIndex(RefCell<Option<Index>>);

struct Index {
    /// The active objects, by the digests of their names and then by their entities' indices.
    sorted: BTreeSet<(u64, Entity)>,
    /// The digest under which each of those is filed.
    digests: FastMap<Entity, u64>,
    /// Objects whose records have changed since the last search.
    changed: Vec<Entity>,
    store: StoreId,
    /// Every write up to this stamp has been seen.
    seen: Tick,
}

impl NameIndex {
    /// Notes that an object may have another name, or have become active, inactive or doomed.
    pub fn note_change(&mut self, entity: Entity) {
        let Some(index) = self.0.get_mut() else { return };
        index.changed.push(entity);
        // If no search comes, the list must not grow for ever. By now a rebuild is as cheap.
        if index.changed.len() > 2 * index.digests.len() + 1024 {
            self.clear();
        }
    }

    pub fn clear(&mut self) {
        *self.0.get_mut() = None;
    }
}

/// The active object of this name whose entity has the lowest index.
pub(crate) fn find(world: &World, name: &str) -> Option<GameObject> {
    let runtime = Runtime::of(world)?;
    let mut index = runtime.names.0.borrow_mut();
    index.take_if(|index| index.store != *world.store().id());
    let index = index.get_or_insert_with(|| Index {
        sorted: BTreeSet::new(),
        digests: FastMap::default(),
        changed: runtime.objects.keys().copied().collect(),
        store: world.store().id().clone(),
        seen: Tick::NEVER,
    });
    index.catch_up(world);
    let wanted = digest(name);
    let candidates = index.sorted.range((wanted, Entity::NULL)..);
    // Two names can share a digest, so the names themselves decide.
    (candidates.take_while(|&&(digest, _)| digest == wanted))
        .map(|&(_, entity)| GameObject::from(entity))
        .find(|object| object.name(world) == name && object.is_alive(world))
}

fn digest(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish()
}

impl Index {
    fn catch_up(&mut self, world: &World) {
        let (now, is_new) = (world.store().now(), self.seen == Tick::NEVER);
        let mut newest = Tick::NEVER;
        for_each_span(world, |stamp, entities| {
            newest = newest.max(stamp);
            if stamp > self.seen && !is_new {
                self.changed.extend(entities);
            }
        });
        while let Some(entity) = self.changed.pop() {
            self.file(world, entity);
        }
        // A second write in this tick would leave its span's stamp as it is, and go unseen. Whether
        // the clock moves depends on the store alone, so a loaded world keeps the same time.
        if newest == now {
            world.checkpoint_for_cache();
        }
        self.seen = self.seen.max(newest);
    }

    fn file(&mut self, world: &World, entity: Entity) {
        let is_active =
            super::object(world, entity).is_some_and(|it| it.is_active && !it.is_doomed);
        let new = is_active.then(|| digest(GameObject::from(entity).name(world)));
        let old = match new {
            Some(digest) => self.digests.insert(entity, digest),
            None => self.digests.remove(&entity),
        };
        if old != new {
            let key = |digest: u64| (digest, entity);
            old.into_iter().for_each(|digest| _ = self.sorted.remove(&key(digest)));
            self.sorted.extend(new.map(key));
        }
    }
}

/// Gives the entities of each span of game objects, and the last time that one of their names could
/// have changed. Gaining or losing a `Name` moves an entity, and so stamps the span that it enters.
fn for_each_span(world: &World, mut visit: impl FnMut(Tick, &[Entity])) {
    let store = world.store();
    let (Some(marker), name) = (store.find::<Marker>(), store.find::<Name>()) else { return };
    for &archetype in store.archetypes_with(marker) {
        for &id in store.archetype(archetype).chunks() {
            let chunk = store.chunk(id);
            let mut writes = name.map(|name| store.spans(id, name));
            for (span, entities) in chunk.entities().chunks(SPAN_ROWS).enumerate() {
                let written = writes.as_mut().and_then(Iterator::next).map(|it| it.changed());
                visit(chunk.traffic(span).entered.max(written.unwrap_or(Tick::NEVER)), entities);
            }
        }
    }
}
