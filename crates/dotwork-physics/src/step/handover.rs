//! Hands our manifolds to rapier's solver.
//!
//! Rapier has no way to take a contact directly, but it lets its user supply the routine that finds
//! contact points. So each collider gets a *stand-in*: a box around its points, along the world's
//! axes. Two stand-ins that share a point overlap, rapier asks for their points, and the routine here
//! looks them up.

use std::ops::Range;
use std::ptr;

use dotwork_storage::FastMap;
use rapier3d::geometry::{ContactData, ContactManifold, ContactManifoldData};
use rapier3d::math::{Pose, Vector};
use rapier3d::parry::query::details::NormalConstraints;
use rapier3d::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, NonlinearRigidMotion,
    PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance,
    ShapeIntersection, TrackedContact, Unsupported,
};
use rapier3d::parry::shape::{PackedFeatureId, Shape};

use super::manifolds::Manifold;
use crate::geometry::Convert;

/// Rapier passes only shapes, but each stand-in has its own. Their addresses are looked up, and
/// decide no order.
pub(super) fn address(shape: &dyn Shape) -> usize {
    ptr::from_ref(shape).addr()
}

pub(super) struct Handover {
    /// Each with the middles of its two stand-ins.
    manifolds: Vec<(Manifold, [Vector; 2])>,
    /// The manifolds of each pair of stand-ins.
    pairs: FastMap<(usize, usize), Range<usize>>,
    substeps: f32,
}

impl Handover {
    pub fn new(capacity: usize, substeps: usize) -> Self {
        let pairs = FastMap::with_capacity_and_hasher(capacity, Default::default());
        Self { manifolds: Vec::with_capacity(capacity), pairs, substeps: substeps as f32 }
    }

    /// Adds a manifold. Those of one pair must follow each other, and rapier must have the first
    /// stand-in before the second.
    pub fn add(&mut self, manifold: &Manifold, stand_ins: [(usize, Vector); 2]) {
        let (index, [(first, _), (second, _)]) = (self.manifolds.len(), stand_ins);
        self.pairs.entry((first, second)).or_insert(index..index).end = index + 1;
        self.manifolds.push((*manifold, stand_ins.map(|(_, middle)| middle)));
    }

    /// The result's `subshape1` is `index`, so that its impulses can find their way back.
    fn for_rapier(&self, index: usize) -> ContactManifold {
        let (Manifold { contact, normal, positions, .. }, [first, second]) = &self.manifolds[index];
        let mut made = ContactManifold::with_data(index as u32, 0, ContactManifoldData::default());
        (made.local_n1, made.local_n2) = (*normal, -*normal);
        let points = contact.points().iter().zip(positions).map(|(point, position)| {
            let half_gap = *normal * (point.distance / 2.0);
            TrackedContact {
                local_p1: *position - *first - half_gap,
                local_p2: *position - *second + half_gap,
                dist: point.distance,
                fid1: PackedFeatureId::UNKNOWN,
                fid2: PackedFeatureId::UNKNOWN,
                data: ContactData {
                    impulse: point.total,
                    warmstart_impulse: point.push / self.substeps,
                    // The solver takes the mean of these over the points, so each has the whole.
                    warmstart_tangent_world: contact.friction.convert() / self.substeps,
                    warmstart_twist_impulse: contact.twist / self.substeps,
                    ..ContactData::default()
                },
            }
        });
        made.points = points.collect();
        made
    }
}

macro_rules! unsupported {
    ($($method:ident($($type:ty),*) -> $output:ty;)*) => {$(
        fn $method(&self, $(_: $type),*) -> Result<$output, Unsupported> {
            Err(Unsupported)
        }
    )*};
}

/// Stand-ins are asked nothing else.
impl QueryDispatcher for Handover {
    unsupported! {
        intersection_test(&Pose, &dyn Shape, &dyn Shape) -> ShapeIntersection;
        distance(&Pose, &dyn Shape, &dyn Shape) -> ShapeDistance;
        contact(&Pose, &dyn Shape, &dyn Shape, f32) -> Option<Contact>;
        closest_points(&Pose, &dyn Shape, &dyn Shape, f32) -> ClosestPoints;
        cast_shapes(&Pose, Vector, &dyn Shape, &dyn Shape, ShapeCastOptions) -> Option<ShapeCastHit>;
        cast_shapes_nonlinear(
            &NonlinearRigidMotion, &dyn Shape, &NonlinearRigidMotion, &dyn Shape, f32, f32, bool
        ) -> Option<ShapeCastHit>;
    }
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Handover {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        _reach: f32,
        manifolds: &mut Vec<ContactManifold>,
        _workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        if !manifolds.is_empty() {
            // A batch that is stepped one substep at a time keeps its points throughout.
            manifolds.iter_mut().for_each(|manifold| manifold.update_separations(pose));
        } else if let Some(range) = self.pairs.get(&(address(first), address(second))) {
            *manifolds = range.clone().map(|index| self.for_rapier(index)).collect();
        }
        Ok(())
    }

    unsupported! {
        contact_manifold_convex_convex(
            &Pose, &dyn Shape, &dyn Shape, Option<&dyn NormalConstraints>,
            Option<&dyn NormalConstraints>, f32, &mut ContactManifold
        ) -> ();
    }
}
