//! The safe way to describe a Rust type: each ability is granted by the trait that provides it, so
//! a description cannot be wrong about its type (TYPES).

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::mem;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::info::Origin;
use super::{Role, TypeInfo, ops};
use crate::{Data, MigrationHook, NominalLayout};

/// The name and abilities of the Rust type `T`. The derives build one; so can a hand-written
/// [`ComponentType`](crate::ComponentType) impl.
#[derive(Debug)]
#[must_use]
pub struct Descriptor<T> {
    info: TypeInfo,
    of: PhantomData<fn(T) -> T>,
}

impl<T: Send + Sync + 'static> Descriptor<T> {
    /// An opaque type that cannot be copied.
    pub fn new(name: impl Into<Arc<str>>) -> Self {
        let origin = Origin::Rust(TypeId::of::<T>());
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

    /// Gives it a schema. That is also how it is copied if it has no `Clone` and skips no field.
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

    /// Sets the size that it counts as when chunks are cut, in place of its schema's. Without either,
    /// a type that may hold a pointer counts as one.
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

    /// Sets what rewrites its values from old files.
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
