//! What a command can reach while it is being played.

use std::sync::Arc;

use dotwork_storage::Entity;

use super::command::{CommandVerb, SkippedCommand};
use super::placeholders::PlaceholderMap;
use crate::{BoxError, World};

/// The state of playing one buffer, which includes the commands that its system's jobs recorded.
pub(super) struct PlaybackContext<'a> {
    pub world: &'a mut World,
    /// The name of the system or hook that recorded the buffer.
    pub origin: &'a Arc<str>,
    /// The entities that the buffer's commands have created so far.
    pub made: &'a mut PlaceholderMap,
}

impl PlaybackContext<'_> {
    /// Reports a command that could not be carried out. If it would have created an entity, its
    /// placeholder resolves to null from here on.
    #[cold]
    pub fn skip(&mut self, verb: CommandVerb, made: Entity, error: BoxError) {
        let (origin, command) = (self.origin.clone(), verb.name());
        self.world.skipped.push(SkippedCommand { origin, command, error });
        if !made.is_null() {
            self.made.push(made, Entity::NULL);
        }
    }
}
