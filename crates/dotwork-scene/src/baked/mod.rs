//! Baked scenes: sections of entities with no handles, stamps or chunk boundaries.
//!
//! A section is a list of *runs*. A run is all its entities that have the same types, shared values
//! and chunk values, stored a column at a time.

mod assets;
mod read;
mod write;

use dotwork_storage::{Entity, Role, TypeInfo};

pub(crate) use read::{StagedSection, read_sections};
pub use write::{BakedScene, CutReference, SceneWriter};

/// The most entities in a run of these types. Shared and chunk values are stored once for a run and
/// needed once for each chunk, so runs that have any are kept short.
fn longest_run<'a>(mut types: impl Iterator<Item = &'a TypeInfo>) -> usize {
    if types.all(|info| info.role() == Role::PerEntity) { usize::MAX } else { 65_536 }
}

/// Where a stored entity reference leads.
#[derive(Clone, Copy)]
pub(crate) enum StoredReference {
    /// To this row of the section. The encoding is the entity's handle in a fresh store.
    Own(u32),
    /// To this entry in section 0's list of anchors: its entities that other sections refer to.
    Anchor(u32),
}

impl StoredReference {
    pub fn encode(self) -> Entity {
        let (index, generation): (u32, u64) = match self {
            Self::Own(row) => (row, 1),
            Self::Anchor(anchor) => (anchor, 2),
        };
        Entity::from_bits(generation << 32 | u64::from(index))
    }

    pub fn decode(stored: Entity) -> Option<Self> {
        match stored.generation() {
            1 => Some(Self::Own(stored.index())),
            2 => Some(Self::Anchor(stored.index())),
            _ => None,
        }
    }
}
