//! What a typed query keeps from one use to the next. A system has a state for each of its queries,
//! and the world has one for each type of query that it has been asked for.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::marker::PhantomData;

use dotwork_storage::Store;

use super::terms::Terms;
use super::{Fetch, MatchCache, Query, QueryData, QueryFilter, QueryPlan};
use crate::context::CallerContext;

/// Registers the types of a query or a lookup, adds its terms to `terms`, and makes its plan.
/// Panics if one term writes a type that another also reaches (EXCLUSIVE).
#[track_caller]
pub(super) fn plan_query<D: Fetch, F: QueryFilter>(
    store: &mut Store,
    mut terms: Terms,
) -> (D, QueryPlan) {
    let fetch = D::register(store, &mut terms);
    F::register(store, &mut terms);
    match QueryPlan::new(&terms, store) {
        Ok(plan) => (fetch, plan),
        Err(component) => panic!(
            "a query writes `{}` and asks for it a second time; remove one of the two terms",
            store.info(component).name()
        ),
    }
}

/// A query's component ids, plan and list of chunks. They hold only for the store that they were
/// made for.
pub struct QueryState<D: QueryData, F> {
    fetch: D::Fetch,
    pub(crate) cache: MatchCache,
    filter: PhantomData<fn(F) -> F>,
}

impl<D: QueryData, F: QueryFilter> QueryState<D, F> {
    #[track_caller]
    pub(crate) fn new(store: &mut Store) -> Self {
        let (fetch, plan) = plan_query::<D::Fetch, F>(store, Terms::default());
        Self { fetch, cache: MatchCache::new(plan), filter: PhantomData }
    }

    /// Brings the list of chunks up to date, and makes a query over it. This does not wait for
    /// jobs, since a query that only schedules a job of its own need not.
    ///
    /// # Safety
    ///
    /// The context's store must be the one given to `new`. For `'w`, nothing on this thread may
    /// conflict with the query (EXCLUSIVE).
    #[inline]
    pub(crate) unsafe fn open<'w>(&'w mut self, context: CallerContext<'w>) -> Query<'w, D, F> {
        Query {
            context,
            fetch: self.fetch,
            matches: Cow::Borrowed(self.cache.current(context.core)),
            since: context.caller.last_run,
            after: None,
            grain: None,
            terms: PhantomData,
        }
    }
}
