//! Cuts a staged scene into slices of a few entities each, away from the world.
//!
//! A slice arrives much as a section does: it refers only to itself and to what is there already. It
//! stays encoded and is copied into the world, so it can arrive again after a rollback.

use std::sync::Arc;

use dotwork_storage::{
    Archetype, BlobSet, ChunkImage, ColumnImage, ComponentId, Encoded, Encoder, Entity, Error,
    OrderedMap, OrderedSet, Role, SPAN_ROWS, Store, Tick, TypeInfo, Values,
};
use twox_hash::XxHash3_64;

use super::files::SceneAddress;
use super::ordering::{ArrivalGroups, ReferenceGraph, is_reverse_list, number_of};
use super::resident::blobs_in;
use super::staging::{ReadPlan, StagedScene};
use crate::SceneError;
use crate::baked::{StagedSection, StoredReference};
use crate::file::{AssetRecord, SceneOutline};

/// The generation of a reference to an *export*: an entity of an earlier slice of the section. Its
/// index counts the section's exports. [`StoredReference`] has the other two kinds of reference.
const EXPORT: u32 = 3;

pub(super) struct SlicedScene {
    pub address: SceneAddress,
    pub checksum: u64,
    pub outline: Option<SceneOutline>,
    pub assets: Vec<AssetRecord>,
    pub all_sections: Vec<u32>,
    pub sections: Vec<SlicedSection>,
}

pub(super) struct SlicedSection {
    pub number: u32,
    /// There is at least one.
    pub slices: Vec<Slice>,
    /// A digest of how the section was cut. A load that resumes from a save compares it, to tell
    /// whether its count of slices still means the same.
    pub layout: u64,
    /// Which exports are the entities that other sections refer to.
    pub anchors: Vec<usize>,
    /// The subscenes that load with it, each with the export that stands for it.
    pub subscenes: Vec<(usize, ReadPlan, Arc<SlicedScene>)>,
    pub blobs: BlobSet,
}

/// Entities that arrive in the world together, still encoded.
pub(super) struct Slice {
    pub entities: u32,
    chunks: Vec<EncodedChunk>,
    /// Which of its entities are exports.
    pub exports: Vec<u32>,
}

struct EncodedChunk {
    entities: Vec<Entity>,
    /// Each type's values, and for each span the rows in which it is disabled.
    columns: Vec<(Arc<TypeInfo>, Encoded, Vec<u128>)>,
}

impl SlicedScene {
    pub fn new(staged: StagedScene, budget: u32) -> Result<Arc<Self>, SceneError> {
        let StagedScene { address, checksum, outline, assets, all_sections, sections, .. } = staged;
        let cut = |(section, subscenes)| {
            SlicedSection::new(section, subscenes, budget).map_err(|error| error.in_file(&address))
        };
        let sections = sections.into_iter().map(cut).collect::<Result<_, _>>()?;
        Ok(Arc::new(Self { address, checksum, outline, assets, all_sections, sections }))
    }
}

/// Where each slice ends. A group that is larger than the budget has a slice to itself.
fn slice_ends(groups: &ArrivalGroups, budget: usize) -> Vec<usize> {
    let (mut ends, mut start, mut end) = (Vec::new(), 0, 0);
    for &group_end in &groups.ends {
        if group_end - start > budget && end > start {
            ends.push(end);
            start = end;
        }
        end = group_end;
    }
    ends.push(end);
    ends
}

impl SlicedSection {
    fn new(
        section: StagedSection,
        subscenes: Vec<(Entity, StagedScene)>,
        budget: u32,
    ) -> Result<Self, SceneError> {
        let references = ReferenceGraph::of(&section.store)?;
        let groups = references.groups();
        let ends = slice_ends(&groups, budget as usize);
        let starts = [0].into_iter().chain(ends.iter().copied());
        let members: Vec<&[u32]> =
            starts.zip(&ends).map(|(start, &end)| &groups.entities[start..end]).collect();

        let mut places = vec![(0, 0); groups.entities.len()];
        for (members, slice) in members.iter().zip(0..) {
            members
                .iter()
                .zip(0..)
                .for_each(|(&entity, row)| places[entity as usize] = (slice, row));
        }
        let holders = subscenes.iter().map(|(holder, _)| holder);
        let mut exports: OrderedSet<(u32, u32)> =
            section.anchors.iter().chain(holders).map(|it| places[it.index() as usize]).collect();
        for (&(slice, _), entity) in places.iter().zip(0..) {
            let targets = references.needs(entity).iter().map(|&target| places[target as usize]);
            exports.extend(targets.filter(|&(theirs, _)| theirs != slice));
        }
        let slicer =
            Slicer { store: &section.store, places, exports: exports.into_iter().collect() };

        let slices = members.iter().zip(0..).map(|(members, number)| slicer.slice(number, members));
        let subscene = |(holder, staged): (Entity, StagedScene)| {
            let order =
                ReadPlan { offset: staged.offset, ..ReadPlan::whole(staged.address.clone()) };
            Ok((slicer.export_of(holder.index()), order, SlicedScene::new(staged, budget)?))
        };
        let mut layout = Encoder::new();
        layout.write(&slicer.places);
        layout.write(&slicer.exports);
        Ok(Self {
            number: section.number,
            slices: slices.collect::<Result<_, Error>>()?,
            layout: XxHash3_64::oneshot(layout.bytes()),
            anchors: section.anchors.iter().map(|it| slicer.export_of(it.index())).collect(),
            subscenes: subscenes.into_iter().map(subscene).collect::<Result<_, SceneError>>()?,
            blobs: blobs_in(&section.store)?,
        })
    }
}

struct Slicer<'a> {
    store: &'a Store,
    /// Each entity's slice, and its row in that.
    places: Vec<(u32, u32)>,
    /// The places of the exports, ascending.
    exports: Vec<(u32, u32)>,
}

impl Slicer<'_> {
    fn export_of(&self, entity: u32) -> usize {
        self.exports.partition_point(|&export| export < self.places[entity as usize])
    }

    fn slice(&self, number: u32, members: &[u32]) -> Result<Slice, Error> {
        // Entities that shared a chunk have the same types, shared values and chunk values.
        let mut by_chunk = OrderedMap::<usize, Vec<Entity>>::new();
        for entity in members.iter().map(|&entity| StoredReference::Own(entity).encode()) {
            by_chunk.entry(self.store.locate(entity)?.chunk.index()).or_default().push(entity);
        }
        let chunks = by_chunk.values().map(|entities| self.chunk(number, entities));
        let first = self.exports.partition_point(|&(slice, _)| slice < number);
        let exports = self.exports[first..].iter().take_while(|&&(slice, _)| slice == number);
        Ok(Slice {
            entities: members.len() as u32,
            chunks: chunks.collect::<Result<_, _>>()?,
            exports: exports.map(|&(_, row)| row).collect(),
        })
    }

    fn chunk(&self, slice: u32, entities: &[Entity]) -> Result<EncodedChunk, Error> {
        let column = |&component: &ComponentId| {
            let info = self.store.info(component);
            let rows = if info.role() == Role::PerEntity { entities } else { &entities[..1] };
            let (mut output, mut disabled) =
                (Encoder::new(), vec![0; rows.len().div_ceil(SPAN_ROWS)]);
            let is_list = is_reverse_list(info);
            for (row, &entity) in rows.iter().enumerate() {
                if info.has_entities() {
                    let mut value = self.store.clone_value(entity, component)?;
                    value.map_entities(&mut |reference| self.renumber(reference, slice, is_list));
                    value.encode(&mut output)?;
                } else {
                    self.store.encode(entity, component, &mut output)?;
                }
                if info.is_enableable() && !self.store.is_enabled(entity, component)? {
                    disabled[row / SPAN_ROWS] |= 1 << (row % SPAN_ROWS);
                }
            }
            Ok((info.clone(), output.finish(), disabled))
        };
        let types = self.store.archetype_of(entities[0]).map_or(&[][..], Archetype::types);
        let handle =
            |entity: &Entity| StoredReference::Own(self.places[entity.index() as usize].1).encode();
        Ok(EncodedChunk {
            entities: entities.iter().map(handle).collect(),
            columns: types.iter().map(column).collect::<Result<_, Error>>()?,
        })
    }

    /// A reference as the slice holds it. A reverse list keeps only the entries of its own slice.
    fn renumber(&self, reference: Entity, slice: u32, is_in_list: bool) -> Entity {
        let Some(target) = number_of(reference, self.places.len()) else {
            let is_anchor =
                matches!(StoredReference::decode(reference), Some(StoredReference::Anchor(_)));
            return if is_anchor { reference } else { Entity::NULL };
        };
        match self.places[target as usize] {
            (theirs, row) if theirs == slice => StoredReference::Own(row).encode(),
            _ if is_in_list => Entity::NULL,
            _ => Entity::from_bits(u64::from(EXPORT) << 32 | self.export_of(target) as u64),
        }
    }
}

impl Slice {
    /// A store of its entities, whose handles count them in the order of their arrival.
    pub fn decode(&self) -> Result<Store, SceneError> {
        let decode = |chunk: &EncodedChunk| {
            let mut image =
                ChunkImage { entities: chunk.entities.clone(), ..ChunkImage::default() };
            for (info, encoded, disabled) in &chunk.columns {
                if info.role() == Role::Shared {
                    image.shared.push(Values::decode(info, 1, &mut encoded.decoder())?);
                    continue;
                }
                let count = if info.role() == Role::PerEntity { chunk.entities.len() } else { 1 };
                let mut column = ColumnImage::decode(info, count, &mut encoded.decoder())?;
                for (span, &rows) in disabled.iter().enumerate() {
                    column.set_span(span, Tick::NEVER, rows);
                }
                image.columns.push(column);
            }
            Ok(image)
        };
        let chunks = self.chunks.iter().map(decode).collect::<Result<_, Error>>()?;
        Ok(Store::from_chunks(Tick::from_bits(1), chunks, &[])?)
    }

    /// What a reference that leads out of a slice becomes in the world.
    pub fn resolve(reference: Entity, exports: &[Entity], anchors: &[Entity]) -> Entity {
        match reference.generation() {
            EXPORT => exports.get(reference.index() as usize).copied().unwrap_or_default(),
            _ => StagedSection::resolve(reference, anchors),
        }
    }
}
