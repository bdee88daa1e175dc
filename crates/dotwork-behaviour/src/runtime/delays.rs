//! Objects that are to be destroyed later, sorted by when, so that a frame looks only at those due.

use std::collections::BTreeMap;

use dotwork_ecs::Entity;

/// A whole number that sorts as the time does. The bits of positive floats already do.
pub(crate) fn time_key(seconds: f64) -> u64 {
    if seconds > 0.0 { seconds.to_bits() } else { 0 }
}

/// Names one delay: the [`time_key`] of its end, and how many were asked for before it.
pub(crate) type DelayId = (u64, u64);

#[derive(Default)]
pub(crate) struct Delays {
    objects: BTreeMap<DelayId, Entity>,
    count: u64,
}

impl Delays {
    /// `due` is the elapsed time at which the object is to be destroyed.
    pub fn add(&mut self, entity: Entity, due: f64) {
        self.objects.insert((time_key(due), self.count), entity);
        self.count += 1;
    }

    pub fn remove(&mut self, delay: DelayId) -> Option<Entity> {
        self.objects.remove(&delay)
    }

    /// The delays that end by the elapsed time `now`, in the order asked for.
    pub fn over_by(&self, now: f64) -> Vec<DelayId> {
        let over = self.objects.range(..=(time_key(now), u64::MAX));
        let mut over: Vec<DelayId> = over.map(|(&delay, _)| delay).collect();
        over.sort_unstable_by_key(|&(_, earlier)| earlier);
        over
    }

    /// Each object and when it is due, in the order asked for.
    pub fn all(&self) -> impl Iterator<Item = (Entity, f64)> {
        let delays = self.over_by(f64::INFINITY).into_iter();
        delays.map(|delay| (self.objects[&delay], f64::from_bits(delay.0)))
    }
}

impl FromIterator<(Entity, f64)> for Delays {
    fn from_iter<I: IntoIterator<Item = (Entity, f64)>>(all: I) -> Self {
        let mut delays = Self::default();
        all.into_iter().for_each(|(entity, due)| delays.add(entity, due));
        delays
    }
}
