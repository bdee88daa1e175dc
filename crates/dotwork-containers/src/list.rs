//! A list that parallel jobs add to.

use std::ops::{Deref, DerefMut};

use dotwork_ecs::{Container, Data, Entity};
use dotwork_storage::{DataError, Decoder, Encoder, Shape};

/// Values in the order of the rows that pushed them, as Unity's `NativeList` and `NativeQueue`.
///
/// It is a `Vec` to every system and job that does not fill it. To use it as a queue,
/// [`append`](crate::append) to it and `drain` from the front.
///
/// ```
/// use dotwork::containers::{List, fill};
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// fn find_wounded(units: Query<(Entity, &Health)>, mut wounded: ResMut<List<Entity>>) {
///     units.with(fill(&mut wounded)).schedule_parallel(|(unit, health), wounded| {
///         if health.0 < 50 {
///             wounded.push(unit);
///         }
///     });
/// }
///
/// let mut world = World::new();
/// let units = world.spawn_batch([Health(10), Health(90), Health(30)]);
/// world.insert_resource(List::<Entity>::new());
/// world.add_system(find_wounded).update(0.1).unwrap();
/// assert_eq!(world.resource::<List<Entity>>()[..], [units[0], units[2]]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List<T>(Vec<T>);

impl<T> List<T> {
    /// An empty list.
    pub const fn new() -> Self {
        Self(Vec::new())
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Deref for List<T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for List<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

/// One batch's part of a [`List`], which has an example.
#[derive(Debug)]
pub struct ListWriter<T>(Vec<T>);

impl<T> ListWriter<T> {
    /// Adds a value.
    #[inline]
    pub fn push(&mut self, value: T) {
        self.0.push(value);
    }
}

impl<T> Extend<T> for ListWriter<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
        self.0.extend(values);
    }
}

impl<T: Send + 'static> Container for List<T> {
    type Part = ListWriter<T>;

    fn part(&self, used: Option<ListWriter<T>>) -> ListWriter<T> {
        used.unwrap_or(ListWriter(Vec::new()))
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn join(&mut self, parts: &mut [ListWriter<T>]) {
        parts.iter_mut().for_each(|part| self.0.append(&mut part.0));
    }
}

/// Implements `Data` for a wrapper of a `Vec<T>`, which is stored as that.
macro_rules! stored_as_vec {
    ($wrapper:ident) => {
        impl<T: Data> Data for $wrapper<T> {
            const HAS_ENTITIES: bool = T::HAS_ENTITIES;
            const SKIPS_FIELDS: bool = T::SKIPS_FIELDS;

            fn shape() -> Shape {
                Vec::<T>::shape()
            }

            fn encode(&self, output: &mut Encoder) {
                self.0.encode(output);
            }

            fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
                input.read().map(Self)
            }

            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                self.0.map_entities(map);
            }
        }
    };
}

stored_as_vec!(List);
pub(crate) use stored_as_vec;
