//! The checksum: a digest of what the peers of a networked game must agree on. The same content is
//! also available as values, for a diff.
//!
//! A snapshot holds more than peers agree on, so two rules cut it down:
//!
//! - Change stamps, the ids of command buffers, and whatever only presentation or the host has
//!   touched are left out. They depend on how often a peer has rolled back.
//! - Something that is still in its initial state counts as if it were absent. One peer may have
//!   registered a type or added a system in a frame that was then undone.

use std::borrow::Cow;
use std::sync::Arc;

use dotwork_storage::{ColdSort, DataError, Store, Value};
use twox_hash::XxHash3_64;

use super::transfer::CapturePurpose;
use super::{
    ABSENT, Capture, LOCAL, STAMPS, StateEntry, StateError, StatePart, StateSnapshot, WorldState,
};
use crate::{World, commands, events};

/// Whether a part goes into the checksum unchanged. Waiting commands do count, but in the form that
/// `commands::agreed_parts` gives them.
fn counts_as_it_is(name: &str) -> bool {
    ![ABSENT, LOCAL, STAMPS].iter().any(|prefix| name.starts_with(prefix))
        && name.split('/').next() != Some(commands::PART)
}

impl StateSnapshot {
    /// The parts other than captures, with only what peers must agree on.
    fn agreed_parts(&self, store: &Store) -> Result<Vec<Cow<'_, StatePart>>, StateError> {
        let basics = &self.basics;
        let mut made = vec![
            StatePart::of("time", &basics.clock.time),
            StatePart::of("seed", &basics.seed),
            StatePart::of("random", &basics.random),
        ];
        made.extend(self.systems.iter().filter_map(|system| system.agreed_part(basics.seed)));
        made.extend(commands::agreed_parts(&self.encoded)?);

        // The systems are sorted by name.
        let simulates = |reader: &str| {
            let place = self.systems.binary_search_by(|system| system.name().cmp(reader));
            place.is_ok_and(|place| self.systems[place].simulates())
        };
        for (component, reader, entities) in store.all_unread_removals() {
            if simulates(&reader) {
                made.push(StatePart::of(&format!("removals/{component}/{reader}"), &entities));
            }
        }

        let mut parts: Vec<Cow<'_, StatePart>> = made.into_iter().map(Cow::Owned).collect();
        for part in &self.encoded.parts {
            let name = &*part.name;
            if name.starts_with(events::PARTS) {
                let agreed = events::agreed_part(part, simulates);
                parts.extend(agreed.map_err(|cause| StateError::new(name, cause))?.map(Cow::Owned));
            } else if counts_as_it_is(name) {
                parts.push(Cow::Borrowed(part));
            }
        }
        Ok(parts)
    }

    fn agreed_captures(&self) -> impl Iterator<Item = &(Arc<str>, Arc<dyn Capture>)> {
        self.captures.iter().filter(|(name, _)| counts_as_it_is(name))
    }

    fn digests(&self, store: &Store) -> Result<Vec<(Arc<str>, u64)>, StateError> {
        let parts = self.agreed_parts(store)?;
        let encoded = parts.iter().map(|it| (it.name.clone(), it.shape.digest(&it.data.bytes)));
        let captured = self.agreed_captures();
        let captured = captured.filter_map(|(name, it)| Some((name.clone(), it.digest()?)));
        Ok(encoded.chain(captured).collect())
    }
}

impl World {
    /// A digest of all that a snapshot restores: the entities and their order, the free list, the
    /// clock, random streams, systems' flags, unread events, waiting commands, and persisted
    /// resources and parts, behaviours among them. Call it between frames.
    ///
    /// Peers that have simulated the same frames get the same number, whatever their processors
    /// and workers, and however often they have rolled back or loaded a save. So it leaves out change
    /// stamps, transient types, the values of opaque and excluded ones, and the state of systems
    /// that only present.
    ///
    /// It hashes only the spans that have changed since the last call.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let (mut ours, theirs) = (World::new(), World::new());
    /// assert_eq!(ours.checksum().unwrap(), theirs.checksum().unwrap());
    ///
    /// ours.run(|random: &mut Random| _ = random.u32());
    /// assert_eq!(ours.hash(), theirs.hash());
    /// assert_ne!(ours.checksum().unwrap(), theirs.checksum().unwrap());
    /// ```
    ///
    /// # Errors
    ///
    /// If a part of the state cannot be captured, as for a snapshot. The error names it.
    pub fn checksum(&self) -> Result<u64, StateError> {
        let mut all = Vec::new();
        for (name, digest) in self.checksum_parts()? {
            all.extend(name.bytes().chain([0]).chain(digest.to_le_bytes()));
        }
        Ok(XxHash3_64::oneshot(&all))
    }

    /// The digests that the [`checksum`](Self::checksum) is made of, sorted by name. There is one
    /// for each component type and each part of the state. Peers whose checksums differ can exchange
    /// these to learn where, without sending a whole save.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// let (mut ours, theirs) = (World::new(), World::new());
    /// ours.set_time_scale(2.0);
    /// let pairs = ours.checksum_parts().unwrap().into_iter().zip(theirs.checksum_parts().unwrap());
    /// let differing: Vec<_> = pairs.filter(|(a, b)| a != b).map(|(a, _)| a.0.to_string()).collect();
    /// assert_eq!(differing, ["time"]);
    /// ```
    pub fn checksum_parts(&self) -> Result<Vec<(Arc<str>, u64)>, StateError> {
        self.digests_with(&self.snapshot_state()?)
    }

    /// As [`checksum_parts`](Self::checksum_parts), in the middle of a frame. Waiting commands are
    /// left out, and so is any part that cannot be captured at this point. The sync test compares these
    /// after each system.
    #[doc(hidden)]
    pub fn checksum_parts_so_far(&self) -> Vec<(Arc<str>, u64)> {
        let state = self.capture_with(CapturePurpose::MidFrame);
        state.and_then(|state| self.digests_with(&state)).unwrap_or_default()
    }

    fn digests_with(&self, state: &StateSnapshot) -> Result<Vec<(Arc<str>, u64)>, StateError> {
        let mut digests = state.digests(self.store())?;
        digests.extend(self.advancing_for_cache(Store::checksum_parts));
        digests.cold_sort();
        Ok(digests)
    }

    /// All that the [`checksum`](Self::checksum) covers apart from the entities' components, as named
    /// values, sorted by entity and name.
    pub fn state_entries(&self) -> Result<Vec<StateEntry>, StateError> {
        self.entries_of(&self.snapshot_state()?, self.store())
    }

    /// As [`state_entries`](Self::state_entries), for the state and the store of a save. This world
    /// only supplies what [`describe_saved_part`](Self::describe_saved_part) has told it.
    #[doc(hidden)]
    pub fn saved_state_entries(
        &self,
        state: &WorldState,
        store: &Store,
    ) -> Result<Vec<StateEntry>, StateError> {
        self.entries_of(&StateSnapshot::decode(state)?, store)
    }

    fn entries_of(
        &self,
        state: &StateSnapshot,
        store: &Store,
    ) -> Result<Vec<StateEntry>, StateError> {
        let mut entries = Vec::new();
        let mut add = |part: &Arc<str>, more: Vec<StateEntry>| {
            entries
                .extend(more.into_iter().map(|entry| StateEntry { part: part.clone(), ..entry }));
        };
        for part in state.agreed_parts(store)? {
            let described = self.describe(&part);
            add(&part.name, described.map_err(|cause| StateError::new(&part.name, cause))?);
        }
        for (name, capture) in state.agreed_captures().filter(|(_, it)| it.digest().is_some()) {
            add(name, capture.describe());
        }
        entries.cold_sort_by(|a, b| (a.entity, &a.name).cmp(&(b.entity, &b.name)));
        Ok(entries)
    }

    fn describe(&self, part: &StatePart) -> Result<Vec<StateEntry>, DataError> {
        let handler =
            self.persistence.handler_index(&part.name).map(|it| &self.persistence.handlers[it]);
        // A save from another program may have a part of this name that `describe` cannot read. It
        // is then read by its own schema.
        if let Some(Ok(entries)) = handler.and_then(|it| it.describe.as_ref()).map(|it| it(part)) {
            return Ok(entries);
        }
        let value = Value::decode(&part.shape, &mut part.data.decoder())?;
        Ok(vec![StateEntry::new(None, part.name.clone(), value)])
    }
}
