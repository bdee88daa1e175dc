//! The store: every entity of one world and its components, with no systems, hooks or jobs.
//!
//! | Module | Job |
//! |---|---|
//! | `register` | Gives types their ids |
//! | `bind` | Turns a loaded type's encoded values into the program's |
//! | `graph` | Finds the archetype that a change leads to |
//! | `chunks` | Makes, grows and frees chunks |
//! | `journal` | Tells queries which chunks have changed |
//! | `rows` | Moves rows between chunks |
//! | `spawn`, `instantiate` | Create entities |
//! | `restructure`, `bulk` | Add, remove and destroy, by entity and by chunk |
//! | `batches` | Does that to several entities at a time, for commands |
//! | `tracking`, `removals` | Keep stamps for each row, and logs of who lost a type |
//! | `take` | Removes components and keeps their values |
//! | `transfer` | Hands chunks to another store |
//! | `image`, `exact` | Rebuild a store from a file, handle for handle |
//! | `snapshot` | Copies or hashes what changed, and puts it back |
//! | `cursor` | Tells a cache which rows may differ from its copy |
//! | `access` | Reads and writes values |
//! | `hash`, `stats`, `check` | Describe the whole |

#![allow(unsafe_code)]

mod access;
mod batches;
mod bind;
mod bulk;
mod check;
mod chunks;
mod cursor;
mod exact;
mod graph;
mod hash;
mod image;
mod instantiate;
mod journal;
mod register;
mod removals;
mod restructure;
mod rows;
mod runtime_buffers;
mod snapshot;
mod spawn;
mod stats;
mod take;
mod tracking;
mod transfer;

use std::any::{Any, TypeId};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::{fmt, slice};

pub use cursor::{SpanCursor, StampEpoch};
pub use graph::{Change, TypeSet};
pub use image::{ChunkImage, ColumnImage};
pub use journal::ChunkPosition;
pub use removals::{LogCursor, ReaderOwner};
pub use snapshot::StoreSnapshot;
pub use stats::ArchetypeStats;
pub use tracking::SavedChanges;

use crate::block::Pool;
use crate::panics::HeldPanic;
use crate::shared::SharedTable;
use crate::types::Registry;
use crate::{
    Archetype, ArchetypeId, Blob, BlobId, Blocks, Chunk, ChunkId, ComponentId, Data, Destroyed,
    Disabled, Encoder, Entity, EntityTable, Error, FastMap, LinkedGroup, Location, Prefab,
    SharedComponent, Tick, TypeKey,
};

/// Tells one store from every other that is alive or remembered. It never decides an order.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct StoreId(Arc<()>);

impl PartialEq for StoreId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Entities and their components.
///
/// Its operations are safe and complete, but they are below hooks and linked groups: destroying an
/// entity here destroys that entity alone and tells nobody.
pub struct Store {
    id: StoreId,
    /// Atomic so that the thread that runs systems can advance it while jobs share the store.
    now: AtomicU64,
    entities: EntityTable,
    registry: Registry,
    archetypes: Vec<Archetype>,
    graph: graph::Index,
    chunks: Vec<Chunk>,
    unused_chunks: Vec<ChunkId>,
    journal: journal::Journal,
    removals: removals::Removals,
    pool: Pool,
    shared: SharedTable,
    blobs: FastMap<(TypeId, BlobId), Weak<dyn Any + Send + Sync>>,
    /// Counts the changes to existing types, after which archetypes may sort differently.
    type_epoch: u64,
    unreadable: Vec<Error>,
    previews: Mutex<bind::Previews>,
    history: snapshot::History,
    group: instantiate::Group,
    panic: HeldPanic,
}

// SAFETY: the store owns its blocks and their values, which are `Send` (TYPES).
unsafe impl Send for Store {}
// SAFETY: shared methods only read values, which are `Sync` (TYPES). The pool and the held panic
// are reached only through `&mut self`, apart from counting the pool's lists.
unsafe impl Sync for Store {}

impl Store {
    /// An empty store. It allocates no chunk until it has an entity.
    pub fn new() -> Self {
        let mut store = Self {
            id: StoreId(Arc::new(())),
            now: AtomicU64::new(1),
            entities: EntityTable::new(),
            registry: Registry::default(),
            archetypes: Vec::new(),
            graph: graph::Index::default(),
            chunks: Vec::new(),
            unused_chunks: Vec::new(),
            journal: journal::Journal::new(),
            removals: removals::Removals::default(),
            pool: Pool::default(),
            shared: SharedTable::default(),
            blobs: FastMap::default(),
            type_epoch: 0,
            unreadable: Vec::new(),
            previews: Mutex::default(),
            history: snapshot::History::default(),
            group: instantiate::Group::default(),
            panic: HeldPanic::default(),
        };
        store.archetype_with(Vec::new());
        store.register::<Prefab>();
        store.register::<Disabled>();
        store.register::<Destroyed>();
        store.register::<LinkedGroup>();
        store
    }

    /// Its identity, by which cached queries know that they belong to it.
    #[inline]
    #[doc(hidden)]
    pub fn id(&self) -> &StoreId {
        &self.id
    }

    /// The stamp that a write gets.
    #[inline]
    #[doc(hidden)]
    pub fn now(&self) -> Tick {
        Tick(self.now.load(Relaxed))
    }

    /// Makes later writes newer than all so far, and gives their stamp.
    #[inline]
    #[doc(hidden)]
    pub fn advance(&self) -> Tick {
        let next = self.now().0 + 1;
        self.now.store(next, Relaxed);
        Tick(next)
    }

    /// How many entities are alive.
    #[inline]
    pub fn entity_count(&self) -> usize {
        self.entities.live
    }

    /// The table that resolves handles.
    #[inline]
    #[doc(hidden)]
    pub fn entity_table(&self) -> &EntityTable {
        &self.entities
    }

    /// Where `entity` is.
    #[inline]
    pub fn locate(&self, entity: Entity) -> Result<Location, Error> {
        match self.entities.locate(entity) {
            Some(location) => Ok(location),
            None => Err(Error::NoSuchEntity(entity)),
        }
    }

    /// Whether `entity` has lived and been destroyed. That is false of a handle from a future that a
    /// restore has undone, which may yet be given to another entity.
    pub fn has_ended(&self, entity: Entity) -> bool {
        let record = self.entities.records.get(entity.index() as usize);
        !entity.is_null() && record.is_some_and(|record| record.generation > entity.generation())
    }

    /// The archetype of `entity`, if it is alive.
    #[inline]
    pub fn archetype_of(&self, entity: Entity) -> Option<&Archetype> {
        let location = self.entities.locate(entity)?;
        Some(self.archetype(self.chunk(location.chunk).archetype))
    }

    /// An archetype by id.
    #[inline]
    pub fn archetype(&self, archetype: ArchetypeId) -> &Archetype {
        &self.archetypes[archetype.index()]
    }

    /// Every archetype, by id. That order depends on history; see
    /// [`occupied_archetypes`](Self::occupied_archetypes) for one that does not.
    #[inline]
    pub fn archetypes(&self) -> &[Archetype] {
        &self.archetypes
    }

    /// The archetypes that have a type, with or without entities, by id.
    #[inline]
    pub fn archetypes_with(&self, component: ComponentId) -> &[ArchetypeId] {
        &self.registry.table(component).archetypes
    }

    /// A chunk by id.
    #[inline]
    pub fn chunk(&self, chunk: ChunkId) -> &Chunk {
        &self.chunks[chunk.index()]
    }

    /// A type's block in each chunk, by chunk id.
    ///
    /// The store's shared methods assume that nothing is writing through these.
    #[inline]
    #[doc(hidden)]
    pub fn blocks(&self, component: ComponentId) -> Blocks<'_> {
        self.registry.table(component).blocks.view()
    }

    /// The chunks whose `T` has the same encoding as `value`, in no particular order.
    #[doc(hidden)]
    pub fn chunks_sharing<T: SharedComponent>(&self, value: &T) -> Vec<ChunkId> {
        let Some(component) = self.registry.by_type(TypeId::of::<T>()) else {
            return self.loaded_chunks_sharing(value);
        };
        let mut wanted = Encoder::new();
        (self.info(component).encode_slice(slice::from_ref(value), &mut wanted))
            .expect("registration refuses shared types without a schema");
        let value_of = |id| self.chunk(id).shared(component);
        self.shared.chunks_with_value(component, wanted.finish(), value_of)
    }

    /// Loaded values may have an older shape, which the index is keyed by. So each is migrated and
    /// compared.
    #[cold]
    fn loaded_chunks_sharing<T: SharedComponent>(&self, value: &T) -> Vec<ChunkId> {
        let Some((loaded, info)) = self.find_loaded(TypeKey::of::<T>()) else { return Vec::new() };
        let encode = |value: &T| {
            let mut encoder = Encoder::new();
            info.encode_slice(slice::from_ref(value), &mut encoder).ok().map(|()| encoder)
        };
        let Some(wanted) = encode(value) else { return Vec::new() };
        let mut chunks = self.chunks_with(loaded);
        chunks.retain(|&id| {
            // Jobs may be writing the values of other roles.
            self.chunk(id).shared(loaded).is_some()
                && (self.get::<T>(self.chunk(id).entities[0]).ok().and_then(encode))
                    .is_some_and(|found| found.has_same_values(&wanted))
        });
        chunks
    }

    /// Every entity, in the order in which queries visit them.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        let chunks = self.occupied_archetypes().into_iter().flat_map(Archetype::chunks);
        chunks.flat_map(|&chunk| self.chunk(chunk).entities()).copied()
    }

    /// A blob of `value`: the one that this method gave before for equal content, if that is still
    /// in use.
    #[doc(hidden)]
    pub fn blob<T: Data + Send + Sync>(&mut self, value: T) -> Blob<T> {
        let blob = Blob::new(value);
        let key = (TypeId::of::<T>(), blob.id());
        if let Some(known) = self.blobs.get(&key).and_then(Blob::upgrade) {
            // Different content can have the same id.
            return if known == blob { known } else { blob };
        }
        if self.blobs.len() == self.blobs.capacity() {
            self.blobs.retain(|_, blob| blob.strong_count() > 0);
            self.blobs.reserve(self.blobs.len());
        }
        self.blobs.insert(key, blob.downgrade());
        blob
    }

    /// Gives spare memory back to the allocator. Entities keep their chunks and rows.
    #[doc(hidden)]
    pub fn trim(&mut self) {
        for index in 0..self.chunks.len() {
            match self.chunks[index].rows() {
                0 => self.chunks[index] = Chunk::unused(),
                rows => {
                    let capacity = rows.next_power_of_two().min(self.chunks[index].capacity);
                    self.resize_chunk(ChunkId(index as u32), capacity);
                    let chunk = &mut self.chunks[index];
                    chunk.entities.shrink_to(chunk.capacity);
                }
            }
        }
        self.pool = Pool::default();
        self.entities.records.shrink_to_fit();
        self.shared.sweep();
        self.removals.trim();
        self.blobs.retain(|_, blob| blob.strong_count() > 0);
        self.previews = Mutex::default();
    }

    /// Gives a live entity a later generation, so that a test can reach the last one.
    #[doc(hidden)]
    pub fn age_for_test(&mut self, entity: Entity, generations_left: u32) -> Entity {
        let at = self.locate(entity).expect("only a live entity can be aged");
        let generation = Entity::LAST_GENERATION.saturating_sub(generations_left);
        let aged = Entity::new(entity.index(), generation.max(entity.generation()));
        self.entities.records[entity.index() as usize].generation = aged.generation();
        let now = self.now();
        self.entities.relocate(aged, at, now);
        let chunk = &mut self.chunks[at.chunk.index()];
        chunk.entities[at.row] = aged;
        chunk.note_entry(at.row, now);
        aged
    }
}

impl Default for Store {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        for chunk in self.chunks_in_order() {
            self.drop_rows(chunk);
        }
        self.panic.release_unless_unwinding();
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Store");
        out.field("entities", &self.entity_count()).field("archetypes", &self.archetypes.len());
        out.finish_non_exhaustive()
    }
}
