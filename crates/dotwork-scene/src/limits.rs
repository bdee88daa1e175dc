//! The bounds on what is read and written. Input beyond one is refused before the work is done.

use crate::{SceneError, SceneErrorKind};

/// The largest allowed amount of something, and what an error calls that thing.
pub(crate) struct Limit {
    pub most: u64,
    of: &'static str,
}

pub(crate) const FILE_BYTES: Limit = Limit { most: 16 << 30, of: "bytes in a file" };

/// A store may need a table entry for each pair of a type and a chunk, so limiting the types bounds
/// the memory that each chunk in a file can cost.
pub(crate) const TYPES: Limit = Limit { most: 4096, of: "component types in a file" };

pub(crate) const NAME_BYTES: Limit = Limit { most: 1024, of: "bytes in a type's name" };

/// Nested blobs are dropped recursively, so a deeper chain could overflow the stack.
pub(crate) const BLOB_DEPTH: Limit = Limit { most: 64, of: "levels of blobs within blobs" };

pub(crate) const SUBSCENE_DEPTH: Limit = Limit { most: 32, of: "levels of subscenes" };

pub(crate) const SUBSCENES: Limit = Limit { most: 65_536, of: "subscenes in one load" };

pub(crate) const SUBSCENE_ENTITIES: Limit =
    Limit { most: 1 << 24, of: "entities in the subscenes of one load" };

pub(crate) const SUBSCENE_BYTES: Limit =
    Limit { most: 1 << 30, of: "bytes in the subscenes of one load" };

impl Limit {
    pub fn check(&self, amount: u64) -> Result<(), SceneError> {
        if amount <= self.most {
            return Ok(());
        }
        let Self { most, of } = self;
        Err(SceneError::new(SceneErrorKind::Limit, format!("there are more than {most} {of}")))
    }
}
