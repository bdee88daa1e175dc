//! The built-in meshes. Unity's counterpart is `PrimitiveType`.
//!
//! Vertices that meet at a seam or an edge have exactly equal positions, so the solids are closed.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::fmt;

use dotwork_transform::math;
use glam::{Vec2, Vec3};

use crate::Mesh;

/// The sides of a round shape.
const SEGMENTS: u32 = 24;

/// The bands from a pole to the equator.
const BANDS: u32 = 8;

const RADIUS: f32 = 0.5;

/// A built-in mesh, centred on the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PrimitiveShape {
    /// A cube of side 1.
    #[default]
    Cube,
    /// A sphere of diameter 1.
    Sphere,
    /// An upright cylinder of height 2 and diameter 1.
    Cylinder,
    /// An upright capsule of height 2, with its caps, and diameter 1.
    Capsule,
    /// A level square of side 10 that faces up, in 10 × 10 cells.
    Plane,
    /// An upright square of side 1 that faces −Z.
    Quad,
}

impl PrimitiveShape {
    /// Every shape.
    pub const ALL: &[Self] =
        &[Self::Cube, Self::Sphere, Self::Cylinder, Self::Capsule, Self::Plane, Self::Quad];

    /// The name in scene files, such as `cube`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cube => "cube",
            Self::Sphere => "sphere",
            Self::Cylinder => "cylinder",
            Self::Capsule => "capsule",
            Self::Plane => "plane",
            Self::Quad => "quad",
        }
    }

    /// The shape with this name, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|shape| shape.name().eq_ignore_ascii_case(name))
    }

    /// Builds the mesh.
    pub fn mesh(self) -> Mesh {
        let mut surface = ShapeBuilder::default();
        match self {
            Self::Cube => {
                for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
                    surface.square(normal * 0.5, normal, 1.0, 1);
                }
            }
            Self::Sphere => surface.capsule(0.0),
            Self::Cylinder => surface.cylinder(),
            Self::Capsule => surface.capsule(0.5),
            Self::Plane => surface.square(Vec3::ZERO, Vec3::Y, 10.0, 10),
            Self::Quad => surface.square(Vec3::ZERO, Vec3::NEG_Z, 1.0, 1),
        }
        let mesh = Mesh::builder(surface.positions, surface.indices);
        mesh.normals(surface.normals).uvs(surface.uvs).build().expect("built-in shapes are valid")
    }
}

impl fmt::Display for PrimitiveShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A circle about the Y axis, as one step of a shape's outline.
#[derive(Clone, Copy)]
struct Ring {
    /// The radius, and the height above the origin.
    place: Vec2,
    /// The normal's outward and upward parts.
    normal: Vec2,
}

#[derive(Default)]
struct ShapeBuilder {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    indices: Vec<u32>,
}

impl ShapeBuilder {
    /// Adds a sheet of cells. Seen from its front, columns run rightwards and rows upwards.
    /// `vertex` gives the position, normal and UV at a column and row.
    fn sheet(&mut self, columns: u32, rows: u32, vertex: impl Fn(u32, u32) -> (Vec3, Vec3, Vec2)) {
        let first = self.positions.len() as u32;
        for row in 0..=rows {
            for column in 0..=columns {
                let (position, normal, uv) = vertex(column, row);
                self.positions.push(position);
                self.normals.push(normal);
                self.uvs.push(uv);
            }
        }
        for row in 0..rows {
            for column in 0..columns {
                let low = first + row * (columns + 1) + column;
                let high = low + columns + 1;
                self.triangle([low, high, high + 1]);
                self.triangle([low, high + 1, low + 1]);
            }
        }
    }

    /// Adds a triangle, unless two of its corners meet, as they do at a pole.
    fn triangle(&mut self, corners: [u32; 3]) {
        let [a, b, c] = corners.map(|index| self.positions[index as usize]);
        if a != b && b != c && c != a {
            self.indices.extend(corners);
        }
    }

    /// Adds a square that faces along an axis.
    fn square(&mut self, center: Vec3, normal: Vec3, side: f32, cells: u32) {
        let up = if normal.y == 0.0 { Vec3::Y } else { Vec3::Z };
        let right = normal.cross(up);
        self.sheet(cells, cells, |column, row| {
            let cell = Vec2::new(column as f32, row as f32);
            let offset = cell * (side / cells as f32) - side * 0.5;
            (center + right * offset.x + up * offset.y, normal, cell / cells as f32)
        });
    }

    /// Sweeps an outline about the Y axis. `uv` takes the share of the sweep, the ring's number
    /// and the position.
    fn sweep(&mut self, outline: &[Ring], uv: impl Fn(f32, u32, Vec3) -> Vec2) {
        self.sheet(SEGMENTS, outline.len() as u32 - 1, |column, row| {
            let (sin, cos) = math::sin_cos((column % SEGMENTS) as f32 / SEGMENTS as f32 * TAU);
            let swing = |flat: Vec2| Vec3::new(-sin * flat.x, flat.y, cos * flat.x);
            let ring = outline[row as usize];
            let position = swing(ring.place);
            (position, swing(ring.normal), uv(column as f32 / SEGMENTS as f32, row, position))
        });
    }

    fn cylinder(&mut self) {
        let ring = |radius, height, normal| Ring { place: Vec2::new(radius, height), normal };
        let wall = [ring(RADIUS, -1.0, Vec2::X), ring(RADIUS, 1.0, Vec2::X)];
        self.sweep(&wall, |around, ring, _| Vec2::new(around, ring as f32));
        let bottom = [ring(0.0, -1.0, Vec2::NEG_Y), ring(RADIUS, -1.0, Vec2::NEG_Y)];
        let top = [ring(RADIUS, 1.0, Vec2::Y), ring(0.0, 1.0, Vec2::Y)];
        for cap in [bottom, top] {
            self.sweep(&cap, |_, _, point| Vec2::new(point.x * point.y, point.z) + RADIUS);
        }
    }

    /// Two half spheres whose centres are `reach` above and below the origin, joined by a wall.
    fn capsule(&mut self, reach: f32) {
        let ring = |band: u32, side: f32| {
            let (sin, cos) = math::sin_cos(band as f32 / BANDS as f32 * FRAC_PI_2);
            let normal = Vec2::new(sin, cos.max(0.0) * side);
            Ring { place: normal * RADIUS + Vec2::Y * reach * side, normal }
        };
        let lower = (0..=BANDS).map(|band| ring(band, -1.0));
        // A sphere's halves share the equator.
        let upper = (0..=BANDS).rev().skip(usize::from(reach == 0.0)).map(|band| ring(band, 1.0));
        let outline: Vec<Ring> = lower.chain(upper).collect();

        let mut travelled = vec![0.0];
        for pair in outline.windows(2) {
            travelled.push(travelled[travelled.len() - 1] + pair[0].place.distance(pair[1].place));
        }
        let length = travelled[travelled.len() - 1];
        self.sweep(&outline, |around, ring, _| {
            Vec2::new(around, travelled[ring as usize] / length)
        });
    }
}
