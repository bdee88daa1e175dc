//! The commands that jobs record.
//!
//! A parallel job's batches cannot share one buffer: they would need a lock, and the order of their
//! commands would depend on timing. So each batch has a buffer of its own. The buffers are played
//! in the order of the batches, which is that of the query's rows, whichever threads ran them.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dotwork_jobs::JobHandle;

use super::arena::{ArenaRecord, RecordDrain};
use super::buffer::CommandBuffer;
use super::operand::SaveVisitor;
use super::playback::PlaybackContext;
use crate::BoxError;

/// The buffers of one job's batches.
#[derive(Default)]
pub struct JobCommands {
    /// The id of the first batch's buffer. The other buffers' ids count up from it.
    first_id: u32,
    /// The buffers, by batch number. A running batch has taken its own out, so it records with no
    /// lock.
    batches: Mutex<Vec<CommandBuffer>>,
    /// The job's handle, if it was queued for workers. A barrier finishes all jobs first, but a
    /// system can also play a buffer by itself, and playback must then wait for this job.
    job: Mutex<JobHandle>,
}

impl JobCommands {
    /// Lends a batch its buffer, which keeps the memory that it had in the last frame.
    pub(crate) fn buffer_for(&self, batch: usize) -> CommandBuffer {
        let mut buffer = self.batches().get_mut(batch).map_or_else(unused, take);
        buffer.id = self.first_id.wrapping_add(batch as u32);
        buffer
    }

    /// Takes a batch's buffer back when the batch has finished.
    pub(crate) fn hand_in(&self, batch: usize, buffer: CommandBuffer) {
        let mut batches = self.batches();
        if batches.len() <= batch {
            batches.resize_with(batch + 1, unused);
        }
        batches[batch] = buffer;
    }

    /// Whether the batches that have finished recorded nothing.
    pub(crate) fn is_empty(&self) -> bool {
        self.batches().iter().all(CommandBuffer::is_empty)
    }

    pub(super) fn set_job(&self, job: &JobHandle) {
        *self.job.lock().unwrap_or_else(PoisonError::into_inner) = job.clone();
    }

    /// Returns once every batch has handed its buffer in. A panic in the job is ignored here,
    /// because the world that scheduled the job reports it.
    fn wait_for_job(&self) {
        let job = mem::take(&mut *self.job.lock().unwrap_or_else(PoisonError::into_inner));
        _ = job.wait();
    }

    /// Readies `this` for another job, and keeps its buffers' memory.
    pub(super) fn reuse(this: &mut Arc<Self>, first_id: u32) {
        match Arc::get_mut(this) {
            Some(job) => job.first_id = first_id,
            // The last job is complete, but a worker has yet to drop its closure, which holds the
            // `Arc`. So the buffers move to a new one.
            None => {
                let batches = Mutex::new(mem::take(&mut *this.batches()));
                *this = Arc::new(Self { first_id, batches, job: Mutex::default() });
            }
        }
        this.batches().iter_mut().for_each(CommandBuffer::clear);
    }

    fn batches(&self) -> MutexGuard<'_, Vec<CommandBuffer>> {
        self.batches.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An empty buffer that has no memory, to fill a slot.
fn unused() -> CommandBuffer {
    CommandBuffer::new(0)
}

fn take(buffer: &mut CommandBuffer) -> CommandBuffer {
    mem::replace(buffer, unused())
}

/// A job's commands are one record in its system's buffer, at the place where the job was
/// scheduled. So they are played after the commands that the system recorded earlier, and before
/// the later ones. The job is complete by the time that this record is played or saved.
impl ArenaRecord for Arc<JobCommands> {
    fn play(jobs: RecordDrain<'_, Self>, playback: &mut PlaybackContext<'_>) {
        for job in jobs {
            job.wait_for_job();
            // The buffers are taken out so that a panic drops the unplayed commands at once, even
            // if a worker still holds the `Arc`.
            let mut batches = mem::take(&mut *job.batches());
            batches.iter_mut().for_each(|batch| batch.arena.play(playback));
            *job.batches() = batches;
        }
    }

    fn inspect(&self, inspect: SaveVisitor<'_>) -> Result<(), BoxError> {
        self.batches().iter().try_for_each(|batch| batch.arena.inspect(inspect))
    }
}
