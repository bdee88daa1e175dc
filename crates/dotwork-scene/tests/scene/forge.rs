//! Takes files apart and seals them again, written from the format's description alone. It lets a
//! test get damage past the checksums.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

#[derive(Clone)]
pub struct Forgery {
    /// The magic, version and kind.
    pub start: Vec<u8>,
    pub parts: Vec<Vec<u8>>,
}

impl Forgery {
    pub fn of(file: &[u8]) -> Self {
        let count = u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize;
        let mut rest = &file[32..];
        let part = |entry: &[u8]| {
            let len = u64::from_le_bytes(entry[..8].try_into().unwrap()) as usize;
            rest.split_off(..len).unwrap().to_vec()
        };
        let parts = file[file.len() - 16 * count..].chunks(16).map(part).collect();
        Self { start: file[..12].to_vec(), parts }
    }

    pub fn seal(&self) -> Vec<u8> {
        let entry = |part: &Vec<u8>| [part.len() as u64, checksum(part)].map(u64::to_le_bytes);
        let table: Vec<u8> = self.parts.iter().flat_map(entry).flatten().collect();
        let parts = self.parts.concat();
        let count = (self.parts.len() as u32).to_le_bytes();
        let len = (32 + parts.len() as u64 + table.len() as u64).to_le_bytes();
        let fields = [&self.start[..], &count, &len].concat();
        let checksum = xxh3_64(&[&fields[..], &table].concat()).to_le_bytes();
        [&fields[..], &checksum, &parts, &table].concat()
    }

    /// Replaces the one place in a part that has these bytes.
    #[track_caller]
    pub fn replacing(mut self, part: usize, old: &[u8], new: &[u8]) -> Self {
        let places = find(&self.parts[part], old);
        assert_eq!(places.len(), 1, "places that have {old:?}");
        self.parts[part].splice(places[0]..places[0] + old.len(), new.iter().copied());
        self
    }

    /// Changes a part. If it is a blob, the values that refer to it go on doing so.
    pub fn edit(&mut self, part: usize, change: &mut dyn FnMut(&mut Vec<u8>)) {
        let old = xxh3_128(&self.parts[part]).to_le_bytes();
        change(&mut self.parts[part]);
        let new = xxh3_128(&self.parts[part]).to_le_bytes();
        for user in (0..self.parts.len()).filter(|_| old != new) {
            for at in find(&self.parts[user], &old) {
                self.edit(user, &mut |bytes| bytes[at..at + 16].copy_from_slice(&new));
            }
        }
    }
}

fn checksum(part: &[u8]) -> u64 {
    xxh3_64(&part.chunks(65_536).flat_map(|block| xxh3_64(block).to_le_bytes()).collect::<Vec<_>>())
}

fn find(bytes: &[u8], wanted: &[u8]) -> Vec<usize> {
    (0..bytes.len()).filter(|&at| bytes[at..].starts_with(wanted)).collect()
}
