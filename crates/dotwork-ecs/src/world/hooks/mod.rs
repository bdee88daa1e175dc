//! Callbacks around structural changes.
//!
//! | Module | Job |
//! |---|---|
//! | `context` | What a hook can do |
//! | `table` | Which changes concern which hooks |
//! | `plan` | Which callbacks each of those calls |
//! | `run` | Calls the hooks before and after a change |
//! | `reactions` | Carries out what they asked for |
//! | `notices` | Has observers wait for repairs |
//! | `untyped` | Hooks by component id |
//! | `guard` | Lets a callback refuse a destruction |
//!
//! A hook cannot make a structural change itself, so no operation is ever re-entered. What it asks
//! for waits in a queue until the operation is done, which also keeps long chains off the stack.

mod context;
mod guard;
mod notices;
mod plan;
mod reactions;
mod run;
mod table;
mod untyped;

use std::sync::Arc;

pub use context::HookContext;
use dotwork_storage::{ComponentType, Entity, TypeKey};
pub use guard::Destruction;
pub(crate) use reactions::FirstPanic;
use reactions::Reactions;
pub(super) use run::Changing;
use table::{Callback, HookTable, Moments, Subject};

use super::World;
use crate::observer::{ObserverSlot, Observers};

/// A world's hooks, and the work that they have left to be done.
#[derive(Default)]
pub(crate) struct Hooks {
    table: HookTable,
    reactions: Reactions,
    pub observers: Observers,
}

/// When a hook is called. See [`World::add_hook`] for an example.
///
/// Only structural calls count, such as `spawn`, `add`, `set_shared` and `remove`. A write through
/// `&mut T` runs no hook, and neither does restoring a save or a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HookMoment {
    /// After an entity has gained the type.
    Add,
    /// After an entity has been given a value, whether or not it had one.
    Set,
    /// Before a value is overwritten. The hook reads the old one.
    Replace,
    /// Before an entity loses the type.
    Remove,
}

impl HookMoment {
    fn bit_and_method(self) -> (Moments, &'static str) {
        match self {
            Self::Add => (Moments::ADD, "on_add"),
            Self::Set => (Moments::SET, "on_set"),
            Self::Replace => (Moments::REPLACE, "on_replace"),
            Self::Remove => (Moments::REMOVE, "on_remove"),
        }
    }
}

/// Names a hook or a guard within its world, for [`World::remove_hook`], which has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HookId(u64);

/// An [attribute](dotwork_storage::Descriptor::with_attribute) with which a component type brings
/// its own hooks, so that no program can forget to add them.
///
/// Each world calls the function once: in [`World::register`], when a system that names the type is
/// added, or else in the first structural change or frame that follows the type's first use. Some
/// entities may have the type by then, such as those from a file.
///
/// ```
/// # extern crate dotwork_ecs as dotwork;
/// use dotwork_ecs::{Component, ComponentType, Setup, World};
/// use dotwork_storage::{Descriptor, role};
///
/// struct Lamp;
/// struct LampCount(usize);
///
/// impl ComponentType for Lamp {
///     type Role = role::PerEntity;
///
///     fn descriptor() -> Descriptor<Self> {
///         Descriptor::new("Lamp").with_attribute(Setup(|world| {
///             world.insert_resource(LampCount(0));
///             world.on_add::<Lamp>(|world, _| world.resource_mut::<LampCount>().0 += 1);
///         }))
///     }
/// }
/// impl Component for Lamp {}
///
/// let mut world = World::new();
/// world.spawn(Lamp);
/// assert_eq!(world.resource::<LampCount>().0, 1);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Setup(pub fn(&mut World));

impl World {
    /// Calls `hook` at the given moment in the life of each entity's `T`. Changes that do not involve
    /// a `T` cost what they did without it.
    ///
    /// Within one change, hooks run entity by entity. An entity's hooks run in the order of their
    /// types' names, `Add` before `Set`, and otherwise in the order added. Their commands are played
    /// last.
    ///
    /// If a hook panics before a change, the change is not made and the commands recorded for it are
    /// dropped. After a change, the panic is held until the other hooks and their commands have run.
    ///
    /// ```
    /// # extern crate dotwork_ecs as dotwork;
    /// use dotwork_ecs::{Component, HookMoment, World};
    ///
    /// #[derive(Component)]
    /// struct Weight(u32);
    /// struct Total(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Total(0));
    /// world.add_hook::<Weight>(HookMoment::Set, |world, entity| {
    ///     world.resource_mut::<Total>().0 += world.get::<Weight>(entity).unwrap().0;
    /// });
    /// for moment in [HookMoment::Replace, HookMoment::Remove] {
    ///     world.add_hook::<Weight>(moment, |world, entity| {
    ///         world.resource_mut::<Total>().0 -= world.get::<Weight>(entity).unwrap().0;
    ///     });
    /// }
    /// let barrel = world.spawn(Weight(5));
    /// world.add(barrel, Weight(8)).unwrap();
    /// assert_eq!(world.resource::<Total>().0, 8);
    /// ```
    pub fn add_hook<T: ComponentType>(
        &mut self,
        moment: HookMoment,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) -> HookId {
        let (moment, method) = moment.bit_and_method();
        self.add_callback::<T>(moment, method, Callback::Hook(Some(Box::new(hook))))
    }

    /// Calls `hook` after an entity has gained a `T`, in any way. Overwriting a value is not gaining
    /// it. This is short for [`add_hook`](Self::add_hook), which describes the order.
    pub fn on_add<T: ComponentType>(
        &mut self,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) {
        self.add_hook::<T>(HookMoment::Add, hook);
    }

    /// Calls `hook` after an entity has gained a `T`, and after its `T` has been overwritten.
    pub fn on_set<T: ComponentType>(
        &mut self,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) {
        self.add_hook::<T>(HookMoment::Set, hook);
    }

    /// Calls `hook` before [`add`](Self::add) or the like overwrites an entity's `T`.
    pub fn on_replace<T: ComponentType>(
        &mut self,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) {
        self.add_hook::<T>(HookMoment::Replace, hook);
    }

    /// Calls `hook` before an entity loses its `T`: by removal, by destruction, by a move to another
    /// world, or when the world is cleared or dropped. In the last case its commands are discarded.
    pub fn on_remove<T: ComponentType>(
        &mut self,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) {
        self.add_hook::<T>(HookMoment::Remove, hook);
    }

    /// Removes a hook or a guard, and gives whether the world had it.
    ///
    /// ```
    /// # extern crate dotwork_ecs as dotwork;
    /// use dotwork_ecs::{Disabled, HookMoment, World};
    ///
    /// let mut world = World::new();
    /// let hook = world.add_hook::<Disabled>(HookMoment::Add, |_, _| panic!("never called"));
    /// assert!(world.remove_hook(hook));
    /// world.spawn(Disabled);
    /// ```
    pub fn remove_hook(&mut self, hook: HookId) -> bool {
        self.hooks.table.remove(hook).is_some()
    }

    pub(crate) fn observe_component<T: ComponentType>(
        &mut self,
        moment: HookMoment,
        observer: ObserverSlot,
    ) -> HookId {
        let (moment, method) = moment.bit_and_method();
        self.add_callback::<T>(moment, method, Callback::Observer(observer))
    }

    fn add_callback<T: ComponentType>(
        &mut self,
        moment: Moments,
        method: &str,
        callback: Callback,
    ) -> HookId {
        let component = self.core.store_mut().register::<T>();
        let name: Arc<str> = format!("{method}<{}>", self.store().info(component).name()).into();
        self.hooks.table.add(Subject::Rust(TypeKey::of::<T>()), component, moment, name, callback)
    }

    /// Stops this world from calling any further [`Setup`]. It is for a world that only holds data on
    /// its way elsewhere, as a baking world does.
    pub fn ignore_setups(&mut self) {
        self.hooks.table.ignores_setups = true;
    }

    /// Calls the [`Setup`] of each type that has come into use since the last time.
    #[inline]
    pub(crate) fn set_up_new_types(&mut self) {
        if !self.hooks.table.knows_every_type(self.core.store()) {
            self.refresh_hooks();
        }
    }

    /// Brings the table up to date. A setup may make structural changes of its own.
    #[inline(never)]
    pub(super) fn refresh_hooks(&mut self) {
        loop {
            let is_afresh = !self.hooks.table.describes(self.core.store());
            self.hooks.table.update(self.core.store_mut());
            if is_afresh {
                // Binding can register types, which must not happen in the middle of a plan.
                self.bind_observers();
                continue;
            }
            let Some(Setup(set_up)) = self.hooks.table.next_setup() else { return };
            set_up(self);
        }
    }
}
