//! A query's *plan*: its terms, sorted by when each can be tested.
//!
//! Whether a type is present depends only on the archetype, so that is tested once for each
//! archetype, here. Enabled bits and change stamps differ from row to row, so `masks` tests those
//! in each pass. The plan also lists what the query reads and writes. Both the check for
//! conflicting parameters (EXCLUSIVE) and the dependencies of jobs (ORDERED) come from it.

use dotwork_storage::{Archetype, ColdSort, ComponentId, Entity, Error, Store};

use super::selection::SelectionPool;
use super::terms::{AccessKind, DataTerm, ExactFilter, Match, Terms};

/// The tests of one query, and what it reads and writes.
#[derive(Debug, Default)]
pub(crate) struct QueryPlan {
    /// The types that an archetype must have.
    present: Vec<ComponentId>,
    /// The types that an archetype must lack.
    absent: Vec<ComponentId>,
    /// `present` and `absent` as bit sets, which are quick enough for a lookup to test for each
    /// entity.
    type_bits: Option<TypeBits>,
    /// An archetype must have at least one type of each group.
    any_present: Vec<Vec<ComponentId>>,
    /// Enableable types whose bit must be on.
    pub(super) enabled: Vec<ComponentId>,
    /// Enableable types whose bit must be off, where they are present.
    pub(super) disabled: Vec<ComponentId>,
    /// The groups of `any_present` that have an enableable type, so that a row can still fail them.
    pub(super) any_enabled: Vec<Vec<ComponentId>>,
    // The change and order filters, as in `Terms`. A row needs to pass only one of them.
    pub(super) changed: Vec<ComponentId>,
    pub(super) hinted: Vec<ComponentId>,
    pub(super) exact: Vec<ExactFilter>,
    pub(super) reordered: bool,
    data: Vec<DataTerm>,
    /// Each type that the terms name, once, and whether it is written.
    pub accesses: Vec<(ComponentId, bool)>,
    /// Whether some rows of an accepted archetype may fail. If not, a pass takes whole chunks, and
    /// needs no masks.
    pub filters_rows: bool,
    pub(super) selections: SelectionPool,
}

/// The types that an archetype must have and must lack, by id.
#[derive(Debug)]
struct TypeBits {
    present: [u64; 4],
    absent: [u64; 4],
}

impl TypeBits {
    /// `None` if a type's id is too high to have a bit.
    fn new(present: &[ComponentId], absent: &[ComponentId]) -> Option<Self> {
        let bits = |types: &[ComponentId]| {
            let mut words = [0; 4];
            for id in types {
                *words.get_mut(id.index() / 64)? |= 1 << (id.index() % 64);
            }
            Some(words)
        };
        Some(Self { present: bits(present)?, absent: bits(absent)? })
    }

    #[inline]
    fn accepts(&self, archetype: &Archetype) -> bool {
        let words = archetype.low_type_bits().iter().zip(self.present).zip(self.absent);
        words.fold(0, |wrong, ((has, present), absent)| wrong | !has & present | has & absent) == 0
    }
}

impl QueryPlan {
    /// Makes the plan. The error is a type that one term writes and another also reaches
    /// (EXCLUSIVE).
    pub fn new(terms: &Terms, store: &Store) -> Result<Self, ComponentId> {
        for (index, access) in terms.data.iter().enumerate() {
            if terms.data[..index].iter().any(|earlier| conflicts(earlier, access)) {
                return Err(access.component);
            }
        }
        let enableable = |&component: &ComponentId| store.info(component).is_enableable();
        let mut plan = Self { data: terms.data.clone(), ..Self::default() };
        for (component, mode) in terms.requirements() {
            let has_bit = enableable(&component);
            match mode {
                Match::All | Match::Present | Match::Disabled => plan.present.push(component),
                Match::None if has_bit => {}
                Match::None | Match::Absent => plan.absent.push(component),
            }
            match mode {
                Match::All if has_bit => plan.enabled.push(component),
                Match::None | Match::Disabled if has_bit => plan.disabled.push(component),
                // A type with no bit is never disabled. Asking for it both ways matches nothing.
                Match::Disabled => plan.absent.push(component),
                _ => {}
            }
        }
        // Prefabs and disabled entities are left out, unless the query asks for them or names the
        // tag.
        let skipped = [
            (ComponentId::PREFAB, terms.include_prefabs),
            (ComponentId::DISABLED, terms.include_disabled),
        ];
        for (mark, included) in skipped {
            if !included && !terms.named_types().any(|component| component == mark) {
                plan.absent.push(mark);
            }
        }
        plan.type_bits = TypeBits::new(&plan.present, &plan.absent);
        plan.any_present.clone_from(&terms.any);
        plan.any_enabled =
            terms.any.iter().filter(|any| any.iter().any(enableable)).cloned().collect();
        (plan.changed, plan.reordered) = (terms.changed.clone(), terms.reordered);
        plan.hinted.clone_from(&terms.hinted);
        plan.exact.clone_from(&terms.exact);
        // An archetype that has none of the watched types could never pass the change filters.
        if plan.filters_by_history() && !plan.reordered {
            plan.any_present.push(plan.watched_stamps().collect());
        }
        plan.accesses =
            terms.named_types().map(|id| (id, plan.uses(id, AccessKind::writes))).collect();
        plan.accesses.cold_sort();
        plan.accesses.dedup();
        let written = plan.accesses.iter().filter(|&&(_, writes)| writes);
        written.for_each(|&(component, _)| store.note_writing_query(component));
        plan.filters_rows = plan.filters_by_history() || plan.watched_bits().next().is_some();
        Ok(plan)
    }

    /// Whether the query has a change or order filter.
    pub(super) fn filters_by_history(&self) -> bool {
        self.reordered || self.changed.len() + self.hinted.len() + self.exact.len() > 0
    }

    /// The types whose stamps the filters read.
    fn watched_stamps(&self) -> impl Iterator<Item = ComponentId> {
        let exact = self.exact.iter().map(|filter| filter.component);
        self.changed.iter().chain(&self.hinted).copied().chain(exact)
    }

    /// The types whose enabled bits the filters read.
    fn watched_bits(&self) -> impl Iterator<Item = ComponentId> {
        self.enabled.iter().chain(&self.disabled).chain(self.any_enabled.iter().flatten()).copied()
    }

    fn uses(&self, component: ComponentId, test: impl Fn(AccessKind) -> bool) -> bool {
        self.data.iter().any(|access| access.component == component && test(access.usage))
    }

    /// The types that every accepted archetype has.
    pub fn required(&self) -> &[ComponentId] {
        &self.present
    }

    /// Whether the archetype's entities can match.
    #[inline]
    pub fn accepts(&self, archetype: &Archetype) -> bool {
        match &self.type_bits {
            Some(bits) if self.any_present.is_empty() => bits.accepts(archetype),
            _ => self.accepts_by_lists(archetype),
        }
    }

    fn accepts_by_lists(&self, archetype: &Archetype) -> bool {
        let has = |&component: &ComponentId| archetype.contains(component);
        self.present.iter().all(has)
            && !self.absent.iter().any(has)
            && self.any_present.iter().all(|group| group.iter().any(has))
    }

    /// Why `entity` does not match.
    #[cold]
    pub fn mismatch_error(&self, store: &Store, entity: Entity) -> Error {
        let Some(archetype) = store.archetype_of(entity) else {
            return Error::NoSuchEntity(entity);
        };
        let has = |component: &&ComponentId| archetype.contains(**component);
        if let Some(&missing) = self.present.iter().find(|component| !has(component)) {
            return store.missing_id(entity, missing);
        }
        let is = |enabled: bool| move |id: &&_| store.is_enabled(entity, **id) == Ok(enabled);
        let reason = if let Some(&unwanted) = self.absent.iter().find(has) {
            format!("it has `{}`", store.info(unwanted).name())
        } else if let Some(&off) = self.enabled.iter().find(is(false)) {
            format!("its `{}` is disabled", store.info(off).name())
        } else if let Some(&on) = self.disabled.iter().find(is(true)) {
            format!("its `{}` is enabled", store.info(on).name())
        } else {
            "an any-of, change, order or shared-value filter leaves it out".to_owned()
        };
        Error::NoMatch { entity, reason: reason.into() }
    }

    /// Whether no archetype can pass both plans. Bits and stamps cannot keep two queries apart,
    /// since they may change while both are in use.
    fn is_disjoint_from(&self, other: &Self) -> bool {
        let rules_out = |a: &Self, b: &Self| {
            let is_excluded = |component: &ComponentId| a.absent.contains(component);
            b.present.iter().any(is_excluded)
                || b.any_present.iter().any(|group| group.iter().all(is_excluded))
        };
        rules_out(self, other) || rules_out(other, self)
    }

    /// A type that one plan could write on an entity while the other reaches it there, and whether
    /// both write it.
    pub fn conflict_with(&self, other: &Self) -> Option<(ComponentId, bool)> {
        let mut pairs = self.data.iter().flat_map(|a| other.data.iter().map(move |b| (a, b)));
        let (a, b) =
            pairs.find(|(a, b)| conflicts(a, b)).filter(|_| !self.is_disjoint_from(other))?;
        Some((a.component, a.usage.writes() && b.usage.writes()))
    }

    /// Whether this plan's rows depend on bits or stamps that `other` changes.
    pub fn watches(&self, other: &Self) -> bool {
        let toggled = |component| other.uses(component, |usage| usage == AccessKind::WriteBit);
        let stamped = |component| other.uses(component, AccessKind::writes);
        (self.watched_bits().any(toggled) || self.watched_stamps().any(stamped))
            && !self.is_disjoint_from(other)
    }
}

fn conflicts(a: &DataTerm, b: &DataTerm) -> bool {
    a.component == b.component && a.usage.excludes(b.usage)
}
