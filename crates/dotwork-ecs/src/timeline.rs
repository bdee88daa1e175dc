//! Where a world stands in its own history, for games that roll back.
//!
//! Such a game guesses the other players' input. When a guess proves wrong, it restores a snapshot
//! and *replays* the frames since. A frame is *confirmed* once no rollback can reach it. None of
//! this is saved, since it differs between the peers of one game.

use crate::{Loaded, UpdateError, World};

/// Whether this frame is a replay, and how much of the past is final. It is a system parameter.
///
/// Both differ between peers, so the simulation must not depend on them. Use them to hold back what
/// reaches outside the world, such as a line in a log.
///
/// ```
/// use dotwork::ecs::Timeline;
/// use dotwork::prelude::*;
///
/// fn announce(time: Time, timeline: Timeline, mut lines: ResMut<Vec<String>>) {
///     if !timeline.is_replaying() {
///         lines.push(format!("frame {}", time.frame()));
///     }
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Vec::<String>::new());
/// world.add_system(announce);
/// world.replay(0.1).unwrap();
/// world.update(0.1).unwrap();
/// assert_eq!(world.resource::<Vec<String>>(), &["frame 2"]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timeline {
    is_replaying: bool,
    confirmed_frame: u64,
    /// Whether there has been a restore or a replay since the last frame that was shown.
    pub(crate) is_rolling_back: bool,
}

impl Timeline {
    /// A frame is confirmed automatically once this many later frames have run.
    pub const LONGEST_ROLLBACK: u64 = 256;

    /// Whether the frame was started by [`World::replay`]. Between frames it is false.
    #[inline]
    pub fn is_replaying(self) -> bool {
        self.is_replaying
    }

    /// The latest frame that no rollback will undo. See [`World::confirm_frame`].
    #[inline]
    pub fn confirmed_frame(self) -> u64 {
        self.confirmed_frame
    }
}

impl World {
    /// Runs a frame that nobody will see, to get back to the present after a rollback.
    ///
    /// It is an [`update`](Self::update), with the same errors and panics, except that:
    ///
    /// - [`is_replaying`](Self::is_replaying) is true.
    /// - The systems of [`Group::PRESENTATION`](crate::Group::PRESENTATION) do not run, unless they
    ///   were added [`also_in_replays`](crate::SystemConfig::also_in_replays). The commands that wait
    ///   for that group are still played.
    /// - Those systems, and the host's [`read_events`](Self::read_events), never get its events, since
    ///   they had them when the frame first ran. [`hear_events`](Self::hear_events) gives the differences.
    ///
    /// [`Timeline`] has an example.
    #[track_caller]
    pub fn replay(&mut self, delta: f32) -> Result<(), UpdateError> {
        self.assert_frame_can_start(delta);
        let timeline = &mut self.core.timeline;
        (timeline.is_replaying, timeline.is_rolling_back) = (true, true);
        self.try_finally(
            |world| world.update(delta),
            |world| world.core.timeline.is_replaying = false,
        )
    }

    /// Whether the frame that is running was started by [`replay`](Self::replay).
    #[inline]
    pub fn is_replaying(&self) -> bool {
        self.core.timeline.is_replaying
    }

    /// Whether it is replaying, and how much of its past is final.
    #[inline]
    pub fn timeline(&self) -> Timeline {
        self.core.timeline
    }

    /// Promises that no rollback will undo `frame` or any before it, so that
    /// [`hear_events`](Self::hear_events) can confirm their events. A frame that has not run yet
    /// stands for the latest one. Restoring an earlier frame withdraws the promise.
    pub fn confirm_frame(&mut self, frame: u64) {
        let frame = frame.min(self.time().frame());
        let confirmed = &mut self.core.timeline.confirmed_frame;
        *confirmed = frame.max(*confirmed);
    }

    /// Brings the timeline up to date after the last system of a frame.
    #[inline]
    pub(crate) fn end_frame(&mut self) {
        self.confirm_frame(self.time().frame().saturating_sub(Timeline::LONGEST_ROLLBACK));
        self.end_frame_of_events();
    }

    /// Brings the timeline up to date after a snapshot or a save has replaced the world's state.
    pub(crate) fn note_restore(&mut self, source: Loaded<'_>) {
        let (frame, timeline) = (self.time().frame(), &mut self.core.timeline);
        timeline.confirmed_frame = timeline.confirmed_frame.min(frame);
        timeline.is_rolling_back = true;
        self.forget_later_event_readers(source);
    }
}
