//! What physics knows about one entity, as plain data that can be compared, saved and checked.

use dotwork_ecs::{Blob, Data, Entity};
use dotwork_graphics::Mesh;

use crate::error::Fault;
use crate::geometry::{Place, ShapeKind, Solid, is_rigid};
use crate::joint::{Attachment, Freedom, Hold, JointKind};
use crate::layers::Membership;
use crate::{Layer, PhysicsMaterial, Rigidbody};

/// The parts of an entity that can be simulated. It follows from the components of the entity and
/// its ancestors, and from nothing else.
#[derive(Data, Clone, Default, PartialEq)]
pub(crate) struct Record {
    pub body: Option<Box<BodyRecord>>,
    pub colliders: Vec<ColliderRecord>,
    pub joints: Vec<JointRecord>,
    /// Why a part had to be left out.
    pub fault: Option<Fault>,
}

#[derive(Data, Clone, Copy, PartialEq)]
pub(crate) struct BodyRecord {
    /// A character with no `Rigidbody` has those of a kinematic body.
    pub settings: Rigidbody,
    pub place: Place,
}

#[derive(Data, Clone, PartialEq)]
pub(crate) struct ColliderRecord {
    pub kind: ShapeKind,
    pub body: Option<Entity>,
    pub solid: Solid,
    pub mesh: Option<Blob<Mesh>>,
    pub is_trigger: bool,
    pub material: PhysicsMaterial,
    pub membership: Membership,
}

#[derive(Data, Clone, Copy, PartialEq)]
pub(crate) struct JointRecord {
    pub kind: JointKind,
    pub attachment: Attachment,
    /// Its origin and axis in its body's space.
    pub frame: Place,
    pub freedom: Freedom,
    pub hold: Option<Hold>,
}

impl Record {
    pub fn is_empty(&self) -> bool {
        self.body.is_none()
            && self.colliders.is_empty()
            && self.joints.is_empty()
            && self.fault.is_none()
    }

    /// Whether reading an entity could have given it.
    pub fn is_valid(&self) -> bool {
        let is_body =
            |body: &BodyRecord| check_body(&body.settings).is_ok() && is_rigid(body.place);
        self.body.as_deref().is_none_or(is_body)
            && self.colliders.iter().all(|collider| collider.check().is_ok())
            && self.colliders.is_sorted_by(|a, b| a.kind < b.kind)
            && self.joints.iter().all(|joint| joint.check().is_ok())
    }
}

pub(crate) fn check_body(body: &Rigidbody) -> Result<(), Fault> {
    let ((force, change), (torque, spin)) = (body.forces.over(1.0), body.torques.over(1.0));
    let motion = [body.linear_velocity, body.angular_velocity, force, change, torque, spin];
    let dampings = [body.linear_damping, body.angular_damping];
    if !(f32::MIN_POSITIVE..f32::INFINITY).contains(&body.mass) {
        Err(Fault::Mass)
    } else if !dampings.iter().all(|it| (0.0..f32::INFINITY).contains(it)) {
        Err(Fault::Damping)
    } else if !motion.iter().all(|vector| vector.is_finite()) {
        Err(Fault::Motion)
    } else {
        Ok(())
    }
}

impl ColliderRecord {
    pub fn check(&self) -> Result<(), Fault> {
        let PhysicsMaterial { friction, bounciness } = self.material;
        let needs_mesh = matches!(self.kind, ShapeKind::Hull | ShapeKind::Triangles);
        if !self.solid.is_valid(self.mesh.as_deref()) || needs_mesh != self.mesh.is_some() {
            Err(Fault::Collider)
        } else if !((0.0..f32::INFINITY).contains(&friction) && (0.0..=1.0).contains(&bounciness)) {
            Err(Fault::Material)
        } else if !(Layer { index: self.membership.layer }).is_valid() {
            Err(Fault::Layer)
        } else {
            Ok(())
        }
    }

    /// Whether the difference is too small to wake anything. Under a stretched parent, a collider's
    /// size is worked out from its body's rotation, and so wavers.
    pub fn is_nearly(&self, other: &Self) -> bool {
        let is_same_solid = match self.body {
            Some(_) => self.solid.is_nearly(&other.solid),
            None => self.solid == other.solid,
        };
        is_same_solid && *self == Self { solid: self.solid, ..other.clone() }
    }
}

impl JointRecord {
    pub fn check(&self) -> Result<(), Fault> {
        let Attachment { body, connected, connected_anchor, .. } = self.attachment;
        if body == connected {
            Err(Fault::JointBody)
        } else if !(is_rigid(self.frame)
            && connected_anchor.is_none_or(|anchor| anchor.is_finite())
            && self.hold.is_none_or(|hold| is_rigid(hold.frame)))
        {
            Err(Fault::JointFrame)
        } else if !self.freedom.is_valid() {
            Err(Fault::JointSettings)
        } else {
            Ok(())
        }
    }

    pub fn body(&self) -> Entity {
        Entity::from_bits(self.attachment.body)
    }

    /// The connected body, or before the joint has taken hold, the entity that it names.
    pub fn other(&self) -> Option<Entity> {
        let other = self.hold.map_or(Some(self.attachment.connected), |hold| hold.other);
        other.map(Entity::from_bits).filter(|other| !other.is_null())
    }

    /// The one or two bodies that it involves.
    pub fn ends(&self) -> impl Iterator<Item = Entity> + use<> {
        [Some(self.body()), self.other()].into_iter().flatten()
    }
}
