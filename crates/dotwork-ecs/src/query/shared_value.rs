//! Narrows a query to the entities that have one value of a shared component, as Unity's
//! `SetSharedComponentFilter`. All the entities of a chunk have the same shared values, so this
//! only shortens the query's list of chunks.

use std::borrow::Cow;
use std::sync::Arc;

use dotwork_storage::{ChunkId, SharedComponent};

use super::{Query, QueryData, QueryFilter};

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Keeps only the entities whose shared component equals `value`. Several such filters must all
    /// hold.
    ///
    /// This calls `==` once for each of the query's chunks. Where there are thousands, as with a
    /// value for each cell of a map, use [`with_shared_exact`](Self::with_shared_exact).
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component, PartialEq)]
    /// #[component(shared)]
    /// struct Team(u8);
    ///
    /// let mut world = World::new();
    /// let (red, blue) = (world.spawn(()), world.spawn(()));
    /// world.set_shared(red, Team(1)).unwrap();
    /// world.set_shared(blue, Team(2)).unwrap();
    /// assert_eq!(world.query::<Entity>().with_shared(&Team(2)).entities(), [blue]);
    /// ```
    #[must_use]
    pub fn with_shared<T: SharedComponent + PartialEq>(mut self, value: &T) -> Self {
        let (store, matches) = (self.context.core.store(), &self.matches);
        let component = store.find::<T>();
        let has_value = |&chunk: &ChunkId| {
            let chunk = store.chunk(chunk);
            // Shared values never change in place, so no job can be writing one.
            component.is_some_and(|component| chunk.shared(component).is_some())
                && store.get::<T>(chunk.entities()[0]).is_ok_and(|shared| shared == value)
        };
        let chunks = matches.chunks.iter().map(|run| run.chunk).filter(has_value);
        self.matches = Cow::Owned(Arc::new(matches.narrowed(store, chunks)));
        self
    }

    /// Keeps only the entities whose shared component has the same bits as `value` in every field.
    /// That is the test by which the world sorts entities into chunks, so `0.0` is not `-0.0`.
    ///
    /// The value is looked up in an index, so the cost is only that of the chunks that have it.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// #[component(shared)]
    /// struct MapCell(i32, i32);
    ///
    /// let mut world = World::new();
    /// let trees = world.spawn_batch([(); 100]);
    /// for (x, &tree) in (0..).zip(&trees) {
    ///     world.set_shared(tree, MapCell(x, 0)).unwrap();
    /// }
    /// let found = world.query::<Entity>().with_shared_exact(&MapCell(7, 0)).entities();
    /// assert_eq!(found, [trees[7]]);
    /// ```
    #[must_use]
    pub fn with_shared_exact<T: SharedComponent>(mut self, value: &T) -> Self {
        let (store, matches) = (self.context.core.store(), &self.matches);
        let mut chunks = store.chunks_sharing(value);
        let narrowed = match matches {
            Cow::Borrowed(_) => {
                chunks.retain(|&id| {
                    matches.plan.accepts(store.archetype(store.chunk(id).archetype()))
                });
                store.sort_chunks(&mut chunks);
                matches.narrowed(store, chunks.into_iter())
            }
            // An earlier filter on a shared value has left out chunks that the plan accepts.
            Cow::Owned(_) => {
                chunks.sort_unstable_by_key(|id| id.index());
                let has_value = |id: &ChunkId| {
                    chunks.binary_search_by_key(&id.index(), |id| id.index()).is_ok()
                };
                matches
                    .narrowed(store, matches.chunks.iter().map(|run| run.chunk).filter(has_value))
            }
        };
        self.matches = Cow::Owned(Arc::new(narrowed));
        self
    }
}
