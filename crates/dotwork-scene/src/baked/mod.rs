//! Baked scenes: sections of entities with no handles, stamps or chunk boundaries.
//!
//! A *section* is a part of a scene that can be loaded by itself. It is stored as a list of *runs*:
//! each has the section's entities that have the same types, shared values and chunk values, a
//! column at a time.
//!
//! Section 0 is loaded whenever any other is, so others may refer to its entities. The entities
//! that they refer to are its *anchors*.

mod assets;
mod read;
mod write;

use dotwork_storage::{Entity, Role, TypeInfo};

pub(crate) use read::{StagedSection, read_sections};
pub use write::{BakedScene, CutReference, SceneWriter};

/// The most entities that a run of these types may have. A shared or chunk value is stored once for
/// a run but copied to each chunk on loading, so a cap on such runs bounds the copies that one
/// stored value can cause.
fn longest_run<'a>(mut types: impl Iterator<Item = &'a TypeInfo>) -> usize {
    if types.all(|info| info.role() == Role::PerEntity) { usize::MAX } else { 65_536 }
}

/// What an `Entity` field holds in a baked scene, where real handles mean nothing. It is packed
/// into an `Entity`, whose generation tells the two kinds apart.
#[derive(Clone, Copy)]
pub(crate) enum StoredReference {
    /// The entity at this row of the same section. Packed, it equals the handle that the entity
    /// gets in a fresh store, so reading a section needs no remapping.
    Own(u32),
    /// The entity at this index in section 0's list of anchors.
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
