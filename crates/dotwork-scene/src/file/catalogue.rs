//! The catalogue: the last part of a file, which says what the other parts are. Those are the
//! bodies, then the blobs, then the embedded scenes, each in the order in which the catalogue lists
//! them.
//!
//! These types' encodings are the file format, so a change to one is a new format version.

use dotwork_macros::Data;
use dotwork_storage::OrderedSet;

use crate::SceneError;
use crate::limits::{BLOB_DEPTH, NAME_BYTES, TYPES};

#[derive(Data, Default)]
pub(super) struct Catalogue {
    /// Sorted by name.
    pub types: Vec<TypeEntry>,
    /// Sorted by number.
    pub bodies: Vec<BodyEntry>,
    /// For each blob, the earlier ones that it refers to.
    pub blobs: Vec<Vec<u32>>,
    /// The names of the embedded scenes, sorted.
    pub embedded: Vec<String>,
}

#[derive(Data)]
pub(super) struct TypeEntry {
    pub name: String,
    pub role: StoredRole,
    pub enableable: bool,
    pub cleanup: bool,
    pub size: u64,
    pub shape: Vec<u8>,
    /// A chunk component's default value, and the blobs that it refers to.
    pub default: Option<(Vec<u8>, Vec<u32>)>,
}

#[derive(Data, Clone, Copy)]
pub(super) enum StoredRole {
    PerEntity,
    Shared,
    PerChunk,
}

/// The entry for a *body*: a section of a baked scene, or one of the two halves of a save.
#[derive(Data)]
pub(super) struct BodyEntry {
    pub number: u32,
    /// The blobs that its values refer to.
    pub blobs: Vec<u32>,
}

impl Catalogue {
    /// Checks the catalogue against itself and the number of parts before it. A file that
    /// `may_lend` blobs to its embedded scenes need not use them all itself.
    pub fn check(&self, parts: usize, may_lend: bool) -> Result<(), SceneError> {
        TYPES.check(self.types.len() as u64)?;
        self.types.iter().try_for_each(|entry| NAME_BYTES.check(entry.name.len() as u64))?;
        let require = |holds: bool, otherwise: &str| match holds {
            true => Ok(()),
            false => Err(SceneError::damaged(format!("its catalogue {otherwise}"))),
        };
        let listed = self.bodies.len() + self.blobs.len() + self.embedded.len();
        require(listed == parts, "lists more or fewer parts than there are")?;
        require(self.bodies.first().is_some_and(|body| body.number == 0), "has no section 0")?;
        let ordered = self.types.is_sorted_by(|a, b| a.name < b.name)
            && self.bodies.is_sorted_by(|a, b| a.number < b.number)
            && self.embedded.is_sorted_by(|a, b| a < b);
        require(ordered, "lists something twice or out of order")?;

        let mut depths: Vec<u64> = Vec::new();
        for inner in &self.blobs {
            let ordered = inner.iter().all(|&blob| (blob as usize) < depths.len());
            require(ordered, "has a blob that refers to a later one")?;
            let depth = 1 + inner.iter().map(|&blob| depths[blob as usize]).max().unwrap_or(0);
            BLOB_DEPTH.check(depth)?;
            depths.push(depth);
        }
        let defaults = self.types.iter().flat_map(|entry| &entry.default).map(|(_, blobs)| blobs);
        let users = self.bodies.iter().map(|body| &body.blobs).chain(defaults).chain(&self.blobs);
        let used: OrderedSet<u32> = users.flatten().copied().collect();
        let all_exist = used.iter().all(|&blob| (blob as usize) < self.blobs.len());
        let all_are_used = used.len() == self.blobs.len() || may_lend && !self.embedded.is_empty();
        require(all_exist && all_are_used, "has a missing or unused blob")
    }
}
