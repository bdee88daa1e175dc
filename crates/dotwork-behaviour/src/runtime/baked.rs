//! Game objects as a baked scene holds them: ordinary components, which streaming, instantiation and
//! live editing treat like any others.

use std::sync::Arc;

use dotwork_ecs::{Blob, BufferElement, Component, ComponentType, Data, Entity};
use dotwork_storage::{Descriptor, role};

use crate::tokens::Token;

/// On each baked entity that is to become a game object.
#[derive(Component, Clone, Default, PartialEq)]
#[component(name = "dotwork:BakedGameObject")]
pub(crate) struct BakedGameObject {
    /// The name of an object of a prefab. Those of a scene have `None` here, and a `Name`.
    pub name_in_prefab: Option<Arc<str>>,
    pub is_active_self: bool,
    /// Whether its ancestors were active too. Some of those may have no entity.
    pub is_active: bool,
}

/// The same for the other objects of a prefab that a behaviour names. A copy that `GameObject` makes
/// gets its name and flag from this. One that a system makes stays a plain entity, and pays nothing.
#[derive(Data, Clone)]
pub(crate) struct TemplatePart(pub BakedGameObject);

impl ComponentType for TemplatePart {
    type Role = role::PerEntity;

    fn descriptor() -> Descriptor<Self> {
        Descriptor::new("dotwork:TemplatePart").with_clone().with_schema().not_instantiated()
    }
}

impl Component for TemplatePart {}

/// One behaviour of such an object, in the order of the scene.
#[derive(BufferElement, Clone, PartialEq)]
#[buffer(name = "dotwork:BakedBehaviour", inline = 1)]
pub(crate) struct BakedBehaviour {
    pub type_name: Arc<str>,
    /// Its place among the object's behaviours of that type.
    pub index: u32,
    pub is_enabled: bool,
    /// Its fields by name. Each reference in them is an index into `targets`.
    pub fields: Blob<Vec<Token>>,
    /// These are kept outside the blob so that loading and instantiating remap them.
    pub targets: Vec<Entity>,
    pub prefabs: Vec<BakedPrefab>,
}

/// The template for a file that one of a behaviour's prefab fields names.
#[derive(Data, Clone, PartialEq)]
pub(crate) struct BakedPrefab {
    pub file: Arc<str>,
    pub root: Entity,
}

/// What the game object was made from, for comparing after a live edit. A baked object that lacks
/// this has yet to be woken.
#[derive(Component, Clone, Default)]
#[component(name = "dotwork:UnpackedGameObject")]
pub(crate) struct Unpacked {
    pub object: BakedGameObject,
    /// Each with the serial number of the behaviour that it became, unless it could not be read.
    pub behaviours: Vec<(BakedBehaviour, Option<u32>)>,
}

/// On an object whose baked components have been changed since it was unpacked.
#[derive(Component, Clone, Copy)]
#[component(name = "dotwork:EditedGameObject")]
pub(crate) struct Edited;
