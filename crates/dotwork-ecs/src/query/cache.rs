//! Keeps a query's list of chunks up to date (MATCHED), at a cost that follows what has changed.
//!
//! The store keeps a *journal* of its structural changes. Each entry names an archetype, and a
//! position in that archetype's list of chunks. The cache remembers how far it has read. It skips
//! the entries of archetypes that it does not match, and corrects its own list for the others. If
//! that would take longer than making the list again, it makes the list again.

use std::ops::Range;
use std::sync::Arc;

use dotwork_storage::{ArchetypeId, ChunkPosition, ColdSort, FastMap, Store};

use super::{MatchedChunks, QueryPlan};
use crate::context::WorldCore;

/// Inserting into a list moves all the later entries. After this many such moves in one refresh, it
/// is cheaper to make the list again.
const MAX_MOVES: usize = 16;

/// Keeps a plan's matches up to date with the one store that the plan was made for.
#[derive(Debug)]
pub(crate) struct MatchCache {
    matches: Arc<MatchedChunks>,
    /// The archetypes that the plan accepts, with or without chunks, in the order of iteration.
    archetypes: Vec<ArchetypeId>,
    /// Where each archetype's chunks start among the matches. One more entry gives the end of the
    /// last.
    starts: Vec<u32>,
    /// Where an archetype was last found in `archetypes`. It may have moved since.
    last_places: FastMap<ArchetypeId, u32>,
    /// How many of the store's archetypes have been tested.
    tested: usize,
    /// How far the store's journal has been read. It is zero at first.
    journal_read: u64,
    /// The store's epoch of types when `archetypes` was last known to be in order.
    type_epoch: u64,
}

impl MatchCache {
    pub fn new(plan: QueryPlan) -> Self {
        Self {
            matches: Arc::new(MatchedChunks::new(Arc::new(plan), Arc::default())),
            archetypes: Vec::new(),
            starts: vec![0],
            last_places: FastMap::default(),
            tested: 0,
            journal_read: 0,
            type_epoch: 0,
        }
    }

    pub fn plan(&self) -> &Arc<QueryPlan> {
        &self.matches.plan
    }

    /// The matches as of now. If nothing structural has happened, this is one comparison.
    #[inline]
    pub fn current(&mut self, core: &WorldCore) -> &Arc<MatchedChunks> {
        if self.journal_read != core.store().journal_end() {
            self.refresh(core.store());
        }
        &self.matches
    }

    #[cold]
    fn refresh(&mut self, store: &Store) {
        // Reading more entries than the query has archetypes and chunks would save nothing.
        let size = self.archetypes.len() + self.matches.chunks.len();
        let changes = store.read_journal(self.journal_read).filter(|changes| changes.len() <= size);
        let is_in_order = self.add_new_archetypes(store);
        if !is_in_order {
            self.archetypes.cold_sort_by(|&a, &b| store.compare_archetypes(a, b));
        }
        if !(is_in_order && changes.is_some_and(|changes| self.apply_changes(store, changes))) {
            self.rebuild(store);
        }
        (self.journal_read, self.type_epoch) = (store.journal_end(), store.type_epoch());
    }

    /// Lists the accepted archetypes among those that the store has made since the last call. Gives
    /// whether `archetypes` is still in order and `starts` still fits it.
    fn add_new_archetypes(&mut self, store: &Store) -> bool {
        // Archetypes are ordered by their types' names. Binding a loaded type to a Rust type can
        // change its name, and then starts a new epoch.
        let is_in_order = self.type_epoch == store.type_epoch();
        let tested = std::mem::replace(&mut self.tested, store.archetypes().len());
        if tested == self.tested {
            return is_in_order;
        }
        let plan = &self.matches.plan;
        let is_accepted = |&id: &ArchetypeId| plan.accepts(store.archetype(id));
        // Only the archetypes that have the rarest of the required types need to be tested.
        let by_type = plan.required().iter().map(|&component| store.archetypes_with(component));
        let added: Vec<ArchetypeId> = match by_type.min_by_key(|ids| ids.len()) {
            Some(ids) => {
                let untested = &ids[ids.partition_point(|id| id.index() < tested)..];
                untested.iter().copied().filter(is_accepted).collect()
            }
            None => {
                store.archetypes()[tested..].iter().map(|it| it.id()).filter(is_accepted).collect()
            }
        };
        if !is_in_order || added.len() > MAX_MOVES {
            self.archetypes.extend(added);
            return false;
        }
        for id in added {
            let place = self.search(store, id);
            self.archetypes.insert(place, id);
            self.starts.insert(place, self.starts[place]);
        }
        true
    }

    /// The place that `archetype` has in `archetypes`, or would have.
    fn search(&self, store: &Store, archetype: ArchetypeId) -> usize {
        self.archetypes.partition_point(|&other| store.compare_archetypes(other, archetype).is_lt())
    }

    /// The place of `archetype` in `archetypes`, if the plan accepts it.
    fn place_of(&mut self, store: &Store, archetype: ArchetypeId) -> Option<usize> {
        if !self.matches.plan.accepts(store.archetype(archetype)) {
            return None;
        }
        let last = self.last_places.get(&archetype).map(|&place| place as usize);
        last.filter(|&place| self.archetypes[place] == archetype).or_else(|| {
            let place = self.search(store, archetype);
            assert_eq!(self.archetypes[place], archetype, "a query lost one of its archetypes");
            self.last_places.insert(archetype, place as u32);
            Some(place)
        })
    }

    /// Brings the changed positions up to date (JOURNAL). Gives `false` if it gave up halfway, and
    /// the list must be rebuilt.
    fn apply_changes(&mut self, store: &Store, changes: &[ChunkPosition]) -> bool {
        let mut moves = 0;
        for &ChunkPosition { archetype, position } in changes {
            let Some(place) = self.place_of(store, archetype) else { continue };
            let Range { start, end } = self.starts[place] as usize..self.starts[place + 1] as usize;
            let (chunks, listed) = (store.archetype(archetype).chunks(), end - start);
            let matches = Arc::make_mut(&mut self.matches);
            if chunks.len() != listed {
                // An archetype's list grows and shrinks only at its end.
                let kept = listed.min(chunks.len());
                matches.splice(store, start + kept..end, &chunks[kept..]);
                let growth = (chunks.len() as u32).wrapping_sub(listed as u32);
                let later = self.starts[place + 1..].iter_mut();
                later.for_each(|start| *start = start.wrapping_add(growth));
                moves += 1;
            }
            if let Some(&chunk) = chunks.get(position as usize) {
                moves += usize::from(matches.replace(store, start + position as usize, chunk));
            }
            if moves > MAX_MOVES {
                return false;
            }
        }
        true
    }

    fn rebuild(&mut self, store: &Store) {
        let lists = self.archetypes.iter().map(|&id| store.archetype(id).chunks());
        self.starts.truncate(1);
        self.starts.extend(lists.clone().scan(0, |end, chunks| {
            *end += chunks.len() as u32;
            Some(*end)
        }));
        Arc::make_mut(&mut self.matches).fill(store, lists.flatten().copied());
    }
}
