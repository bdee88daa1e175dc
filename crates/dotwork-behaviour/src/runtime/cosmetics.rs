//! What becomes of cosmetic coroutines in a rollback.
//!
//! No snapshot holds them, so they go on across a restore and stand still while frames are replayed.
//! The replay then starts most of them a second time. To let each play once, recent starts are
//! remembered. A restore puts those that came after the snapshot *in doubt*, and a replay that makes
//! the same start again only confirms it. Those that stay in doubt were mispredicted.

use std::any::TypeId;
use std::collections::BTreeMap;

use dotwork_ecs::Time;

use super::coroutines::{COSMETIC, Coroutines};
use super::records::BehaviourId;

/// For how many frames a start is remembered. It is more than any session rolls back.
const REMEMBERED_FRAMES: u64 = 512;

/// What tells one start from another: its frame, its behaviour, and the type of its `async` block.
pub(crate) type CosmeticStart = (u64, BehaviourId, TypeId);

#[derive(Default)]
pub(crate) struct CosmeticCoroutines {
    /// By start and number: whether a replay would make that start again if it were right. The host
    /// and other cosmetic coroutines are not replayed.
    started: BTreeMap<(CosmeticStart, u64), bool>,
    doubted: BTreeMap<(CosmeticStart, u64), bool>,
    count: u64,
    /// Whether the running code is that of a phase, apart from cosmetic coroutines.
    pub is_simulating: bool,
    /// The time of the last frame that was not a replay.
    last_shown: Option<Time>,
    /// The latest number at the time of a restore after which no frame has been shown.
    latest_at_restore: Option<u64>,
}

impl CosmeticCoroutines {
    /// Records a start, and gives the number for its coroutine.
    pub fn note_start(&mut self, start: CosmeticStart) -> u64 {
        while let Some(oldest) = self.started.first_entry()
            && oldest.key().0.0 + REMEMBERED_FRAMES < start.0
        {
            oldest.remove();
        }
        self.count += 1;
        self.started.insert((start, COSMETIC | self.count), self.is_simulating);
        COSMETIC | self.count
    }

    /// If this start was made before the rollback too, gives the number of that coroutine.
    pub fn confirm(&mut self, start: CosmeticStart, coroutines: &mut Coroutines) -> Option<u64> {
        let (&(_, number), &is_replayed) =
            self.doubted.range((start, 0)..=(start, u64::MAX)).next()?;
        self.doubted.remove(&(start, number));
        self.started.insert((start, number), is_replayed);
        coroutines.set_owned(number, true);
        Some(number)
    }

    /// Puts in doubt the starts that came after `frame`, to which a snapshot has been restored.
    pub fn note_restore(&mut self, frame: u64, coroutines: &mut Coroutines) {
        while let Some(newest) = self.started.last_entry()
            && newest.key().0.0 > frame
        {
            let ((start, number), is_replayed) = newest.remove_entry();
            // What the replay does to its owner before that start must not stop it.
            coroutines.set_owned(number, false);
            self.doubted.insert((start, number), is_replayed);
        }
        self.latest_at_restore.get_or_insert(COSMETIC | self.count);
    }

    pub fn has_doubts(&self) -> bool {
        !self.doubted.is_empty()
    }

    /// Ends a rollback: stops the coroutines that are still in doubt, if a replay would have
    /// confirmed them. Gives the others, whose owners the caller must check.
    pub fn resolve_doubts(&mut self, coroutines: &mut Coroutines) -> Vec<u64> {
        let mut kept = Vec::new();
        for ((_, number), is_replayed) in std::mem::take(&mut self.doubted) {
            if is_replayed {
                coroutines.stop(number);
            } else {
                coroutines.set_owned(number, true);
                kept.push(number);
            }
        }
        kept
    }

    /// Must be called once in each frame that is not a replay. If a restore has moved the clock and
    /// no replay has brought it back, the waits move with it.
    pub fn note_shown_frame(&mut self, now: Time, coroutines: &mut Coroutines) {
        let (last, latest) = (self.last_shown.replace(now), self.latest_at_restore.take());
        if let Some((last, latest)) = last.zip(latest)
            && now.frame() != last.frame() + 1
        {
            let scaled = now.elapsed() - f64::from(now.delta()) - last.elapsed();
            let real =
                now.unscaled_elapsed() - f64::from(now.unscaled_delta()) - last.unscaled_elapsed();
            let numbers = coroutines.owned_cosmetics().into_iter().filter(|&it| it <= latest);
            numbers.for_each(|number| coroutines.shift_wait(number, scaled, real));
        }
    }

    /// Forgets every start, as loading a save does.
    pub fn clear(&mut self) {
        *self = Self { count: self.count, ..Self::default() };
    }
}
