//! Keeps parents and children in agreement across a load.

use dotwork_storage::Store;
use dotwork_transform::{Children, Parent, validate_hierarchy};

use crate::SceneError;
use crate::components::find_bound;

pub(crate) fn has_links(store: &Store) -> bool {
    find_bound::<Parent>(store).is_some() || find_bound::<Children>(store).is_some()
}

/// Refuses a cycle, or a parent and a child that disagree, in entities that have just been read.
pub(crate) fn check(store: &mut Store) -> Result<(), SceneError> {
    match has_links(store) {
        true => validate_hierarchy(store).map_err(SceneError::damaged),
        false => Ok(()),
    }
}
