//! The safe way to describe a Rust type to the store.
//!
//! The store calls a type's functions through raw pointers, so a wrong description would be
//! undefined behaviour. A [`Descriptor<T>`] cannot be wrong: it takes the layout from `T`, and each
//! method that adds a function requires the trait that provides it (TYPES).

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::mem;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::info::TypeOrigin;
use super::{Role, TypeInfo, ops};
use crate::{Data, MigrationHook, NominalLayout};

/// The name and abilities of the Rust type `T`. The derives build one; so can a hand-written
/// [`ComponentType`](crate::ComponentType) impl.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::storage::{ComponentType, Descriptor, TypeInfo, role};
///
/// struct Voice(std::sync::mpsc::Sender<f32>);
///
/// impl Component for Voice {}
/// impl ComponentType for Voice {
///     type Role = role::PerEntity;
///
///     fn descriptor() -> Descriptor<Self> {
///         Descriptor::new("Voice").transient()
///     }
/// }
/// assert!(TypeInfo::of::<Voice>().is_transient());
/// ```
#[derive(Debug)]
#[must_use]
pub struct Descriptor<T> {
    info: TypeInfo,
    of: PhantomData<fn(T) -> T>,
}

impl<T: Send + Sync + 'static> Descriptor<T> {
    /// Describes a type with no abilities yet: it is opaque, and cannot be copied.
    pub fn new(name: impl Into<Arc<str>>) -> Self {
        let origin = TypeOrigin::Rust(TypeId::of::<T>());
        let mut info = TypeInfo::new(name.into(), origin, Layout::new::<T>());
        info.nominal_size = NominalLayout::opaque::<T>().size();
        info.ops.drop = mem::needs_drop::<T>().then_some(ops::drop::<T>);
        Self { info, of: PhantomData }
    }

    /// Lets prefabs and snapshots copy it with `Clone`.
    pub fn with_clone(mut self) -> Self
    where
        T: Clone,
    {
        self.info.ops.clone = Some(ops::clone::<T>);
        self
    }

    /// Lets prefabs and snapshots copy values as bytes, with no step that could fail.
    pub fn with_copy(mut self) -> Self
    where
        T: Copy,
    {
        self.info.ops.is_copy = true;
        self.info.ops.clone = Some(ops::copy::<T>);
        self
    }

    /// Lets the store make default values, as a chunk component needs.
    pub fn with_default(mut self) -> Self
    where
        T: Default,
    {
        self.info.ops.default = Some(ops::default::<T>);
        self
    }

    /// Gives the type a schema, so that it can be saved, hashed and inspected. If it has no `Clone`
    /// and skips no field, it is also copied by encoding and decoding it.
    pub fn with_schema(mut self) -> Self
    where
        T: Data,
    {
        self.info.shape = Some(T::shape());
        self.info.nominal_size = T::nominal_layout().size();
        let table = &mut self.info.ops;
        table.encode = Some(ops::encode::<T>);
        table.decode = Some(ops::decode::<T>);
        table.map_entities = T::HAS_ENTITIES.then_some(ops::map_entities::<T>);
        if !T::SKIPS_FIELDS {
            table.clone.get_or_insert(ops::recode::<T>);
        }
        self
    }

    /// Sets the size that a value counts as in deciding how many rows fill a chunk. Call it after
    /// [`with_schema`](Self::with_schema), which also sets that size. Without either, a type that
    /// may hold a pointer counts as eight bytes.
    pub fn with_nominal_layout(mut self, layout: NominalLayout) -> Self {
        self.info.nominal_size = layout.size();
        self
    }

    /// Lets it be switched off per entity.
    pub fn enableable(mut self) -> Self {
        self.info.enableable = true;
        self
    }

    /// Makes it outlive its entity's destruction.
    pub fn cleanup(mut self) -> Self {
        self.info.cleanup = true;
        self
    }

    /// Leaves it out of files and the world hash.
    pub fn transient(mut self) -> Self {
        self.info.transient = true;
        self
    }

    /// Leaves it off copies of its entity. Files do not record this, so it is only for types that
    /// are registered before any load.
    pub fn not_instantiated(mut self) -> Self {
        self.info.instantiated = false;
        self
    }

    /// Attaches a value that any crate can find again by its type, through [`TypeInfo::attribute`].
    /// This is how a type tells tools and loaders about abilities that the store knows nothing of.
    pub fn with_attribute<A: Any + Send + Sync + RefUnwindSafe>(mut self, attribute: A) -> Self {
        self.info.attributes.push(Arc::new(attribute));
        self
    }

    /// Sets the names under which old files may have it.
    pub fn formerly(mut self, names: &'static [&'static str]) -> Self {
        self.info.former_names = names;
        self
    }

    /// Sets the function that rewrites the type's values from old files.
    pub fn migrated_by(mut self, hook: MigrationHook) -> Self {
        self.info.migration_hook = Some(hook);
        self
    }

    /// The untyped description, for [`Values`](crate::Values) that never enter a store, such as
    /// events. A store refuses to register it.
    #[doc(hidden)]
    pub fn into_detached_info(self) -> TypeInfo {
        TypeInfo { detached: true, ..self.info }
    }

    /// Typed access trusts the role, so it has to be that of `T`'s `ComponentType` impl (TYPES).
    pub(super) fn into_info(self, role: Role) -> TypeInfo {
        TypeInfo { role, ..self.info }
    }
}
