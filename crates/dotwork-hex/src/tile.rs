//! The mesh of one hexagon.

use dotwork_graphics::Mesh;
use glam::{IVec2, Vec3};

use crate::error::{require, require_height, require_radius};
use crate::faces::{Faces, level_uv};
use crate::{HexError, HexGrid, Orientation};

/// The shape of one hexagonal tile, centred on the Y axis and standing on the XZ plane.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HexTile {
    /// Which way it faces.
    pub orientation: Orientation,
    /// The distance from its middle to the corners of its hole, or 0 for no hole.
    pub inner_radius: f32,
    /// The distance from its middle to its corners.
    pub outer_radius: f32,
    /// The height of its top. At 0 the top is all there is; above 0 the mesh is closed.
    pub height: f32,
}

impl HexTile {
    /// A tile with these measures, in metres.
    pub const fn new(
        orientation: Orientation,
        inner_radius: f32,
        outer_radius: f32,
        height: f32,
    ) -> Self {
        Self { orientation, inner_radius, outer_radius, height }
    }

    /// Builds the mesh, with flat normals and UVs.
    ///
    /// # Errors
    /// A measure is negative, not a number, or too small or large for triangles to have an area;
    /// or the hole is as large as the tile.
    pub fn mesh(&self) -> Result<Mesh, HexError> {
        self.check()?;
        let rim = |radius: f32| HexGrid::new(self.orientation, radius).corners(IVec2::ZERO);
        let (outer, has_hole) = (rim(self.outer_radius), self.inner_radius > 0.0);
        let inner = has_hole.then(|| rim(self.inner_radius));

        let mut faces = Faces::default();
        self.cap(&mut faces, outer, inner, Vec3::Y);
        if self.height > 0.0 {
            self.cap(&mut faces, outer, inner, Vec3::NEG_Y);
            for (side, next) in sides() {
                faces.wall(outer[side], outer[next], 0.0, self.height);
                if let Some(inner) = inner {
                    faces.wall(inner[next], inner[side], 0.0, self.height);
                }
            }
        }
        Ok(faces.finish())
    }

    fn check(&self) -> Result<(), HexError> {
        require_radius("outer_radius", self.outer_radius)?;
        require_height("height", self.height)?;
        let share = self.inner_radius / self.outer_radius;
        let holds = share == 0.0 || (0.0001..=0.9999).contains(&share);
        require(
            holds,
            "inner_radius",
            self.inner_radius,
            "0, or clearly between 0 and `outer_radius`",
        )
    }

    /// Adds the top or the bottom.
    fn cap(&self, faces: &mut Faces, outer: [Vec3; 6], inner: Option<[Vec3; 6]>, normal: Vec3) {
        match inner {
            None => self.level_face(faces, outer, normal),
            Some(inner) => sides().for_each(|(side, next)| {
                let corners = [inner[side], outer[side], outer[next], inner[next]];
                self.level_face(faces, corners, normal);
            }),
        }
    }

    fn level_face<const N: usize>(&self, faces: &mut Faces, mut corners: [Vec3; N], normal: Vec3) {
        if normal.y > 0.0 {
            corners = corners.map(|corner| corner.with_y(self.height));
        } else {
            corners.reverse();
        }
        faces.polygon(corners, normal, corners.map(|corner| level_uv(corner, self.outer_radius)));
    }
}

/// The two corners of each side.
pub(crate) fn sides() -> impl Iterator<Item = (usize, usize)> {
    (0..6).map(|side| (side, (side + 1) % 6))
}
