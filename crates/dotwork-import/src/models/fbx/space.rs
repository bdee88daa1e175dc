//! Brings a file's lengths and axes into ours.
//!
//! The unit multiplies vertices and positions, but never scales. If the file's up is not +Y, the
//! top-level nodes are turned, and everything below them is left as it is. Last, X is negated.

use std::f64::consts::FRAC_1_SQRT_2;

use dotwork_animation::JointPose;
use dotwork_authoring::SourceError;
use dotwork_transform::math;
use glam::{Mat4, Quat, Vec3};
use ufbx::CoordinateAxis;

use super::parse::damaged;
use crate::models::handedness::{mirror_matrix, mirror_rotation, mirror_vector};
use crate::unity::ModelSettings;

pub(super) struct FbxSpace {
    /// Metres for each of the file's units.
    pub unit: f64,
    /// The turn that takes the file's up to +Y.
    upright: ufbx::Quat,
    /// Whether every node's own axes are turned too, so that none needs a rotation to stand up.
    is_baked: bool,
}

impl FbxSpace {
    pub fn new(
        scene: &ufbx::Scene,
        settings: &ModelSettings,
        is_obj: bool,
    ) -> Result<Self, SourceError> {
        let of_file = settings.use_file_scale && !is_obj;
        let unit = settings.scale * if of_file { scene.settings.unit_meters } else { 1.0 };
        if !(unit as f32).is_normal() {
            return Err(damaged(format!("its unit of length is {unit} metres")));
        }
        const H: f64 = FRAC_1_SQRT_2;
        let [x, y, z, w] = match scene.settings.axes.up {
            CoordinateAxis::PositiveZ => [-H, 0.0, 0.0, H],
            CoordinateAxis::NegativeZ => [H, 0.0, 0.0, H],
            CoordinateAxis::PositiveX => [0.0, 0.0, H, H],
            CoordinateAxis::NegativeX => [0.0, 0.0, -H, H],
            CoordinateAxis::NegativeY => [1.0, 0.0, 0.0, 0.0],
            CoordinateAxis::PositiveY | CoordinateAxis::Unknown => [0.0, 0.0, 0.0, 1.0],
        };
        Ok(Self { unit, upright: ufbx::Quat { x, y, z, w }, is_baked: settings.bake_axes })
    }

    pub fn rest_pose(&self, node: &ufbx::Node) -> JointPose {
        let ufbx::Transform { translation, rotation, scale } = node.local_transform;
        JointPose {
            position: self.position(node, translation),
            rotation: self.rotation(node, rotation),
            scale: self.scale(node, scale),
        }
    }

    pub fn position(&self, node: &ufbx::Node, position: ufbx::Vec3) -> Vec3 {
        self.convert(position, self.unit, self.has_turned_parent(node))
    }

    pub fn rotation(&self, node: &ufbx::Node, mut rotation: ufbx::Quat) -> Quat {
        if self.has_turned_parent(node) {
            rotation = ufbx::quat_mul(self.upright, rotation);
        }
        if self.has_turned_axes(node) {
            let ufbx::Quat { x, y, z, w } = self.upright;
            rotation = ufbx::quat_mul(rotation, ufbx::Quat { x, y, z, w: -w });
        }
        let ufbx::Quat { x, y, z, w } = rotation;
        let rotation = Quat::from_array([x, y, z, w].map(|part| part as f32));
        // What is not finite is left so, for the skeleton or the clip to refuse.
        mirror_rotation(if rotation.is_finite() {
            math::normalize_rotation(rotation)
        } else {
            rotation
        })
    }

    pub fn scale(&self, node: &ufbx::Node, scale: ufbx::Vec3) -> Vec3 {
        let scale = Vec3::new(scale.x as f32, scale.y as f32, scale.z as f32);
        match self.has_turned_axes(node) && self.upright.w != 0.0 {
            true if self.upright.x != 0.0 => Vec3::new(scale.x, scale.z, scale.y),
            true if self.upright.z != 0.0 => Vec3::new(scale.y, scale.x, scale.z),
            _ => scale,
        }
    }

    /// A vertex, from the space of its node.
    pub fn point(&self, point: ufbx::Vec3) -> Vec3 {
        self.convert(point, self.unit, self.is_baked)
    }

    /// A normal, from the space of its node.
    pub fn direction(&self, direction: ufbx::Vec3) -> Vec3 {
        self.convert(direction, 1.0, self.is_baked)
    }

    /// A matrix from one node's space to another's.
    pub fn matrix(&self, matrix: &ufbx::Matrix) -> Mat4 {
        let mut m = *matrix;
        if self.is_baked {
            let pose = ufbx::Transform { rotation: self.upright, ..ufbx::identity_transform() };
            let turn = ufbx::transform_to_matrix(&pose);
            m = ufbx::matrix_mul(&ufbx::matrix_mul(&turn, &m), &ufbx::matrix_invert(&turn));
        }
        let columns = [
            [m.m00, m.m10, m.m20, 0.0],
            [m.m01, m.m11, m.m21, 0.0],
            [m.m02, m.m12, m.m22, 0.0],
            [m.m03 * self.unit, m.m13 * self.unit, m.m23 * self.unit, 1.0],
        ];
        mirror_matrix(Mat4::from_cols_array_2d(&columns.map(|it| it.map(|part| part as f32))))
    }

    fn has_turned_parent(&self, node: &ufbx::Node) -> bool {
        node.parent.as_ref().is_none_or(|parent| parent.is_root || self.has_turned_axes(parent))
    }

    /// Cameras and lights keep their axes, so that they still face +Z.
    fn has_turned_axes(&self, node: &ufbx::Node) -> bool {
        self.is_baked && node.camera.is_none() && node.light.is_none()
    }

    fn convert(&self, vector: ufbx::Vec3, factor: f64, is_turned: bool) -> Vec3 {
        let ufbx::Vec3 { x, y, z } = match is_turned && self.upright.w != 1.0 {
            true => ufbx::quat_rotate_vec3(self.upright, vector),
            false => vector,
        };
        mirror_vector(Vec3::from_array([x, y, z].map(|part| (part * factor) as f32)))
    }
}
