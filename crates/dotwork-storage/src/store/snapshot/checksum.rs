//! Digests of all that a snapshot restores, by which peers notice that their worlds have diverged.
//! A digest is kept for each span, so a checksum costs only what has changed since the last one.
//!
//! A digest is remembered with the stamps that its span had. Equal stamps mean equal content, also
//! after a restore (VERSIONS), so nothing has to tell this cache about writes or rollbacks.
//!
//! The stamps themselves are not hashed, and nor are ids, capacities or archetypes that have no
//! entities. Those differ between a world that has rolled back, or loaded a save, and one that has not.

use std::sync::{Arc, PoisonError};

use twox_hash::XxHash3_64;

use super::{SpanVersion, rows_in};
use crate::entity_table::PAGE_RECORDS;
use crate::{ChunkId, ComponentId, Encoder, FastMap, Role, SPAN_ROWS, Store, Tick, TypeInfo};

/// The name of the digest of the handles, their order and the free list.
const ENTITIES: &str = "dotwork:entities";

/// The digests that the last checksum was made of.
#[derive(Default)]
pub(super) struct DigestCache {
    pages: PieceDigests<Tick>,
    /// By chunk id.
    chunks: Vec<ChunkDigests>,
}

#[derive(Default)]
struct ChunkDigests {
    /// A digest of the names of the chunk's types that are not transient.
    type_names: u64,
    entities: PieceDigests<Tick>,
    /// One for each type of the archetype, in its order.
    columns: Vec<ColumnDigests>,
}

struct ColumnDigests {
    component: ComponentId,
    /// The type's description when the digests were made. Binding a loaded type replaces it, and
    /// can change the values without a stamp.
    info: Arc<TypeInfo>,
    spans: PieceDigests<SpanVersion>,
}

/// A digest for each span of a column or page of the entity table, with the stamps that the piece
/// had. Their sum is kept too, so that replacing one does not mean reading the others.
struct PieceDigests<Stamps> {
    pieces: Vec<(Stamps, u64)>,
    sum: u64,
}

impl<Stamps> Default for PieceDigests<Stamps> {
    fn default() -> Self {
        Self { pieces: Vec::new(), sum: 0 }
    }
}

impl<Stamps: PartialEq + Copy> PieceDigests<Stamps> {
    /// The digest of all the pieces. It calls `digest` only for those whose stamps are new.
    #[inline]
    fn refresh(
        &mut self,
        stamps: impl ExactSizeIterator<Item = Stamps>,
        mut digest: impl FnMut(usize) -> u64,
    ) -> u64 {
        for (_, gone) in self.pieces.drain(stamps.len().min(self.pieces.len())..) {
            self.sum = self.sum.wrapping_sub(gone);
        }
        for (index, now) in stamps.enumerate() {
            if self.pieces.get(index).is_none_or(|(then, _)| *then != now) {
                self.set(index, now, combine(&[index as u64, digest(index)]));
            }
        }
        self.sum
    }

    fn set(&mut self, index: usize, stamps: Stamps, digest: u64) {
        self.sum = self.sum.wrapping_add(digest);
        match self.pieces.get_mut(index) {
            Some(piece) => {
                self.sum = self.sum.wrapping_sub(piece.1);
                *piece = (stamps, digest);
            }
            None => self.pieces.push((stamps, digest)),
        }
    }
}

/// A digest of a few numbers. Callers include a piece's position among them, so that the digests
/// can be added up in any order and still tell one arrangement from another.
fn combine<const N: usize>(words: &[u64; N]) -> u64 {
    XxHash3_64::oneshot(words.map(u64::to_le_bytes).as_flattened())
}

#[doc(hidden)]
impl Store {
    /// A digest of each component type that an entity has, by name, and one of the handles, their
    /// order and the free list. They come in no particular order.
    ///
    /// Transient types do not count, and nor do the values of opaque types and of those that
    /// snapshots exclude. It reads every span's stamp, and hashes the spans that have changed since
    /// the last call.
    pub fn checksum_parts(&self) -> Vec<(Arc<str>, u64)> {
        // A poisoned cache is still right: a panic in an `encode` leaves old digests under their
        // old stamps.
        let mut cache = self.history.digests.lock().unwrap_or_else(PoisonError::into_inner);
        // Later writes must not have the stamps that are about to be remembered.
        self.advance();
        cache.chunks.resize_with(self.chunks.len(), ChunkDigests::default);
        let mut scratch = Encoder::new();
        let mut layout = self.digest_vacant_slots(&mut cache.pages, &mut scratch);
        let mut by_type: FastMap<ComponentId, u64> = FastMap::default();
        // A save leaves transient types out, which merges archetypes that differ only in those. So
        // their chunks are numbered together.
        let mut chunks_seen: FastMap<u64, u64> = FastMap::default();
        for id in self.chunks_in_order() {
            let (chunk, known) = (self.chunk(id), &mut cache.chunks[id.index()]);
            self.match_types(id, known);
            let number = chunks_seen.entry(known.type_names).or_default();
            *number += 1;
            let stamps = chunk.order_stamps[..chunk.rows().div_ceil(SPAN_ROWS)].iter();
            let entities = known.entities.refresh(stamps.map(|it| it.reordered), |span| {
                scratch.clear();
                scratch.write_all(&chunk.entities[rows_in(span, chunk.rows())]);
                XxHash3_64::oneshot(scratch.bytes())
            });
            layout = layout.wrapping_add(combine(&[known.type_names, *number, entities]));
            for column in known.columns.iter_mut().filter(|column| !column.info.is_transient()) {
                let values = self.digest_column(id, column, &mut scratch);
                let sum = by_type.entry(column.component).or_default();
                *sum = sum.wrapping_add(combine(&[chunk.entities[0].to_bits(), values]));
            }
        }
        let types = by_type.into_iter().map(|(id, sum)| (self.info(id).name().clone(), sum));
        types.chain([(ENTITIES.into(), layout)]).collect()
    }

    /// A digest of the free list and its generations, which decide the handles of future entities.
    fn digest_vacant_slots(&self, pages: &mut PieceDigests<Tick>, scratch: &mut Encoder) -> u64 {
        let table = &self.entities;
        let vacant = pages.refresh(table.page_stamps.iter().copied(), |page| {
            scratch.clear();
            let records = table.records[page * PAGE_RECORDS..].iter().take(PAGE_RECORDS);
            for (record, slot) in records.zip(0..).filter(|(it, _)| it.chunk == ChunkId::NONE) {
                scratch.write(&[slot, record.generation, record.row]);
            }
            XxHash3_64::oneshot(scratch.bytes())
        });
        combine(&[table.records.len() as u64, table.first_free.into(), vacant])
    }

    /// Forgets a chunk's digests if they were made for other types than it has now.
    fn match_types(&self, id: ChunkId, known: &mut ChunkDigests) {
        let types = self.archetype(self.chunk(id).archetype).types();
        let is_current = |(column, &component): (&ColumnDigests, &ComponentId)| {
            column.component == component && Arc::ptr_eq(&column.info, self.info(component))
        };
        if known.columns.len() == types.len() && known.columns.iter().zip(types).all(is_current) {
            return;
        }
        let column = |&component: &ComponentId| {
            let info = self.info(component).clone();
            ColumnDigests { component, info, spans: PieceDigests::default() }
        };
        let columns: Vec<ColumnDigests> = types.iter().map(column).collect();
        let lasting = columns.iter().filter(|column| !column.info.is_transient());
        let names = lasting.map(|column| XxHash3_64::oneshot(column.info.name().as_bytes()));
        let type_names = names.fold(0, u64::wrapping_add);
        *known = ChunkDigests { type_names, entities: PieceDigests::default(), columns };
    }

    fn digest_column(&self, id: ChunkId, column: &mut ColumnDigests, scratch: &mut Encoder) -> u64 {
        const HAS_SCHEMA: &str = "a type that has a schema can be encoded";
        let ColumnDigests { component, ref info, ref mut spans } = *column;
        let (chunk, table) = (self.chunk(id), self.registry.table(component));
        let shape = info.shape().filter(|_| !self.is_excluded(component));
        if info.role() == Role::Shared {
            scratch.clear();
            self.encode_column(id, component, scratch).expect(HAS_SCHEMA);
            return shape.map_or(0, |shape| shape.digest(scratch.bytes()));
        }
        let (block, count) = (table.block(id), table.values_in(chunk.rows()));
        spans.refresh(self.versions(id, component), |span| {
            let rows = rows_in(span, count);
            let values = shape.map_or(0, |shape| {
                scratch.clear();
                // SAFETY: those rows are in use (ROWS), and nothing writes them while `self` is
                // borrowed.
                unsafe { info.encode(block.row(rows.start, table.size), rows.len(), scratch) }
                    .expect(HAS_SCHEMA);
                shape.digest(scratch.bytes())
            });
            // SAFETY: the span has a value, so it is within the block (BLOCKS).
            let disabled = unsafe { block.span(span) }.disabled_rows();
            combine(&[values, disabled as u64, (disabled >> 64) as u64])
        })
    }
}
