//! The world hash: one number for every entity's handle, types, values and enable bits, in the
//! order in which queries visit them. Tests and peers compare it to find out whether two worlds
//! agree.
//!
//! It reads encodings, so padding, addresses, component ids, change stamps and the boundaries
//! between chunks make no difference. An opaque type adds only its name, and a transient one
//! nothing. It reads everything at each call; `snapshot/checksum.rs` has a digest that costs only
//! what changed.

use std::hash::Hasher;

use twox_hash::XxHash3_64;

use super::Store;
use crate::{ChunkId, ComponentId, Encoder, OrderedMap, Role};

/// # Hashing
impl Store {
    /// A digest of all the entities, equal for worlds that were given the same calls.
    pub fn hash(&self) -> u64 {
        let mut writer = HashWriter { hasher: XxHash3_64::new(), encoder: Encoder::new() };
        // A save leaves transient types out, which merges archetypes that differ only in those. So
        // they are hashed as one here too.
        let mut groups: OrderedMap<Vec<(&str, ComponentId)>, Vec<ChunkId>> = OrderedMap::new();
        for archetype in self.occupied_archetypes() {
            let lasting = archetype.types().iter().filter(|&&id| !self.info(id).is_transient());
            let types = lasting.map(|&id| (&**self.info(id).name(), id)).collect();
            groups.entry(types).or_default().extend(archetype.chunks());
        }
        for (types, chunks) in &groups {
            self.hash_group(types, chunks, &mut writer);
        }
        writer.hasher.finish()
    }

    fn hash_group(
        &self,
        types: &[(&str, ComponentId)],
        chunks: &[ChunkId],
        writer: &mut HashWriter,
    ) {
        let entities: usize = chunks.iter().map(|&chunk| self.chunk(chunk).rows()).sum();
        writer.feed(|out| out.write(&entities));
        for &chunk in chunks {
            writer.feed(|out| out.write_all(self.chunk(chunk).entities()));
        }
        for &(name, component) in types {
            let info = self.info(component);
            writer.feed(|out| out.write_str(name));
            for &chunk in chunks.iter().filter(|_| info.shape().is_some()) {
                writer.feed(|out| self.write_values(chunk, component, out));
            }
            for &chunk in chunks.iter().filter(|_| info.is_enableable()) {
                let block = self.registry.table(component).block(chunk);
                // SAFETY: the row is in use, so it is within the block (BLOCKS).
                let enabled = |row| unsafe { block.span_of(row) }.is_enabled(row);
                writer.feed(|out| {
                    (0..self.chunk(chunk).rows()).for_each(|row| out.write(&enabled(row)))
                });
            }
        }
    }

    /// Writes one item for each row, even for a value that the whole chunk has, so that the
    /// boundaries between chunks leave no trace.
    fn write_values(&self, chunk: ChunkId, component: ComponentId, out: &mut Encoder) {
        self.encode_column(chunk, component, out).expect("the caller checked for a schema");
        if self.info(component).role() != Role::PerEntity {
            let digest = XxHash3_64::oneshot(out.bytes());
            out.clear();
            (0..self.chunk(chunk).rows()).for_each(|_| out.write(&digest));
        }
    }
}

/// A hasher, and a reused buffer in which its input is encoded.
struct HashWriter {
    hasher: XxHash3_64,
    encoder: Encoder,
}

impl HashWriter {
    fn feed(&mut self, write: impl FnOnce(&mut Encoder)) {
        self.encoder.clear();
        write(&mut self.encoder);
        self.hasher.write(self.encoder.bytes());
    }
}
