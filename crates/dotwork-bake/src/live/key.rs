//! Names for baked entities and their values that mean the same in every run of a program, so that
//! a save can hold them.

use std::sync::Arc;

use dotwork_authoring::{FilePath, ObjectId};
use dotwork_ecs::Data;
use dotwork_storage::{DataError, Decoder, Encoder, Entity, Shape};
use twox_hash::XxHash3_64;

use crate::baking_world::BakingWorld;

/// Identifies a baked entity within its source file, by the object that it comes from. Unity's
/// `EntityGuid`.
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct BakedEntityKey(u64);

impl BakedEntityKey {
    /// The key of a scene object's own entity.
    pub(super) fn of_object(object: ObjectId) -> Self {
        Self(object.to_bits())
    }

    /// The key of an entity of the baking world. One that a baking system made has none.
    pub(super) fn of(entity: Entity, baking: &BakingWorld) -> Option<Self> {
        let owner = baking.handles.owner(entity)?;
        if owner.prefab.is_none() && owner.additional.is_none() {
            return Some(Self::of_object(owner.object));
        }
        let prefab = owner.prefab.as_ref().map(|file| baking.name_of(file));
        let additional = owner.additional.map(|(run, count)| {
            let component = run.component;
            (component.type_name.to_owned(), component.index, run.baker as u64, count as u64)
        });
        Some(Self(digest(&(owner.object.to_bits(), prefab, additional))))
    }

    /// The key in the form of a reference, to store in a component in place of its entity.
    pub(super) fn to_reference(self) -> Entity {
        Entity::from_bits(self.0)
    }

    pub(super) fn from_reference(reference: Entity) -> Self {
        Self(reference.to_bits())
    }
}

fn digest(value: &impl Data) -> u64 {
    let mut encoder = Encoder::new();
    encoder.write(value);
    XxHash3_64::oneshot(encoder.bytes())
}

/// Identifies one file of the live scene in `scene`. `slot` tells apart live scenes of one file
/// that share a world.
pub(super) fn source_number(scene: &FilePath, slot: u32, file: &FilePath) -> u64 {
    digest(&(scene.to_string(), slot, file.to_string()))
}

/// Digests of one component of a baked entity.
#[derive(Data, Clone, Copy, PartialEq, Eq)]
pub(super) struct PartDigest {
    pub(super) name: u64,
    pub(super) value: u64,
}

impl PartDigest {
    pub(super) fn new(name: &str, bytes: &[u8], is_enabled: bool) -> Self {
        let value = XxHash3_64::oneshot(bytes) ^ u64::from(is_enabled);
        Self { name: Self::of_name(name), value }
    }

    pub(super) fn of_name(name: &str) -> u64 {
        XxHash3_64::oneshot(name.as_bytes())
    }
}

/// Says which components a baked entity had, and which version of each. It is all that a save
/// records of the baked values.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Fingerprint(pub(super) Arc<[PartDigest]>);

impl Data for Fingerprint {
    fn shape() -> Shape {
        Vec::<PartDigest>::shape()
    }

    fn encode(&self, output: &mut Encoder) {
        output.write_len(self.0.len());
        output.write_all(&self.0);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read::<Vec<PartDigest>>().map(|parts| Self(parts.into()))
    }
}
