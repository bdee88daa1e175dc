//! Compares all that a checksum covers: the entities, and then the state outside them.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

use dotwork_ecs::{StateEntry, World};
use dotwork_storage::{
    BlobSet, ChunkId, ChunkImage, ColumnImage, ComponentId, Decoder, Encoded, Encoder, Entity,
    Error, Role, Shape, Store, TypeInfo, TypeRecord, Value, Values,
};

use super::fields::FieldComparer;
use super::{Difference, DifferenceKind, ENTITIES, diff_stores, first_in_entities};
use crate::{DwsFile, SceneError};

/// The first difference in anything that [`World::checksum`] covers.
///
/// It compares the entities as [`diff_worlds`](crate::diff_worlds) does. If they are alike, it goes
/// on to the clock, random streams, systems' flags, events, waiting commands, persisted resources,
/// behaviours' fields and the free list.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::scene::diff_states;
///
/// #[derive(Data)]
/// struct Score { points: u32 }
///
/// let [ours, theirs] = [10, 9].map(|points| {
///     let mut world = World::new();
///     world.insert_resource(Score { points });
///     world.persist_resource::<Score>();
///     world
/// });
/// assert_eq!(
///     diff_states(&ours, &theirs).unwrap().unwrap().to_string(),
///     "the world's `resources/Score`, field `points`: 10 in the first, 9 in the second"
/// );
/// ```
///
/// # Errors
///
/// If a part of either world's state cannot be captured, as for a snapshot.
pub fn diff_states(left: &World, right: &World) -> Result<Option<Difference>, SceneError> {
    Ok(ComparableWorld::of(left)?.diff(&ComparableWorld::of(right)?))
}

/// As [`diff_states`], for two saves. If either file is a baked scene, only the entities count.
///
/// The files are read by their own schemas. `modules` is a world with the modules that they may have
/// used, which [say](World::describe_saved_part) how to name the fields of their saved parts. It
/// needs none of the game's types, and is not changed.
pub fn diff_files(
    left: &DwsFile<'_>,
    right: &DwsFile<'_>,
    modules: &World,
) -> Result<Option<Difference>, SceneError> {
    let read = |file: &DwsFile<'_>| -> Result<_, SceneError> {
        let mut store = file.to_store()?;
        Ok((file.state_entries(&mut store, modules)?, store))
    };
    Ok(match (read(left)?, read(right)?) {
        ((Some(left_entries), left), (Some(right_entries), right)) => {
            ComparableWorld::new(left, left_entries)
                .diff(&ComparableWorld::new(right, right_entries))
        }
        ((_, left), (_, right)) => diff_stores(&left, &right),
    })
}

/// All that a checksum covers, copied out of its world. Being a copy, it lets two moments of the
/// same world be compared.
pub(crate) struct ComparableWorld {
    store: Store,
    /// Sorted by entity and name.
    entries: Vec<StateEntry>,
    /// What decides the handles and the order of future entities.
    layout: [StateEntry; 2],
}

impl ComparableWorld {
    pub fn of(world: &World) -> Result<Self, SceneError> {
        Ok(Self::new(copy_entities(world.store())?, world.state_entries()?))
    }

    fn new(store: Store, entries: Vec<StateEntry>) -> Self {
        let chunks = store.chunks_in_order().into_iter();
        let firsts: Vec<Entity> = chunks.map(|chunk| store.chunk(chunk).entities()[0]).collect();
        let layout = [("first entity of each chunk", firsts), ("free list", store.vacant_slots())];
        let layout = layout.map(|(name, list)| StateEntry::new(None, name, Value::of(&list)));
        Self { store, entries, layout }
    }

    pub fn diff(&self, other: &Self) -> Option<Difference> {
        self.diff_within(other, &|_| true)
    }

    /// The first difference in those of the [checksum's parts](World::checksum_parts) whose names
    /// pass `is_wanted`.
    pub fn diff_within(
        &self,
        other: &Self,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Option<Difference> {
        let layouts = || first_in_entries([&self.layout, &other.layout], &|_| true);
        first_in_entities([&self.store, &other.store], is_wanted)
            .or_else(|| first_in_entries([&self.entries, &other.entries], is_wanted))
            .or_else(|| is_wanted(ENTITIES).then(layouts).flatten())
    }
}

/// Walks two sorted lists side by side.
fn first_in_entries(
    lists: [&[StateEntry]; 2],
    is_wanted: &dyn Fn(&str) -> bool,
) -> Option<Difference> {
    let [mut left, mut right] =
        lists.map(|list| list.iter().filter(|entry| is_wanted(&entry.part)).peekable());
    let mut fields = FieldComparer::default();
    loop {
        let order = match (left.peek(), right.peek()) {
            (Some(a), Some(b)) => (a.entity, &a.name).cmp(&(b.entity, &b.name)),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let pair = [left.next_if(|_| order.is_le()), right.next_if(|_| order.is_ge())];
        let StateEntry { entity, name, .. } = pair[0].or(pair[1])?;
        if let Some(mismatch) = fields.compare_optional(pair.map(|it| it.map(|it| &it.value))) {
            let entity = entity.unwrap_or(Entity::NULL);
            return Some(Difference::new(
                DifferenceKind::State,
                entity,
                Some(name.clone()),
                mismatch,
            ));
        }
    }
}

/// Copies a store, with the same handles and chunks but without its transient types. Types whose
/// values a checksum ignores, the opaque and the excluded ones, are replaced by types of the same
/// names that have no fields.
fn copy_entities(store: &Store) -> Result<Store, SceneError> {
    let mut stand_ins: HashMap<ComponentId, Arc<TypeInfo>> = HashMap::new();
    for (component, info) in store.types() {
        if info.shape().is_none() || store.is_excluded(component) {
            stand_ins.insert(component, stand_in_for(info)?);
        }
    }
    let chunks = store.chunks_in_order().into_iter().map(|id| copy_chunk(store, id, &stand_ins));
    let chunks = chunks.collect::<Result<_, _>>()?;
    Ok(Store::from_chunks(store.now(), chunks, &store.vacant_slots())?)
}

fn stand_in_for(info: &TypeInfo) -> Result<Arc<TypeInfo>, Error> {
    let nothing = Encoded { bytes: vec![0], blobs: BlobSet::default() };
    let record = TypeRecord {
        name: info.name().clone(),
        role: info.role(),
        enableable: info.is_enableable(),
        cleanup: info.is_cleanup(),
        size: 0,
        shape: Shape::Struct(Vec::new()),
        default: (info.role() == Role::PerChunk).then_some(nothing),
    };
    TypeInfo::loaded(record).map(Arc::new)
}

fn copy_chunk(
    store: &Store,
    id: ChunkId,
    stand_ins: &HashMap<ComponentId, Arc<TypeInfo>>,
) -> Result<ChunkImage, Error> {
    let chunk = store.chunk(id);
    let mut image = ChunkImage { entities: chunk.entities().to_vec(), ..ChunkImage::default() };
    let types = store.archetype(chunk.archetype()).types().iter().copied();
    for component in types.filter(|&component| !store.info(component).is_transient()) {
        let info = stand_ins.get(&component).unwrap_or(store.info(component));
        let count = if info.role() == Role::PerEntity { chunk.rows() } else { 1 };
        let mut encoded = Encoder::new();
        match stand_ins.contains_key(&component) {
            true => encoded.write_bytes(&vec![0; count]),
            false => _ = store.encode_column(id, component, &mut encoded)?,
        }
        let input = &mut Decoder::new(encoded.bytes(), encoded.blobs());
        if info.role() == Role::Shared {
            image.shared.push(Values::decode(info, count, input)?);
            continue;
        }
        let mut column = ColumnImage::decode(info, count, input)?;
        for (number, span) in store.spans(id, component).enumerate() {
            column.set_span(number, span.changed(), span.disabled_rows());
        }
        image.columns.push(column);
    }
    Ok(image)
}
