//! Builds queries over types that are known only at run time. Such a query has the same terms, plan
//! and cache as a typed one. It has no fetch, so `untyped_pass` lends its columns as bytes.

use std::borrow::Cow;
use std::sync::Arc;

use dotwork_storage::{
    ComponentId, Encoder, Error, OrderedMap, Role, StoreId, Tick, TypeInfo, Values,
};

use super::terms::{AccessKind, DataTerm, ExactFilter, Match, Terms};
use super::untyped_pass::{UntypedPass, UntypedRun};
use super::{MatchCache, QueryPlan};
use crate::World;

/// A query built from component ids, for scripts, editors and hosts in other languages.
///
/// Its *columns* are numbered in the order in which they were added. It belongs to the first world
/// that it is used on; on another, it finds the same types again or gives an error.
/// [`UntypedPass`] has an example.
#[derive(Debug, Default)]
#[must_use]
pub struct UntypedQuery {
    terms: Terms,
    since: Option<Tick>,
    /// The encoded value that each of these shared types must have, by the type's name.
    shared: OrderedMap<Arc<str>, Vec<u8>>,
    allows_raw_writes: bool,
    binding: Option<StoreBinding>,
}

/// The plan and the cache for the store that the query was last used on.
#[derive(Debug)]
struct StoreBinding {
    store: StoreId,
    type_epoch: u64,
    /// What each id in the terms stands for, so that another store can be asked for the same types.
    types: Vec<(ComponentId, Arc<TypeInfo>)>,
    cache: MatchCache,
}

impl UntypedQuery {
    /// A query with no terms, which matches everything but prefabs and disabled entities.
    pub fn new() -> Self {
        Self::default()
    }

    fn edited(mut self, edit: impl FnOnce(&mut Terms)) -> Self {
        edit(&mut self.terms);
        self.binding = None;
        self
    }

    fn column(self, component: ComponentId, usage: AccessKind, optional: bool) -> Self {
        self.edited(|terms| terms.data.push(DataTerm { component, usage, optional }))
    }

    /// Adds a column to read. The type must be present and enabled, unless a filter says otherwise.
    pub fn read(self, component: ComponentId) -> Self {
        self.column(component, AccessKind::Read, false)
    }

    /// As [`read`](Self::read), for writing.
    pub fn write(self, component: ComponentId) -> Self {
        self.column(component, AccessKind::Write, false)
    }

    /// Adds a column to read where it is present.
    pub fn read_optional(self, component: ComponentId) -> Self {
        self.column(component, AccessKind::Read, true)
    }

    /// Adds a column to write where it is present.
    pub fn write_optional(self, component: ComponentId) -> Self {
        self.column(component, AccessKind::Write, true)
    }

    /// Lets it write Rust types and buffers too. Their columns are not lent as bytes, so only
    /// [`UntypedRun::raw`] reaches them, and whoever writes through that must leave valid values.
    /// The C API needs this for its pointers to built-in components.
    #[doc(hidden)]
    pub fn allow_raw_writes(self) -> Self {
        Self { allows_raw_writes: true, ..self }
    }

    /// Adds a filter.
    pub fn filter(self, component: ComponentId, mode: Match) -> Self {
        self.edited(|terms| terms.filters.push((component, mode)))
    }

    /// As [`WithAny`](crate::WithAny).
    pub fn any(self, components: &[ComponentId]) -> Self {
        self.edited(|terms| terms.any.push(components.to_vec()))
    }

    /// As [`Changed`](crate::Changed).
    pub fn changed(self, component: ComponentId) -> Self {
        self.edited(|terms| terms.changed.push(component))
    }

    /// As [`Added`](crate::Added). Using the query is an error unless the type is tracked.
    pub fn added(self, component: ComponentId) -> Self {
        self.edited(|terms| terms.exact.push(ExactFilter { component, only_added: true }))
    }

    /// As [`Written`](crate::Written). Using the query is an error unless the type is tracked.
    pub fn written(self, component: ComponentId) -> Self {
        self.edited(|terms| terms.exact.push(ExactFilter { component, only_added: false }))
    }

    /// As [`Reordered`](crate::Reordered).
    pub fn reordered(self) -> Self {
        self.edited(|terms| terms.reordered = true)
    }

    /// As [`IncludePrefabs`](crate::IncludePrefabs).
    pub fn include_prefabs(self) -> Self {
        self.edited(|terms| terms.include_prefabs = true)
    }

    /// As [`IncludeDisabled`](crate::IncludeDisabled).
    pub fn include_disabled(self) -> Self {
        self.edited(|terms| terms.include_disabled = true)
    }

    /// As [`Query::since`](crate::Query::since).
    pub fn set_since(&mut self, tick: Tick) {
        self.since = Some(tick);
    }

    /// Passes only entities whose shared component equals `value`, in place of any earlier value of
    /// that type. The time of each use grows with the number of chunks that match otherwise.
    pub fn set_shared(&mut self, value: &Values) -> Result<(), Error> {
        let name = value.info().name();
        if value.info().role() != Role::Shared || value.count() != 1 {
            let reason = "is not one value of a shared type, so no query can be narrowed to it";
            return Err(Error::BadType { component: name.clone(), reason: reason.into() });
        }
        self.shared.insert(name.clone(), value.to_encoded()?.bytes);
        Ok(())
    }

    /// How many entities match.
    pub fn count(&mut self, world: &mut World) -> Result<usize, Error> {
        Ok(self.begin(world)?.count())
    }

    /// Calls `body` for each run of consecutive entities. The errors are those of
    /// [`begin`](Self::begin).
    pub fn for_each(
        &mut self,
        world: &mut World,
        mut body: impl FnMut(UntypedRun<'_>),
    ) -> Result<(), Error> {
        let unused = self.begin(world)?.for_each(|run, _| body(run));
        world.core.waiting.get_mut().recycle(unused);
        Ok(())
    }

    /// As [`for_each`](Self::for_each), on the world's workers. It returns when all runs are done.
    pub fn par_for_each(
        &mut self,
        world: &mut World,
        body: impl Fn(UntypedRun<'_>) + Sync,
    ) -> Result<(), Error> {
        let unused = self.begin(world)?.par_for_each(|run, _| body(run));
        world.core.waiting.get_mut().recycle(unused);
        Ok(())
    }

    /// Finds the matching entities, for a pass that can also record commands and read resources.
    ///
    /// It is an error if the query writes a type twice, or writes one that is shared, or one that
    /// was not defined at run time.
    pub fn begin<'a>(&'a mut self, world: &'a mut World) -> Result<UntypedPass<'a>, Error> {
        let current = self.binding.as_ref().is_some_and(|binding| {
            binding.store == *world.store().id() && binding.type_epoch == world.store().type_epoch()
        });
        if !current {
            self.bind(world)?;
        }
        let (store, binding) = (world.store(), self.binding.as_mut().expect("it was just bound"));
        let mut matches = Cow::Borrowed(binding.cache.current(&world.core));
        for (name, wanted) in &self.shared {
            let (component, mut found) = (store.find_named(name), Encoder::new());
            let chunks = matches.chunks.iter().map(|run| run.chunk).filter(|&chunk| {
                let value = component.and_then(|component| store.chunk(chunk).shared(component));
                found.clear();
                value.is_some_and(|it| it.value().encode(&mut found).is_ok())
                    && found.bytes() == wanted
            });
            matches = Cow::Owned(Arc::new(matches.narrowed(store, chunks)));
        }
        let since = self.since.unwrap_or(world.host.last_run);
        Ok(UntypedPass { world, matches, columns: &self.terms.data, since })
    }

    /// Translates the terms' ids if the store is another one, checks the terms, and makes the plan.
    fn bind(&mut self, world: &mut World) -> Result<(), Error> {
        let store = world.core.store_mut();
        let mut terms = self.terms.clone();
        if let Some(old) = self.binding.as_ref().filter(|old| old.store != *store.id()) {
            let find = |(id, info): &(ComponentId, _)| Ok((*id, store.register_info(info)?));
            let ids: Vec<(ComponentId, ComponentId)> =
                old.types.iter().map(find).collect::<Result<_, Error>>()?;
            terms.map_ids(|id| ids.iter().find(|(old, _)| *old == id).map_or(id, |&(_, new)| new));
        }
        let refuse = |component: ComponentId, reason: &str| Error::BadType {
            component: store.info(component).name().clone(),
            reason: reason.into(),
        };
        for DataTerm { component, .. } in terms.data.iter().filter(|access| access.usage.writes()) {
            let info = store.info(*component);
            if !(info.is_runtime() || self.allows_raw_writes) || info.role() == Role::Shared {
                let why = "cannot be written as bytes; only unshared types defined at run time can";
                return Err(refuse(*component, why));
            }
        }
        if let Some(filter) = terms.exact.iter().find(|it| !store.info(it.component).is_tracked()) {
            return Err(refuse(filter.component, "is not tracked; use `changed`, or track it"));
        }
        let plan = QueryPlan::new(&terms, store)
            .map_err(|twice| refuse(twice, "is written by a query and asked for a second time"))?;
        self.binding = Some(StoreBinding {
            store: store.id().clone(),
            type_epoch: store.type_epoch(),
            types: terms.named_types().map(|id| (id, store.info(id).clone())).collect(),
            cache: MatchCache::new(plan),
        });
        self.terms = terms;
        Ok(())
    }
}
