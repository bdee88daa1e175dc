//! The sync test: rolls back in every frame, and names the system whose replay differs.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use dotwork_ecs::{UpdateError, World};
use dotwork_storage::ColdSort;

use super::divergence::{self, DigestTrace, Divergence, PartDigests};
use super::{Cause, Snapshot, SnapshotError};
use crate::diff::ComparableWorld;
use crate::{Difference, use_fixed_arrivals};

/// Finds whatever would make peers drift apart, on one machine and with no network.
///
/// After each frame it restores the world of some frames ago, replays those frames and compares
/// their [checksums](World::checksum) with the first ones. Every run also notes the checksum after
/// each system, so a fault is named even if it happens only once.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::scene::{SyncError, SyncTest};
///
/// #[derive(Component, Clone)]
/// struct Door { open: bool }
///
/// /// A snapshot does not hold a `Local`, so replays count too.
/// fn open_doors(mut frames: Local<u32>, mut doors: Query<&mut Door>) {
///     *frames += 1;
///     doors.for_each(|door| door.open = *frames > 1);
/// }
///
/// let mut world = World::new();
/// world.spawn(Door { open: false });
/// world.add_system(open_doors);
/// let outcome = SyncTest::new(7).run_frame(&mut world, |world, frame| frame.run(world, 0.02));
/// let Err(SyncError::Desync(desync)) = outcome else { panic!("the fault went unnoticed") };
/// assert_eq!(
///     desync.to_string(),
///     "frame 1 differs when it is replayed, first after `open_doors`: \
///      entity 0v1, `Door`, field `open`: false in the first, true in the second"
/// );
/// ```
pub struct SyncTest {
    distance: usize,
    /// The state that the next rollback goes to, and then each frame since. It is empty at first.
    kept: VecDeque<FirstRun>,
}

/// The world after the first run of one frame.
struct FirstRun {
    snapshot: Snapshot,
    digests: PartDigests,
    trace: DigestTrace,
}

impl FirstRun {
    fn take(world: &mut World, trace: DigestTrace) -> Result<Self, SnapshotError> {
        Ok(Self { digests: world.checksum_parts()?, snapshot: Snapshot::take(world)?, trace })
    }
}

/// One run of a frame that a [`SyncTest`] asks for. That type has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyncFrame {
    number: u64,
    is_replay: bool,
}

impl SyncFrame {
    /// What [`Time::frame`](dotwork_ecs::Time::frame) will be in it.
    pub fn number(self) -> u64 {
        self.number
    }

    /// Whether the frame has been run before.
    pub fn is_replay(self) -> bool {
        self.is_replay
    }

    /// Calls [`World::update`] or [`World::replay`], whichever is due.
    #[track_caller]
    pub fn run(self, world: &mut World, delta: f32) -> Result<(), UpdateError> {
        if self.is_replay { world.replay(delta) } else { world.update(delta) }
    }
}

impl SyncTest {
    /// A test that rolls back `frames` frames in every frame.
    ///
    /// # Panics
    ///
    /// If `frames` is zero.
    #[track_caller]
    pub fn new(frames: usize) -> Self {
        assert!(frames > 0, "a sync test must roll back at least one frame");
        Self { distance: frames, kept: VecDeque::new() }
    }

    /// Runs the next frame, then rolls back and replays.
    ///
    /// `play` must give the world the input of the frame that it is asked for, the same each time,
    /// and then [`run`](SyncFrame::run) it. Whatever else changes the world between two calls cannot be
    /// replayed, so no rollback goes back past it. The first call also
    /// [fixes when scenes arrive](use_fixed_arrivals).
    ///
    /// # Errors
    ///
    /// If a replay differs, the world cannot be captured, or the frame's first run gave an error. After
    /// a difference the world is as that first run left it, and the test can go on from there.
    pub fn run_frame(
        &mut self,
        world: &mut World,
        mut play: impl FnMut(&mut World, SyncFrame) -> Result<(), UpdateError>,
    ) -> Result<(), SyncError> {
        // The kept frames are taken out of `self` during the run, so that after an error or a panic
        // the test starts afresh.
        let mut kept = std::mem::take(&mut self.kept);
        let digests = world.checksum_parts().map_err(SnapshotError::from)?;
        if kept.back().is_none_or(|last| last.digests != digests) {
            use_fixed_arrivals(world);
            kept = VecDeque::from([FirstRun::take(world, DigestTrace::new())?]);
        }

        let frame = SyncFrame { number: world.time().frame().wrapping_add(1), is_replay: false };
        let (outcome, trace) = divergence::trace(world, |world| play(world, frame));
        kept.push_back(FirstRun::take(world, trace)?);
        if let Some(desync) = replay(world, kept.make_contiguous(), &mut play)? {
            kept[kept.len() - 1].snapshot.restore(world)?;
            return Err(SyncError::Desync(Box::new(desync)));
        }

        if kept.len() > self.distance {
            kept.pop_front();
        }
        world.confirm_frame(kept[0].snapshot.frame());
        self.kept = kept;
        outcome.map_err(SyncError::Update)
    }
}

/// Restores the first of `kept`, and replays the others up to the first that differs.
fn replay(
    world: &mut World,
    kept: &[FirstRun],
    play: &mut impl FnMut(&mut World, SyncFrame) -> Result<(), UpdateError>,
) -> Result<Option<Desync>, SnapshotError> {
    kept[0].snapshot.restore(world)?;
    let digests = world.checksum_parts()?;
    if digests != kept[0].digests {
        let parts = divergence::differing_parts([&kept[0].digests, &digests]);
        return Desync::find(world, &kept[0], Divergence { cause: Cause::Restore, parts })
            .map(Some);
    }
    for first in &kept[1..] {
        let frame = SyncFrame { number: first.snapshot.frame(), is_replay: true };
        // The first run has reported the frame's errors.
        let (_, trace) = divergence::trace(world, |world| play(world, frame));
        let digests = world.checksum_parts()?;
        if digests != first.digests {
            let at_end = || divergence_at_end([&first.digests, &digests]);
            let divergence =
                divergence::first_divergence([&first.trace, &trace]).unwrap_or_else(at_end);
            return Desync::find(world, first, divergence).map(Some);
        }
    }
    Ok(None)
}

/// Finds the cause when two runs were alike after every step but differ at the frame's end. A
/// step's digests leave out the commands that wait for the next frame, so the system that recorded
/// those is blamed. If those are alike too, the host made the change.
fn divergence_at_end([first, second]: [&PartDigests; 2]) -> Divergence {
    let parts = divergence::differing_parts([first, second]);
    let origin = parts.iter().find_map(|part| part.strip_prefix("commands/"));
    Divergence { cause: Cause::of_step(origin.map(Arc::from)), parts }
}

impl fmt::Debug for SyncTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SyncTest").field("frames", &self.distance).finish_non_exhaustive()
    }
}

/// A frame whose replay differed from its first run. [`SyncTest`] has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Desync {
    /// The frame's number.
    pub frame: u64,
    /// The first system after which the two runs were unlike.
    pub cause: Cause,
    /// The names of the [checksum's parts](World::checksum_parts) that differed at that point.
    pub parts: Vec<Arc<str>>,
    /// A field that differs at the end of the frame, in one of those parts if there is one. The first
    /// run is on the left. It is `None` if the fault was in restoring, and happens each time.
    pub difference: Option<Difference>,
}

impl Desync {
    /// Describes the difference. `world` must be as the replay of the frame `first` left it.
    fn find(
        world: &mut World,
        first: &FirstRun,
        divergence: Divergence,
    ) -> Result<Self, SnapshotError> {
        let Divergence { cause, mut parts } = divergence;
        parts.cold_sort();
        parts.dedup();
        let replayed = ComparableWorld::of(world).ok();
        first.snapshot.restore(world)?;
        let difference =
            ComparableWorld::of(world).ok().zip(replayed).and_then(|(first, replayed)| {
                let is_suspect = |name: &str| parts.iter().any(|part| **part == *name);
                first.diff_within(&replayed, &is_suspect).or_else(|| first.diff(&replayed))
            });
        Ok(Self { frame: first.snapshot.frame(), cause, parts, difference })
    }
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frame, cause, parts, difference } = self;
        match cause {
            Cause::Restore => write!(f, "frame {frame} differs when its snapshot is restored: ")?,
            _ => write!(f, "frame {frame} differs when it is replayed, first after {cause}: ")?,
        }
        match difference {
            Some(difference) => difference.fmt(f),
            None => write!(f, "in `{}`", parts.join("`, `")),
        }
    }
}

/// What a frame of a [`SyncTest`] can report.
#[derive(Debug)]
#[non_exhaustive]
pub enum SyncError {
    /// A replay differed.
    Desync(Box<Desync>),
    /// The world cannot be captured or restored, so it could not roll back in a real game either.
    Snapshot(SnapshotError),
    /// Systems gave errors in the frame's first run. Its replay agreed with it.
    Update(UpdateError),
}

impl From<SnapshotError> for SyncError {
    fn from(error: SnapshotError) -> Self {
        Self::Snapshot(error)
    }
}

impl fmt::Display for SyncError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Desync(desync) => desync.fmt(f),
            Self::Snapshot(error) => write!(f, "the world cannot roll back: {error}"),
            Self::Update(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for SyncError {}
