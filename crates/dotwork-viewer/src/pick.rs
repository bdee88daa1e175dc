//! Where drawn entities are: what a click hits, and the boxes that the camera frames.

use std::borrow::Cow;

use dotwork::animation::SkinMatrix;
use dotwork::ecs::{Buffer, Entity, Shared, World};
use dotwork::graphics::{Bounds, Mesh, Ray};
use dotwork::transform::{Hierarchy, LocalToWorld};
use glam::Vec3;

use crate::render::Drawn;

type Skin<'a> = Option<&'a Buffer<SkinMatrix>>;

/// The mesh's vertices as its joints pose them, and the box around them.
fn posed<'a>(mesh: &'a Mesh, skin: Skin<'_>) -> (Cow<'a, [Vec3]>, Bounds) {
    let (Some(skin), Some(joints), Some(weights)) = (skin, mesh.joints(), mesh.weights()) else {
        return (mesh.positions().into(), mesh.bounds());
    };
    let moved = |(vertex, &position): (usize, &Vec3)| {
        SkinMatrix::blend(skin, joints[vertex], weights[vertex]).transform_point(position)
    };
    let positions: Vec<Vec3> = mesh.positions().iter().enumerate().map(moved).collect();
    let bounds = Bounds::from_points(positions.iter().copied()).unwrap_or_default();
    (positions.into(), bounds)
}

/// The entity whose triangles `ray` meets first, from a side that is drawn.
pub(crate) fn pick(world: &mut World, ray: Ray) -> Option<Entity> {
    let (mut nearest, mut picked) = (f32::INFINITY, None);
    let mut drawn = world.query::<(Entity, Drawn<'_>)>();
    drawn.for_each(|(entity, (pose, material, Shared(mesh), skin))| {
        let (positions, bounds) = posed(&mesh.0, skin);
        if !bounds.transformed(pose).hit_distance(&ray).is_some_and(|entry| entry < nearest) {
            return;
        }
        // In the mesh's space the direction is not of unit length, but distances stay the world's.
        let inverse = pose.0.inverse();
        let (origin, direction) =
            (inverse.transform_point3(ray.origin), inverse.transform_vector3(ray.direction));
        for corners in mesh.0.indices().as_chunks::<3>().0 {
            let corners = corners.map(|index| positions[index as usize]);
            let hit = hit_triangle(origin, direction, corners, material.double_sided);
            if let Some(distance) = hit.filter(|&distance| distance < nearest) {
                (nearest, picked) = (distance, Some(entity));
            }
        }
    });
    picked
}

/// Möller and Trumbore's test.
fn hit_triangle(
    origin: Vec3,
    direction: Vec3,
    [a, b, c]: [Vec3; 3],
    from_behind: bool,
) -> Option<f32> {
    let (across, offset) = (direction.cross(c - a), origin - a);
    let (facing, along) = ((b - a).dot(across), offset.cross(b - a));
    let (u, v) = (offset.dot(across) / facing, direction.dot(along) / facing);
    let distance = (c - a).dot(along) / facing;
    let is_inside = u >= 0.0 && v >= 0.0 && u + v <= 1.0;
    (is_inside && distance >= 0.0 && (facing > 0.0 || from_behind)).then_some(distance)
}

/// The box around an entity's mesh in its own space, and its pose.
pub(crate) fn local_bounds(world: &mut World, entity: Entity) -> Option<(Bounds, LocalToWorld)> {
    let (&pose, _, Shared(mesh), skin) = world.lookup::<Drawn<'_>>().try_get(entity)?;
    Some((posed(&mesh.0, skin).1, pose))
}

/// The box in the world around an entity and its descendants, or around its place if none is drawn.
pub(crate) fn bounds_of(world: &mut World, entity: Entity) -> Option<Bounds> {
    let family: Vec<Entity> = [entity].into_iter().chain(world.descendants(entity)).collect();
    let boxes = family.into_iter().filter_map(|member| local_bounds(world, member));
    boxes.map(|(bounds, pose)| bounds.transformed(&pose)).reduce(|a, b| a.union(&b)).or_else(|| {
        Some(Bounds {
            center: world.get::<LocalToWorld>(entity).ok()?.position(),
            extents: Vec3::ONE,
        })
    })
}

/// The box around everything that is drawn.
pub(crate) fn bounds_of_all(world: &mut World) -> Option<Bounds> {
    let drawn = world.query::<Drawn<'_>>();
    let boxes =
        drawn.iter().map(|(pose, _, Shared(mesh), skin)| posed(&mesh.0, skin).1.transformed(pose));
    boxes
        .filter(|bounds| bounds.size().is_finite() && bounds.center.is_finite())
        .reduce(|a, b| a.union(&b))
}
