//! The two components of the hierarchy. Unity's counterparts are `Parent` and the `Child` buffer.
//!
//! Neither is `Clone` or has a public constructor, so a user cannot put one on an entity.
//!
//! Invariant **DISTINCT**: no [`Children`] has an entity twice. Entities get into a list only
//! through `push`, which checks. Propagation needs this: two threads could otherwise write the same
//! child's matrix.

use std::collections::HashMap;
use std::{fmt, iter, mem};

use dotwork_ecs::observer::Route;
use dotwork_ecs::{Component, ComponentType, Data, Entity};
use dotwork_storage::{DataError, Decoder, Descriptor, Encoder, NominalLayout, Shape, role};

use crate::loading::hierarchy_rules;

/// The entity that this one's [`LocalTransform`](crate::LocalTransform) is relative to. Change it
/// through [`Hierarchy`](crate::Hierarchy).
///
/// ```
/// use dotwork::prelude::*;
///
/// let mut world = World::new();
/// let (knight, sword) = (world.spawn(()), world.spawn(()));
/// world.set_parent(sword, knight)?;
/// assert_eq!(world.query::<&Parent>().single()?.entity(), knight);
/// # Ok::<(), BoxError>(())
/// ```
#[derive(Data, Debug, PartialEq, Eq)]
pub struct Parent {
    pub(super) entity: Entity,
}

impl Parent {
    /// The parent.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.entity
    }
}

impl ComponentType for Parent {
    type Role = role::PerEntity;
    const READ_ONLY: bool = true;

    fn descriptor() -> Descriptor<Self> {
        Descriptor::new("Parent").with_schema().with_attribute(hierarchy_rules())
    }
}

impl Component for Parent {}

/// Lets a triggered event pass from a child up to its parent.
impl Route for Parent {
    fn next(&self) -> impl Iterator<Item = Entity> {
        iter::once(self.entity)
    }
}

/// A list of up to this many children is searched linearly, and closes up when one is removed. A
/// longer list gets a [`ChildIndex`], and a removal leaves a gap in it.
const MAX_UNINDEXED: usize = 32;

/// An entity's children, in order. An entity that has none lacks this component. Change it through
/// [`Hierarchy`](crate::Hierarchy).
///
/// ```
/// use dotwork::prelude::*;
///
/// let mut world = World::new();
/// let [cart, front, back] = [(); 3].map(|()| world.spawn(()));
/// world.set_parents(&[(front, cart), (back, cart)])?;
///
/// let wheels = world.get::<Children>(cart)?;
/// assert!(wheels.iter().eq([front, back]));
/// assert_eq!(wheels.position(back), Some(1));
/// # Ok::<(), BoxError>(())
/// ```
pub struct Children {
    /// The children in order, with null for each gap. The last slot is never a gap, and a list
    /// without an index has none.
    slots: Vec<Entity>,
    index: Option<Box<ChildIndex>>,
}

/// Lets a child leave a long list in constant time. Files and the world hash do not see it.
struct ChildIndex {
    /// Each child's slot. It is never iterated over, so its random order affects no result.
    slots: HashMap<Entity, usize>,
    /// The first slot that is not a gap.
    start: usize,
}

impl Children {
    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.index.as_ref().map_or(self.slots.len(), |index| index.slots.len())
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// The children, first to last.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Entity> + Clone + '_ {
        self.slots().iter().copied().filter(|child| !child.is_null())
    }

    /// The child at `position`. To visit them all, [`iter`](Self::iter) is faster.
    pub fn get(&self, position: usize) -> Option<Entity> {
        match self.has_gaps() {
            true => self.iter().nth(position),
            false => self.slots().get(position).copied(),
        }
    }

    /// How many siblings come before `child`, if it is one of these.
    pub fn position(&self, child: Entity) -> Option<usize> {
        match &self.index {
            Some(index) if !self.has_gaps() => Some(index.slots.get(&child)? - index.start),
            _ => self.iter().position(|sibling| sibling == child),
        }
    }

    /// Whether `child` is one of them. This takes constant time.
    pub fn contains(&self, child: Entity) -> bool {
        match &self.index {
            Some(index) => index.slots.contains_key(&child),
            None => self.slots.contains(&child),
        }
    }

    /// The children, with a null in each gap that a removed child has left.
    #[inline]
    pub(crate) fn slots(&self) -> &[Entity] {
        self.index.as_ref().map_or(&self.slots, |index| &self.slots[index.start..])
    }

    fn has_gaps(&self) -> bool {
        self.slots().len() > self.len()
    }

    /// A list of these children, without nulls and repeats.
    pub(super) fn of(children: impl IntoIterator<Item = Entity>) -> Self {
        let children = children.into_iter();
        let mut list = Self { slots: Vec::with_capacity(children.size_hint().0), index: None };
        children.for_each(|child| list.push(child));
        list
    }

    /// Puts `child` last, unless it is null or is there already (DISTINCT).
    pub(super) fn push(&mut self, child: Entity) {
        if child.is_null() || self.contains(child) {
            return;
        }
        self.slots.push(child);
        match &mut self.index {
            Some(index) => _ = index.slots.insert(child, self.slots.len() - 1),
            None if self.slots.len() > MAX_UNINDEXED => {
                let slots = self.slots.iter().copied().zip(0..).collect();
                self.index = Some(Box::new(ChildIndex { slots, start: 0 }));
            }
            None => {}
        }
    }

    pub(super) fn remove(&mut self, child: Entity) {
        let Some(index) = &mut self.index else {
            return self.slots.retain(|&sibling| sibling != child);
        };
        let Some(slot) = index.slots.remove(&child) else { return };
        self.slots[slot] = Entity::NULL;
        // Rebuilding takes linear time. Doing it only once most slots are gaps makes that a
        // constant for each removal, on average.
        if index.slots.len() * 2 < self.slots.len() || index.slots.is_empty() {
            *self = Self::of(self.iter());
            return;
        }
        while self.slots.pop_if(|last| last.is_null()).is_some() {}
        while self.slots[index.start].is_null() {
            index.start += 1;
        }
    }
}

impl fmt::Debug for Children {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// A list is encoded without its gaps and its index, so equal lists give equal files and hashes,
/// whatever was removed from them earlier.
impl Data for Children {
    const HAS_ENTITIES: bool = true;

    fn shape() -> Shape {
        Vec::<Entity>::shape()
    }

    fn nominal_layout() -> NominalLayout {
        NominalLayout::of_struct(&[Vec::<Entity>::nominal_layout(), NominalLayout::POINTER])
    }

    fn encode(&self, output: &mut Encoder) {
        output.write_len(self.len());
        self.iter().for_each(|child| output.write(&child));
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read::<Vec<Entity>>().map(Self::of)
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        let old = mem::replace(self, Self::of([]));
        *self = Self::of(old.iter().map(map));
    }
}

impl ComponentType for Children {
    type Role = role::PerEntity;
    const READ_ONLY: bool = true;

    fn descriptor() -> Descriptor<Self> {
        Descriptor::new("Children")
            .with_schema()
            .with_attribute(hierarchy_rules().as_reverse_list())
    }
}

impl Component for Children {}
