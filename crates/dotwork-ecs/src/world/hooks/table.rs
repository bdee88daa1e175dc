//! Which hooks there are, indexed so that a change that concerns none finds that out in a few loads.

use std::any::TypeId;
use std::collections::VecDeque;
use std::ops::BitOr;
use std::sync::Arc;

use dotwork_storage::{
    ArchetypeId, Change, ComponentId, Entity, FastMap, Store, StoreId, TypeInfo, TypeKey, TypeSet,
};

use super::plan::Plans;
use super::{Destruction, HookContext, HookId, Setup};
use crate::observer::ObserverSlot;
use crate::{BoxError, World};

/// A set of the moments at which callbacks run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moments(u8);

impl Moments {
    pub const ADD: Self = Self(1);
    pub const SET: Self = Self(2);
    pub const REPLACE: Self = Self(4);
    pub const REMOVE: Self = Self(8);
    pub const GUARD: Self = Self(16);
    /// The two that follow a type's arrival.
    pub const GAIN: Self = Self(Self::ADD.0 | Self::SET.0);
    /// Stands in for what the table has not seen yet, so that the caller takes the careful path.
    const UNKNOWN: Self = Self(u8::MAX);

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Moments {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

pub(super) type HookFunction = dyn Fn(&mut HookContext<'_>, Entity) + Send + Sync;
pub(super) type GuardFunction =
    dyn Fn(&World, Entity, &mut Destruction<'_>) -> Result<(), BoxError> + Send + Sync;

pub(super) enum Callback {
    /// `None` while it runs.
    Hook(Option<Box<HookFunction>>),
    Observer(ObserverSlot),
    Guard(Box<GuardFunction>),
}

/// The type that a hook is for, in a form that can be found again in another store.
pub(super) enum Subject {
    Rust(TypeKey),
    Untyped(Arc<TypeInfo>),
}

impl Subject {
    fn register(&self, store: &mut Store) -> ComponentId {
        match self {
            Self::Rust(key) => store.register_key(*key),
            Self::Untyped(info) => store.find_named(info.name()).unwrap_or_else(|| {
                store.register_info(info).expect("a store accepted it, and its name is free")
            }),
        }
    }
}

pub(super) struct Hook {
    id: HookId,
    subject: Subject,
    pub component: ComponentId,
    pub moment: Moments,
    /// The origin of its commands.
    pub name: Arc<str>,
    pub callback: Callback,
}

#[derive(Default)]
pub(super) struct HookTable {
    /// In the order in which they run, once the table is up to date.
    pub hooks: Vec<Hook>,
    next_id: u64,
    /// The store that the fields below describe, and its type epoch. `None` after the hooks change.
    indexed: Option<(StoreId, u64)>,
    /// By component id. Types that were registered since the last update are missing.
    type_moments: Vec<Moments>,
    /// The positions of each hooked type's hooks.
    type_hooks: FastMap<ComponentId, Vec<usize>>,
    /// By archetype id. Archetypes that were made since the last update are missing.
    archetypes: Vec<Moments>,
    pub plans: Plans,
    /// The types whose setup has been called or is waiting.
    set_up: FastMap<TypeId, ()>,
    waiting_setups: VecDeque<Setup>,
    pub ignores_setups: bool,
}

impl HookTable {
    pub fn add(
        &mut self,
        subject: Subject,
        component: ComponentId,
        moment: Moments,
        name: Arc<str>,
        callback: Callback,
    ) -> HookId {
        let id = HookId(self.next_id);
        self.next_id += 1;
        self.hooks.push(Hook { id, subject, component, moment, name, callback });
        self.indexed = None;
        id
    }

    pub fn remove(&mut self, id: HookId) -> Option<Hook> {
        let position = self.hooks.iter().position(|hook| hook.id == id)?;
        self.indexed = None;
        Some(self.hooks.remove(position))
    }

    #[inline]
    pub fn describes(&self, store: &Store) -> bool {
        matches!(&self.indexed, Some((id, epoch)) if id == store.id() && *epoch == store.type_epoch())
    }

    /// Whether what the table says can be relied on. What it has not seen still counts as hooked.
    #[inline]
    pub fn is_current(&self, store: &Store) -> bool {
        self.describes(store) && self.waiting_setups.is_empty()
    }

    #[inline]
    pub fn knows_every_type(&self, store: &Store) -> bool {
        self.is_current(store) && self.type_moments.len() == store.type_count()
    }

    #[inline]
    pub fn of_type(&self, component: ComponentId) -> Moments {
        self.type_moments.get(component.index()).copied().unwrap_or(Moments::UNKNOWN)
    }

    #[inline]
    pub fn of_set(&self, store: &Store, set: TypeSet) -> Moments {
        store.types_in(set).iter().fold(Moments::default(), |all, &id| all | self.of_type(id))
    }

    #[inline]
    pub fn of_archetype(&self, archetype: ArchetypeId) -> Moments {
        self.archetypes.get(archetype.index()).copied().unwrap_or(Moments::UNKNOWN)
    }

    /// The positions of a type's hooks. The table must describe the store.
    pub fn positions_of(&self, component: ComponentId) -> impl Iterator<Item = usize> {
        self.type_hooks.get(&component).into_iter().flatten().copied()
    }

    #[inline]
    pub fn hook_at(&mut self, position: usize) -> &mut Option<Box<HookFunction>> {
        match &mut self.hooks[position].callback {
            Callback::Hook(hook) => hook,
            _ => unreachable!("a plan tells hooks from other callbacks"),
        }
    }

    /// Whether making `change` to an entity of `from` could run a hook.
    #[inline]
    pub fn concerns(&self, store: &Store, from: ArchetypeId, change: Change) -> bool {
        match change {
            Change::Add(set) => store.types_in(set).iter().any(|&component| {
                let is_overwritten = store.archetype(from).contains(component);
                let moment = if is_overwritten { Moments::REPLACE } else { Moments::ADD };
                self.of_type(component).overlaps(moment | Moments::SET)
            }),
            Change::Remove(set) => {
                // What is left of a destroyed entity may end with this, and lose its other types too.
                self.of_archetype(from).overlaps(Moments::REMOVE)
                    && (self.of_set(store, set).overlaps(Moments::REMOVE)
                        || store.archetype(from).contains(ComponentId::DESTROYED))
            }
            Change::Destroy => self.of_archetype(from).overlaps(Moments::REMOVE | Moments::GUARD),
            _ => self.of_archetype(from).overlaps(Moments::GAIN),
        }
    }

    #[inline]
    pub fn next_setup(&mut self) -> Option<Setup> {
        self.waiting_setups.pop_front()
    }

    /// Takes in the hooks, types and archetypes that are new.
    #[inline]
    pub fn update(&mut self, store: &mut Store) {
        if !self.describes(store) {
            self.start_afresh(store);
        }
        if self.type_moments.len() < store.type_count() {
            self.take_in_types(store);
        }
        if self.archetypes.len() < store.archetypes().len() {
            self.take_in_archetypes(store);
        }
    }

    #[cold]
    fn start_afresh(&mut self, store: &mut Store) {
        self.hooks.iter_mut().for_each(|hook| hook.component = hook.subject.register(store));
        let store = &*store;
        self.hooks.sort_by_key(|hook| (store.info(hook.component).name(), hook.moment, hook.id.0));
        self.type_hooks.clear();
        for (hook, position) in self.hooks.iter().zip(0..) {
            self.type_hooks.entry(hook.component).or_default().push(position);
        }
        self.type_moments.clear();
        self.archetypes.clear();
        self.plans = Plans::default();
        self.indexed = Some((store.id().clone(), store.type_epoch()));
    }

    #[cold]
    fn take_in_types(&mut self, store: &Store) {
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
        // Ids depend on the order of first use, which a loaded world does not share with a fresh one.
        setups.sort_by_key(|&(name, _)| name);
        self.waiting_setups.extend(setups.into_iter().map(|(_, setup)| setup));
    }

    #[cold]
    fn take_in_archetypes(&mut self, store: &Store) {
        let is_mark_hooked = self.of_type(ComponentId::DESTROYED).overlaps(Moments::GAIN);
        for archetype in &store.archetypes()[self.archetypes.len()..] {
            let types = archetype.types().iter();
            let mut moments = types.fold(Moments::default(), |all, &id| all | self.of_type(id));
            // Destroying an entity that has a cleanup component adds `Destroyed` to it.
            if is_mark_hooked && archetype.types().iter().any(|&id| store.info(id).is_cleanup()) {
                moments = moments | Moments::REMOVE;
            }
            self.archetypes.push(moments);
        }
    }

    fn moments_of(&self, component: ComponentId) -> Moments {
        self.positions_of(component).fold(Moments::default(), |all, at| all | self.hooks[at].moment)
    }
}
