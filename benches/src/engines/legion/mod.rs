//! legion.

mod format;
mod lettered;

use std::mem::swap;

use legion::query::any;
use legion::systems::ParallelRunnable;
use legion::world::Duplicate;
use legion::{Entity, EntityStore, IntoQuery, Resources, Schedule, SystemBuilder, World};

use super::serialized::{load, save};
use crate::components::*;
use crate::inputs::{self, ARCHETYPE_LETTERS, ENTITIES_PER_SYSTEM, LETTERS, SYSTEM_LETTERS};
use crate::support::start_rayon;
use crate::{Checksum, Contender, Role, Row, Trial, each_letter, each_swap_archetype};

pub fn contenders() -> Vec<Contender> {
    vec![Contender::new(
        "legion",
        Role::Rival,
        &[
            (Row::ITER_10K, iterate),
            (Row::ITER_1M, iterate),
            (Row::ITER_FRAGMENTED, fragmented),
            (Row::ROTATE_1M, |size| rotate(size, false)),
            (Row::ROTATE_1M_PARALLEL, |size| rotate(size, true)),
            (Row::PATROL, patrol),
            (Row::SPAWN_BATCH, spawn_batch),
            (Row::SPAWN_SINGLE, spawn_single),
            (Row::DESPAWN, despawn),
            (Row::ADD_REMOVE, add_remove),
            (Row::TOGGLE, toggle),
            (Row::BULK_ADD_REMOVE, add_remove),
            (Row::RANDOM_GET, random_get),
            (Row::INSTANTIATE, instantiate),
            (Row::SYSTEMS_100, |size| tiny_systems(size, false)),
            (Row::SYSTEMS_100_PARALLEL, |size| tiny_systems(size, true)),
            (Row::SYSTEMS_3_PARALLEL, swap_systems),
            (Row::SAVE, save::<format::Registered>),
            (Row::LOAD, load::<format::Registered>),
            (Row::MEMORY_1M, |size| Trial::at_rest(filled(size).0, fours)),
            (Row::MEMORY_ARCHETYPES, archetypes),
        ],
    )]
}

type Filled = (World, Vec<Entity>);

fn filled(size: usize) -> Filled {
    let mut world = World::default();
    let entities = world.extend(inputs::fours(size)).to_vec();
    (world, entities)
}

fn fours(world: &mut World) -> Checksum {
    let mut query = <(&Matrix, &Position, &Rotation, &Velocity)>::query();
    Checksum::with(query.iter(world), Checksum::add_four)
}

fn values(world: &mut World) -> Checksum {
    let mut query = <(&Position, &Value)>::query();
    Checksum::with(query.iter(world), |sum, (position, value)| sum.add_value(position, value))
}

fn letters(world: &mut World) -> Checksum {
    let mut checksum = Checksum::default();
    each_letter!(Marker in ..ARCHETYPE_LETTERS => {
        <&Marker>::query().for_each(world, |letter| checksum.add_letter(*letter));
    });
    checksum
}

fn iterate(size: usize) -> Trial {
    Trial::warm(
        (filled(size).0, <(&mut Position, &Velocity)>::query()),
        |(world, query)| query.for_each_mut(world, |(position, velocity)| position.0 += velocity.0),
        |(world, _)| fours(world),
    )
}

fn fragmented(size: usize) -> Trial {
    let mut world = World::default();
    each_letter!(Marker in ..LETTERS => {
        world.extend(vec![(Marker::INITIAL, Value(0.0)); size / LETTERS]);
    });
    Trial::warm(
        (world, <&mut Value>::query()),
        |(world, query)| query.for_each_mut(world, |value| value.0 += 1.0),
        |(world, _)| Checksum::of(<&Value>::query().iter(world).map(|value| [value.0])),
    )
}

fn rotate(size: usize, parallel: bool) -> Trial {
    start_rayon();
    let mut world = World::default();
    world.extend(inputs::cubes(size));
    Trial::warm(
        (world, <(&mut Pose, &Spin)>::query()),
        move |(world, query)| {
            if parallel {
                query.par_for_each_mut(world, |(pose, spin)| pose.turn(*spin));
            } else {
                query.for_each_mut(world, |(pose, spin)| pose.turn(*spin));
            }
        },
        |(world, _)| Checksum::with(<&Pose>::query().iter(world), Checksum::add_pose),
    )
}

fn patrol(size: usize) -> Trial {
    let mut world = World::default();
    world.extend(inputs::guards_with_routes(size));
    Trial::warm(
        (world, <(&mut Position, &mut Guard, &Route)>::query()),
        |(world, query)| {
            query.for_each_mut(world, |(at, guard, route)| guard.walk(&mut at.0, &route.0))
        },
        |(world, query)| {
            Checksum::with(query.iter_mut(world), |sum, (at, guard, _)| sum.add_guard(at, guard))
        },
    )
}

fn spawn_batch(size: usize) -> Trial {
    let input = inputs::fours(size);
    let spawn = move |world: &mut World| {
        world.extend(input.iter().copied());
    };
    Trial::fresh(World::default, spawn, fours)
}

fn spawn_single(size: usize) -> Trial {
    let input = inputs::fours(size);
    let spawn = move |world: &mut World| {
        for &four in &input {
            world.push(four);
        }
    };
    Trial::fresh(World::default, spawn, fours)
}

fn despawn(size: usize) -> Trial {
    Trial::fresh(
        move || filled(size),
        |(world, entities)| entities.iter().for_each(|&entity| assert!(world.remove(entity))),
        |(world, _)| fours(world),
    )
}

fn add((world, entities): &mut Filled) {
    entities.iter().for_each(|&entity| world.entry(entity).unwrap().add_component(ADDED));
}

fn remove((world, entities): &mut Filled) {
    entities.iter().for_each(|&entity| world.entry(entity).unwrap().remove_component::<Value>());
}

fn add_remove(size: usize) -> Trial {
    Trial::round_trip(filled(size), add, remove, |(world, _)| values(world))
}

fn toggle(size: usize) -> Trial {
    let mut state = filled(size);
    add(&mut state);
    Trial::round_trip(state, remove, add, |(world, _)| values(world))
}

fn random_get(size: usize) -> Trial {
    let (world, entities) = filled(size);
    let order = inputs::shuffled(entities);
    Trial::warm(
        0,
        move |total| {
            let get = |&entity| world.entry_ref(entity).unwrap().into_component().unwrap();
            *total = order.iter().map(get).fold(0, fold_lookup);
        },
        |total| Checksum::of_number(*total),
    )
}

fn instantiate(size: usize) -> Trial {
    let (matrix, position, rotation, velocity) = inputs::prefab();
    let mut prefab = World::default();
    prefab.push((matrix, position, rotation, velocity, ADDED));
    let make = || {
        let mut merger = Duplicate::new();
        merger.register_copy::<Matrix>();
        merger.register_copy::<Position>();
        merger.register_copy::<Rotation>();
        merger.register_copy::<Velocity>();
        merger.register_copy::<Value>();
        (World::default(), merger)
    };
    Trial::fresh(
        make,
        // `clone_from_single` would make a new archetype for every copy.
        move |(world, merger)| {
            (0..size).for_each(|_| drop(world.clone_from(&prefab, &any(), merger)))
        },
        |(world, _)| fours(world) + values(world),
    )
}

fn frames(world: World, schedule: Schedule) -> Trial {
    start_rayon();
    Trial::warm(
        (world, schedule, Resources::default()),
        |(world, schedule, resources)| schedule.execute(world, resources),
        |(world, ..)| letters(world),
    )
}

fn count_up<Which: Letter>() -> impl ParallelRunnable {
    SystemBuilder::new("count_up").with_query(<&mut Which>::query()).build(|_, world, _, query| {
        query.for_each_mut(world, |letter| *letter.value() += 1.0);
    })
}

fn tiny_systems(size: usize, parallel: bool) -> Trial {
    let (mut world, mut schedule) = (World::default(), Schedule::builder());
    each_letter!(Marker in ..SYSTEM_LETTERS => {
        world.extend([(Marker::INITIAL,); ENTITIES_PER_SYSTEM]);
    });
    for _ in 0..size / SYSTEM_LETTERS {
        each_letter!(Marker in ..SYSTEM_LETTERS => if parallel {
            schedule.add_system(count_up::<Marker>());
        } else {
            schedule.add_thread_local(count_up::<Marker>());
        });
    }
    frames(world, schedule.build())
}

fn exchange<Left: Letter, Right: Letter>() -> impl ParallelRunnable {
    let query = <(&mut Left, &mut Right)>::query();
    SystemBuilder::new("exchange").with_query(query).build(|_, world, _, query| {
        query.for_each_mut(world, |(left, right)| swap(left.value(), right.value()));
    })
}

fn swap_systems(size: usize) -> Trial {
    let mut world = World::default();
    each_swap_archetype!(letters => world.extend(vec![letters; size / 4]));
    let mut schedule = Schedule::builder();
    schedule
        .add_system(exchange::<A, B>())
        .add_system(exchange::<C, D>())
        .add_system(exchange::<C, E>());
    frames(world, schedule.build())
}

fn archetypes(size: usize) -> Trial {
    let mut world = World::default();
    for archetype in 0..size {
        world.extend(lettered::Lettered::new(archetype));
    }
    Trial::at_rest(world, |world| {
        Checksum::of(<&Position>::query().iter(world).map(|at| at.0.to_array())) + letters(world)
    })
}
