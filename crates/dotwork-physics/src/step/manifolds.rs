//! Finds the points at which two solid colliders meet, and starts them from the last step's impulses.

use glam::Vec3;
use rapier3d::math::{Pose, Vector};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{
    ContactManifold, DefaultQueryDispatcher, PersistentQueryDispatcher, TrackedContact,
};
use rapier3d::parry::shape::{Shape, ShapeType};

use super::Step;
use super::actors::Side;
use crate::geometry::{CONTACT_MARGIN, Convert, Inset, for_each_piece, sweep, swept};
use crate::simulation::{Contact, ContactKey, MAX_POINTS, Point};

/// Old points are kept until the shapes have turned against each other by about a degree,
const LEAST_COSINE: f32 = 0.99985;
/// or slid by this many metres.
const MOST_SLIP: f32 = 1e-3;

/// Parry's own form of a manifold, kept for its memory.
pub(super) type Scratch = ContactManifold<(), ()>;

/// A contact during a step.
#[derive(Clone, Copy)]
pub(super) struct Manifold {
    pub contact: Contact,
    pub slots: [u32; 2],
    pub actors: [Option<u32>; 2],
    /// From the first collider to the second, in world space.
    pub normal: Vector,
    /// Where each point's impulse acts, in world space.
    pub positions: [Vector; MAX_POINTS],
    /// Whether the colliders are apart, and will meet during the step.
    pub is_predicted: bool,
}

impl Manifold {
    pub fn least_distance(&self) -> f32 {
        let distances = self.contact.points().iter().map(|point| point.distance);
        // Of 0.0 and -0.0, `min` gives either, by platform. Adding zero makes both 0.0.
        distances.fold(f32::INFINITY, f32::min) + 0.0
    }
}

/// Two colliders in the order of their keys, and the second as seen from the first.
struct Pair<'a> {
    sides: [Side<'a>; 2],
    pose: Pose,
    /// Points count from this far apart.
    reach: f32,
    /// Their travel against each other, if it is to be swept.
    travel: Option<Vector>,
}

impl<'a> Pair<'a> {
    fn new(this: Side<'a>, other: Side<'a>) -> Self {
        let [a, b] =
            if this.collider.key < other.collider.key { [this, other] } else { [other, this] };
        let travel = Some(b.travel - a.travel).filter(|travel| {
            // A predicted point is far from one of the two, which is right only if that one is not
            // turned by it. Two dynamic bodies are left to the sweep after the step.
            (a.is_continuous() || b.is_continuous())
                && !(a.is_dynamic() && b.is_dynamic())
                && travel.length() > CONTACT_MARGIN
        });
        Self {
            sides: [a, b],
            pose: a.pose.inv_mul(b.pose),
            reach: CONTACT_MARGIN + a.swing + b.swing,
            travel: travel.map(|travel| a.pose.rotation.inverse() * travel),
        }
    }

    /// Visits the pairs of convex shapes that are close. At most one collider is a mesh, since a
    /// dynamic body never has one.
    #[inline]
    fn for_each_convex_pair(&self, mut visit: impl FnMut(u32, [&dyn Shape; 2])) {
        let [a, b] = self.sides.map(|side| &*side.collider.shape);
        let travel = self.travel.unwrap_or_default();
        if b.shape_type() == ShapeType::TriMesh {
            let back = self.pose.inverse();
            let region =
                || swept(a.compute_aabb(&back), back.rotation * -travel).loosened(self.reach);
            for_each_piece(b, region, |number, piece| visit(number, [a, piece.shape()]));
        } else {
            let region = || swept(b.compute_aabb(&self.pose), travel).loosened(self.reach);
            for_each_piece(a, region, |number, piece| visit(number, [piece.shape(), b]));
        }
    }

    /// Fills `scratch` if the shapes meet, and says whether that is only later in the step.
    fn find_points(&self, shapes: [&dyn Shape; 2], scratch: &mut Scratch) -> Option<bool> {
        if points_at(&self.pose, shapes, self.reach, scratch) {
            return Some(false);
        }
        // The points are taken from the moment of impact, so a near miss is not deflected.
        let travel = self.travel?;
        let fraction = match self.sides[0].is_dynamic() {
            true => {
                let back = self.pose.inverse();
                sweep(shapes[1], shapes[0], &back, back.rotation * -travel, Inset::Skin)?
            }
            false => sweep(shapes[0], shapes[1], &self.pose, travel, Inset::Skin)?,
        };
        let at_impact = Pose::from_translation(travel * fraction) * self.pose;
        points_at(&at_impact, shapes, self.reach, scratch).then_some(true)
    }

    /// The old contact with its distances brought up to date, if its points still hold.
    fn carried_over(&self, old: &Contact) -> Option<Contact> {
        let [first, second] = old.normals.map(Convert::convert);
        if -first.dot(self.pose.rotation * second) < LEAST_COSINE {
            return None;
        }
        let mut contact = *old;
        for point in contact.points_mut() {
            let apart = self.pose * point.positions[1].convert() - point.positions[0].convert();
            let distance = apart.dot(first);
            // A point that crosses the surface may mean that others have appeared.
            let has_crossed = distance * point.distance < 0.0;
            if has_crossed || (apart - first * distance).length_squared() > MOST_SLIP * MOST_SLIP {
                return None;
            }
            point.distance = distance;
        }
        contact.points().iter().any(|point| point.distance < self.reach).then_some(contact)
    }

    /// Copies the best of the points that parry has found.
    fn fill(&self, contact: &mut Contact, scratch: &mut Scratch) {
        keep_widest(&mut scratch.points, scratch.local_n1, self.reach);
        contact.normals = [scratch.local_n1.convert(), scratch.local_n2.convert()];
        for &TrackedContact { local_p1, local_p2, .. } in &scratch.points {
            contact.push(Point {
                positions: [local_p1.convert(), local_p2.convert()],
                distance: (self.pose * local_p2 - local_p1).dot(scratch.local_n1),
                ..Point::default()
            });
        }
    }

    fn manifold(&self, contact: Contact, is_predicted: bool) -> Manifold {
        let [a, b] = self.sides;
        let mut positions = [Vector::ZERO; MAX_POINTS];
        for (position, point) in positions.iter_mut().zip(contact.points()) {
            let on_a = *a.pose * point.positions[0].convert();
            let on_b = *b.pose * point.positions[1].convert();
            // A body that is still some way off is pushed where it will strike.
            *position = match is_predicted {
                true if a.is_dynamic() => on_a,
                true => on_b,
                false => (on_a + on_b) / 2.0,
            };
        }
        Manifold {
            slots: [a.slot, b.slot],
            actors: [a, b].map(|side| side.actor.map(|(index, _)| index)),
            normal: a.pose.rotation * contact.normals[0].convert(),
            contact,
            positions,
            is_predicted,
        }
    }
}

fn points_at(pose: &Pose, [a, b]: [&dyn Shape; 2], reach: f32, scratch: &mut Scratch) -> bool {
    // Parry starts from what the manifold holds, which must not be another pair's.
    scratch.clear();
    (scratch.local_n1, scratch.local_n2) = (Vector::ZERO, Vector::ZERO);
    _ = DefaultQueryDispatcher
        .contact_manifold_convex_convex(pose, a, b, None, None, reach, scratch);
    scratch.points.iter().any(|point| point.dist < reach)
}

/// Keeps at most four points: the deepest, and the three that span the largest area with it.
fn keep_widest(points: &mut Vec<TrackedContact<()>>, normal: Vector, reach: f32) {
    if points.len() > MAX_POINTS {
        points.retain(|point| point.dist < reach);
    }
    if points.len() <= MAX_POINTS {
        return;
    }
    fn choose(points: &mut [TrackedContact<()>], score: impl Fn(&TrackedContact<()>) -> f32) {
        let indices = 0..points.len();
        let best = indices.max_by(|&a, &b| score(&points[a]).total_cmp(&score(&points[b])));
        points.swap(0, best.unwrap_or(0));
    }
    choose(points, |point| -point.dist);
    let deepest = points[0].local_p1;
    choose(&mut points[1..], |point| point.local_p1.distance_squared(deepest));
    let across = (points[1].local_p1 - deepest).cross(normal);
    choose(&mut points[2..], |point| (point.local_p1 - deepest).dot(across));
    choose(&mut points[3..], |point| -(point.local_p1 - deepest).dot(across));
    points.truncate(MAX_POINTS);
}

/// Gives each new point the impulses of the nearest old one.
fn warm_start(contact: &mut Contact, old: &Contact) {
    (contact.friction, contact.twist) = (old.friction, old.twist);
    let is_near = |point: &Point| point.distance < CONTACT_MARGIN;
    let loaded = || old.points().iter().filter(|point| is_near(point) || point.total != 0.0);
    let count = contact.points().iter().filter(|point| is_near(point)).count();
    let share = (loaded().count() as f32 / count as f32).min(1.0);
    for point in contact.points_mut().iter_mut().filter(|point| is_near(point)) {
        let position: Vec3 = point.positions[0];
        let distance = |old: &Point| old.positions[0].distance_squared(position);
        if let Some(nearest) = loaded().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            (point.total, point.push) = (nearest.total, nearest.push * share);
        }
    }
}

impl Step<'_> {
    /// Whether two solid colliders would have a contact.
    pub(super) fn meet(&self, this: Side<'_>, other: Side<'_>) -> bool {
        let (pair, mut scratch, mut has_met) = (Pair::new(this, other), Scratch::default(), false);
        pair.for_each_convex_pair(|_, shapes| {
            has_met = has_met || pair.find_points(shapes, &mut scratch).is_some();
        });
        has_met
    }

    /// Adds the manifolds of two solid colliders to `found`.
    pub(super) fn collide(
        &self,
        this: Side<'_>,
        other: Side<'_>,
        scratch: &mut Scratch,
        found: &mut Vec<Manifold>,
    ) {
        let (pair, memory) = (Pair::new(this, other), &self.simulation.memory);
        let colliders = pair.sides.map(|side| side.collider);
        let entities = colliders.map(|collider| collider.key.0);
        let is_edited = entities.iter().any(|entity| memory.edited.contains(entity));
        let is_renewed = entities.iter().any(|entity| memory.renewed.contains(entity));
        // A ball has one point, which is as quick to find as to check.
        let has_ball = colliders.iter().any(|it| it.shape.shape_type() == ShapeType::Ball);
        pair.for_each_convex_pair(|piece, shapes| {
            let key =
                ContactKey { colliders: entities, kinds: colliders.map(|it| it.key.1), piece };
            let old = || {
                let index = memory.contacts.binary_search_by_key(&key, |contact| contact.key);
                index.ok().filter(|_| !is_renewed).map(|index| &memory.contacts[index])
            };
            let looked_up = (!has_ball).then(old);
            let reusable = looked_up.flatten().filter(|_| !is_edited);
            if let Some(contact) = reusable.and_then(|old| pair.carried_over(old)) {
                return found.push(pair.manifold(contact, false));
            }
            let Some(is_predicted) = pair.find_points(shapes, scratch) else { return };
            let mut contact = Contact::new(key, colliders.map(|collider| collider.body));
            pair.fill(&mut contact, scratch);
            if let Some(old) = looked_up.unwrap_or_else(old) {
                warm_start(&mut contact, old);
            }
            found.extend(contact.is_valid().then(|| pair.manifold(contact, is_predicted)));
        });
    }
}
