//! An open file: its catalogue, and its parts as they are asked for.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use dotwork_storage::{
    AnyBlob, BlobId, BlobSet, Decoder, Encoded, OrderedSet, Role, Shape, TypeRecord,
};

use super::asset_table::{AssetRecord, AssetTable, SceneOutline};
use super::catalogue::{Catalogue, StoredRole, TypeEntry};
use super::container::{ByteSource, FileKind, PartReader, PartWriter, VERSION_WITH_ASSETS};
use super::replace::AssetReplacer;
use crate::{SceneError, SceneErrorKind};

/// A `.dws` file whose header and catalogue have been checked.
pub(crate) struct FileReader<'a> {
    parts: PartReader<'a>,
    catalogue: Catalogue,
    /// `None` if the file is of format version 1.
    assets: Option<AssetTable>,
    /// Content from other files, for the blobs that this one leaves out.
    borrowed: BlobSet,
    replacer: AssetReplacer,
    /// The blobs that have been read, by number, so that each is read once.
    blobs: Vec<OnceCell<AnyBlob>>,
    /// Blobs that are in memory already, which are used in place of equal ones.
    resident: Arc<BlobSet>,
}

/// The checked bytes of one body, with the blobs that they refer to.
pub(crate) struct FileBody<'a> {
    bytes: Cow<'a, [u8]>,
    blobs: BlobSet,
}

impl FileBody<'_> {
    pub fn decoder(&self) -> Decoder<'_> {
        Decoder::new(&self.bytes, &self.blobs)
    }
}

impl<'a> FileReader<'a> {
    pub fn open(source: ByteSource<'a>) -> Result<Self, SceneError> {
        let (parts, no_blobs) = (PartReader::open(source)?, BlobSet::default());
        let last =
            parts.count().checked_sub(1).ok_or_else(|| SceneError::damaged("it is empty"))?;
        let bytes = parts.read(last)?;
        let mut input = Decoder::new(&bytes, &no_blobs);
        let catalogue: Catalogue = input.read_field("catalogue")?;
        let has_assets = parts.version == VERSION_WITH_ASSETS;
        let assets: Option<AssetTable> =
            has_assets.then(|| input.read_field("assets")).transpose()?;
        input.finish()?;
        catalogue.check(last, has_assets)?;
        assets.iter().try_for_each(|table| table.check(catalogue.blobs.len()))?;
        let blobs = vec![OnceCell::new(); catalogue.blobs.len()];
        let (borrowed, replacer, resident) = Default::default();
        Ok(Self { parts, catalogue, assets, borrowed, replacer, blobs, resident })
    }

    /// Opens a file that has to be of this kind.
    pub fn open_as(kind: FileKind, source: ByteSource<'a>) -> Result<Self, SceneError> {
        let file = Self::open(source)?;
        let remedy = match file.kind() {
            found if found == kind => return Ok(file),
            FileKind::Scene => "load_scene",
            FileKind::Save => "load_save",
        };
        let message = format!("this is a {}, not a {kind}; read it with `{remedy}`", file.kind());
        Err(SceneError::new(SceneErrorKind::WrongKind, message))
    }

    /// Makes the file's values share these blobs where their content is the same.
    pub fn sharing(self, resident: &Arc<BlobSet>) -> Self {
        Self { resident: resident.clone(), ..self }
    }

    pub fn kind(&self) -> FileKind {
        self.parts.kind
    }

    /// Changes with the file's content, unless the file was made to keep it.
    pub fn checksum(&self) -> u64 {
        self.parts.checksum
    }

    pub fn outline(&self) -> Option<SceneOutline> {
        self.assets.as_ref()?.outline
    }

    /// The assets that it lists, each with the number of its blob.
    pub fn assets(&self) -> Result<Vec<(u32, AssetRecord)>, SceneError> {
        self.assets.as_ref().map_or(Ok(Vec::new()), AssetTable::records)
    }

    /// Whether it is a save whose assets stay as they were saved.
    pub fn is_frozen(&self) -> bool {
        self.assets.as_ref().is_some_and(|table| table.is_frozen)
    }

    /// Whether it has the content of the blob with this number.
    pub fn is_stored(&self, number: u32) -> bool {
        self.assets.as_ref().is_none_or(|table| table.blobs[number as usize].is_stored)
    }

    /// How many bytes of the file the blob with this number takes.
    pub fn blob_bytes(&self, number: u32) -> u64 {
        self.parts.len(self.catalogue.bodies.len() + number as usize)
    }

    /// Gives the reader `borrowed`, the content of the blobs that the file leaves out, and
    /// `replacer`, which has newer versions to use in place of the file's assets.
    pub fn borrow_blobs(&mut self, borrowed: BlobSet, replacer: AssetReplacer) {
        (self.borrowed, self.replacer) = (borrowed, replacer);
    }

    /// The replacer that the file's values must go through, or `None` if no asset is replaced.
    pub fn replacer(&self) -> Option<&AssetReplacer> {
        Some(&self.replacer).filter(|replacer| !replacer.is_empty())
    }

    /// Whether this file's blobs can be moved out into a file that embeds it, so that subscenes
    /// which use the same mesh store it once.
    pub fn can_lend_its_blobs(&self) -> bool {
        self.assets.is_some() && self.catalogue.embedded.is_empty()
    }

    /// The bytes of the same file with its blobs left out. They are added to `taken`.
    pub fn without_blobs(&self, taken: &mut BlobSet) -> Result<Vec<u8>, SceneError> {
        let mut parts = PartWriter::new(Vec::new());
        for part in 0..self.catalogue.bodies.len() {
            parts.output.write_bytes(&self.parts.read(part)?);
            parts.end_part();
        }
        let mut table = self.assets.clone().unwrap_or_default();
        for (entry, number) in table.blobs.iter_mut().zip(0..) {
            taken.insert(&self.require_blob(number)?);
            entry.is_stored = false;
            parts.end_part();
        }
        parts.output.write(&self.catalogue);
        parts.output.write(&table);
        parts.end_part();
        parts.finish(self.kind(), VERSION_WITH_ASSETS)
    }

    /// The numbers of the bodies, ascending from zero.
    pub fn body_numbers(&self) -> impl Iterator<Item = u32> {
        self.catalogue.bodies.iter().map(|body| body.number)
    }

    fn body_part(&self, number: u32) -> Result<usize, SceneError> {
        let part = self.catalogue.bodies.binary_search_by_key(&number, |body| body.number);
        part.map_err(|_| SceneError::no_section(number))
    }

    /// How many bytes are decoded to read a body. The catalogue is counted with body 0.
    pub fn cost_of(&self, number: u32) -> Result<u64, SceneError> {
        let catalogue = if number == 0 { self.parts.len(self.parts.count() - 1) } else { 0 };
        self.body_part(number).map(|part| self.parts.len(part) + catalogue)
    }

    pub fn body(&self, number: u32) -> Result<FileBody<'_>, SceneError> {
        let part = self.body_part(number)?;
        let blobs = self.blob_set(&self.catalogue.bodies[part].blobs)?;
        Ok(FileBody { bytes: self.parts.read(part)?, blobs })
    }

    /// The names of the embedded scenes, sorted.
    pub fn embedded_names(&self) -> &[String] {
        &self.catalogue.embedded
    }

    /// Opens the embedded scene of this name, if there is one.
    pub fn embedded(&self, name: &str) -> Result<Option<FileReader<'static>>, SceneError> {
        let Catalogue { bodies, blobs, embedded, .. } = &self.catalogue;
        let open = |index: usize| {
            let bytes = self.parts.read(bodies.len() + blobs.len() + index)?.into_owned();
            let mut inner = FileReader::open_as(FileKind::Scene, ByteSource::Memory(bytes.into()))?;
            inner.borrowed = self.lend_to(&inner)?;
            Ok(inner)
        };
        embedded.binary_search_by(|known| known.as_str().cmp(name)).ok().map(open).transpose()
    }

    /// The blobs that an embedded scene has left to this file.
    fn lend_to(&self, inner: &FileReader<'_>) -> Result<BlobSet, SceneError> {
        let theirs = inner.assets.iter().flat_map(|table| &table.blobs);
        let wanted: OrderedSet<[u8; 16]> =
            theirs.filter(|it| !it.is_stored).map(|it| it.id).collect();
        let ours = self.assets.iter().flat_map(|table| table.blobs.iter().zip(0..));
        let numbers =
            ours.filter(|(entry, _)| wanted.contains(&entry.id)).map(|(_, number)| number);
        self.blob_set(&numbers.collect::<Vec<u32>>())
    }

    /// Every type as it was stored, in the order of their numbers.
    pub fn types(&self) -> Result<Vec<TypeRecord>, SceneError> {
        self.catalogue.types.iter().map(|entry| self.record(entry)).collect()
    }

    fn record(&self, entry: &TypeEntry) -> Result<TypeRecord, SceneError> {
        let mut input = Decoder::new(&entry.shape, &self.resident);
        let shape =
            Shape::read_from(&mut input)
                .and_then(|shape| input.finish().map(|()| shape))
                .map_err(|cause| SceneError::damaged(format!("in `{}`: {cause}", entry.name)))?;
        let default = match &entry.default {
            Some((bytes, blobs)) => {
                Some(Encoded { bytes: bytes.clone(), blobs: self.blob_set(blobs)? })
            }
            None => None,
        };
        Ok(TypeRecord {
            name: entry.name.as_str().into(),
            role: match entry.role {
                StoredRole::PerEntity => Role::PerEntity,
                StoredRole::Shared => Role::Shared,
                StoredRole::PerChunk => Role::PerChunk,
            },
            enableable: entry.enableable,
            cleanup: entry.cleanup,
            size: usize::try_from(entry.size).unwrap_or(usize::MAX),
            shape,
            default,
        })
    }

    /// The blobs with these numbers, except those whose content is neither in the file nor
    /// borrowed. A value that refers to such a blob fails to decode, unless the replacer has
    /// rewritten the reference.
    fn blob_set(&self, numbers: &[u32]) -> Result<BlobSet, SceneError> {
        let mut set = BlobSet::default();
        for &number in numbers {
            self.blob(number as usize)?.inspect(|blob| set.insert(blob));
        }
        Ok(set)
    }

    /// The blob with this number, which the file should have.
    pub fn require_blob(&self, number: u32) -> Result<AnyBlob, SceneError> {
        let blob = self.blob(number as usize)?.cloned();
        blob.ok_or_else(|| SceneError::damaged("it lacks the content of an asset"))
    }

    /// Reads a blob, and first the blobs that it refers to. The recursion is bounded, because
    /// `Catalogue::check` has limited the depth and ruled out cycles.
    fn blob(&self, number: usize) -> Result<Option<&AnyBlob>, SceneError> {
        let entry = self.assets.as_ref().map(|table| &table.blobs[number]);
        if let Some(entry) = entry.filter(|entry| !entry.is_stored) {
            return Ok(self.borrowed.get(BlobId::from_bytes(entry.id)));
        }
        if let Some(blob) = self.blobs[number].get() {
            return Ok(Some(blob));
        }
        let blob = AnyBlob::from_content(Encoded {
            blobs: self.blob_set(&self.catalogue.blobs[number])?,
            bytes: self.parts.read(self.catalogue.bodies.len() + number)?.into_owned(),
        });
        if entry.is_some_and(|entry| entry.id != blob.id().to_bytes()) {
            return Err(SceneError::damaged("a blob is not the one that its catalogue lists"));
        }
        let blob = self.resident.get(blob.id()).filter(|&it| *it == blob).cloned().unwrap_or(blob);
        Ok(Some(self.blobs[number].get_or_init(|| blob)))
    }
}
