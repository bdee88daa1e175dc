//! Starts the solver from the impulses that it ended the last step with, which keeps stacks firm.
//!
//! Rapier lets its user supply the routine that finds contact points. Ours calls the usual one, and
//! then gives each point the impulses of the nearest old point.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ptr;

use dotwork_ecs::Data;
use glam::Vec3;
use rapier3d::geometry::{ContactData, ContactManifold, ContactManifoldData, NEW_CONTACT_BIT};
use rapier3d::math::{Pose, Vector};
use rapier3d::parry::query::details::NormalConstraints;
use rapier3d::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher,
    NonlinearRigidMotion, PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit,
    ShapeCastOptions, ShapeDistance, ShapeIntersection, TrackedContact, Unsupported,
};
use rapier3d::parry::shape::Shape;

use super::Stage;
use super::convert::Convert;
use super::memory::{ColliderKey, Key, Memory};

/// The most points that the solver takes for two convex shapes.
pub(super) const MAX_POINTS: usize = 4;

/// The contact points of each pair of colliders, the lower key first.
pub(super) type Grips = BTreeMap<[ColliderKey; 2], Vec<Grip>>;

type Point = TrackedContact<ContactData>;

/// What one contact point did to the first collider of its pair.
#[derive(Data, Clone, Copy)]
pub(super) struct Grip {
    /// In that collider's space.
    position: Vec3,
    /// Along the normal, over the whole step. A point that has borne nothing yet may rebound.
    total: f32,
    /// Along the normal, in the solver's last iteration, as are the rest.
    push: f32,
    friction: Vec3,
    twist: f32,
}

impl Grip {
    /// `is_swapped` tells that rapier has the pair in the other order.
    fn of(point: &Point, is_swapped: bool) -> Self {
        let friction = point.data.warmstart_tangent_world.convert();
        Self {
            position: if is_swapped { point.local_p2 } else { point.local_p1 }.convert(),
            total: point.data.impulse,
            push: point.data.warmstart_impulse,
            friction: if is_swapped { -friction } else { friction },
            twist: point.data.warmstart_twist_impulse,
        }
    }

    fn seed(&self, data: &mut ContactData, share: f32, is_swapped: bool) {
        data.impulse = self.total;
        data.warmstart_impulse = self.push * share;
        // The solver takes the mean of these over the points, so they are not shared out.
        data.warmstart_tangent_world =
            if is_swapped { -self.friction } else { self.friction }.convert();
        data.warmstart_twist_impulse = self.twist;
    }

    pub fn is_valid(&self) -> bool {
        let Self { position, total, push, friction, twist } = *self;
        [position, friction, Vec3::new(total, push, twist)].iter().all(|it| it.is_finite())
            && push >= 0.0
    }
}

/// The points of a manifold that the solver was given.
pub(super) fn solved_points(manifold: &ContactManifold) -> impl Iterator<Item = &Point> {
    let contacts = manifold.data.solver_contacts.iter();
    contacts.map(|it| &manifold.points[(it.contact_id[0] & !NEW_CONTACT_BIT) as usize])
}

/// The key of a pair, and whether that is the other way round.
fn ordered(first: ColliderKey, second: ColliderKey) -> ([ColliderKey; 2], bool) {
    ([first.min(second), first.max(second)], second < first)
}

fn address(shape: &dyn Shape) -> usize {
    ptr::from_ref(shape).addr()
}

impl Stage {
    /// The colliders must have been inserted.
    pub(super) fn warm_start(&mut self, before: &Memory) {
        let all = self.rapier.colliders.iter();
        let keys = all.map(|(handle, it)| (address(it.shape()), self.collider(handle).0)).collect();
        self.rapier.narrow_phase.set_query_dispatcher(Seeder { keys, grips: before.grips.clone() });
    }

    /// What the step that has been solved leaves for the next. Sleepers keep what they had.
    pub(super) fn grips(&self, before: &Memory, sleepers: &BTreeSet<Key>) -> Grips {
        let pairs = self.rapier.narrow_phase.contact_pairs().map(|pair| {
            let sides = [pair.collider1, pair.collider2].map(|handle| self.collider(handle));
            let (key, is_swapped) = ordered(sides[0].0, sides[1].0);
            if sides.iter().filter_map(|it| it.1.body).all(|it| sleepers.contains(&it.to_bits())) {
                return (key, before.grips.get(&key).cloned().unwrap_or_default());
            }
            let points = pair.solver_manifolds().iter().flat_map(solved_points);
            let grips = points.map(|point| Grip::of(point, is_swapped)).filter(Grip::is_valid);
            (key, grips.take(MAX_POINTS).collect::<Vec<_>>())
        });
        pairs.filter(|(_, grips)| !grips.is_empty()).collect()
    }
}

struct Seeder {
    /// Rapier passes only shapes, but each collider has its own. Their addresses are looked up and
    /// decide no order.
    keys: HashMap<usize, ColliderKey>,
    grips: Grips,
}

impl Seeder {
    fn seed(&self, shapes: [&dyn Shape; 2], points: &mut [Point], reach: f32) {
        let [Some(&a), Some(&b)] = shapes.map(|it| self.keys.get(&address(it))) else { return };
        let (key, is_swapped) = ordered(a, b);
        let Some(grips) = self.grips.get(&key) else { return };
        let count = points.iter().filter(|point| point.dist < reach).count().min(MAX_POINTS);
        for point in points.iter_mut().filter(|point| point.dist < reach) {
            let position = Grip::of(point, is_swapped).position;
            let distance = |grip: &Grip| grip.position.distance_squared(position);
            if let Some(grip) = grips.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
                grip.seed(
                    &mut point.data,
                    (grips.len() as f32 / count as f32).min(1.0),
                    is_swapped,
                );
            }
        }
    }
}

macro_rules! as_usual {
    ($($method:ident($($name:ident: $type:ty),*) -> $output:ty;)*) => {$(
        fn $method(&self, $($name: $type),*) -> Result<$output, Unsupported> {
            DefaultQueryDispatcher.$method($($name),*)
        }
    )*};
}

impl QueryDispatcher for Seeder {
    as_usual! {
        intersection_test(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeIntersection;
        distance(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeDistance;
        contact(pose: &Pose, a: &dyn Shape, b: &dyn Shape, reach: f32) -> Option<Contact>;
        closest_points(pose: &Pose, a: &dyn Shape, b: &dyn Shape, reach: f32) -> ClosestPoints;
        cast_shapes(
            pose: &Pose, velocity: Vector, a: &dyn Shape, b: &dyn Shape, options: ShapeCastOptions
        ) -> Option<ShapeCastHit>;
        cast_shapes_nonlinear(
            path_a: &NonlinearRigidMotion, a: &dyn Shape, path_b: &NonlinearRigidMotion,
            b: &dyn Shape, start: f32, end: f32, stops_inside: bool
        ) -> Option<ShapeCastHit>;
    }
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Seeder {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        reach: f32,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        DefaultQueryDispatcher.contact_manifolds(pose, a, b, reach, manifolds, workspace)?;
        manifolds.iter_mut().for_each(|manifold| self.seed([a, b], &mut manifold.points, reach));
        Ok(())
    }

    as_usual! {
        contact_manifold_convex_convex(
            pose: &Pose, a: &dyn Shape, b: &dyn Shape, normals_a: Option<&dyn NormalConstraints>,
            normals_b: Option<&dyn NormalConstraints>, reach: f32, manifold: &mut ContactManifold
        ) -> ();
    }
}
