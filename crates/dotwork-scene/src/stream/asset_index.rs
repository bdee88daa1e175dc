//! The names of the assets that a world has met, by the ids of their contents.
//!
//! The index is not part of snapshots, and it only grows. So a blob that a rollback brings back, or
//! that outlives its scene, still has its name.

use std::sync::Arc;

use dotwork_storage::{BlobId, OrderedMap, OrderedSet};

use crate::file::AssetRecord;

#[derive(Default)]
pub(crate) struct AssetIndex {
    records: OrderedMap<BlobId, AssetRecord>,
    /// The files whose assets are all here, each with its checksum.
    files: OrderedSet<(String, u64)>,
}

impl AssetIndex {
    pub fn get(&self, id: BlobId) -> Option<&AssetRecord> {
        self.records.get(&id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &AssetRecord> {
        self.records.values()
    }

    pub fn add(&mut self, record: AssetRecord) {
        record.add_to(&mut self.records);
    }

    /// Adds the assets that a baked scene lists, as those of the file `scene`.
    pub fn add_file(&mut self, scene: &str, checksum: u64, records: &[AssetRecord]) {
        if records.is_empty() || !self.files.insert((scene.to_owned(), checksum)) {
            return;
        }
        let scene: Arc<str> = scene.into();
        records.iter().for_each(|record| self.add(record.in_scene(&scene)));
    }
}
