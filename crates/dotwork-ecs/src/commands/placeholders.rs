//! Placeholders, and the entities that they turn out to stand for.
//!
//! A recorded `spawn` cannot return a real handle: the entity does not exist yet, and handles that
//! parallel jobs drew from the world would depend on timing. So it returns a *placeholder*, an
//! `Entity` made of the buffer's id and a counter, which no world resolves. Playback notes the
//! entity that each such command creates, and substitutes it in later commands.

use dotwork_storage::{Entity, FastMap};

/// Replaces a placeholder with its entity, and returns any other handle as it is.
pub(super) type PlaceholderResolver<'a> = &'a mut dyn FnMut(Entity) -> Entity;

/// The entities that one playback has created, by placeholder. Most placeholders are never looked
/// up, or only by the next few commands. So this is a plain list, which gets a hash index only when
/// a search needs one.
#[derive(Default)]
pub(super) struct PlaceholderMap {
    /// The placeholders, in the order in which their commands were played.
    pub keys: Vec<Entity>,
    /// For each key, its entity, or null if its command was skipped.
    pub entities: Vec<Entity>,
    /// The positions in `keys` of the first `indexed` keys.
    places: FastMap<Entity, usize>,
    indexed: usize,
}

impl PlaceholderMap {
    #[inline]
    pub fn push(&mut self, placeholder: Entity, entity: Entity) {
        self.keys.push(placeholder);
        self.entities.push(entity);
    }

    /// The entity for a placeholder, if its command has been played.
    pub fn get(&mut self, placeholder: Entity) -> Option<Entity> {
        // A buffer numbers its placeholders consecutively. So one that is n below the latest is
        // usually n places from the end.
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
