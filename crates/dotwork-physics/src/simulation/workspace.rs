//! Memory that the solver keeps from one batch to the next. Nothing in it shows in a result.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rapier3d::math::Vector;
use rapier3d::prelude::{PhysicsPipeline, SharedShape};

/// What one batch borrows.
#[derive(Default)]
pub(crate) struct Workspace {
    /// Rapier's working buffers. It caches the layout of joints in them, so they must serve only
    /// batches that have none.
    pub pipeline: Option<PhysicsPipeline>,
    boxes: Vec<SharedShape>,
    boxes_in_use: usize,
}

impl Workspace {
    /// A box that no other collider of this batch has.
    pub fn cuboid(&mut self, half_extents: Vector) -> SharedShape {
        if self.boxes_in_use == self.boxes.len() {
            self.boxes.push(SharedShape::cuboid(0.0, 0.0, 0.0));
        }
        let shape = &mut self.boxes[self.boxes_in_use];
        self.boxes_in_use += 1;
        shape.make_mut().as_cuboid_mut().expect("these are all boxes").half_extents = half_extents;
        shape.clone()
    }
}

/// The workspaces that no batch is using. There are as many as have run at one time.
#[derive(Default)]
pub(crate) struct Workspaces(Mutex<Vec<Workspace>>);

impl Workspaces {
    fn spare(&self) -> MutexGuard<'_, Vec<Workspace>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lends one to `work`.
    pub fn lend(&self, work: impl FnOnce(&mut Workspace)) {
        let mut workspace = self.spare().pop().unwrap_or_default();
        work(&mut workspace);
        workspace.boxes_in_use = 0;
        self.spare().push(workspace);
    }
}
