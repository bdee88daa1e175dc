//! `observers`: a component is added to each entity and removed again, one entity at a time. One
//! observer hears of each addition and another of each removal; both read the value and keep a total.
//!
//! Every engine makes its changes directly, which is faster than by commands. hecs has no observers.

use crate::components::{Position, Velocity};
use crate::{Catalog, Checksum, Trial, Unit, Workload, inputs, support};

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("observers", 10_000, Unit::MicrosPerRun, expected).target(1.5);
    let mut sides = catalog.add(workload);
    sides.ours(ours::set_up);
    #[cfg(feature = "rivals")]
    sides.rival("bevy", bevy::set_up).rival("flecs", flecs::set_up);
}

crate::components! {
    #[derive(Copy)]
    pub struct Burning(u32);
}

/// A removal counts for more than an addition, so that neither can stand in for the other.
const REMOVAL_FACTOR: u64 = 3;

fn heat_of(place: usize) -> Burning {
    Burning(place as u32 % 13 + 1)
}

fn expected(size: usize, steps: usize) -> Checksum {
    let heat: u64 = (0..size).map(|place| u64::from(heat_of(place).0)).sum();
    Checksum::of_number(heat * (1 + REMOVAL_FACTOR) * steps as u64)
}

mod ours {
    use dotwork::ecs::observer::{Gain, Lose, On};
    use dotwork::prelude::{Entity, Lookup, ResMut, World};

    use super::*;

    struct Total(u64);

    fn ignited(on: On<Gain<Burning>>, fires: Lookup<&Burning>, mut total: ResMut<Total>) {
        total.0 += fires.try_get(on.entity()).map_or(0, |fire| u64::from(fire.0));
    }

    fn doused(on: On<Lose<Burning>>, fires: Lookup<&Burning>, mut total: ResMut<Total>) {
        total.0 += fires.try_get(on.entity()).map_or(0, |fire| u64::from(fire.0) * REMOVAL_FACTOR);
    }

    pub fn set_up(size: usize) -> Trial {
        let mut world = support::world_on(1);
        let entities: Vec<Entity> = world.spawn_batch::<(Position, Velocity)>(inputs::movers(size));
        world.insert_resource(Total(0));
        world.add_observer(ignited);
        world.add_observer(doused);
        world.add_system(move |world: &mut World| {
            for (place, &entity) in entities.iter().enumerate() {
                world.add(entity, heat_of(place)).expect("no entity is destroyed");
            }
            entities.iter().for_each(|&entity| _ = world.remove::<Burning>(entity));
        });
        support::frames(world, |world| Checksum::of_number(world.resource::<Total>().0))
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::{Add, Entity, On, Query, Remove, ResMut, Resource, World};

    use super::*;

    #[derive(Resource)]
    struct Total(u64);

    fn ignited(on: On<Add<Burning>>, fires: Query<&Burning>, mut total: ResMut<Total>) {
        total.0 += fires.get(on.entity).map_or(0, |fire| u64::from(fire.0));
    }

    fn doused(on: On<Remove<Burning>>, fires: Query<&Burning>, mut total: ResMut<Total>) {
        total.0 += fires.get(on.entity).map_or(0, |fire| u64::from(fire.0) * REMOVAL_FACTOR);
    }

    pub fn set_up(size: usize) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        let entities: Vec<Entity> = world.spawn_batch(inputs::movers(size)).collect();
        world.insert_resource(Total(0));
        world.add_observer(ignited);
        world.add_observer(doused);
        schedule.add_systems(move |world: &mut World| {
            for (place, &entity) in entities.iter().enumerate() {
                world.entity_mut(entity).insert(heat_of(place));
            }
            entities.iter().for_each(|&entity| _ = world.entity_mut(entity).remove::<Burning>());
        });
        support::bevy_frames(world, schedule, |world| {
            Checksum::of_number(world.resource::<Total>().0)
        })
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use std::cell::Cell;
    use std::rc::Rc;

    use flecs_ecs::prelude::{Entity, IdOperations, SystemAPI, flecs};

    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let (world, total) = (support::flecs_world(1), Rc::new(Cell::new(0)));
        let spawn = |(position, velocity)| world.entity().set(position).set(velocity).id();
        let entities: Vec<Entity> = inputs::movers(size).into_iter().map(spawn).collect();
        let add = |factor: u64| {
            let total = total.clone();
            move |fire: &Burning| total.set(total.get() + u64::from(fire.0) * factor)
        };
        // `OnAdd` comes before the value is there.
        world.observer::<flecs::OnSet, &Burning>().each(add(1));
        world.observer::<flecs::OnRemove, &Burning>().each(add(REMOVAL_FACTOR));
        let frame = move |world: &mut flecs_ecs::core::World| {
            for (place, &entity) in entities.iter().enumerate() {
                world.entity_from_id(entity).set(heat_of(place));
            }
            let burning = world.component_id::<Burning>();
            entities.iter().for_each(|&entity| _ = world.entity_from_id(entity).remove(burning));
        };
        Trial::warm(world, frame, move |_| Checksum::of_number(total.get()))
    }
}
