//! Moves one convex shape in a straight line until it meets another.

use rapier3d::math::{Pose, Vector};
use rapier3d::parry::query::ShapeCastOptions;
use rapier3d::parry::query::details::cast_shapes_support_map_support_map;
use rapier3d::parry::shape::{Shape, SupportMap};

/// How much of a moving shape takes part in a sweep.
#[derive(Clone, Copy)]
pub(crate) enum Inset {
    /// All of it.
    None,
    /// All but its outermost centimetre. A resting body overlaps the floor a little, and must not
    /// hit the edge of the next tile.
    Skin,
    /// Only its middle, for a shape that already overlaps what it is swept against.
    Core,
}

/// A shape scaled along its own axes about the middle of its bounds.
struct Shrunk<'a> {
    shape: &'a dyn SupportMap,
    center: Vector,
    factors: Vector,
}

impl SupportMap for Shrunk<'_> {
    fn local_support_point(&self, direction: Vector) -> Vector {
        let furthest = self.shape.local_support_point(direction * self.factors);
        self.center + (furthest - self.center) * self.factors
    }
}

/// The fraction of `travel` after which `mover` meets `target`, which is 0 if they overlap at the
/// start. Its pose and its travel are in the target's space.
pub(crate) fn sweep(
    target: &dyn Shape,
    mover: &dyn Shape,
    pose: &Pose,
    travel: Vector,
    inset: Inset,
) -> Option<f32> {
    let bounds = mover.compute_local_aabb();
    let factors = match inset {
        Inset::None => Vector::ONE,
        Inset::Skin => 1.0 - 0.01 / bounds.half_extents().max(Vector::splat(0.05)),
        Inset::Core => Vector::splat(0.25),
    };
    let mover = Shrunk { shape: mover.as_support_map()?, center: bounds.center(), factors };
    let options = ShapeCastOptions {
        compute_impact_geometry_on_penetration: false,
        ..ShapeCastOptions::with_max_time_of_impact(1.0)
    };
    let hit = cast_shapes_support_map_support_map(
        pose,
        travel,
        target.as_support_map()?,
        &mover,
        options,
    );
    hit.map(|hit| hit.time_of_impact)
}
