//! What version 2 of the format adds to the catalogue: which blobs are assets, and which are left
//! out because another file has them.
//!
//! The encodings of the types that derive `Data` here are the file format.

use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{BlobId, BlobSet, Decoder, Encoder, OrderedMap, OrderedSet, Shape};

use crate::{NamedBlob, SceneError};

/// The list of a file's assets, which follows the catalogue in the last part.
#[derive(Data, Clone, Default)]
pub(super) struct AssetTable {
    /// `None` in a save.
    pub outline: Option<SceneOutline>,
    /// Whether it is a save whose assets stay as they were saved.
    pub is_frozen: bool,
    /// The shapes of the assets' contents, each once.
    pub shapes: Vec<Vec<u8>>,
    /// One for each of the catalogue's blobs.
    pub blobs: Vec<BlobEntry>,
}

/// A summary of a scene's structure. Sections from two versions of a scene's file may be loaded
/// side by side only if their outlines are equal.
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SceneOutline {
    /// A digest of which entities there are and where, but not of their values.
    pub digest: u64,
    /// How many entities of section 0 the other sections refer to.
    pub anchors: u32,
}

#[derive(Data, Clone)]
pub(super) struct BlobEntry {
    pub id: [u8; 16],
    /// Whether this file has the blob's content. If it does not, the blob's part is empty.
    pub is_stored: bool,
    pub asset: Option<AssetEntry>,
}

#[derive(Data, Clone)]
pub(super) struct AssetEntry {
    pub shape: u32,
    pub has_spare_copy: bool,
    /// Each is a scene and a name in it. The scene is empty in a baked scene's own table.
    pub names: Vec<(String, String)>,
}

/// A name, and the scene file in which it is looked up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AssetName {
    pub scene: Arc<str>,
    pub name: Arc<str>,
}

/// All that is known of an asset but its content.
#[derive(Clone, Debug)]
pub(crate) struct AssetRecord {
    pub id: BlobId,
    pub shape: Arc<Shape>,
    pub has_spare_copy: bool,
    /// There is at least one. Assets of equal content are one blob with several names.
    pub names: OrderedSet<AssetName>,
}

impl AssetRecord {
    pub fn of(asset: &NamedBlob, scene: &Arc<str>) -> Self {
        let name = AssetName { scene: scene.clone(), name: asset.name.clone() };
        let (shape, has_spare_copy) = (asset.shape.clone(), asset.has_spare_copy);
        Self { id: asset.id(), shape, has_spare_copy, names: OrderedSet::from_iter([name]) }
    }

    /// The record as a world knows it. A baked scene does not know its own path, so this puts
    /// `scene`, the world's name for the file, into each of the asset's names.
    pub fn in_scene(&self, scene: &Arc<str>) -> Self {
        let name = |it: &AssetName| AssetName { scene: scene.clone(), name: it.name.clone() };
        Self { names: self.names.iter().map(name).collect(), shape: self.shape.clone(), ..*self }
    }

    /// Adds it to `records`, or adds its names to the record of the same content.
    pub fn add_to(self, records: &mut OrderedMap<BlobId, Self>) {
        match records.get_mut(&self.id) {
            None => _ = records.insert(self.id, self),
            Some(known) => {
                known.has_spare_copy |= self.has_spare_copy;
                known.names.extend(self.names);
            }
        }
    }

    pub fn first_name(&self) -> &AssetName {
        self.names.first().expect("an asset has a name")
    }
}

impl AssetTable {
    /// Checks it against itself and the number of blobs in the catalogue.
    pub fn check(&self, blobs: usize) -> Result<(), SceneError> {
        let mut assets = self.blobs.iter().flat_map(|blob| &blob.asset);
        let is_whole =
            |it: &AssetEntry| (it.shape as usize) < self.shapes.len() && !it.names.is_empty();
        match self.blobs.len() == blobs && assets.all(is_whole) {
            true => Ok(()),
            false => Err(SceneError::damaged("its table of assets does not fit its catalogue")),
        }
    }

    pub fn add_blob(
        &mut self,
        id: BlobId,
        is_stored: bool,
        record: Option<&AssetRecord>,
    ) -> Result<(), SceneError> {
        let asset = record.map(|record| self.entry_for(record)).transpose()?;
        self.blobs.push(BlobEntry { id: id.to_bytes(), is_stored, asset });
        Ok(())
    }

    fn entry_for(&mut self, record: &AssetRecord) -> Result<AssetEntry, SceneError> {
        let mut shape = Encoder::new();
        record.shape.write_to(&mut shape)?;
        let shape = shape.finish().bytes;
        let number = self.shapes.iter().position(|known| *known == shape).unwrap_or_else(|| {
            self.shapes.push(shape);
            self.shapes.len() - 1
        });
        let names = record.names.iter().map(|it| (it.scene.to_string(), it.name.to_string()));
        let has_spare_copy = record.has_spare_copy;
        Ok(AssetEntry { shape: number as u32, has_spare_copy, names: names.collect() })
    }

    /// The assets, each with the number of its blob.
    pub fn records(&self) -> Result<Vec<(u32, AssetRecord)>, SceneError> {
        let no_blobs = BlobSet::default();
        let read_shape = |bytes: &Vec<u8>| {
            let mut input = Decoder::new(bytes, &no_blobs);
            let shape = Shape::read_from(&mut input)?;
            input.finish().map(|()| Arc::new(shape))
        };
        let shapes: Vec<Arc<Shape>> =
            self.shapes.iter().map(read_shape).collect::<Result<_, _>>()?;
        let record = |(blob, number): (&BlobEntry, u32)| {
            let AssetEntry { shape, has_spare_copy, names } = blob.asset.as_ref()?;
            let name = |(scene, name): &(String, String)| AssetName {
                scene: scene.as_str().into(),
                name: name.as_str().into(),
            };
            let record = AssetRecord {
                id: BlobId::from_bytes(blob.id),
                shape: shapes[*shape as usize].clone(),
                has_spare_copy: *has_spare_copy,
                names: names.iter().map(name).collect(),
            };
            Some((number, record))
        };
        Ok(self.blobs.iter().zip(0..).filter_map(record).collect())
    }
}
