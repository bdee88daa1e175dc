//! Scene text: the TOML form of a [`Source`].

pub(crate) mod layer;
mod merge;
mod original;
mod parse;
mod read;
mod write;

pub(crate) use merge::Revision;
pub(crate) use original::OriginalText;

use crate::context::{FilesOnly, blame, decode};
use crate::{AuthoringField, FilePath, LoadContext, Policy, Reader, Source, SourceError};

impl Source {
    /// Reads scene text. Paths in it start at `file`, which need not exist.
    pub fn from_text(text: &str, file: &FilePath) -> Result<Self, SourceError> {
        let source = parse::parse(text).and_then(|entries| read::source(entries, file));
        source.map_err(|error| error.in_file(file))
    }

    /// Writes scene text, with paths as they must be written in `file`.
    pub fn to_text(&self, file: &FilePath) -> Result<String, SourceError> {
        write::document(self, file)
    }
}

impl LoadContext {
    /// Reads a TOML file into a type with serialized fields, with the checks and messages that
    /// scenes get. Its fields can refer to files, but not to objects.
    pub fn read_fields<T: AuthoringField>(&mut self, file: &FilePath) -> Result<T, SourceError> {
        let mut read = || {
            let value =
                crate::SourceData::Table(parse::parse(&decode(self.read_toml(file)?)?)?).into();
            let mut fields = T::initial();
            fields
                .read(&value, &mut Reader::new("", file, Policy::Strict, &mut FilesOnly(self)))?;
            Ok(fields)
        };
        read().map_err(|error| blame(error, file))
    }

    pub(crate) fn read_toml(&mut self, file: &FilePath) -> Result<Vec<u8>, SourceError> {
        let limits = self.loader().limits();
        self.read_at_most(file, limits.toml_bytes.min(limits.file_bytes))
    }
}
