//! The last seconds of a world, to go back through and to ask who changed what.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use dotwork_ecs::{UpdateError, World};
use dotwork_storage::{Entity, Value};

use super::{Cause, Snapshot, SnapshotError};
use crate::diff::are_same_values;

/// Runs a world's frames and keeps the last of them, for a debugger's timeline.
///
/// It keeps the world from before each frame as well as after. So a frame can be replayed with the
/// input that the host gave it, and what the host changed is told apart from what systems did.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::scene::{Cause, History};
///
/// #[derive(Component, Clone)]
/// struct Health { now: u32 }
///
/// fn poison(time: Time, mut all: Query<&mut Health>) {
///     all.for_each(|health| health.now -= u32::from(time.frame() == 3));
/// }
///
/// let mut world = World::new();
/// let hero = world.spawn(Health { now: 10 });
/// world.add_system(poison);
/// let mut history = History::new(300);
/// (0..5).for_each(|_| history.update(&mut world, 0.02).unwrap());
///
/// let change = history.last_change_of_field(&mut world, hero, "Health", "now").unwrap().unwrap();
/// assert_eq!((change.frame, change.cause), (3, Cause::System("poison".into())));
///
/// history.seek(&mut world, 2).unwrap();
/// assert_eq!(world.get::<Health>(hero).unwrap().now, 10);
/// ```
#[derive(Debug)]
pub struct History {
    most_frames: usize,
    most_bytes: usize,
    /// Consecutive frames, oldest first.
    kept: VecDeque<HistoryFrame>,
    error: Option<SnapshotError>,
}

#[derive(Debug)]
struct HistoryFrame {
    before: Snapshot,
    delta: f32,
    after: Snapshot,
}

/// When and why a value last changed. [`History`] has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LastChange {
    /// The frame in which the value changed, or after which the host changed it.
    pub frame: u64,
    /// The last system of that frame to change it.
    pub cause: Cause,
}

impl History {
    /// A history that can go back `frames` frames.
    ///
    /// # Panics
    ///
    /// If `frames` is zero.
    #[track_caller]
    pub fn new(frames: usize) -> Self {
        assert!(frames > 0, "a history must keep at least one frame");
        Self { most_frames: frames, most_bytes: usize::MAX, kept: VecDeque::new(), error: None }
    }

    /// Makes the history also drop old frames while it holds more than this many
    /// [`bytes`](Self::bytes). The newest frame is always kept.
    #[must_use]
    pub fn with_memory_limit(self, bytes: usize) -> Self {
        Self { most_bytes: bytes, ..self }
    }

    /// Calls [`World::update`] and keeps the frame. After a [`seek`](Self::seek) this plays on from
    /// there, and forgets the frames that came later.
    ///
    /// If the world cannot be captured, the frame runs all the same. The history is then empty, and
    /// [`error`](Self::error) says why.
    #[track_caller]
    pub fn update(&mut self, world: &mut World, delta: f32) -> Result<(), UpdateError> {
        let start = world.time().frame();
        // Take the snapshot before forgetting later frames. It shares unchanged spans with the
        // snapshot that was last restored, which may be among those about to be dropped.
        let before = Snapshot::take(world);
        self.forget_after(start);
        if self.kept.back().is_some_and(|last| last.after.frame() != start) {
            self.kept.clear();
        }
        let outcome = world.update(delta);
        let frame = before.and_then(|before| {
            Snapshot::take(world).map(|after| HistoryFrame { before, delta, after })
        });
        self.error = match frame {
            // No frame begins if the systems cannot be put in order.
            Ok(frame) if frame.after.frame() == start => None,
            Ok(frame) => {
                self.keep(frame);
                None
            }
            Err(error) => {
                self.kept.clear();
                Some(error)
            }
        };
        outcome
    }

    fn keep(&mut self, frame: HistoryFrame) {
        self.kept.push_back(frame);
        while self.kept.len() > self.most_frames
            || self.kept.len() > 1 && self.bytes() > self.most_bytes
        {
            self.kept.pop_front();
        }
    }

    /// Why the last frame could not be kept, if it could not.
    pub fn error(&self) -> Option<&SnapshotError> {
        self.error.as_ref()
    }

    /// The oldest and the newest frame that [`seek`](Self::seek) can go to.
    pub fn frames(&self) -> Option<RangeInclusive<u64>> {
        Some(self.kept.front()?.before.frame()..=self.kept.back()?.after.frame())
    }

    /// Roughly the memory that it holds beyond one copy of the world. What components and
    /// behaviours hold on the heap is not counted.
    pub fn bytes(&self) -> usize {
        let snapshots = self.kept.iter().flat_map(|frame| [&frame.before, &frame.after]);
        snapshots.skip(1).map(Snapshot::copied_bytes).sum()
    }

    /// Makes `world` what it was after `frame`, which may be earlier or later than it is now.
    /// Nothing is forgotten.
    pub fn seek(&self, world: &mut World, frame: u64) -> Result<(), SnapshotError> {
        let oldest = self.kept.front().map(|first| &first.before);
        let mut all = oldest.into_iter().chain(self.kept.iter().map(|kept| &kept.after));
        let missing = || SnapshotError::FrameNotKept { frame, kept: self.frames() };
        all.find(|snapshot| snapshot.frame() == frame).ok_or_else(missing)?.restore(world)
    }

    /// Forgets the frames after `frame`, as an edit made there calls for.
    pub fn forget_after(&mut self, frame: u64) {
        self.kept.truncate(self.kept.partition_point(|kept| kept.after.frame() <= frame));
    }

    /// Forgets everything. Call it when the world is replaced, or loads a save.
    pub fn clear(&mut self) {
        self.kept.clear();
        self.error = None;
    }

    /// Finds the last change of whatever `read` gives, up to the frame that `world` is at. It is
    /// `None` if that has been the same after every kept frame.
    ///
    /// It restores earlier frames until the value differs, and [replays](World::replay) the next one
    /// to see which system does it. Then it puts the world back as it was.
    pub fn last_change<T: PartialEq + Send + 'static>(
        &self,
        world: &mut World,
        read: impl Fn(&World) -> T + Clone + Send + 'static,
    ) -> Result<Option<LastChange>, SnapshotError> {
        let present = Snapshot::take(world)?;
        let found = self.search_back(world, read);
        present.restore(world).and(found)
    }

    /// As [`last_change`](Self::last_change), for the field at a dotted `path` in the component of
    /// that name. An empty path stands for all its fields. Gaining the component, losing it and
    /// switching it on or off count as changes too.
    pub fn last_change_of_field(
        &self,
        world: &mut World,
        entity: Entity,
        component: &str,
        path: &str,
    ) -> Result<Option<LastChange>, SnapshotError> {
        let (component, path): (Arc<str>, Arc<str>) = (component.into(), path.into());
        self.last_change(world, move |world| FieldReading::of(world, entity, &component, &path))
    }

    fn search_back<T: PartialEq + Send + 'static>(
        &self,
        world: &mut World,
        read: impl Fn(&World) -> T + Clone + Send + 'static,
    ) -> Result<Option<LastChange>, SnapshotError> {
        let (latest, frame) = (read(world), world.time().frame());
        let earlier = self.kept.iter().rev().skip_while(|kept| kept.after.frame() > frame);
        for HistoryFrame { before, delta, after } in earlier {
            let frame = after.frame();
            after.restore(world)?;
            if read(world) != latest {
                return Ok(Some(LastChange { frame, cause: Cause::BetweenFrames }));
            }
            before.restore(world)?;
            if read(world) != latest {
                // The frame's errors were reported when it first ran.
                let (_, steps) = world.trace_steps(read, |world| world.replay(*delta));
                let settled = steps.into_iter().rev().take_while(|step| step.reading == latest);
                let cause = settled.last().map_or(Cause::Unknown, |it| Cause::of_step(it.system));
                return Ok(Some(LastChange { frame, cause }));
            }
        }
        Ok(None)
    }
}

/// One field of an entity's component at one moment.
struct FieldReading {
    /// `None` if the entity lacks the component.
    is_enabled: Option<bool>,
    value: Option<Value>,
}

impl FieldReading {
    fn of(world: &World, entity: Entity, component: &str, path: &str) -> Self {
        let (store, component) = (world.store(), world.store().find_named(component));
        let whole = component.and_then(|component| store.value(entity, component).ok());
        Self {
            is_enabled: component.and_then(|component| store.is_enabled(entity, component).ok()),
            value: if path.is_empty() { whole } else { whole.and_then(|it| it.get(path).cloned()) },
        }
    }
}

/// Compares floats by their bits, so that a NaN that stays does not seem to change in every frame.
impl PartialEq for FieldReading {
    fn eq(&self, other: &Self) -> bool {
        self.is_enabled == other.is_enabled
            && are_same_values([self.value.as_ref(), other.value.as_ref()])
    }
}
