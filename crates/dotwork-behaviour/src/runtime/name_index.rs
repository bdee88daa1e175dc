//! The index behind `GameObject::find`. It is built by the first search, so a game that never
//! searches pays almost nothing for it.
//!
//! The runtime reports changes to an object's own record, and hooks report a `Name` that is added,
//! overwritten or removed. That leaves writes through `&mut Name`, and restores. After either, the
//! index *scans*: it reads the stamps of each 128 objects, and files again those whose stamps differ.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use dotwork_ecs::{Entity, Tick, World};
use dotwork_scene::Name;
use dotwork_storage::{ChunkId, FastMap, SPAN_ROWS, StoreId};

use super::records::Marker;

/// Gives the name of an object that a search can find, which is one that is active.
pub(super) type FindableName = fn(&World, Entity) -> Option<&str>;

/// A search has only a shared world, hence the cell.
#[derive(Default)]
pub(crate) struct NameIndex(RefCell<Option<NameDigests>>);

struct NameDigests {
    /// The active objects by the digests of their names, each set in the order of its entities.
    by_digest: FastMap<u64, BTreeSet<Entity>>,
    /// The digest under which each of those is filed.
    digests: FastMap<Entity, u64>,
    /// The objects that are known to have changed since the last scan. The first `filed` have been
    /// filed again. A restore can undo their changes and leave the stamps as the last scan saw them,
    /// so the next scan files them once more.
    changed: Vec<Entity>,
    filed: usize,
    store: StoreId,
    /// The store's count of writes to names, up to which all have been seen.
    writes: Option<u64>,
    /// For each span at the last scan: when its rows last changed, and when a name was last written.
    stamps: FastMap<ChunkId, Vec<[Tick; 2]>>,
}

impl NameIndex {
    /// Notes that an object may have another name, or have become active, inactive or doomed.
    pub fn note_change(&mut self, entity: Entity) {
        let Some(index) = self.0.get_mut() else { return };
        index.changed.push(entity);
        // If no search comes, the list must not grow for ever. By now a rebuild is as cheap.
        if index.changed.len() > 3 * index.digests.len() + 1024 {
            self.clear();
        }
    }

    /// Notes that the object's `Name` has just been written once, which then needs no scan.
    pub fn note_write(&mut self, entity: Entity) {
        let writes = self.0.get_mut().as_mut().and_then(|index| index.writes.as_mut());
        writes.into_iter().for_each(|writes| *writes += 1);
        self.note_change(entity);
    }

    pub fn note_snapshot_restored(&mut self) {
        self.0.get_mut().iter_mut().for_each(|index| index.writes = None);
    }

    pub fn clear(&mut self) {
        *self.0.get_mut() = None;
    }

    /// The first object that is called `name`. `objects` lists them all, in case there is no index.
    pub(super) fn find(
        &self,
        world: &World,
        name: &str,
        objects: impl Iterator<Item = Entity>,
        name_of: FindableName,
    ) -> Option<Entity> {
        let mut index = self.0.borrow_mut();
        index.take_if(|index| index.store != *world.store().id());
        let index = index.get_or_insert_with(|| NameDigests {
            by_digest: FastMap::default(),
            digests: FastMap::default(),
            changed: objects.collect(),
            filed: 0,
            store: world.store().id().clone(),
            writes: None,
            stamps: FastMap::default(),
        });
        index.catch_up(world, name_of);
        // Two names can share a digest, so the names themselves decide.
        let mut candidates = index.by_digest.get(&digest(name))?.iter().copied();
        candidates.find(|&entity| name_of(world, entity) == Some(name))
    }
}

fn digest(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish()
}

impl NameDigests {
    fn catch_up(&mut self, world: &World, name_of: FindableName) {
        let store = world.store();
        let writes = store.find::<Name>().and_then(|name| store.direct_writes(name));
        // A scan empties the list, and this many changes have paid for one.
        let is_long = self.changed.len() > self.digests.len() + 256;
        let scans = writes.is_none() || writes != self.writes || is_long;
        if scans {
            self.scan(world);
            (self.writes, self.filed) = (writes, 0);
        }
        while let Some(&entity) = self.changed.get(self.filed) {
            self.file(entity, name_of(world, entity).map(digest));
            self.filed += 1;
        }
        if scans {
            self.changed.clear();
            self.filed = 0;
        }
    }

    fn file(&mut self, entity: Entity, new: Option<u64>) {
        let old = match new {
            Some(digest) => self.digests.insert(entity, digest),
            None => self.digests.remove(&entity),
        };
        if old == new {
            return;
        }
        if let Some(old) = old
            && self.by_digest.get_mut(&old).is_some_and(|set| set.remove(&entity) && set.is_empty())
        {
            self.by_digest.remove(&old);
        }
        new.into_iter().for_each(|new| _ = self.by_digest.entry(new).or_default().insert(entity));
    }

    /// Adds to `changed` the objects of each span whose stamps are not those of the last scan.
    fn scan(&mut self, world: &World) {
        let store = world.store();
        let (Some(marker), name) = (store.find::<Marker>(), store.find::<Name>()) else { return };
        let (mut earlier, mut newest) = (std::mem::take(&mut self.stamps), Tick::NEVER);
        let archetypes = store.archetypes_with(marker).iter();
        for &id in archetypes.flat_map(|&archetype| store.archetype(archetype).chunks()) {
            let (chunk, mut stamps) = (store.chunk(id), earlier.remove(&id).unwrap_or_default());
            let mut writes = name.map(|name| store.spans(id, name));
            stamps.resize(chunk.entities().len().div_ceil(SPAN_ROWS), [Tick::NEVER; 2]);
            for (span, entities) in chunk.entities().chunks(SPAN_ROWS).enumerate() {
                let written = writes.as_mut().and_then(Iterator::next).map(|it| it.changed());
                let now = [chunk.order_stamps(span).reordered, written.unwrap_or(Tick::NEVER)];
                newest = newest.max(now[0]).max(now[1]);
                if std::mem::replace(&mut stamps[span], now) != now {
                    self.changed.extend(entities);
                }
            }
            self.stamps.insert(id, stamps);
        }
        // A second write in this tick would leave its span's stamp as it is, and go unseen.
        if newest == store.now() {
            world.checkpoint_for_cache();
        }
    }
}
