//! Tells the rest of a program that entities have come from a snapshot, a save or a scene.
//!
//! Restoring replaces every entity at once and runs no hooks. It also winds back the handles that
//! new entities get, and the change stamps. So whatever keeps a handle or a stamp outside the
//! world's saved state has to find out, either by comparing [`World::restore_count`] when it is next
//! used, or at once through [`World::on_load`].

use std::sync::Arc;

use dotwork_storage::Entity;

use crate::World;

/// What has just been loaded into a world. [`World::on_load`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loaded<'a> {
    /// A snapshot has replaced all entities with those that this world had at another time.
    Snapshot,
    /// A save has replaced all entities. It may come from another world or an older program.
    Save,
    /// These entities of a scene have joined the others. Their add hooks have not run yet.
    Scene(&'a [Entity]),
}

impl Loaded<'_> {
    /// Whether all entities were replaced, so that a handle from before may now mean another one.
    pub fn is_restore(&self) -> bool {
        matches!(self, Self::Snapshot | Self::Save)
    }
}

type LoadCallback = Arc<dyn Fn(&mut World, Loaded<'_>) + Send + Sync>;

/// A world's callbacks for loads, and its count of restores. Neither is saved.
#[derive(Default)]
pub(crate) struct LoadListeners {
    /// Sorted by name, so that the order in which modules are installed does not matter.
    callbacks: Vec<(Box<str>, LoadCallback)>,
    pub restores: u64,
}

impl World {
    /// How many times a snapshot or a save has replaced this world's entities. A restore never
    /// winds it back, and it is not saved, so a simulation must not depend on it.
    ///
    /// Keep it beside any handles or change stamps that you cache outside the world. When it
    /// differs, a cached handle may have been given to another entity, and a cached stamp may miss
    /// changes.
    #[inline]
    pub fn restore_count(&self) -> u64 {
        self.persistence.listeners.restores
    }

    /// Calls `callback` after each restored snapshot, each loaded save and each arrival of a
    /// scene's entities. Callbacks run in order of `name`, and a second one of a name replaces the
    /// first.
    ///
    /// After a restore, the entities and all persisted state are in place. Use the callback to
    /// rebuild what is derived from them. If it changes anything that is saved, a replay will differ
    /// from the first run.
    ///
    /// ```
    /// use dotwork::ecs::Loaded;
    /// use dotwork::prelude::*;
    ///
    /// struct Selection(Option<Entity>);
    ///
    /// let mut world = World::new();
    /// let unit = world.spawn(());
    /// world.insert_resource(Selection(Some(unit)));
    /// world.on_load("selection", |world, loaded| {
    ///     if loaded.is_restore() {
    ///         world.resource_mut::<Selection>().0 = None;
    ///     }
    /// });
    ///
    /// // Loading a save ends with this call.
    /// world.finish_load(Loaded::Save);
    /// assert_eq!(world.resource::<Selection>().0, None);
    /// assert_eq!(world.restore_count(), 1);
    /// ```
    pub fn on_load(
        &mut self,
        name: &str,
        callback: impl Fn(&mut World, Loaded<'_>) + Send + Sync + 'static,
    ) {
        let callbacks = &mut self.persistence.listeners.callbacks;
        match callbacks.binary_search_by(|(other, _)| (**other).cmp(name)) {
            Ok(index) => callbacks[index].1 = Arc::new(callback),
            Err(index) => callbacks.insert(index, (name.into(), Arc::new(callback))),
        }
    }

    /// Counts a restore and calls the [`on_load`](Self::on_load) callbacks. Snapshots, saves and
    /// scenes do this themselves. Call it if you replace or fill the [store](Self::store_mut) by
    /// other means.
    pub fn finish_load(&mut self, loaded: Loaded<'_>) {
        self.persistence.listeners.restores += u64::from(loaded.is_restore());
        self.call_load_callbacks(loaded);
    }

    pub(crate) fn call_load_callbacks(&mut self, loaded: Loaded<'_>) {
        if loaded.is_restore() {
            self.note_restore(loaded);
        }
        // The list is copied because a callback may add another.
        for (_, callback) in self.persistence.listeners.callbacks.clone() {
            callback(self, loaded);
        }
    }
}
