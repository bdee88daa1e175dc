//! Hooks: callbacks that run just before or after a structural change to one component type. Unity
//! has no counterpart.
//!
//! A hook cannot make a structural change itself, so no operation on the store is ever re-entered.
//! It can only ask for later work, a *reaction*, which waits in a queue until the operation is
//! done. The queue also keeps a long chain of reactions off the stack. One change goes through
//! these steps:
//!
//! 1. If it destroys entities, *guards* may refuse.
//! 2. The hooks and observers of what is about to be lost or overwritten run.
//! 3. The store makes the change.
//! 4. The hooks of what was gained or set run.
//! 5. *Repairs* run. Those are reactions that put related components back in agreement.
//! 6. The observers of what was gained or set run. An observer is a system that runs like a hook.
//! 7. The commands that all those callbacks recorded are played.
//!
//! | Module | Job |
//! |---|---|
//! | `context` | What a hook can do |
//! | `table` | The hooks, indexed by the changes that concern them |
//! | `plan` | The cached list of callbacks for one kind of change to one archetype |
//! | `guard` | Step 1 |
//! | `run` | Steps 2 to 4 |
//! | `reactions`, `notices` | Steps 5 to 7, and the observers' calls that wait for step 6 |
//! | `untyped` | Hooks by component id |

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
use reactions::ReactionQueues;
pub(super) use run::ChangingEntity;
use table::{HookCallback, HookTable, HookedType, MomentSet};

use super::World;
use crate::observer::{ObserverSlot, Observers};

/// A world's hooks, and the work that they have left to be done.
#[derive(Default)]
pub(crate) struct Hooks {
    table: HookTable,
    reactions: ReactionQueues,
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
    /// This moment as a set, and the name of the method that adds a hook for it.
    fn bit_and_method(self) -> (MomentSet, &'static str) {
        match self {
            Self::Add => (MomentSet::ADD, "on_add"),
            Self::Set => (MomentSet::SET, "on_set"),
            Self::Replace => (MomentSet::REPLACE, "on_replace"),
            Self::Remove => (MomentSet::REMOVE, "on_remove"),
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
/// use dotwork::ecs::{ComponentType, Setup};
/// use dotwork::prelude::*;
/// use dotwork::storage::{Descriptor, role};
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
    /// use dotwork::ecs::HookMoment;
    /// use dotwork::prelude::*;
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
        self.add_callback::<T>(moment, method, HookCallback::Hook(Some(Box::new(hook))))
    }

    /// Calls `hook` after an entity has gained a `T`, in any way. Overwriting a value is not gaining
    /// it. This is short for [`add_hook`](Self::add_hook), which describes the order.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Enemy;
    ///
    /// struct EnemiesSeen(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(EnemiesSeen(0));
    /// world.on_add::<Enemy>(|world, _| world.resource_mut::<EnemiesSeen>().0 += 1);
    /// world.spawn_batch([Enemy, Enemy]);
    /// assert_eq!(world.resource::<EnemiesSeen>().0, 2);
    /// ```
    pub fn on_add<T: ComponentType>(
        &mut self,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) {
        self.add_hook::<T>(HookMoment::Add, hook);
    }

    /// Calls `hook` after an entity has gained a `T`, and after its `T` has been overwritten.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// world.on_set::<Health>(|world, unit| {
    ///     let health = world.get_mut::<Health>(unit).unwrap();
    ///     health.0 = health.0.min(100);
    /// });
    /// let hero = world.spawn(Health(80));
    /// world.add(hero, Health(250))?;
    /// assert_eq!(world.get::<Health>(hero)?.0, 100);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn on_set<T: ComponentType>(
        &mut self,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) {
        self.add_hook::<T>(HookMoment::Set, hook);
    }

    /// Calls `hook` before [`add`](Self::add) or the like overwrites an entity's `T`.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Wielding(Entity);
    ///
    /// let mut world = World::new();
    /// world.on_replace::<Wielding>(|world, hero| {
    ///     let old_weapon = world.get::<Wielding>(hero).unwrap().0;
    ///     world.commands().destroy(old_weapon);
    /// });
    /// let [stick, sword] = [(); 2].map(|()| world.spawn(()));
    /// let hero = world.spawn(Wielding(stick));
    /// world.add(hero, Wielding(sword))?;
    /// assert!(!world.contains(stick));
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn on_replace<T: ComponentType>(
        &mut self,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) {
        self.add_hook::<T>(HookMoment::Replace, hook);
    }

    /// Calls `hook` before an entity loses its `T`: by removal, by destruction, by a move to another
    /// world, or when the world is cleared or dropped. In the last case its commands are discarded.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Barrel;
    ///
    /// #[derive(Component)]
    /// struct Debris;
    ///
    /// let mut world = World::new();
    /// world.on_remove::<Barrel>(|world, _| _ = world.commands().spawn(Debris));
    /// let barrel = world.spawn(Barrel);
    /// world.destroy(barrel);
    /// assert_eq!(world.query::<&Debris>().count(), 1);
    /// ```
    pub fn on_remove<T: ComponentType>(
        &mut self,
        hook: impl Fn(&mut HookContext<'_>, Entity) + Send + Sync + 'static,
    ) {
        self.add_hook::<T>(HookMoment::Remove, hook);
    }

    /// Removes a hook or a guard. Returns whether the world had it.
    ///
    /// ```
    /// use dotwork::ecs::HookMoment;
    /// use dotwork::prelude::*;
    ///
    /// let mut world = World::new();
    /// let hook = world.add_hook::<Disabled>(HookMoment::Add, |_, _| panic!("never called"));
    /// assert!(world.remove_hook(hook));
    /// world.spawn(Disabled);
    /// ```
    pub fn remove_hook(&mut self, hook: HookId) -> bool {
        self.hooks.table.remove(hook).is_some()
    }

    /// Enters an observer in the hook table, so that changes find it as they find a hook.
    pub(crate) fn observe_component<T: ComponentType>(
        &mut self,
        moment: HookMoment,
        observer: ObserverSlot,
    ) -> HookId {
        let (moment, method) = moment.bit_and_method();
        self.add_callback::<T>(moment, method, HookCallback::Observer(observer))
    }

    fn add_callback<T: ComponentType>(
        &mut self,
        moment: MomentSet,
        method: &str,
        callback: HookCallback,
    ) -> HookId {
        let component = self.core.store_mut().register::<T>();
        let name: Arc<str> = format!("{method}<{}>", self.store().info(component).name()).into();
        self.hooks.table.add(
            HookedType::Rust(TypeKey::of::<T>()),
            component,
            moment,
            name,
            callback,
        )
    }

    /// Stops this world from calling any further [`Setup`], so that types do not add their hooks to
    /// it. A game's own world should never need this. It is for one that only holds entities on
    /// their way to a file or to another world, as a baking world does.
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

    /// Brings the hook table up to date with the store, and calls the [`Setup`] of each new type. A
    /// setup may add hooks, use further types and make structural changes, so this repeats until
    /// nothing is new.
    #[inline(never)]
    pub(super) fn refresh_hooks(&mut self) {
        loop {
            let is_rebuilt = !self.hooks.table.describes(self.core.store());
            self.hooks.table.update(self.core.store_mut());
            if is_rebuilt {
                // Observers look up their parameters' types here and not on their first call. That
                // can register types, which must not happen while a plan is being followed.
                self.bind_observers();
                continue;
            }
            let Some(Setup(set_up)) = self.hooks.table.next_setup() else { return };
            set_up(self);
        }
    }
}
