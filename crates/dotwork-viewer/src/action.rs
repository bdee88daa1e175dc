//! What the panels ask for. They only read the game; the viewer acts once they are all laid out.

use dotwork::authoring::{Edit, FilePath, ObjectId};
use dotwork::ecs::{ComponentId, Entity};
use dotwork::storage::Value;

use crate::inspect::live_field::LiveField;

/// What the inspector shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Selection {
    #[default]
    Nothing,
    /// An object of an open scene file.
    Object(FilePath, ObjectId),
    /// An entity of the running world.
    Entity(Entity),
}

#[derive(Debug)]
pub(crate) enum Action {
    Select(Selection),
    /// Selects what was clicked in the scene: the entity's object, if it has one.
    Pick(Option<Entity>),
    /// Points the camera at the selection, or at everything.
    Frame,
    Edit(FilePath, Edit),
    /// Opens or closes the subscene that an object stands for.
    OpenSubscene(FilePath, ObjectId, bool),
    Undo,
    Redo,
    Save,
    TogglePlay,
    Step,
    /// Ends play: the world starts again from the scene as it has been edited.
    Stop,
    /// Pauses, and goes to one of the frames that are kept.
    Seek(u64),
    /// The same, so many frames from the one that is shown.
    SeekBy(i64),
    KeepHistory(bool),
    /// Selects or deselects a field, whose last change is then shown.
    Trace(LiveField),
    /// Overwrites a component in the running world, and not in any file.
    SetValue(Entity, ComponentId, Value),
    SetEnabled(Entity, ComponentId, bool),
}
