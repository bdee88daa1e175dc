//! Colliders, contacts and joints as plain lines, for a host to draw.

use dotwork_ecs::Entity;
use glam::Vec3;
use rapier3d::math::{Pose, Vector};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::shape::TypedShape;

use crate::Physics;
use crate::geometry::{CONTACT_MARGIN, Convert, ShapeKind};
use crate::mirror::{Collider, JointRecord};
use crate::simulation::{Contact, Simulation};

/// The segments of a whole circle.
const SEGMENTS: u32 = 24;
/// The length of the line that shows a normal or an axis, in metres.
const MARK: f32 = 0.25;

/// One line in world space. [`Physics::debug_lines`] has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DebugLine {
    /// Where it starts.
    pub from: Vec3,
    /// Where it ends.
    pub to: Vec3,
    /// What it shows, by which to choose its colour.
    pub kind: DebugKind,
    /// The entity that has the collider or the joint. For a contact it is the lower of the two.
    pub entity: Entity,
}

/// What a [`DebugLine`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DebugKind {
    /// A solid collider that has no body.
    Static,
    /// One on a kinematic body.
    Kinematic,
    /// One on a dynamic body that is awake.
    Awake,
    /// One on a body that is asleep.
    Asleep,
    /// A character's capsule.
    Character,
    /// A trigger.
    Trigger,
    /// The normal at a point of contact.
    Contact,
    /// A joint's axis, or a line from a body to its anchor.
    Joint,
}

/// What [`Physics::debug_lines`] is to show. The default is everything.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DebugOptions {
    /// The outlines of colliders.
    pub colliders: bool,
    /// The points at which they touch.
    pub contacts: bool,
    /// The joints that have taken hold.
    pub joints: bool,
    /// The least and the greatest corner of a box. Colliders outside it are left out.
    pub region: Option<[Vec3; 2]>,
}

impl Default for DebugOptions {
    fn default() -> Self {
        Self { colliders: true, contacts: true, joints: true, region: None }
    }
}

impl Physics {
    /// Replaces the content of `lines` with a picture of what physics sees, in a fixed order.
    ///
    /// ```
    /// use dotwork_ecs::World;
    /// use dotwork_physics::{BoxCollider, DebugKind, DebugOptions, Physics};
    /// use dotwork_transform::LocalTransform;
    ///
    /// let mut world = World::new();
    /// dotwork_physics::install(&mut world);
    /// world.spawn((LocalTransform::IDENTITY, BoxCollider::default()));
    /// world.update(0.02)?;
    ///
    /// let mut lines = Vec::new();
    /// world.resource::<Physics>().debug_lines(DebugOptions::default(), &mut lines);
    /// assert!(lines.len() == 12 && lines.iter().all(|line| line.kind == DebugKind::Static));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn debug_lines(&self, options: DebugOptions, lines: &mut Vec<DebugLine>) {
        lines.clear();
        let Some(simulation) = self.simulation.as_deref() else { return };
        let (mirror, mut pen) = (&simulation.mirror, Pen { simulation, lines });
        let region = options.region.map(|[least, most]| Aabb::new(least.convert(), most.convert()));
        for entity in mirror.entities() {
            let colliders = mirror.slots_on(entity).iter().map(|&slot| mirror.collider(slot));
            let is_shown = |it: &&Collider| {
                options.colliders && region.is_none_or(|region| region.intersects(&it.bounds))
            };
            colliders.filter(is_shown).for_each(|collider| pen.collider(collider));
            let joints = mirror.record(entity).into_iter().flat_map(|record| &record.joints);
            joints.filter(|_| options.joints).for_each(|joint| _ = pen.joint(entity, joint));
        }
        if options.contacts {
            let asleep = simulation.sleepers.islands().flat_map(|island| &island.contacts);
            simulation
                .memory
                .contacts
                .iter()
                .chain(asleep)
                .for_each(|contact| pen.contact(contact));
        }
    }
}

struct Pen<'a> {
    simulation: &'a Simulation,
    lines: &'a mut Vec<DebugLine>,
}

impl Pen<'_> {
    fn line(&mut self, from: Vector, to: Vector, kind: DebugKind, entity: Entity) {
        self.lines.push(DebugLine { from: from.convert(), to: to.convert(), kind, entity });
    }

    fn kind_of(&self, collider: &Collider) -> DebugKind {
        let Simulation { mirror, sleepers, .. } = self.simulation;
        match collider.body {
            _ if collider.is_trigger => DebugKind::Trigger,
            _ if collider.key.1 == ShapeKind::Character => DebugKind::Character,
            None => DebugKind::Static,
            Some(body) if sleepers.island_of(body).is_some() => DebugKind::Asleep,
            Some(body) => match mirror.body(body).is_some_and(|it| it.settings.is_kinematic) {
                true => DebugKind::Kinematic,
                false => DebugKind::Awake,
            },
        }
    }

    fn collider(&mut self, collider: &Collider) {
        let (points, edges) = match collider.shape.as_typed_shape() {
            TypedShape::Cuboid(cuboid) => cuboid.to_outline(),
            TypedShape::Ball(ball) => ball.to_outline(SEGMENTS),
            TypedShape::Capsule(capsule) => capsule.to_outline(SEGMENTS),
            TypedShape::ConvexPolyhedron(hull) => {
                let edges = hull.faces().iter().flat_map(|face| {
                    let first = face.first_vertex_or_edge as usize;
                    let count = face.num_vertices_or_edges as usize;
                    outline(&hull.vertices_adj_to_face()[first..first + count])
                });
                (hull.points().to_vec(), distinct(edges))
            }
            TypedShape::TriMesh(mesh) => (
                mesh.vertices().to_vec(),
                distinct(mesh.indices().iter().flat_map(|it| outline(it))),
            ),
            _ => return,
        };
        let kind = self.kind_of(collider);
        for ends in edges {
            let [from, to] = ends.map(|end| collider.pose * points[end as usize]);
            self.line(from, to, kind, collider.key.0);
        }
    }

    fn contact(&mut self, contact: &Contact) {
        let key = (contact.key.colliders[0], contact.key.kinds[0]);
        let Some(&Collider { pose, .. }) = self.simulation.mirror.find_collider(key) else {
            return;
        };
        for point in contact.points().iter().filter(|point| point.distance < CONTACT_MARGIN) {
            let (position, normal) = (point.positions[0].convert(), contact.normals[0].convert());
            self.line(
                pose * position,
                pose * (position + normal * MARK),
                DebugKind::Contact,
                key.0,
            );
        }
    }

    fn joint(&mut self, entity: Entity, joint: &JointRecord) -> Option<()> {
        let pose_of = |body: Entity| Some(self.simulation.mirror.body(body)?.place.convert());
        let (body, other) = (pose_of(joint.body())?, joint.other().map(pose_of));
        let own_frame = body * joint.frame.convert();
        let other_frame = other.unwrap_or(Some(Pose::IDENTITY))? * joint.hold?.frame.convert();
        let (anchor, axis) = (own_frame.translation, own_frame.rotation * Vector::X * MARK);
        let mut line = |from, to| self.line(from, to, DebugKind::Joint, entity);
        line(anchor - axis, anchor + axis);
        line(body.translation, anchor);
        line(anchor, other_frame.translation);
        other.flatten().inspect(|other| line(other_frame.translation, other.translation));
        Some(())
    }
}

/// The edges around a face.
fn outline(corners: &[u32]) -> impl Iterator<Item = [u32; 2]> {
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&a, &b)| [a.min(b), a.max(b)])
}

fn distinct(edges: impl Iterator<Item = [u32; 2]>) -> Vec<[u32; 2]> {
    let mut edges: Vec<[u32; 2]> = edges.collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}
