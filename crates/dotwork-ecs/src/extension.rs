//! Tools for a crate whose component types must stay consistent with each other, as a parent's list
//! of children must with each child's `Parent`.
//!
//! [`Owned`] lets the crate write a component that everyone else can only read. [`LoadRules`] lets
//! it check and prepare for such components when they come from a file.

use dotwork_storage::{ColdSort, Component, Entity, Error, Store};

use crate::{BoxError, World};

/// A `read_only` component that can be written by whoever holds its key.
///
/// ```
/// mod bank {
///     use dotwork::ecs::{Error, Owned};
///     use dotwork::prelude::*;
///
///     #[derive(Component, Default)]
///     #[component(read_only)]
///     pub struct Balance(pub u32);
///
///     /// Only this module can make one.
///     pub struct Key(());
///
///     impl Owned for Balance {
///         type Key = Key;
///     }
///
///     pub fn deposit(world: &mut World, account: Entity, amount: u32) -> Result<(), Error> {
///         world.get_owned_mut::<Balance>(account, Key(()))?.0 += amount;
///         Ok(())
///     }
/// }
///
/// let mut world = dotwork::ecs::World::new();
/// let account = world.spawn(bank::Balance::default());
/// bank::deposit(&mut world, account, 5).unwrap();
/// assert_eq!(world.get::<bank::Balance>(account).unwrap().0, 5);
/// ```
pub trait Owned: Component {
    /// A type whose values only the owner can make.
    type Key;
}

impl World {
    /// As [`get_mut`](Self::get_mut), for the owner of a `read_only` type. See [`Owned`].
    #[inline]
    pub fn get_owned_mut<T: Owned>(&mut self, entity: Entity, _: T::Key) -> Result<&mut T, Error> {
        self.core.store_mut().get_mut(entity)
    }
}

/// An [attribute](dotwork_storage::Descriptor::with_attribute) that tells whoever reads and writes
/// scenes and saves how to treat a component type. It applies where the type is known when the file
/// is read, so a program should [register](World::register) the type first.
///
/// ```
/// use dotwork::ecs::{ComponentType, LoadRules};
/// use dotwork::prelude::*;
/// use dotwork::storage::{Descriptor, role};
///
/// struct King;
///
/// impl ComponentType for King {
///     type Role = role::PerEntity;
///
///     fn descriptor() -> Descriptor<Self> {
///         Descriptor::new("King").with_attribute(LoadRules::new().checked_by(|store| {
///             let kings = store.entities().filter(|&entity| store.get::<King>(entity).is_ok());
///             if kings.count() > 1 { Err("it has two kings".into()) } else { Ok(()) }
///         }))
///     }
/// }
/// impl Component for King {}
///
/// let mut world = World::new();
/// world.spawn_batch([King, King]);
/// assert!(LoadRules::check_all(world.store_mut()).is_err());
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct LoadRules {
    check: Option<fn(&mut Store) -> Result<(), BoxError>>,
    prepare: Option<fn(&mut World)>,
    is_reverse_list: bool,
}

impl LoadRules {
    /// No special treatment.
    pub fn new() -> Self {
        Self::default()
    }

    /// Has `check` look at a file's entities, in a store of their own, before any enters a world. An
    /// error refuses the file as damaged. This may happen on another thread.
    pub fn checked_by(self, check: fn(&mut Store) -> Result<(), BoxError>) -> Self {
        Self { check: Some(check), ..self }
    }

    /// Has `prepare` called on a world each time, just before a file's entities enter it.
    pub fn prepared_by(self, prepare: fn(&mut World)) -> Self {
        Self { prepare: Some(prepare), ..self }
    }

    /// Says that a value of the type only lists the entities that refer to its own entity, as a
    /// list of children does, and that hooks add each of those to the list when it arrives. A scene
    /// can then leave out the entries that are in other sections, without a warning.
    pub fn as_reverse_list(self) -> Self {
        Self { is_reverse_list: true, ..self }
    }

    /// See [`as_reverse_list`](Self::as_reverse_list).
    pub fn is_reverse_list(&self) -> bool {
        self.is_reverse_list
    }

    /// For a loader: runs the checks of the types in `store`, in the order of their names.
    pub fn check_all(store: &mut Store) -> Result<(), BoxError> {
        let mut checks: Vec<_> = Self::of(store).iter().filter_map(|rules| rules.check).collect();
        // Two types that belong together usually share a check, which need not run twice.
        checks.dedup_by(|a, b| std::ptr::fn_addr_eq(*a, *b));
        checks.into_iter().try_for_each(|check| check(store))
    }

    /// For a loader: prepares `world` for the types in `arriving`, or for its own if that is `None`.
    pub fn prepare_all(world: &mut World, arriving: Option<&Store>) {
        let rules = Self::of(arriving.unwrap_or(world.store()));
        rules.iter().filter_map(|rules| rules.prepare).for_each(|prepare| prepare(world));
        world.set_up_new_types();
    }

    fn of(store: &Store) -> Vec<Self> {
        let types = store.types().map(|(_, info)| info);
        let mut rules: Vec<(&str, Self)> =
            types.filter_map(|info| Some((&**info.name(), *info.attribute::<Self>()?))).collect();
        rules.cold_sort_by_key(|&(name, _)| name);
        rules.into_iter().map(|(_, rules)| rules).collect()
    }
}
