//! The reverse list.

use std::fmt;
use std::marker::PhantomData;

use dotwork_ecs::{Component, Data, Entity, Owned};
use dotwork_storage::{DataError, Decoder, Encoder, Shape};

use crate::Relation;
use crate::list::KeyedList;
use crate::sealed::Key;

/// The entities that link to this one by `R`, in the order in which they did. The engine keeps it, and
/// an entity that has no sources lacks it.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::relation::{Relation, Sources};
///
/// #[derive(Relation, Clone, Copy)]
/// struct Attacks(Entity);
///
/// #[derive(Component)]
/// struct Fear(usize);
///
/// fn frighten(victims: Query<(&mut Fear, &Sources<Attacks>)>) {
///     victims.schedule_parallel(|(fear, attackers)| fear.0 = attackers.len());
/// }
///
/// let mut world = World::new();
/// let victim = world.spawn(Fear(0));
/// world.spawn_batch([Attacks(victim); 3]);
/// world.run(frighten);
/// assert_eq!(world.get::<Fear>(victim).unwrap().0, 3);
/// ```
pub struct Sources<R> {
    pub(crate) list: KeyedList<Entity>,
    relation: PhantomData<fn() -> R>,
}

impl<R> Sources<R> {
    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The sources, from the one that linked first.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Entity> + Clone {
        self.list.iter().copied()
    }

    /// The source that linked first, which in an exclusive relation is the only one.
    #[inline]
    pub fn first(&self) -> Option<Entity> {
        self.iter().next()
    }

    /// Whether `source` is one of them. This takes constant time.
    #[inline]
    pub fn contains(&self, source: Entity) -> bool {
        self.list.get(source).is_some()
    }

    pub(crate) fn of(sources: impl IntoIterator<Item = Entity>) -> Self {
        Self { list: sources.into_iter().collect(), relation: PhantomData }
    }
}

impl<R> Clone for Sources<R> {
    fn clone(&self) -> Self {
        Self { list: self.list.clone(), relation: PhantomData }
    }
}

impl<R> fmt::Debug for Sources<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// It is stored as a plain list, so its gaps leave no trace in a file or the hash.
impl<R: Relation> Data for Sources<R> {
    const HAS_ENTITIES: bool = true;

    fn shape() -> Shape {
        Vec::<Entity>::shape()
    }

    fn encode(&self, output: &mut Encoder) {
        output.write_len(self.len());
        self.iter().for_each(|source| output.write(&source));
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read::<Vec<Entity>>().map(Self::of)
    }

    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.list.rekey(|source| *source = map(*source));
    }
}

/// The name of the reverse list of `R` in files.
pub(crate) fn name_of_sources<R: Relation>() -> String {
    format!("dotwork:Sources<{}>", R::NAME)
}

impl<R: Relation> Component for Sources<R> {}

impl<R: Relation> Owned for Sources<R> {
    type Key = Key;
}
