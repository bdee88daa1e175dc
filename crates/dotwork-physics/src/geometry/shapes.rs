//! From a collider's plain description to the shape that parry needs.

use std::collections::BTreeMap;
use std::sync::Arc;

use dotwork_ecs::{Blob, Data};
use dotwork_graphics::Mesh;
use dotwork_storage::BlobId;
use glam::Vec3;
use rapier3d::math::Vector;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::shape::{Shape, SharedShape, Triangle};

use super::{Convert, Place, is_rigid};

/// Tells apart the colliders of one entity.
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ShapeKind {
    Box,
    Sphere,
    Capsule,
    Character,
    Hull,
    Triangles,
}

/// The size and place of a collider.
#[derive(Data, Clone, Copy, PartialEq)]
pub(crate) struct Solid {
    /// A simple shape is a box of these half extents, padded by `radius`. For a mesh this is its
    /// scale, and X is negative if that mirrors it.
    pub half_extents: Vec3,
    pub radius: f32,
    /// Relative to its body, or to the world.
    pub place: Place,
}

impl Solid {
    pub fn is_valid(&self, mesh: Option<&Mesh>) -> bool {
        let Self { half_extents, radius, place } = *self;
        let reach = mesh.map_or(half_extents, |mesh| {
            let bounds = mesh.bounds();
            (bounds.center.abs() + bounds.extents) * half_extents.abs()
        });
        (reach.length_squared() + radius * radius + place.0.length_squared()).is_finite()
            && reach.min_element().min(radius) >= 0.0
            && is_rigid(place)
    }

    /// Whether they differ by no more than the rounding that comes and goes as their body turns.
    pub fn is_nearly(&self, other: &Self) -> bool {
        let slack = (self.half_extents.abs().max_element() + self.radius) * 1e-5;
        let ((position, rotation), theirs) = (self.place, other.place);
        self.half_extents.abs_diff_eq(other.half_extents, slack)
            && (self.radius - other.radius).abs() <= slack
            && position.abs_diff_eq(theirs.0, position.abs().max_element() * 1e-5)
            && [theirs.1, -theirs.1].iter().any(|&it| rotation.abs_diff_eq(it, 1e-5))
    }
}

type MeshKey = (BlobId, ShapeKind, [u32; 3]);

/// The shapes made from meshes. Colliders with the same mesh and scale share one.
#[derive(Default)]
pub(crate) struct MeshShapes(BTreeMap<MeshKey, (Blob<Mesh>, SharedShape)>);

impl MeshShapes {
    /// The shape, unless it is a mesh with nothing to touch.
    pub fn shape(
        &mut self,
        kind: ShapeKind,
        solid: &Solid,
        mesh: Option<&Blob<Mesh>>,
    ) -> Option<SharedShape> {
        let Solid { half_extents: half, radius, .. } = *solid;
        Some(match kind {
            ShapeKind::Box => SharedShape::cuboid(half.x, half.y, half.z),
            ShapeKind::Capsule | ShapeKind::Character if half != Vec3::ZERO => {
                SharedShape::capsule(-half.convert(), half.convert(), radius)
            }
            ShapeKind::Sphere | ShapeKind::Capsule | ShapeKind::Character => {
                SharedShape::ball(radius)
            }
            ShapeKind::Hull | ShapeKind::Triangles => self.mesh_shape(kind, mesh?, half)?,
        })
    }

    fn mesh_shape(
        &mut self,
        kind: ShapeKind,
        mesh: &Blob<Mesh>,
        scale: Vec3,
    ) -> Option<SharedShape> {
        let key = mesh_key(kind, mesh, scale);
        if let Some((_, shape)) = self.0.get(&key).filter(|(known, _)| known == mesh) {
            return Some(shape.clone());
        }
        let scale = Vec3::from_array(key.2.map(f32::from_bits));
        let points = mesh.positions().iter().map(|&point| (point * scale).convert()).collect();
        let shape = match kind {
            ShapeKind::Hull => hull(points)?,
            _ => triangles(points, mesh.indices(), scale.x < 0.0)?,
        };
        self.0.insert(key, (mesh.clone(), shape.clone()));
        Some(shape)
    }

    /// Frees the shape of a collider that has gone, unless another still has it.
    pub fn release(&mut self, kind: ShapeKind, solid: &Solid, mesh: &Blob<Mesh>) {
        let key = mesh_key(kind, mesh, solid.half_extents);
        if self.0.get(&key).is_some_and(|(_, shape)| Arc::strong_count(&shape.0) == 1) {
            self.0.remove(&key);
        }
    }
}

/// A scale that is read from a matrix varies in its last bits with the rotation. Rounding those away
/// lets differently turned copies of a mesh share a shape.
fn mesh_key(kind: ShapeKind, mesh: &Blob<Mesh>, scale: Vec3) -> MeshKey {
    (mesh.id(), kind, scale.to_array().map(|part| part.to_bits().saturating_add(16) & !31))
}

fn triangles(points: Vec<Vector>, indices: &[u32], is_mirrored: bool) -> Option<SharedShape> {
    let has_area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|corner| points[corner as usize]);
        (b - a).cross(c - a).length_squared() > 1e-20
    };
    let faces = indices.as_chunks().0.iter().copied().filter(has_area);
    let faces = faces.map(|[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] }).collect();
    SharedShape::trimesh(points, faces).ok()
}

fn hull(points: Vec<Vector>) -> Option<SharedShape> {
    let bounds = Aabb::from_points(points.first().map(|_| points.iter().copied())?);
    let (size, least_thickness) = (bounds.extents().length(), 1e-4);
    let has_volume = |hull: &SharedShape| {
        hull.mass_properties(1.0).mass() > size * size * size * least_thickness * 0.01
    };
    let attempt = |points: &[Vector]| {
        let (corners, faces) = rapier3d::parry::transformation::try_convex_hull(points).ok()?;
        SharedShape::convex_mesh(corners, &faces).filter(has_volume)
    };
    // A flat mesh has no hull, so each of its points is spread into a tiny tetrahedron.
    let thickened = || {
        let corners = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
        let offsets = corners.map(|it| Vector::from_array(it) * size * least_thickness);
        points.iter().flat_map(|&point| offsets.map(|offset| point + offset)).collect::<Vec<_>>()
    };
    (size > 0.0).then(|| attempt(&points).or_else(|| attempt(&thickened())))?
}

/// A convex part of a shape: one triangle of a mesh, or the whole of anything else.
#[derive(Clone, Copy)]
pub(crate) enum Piece<'a> {
    Whole(&'a dyn Shape),
    Triangle(Triangle),
}

impl Piece<'_> {
    #[inline]
    pub fn shape(&self) -> &dyn Shape {
        match self {
            Self::Whole(shape) => *shape,
            Self::Triangle(triangle) => triangle,
        }
    }
}

/// The piece that [`for_each_piece`] gave this number.
pub(crate) fn piece_of(shape: &dyn Shape, number: u32) -> Piece<'_> {
    shape.as_trimesh().map_or(Piece::Whole(shape), |mesh| Piece::Triangle(mesh.triangle(number)))
}

/// Visits the pieces that may reach into `region`, which is in the shape's own space. A mesh's tree
/// is built from the mesh alone, so the order is the same every time.
#[inline]
pub(crate) fn for_each_piece<'a>(
    shape: &'a dyn Shape,
    region: impl FnOnce() -> Aabb,
    mut visit: impl FnMut(u32, Piece<'a>),
) {
    let Some(mesh) = shape.as_trimesh() else { return visit(0, Piece::Whole(shape)) };
    for number in mesh.bvh().intersect_aabb(&region()) {
        visit(number, Piece::Triangle(mesh.triangle(number)));
    }
}
