//! The blobs of the sections that are loaded, which later loads share in place of copies.

use dotwork_storage::{BlobSet, Encoder, Entity, Error, OrderedMap, Store};

use crate::file::has_blobs;

/// The blobs of the loaded sections. This is only a cache: a blob that is missing here is read from
/// its file again.
#[derive(Default)]
pub(super) struct ResidentBlobs {
    /// By the checksum of a file and the number of a section, with the count of instances.
    by_content: OrderedMap<(u64, u32), (BlobSet, usize)>,
    /// The checksum for each section of each instance that has blobs.
    by_instance: OrderedMap<(Entity, u32), u64>,
}

impl ResidentBlobs {
    pub fn add(&mut self, scene: Entity, section: u32, checksum: u64, blobs: BlobSet) {
        self.remove(scene, section);
        if blobs.iter().len() > 0 {
            self.by_instance.insert((scene, section), checksum);
            self.by_content.entry((checksum, section)).or_insert((blobs, 0)).1 += 1;
        }
    }

    pub fn remove(&mut self, scene: Entity, section: u32) {
        let Some(checksum) = self.by_instance.remove(&(scene, section)) else { return };
        let (_, instances) =
            self.by_content.get_mut(&(checksum, section)).expect("`add` put it in");
        *instances -= 1;
        if *instances == 0 {
            self.by_content.remove(&(checksum, section));
        }
    }

    pub fn retain(&mut self, is_loaded: impl Fn(Entity, u32) -> bool) {
        let mut gone: Vec<(Entity, u32)> = self.by_instance.keys().copied().collect();
        gone.retain(|&(scene, section)| !is_loaded(scene, section));
        gone.into_iter().for_each(|(scene, section)| self.remove(scene, section));
    }

    pub fn all(&self) -> BlobSet {
        let mut all = BlobSet::default();
        self.by_content.values().flat_map(|(blobs, _)| blobs.iter()).for_each(|it| all.insert(it));
        all
    }
}

/// The blobs that a store's values refer to, as those values hold them.
pub(super) fn blobs_in(store: &Store) -> Result<BlobSet, Error> {
    let mut encoded = Encoder::new();
    for archetype in store.archetypes() {
        let types = archetype.types().iter().copied();
        for component in types.filter(|&id| store.info(id).shape().is_some_and(has_blobs)) {
            for &chunk in archetype.chunks() {
                store.encode_column(chunk, component, &mut encoded)?;
            }
        }
    }
    Ok(encoded.finish().blobs)
}
