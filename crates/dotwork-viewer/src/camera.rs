//! The viewer's own camera, which orbits a point or flies, and the view that a frame is drawn from.

use dotwork::graphics::{Bounds, Camera, Ray};
use dotwork::transform::{LocalToWorld, LocalTransform, math};
use glam::{Mat4, Quat, Vec2, Vec3};

const FIELD_OF_VIEW: f32 = 0.8;
const RADIANS_PER_POINT: f32 = 0.005;

/// A lens at a place, for a picture of some shape.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub(crate) lens: Camera,
    pub(crate) pose: LocalToWorld,
    pub(crate) aspect: f32,
    /// How far ahead the things of interest are. Shadows are sharpest around there.
    pub(crate) distance: f32,
    /// Whether the sky and the grid replace the lens's background.
    pub(crate) shows_sky: bool,
}

impl View {
    /// What one of the game's cameras sees from `pose`.
    pub(crate) fn of_game(lens: Camera, pose: LocalToWorld, aspect: f32) -> Self {
        let to_ground = pose.position().y / -pose.forward().y;
        let distance = if to_ground > 0.0 { to_ground.clamp(5.0, 100.0) } else { 20.0 };
        Self { lens, pose, aspect, distance, shows_sky: false }
    }

    pub(crate) fn view_projection(&self) -> Mat4 {
        self.lens.view_projection(&self.pose, self.aspect)
    }

    /// The line of sight through a point of the picture, from (0, 0) at the top left to (1, 1).
    pub(crate) fn ray(&self, point: Vec2) -> Ray {
        self.lens.viewport_ray(&self.pose, self.aspect, Vec2::new(point.x, 1.0 - point.y))
    }

    /// Where the part of a line that is beyond the near plane shows, in the terms of `ray`.
    pub(crate) fn project_line(&self, ends: [Vec3; 2]) -> Option<[Vec2; 2]> {
        let matrix = self.view_projection();
        let [a, b] = ends.map(|end| matrix * end.extend(1.0));
        let cut = a.lerp(b, a.z / (a.z - b.z));
        let shown = [a, b].map(|end| if end.z < 0.0 { cut } else { end });
        let points = shown.map(|end| Vec2::new(end.x, -end.y) / end.w * 0.5 + 0.5);
        (a.z.max(b.z) > 0.0 && points.iter().all(|point| point.is_finite())).then_some(points)
    }
}

/// A camera that looks at a pivot from some distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FreeCamera {
    pivot: Vec3,
    distance: f32,
    /// The yaw and the pitch.
    angles: Vec2,
}

impl Default for FreeCamera {
    fn default() -> Self {
        Self { pivot: Vec3::ZERO, distance: 12.0, angles: Vec2::new(0.4, 0.55) }
    }
}

impl FreeCamera {
    pub(crate) fn view(&self, aspect: f32) -> View {
        let far = (self.distance * 100.0).max(1000.0);
        View {
            lens: Camera::perspective(FIELD_OF_VIEW, self.distance * 0.02, far),
            pose: LocalTransform::from_position_rotation(self.eye(), self.rotation()).into(),
            aspect,
            distance: self.distance,
            shows_sky: true,
        }
    }

    /// Goes to where `bounds` fill the picture, still facing the same way.
    pub(crate) fn frame(&mut self, bounds: Bounds, aspect: f32) {
        let slope = Vec2::new(aspect, 1.0) * (FIELD_OF_VIEW * 0.5).tan();
        let needed = |corner: Vec3| {
            let seen = self.rotation().inverse() * (corner - bounds.center);
            (seen.truncate().abs() / slope).max_element() - seen.z
        };
        // A small solid thing is easier to read with some room around it.
        let room = (bounds.extents.min_element() * 4.0).min(2.0);
        let distance = corners(bounds).into_iter().map(needed).fold(0.0, f32::max) * 1.02 + room;
        if bounds.center.is_finite() && distance.is_finite() {
            (self.pivot, self.distance) = (bounds.center, distance.max(0.05));
        }
    }

    /// Swings around the pivot to a yaw and a pitch, in radians.
    pub(crate) fn set_angles(&mut self, angles: Vec2) {
        self.orbit((angles - self.angles) / RADIANS_PER_POINT);
    }

    /// Comes to this distance from the pivot.
    pub(crate) fn set_distance(&mut self, distance: f32) {
        self.zoom(self.distance / distance);
    }

    /// Swings around the pivot as the pointer is dragged.
    pub(crate) fn orbit(&mut self, drag: Vec2) {
        self.angles += drag * RADIANS_PER_POINT;
        self.angles.y = self.angles.y.clamp(-1.55, 1.55);
    }

    /// Turns on the spot as the pointer is dragged.
    pub(crate) fn look(&mut self, drag: Vec2) {
        let eye = self.eye();
        self.orbit(drag);
        self.pivot += eye - self.eye();
    }

    /// Slides so that the pivot follows a drag, given in heights of the picture.
    pub(crate) fn pan(&mut self, drag: Vec2) {
        self.fly(Vec3::new(-drag.x, drag.y, 0.0) * 2.0 * (FIELD_OF_VIEW * 0.5).tan());
    }

    /// Moves along its own axes, in multiples of its distance, so that speed suits the scene's size.
    pub(crate) fn fly(&mut self, way: Vec3) {
        self.pivot += self.rotation() * way * self.distance;
    }

    /// Comes nearer to the pivot by `factor`.
    pub(crate) fn zoom(&mut self, factor: f32) {
        self.distance = (self.distance / factor).clamp(0.01, 1e6);
    }

    fn rotation(&self) -> Quat {
        math::euler(Vec3::new(self.angles.y, self.angles.x, 0.0))
    }

    fn eye(&self) -> Vec3 {
        self.pivot - self.rotation() * Vec3::Z * self.distance
    }
}

/// The corners of a box. Bits 0, 1 and 2 of the index choose the side along X, Y and Z.
pub(crate) fn corners(bounds: Bounds) -> [Vec3; 8] {
    let side = |index: usize, bit: usize| if index >> bit & 1 == 0 { -1.0 } else { 1.0 };
    std::array::from_fn(|index| {
        bounds.center + bounds.extents * Vec3::new(side(index, 0), side(index, 1), side(index, 2))
    })
}
