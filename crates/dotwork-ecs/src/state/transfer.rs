//! Captures all of a world's state outside its store, and puts it back.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::DataError;

use super::{
    ABSENT, Capture, Keeper, RESOURCES, RestoreAction, StateError, StatePart, WorldState,
    absence_of,
};
use crate::system::{self, SavedSystem};
use crate::time::Clock;
use crate::{Loaded, Random, World, commands};

const BASICS: &str = "basics";

#[derive(Data, Clone)]
pub(super) struct Basics {
    pub clock: Clock,
    pub seed: u64,
    pub random: Random,
    next_buffer_id: u32,
}

/// A [`WorldState`] that stays in memory, and so need not all be encoded.
#[doc(hidden)]
pub struct StateSnapshot {
    pub(super) basics: Basics,
    /// Sorted by name.
    pub(super) systems: Vec<SavedSystem>,
    /// Of the parts that are shared, sorted by name.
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
        let basics: Basics = basics.read().map_err(refuse)?;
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
pub(super) enum Purpose {
    /// Every part is encoded.
    Save,
    Snapshot,
    /// As for a snapshot, but without waiting commands and the parts that refuse.
    MidFrame,
}

/// A [`WorldState`] that has been checked, from [`World::prepare_restore`].
#[must_use = "nothing changes until it is applied"]
#[doc(hidden)]
pub struct Restore {
    steps: Vec<RestoreAction>,
    source: Loaded<'static>,
}

impl Restore {
    /// Gives the world that prepared it the state. Do this after restoring its store.
    pub fn apply(self, world: &mut World) {
        // The count rises first, so that it is right even if a step panics.
        world.persistence.listeners.restores += 1;
        // A step drops old values, and a destructor can panic. The store is restored already, so
        // the other steps must follow all the same.
        let Self { steps, source } = self;
        let outcomes = steps.into_iter().map(|step| catch_unwind(AssertUnwindSafe(|| step(world))));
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
            self.capture_with(Purpose::Save)?;
        encoded
            .parts
            .extend([StatePart::of(BASICS, &basics), StatePart::of(system::PART, &systems)]);
        encoded.parts.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(encoded)
    }

    /// As [`capture_state`](Self::capture_state), for a snapshot.
    #[doc(hidden)]
    pub fn snapshot_state(&self) -> Result<StateSnapshot, StateError> {
        self.capture_with(Purpose::Snapshot)
    }

    pub(super) fn capture_with(&self, purpose: Purpose) -> Result<StateSnapshot, StateError> {
        let basics = Basics {
            clock: self.core.clock,
            seed: self.seed(),
            random: self.random.clone(),
            next_buffer_id: self.core.next_buffer_id.get(),
        };
        let (systems, encoded) = (self.capture_systems(), WorldState::default());
        let mut state = StateSnapshot { basics, systems, captures: Vec::new(), encoded };
        if purpose != Purpose::MidFrame {
            self.capture_commands(&mut state.encoded.parts)?;
        }
        for keeper in &self.persistence.keepers {
            let outcome = self.capture_part(keeper, purpose, &mut state);
            if purpose != Purpose::MidFrame {
                outcome?;
            }
        }
        state.encoded.parts.extend(self.persistence.unclaimed.iter().cloned());
        Ok(state)
    }

    fn capture_part(
        &self,
        Keeper { name, capture, sharing, .. }: &Keeper,
        purpose: Purpose,
        state: &mut StateSnapshot,
    ) -> Result<(), StateError> {
        let refuse = |cause| StateError::new(name, cause);
        if let Some(sharing) = sharing.as_ref().filter(|_| purpose != Purpose::Save) {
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
        let Basics { clock, seed, random, next_buffer_id } = basics.clone();
        let is_claimed = |part: &&StatePart| {
            let name = part.name.strip_prefix(ABSENT).unwrap_or(&part.name);
            name.split('/').next() == Some(commands::PART)
                || self.persistence.place_of(name).is_some()
        };
        let unclaimed = encoded.parts.iter().filter(|part| !is_claimed(part)).cloned().collect();
        let mut steps: Vec<RestoreAction> = vec![Box::new(move |world| {
            (world.core.clock, world.seed, world.random) = (clock, seed, random);
            world.core.next_buffer_id.set(next_buffer_id);
            world.persistence.unclaimed = unclaimed;
        })];
        steps.push(system::prepare_restore(systems.clone()));
        steps.push(commands::prepare_restore(encoded)?);
        for Keeper { name, prepare, sharing, .. } in &self.persistence.keepers {
            let part = encoded.part(name);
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
            steps.push(prepared.map_err(|cause| StateError::new(name, cause))?);
        }
        Ok(Restore { steps, source })
    }
}
