//! Values by entity that belong to one peer or to its renderer, outside the simulation.

use std::collections::BTreeMap;
use std::fmt;

use dotwork_ecs::{Group, IntoSystem, Loaded, World};
use dotwork_storage::Entity;

/// A resource that holds a `T` for any entities, and that the simulation never notices.
///
/// Use it for what differs between peers: which player is this machine's, a selection, a GPU handle,
/// a smoothed position. A component will not do for these, even a transient one. Adding it moves the
/// entity to another chunk, which changes the order of queries on this peer alone.
///
/// No snapshot, save or checksum sees the table, so a rollback leaves its values alone. The value of a
/// destroyed entity is kept until no rollback can bring that entity back.
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_scene::{SideTable, Snapshot};
///
/// struct NameTag(&'static str);
///
/// let mut world = World::new();
/// let player = world.spawn(());
/// let (checksum, snapshot) = (world.checksum()?, Snapshot::take(&mut world)?);
///
/// SideTable::of(&mut world).insert(player, NameTag("you"));
/// assert_eq!(world.checksum()?, checksum);
///
/// world.destroy(player);
/// snapshot.restore(&mut world)?;
/// assert_eq!(SideTable::<NameTag>::of(&mut world).get(player).unwrap().0, "you");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Once [`of`](Self::of) has added it, presentation systems can take it as a `Res` or `ResMut`.
pub struct SideTable<T> {
    entries: BTreeMap<Entity, SideEntry<T>>,
    /// The frame of the last sweep, which is the search for entries whose entities have been
    /// destroyed.
    swept_in: u64,
}

struct SideEntry<T> {
    value: T,
    /// The frame in which a sweep first found that the entity had ended.
    ended_by: Option<u64>,
}

/// A sweep reads every entry, so there is one only in this many frames.
const FRAMES_BETWEEN_SWEEPS: u64 = 64;

impl<T: Send + 'static> SideTable<T> {
    /// The world's table for `T`, which is added on first use. Loading a save empties it.
    pub fn of(world: &mut World) -> &mut Self {
        if world.try_resource::<Self>().is_none() {
            world.insert_resource(Self { entries: BTreeMap::new(), swept_in: 0 });
            let name = std::any::type_name::<Self>();
            world.on_load(name, Self::after_load);
            world.add_system(Self::sweep.named(name).in_group(Group::PRESENTATION));
        }
        world.resource_mut()
    }

    /// Drops the values whose handles may now be given to other entities.
    fn after_load(world: &mut World, loaded: Loaded<'_>) {
        if !loaded.is_restore() || world.try_resource::<Self>().is_none() {
            return;
        }
        world.resource_scope(|world, table: &mut Self| {
            table.entries.retain(|&entity, entry| {
                let is_alive = world.contains(entity);
                entry.ended_by = entry.ended_by.filter(|_| !is_alive);
                loaded == Loaded::Snapshot && (is_alive || world.store().has_ended(entity))
            });
        });
    }

    /// Drops the values of entities that were destroyed in a confirmed frame, which no rollback can
    /// undo.
    fn sweep(world: &mut World) {
        let (frame, confirmed) = (world.time().frame(), world.timeline().confirmed_frame());
        let is_due = |table: &Self| frame.abs_diff(table.swept_in) >= FRAMES_BETWEEN_SWEEPS;
        if !world.try_resource().is_some_and(is_due) {
            return;
        }
        world.resource_scope(|world, table: &mut Self| {
            table.swept_in = frame;
            table.entries.retain(|&entity, entry| {
                world.contains(entity) || *entry.ended_by.get_or_insert(frame) > confirmed
            });
        });
    }
}

impl<T> SideTable<T> {
    /// Gives `entity` a value, and returns the one that it had.
    ///
    /// A rollback to before the entity was made drops the value, because the replay may give the same
    /// handle to another entity. Use [`get_or_insert_with`](Self::get_or_insert_with) for what can be
    /// made again.
    pub fn insert(&mut self, entity: Entity, value: T) -> Option<T> {
        self.entries.insert(entity, SideEntry { value, ended_by: None }).map(|old| old.value)
    }

    /// The value of `entity`, which is made if it has none.
    pub fn get_or_insert_with(&mut self, entity: Entity, make: impl FnOnce() -> T) -> &mut T {
        let make = || SideEntry { value: make(), ended_by: None };
        &mut self.entries.entry(entity).or_insert_with(make).value
    }

    /// The value of `entity`.
    pub fn get(&self, entity: Entity) -> Option<&T> {
        self.entries.get(&entity).map(|entry| &entry.value)
    }

    /// The value of `entity`, for writing.
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        self.entries.get_mut(&entity).map(|entry| &mut entry.value)
    }

    /// Takes the value of `entity` out.
    pub fn remove(&mut self, entity: Entity) -> Option<T> {
        self.entries.remove(&entity).map(|entry| entry.value)
    }

    /// Every value, in the order of the handles. Some of the entities may have been destroyed lately.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &T)> {
        self.entries.iter().map(|(&entity, entry)| (entity, &entry.value))
    }

    /// As [`iter`](Self::iter), for writing.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Entity, &mut T)> {
        self.entries.iter_mut().map(|(&entity, entry)| (entity, &mut entry.value))
    }
}

impl<T: fmt::Debug> fmt::Debug for SideTable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
