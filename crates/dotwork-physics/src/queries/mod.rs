//! Rays, shape casts, overlaps and nearest points.
//!
//! The trees only narrow the search. Each answer comes from a test of the collider itself, and ties go
//! to the lower key, so the results do not depend on how the trees have grown.

mod filter;

use std::cell::Cell;

use glam::Vec3;
use rapier3d::math::{Pose, Vector};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::partitioning::Bvh;
use rapier3d::parry::query::details::RayCullingMode;
use rapier3d::parry::query::{
    PointQuery, Ray, RayCast, ShapeCastOptions, cast_shapes, intersection_test,
};
use rapier3d::parry::shape::Shape;

pub use self::filter::{HitFilter, QueryShape};
use crate::geometry::Convert;
use crate::mirror::{Collider, ColliderKey, Mirror};
use crate::{Party, Physics};

/// Where a query met a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// What it met. That may have been destroyed since physics last looked.
    pub party: Party,
    /// The place on that collider, in world space.
    pub point: Vec3,
    /// The unit vector out of the surface there.
    pub normal: Vec3,
    /// How far the ray or the shape went to get there.
    pub distance: f32,
}

impl RayHit {
    fn new(collider: &Collider, point: Vector, normal: Vector, distance: f32) -> Self {
        Self { party: collider.party(), point: point.convert(), normal: normal.convert(), distance }
    }
}

/// Something that goes outwards through the colliders, and meets each at a distance.
trait Probe {
    fn max_distance(&self) -> f32;

    /// No more than the distance of anything in `bounds`, or `f32::MAX` if it meets nothing there.
    fn distance_to(&self, bounds: &Aabb) -> f32;

    fn test(&self, collider: &Collider) -> Option<RayHit>;

    /// Visits leaves, the nearer ones first. `visit` may give a distance beyond which to skip them.
    fn traverse(&self, tree: &Bvh, limit: f32, visit: impl Fn(u32) -> Option<f32>) {
        tree.find_best(limit, |node, _| self.distance_to(&node.aabb()), |leaf, _| visit(leaf));
    }
}

struct RayProbe {
    ray: Ray,
    max_distance: f32,
}

impl RayProbe {
    fn new(origin: Vec3, direction: Vec3, max_distance: f32) -> Option<Self> {
        let ray = Ray::new(origin.convert(), direction.try_normalize()?.convert());
        let is_possible = origin.is_finite() && max_distance >= 0.0;
        is_possible.then_some(Self { ray, max_distance: max_distance.min(f32::MAX / 2.0) })
    }
}

impl Probe for RayProbe {
    fn max_distance(&self) -> f32 {
        self.max_distance
    }

    fn distance_to(&self, bounds: &Aabb) -> f32 {
        bounds.cast_local_ray(&self.ray, self.max_distance, true).unwrap_or(f32::MAX)
    }

    #[inline]
    fn test(&self, collider: &Collider) -> Option<RayHit> {
        let (Self { ray, max_distance }, pose) = (self, &collider.pose);
        let hit = match collider.shape.as_trimesh() {
            Some(mesh) => mesh.cast_ray_with_culling(
                pose,
                ray,
                *max_distance,
                RayCullingMode::IgnoreBackfaces,
            ),
            None => collider.shape.cast_ray_and_get_normal(pose, ray, *max_distance, true),
        };
        // A distance of zero means that it starts inside.
        let hit = hit.filter(|hit| hit.time_of_impact > 0.0)?;
        Some(RayHit::new(
            collider,
            ray.point_at(hit.time_of_impact),
            hit.normal,
            hit.time_of_impact,
        ))
    }

    /// Parry has a faster walk for rays.
    #[inline]
    fn traverse(&self, tree: &Bvh, limit: f32, visit: impl Fn(u32) -> Option<f32>) {
        tree.cast_ray(&self.ray, limit, |leaf, _| visit(leaf));
    }
}

struct ShapeProbe<'a> {
    shape: &'a dyn Shape,
    pose: Pose,
    /// The way of the middle of its bounds.
    path: RayProbe,
    half_extents: Vector,
}

impl<'a> ShapeProbe<'a> {
    fn new(shape: &'a dyn Shape, pose: Pose, direction: Vec3, max_distance: f32) -> Option<Self> {
        let bounds = shape.compute_aabb(&pose);
        let path = RayProbe::new(bounds.center().convert(), direction, max_distance)?;
        Some(Self { shape, pose, path, half_extents: bounds.half_extents() })
    }
}

impl Probe for ShapeProbe<'_> {
    fn max_distance(&self) -> f32 {
        self.path.max_distance
    }

    fn distance_to(&self, bounds: &Aabb) -> f32 {
        let grown = Aabb::new(bounds.mins - self.half_extents, bounds.maxs + self.half_extents);
        self.path.distance_to(&grown)
    }

    fn test(&self, collider: &Collider) -> Option<RayHit> {
        let options = ShapeCastOptions {
            stop_at_penetration: false,
            ..ShapeCastOptions::with_max_time_of_impact(self.path.max_distance)
        };
        // Parry's iterations can end a little short, and so before the bounds of a lucky leaf.
        let least = Some(self.distance_to(&collider.bounds)).filter(|&it| it < f32::MAX)?;
        let (at, target, direction) = (&collider.pose, &*collider.shape, self.path.ray.dir);
        let hit = cast_shapes(at, Vector::ZERO, target, &self.pose, direction, self.shape, options);
        let hit = hit.ok()??;
        // Of 0.0 and -0.0, `max` gives either, by platform. Adding zero makes both 0.0.
        let distance = hit.time_of_impact.max(least) + 0.0;
        Some(RayHit::new(collider, *at * hit.witness1, at.rotation * hit.normal1, distance))
    }
}

struct PointProbe {
    point: Vector,
    max_distance: f32,
}

impl Probe for PointProbe {
    fn max_distance(&self) -> f32 {
        self.max_distance
    }

    fn distance_to(&self, bounds: &Aabb) -> f32 {
        bounds.distance_to_local_point(self.point, true)
    }

    fn test(&self, collider: &Collider) -> Option<RayHit> {
        let nearest = collider.shape.project_point(&collider.pose, self.point, true);
        let is_within = nearest.is_inside && collider.shape.as_trimesh().is_none();
        let point = if is_within { self.point } else { nearest.point };
        let (normal, distance) =
            ((self.point - point).normalize_or_zero(), self.point.distance(point));
        (distance <= self.max_distance).then(|| RayHit::new(collider, point, normal, distance))
    }
}

impl Mirror {
    fn trees(&self) -> [&Bvh; 2] {
        [self.static_tree.bvh(), self.body_tree.bvh()]
    }

    #[inline]
    fn first_hit(&self, probe: &impl Probe, filter: HitFilter) -> Option<RayHit> {
        let best = Cell::new(None::<(RayHit, ColliderKey)>);
        for tree in self.trees() {
            let limit = best.get().map_or(probe.max_distance(), |(hit, _)| hit.distance);
            // The limits are one float too far, so that a tie is still visited.
            probe.traverse(tree, limit.next_up(), |slot| {
                let collider = Some(self.collider(slot)).filter(|it| filter.admits(it))?;
                let hit = probe.test(collider)?;
                let rank = (hit.distance, collider.key);
                if best.get().is_none_or(|(best, key)| rank < (best.distance, key)) {
                    best.set(Some((hit, collider.key)));
                }
                Some(hit.distance.next_up())
            });
        }
        best.get().map(|(hit, _)| hit)
    }

    fn all_hits(&self, probe: &impl Probe, filter: HitFilter, hits: &mut Vec<RayHit>) {
        for tree in self.trees() {
            let near = tree.leaves(|node| probe.distance_to(&node.aabb()) < f32::MAX);
            let colliders = near.map(|slot| self.collider(slot)).filter(|it| filter.admits(it));
            hits.extend(colliders.filter_map(|collider| probe.test(collider)));
        }
        // One entity's colliders may be hit at one distance, so the normal has the last word.
        let rank = |hit: &RayHit| {
            let place = [hit.point, hit.normal].map(|it| it.to_array().map(f32::to_bits));
            (hit.distance.to_bits(), hit.party.collider, place)
        };
        hits.sort_unstable_by_key(rank);
    }

    fn for_each_overlap(
        &self,
        shape: &QueryShape,
        filter: HitFilter,
        mut visit: impl FnMut(Party),
    ) {
        shape.lend(|shape, pose| {
            let bounds = shape.compute_aabb(&pose);
            self.for_each_near(&bounds, |slot| {
                let collider = self.collider(slot);
                if filter.admits(collider)
                    && collider.bounds.intersects(&bounds)
                    && intersection_test(&collider.pose, &*collider.shape, &pose, shape)
                        .is_ok_and(|test| test.intersecting)
                {
                    visit(collider.party());
                }
            });
        });
    }
}

/// Queries. A direction may have any length but zero. With an impossible argument, such as a NaN, a
/// query finds nothing.
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_physics::{BoxCollider, HitFilter, Physics, QueryShape};
/// use dotwork_transform::LocalTransform;
/// use glam::Vec3;
///
/// let mut world = World::new();
/// dotwork_physics::install(&mut world);
/// let wall = world.spawn((LocalTransform::from_xyz(0.0, 0.0, 5.0), BoxCollider::default()));
/// world.update(0.02)?;
///
/// let physics = world.resource::<Physics>();
/// assert!(!physics.is_line_clear(Vec3::ZERO, Vec3::Z * 9.0, HitFilter::SOLIDS));
/// let ball = QueryShape::sphere(Vec3::ZERO, 0.5);
/// let hit = physics.cast_shape(&ball, Vec3::Z, 9.0, HitFilter::SOLIDS).unwrap();
/// assert!(hit.party.collider == wall && (hit.distance - 4.0).abs() < 1e-3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Physics {
    #[inline]
    pub(crate) fn mirror(&self) -> Option<&Mirror> {
        self.simulation.as_ref().map(|simulation| &simulation.mirror)
    }

    /// The first solid collider within `max_distance` along a ray. It is
    /// [`cast_ray`](Self::cast_ray) with [`HitFilter::SOLIDS`].
    pub fn raycast(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<RayHit> {
        self.cast_ray(origin, direction, max_distance, HitFilter::SOLIDS)
    }

    /// The first collider within `max_distance` along a ray. It passes over a collider in which it
    /// starts, and over the backs of a mesh's triangles.
    pub fn cast_ray(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: HitFilter,
    ) -> Option<RayHit> {
        self.mirror()?.first_hit(&RayProbe::new(origin, direction, max_distance)?, filter)
    }

    /// As [`cast_ray`](Self::cast_ray), for every collider on the way. It replaces the content of
    /// `hits`, which come nearest first, and at one distance in the order of their entities.
    pub fn cast_ray_all(
        &self,
        origin: Vec3,
        direction: Vec3,
        max_distance: f32,
        filter: HitFilter,
        hits: &mut Vec<RayHit>,
    ) {
        hits.clear();
        if let Some((mirror, probe)) =
            self.mirror().zip(RayProbe::new(origin, direction, max_distance))
        {
            mirror.all_hits(&probe, filter, hits);
        }
    }

    /// Whether a ray gets from one point to another. It stops at the first obstacle that it finds, so
    /// it is quicker than [`cast_ray`](Self::cast_ray).
    pub fn is_line_clear(&self, from: Vec3, to: Vec3, filter: HitFilter) -> bool {
        let probe = RayProbe::new(from, to - from, from.distance(to));
        let Some((mirror, probe)) = self.mirror().zip(probe) else { return true };
        mirror.trees().into_iter().all(|tree| {
            let is_clear = Cell::new(true);
            probe.traverse(tree, probe.max_distance.next_up(), |slot| {
                probe.test(Some(mirror.collider(slot)).filter(|it| filter.admits(it))?)?;
                is_clear.set(false);
                Some(0.0)
            });
            is_clear.get()
        })
    }

    /// The first collider that `shape` meets when it moves up to `max_distance` without turning. One
    /// that it starts in is hit at distance zero, unless the shape is on its way out.
    pub fn cast_shape(
        &self,
        shape: &QueryShape,
        direction: Vec3,
        max_distance: f32,
        filter: HitFilter,
    ) -> Option<RayHit> {
        shape.lend(|shape, pose| {
            self.mirror()?
                .first_hit(&ShapeProbe::new(shape, pose, direction, max_distance)?, filter)
        })?
    }

    /// As [`cast_shape`](Self::cast_shape), for every collider on the way. `hits` is filled as by
    /// [`cast_ray_all`](Self::cast_ray_all).
    pub fn cast_shape_all(
        &self,
        shape: &QueryShape,
        direction: Vec3,
        max_distance: f32,
        filter: HitFilter,
        hits: &mut Vec<RayHit>,
    ) {
        hits.clear();
        shape.lend(|shape, pose| {
            let probe = ShapeProbe::new(shape, pose, direction, max_distance)?;
            self.mirror().map(|mirror| mirror.all_hits(&probe, filter, hits))
        });
    }

    /// Replaces the content of `found` with the entities whose colliders overlap `shape`, each once and
    /// in order. A mesh that is not convex is only its surface.
    pub fn overlap(&self, shape: &QueryShape, filter: HitFilter, found: &mut Vec<Party>) {
        found.clear();
        self.mirror().inspect(|it| it.for_each_overlap(shape, filter, |party| found.push(party)));
        found.sort_unstable_by_key(|party| party.collider);
        found.dedup();
    }

    /// Whether any collider overlaps `shape`.
    pub fn overlaps_any(&self, shape: &QueryShape, filter: HitFilter) -> bool {
        let mut is_found = false;
        self.mirror().inspect(|it| it.for_each_overlap(shape, filter, |_| is_found = true));
        is_found
    }

    /// The nearest point of any collider within `max_distance` of `point`. Inside a collider it is
    /// `point` itself, and the hit's distance and normal are zero.
    pub fn nearest_point(
        &self,
        point: Vec3,
        max_distance: f32,
        filter: HitFilter,
    ) -> Option<RayHit> {
        let mirror = self.mirror().filter(|_| point.is_finite() && max_distance >= 0.0)?;
        let max_distance = max_distance.min(f32::MAX / 2.0);
        mirror.first_hit(&PointProbe { point: point.convert(), max_distance }, filter)
    }
}
