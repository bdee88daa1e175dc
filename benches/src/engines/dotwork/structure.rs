//! The rows that create, destroy and restructure entities, and those that weigh them.

use dotwork::prelude::*;
use dotwork::storage::Values;

use super::{filled, fours, letters};
use crate::components::*;
use crate::inputs::{self, ARCHETYPE_LETTERS, ENTITIES_PER_ARCHETYPE};
use crate::support::world_on;
use crate::{Checksum, Trial, each_letter};

type Filled = (World, Vec<Entity>);

fn values(world: &mut World) -> Checksum {
    let query = world.query::<(&Position, &Value)>();
    Checksum::with(query, |sum, (position, value)| sum.add_value(position, value))
}

pub fn spawn_batch(size: usize) -> Trial {
    let input = inputs::fours(size);
    Trial::fresh(|| world_on(1), move |world| drop(world.spawn_batch(input.iter().copied())), fours)
}

pub fn spawn_single(size: usize) -> Trial {
    let input = inputs::fours(size);
    let spawn = move |world: &mut World| {
        for &four in &input {
            world.spawn(four);
        }
    };
    Trial::fresh(|| world_on(1), spawn, fours)
}

pub fn despawn(size: usize) -> Trial {
    Trial::fresh(
        move || filled(size),
        |(world, entities)| entities.iter().for_each(|&entity| assert!(world.destroy(entity))),
        |(world, _)| fours(world),
    )
}

pub fn add_remove(size: usize) -> Trial {
    Trial::round_trip(
        filled(size),
        |(world, entities)| entities.iter().for_each(|&entity| world.add(entity, ADDED).unwrap()),
        |(world, entities)| {
            entities.iter().for_each(|&entity| assert!(world.remove::<Value>(entity)))
        },
        |(world, _)| values(world),
    )
}

pub fn toggle(size: usize) -> Trial {
    #[derive(Component, Clone, Copy)]
    #[component(enableable)]
    struct Switched(Value);

    fn switch((world, entities): &mut Filled, on: bool) {
        let mut switches = world.lookup::<EnabledMut<Switched>>();
        entities.iter().for_each(|&entity| switches.try_get_mut(entity).unwrap().set(on));
    }

    let (mut world, entities) = filled(size);
    world.add_all(&entities, Switched(ADDED));
    Trial::round_trip(
        (world, entities),
        |state| switch(state, false),
        |state| switch(state, true),
        |(world, _)| {
            let query = world.query::<(&Position, &Switched)>();
            Checksum::with(query, |sum, (position, value)| sum.add_value(position, &value.0))
        },
    )
}

pub fn bulk_add_remove(size: usize) -> Trial {
    Trial::round_trip(
        filled(size).0,
        |world| _ = world.add_all(matching::<With<Position>>(), ADDED),
        |world| _ = world.remove_all::<Value>(matching::<With<Value>>()),
        values,
    )
}

pub fn instantiate(size: usize) -> Trial {
    let make = || {
        let mut world = world_on(1);
        let prefab = world.spawn((inputs::prefab(), ADDED, Prefab));
        (world, prefab)
    };
    Trial::fresh(
        make,
        move |(world, prefab)| drop(world.instantiate_batch(*prefab, size).unwrap()),
        |(world, _)| fours(world) + values(world),
    )
}

pub fn at_rest(size: usize) -> Trial {
    Trial::at_rest(filled(size).0, fours)
}

/// One column of an archetype whose types are chosen at run time.
fn column<T: Component + Clone>(world: &mut World, value: T) -> Values {
    let component = world.register::<T>();
    Values::from_vec(world.store().info(component), vec![value; ENTITIES_PER_ARCHETYPE]).unwrap()
}

pub fn archetypes(size: usize) -> Trial {
    let mut world = world_on(1);
    for archetype in 0..size {
        let (position, velocity) = inputs::archetype_base(archetype);
        let mut columns = vec![column(&mut world, position), column(&mut world, velocity)];
        each_letter!(Marker in ..ARCHETYPE_LETTERS => {
            if inputs::has_letter(archetype, Marker::INDEX) {
                columns.push(column(&mut world, Marker::INITIAL));
            }
        });
        world.spawn_values(ENTITIES_PER_ARCHETYPE, columns).unwrap();
    }
    Trial::at_rest(world, |world| {
        Checksum::of(world.query::<&Position>().iter().map(|at| at.0.to_array())) + letters(world)
    })
}
