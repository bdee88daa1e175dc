//! An open file: its catalogue, and its parts as they are asked for.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use dotwork_storage::{AnyBlob, BlobSet, Decoder, Encoded, Role, Shape, TypeRecord};

use super::catalogue::{Catalogue, StoredRole, TypeEntry};
use super::container::{FileKind, Parts, Source};
use crate::{SceneError, SceneErrorKind};

pub(crate) struct FileReader<'a> {
    parts: Parts<'a>,
    catalogue: Catalogue,
    /// By blob number, so that each is read once.
    blobs: Vec<OnceCell<AnyBlob>>,
    /// Blobs that are in memory already, which are used in place of equal ones.
    resident: Arc<BlobSet>,
}

/// The checked bytes of one body, with the blobs that they refer to.
pub(crate) struct Body<'a> {
    bytes: Cow<'a, [u8]>,
    blobs: BlobSet,
}

impl Body<'_> {
    pub fn decoder(&self) -> Decoder<'_> {
        Decoder::new(&self.bytes, &self.blobs)
    }
}

impl<'a> FileReader<'a> {
    pub fn open(source: Source<'a>) -> Result<Self, SceneError> {
        let (parts, no_blobs) = (Parts::open(source)?, BlobSet::default());
        let last =
            parts.count().checked_sub(1).ok_or_else(|| SceneError::damaged("it is empty"))?;
        let bytes = parts.read(last)?;
        let mut input = Decoder::new(&bytes, &no_blobs);
        let catalogue: Catalogue = input.read_field("catalogue")?;
        input.finish()?;
        catalogue.check(last)?;
        let blobs = vec![OnceCell::new(); catalogue.blobs.len()];
        Ok(Self { parts, catalogue, blobs, resident: Arc::default() })
    }

    /// Opens a file that has to be of this kind.
    pub fn open_as(kind: FileKind, source: Source<'a>) -> Result<Self, SceneError> {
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

    /// The numbers of the bodies, ascending from zero.
    pub fn body_numbers(&self) -> impl Iterator<Item = u32> {
        self.catalogue.bodies.iter().map(|body| body.number)
    }

    fn body_part(&self, number: u32) -> Result<usize, SceneError> {
        let part = self.catalogue.bodies.binary_search_by_key(&number, |body| body.number);
        part.map_err(|_| SceneError::no_section(number))
    }

    /// The bytes that are decoded to read a body: its own, and with the first the catalogue's.
    pub fn cost_of(&self, number: u32) -> Result<u64, SceneError> {
        let catalogue = if number == 0 { self.parts.len(self.parts.count() - 1) } else { 0 };
        self.body_part(number).map(|part| self.parts.len(part) + catalogue)
    }

    pub fn body(&self, number: u32) -> Result<Body<'_>, SceneError> {
        let part = self.body_part(number)?;
        let blobs = self.blob_set(&self.catalogue.bodies[part].blobs)?;
        Ok(Body { bytes: self.parts.read(part)?, blobs })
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
            FileReader::open_as(FileKind::Scene, Source::Memory(bytes.into()))
        };
        embedded.binary_search_by(|known| known.as_str().cmp(name)).ok().map(open).transpose()
    }

    /// Every type, in the order of their numbers.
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

    /// The catalogue's check bounds this recursion.
    fn blob_set(&self, numbers: &[u32]) -> Result<BlobSet, SceneError> {
        let mut set = BlobSet::default();
        for number in numbers.iter().map(|&number| number as usize) {
            if let Some(blob) = self.blobs[number].get() {
                set.insert(blob);
                continue;
            }
            let blob = AnyBlob::from_content(Encoded {
                blobs: self.blob_set(&self.catalogue.blobs[number])?,
                bytes: self.parts.read(self.catalogue.bodies.len() + number)?.into_owned(),
            });
            let blob =
                self.resident.get(blob.id()).filter(|&it| *it == blob).cloned().unwrap_or(blob);
            set.insert(self.blobs[number].get_or_init(|| blob));
        }
        Ok(set)
    }
}
