//! How a save names its assets, and finds them again when it is loaded.

use dotwork_ecs::World;
use dotwork_storage::{BlobId, BlobSet, OrderedMap, OrderedSet};

use crate::file::{AssetName, AssetRecord, AssetReplacement, AssetReplacer, FileReader};
use crate::stream::{AssetLookup, ReadContext, Streamer};
use crate::{MissingAsset, SceneError, SceneErrorKind};

/// What a save holds of the assets that its world uses. It always has their names.
///
/// ```
/// use dotwork_scene::{Assets, SavedAssets, Saves};
///
/// let world = dotwork_ecs::World::new();
/// assert_eq!(world.save_with(SavedAssets::default())?, world.save()?);
/// # Ok::<(), dotwork_scene::SceneError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SavedAssets {
    /// Spare copies of meshes, clips and controllers, which are used only if the scene lacks them
    /// when the save is loaded. Textures and tables have none.
    #[default]
    SpareCopies,
    /// Nothing more. This is the smallest save, and needs its scenes.
    Names,
    /// All their content, which no patch replaces. It suits a recording, or a state sent to a peer.
    Frozen,
}

/// Gives what a save says of a blob, if that is an asset, and whether it stores the content.
pub(super) fn describe(
    world: &World,
    policy: SavedAssets,
) -> impl Fn(BlobId) -> Option<(AssetRecord, bool)> {
    let streamer = world.try_resource::<Streamer>();
    let loaded: OrderedSet<&str> = streamer.into_iter().flat_map(Streamer::files).collect();
    move |id| {
        let mut record = streamer?.assets.get(id)?.clone();
        // Prefer the names from scenes that are loaded now. Otherwise a scene that has been
        // unloaded, or was loaded only in frames that were rolled back, would change the save's
        // bytes.
        let is_loaded = |name: &AssetName| loaded.contains(&*name.scene);
        if record.names.iter().any(is_loaded) {
            record.names.retain(is_loaded);
        }
        let is_stored = match policy {
            SavedAssets::SpareCopies => record.has_spare_copy,
            SavedAssets::Names => false,
            SavedAssets::Frozen => true,
        };
        Some((record, is_stored))
    }
}

/// What was found out about a save's assets. The world records it once the load has succeeded.
#[derive(Default)]
pub(super) struct ResolvedAssets {
    pub records: Vec<AssetRecord>,
    /// The assets that their scenes did not have, for which a spare copy or a substitute was used.
    pub missing: Vec<MissingAsset>,
}

/// Looks up each of the save's assets in its scene, and sets `file` up to decode references to it
/// as references to the current version.
pub(super) fn resolve(
    file: &mut FileReader<'_>,
    context: &ReadContext,
    world: &World,
) -> Result<ResolvedAssets, SceneError> {
    let (mut lookup, mut found) = (AssetLookup::new(context), ResolvedAssets::default());
    let (mut borrowed, mut replacements) = (BlobSet::default(), OrderedMap::new());
    let mut lost = Vec::new();
    let stand_in = world.resource::<Streamer>().on_missing_asset.as_ref();
    for (number, record) in file.assets()? {
        found.records.push(record.clone());
        if file.is_frozen() {
            continue;
        }
        let (is_stored, resident) = (file.is_stored(number), context.blobs.get(record.id));
        let (blob, shape) = match lookup.find(&record) {
            Ok(current) if current.id == record.id && is_stored => continue,
            Ok(current) => match resident.filter(|_| current.id == record.id) {
                Some(resident) => (resident.clone(), current.shape),
                None => {
                    let blame = |error: SceneError| error.in_file(&record.first_name().scene);
                    (current.read().map_err(blame)?, current.shape)
                }
            },
            Err(missing) if is_stored => {
                found.missing.push(missing);
                continue;
            }
            Err(missing) => {
                // The scene may have been withdrawn while the world goes on using its content.
                let in_memory = resident.map(|blob| (blob.clone(), record.shape.clone()));
                let supplied = || stand_in?(&missing).map(|it| (it.blob, it.shape));
                let Some(content) = in_memory.or_else(supplied) else {
                    lost.push(missing);
                    continue;
                };
                found.missing.push(missing);
                content
            }
        };
        if blob.id() == record.id {
            borrowed.insert(&blob);
            continue;
        }
        let old_shape = record.shape.clone();
        found.records.push(AssetRecord { id: blob.id(), shape: shape.clone(), ..record.clone() });
        replacements.insert(record.id, AssetReplacement { old_shape, blob, shape });
    }
    if let Some((first, others)) = lost.split_first() {
        let others = match others.len() {
            0 => String::new(),
            count => format!(", and {count} more"),
        };
        let remedy = "put it back in the scene, or supply one with `on_missing_asset`. If the scene \
                      is not a baked file, open the save with `Game::open`, which bakes it";
        return Err(SceneError::new(
            SceneErrorKind::NotFound,
            format!("{first}{others}; {remedy}"),
        ));
    }
    // The blobs inside today's assets are assets too, and later saves must name them.
    found.records.extend(lookup.into_records());
    file.borrow_blobs(borrowed, AssetReplacer::new(replacements, context.types.shapes()));
    Ok(found)
}
