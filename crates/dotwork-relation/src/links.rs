//! The component of a source that can have several targets.

use std::fmt;

use dotwork_ecs::observer::Route;
use dotwork_ecs::{Component, ComponentType, Data, Entity, Owned, World};
use dotwork_storage::{DataError, Decoder, Descriptor, Encoder, Shape, role};

use crate::list::{KeyedList, ListEntry};
use crate::relation::sealed::Edit;
use crate::sealed::Key;
use crate::{LinkHolder, Relation, describe_holder, upkeep};

/// A source's links of a `many_to_many` or `one_to_many` relation: one for each target, oldest first.
/// An entity that has none lacks this component.
///
/// Collect one to give an entity all its links at once, or change it a link at a time through
/// [`Relations`](crate::Relations).
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::relation::{Links, Relation, Relations};
///
/// #[derive(Relation, Clone, Copy)]
/// #[relation(many_to_many)]
/// struct Owes {
///     lender: Entity,
///     gold: u32,
/// }
///
/// let mut world = World::new();
/// let (smith, baker) = (world.spawn(()), world.spawn(()));
/// let knight = world.spawn(Links::from_iter([Owes { lender: smith, gold: 30 }]));
/// world.link(knight, Owes { lender: baker, gold: 2 })?;
/// assert_eq!(world.get::<Links<Owes>>(knight)?.iter().map(|debt| debt.gold).sum::<u32>(), 32);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Links<R>(KeyedList<Option<R>>);

impl<R: Relation> ListEntry for Option<R> {
    const GAP: Self = None;

    #[inline]
    fn key(&self) -> Entity {
        self.as_ref().map_or(Entity::NULL, R::target)
    }
}

impl<R: Relation> Links<R> {
    /// How many links there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The links, oldest first.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &R> + Clone {
        self.0.iter().flatten()
    }

    /// The link to `target`, if there is one. This takes constant time.
    #[inline]
    pub fn get(&self, target: Entity) -> Option<&R> {
        self.0.get(target)?.as_ref()
    }
}

/// Of several links to one target the last counts, and a link to the null entity is left out.
impl<R: Relation> FromIterator<R> for Links<R> {
    fn from_iter<I: IntoIterator<Item = R>>(links: I) -> Self {
        Self(links.into_iter().map(Some).collect())
    }
}

impl<R: Relation + fmt::Debug> fmt::Debug for Links<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// It is stored as a plain list, so its gaps leave no trace in a file or the hash.
impl<R: Relation> Data for Links<R> {
    const HAS_ENTITIES: bool = true;
    const SKIPS_FIELDS: bool = R::SKIPS_FIELDS;

    fn shape() -> Shape {
        Vec::<R>::shape()
    }

    fn encode(&self, output: &mut Encoder) {
        output.write_len(self.len());
        self.iter().for_each(|link| output.write(link));
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read::<Vec<R>>().map(Self::from_iter)
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.0.rekey(|slot| slot.map_entities(map));
    }
}

impl<R: Relation<Holder = Self>> ComponentType for Links<R> {
    type Role = role::PerEntity;
    const READ_ONLY: bool = true;

    fn descriptor() -> Descriptor<Self> {
        describe_holder(
            Descriptor::new(R::NAME).formerly(R::FORMER_NAMES).with_clone().with_schema(),
        )
    }
}

impl<R: Relation<Holder = Self>> Component for Links<R> {}

impl<R: Relation<Holder = Self>> Owned for Links<R> {
    type Key = Key;
}

impl<R: Relation<Holder = Self>> LinkHolder for Links<R> {
    type Link = R;

    #[inline]
    fn links(&self) -> impl DoubleEndedIterator<Item = &R> + Clone {
        self.iter()
    }

    #[inline]
    fn link_to(&self, target: Entity) -> Option<&R> {
        self.get(target)
    }
}

impl<R: Relation<Holder = Self>> Route for Links<R> {
    fn next(&self) -> impl Iterator<Item = Entity> {
        self.iter().map(R::target)
    }
}

/// A change in place runs no hook, so these ask for the repair that a hook would.
impl<R: Relation<Holder = Self>> Edit<R> for Links<R> {
    const HOLDS_SEVERAL: bool = true;

    fn attach(world: &mut World, source: Entity, link: R) {
        let target = link.target();
        match world.get_owned_mut::<Self>(source, Key(())) {
            Ok(links) => {
                links.0.insert(Some(link));
                world.repair(upkeep::mend::<R>, source, target);
            }
            Err(_) => {
                world.add(source, Self::from_iter([link])).expect("the source was seen alive")
            }
        }
    }

    fn detach(world: &mut World, source: Entity, target: Entity) {
        match world.get_owned_mut::<Self>(source, Key(())) {
            Ok(links) if links.len() > 1 => {
                links.0.remove(target);
                world.repair(upkeep::mend::<R>, source, target);
            }
            // The last link goes with the component, so that its remove hooks can still read it.
            _ => _ = world.remove::<Self>(source),
        }
    }
}
