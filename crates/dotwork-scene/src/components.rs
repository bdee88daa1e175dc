//! The components that scenes give meaning to.

use std::fmt;
use std::ops::Deref;

use dotwork_macros::{Component, Data};
use dotwork_storage::{
    Archetype, Component, ComponentId, ComponentType, Descriptor, Entity, Store, role,
};

/// The name of the scene object that an entity came from. Instances of a prefab do not get it.
///
/// Files and inspectors call this type `ObjectName`.
///
/// ```
/// use dotwork::prelude::*;
///
/// let mut world = World::new();
/// world.spawn(Name::new("Well"));
/// let gate = world.spawn(Name::new("Gate"));
///
/// let mut named = world.query::<(Entity, &Name)>();
/// assert_eq!(named.iter().find(|(_, name)| name.0 == "Gate").unwrap().0, gate);
/// ```
#[derive(Data, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(pub String);

impl Name {
    /// Many games have a `Name` of their own, and two types cannot share a name in files.
    pub(crate) const IN_FILES: &str = "ObjectName";

    /// A name with this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }
}

impl ComponentType for Name {
    type Role = role::PerEntity;

    fn descriptor() -> Descriptor<Self> {
        Descriptor::new(Self::IN_FILES).with_clone().with_schema().not_instantiated()
    }
}

impl Component for Name {}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Tells a [`SceneWriter`](crate::SceneWriter) which section an entity belongs to; without it, that
/// is section 0. Loaded entities have a [`SceneMember`] instead.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[component(name = "SceneSection")]
pub struct Section(pub u32);

/// The scene and section that an entity is unloaded with. Instances of a prefab inherit it, and an
/// entity from which it is removed outlives its scene. Unity's `SceneTag` and `SceneSection`.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(shared)]
pub struct SceneMember {
    /// A shared value cannot hold an entity, so this is the handle's bits.
    scene: u64,
    section: u32,
}

impl SceneMember {
    /// Membership of one section of the scene that `scene` stands for.
    pub fn new(scene: Entity, section: u32) -> Self {
        Self { scene: scene.to_bits(), section }
    }

    /// The scene entity.
    pub fn scene(&self) -> Entity {
        Entity::from_bits(self.scene)
    }

    /// The number of the section.
    pub fn section(&self) -> u32 {
        self.section
    }
}

/// Marks the entity that stands for a scene which was loaded by its name.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SceneRoot;

/// Makes an entity stand for another scene, which is placed where the entity is. The entity is that
/// scene's scene entity. Unity's `SubScene`.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subscene {
    /// The name of a scene [embedded](crate::SceneWriter::embed) in the outermost file or, failing
    /// that, the path of a baked scene from the folder of the file that has this entity.
    pub file: String,
    /// Whether it loads together with the section that has this entity.
    pub auto_load: bool,
}

impl Subscene {
    /// The subscene in `file`.
    pub fn new(file: impl Into<String>, auto_load: bool) -> Self {
        Self { file: file.into(), auto_load }
    }
}

/// The id of `T`, unless the store knows only a type of that name from a file, whose values are
/// still encoded and so cannot be read as a `T`.
pub(crate) fn find_bound<T: ComponentType>(store: &Store) -> Option<ComponentId> {
    store.find::<T>().filter(|&component| !store.info(component).is_loaded())
}

/// The entities of `store` that have a `T`, in the order in which queries visit them.
pub(crate) fn entities_with<T: ComponentType>(store: &Store) -> Vec<Entity> {
    let Some(component) = find_bound::<T>(store) else { return Vec::new() };
    let archetypes = store.occupied_archetypes().into_iter();
    let chunks = archetypes.filter(|found| found.contains(component)).flat_map(Archetype::chunks);
    chunks.flat_map(|&chunk| store.chunk(chunk).entities()).copied().collect()
}
