//! A world's methods for assets: their names, saves that name them, and new versions of them.

use std::sync::Arc;

use dotwork_ecs::World;
use dotwork_storage::BlobId;

use crate::sealed::Sealed;
use crate::stream::{self, Streamer};
use crate::{MissingAsset, NamedBlob, SavedAssets, SceneError};

/// Names the assets in a [`World`], and brings them up to date.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::scene::{Asset, Assets, SceneError, SceneWriter};
///
/// #[derive(Component, Clone)]
/// struct Shop(Asset<Vec<u32>>);
///
/// fn town(prices: Vec<u32>) -> Result<Vec<u8>, SceneError> {
///     let (mut source, prices) = (World::new(), Asset::new("prices", prices));
///     source.spawn(Shop(prices.clone()));
///     Ok(SceneWriter::new(source.store()).assets([prices.to_named_blob()]).write()?.bytes)
/// }
///
/// let mut world = World::new();
/// world.provide_scene("town", town(vec![5, 20])?);
/// world.load_scene_now("town")?;
///
/// world.provide_scene("town", town(vec![4, 20])?);
/// assert_eq!(world.reload_assets("town")?, 1);
/// assert_eq!(*world.singleton::<Shop>()?.0, [4, 20]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Assets: Sealed {
    /// The name of the asset whose content has this id, or had it before a patch. If several assets
    /// have equal content, this is the name that sorts first.
    fn asset_name(&self, id: BlobId) -> Option<&str>;

    /// As [`save`](crate::Saves::save), with a choice of what is kept of assets.
    fn save_with(&self, assets: SavedAssets) -> Result<Vec<u8>, SceneError>;

    /// Reads the assets of a scene's file again. Each component that holds another version of one
    /// gets the new version, whichever scene it came from. It gives how many values it changed.
    ///
    /// After an error the world is as it was.
    fn reload_assets(&mut self, scene: &str) -> Result<usize, SceneError>;

    /// Uses `assets` in place of those in the scene's file, until the scene is
    /// [provided](crate::Scenes::provide_scene) again, and then [reloads](Self::reload_assets) the
    /// scene's assets.
    fn provide_assets(&mut self, scene: &str, assets: &[NamedBlob]) -> Result<usize, SceneError>;

    /// Sets a function that is called for each asset that a save needs and no scene has, as after a
    /// patch that renamed the asset. If `supply` returns `None`, the load fails. This replaces any
    /// earlier function.
    fn on_missing_asset(
        &mut self,
        supply: impl Fn(&MissingAsset) -> Option<NamedBlob> + Send + Sync + 'static,
    );

    /// The assets that the last save to be loaded did not find in their scenes. It used a spare
    /// copy of each, or what was [supplied](Self::on_missing_asset).
    fn missing_assets(&self) -> &[MissingAsset];
}

impl Assets for World {
    fn asset_name(&self, id: BlobId) -> Option<&str> {
        let record = self.try_resource::<Streamer>()?.assets.get(id)?;
        record.names.iter().map(|it| &*it.name).min()
    }

    fn save_with(&self, assets: SavedAssets) -> Result<Vec<u8>, SceneError> {
        crate::save::write(self, assets, Vec::new())
    }

    fn reload_assets(&mut self, scene: &str) -> Result<usize, SceneError> {
        stream::reload_assets(self, scene)
    }

    fn provide_assets(&mut self, scene: &str, assets: &[NamedBlob]) -> Result<usize, SceneError> {
        let provided = Arc::make_mut(&mut Streamer::of(self).provided_assets);
        provided.insert(stream::file_name(scene), assets.into());
        self.reload_assets(scene)
    }

    fn on_missing_asset(
        &mut self,
        supply: impl Fn(&MissingAsset) -> Option<NamedBlob> + Send + Sync + 'static,
    ) {
        Streamer::of(self).on_missing_asset = Some(Box::new(supply));
    }

    fn missing_assets(&self) -> &[MissingAsset] {
        self.try_resource::<Streamer>().map_or(&[], |streamer| &streamer.missing_assets)
    }
}
