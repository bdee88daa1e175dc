//! Entities as fields. Scene text names an object in one, as it does in an [`ObjectRef`].
//!
//! While a scene is being read its objects have no entities, so the field holds the object's id in
//! the form of a placeholder. A placeholder's top bit is always set, which loses that bit of the id.
//! [`recover_scene_references`] gets it back by asking the scene which of the two ids it has.

use dotwork_storage::Entity;

use super::packed::packed_as_data;
use crate::{AuthoringField, FieldKind, ObjectId, ObjectRef, Reader, SourceError, SourceValue};

const PLACEHOLDER_BIT: u64 = 1 << 63;

impl AuthoringField for Entity {
    fn kind() -> FieldKind {
        FieldKind::Object
    }

    fn initial() -> Self {
        Self::NULL
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        let mut reference = ObjectRef::None;
        reference.read(value, reader)?;
        *self = match reference {
            ObjectRef::None => Self::NULL,
            ObjectRef::Scene(id) => Self::from_bits(id.to_bits() | PLACEHOLDER_BIT),
            ObjectRef::Live(bits) => Self::from_bits(bits),
        };
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        SourceValue::from(if self.is_null() {
            ObjectRef::None
        } else {
            ObjectRef::Live(self.to_bits())
        })
    }

    packed_as_data!();
}

/// Turns the placeholders in a component's values back into references to the scene's objects.
pub(crate) fn recover_scene_references(
    values: &mut SourceValue,
    exists: impl Fn(ObjectId) -> bool,
) {
    values.map_references(|reference| match reference {
        ObjectRef::Live(bits) if bits & PLACEHOLDER_BIT != 0 => {
            let ids = [bits, bits ^ PLACEHOLDER_BIT].map(ObjectId::from_bits);
            ids.into_iter().find(|&id| exists(id)).map_or(ObjectRef::None, ObjectRef::Scene)
        }
        other => other,
    });
}
