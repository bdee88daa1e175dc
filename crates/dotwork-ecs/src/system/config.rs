//! A system's settings: its name, its group and its place in the order.
//!
//! [`IntoSystem`] turns a function, a struct or a group into a [`SystemConfig`], and has the
//! methods that change one. Unity does this with attributes such as `UpdateInGroup` and
//! `UpdateAfter`. The settings are only recorded here. The `order` module resolves them when the
//! next frame begins, so a system may refer to one that is added later.

use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::fmt;

use dotwork_storage::__ecs::short_type_name;
use dotwork_storage::Store;

use super::erased::{ErasedSystem, FunctionSystem};
use super::function::{NoReceiver, sealed::Function};
use super::structs::{CallbackDispatch, dispatch_callback};
use crate::query::{MatchCache, QueryState};
use crate::{Condition, QueryFilter, System, SystemFunction, SystemOutput};

/// A named set of systems and other groups that run together. Add one like a system. Every world
/// begins with these:
///
/// ```text
/// INITIALIZATION
/// SIMULATION
///     FIXED_STEP     zero or more times
///     (ordinary systems go here)
///     TRANSFORMS
///     LATE
/// PRESENTATION
/// ```
///
/// ```
/// use dotwork::prelude::*;
///
/// const COMBAT: Group = Group::new("Combat");
///
/// fn fire(mut commands: Commands) { commands.spawn(()); }
///
/// let mut world = World::new();
/// world.add_system(COMBAT).add_system(fire.in_group(COMBAT));
/// world.update(0.1).unwrap();
/// world.set_system_enabled(COMBAT, false);
/// world.update(0.1).unwrap();
/// assert_eq!(world.entity_count(), 1);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group(Cow<'static, str>);

impl Group {
    /// The first root group.
    pub const INITIALIZATION: Self = Self::new("Initialization");
    /// The second root group, and the default for systems and groups.
    pub const SIMULATION: Self = Self::new("Simulation");
    /// Runs at the start of simulation, once for each step of the fixed clock that is due.
    pub const FIXED_STEP: Self = Self::new("FixedStep");
    /// Follows the ordinary simulation systems, and updates world matrices.
    pub const TRANSFORMS: Self = Self::new("Transforms");
    /// Ends simulation, when world matrices are current.
    pub const LATE: Self = Self::new("Late");
    /// The last root group. Its systems show the world and do not change it, so a
    /// [replay](crate::World::replay) leaves them out.
    pub const PRESENTATION: Self = Self::new("Presentation");

    /// The group of this name.
    pub const fn new(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0
    }
}

impl From<String> for Group {
    fn from(name: String) -> Self {
        Self(Cow::Owned(name))
    }
}

/// Refers to a system or a group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label(pub(super) LabelKey);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum LabelKey {
    Type(TypeId),
    Name(Cow<'static, str>),
}

impl Label {
    /// The systems of the struct type `S`.
    pub fn of<S: System>() -> Self {
        Self(LabelKey::Type(TypeId::of::<S>()))
    }
}

/// A system's function, a [`Group`], a name, or a [`Label`]. `Marker` is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not refer to a system",
    note = "pass its function, its name, a `Group`, or `Label::of::<S>()` for a struct"
)]
pub trait IntoLabel<Marker> {
    /// The label.
    fn into_label(self) -> Label;
}

impl IntoLabel<()> for Label {
    fn into_label(self) -> Label {
        self
    }
}

impl IntoLabel<()> for Group {
    fn into_label(self) -> Label {
        Label(LabelKey::Name(self.0))
    }
}

impl IntoLabel<()> for &str {
    fn into_label(self) -> Label {
        Label(LabelKey::Name(self.to_owned().into()))
    }
}

#[diagnostic::do_not_recommend]
impl<Marker, F: SystemFunction<Marker> + 'static> IntoLabel<(Marker,)> for F {
    fn into_label(self) -> Label {
        Label(LabelKey::Type(TypeId::of::<F>()))
    }
}

/// The coarse place of a node among the members of its group. Members are sorted by tier first, and
/// `before` and `after` apply only within a tier. Most tiers exist to pin the built-in groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OrderTier {
    Initialization,
    FixedStep,
    First,
    Ordinary,
    Last,
    Transforms,
    Late,
}

/// Where a system or group goes in the order.
pub(super) struct OrderSettings {
    /// The group that it is in. `None` for the three root groups.
    pub group: Option<Group>,
    pub tier: OrderTier,
    pub before: Vec<Label>,
    pub after: Vec<Label>,
}

/// A system or a group with its settings, ready to be added to a world. Most of the methods that
/// make and change one are those of [`IntoSystem`].
///
/// ```
/// use dotwork::prelude::*;
///
/// fn reload(mut commands: Commands) { commands.spawn(()); }
///
/// /// A module can hand out its system with the right settings already made.
/// fn weapons() -> SystemConfig {
///     reload.in_group(Group::FIXED_STEP).named("weapons")
/// }
///
/// let mut world = World::new();
/// world.add_system(weapons()).update(0.05).unwrap();
/// assert!(world.has_system("weapons"));
/// assert_eq!(world.entity_count(), 2); // One for each fixed step of 0.02 seconds.
/// ```
#[must_use = "nothing runs until it is added to a world"]
pub struct SystemConfig {
    pub(super) name: String,
    /// `None` for a group, as `rust_type` is.
    pub(super) system: Option<Box<dyn ErasedSystem>>,
    pub(super) rust_type: Option<TypeId>,
    /// `None` unless the system is a struct.
    pub(super) callbacks: Option<CallbackDispatch>,
    pub(super) order: OrderSettings,
    pub(super) requirements: Vec<fn(&mut Store) -> MatchCache>,
    pub(super) condition: Option<Box<Condition>>,
    pub(super) enabled: bool,
    pub(super) ignores_saved_flag: bool,
    pub(super) runs_in_replays: bool,
}

impl fmt::Debug for SystemConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("SystemConfig");
        out.field("name", &self.name).field("enabled", &self.enabled).finish_non_exhaustive()
    }
}

impl SystemConfig {
    /// The default settings, with no system in them. That is the config of a group.
    fn new(name: String) -> Self {
        let (group, tier) = (Some(Group::SIMULATION), OrderTier::Ordinary);
        let order = OrderSettings { group, tier, before: Vec::new(), after: Vec::new() };
        Self {
            name,
            system: None,
            rust_type: None,
            callbacks: None,
            order,
            requirements: Vec::new(),
            condition: None,
            enabled: true,
            ignores_saved_flag: false,
            runs_in_replays: false,
        }
    }

    /// The default settings for a system whose function or struct has the type `T`.
    fn of_system<T: 'static>(name: String, system: Box<dyn ErasedSystem>) -> Self {
        Self { system: Some(system), rust_type: Some(TypeId::of::<T>()), ..Self::new(name) }
    }

    /// Makes loading a save or restoring a snapshot leave the system's enabled flag alone.
    /// Otherwise the system gets the flag that it had when the save was made, even if this program
    /// added it [disabled](IntoSystem::disabled). This suits a system that the host switches on and
    /// off, such as a debug overlay.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// fn draw_colliders() {}
    ///
    /// let mut world = World::new();
    /// world.add_system(draw_colliders.disabled().ignore_saved_flag());
    /// let systems = world.systems().unwrap();
    /// assert!(systems.iter().any(|system| &*system.name == "draw_colliders" && !system.enabled));
    /// ```
    pub fn ignore_saved_flag(self) -> Self {
        self.edited(|config| config.ignores_saved_flag = true)
    }

    /// Runs the system in [replays](crate::World::replay) too, although it is in the presentation
    /// group. This is for a system there that changes the simulation. On a group, it applies to all
    /// the members.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// fn drop_loot(mut commands: Commands) { commands.spawn(()); }
    ///
    /// let mut world = World::new();
    /// world.add_system(drop_loot.in_group(Group::PRESENTATION).also_in_replays());
    /// world.replay(0.1).unwrap();
    /// assert_eq!(world.entity_count(), 1);
    /// ```
    pub fn also_in_replays(self) -> Self {
        self.edited(|config| config.runs_in_replays = true)
    }

    /// Runs the system after even the [last](IntoSystem::last) members of its group, whenever those
    /// are added. This is for a system that finishes what the whole group has worked on.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// fn close_log(mut log: ResMut<Vec<&'static str>>) { log.push("closed"); }
    /// fn tally(mut log: ResMut<Vec<&'static str>>) { log.push("tallied"); }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Vec::<&str>::new());
    /// world.add_system(close_log.in_group(Group::LATE).after_last());
    /// world.add_system(tally.in_group(Group::LATE).last()).update(0.1).unwrap();
    /// assert_eq!(world.resource::<Vec<&str>>(), &["tallied", "closed"]);
    /// ```
    pub fn after_last(self) -> Self {
        self.edited(|config| config.order.tier = OrderTier::Late)
    }

    fn edited(mut self, edit: impl FnOnce(&mut Self)) -> Self {
        edit(&mut self);
        self
    }
}

/// What [`World::add_system`](crate::World::add_system) takes: a function, a [`System`], a [`Group`],
/// or one of those with settings. `Marker` is inferred.
///
/// Within a group, the [`first`](Self::first) members run before the ordinary ones, and the
/// [`last`](Self::last) after them. Within each of those three, [`before`](Self::before) and
/// [`after`](Self::after) decide, and otherwise the order in which they were added.
///
/// ```
/// use dotwork::prelude::*;
///
/// fn shoot(mut log: ResMut<Vec<&'static str>>) { log.push("shoot"); }
/// fn aim(mut log: ResMut<Vec<&'static str>>) { log.push("aim"); }
/// fn look(mut log: ResMut<Vec<&'static str>>) { log.push("look"); }
///
/// let mut world = World::new();
/// world.insert_resource(Vec::<&str>::new());
/// world.add_system(shoot.after(aim)).add_system(aim).add_system(look.first());
/// world.update(0.1).unwrap();
/// assert_eq!(world.resource::<Vec<&str>>(), &["look", "aim", "shoot"]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "not a system",
    note = "each parameter must be a `SystemParam`, such as `Query<&T>`, `Commands` or `Time`, and \
            each query term a component; or the only one must be `&mut World`",
    note = "it must return `()` or `Result<(), E>`, and be `Send + 'static`"
)]
pub trait IntoSystem<Marker>: Sized {
    /// The system with its settings so far.
    fn into_config(self) -> SystemConfig;

    /// Puts it in `group`, instead of the simulation group.
    fn in_group(self, group: Group) -> SystemConfig {
        self.into_config().edited(|config| config.order.group = Some(group))
    }

    /// Runs it before the ordinary members of its group.
    fn first(self) -> SystemConfig {
        self.into_config().edited(|config| config.order.tier = OrderTier::First)
    }

    /// Runs it before the first members too. This is for engine systems that are added on first
    /// use, whose place must not depend on when that is.
    #[doc(hidden)]
    fn foremost(self) -> SystemConfig {
        self.into_config().edited(|config| config.order.tier = OrderTier::Initialization)
    }

    /// Runs it after the ordinary members of its group.
    fn last(self) -> SystemConfig {
        self.into_config().edited(|config| config.order.tier = OrderTier::Last)
    }

    /// Runs it before `other`, if the world has such a system or group. If the two are in different
    /// groups, this orders the groups.
    fn before<M>(self, other: impl IntoLabel<M>) -> SystemConfig {
        self.into_config().edited(|config| config.order.before.push(other.into_label()))
    }

    /// Runs it after `other`, if the world has such a system or group. If the two are in different
    /// groups, this orders the groups.
    fn after<M>(self, other: impl IntoLabel<M>) -> SystemConfig {
        self.into_config().edited(|config| config.order.after.push(other.into_label()))
    }

    /// Skips it unless some entity passes the filter `F`. Enabled bits and change stamps are
    /// ignored for this. Unity calls it `RequireForUpdate`.
    fn requires<F: QueryFilter>(self) -> SystemConfig {
        let requirement = |store: &mut Store| QueryState::<(), F>::new(store).cache;
        self.into_config().edited(|config| config.requirements.push(requirement))
    }

    /// Gives it a name other than its function's or type's. Saves know a system by its name.
    fn named(self, name: &str) -> SystemConfig {
        self.into_config().edited(|config| config.name = name.to_owned())
    }

    /// Adds it switched off. Loading a save in which it was on switches it on, unless
    /// [`ignore_saved_flag`](SystemConfig::ignore_saved_flag) follows.
    fn disabled(self) -> SystemConfig {
        self.into_config().edited(|config| config.enabled = false)
    }
}

impl IntoSystem<()> for SystemConfig {
    fn into_config(self) -> SystemConfig {
        self
    }
}

impl IntoSystem<()> for Group {
    fn into_config(self) -> SystemConfig {
        SystemConfig::new(self.0.into_owned())
    }
}

/// The marker of the impl for structs.
pub struct Struct;

#[diagnostic::do_not_recommend]
impl<S: System> IntoSystem<Struct> for S {
    fn into_config(self) -> SystemConfig {
        let system = S::update().into_system(self);
        let config = SystemConfig::of_system::<S>(short_type_name::<S>(), system);
        S::configure(SystemConfig { callbacks: Some(dispatch_callback::<S>), ..config })
    }
}

#[diagnostic::do_not_recommend]
impl<Marker: 'static, F> IntoSystem<(Marker,)> for F
where
    F: Function<NoReceiver, Marker, Output: SystemOutput> + Send + 'static,
{
    fn into_config(self) -> SystemConfig {
        let system = Box::new(FunctionSystem::new(NoReceiver, self));
        SystemConfig::of_system::<F>(function_name::<F>(), system)
    }
}

/// A function's name without its path. A closure is named after the function that it is in.
pub(super) fn function_name<F>() -> String {
    match type_name::<F>().split_once("::{{closure}}") {
        Some((outer, _)) => {
            let path = outer.split('<').find(|part| !part.is_empty()).unwrap_or(outer);
            format!("closure in {}", path.rsplit("::").next().unwrap_or(path))
        }
        None => short_type_name::<F>(),
    }
}
