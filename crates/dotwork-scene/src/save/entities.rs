//! The first body of a save: a store, chunk by chunk, with its handles and stamps.

use dotwork_ecs::LoadRules;
use dotwork_storage::{
    Archetype, ChunkId, ChunkImage, ComponentId, DataError, Decoder, Entity, Error, OrderStamps,
    OrderedSet, Role, SPAN_ROWS, Store, Tick,
};

use crate::SceneError;
use crate::file::{ColumnReaders, FileReader, FileWriter, KnownTypes};

const BODY: u32 = 0;

/// How much of a column is written before it is hashed, so that it is hashed from the cache.
const PIECE_BYTES: usize = 64 << 10;

fn saved_types(store: &Store, archetype: &Archetype) -> Vec<ComponentId> {
    archetype.types().iter().copied().filter(|&id| !store.info(id).is_transient()).collect()
}

/// Starts a save, reusing the memory of `bytes`, and writes the store as its first body.
pub(super) fn write(store: &Store, bytes: Vec<u8>) -> Result<FileWriter, SceneError> {
    let archetypes = store.occupied_archetypes();
    let types: OrderedSet<ComponentId> =
        archetypes.iter().flat_map(|archetype| saved_types(store, archetype)).collect();
    let mut file = FileWriter::new(store, types, bytes)?;
    file.output().write(&store.now().to_bits());
    file.output().write(&store.vacant_slots());
    file.output().write_len(archetypes.iter().map(|archetype| archetype.chunks().len()).sum());
    for archetype in archetypes {
        let types = saved_types(store, archetype);
        for &chunk in archetype.chunks() {
            write_chunk(store, chunk, &types, &mut file)?;
        }
    }
    file.end_body(BODY);
    Ok(file)
}

fn write_chunk(
    store: &Store,
    id: ChunkId,
    types: &[ComponentId],
    file: &mut FileWriter,
) -> Result<(), Error> {
    let chunk = store.chunk(id);
    file.write_types(types);
    file.output().write_len(chunk.rows());
    file.output().write_all(chunk.entities());
    for order in (0..chunk.rows().div_ceil(SPAN_ROWS)).map(|span| chunk.order_stamps(span)) {
        file.output().write(&[order.entered, order.reordered].map(Tick::to_bits));
    }
    for &component in types {
        let info = store.info(component);
        if info.role() == Role::PerEntity {
            let piece = (PIECE_BYTES / info.layout().size().max(1)).max(1);
            for start in (0..chunk.rows()).step_by(piece) {
                let rows = start..chunk.rows().min(start + piece);
                store.encode_rows(id, component, rows, file.output())?;
                file.catch_up();
            }
        } else {
            store.encode_column(id, component, file.output())?;
        }
        for span in store.spans(id, component) {
            file.output().write(&span.changed().to_bits());
            if info.is_enableable() {
                file.output().write(&span.disabled_rows());
            }
        }
    }
    Ok(())
}

/// Rebuilds the store that a save was written from. Nothing here touches a world.
pub(crate) fn read(file: &FileReader<'_>, known: &KnownTypes) -> Result<Store, SceneError> {
    let body = file.body(BODY)?;
    let mut input = body.decoder();
    let now = read_tick(&mut input)?;
    let vacant: Vec<Entity> = input.read_field("vacant slots")?;
    let chunks = ColumnReaders::with(file, known, |columns| {
        (0..input.read_len()?).map(|_| read_chunk(&mut input, columns)).collect()
    })?;
    input.finish()?;
    let mut store = Store::from_chunks(now, chunks, &vacant)?;
    LoadRules::check_all(&mut store).map_err(SceneError::damaged)?;
    // A destroyed entity lingers while it has cleanup components. If all of those were transient,
    // they were not saved, so nothing would ever finish the entity off. Destroying the lingering
    // entities again removes exactly those.
    let lingering = store.occupied_archetypes().into_iter();
    let lingering = lingering.filter(|archetype| archetype.contains(ComponentId::DESTROYED));
    store.destroy_chunks(&lingering.flat_map(Archetype::chunks).copied().collect::<Vec<_>>());
    Ok(store)
}

fn read_chunk(
    input: &mut Decoder<'_>,
    columns: &mut ColumnReaders<'_>,
) -> Result<ChunkImage, SceneError> {
    let types = columns.read_types(input)?;
    let mut chunk = ChunkImage { entities: input.read_field("entities")?, ..Default::default() };
    let rows = chunk.entities.len();
    for _ in 0..rows.div_ceil(SPAN_ROWS) {
        let mut order = OrderStamps::default();
        (order.entered, order.reordered) = (read_tick(input)?, read_tick(input)?);
        chunk.order_stamps.push(order);
    }
    for number in types {
        let column = columns.column(number);
        if column.stored.role == Role::Shared {
            chunk.shared.push(column.read_shared(input)?);
            continue;
        }
        let mut image = column.read(rows, input)?;
        for span in 0..image.count().div_ceil(SPAN_ROWS) {
            let changed = read_tick(input)?;
            let disabled = if column.stored.enableable { input.read()? } else { 0 };
            image.set_span(span, changed, disabled);
        }
        chunk.columns.push(image);
    }
    Ok(chunk)
}

fn read_tick(input: &mut Decoder<'_>) -> Result<Tick, DataError> {
    input.read().map(Tick::from_bits)
}
