//! Finds the entities that may have changed, by reading one stamp for each column of 128 rows.
//!
//! It remembers each span's newest stamps and its entities, and looks for stamps that *differ*, where
//! a change filter looks for newer ones. So it also finds what a snapshot has wound back, and who has
//! left. A stamp is never given out twice in one world, so equal stamps mean equal values.

use std::ops::Range;

use dotwork_ecs::{ComponentId, Entity, World};
use dotwork_storage::{Archetype, ArchetypeId, ChunkId, SPAN_ROWS, Store, StoreId};
use dotwork_transform::{Children, LocalToWorld, LocalTransform, Parent, PostTransformMatrix};

use crate::{
    BallJoint, BoxCollider, CapsuleCollider, CharacterController, FixedJoint, HingeJoint, Layer,
    MeshCollider, PhysicsMaterial, Rigidbody, SliderJoint, SphereCollider, SpringJoint,
};

/// The ids of the types that records are read from.
#[derive(Clone)]
struct Types {
    store: StoreId,
    local: ComponentId,
    body: ComponentId,
    character: ComponentId,
    world_matrix: ComponentId,
    children: ComponentId,
    /// Those besides `Rigidbody` that give an entity a record.
    parts: [ComponentId; 10],
    /// Those that only affect one.
    modifiers: [ComponentId; 4],
}

macro_rules! ids {
    ($world:ident: $($type:ty),*) => { [$($world.register::<$type>()),*] };
}

impl Types {
    fn register(world: &mut World) -> Self {
        let [local, body, character, world_matrix, children] =
            ids!(world: LocalTransform, Rigidbody, CharacterController, LocalToWorld, Children);
        let parts = ids!(world: BoxCollider, SphereCollider, CapsuleCollider, MeshCollider,
            CharacterController, FixedJoint, HingeJoint, SpringJoint, BallJoint, SliderJoint);
        let modifiers = ids!(world: PhysicsMaterial, Layer, Parent, PostTransformMatrix);
        let store = world.store().id().clone();
        Self { store, local, body, character, world_matrix, children, parts, modifiers }
    }

    fn watch(&self, archetype: &Archetype) -> Option<Watched> {
        let has = |id: &ComponentId| archetype.contains(*id);
        let is_active = ![ComponentId::DISABLED, ComponentId::PREFAB].iter().any(has);
        let is_physical = is_active && (has(&self.body) || self.parts.iter().any(has));
        let by_hand = Some(self.world_matrix).filter(|_| !has(&self.local));
        let rest = self.parts.into_iter().chain(self.modifiers).chain(by_hand);
        (is_physical || has(&self.children)).then(|| Watched {
            archetype: archetype.id(),
            is_physical,
            is_body: has(&self.body) || has(&self.character),
            columns: [
                [self.local, self.body].into_iter().filter(has).collect(),
                rest.filter(has).collect(),
            ],
        })
    }
}

#[derive(Clone)]
struct Watched {
    archetype: ArchetypeId,
    /// Otherwise its entities matter only as ancestors.
    is_physical: bool,
    /// Whether its entities have a `Rigidbody` or a `CharacterController`.
    is_body: bool,
    /// Grouped as [`Stamps`] are.
    columns: [Vec<ComponentId>; 2],
}

/// The newest stamp of a span's `LocalTransform` and `Rigidbody`, and the newest of all the rest. The
/// first two are written most often, and are quick to compare.
type Stamps = [u64; 2];

/// Differs from any real stamp.
const UNKNOWN: Stamps = [u64::MAX; 2];

#[derive(Default)]
struct SeenChunk {
    archetype: Option<ArchetypeId>,
    entities: Vec<Entity>,
    stamps: Vec<Stamps>,
}

/// How much can be said about an entity that may have changed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Suspicion {
    /// It has physics components, and at most its `LocalTransform` and `Rigidbody` were written.
    Motion,
    /// It has physics components, and anything may have happened.
    Anything,
    /// It has left its row or has no physics components. It matters only if it is known already.
    IfKnown,
}

/// How thoroughly to look.
#[derive(Clone, Copy)]
pub(crate) struct Search {
    /// Whether to watch entities that have children, too.
    pub parents: bool,
    /// Whether to compare the lists of entities. A restore may give a chunk another's id.
    pub rows: bool,
    /// Whether to look only at what a step can write to. Other changes wait for the next search.
    pub only_bodies: bool,
}

/// What differs between the store and the watcher's memory of it.
#[derive(Default)]
pub(crate) struct Differences {
    spans: Vec<ChangedSpan>,
    /// Every watched chunk.
    chunks: Vec<ChunkId>,
    vanished: Vec<ChunkId>,
    scratch: Vec<Stamps>,
}

struct ChangedSpan {
    chunk: ChunkId,
    span: usize,
    stamps: Stamps,
    suspicion: Suspicion,
}

#[derive(Default)]
pub(crate) struct Watcher {
    types: Option<Types>,
    watched: Vec<Watched>,
    /// How many of the store's archetypes have been considered for `watched`.
    considered: usize,
    /// By the index of the chunk's id.
    seen: Vec<SeenChunk>,
    chunks: Vec<ChunkId>,
}

fn rows_of(span: usize, entities: &[Entity]) -> Range<usize> {
    (span * SPAN_ROWS).min(entities.len())..((span + 1) * SPAN_ROWS).min(entities.len())
}

fn span_of(span: usize, entities: &[Entity]) -> &[Entity] {
    &entities[rows_of(span, entities)]
}

impl Watcher {
    pub fn is_bound_to(&self, store: &Store) -> bool {
        self.types.as_ref().is_some_and(|types| types.store == *store.id())
    }

    /// Starts afresh, with every watched entity of `world` still to be found.
    pub fn bind(&mut self, world: &mut World) {
        *self = Self { types: Some(Types::register(world)), ..Self::default() };
    }

    /// Fills `found`. It finds nothing unless it is bound to `store`.
    pub fn compare(&self, store: &Store, search: Search, found: &mut Differences) {
        found.spans.clear();
        found.chunks.clear();
        found.vanished.clear();
        let Some(types) = self.types.as_ref().filter(|_| self.is_bound_to(store)) else { return };
        let new = store.archetypes()[self.considered..].iter().filter_map(|it| types.watch(it));
        let new: Vec<Watched> = new.collect();
        for watched in self.watched.iter().chain(&new).filter(|it| it.is_physical || search.parents)
        {
            for &chunk in store.archetype(watched.archetype).chunks() {
                found.chunks.push(chunk);
                if watched.is_body || !search.only_bodies {
                    self.compare_chunk(store, watched, chunk, search, found);
                }
            }
        }
        if found.chunks != self.chunks {
            let mut present: Vec<usize> = found.chunks.iter().map(|it| it.index()).collect();
            present.sort_unstable();
            let is_gone = |chunk: &&ChunkId| present.binary_search(&chunk.index()).is_err();
            found.vanished.extend(self.chunks.iter().filter(is_gone));
        }
    }

    fn compare_chunk(
        &self,
        store: &Store,
        watched: &Watched,
        id: ChunkId,
        search: Search,
        found: &mut Differences,
    ) {
        let (chunk, stamps) = (store.chunk(id), &mut found.scratch);
        let spans = 0..chunk.rows().div_ceil(SPAN_ROWS);
        stamps.clear();
        stamps.extend(spans.map(|span| [0, chunk.order_stamps(span).reordered.to_bits()]));
        for (group, columns) in watched.columns.iter().enumerate() {
            for &column in columns {
                for (newest, span) in stamps.iter_mut().zip(store.spans(id, column)) {
                    newest[group] = newest[group].max(span.changed().to_bits());
                }
            }
        }
        let unseen = SeenChunk::default();
        let seen = self.seen.get(id.index()).unwrap_or(&unseen);
        let is_same_kind = seen.archetype == Some(watched.archetype);
        let is_same_length = seen.entities.len() == chunk.rows();
        if is_same_kind && is_same_length && seen.stamps == *stamps && !search.rows {
            return;
        }
        for span in 0..stamps.len().max(seen.stamps.len()) {
            let now = stamps.get(span).copied().unwrap_or_default();
            let before = seen.stamps.get(span).filter(|_| is_same_kind).unwrap_or(&UNKNOWN);
            let (old_rows, rows) = (span_of(span, &seen.entities), span_of(span, chunk.entities()));
            let is_same_rest = before[1] == now[1]
                && old_rows.len() == rows.len()
                && (!search.rows || old_rows == rows);
            let suspicion = match (is_same_rest, watched.is_physical) {
                (true, _) if before[0] == now[0] => continue,
                (true, true) => Suspicion::Motion,
                (false, true) => Suspicion::Anything,
                (_, false) => Suspicion::IfKnown,
            };
            found.spans.push(ChangedSpan { chunk: id, span, stamps: now, suspicion });
        }
    }

    /// Visits the entities that are or were in the spans that differ, some of them twice.
    pub fn for_each_suspect(
        &self,
        store: &Store,
        found: &Differences,
        mut visit: impl FnMut(Entity, Suspicion),
    ) {
        let seen = |chunk: ChunkId| self.seen.get(chunk.index()).map_or(&[][..], |it| &it.entities);
        for &ChangedSpan { chunk, span, suspicion, .. } in &found.spans {
            let rows = span_of(span, store.chunk(chunk).entities());
            rows.iter().for_each(|&entity| visit(entity, suspicion));
            if suspicion != Suspicion::Motion {
                let old_rows = span_of(span, seen(chunk)).iter().enumerate();
                let left = old_rows.filter(|&(row, entity)| rows.get(row) != Some(entity));
                left.for_each(|(_, &entity)| visit(entity, Suspicion::IfKnown));
            }
        }
        let left = found.vanished.iter().flat_map(|&chunk| seen(chunk));
        left.for_each(|&entity| visit(entity, Suspicion::IfKnown));
    }

    /// Remembers the store as it was when `found` was filled.
    pub fn accept(&mut self, store: &Store, found: &Differences) {
        let Some(types) = &self.types else { return };
        let new = store.archetypes()[self.considered..].iter();
        self.watched.extend(new.filter_map(|archetype| types.watch(archetype)));
        self.considered = store.archetypes().len();
        self.chunks.clone_from(&found.chunks);
        for chunk in &found.vanished {
            self.seen[chunk.index()] = SeenChunk::default();
        }
        let now = store.now().to_bits();
        for &ChangedSpan { chunk: id, span, stamps, suspicion } in &found.spans {
            if self.seen.len() <= id.index() {
                self.seen.resize_with(id.index() + 1, SeenChunk::default);
            }
            let (seen, chunk) = (&mut self.seen[id.index()], store.chunk(id));
            if suspicion != Suspicion::Motion {
                seen.archetype = Some(chunk.archetype());
                seen.entities.resize(chunk.rows(), Entity::NULL);
                seen.stamps.resize(chunk.rows().div_ceil(SPAN_ROWS), UNKNOWN);
                let rows = rows_of(span, chunk.entities());
                seen.entities[rows.clone()].copy_from_slice(&chunk.entities()[rows]);
            }
            if let Some(known) = seen.stamps.get_mut(span) {
                // The present stamp may yet be given to another write.
                *known = if stamps.contains(&now) { UNKNOWN } else { stamps };
            }
        }
    }
}
