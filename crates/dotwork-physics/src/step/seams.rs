//! Drops the contacts with edges that lie hidden in a floor.
//!
//! A box that slides over flush tiles sinks a hair into the one that it is on. The next tile, taken
//! alone, then sees the box coming at its side, and stops it. The same happens between the triangles
//! of a mesh. Such a contact can be told by its neighbour: the body already rests on a surface, and
//! the edge does not rise above that surface, so the body cannot be running into it.

use rapier3d::math::Vector;

use super::Step;
use super::manifolds::Manifold;
use crate::geometry::piece_of;

/// An edge may be this many metres higher than the surface and still count as flush.
const FLUSH: f32 = 0.002;
/// Two normals agree if the cosine between them is above this, which is about half a degree.
const SAME_DIRECTION: f32 = 0.99996;
/// How far above an edge to look for a wall, in metres.
const WALL_PROBE: f32 = 0.02;

/// A manifold between a dynamic collider and an immovable one, seen from the second.
struct Surface<'a> {
    manifold: &'a Manifold,
    /// Which of the manifold's sides is the immovable one.
    side: usize,
    /// Out of that side.
    normal: Vector,
}

impl Surface<'_> {
    /// The manifold's points on the immovable side, each with its distance.
    fn points(&self) -> impl Iterator<Item = (Vector, f32)> {
        let points = self.manifold.contact.points().iter().zip(self.manifold.positions);
        points
            .map(|(point, middle)| (middle - self.normal * (point.distance / 2.0), point.distance))
    }

    fn deepest_point(&self) -> Vector {
        self.points().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default().0
    }
}

impl Step<'_> {
    /// Drops the hidden ones among the manifolds from `first` on, which all have the dynamic collider
    /// in `slot`.
    pub(super) fn hide_seams(&self, slot: u32, manifolds: &mut Vec<Manifold>, first: usize) {
        let surfaces = || {
            manifolds.iter().enumerate().skip(first).filter_map(|(index, manifold)| {
                let side = usize::from(manifold.slots[0] == slot);
                let actor = manifold.actors[side].map(|actor| &self.actors[actor as usize]);
                let normal = if side == 0 { manifold.normal } else { -manifold.normal };
                (!manifold.is_predicted && actor.is_none_or(|actor| !actor.is_dynamic()))
                    .then_some((index, Surface { manifold, side, normal }))
            })
        };
        let Some((_, any)) = surfaces().next() else { return };
        if surfaces().all(|(_, other)| other.normal == any.normal) {
            return;
        }
        // Only a deeper contact can hide another, so the body always keeps one to rest on.
        let mut surfaces: Vec<_> = surfaces().collect();
        surfaces.sort_unstable_by(|(_, a), (_, b)| {
            let by_depth = a.manifold.least_distance().total_cmp(&b.manifold.least_distance());
            by_depth.then(a.manifold.contact.key.cmp(&b.manifold.contact.key))
        });
        let (mut kept, mut hidden) = (Vec::<Surface<'_>>::new(), Vec::new());
        for (index, surface) in surfaces {
            match kept.iter().any(|floor| self.hides(floor, &surface)) {
                true => hidden.push(index),
                false => kept.push(surface),
            }
        }
        hidden.sort_unstable();
        hidden.into_iter().rev().for_each(|index| _ = manifolds.swap_remove(index));
    }

    fn hides(&self, floor: &Surface<'_>, edge: &Surface<'_>) -> bool {
        let level = floor.deepest_point();
        let height = |point: Vector| (point - level).dot(floor.normal);
        if floor.normal.dot(edge.normal) > SAME_DIRECTION
            || edge.points().any(|(point, _)| height(point) > FLUSH)
        {
            return false;
        }
        // The foot of a wall is level with the floor too, but there is more of the wall above it.
        let side = self.side(edge.manifold.slots[edge.side]);
        let piece = piece_of(&*side.collider.shape, edge.manifold.contact.key.piece);
        let point = edge.deepest_point();
        let probe = point + floor.normal * (WALL_PROBE - height(point));
        height(piece.shape().project_point(side.pose, probe, true).point) < WALL_PROBE / 2.0
    }
}
