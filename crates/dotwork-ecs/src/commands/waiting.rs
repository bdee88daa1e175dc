//! The buffers that wait for a barrier, and the empty ones that wait to be used again.

use std::cell::RefCell;
use std::sync::Arc;

use super::CommandBuffer;
use super::barrier::BarrierPoint;
use super::named::Decoders;
use super::placeholders::Placeholders;

/// No more empty buffers than this are kept. Hooks can make one for each of a million entities.
const MOST_SPARES: usize = 1024;

/// A system's commands, until their barrier.
pub(crate) struct WaitingBuffer {
    pub point: BarrierPoint,
    pub origin: Arc<str>,
    pub buffer: CommandBuffer,
}

/// A world's waiting commands, and the memory that lets a warm frame record and play them without
/// allocating.
#[derive(Default)]
pub(crate) struct CommandQueue {
    /// In the order of their systems.
    waiting: Vec<WaitingBuffer>,
    /// How many of those wait for each point.
    counts: [usize; BarrierPoint::ALL.len()],
    /// A stack. In a steady frame, each system finds on top the buffer that it had before.
    spare_buffers: Vec<CommandBuffer>,
    spare_list: Vec<WaitingBuffer>,
    /// Playing can nest, through hooks, and each level needs a table.
    pub(super) spare_placeholders: Vec<Placeholders>,
    /// A capture adds those that it meets, and has only a shared world.
    pub(super) decoders: RefCell<Decoders>,
}

impl CommandQueue {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &WaitingBuffer> {
        self.waiting.iter()
    }

    pub fn push(&mut self, waiting: WaitingBuffer) {
        self.counts[waiting.point as usize] += 1;
        self.waiting.push(waiting);
    }

    /// Takes all but the first `kept`.
    pub fn split_off(&mut self, kept: usize) -> Vec<WaitingBuffer> {
        let taken = self.waiting.split_off(kept);
        taken.iter().for_each(|waiting| self.counts[waiting.point as usize] -= 1);
        taken
    }

    /// How many buffers wait for a point that passes `is_due`.
    #[inline]
    pub(super) fn count_due(&self, is_due: impl Fn(BarrierPoint) -> bool) -> usize {
        if self.waiting.is_empty() {
            return 0;
        }
        let due = BarrierPoint::ALL.into_iter().filter(|&point| is_due(point));
        due.map(|point| self.counts[point as usize]).sum()
    }

    /// Takes the buffers whose point passes `is_due`, in order. The search starts from the end, so
    /// that a barrier after each system does not cost every earlier system's buffers.
    pub(super) fn take_due(&mut self, is_due: &dyn Fn(BarrierPoint) -> bool) -> Vec<WaitingBuffer> {
        let (mut first, mut missing) = (self.waiting.len(), self.count_due(is_due));
        while missing > 0 {
            first -= 1;
            missing -= usize::from(is_due(self.waiting[first].point));
        }
        let mut due = std::mem::take(&mut self.spare_list);
        due.extend(self.waiting.extract_if(first.., |waiting| is_due(waiting.point)));
        due.iter().for_each(|waiting| self.counts[waiting.point as usize] -= 1);
        due
    }

    /// Takes back the result of [`take_due`](Self::take_due), once it has been played.
    pub(super) fn recycle_played(&mut self, mut played: Vec<WaitingBuffer>) {
        played.drain(..).rev().for_each(|waiting| self.recycle(waiting.buffer));
        self.spare_list = played;
    }

    /// An empty buffer with this id.
    #[inline]
    pub fn buffer(&mut self, id: u32) -> CommandBuffer {
        let mut buffer = self.spare_buffers.pop().unwrap_or_else(|| CommandBuffer::new(id));
        buffer.id = id;
        buffer
    }

    /// Keeps the memory of a buffer that is empty or has been played.
    #[inline]
    pub fn recycle(&mut self, mut buffer: CommandBuffer) {
        if buffer.arena.capacity() > 0 && self.spare_buffers.len() < MOST_SPARES {
            buffer.clear();
            self.spare_buffers.push(buffer);
        }
    }

    /// Gives the spare memory back to the allocator.
    pub fn trim(&mut self) {
        self.spare_buffers = Vec::new();
        self.spare_list = Vec::new();
        self.spare_placeholders = Vec::new();
    }
}
