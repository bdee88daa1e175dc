//! Writes a file: its bodies first, and then the blobs and types that they turned out to need.

use std::borrow::Cow;

use dotwork_storage::{
    AnyBlob, BlobId, BlobSet, ColdSort, ComponentId, Encoder, Error, OrderedMap, OrderedSet, Role,
    Store, TypeRecord,
};

use super::asset_table::{AssetRecord, AssetTable, SceneOutline};
use super::catalogue::{BodyEntry, Catalogue, StoredRole, TypeEntry};
use super::container::{FileKind, PLAIN_VERSION, PartWriter, VERSION_WITH_ASSETS};
use crate::limits::BLOB_DEPTH;
use crate::{SceneError, SceneErrorKind};

/// What goes into a file after its bodies.
pub(crate) struct FileExtras<'a> {
    /// Returns, for a blob that is an asset, its record and whether its content is to be stored.
    pub describe: &'a dyn Fn(BlobId) -> Option<(AssetRecord, bool)>,
    pub embedded: &'a OrderedMap<String, Cow<'a, [u8]>>,
    /// The blobs that the embedded scenes leave to this file.
    pub lent: &'a BlobSet,
    pub outline: Option<SceneOutline>,
    pub is_frozen: bool,
}

/// Writes the bodies of a file, and collects the blobs that they refer to.
pub(crate) struct FileWriter {
    parts: PartWriter,
    types: Vec<TypeRecord>,
    /// Each written type's place in the file, by component id.
    numbers: Vec<Option<u32>>,
    bodies: Vec<(u32, BlobSet)>,
}

impl FileWriter {
    /// Starts a file with these types of `store`, in the memory of `bytes`.
    pub fn new(
        store: &Store,
        types: OrderedSet<ComponentId>,
        bytes: Vec<u8>,
    ) -> Result<Self, SceneError> {
        let mut types: Vec<ComponentId> = types.into_iter().collect();
        types.cold_sort_by_key(|&component| store.info(component).name());
        let mut numbers = vec![None; store.types().count()];
        for (component, number) in types.iter().zip(0..) {
            numbers[component.index()] = Some(number);
        }
        let records = types.iter().map(|&component| store.info(component).record());
        let types = records.collect::<Result<_, _>>()?;
        Ok(Self { parts: PartWriter::new(bytes), types, numbers, bodies: Vec::new() })
    }

    /// Where the current body is written.
    pub fn output(&mut self) -> &mut Encoder {
        &mut self.parts.output
    }

    /// Hashes what has been written, while it is still in the cache.
    pub fn catch_up(&mut self) {
        self.parts.catch_up();
    }

    /// Writes a list of the file's types, which are sorted by name.
    pub fn write_types(&mut self, types: &[ComponentId]) {
        self.parts.output.write_len(types.len());
        for component in types {
            let number = self.numbers[component.index()].expect("the file was started with it");
            self.parts.output.write(&number);
        }
    }

    /// Ends the body with this number, which is higher than the last.
    pub fn end_body(&mut self, number: u32) {
        self.bodies.push((number, self.parts.end_part()));
    }

    pub fn finish(self, kind: FileKind, extras: &FileExtras<'_>) -> Result<Vec<u8>, SceneError> {
        let FileExtras { describe, embedded, lent, outline, is_frozen } = *extras;
        let mut tail = TailWriter {
            parts: self.parts,
            catalogue: Catalogue::default(),
            assets: AssetTable { outline, is_frozen, ..AssetTable::default() },
            describe,
            blob_numbers: OrderedMap::new(),
            blobs: BlobSet::default(),
        };
        for (number, blobs) in &self.bodies {
            let blobs = tail.write_blobs(blobs, 1)?;
            tail.catalogue.bodies.push(BodyEntry { number: *number, blobs });
        }
        self.types.into_iter().try_for_each(|record| tail.add_type(record))?;
        tail.write_blobs(lent, 1)?;

        let TailWriter { mut parts, mut catalogue, assets, .. } = tail;
        let has_assets = assets.blobs.iter().any(|blob| blob.asset.is_some());
        for (name, bytes) in embedded {
            parts.output.write_bytes(bytes);
            parts.end_part();
            catalogue.embedded.push(name.clone());
        }
        // The reader's checks are run now, so that a file which could not be read back never
        // replaces a good one.
        catalogue
            .check(catalogue.bodies.len() + catalogue.blobs.len() + embedded.len(), has_assets)?;
        parts.output.write(&catalogue);
        if has_assets {
            parts.output.write(&assets);
        }
        parts.end_part();
        parts.finish(kind, if has_assets { VERSION_WITH_ASSETS } else { PLAIN_VERSION })
    }
}

/// Writes what follows the bodies: the blobs, and the entries of the catalogue.
struct TailWriter<'a> {
    parts: PartWriter,
    catalogue: Catalogue,
    assets: AssetTable,
    describe: &'a dyn Fn(BlobId) -> Option<(AssetRecord, bool)>,
    blob_numbers: OrderedMap<BlobId, u32>,
    /// Every blob that has been written or referred to. A file names blobs by id, so this set is
    /// used to refuse two different blobs that have one id.
    blobs: BlobSet,
}

impl TailWriter<'_> {
    fn write_blobs(&mut self, blobs: &BlobSet, depth: u64) -> Result<Vec<u32>, SceneError> {
        let write = |blob: &AnyBlob| {
            self.blobs.insert(blob);
            let unambiguous = blobs.require(blob.id()).and(self.blobs.require(blob.id()));
            unambiguous
                .map_err(|cause| SceneError::new(SceneErrorKind::Limit, cause.to_string()))?;
            self.write_blob(blob, depth)
        };
        blobs.iter().map(write).collect()
    }

    /// Writes a blob after those that it refers to, unless the file has it. Gives its number.
    fn write_blob(&mut self, blob: &AnyBlob, depth: u64) -> Result<u32, SceneError> {
        if let Some(&number) = self.blob_numbers.get(&blob.id()) {
            return Ok(number);
        }
        BLOB_DEPTH.check(depth)?;
        let (record, is_stored) = (self.describe)(blob.id()).unzip();
        let (is_stored, mut inner) = (is_stored.unwrap_or(true), Vec::new());
        if is_stored {
            let content = blob.content();
            inner = self.write_blobs(&content.blobs, depth + 1)?;
            self.parts.output.write_bytes(&content.bytes);
        }
        self.parts.end_part();
        self.assets.add_blob(blob.id(), is_stored, record.as_ref())?;
        let number = self.catalogue.blobs.len() as u32;
        self.catalogue.blobs.push(inner);
        self.blob_numbers.insert(blob.id(), number);
        Ok(number)
    }

    fn add_type(&mut self, record: TypeRecord) -> Result<(), SceneError> {
        let TypeRecord { name, role, enableable, cleanup, size, .. } = record;
        let mut shape = Encoder::new();
        (record.shape.write_to(&mut shape))
            .map_err(|cause| Error::BadData { component: name.clone(), cause })?;
        let role = match role {
            Role::Shared => StoredRole::Shared,
            Role::PerChunk => StoredRole::PerChunk,
            _ => StoredRole::PerEntity,
        };
        let default = match record.default {
            Some(value) => Some((value.bytes, self.write_blobs(&value.blobs, 1)?)),
            None => None,
        };
        let (name, size, shape) = (name.to_string(), size as u64, shape.finish().bytes);
        let entry = TypeEntry { name, role, enableable, cleanup, size, shape, default };
        self.catalogue.types.push(entry);
        Ok(())
    }
}
