//! Random operations on a world and on a naive model of one, compared after every step.

mod kinds;
mod naive;
mod steps;

use std::collections::BTreeSet;

use dotwork_ecs::*;
use kinds::{Aligned, Bomb, Empty, Huge, Item, Kind, Modelled, TOKENS};
use naive::Naive;

use crate::support::{Handle, Health, Shield, Team, Total, seeds};

/// What the hooks believe each entity has.
type Mirror = BTreeSet<(Kind, Entity)>;

struct Pair {
    world: World,
    naive: Naive,
    random: Random,
    /// Without hooks, bulk changes take another path.
    has_hooks: bool,
}

macro_rules! for_each_type {
    ($pair:ident.$method:ident) => {
        for_each_type!($pair.$method: Health, Shield, Empty, Aligned, Huge, Bomb, Buffer<Item>,
            Handle, Team, Total, Destroyed)
    };
    ($pair:ident.$method:ident: $($ty:ty),*) => {{ $($pair.$method::<$ty>();)* }};
}

impl Pair {
    fn new(seed: u64) -> Self {
        let (random, has_hooks) = (Random::new(seed), seed.is_multiple_of(2));
        let mut pair = Self { world: World::new(), naive: Naive::default(), random, has_hooks };
        if has_hooks {
            pair.world.insert_resource(Mirror::new());
            for_each_type!(pair.add_hooks);
        }
        pair
    }

    fn add_hooks<T: Modelled>(&mut self) {
        self.world.on_add::<T>(|world, entity| {
            assert!(world.has::<T>(entity));
            assert!(world.resource_mut::<Mirror>().insert((T::KIND, entity)), "added twice");
        });
        self.world.on_remove::<T>(|world, entity| {
            assert!(world.has::<T>(entity));
            assert!(world.resource_mut::<Mirror>().remove(&(T::KIND, entity)), "never added");
        });
    }

    fn compare(&mut self) {
        self.world.check_invariants().unwrap();
        assert_eq!(self.world.entity_count(), self.naive.entities.len());
        assert_eq!(TOKENS.get(), self.naive.tokens(), "a value leaked or was dropped twice");
        for_each_type!(self.compare_values);
        for_each_type!(self.compare_query: Health, Shield, Empty, Aligned, Huge, Bomb, Buffer<Item>);
        if self.has_hooks {
            let entities = self.naive.entities.iter();
            let all =
                entities.flat_map(|(&entity, all)| all.keys().map(move |&kind| (kind, entity)));
            assert_eq!(*self.world.resource::<Mirror>(), all.collect());
        }
    }

    fn compare_values<T: Modelled>(&self) {
        for (&entity, components) in &self.naive.entities {
            let expected = components.get(&T::KIND).map(|&(number, _)| number);
            assert_eq!(self.world.get(entity).ok().map(T::read), expected, "{:?}", T::KIND);
        }
    }

    fn compare_query<T: Modelled + Component>(&mut self) {
        let query = self.world.query::<(Entity, &T)>();
        let mut found: Vec<_> =
            query.iter().map(|(entity, value)| (entity, value.read())).collect();
        found.sort_unstable();
        assert_eq!(found, self.naive.with(T::KIND), "{:?}", T::KIND);
    }
}

#[test]
fn a_world_matches_the_naive_model_and_drops_each_value_once() {
    for seed in 0..seeds(4) {
        let mut pair = Pair::new(seed);
        for _ in 0..200 {
            pair.step();
            pair.compare();
        }
        drop(pair);
        assert_eq!(TOKENS.get(), 0, "seed {seed}");
    }
}
