//! Collects the flat faces that tiles and terrain are made of.

use dotwork_graphics::Mesh;
use glam::{Vec2, Vec3, Vec4};

/// A mesh under construction. Faces share no vertices, so that each is lit flat.
#[derive(Default)]
pub(crate) struct Faces {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colors: Vec<Vec4>,
    indices: Vec<u32>,
}

impl Faces {
    /// Adds a convex face. Its corners run anticlockwise as seen from its front, which is the order
    /// of a grid's corners from above.
    pub(crate) fn polygon<const N: usize>(
        &mut self,
        corners: [Vec3; N],
        normal: Vec3,
        uvs: [Vec2; N],
    ) {
        let first = self.positions.len() as u32;
        self.positions.extend(corners);
        self.normals.extend([normal; N]);
        self.uvs.extend(uvs);
        self.indices.extend((first + 2..first + N as u32).flat_map(|last| [first, last, last - 1]));
    }

    /// Adds an upright face on the line between two points, facing right as one walks along it.
    pub(crate) fn wall(&mut self, from: Vec3, to: Vec3, bottom: f32, top: f32) {
        let normal = Vec3::new(to.z - from.z, 0.0, from.x - to.x);
        let corners = [from.with_y(bottom), to.with_y(bottom), to.with_y(top), from.with_y(top)];
        self.polygon(corners, normal, [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y]);
    }

    /// Colours the faces that have been added since the last call.
    pub(crate) fn paint(&mut self, color: Vec4) {
        self.colors.resize(self.positions.len(), color);
    }

    /// The mesh. The caller has checked the settings that the faces came from.
    pub(crate) fn finish(self) -> Mesh {
        let mut builder = Mesh::builder(self.positions, self.indices);
        if !self.colors.is_empty() {
            builder = builder.colors(self.colors);
        }
        let built = builder.normals(self.normals).uvs(self.uvs).build();
        built.expect("settings in range give finite faces")
    }
}

/// The texture coordinate of a point on a level face, for a texture that covers a circle of
/// `radius` around the origin.
pub(crate) fn level_uv(point: Vec3, radius: f32) -> Vec2 {
    Vec2::new(point.x, point.z) / (2.0 * radius) + 0.5
}
