//! A scene with its prefabs expanded, its references resolved and its components typed.
//!
//! The counterpart of an open Unity scene. Objects are listed depth first in sibling order, so a
//! parent comes before its children and each object's descendants directly follow it.

use std::any::Any;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::Mat4;

use crate::registry::SharedAny;
use crate::{
    Authoring, AuthoringField, AuthoringType, FilePath, ObjectId, Pose, SceneComponentId,
    SceneMode, SourceComponent, SourceError, SourceErrorKind, SourceLocation, SourceSubscene,
    SourceValue, Warnings, name,
};

/// The objects of a scene or prefab, checked and ready to be baked or started.
#[derive(Clone, Debug)]
pub struct Scene {
    pub(crate) file: FilePath,
    pub(crate) mode: SceneMode,
    pub(crate) objects: Vec<Object>,
    pub(crate) indices: HashMap<ObjectId, usize>,
    pub(crate) warnings: Warnings,
    /// A lenient source gave a value that the strict policy refuses.
    pub(crate) has_tolerated_values: bool,
    /// False only inside a [`Document`](crate::Document), between an edit of structure and the next
    /// look at the scene. The objects are then in any order, and their `descendants` are stale.
    pub(crate) is_in_order: bool,
}

/// An object in a [`Scene`]. Unity's `GameObject` in the editor.
#[derive(Clone, Debug)]
pub struct Object {
    pub(crate) id: ObjectId,
    pub(crate) key: Arc<str>,
    pub(crate) name: String,
    pub(crate) parent: Option<(ObjectId, usize)>,
    pub(crate) children: Vec<ObjectId>,
    pub(crate) descendants: usize,
    pub(crate) pose: Pose,
    pub(crate) is_active_self: bool,
    pub(crate) own_section: Option<u32>,
    pub(crate) inherited: Inherited,
    pub(crate) prefab: Option<FilePath>,
    pub(crate) subscene: Option<SourceSubscene>,
    pub(crate) components: Vec<SceneComponent>,
    pub(crate) unknown: Vec<SourceComponent>,
    pub(crate) location: SourceLocation,
    pub(crate) origin: EditOrigin,
}

/// What follows from an object's own properties and its ancestors'.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inherited {
    pub(crate) world: Mat4,
    pub(crate) is_active: bool,
    pub(crate) section: u32,
}

/// Where an edit of an object goes in the scene's own file.
#[derive(Clone, Debug, Default)]
pub(crate) struct EditOrigin {
    /// The index of the listed object that it is, or is part of.
    pub(crate) listed: usize,
    /// What an override calls it, if it is below the root of a prefab instance.
    pub(crate) inner: Option<String>,
    /// The last of the listed object's overrides that targets it.
    pub(crate) last_override: Option<usize>,
    /// The place among its siblings that it asks for.
    pub(crate) sibling_index: Option<u32>,
}

/// A component of an [`Object`].
#[derive(Clone, Debug)]
pub struct SceneComponent {
    pub(crate) id: SceneComponentId,
    pub(crate) component_type: AuthoringType,
    pub(crate) is_enabled: bool,
    pub(crate) values: SourceValue,
    pub(crate) instance: Option<SharedAny>,
    pub(crate) location: SourceLocation,
    /// The part of the file that edits go to is what adds it, so removing it needs no override.
    pub(crate) is_added_last: bool,
}

impl Scene {
    /// The file that it was loaded from.
    pub fn file(&self) -> &FilePath {
        &self.file
    }

    /// How it starts.
    pub fn mode(&self) -> SceneMode {
        self.mode
    }

    /// What loading passed over.
    pub fn warnings(&self) -> &Warnings {
        &self.warnings
    }

    /// Every object, depth first in sibling order.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    /// The objects that have no parent.
    pub fn roots(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(|object| object.parent.is_none())
    }

    /// The place of an object in [`objects`](Self::objects).
    pub fn index_of(&self, id: ObjectId) -> Option<usize> {
        self.indices.get(&id).copied()
    }

    /// The object with this identity.
    pub fn object(&self, id: ObjectId) -> Option<&Object> {
        Some(&self.objects[self.index_of(id)?])
    }

    /// The component with this identity.
    pub fn component(&self, id: SceneComponentId) -> Option<&SceneComponent> {
        self.object(id.object)?.components.iter().find(|component| component.id == id)
    }

    /// The places in [`objects`](Self::objects) of the object at `index` and its descendants.
    pub fn subtree(&self, index: usize) -> Range<usize> {
        index..index + 1 + self.objects[index].descendants
    }

    /// The object whose [key](Object::key) is `text` or, failing that, the first of that name.
    pub fn find(&self, text: &str) -> Option<&Object> {
        let by_name = || self.objects.iter().find(|object| object.name == text);
        self.object(ObjectId::from_key(text)).or_else(by_name)
    }

    pub(crate) fn require(&self, id: ObjectId) -> Result<usize, SourceError> {
        self.index_of(id).ok_or_else(|| {
            SourceError::new(SourceErrorKind::DanglingReference, "the object is not in the scene")
                .with_remedy("it may have been removed; choose one that is there")
        })
    }

    /// Fills in each object's `descendants`, which must be zero.
    pub(crate) fn count_descendants(&mut self) {
        for index in (0..self.objects.len()).rev() {
            if let Some(parent) = self.objects[index].parent_index() {
                self.objects[parent].descendants += 1 + self.objects[index].descendants;
            }
        }
    }

    /// Brings the object at `index` up to date with its parent, and gives what it had before.
    pub(crate) fn inherit(&mut self, index: usize) -> Inherited {
        let object = &self.objects[index];
        let parent = object.parent.map(|(_, parent)| self.objects[parent].inherited);
        let local = object.pose.to_matrix();
        let inherited = Inherited {
            world: parent.map_or(local, |parent| parent.world * local),
            is_active: object.is_active_self && parent.is_none_or(|parent| parent.is_active),
            section: object.own_section.or(parent.map(|parent| parent.section)).unwrap_or(0),
        };
        std::mem::replace(&mut self.objects[index].inherited, inherited)
    }
}

impl Object {
    /// Its identity.
    pub fn id(&self) -> ObjectId {
        self.id
    }

    /// The text that its identity is made from: its id or else its name, after those of the prefab
    /// instances that it is in, as in `Tower/Door`. The second of a name is `Door#2`.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// Its name, which need not be unique.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its parent.
    pub fn parent(&self) -> Option<ObjectId> {
        self.parent.map(|(id, _)| id)
    }

    /// Its parent's place in [`Scene::objects`].
    pub fn parent_index(&self) -> Option<usize> {
        self.parent.map(|(_, index)| index)
    }

    /// Its children, in order.
    pub fn children(&self) -> &[ObjectId] {
        &self.children
    }

    /// Its transform relative to its parent.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// Its transform in world space.
    pub fn world_matrix(&self) -> Mat4 {
        self.inherited.world
    }

    /// Its own active flag.
    pub fn is_active_self(&self) -> bool {
        self.is_active_self
    }

    /// Whether it and all its ancestors are set active.
    pub fn is_active(&self) -> bool {
        self.inherited.is_active
    }

    /// Its section: the nearest that it or an ancestor gives, or 0.
    pub fn section(&self) -> u32 {
        self.inherited.section
    }

    /// The prefab of which it is an instance's root.
    pub fn prefab(&self) -> Option<&FilePath> {
        self.prefab.as_ref()
    }

    /// Whether it is below the root of a prefab instance, so that edits to it become overrides.
    pub fn is_inside_instance(&self) -> bool {
        self.origin.inner.is_some()
    }

    /// The subscene that it stands for.
    pub fn subscene(&self) -> Option<&SourceSubscene> {
        self.subscene.as_ref()
    }

    /// Its components, in the order written.
    pub fn components(&self) -> &[SceneComponent] {
        &self.components
    }

    /// Its first `T`, enabled or not.
    pub fn get<T: Authoring>(&self) -> Option<&T> {
        self.components.iter().find_map(SceneComponent::get)
    }

    /// The data of components and fields that this program does not have.
    pub fn unknown(&self) -> &[SourceComponent] {
        &self.unknown
    }

    /// Where it is written.
    pub fn location(&self) -> &SourceLocation {
        &self.location
    }

    pub(crate) fn position_of(&self, id: SceneComponentId) -> Result<usize, SourceError> {
        let found = self.components.iter().position(|component| component.id == id);
        found.ok_or_else(|| missing_component(&self.name, id.type_name, id.index))
    }
}

pub(crate) fn missing_component(object: &str, type_name: &str, index: u32) -> SourceError {
    let place = if index == 0 { String::new() } else { format!(" at index {index}") };
    let cause = format!("{} has no {}{place}", name::quote(object), name::quote(type_name));
    SourceError::new(SourceErrorKind::DanglingReference, cause)
        .with_remedy("add the component, or name an object that has it")
}

impl SceneComponent {
    /// Its identity.
    pub fn id(&self) -> SceneComponentId {
        self.id
    }

    /// Its type, with the descriptions of its fields.
    pub fn component_type(&self) -> &AuthoringType {
        &self.component_type
    }

    /// Its switch.
    pub fn is_enabled(&self) -> bool {
        self.is_enabled
    }

    /// A table of all its fields in the order declared, with references resolved.
    pub fn values(&self) -> &SourceValue {
        &self.values
    }

    /// The component, if it is the authoring component `T`.
    pub fn get<T: Authoring>(&self) -> Option<&T> {
        <dyn Any>::downcast_ref(self.instance.as_deref()?)
    }

    /// A new `T` with its values. It is an error if they do not fit that type.
    pub fn instantiate<T: AuthoringField>(&self) -> Result<T, SourceError> {
        T::from_value(&self.values)
    }

    /// Where it is written or, in a prefab instance, last overridden.
    pub fn location(&self) -> &SourceLocation {
        &self.location
    }
}
