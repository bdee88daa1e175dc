//! Reads each section of a baked scene into a store of its own. That needs no world, so it can run
//! in the background, and the finished chunks are later handed to a world without copying.

use dotwork_ecs::LoadRules;
use dotwork_storage::{
    ChunkImage, ComponentId, Decoder, Entity, Error, Role, SPAN_ROWS, Store, Tick,
};

use super::{StoredReference, longest_run};
use crate::SceneError;
use crate::file::{ColumnReaders, FileReader, KnownTypes};

/// A section that has been read and checked, and is in no world yet.
pub(crate) struct StagedSection {
    pub number: u32,
    pub store: Store,
    /// How many bytes must be decoded to read the section again. Blobs do not count, because they
    /// are read once and shared.
    pub bytes_read: u64,
    /// In section 0, the entities that other sections refer to.
    pub anchors: Vec<Entity>,
}

impl StagedSection {
    /// The handles that the section's entities have in its own store, in the file's order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> + use<> {
        (0..self.store.entity_count() as u32).map(|row| StoredReference::Own(row).encode())
    }

    /// What a reference that leads out of a section becomes, given section 0's loaded anchors.
    pub fn resolve(stored: Entity, anchors: &[Entity]) -> Entity {
        match StoredReference::decode(stored) {
            Some(StoredReference::Anchor(anchor)) => {
                anchors.get(anchor as usize).copied().unwrap_or_default()
            }
            _ => Entity::NULL,
        }
    }

    /// Moves the section's chunks into `target`, and returns the entities' new handles in the
    /// file's order. Merging section 0 fills `anchors`, which the other sections need for their
    /// references.
    pub fn merge(
        mut self,
        target: &mut Store,
        anchors: &mut Vec<Entity>,
    ) -> Result<Vec<Entity>, Error> {
        let staged = self.entities();
        let moved = target.move_all_from(&mut self.store, &|link| Self::resolve(link, anchors))?;
        if self.number == 0 {
            *anchors = self.anchors.iter().map(|&anchor| moved.get(anchor)).collect();
        }
        Ok(staged.map(|entity| moved.get(entity)).collect())
    }
}

pub(crate) fn read_sections(
    file: &FileReader<'_>,
    numbers: impl IntoIterator<Item = u32>,
    known: &KnownTypes,
) -> Result<Vec<StagedSection>, SceneError> {
    ColumnReaders::with(file, known, |columns| {
        numbers.into_iter().map(|number| read_section(file, number, columns)).collect()
    })
}

fn read_section(
    file: &FileReader<'_>,
    number: u32,
    columns: &mut ColumnReaders<'_>,
) -> Result<StagedSection, SceneError> {
    let body = file.body(number)?;
    let mut input = body.decoder();
    let anchors: Vec<u32> = input.read_field("anchors")?;
    let (mut chunks, mut rows) = (Vec::new(), 0);
    for _ in 0..input.read_len()? {
        chunks.append(&mut read_run(&mut input, columns, &mut rows)?);
    }
    input.finish()?;
    if anchors.iter().any(|&row| row >= rows || number != 0) {
        return Err(SceneError::damaged(format!(
            "section {number} has an anchor that is no entity"
        )));
    }
    let mut store = Store::from_chunks(Tick::from_bits(1), chunks, &[])?;
    LoadRules::check_all(&mut store).map_err(SceneError::damaged)?;
    if store.occupied_archetypes().iter().any(|found| found.contains(ComponentId::DESTROYED)) {
        return Err(SceneError::damaged(format!("section {number} has a destroyed entity")));
    }
    let anchors = anchors.into_iter().map(|row| StoredReference::Own(row).encode()).collect();
    Ok(StagedSection { number, store, bytes_read: file.cost_of(number)?, anchors })
}

/// Cuts a run into chunks. `rows_so_far` counts the section's entities.
fn read_run(
    input: &mut Decoder<'_>,
    columns: &mut ColumnReaders<'_>,
    rows_so_far: &mut u32,
) -> Result<Vec<ChunkImage>, SceneError> {
    let types = columns.read_types(input)?;
    let rows = input.read_len()?;
    let has = |role: Role| columns.infos(&types).any(|info| info.role() == role);
    if !has(Role::PerEntity) {
        (0..rows).try_for_each(|_| input.read_unit())?;
    }
    let full = match has(Role::PerChunk) {
        true => ChunkImage::MAX_ROWS,
        // A chunk gets at least one whole span. That keeps the enabled masks aligned with chunks,
        // and stops a false type size in a damaged file from making a chunk for each row.
        false => ChunkImage::full_rows(columns.infos(&types)).max(SPAN_ROWS),
    };
    let first = *rows_so_far;
    *rows_so_far = (first.checked_add(rows as u32))
        .filter(|_| (1..=longest_run(columns.infos(&types))).contains(&rows))
        .ok_or_else(|| SceneError::damaged(format!("a run cannot have {rows} entities")))?;

    let chunk_from = |start: usize| {
        let rows = first + start as u32..first + rows.min(start + full) as u32;
        let entities = rows.map(|row| StoredReference::Own(row).encode()).collect();
        ChunkImage { entities, ..ChunkImage::default() }
    };
    let mut chunks: Vec<ChunkImage> = (0..rows).step_by(full).map(chunk_from).collect();
    for number in types {
        let column = columns.column(number);
        let spans = if column.stored.enableable { rows.div_ceil(SPAN_ROWS) } else { 0 };
        let mut masks = input.read_all::<u128>(spans)?.into_iter();
        if column.stored.role == Role::Shared {
            let value = column.read_shared(input)?;
            for chunk in &mut chunks {
                chunk.shared.push(value.try_clone()?);
            }
            continue;
        }
        for chunk in &mut chunks {
            let mut image = column.read(chunk.entities.len(), input)?;
            for (span, disabled) in (0..image.count().div_ceil(SPAN_ROWS)).zip(&mut masks) {
                image.set_span(span, Tick::NEVER, disabled);
            }
            chunk.columns.push(image);
        }
    }
    Ok(chunks)
}
