//! What reading a scene needs from its world, copied out so that a background task can own it.

use std::sync::Arc;

use dotwork_ecs::BoxError;
use dotwork_storage::{BlobSet, OrderedMap};

use crate::NamedBlob;
use crate::file::KnownTypes;

/// Baked scenes in memory, by name.
pub(super) type ProvidedScenes = Arc<OrderedMap<String, Arc<[u8]>>>;

/// Makes the bytes of the scene with a name, if it knows the name.
pub(super) type SceneProvider =
    Arc<dyn Fn(&str) -> Result<Option<Arc<[u8]>>, BoxError> + Send + Sync>;

/// Is given the name and the bytes of each scene file that is opened.
pub(super) type ReadListener = Arc<dyn Fn(&str, &[u8]) + Send + Sync>;

/// The assets that the host has given for each scene, which win over those in the scene's file.
pub(super) type ProvidedAssets = Arc<OrderedMap<String, Arc<[NamedBlob]>>>;

/// What reading needs from the world.
pub(crate) struct ReadContext {
    pub types: KnownTypes,
    pub provided: ProvidedScenes,
    pub provider: Option<SceneProvider>,
    pub read_listener: Option<ReadListener>,
    pub assets: ProvidedAssets,
    /// The folder outside which no file is opened, with its links followed.
    pub root: Option<Arc<std::path::Path>>,
    /// Where a scene is looked for that is not at its path, as when the game has been moved.
    pub save_folder: Option<Arc<std::path::Path>>,
    pub blobs: Arc<BlobSet>,
}
