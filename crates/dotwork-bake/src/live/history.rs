//! Earlier versions of baked entities, which a running world may still have or go back to.
//!
//! A patch writes the fields in which the new version differs from the one that an entity was given.
//! A save or a label holds only that version's fingerprint, so its values are looked up here.

use std::sync::Arc;

use dotwork_storage::FastMap;

use super::key::{BakedEntityKey, Fingerprint};
use super::snapshot::{BakedEntities, BakedEntity};

/// How many versions of an entity are kept: the first half of them and the latest half.
const MOST_VERSIONS: usize = 64;

#[derive(Default)]
pub(super) struct PatchHistory {
    /// What is in the bytes that the running world loads from, if this source is in them.
    pub(super) provided: Option<BakedEntities>,
    replaced: FastMap<BakedEntityKey, EntityVersions>,
}

#[derive(Default)]
struct EntityVersions {
    kept: Vec<Arc<BakedEntity>>,
    /// The world's [epoch](super::copies::SceneCopies::epoch) when the entity last changed.
    epoch: u64,
}

impl PatchHistory {
    /// Notes that an entity has changed. Its old version is kept only if the world has been
    /// captured since that was given, so a long drag with no saves keeps nothing.
    pub(super) fn note_change(&mut self, key: BakedEntityKey, old: Arc<BakedEntity>, epoch: u64) {
        let versions = self.replaced.entry(key).or_default();
        if std::mem::replace(&mut versions.epoch, epoch) != epoch {
            if versions.kept.len() == MOST_VERSIONS {
                versions.kept.remove(MOST_VERSIONS / 2);
            }
            versions.kept.push(old);
        }
    }

    /// The earlier version of an entity that has this fingerprint.
    pub(super) fn find(
        &self,
        key: BakedEntityKey,
        fingerprint: &Fingerprint,
    ) -> Option<&Arc<BakedEntity>> {
        let provided = self.provided.as_ref().and_then(|provided| provided.get(&key));
        let kept = self.replaced.get(&key).into_iter().flat_map(|versions| &versions.kept);
        provided.into_iter().chain(kept).find(|version| version.fingerprint == *fingerprint)
    }
}
