//! Physics' own copy of the bodies, colliders and joints, with the trees that find them.
//!
//! | Module | Job |
//! |---|---|
//! | `record` | What is known about one entity |
//! | `read` | Reads that from the components |
//! | `watcher` | Finds the entities that may have changed |
//! | `suspects` | Narrows those down, and adds the descendants that they affect |
//!
//! Once it is brought up to date, the mirror follows from the components alone. So saves leave it out,
//! and a static or sleeping collider costs them nothing. Slot numbers depend on history, and must
//! never decide an order: keys do.

mod read;
mod record;
mod suspects;
mod watcher;

use std::collections::BTreeMap;
use std::mem;

use dotwork_ecs::Entity;
use dotwork_storage::FastMap;
use dotwork_transform::LocalTransform;
use rapier3d::math::{Pose, Vector};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::shape::SharedShape;

use self::read::Link;
pub(crate) use self::read::{
    component, is_active, place_of, read_record, root_place, scaled_capsule,
};
pub(crate) use self::record::{BodyRecord, ColliderRecord, JointRecord, Record};
pub(crate) use self::suspects::decode_drawn_meshes;
use self::watcher::{Differences, Watcher};
use crate::error::Fault;
use crate::geometry::{Convert, MeshShapes, ShapeKind, Surroundings, Tree};
use crate::layers::Membership;
use crate::{Party, PhysicsMaterial, Rigidbody};

/// How far a body's collider can move before its leaf in the tree has to, in metres.
const LEAF_PADDING: f32 = 0.1;

/// Names a collider in the same way in every run.
pub(crate) type ColliderKey = (Entity, ShapeKind);

/// A collider, ready to be tested.
pub(crate) struct Collider {
    pub key: ColliderKey,
    pub body: Option<Entity>,
    pub shape: SharedShape,
    /// Relative to its body, or to the world.
    pub offset: Pose,
    /// Where its entity is in the world.
    pub pose: Pose,
    pub bounds: Aabb,
    pub is_trigger: bool,
    pub material: PhysicsMaterial,
    pub membership: Membership,
    /// During a step, its place among the colliders that are awake.
    pub awake_index: Option<u32>,
    /// For a body's collider, the static ones that were last found around it.
    pub surroundings: Option<Box<Surroundings>>,
}

impl Collider {
    pub fn party(&self) -> Party {
        Party { collider: self.key.0, body: self.body }
    }
}

/// An entity that has a record, or that others' records depend on.
#[derive(Default)]
struct Node {
    record: Record,
    /// `None` if it has neither a record nor descendants with one.
    link: Option<Link>,
    is_ancestor: bool,
    /// The slots of the colliders on this entity.
    slots: Vec<u32>,
    /// The colliders that belong to this body, sorted.
    attached: Vec<(ColliderKey, u32)>,
    /// The entities whose joints involve this one, sorted, once for each such joint.
    jointed: Vec<Entity>,
    /// Worked out when it is next needed.
    mass: Option<MassProperties>,
}

#[derive(Default)]
pub(crate) struct Mirror {
    nodes: FastMap<Entity, Node>,
    colliders: Vec<Option<Collider>>,
    free_slots: Vec<u32>,
    /// The colliders that have no body. Its leaves are slots, as are those of `body_tree`.
    pub static_tree: Tree,
    pub body_tree: Tree,
    pub faults: BTreeMap<Entity, Fault>,
    mesh_shapes: MeshShapes,
    watcher: Watcher,
    differences: Differences,
    /// Whether any record has depended on an ancestor. Until one does, parents are not watched.
    has_ancestors: bool,
    /// Entities to read again whatever their stamps say.
    pub stale: Vec<Entity>,
}

impl Mirror {
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn record(&self, entity: Entity) -> Option<&Record> {
        self.nodes.get(&entity).map(|node| &node.record).filter(|record| !record.is_empty())
    }

    #[inline]
    pub fn body(&self, entity: Entity) -> Option<&BodyRecord> {
        self.nodes.get(&entity)?.record.body.as_deref()
    }

    /// Every entity that has a record, in order.
    pub fn entities(&self) -> Vec<Entity> {
        let known = self.nodes.iter().filter(|(_, node)| !node.record.is_empty());
        let mut entities: Vec<Entity> = known.map(|(&entity, _)| entity).collect();
        entities.sort_unstable();
        entities
    }

    #[inline]
    pub fn collider(&self, slot: u32) -> &Collider {
        self.colliders[slot as usize].as_ref().expect("a slot is forgotten when it is freed")
    }

    #[inline]
    pub fn collider_mut(&mut self, slot: u32) -> &mut Collider {
        self.colliders[slot as usize].as_mut().expect("a slot is forgotten when it is freed")
    }

    /// The slots of the colliders on `entity`, in the order of their keys.
    pub fn slots_on(&self, entity: Entity) -> &[u32] {
        self.nodes.get(&entity).map_or(&[], |node| &node.slots)
    }

    pub fn find_collider(&self, key: ColliderKey) -> Option<&Collider> {
        self.slots_on(key.0).iter().map(|&slot| self.collider(slot)).find(|it| it.key == key)
    }

    /// The slots of the colliders that belong to `body`, in the order of their keys.
    pub fn slots_of_body(&self, body: Entity) -> impl Iterator<Item = u32> {
        self.nodes.get(&body).into_iter().flat_map(|node| &node.attached).map(|&(_, slot)| slot)
    }

    /// The joints that involve `body`, each with its entity, in order.
    pub fn joints_of(&self, body: Entity) -> impl Iterator<Item = (Entity, &JointRecord)> {
        let holders = self.nodes.get(&body).map_or(&[][..], |node| &node.jointed);
        holders.chunk_by(|a, b| a == b).flat_map(move |same| {
            let joints = self.record(same[0]).into_iter().flat_map(|record| &record.joints);
            joints.filter(move |it| it.ends().any(|end| end == body)).map(|it| (same[0], it))
        })
    }

    /// The ancestors of an entity that has a record.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let parent = |entity: &Entity| self.nodes.get(entity)?.link.as_ref()?.parent;
        std::iter::successors(parent(&entity), parent).take(self.nodes.len())
    }

    /// Visits at least the colliders that touch `region`, in no particular order.
    #[inline]
    pub fn for_each_near(&self, region: &Aabb, mut visit: impl FnMut(u32)) {
        self.static_tree.for_each_near(region, &mut visit);
        self.body_tree.for_each_near(region, visit);
    }

    /// Brings the trees up to date with the colliders.
    pub fn commit(&mut self) {
        self.static_tree.commit();
        self.body_tree.commit();
    }

    /// Makes a body's collider be found anywhere in `bounds`, after the next commit.
    pub fn cover_path(&mut self, slot: u32, bounds: &Aabb) {
        self.body_tree.cover(slot, bounds, LEAF_PADDING);
    }

    /// The body's mass, spread evenly through its solid colliders.
    pub fn mass_of(&mut self, body: Entity, mass: f32) -> MassProperties {
        if let Some(known) = self.nodes.get(&body).and_then(|node| node.mass) {
            return known;
        }
        let solids = self.slots_of_body(body).map(|slot| self.collider(slot));
        let solids = solids.filter(|collider| !collider.is_trigger);
        let mut spread: MassProperties =
            solids.map(|it| it.shape.mass_properties(1.0).transform_by(&it.offset)).sum();
        spread.set_mass(mass, true);
        let inertia = spread.principal_inertia();
        if !(inertia.is_finite() && inertia.min_element() > 0.0 && spread.local_com.is_finite()) {
            // With no volume it still has to be able to turn.
            spread = MassProperties::new(Vector::ZERO, mass, Vector::splat(mass));
        }
        self.nodes.entry(body).or_default().mass = Some(spread);
        spread
    }

    /// Takes in what a step has written to a body's `Rigidbody`.
    pub fn set_settings(&mut self, body: Entity, settings: Rigidbody) {
        if let Some(record) = self.nodes.get_mut(&body).and_then(|it| it.record.body.as_mut()) {
            record.settings = settings;
        }
    }

    /// Takes in what a step has written to the transform of a body that has no parent.
    pub fn set_root_transform(&mut self, body: Entity, local: LocalTransform) {
        let Some(node) = self.nodes.get_mut(&body) else { return };
        if let (Some(record), Some(link)) = (&mut node.record.body, &mut node.link) {
            (record.place, link.local) = (root_place(&local), Some(local));
        }
        self.place_attached(body);
    }

    /// Replaces the entity's record. The trees need a commit afterwards.
    pub fn replace(&mut self, entity: Entity, record: Record) {
        let node = self.nodes.entry(entity).or_default();
        let old = mem::take(&mut node.record);
        let [old_body, body] = [&old, &record].map(|it| it.body.as_deref().copied());
        if old_body.map(|it| it.settings.mass) != body.map(|it| it.settings.mass) {
            node.mass = None;
        }
        node.record.body.clone_from(&record.body);
        if old.colliders != record.colliders {
            self.replace_colliders(entity, &old.colliders, &record.colliders);
        }
        if old_body.map(|it| it.place) != body.map(|it| it.place) {
            self.place_attached(entity);
        }
        if old.joints != record.joints {
            self.replace_joints(entity, &old.joints, &record.joints);
        }
        match record.fault {
            Some(fault) => _ = self.faults.insert(entity, fault),
            None => _ = self.faults.remove(&entity),
        }
        self.nodes.entry(entity).or_default().record = record;
        self.prune(entity);
    }

    fn replace_colliders(
        &mut self,
        entity: Entity,
        old: &[ColliderRecord],
        new: &[ColliderRecord],
    ) {
        let old_slots = self.nodes.get_mut(&entity).map(|node| mem::take(&mut node.slots));
        old_slots.into_iter().flatten().for_each(|slot| self.remove_collider(slot));
        let slots = new.iter().filter_map(|record| self.add_collider(entity, record)).collect();
        self.nodes.entry(entity).or_default().slots = slots;
        // This comes last, so that a mesh that has only moved keeps its shape.
        for ColliderRecord { kind, solid, mesh, .. } in old {
            mesh.iter().for_each(|mesh| self.mesh_shapes.release(*kind, solid, mesh));
        }
    }

    fn add_collider(&mut self, entity: Entity, record: &ColliderRecord) -> Option<u32> {
        let ColliderRecord { kind, body, is_trigger, material, membership, .. } = *record;
        let shape = self.mesh_shapes.shape(kind, &record.solid, record.mesh.as_ref())?;
        let (key, offset) = ((entity, kind), record.solid.place.convert());
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.colliders.push(None);
            self.colliders.len() as u32 - 1
        });
        self.colliders[slot as usize] = Some(Collider {
            key,
            body,
            shape,
            offset,
            pose: offset,
            bounds: Aabb::new_invalid(),
            is_trigger,
            material,
            membership,
            awake_index: None,
            surroundings: None,
        });
        if let Some(body) = body {
            let node = self.nodes.entry(body).or_default();
            node.attached.insert(node.attached.partition_point(|it| it.0 < key), (key, slot));
            node.mass = None;
        }
        let body_pose = body.and_then(|body| self.body(body)).map(|body| body.place.convert());
        self.place(slot, body_pose);
        Some(slot)
    }

    fn remove_collider(&mut self, slot: u32) {
        let Some(Collider { key, body, .. }) = self.colliders[slot as usize].take() else { return };
        self.free_slots.push(slot);
        let Some(body) = body else { return self.static_tree.remove(slot) };
        self.body_tree.remove(slot);
        let node = self.nodes.entry(body).or_default();
        if let Ok(index) = node.attached.binary_search_by_key(&key, |it| it.0) {
            node.attached.remove(index);
        }
        node.mass = None;
        self.prune(body);
    }

    fn place_attached(&mut self, body: Entity) {
        let Some(node) = self.nodes.get_mut(&body) else { return };
        let pose = node.record.body.as_ref().map(|body| body.place.convert());
        let attached = mem::take(&mut node.attached);
        attached.iter().for_each(|&(_, slot)| self.place(slot, pose));
        self.nodes.entry(body).or_default().attached = attached;
    }

    fn place(&mut self, slot: u32, body_pose: Option<Pose>) {
        let collider = self.collider_mut(slot);
        collider.pose = body_pose.map_or(collider.offset, |body| body * collider.offset);
        collider.bounds = collider.shape.compute_aabb(&collider.pose);
        let bounds = collider.bounds;
        match collider.body {
            Some(_) => self.body_tree.cover(slot, &bounds, LEAF_PADDING),
            None => self.static_tree.cover(slot, &bounds, 0.0),
        }
    }

    fn replace_joints(&mut self, entity: Entity, old: &[JointRecord], new: &[JointRecord]) {
        for end in new.iter().flat_map(JointRecord::ends) {
            let jointed = &mut self.nodes.entry(end).or_default().jointed;
            jointed.insert(jointed.partition_point(|&it| it < entity), entity);
        }
        for end in old.iter().flat_map(JointRecord::ends) {
            let jointed = &mut self.nodes.entry(end).or_default().jointed;
            if let Ok(index) = jointed.binary_search(&entity) {
                jointed.remove(index);
            }
            self.prune(end);
        }
    }

    /// Forgets an entity that nothing needs any more.
    fn prune(&mut self, entity: Entity) {
        let is_unused = |node: &Node| {
            node.link.is_none()
                && node.record.is_empty()
                && node.slots.is_empty()
                && node.attached.is_empty()
                && node.jointed.is_empty()
        };
        if self.nodes.get(&entity).is_some_and(is_unused) {
            self.nodes.remove(&entity);
        }
    }
}
