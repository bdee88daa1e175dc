//! Vectors and rotations as fields: a list of components, or a table of some of x, y, z and w.

use glam::{IVec2, IVec3, Quat, UVec2, UVec3, Vec2, Vec3, Vec4};

use super::Numeric;
use super::packed::packed_as_data;
use crate::{
    AuthoringField, FieldInfo, FieldKind, Reader, SourceError, SourceValue, euler_from_rotation,
    pose, rotation_from_euler,
};

/// The fields that name a vector's or a colour's components.
pub(super) const fn component_names([a, b, c, d]: [&'static str; 4]) -> [FieldInfo; 4] {
    let field = FieldInfo::new::<f32>;
    [field(a), field(b), field(c), field(d)]
}

const AXES: [FieldInfo; 4] = component_names(["x", "y", "z", "w"]);

impl Reader<'_> {
    /// Reads a full list of `parts`, or a table of some of them by their `names`.
    pub(super) fn components<T: AuthoringField>(
        &mut self,
        value: &SourceValue,
        names: &[FieldInfo; 4],
        parts: &mut [T],
    ) -> Result<(), SourceError> {
        match (value.as_list(), value.as_table()) {
            (Some(items), _) if items.len() == parts.len() => self.elements(items, parts),
            (_, Some(entries)) => {
                self.entries(entries, &names[..parts.len()], &mut |index, value, reader| {
                    parts[index].read(value, reader)
                })
            }
            _ => Err(self.mismatch(value, &format!("a list of {} numbers", parts.len()))),
        }
    }
}

macro_rules! vectors {
    ($($vector:ident: $kind:ident($length:literal)),*) => {$(
        impl Numeric for $vector {}

        impl AuthoringField for $vector {
            fn kind() -> FieldKind {
                FieldKind::$kind($length)
            }

            fn initial() -> Self {
                Self::ZERO
            }

            fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
                let mut parts = self.to_array();
                reader.components(value, &AXES, &mut parts)?;
                *self = Self::from_array(parts);
                Ok(())
            }

            fn to_value(&self) -> SourceValue {
                (*self).into()
            }

            packed_as_data!();
        }
    )*};
}

vectors! {
    Vec2: Vector(2), Vec3: Vector(3), Vec4: Vector(4),
    IVec2: IntegerVector(2), IVec3: IntegerVector(3),
    UVec2: IntegerVector(2), UVec3: IntegerVector(3)
}

/// Three numbers are Euler angles in degrees, and four are a quaternion.
impl AuthoringField for Quat {
    fn kind() -> FieldKind {
        FieldKind::Rotation
    }

    fn initial() -> Self {
        Self::IDENTITY
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        let length = value.as_list().map(<[SourceValue]>::len);
        if length == Some(4) || value.get("w").is_some() {
            let mut parts = self.to_array();
            reader.components(value, &AXES, &mut parts)?;
            let given = Self::from_array(parts);
            *self = if reader.is_copying { given } else { pose::normalized(given)? };
        } else if length == Some(3) || value.as_table().is_some() {
            let mut degrees = euler_from_rotation(*self);
            degrees.read(value, reader)?;
            *self = pose::normalized(rotation_from_euler(degrees))?;
        } else {
            let expected = "three Euler angles in degrees, or the four numbers of a quaternion";
            return Err(reader.mismatch(value, expected));
        }
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        (*self).into()
    }

    packed_as_data!();
}
