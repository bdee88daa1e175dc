//! A query's terms, resolved into the tests that archetypes, spans and rows must pass.

#![allow(unsafe_code)]

use std::marker::PhantomData;

use dotwork_storage::{
    Archetype, Block, ChunkId, ComponentId, Entity, Error, Location, Role, SPAN_ROWS, Span, Store,
    Tick,
};

use super::Run;
use super::exact::ExactFilter;
use super::selection::SelectionPool;
use super::terms::{Access, Match, Terms, Use};

/// The tests of one query, and what it reads and writes.
#[derive(Debug, Default)]
pub(crate) struct QueryPlan {
    present: Vec<ComponentId>,
    absent: Vec<ComponentId>,
    /// The two lists above as bits, which a lookup can afford to test for each entity.
    type_bits: Option<TypeBits>,
    /// An archetype needs one type of each group.
    one_of: Vec<Vec<ComponentId>>,
    /// Enableable types whose bit must be on.
    on: Vec<ComponentId>,
    /// Enableable types whose bit must be off, where they are present.
    off: Vec<ComponentId>,
    /// The groups of `one_of` that bits can fail.
    one_on: Vec<Vec<ComponentId>>,
    changed: Vec<ComponentId>,
    hinted: Vec<ComponentId>,
    exact: Vec<ExactFilter>,
    reordered: bool,
    data: Vec<Access>,
    /// Each type that the terms name, once, and whether it is written.
    pub touched: Vec<(ComponentId, bool)>,
    /// Whether some rows of an accepted archetype may fail.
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
        plan.type_bits = TypeBits::new(&plan.present, &plan.absent);
        plan.one_of.clone_from(&terms.any);
        plan.one_on = terms.any.iter().filter(|any| any.iter().any(enableable)).cloned().collect();
        (plan.changed, plan.reordered) = (terms.changed.clone(), terms.reordered);
        plan.hinted.clone_from(&terms.hinted);
        plan.exact.clone_from(&terms.exact);
        if plan.filters_by_history() && !plan.reordered {
            plan.one_of.push(plan.watched_stamps().collect());
        }
        plan.touched = terms.mentioned().map(|id| (id, plan.uses(id, Use::writes))).collect();
        plan.touched.sort_unstable();
        plan.touched.dedup();
        let written = plan.touched.iter().filter(|&&(_, writes)| writes);
        written.for_each(|&(component, _)| store.note_writing_query(component));
        plan.filters_rows = plan.filters_by_history() || plan.watched_bits().next().is_some();
        Ok(plan)
    }

    fn filters_by_history(&self) -> bool {
        self.reordered || self.changed.len() + self.hinted.len() + self.exact.len() > 0
    }

    fn watched_stamps(&self) -> impl Iterator<Item = ComponentId> {
        let exact = self.exact.iter().map(|filter| filter.component);
        self.changed.iter().chain(&self.hinted).copied().chain(exact)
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
    #[inline]
    pub fn accepts(&self, archetype: &Archetype) -> bool {
        match &self.type_bits {
            Some(bits) if self.one_of.is_empty() => bits.accepts(archetype),
            _ => self.accepts_by_lists(archetype),
        }
    }

    fn accepts_by_lists(&self, archetype: &Archetype) -> bool {
        let has = |&component: &ComponentId| archetype.contains(component);
        self.present.iter().all(has)
            && !self.absent.iter().any(has)
            && self.one_of.iter().all(|group| group.iter().any(has))
    }

    /// A set bit for each matching row of span number `span` of an accepted chunk.
    pub fn rows(&self, store: &Store, chunk: ChunkId, span: usize, since: Tick) -> u128 {
        let mut mask = [0];
        self.fill_masks(store, chunk, span, since, &mut mask);
        mask[0]
    }

    /// Calls `visit` with the [`rows`](Self::rows) of all the spans of `piece`, several at a time,
    /// and the number of the first of them.
    #[inline]
    pub fn for_each_masks(
        &self,
        store: &Store,
        piece: Run,
        since: Tick,
        mut visit: impl FnMut(usize, &[u128]),
    ) {
        const AT_ONCE: usize = 64;

        let spans = piece.spans();
        if spans.len() == 1 {
            return visit(spans.start, &[self.rows(store, piece.chunk, spans.start, since)]);
        }
        let mut masks = [0; AT_ONCE];
        for first in spans.clone().step_by(AT_ONCE) {
            let masks = &mut masks[..AT_ONCE.min(spans.end - first)];
            self.fill_masks(store, piece.chunk, first, since, masks);
            visit(first, masks);
        }
    }

    /// Works out the [`rows`](Self::rows) of the spans from number `first` on. It goes term by term,
    /// so that each term's column is found once.
    #[inline(always)]
    fn fill_masks(
        &self,
        store: &Store,
        id: ChunkId,
        first: usize,
        since: Tick,
        masks: &mut [u128],
    ) {
        let (chunk, last) = (store.chunk(id), first + masks.len() - 1);
        assert!(last * SPAN_ROWS < chunk.rows(), "a query visited a span that is not in use");
        // SAFETY: every span up to `last` has a row in use, and no later one is asked for.
        let column = |&component: &ComponentId| unsafe { Headers::of(store, id, component) };
        if self.filters_by_history() {
            let reordered =
                |span: usize| self.reordered && chunk.order_stamps(span).reordered > since;
            update(masks, first, |span, _| all_if(reordered(span)));
            for column in self.changed.iter().filter_map(column) {
                update(masks, first, |span, mask| {
                    let changed = column.at(span).map_or(Tick::NEVER, Span::changed);
                    mask | all_if(changed.max(chunk.order_stamps(span).entered) > since)
                });
            }
            for column in self.hinted.iter().filter_map(column) {
                update(masks, first, |span, mask| {
                    let order = chunk.order_stamps(span);
                    let written = column.at(span).map_or(0, |it| it.hinted_rows(since));
                    // A hint names rows, so it says nothing once entities have changed places (HINT).
                    let is_outdated = written != 0 && order.reordered > since;
                    mask | written | all_if(is_outdated || order.entered > since)
                });
            }
            for filter in &self.exact {
                let Some(column) = column(&filter.component) else { continue };
                update(masks, first, |span, mask| {
                    // No row's stamps are later than both of its span's (TRACKED).
                    let entered = chunk.order_stamps(span).entered;
                    let header = column.at(span).filter(|it| it.changed().max(entered) > since);
                    mask | header.and_then(Span::row_stamps).map_or(0, |it| filter.rows(it, since))
                });
            }
        } else {
            masks.fill(u128::MAX);
        }
        for column in self.on.iter().filter_map(column) {
            update(masks, first, |span, mask| mask & column.enabled_rows(span));
        }
        for column in self.off.iter().filter_map(column) {
            update(masks, first, |span, mask| mask & !column.enabled_rows(span));
        }
        for group in &self.one_on {
            update(masks, first, |span, mask| {
                let columns = group.iter().filter_map(column);
                mask & columns.fold(0, |any, column| any | column.enabled_rows(span))
            });
        }
        masks[last - first] &= chunk.rows_of_span(last);
    }

    /// Whether the entity at `at` matches.
    #[inline]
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
        let stamped = |component| other.uses(component, Use::writes);
        (self.watched_bits().any(toggled) || self.watched_stamps().any(stamped))
            && !self.is_disjoint_from(other)
    }
}

/// The span headers of one type in one chunk.
#[derive(Clone, Copy)]
struct Headers<'a> {
    /// A shared component has none.
    block: Option<Block>,
    /// A chunk component has one header, for all the chunk's rows.
    is_per_chunk: bool,
    store: PhantomData<&'a Store>,
}

impl<'a> Headers<'a> {
    /// `None` if the chunk lacks the type.
    ///
    /// # Safety
    ///
    /// The result may be asked only about spans that have a row in use.
    #[inline]
    unsafe fn of(store: &'a Store, chunk: ChunkId, component: ComponentId) -> Option<Self> {
        let archetype = store.archetype(store.chunk(chunk).archetype());
        archetype.contains(component).then(|| Self {
            block: store.blocks(component).get(chunk),
            is_per_chunk: store.info(component).role() == Role::PerChunk,
            store: PhantomData,
        })
    }

    #[inline(always)]
    fn at(self, span: usize) -> Option<&'a Span> {
        // SAFETY: the span has a row in use, so it lies within the chunk's block (BLOCKS).
        Some(unsafe { self.block?.span(if self.is_per_chunk { 0 } else { span }) })
    }

    #[inline(always)]
    fn enabled_rows(self, span: usize) -> u128 {
        !self.at(span).map_or(0, Span::disabled_rows)
    }
}

/// Replaces each mask with what `new` gives for its span's number and its old value.
#[inline(always)]
fn update(masks: &mut [u128], first: usize, new: impl Fn(usize, u128) -> u128) {
    masks.iter_mut().enumerate().for_each(|(index, mask)| *mask = new(first + index, *mask));
}

#[inline(always)]
fn all_if(passes: bool) -> u128 {
    if passes { u128::MAX } else { 0 }
}

fn clash(a: &Access, b: &Access) -> bool {
    a.component == b.component && a.usage.excludes(b.usage)
}
