//! Entity handles, as Unity's `Entity`.
//!
//! A handle is the index of a slot in the entity table, and a generation. A slot is reused after
//! its entity is destroyed, but with the next generation, so an old handle cannot reach the new
//! entity.

use std::fmt;

/// A handle to an entity. Once the entity is destroyed, the handle never resolves again.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Target(Entity);
///
/// let mut world = World::new();
/// let deer = world.spawn(());
/// let wolf = world.spawn(Target(deer));
///
/// world.destroy(deer);
/// let fawn = world.spawn(()); // It gets the deer's slot, and a later generation.
/// assert_eq!(fawn.index(), deer.index());
/// assert!(!world.contains(world.get::<Target>(wolf).unwrap().0));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C)]
pub struct Entity {
    index: u32,
    generation: u32,
}

impl Entity {
    /// The handle that names nothing. All its bits are zero.
    pub const NULL: Self = Self::new(0, 0);

    /// Live generations start at 1 and end here; higher ones mark placeholders.
    pub(crate) const LAST_GENERATION: u32 = u32::MAX >> 1;

    #[inline]
    pub(crate) const fn new(index: u32, generation: u32) -> Self {
        Self { index, generation }
    }

    /// The entity's slot in the world's table. No two live entities of a world share one.
    #[inline]
    pub const fn index(self) -> u32 {
        self.index
    }

    /// Tells apart the entities that have had the same slot, one after another.
    #[inline]
    pub const fn generation(self) -> u32 {
        self.generation
    }

    /// Whether this is [`Entity::NULL`].
    #[inline]
    pub const fn is_null(self) -> bool {
        self.to_bits() == 0
    }

    /// Whether this stands for an entity that a command buffer has yet to create.
    #[inline]
    pub const fn is_placeholder(self) -> bool {
        self.generation > Self::LAST_GENERATION
    }

    /// The handle as one number, for hosts and wire formats.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        (self.generation as u64) << 32 | self.index as u64
    }

    /// The inverse of [`to_bits`](Self::to_bits). Any number gives a handle that is safe to use.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self::new(bits as u32, (bits >> 32) as u32)
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_null() {
            f.write_str("null")
        } else if self.is_placeholder() {
            write!(f, "placeholder {}", self.index)
        } else {
            write!(f, "{}v{}", self.index, self.generation)
        }
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entity({self})")
    }
}

/// What each entity of one world became when it moved to another.
#[derive(Clone, Debug, Default)]
pub struct EntityMap {
    /// By old index: the old generation and the new handle.
    slots: Vec<(u32, Entity)>,
}

impl EntityMap {
    pub(crate) fn insert(&mut self, old: Entity, new: Entity) {
        let index = old.index as usize;
        if index >= self.slots.len() {
            self.slots.resize(index + 1, (0, Entity::NULL));
        }
        self.slots[index] = (old.generation, new);
    }

    /// The new handle of `old`, or [`Entity::NULL`] if it did not move.
    #[inline]
    pub fn get(&self, old: Entity) -> Entity {
        match self.slots.get(old.index as usize) {
            Some(&(generation, new)) if generation == old.generation => new,
            _ => Entity::NULL,
        }
    }

    /// The old and new handle of each entity that moved, by old index.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, Entity)> {
        let slots = self.slots.iter().zip(0..).filter(|((_, new), _)| !new.is_null());
        slots.map(|(&(generation, new), index)| (Entity::new(index, generation), new))
    }
}
