//! Components defined by the host, and its views of the modules' components.

use std::alloc::Layout;
use std::ffi::c_char;

use dotwork::ecs::RuntimeComponent;
use dotwork::storage::{Role, Shape};

use crate::boundary::error::{
    ApiError, DW_ERROR_NOT_FOUND, Result, at_most, dw_error, dw_status, known_flags,
};
use crate::boundary::pointers::{array, text};
use crate::boundary::values::dw_component;
use crate::state::handle::{ask_world, dw_world};
use crate::state::modules::Modules;
use crate::state::types::HostTypes;

/// The type of a field: one of the `DW_TYPE_` constants.
pub type dw_type = u32;

pub const DW_TYPE_BOOL: dw_type = 1;
pub const DW_TYPE_U8: dw_type = 2;
pub const DW_TYPE_U16: dw_type = 3;
pub const DW_TYPE_U32: dw_type = 4;
pub const DW_TYPE_U64: dw_type = 5;
pub const DW_TYPE_I8: dw_type = 6;
pub const DW_TYPE_I16: dw_type = 7;
pub const DW_TYPE_I32: dw_type = 8;
pub const DW_TYPE_I64: dw_type = 9;
pub const DW_TYPE_F32: dw_type = 10;
pub const DW_TYPE_F64: dw_type = 11;
/// A `dw_entity`. It is remapped when a scene loads or a prefab is instantiated.
pub const DW_TYPE_ENTITY: dw_type = 12;

/// A component flag: it can be switched off for one entity without moving that entity.
pub const DW_COMPONENT_ENABLEABLE: u32 = 1;
/// A component flag: each entity has a list of the struct that is described.
pub const DW_COMPONENT_BUFFER: u32 = 2;
/// A component flag: it outlives its entity's destruction, until it is removed.
pub const DW_COMPONENT_CLEANUP: u32 = 4;
/// A component flag: each entity's value has its own change stamps.
pub const DW_COMPONENT_TRACKED: u32 = 8;
/// A component flag: entities with an equal value share one copy, and are kept in chunks together.
/// A query can read it but not write it. It cannot hold an entity.
pub const DW_COMPONENT_SHARED: u32 = 16;
/// A component flag: there is one value for each chunk of storage, which starts as zero.
pub const DW_COMPONENT_CHUNK: u32 = 32;

/// The most bytes in a component, or in a buffer's element.
pub const DW_MAX_COMPONENT_SIZE: usize = 1048576;
/// The greatest alignment of a component.
pub const DW_MAX_ALIGNMENT: usize = 4096;
/// The most fields in a component.
pub const DW_MAX_FIELDS: usize = 1024;

/// One member of a component's struct.
#[repr(C)]
pub struct dw_field {
    /// Consecutive names with dots, such as `velocity.x` and `velocity.y`, make a nested struct.
    pub name: *const c_char,
    pub offset: usize,
    pub kind: dw_type,
    /// The length of an array, or 0 for a single value.
    pub count: u32,
}

/// Describes a C struct as a component. Bytes that no field covers are not saved or hashed.
#[repr(C)]
pub struct dw_component_desc {
    /// Its identity in scenes and saves. A Rust buffer of `T` is named `Buffer<T>`.
    pub name: *const c_char,
    /// A multiple of `alignment`. It is 0 for a tag.
    pub size: usize,
    /// A power of two. A tag may leave it 0.
    pub alignment: usize,
    pub fields: *const dw_field,
    pub field_count: usize,
    /// `DW_COMPONENT_` flags.
    pub flags: u32,
}

impl dw_field {
    fn shape(&self, name: &str) -> Result<Shape> {
        let single = match self.kind {
            DW_TYPE_BOOL => Shape::Bool,
            DW_TYPE_U8 => Shape::U8,
            DW_TYPE_U16 => Shape::U16,
            DW_TYPE_U32 => Shape::U32,
            DW_TYPE_U64 => Shape::U64,
            DW_TYPE_I8 => Shape::I8,
            DW_TYPE_I16 => Shape::I16,
            DW_TYPE_I32 => Shape::I32,
            DW_TYPE_I64 => Shape::I64,
            DW_TYPE_F32 => Shape::F32,
            DW_TYPE_F64 => Shape::F64,
            DW_TYPE_ENTITY => Shape::Entity,
            other => {
                let message = format!("field `{name}` has kind {other}, which is no `DW_TYPE_`");
                return Err(ApiError::argument(message));
            }
        };
        Ok(if self.count == 0 { single } else { Shape::Array(Box::new(single), self.count) })
    }
}

impl dw_component_desc {
    fn layout(&self, name: &str) -> Result<Layout> {
        let Self { size, alignment, .. } = *self;
        at_most(DW_MAX_COMPONENT_SIZE, size, "size")?;
        at_most(DW_MAX_ALIGNMENT, alignment, "alignment")?;
        let layout = Layout::from_size_align(size, alignment.max(usize::from(size == 0)));
        layout.ok().filter(|layout| *layout == layout.pad_to_align()).ok_or_else(|| {
            ApiError::argument(format_args!(
                "`{name}` cannot have size {size} and alignment {alignment}; use `sizeof` and `alignof`"
            ))
        })
    }

    /// Needs POINTERS.
    unsafe fn definition(&self) -> Result<RuntimeComponent> {
        let options: [(u32, fn(RuntimeComponent) -> RuntimeComponent); 6] = [
            (DW_COMPONENT_ENABLEABLE, RuntimeComponent::enableable),
            (DW_COMPONENT_BUFFER, RuntimeComponent::buffer),
            (DW_COMPONENT_CLEANUP, RuntimeComponent::cleanup),
            (DW_COMPONENT_TRACKED, RuntimeComponent::tracked),
            (DW_COMPONENT_SHARED, |definition| definition.role(Role::Shared)),
            (DW_COMPONENT_CHUNK, |definition| definition.role(Role::PerChunk)),
        ];
        known_flags(self.flags, options.iter().map(|(flag, _)| flag).sum())?;
        if self.flags & DW_COMPONENT_SHARED != 0 && self.flags & DW_COMPONENT_CHUNK != 0 {
            return Err(ApiError::argument("a value is either shared or per chunk, not both"));
        }
        at_most(DW_MAX_FIELDS, self.field_count, "field_count")?;
        // SAFETY: POINTERS.
        let (name, fields) =
            unsafe { (text(self.name, "name")?, array(self.fields, self.field_count, "fields")?) };
        let mut definition = RuntimeComponent::new(name, self.layout(name)?);
        for field in fields {
            // SAFETY: POINTERS.
            let name = unsafe { text(field.name, "fields[].name") }?;
            definition = definition.field(name, field.offset, field.shape(name)?);
        }
        let chosen = options.iter().filter(|(flag, _)| self.flags & flag != 0);
        Ok(chosen.fold(definition, |definition, (_, option)| option(definition)))
    }
}

/// Defines a component, before or after loading files that have it. Stored fields are matched by
/// name, and missing ones are zero. The same description gives the same component again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_component_define(
    world: dw_world,
    desc: *const dw_component_desc,
    component: *mut dw_component,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (component, "component"), error, |world| {
            let desc = desc.as_ref().ok_or_else(|| ApiError::null("desc"))?;
            HostTypes::define(world, desc.definition()?)
        })
    }
}

/// Defines a view: a struct that stands for some fields of a component of one of the world's modules,
/// such as `Rigidbody` or `Light`. `desc` has that component's name, and no flags. An array stands
/// for a vector, and an integer for an enum.
///
/// It is used like any component, except as a column. `dw_entity_add` gives the other fields their
/// defaults, and `dw_entity_set` leaves them alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_component_view(
    world: dw_world,
    desc: *const dw_component_desc,
    component: *mut dw_component,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (component, "component"), error, |world| {
            let desc = desc.as_ref().ok_or_else(|| ApiError::null("desc"))?;
            known_flags(desc.flags, 0)?;
            let host_type = desc.definition()?.into_info()?;
            let name = host_type.name();
            let id = Modules::viewable(world, name).ok_or_else(|| {
                let message = format!("none of this world's modules has a component `{name}`");
                ApiError::new(DW_ERROR_NOT_FOUND, message)
            })?;
            HostTypes::define_view(world, id, host_type)
        })
    }
}
