//! Reads an entity's [`Record`] from its components and those of its ancestors.

use std::iter;

use dotwork_ecs::{ComponentType, Disabled, Enableable, Entity, Prefab, World};
use dotwork_graphics::RenderMesh;
use dotwork_transform::math::{mul_matrices, normalize_rotation};
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform, Parent, PostTransformMatrix};
use glam::{Mat4, Vec3, Vec4};
use rapier3d::math::{Rotation, Vector};

use super::record::{BodyRecord, ColliderRecord, JointRecord, Record, check_body};
use crate::error::Fault;
use crate::geometry::{Convert, Place, ShapeKind, Solid, canonical, is_rigid};
use crate::joint::Joint;
use crate::layers::Membership;
use crate::{
    BallJoint, BoxCollider, CapsuleCollider, CharacterController, FixedJoint, HingeJoint, Layer,
    LayerMask, MeshCollider, Rigidbody, SliderJoint, SphereCollider, SpringJoint,
};

/// The entity's `T`. Asking first saves building an error for each type that it lacks.
#[inline]
pub(crate) fn component<T: ComponentType>(world: &World, entity: Entity) -> Option<&T> {
    world.has::<T>(entity).then(|| world.get(entity).ok())?
}

pub(crate) fn enabled<T: Enableable>(world: &World, entity: Entity) -> Option<&T> {
    component(world, entity).filter(|_| world.is_enabled::<T>(entity) == Ok(true))
}

pub(crate) fn is_active(world: &World, entity: Entity) -> bool {
    world.contains(entity) && !world.has::<Disabled>(entity) && !world.has::<Prefab>(entity)
}

fn parent(world: &World, entity: Entity) -> Option<Entity> {
    world.has::<Parent>(entity).then(|| world.parent(entity))?
}

/// All that the records of an entity's descendants take from it.
#[derive(Clone, PartialEq)]
pub(crate) struct Link {
    pub parent: Option<Entity>,
    pub local: Option<LocalTransform>,
    /// Its `PostTransformMatrix` or, if it has no local transform, its `LocalToWorld`.
    matrix: Option<Box<Mat4>>,
    /// Whether it is a kinematic body, if it is a body.
    is_kinematic: Option<bool>,
}

impl Link {
    pub fn read(world: &World, entity: Entity) -> Self {
        let local = component::<LocalTransform>(world, entity).copied();
        let matrix = match local {
            Some(_) => component::<PostTransformMatrix>(world, entity).map(|it| it.0),
            None => component::<LocalToWorld>(world, entity).map(|it| it.0),
        };
        let body = read_body(world, entity).ok().flatten();
        let is_kinematic = body.map(|body| body.settings.is_kinematic);
        Self { parent: parent(world, entity), local, matrix: matrix.map(Box::new), is_kinematic }
    }
}

/// The place of a body that has no parent.
pub(crate) fn root_place(local: &LocalTransform) -> Place {
    canonical((local.position, normalize_rotation(local.rotation)))
}

pub(crate) fn place_of(world: &World, entity: Entity) -> Result<Place, Fault> {
    let mut pose = *component::<LocalTransform>(world, entity).ok_or(Fault::NoTransform)?;
    if parent(world, entity).is_some() {
        (pose.position, pose.rotation) = world.world_pose(entity).map_err(|_| Fault::Transform)?;
    }
    let place = pose.rotation.is_finite().then(|| root_place(&pose));
    place.filter(|&place| is_rigid(place)).ok_or(Fault::Transform)
}

fn read_body(world: &World, entity: Entity) -> Result<Option<BodyRecord>, Fault> {
    let as_character = || enabled::<CharacterController>(world, entity);
    let settings = component::<Rigidbody>(world, entity).copied();
    let settings = settings.or_else(|| as_character().map(|_| Rigidbody::kinematic()));
    let Some(settings) = settings.filter(|_| is_active(world, entity)) else { return Ok(None) };
    check_body(&settings)?;
    Ok(Some(BodyRecord { settings, place: place_of(world, entity)? }))
}

/// The nearest body above `entity`, and whether it is kinematic.
fn body_above(world: &World, entity: Entity) -> Option<(Entity, bool)> {
    parent(world, entity)?;
    world.ancestors(entity).find_map(|ancestor| {
        Some((ancestor, read_body(world, ancestor).ok()??.settings.is_kinematic))
    })
}

/// From the space of `entity` to that of its body, which for the solver has no scale.
///
/// No world position goes into it, so it stays the same however far the body travels.
fn relative_to_body(world: &World, entity: Entity, body: Entity) -> Option<Mat4> {
    let with_post = |matrix: Mat4, step: Entity| {
        let post = component::<PostTransformMatrix>(world, step);
        post.map_or(matrix, |post| mul_matrices(&matrix, &post.0))
    };
    let between = iter::once(entity).chain(world.ancestors(entity)).take_while(|&it| it != body);
    let below = between.fold(Mat4::IDENTITY, |below, step| {
        let Some(local) = component::<LocalTransform>(world, step) else { return below };
        mul_matrices(&with_post(local.to_matrix(), step), &below)
    });
    let even_scale = |step: Entity| {
        let is_even = step == body || !world.has::<PostTransformMatrix>(step);
        component::<LocalTransform>(world, step).filter(|_| is_even).map(|local| local.scale)
    };
    let above = parent(world, body).into_iter().flat_map(|_| world.ancestors(body));
    let scale = match iter::once(body).chain(above).map(even_scale).product::<Option<f32>>() {
        Some(scale) => with_post(Mat4::from_diagonal(Vec3::splat(scale).extend(1.0)), body),
        None => {
            let unturn = normalize_rotation(world.world_pose(body).ok()?.1).conjugate();
            let mut in_place = world.world_matrix(body).ok()?;
            in_place.w_axis = Vec4::W;
            mul_matrices(&LocalTransform::from_rotation(unturn).to_matrix(), &in_place)
        }
    };
    Some(mul_matrices(&scale, &below))
}

/// The half extents and radius of a capsule under `scale`, which is not negative.
pub(crate) fn scaled_capsule(radius: f32, height: f32, along: Vec3, scale: Vec3) -> (Vec3, f32) {
    let radius = radius.abs() * (scale * (1.0 - along)).max_element();
    let straight = height.abs() * scale.dot(along) / 2.0 - radius;
    // Unlike `max`, this keeps a NaN for the caller to find.
    (along * straight.clamp(0.0, f32::INFINITY), radius)
}

struct Reading<'w> {
    world: &'w World,
    entity: Entity,
    /// The body that the entity's parts belong to, and whether that is kinematic.
    owner: Option<(Entity, bool)>,
    /// From the entity's space to its owner's, or to the world.
    matrix: Result<LocalToWorld, Fault>,
    record: Record,
}

pub(crate) fn read_record(world: &World, entity: Entity) -> Record {
    if !is_active(world, entity) {
        return Record::default();
    }
    let mut record = Record::default();
    match read_body(world, entity) {
        Ok(body) => record.body = body.map(Box::new),
        Err(fault) => record.fault = Some(fault),
    }
    let own_body = record.body.as_ref().map(|body| (entity, body.settings.is_kinematic));
    let owner = own_body.or_else(|| body_above(world, entity));
    let matrix = match owner {
        Some((body, _)) => relative_to_body(world, entity, body),
        None => world.world_matrix(entity).ok(),
    };
    let matrix = matrix.filter(Mat4::is_finite).map(LocalToWorld).ok_or(Fault::Transform);
    let mut reading = Reading { world, entity, owner, matrix, record };
    reading.colliders();
    reading.joint::<FixedJoint>();
    reading.joint::<HingeJoint>();
    reading.joint::<SpringJoint>();
    reading.joint::<BallJoint>();
    reading.joint::<SliderJoint>();
    reading.record
}

/// What all collider components have.
struct Common {
    center: Vec3,
    is_trigger: bool,
    excluded: LayerMask,
}

macro_rules! common {
    ($it:ident) => {
        Common { center: $it.center, is_trigger: $it.is_trigger, excluded: $it.exclude_layers }
    };
}

impl Reading<'_> {
    fn colliders(&mut self) {
        let (world, entity) = (self.world, self.entity);
        if let Some(it) = enabled::<BoxCollider>(world, entity) {
            let size = |scale: Vec3| ((it.size * scale).abs() / 2.0, 0.0);
            self.collider(ShapeKind::Box, common!(it), None, size);
        }
        if let Some(it) = enabled::<SphereCollider>(world, entity) {
            let size = |scale: Vec3| (Vec3::ZERO, it.radius.abs() * scale.abs().max_element());
            self.collider(ShapeKind::Sphere, common!(it), None, size);
        }
        if let Some(it) = enabled::<CapsuleCollider>(world, entity) {
            let along = Vec3::AXES[it.direction as usize];
            let size = |scale: Vec3| scaled_capsule(it.radius, it.height, along, scale.abs());
            self.collider(ShapeKind::Capsule, common!(it), None, size);
        }
        if let Some(it) = enabled::<CharacterController>(world, entity) {
            let size = |scale: Vec3| scaled_capsule(it.radius, it.height, Vec3::Y, scale.abs());
            let common =
                Common { center: it.center, is_trigger: false, excluded: it.exclude_layers };
            match it.is_valid() {
                true => self.collider(ShapeKind::Character, common, None, size),
                false => self.leave_out(Fault::Character),
            }
        }
        if let Some(it) = enabled::<MeshCollider>(world, entity) {
            let drawn = || component::<RenderMesh>(world, entity).map(|drawn| &drawn.0);
            let Some(mesh) = it.mesh.as_ref().or_else(drawn) else { return };
            let is_dynamic = self.owner.is_some_and(|(_, is_kinematic)| !is_kinematic);
            let needs_inside = it.convex || it.is_trigger || is_dynamic;
            let kind = if needs_inside { ShapeKind::Hull } else { ShapeKind::Triangles };
            let (is_trigger, excluded) = (it.is_trigger, it.exclude_layers);
            let common = Common { center: Vec3::ZERO, is_trigger, excluded };
            self.collider(kind, common, Some(mesh), |scale| (scale, 0.0));
        }
    }

    /// `size` gives the collider's half extents and radius under a scale. Shear is left out.
    fn collider(
        &mut self,
        kind: ShapeKind,
        Common { center, is_trigger, excluded }: Common,
        mesh: Option<&dotwork_ecs::Blob<dotwork_graphics::Mesh>>,
        size: impl Fn(Vec3) -> (Vec3, f32),
    ) {
        let collider = self.matrix.and_then(|matrix| {
            let (half_extents, radius) = size(matrix.scale());
            let place = (matrix.transform_point(center), normalize_rotation(matrix.rotation()));
            let layer = component::<Layer>(self.world, self.entity).map_or(0, |it| it.index);
            let collider = ColliderRecord {
                kind,
                body: self.owner.map(|(body, _)| body),
                solid: Solid { half_extents: half_extents + 0.0, radius, place: canonical(place) },
                mesh: mesh.cloned(),
                is_trigger,
                material: component(self.world, self.entity).copied().unwrap_or_default(),
                membership: Membership { layer, excluded },
            };
            collider.check().map(|()| collider)
        });
        match collider {
            Ok(collider) => {
                self.record.colliders.reserve_exact(1);
                self.record.colliders.push(collider);
            }
            Err(fault) => self.leave_out(fault),
        }
    }

    fn joint<J: Joint>(&mut self) {
        let Some(joint) = enabled::<J>(self.world, self.entity) else { return };
        let record = self.matrix.and_then(|matrix| {
            let attachment = joint.attachment(self.owner.ok_or(Fault::JointBody)?.0);
            let axis = matrix.transform_vector(attachment.axis).convert().try_normalize();
            let turn = Rotation::from_rotation_arc(Vector::X, axis.ok_or(Fault::JointFrame)?);
            let record = JointRecord {
                kind: J::KIND,
                attachment,
                frame: canonical((matrix.transform_point(attachment.anchor), turn.convert())),
                freedom: joint.freedom(),
                hold: joint.hold().filter(|hold| hold.made_for == attachment),
            };
            record.check().map(|()| record)
        });
        match record {
            Ok(record) => self.record.joints.push(record),
            Err(fault) => self.leave_out(fault),
        }
    }

    fn leave_out(&mut self, fault: Fault) {
        self.record.fault.get_or_insert(fault);
    }
}
