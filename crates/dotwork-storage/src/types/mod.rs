//! Component types: the traits that Rust types implement, and the untyped description under them.
//!
//! The store is not generic. It knows a type only as a [`TypeInfo`]: a name, a layout, a shape and
//! some function pointers. That is why a type from a script or a file is stored just like a Rust
//! one.
//!
//! | Module | Job |
//! |---|---|
//! | `info`, `ops` | The description, and its functions that drop, copy and encode values |
//! | `descriptor`, `probe` | Describe a Rust type |
//! | `runtime`, `runtime_buffer` | Describe a type that is defined while the program runs |
//! | `loaded` | Describes a type that only a file has named so far |
//! | `registry`, `block_map` | A store's types, and where each one's blocks are |
//! | `column_cache` | The same blocks, listed by chunk |
//! | `values` | Values of any described type, outside a chunk |

mod block_map;
mod column_cache;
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

pub use block_map::Blocks;
pub use descriptor::Descriptor;
pub use info::{Role, TypeInfo};
pub use loaded::TypeRecord;
pub(crate) use registry::{ComponentRegistry, ComponentTable};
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
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Health { points: u32 }
///
/// #[derive(Component)]
/// struct Poisoned;
///
/// let mut world = World::new();
/// let hero = world.spawn((Health { points: 100 }, Poisoned));
/// world.query_filtered::<&mut Health, With<Poisoned>>().for_each(|health| health.points -= 5);
/// assert_eq!(world.get::<Health>(hero).unwrap().points, 95);
/// ```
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
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component, PartialEq)]
/// #[component(shared)]
/// struct Team(u8);
///
/// let mut world = World::new();
/// for team in [1, 2, 1] {
///     let soldier = world.spawn(());
///     world.set_shared(soldier, Team(team)).unwrap();
/// }
/// assert_eq!(world.query::<Entity>().with_shared(&Team(1)).count(), 2);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shared component",
    note = "add `#[derive(Component)]` and `#[component(shared)]` to the type"
)]
pub trait SharedComponent: ComponentType<Role = role::Shared> {}

/// A type with one value per chunk, which starts as the default. Derive it with
/// `#[component(chunk)]`.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component, Default)]
/// #[component(chunk)]
/// struct Visible(bool);
///
/// let mut world = World::new();
/// let rocks = world.spawn_batch([(); 3]);
/// world.add_chunk_component_all::<Visible>(&rocks);
///
/// world.get_mut::<Visible>(rocks[0]).unwrap().0 = true;
/// assert!(world.get::<Visible>(rocks[2]).unwrap().0); // They are in one chunk.
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a chunk component",
    note = "add `#[derive(Component, Default)]` and `#[component(chunk)]` to the type"
)]
pub trait ChunkComponent: ComponentType<Role = role::PerChunk> + Default {}

/// A component that can be switched off for one entity without a structural change.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// #[component(enableable)]
/// struct Shield;
///
/// let mut world = World::new();
/// let ship = world.spawn(Shield);
/// world.set_enabled::<Shield>(ship, false).unwrap();
/// assert_eq!(world.query::<&Shield>().count(), 0);
/// ```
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
