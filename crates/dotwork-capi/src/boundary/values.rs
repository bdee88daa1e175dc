//! The plain values that most calls take: entities, components and terms.

use std::ffi::c_void;
use std::mem::offset_of;

use dotwork::ecs::Entity;
use dotwork::transform::{LocalToWorld, LocalTransform, PostTransformMatrix};

/// A handle to an entity of one world. Two are the same if both fields are.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct dw_entity {
    pub index: u32,
    pub generation: u32,
}

impl dw_entity {
    pub(crate) fn unless_null(self) -> Option<Entity> {
        Some(Entity::from(self)).filter(|entity| !entity.is_null())
    }
}

impl From<dw_entity> for Entity {
    fn from(entity: dw_entity) -> Self {
        Self::from_bits(u64::from(entity.generation) << 32 | u64::from(entity.index))
    }
}

/// None is the null entity.
impl From<Option<Entity>> for dw_entity {
    fn from(entity: Option<Entity>) -> Self {
        entity.unwrap_or(Entity::NULL).into()
    }
}

impl From<Entity> for dw_entity {
    fn from(entity: Entity) -> Self {
        Self { index: entity.index(), generation: entity.generation() }
    }
}

/// A component's value, which need not be aligned. A tag has no bytes, and a buffer has any whole
/// number of elements.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_value {
    pub component: dw_component,
    pub data: *const c_void,
    /// In bytes.
    pub size: usize,
}

/// The most components that one call gives a new entity.
pub const DW_MAX_VALUES: usize = 1024;

/// Names a component type in one world. 0 is null. Worlds that define the same components in the
/// same order give them the same numbers.
pub type dw_component = u32;

/// A tag for templates. Queries skip them, and instances do not have the tag.
pub const DW_PREFAB: dw_component = 1;
/// A tag that hides an entity from queries.
pub const DW_DISABLED: dw_component = 2;
/// The tag on what is left of a destroyed entity that has cleanup components.
pub const DW_DESTROYED: dw_component = 3;
/// A `dw_local_transform`.
pub const DW_LOCAL_TRANSFORM: dw_component = 4;
/// A `dw_local_to_world`.
pub const DW_LOCAL_TO_WORLD: dw_component = 5;
/// A `dw_post_transform`.
pub const DW_POST_TRANSFORM: dw_component = 0x4000_0000;
/// The `dw_entity` of an entity's parent. Only `dw_entity_set_parent` changes it.
pub const DW_PARENT: dw_component = 0x4000_0001;

/// An entity's place relative to its parent. Space is left-handed, with Y up.
#[repr(C)]
pub struct dw_local_transform {
    pub position: [f32; 3],
    pub scale: f32,
    /// A unit quaternion: x, y, z, w.
    pub rotation: [f32; 4],
}

/// An entity's matrix in the world, column by column. Each frame renews it before `DW_GROUP_LATE`.
#[repr(C)]
pub struct dw_local_to_world {
    pub matrix: [f32; 16],
}

/// A matrix, column by column, that applies after `dw_local_transform` and that children inherit. It
/// holds a scale that differs by axis, or shear.
#[repr(C)]
pub struct dw_post_transform {
    pub matrix: [f32; 16],
}

const _: () = {
    assert!(size_of::<dw_post_transform>() == size_of::<PostTransformMatrix>());
    assert!(size_of::<dw_local_to_world>() == size_of::<LocalToWorld>());
    assert!(size_of::<dw_local_transform>() == size_of::<LocalTransform>());
    assert!(offset_of!(dw_local_transform, scale) == offset_of!(LocalTransform, scale));
    assert!(offset_of!(dw_local_transform, rotation) == offset_of!(LocalTransform, rotation));
};

/// What a query asks of one component: one of the `DW_TERM_` constants.
pub type dw_term_kind = u32;

/// One part of a query.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct dw_term {
    pub component: dw_component,
    pub kind: dw_term_kind,
}
