//! Parts of a world's state that snapshots share in memory.
//!
//! A game that rolls back takes a snapshot in every frame, and encoding a large part each time
//! would be too slow. Such a part can supply a [`Capture`] instead: an immutable value behind an
//! `Arc`, which successive snapshots can have in common.

use std::any::Any;
use std::sync::Arc;

use dotwork_storage::{Data, DataError, Entity, Value};

use super::{PartHandler, RestoreAction, StatePart};
use crate::{BoxError, World};

/// One part of a world's state at one moment, as snapshots, checksums and diffs see it.
/// [`World::share_part`] has an example.
pub trait Capture: Any + Send + Sync {
    /// A digest of whatever the simulation's future depends on. It must be the same in every
    /// process, and after a save and a load. `None` counts as if the world lacked the part.
    fn digest(&self) -> Option<u64>;

    /// The same content as named values, in any order. Only diffs ask for it, so it may be slow.
    fn describe(&self) -> Vec<StateEntry>;
}

/// One named value of a world's state, for a diff. [`World::share_part`] has an example.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StateEntry {
    /// The entity that it belongs to, if any.
    pub entity: Option<Entity>,
    /// What it is. No two entries of one entity, or of none, may share a name.
    pub name: Arc<str>,
    /// Its fields.
    pub value: Value,
    /// Which of the [checksum's parts](World::checksum_parts) covers it. The world fills this in.
    pub part: Arc<str>,
}

impl StateEntry {
    /// An entry of an entity, or of the world as a whole.
    pub fn new(entity: Option<Entity>, name: impl Into<Arc<str>>, value: Value) -> Self {
        let name = name.into();
        Self { entity, part: name.clone(), name, value }
    }
}

/// Takes and restores the captures of one part.
pub(super) struct SharedPart {
    pub capture: Box<dyn Fn(&World) -> Result<Arc<dyn Capture>, BoxError> + Send>,
    pub prepare: Box<dyn Fn(&World, Arc<dyn Capture>) -> Result<RestoreAction, BoxError> + Send>,
}

pub(super) type DescribeFn = Box<dyn Fn(&StatePart) -> Result<Vec<StateEntry>, DataError> + Send>;

impl World {
    /// Has snapshots, checksums and diffs use a [`Capture`] of the part that
    /// [`persist`](Self::persist) added as `name`. Saves still encode it.
    ///
    /// A part is otherwise encoded in full for each snapshot and checksum. A capture can share what
    /// has not changed with earlier ones, and can keep what belongs to one peer out of its digest.
    /// `check` and `restore` are as for [`persist_checked`](Self::persist_checked).
    ///
    /// ```
    /// use std::sync::Arc;
    /// use dotwork::ecs::{Capture, StateEntry};
    /// use dotwork::prelude::*;
    /// use dotwork::storage::Value;
    ///
    /// /// A large map that seldom changes. Each change makes a new one.
    /// struct Map { tiles: Vec<u8>, digest: u64 }
    ///
    /// fn map_of(tiles: Vec<u8>) -> Arc<Map> {
    ///     let mix = |digest: u64, &tile: &u8| digest.wrapping_mul(257).wrapping_add(tile.into());
    ///     Arc::new(Map { digest: tiles.iter().fold(1, mix), tiles })
    /// }
    ///
    /// impl Capture for Map {
    ///     fn digest(&self) -> Option<u64> {
    ///         Some(self.digest)
    ///     }
    ///
    ///     fn describe(&self) -> Vec<StateEntry> {
    ///         vec![StateEntry::new(None, "map", Value::of(&self.tiles))]
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(map_of(vec![0; 4096]));
    /// world.persist(
    ///     "map",
    ///     |world| Ok(Some(world.resource::<Arc<Map>>().tiles.clone())),
    ///     |world, tiles| _ = world.insert_resource(map_of(tiles.unwrap_or_default())),
    /// );
    /// world.share_part(
    ///     "map",
    ///     |world| Ok(world.resource::<Arc<Map>>().clone()),
    ///     |_, map| Ok(map),
    ///     |world, map| _ = world.insert_resource(map),
    /// );
    /// let before = world.checksum().unwrap();
    /// world.insert_resource(map_of(vec![1; 4096]));
    /// assert_ne!(world.checksum().unwrap(), before);
    /// ```
    ///
    /// # Panics
    ///
    /// If the world has no part of that name.
    #[track_caller]
    pub fn share_part<C: Capture, Checked: Send + 'static>(
        &mut self,
        name: &str,
        capture: fn(&World) -> Result<Arc<C>, BoxError>,
        check: fn(&World, Arc<C>) -> Result<Checked, BoxError>,
        restore: fn(&mut World, Checked),
    ) {
        self.handler_of_part(name).sharing = Some(SharedPart {
            capture: Box::new(move |world| Ok(capture(world)?)),
            prepare: Box::new(move |world, taken: Arc<dyn Capture>| {
                let taken: Arc<dyn Any + Send + Sync> = taken;
                let taken = taken.downcast().map_err(|_| "it was captured as another type")?;
                let checked = check(world, taken)?;
                Ok(Box::new(move |world| restore(world, checked)))
            }),
        });
    }

    /// Says how a diff is to split up the part that [`persist`](Self::persist) added as `name`, so
    /// that it can name the entry that differs. Without this the whole part is one entry.
    ///
    /// ```
    /// use dotwork::ecs::StateEntry;
    /// use dotwork::prelude::*;
    /// use dotwork::storage::Value;
    ///
    /// let mut world = World::new();
    /// world.persist("gold", |_| Ok(Some([30_u32, 50])), |_, _| {});
    /// world.describe_saved_part("gold", |[red, blue]: [u32; 2]| {
    ///     let entry = |team, gold| StateEntry::new(None, team, Value::of(&gold));
    ///     vec![entry("red's gold", red), entry("blue's gold", blue)]
    /// });
    /// assert!(world.state_entries().unwrap().iter().any(|entry| &*entry.name == "red's gold"));
    /// ```
    ///
    /// # Panics
    ///
    /// If the world has no part of that name.
    #[track_caller]
    pub fn describe_saved_part<T: Data>(&mut self, name: &str, describe: fn(T) -> Vec<StateEntry>) {
        self.handler_of_part(name).describe = Some(Box::new(move |part| part.read().map(describe)));
    }

    #[track_caller]
    fn handler_of_part(&mut self, name: &str) -> &mut PartHandler {
        match self.persistence.handler_index(&format!("parts/{name}")) {
            Some(place) => &mut self.persistence.handlers[place],
            None => panic!("the world has no part `{name}`; call `persist` first"),
        }
    }
}
