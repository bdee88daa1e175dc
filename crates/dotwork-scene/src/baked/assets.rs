//! Gathers the assets of a baked scene, and moves its subscenes' blobs out to the file around them.

use std::borrow::Cow;
use std::hash::Hasher;
use std::sync::Arc;

use dotwork_storage::{
    BlobId, BlobSet, ComponentId, Encoder, Entity, Error, OrderedMap, OrderedSet, Shape, Store,
};
use twox_hash::XxHash3_64;

use crate::file::{AssetName, AssetRecord, ByteSource, FileKind, FileReader};
use crate::{Name, NamedBlob, SceneError, SceneErrorKind};

/// The assets and embedded scenes of a scene file: all that it holds besides its own sections.
#[derive(Default)]
pub(super) struct GatheredAssets<'a> {
    pub records: OrderedMap<BlobId, AssetRecord>,
    /// The blobs that have been taken out of embedded scenes.
    pub lent: BlobSet,
    pub embedded: OrderedMap<String, Cow<'a, [u8]>>,
}

impl<'a> GatheredAssets<'a> {
    pub fn new(
        assets: &[NamedBlob],
        embedded: &OrderedMap<String, &'a [u8]>,
    ) -> Result<Self, SceneError> {
        let (mut gathered, own_scene) = (Self::default(), Arc::from(""));
        assets
            .iter()
            .for_each(|asset| AssetRecord::of(asset, &own_scene).add_to(&mut gathered.records));
        for (name, &bytes) in embedded {
            let file = FileReader::open_as(FileKind::Scene, ByteSource::borrowed(bytes));
            let bytes = match file.ok().filter(FileReader::can_lend_its_blobs) {
                Some(file) => gathered.take_blobs(&file).map_err(|it| it.in_file(name))?.into(),
                None => bytes.into(),
            };
            gathered.embedded.insert(name.clone(), bytes);
        }
        gathered.refuse_namesakes().map(|()| gathered)
    }

    /// Refuses two different assets of one name and shape. If an asset has no spare copy, a save
    /// holds only its name, so the name must not be ambiguous.
    fn refuse_namesakes(&self) -> Result<(), SceneError> {
        let mut shapes: OrderedMap<&str, Vec<&Shape>> = OrderedMap::new();
        for record in self.records.values().filter(|record| !record.has_spare_copy) {
            for AssetName { name, .. } in &record.names {
                let namesakes = shapes.entry(name).or_default();
                if namesakes.contains(&&*record.shape) {
                    let message = format!("two different assets are called `{name}`; rename one");
                    return Err(SceneError::new(SceneErrorKind::Incompatible, message));
                }
                namesakes.push(&record.shape);
            }
        }
        Ok(())
    }

    fn take_blobs(&mut self, file: &FileReader<'_>) -> Result<Vec<u8>, SceneError> {
        file.assets()?.into_iter().for_each(|(_, record)| record.add_to(&mut self.records));
        file.without_blobs(&mut self.lent)
    }
}

/// A digest of which entities a scene has, in the order given, and of which of them are its
/// `anchors`. An entity is identified by its section and its name or, if it has no name, its types.
/// Values are left out, so that a patch which only changes values keeps the digest.
pub(super) fn outline_digest<'a>(
    store: &Store,
    entities: impl Iterator<Item = (Entity, u32, &'a [ComponentId])>,
    anchors: &[Entity],
) -> Result<u64, Error> {
    let (mut hasher, mut output) = (XxHash3_64::new(), Encoder::new());
    let name = store.find::<Name>();
    let mut places: OrderedMap<Entity, u64> = anchors.iter().map(|&anchor| (anchor, 0)).collect();
    for ((entity, section, types), place) in entities.zip(0..) {
        if let Some(known) = places.get_mut(&entity) {
            *known = place;
        }
        output.clear();
        output.write(&section);
        match name.filter(|name| types.contains(name)) {
            Some(name) => store.encode(entity, name, &mut output)?,
            None => {
                let names: OrderedSet<&str> =
                    types.iter().map(|&id| &**store.info(id).name()).collect();
                names.into_iter().for_each(|name| output.write_str(name));
            }
        }
        hasher.write(&(output.bytes().len() as u64).to_le_bytes());
        hasher.write(output.bytes());
    }
    anchors.iter().for_each(|anchor| hasher.write(&places[anchor].to_le_bytes()));
    Ok(hasher.finish())
}
