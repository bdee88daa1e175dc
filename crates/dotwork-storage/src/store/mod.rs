//! The store: every entity of one world and its components, with no systems, hooks or jobs. Unity's
//! counterpart is the storage behind `EntityManager`.
//!
//! This file has the fields. Each module below adds the methods for one job.
//!
//! | Module | Job |
//! |---|---|
//! | `walk`, `access`, `runtime_buffers` | Find entities, and read and write their values |
//! | `stamps` | Tell when values were written and rows were moved |
//! | `register`, `bind` | Give types their ids, and turn a loaded type's encoded values into the program's |
//! | `spawn`, `instantiate` | Create entities |
//! | `restructure`, `take` | Add, remove and destroy, for one entity |
//! | `batches`, `bulk` | The same for many entities at a time, and for whole chunks |
//! | `transfer` | Hand chunks to another store |
//! | `graph` | Find the archetype that a structural change leads to |
//! | `chunks`, `rows` | Make, grow and free chunks, and move rows between them |
//! | `tracking`, `removals` | Keep a stamp for each row, and logs of the entities that lost a type |
//! | `journal`, `cursor` | Tell queries which chunks have changed, and the feed which rows |
//! | `fast_paths` | Give queries and commands raw access |
//! | `image`, `exact` | Rebuild a store from a save, handle for handle |
//! | `snapshot` | Copy or hash what has changed, and put it back |
//! | `hash`, `stats`, `check` | Describe and check the whole store |

#![allow(unsafe_code)]

mod access;
mod batches;
mod bind;
mod bulk;
mod check;
mod chunks;
mod cursor;
mod exact;
mod fast_paths;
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
mod stamps;
mod stats;
mod take;
mod tracking;
mod transfer;
mod walk;

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, Weak};

pub use cursor::SpanCursor;
pub use graph::{StructuralChange, TypeSet};
pub use image::{ChunkImage, ColumnImage};
pub use journal::ChunkPosition;
pub use removals::{LogCursor, ReaderOwner};
pub use snapshot::StoreSnapshot;
pub use stamps::{SpanState, StampEpoch, StoreId};
pub use stats::ArchetypeStats;
pub use tracking::SavedChanges;

use crate::block::BlockPool;
use crate::panics::HeldPanic;
use crate::shared::SharedTable;
use crate::types::ComponentRegistry;
use crate::{
    Archetype, Blob, BlobId, Chunk, ChunkId, Data, Destroyed, Disabled, Entity, EntityTable, Error,
    FastMap, LinkedGroup, Prefab,
};

/// The entities of one world and their components.
///
/// `World::store` and `World::store_mut` lend a world's store. An extension can also make one of
/// its own, fill it, and then move its entities into a world.
///
/// | To | See | Main methods |
/// |---|---|---|
/// | Visit every entity | [Walking](#walking) | [`occupied_archetypes`](Self::occupied_archetypes), [`chunk`](Self::chunk), [`locate`](Self::locate) |
/// | Learn what a type is | [Types](#types) | [`find_named`](Self::find_named), [`info`](Self::info), [`register`](Self::register) |
/// | Read and write in place | [Values](#values) | [`get`](Self::get), [`column`](Self::column), [`value`](Self::value), [`encode_column`](Self::encode_column) |
/// | Keep a cache up to date | [Stamps](#stamps) | [`spans`](Self::spans), [`stamp_epoch`](Self::stamp_epoch) |
/// | Create entities | [Spawning](#spawning) | [`spawn`](Self::spawn), [`spawn_batch`](Self::spawn_batch) |
/// | Add, remove and destroy | [One entity](#changing-one-entity), [whole chunks](#changing-whole-chunks) | [`add_value`](Self::add_value), [`remove_from_chunks`](Self::remove_from_chunks) |
/// | Hand entities over | [Between stores](#moving-between-stores) | [`move_all_from`](Self::move_all_from) |
///
/// # What a caller must know
///
/// Every method is safe: no use of them can cause undefined behaviour. Three mistakes can still
/// give wrong results.
///
/// - **The store is below hooks.** Its changes run no hooks or observers, and respect neither
///   linked groups nor `read_only`. Destroying an entity here destroys that entity alone. The
///   hierarchy, links and indexes are kept by hooks, so change entities that have those through
///   `World`.
/// - **Ids belong to one store.** A `ComponentId`, `ArchetypeId`, `ChunkId` or [`TypeSet`] of
///   another store names something else here, or causes a panic. A world's store can be replaced,
///   so keep its [`id`](Self::id) beside any ids that you keep.
/// - **Places do not last.** A `ChunkId` or a `Location` is good only until the next structural
///   change. Keep the [`Entity`] instead.
///
/// If a component's `Clone`, `Default` or destructor panics, the panic reaches the caller and the
/// store stays usable. Values may be leaked, and none is dropped twice.
///
/// # Example
///
/// Entities are prepared in a store of their own, which could be on another thread. They then join
/// the world without being copied one by one.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::storage::Store;
///
/// #[derive(Component)]
/// struct Tree { height: f32 }
///
/// let mut forest = Store::new();
/// let planted = forest.spawn_batch((1..=1000).map(|n| Tree { height: n as f32 }));
///
/// let mut world = World::new();
/// let moved = world.store_mut().move_all_from(&mut forest, &|_| Entity::NULL)?;
/// assert_eq!(world.get::<Tree>(moved.get(planted[9]))?.height, 10.0);
/// assert_eq!(forest.entity_count(), 0);
/// # Ok::<(), dotwork::ecs::Error>(())
/// ```
pub struct Store {
    id: StoreId,
    /// The clock. It is atomic so that the thread that runs systems can advance it while jobs share
    /// the store.
    now: AtomicU64,
    entities: EntityTable,
    registry: ComponentRegistry,
    archetypes: Vec<Archetype>,
    graph: graph::ArchetypeGraph,
    /// By chunk id, including the ids that are not in use.
    chunks: Vec<Chunk>,
    /// The ids of freed chunks, for reuse.
    unused_chunks: Vec<ChunkId>,
    journal: journal::ChunkJournal,
    removals: removals::RemovalLogs,
    pool: BlockPool,
    shared: SharedTable,
    /// The blobs that [`blob`](Self::blob) has given out.
    blobs: FastMap<(TypeId, BlobId), Weak<dyn Any + Send + Sync>>,
    /// Goes up whenever a loaded type is bound or renamed. Archetypes may then sort differently.
    type_epoch: u64,
    /// Why loaded values could not be bound to the program's types.
    unreadable: Vec<Error>,
    previews: Mutex<bind::PreviewCache>,
    history: snapshot::SnapshotHistory,
    instantiate_scratch: instantiate::InstantiateScratch,
    /// A panic from user code, which waits here until the operation ends (NO-UNWIND).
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
            registry: ComponentRegistry::default(),
            archetypes: Vec::new(),
            graph: graph::ArchetypeGraph::default(),
            chunks: Vec::new(),
            unused_chunks: Vec::new(),
            journal: journal::ChunkJournal::new(),
            removals: removals::RemovalLogs::default(),
            pool: BlockPool::default(),
            shared: SharedTable::default(),
            blobs: FastMap::default(),
            type_epoch: 0,
            unreadable: Vec::new(),
            previews: Mutex::default(),
            history: snapshot::SnapshotHistory::default(),
            instantiate_scratch: instantiate::InstantiateScratch::default(),
            panic: HeldPanic::default(),
        };
        store.archetype_with(Vec::new());
        store.register::<Prefab>();
        store.register::<Disabled>();
        store.register::<Destroyed>();
        store.register::<LinkedGroup>();
        store
    }

    /// Makes a blob of `value`. If an earlier call made one with equal content and that is still in
    /// use, this gives the same one again.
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
}

#[doc(hidden)]
impl Store {
    /// Gives spare memory back to the allocator. Entities keep their chunks and rows.
    pub fn trim(&mut self) {
        self.registry.trim();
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
        self.pool = BlockPool::default();
        self.entities.records.shrink_to_fit();
        self.shared.sweep();
        self.removals.trim();
        self.blobs.retain(|_, blob| blob.strong_count() > 0);
        self.previews = Mutex::default();
    }

    /// Gives a live entity a later generation, so that a test can exhaust a slot without destroying
    /// two billion entities.
    pub fn age_for_test(&mut self, entity: Entity, generations_left: u32) -> Entity {
        let at = self.locate(entity).expect("only a live entity can be aged");
        let generation = Entity::LAST_GENERATION.saturating_sub(generations_left);
        let aged = Entity::new(entity.index(), generation.max(entity.generation()));
        self.entities.records[entity.index() as usize].generation = aged.generation();
        let now = self.now();
        self.entities.relocate(aged, at, now);
        let chunk = &mut self.chunks[at.chunk.index()];
        chunk.entities[at.row] = aged;
        chunk.note_arrival(at.row, now);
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
