//! The assets that the runs of bakers use, counted so that an edit costs only what it touches.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use dotwork_scene::NamedBlob;
use dotwork_storage::BlobId;

#[derive(Default)]
pub(crate) struct UsedAssets {
    /// By content and name, each with the number of its uses.
    uses: BTreeMap<BlobId, Vec<(NamedBlob, usize)>>,
    /// An asset has come or gone since this was last cleared.
    pub(crate) has_changed: bool,
}

impl UsedAssets {
    pub(crate) fn add(&mut self, asset: &NamedBlob) {
        let names = self.uses.entry(asset.id()).or_default();
        match names.binary_search_by(|(known, _)| known.name().cmp(asset.name())) {
            Ok(place) => names[place].1 += 1,
            Err(place) => {
                names.insert(place, (asset.clone(), 1));
                self.has_changed = true;
            }
        }
    }

    pub(crate) fn remove(&mut self, asset: &NamedBlob) {
        let Entry::Occupied(mut names) = self.uses.entry(asset.id()) else { return };
        let place = names.get().binary_search_by(|(known, _)| known.name().cmp(asset.name()));
        let Ok(place) = place else { return };
        names.get_mut()[place].1 -= 1;
        if names.get()[place].1 == 0 {
            names.get_mut().remove(place);
            self.has_changed = true;
        }
        if names.get().is_empty() {
            names.remove();
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &NamedBlob> {
        self.uses.values().flatten().map(|(asset, _)| asset)
    }
}
