//! The viewer's own copy of what is drawn, sorted into batches. It needs no GPU.
//!
//! The world's change feed keeps it up to date, in `follow.rs`, so a frame in which little happens
//! costs little. Drawing, picking and framing all read this copy, and so agree on where things are.

mod batch;
mod follow;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use dotwork::ecs::Entity;
use dotwork::graphics::Light;
use dotwork::transform::LocalToWorld;

use self::batch::BatchKey;
pub(crate) use self::batch::{DrawBatch, DrawInstance, GpuColumn, Winding};
pub(crate) use self::follow::FeedFollower;

/// Names a batch for as long as it has entities. After that, a new batch may take the name.
pub(crate) type BatchId = usize;

#[derive(Clone, Copy)]
struct BatchRow {
    batch: u32,
    row: u32,
}

#[derive(Default)]
pub(crate) struct DrawMirror {
    /// Indexed by `BatchId`.
    batches: Vec<Option<DrawBatch>>,
    free_ids: Vec<BatchId>,
    ids: HashMap<BatchKey, BatchId>,
    /// Where each drawn entity is, by the index in its handle.
    places: Vec<Option<BatchRow>>,
    pub(crate) lights: BTreeMap<Entity, (Light, LocalToWorld)>,
    /// Entities that have a mesh, and are not drawn for want of a material.
    pub(crate) without_material: BTreeSet<Entity>,
    /// The batches that have lost their last entity since the renderer last asked.
    dropped: Vec<BatchId>,
}

impl DrawMirror {
    pub(crate) fn batches(&self) -> impl Iterator<Item = &DrawBatch> {
        self.batches.iter().flatten()
    }

    pub(crate) fn batches_mut(&mut self) -> impl Iterator<Item = (BatchId, &mut DrawBatch)> {
        self.batches.iter_mut().enumerate().filter_map(|(id, batch)| Some((id, batch.as_mut()?)))
    }

    /// How `entity` is drawn, if it is.
    pub(crate) fn instance(&self, entity: Entity) -> Option<DrawInstance<'_>> {
        let (id, row) = self.locate(entity)?;
        Some(self.batches[id].as_ref()?.instance(row))
    }

    /// Removes and returns the ids of the batches that have gone.
    pub(crate) fn take_dropped(&mut self) -> Vec<BatchId> {
        std::mem::take(&mut self.dropped)
    }

    fn locate(&self, entity: Entity) -> Option<(BatchId, usize)> {
        let place = (*self.places.get(entity.index() as usize)?)?;
        let (id, row) = (place.batch as usize, place.row as usize);
        (self.batches[id].as_ref()?.entities[row] == entity).then_some((id, row))
    }

    fn batch_mut(&mut self, id: BatchId) -> &mut DrawBatch {
        self.batches[id].as_mut().expect("a batch is dropped only once nothing leads to it")
    }

    /// Adds an entity, or replaces all that is known of it.
    fn set(&mut self, instance: &DrawInstance<'_>) {
        let key = BatchKey::of(instance);
        match self.locate(instance.entity) {
            Some((id, row)) if self.batch_mut(id).key == key => {
                return self.batch_mut(id).replace(row, instance);
            }
            _ => self.remove(instance.entity),
        }
        let id = *self.ids.entry(key).or_insert_with_key(|key| {
            let id = self.free_ids.pop().unwrap_or(self.batches.len());
            self.batches.resize_with(self.batches.len().max(id + 1), || None);
            self.batches[id] = Some(DrawBatch::new(key.clone()));
            id
        });
        let (row, index) = (self.batch_mut(id).push(instance), instance.entity.index() as usize);
        self.places.resize(self.places.len().max(index + 1), None);
        self.places[index] = Some(BatchRow { batch: id as u32, row: row as u32 });
    }

    /// Moves an entity, if it is drawn.
    fn set_pose(&mut self, entity: Entity, pose: LocalToWorld) {
        let Some((id, row)) = self.locate(entity) else { return };
        let batch = self.batch_mut(id);
        if batch.key.winding == Winding::of(&pose) {
            return batch.set_pose(row, pose);
        }
        // It now needs another pipeline, and so another batch.
        let (key, material) = (batch.key.clone(), batch.materials[row]);
        let (mesh, surfaces) = (&key.mesh, key.surfaces.as_ref());
        let joints = &batch.instance(row).joints.to_vec();
        self.set(&DrawInstance { entity, pose, material, mesh, surfaces, joints });
    }

    /// Removes an entity, if it is drawn.
    fn remove(&mut self, entity: Entity) {
        let Some((id, row)) = self.locate(entity) else { return };
        let place = self.places[entity.index() as usize].take();
        if let Some(moved) = self.batch_mut(id).swap_remove(row) {
            self.places[moved.index() as usize] = place;
        }
    }

    /// Ends a round of changes: it drops the batches that are left empty, and measures the others.
    fn settle(&mut self) {
        for (id, slot) in self.batches.iter_mut().enumerate() {
            if let Some(empty) = slot.take_if(|batch| batch.len() == 0) {
                self.ids.remove(&empty.key);
                self.free_ids.push(id);
                self.dropped.push(id);
            }
            slot.iter_mut().for_each(DrawBatch::measure);
        }
    }
}
