//! The outer layer of a `.dws` file: a header, then *parts*, which are plain runs of bytes, and
//! then a table of the parts' lengths and checksums.
//!
//! The header's checksum covers the header and the table, and the parts fill the rest without a
//! gap. So every byte is checked, and one part can be read without the others.

use std::borrow::Cow;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::mem;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use dotwork_storage::{BlobSet, Decoder, Encoder};
use twox_hash::XxHash3_64;

use crate::limits::FILE_BYTES;
use crate::{SceneError, SceneErrorKind};

/// The high bit and the line endings show when a transfer has treated the file as text.
const MAGIC: [u8; 8] = *b"\x89DWS\r\n\x1a\n";
/// A file is written in the oldest version that can hold it, so that older programs read it too.
pub(super) const PLAIN_VERSION: u16 = 1;
pub(super) const VERSION_WITH_ASSETS: u16 = 2;
/// The size of the header's fields, which its checksum follows.
const FIELD_BYTES: usize = 24;
const HEADER_BYTES: usize = FIELD_BYTES + 8;
const ENTRY_BYTES: u64 = 16;
const BLOCK_BYTES: usize = 64 << 10;

/// What a `.dws` file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileKind {
    /// A baked scene, which is loaded beside what a world already has.
    Scene,
    /// A whole world, which replaces the one it is loaded into.
    Save,
}

impl FileKind {
    /// How many bytes from the start of a file [`of`](Self::of) needs.
    pub const PREFIX_BYTES: usize = 12;

    /// The kind of the file that starts with these bytes, if it is one of ours. Nothing else about
    /// the file is checked.
    pub fn of(start: &[u8]) -> Option<Self> {
        let code = start.strip_prefix(&MAGIC)?.get(2..4)?;
        [Self::Scene, Self::Save].into_iter().find(|kind| kind.code().to_le_bytes() == code)
    }

    fn code(self) -> u16 {
        match self {
            Self::Scene => 1,
            Self::Save => 2,
        }
    }
}

impl fmt::Display for FileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scene => "baked scene",
            Self::Save => "save",
        })
    }
}

fn header_checksum(fields: &[u8], table: &[u8]) -> u64 {
    XxHash3_64::oneshot(&[fields, table].concat())
}

/// A part's checksum: the hash of the hashes of its blocks. A writer can hash each block in one
/// call while it is still in the cache, which is faster than a streaming hasher.
#[derive(Default)]
struct PartChecksum {
    block_hashes: Vec<u8>,
    hashed: usize,
}

impl PartChecksum {
    /// Hashes the whole blocks of `part` that have not been hashed yet. `part` is all that has been
    /// written of the part so far.
    fn catch_up(&mut self, part: &[u8]) {
        part[self.hashed..].chunks_exact(BLOCK_BYTES).for_each(|block| self.add(block));
    }

    fn finish(mut self, part: &[u8]) -> u64 {
        part[self.hashed..].chunks(BLOCK_BYTES).for_each(|block| self.add(block));
        XxHash3_64::oneshot(&self.block_hashes)
    }

    fn add(&mut self, block: &[u8]) {
        self.block_hashes.extend(XxHash3_64::oneshot(block).to_le_bytes());
        self.hashed += block.len();
    }
}

/// Writes parts one after another.
pub(super) struct PartWriter {
    pub output: Encoder,
    checksum: PartChecksum,
    part_start: usize,
    table: Encoder,
}

impl PartWriter {
    /// Starts a file in the memory of `bytes`.
    pub fn new(mut bytes: Vec<u8>) -> Self {
        bytes.clear();
        bytes.resize(HEADER_BYTES, 0);
        Self {
            output: Encoder::appending_to(bytes),
            checksum: PartChecksum::default(),
            part_start: HEADER_BYTES,
            table: Encoder::new(),
        }
    }

    /// Hashes what has been written so far. Calling this often is faster than hashing at the end,
    /// because the bytes are still in the processor's cache.
    pub fn catch_up(&mut self) {
        self.checksum.catch_up(&self.output.bytes()[self.part_start..]);
    }

    /// Ends a part, and gives the blobs that it refers to.
    pub fn end_part(&mut self) -> BlobSet {
        let part = &self.output.bytes()[self.part_start..];
        self.table.write(&(part.len(), mem::take(&mut self.checksum).finish(part)));
        self.part_start += part.len();
        let written = mem::take(&mut self.output).finish();
        self.output = Encoder::appending_to(written.bytes);
        written.blobs
    }

    pub fn finish(self, kind: FileKind, version: u16) -> Result<Vec<u8>, SceneError> {
        let (mut bytes, table) = (self.output.finish().bytes, self.table.bytes());
        bytes.extend_from_slice(table);
        FILE_BYTES.check(bytes.len() as u64)?;
        let parts = (table.len() as u64 / ENTRY_BYTES) as u32;
        let mut header = Encoder::new();
        header.write(&(MAGIC, version, kind.code(), parts, bytes.len()));
        header.write(&header_checksum(header.bytes(), table));
        bytes[..HEADER_BYTES].copy_from_slice(header.bytes());
        Ok(bytes)
    }
}

/// Where a file's bytes are.
pub(crate) enum ByteSource<'a> {
    Memory(Cow<'a, [u8]>),
    Shared(Arc<[u8]>),
    /// Read a part at a time, so that streaming a section costs only that section.
    Disk {
        file: File,
        len: u64,
    },
}

impl<'a> ByteSource<'a> {
    pub fn borrowed(bytes: &'a [u8]) -> Self {
        Self::Memory(Cow::Borrowed(bytes))
    }

    pub fn open(path: &Path) -> Result<Self, SceneError> {
        let open = || {
            // Opening a pipe would wait for a writer.
            if !fs::metadata(path)?.is_file() {
                return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a plain file"));
            }
            let file = File::open(path)?;
            Ok(Self::Disk { len: file.metadata()?.len(), file })
        };
        open().map_err(|error| SceneError::io("open", &error))
    }

    /// All its bytes.
    pub fn into_whole(self) -> Result<Arc<[u8]>, SceneError> {
        match self {
            Self::Shared(bytes) => Ok(bytes),
            other => Ok(other.read(0..other.len())?.into()),
        }
    }

    fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::Shared(bytes) => bytes.len() as u64,
            Self::Disk { len, .. } => *len,
        }
    }

    /// Reads `range`, which must lie within the file.
    fn read(&self, range: Range<u64>) -> Result<Cow<'_, [u8]>, SceneError> {
        let in_memory = range.start as usize..range.end as usize;
        let mut file = match self {
            Self::Memory(bytes) => return Ok(bytes[in_memory].into()),
            Self::Shared(bytes) => return Ok(bytes[in_memory].into()),
            Self::Disk { file, .. } => file,
        };
        let mut read = || {
            let (len, mut bytes) = (range.end - range.start, Vec::new());
            bytes.try_reserve_exact(usize::try_from(len).unwrap_or(usize::MAX))?;
            file.seek(SeekFrom::Start(range.start))?;
            match file.take(len).read_to_end(&mut bytes)? as u64 == len {
                true => Ok(bytes.into()),
                false => Err(io::Error::from(io::ErrorKind::UnexpectedEof)),
            }
        };
        read().map_err(|error| SceneError::io("read", &error))
    }
}

/// A file whose header and table have been checked.
pub(super) struct PartReader<'a> {
    source: ByteSource<'a>,
    pub kind: FileKind,
    pub version: u16,
    /// The header's checksum, which follows from every byte of the file.
    pub checksum: u64,
    entries: Vec<(Range<u64>, u64)>,
}

impl<'a> PartReader<'a> {
    pub fn open(source: ByteSource<'a>) -> Result<Self, SceneError> {
        let header = source.read(0..source.len().min(HEADER_BYTES as u64))?;
        if header.is_empty() || header.iter().zip(MAGIC).any(|(&found, wanted)| found != wanted) {
            let message = "this is not a baked scene or a save; a source has to be baked first";
            return Err(SceneError::new(SceneErrorKind::NotDotwork, message));
        }
        let no_blobs = BlobSet::default();
        let (_, version, _, parts, len, checksum): ([u8; 8], u16, u16, u32, u64, u64) =
            (Decoder::new(&header, &no_blobs).read())
                .map_err(|_| SceneError::damaged("it ends within its header"))?;
        if !(PLAIN_VERSION..=VERSION_WITH_ASSETS).contains(&version) {
            let message = format!(
                "the file has format version {version} and this program reads versions \
                 {PLAIN_VERSION} to {VERSION_WITH_ASSETS}; use the release that wrote it, or a later one"
            );
            return Err(SceneError::new(SceneErrorKind::Version, message));
        }
        if len != source.len() {
            let found = source.len();
            return Err(SceneError::damaged(format!("it has {found} bytes and should have {len}")));
        }
        FILE_BYTES.check(len)?;
        let table_start = (len.checked_sub(u64::from(parts) * ENTRY_BYTES))
            .ok_or_else(|| SceneError::damaged(format!("it is too short for {parts} parts")))?;
        let table = source.read(table_start..len)?;
        let kind = FileKind::of(&header)
            .filter(|_| header_checksum(&header[..FIELD_BYTES], &table) == checksum)
            .ok_or_else(|| {
                SceneError::damaged("its header or table of parts fails its checksum")
            })?;

        let mut end = HEADER_BYTES as u64;
        let place = |(len, checksum): (u64, u64)| {
            let start = end;
            end = start.saturating_add(len);
            (start..end, checksum)
        };
        let entries = Decoder::new(&table, &no_blobs).read_all(parts as usize)?;
        let entries = entries.into_iter().map(place).collect();
        if end != table_start {
            return Err(SceneError::damaged("its parts do not fill it"));
        }
        Ok(Self { source, kind, version, checksum, entries })
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// The length of part number `part`, which exists.
    pub fn len(&self, part: usize) -> u64 {
        let (range, _) = &self.entries[part];
        range.end - range.start
    }

    /// The checked bytes of part number `part`, which exists.
    pub fn read(&self, part: usize) -> Result<Cow<'_, [u8]>, SceneError> {
        let (range, checksum) = &self.entries[part];
        let bytes = self.source.read(range.clone())?;
        match PartChecksum::default().finish(&bytes) == *checksum {
            true => Ok(bytes),
            false => Err(SceneError::damaged(format!("bytes {range:?} fail their checksum"))),
        }
    }
}
