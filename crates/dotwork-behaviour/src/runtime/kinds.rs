//! The behaviour types of one world, and the order in which they are called.
//!
//! Types of one execution order are called by *seniority*: the order in which they were listed or
//! first used. That is part of the simulation, so a restore winds it back, and a type that only an
//! abandoned future has used is as good as new.

use std::any::TypeId;
use std::ops::Deref;
use std::sync::Arc;

use dotwork_storage::FastMap;

use super::kind::{BehaviourType, UpdatePass};

/// One place in the order of seniority.
#[derive(Clone, PartialEq)]
pub(crate) enum SeniorityEntry {
    Known(usize),
    /// A save has a place for a type of this name, which this world has yet to meet.
    Unknown(Arc<str>),
}

/// Dereferences to every type that the world has ever met. An index is good for the world's life.
/// Clones share their memory.
#[derive(Clone, Default)]
pub(crate) struct BehaviourTypes(Arc<BehaviourTypeTable>);

#[derive(Clone, Default)]
struct BehaviourTypeTable {
    all: Vec<BehaviourType>,
    indices: FastMap<TypeId, usize>,
    /// The types that the program has listed. They keep a place whatever is restored.
    listed: Vec<usize>,
    seniority: Vec<SeniorityEntry>,
    /// The types that have a place, in the order of execution.
    order: Arc<[usize]>,
}

/// The rank of a type that has no place in the order.
const UNRANKED: usize = usize::MAX;

impl BehaviourTypes {
    #[inline]
    pub fn index_of(&self, rust_type: TypeId) -> Option<usize> {
        self.0.indices.get(&rust_type).copied()
    }

    /// The type that is called `name`, or else one that was.
    pub fn named(&self, name: &str) -> Option<usize> {
        let renamed = || self.iter().position(|kind| kind.former_names.contains(&name));
        self.iter().position(|kind| kind.name == name).or_else(renamed)
    }

    /// Whether the type has been listed, or used on the way to the present state.
    pub fn is_ranked(&self, index: usize) -> bool {
        self[index].rank != UNRANKED
    }

    #[inline]
    pub fn order(&self) -> &Arc<[usize]> {
        &self.0.order
    }

    pub fn seniority(&self) -> &[SeniorityEntry] {
        &self.0.seniority
    }

    pub fn name_of<'a>(&self, senior: &'a SeniorityEntry) -> &'a str {
        match senior {
            SeniorityEntry::Known(index) => self[*index].name,
            SeniorityEntry::Unknown(name) => name,
        }
    }

    /// Whether the order is still the one that the program's list gave.
    pub fn is_as_listed(&self) -> bool {
        self.0
            .listed
            .iter()
            .map(|&index| SeniorityEntry::Known(index))
            .eq(self.seniority().iter().cloned())
    }

    /// Gives the index of a type that is being used. A new one gets the next place.
    pub fn register(&mut self, kind: BehaviourType) -> usize {
        let known = self.index_of(kind.rust_type);
        if let Some(index) = known.filter(|&index| self.is_ranked(index)) {
            return index;
        }
        let table = Arc::make_mut(&mut self.0);
        let index = known.unwrap_or_else(|| {
            table.indices.insert(kind.rust_type, table.all.len());
            table.all.push(kind);
            table.all.len() - 1
        });
        let is_reserved = |senior: &&mut SeniorityEntry| matches!(senior, SeniorityEntry::Unknown(name) if **name == *kind.name);
        match table.seniority.iter_mut().find(is_reserved) {
            Some(place) => *place = SeniorityEntry::Known(index),
            None => table.seniority.push(SeniorityEntry::Known(index)),
        }
        table.sort();
        index
    }

    /// As [`register`](Self::register), for a type that the program lists.
    pub fn list(&mut self, kind: BehaviourType) {
        let index = self.register(kind);
        if !self.0.listed.contains(&index) {
            Arc::make_mut(&mut self.0).listed.push(index);
        }
    }

    pub fn note_lacking(&mut self, index: usize, pass: UpdatePass) {
        if let Some(kind) = Arc::make_mut(&mut self.0).all.get_mut(index) {
            kind.lacks[pass as usize] = true;
        }
    }

    /// Takes the seniority of a save or a snapshot. Listed types that it lacks come last.
    pub fn restore(&mut self, seniority: &[SeniorityEntry]) {
        if self.seniority() == seniority {
            return;
        }
        let table = Arc::make_mut(&mut self.0);
        table.seniority = seniority.to_vec();
        let listed = table.listed.iter().map(|&index| SeniorityEntry::Known(index));
        table.seniority.extend(listed.filter(|senior| !seniority.contains(senior)));
        table.sort();
    }
}

impl BehaviourTypeTable {
    fn sort(&mut self) {
        let known = self.seniority.iter().filter_map(|senior| match *senior {
            SeniorityEntry::Known(index) => Some(index),
            SeniorityEntry::Unknown(_) => None,
        });
        let mut order: Vec<usize> = known.collect();
        order.sort_by_key(|&index| self.all[index].execution_order);
        self.all.iter_mut().for_each(|kind| kind.rank = UNRANKED);
        order.iter().enumerate().for_each(|(rank, &index)| self.all[index].rank = rank);
        self.order = order.into();
    }
}

impl Deref for BehaviourTypes {
    type Target = [BehaviourType];

    #[inline]
    fn deref(&self) -> &[BehaviourType] {
        &self.0.all
    }
}
