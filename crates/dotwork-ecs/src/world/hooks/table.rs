//! A world's hooks, guards and observers, with an index of the changes that concern them.
//!
//! The index has one byte for each type and each archetype, which says at what moments it has
//! callbacks. So a change that concerns none finds that out in a few loads. The store gains types
//! and archetypes without telling the table. Those count as hooked until the slow path has indexed
//! them.

use std::any::TypeId;
use std::collections::VecDeque;
use std::ops::BitOr;
use std::sync::Arc;

use dotwork_storage::{
    ArchetypeId, ColdSort, ComponentId, Entity, FastMap, Role, Store, StoreId, StructuralChange,
    TypeInfo, TypeKey, TypeSet,
};

use super::plan::{Callee, HookCause, HookPlan, HookPlans, PlannedCall};
use super::{Destruction, HookContext, HookId, Setup};
use crate::observer::ObserverSlot;
use crate::{BoxError, World};

/// A set of the moments at which callbacks run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MomentSet(u8);

impl MomentSet {
    pub const ADD: Self = Self(1);
    pub const SET: Self = Self(2);
    pub const REPLACE: Self = Self(4);
    pub const REMOVE: Self = Self(8);
    pub const GUARD: Self = Self(16);
    /// The two moments that come when an entity gains a type.
    pub const GAIN: Self = Self(Self::ADD.0 | Self::SET.0);
    /// Every moment. It stands for a type or an archetype that is not indexed yet, so that the
    /// caller takes the slow path, which indexes it.
    const UNKNOWN: Self = Self(u8::MAX);

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for MomentSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

pub(super) type HookFunction = dyn Fn(&mut HookContext<'_>, Entity) + Send + Sync;
pub(super) type GuardFunction =
    dyn Fn(&World, Entity, &mut Destruction<'_>) -> Result<(), BoxError> + Send + Sync;

pub(super) enum HookCallback {
    /// It is `None` while the hook is running.
    Hook(Option<Box<HookFunction>>),
    Observer(ObserverSlot),
    Guard(Box<GuardFunction>),
}

/// The type that a hook is for. A component id would not do, because the world's store can be
/// replaced by one that numbers its types differently.
pub(super) enum HookedType {
    Rust(TypeKey),
    Untyped(Arc<TypeInfo>),
}

impl HookedType {
    fn register(&self, store: &mut Store) -> ComponentId {
        match self {
            Self::Rust(key) => store.register_key(*key),
            Self::Untyped(info) => store.find_named(info.name()).unwrap_or_else(|| {
                store.register_info(info).expect("a store accepted it, and its name is free")
            }),
        }
    }
}

/// One hook, guard or observer.
pub(super) struct HookEntry {
    id: HookId,
    subject: HookedType,
    pub component: ComponentId,
    pub moment: MomentSet,
    /// A name such as `on_add<Health>`, for reports about the commands that it records.
    pub name: Arc<str>,
    pub callback: HookCallback,
}

#[derive(Default)]
pub(super) struct HookTable {
    /// Every entry. Once the table is up to date, they are in the order in which they run.
    pub hooks: Vec<HookEntry>,
    next_id: u64,
    /// The store that the fields below describe, with its type epoch, which changes whenever a
    /// known type's description does. It is `None` after a hook is added or removed.
    indexed: Option<(StoreId, u64)>,
    /// The moments at which each type has callbacks, by component id. Types that were registered
    /// since the last update are missing.
    type_moments: Vec<MomentSet>,
    /// The positions of each hooked type's hooks.
    type_hooks: FastMap<ComponentId, Vec<usize>>,
    /// The same for each archetype, by its id: the union over its types. New archetypes are
    /// missing.
    archetypes: Vec<MomentSet>,
    pub plans: HookPlans,
    /// The types whose setup has been called or is waiting.
    set_up: FastMap<TypeId, ()>,
    waiting_setups: VecDeque<Setup>,
    pub ignores_setups: bool,
}

impl HookTable {
    pub fn add(
        &mut self,
        subject: HookedType,
        component: ComponentId,
        moment: MomentSet,
        name: Arc<str>,
        callback: HookCallback,
    ) -> HookId {
        let id = HookId(self.next_id);
        self.next_id += 1;
        self.hooks.push(HookEntry { id, subject, component, moment, name, callback });
        self.indexed = None;
        id
    }

    pub fn remove(&mut self, id: HookId) -> Option<HookEntry> {
        let position = self.hooks.iter().position(|hook| hook.id == id)?;
        self.indexed = None;
        Some(self.hooks.remove(position))
    }

    /// Whether the index was built for this store and the present hooks.
    #[inline]
    pub fn describes(&self, store: &Store) -> bool {
        matches!(&self.indexed, Some((id, epoch)) if id == store.id() && *epoch == store.type_epoch())
    }

    /// Whether the index can be relied on, and no setup is waiting to add hooks. It may still lack
    /// new types and archetypes, which count as hooked.
    #[inline]
    pub fn is_current(&self, store: &Store) -> bool {
        self.describes(store) && self.waiting_setups.is_empty()
    }

    /// As [`is_current`](Self::is_current), and no type is new, so none can have a setup to call.
    #[inline]
    pub fn knows_every_type(&self, store: &Store) -> bool {
        self.is_current(store) && self.type_moments.len() == store.type_count()
    }

    #[inline]
    pub fn of_type(&self, component: ComponentId) -> MomentSet {
        self.type_moments.get(component.index()).copied().unwrap_or(MomentSet::UNKNOWN)
    }

    #[inline]
    pub fn of_set(&self, store: &Store, set: TypeSet) -> MomentSet {
        store.types_in(set).iter().fold(MomentSet::default(), |all, &id| all | self.of_type(id))
    }

    #[inline]
    pub fn of_archetype(&self, archetype: ArchetypeId) -> MomentSet {
        self.archetypes.get(archetype.index()).copied().unwrap_or(MomentSet::UNKNOWN)
    }

    /// The positions of a type's hooks. The table must describe the store.
    pub fn positions_of(&self, component: ComponentId) -> impl Iterator<Item = usize> {
        self.type_hooks.get(&component).into_iter().flatten().copied()
    }

    #[inline]
    pub fn hook_at(&mut self, position: usize) -> &mut Option<Box<HookFunction>> {
        match &mut self.hooks[position].callback {
            HookCallback::Hook(hook) => hook,
            _ => unreachable!("a plan tells hooks from other callbacks"),
        }
    }

    /// Whether making `change` to an entity of `from` could run a hook.
    #[inline]
    pub fn concerns(&self, store: &Store, from: ArchetypeId, change: StructuralChange) -> bool {
        match change {
            StructuralChange::Add(set) => store.types_in(set).iter().any(|&component| {
                let is_overwritten = store.archetype(from).contains(component);
                let moment = if is_overwritten { MomentSet::REPLACE } else { MomentSet::ADD };
                self.of_type(component).overlaps(moment | MomentSet::SET)
            }),
            StructuralChange::Remove(set) => {
                // Removing a destroyed entity's last cleanup component ends the entity, which then
                // loses its other types too.
                self.of_archetype(from).overlaps(MomentSet::REMOVE)
                    && (self.of_set(store, set).overlaps(MomentSet::REMOVE)
                        || store.archetype(from).contains(ComponentId::DESTROYED))
            }
            StructuralChange::Destroy => {
                self.of_archetype(from).overlaps(MomentSet::REMOVE | MomentSet::GUARD)
            }
            _ => self.of_archetype(from).overlaps(MomentSet::GAIN),
        }
    }

    #[inline]
    pub fn next_setup(&mut self) -> Option<Setup> {
        self.waiting_setups.pop_front()
    }

    /// Indexes the hooks, types and archetypes that are new.
    #[inline]
    pub fn update(&mut self, store: &mut Store) {
        if !self.describes(store) {
            self.rebuild_index(store);
        }
        if self.type_moments.len() < store.type_count() {
            self.index_new_types(store);
        }
        if self.archetypes.len() < store.archetypes().len() {
            self.index_new_archetypes(store);
        }
    }

    #[cold]
    fn rebuild_index(&mut self, store: &mut Store) {
        self.hooks.iter_mut().for_each(|hook| hook.component = hook.subject.register(store));
        let store = &*store;
        self.hooks
            .cold_sort_by_key(|hook| (store.info(hook.component).name(), hook.moment, hook.id.0));
        self.type_hooks.clear();
        for (hook, position) in self.hooks.iter().zip(0..) {
            self.type_hooks.entry(hook.component).or_default().push(position);
        }
        self.type_moments.clear();
        self.archetypes.clear();
        self.plans = HookPlans::default();
        self.indexed = Some((store.id().clone(), store.type_epoch()));
    }

    /// Indexes the types that are new, and queues their setups.
    #[cold]
    fn index_new_types(&mut self, store: &Store) {
        let mut setups: Vec<(&str, Setup)> = Vec::new();
        for (component, info) in store.types().skip(self.type_moments.len()) {
            self.type_moments.push(self.moments_of(component));
            if let Some((rust_type, &setup)) = info.rust_type().zip(info.attribute::<Setup>())
                && !self.ignores_setups
                && self.set_up.insert(rust_type, ()).is_none()
            {
                setups.push((info.name(), setup));
            }
        }
        // Setups run in the order of their types' names. Ids would not be deterministic: they
        // follow the order of first use, which differs between a loaded world and a fresh one.
        setups.cold_sort_by_key(|&(name, _)| name);
        self.waiting_setups.extend(setups.into_iter().map(|(_, setup)| setup));
    }

    #[cold]
    fn index_new_archetypes(&mut self, store: &Store) {
        let is_destroyed_hooked = self.of_type(ComponentId::DESTROYED).overlaps(MomentSet::GAIN);
        for archetype in &store.archetypes()[self.archetypes.len()..] {
            let types = archetype.types().iter();
            let mut moments = types.fold(MomentSet::default(), |all, &id| all | self.of_type(id));
            // Destroying an entity that has a cleanup component adds `Destroyed` to it. If that
            // type has hooks, the destruction must take the slow path.
            if is_destroyed_hooked
                && archetype.types().iter().any(|&id| store.info(id).is_cleanup())
            {
                moments = moments | MomentSet::REMOVE;
            }
            self.archetypes.push(moments);
        }
    }

    fn moments_of(&self, component: ComponentId) -> MomentSet {
        self.positions_of(component)
            .fold(MomentSet::default(), |all, at| all | self.hooks[at].moment)
    }
}

impl HookTable {
    /// The plan for an entity of `from`, which is made on first use. The table must describe
    /// `store`. Making a plan leaves earlier ones valid.
    #[inline]
    pub fn plan(&mut self, store: &mut Store, from: ArchetypeId, cause: HookCause) -> HookPlan {
        self.plans.get(from, cause).unwrap_or_else(|| self.make_plan(store, from, cause))
    }

    /// Compares the entity's archetypes before and after, to find at which moments each type's
    /// callbacks are due.
    #[cold]
    fn make_plan(&mut self, store: &mut Store, from: ArchetypeId, cause: HookCause) -> HookPlan {
        let (old, new) = match cause {
            HookCause::Arrival => (None, Some(from)),
            HookCause::Change(change) => (Some(from), store.transition(from, change)),
            HookCause::Departure => (Some(from), None),
        };
        let store = &*store;
        let has = |archetype: Option<ArchetypeId>, component: ComponentId| {
            archetype.is_some_and(|archetype| store.archetype(archetype).contains(component))
        };
        // Adding a type that the entity has overwrites its value, except for a chunk component,
        // whose value belongs to the chunk.
        let is_written = |component: ComponentId| {
            matches!(cause, HookCause::Change(StructuralChange::Add(set)) if store.types_in(set).contains(&component))
                && store.info(component).role() != Role::PerChunk
        };
        let moments_of = |component: ComponentId| match (has(old, component), has(new, component)) {
            (false, _) => MomentSet::GAIN,
            (true, false) => MomentSet::REMOVE,
            (true, true) if is_written(component) => MomentSet::REPLACE | MomentSet::SET,
            (true, true) => MomentSet::default(),
        };

        let types = [old, new].into_iter().flatten().flat_map(|id| store.archetype(id).types());
        let mut positions: Vec<usize> = types.flat_map(|&id| self.positions_of(id)).collect();
        positions.cold_sort();
        positions.dedup();
        let mut phases: [Vec<PlannedCall>; 3] = Default::default();
        for (position, hook) in positions.into_iter().map(|at| (at, &self.hooks[at])) {
            let (callee, phase_after) = match hook.callback {
                HookCallback::Observer(slot) => (Callee::Observer(slot), 2),
                _ => (Callee::Hook(position), 1),
            };
            if moments_of(hook.component).overlaps(hook.moment) {
                let phase = if hook.moment.overlaps(MomentSet::GAIN) { phase_after } else { 0 };
                phases[phase].push(PlannedCall { callee, component: hook.component });
            }
        }

        self.plans.insert(from, cause, phases)
    }
}
