//! The entities that one playback has made, by the placeholders that stood for them.

use dotwork_storage::{Entity, FastMap};

/// A log of what was made. Most placeholders are never looked up, or only by the next few commands,
/// so the log is indexed only when a search needs it.
#[derive(Default)]
pub(super) struct Placeholders {
    /// In the order in which they were played.
    pub keys: Vec<Entity>,
    /// For each key, its entity, or null if its command was skipped.
    pub entities: Vec<Entity>,
    /// The places of the first `indexed` keys.
    places: FastMap<Entity, usize>,
    indexed: usize,
}

impl Placeholders {
    #[inline]
    pub fn push(&mut self, placeholder: Entity, entity: Entity) {
        self.keys.push(placeholder);
        self.entities.push(entity);
    }

    /// The entity for a placeholder, if its command has been played.
    pub fn get(&mut self, placeholder: Entity) -> Option<Entity> {
        // A buffer numbers its placeholders in order, so counting back from the latest finds most.
        let back = self.keys.last()?.index().wrapping_sub(placeholder.index()) as usize;
        let guess = (self.keys.len() - 1).checked_sub(back);
        if let Some(place) = guess.filter(|&place| self.keys[place] == placeholder) {
            return Some(self.entities[place]);
        }
        self.places.extend(self.keys[self.indexed..].iter().copied().zip(self.indexed..));
        self.indexed = self.keys.len();
        self.places.get(&placeholder).map(|&place| self.entities[place])
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.entities.clear();
        self.places.clear();
        self.indexed = 0;
    }
}
