//! Shapes and the questions asked of them, on top of parry. Nothing here knows about entities.
//!
//! Rotations are worked out with parry's own maths types, which use no SIMD and no platform library
//! and so give the same bits everywhere. Parry has no handedness, so space needs no conversion.

mod convert;
mod shapes;
mod sweep;
mod tree;

use glam::{Quat, Vec3};
use rapier3d::math::Vector;
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};

pub(crate) use self::convert::Convert;
pub(crate) use self::shapes::{MeshShapes, Piece, ShapeKind, Solid, for_each_piece, piece_of};
pub(crate) use self::sweep::{Inset, sweep};
pub(crate) use self::tree::{Surroundings, Tree};

/// Solid colliders are in contact when they are closer than this, in metres.
pub(crate) const CONTACT_MARGIN: f32 = 0.02;

/// A position and a rotation, as they are saved.
pub(crate) type Place = (Vec3, Quat);

pub(crate) fn is_rigid((position, rotation): Place) -> bool {
    position.is_finite() && (rotation.length_squared() - 1.0).abs() < 1e-3
}

/// Turns each −0 into 0. Places that compare equal then have the same bits, so it cannot matter
/// which of two equal ones a cache has kept.
pub(crate) fn canonical((position, rotation): Place) -> Place {
    (position + 0.0, Quat::from_array(rotation.to_array().map(|part| part + 0.0)))
}

/// The box that `bounds` passes through when it moves by `travel`.
pub(crate) fn swept(bounds: Aabb, travel: Vector) -> Aabb {
    bounds.merged(&Aabb::new(bounds.mins + travel, bounds.maxs + travel))
}
