//! Guards: callbacks that can refuse the destruction of an entity.
//!
//! One call may destroy many entities, and a guard's answer may depend on which others go too: a
//! bridge may go if the train on it does. So when one guard spares an entity, the guards that
//! counted on that entity going are asked again, until no answer changes.

use std::collections::VecDeque;
use std::fmt;

use dotwork_storage::{ComponentType, Entity, FastMap};

use super::HookId;
use super::table::{HookCallback, MomentSet};
use crate::{BoxError, World};

/// The entities that one call is about to destroy, as a guard sees them. See
/// [`World::guard_destroy`] for an example.
pub struct Destruction<'a> {
    /// Whether the call was asked to destroy an entity.
    is_selected: &'a dyn Fn(Entity) -> bool,
    /// The entities that are known to stay.
    spared: FastMap<Entity, ()>,
    /// The entity whose guard is running.
    asking: Entity,
    /// For each entity, the entities whose guards were told that it will be destroyed. Those guards
    /// are asked again if it is spared.
    relying_on: FastMap<Entity, Vec<Entity>>,
}

impl Destruction<'_> {
    /// Whether the same call destroys `entity`. If that changes because a guard spares it, the guard
    /// that asked is called again.
    pub fn includes(&mut self, entity: Entity) -> bool {
        let goes = (self.is_selected)(entity) && !self.spared.contains_key(&entity);
        if goes {
            self.relying_on.entry(entity).or_default().push(self.asking);
        }
        goes
    }
}

impl fmt::Debug for Destruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Destruction").field("spared", &self.spared.len()).finish_non_exhaustive()
    }
}

impl World {
    /// Asks `guard` before an entity that has a `T` is destroyed. An error spares the entity, with any
    /// linked group that it is in, and is added to the [`skipped_commands`](Self::skipped_commands).
    ///
    /// Guards are not asked by [`force_destroy_all`](Self::force_destroy_all), by
    /// [`clear`](Self::clear), or when an entity moves to another world.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Carrying(Entity);
    ///
    /// let mut world = World::new();
    /// world.guard_destroy::<Carrying>(|world, bridge, destruction| {
    ///     let Carrying(train) = *world.get(bridge)?;
    ///     if destruction.includes(train) { Ok(()) } else { Err("a train is on it".into()) }
    /// });
    /// let train = world.spawn(());
    /// let bridge = world.spawn(Carrying(train));
    /// assert!(!world.destroy(bridge));
    /// assert_eq!(world.destroy_all(&[bridge, train]), 2);
    /// ```
    pub fn guard_destroy<T: ComponentType>(
        &mut self,
        guard: impl Fn(&World, Entity, &mut Destruction<'_>) -> Result<(), BoxError>
        + Send
        + Sync
        + 'static,
    ) -> HookId {
        self.add_callback::<T>(
            MomentSet::GUARD,
            "guard_destroy",
            HookCallback::Guard(Box::new(guard)),
        )
    }

    /// Whether any of the entity's types has a guard. The hook table must be up to date.
    #[inline]
    pub(in crate::world) fn is_guarded(&self, entity: Entity) -> bool {
        let archetype = self.archetype_id(entity);
        archetype.is_some_and(|id| self.hooks.table.of_archetype(id).overlaps(MomentSet::GUARD))
    }

    /// Asks the guards of the `guarded` entities, and returns every entity that must stay: those
    /// that were refused, and all that share a linked group with one. `owners` are the targets that
    /// have linked groups.
    pub(in crate::world) fn ask_guards(
        &mut self,
        guarded: Vec<Entity>,
        owners: &[Entity],
        is_selected: &dyn Fn(&World, Entity) -> bool,
    ) -> FastMap<Entity, ()> {
        let mut destruction = Destruction {
            is_selected: &|entity| is_selected(self, entity),
            spared: FastMap::default(),
            asking: Entity::NULL,
            relying_on: FastMap::default(),
        };
        let (mut to_ask, mut refusals) = (VecDeque::from(guarded), Vec::new());
        let mut groups: Option<LinkedGroupIndex> = None;
        while let Some(entity) = to_ask.pop_front() {
            if destruction.spared.contains_key(&entity) {
                continue;
            }
            destruction.asking = entity;
            let Err(error) = self.ask_guards_of(entity, &mut destruction) else { continue };
            refusals.push(error);
            let groups = groups.get_or_insert_with(|| LinkedGroupIndex::of(self, owners));
            let mut staying = vec![entity];
            while let Some(entity) = staying.pop() {
                if destruction.spared.insert(entity, ()).is_none() {
                    to_ask.extend(destruction.relying_on.remove(&entity).into_iter().flatten());
                    groups.drain_groups_of(entity, &mut staying);
                }
            }
        }
        let (spared, origin) = (destruction.spared, self.host.name.clone());
        refusals.into_iter().for_each(|error| self.report_skipped(&origin, "destroy", error));
        spared
    }

    fn ask_guards_of(
        &self,
        entity: Entity,
        destruction: &mut Destruction<'_>,
    ) -> Result<(), BoxError> {
        let table = &self.hooks.table;
        let types = self.store().archetype_of(entity).into_iter().flat_map(|it| it.types());
        let mut positions = types.flat_map(|&component| table.positions_of(component));
        positions.try_for_each(|position| match &table.hooks[position].callback {
            HookCallback::Guard(guard) => guard(self, entity, destruction),
            _ => Ok(()),
        })
    }
}

/// The linked groups among the targets of a destruction. Each group is destroyed or spared as a
/// whole.
struct LinkedGroupIndex {
    members: Vec<Vec<Entity>>,
    /// The positions in `members` of the groups that an entity is in.
    memberships: FastMap<Entity, Vec<usize>>,
}

impl LinkedGroupIndex {
    fn of(world: &World, owners: &[Entity]) -> Self {
        let members: Vec<Vec<Entity>> =
            owners.iter().map(|&owner| world.store().linked_group(owner)).collect();
        let mut memberships: FastMap<Entity, Vec<usize>> = FastMap::default();
        for (position, group) in members.iter().enumerate() {
            group.iter().for_each(|&member| memberships.entry(member).or_default().push(position));
        }
        Self { members, memberships }
    }

    /// Moves the members of each group that `entity` is in to `output`. That empties those groups,
    /// so each is handed out only once.
    fn drain_groups_of(&mut self, entity: Entity, output: &mut Vec<Entity>) {
        for &position in self.memberships.get(&entity).into_iter().flatten() {
            output.append(&mut self.members[position]);
        }
    }
}
