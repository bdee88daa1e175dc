//! A list that keeps its order and holds each entity once, yet finds and removes in constant time.

use std::collections::HashMap;
use std::mem;

use dotwork_ecs::Entity;
use foldhash::fast::RandomState;

/// Up to this many entries are searched and shifted, which is faster than hashing. A longer list
/// gets an index, and a removal from it leaves a gap.
const FEW: usize = 128;

/// An entry of a [`KeyedList`].
pub(crate) trait ListEntry {
    /// What is left where an entry was removed.
    const GAP: Self;

    /// The entity that it is filed under. That of a gap is null.
    fn key(&self) -> Entity;
}

impl ListEntry for Entity {
    const GAP: Self = Self::NULL;

    #[inline]
    fn key(&self) -> Entity {
        *self
    }
}

#[derive(Clone)]
pub(crate) struct KeyedList<S> {
    /// Only a list with an index has gaps.
    slots: Vec<S>,
    index: Option<Box<PositionIndex>>,
}

/// Files and the world hash do not see it, and it is never iterated.
#[derive(Clone)]
struct PositionIndex {
    positions: HashMap<Entity, usize, RandomState>,
    /// All slots before this one are gaps. Taking entries from the front would otherwise be quadratic.
    first: usize,
}

impl<S: ListEntry> KeyedList<S> {
    #[inline]
    pub fn len(&self) -> usize {
        self.index.as_ref().map_or(self.slots.len(), |index| index.positions.len())
    }

    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &S> + Clone {
        let first = self.index.as_ref().map_or(0, |index| index.first);
        self.slots[first..].iter().filter(|slot| !slot.key().is_null())
    }

    #[inline]
    pub fn get(&self, key: Entity) -> Option<&S> {
        self.position(key).map(|position| &self.slots[position])
    }

    #[inline]
    fn position(&self, key: Entity) -> Option<usize> {
        match &self.index {
            Some(index) => index.positions.get(&key).copied(),
            None => self.slots.iter().position(|slot| slot.key().to_bits() == key.to_bits()),
        }
    }

    /// Puts `slot` last, or in the place of the entry that has its key. A null key is left out.
    #[inline]
    pub fn insert(&mut self, slot: S) {
        let key = slot.key();
        if key.is_null() {
            return;
        }
        if let Some(position) = self.position(key) {
            self.slots[position] = slot;
            return;
        }
        self.slots.push(slot);
        match &mut self.index {
            Some(index) => _ = index.positions.insert(key, self.slots.len() - 1),
            None if self.slots.len() > FEW => self.reindex(),
            None => {}
        }
    }

    /// Gives whether there was such an entry.
    #[inline]
    pub fn remove(&mut self, key: Entity) -> bool {
        let Some(index) = &mut self.index else {
            return self.position(key).map(|position| self.slots.remove(position)).is_some();
        };
        let Some(position) = index.positions.remove(&key) else { return false };
        self.slots[position] = S::GAP;
        // Closing the gaps only when they are the majority costs each removal a constant.
        if index.positions.len() * 2 < self.slots.len() {
            self.slots.retain(|slot| !slot.key().is_null());
            self.reindex();
            return true;
        }
        while self.slots.pop_if(|last| last.key().is_null()).is_some() {}
        while self.slots[index.first].key().is_null() {
            index.first += 1;
        }
        true
    }

    /// Changes each entry, and with it perhaps its key.
    pub fn rekey(&mut self, mut change: impl FnMut(&mut S)) {
        self.index = None;
        for mut slot in mem::take(&mut self.slots) {
            if !slot.key().is_null() {
                change(&mut slot);
                self.insert(slot);
            }
        }
    }

    /// The list must have no gaps.
    #[cold]
    fn reindex(&mut self) {
        self.index = (self.slots.len() > FEW).then(|| {
            let positions = self.slots.iter().map(ListEntry::key).zip(0..).collect();
            Box::new(PositionIndex { positions, first: 0 })
        });
    }
}

impl<S: ListEntry> FromIterator<S> for KeyedList<S> {
    fn from_iter<I: IntoIterator<Item = S>>(slots: I) -> Self {
        let mut list = Self { slots: Vec::new(), index: None };
        slots.into_iter().for_each(|slot| list.insert(slot));
        list
    }
}
