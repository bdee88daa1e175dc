//! Keeps each node's parent, and puts the lists of a read in an order that a host can follow.
//!
//! A node has a parent only while the entity that its `Parent` names is a node too. So disabling a
//! parent changes its children, although nothing of theirs is written.

use std::collections::BTreeSet;

use dotwork_storage::{ComponentId, Entity};
use dotwork_transform::Parent;

use crate::Parts;
use crate::column::ChunkRows;
use crate::table::{Table, slot};

#[derive(Default)]
pub(crate) struct Hierarchy {
    /// Each node's declared parent and the node, so that a parent's children are a range.
    links: BTreeSet<(Entity, Entity)>,
    /// The nodes whose `Parent` differs in this read, each with the parent that the host knows.
    relinked: Vec<(Entity, Option<Entity>)>,
    sorter: Sorter,
}

impl Hierarchy {
    /// Reads the `Parent` of some nodes.
    pub fn refresh(
        &mut self,
        rows: &ChunkRows<'_>,
        parent: Option<ComponentId>,
        table: &mut Table,
    ) {
        if parent.is_none() && self.links.is_empty() {
            return;
        }
        rows.for_each::<Parent>(parent, |entity, parent| {
            let declared = parent.map_or(Entity::NULL, Parent::entity);
            let record = &mut table.records[slot(entity)];
            if record.declared_parent != declared {
                self.relinked.push((entity, record.parent()));
                self.unlink(record.declared_parent, entity);
                self.links.extend((!declared.is_null()).then_some((declared, entity)));
                record.declared_parent = declared;
            }
        });
    }

    pub fn unlink(&mut self, declared_parent: Entity, entity: Entity) {
        if !declared_parent.is_null() {
            self.links.remove(&(declared_parent, entity));
        }
    }

    /// Decides who has a parent, once it is known which entities are nodes.
    pub fn resolve(&mut self, table: &mut Table) {
        for (entity, known) in self.relinked.drain(..) {
            resolve_parent(table, entity, known);
        }
        if self.links.is_empty() {
            return;
        }
        for index in 0..table.vanished.len() + table.appeared.len() {
            let mut both = table.vanished.iter().chain(&table.appeared);
            let parent = *both.nth(index).expect("neither list changes here");
            let links = self.links.range((parent, Entity::NULL)..);
            for &(_, child) in links.take_while(|&&(other, _)| other == parent) {
                resolve_parent(table, child, table.records[slot(child)].parent());
            }
        }
    }

    /// Moves each of the listed nodes behind its listed ancestors. A host that follows this order
    /// finds every parent in place, and never makes a ring on the way.
    pub fn sort(&mut self, table: &mut Table) {
        if !self.links.is_empty() {
            let (mut appeared, mut changed) =
                (std::mem::take(&mut table.appeared), std::mem::take(&mut table.changed));
            self.sorter.sort(table, &mut appeared, |entity| entity, |&entity| entity);
            self.sorter.sort(table, &mut changed, |entity| (entity, Parts::NONE), |it| it.0);
            (table.appeared, table.changed) = (appeared, changed);
        }
    }
}

fn resolve_parent(table: &mut Table, entity: Entity, known: Option<Entity>) {
    let has_parent = table.record(table.records[slot(entity)].declared_parent).is_some();
    let record = &mut table.records[slot(entity)];
    record.has_parent = has_parent;
    if record.parent() != known {
        table.mark(entity, Parts::PARENT);
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mark {
    #[default]
    Unlisted,
    Listed,
    Visited,
}

/// Sorts nodes parents first, visiting each of them and of their ancestors once.
#[derive(Default)]
struct Sorter {
    /// By slot. All are `Unlisted` between two sorts.
    marks: Vec<Mark>,
    /// Each node that has been visited, after its ancestors, and whether it is listed.
    visited: Vec<(Entity, bool)>,
}

impl Sorter {
    fn sort<T>(
        &mut self,
        table: &Table,
        list: &mut Vec<T>,
        item_of: impl Fn(Entity) -> T,
        entity_of: impl Fn(&T) -> Entity,
    ) {
        self.marks.resize(table.records.len(), Mark::Unlisted);
        list.iter().for_each(|item| self.marks[slot(entity_of(item))] = Mark::Listed);
        for item in list.drain(..) {
            let (start, mut next) = (self.visited.len(), Some(entity_of(&item)));
            while let Some(entity) = next.filter(|&it| self.marks[slot(it)] != Mark::Visited) {
                let mark = std::mem::replace(&mut self.marks[slot(entity)], Mark::Visited);
                self.visited.push((entity, mark == Mark::Listed));
                next = table.records[slot(entity)].parent();
            }
            self.visited[start..].reverse();
        }
        for (entity, is_listed) in self.visited.drain(..) {
            self.marks[slot(entity)] = Mark::Unlisted;
            list.extend(is_listed.then(|| item_of(entity)));
        }
    }
}
