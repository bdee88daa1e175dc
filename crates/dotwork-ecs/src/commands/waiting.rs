//! The world's queue of buffers that wait for a barrier, and its pool of empty buffers.

use std::cell::RefCell;
use std::sync::Arc;

use super::barrier::BarrierPoint;
use super::buffer::CommandBuffer;
use super::named::CommandDecoders;
use super::placeholders::PlaceholderMap;

/// The pool keeps no more empty buffers than this. Without a limit, a hook that records commands
/// for each of a million entities would leave a million.
const MAX_SPARE_BUFFERS: usize = 1024;

/// A system's commands, from when the system returns until their barrier.
pub(crate) struct WaitingBuffer {
    pub point: BarrierPoint,
    /// The system's name.
    pub origin: Arc<str>,
    pub buffer: CommandBuffer,
}

/// A world's waiting commands. It also keeps the memory of played ones, so that after the first few
/// frames recording and playing allocate nothing.
#[derive(Default)]
pub(crate) struct CommandQueue {
    /// The waiting buffers, in the order in which their systems ran.
    waiting: Vec<WaitingBuffer>,
    /// How many of those wait for each barrier, so that an idle barrier need not search them.
    counts: [usize; BarrierPoint::ALL.len()],
    /// Empty buffers, as a stack. If each frame is like the last, a system finds on top the buffer
    /// that it had before, which is already the right size.
    spare_buffers: Vec<CommandBuffer>,
    /// The memory for the result of [`take_due`](Self::take_due).
    spare_list: Vec<WaitingBuffer>,
    /// Empty placeholder maps. There can be several, because a command can run a hook whose own
    /// commands are played in the middle of the first buffer.
    pub(super) spare_placeholders: Vec<PlaceholderMap>,
    /// How to read each [`NamedCommand`](crate::NamedCommand) from a save. Saving adds the types
    /// that it meets, so that this world can restore them. It has only `&World`, hence the cell.
    pub(super) decoders: RefCell<CommandDecoders>,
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

    /// Takes all the waiting buffers but the first `kept`.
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

    /// Takes the buffers whose barrier passes `is_due`, in order. The search starts from the end
    /// and stops when it has counted them all. Otherwise a barrier after each system would look at
    /// every earlier system's buffer each time.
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
        if buffer.arena.capacity() > 0 && self.spare_buffers.len() < MAX_SPARE_BUFFERS {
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
