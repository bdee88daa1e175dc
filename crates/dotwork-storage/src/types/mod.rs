//! Component types: the traits that Rust types implement, and the untyped description under them.

mod block_map;
mod descriptor;
mod info;
mod loaded;
pub(crate) mod ops;
pub(crate) mod probe;
mod registry;
mod runtime;
mod runtime_buffer;
mod values;

use std::any::TypeId;

pub(crate) use block_map::BlockMap;
pub use block_map::Blocks;
pub use descriptor::Descriptor;
pub use info::{Role, TypeInfo};
pub use loaded::TypeRecord;
pub(crate) use registry::{Registry, Table};
pub use runtime::RuntimeComponent;
pub use runtime_buffer::RuntimeBuffer;
pub use values::Values;

/// Names a component type within one world. Ids are given on first use, so they differ between
/// worlds and between runs; only names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(pub(crate) u32);

impl ComponentId {
    /// Counts up from zero in the order of registration.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Any type that can be part of an archetype: a [`Component`], a [`SharedComponent`] or a
/// [`ChunkComponent`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "add `#[derive(Component)]` to the type"
)]
pub trait ComponentType: Send + Sync + Sized + 'static {
    /// Where its values live.
    type Role: role::Marker;

    /// Whether `&mut` access is refused when the program is built, because the type's own crate
    /// keeps it consistent with other data.
    const READ_ONLY: bool = false;

    /// Whether each entity's value has its own change stamps. Only a per-entity type can.
    const TRACKED: bool = false;

    /// Whether a write to one entity's value leaves a hint of its row, so that what is derived from
    /// the type can follow scattered writes cheaply. The transform types do. Loops are not affected.
    #[doc(hidden)]
    const HINTED: bool = false;

    /// The type's name and abilities.
    fn descriptor() -> Descriptor<Self>;
}

/// A type with one value per entity, as Unity's `IComponentData`. Derive it.
///
/// A type with no fields is a tag, and takes no bytes. The derive's options, in `#[component(..)]`:
///
/// | Option | Effect |
/// |---|---|
/// | `enableable` | It can be switched off without a structural change. |
/// | `cleanup` | It outlives its entity's destruction, and is not instantiated. |
/// | `tracked` | It has change stamps for each entity, which `Added`, `Written` and `Mut` need. |
/// | `shared` | It is a [`SharedComponent`] instead. |
/// | `chunk` | It is a [`ChunkComponent`] instead. |
/// | `opaque` | It has no schema: any fields will do, but it cannot be saved or inspected. |
/// | `transient` | Baked scenes, saves and the world hash leave it out. |
/// | `read_only` | Programs cannot ask for `&mut` access. |
/// | `name = ".."` | Its name in files, which is otherwise the type's name without its path. |
/// | `former_name = ".."` | A name under which old files may have it. |
/// | `migrate = path` | A [`MigrationHook`](crate::MigrationHook) for values in old files. |
/// | `describe = path` | A function from and to its [`Descriptor`], as for attaching attributes. |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a per-entity component",
    label = "not a per-entity component",
    note = "add `#[derive(Component)]` to the type; a buffer is named as `Buffer<Element>`, a \
            shared component as `Shared<T>` and a chunk component as `ChunkRef<T>`"
)]
pub trait Component: ComponentType<Role = role::PerEntity> {}

/// A type whose equal values are stored once, and whose different values keep entities in different
/// chunks. Derive it with `#[component(shared)]`.
///
/// Two values are equal when all their fields have the same bits. They cannot hold entities.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shared component",
    note = "add `#[derive(Component)]` and `#[component(shared)]` to the type"
)]
pub trait SharedComponent: ComponentType<Role = role::Shared> {}

/// A type with one value per chunk, which starts as the default. Derive it with
/// `#[component(chunk)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a chunk component",
    note = "add `#[derive(Component, Default)]` and `#[component(chunk)]` to the type"
)]
pub trait ChunkComponent: ComponentType<Role = role::PerChunk> + Default {}

/// A component that can be switched off for one entity without a structural change.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be enabled or disabled",
    note = "add `#[component(enableable)]` to the type, or `#[buffer(enableable)]` to the element"
)]
pub trait Enableable: Component {}

/// The types that stand for each [`Role`] in [`ComponentType::Role`].
pub mod role {
    use super::Role;

    mod sealed {
        pub trait Sealed {
            const ROLE: super::Role;
        }
    }

    /// One of the three types in this module.
    pub trait Marker: sealed::Sealed {}

    /// The role of `T`.
    pub const fn of<T: super::ComponentType>() -> Role {
        <T::Role as sealed::Sealed>::ROLE
    }

    macro_rules! markers {
        ($($name:ident),*) => {$(
            #[doc = concat!("See [`Role::", stringify!($name), "`].")]
            #[derive(Debug)]
            pub enum $name {}

            impl sealed::Sealed for $name {
                const ROLE: Role = Role::$name;
            }

            impl Marker for $name {}
        )*};
    }

    markers!(PerEntity, Shared, PerChunk);
}

impl TypeInfo {
    /// The description that a store has for `T` once it is registered under its own name.
    pub fn of<T: ComponentType>() -> Self {
        Self { tracked: T::TRACKED, ..T::descriptor().into_info(role::of::<T>()) }
    }
}

/// A Rust component type as a value, from which any world can find or register it.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct TypeKey {
    pub(crate) type_id: TypeId,
    describe: fn() -> TypeInfo,
}

impl TypeKey {
    /// The key of `T`.
    #[inline]
    pub fn of<T: ComponentType>() -> Self {
        Self { type_id: TypeId::of::<T>(), describe: TypeInfo::of::<T> }
    }

    /// Builds the type's description.
    pub fn describe(self) -> TypeInfo {
        (self.describe)()
    }
}
