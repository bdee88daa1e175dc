//! Where drawn entities are: what a click hits, and the boxes that the camera frames.

use std::borrow::Cow;

use dotwork::animation::SkinMatrix;
use dotwork::ecs::{Entity, World};
use dotwork::graphics::{Bounds, Ray, Surface};
use dotwork::transform::{Hierarchy, LocalToWorld};
use glam::Vec3;

use crate::mirror::{DrawInstance, DrawMirror};

/// The mesh's vertices as its joints pose them.
fn posed<'a>(&DrawInstance { mesh, joints: skin, .. }: &DrawInstance<'a>) -> Cow<'a, [Vec3]> {
    let (Some(joints), Some(weights), false) = (mesh.joints(), mesh.weights(), skin.is_empty())
    else {
        return mesh.positions().into();
    };
    let moved = |(vertex, &position): (usize, &Vec3)| {
        SkinMatrix::blend(skin, joints[vertex], weights[vertex]).transform_point(position)
    };
    mesh.positions().iter().enumerate().map(moved).collect()
}

/// The smallest box around an instance, in its own space.
pub(crate) fn local_bounds(instance: &DrawInstance<'_>) -> Bounds {
    match instance.joints {
        [] => instance.mesh.bounds(),
        _ => Bounds::from_points(posed(instance).iter().copied()).unwrap_or_default(),
    }
}

/// The entity whose triangles `ray` meets first, from a side that is drawn.
pub(crate) fn pick(mirror: &DrawMirror, ray: Ray) -> Option<Entity> {
    let (mut nearest, mut picked) = (f32::INFINITY, None);
    for batch in mirror.batches() {
        let runs = batch.runs(|bounds| bounds.hit_distance(&ray).is_some());
        for instance in runs.into_iter().flatten().map(|row| batch.instance(row)) {
            if instance.bounds().hit_distance(&ray).is_some_and(|entry| entry < nearest)
                && let Some(distance) = hit_mesh(&instance, ray).filter(|&it| it < nearest)
            {
                (nearest, picked) = (distance, Some(instance.entity));
            }
        }
    }
    picked
}

fn hit_mesh(instance: &DrawInstance<'_>, ray: Ray) -> Option<f32> {
    // In the mesh's space the direction is not of unit length, but distances stay the world's.
    let (inverse, positions) = (instance.pose.0.inverse(), &posed(instance));
    let (origin, direction) =
        (inverse.transform_point3(ray.origin), inverse.transform_vector3(ray.direction));
    let plain = [Surface::default()];
    let surfaces: &[Surface] = instance.surfaces.map_or(&plain, |surfaces| surfaces);
    let hits = surfaces.iter().flat_map(|surface| {
        let from_behind = surface.material(&instance.material).double_sided;
        let triangles = instance.mesh.indices()[surface.indices(instance.mesh)].as_chunks::<3>().0;
        triangles.iter().filter_map(move |corners| {
            hit_triangle(origin, direction, corners.map(|it| positions[it as usize]), from_behind)
        })
    });
    hits.reduce(f32::min)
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

/// The box in the world around an entity and its descendants, or around its place if none is drawn.
pub(crate) fn bounds_of(mirror: &DrawMirror, world: &World, entity: Entity) -> Option<Bounds> {
    let family = [entity].into_iter().chain(world.descendants(entity));
    bounds_around(family.filter_map(|member| mirror.instance(member))).or_else(|| {
        let center = world.get::<LocalToWorld>(entity).ok()?.position();
        Some(Bounds { center, extents: Vec3::ONE })
    })
}

/// The box around everything that is drawn.
pub(crate) fn bounds_of_all(mirror: &DrawMirror) -> Option<Bounds> {
    bounds_around(
        mirror.batches().flat_map(|batch| (0..batch.len()).map(|row| batch.instance(row))),
    )
}

fn bounds_around<'a>(instances: impl Iterator<Item = DrawInstance<'a>>) -> Option<Bounds> {
    instances
        .map(|instance| local_bounds(&instance).transformed(&instance.pose))
        .filter(|bounds| bounds.size().is_finite() && bounds.center.is_finite())
        .reduce(|a, b| a.union(&b))
}
