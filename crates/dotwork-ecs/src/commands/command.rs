//! What every command has, whatever it does, and the report of one that could not be carried out.

use std::fmt;
use std::sync::Arc;

use dotwork_macros::Data;
use dotwork_storage::Entity;

use crate::BoxError;

/// One recorded command. `A` is its action, such as `Add<Health>`, which holds any values.
pub(super) struct Command<A> {
    /// The entity that the command applies to, or null for a command such as `spawn` that has none.
    pub target: Entity,
    /// The placeholder for the entity that the command creates, or null if it creates none.
    pub made: Entity,
    pub action: A,
}

/// The kind of a command, without its types. Saves hold it, so its variants' names must not change.
#[derive(Data, Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CommandVerb {
    Spawn,
    Instantiate,
    Destroy,
    Add,
    Remove,
    SetShared,
    SetEnabled(bool),
    SetEntityEnabled(bool),
    Append,
    Send,
    Run,
    Trigger,
    AddIfAbsent,
}

impl CommandVerb {
    /// The name of the method that records such a command, for reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spawn => "spawn",
            Self::Instantiate => "instantiate",
            Self::Destroy => "destroy",
            Self::Add => "add",
            Self::AddIfAbsent => "add_if_absent",
            Self::Remove => "remove",
            Self::SetShared => "set_shared",
            Self::SetEnabled(_) => "set_enabled",
            Self::SetEntityEnabled(_) => "set_entity_enabled",
            Self::Append => "append",
            Self::Send => "send",
            Self::Run => "run",
            Self::Trigger => "trigger",
        }
    }

    pub fn has_target(self) -> bool {
        !matches!(self, Self::Spawn | Self::Send | Self::Run)
    }
}

/// A command that was not carried out, as
/// [`World::skipped_commands`](crate::World::skipped_commands) lists it.
#[derive(Debug)]
#[non_exhaustive]
pub struct SkippedCommand {
    /// The name of the system or hook that recorded it.
    pub origin: Arc<str>,
    /// The method that recorded it, such as `add`.
    pub command: &'static str,
    /// Why it was skipped.
    pub error: BoxError,
}

impl fmt::Display for SkippedCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` from `{}` was skipped: {}", self.command, self.origin, self.error)
    }
}
