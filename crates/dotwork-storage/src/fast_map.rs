//! A hash map for keys that the engine makes itself, such as `TypeId`s and small ids.
//!
//! The standard hasher resists crafted keys, which costs more than the rest of a lookup. Determinism
//! requires that no result depends on the order in which such a map is iterated.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// A map whose hash is one multiplication per word. Not for keys that come from files.
#[doc(hidden)]
pub type FastMap<K, V> = HashMap<K, V, BuildHasherDefault<WordHasher>>;

#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct WordHasher(u64);

impl Hasher for WordHasher {
    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn finish(&self) -> u64 {
        // The product's best bits are its highest, and the table indexes by the lowest.
        self.0.rotate_left(26)
    }
}
