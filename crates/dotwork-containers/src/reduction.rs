//! One value that all the rows of a job contribute to.

use std::mem;
use std::ops::Deref;

use dotwork_ecs::Container;

/// The result of a job that reduces its rows to one value, such as a total or a bounding box.
///
/// Each batch gets a copy of the identity to add to, and the copies are combined from first to last.
/// So even a sum of floats has the same bits for any number of workers. A system that needs the
/// result at once can use [`Query::par_reduce`](dotwork_ecs::Query::par_reduce) instead.
///
/// It holds a function, so it cannot be saved. Copy its value to a resource that is.
///
/// ```
/// use dotwork::containers::{Reduction, fill};
/// use dotwork::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct Upkeep(f32);
///
/// fn add_up(units: Query<&Upkeep>, mut total: ResMut<Reduction<f32>>) {
///     units.with(fill(&mut total)).schedule_parallel(|upkeep, total| *total += upkeep.0);
/// }
///
/// let mut world = World::new();
/// world.spawn_batch(vec![Upkeep(0.5); 1000]);
/// world.insert_resource(Reduction::new(0.0_f32, |a, b| a + b));
/// world.add_system(add_up).update(0.1).unwrap();
/// assert_eq!(**world.resource::<Reduction<f32>>(), 500.0);
/// ```
#[derive(Clone, Debug)]
pub struct Reduction<T> {
    value: T,
    identity: T,
    combine: fn(T, T) -> T,
}

impl<T: Clone> Reduction<T> {
    /// `identity` is the result for no rows, and combining it with a value must give that value.
    pub fn new(identity: T, combine: fn(T, T) -> T) -> Self {
        Self { value: identity.clone(), identity, combine }
    }
}

impl<T> Deref for Reduction<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Clone + Send + 'static> Container for Reduction<T> {
    type Part = T;

    fn part(&self, _used: Option<T>) -> T {
        self.identity.clone()
    }

    fn clear(&mut self) {
        self.value.clone_from(&self.identity);
    }

    fn join(&mut self, parts: &mut [T]) {
        let take = |value: &mut T| mem::replace(value, self.identity.clone());
        self.value = parts.iter_mut().map(take).fold(take(&mut self.value), self.combine);
    }
}
