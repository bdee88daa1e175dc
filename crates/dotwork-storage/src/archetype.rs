//! Archetypes, as Unity's `EntityArchetype`: a set of component types, and the chunks of the
//! entities that have exactly those.
//!
//! Grouping entities this way is what makes a query fast. It tests each archetype once, and then
//! reads whole columns with no test for each entity. The price is that adding or removing a
//! component moves the entity to another archetype; `store/graph.rs` finds which.

use std::collections::BTreeSet;

use crate::shared::SharedKey;
use crate::types::ComponentRegistry;
use crate::{ChunkId, ColdSort, ComponentId, FastMap, Role, StructuralChange, TypeInfo};

/// The most rows in a chunk. Columns this long stream from memory nearly as fast as flat arrays.
pub(crate) const MAX_CHUNK_ROWS: usize = 65_536;

/// The most bytes of values in a chunk. Archetypes with wide rows get fewer rows, which bounds what
/// growing a chunk has to copy.
const MAX_CHUNK_BYTES: u64 = 8 << 20;

/// The rows in a full chunk of these per-entity types. It is the same on every platform.
pub(crate) fn max_rows<'a>(types: impl Iterator<Item = &'a TypeInfo>) -> usize {
    let row_bytes = types.map(TypeInfo::nominal_size).fold(0, u64::saturating_add).max(1);
    1 << (MAX_CHUNK_BYTES / row_bytes).clamp(1, MAX_CHUNK_ROWS as u64).ilog2()
}

/// Names an archetype within its store. Archetypes are never removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArchetypeId(pub(crate) u32);

impl ArchetypeId {
    /// The archetype with no components.
    pub const EMPTY: Self = Self(0);

    /// Counts up from zero in the order of creation.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A set of component types, and the chunks of the entities that have exactly those.
#[derive(Debug)]
pub struct Archetype {
    id: ArchetypeId,
    /// Sorted by name, since ids depend on the order of first use.
    types: Box<[ComponentId]>,
    /// The same types, in a form that is quick to test.
    members: ComponentIdSet,
    /// The per-entity types, sorted by name.
    pub(crate) row_types: Box<[ComponentId]>,
    /// The chunk components, sorted by name.
    pub(crate) chunk_types: Box<[ComponentId]>,
    pub(crate) has_cleanup: bool,
    /// The per-entity types that are tracked, or whose removals somebody reads.
    pub(crate) watched: Box<[ComponentId]>,
    /// Whether a row is nothing but bytes: no type has a destructor or an enable bit, or is watched
    /// or a cleanup component. Destroying such an entity takes a shorter path.
    pub(crate) is_plain: bool,
    /// The rows in a full chunk. It is a power of two.
    pub(crate) max_rows: usize,
    pub(crate) chunks: Vec<ChunkId>,
    /// The chunks that are not full, as the key of their shared values and their position in
    /// `chunks`. A new row goes to the first that has the right key. That choice depends only on
    /// the chunks, so a loaded save makes the same one.
    open: BTreeSet<(SharedKey, u32)>,
    /// The first chunk that is not full and has no shared values, with its position. It is kept out
    /// of `open`, so most archetypes never search or allocate that set.
    first_open: Option<(ChunkId, u32)>,
    /// The archetype that each structural change leads to, or `None` if it destroys the entity.
    pub(crate) edges: FastMap<StructuralChange, Option<ArchetypeId>>,
    /// The edge that was followed last. Games make one change to many entities in a row, and a
    /// comparison is cheaper than a probe.
    pub(crate) last_edge: Option<(StructuralChange, Option<ArchetypeId>)>,
}

impl Archetype {
    /// An archetype with no chunks.
    pub(crate) fn new(
        id: ArchetypeId,
        types: &[ComponentId],
        registry: &ComponentRegistry,
    ) -> Self {
        let mut types: Box<[ComponentId]> = types.into();
        types.cold_sort_by(|&a, &b| registry.info(a).name().cmp(registry.info(b).name()));

        let with_role = |role: Role| -> Box<[ComponentId]> {
            types.iter().copied().filter(|&id| registry.info(id).role() == role).collect()
        };
        let row_types = with_role(Role::PerEntity);
        let has_cleanup = types.iter().any(|&id| registry.info(id).is_cleanup());
        let mut archetype = Self {
            id,
            members: ComponentIdSet::new(&types),
            max_rows: max_rows(row_types.iter().map(|&id| &**registry.info(id))),
            watched: Box::default(),
            is_plain: false,
            row_types,
            chunk_types: with_role(Role::PerChunk),
            has_cleanup,
            types,
            chunks: Vec::new(),
            open: BTreeSet::new(),
            first_open: None,
            edges: FastMap::default(),
            last_edge: None,
        };
        archetype.refresh_watched(registry);
        archetype
    }

    /// Works out `watched` and `is_plain` again.
    pub(crate) fn refresh_watched(&mut self, registry: &ComponentRegistry) {
        let mut types = self.row_types.iter().copied();
        self.watched = types.clone().filter(|&id| registry.table(id).is_watched()).collect();
        self.is_plain = !self.has_cleanup && types.all(|id| registry.table(id).is_plain());
    }

    /// Its id.
    #[inline]
    pub fn id(&self) -> ArchetypeId {
        self.id
    }

    /// Its component types, sorted by name.
    #[inline]
    pub fn types(&self) -> &[ComponentId] {
        &self.types
    }

    /// Whether it has the type.
    #[inline]
    pub fn contains(&self, component: ComponentId) -> bool {
        self.members.contains(component)
    }

    /// A set bit for each of its types whose id is below 256.
    #[inline]
    #[doc(hidden)]
    pub fn low_type_bits(&self) -> &[u64; 4] {
        &self.members.low_bits
    }

    /// Its chunks, in the order in which queries visit them.
    #[inline]
    pub fn chunks(&self) -> &[ChunkId] {
        &self.chunks
    }

    /// The first chunk with room among those whose shared values have this key.
    #[inline]
    pub(crate) fn chunk_with_room(&self, key: &SharedKey) -> Option<ChunkId> {
        if key.is_empty() { self.first_open.map(|(chunk, _)| chunk) } else { self.search_open(key) }
    }

    fn search_open(&self, key: &SharedKey) -> Option<ChunkId> {
        let (found, position) = self.open.range((key.clone(), 0)..).next()?;
        (found == key).then(|| self.chunks[*position as usize])
    }

    /// Records whether the chunk at `position`, whose shared values have `key`, has room.
    pub(crate) fn set_open(&mut self, key: &SharedKey, position: u32, open: bool) {
        let first = self.first_open.map(|(_, first)| first);
        let first = match (key.is_empty(), open, first) {
            (true, true, None) => Some(position),
            (true, true, Some(first)) => {
                self.open.extend((first != position).then(|| (key.clone(), first.max(position))));
                Some(first.min(position))
            }
            (true, false, Some(first)) if first == position => {
                let has_next = self.open.first().is_some_and(|(key, _)| key.is_empty());
                has_next.then(|| self.open.pop_first()).flatten().map(|(_, position)| position)
            }
            (_, true, _) => {
                self.open.insert((key.clone(), position));
                return;
            }
            (_, false, _) => {
                self.open.remove(&(key.clone(), position));
                return;
            }
        };
        self.first_open = first.map(|first| (self.chunks[first as usize], first));
    }

    /// Gives up all its chunks, so that they can be listed elsewhere or in another order.
    pub(crate) fn take_chunks(&mut self) -> Vec<ChunkId> {
        self.open.clear();
        self.first_open = None;
        std::mem::take(&mut self.chunks)
    }

    pub(crate) fn open_positions(&self) -> impl Iterator<Item = (&SharedKey, u32)> {
        let first = self.first_open.map(|(_, first)| (SharedKey::EMPTY, first));
        first.into_iter().chain(self.open.iter().map(|(key, position)| (key, *position)))
    }
}

/// A set of component ids. A bit for every id would make each archetype as large as the list of all
/// types, so only the first ids get one.
#[derive(Debug)]
struct ComponentIdSet {
    low_bits: [u64; 4],
    /// The other ids, in ascending order.
    high: Box<[ComponentId]>,
}

impl ComponentIdSet {
    fn new(types: &[ComponentId]) -> Self {
        let (mut low_bits, mut high) = ([0; 4], Vec::new());
        for &id in types {
            match low_bits.get_mut(id.index() / 64) {
                Some(word) => *word |= 1 << (id.index() % 64),
                None => high.push(id),
            }
        }
        high.cold_sort();
        Self { low_bits, high: high.into() }
    }

    #[inline]
    fn contains(&self, id: ComponentId) -> bool {
        match self.low_bits.get(id.index() / 64) {
            Some(word) => word >> (id.index() % 64) & 1 == 1,
            None => self.high.binary_search(&id).is_ok(),
        }
    }
}
