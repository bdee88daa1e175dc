//! The source model: one file's objects as written, before prefabs are expanded, references are
//! resolved or components are given types. Every loader produces it, and code can build it.
//!
//! The counterpart of a Unity scene or prefab asset. Nothing here is checked until it is expanded.

use std::borrow::Cow;

use glam::{Quat, Vec3};

use crate::{Entry, FilePath, Position, SourceValue, Warnings};

/// The content of one scene or prefab file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Source {
    /// How the scene starts.
    pub mode: SceneMode,
    /// What happens to data that does not fit the registered types.
    pub policy: Policy,
    /// The objects. Siblings keep this order; a parent may come before or after its children.
    pub objects: Vec<SourceObject>,
    /// What the loader has to say about the file. Warnings with no file are given this one.
    pub warnings: Warnings,
}

impl Source {
    /// An empty source under `policy`.
    pub fn new(policy: Policy) -> Self {
        Self { policy, ..Self::default() }
    }

    /// Adds an object.
    #[must_use]
    pub fn with(mut self, object: SourceObject) -> Self {
        self.objects.push(object);
        self
    }
}

/// How a scene starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SceneMode {
    /// Baked to entities.
    #[default]
    Baked,
    /// As game objects with behaviours.
    Objects,
}

/// What happens to data that does not fit the registered types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Policy {
    /// It is an error. For files that people write for this program.
    #[default]
    Strict,
    /// The load goes on, with one warning for each kind of problem. For other programs' files.
    ///
    /// Unknown components and fields are kept as [unknown data](SourceObject::unknown). A field
    /// keeps its default if its value has the wrong type or refers to nothing, and keeps a value
    /// that is out of range. Overrides of things that are gone are skipped. Text may stand for a
    /// number, a number for text, a boolean or an enum variant, and hexadecimal text for a list of
    /// little-endian integers. `m_Name` and `<Name>k__BackingField` find the field `name`.
    Lenient,
}

/// Something written in a file, with its position for error messages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Located<T> {
    /// What was written.
    pub value: T,
    /// Where.
    pub at: Position,
}

impl<T> Located<T> {
    /// `value` at an unknown position.
    pub fn new(value: impl Into<T>) -> Self {
        Self { value: value.into(), at: Position::default() }
    }
}

/// An object in a [`Source`].
///
/// A property left `None` has its default or, in a prefab instance, the value of the prefab's root.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SourceObject {
    /// The name, which need not be unique. An instance with an empty one takes its prefab's.
    pub name: String,
    /// What references call the object, unique in the file. It defaults to the name, and gives the
    /// object its identity across reloads, so a loader should derive it from something lasting.
    pub id: Option<String>,
    /// The id of the parent. `Instance/Child` reaches into a prefab instance.
    pub parent: Option<Located<String>>,
    /// The place to take among the siblings, from 0, instead of the order of listing.
    pub sibling_index: Option<u32>,
    /// The position relative to the parent.
    pub position: Option<Vec3>,
    /// The rotation relative to the parent.
    pub rotation: Option<Quat>,
    /// The scale along each local axis.
    pub scale: Option<Vec3>,
    /// The object's own active flag.
    pub active: Option<bool>,
    /// The scene section of the object and its descendants.
    pub section: Option<u32>,
    /// Makes the object an instance of the prefab in this file, whose path is already resolved.
    pub prefab: Option<Located<FilePath>>,
    /// Changes to the prefab's objects, applied in order.
    pub overrides: Vec<Override>,
    /// A separately baked scene that the object stands for.
    pub subscene: Option<Located<SourceSubscene>>,
    /// The components. In an instance they work as [`Override::components`] on the root, after
    /// the overrides.
    pub components: Vec<SourceComponent>,
    /// Data of scripts that this program does not have. It is kept and written back, never baked.
    pub unknown: Vec<SourceComponent>,
    /// Where the object starts in its file.
    pub at: Position,
}

impl SourceObject {
    /// An active root object at the origin, with no components.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Sets the id.
    #[must_use]
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Sets the parent, by its id.
    #[must_use]
    pub fn with_parent(self, parent: impl Into<String>) -> Self {
        Self { parent: Some(Located::new(parent)), ..self }
    }

    /// Sets the local position.
    #[must_use]
    pub fn with_position(self, position: impl Into<Vec3>) -> Self {
        Self { position: Some(position.into()), ..self }
    }

    /// Sets the local rotation.
    #[must_use]
    pub fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation: Some(rotation), ..self }
    }

    /// Sets the local scale.
    #[must_use]
    pub fn with_scale(self, scale: impl Into<Vec3>) -> Self {
        Self { scale: Some(scale.into()), ..self }
    }

    /// Sets the active flag.
    #[must_use]
    pub fn with_active(self, active: bool) -> Self {
        Self { active: Some(active), ..self }
    }

    /// Makes the object an instance of a prefab.
    #[must_use]
    pub fn with_prefab(self, file: impl Into<FilePath>) -> Self {
        Self { prefab: Some(Located::new(file)), ..self }
    }

    /// Adds a component.
    #[must_use]
    pub fn with(mut self, component: impl Into<SourceComponent>) -> Self {
        self.components.push(component.into());
        self
    }
}

/// A scene inside a scene, baked and streamed apart from it. Unity's `SubScene`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SourceSubscene {
    /// The scene's file, its path already resolved.
    pub file: FilePath,
    /// Whether it loads together with the scene that holds it.
    pub auto_load: bool,
}

impl SourceSubscene {
    /// The subscene in `file`.
    pub fn new(file: impl Into<FilePath>, auto_load: bool) -> Self {
        Self { file: file.into(), auto_load }
    }
}

/// A component whose fields have no types yet.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SourceComponent {
    /// The name of its type.
    pub type_name: String,
    /// Its switch. `None` is on or, in an override, unchanged.
    pub enabled: Option<bool>,
    /// The fields that are given. The others keep their defaults.
    pub fields: Vec<Entry>,
    /// Where it starts in its file.
    pub at: Position,
}

impl SourceComponent {
    /// A component with every field at its default.
    pub fn new(type_name: impl Into<String>) -> Self {
        Self { type_name: type_name.into(), ..Self::default() }
    }

    /// Gives a field.
    #[must_use]
    pub fn with(
        mut self,
        field: impl Into<Cow<'static, str>>,
        value: impl Into<SourceValue>,
    ) -> Self {
        self.fields.push(Entry::new(field, value));
        self
    }

    /// Sets the switch.
    #[must_use]
    pub fn with_enabled(self, enabled: bool) -> Self {
        Self { enabled: Some(enabled), ..self }
    }
}

/// Changes to one object inside a prefab instance. What is `None` stays as the prefab has it.
///
/// To add an object, list it in the instance's file with `Instance/Child` as its parent.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Override {
    /// The object's id in the prefab: `Nested/Child` inside a nested instance, empty for the root.
    pub target: Located<String>,
    /// Removes the object and its descendants. References to them become empty.
    pub remove: bool,
    /// A new name.
    pub name: Option<String>,
    /// A new local position.
    pub position: Option<Vec3>,
    /// A new local rotation.
    pub rotation: Option<Quat>,
    /// A new local scale.
    pub scale: Option<Vec3>,
    /// A new active flag.
    pub active: Option<bool>,
    /// A new section.
    pub section: Option<u32>,
    /// Components to remove first, one after another, each as its type's name and its index among
    /// those of that type that are left.
    pub remove_components: Vec<Located<(String, u32)>>,
    /// The nth of a type here changes the object's nth of that type, or is added if there is none.
    /// References in the fields belong to the file that holds the override.
    pub components: Vec<SourceComponent>,
}

impl Override {
    /// An override of `target` that changes nothing yet.
    pub fn new(target: impl Into<String>) -> Self {
        Self { target: Located::new(target), ..Self::default() }
    }
}
