//! Earlier versions of baked entities, which a running world may still have or go back to.
//!
//! A patch writes the fields in which the new version differs from the one that an entity was given.
//! A save or a label holds only that version's fingerprint, so its values are looked up here.

use std::sync::Arc;

use dotwork_storage::FastMap;

use super::key::{Fingerprint, Key};
use super::snapshot::{Snapshot, Snapshots};

/// How many versions of an entity are kept: the first half of them and the latest half.
const MOST_VERSIONS: usize = 64;

#[derive(Default)]
pub(super) struct History {
    /// What is in the bytes that the running world loads from, if this source is in them.
    pub(super) provided: Option<Snapshots>,
    replaced: FastMap<Key, Versions>,
}

#[derive(Default)]
struct Versions {
    kept: Vec<Arc<Snapshot>>,
    /// The world's [epoch](super::copies::Copies::epoch) when the entity last changed.
    epoch: u64,
}

impl History {
    /// Notes that an entity has changed. Its old version is kept only if the world has been
    /// captured since that was given, so a long drag with no saves keeps nothing.
    pub(super) fn note_change(&mut self, key: Key, old: Arc<Snapshot>, epoch: u64) {
        let versions = self.replaced.entry(key).or_default();
        if std::mem::replace(&mut versions.epoch, epoch) != epoch {
            if versions.kept.len() == MOST_VERSIONS {
                versions.kept.remove(MOST_VERSIONS / 2);
            }
            versions.kept.push(old);
        }
    }

    /// The earlier version of an entity that has this fingerprint.
    pub(super) fn find(&self, key: Key, fingerprint: &Fingerprint) -> Option<&Arc<Snapshot>> {
        let provided = self.provided.as_ref().and_then(|provided| provided.get(&key));
        let kept = self.replaced.get(&key).into_iter().flat_map(|versions| &versions.kept);
        provided.into_iter().chain(kept).find(|version| version.fingerprint == *fingerprint)
    }
}
