//! Reading on behalf of loaders and bakers.
//!
//! Every file that is read or looked for is recorded, also when that fails and when the result
//! comes from the cache, because a change to any of them may change the outcome.

use std::any::{Any, TypeId, type_name};
use std::collections::HashMap;
use std::sync::Arc;
use std::{fmt, io, mem};

use dotwork_scene::NamedBlob;
use dotwork_storage::{ColdSort, OrderedSet};

use crate::Warnings;
use crate::field::ReferenceTargets;
use crate::registry::SharedAny;
use crate::{
    AssetRef, DirectoryEntry, FilePath, Loader, Position, Source, SourceError, SourceErrorKind,
    name,
};

/// Reads files, sources and assets, and records which files that took.
pub struct LoadContext {
    loader: Loader,
    read: OrderedSet<FilePath>,
    pub(crate) findings: Findings,
    cache: HashMap<(TypeId, AssetRef), CachedAsset>,
    loading_prefab: bool,
}

struct CachedAsset {
    value: SharedAny,
    read: OrderedSet<FilePath>,
    findings: Findings,
}

/// The assets and warnings that loading has produced beside its results. Like the list of files that
/// were read, they are recorded again whenever a result comes from the cache. Baking takes them
/// after each baker.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The blobs that have been named.
    pub assets: Vec<NamedBlob>,
    /// What each table that was read passed over.
    pub warnings: Vec<Arc<Warnings>>,
}

impl Findings {
    fn extend(&mut self, other: &Self) {
        self.assets.extend_from_slice(&other.assets);
        self.warnings.extend_from_slice(&other.warnings);
    }

    /// Tables that share tables would otherwise multiply their repeats at each level.
    fn remove_repeats(&mut self) {
        self.assets.cold_sort_by(|a, b| (a.id(), a.name()).cmp(&(b.id(), b.name())));
        self.assets.dedup();
        let mut seen = OrderedSet::new();
        self.warnings.retain(|warnings| seen.insert(Arc::as_ptr(warnings)));
    }
}

impl LoadContext {
    pub(crate) fn new(loader: Loader) -> Self {
        let (read, findings, cache) = Default::default();
        Self { loader, read, findings, cache, loading_prefab: false }
    }

    /// The set-up that this context loads with.
    pub fn loader(&self) -> &Loader {
        &self.loader
    }

    /// Whether the source being loaded is wanted as a prefab, and so must have exactly one root.
    /// A loader of models can then put one above the file's own roots.
    pub fn is_loading_prefab(&self) -> bool {
        self.loading_prefab
    }

    /// The files read or looked for so far, in order of path.
    pub fn files_read(&self) -> impl Iterator<Item = &FilePath> {
        self.read.iter()
    }

    /// Returns [`files_read`](Self::files_read) and starts a new record.
    #[doc(hidden)]
    pub fn take_files_read(&mut self) -> Vec<FilePath> {
        mem::take(&mut self.read).into_iter().collect()
    }

    /// Removes and returns the assets and warnings that have been recorded.
    #[doc(hidden)]
    pub fn take_findings(&mut self) -> Findings {
        self.findings.remove_repeats();
        mem::take(&mut self.findings)
    }

    /// Records that the outcome depends on `file`, without reading it.
    #[doc(hidden)]
    pub fn note(&mut self, file: &FilePath) {
        self.read.insert(file.clone());
        self.loader.listener.iter().for_each(|listener| listener(file));
    }

    /// Whether `file` exists. Nothing does outside the loader's [root](Loader::with_root).
    pub fn exists(&mut self, file: &FilePath) -> bool {
        self.note(file);
        self.loader.check_root(file).is_ok() && self.loader.files.exists(file)
    }

    /// What `directory` holds, in order of path. Listings are not recorded.
    pub fn list(&self, directory: &FilePath) -> Result<Vec<DirectoryEntry>, SourceError> {
        self.loader.check_root(directory)?;
        let mut entries = self.loader.files.list(directory).map_err(|error| {
            SourceError::new(SourceErrorKind::Io, format!("cannot list `{directory}`: {error}"))
                .with_remedy("check the path and its permissions")
        })?;
        entries.cold_sort();
        Ok(entries)
    }

    /// The bytes of `file`.
    pub fn read(&mut self, file: &FilePath) -> Result<Vec<u8>, SourceError> {
        self.read_at_most(file, self.loader.limits().file_bytes)
    }

    /// The text of `file`: UTF-8, or UTF-16 with a byte-order mark. The mark is dropped.
    pub fn read_text(&mut self, file: &FilePath) -> Result<String, SourceError> {
        decode(self.read(file)?).map_err(|error| error.in_file(file))
    }

    pub(crate) fn read_at_most(
        &mut self,
        file: &FilePath,
        limit: u64,
    ) -> Result<Vec<u8>, SourceError> {
        self.note(file);
        self.loader.check_root(file)?;
        self.loader.files.read(file, limit).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => self.missing_file(file),
            io::ErrorKind::FileTooLarge => {
                let cause = format!("`{file}` is larger than the limit of {limit} bytes");
                SourceError::new(SourceErrorKind::Limit, cause)
                    .with_remedy("split it, or raise the limit")
            }
            _ => SourceError::new(SourceErrorKind::Io, format!("cannot read `{file}`: {error}"))
                .with_remedy("check the path and its permissions"),
        })
    }

    pub(crate) fn require_file(&mut self, file: &FilePath) -> Result<(), SourceError> {
        if self.exists(file) {
            return Ok(());
        }
        self.loader.check_root(file).and_then(|()| Err(self.missing_file(file)))
    }

    fn missing_file(&self, file: &FilePath) -> SourceError {
        let remedy = if file.as_str().contains(char::is_control) {
            "in double quotes a backslash starts an escape, so use `/` or single quotes"
        } else {
            "check the path; one written in a file starts at that file's directory"
        };
        let neighbours = self.list(&file.directory()).unwrap_or_default();
        SourceError::new(
            SourceErrorKind::Io,
            format!("the file {} does not exist", name::quote(file.as_str())),
        )
        .suggesting(file.file_name(), neighbours.iter().map(|entry| entry.path.file_name()))
        .with_remedy(remedy)
    }

    /// The source model of `file`, from the format registered for its extension.
    pub fn source(&mut self, file: &FilePath) -> Result<Source, SourceError> {
        self.source_as(file, false)
    }

    pub(crate) fn source_as(
        &mut self,
        file: &FilePath,
        prefab: bool,
    ) -> Result<Source, SourceError> {
        let formats = self.loader.formats.clone();
        let Some(format) = formats.get(&file.extension()) else {
            return Err(unknown_format(file, "a scene", formats.keys()));
        };
        let outer = mem::replace(&mut self.loading_prefab, prefab);
        let source = format.load(file, self);
        self.loading_prefab = outer;
        source.map_err(|error| blame(error, file))
    }

    /// The asset that `asset` refers to, from the format given to [`Loader::with_asset_format`].
    /// It is [`cached`](Self::cached).
    pub fn asset<A: Any + Send + Sync>(&mut self, asset: &AssetRef) -> Result<Arc<A>, SourceError> {
        let what = format!("a `{}`", type_name::<A>());
        let Some(file) = asset.file() else {
            let cause = format!("the reference to {what} is empty");
            return Err(SourceError::new(SourceErrorKind::DanglingReference, cause)
                .with_remedy("name a file"));
        };
        let formats = self.loader.assets.get(&TypeId::of::<A>());
        let Some(load) = formats.and_then(|formats| formats.get(&file.extension())).cloned() else {
            return Err(unknown_format(file, &what, formats.into_iter().flat_map(|f| f.keys())));
        };
        self.shared(asset, |context| load(asset, context).map_err(|error| blame(error, file)))
    }

    /// What `make` gave the first time that a `T` was asked for under `file`, such as a parsed
    /// model that many assets come from. It is kept until a live scene reloads a file that
    /// `make` read. Errors are not kept.
    pub fn cached<T: Any + Send + Sync>(
        &mut self,
        file: &FilePath,
        make: impl FnOnce(&mut Self) -> Result<T, SourceError>,
    ) -> Result<Arc<T>, SourceError> {
        self.cached_part(&AssetRef::new(file), make)
    }

    /// As [`cached`](Self::cached), for a part of a file.
    pub fn cached_part<T: Any + Send + Sync>(
        &mut self,
        asset: &AssetRef,
        make: impl FnOnce(&mut Self) -> Result<T, SourceError>,
    ) -> Result<Arc<T>, SourceError> {
        self.shared(asset, |context| Ok(Arc::new(make(context)?)))
    }

    fn shared<T: Any + Send + Sync>(
        &mut self,
        asset: &AssetRef,
        make: impl FnOnce(&mut Self) -> Result<SharedAny, SourceError>,
    ) -> Result<Arc<T>, SourceError> {
        let key = (TypeId::of::<T>(), asset.clone());
        if !self.cache.contains_key(&key) {
            let outer = (mem::take(&mut self.read), mem::take(&mut self.findings));
            let made = make(self);
            let read = mem::replace(&mut self.read, outer.0);
            let mut findings = mem::replace(&mut self.findings, outer.1);
            findings.remove_repeats();
            let value = made.inspect_err(|_| self.read.extend(read.iter().cloned()))?;
            self.cache.insert(key.clone(), CachedAsset { value, read, findings });
        }
        let cached = &self.cache[&key];
        self.read.extend(cached.read.iter().cloned());
        self.findings.extend(&cached.findings);
        Ok(cached.value.clone().downcast().expect("the cache is keyed by type"))
    }

    /// Drops whatever was cached from `file`. Call it when the file changes.
    #[doc(hidden)]
    pub fn forget(&mut self, file: &FilePath) {
        self.cache.retain(|_, cached| !cached.read.contains(file));
    }
}

impl fmt::Debug for LoadContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoadContext").field("read", &self.read).finish_non_exhaustive()
    }
}

/// Places a loader's error in its file. A failure to read the file at all is left unplaced, for
/// whatever referred to the file to claim.
pub(crate) fn blame(error: SourceError, file: &FilePath) -> SourceError {
    let unplaced = error.location().position == Position::default();
    if error.kind() == SourceErrorKind::Io && unplaced { error } else { error.in_file(file) }
}

fn unknown_format<'a>(
    file: &FilePath,
    what: &str,
    known: impl Iterator<Item = &'a String>,
) -> SourceError {
    let known = name::list(known.map(String::as_str));
    SourceError::new(SourceErrorKind::Unsupported, format!("no loader reads {what} from `{file}`"))
        .with_remedy(format!("add one for its extension, or use one of these: {known}"))
}

const CONVERT_TO_UTF_8: &str = "save it as text in the UTF-8 encoding, which means converting it \
                                if it is in an older one such as CP949, Shift JIS or Windows-1252";

/// Decodes UTF-8, or UTF-16 with a byte-order mark.
pub fn decode(mut bytes: Vec<u8>) -> Result<String, SourceError> {
    let invalid = |encoding: &str, valid: &str| {
        let line = valid.matches('\n').count() + 1;
        let column = valid.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        SourceError::new(SourceErrorKind::Syntax, format!("the file is not {encoding} text"))
            .with_remedy(CONVERT_TO_UTF_8)
            .at(Position::new(line as u32, column as u32))
    };
    let unit: fn([u8; 2]) -> u16 = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => {
            if bytes.starts_with("\u{feff}".as_bytes()) {
                bytes.drain(..3);
            }
            return String::from_utf8(bytes).map_err(|error| {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                invalid("UTF-8", &String::from_utf8_lossy(valid))
            });
        }
    };
    let (pairs, odd_byte) = bytes[2..].as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| invalid("UTF-16", &text))?);
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(invalid("UTF-16", &text)) }
}

/// For assets, whose fields can refer to files but not to objects.
pub(crate) struct FilesOnly<'a>(pub(crate) &'a mut LoadContext);

impl ReferenceTargets for FilesOnly<'_> {
    fn check_file(&mut self, file: &FilePath) -> Result<(), SourceError> {
        self.0.require_file(file)
    }
}
