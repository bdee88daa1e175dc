//! A system's name, group and place in the order.

use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::fmt;

use dotwork_storage::__ecs::short_type_name;
use dotwork_storage::Store;

use super::function::{Body, Bound, NoReceiver, sealed::Function};
use crate::query::{MatchCache, QueryState};
use crate::{Condition, QueryFilter, System, SystemFunction, SystemOutput};

/// A named set of systems and other groups that run together. Add one like a system.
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
pub struct Label(pub(super) Key);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Key {
    Type(TypeId),
    Name(Cow<'static, str>),
}

impl Label {
    /// The systems of the struct type `S`.
    pub fn of<S: System>() -> Self {
        Self(Key::Type(TypeId::of::<S>()))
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
        Label(Key::Name(self.0))
    }
}

impl IntoLabel<()> for &str {
    fn into_label(self) -> Label {
        Label(Key::Name(self.to_owned().into()))
    }
}

#[diagnostic::do_not_recommend]
impl<Marker, F: SystemFunction<Marker> + 'static> IntoLabel<(Marker,)> for F {
    fn into_label(self) -> Label {
        Label(Key::Type(TypeId::of::<F>()))
    }
}

/// Siblings are sorted by this before anything else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    Initialization,
    FixedStep,
    First,
    Ordinary,
    Last,
    Transforms,
    Late,
}

/// Where a system or group goes.
pub(super) struct Placement {
    /// `None` for a root.
    pub group: Option<Group>,
    pub tier: Tier,
    pub before: Vec<Label>,
    pub after: Vec<Label>,
}

/// A system or a group, and how it is to be run. [`IntoSystem`] has the methods.
#[must_use = "nothing runs until it is added to a world"]
pub struct SystemConfig {
    pub(super) name: String,
    /// The Rust type and the code. A group has neither.
    pub(super) body: Option<(TypeId, Box<dyn Body>)>,
    pub(super) placement: Placement,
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
    fn new(name: String, body: Option<(TypeId, Box<dyn Body>)>) -> Self {
        let (group, tier) = (Some(Group::SIMULATION), Tier::Ordinary);
        let placement = Placement { group, tier, before: Vec::new(), after: Vec::new() };
        Self {
            name,
            body,
            placement,
            requirements: Vec::new(),
            condition: None,
            enabled: true,
            ignores_saved_flag: false,
            runs_in_replays: false,
        }
    }

    /// Makes loading a save or restoring a snapshot leave its enabled flag alone. Otherwise it gets
    /// the flag that it had then, even if it has since been added [disabled](IntoSystem::disabled).
    /// This suits a system that the host switches, such as a debug overlay.
    ///
    /// ```
    /// # use dotwork_ecs::{IntoSystem, World};
    /// fn draw_colliders() {}
    ///
    /// World::new().add_system(draw_colliders.disabled().ignore_saved_flag());
    /// ```
    pub fn ignore_saved_flag(self) -> Self {
        self.edited(|config| config.ignores_saved_flag = true)
    }

    /// Runs it in [replays](crate::World::replay) too, although it is in the presentation group. This
    /// is for a system there that changes the simulation. On a group, it holds for all its members.
    ///
    /// ```
    /// # use dotwork_ecs::{Group, IntoSystem, World};
    /// fn tidy_up() {}
    ///
    /// World::new().add_system(tidy_up.in_group(Group::PRESENTATION).also_in_replays());
    /// ```
    pub fn also_in_replays(self) -> Self {
        self.edited(|config| config.runs_in_replays = true)
    }

    /// Runs it after even the [last](IntoSystem::last) members of its group, whenever those are
    /// added. This is for a system that closes what the whole group has worked on.
    ///
    /// ```
    /// # use dotwork_ecs::{Group, IntoSystem, World};
    /// fn close_step() {}
    ///
    /// World::new().add_system(close_step.in_group(Group::FIXED_STEP).after_last());
    /// ```
    pub fn after_last(self) -> Self {
        self.edited(|config| config.placement.tier = Tier::Late)
    }

    fn edited(mut self, edit: impl FnOnce(&mut Self)) -> Self {
        edit(&mut self);
        self
    }
}

/// What [`World::add_system`](crate::World::add_system) takes: a function, a [`System`], a [`Group`],
/// or one of those with settings. `Marker` is inferred.
///
/// The members of a group run first, ordinary and last; within those, as `before` and `after` say;
/// and otherwise in the order added.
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
        self.into_config().edited(|config| config.placement.group = Some(group))
    }

    /// Runs it before the ordinary members of its group.
    fn first(self) -> SystemConfig {
        self.into_config().edited(|config| config.placement.tier = Tier::First)
    }

    /// Runs it before the first members too. This is for engine systems that are added on first
    /// use, whose place must not depend on when that is.
    #[doc(hidden)]
    fn foremost(self) -> SystemConfig {
        self.into_config().edited(|config| config.placement.tier = Tier::Initialization)
    }

    /// Runs it after the ordinary members of its group.
    fn last(self) -> SystemConfig {
        self.into_config().edited(|config| config.placement.tier = Tier::Last)
    }

    /// Runs it before `other`, if the world has that. Across groups, this orders the groups.
    fn before<M>(self, other: impl IntoLabel<M>) -> SystemConfig {
        self.into_config().edited(|config| config.placement.before.push(other.into_label()))
    }

    /// Runs it after `other`, if the world has that. Across groups, this orders the groups.
    fn after<M>(self, other: impl IntoLabel<M>) -> SystemConfig {
        self.into_config().edited(|config| config.placement.after.push(other.into_label()))
    }

    /// Skips it unless some entity passes `F`, whatever its enable bits and change stamps. Unity
    /// calls this `RequireForUpdate`.
    fn requires<F: QueryFilter>(self) -> SystemConfig {
        let requirement = |store: &mut Store| QueryState::<(), F>::new(store).cache;
        self.into_config().edited(|config| config.requirements.push(requirement))
    }

    /// Gives it a name other than its function's or type's. Saves know a system by its name.
    fn named(self, name: &str) -> SystemConfig {
        self.into_config().edited(|config| config.name = name.to_owned())
    }

    /// Adds it switched off. A save has the last word, unless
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
        SystemConfig::new(self.0.into_owned(), None)
    }
}

/// Marks the impl for structs.
pub struct Struct;

#[diagnostic::do_not_recommend]
impl<S: System> IntoSystem<Struct> for S {
    fn into_config(self) -> SystemConfig {
        let body: Box<dyn Body> = Box::new((self, S::update()));
        S::configure(SystemConfig::new(short_type_name::<S>(), Some((TypeId::of::<S>(), body))))
    }
}

#[diagnostic::do_not_recommend]
impl<Marker: 'static, F> IntoSystem<(Marker,)> for F
where
    F: Function<NoReceiver, Marker, Output: SystemOutput> + Send + 'static,
{
    fn into_config(self) -> SystemConfig {
        let body: Box<dyn Body> = Box::new(Bound::new(self));
        SystemConfig::new(function_name::<F>(), Some((TypeId::of::<F>(), body)))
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
