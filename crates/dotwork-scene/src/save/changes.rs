//! The part of a save that holds tracked types' row stamps and the removals that wait to be read.
//!
//! This data belongs to the store, but is written as one of the named parts of the world's state.
//! Those are optional, so a world that tracks nothing writes a file that older releases can read.

use dotwork_ecs::{StatePart, WorldState};
use dotwork_storage::{Data, DataError, Encoded, SavedChanges, Store};

use crate::SceneError;

const PART: &str = "dotwork:changes";

/// Adds the part to `state`, if the store has anything for it.
pub(super) fn add(store: &Store, state: &mut WorldState) {
    if let Some(changes) = store.saved_changes() {
        let (shape, data) = (SavedChanges::shape(), Encoded::of(&changes));
        let place = state.parts.partition_point(|part| *part.name < *PART);
        state.parts.insert(place, StatePart { name: PART.into(), shape, data });
    }
}

/// Takes the part out of `state`, and gives it to the store that was read from the same save.
pub(crate) fn load(state: &mut WorldState, store: &mut Store) -> Result<(), SceneError> {
    let Some(part) = state.parts.extract_if(.., |part| *part.name == *PART).next() else {
        return Ok(());
    };
    let changes = match part.shape == SavedChanges::shape() {
        true => part.data.decoder().read(),
        false => Err(DataError::new("its fields are not the expected ones")),
    };
    let loaded = changes.and_then(|changes| store.load_changes(changes));
    loaded.map_err(|cause| SceneError::damaged(cause.in_field(PART)))
}
