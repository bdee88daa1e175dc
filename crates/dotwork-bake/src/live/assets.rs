//! Brings a live scene's edited assets to everything in the world that holds them.
//!
//! A patch rewrites only the entities that came from the scene's objects. Instances of its prefabs,
//! and components into which the game has copied an asset, are reached from here.

use dotwork_authoring::FilePath;
use dotwork_ecs::World;
use dotwork_scene::{Assets, NamedBlob};

use super::source::LiveSources;
use crate::BakeError;

#[derive(Default)]
pub(super) struct LiveAssets {
    /// What the world was last given.
    given: Vec<NamedBlob>,
    /// The world's count of restores at that time, once it may hold an older version of an asset.
    /// A restore can bring such a version back.
    restores_seen: Option<u64>,
}

impl LiveAssets {
    /// For a world that has just been provided with the baked sources.
    pub(super) fn new(sources: &LiveSources) -> Self {
        Self { given: all_of(sources), restores_seen: None }
    }

    /// Has the next patch look for older versions, as a save may have brought.
    pub(super) fn expect_old_versions(&mut self) {
        self.restores_seen = Some(u64::MAX);
    }

    /// Gives how many values it changed.
    pub(super) fn synchronize(
        &mut self,
        file: &FilePath,
        sources: &mut LiveSources,
        world: &mut World,
    ) -> Result<usize, BakeError> {
        let mut is_stale = self.restores_seen.is_some_and(|seen| seen != world.restore_count());
        let changes = sources.values_mut().map(|source| source.session.take_asset_changes());
        if changes.fold(false, |any, has_changed| any | has_changed) {
            let now = all_of(sources);
            is_stale |= now != self.given;
            self.given = now;
        }
        if !is_stale {
            return Ok(0);
        }
        self.restores_seen = Some(world.restore_count());
        Ok(world.provide_assets(file.as_str(), &self.given)?)
    }
}

fn all_of(sources: &LiveSources) -> Vec<NamedBlob> {
    sources.values().flat_map(|source| source.session.assets()).cloned().collect()
}
