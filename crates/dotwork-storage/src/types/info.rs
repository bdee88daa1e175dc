//! The untyped description of a component type, through which the store handles its values (TYPES).
//!
//! `descriptor.rs`, `runtime.rs` and `loaded.rs` each build one kind. The fields are private, so a
//! program cannot make a description that is wrong.

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::ops::ValueOps;
use super::runtime::ScalarField;
use super::runtime_buffer::RuntimeElement;
use crate::{Encoded, Error, MigrationHook, Shape};

/// Where a type's values live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// One value for each entity.
    PerEntity,
    /// One value for all the entities that have an equal one.
    Shared,
    /// One value for each chunk.
    PerChunk,
}

/// Who defined a type, which decides how its values are held in memory.
#[derive(Clone, PartialEq)]
pub(super) enum TypeOrigin {
    Rust(TypeId),
    /// Values are initialized bytes, any of which are valid.
    Runtime(Vec<ScalarField>),
    /// Values are [`RuntimeBuffer`](crate::RuntimeBuffer)s.
    RuntimeBuffer(RuntimeElement),
    /// Named by a file and not yet by the program. Values are [`Encoded`].
    Loaded {
        default: Option<Encoded>,
    },
}

/// All that the store knows of a component type.
#[derive(Clone)]
pub struct TypeInfo {
    pub(super) name: Arc<str>,
    pub(super) former_names: &'static [&'static str],
    pub(super) origin: TypeOrigin,
    pub(super) role: Role,
    pub(super) layout: Layout,
    pub(super) nominal_size: u64,
    pub(super) enableable: bool,
    pub(super) tracked: bool,
    pub(super) cleanup: bool,
    pub(super) transient: bool,
    /// Whether it describes values that never enter a store, such as events.
    pub(super) detached: bool,
    /// Whether copies of an entity get the component.
    pub(crate) instantiated: bool,
    pub(super) shape: Option<Shape>,
    pub(super) migration_hook: Option<MigrationHook>,
    pub(super) attributes: Vec<Arc<dyn Any + Send + Sync + RefUnwindSafe>>,
    pub(crate) ops: ValueOps,
}

impl TypeInfo {
    /// A per-entity type with no abilities.
    pub(super) fn new(name: Arc<str>, origin: TypeOrigin, layout: Layout) -> Self {
        Self {
            name,
            former_names: &[],
            origin,
            role: Role::PerEntity,
            layout,
            nominal_size: layout.size() as u64,
            enableable: false,
            tracked: false,
            cleanup: false,
            transient: false,
            detached: false,
            instantiated: true,
            shape: None,
            migration_hook: None,
            attributes: Vec::new(),
            ops: ValueOps::default(),
        }
    }

    /// The type's identity in files, and what orders columns, hooks and the hash.
    #[inline]
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Names under which old files may have it.
    pub fn former_names(&self) -> &[&str] {
        self.former_names
    }

    /// Where its values live.
    #[inline]
    pub fn role(&self) -> Role {
        self.role
    }

    /// The size and alignment of a value in memory.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Its schema, unless it is opaque.
    #[inline]
    pub fn shape(&self) -> Option<&Shape> {
        self.shape.as_ref()
    }

    /// Whether it can be switched off per entity.
    #[inline]
    pub fn is_enableable(&self) -> bool {
        self.enableable
    }

    /// Whether each entity's value has its own change stamps.
    #[inline]
    pub fn is_tracked(&self) -> bool {
        self.tracked
    }

    /// Whether it outlives its entity's destruction.
    #[inline]
    pub fn is_cleanup(&self) -> bool {
        self.cleanup
    }

    /// Whether files and the world hash leave it out.
    #[inline]
    pub fn is_transient(&self) -> bool {
        self.transient
    }

    /// Whether its values can be copied.
    #[inline]
    pub fn is_cloneable(&self) -> bool {
        self.ops.clone.is_some()
    }

    /// Whether its values can refer to entities.
    #[inline]
    pub fn has_entities(&self) -> bool {
        self.ops.map_entities.is_some()
    }

    /// Whether it came from a file and the program has not used it yet.
    #[inline]
    pub fn is_loaded(&self) -> bool {
        matches!(self.origin, TypeOrigin::Loaded { .. })
    }

    /// Whether it was defined by a [`RuntimeComponent`](crate::RuntimeComponent), and is no buffer.
    #[inline]
    pub fn is_runtime(&self) -> bool {
        matches!(self.origin, TypeOrigin::Runtime(_))
    }

    /// The Rust type, if it is one.
    #[inline]
    pub fn rust_type(&self) -> Option<TypeId> {
        match self.origin {
            TypeOrigin::Rust(type_id) => Some(type_id),
            _ => None,
        }
    }

    /// The value of type `A` that [`Descriptor::with_attribute`](crate::Descriptor::with_attribute)
    /// attached to it. A type that is only loaded has none.
    pub fn attribute<A: Any>(&self) -> Option<&A> {
        self.attributes.iter().rev().find_map(|value| (&**value as &dyn Any).downcast_ref())
    }

    /// The function that rewrites the type's values from old files.
    #[doc(hidden)]
    pub fn migration_hook(&self) -> Option<MigrationHook> {
        self.migration_hook
    }

    /// Whether a value of this type can be used as a value of `other`. The two may come from
    /// different stores, and their names are not compared.
    pub fn is_same_type(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.origin == other.origin
                && self.role == other.role
                && (self.rust_type().is_some()
                    || self.layout == other.layout && self.shape == other.shape)
    }

    /// The size that decides how many rows fill a chunk: a Rust type's
    /// [`NominalLayout`](crate::NominalLayout), or what the host stated for a run-time type. A
    /// loaded type has the size that its file gives, so that a world's future does not depend on
    /// when the program first names the type.
    pub(crate) fn nominal_size(&self) -> u64 {
        self.nominal_size
    }

    pub(crate) fn renamed(&self, name: &str) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// Its schema, or the error that says it has none.
    pub fn require_shape(&self) -> Result<&Shape, Error> {
        self.shape().ok_or_else(|| Error::NoSchema { component: self.name.clone() })
    }

    pub(crate) fn bad_type(&self, reason: impl Into<Arc<str>>) -> Error {
        Error::BadType { component: self.name.clone(), reason: reason.into() }
    }

    pub(crate) fn bad_data(&self, cause: crate::DataError) -> Error {
        Error::BadData { component: self.name.clone(), cause }
    }

    /// Refuses abilities that contradict the role.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let problem = match self.role {
            _ if self.detached => "is not a component",
            Role::PerEntity => return Ok(()),
            _ if self.enableable => "is not per-entity, so it cannot be enableable",
            _ if self.tracked => "is not per-entity, so it cannot be tracked",
            Role::Shared if self.shape.is_none() => "is shared, so it needs a schema to compare by",
            Role::Shared if self.has_entities() => {
                "is shared, so it cannot hold an entity; put that in a per-entity component"
            }
            Role::PerChunk if self.ops.default.is_none() => "is per-chunk, so it needs a default",
            _ => return Ok(()),
        };
        Err(self.bad_type(problem))
    }
}

impl fmt::Debug for TypeInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("TypeInfo");
        out.field("name", &self.name).field("role", &self.role).field("layout", &self.layout);
        out.field("shape", &self.shape).finish_non_exhaustive()
    }
}
