//! The snapshots of the last few frames, for rollback.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use dotwork_ecs::World;

use super::{Snapshot, SnapshotError};

/// Snapshots of the last frames of one world. Together they take the memory of one copy of the
/// world, plus the spans that changed in each frame.
#[derive(Clone, Debug)]
pub struct SnapshotRing {
    capacity: usize,
    /// By rising frame.
    snapshots: VecDeque<Snapshot>,
}

impl SnapshotRing {
    /// A ring that keeps `capacity` snapshots. Going back `n` frames from the newest takes `n + 1`.
    ///
    /// # Panics
    ///
    /// If `capacity` is zero.
    #[track_caller]
    pub fn new(capacity: usize) -> Self {
        assert!(capacity > 0, "a snapshot ring must keep at least one frame");
        Self { capacity, snapshots: VecDeque::new() }
    }

    /// Takes a snapshot of the frame that `world` has reached. It replaces any of that frame or a
    /// later one, and pushes out the oldest if the ring is full. After an error nothing has changed.
    pub fn record(&mut self, world: &mut World) -> Result<(), SnapshotError> {
        let snapshot = Snapshot::take(world)?;
        self.snapshots.retain(|kept| kept.frame() < snapshot.frame());
        if self.snapshots.len() == self.capacity {
            self.snapshots.pop_front();
        }
        self.snapshots.push_back(snapshot);
        Ok(())
    }

    /// Restores the snapshot of `frame` and forgets the later ones, whose future is about to be
    /// played again. After an error nothing has changed.
    pub fn roll_back(&mut self, world: &mut World, frame: u64) -> Result<(), SnapshotError> {
        let missing = || SnapshotError::FrameNotKept { frame, kept: self.frames() };
        self.get(frame).ok_or_else(missing)?.restore(world)?;
        self.snapshots.retain(|kept| kept.frame() <= frame);
        Ok(())
    }

    /// The snapshot of `frame`, if it is kept.
    pub fn get(&self, frame: u64) -> Option<&Snapshot> {
        self.snapshots.get(self.snapshots.binary_search_by_key(&frame, Snapshot::frame).ok()?)
    }

    /// The oldest and newest frames that are kept, if there are any.
    pub fn frames(&self) -> Option<RangeInclusive<u64>> {
        Some(self.snapshots.front()?.frame()..=self.snapshots.back()?.frame())
    }
}
