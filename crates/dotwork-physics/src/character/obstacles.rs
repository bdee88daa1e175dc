//! The convex shapes around a character's move, and the casts of its capsule against them.
//!
//! Everything here is relative to where the capsule's middle was when they were gathered, which keeps
//! the numbers small however far the character is from the world's origin.

use rapier3d::math::{Pose, Vector};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::query::{Ray, contact};
use rapier3d::parry::shape::{Cuboid, Segment, Shape};

use crate::geometry::{Piece, for_each_piece};
use crate::mirror::{Collider, Mirror};

/// Newton's method needs two or three rounds for a flat face, and more for a glancing curve.
const MOST_ROUNDS: usize = 12;

/// All that is within `radius` of a line, and the gap that is kept around that.
#[derive(Clone, Copy)]
pub(super) struct Capsule {
    pub spine: Segment,
    pub radius: f32,
    pub skin: f32,
}

impl Capsule {
    /// With its skin.
    pub fn bounds(&self, position: Vector) -> Aabb {
        Aabb::from_half_extents(position, self.spine.b.abs() + self.radius + self.skin)
    }

    /// How far its lowest point is below its middle.
    pub fn depth(&self) -> f32 {
        self.spine.b.y.abs() + self.radius
    }
}

/// Where the capsule is nearest to an obstacle.
#[derive(Clone, Copy)]
pub(super) struct Touch<'a> {
    pub collider: &'a Collider,
    /// On the obstacle.
    pub point: Vector,
    /// Out of the obstacle.
    pub normal: Vector,
    /// Negative where they overlap.
    pub gap: f32,
}

enum Form<'a> {
    Piece(Piece<'a>),
    /// The part of a box that is near. Distances to a huge floor would be imprecise.
    Cropped(Cuboid),
}

struct Obstacle<'a> {
    collider: &'a Collider,
    form: Form<'a>,
    pose: Pose,
    bounds: Aabb,
}

impl<'a> Obstacle<'a> {
    fn shape(&self) -> &dyn Shape {
        match &self.form {
            Form::Piece(piece) => piece.shape(),
            Form::Cropped(cuboid) => cuboid,
        }
    }

    fn touch(&self, capsule: &Capsule, position: Vector) -> Option<Touch<'a>> {
        let at = Pose::from_translation(position);
        let nearest = contact(&self.pose, self.shape(), &at, &capsule.spine, f32::MAX).ok()??;
        let (point, normal, gap) = (nearest.point1, nearest.normal1, nearest.dist - capsule.radius);
        (normal.is_normalized() && gap.is_finite()).then_some(Touch {
            collider: self.collider,
            point,
            normal,
            gap,
        })
    }

    /// The gap between two convex shapes is a convex function of how far one has moved. So stepping to
    /// where its tangent reaches the skin never overshoots, and a tangent that stays clear is a miss.
    fn cast(&self, capsule: &Capsule, from: Vector, motion: Vector) -> Option<(f32, Touch<'a>)> {
        let (mut fraction, mut touch) = (0.0, self.touch(capsule, from)?);
        // A little of the skin may be used up, or rounding would stop a move along a surface.
        let least_gap = (0.75 * capsule.skin).min(touch.gap - 0.05 * capsule.skin);
        for _ in 0..MOST_ROUNDS {
            let closing = -touch.normal.dot(motion);
            if closing <= 0.0 || touch.gap - closing * (1.0 - fraction) > least_gap {
                return None;
            } else if touch.gap < 1.01 * capsule.skin {
                break;
            }
            fraction += (touch.gap - capsule.skin) / closing;
            touch = self.touch(capsule, from + motion * fraction).unwrap_or(touch);
        }
        Some((fraction.min(1.0), touch))
    }
}

pub(super) struct Obstacles<'a> {
    capsule: Capsule,
    /// In the order of their colliders' keys.
    all: Vec<Obstacle<'a>>,
}

impl<'a> Obstacles<'a> {
    /// Those that reach into `region`, which is relative to `origin`.
    pub fn gather(
        mirror: Option<&'a Mirror>,
        capsule: Capsule,
        origin: Vector,
        region: Aabb,
        is_in_the_way: impl Fn(&Collider) -> bool,
    ) -> Self {
        let (in_world, mut colliders) = (region.translated(origin), Vec::new());
        if let Some(mirror) = mirror {
            mirror.for_each_near(&in_world, |slot| colliders.push(mirror.collider(slot)));
        }
        colliders
            .retain(|it| !it.is_trigger && it.bounds.intersects(&in_world) && is_in_the_way(it));
        colliders.sort_unstable_by_key(|collider| collider.key);
        let mut all = Vec::with_capacity(colliders.len());
        for collider in colliders {
            let pose = Pose::from_parts(collider.pose.translation - origin, collider.pose.rotation);
            let near = region.transform_by(&pose.inverse());
            let mut add = |form: Form<'a>, pose: Pose| {
                let mut obstacle = Obstacle { collider, form, pose, bounds: region };
                obstacle.bounds = obstacle.shape().compute_aabb(&pose);
                all.push(obstacle);
            };
            match collider.shape.as_cuboid().map(|it| it.local_aabb().intersection(&near)) {
                Some(Some(part)) => {
                    let middle = pose * Pose::from_translation(part.center());
                    add(Form::Cropped(Cuboid::new(part.half_extents())), middle);
                }
                Some(None) => {}
                None => {
                    for_each_piece(&*collider.shape, || near, |_, it| add(Form::Piece(it), pose))
                }
            }
        }
        Self { capsule, all }
    }

    fn within(&self, region: Aabb) -> impl Iterator<Item = &Obstacle<'a>> {
        self.all.iter().filter(move |obstacle| obstacle.bounds.intersects(&region))
    }

    /// The obstacle that reaches furthest into the capsule's skin at `position`.
    pub fn nearest(&self, position: Vector) -> Option<Touch<'a>> {
        let near = self.within(self.capsule.bounds(position));
        near.filter_map(|it| it.touch(&self.capsule, position))
            .min_by(|a, b| a.gap.total_cmp(&b.gap))
    }

    /// The fraction of `motion` after which the capsule's skin first meets an obstacle. Of several that
    /// it meets at once, this is the one that faces it most squarely.
    pub fn cast(&self, from: Vector, motion: Vector) -> Option<(f32, Touch<'a>)> {
        let path = self.capsule.bounds(from).merged(&self.capsule.bounds(from + motion));
        let hits = self.within(path).filter_map(|it| it.cast(&self.capsule, from, motion));
        hits.min_by(|(a, first), (b, second)| {
            a.total_cmp(b).then(first.normal.dot(motion).total_cmp(&second.normal.dot(motion)))
        })
    }

    /// The normal of the surface that is at most `depth` below `point`, unless the point is in a solid.
    pub fn surface_below(&self, point: Vector, depth: f32) -> Option<Vector> {
        let ray = Ray::new(point, Vector::NEG_Y);
        let near = self.within(Aabb::new(point - Vector::Y * depth, point).loosened(1e-3));
        let hits =
            near.filter_map(|it| it.shape().cast_ray_and_get_normal(&it.pose, &ray, depth, true));
        let first = hits.min_by(|a, b| a.time_of_impact.total_cmp(&b.time_of_impact))?;
        (first.time_of_impact > 0.0).then_some(first.normal)
    }
}
