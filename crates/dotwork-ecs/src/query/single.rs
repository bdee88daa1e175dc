//! The methods of a query that reach one entity: by its handle, or as the only match.

#![allow(unsafe_code)]

use std::borrow::Cow;

use dotwork_storage::{Entity, Error, SPAN_ROWS};

use super::selection::SelectionForm;
use super::{Fetch, Query, QueryData, QueryFilter, ReadOnlyData};

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Whether `entity` matches.
    pub fn contains(&self, entity: Entity) -> bool {
        self.store_for_filters();
        self.find(entity).is_some()
    }

    /// The data of one entity. The error says which term excludes it.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<D::Item<'w>, Error>
    where
        D: ReadOnlyData,
    {
        // SAFETY: the query only reads.
        unsafe { self.item_of(entity) }
    }

    /// The data of the only entity that matches. The error gives the count.
    pub fn single(&self) -> Result<D::Item<'w>, Error>
    where
        D: ReadOnlyData,
    {
        self.try_single()?.ok_or_else(|| Self::not_singleton(0))
    }

    /// As [`single`](Self::single), but `None` if no entity matches. Several are still an error.
    pub fn try_single(&self) -> Result<Option<D::Item<'w>>, Error>
    where
        D: ReadOnlyData,
    {
        self.only_entity()?.map(|entity| self.get(entity)).transpose()
    }

    /// The data of one entity, for writing.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>, Error> {
        // SAFETY: the item borrows the query exclusively.
        unsafe { self.item_of(entity) }
    }

    /// The data of the only entity that matches, for writing.
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, Error> {
        self.try_single_mut()?.ok_or_else(|| Self::not_singleton(0))
    }

    /// As [`single_mut`](Self::single_mut), but `None` if no entity matches.
    pub fn try_single_mut(&mut self) -> Result<Option<D::Item<'_>>, Error> {
        self.only_entity()?.map(|entity| self.get_mut(entity)).transpose()
    }

    fn only_entity(&self) -> Result<Option<Entity>, Error> {
        let store = self.context.core.store();
        match self.select(SelectionForm::RunsOnly).rows().runs {
            [] => Ok(None),
            [run] if run.rows().len() == 1 => {
                Ok(Some(store.chunk(run.chunk).entities()[run.rows().start]))
            }
            runs => Err(Self::not_singleton(runs.iter().map(|run| run.rows().len()).sum())),
        }
    }

    #[cold]
    fn not_singleton(count: usize) -> Error {
        Error::NotSingleton { query: Self::name().into(), count }
    }

    /// # Safety
    ///
    /// `'a` must be within `'w`, and this query must give nothing that conflicts during it.
    #[inline]
    pub(super) unsafe fn item_of<'a>(&self, entity: Entity) -> Result<D::Item<'a>, Error> {
        let store = self.ready();
        let Some((columns, row)) = self.find(entity) else {
            return Err(self.matches.plan.refusal(store, entity));
        };
        // SAFETY: the row is in use (RECORDS) and matches, so other parameters leave it alone
        // (EXCLUSIVE). Conflicting jobs are done (ORDERED).
        unsafe {
            D::Fetch::stamp(columns, row / SPAN_ROWS, store.now());
            Ok(D::item(D::Fetch::item(columns, row)))
        }
    }

    /// The columns and row of `entity`, if it matches. The jobs that could change that must be done.
    fn find(&self, entity: Entity) -> Option<(<D::Fetch as Fetch>::Columns, usize)> {
        let (store, matches) = (self.context.core.store(), &self.matches);
        let at = store.entity_table().locate(entity)?;
        let columns = D::Fetch::open(self.fetch.tables(store), at.chunk)?;
        let is_match = matches.plan.admits(store, at, self.since)
            && (matches!(matches, Cow::Borrowed(_))
                || matches.chunks.iter().any(|run| run.chunk == at.chunk));
        is_match.then_some((columns, at.row))
    }
}
