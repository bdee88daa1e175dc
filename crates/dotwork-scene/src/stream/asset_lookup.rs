//! Finds today's content for an asset's names, in the scene files that they belong to.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use dotwork_storage::{AnyBlob, BlobId, OrderedMap, OrderedSet, Shape};

use super::files::{SceneAddress, SceneOpener};
use super::read_context::{ProvidedAssets, ReadContext};
use crate::__files::printable;
use crate::file::{AssetName, AssetRecord, FileReader};
use crate::{NamedBlob, SceneError};

/// An asset that a save names and today's content does not have.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::scene::{Asset, Assets};
/// # use dotwork::scene::SceneWriter;
/// # #[derive(Component, Clone)]
/// # struct Shop(Asset<Vec<u32>>);
/// # let (mut source, prices) = (World::new(), Asset::new("prices", vec![5, 20]));
/// # source.spawn(Shop(prices.clone()));
/// # let town = SceneWriter::new(source.store()).assets([prices.to_named_blob()]).write()?.bytes;
/// # let mut old = World::new();
/// # old.provide_scene("town", town);
/// # old.load_scene_now("town")?;
/// # let save = old.save()?;
///
/// // `save` names a table of prices from the scene `town`, which this world does not have.
/// let mut world = World::new();
/// world.on_missing_asset(|missing| Some(Asset::new(missing.name(), vec![1_u32, 1]).to_named_blob()));
/// world.load_save(&save)?;
/// let missing = &world.missing_assets()[0];
/// assert_eq!((missing.name(), missing.scene()), ("prices", "town"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct MissingAsset {
    name: AssetName,
    shape: Arc<Shape>,
    reason: String,
}

impl MissingAsset {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name.name
    }

    /// The scene file that it came from.
    pub fn scene(&self) -> &str {
        &self.name.scene
    }

    /// The shape of its content, which tells a texture from a table.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }
}

impl fmt::Display for MissingAsset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, scene) = (printable(self.name()), printable(self.scene()));
        write!(f, "the asset `{name}` of `{scene}` is missing ({})", self.reason)
    }
}

/// One asset of a scene as it is today. Its content is read only if it is needed.
#[derive(Clone)]
pub(crate) struct CurrentAsset<'a> {
    pub id: BlobId,
    pub shape: Arc<Shape>,
    place: AssetSource<'a>,
}

#[derive(Clone)]
enum AssetSource<'a> {
    Memory(AnyBlob),
    File(Rc<FileReader<'a>>, u32),
}

impl CurrentAsset<'_> {
    pub fn read(&self) -> Result<AnyBlob, SceneError> {
        match &self.place {
            AssetSource::Memory(blob) => Ok(blob.clone()),
            AssetSource::File(file, number) => file.require_blob(*number),
        }
    }
}

/// A scene's assets by name. One name has several if a file was read as several types.
type AssetListing<'a> = OrderedMap<Arc<str>, Vec<CurrentAsset<'a>>>;

/// Opens scenes as their assets are asked for, each once.
pub(crate) struct AssetLookup<'a> {
    opener: SceneOpener<'a>,
    provided: &'a ProvidedAssets,
    scenes: OrderedMap<Arc<str>, Result<AssetListing<'a>, SceneError>>,
    /// All the assets of the scenes that have been opened.
    records: Vec<AssetRecord>,
}

impl<'a> AssetLookup<'a> {
    pub fn new(context: &'a ReadContext) -> Self {
        let opener = SceneOpener::new(context);
        Self { opener, provided: &context.assets, scenes: OrderedMap::new(), records: Vec::new() }
    }

    pub fn into_records(self) -> Vec<AssetRecord> {
        self.records
    }

    /// Opens a scene, unless that has been tried, and gives the reason if it cannot be read.
    pub fn open(&mut self, scene: &Arc<str>) -> Result<&AssetListing<'a>, SceneError> {
        if !self.scenes.contains_key(scene) {
            let listing = self.list(scene);
            self.scenes.insert(scene.clone(), listing);
        }
        self.scenes[scene].as_ref().map_err(SceneError::clone)
    }

    fn list(&mut self, scene: &Arc<str>) -> Result<AssetListing<'a>, SceneError> {
        let mut listing = AssetListing::new();
        if let Some(provided) = self.provided.get(&**scene) {
            self.records.extend(provided.iter().map(|asset| AssetRecord::of(asset, scene)));
            for NamedBlob { name, blob, shape, .. } in provided.iter().cloned() {
                let current =
                    CurrentAsset { id: blob.id(), shape, place: AssetSource::Memory(blob) };
                listing.entry(name).or_default().push(current);
            }
            return Ok(listing);
        }
        let file = self.opener.open(&SceneAddress::named(scene))?;
        for (number, record) in file.assets()? {
            self.records.push(record.in_scene(scene));
            let AssetRecord { id, shape, names, .. } = record;
            let current =
                CurrentAsset { id, shape, place: AssetSource::File(file.clone(), number) };
            names
                .into_iter()
                .for_each(|it| listing.entry(it.name).or_default().push(current.clone()));
        }
        Ok(listing)
    }

    /// Today's version of an asset, from the first of its scenes that has one.
    pub fn find(&mut self, asset: &AssetRecord) -> Result<CurrentAsset<'a>, MissingAsset> {
        let scenes: OrderedSet<&Arc<str>> = asset.names.iter().map(|it| &it.scene).collect();
        let mut first_reason = None;
        for scene in scenes {
            match self.find_in(scene, asset) {
                Ok(current) => return Ok(current),
                Err(reason) => _ = first_reason.get_or_insert(reason),
            }
        }
        let (name, shape) = (asset.first_name().clone(), asset.shape.clone());
        Err(MissingAsset { name, shape, reason: first_reason.unwrap_or_default() })
    }

    pub fn find_in(
        &mut self,
        scene: &Arc<str>,
        asset: &AssetRecord,
    ) -> Result<CurrentAsset<'a>, String> {
        let listing = self.open(scene).map_err(|error| error.to_string())?;
        let names = asset.names.iter().filter(|it| it.scene == *scene);
        let mut found: Vec<&CurrentAsset<'a>> =
            names.filter_map(|it| listing.get(&it.name)).flatten().collect();
        // Assets of equal content are one blob with several names, and a value does not record
        // which name it meant. So the old content is kept for as long as any of the names still has
        // it.
        if let Some(&unchanged) = found.iter().find(|it| it.id == asset.id) {
            return Ok(unchanged.clone());
        }
        if found.iter().any(|it| it.shape == asset.shape) {
            found.retain(|it| it.shape == asset.shape);
        }
        match found.split_first() {
            None => Err("the scene no longer has it".to_owned()),
            Some((&first, others)) if others.iter().all(|it| it.id == first.id) => {
                Ok(first.clone())
            }
            Some(_) => Err("several assets could be the one that is meant".to_owned()),
        }
    }
}
