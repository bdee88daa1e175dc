//! The commands that jobs record. Each batch has a buffer of its own, and the buffers are played in
//! the order of the batches, which is that of the query's rows whatever the threads did.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dotwork_jobs::JobHandle;

use super::CommandBuffer;
use super::arena::{Record, Records};
use super::playback::Playback;
use super::stored::Inspect;
use crate::BoxError;

/// The buffers of one job's batches.
#[derive(Default)]
pub struct JobCommands {
    /// The id of the first batch's buffer. The others follow it.
    first_id: u32,
    /// By batch number. A batch that is running has taken its own out.
    batches: Mutex<Vec<CommandBuffer>>,
    /// The job, if it was queued. A barrier finishes all jobs, but a system can play its own buffer.
    job: Mutex<JobHandle>,
}

impl JobCommands {
    /// Lends a batch its buffer, which keeps the memory that it had in the last frame.
    pub(crate) fn buffer_for(&self, batch: usize) -> CommandBuffer {
        let mut buffer = self.batches().get_mut(batch).map_or_else(unused, take);
        buffer.id = self.first_id.wrapping_add(batch as u32);
        buffer
    }

    /// Takes a batch's buffer back.
    pub(crate) fn hand_in(&self, batch: usize, buffer: CommandBuffer) {
        let mut batches = self.batches();
        if batches.len() <= batch {
            batches.resize_with(batch + 1, unused);
        }
        batches[batch] = buffer;
    }

    /// Whether no batch that has handed in recorded anything.
    pub(crate) fn is_empty(&self) -> bool {
        self.batches().iter().all(CommandBuffer::is_empty)
    }

    pub(super) fn set_job(&self, job: &JobHandle) {
        *self.job.lock().unwrap_or_else(PoisonError::into_inner) = job.clone();
    }

    /// Returns once every batch has handed in. The job's own world reports a panic of its.
    fn wait_for_job(&self) {
        let job = mem::take(&mut *self.job.lock().unwrap_or_else(PoisonError::into_inner));
        _ = job.wait();
    }

    /// Empties it for another job, if the last has let go of it.
    pub(super) fn reuse(this: &mut Arc<Self>, first_id: u32) {
        match Arc::get_mut(this) {
            Some(job) => job.first_id = first_id,
            // The job is complete, but a worker has yet to drop its closure.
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

fn unused() -> CommandBuffer {
    CommandBuffer::new(0)
}

fn take(buffer: &mut CommandBuffer) -> CommandBuffer {
    mem::replace(buffer, unused())
}

/// It marks the place, among a system's own commands, at which the job was scheduled. The job is
/// complete by the time that it is played or saved.
impl Record for Arc<JobCommands> {
    fn play(run: Records<'_, Self>, playback: &mut Playback<'_>) {
        for job in run {
            job.wait_for_job();
            // Taken out, so that a panic drops the rest even if a worker still holds the job.
            let mut batches = mem::take(&mut *job.batches());
            batches.iter_mut().for_each(|batch| batch.arena.play(playback));
            *job.batches() = batches;
        }
    }

    fn inspect(&self, inspect: Inspect<'_>) -> Result<(), BoxError> {
        self.batches().iter().try_for_each(|batch| batch.arena.inspect(inspect))
    }
}
