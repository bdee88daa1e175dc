//! Command buffers as arguments. Each batch records into a buffer of its own, and the buffers are
//! played in the order of the batches. `JobCommands`, in `crate::commands`, holds them meanwhile.

#![allow(unsafe_code)]

use std::sync::Arc;

use dotwork_jobs::JobHandle;
use dotwork_storage::Store;

use super::{Duplicable, JobArgs, JobBatch, PackContext, Packed, Sealed};
use crate::commands::{JobCommands, barrier::Barrier};
use crate::{CommandBuffer, Commands};

impl Sealed for &mut CommandBuffer {}

impl JobArgs for &mut CommandBuffer {
    type Packed = Arc<JobCommands>;

    fn pack(&mut self, job: PackContext<'_>) -> Arc<JobCommands> {
        self.reserve_for_job(job.context.core.reserve_buffer_ids(job.batches))
    }

    fn lent_to(&mut self, job: &JobHandle) {
        self.note_job(job);
    }
}

impl<At: Barrier> Sealed for &mut Commands<'_, At> {}

impl<At: Barrier> JobArgs for &mut Commands<'_, At> {
    type Packed = Arc<JobCommands>;

    fn pack(&mut self, job: PackContext<'_>) -> Arc<JobCommands> {
        self.0.pack(job)
    }

    fn lent_to(&mut self, job: &JobHandle) {
        self.0.note_job(job);
    }
}

impl<At: Barrier> Sealed for Commands<'_, At> {}

impl<At: Barrier> JobArgs for Commands<'_, At> {
    type Packed = Arc<JobCommands>;

    fn pack(&mut self, job: PackContext<'_>) -> Arc<JobCommands> {
        self.0.pack(job)
    }

    fn lent_to(&mut self, job: &JobHandle) {
        self.0.note_job(job);
    }
}

impl Packed for Arc<JobCommands> {
    type Local<'j> = CommandBuffer;

    const SEES_BATCHES: bool = true;

    unsafe fn open<'j>(&'j self, _store: &'j Store, batch: &JobBatch) -> CommandBuffer {
        self.buffer_for(batch.index)
    }

    fn close(&self, buffer: CommandBuffer, batch: usize) {
        self.hand_in(batch, buffer);
    }
}

// SAFETY: commands write nothing until they are played.
unsafe impl Duplicable for Arc<JobCommands> {}
