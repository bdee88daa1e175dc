//! Puts a section's entities in an order in which none comes before one that it refers to.
//!
//! Entities that refer to each other in a circle form a *group*, which has to arrive at once. These
//! are the strongly connected components of the references, and Tarjan's algorithm finds them in the
//! order that is needed. Entities are numbered as in their file.

use dotwork_ecs::LoadRules;
use dotwork_storage::{ColdSort, Entity, Error, Store, TypeInfo};

use crate::baked::StoredReference;

/// Whether a type only lists the entities that refer to its holder, as `Children` does. Hooks
/// complete such a list as its entries arrive, so the holder need not wait for them.
pub(super) fn is_reverse_list(info: &TypeInfo) -> bool {
    info.attribute().is_some_and(LoadRules::is_reverse_list)
}

/// The number of the entity that a reference leads to, if that is one of the section's `count`.
pub(super) fn number_of(reference: Entity, count: usize) -> Option<u32> {
    match StoredReference::decode(reference) {
        Some(StoredReference::Own(number)) if (number as usize) < count => Some(number),
        _ => None,
    }
}

/// For each entity, a list of other entities. The lists lie end to end in `targets`, and `starts`
/// says where each begins.
struct AdjacencyLists {
    starts: Vec<usize>,
    targets: Vec<u32>,
}

impl AdjacencyLists {
    fn new(count: usize, mut pairs: Vec<(u32, u32)>) -> Self {
        pairs.sort_by_key(|&(from, _)| from);
        let mut starts = vec![0; count + 1];
        pairs.iter().for_each(|&(from, _)| starts[from as usize + 1] += 1);
        (0..count).for_each(|entity| starts[entity + 1] += starts[entity]);
        Self { starts, targets: pairs.into_iter().map(|(_, to)| to).collect() }
    }

    fn of(&self, entity: u32) -> &[u32] {
        &self.targets[self.starts[entity as usize]..self.starts[entity as usize + 1]]
    }
}

/// Which entities of a section refer to which.
pub(super) struct ReferenceGraph {
    count: usize,
    /// For each entity, the entities that must arrive no later than it does.
    needs: AdjacencyLists,
    /// The entries of each entity's reverse lists.
    lists: AdjacencyLists,
}

/// The entities in order, and where each group ends.
pub(super) struct ArrivalGroups {
    pub entities: Vec<u32>,
    pub ends: Vec<usize>,
}

impl ReferenceGraph {
    pub fn of(section: &Store) -> Result<Self, Error> {
        let (count, mut needs, mut lists) = (section.entity_count(), Vec::new(), Vec::new());
        for archetype in section.occupied_archetypes() {
            let entities = archetype.chunks().iter().flat_map(|&it| section.chunk(it).entities());
            for &component in
                archetype.types().iter().filter(|&&it| section.info(it).has_entities())
            {
                let is_list = is_reverse_list(section.info(component));
                for &entity in entities.clone() {
                    let mut previous = None;
                    section.clone_value(entity, component)?.map_entities(&mut |reference| {
                        match number_of(reference, count) {
                            // Entries join a list as they arrive, so they must arrive in its order.
                            Some(entry) if is_list => {
                                lists.push((entity.index(), entry));
                                needs.extend(previous.replace(entry).map(|before| (entry, before)));
                            }
                            target => needs.extend(target.map(|target| (entity.index(), target))),
                        }
                        Entity::NULL
                    });
                }
            }
        }
        Ok(Self {
            count,
            needs: AdjacencyLists::new(count, needs),
            lists: AdjacencyLists::new(count, lists),
        })
    }

    /// The entities that must not arrive after `entity`.
    pub fn needs(&self, entity: u32) -> &[u32] {
        self.needs.of(entity)
    }

    /// Every entity, depth first through the reverse lists. Following this order where references
    /// allow keeps most children with their parents, which is cheaper than joining them later.
    fn depth_first(&self) -> Vec<u32> {
        let (mut is_listed, mut is_seen) = (vec![false; self.count], vec![false; self.count]);
        self.lists.targets.iter().for_each(|&entry| is_listed[entry as usize] = true);
        let all = 0..self.count as u32;
        let (mut order, mut pending) = (Vec::with_capacity(self.count), Vec::new());
        for start in all.clone().filter(|&entity| !is_listed[entity as usize]).chain(all) {
            pending.push(start);
            while let Some(entity) = pending.pop() {
                if !std::mem::replace(&mut is_seen[entity as usize], true) {
                    order.push(entity);
                    pending.extend(self.lists.of(entity).iter().rev());
                }
            }
        }
        order
    }

    /// Sorts the entities into groups, with Tarjan's algorithm. It keeps its own stack, so that a
    /// long chain of references cannot overflow the thread's.
    pub fn groups(&self) -> ArrivalGroups {
        const UNSEEN: u32 = 0;
        const GROUPED: u32 = u32::MAX;
        let preferred = self.depth_first();
        let mut ranks = vec![0; self.count];
        preferred
            .iter()
            .zip(0..)
            .for_each(|(&entity, rank): (_, u32)| ranks[entity as usize] = rank);

        let mut groups =
            ArrivalGroups { entities: Vec::with_capacity(self.count), ends: Vec::new() };
        // The entities that have been seen and have no group yet. `lowest` is, for each of them, the
        // first place in `open` that it is known to reach, counting from 1.
        let (mut open, mut lowest) = (Vec::new(), vec![UNSEEN; self.count]);
        // Each entity on the path of the search, its own place, and the references left to follow.
        let mut path: Vec<(u32, u32, &[u32])> = Vec::new();
        for start in preferred {
            let mut next = Some(start).filter(|&start| lowest[start as usize] == UNSEEN);
            loop {
                if let Some(entity) = next.take() {
                    open.push(entity);
                    lowest[entity as usize] = open.len() as u32;
                    path.push((entity, open.len() as u32, self.needs.of(entity)));
                }
                let Some((entity, place, rest)) = path.last_mut() else { break };
                let entity = *entity as usize;
                match rest.first() {
                    Some(&target) if lowest[target as usize] == UNSEEN => next = Some(target),
                    Some(&target) => {
                        lowest[entity] = lowest[entity].min(lowest[target as usize]);
                        *rest = &rest[1..];
                    }
                    None => {
                        if lowest[entity] == *place {
                            let group = &mut open[*place as usize - 1..];
                            group.cold_sort_by_key(|&member| ranks[member as usize]);
                            group.iter().for_each(|&member| lowest[member as usize] = GROUPED);
                            groups.entities.extend(open.drain(*place as usize - 1..));
                            groups.ends.push(groups.entities.len());
                        }
                        path.pop();
                    }
                }
            }
        }
        groups
    }
}
