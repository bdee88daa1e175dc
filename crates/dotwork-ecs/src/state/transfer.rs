//! Captures all of a world's state outside its store, and puts it back.
//!
//! The scene crate calls these hidden methods for saves and snapshots, and handles the store
//! itself. A save needs a [`WorldState`], in which every part is encoded. A snapshot stays in
//! memory, so it takes a [`StateSnapshot`], which is cheaper to make.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::{ColdSort, DataError};

use super::{
    ABSENT, Capture, PartHandler, RESOURCES, RestoreAction, StateError, StatePart, WorldState,
    absence_of,
};
use crate::system::{self, SavedSystem};
use crate::time::Clock;
use crate::{Loaded, Random, World, commands};

const BASICS: &str = "basics";

/// The part that every world has.
#[derive(Data, Clone)]
pub(super) struct BasicState {
    pub clock: Clock,
    pub seed: u64,
    pub random: Random,
    next_buffer_id: u32,
}

/// A [`WorldState`] that stays in memory, and so need not all be encoded.
#[doc(hidden)]
pub struct StateSnapshot {
    pub(super) basics: BasicState,
    /// Sorted by name.
    pub(super) systems: Vec<SavedSystem>,
    /// The captures of the shared parts, sorted by name.
    pub(super) captures: Vec<(Arc<str>, Arc<dyn Capture>)>,
    /// All other parts.
    pub(super) encoded: WorldState,
}

impl StateSnapshot {
    /// The size of the parts that are encoded.
    pub fn encoded_bytes(&self) -> usize {
        self.encoded.parts.iter().map(|part| part.data.bytes.len()).sum()
    }

    pub(super) fn decode(state: &WorldState) -> Result<Self, StateError> {
        let refuse = |cause: DataError| StateError::new(BASICS, cause);
        let basics = state.part(BASICS).ok_or_else(|| refuse(DataError::new("it is missing")))?;
        let basics: BasicState = basics.read().map_err(refuse)?;
        if !basics.clock.is_plausible() {
            return Err(refuse(DataError::new("the clock is out of range")));
        }
        let systems = state.part(system::PART).map_or(Ok(Vec::new()), StatePart::read);
        let systems = systems.map_err(|cause| StateError::new(system::PART, cause))?;
        let is_other = |part: &&StatePart| ![BASICS, system::PART].contains(&&*part.name);
        let parts = state.parts.iter().filter(is_other).cloned().collect();
        Ok(Self { basics, systems, captures: Vec::new(), encoded: WorldState { parts } })
    }
}

impl fmt::Debug for StateSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateSnapshot").field("encoded", &self.encoded).finish_non_exhaustive()
    }
}

// A capture never changes once it has been taken, so no panic can leave one half changed.
impl std::panic::UnwindSafe for StateSnapshot {}
impl std::panic::RefUnwindSafe for StateSnapshot {}

/// What the state is captured for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CapturePurpose {
    /// Every part is encoded.
    Save,
    Snapshot,
    /// As for a snapshot, but without waiting commands, and without any part whose capture fails.
    MidFrame,
}

/// A [`WorldState`] that has been checked, from [`World::prepare_restore`].
#[must_use = "nothing changes until it is applied"]
#[doc(hidden)]
pub struct Restore {
    actions: Vec<RestoreAction>,
    source: Loaded<'static>,
}

impl Restore {
    /// Gives the world that prepared it the state. Do this after restoring its store.
    pub fn apply(self, world: &mut World) {
        // The count rises first, so that it is right even if an action panics.
        world.persistence.listeners.restores += 1;
        // An action drops old values, and a destructor can panic. The store has been restored
        // already, so the other actions must still run, or the state would not match it.
        let Self { actions, source } = self;
        let outcomes =
            actions.into_iter().map(|action| catch_unwind(AssertUnwindSafe(|| action(world))));
        let outcome = outcomes.fold(Ok(()), Result::and);
        world.call_load_callbacks(source);
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    }
}

impl World {
    /// Captures the state outside the store. The error names what cannot be captured.
    #[doc(hidden)]
    pub fn capture_state(&self) -> Result<WorldState, StateError> {
        let StateSnapshot { basics, systems, mut encoded, .. } =
            self.capture_with(CapturePurpose::Save)?;
        encoded
            .parts
            .extend([StatePart::of(BASICS, &basics), StatePart::of(system::PART, &systems)]);
        encoded.parts.cold_sort_by(|a, b| a.name.cmp(&b.name));
        Ok(encoded)
    }

    /// As [`capture_state`](Self::capture_state), for a snapshot.
    #[doc(hidden)]
    pub fn snapshot_state(&self) -> Result<StateSnapshot, StateError> {
        self.capture_with(CapturePurpose::Snapshot)
    }

    pub(super) fn capture_with(
        &self,
        purpose: CapturePurpose,
    ) -> Result<StateSnapshot, StateError> {
        let basics = BasicState {
            clock: self.core.clock,
            seed: self.seed(),
            random: self.random.clone(),
            next_buffer_id: self.core.next_buffer_id.get(),
        };
        let (systems, encoded) = (self.capture_systems(), WorldState::default());
        let mut state = StateSnapshot { basics, systems, captures: Vec::new(), encoded };
        if purpose != CapturePurpose::MidFrame {
            self.capture_commands(&mut state.encoded.parts)?;
        }
        for handler in &self.persistence.handlers {
            let outcome = self.capture_part(handler, purpose, &mut state);
            if purpose != CapturePurpose::MidFrame {
                outcome?;
            }
        }
        state.encoded.parts.extend(self.persistence.unclaimed.iter().cloned());
        Ok(state)
    }

    fn capture_part(
        &self,
        PartHandler { name, capture, sharing, .. }: &PartHandler,
        purpose: CapturePurpose,
        state: &mut StateSnapshot,
    ) -> Result<(), StateError> {
        let refuse = |cause| StateError::new(name, cause);
        if let Some(sharing) = sharing.as_ref().filter(|_| purpose != CapturePurpose::Save) {
            state.captures.push((name.clone(), (sharing.capture)(self).map_err(refuse)?));
        } else if let Some((shape, output)) = capture(self).map_err(refuse)? {
            state.encoded.parts.push(StatePart {
                name: name.clone(),
                shape,
                data: output.finish(),
            });
        } else if name.starts_with(RESOURCES) {
            state.encoded.parts.push(StatePart::of(&absence_of(name), &true));
        }
        Ok(())
    }

    /// Checks `state` and decodes it, changing nothing.
    ///
    /// Systems, event types and parts that the world does not have yet get their state when they are
    /// added, and until then it is passed on to later saves.
    #[doc(hidden)]
    pub fn prepare_restore(&self, state: &WorldState) -> Result<Restore, StateError> {
        self.prepare_snapshot(&StateSnapshot::decode(state)?)
    }

    /// As [`prepare_restore`](Self::prepare_restore), for the state of a snapshot.
    #[doc(hidden)]
    pub fn prepare_snapshot(&self, state: &StateSnapshot) -> Result<Restore, StateError> {
        self.prepare(state, Loaded::Snapshot)
    }

    /// As [`prepare_restore`](Self::prepare_restore), for the state of a save, which an older
    /// program may have written.
    #[doc(hidden)]
    pub fn prepare_load(&self, state: &WorldState) -> Result<Restore, StateError> {
        self.prepare(&StateSnapshot::decode(state)?, Loaded::Save)
    }

    fn prepare(
        &self,
        state: &StateSnapshot,
        source: Loaded<'static>,
    ) -> Result<Restore, StateError> {
        let StateSnapshot { basics, systems, captures, encoded } = state;
        let BasicState { clock, seed, random, next_buffer_id } = basics.clone();
        let is_claimed = |part: &&StatePart| {
            let name = part.name.strip_prefix(ABSENT).unwrap_or(&part.name);
            name.split('/').next() == Some(commands::PART)
                || self.persistence.handler_index(name).is_some()
        };
        let unclaimed = encoded.parts.iter().filter(|part| !is_claimed(part)).cloned().collect();
        let mut actions: Vec<RestoreAction> = vec![Box::new(move |world| {
            (world.core.clock, world.seed, world.random) = (clock, seed, random);
            world.core.next_buffer_id.set(next_buffer_id);
            world.persistence.unclaimed = unclaimed;
        })];
        actions.push(system::prepare_restore(systems.clone()));
        actions.push(commands::prepare_restore(encoded)?);
        for PartHandler { name, prepare, sharing, .. } in &self.persistence.handlers {
            let part = encoded.part(name);
            // The program that wrote the save did not persist this resource, so it is left alone.
            let is_newer_than_save = source == Loaded::Save
                && part.is_none()
                && name.starts_with(RESOURCES)
                && encoded.part(&absence_of(name)).is_none();
            let prepared = match (captures.iter().find(|(theirs, _)| theirs == name), sharing) {
                _ if is_newer_than_save => continue,
                (Some((_, capture)), Some(sharing)) => (sharing.prepare)(self, capture.clone()),
                (Some(_), None) => Err("it is no longer shared; call `share_part` again".into()),
                (None, _) => prepare(self, part),
            };
            actions.push(prepared.map_err(|cause| StateError::new(name, cause))?);
        }
        Ok(Restore { actions, source })
    }
}
