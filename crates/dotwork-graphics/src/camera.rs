//! A point of view and its matrices. Unity's counterpart is `Camera`.
//!
//! A camera looks along its +Z axis. Clip space has x and y in −1..=1 with +y up, and depth in
//! 0..=1 from the near plane to the far one, as in wgpu, Direct3D and Metal.

use std::f32::consts::FRAC_PI_3;

use dotwork_macros::Component;
use dotwork_transform::{LocalToWorld, LocalTransform, math};
use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::{Bounds, Ray};

/// A lens. The entity's [`LocalToWorld`] places it, and any scale in that is ignored.
///
/// Methods take `aspect`, the picture's width divided by its height, which only the host knows.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Whether lines of sight are parallel, so that distance does not make things smaller.
    pub orthographic: bool,
    /// The angle from the bottom of a perspective picture to its top, in radians below π.
    pub field_of_view: f32,
    /// Half the height of an orthographic picture, in metres.
    pub orthographic_size: f32,
    /// The distance at which things start to show. It must be above zero in perspective.
    pub near: f32,
    /// The distance at which things stop showing, beyond `near`.
    pub far: f32,
    /// The sRGB colour and opacity behind everything.
    pub background: Vec4,
}

impl Default for Camera {
    /// A perspective of 60°, from 0.3 m to 1,000 m.
    fn default() -> Self {
        Self {
            orthographic: false,
            field_of_view: FRAC_PI_3,
            orthographic_size: 5.0,
            near: 0.3,
            far: 1000.0,
            background: Vec4::new(0.2, 0.3, 0.45, 1.0),
        }
    }
}

impl Camera {
    /// A perspective camera with a vertical field of view in radians.
    pub fn perspective(field_of_view: f32, near: f32, far: f32) -> Self {
        Self { field_of_view, near, far, ..Self::default() }
    }

    /// An orthographic camera that shows `size` metres above and below its axis.
    pub fn orthographic(size: f32, near: f32, far: f32) -> Self {
        Self { orthographic: true, orthographic_size: size, near, far, ..Self::default() }
    }

    /// The matrix from the world to the space of a camera at `pose`.
    pub fn view(pose: &LocalToWorld) -> Mat4 {
        unscaled(pose).to_inverse_matrix()
    }

    /// The matrix from the camera's space to clip space.
    pub fn projection(&self, aspect: f32) -> Mat4 {
        let zoom = self.half_size(aspect).recip();
        let range = self.far - self.near;
        let (depth, w_from_z, w) =
            if self.orthographic { (1.0 / range, 0.0, 1.0) } else { (self.far / range, 1.0, 0.0) };
        Mat4::from_cols(
            Vec4::new(zoom.x, 0.0, 0.0, 0.0),
            Vec4::new(0.0, zoom.y, 0.0, 0.0),
            Vec4::new(0.0, 0.0, depth, w_from_z),
            Vec4::new(0.0, 0.0, -self.near * depth, w),
        )
    }

    /// The matrix from the world to clip space.
    pub fn view_projection(&self, pose: &LocalToWorld, aspect: f32) -> Mat4 {
        math::mul_matrices(&self.projection(aspect), &Self::view(pose))
    }

    /// The line of sight through a point of the picture, starting on the near plane. The bottom
    /// left corner is (0, 0) and the top right (1, 1).
    pub fn viewport_ray(&self, pose: &LocalToWorld, aspect: f32, point: Vec2) -> Ray {
        let offset = (point * 2.0 - 1.0) * self.half_size(aspect);
        let (origin, direction) = if self.orthographic {
            (offset.extend(self.near), Vec3::Z)
        } else {
            (offset.extend(1.0) * self.near, offset.extend(1.0).normalize())
        };
        let pose = unscaled(pose);
        Ray { origin: pose.transform_point(origin), direction: pose.transform_direction(direction) }
    }

    /// The part of the world that the camera shows.
    pub fn frustum(&self, pose: &LocalToWorld, aspect: f32) -> Frustum {
        // Built from the lens, since the far plane is lost to rounding in the projection matrix.
        let half = self.half_size(aspect);
        let (slope, width) =
            if self.orthographic { (Vec2::ZERO, half) } else { (half, Vec2::ZERO) };
        let local = [
            (Vec3::new(1.0, 0.0, slope.x), width.x),
            (Vec3::new(-1.0, 0.0, slope.x), width.x),
            (Vec3::new(0.0, 1.0, slope.y), width.y),
            (Vec3::new(0.0, -1.0, slope.y), width.y),
            (Vec3::Z, -self.near),
            (Vec3::NEG_Z, self.far),
        ];
        let pose = unscaled(pose);
        let planes = local.map(|(inward, offset)| {
            let inward = pose.transform_direction(inward);
            (inward, offset - inward.dot(pose.position))
        });
        Frustum { planes }
    }

    /// Half the picture's width and height, at a distance of one metre.
    fn half_size(&self, aspect: f32) -> Vec2 {
        let (sin, cos) = math::sin_cos(self.field_of_view * 0.5);
        let height = if self.orthographic { self.orthographic_size } else { sin / cos };
        Vec2::new(height * aspect, height)
    }
}

fn unscaled(pose: &LocalToWorld) -> LocalTransform {
    LocalTransform::from_position_rotation(pose.position(), pose.rotation())
}

/// The volume that a camera shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frustum {
    /// A point is inside if `inward.dot(point) + offset` is not negative for any of these.
    planes: [(Vec3, f32); 6],
}

impl Frustum {
    /// Whether `point` is in view.
    pub fn contains(&self, point: Vec3) -> bool {
        self.intersects(&Bounds { center: point, extents: Vec3::ZERO })
    }

    /// Whether some of `bounds` may be in view. A box just outside an edge can pass too, but one
    /// that is in view never fails.
    #[inline]
    pub fn intersects(&self, bounds: &Bounds) -> bool {
        self.planes.iter().all(|(inward, offset)| {
            inward.dot(bounds.center) + inward.abs().dot(bounds.extents) + offset >= 0.0
        })
    }
}
