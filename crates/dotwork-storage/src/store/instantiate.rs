//! Instantiates a prefab: copies an entity and the members of its linked group.
//!
//! The copies are made a column at a time. A last pass then redirects references between the
//! members, so that the turret of each new tank refers to its own hull and not to the prefab's.

use super::{Store, StructuralChange};
use crate::types::ops::CloneSource;
use crate::{ArchetypeId, ChunkId, Entity, Error, FastMap, LinkedGroup, Location};

/// The entities that are being copied. The store keeps these lists between calls, so that
/// instantiating does not allocate them in every frame.
#[derive(Default)]
pub(super) struct InstantiateScratch {
    members: Vec<Entity>,
    /// Each member's place in `members`.
    places: FastMap<Entity, usize>,
    /// The archetype of each member's copies.
    targets: Vec<ArchetypeId>,
}

/// # Linked groups
impl Store {
    /// `entity` itself, and then the other live members of its [`LinkedGroup`], each once.
    pub fn linked_group(&self, entity: Entity) -> Vec<Entity> {
        if self.get::<LinkedGroup>(entity).is_err() {
            return vec![entity];
        }
        let mut group = InstantiateScratch::default();
        self.gather_group(entity, &mut group);
        group.members
    }

    /// Adds the members to an empty group.
    fn gather_group(&self, entity: Entity, group: &mut InstantiateScratch) {
        let linked = self.get::<LinkedGroup>(entity).ok().into_iter().flat_map(|list| list.iter());
        let alive = linked.map(|member| member.0).filter(|&member| self.locate(member).is_ok());
        for member in [entity].into_iter().chain(alive) {
            group.places.entry(member).or_insert_with(|| {
                group.members.push(member);
                group.members.len() - 1
            });
        }
    }

    fn copy_group(
        &mut self,
        group: &mut InstantiateScratch,
        count: usize,
        created: &mut Vec<Entity>,
    ) -> Result<(), Error> {
        for &member in &group.members {
            group.targets.push(self.instance_archetype(member)?);
        }
        created.reserve_exact(count.saturating_mul(group.members.len()));
        let mut panic = std::mem::take(&mut self.panic);
        let finished = panic.guard(|| {
            for (&member, &target) in group.members.iter().zip(&group.targets) {
                self.copy_member(member, target, count, created);
            }
            self.link_instances(group, created);
        });
        if finished.is_none() {
            // A `Clone` or `map_entities` panicked. Destroy all the copies, since one could still
            // list the original's members as its own.
            for &entity in created.iter().rev() {
                let at = self.locate(entity).expect("it was just created");
                self.delete(entity, at);
            }
            self.panic = panic;
            self.panic.release();
        }
        Ok(())
    }

    fn instance_archetype(&mut self, member: Entity) -> Result<ArchetypeId, Error> {
        let source = self.chunk(self.locate(member)?.chunk).archetype;
        let target = self
            .transition(source, StructuralChange::Instantiate)
            .expect("a copy is never nothing");
        let mut types = self.archetype(target).row_types.iter().map(|&id| self.info(id));
        match types.find(|info| !info.is_cloneable()) {
            Some(info) => Err(Error::NotCloneable { component: info.name().clone() }),
            None => Ok(target),
        }
    }

    fn copy_member(
        &mut self,
        member: Entity,
        target: ArchetypeId,
        count: usize,
        created: &mut Vec<Entity>,
    ) {
        let from = self.locate(member).expect("members are alive, and nothing here moves them");
        let shared = self.shared_in(from.chunk, target);
        let end = created.len() + count;
        while created.len() < end {
            let chunk = self.chunk_with_room(target, &shared, end - created.len());
            let rows = self.room(chunk).min(end - created.len());
            let copied = self.copy_rows(from, chunk, rows);
            self.commit_rows(chunk, if copied { rows } else { 0 }, created);
            self.panic.release();
        }
    }

    /// Fills the next `count` rows of `chunk` with copies of the row at `from`, which has all the
    /// chunk's types. If a `clone` panics, the rows are left vacant.
    fn copy_rows(&mut self, from: Location, chunk: ChunkId, count: usize) -> bool {
        let start = self.chunk(chunk).rows();
        let types = &self.archetypes[self.chunk(chunk).archetype.index()].row_types;
        let tables = types.iter().map(|&component| self.registry.table(component));
        for (done, table) in tables.clone().enumerate() {
            let clone = table.info.ops.clone.expect("`instance_archetype` checked every type");
            let original = CloneSource::Repeat(table.block(from.chunk).row(from.row, table.size));
            let target = table.block(chunk).row(start, table.size);
            // SAFETY: the original is a row in use, and the targets are vacant rows (ROWS).
            if self.panic.guard(|| unsafe { clone(&table.info, original, target, count) }).is_none()
            {
                for table in tables.take(done) {
                    let filled = table.block(chunk).row(start, table.size);
                    // SAFETY: an earlier turn of the loop filled these rows, and they lie beyond
                    // the chunk's length, so nothing else will drop them (ROWS).
                    unsafe { table.drop_values(filled, count, &mut self.panic) };
                }
                return false;
            }
        }
        for table in tables.filter(|table| table.enableable) {
            // SAFETY: both rows are within their blocks (BLOCKS).
            unsafe {
                if !table.block(from.chunk).span_of(from.row).is_enabled(from.row) {
                    let block = table.block(chunk);
                    (start..start + count)
                        .for_each(|row| block.span_of(row).set_enabled(row, false));
                }
            }
        }
        true
    }

    /// Redirects references to members, in each instance, to that instance's copies.
    fn link_instances(&mut self, group: &InstantiateScratch, created: &[Entity]) {
        let InstantiateScratch { members, places, targets } = group;
        let count = created.len() / members.len();
        for (&target, copies) in targets.iter().zip(created.chunks(count.max(1))) {
            for &component in &self.archetype(target).row_types {
                let table = self.registry.table(component);
                let Some(map_entities) = table.info.ops.map_entities else { continue };
                for (instance, &copy) in copies.iter().enumerate() {
                    let at = self.locate(copy).expect("it was just created");
                    let mut linked = false;
                    let mut map = |entity: Entity| {
                        let place = places.get(&entity).inspect(|_| linked = true);
                        place.map_or(entity, |place| created[place * count + instance])
                    };
                    let value = table.block(at.chunk).row(at.row, table.size);
                    // SAFETY: the row is in use (ROWS), and `&mut self` excludes other views.
                    unsafe { map_entities(&table.info, value, 1, &mut map) };
                    if !linked {
                        // The copies are alike, so the others have no such reference either.
                        break;
                    }
                }
            }
        }
    }
}

#[doc(hidden)]
impl Store {
    /// Makes `count` copies of `original` and its linked group.
    ///
    /// Gives all the new entities: the `count` copies of `original` first, then those of each other
    /// member. References between members lead to the same instance; others are left as they are.
    pub fn instantiate(&mut self, original: Entity, count: usize) -> Result<Vec<Entity>, Error> {
        let mut created = Vec::new();
        self.instantiate_into(original, count, &mut created).map(|()| created)
    }

    /// As [`instantiate`](Self::instantiate), but clears `created` and puts the new entities there.
    pub fn instantiate_into(
        &mut self,
        original: Entity,
        count: usize,
        created: &mut Vec<Entity>,
    ) -> Result<(), Error> {
        let mut group = std::mem::take(&mut self.instantiate_scratch);
        self.gather_group(original, &mut group);
        created.clear();
        let outcome = self.copy_group(&mut group, count, created);
        // Clearing the whole map would cost as much as the largest group that it ever held.
        group.members.drain(..).for_each(|member| _ = group.places.remove(&member));
        group.targets.clear();
        self.instantiate_scratch = group;
        outcome
    }
}
