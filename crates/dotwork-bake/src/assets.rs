//! The assets that the runs of bakers use, counted so that an edit costs only what it touches.

use dotwork_scene::NamedBlob;
use dotwork_storage::{BlobId, OrderedMap};

#[derive(Default)]
pub(crate) struct UsedAssets {
    /// By content and name, each with the number of its uses.
    uses: OrderedMap<BlobId, Vec<(NamedBlob, usize)>>,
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
        let Some(names) = self.uses.get_mut(&asset.id()) else { return };
        let place = names.binary_search_by(|(known, _)| known.name().cmp(asset.name()));
        let Ok(place) = place else { return };
        names[place].1 -= 1;
        if names[place].1 == 0 {
            names.remove(place);
            self.has_changed = true;
        }
        if names.is_empty() {
            self.uses.remove(&asset.id());
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &NamedBlob> {
        self.uses.values().flatten().map(|(asset, _)| asset)
    }
}
