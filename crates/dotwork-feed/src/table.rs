//! The feed's copy of each node, and the lists of what one read has found.
//!
//! Nodes are kept by the index of their entity, so a row that moves in the world moves nothing here.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use dotwork_storage::Entity;
use glam::Mat4;

use crate::Parts;
use crate::assets::Model;

/// All that is kept of a node but its pose and its per-entity components.
#[derive(Clone, Default)]
pub(crate) struct Record {
    /// It is null while the slot is vacant.
    pub entity: Entity,
    /// What the entity's `Parent` says, or null.
    pub declared_parent: Entity,
    /// Whether that parent is a node too.
    pub has_parent: bool,
    /// True from its appearance to the end of that read.
    pub is_new: bool,
    /// What this read has found to differ so far.
    pub changed: Parts,
    pub model: Option<Arc<Model>>,
}

impl Record {
    pub fn parent(&self) -> Option<Entity> {
        self.has_parent.then_some(self.declared_parent)
    }
}

/// A matrix is as large as a cache line. Aligned, it costs one line to compare and not two.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct AlignedPose(Mat4);

/// A pose for each slot.
#[derive(Default)]
pub(crate) struct Poses(Vec<AlignedPose>);

impl Deref for Poses {
    type Target = [Mat4];

    #[inline]
    fn deref(&self) -> &[Mat4] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Poses {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Mat4] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

#[derive(Default)]
pub(crate) struct Table {
    pub records: Vec<Record>,
    /// Apart from the records, so that comparing poses touches nothing else.
    pub poses: Poses,
    pub len: usize,

    pub vanished: Vec<Entity>,
    pub appeared: Vec<Entity>,
    /// The parts are filled in when the read ends.
    pub changed: Vec<(Entity, Parts)>,
    pub moved: Vec<Entity>,
}

/// Where an entity's node is kept.
#[inline]
pub(crate) fn slot(entity: Entity) -> usize {
    entity.index() as usize
}

/// Compares bits, so that a pose with a NaN in it is equal to itself.
#[inline]
pub(crate) fn is_same_pose(a: &Mat4, b: &Mat4) -> bool {
    // Comparing the bytes with `==` would call `memcmp`, which takes longer than this.
    let (a, b): (&[u32; 16], &[u32; 16]) = (bytemuck::cast_ref(a), bytemuck::cast_ref(b));
    a.iter().zip(b).fold(0, |differing, (a, b)| differing | (a ^ b)) == 0
}

impl Table {
    /// The record of `entity`, if it is a node.
    #[inline]
    pub fn record(&self, entity: Entity) -> Option<&Record> {
        self.records.get(slot(entity)).filter(|it| it.entity == entity && !entity.is_null())
    }

    pub fn begin_read(&mut self) {
        self.vanished.clear();
        self.appeared.clear();
        self.changed.clear();
        self.moved.clear();
    }

    /// Adds a node with no parts, in a slot that is vacant.
    pub fn insert(&mut self, entity: Entity) {
        if self.records.len() <= slot(entity) {
            self.records.resize(slot(entity) + 1, Record::default());
            self.poses.0.resize(slot(entity) + 1, AlignedPose(Mat4::IDENTITY));
        }
        self.records[slot(entity)] = Record { entity, is_new: true, ..Record::default() };
        self.appeared.push(entity);
        self.len += 1;
    }

    pub fn remove(&mut self, entity: Entity) {
        self.records[slot(entity)] = Record::default();
        self.vanished.push(entity);
        self.len -= 1;
    }

    /// Notes that some parts of a node differ from what the host was told.
    pub fn mark(&mut self, entity: Entity, parts: Parts) {
        let record = &mut self.records[slot(entity)];
        if record.is_new || parts == Parts::NONE {
            return;
        }
        if record.changed == Parts::NONE {
            self.changed.push((entity, Parts::NONE));
        }
        record.changed |= parts;
    }

    pub fn end_read(&mut self) {
        for &entity in &self.appeared {
            self.records[slot(entity)].is_new = false;
        }
        for (entity, parts) in &mut self.changed {
            *parts = std::mem::take(&mut self.records[slot(*entity)].changed);
        }
    }
}
