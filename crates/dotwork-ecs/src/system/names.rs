//! Finds systems by name, and numbers those that would share one.

use std::collections::HashMap;
use std::sync::Arc;

use dotwork_storage::OrderedSet;

/// The number of the second system of a name.
const FIRST_NUMBER: usize = 2;

/// The index of each system and group that has not been removed, by its unique name.
#[derive(Default)]
pub(super) struct SystemNames {
    indices: HashMap<Arc<str>, usize>,
    /// For each name that has been wanted twice, which suffixes may be free.
    suffixes: HashMap<String, NameSuffixes>,
}

/// Every number below `next` is either in use or in `freed`.
struct NameSuffixes {
    next: usize,
    freed: OrderedSet<usize>,
}

impl SystemNames {
    pub fn get(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    /// Files `index` under `wanted` or, if that is taken, under the lowest free one of `wanted#2`,
    /// `wanted#3` and so on. Saves know a system by its name, so the choice must depend only on
    /// which systems the world has, and not on which it once had.
    pub fn insert(&mut self, wanted: &str, index: usize) -> Arc<str> {
        let mut name = wanted.to_owned();
        while self.indices.contains_key(name.as_str()) {
            let unused = NameSuffixes { next: FIRST_NUMBER, freed: OrderedSet::new() };
            let suffixes = self.suffixes.entry(wanted.to_owned()).or_insert(unused);
            let number = suffixes.freed.pop_first().unwrap_or(suffixes.next);
            suffixes.next = suffixes.next.max(number + 1);
            name = format!("{wanted}#{number}");
        }
        let name: Arc<str> = name.into();
        self.indices.insert(name.clone(), index);
        name
    }

    /// Frees a name, and its number if it has one.
    pub fn remove(&mut self, name: &str) {
        self.indices.remove(name);
        let Some((wanted, number)) = name.rsplit_once('#') else { return };
        let (Some(suffixes), Ok(number)) = (self.suffixes.get_mut(wanted), number.parse()) else {
            return;
        };
        if (FIRST_NUMBER..suffixes.next).contains(&number) {
            suffixes.freed.insert(number);
            if suffixes.freed.len() == suffixes.next - FIRST_NUMBER {
                self.suffixes.remove(wanted);
            }
        }
    }

    /// Gives the system of this name another index.
    pub fn moved(&mut self, name: &Arc<str>, index: usize) {
        self.indices.insert(name.clone(), index);
    }
}
