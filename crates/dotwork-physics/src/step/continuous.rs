//! Catches what a fast body has passed through in a step that has been solved.
//!
//! A continuous body gets its contacts with immovable colliders ahead of time, from the velocity that
//! it starts with. But the solver may send it somewhere else, and other pairs get no such contacts. So
//! each fast body's path is swept afterwards, and it is put back where it first hit something. It keeps
//! its velocity, and the next step finds the contact in the usual way.

use rapier3d::math::{Pose, Vector};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::shape::ShapeType;

use super::Step;
use super::actors::Side;
use super::pairs::overlap_of;
use crate::Party;
use crate::geometry::{Inset, for_each_piece, sweep, swept};

/// A hit this early in a sweep means that the shapes overlapped from the start.
const AT_ONCE: f32 = 1e-4;

/// A collider's way through the step. It is swept in a straight line, turned as it is at the end.
#[derive(Clone, Copy)]
struct Path<'a> {
    side: Side<'a>,
    start: Pose,
    travel: Vector,
}

impl<'a> Path<'a> {
    fn of(side: Side<'a>) -> Self {
        let end = side.actor.map_or(*side.pose, |(_, actor)| actor.end.pose * side.collider.offset);
        let start = Pose::from_parts(side.pose.translation, end.rotation);
        Self { side, start, travel: end.translation - start.translation }
    }

    /// Whether it goes far enough to end up more than halfway into something.
    fn is_fast(&self) -> bool {
        let thickness = self.side.collider.shape.compute_local_aabb().half_extents().min_element();
        self.travel.length() > thickness / 2.0 && self.travel.is_finite()
    }

    fn bounds(&self) -> Aabb {
        swept(self.side.collider.shape.compute_aabb(&self.start), self.travel)
    }

    /// The fraction of the step at which it first meets `other`. Each inset is tried if the one
    /// before it overlaps from the start.
    fn first_hit(&self, other: &Self, insets: &[Inset]) -> Option<f32> {
        let (mover, target) = (&*self.side.collider.shape, &*other.side.collider.shape);
        if mover.shape_type() == ShapeType::TriMesh {
            return target.as_trimesh().is_none().then(|| other.first_hit(self, insets))?;
        }
        let pose = other.start.inv_mul(&self.start);
        let travel = other.start.rotation.inverse() * (self.travel - other.travel);
        let mut first = f32::INFINITY;
        for_each_piece(
            target,
            || swept(mover.compute_aabb(&pose), travel),
            |_, piece| {
                let mut hits =
                    insets.iter().map_while(|&it| sweep(piece.shape(), mover, &pose, travel, it));
                first =
                    first.min(hits.find(|&fraction| fraction > AT_ONCE).unwrap_or(f32::INFINITY));
            },
        );
        (first <= 1.0).then_some(first)
    }
}

impl Step<'_> {
    /// Visits the colliders that `path` may have met.
    fn for_each_along<'a>(&'a self, path: &Path<'_>, mut visit: impl FnMut(Path<'a>)) {
        let bounds = path.bounds();
        self.simulation.mirror.for_each_near(&bounds, |slot| {
            let other = self.side(slot);
            if bounds.intersects(other.bounds) && self.may_meet(&path.side, &other) {
                visit(Path::of(other));
            }
        });
    }

    pub(super) fn stop_tunnelling(&mut self) {
        let sides = self.awake_colliders.iter().map(|awake| self.side(awake.slot));
        let paths = sides.filter(|it| it.is_dynamic() && !it.collider.is_trigger).map(Path::of);
        let setbacks = paths
            .filter(Path::is_fast)
            .filter_map(|path| Some((path.side.actor?.0, self.first_obstacle(&path)?)));
        let mut setbacks: Vec<(u32, (f32, Vector))> = setbacks.collect();
        // Of a body's colliders, the one that hit first decides.
        setbacks.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.0.total_cmp(&b.1.0)));
        setbacks.dedup_by_key(|&mut (actor, _)| actor);
        for (actor, (_, setback)) in setbacks {
            self.actors[actor as usize].end.pose.translation -= setback;
        }
    }

    /// When the path first hits something, and how far it goes on from there.
    fn first_obstacle(&self, path: &Path<'_>) -> Option<(f32, Vector)> {
        let mut hits = Vec::new();
        self.for_each_along(path, |other| {
            let is_continuous = path.side.is_continuous() || other.side.is_continuous();
            let is_obstacle = other.side.collider.body.is_none()
                || is_continuous && !self.are_joined(&path.side, &other.side);
            if is_obstacle
                && !other.side.collider.is_trigger
                && let Some(fraction) = path.first_hit(&other, &[Inset::Skin, Inset::Core])
            {
                // If the other is put back too, they meet where they were at that moment. Otherwise
                // this one goes on with it to where it ends.
                let is_put_back = other.side.is_dynamic() && other.is_fast();
                let shared = if is_put_back { Vector::ZERO } else { other.travel };
                hits.push((fraction, other.side.collider.key, shared));
            }
        });
        let first = hits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        first.map(|(fraction, _, shared)| (fraction, (path.travel - shared) * (1.0 - fraction)))
    }

    /// Adds the overlaps that continuous bodies have had at any time in the step.
    pub(super) fn sweep_triggers(&self, overlaps: &mut Vec<[Party; 2]>) {
        let sides = self.awake_colliders.iter().map(|awake| self.side(awake.slot));
        for path in
            sides.filter(Side::is_continuous).map(Path::of).filter(|it| it.travel.is_finite())
        {
            self.for_each_along(&path, |other| {
                if (path.side.collider.is_trigger || other.side.collider.is_trigger)
                    && path.first_hit(&other, &[Inset::None]).is_some()
                {
                    overlaps.push(overlap_of(&path.side, &other.side));
                }
            });
        }
    }
}
