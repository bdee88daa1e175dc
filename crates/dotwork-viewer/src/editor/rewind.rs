//! Going back through the last frames, and finding what changed a field.
//!
//! While an earlier frame is shown it is shown as it was, so no edit is patched into it. Playing or
//! editing makes it the present: the later frames are forgotten, and the edits are made again.

use std::ops::RangeInclusive;

use dotwork::behaviour::Input;
use dotwork::ecs::BoxError;
use dotwork::scene::{History, LastChange};

use super::{Editor, catch_panic};
use crate::inspect::live_field::LiveField;

/// Ten seconds of steps.
const MOST_FRAMES: usize = 600;

/// A history that keeps within `bytes`, unless that is 0.
pub(super) fn new_history(bytes: usize) -> Option<History> {
    (bytes > 0).then(|| History::new(MOST_FRAMES).with_memory_limit(bytes))
}

/// The field that the user has selected, and what is known of its last change.
pub(crate) struct FieldTrace {
    pub(crate) field: LiveField,
    /// The editor's revision and the world's frame that the answer is for.
    asked_at: Option<(u64, u64)>,
    answer: Result<Option<LastChange>, String>,
}

impl Editor {
    pub(crate) fn history(&self) -> Option<&History> {
        self.history.as_ref()
    }

    /// The frames that can be gone back to.
    pub(crate) fn kept_frames(&self) -> Option<RangeInclusive<u64>> {
        self.history.as_ref()?.frames()
    }

    /// Starts to keep frames within `bytes` or, at 0, stops and frees them.
    pub(crate) fn keep_history(&mut self, bytes: usize) {
        self.history = new_history(bytes);
        self.revision += 1;
    }

    /// Whether the world is at an earlier frame than the last one kept.
    pub(crate) fn is_rewound(&self) -> bool {
        self.kept_frames().is_some_and(|frames| self.world().time().frame() < *frames.end())
    }

    /// Takes the world to the kept frame that is nearest to `frame`.
    pub(crate) fn seek(&mut self, frame: u64) {
        let Some(frames) = self.kept_frames() else { return };
        let frame = frame.clamp(*frames.start(), *frames.end());
        if frame == self.world().time().frame() {
            return;
        }
        self.attempt(|editor| {
            let (Some(history), world) = (&editor.history, editor.session.world_mut()) else {
                return Ok(());
            };
            history.seek(world, frame)?;
            // The keys that were down in that frame would otherwise stay down.
            world.try_resource_mut().into_iter().for_each(Input::release_all);
            Ok(())
        });
    }

    /// Makes the frame that is shown the present.
    pub(super) fn leave_past(&mut self) {
        let frame = self.world().time().frame();
        if self.is_rewound() {
            self.history.iter_mut().for_each(|history| history.forget_after(frame));
            self.patch();
        }
    }

    /// Selects a field, or deselects it if it is the selected one.
    pub(crate) fn toggle_trace(&mut self, field: LiveField) {
        let is_new = self.traced_field() != Some(&field);
        self.trace = is_new.then_some(FieldTrace { field, asked_at: None, answer: Ok(None) });
    }

    pub(crate) fn traced_field(&self) -> Option<&LiveField> {
        self.trace.as_ref().map(|trace| &trace.field)
    }

    /// The last change to the selected field, unless the world has moved on since the search.
    pub(crate) fn last_change(&self) -> Option<&Result<Option<LastChange>, String>> {
        let trace = self.trace.as_ref()?;
        (trace.asked_at == Some(self.moment())).then_some(&trace.answer)
    }

    /// Searches for that change, if it is not known. This runs a frame of the game again.
    pub(crate) fn find_last_change(&mut self) {
        if self.last_change().is_some() {
            return;
        }
        let Some(field) = self.traced_field().cloned() else { return };
        let answer = self.search(field.clone()).map_err(|error| error.to_string());
        self.trace = Some(FieldTrace { field, asked_at: Some(self.moment()), answer });
    }

    fn search(&mut self, field: LiveField) -> Result<Option<LastChange>, BoxError> {
        let history = self.history.as_ref().ok_or("no frames are kept")?;
        let world = self.session.world_mut();
        world.set_profiling(false);
        let outcome = catch_panic(|| history.last_change(world, move |world| field.read(world)));
        // What the game writes in a frame that is run again has been shown before.
        self.session.take_log();
        Ok(outcome??)
    }

    fn moment(&self) -> (u64, u64) {
        (self.revision, self.world().time().frame())
    }
}
