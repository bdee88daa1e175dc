//! An array with a slot for each row of a query.

use std::ops::{Deref, DerefMut};

use dotwork_ecs::{Data, Entity, RowSlots};
use dotwork_storage::{DataError, Decoder, Encoder, Shape};

use crate::list::stored_as_vec;

/// One value for each row of a query, as Unity's `NativeArray` indexed by `EntityIndexInQuery`. A job
/// writes it in place through [`per_row`](crate::per_row), which also sets its length.
///
/// Two queries number their rows alike if they match the same entities. Structural changes
/// renumber them.
///
/// ```
/// use dotwork::containers::{RowArray, per_row};
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Score(u32);
///
/// #[derive(Component)]
/// struct Rank(usize);
///
/// fn rank(mut players: Query<(&Score, &mut Rank)>, mut scores: ResMut<RowArray<u32>>) {
///     let gather = players.reborrow().with(per_row(&mut scores));
///     gather.schedule_parallel(|(score, _), slot| slot.set(score.0));
///     players.with(&scores).schedule_parallel(|(own, rank), scores| {
///         rank.0 = scores.iter().filter(|&&other| other > own.0).count();
///     });
/// }
///
/// let mut world = World::new();
/// let players = world.spawn_batch([3, 9, 5].map(|score| (Score(score), Rank(0))));
/// world.insert_resource(RowArray::<u32>::new());
/// world.add_system(rank).update(0.1).unwrap();
/// assert_eq!(world.get::<Rank>(players[0]).unwrap().0, 2);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowArray<T>(Vec<T>);

impl<T> RowArray<T> {
    /// An array with no slots.
    pub const fn new() -> Self {
        Self(Vec::new())
    }
}

impl<T> Default for RowArray<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Deref for RowArray<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for RowArray<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Default + Send + 'static> RowSlots for RowArray<T> {
    type Item = T;

    fn slots(&mut self, rows: usize) -> &mut [T] {
        self.0.slots(rows)
    }
}

stored_as_vec!(RowArray);
