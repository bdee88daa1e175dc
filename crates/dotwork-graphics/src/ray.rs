//! A half-line, such as the one under the mouse pointer.

use glam::Vec3;

/// A half-line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Where it heads, a unit vector.
    pub direction: Vec3,
}

impl Ray {
    /// The point at `distance` from the origin.
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }
}
