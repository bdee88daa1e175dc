//! Copies an entity and its linked group, a column at a time, and points the copies at each other.

use super::{Change, Store};
use crate::types::ops::Originals;
use crate::{ArchetypeId, ChunkId, Entity, Error, FastMap, LinkedGroup, Location};

#[doc(hidden)]
impl Store {
    /// `entity`, then the other live members of its linked group, each once.
    pub fn linked_group(&self, entity: Entity) -> Vec<Entity> {
        let mut members = vec![entity];
        if let Ok(group) = self.get::<LinkedGroup>(entity) {
            let mut seen = FastMap::from_iter([(entity, ())]);
            let alive = group.iter().map(|member| member.0).filter(|&m| self.locate(m).is_ok());
            members.extend(alive.filter(|&member| seen.insert(member, ()).is_none()));
        }
        members
    }

    /// Makes `count` copies of `original` and its linked group.
    ///
    /// Gives all the new entities: the `count` copies of `original` first, then those of each other
    /// member. References between members lead to the same instance; others are left as they are.
    pub fn instantiate(&mut self, original: Entity, count: usize) -> Result<Vec<Entity>, Error> {
        let members = self.linked_group(original);
        let targets: Vec<ArchetypeId> = members
            .iter()
            .map(|&member| self.instance_archetype(member))
            .collect::<Result<_, _>>()?;

        let mut created = Vec::with_capacity(count.saturating_mul(members.len()));
        let mut panic = std::mem::take(&mut self.panic);
        let finished = panic.guard(|| {
            for (&member, &target) in members.iter().zip(&targets) {
                self.copy_member(member, target, count, &mut created);
            }
            self.link_instances(&members, &targets, &created);
        });
        if finished.is_none() {
            // A half-linked copy could still list the original's members as its own.
            for &entity in created.iter().rev() {
                let at = self.locate(entity).expect("it was just created");
                self.delete(entity, at);
            }
            self.panic = panic;
            self.panic.release();
        }
        Ok(created)
    }

    fn instance_archetype(&mut self, member: Entity) -> Result<ArchetypeId, Error> {
        let source = self.chunk(self.locate(member)?.chunk).archetype;
        let target = self.transition(source, Change::Instantiate).expect("a copy is never nothing");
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
            let chunk = self.open_chunk(target, &shared, end - created.len());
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
            let original = Originals::Repeat(table.block(from.chunk).row(from.row, table.size));
            let target = table.block(chunk).row(start, table.size);
            // SAFETY: the original is a row in use, and the targets are vacant rows (ROWS).
            if self.panic.guard(|| unsafe { clone(&table.info, original, target, count) }).is_none()
            {
                for table in tables.take(done) {
                    let filled = table.block(chunk).row(start, table.size);
                    // SAFETY: an earlier turn of the loop filled these rows, which do not count yet.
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
    fn link_instances(&mut self, members: &[Entity], targets: &[ArchetypeId], created: &[Entity]) {
        let count = created.len() / members.len();
        let places: FastMap<Entity, usize> = members.iter().copied().zip(0..).collect();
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
