//! Axis-aligned boxes. Unity's counterpart is `AABB`.

use dotwork_macros::Component;
use dotwork_transform::LocalToWorld;
use glam::Vec3;

use crate::Ray;

/// A box whose sides follow the axes.
///
/// As a component it is in the entity's local space, and stands in for the bounds of its mesh.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The middle of the box.
    pub center: Vec3,
    /// Half the size along each axis, never negative.
    pub extents: Vec3,
}

impl Bounds {
    /// The box between two opposite corners.
    pub fn from_corners(a: Vec3, b: Vec3) -> Self {
        let (a, b) = (a * 0.5, b * 0.5);
        Self { center: a + b, extents: (a - b).abs() }
    }

    /// The smallest box around `points`, or `None` if there are none.
    pub fn from_points(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let corners = points.into_iter().map(|point| (point, point));
        let (min, max) = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        Some(Self::from_corners(min, max))
    }

    /// The corner with the lowest coordinates.
    pub fn min(&self) -> Vec3 {
        self.center - self.extents
    }

    /// The corner with the highest coordinates.
    pub fn max(&self) -> Vec3 {
        self.center + self.extents
    }

    /// The length of the sides.
    pub fn size(&self) -> Vec3 {
        self.extents * 2.0
    }

    /// Whether `point` is inside the box or on its surface.
    pub fn contains(&self, point: Vec3) -> bool {
        (point - self.center).abs().cmple(self.extents).all()
    }

    /// Whether the boxes overlap or touch.
    pub fn intersects(&self, other: &Self) -> bool {
        (other.center - self.center).abs().cmple(self.extents + other.extents).all()
    }

    /// The smallest box around both.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self::from_corners(self.min().min(other.min()), self.max().max(other.max()))
    }

    /// The smallest box in the world around this box in an entity's local space.
    #[inline]
    #[must_use]
    pub fn transformed(&self, world: &LocalToWorld) -> Self {
        Self {
            center: world.transform_point(self.center),
            extents: LocalToWorld(world.0.abs()).transform_vector(self.extents),
        }
    }

    /// How far along `ray` it first meets the box: zero from inside, `None` if it misses.
    pub fn hit_distance(&self, ray: &Ray) -> Option<f32> {
        let (mut enter, mut leave) = (0.0_f32, f32::INFINITY);
        let (low, high) = (self.min() - ray.origin, self.max() - ray.origin);
        for axis in 0..3 {
            let pace = ray.direction[axis];
            if pace != 0.0 {
                let (a, b) = (low[axis] / pace, high[axis] / pace);
                (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
            } else if low[axis] > 0.0 || high[axis] < 0.0 {
                return None;
            }
        }
        (enter <= leave).then_some(enter)
    }
}
