//! Editing a scene in memory, with undo, and saving it as the text it came from.
//!
//! An edit changes the objects that the scene's own file lists, and the expanded scene follows. An
//! edit of a value changes it in place. One of structure, and any undo, expands again the listed
//! objects that it affects.
//!
//! | Module | Job |
//! |---|---|
//! | `document` | The steps to undo, reloading and saving |
//! | `values`, `structure` | The edits |
//! | `listing`, `index` | The listed objects, and which of them mention which |
//! | `partial`, `graft`, `order` | Expand a few of them, and put the result into the scene |

mod document;
mod graft;
mod index;
mod listing;
mod order;
mod partial;
mod structure;
mod values;

pub use document::Document;

use crate::{
    LoadContext, ObjectId, Pose, Scene, SceneComponentId, SourceComponent, SourceObject,
    SourceValue,
};

/// The parts of a [`Document`] that an edit works on. The scene's objects may be in any order.
struct DocumentEditor<'a> {
    context: &'a mut LoadContext,
    listing: &'a mut listing::ObjectListing,
    scene: &'a mut Scene,
}

/// A change to a [`Document`]. Inside a prefab instance it becomes an override.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Edit {
    /// Sets the field at a dotted path, such as `speed`, `size.x` or `waypoints.2`. The value may
    /// have any form that scene text allows, or hold resolved references.
    SetField(SceneComponentId, String, SourceValue),
    /// Switches a component on or off.
    SetEnabled(SceneComponentId, bool),
    /// Sets an object's local transform.
    SetPose(ObjectId, Pose),
    /// Sets an object's own active flag.
    SetActive(ObjectId, bool),
    /// Puts an object and its descendants in a section.
    SetSection(ObjectId, u32),
    /// Renames an object. It keeps its identity, and references to it hold.
    Rename(ObjectId, String),
    /// Gives an object another parent or none. It keeps its local transform.
    SetParent(ObjectId, Option<ObjectId>),
    /// Adds an object, under the parent if one is given.
    AddObject(Box<SourceObject>, Option<ObjectId>),
    /// Removes an object and its descendants. References to them become empty.
    RemoveObject(ObjectId),
    /// Adds a component.
    AddComponent(ObjectId, SourceComponent),
    /// Removes a component. References to it become empty.
    RemoveComponent(SceneComponentId),
}

impl Edit {
    /// Makes a [`SetField`](Self::SetField).
    pub fn set_field(
        component: SceneComponentId,
        path: &str,
        value: impl Into<SourceValue>,
    ) -> Self {
        Self::SetField(component, path.to_owned(), value.into())
    }

    /// Makes an [`AddObject`](Self::AddObject).
    pub fn add_object(object: SourceObject, parent: Option<ObjectId>) -> Self {
        Self::AddObject(Box::new(object), parent)
    }
}
