//! Brings an index up to date, from the removals and change stamps since it was last read.
//!
//! An entity leaves an index by losing its `T`, by becoming a prefab or disabled, or by having its `T`
//! switched off. It joins, or changes its key, by being written or by coming to a span. Filing an
//! entity again does no harm, so the filters need only be sure to miss nothing.

use std::fmt;
use std::marker::PhantomData;
use std::ops::DerefMut;

use dotwork_ecs::{
    Changed, Component, Disabled, Entity, MaybeWritten, Prefab, Query, QueryFilter, RemovalCursor,
    Reordered, ResMut, SystemParam, ThisSystem, Tick, WithAny, WithDisabled, WithPresent, World,
};

use crate::{Index, Key};

type Hidden<T> = (WithPresent<T>, WithAny<(Prefab, Disabled)>, Reordered);
type SwitchedOff<T> = (WithDisabled<T>, Changed<T>, Reordered);
type Stale<T> = (MaybeWritten<T>, Reordered);

/// How far an index has caught up. It is a resource of its own, so that a reader that finds nothing
/// new need not wait for the jobs that are reading the index.
pub struct Progress<T, K> {
    removals: RemovalCursor,
    /// `None` if the index has to be compared with every entity.
    since: Option<Tick>,
    index: PhantomData<fn() -> (T, K)>,
}

impl<T: Component, K> Progress<T, K> {
    pub(crate) fn new(world: &mut World) -> Self {
        Self { removals: world.removal_cursor::<T>(), since: None, index: PhantomData }
    }
}

/// One catching up. It borrows the index mutably only where that is wrong.
struct Refresh<'a, I> {
    index: &'a mut I,
    since: Tick,
    /// If every entity is being looked at, whether each handle's index has been seen.
    seen: Option<Vec<bool>>,
}

impl<'a, T: Component, K: Key, I: DerefMut<Target = Index<T, K>>> Refresh<'a, I> {
    /// `removed` is `None` after a restore, which also winds the stamps back.
    fn new(index: &'a mut I, since: Option<Tick>, removed: Option<&[Entity]>) -> Self {
        let Some((since, removed)) = since.zip(removed) else {
            return Self { index, since: Tick::NEVER, seen: Some(Vec::new()) };
        };
        let mut refresh = Self { index, since, seen: None };
        removed.iter().for_each(|&entity| refresh.remove(entity));
        refresh
    }

    fn remove(&mut self, entity: Entity) {
        if self.index.key(entity).is_some() {
            self.index.remove(entity);
        }
    }

    fn remove_all<F: QueryFilter>(&mut self, query: Query<'_, Entity, F>) {
        query.since(self.since).for_each(|entity| self.remove(entity));
    }

    fn finish(mut self, stale: Query<'_, (Entity, &T), Stale<T>>) {
        stale.since(self.since).for_each(|(entity, value)| {
            if let Some(key) = self.index.new_key(entity, value) {
                self.index.insert(entity, key);
            }
            if let Some(seen) = &mut self.seen {
                let slot = entity.index() as usize;
                seen.resize(seen.len().max(slot + 1), false);
                seen[slot] = true;
            }
        });
        if let Some(seen) = self.seen.take() {
            let is_gone = |entity: &Entity| seen.get(entity.index() as usize) != Some(&true);
            let gone: Vec<Entity> = self.index.filed().filter(is_gone).collect();
            gone.into_iter().for_each(|entity| self.remove(entity));
        }
    }
}

/// A system parameter for the index of `T` by `K`. The system fails with an error unless the world
/// [has that index](crate::Indexes::add_index).
///
/// It reads every `T`. A system that also writes `T` takes the two parameters in an `InTurn`.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::index::{Indexed, Indexes};
///
/// #[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
/// struct Tile(i32, i32);
///
/// #[derive(Component)]
/// struct Crowding(usize);
///
/// fn count_neighbours(units: Query<(&Tile, &mut Crowding)>, mut tiles: Indexed<Tile>) {
///     units.with(tiles.current()).schedule_parallel(|(tile, crowding), tiles| {
///         crowding.0 = tiles.get(tile).len();
///     });
/// }
/// let mut world = World::new();
/// world.add_index::<Tile>().add_system(count_neighbours);
/// let units = world.spawn_batch([0, 0, 1].map(|x| (Tile(x, 0), Crowding(0))));
/// world.update(0.1).unwrap();
/// assert_eq!(world.get::<Crowding>(units[0]).unwrap().0, 2);
/// ```
#[derive(SystemParam)]
pub struct Indexed<'w, T: Component, K: Key = T> {
    index: ResMut<'w, Index<T, K>>,
    progress: ResMut<'w, Progress<T, K>>,
    hidden: Query<'w, Entity, Hidden<T>>,
    switched_off: Query<'w, Entity, SwitchedOff<T>>,
    stale: Query<'w, (Entity, &'static T), Stale<T>>,
    system: ThisSystem<'w>,
}

impl<'w, T: Component, K: Key> Indexed<'w, T, K> {
    /// The index, with every change so far in it. This waits for the jobs that write `T`, and looks
    /// at each span's stamps, so call it once and not for each entity.
    ///
    /// The result dereferences to the [`Index`], and can be an argument of any job.
    pub fn current(&mut self) -> &ResMut<'w, Index<T, K>> {
        // If a key's function panics, the stamp stays taken and the next reader starts afresh.
        let since = self.progress.since.take();
        let removed = self.progress.removals.read_in(&self.system);
        let mut refresh = Refresh::new(&mut self.index, since, removed);
        refresh.remove_all(self.hidden.reborrow());
        refresh.remove_all(self.switched_off.reborrow());
        refresh.finish(self.stale.reborrow());
        self.progress.since = Some(self.system.start());
        &self.index
    }
}

impl<T: Component, K: Key> fmt::Debug for Indexed<'_, T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Indexed").finish_non_exhaustive()
    }
}

/// As [`Indexed::current`], for whoever has the whole world.
pub(crate) fn refresh<T: Component, K: Key>(world: &mut World) {
    world.resource_scope(|world, mut index: &mut Index<T, K>| {
        world.resource_scope(|world, progress: &mut Progress<T, K>| {
            let (since, removed) = (progress.since.take(), progress.removals.read(world));
            let mut refresh = Refresh::new(&mut index, since, removed);
            refresh.remove_all(world.query_filtered::<Entity, Hidden<T>>());
            refresh.remove_all(world.query_filtered::<Entity, SwitchedOff<T>>());
            refresh.finish(world.query_filtered());
            progress.since = Some(world.checkpoint());
        });
    });
}
