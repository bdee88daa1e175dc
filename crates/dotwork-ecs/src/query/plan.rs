//! A query's terms, resolved into the tests that archetypes, spans and rows must pass.

#![allow(unsafe_code)]

use dotwork_storage::{
    Archetype, ChunkId, ComponentId, Entity, Error, Location, Role, SPAN_ROWS, Span, Store, Tick,
};

use super::terms::{Access, Match, Terms, Use};

/// The tests of one query, and what it reads and writes.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    present: Vec<ComponentId>,
    absent: Vec<ComponentId>,
    /// An archetype needs one type of each group.
    one_of: Vec<Vec<ComponentId>>,
    /// Enableable types whose bit must be on.
    on: Vec<ComponentId>,
    /// Enableable types whose bit must be off, where they are present.
    off: Vec<ComponentId>,
    /// The groups of `one_of` that bits can fail.
    one_on: Vec<Vec<ComponentId>>,
    changed: Vec<ComponentId>,
    reordered: bool,
    data: Vec<Access>,
    /// Each type that the terms name, once, and whether it is written.
    pub touched: Vec<(ComponentId, bool)>,
    /// Whether some rows of an accepted archetype may fail.
    pub filters_rows: bool,
}

impl Plan {
    /// The plan, or the type that is written by one term and reached by another (EXCLUSIVE).
    pub fn new(terms: &Terms, store: &Store) -> Result<Self, ComponentId> {
        for (index, access) in terms.data.iter().enumerate() {
            if terms.data[..index].iter().any(|earlier| clash(earlier, access)) {
                return Err(access.component);
            }
        }
        let enableable = |&component: &ComponentId| store.info(component).is_enableable();
        let mut plan = Self { data: terms.data.clone(), ..Self::default() };
        for (component, mode) in terms.demands() {
            let has_bit = enableable(&component);
            match mode {
                Match::All | Match::Present | Match::Disabled => plan.present.push(component),
                Match::None if has_bit => {}
                Match::None | Match::Absent => plan.absent.push(component),
            }
            match mode {
                Match::All if has_bit => plan.on.push(component),
                Match::None | Match::Disabled if has_bit => plan.off.push(component),
                // It is never disabled, so nothing can match.
                Match::Disabled => plan.absent.push(component),
                _ => {}
            }
        }
        let skipped = [
            (ComponentId::PREFAB, terms.include_prefabs),
            (ComponentId::DISABLED, terms.include_disabled),
        ];
        for (mark, included) in skipped {
            if !included && !terms.mentioned().any(|component| component == mark) {
                plan.absent.push(mark);
            }
        }
        plan.one_of.clone_from(&terms.any);
        plan.one_on = terms.any.iter().filter(|any| any.iter().any(enableable)).cloned().collect();
        (plan.changed, plan.reordered) = (terms.changed.clone(), terms.reordered);
        if !plan.changed.is_empty() && !plan.reordered {
            plan.one_of.push(plan.changed.clone());
        }
        plan.touched = terms.mentioned().map(|id| (id, plan.uses(id, Use::writes))).collect();
        plan.touched.sort_unstable();
        plan.touched.dedup();
        plan.filters_rows = plan.filters_by_history() || plan.watched_bits().next().is_some();
        Ok(plan)
    }

    fn filters_by_history(&self) -> bool {
        self.reordered || !self.changed.is_empty()
    }

    fn watched_bits(&self) -> impl Iterator<Item = ComponentId> {
        self.on.iter().chain(&self.off).chain(self.one_on.iter().flatten()).copied()
    }

    fn uses(&self, component: ComponentId, test: impl Fn(Use) -> bool) -> bool {
        self.data.iter().any(|access| access.component == component && test(access.usage))
    }

    /// The types that every accepted archetype has.
    pub fn required(&self) -> &[ComponentId] {
        &self.present
    }

    /// Whether the archetype's entities can match.
    pub fn accepts(&self, archetype: &Archetype) -> bool {
        let has = |&component: &ComponentId| archetype.contains(component);
        self.present.iter().all(has)
            && !self.absent.iter().any(has)
            && self.one_of.iter().all(|group| group.iter().any(has))
    }

    /// A set bit for each matching row of span number `span` of an accepted chunk.
    pub fn rows(&self, store: &Store, id: ChunkId, span: usize, since: Tick) -> u128 {
        let chunk = store.chunk(id);
        assert!(span * SPAN_ROWS < chunk.rows(), "a query visited a span that is not in use");
        let has = |component: ComponentId| store.archetype(chunk.archetype()).contains(component);
        let header = |component: ComponentId| -> Option<&Span> {
            let block = store.blocks(component).get(id)?;
            let span = if store.info(component).role() == Role::PerChunk { 0 } else { span };
            // SAFETY: the span has a row in use, so it lies within the chunk's block (BLOCKS).
            Some(unsafe { block.span(span) })
        };
        if self.filters_by_history() {
            let traffic = chunk.traffic(span);
            let written = |&component: &ComponentId| {
                header(component).is_some_and(|header| header.changed() > since)
                    || traffic.entered > since && has(component)
            };
            if !(self.reordered && traffic.reordered > since || self.changed.iter().any(written)) {
                return 0;
            }
        }
        let enabled = |&component: &ComponentId| match header(component) {
            Some(header) => !header.disabled_rows(),
            None if has(component) => u128::MAX,
            None => 0,
        };
        let any_of = |group: &Vec<ComponentId>| group.iter().map(enabled).fold(0, |a, b| a | b);
        (self.on.iter().map(enabled))
            .chain(self.off.iter().map(|component| !enabled(component)))
            .chain(self.one_on.iter().map(any_of))
            .fold(chunk.rows_of_span(span), |a, b| a & b)
    }

    /// Whether the entity at `at` matches.
    pub fn admits(&self, store: &Store, at: Location, since: Tick) -> bool {
        let (span, bit) = (at.row / SPAN_ROWS, at.row % SPAN_ROWS);
        self.accepts(store.archetype(store.chunk(at.chunk).archetype()))
            && (!self.filters_rows || self.rows(store, at.chunk, span, since) >> bit & 1 == 1)
    }

    /// Why `entity` does not match.
    #[cold]
    pub fn refusal(&self, store: &Store, entity: Entity) -> Error {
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
        } else if let Some(&off) = self.on.iter().find(is(false)) {
            format!("its `{}` is disabled", store.info(off).name())
        } else if let Some(&on) = self.off.iter().find(is(true)) {
            format!("its `{}` is enabled", store.info(on).name())
        } else {
            "an any-of, change, order or shared-value filter leaves it out".to_owned()
        };
        Error::NoMatch { entity, reason: reason.into() }
    }

    /// Whether no archetype can pass both. Bits and stamps do not count, since they change in place.
    fn is_disjoint_from(&self, other: &Self) -> bool {
        let rules_out = |a: &Self, b: &Self| {
            let shunned = |component: &ComponentId| a.absent.contains(component);
            b.present.iter().any(shunned) || b.one_of.iter().any(|group| group.iter().all(shunned))
        };
        rules_out(self, other) || rules_out(other, self)
    }

    /// A type that one plan writes and the other reaches on one entity, and whether both write it.
    pub fn conflict_with(&self, other: &Self) -> Option<(ComponentId, bool)> {
        let mut pairs = self.data.iter().flat_map(|a| other.data.iter().map(move |b| (a, b)));
        let (a, b) = pairs.find(|(a, b)| clash(a, b)).filter(|_| !self.is_disjoint_from(other))?;
        Some((a.component, a.usage.writes() && b.usage.writes()))
    }

    /// Whether this plan's rows depend on bits or stamps that `other` changes.
    pub fn watches(&self, other: &Self) -> bool {
        let toggled = |component| other.uses(component, |usage| usage == Use::WriteBit);
        let stamped = |&component: &ComponentId| other.uses(component, Use::writes);
        (self.watched_bits().any(toggled) || self.changed.iter().any(stamped))
            && !self.is_disjoint_from(other)
    }
}

fn clash(a: &Access, b: &Access) -> bool {
    a.component == b.component && a.usage.excludes(b.usage)
}
