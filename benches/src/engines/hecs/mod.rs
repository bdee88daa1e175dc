//! hecs. It has no scheduler, so it sits out the system rows.

#[cfg(feature = "peers")]
mod format;

use hecs::{
    ColumnBatchBuilder, ColumnBatchType, Component, Entity, EntityBuilder, EntityBuilderClone,
    PreparedQuery, Query, World,
};
use rayon::iter::{IntoParallelIterator, ParallelIterator};

#[cfg(feature = "peers")]
use super::serialized::{load, save};
use crate::components::*;
use crate::inputs::{self, ARCHETYPE_LETTERS, ENTITIES_PER_ARCHETYPE, LETTERS};
use crate::support::start_rayon;
use crate::{Checksum, Contender, Role, Row, Trial, each_letter};

pub fn contenders() -> Vec<Contender> {
    let hecs = Contender::new(
        "hecs",
        Role::Rival,
        &[
            (Row::ITER_10K, iterate),
            (Row::ITER_1M, iterate),
            (Row::ITER_FRAGMENTED, fragmented),
            (Row::ROTATE_1M, |size| rotate(size, turn)),
            (Row::ROTATE_1M_PARALLEL, |size| rotate(size, turn_in_parallel)),
            (Row::PATROL, patrol),
            (Row::SPAWN_BATCH, spawn_batch),
            (Row::SPAWN_SINGLE, spawn_single),
            (Row::DESPAWN, despawn),
            (Row::ADD_REMOVE, add_remove),
            (Row::TOGGLE, toggle),
            (Row::BULK_ADD_REMOVE, add_remove),
            (Row::RANDOM_GET, random_get),
            (Row::INSTANTIATE, instantiate),
            #[cfg(feature = "peers")]
            (Row::SAVE, save::<format::Columns>),
            #[cfg(feature = "peers")]
            (Row::LOAD, load::<format::Columns>),
            (Row::MEMORY_1M, |size| Trial::at_rest(filled(size).0, fours)),
            (Row::MEMORY_ARCHETYPES, archetypes),
        ],
    );
    let by_columns =
        Contender::new("hecs-columns", Role::Informational, &[(Row::SPAWN_BATCH, spawn_columns)]);
    vec![hecs, by_columns]
}

type Filled = (World, Vec<Entity>);

fn filled(size: usize) -> Filled {
    let mut world = World::new();
    let entities = world.spawn_batch(inputs::fours(size)).collect();
    (world, entities)
}

fn sum<Data: Query>(world: &mut World, add: impl Fn(&mut Checksum, Data::Item<'_>)) -> Checksum {
    Checksum::with(world.query_mut::<Data>(), add)
}

fn fours(world: &mut World) -> Checksum {
    sum::<(&Matrix, &Position, &Rotation, &Velocity)>(world, |sum, four| sum.add_four(four))
}

fn values(world: &mut World) -> Checksum {
    sum::<(&Position, &Value)>(world, |sum, (position, value)| sum.add_value(position, value))
}

fn iterate(size: usize) -> Trial {
    Trial::warm(
        filled(size).0,
        |world| {
            let query = world.query_mut::<(&mut Position, &Velocity)>();
            query.into_iter().for_each(|(position, velocity)| position.0 += velocity.0);
        },
        fours,
    )
}

fn fragmented(size: usize) -> Trial {
    let mut world = World::new();
    each_letter!(Marker in ..LETTERS => {
        world.spawn_batch(vec![(Marker::INITIAL, Value(0.0)); size / LETTERS]);
    });
    Trial::warm(
        (world, PreparedQuery::<&mut Value>::new()),
        |(world, query)| query.query_mut(world).for_each(|value| value.0 += 1.0),
        |(world, _)| sum::<&Value>(world, |sum, value| sum.add_record([value.0])),
    )
}

fn rotate(size: usize, step: fn(&mut World)) -> Trial {
    start_rayon();
    let mut world = World::new();
    world.spawn_batch(inputs::cubes(size));
    Trial::warm(world, step, |world| sum::<&Pose>(world, |sum, pose| sum.add_pose(pose)))
}

fn turn(world: &mut World) {
    world.query_mut::<(&mut Pose, &Spin)>().into_iter().for_each(|(pose, spin)| pose.turn(*spin));
}

fn turn_in_parallel(world: &mut World) {
    let batches: Vec<_> =
        world.query_mut::<(&mut Pose, &Spin)>().into_iter_batched(16_384).collect();
    batches.into_par_iter().for_each(|batch| batch.for_each(|(pose, spin)| pose.turn(*spin)));
}

fn patrol(size: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch(inputs::guards_with_routes(size));
    Trial::warm(
        world,
        |world| {
            let query = world.query_mut::<(&mut Position, &mut Guard, &Route)>().into_iter();
            query.for_each(|(position, guard, route)| guard.walk(&mut position.0, &route.0));
        },
        |world| sum::<(&Position, &Guard)>(world, |sum, (at, guard)| sum.add_guard(at, guard)),
    )
}

fn spawn_batch(size: usize) -> Trial {
    let input = inputs::fours(size);
    Trial::fresh(World::new, move |world| drop(world.spawn_batch(input.iter().copied())), fours)
}

/// hecs's low-level way in. The caller splits the tuples, so it is not the call that the row
/// compares.
fn spawn_columns(size: usize) -> Trial {
    fn fill<T: Component>(batch: &ColumnBatchBuilder, values: impl Iterator<Item = T>) {
        let mut writer = batch.writer::<T>().unwrap();
        values.for_each(|value| assert!(writer.push(value).is_ok()));
    }
    let input = inputs::fours(size);
    let spawn = move |world: &mut World| {
        let mut layout = ColumnBatchType::new();
        layout.add_bundle::<Four>();
        let batch = layout.into_batch(size as u32);
        fill(&batch, input.iter().map(|four| four.0));
        fill(&batch, input.iter().map(|four| four.1));
        fill(&batch, input.iter().map(|four| four.2));
        fill(&batch, input.iter().map(|four| four.3));
        world.spawn_column_batch(batch.build().unwrap());
    };
    Trial::fresh(World::new, spawn, fours)
}

fn spawn_single(size: usize) -> Trial {
    let input = inputs::fours(size);
    let spawn = move |world: &mut World| {
        for &four in &input {
            world.spawn(four);
        }
    };
    Trial::fresh(World::new, spawn, fours)
}

fn despawn(size: usize) -> Trial {
    Trial::fresh(
        move || filled(size),
        |(world, entities)| entities.iter().for_each(|&entity| world.despawn(entity).unwrap()),
        |(world, _)| fours(world),
    )
}

fn add((world, entities): &mut Filled) {
    entities.iter().for_each(|&entity| world.insert_one(entity, ADDED).unwrap());
}

fn remove((world, entities): &mut Filled) {
    for &entity in &*entities {
        world.remove_one::<Value>(entity).unwrap();
    }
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
        (world, 0),
        move |(world, total)| {
            let view = world.view_mut::<&Position>();
            *total = order.iter().map(|&entity| view.get(entity).unwrap()).fold(0, fold_lookup);
        },
        |(_, total)| Checksum::of_number(*total),
    )
}

fn instantiate(size: usize) -> Trial {
    let mut builder = EntityBuilderClone::new();
    builder.add_bundle(inputs::prefab()).add(ADDED);
    let prefab = builder.build();
    let copy = move |world: &mut World| {
        for _ in 0..size {
            world.spawn(&prefab);
        }
    };
    Trial::fresh(World::new, copy, |world| fours(world) + values(world))
}

fn archetypes(size: usize) -> Trial {
    let (mut world, mut builder) = (World::new(), EntityBuilder::new());
    for archetype in (0..size).flat_map(|archetype| [archetype; ENTITIES_PER_ARCHETYPE]) {
        builder.add_bundle(inputs::archetype_base(archetype));
        each_letter!(Marker in ..ARCHETYPE_LETTERS => {
            if inputs::has_letter(archetype, Marker::INDEX) {
                builder.add(Marker::INITIAL);
            }
        });
        world.spawn(builder.build());
    }
    Trial::at_rest(world, |world| {
        let mut checksum = sum::<&Position>(world, |sum, at| sum.add_record(at.0.to_array()));
        each_letter!(Marker in ..ARCHETYPE_LETTERS => {
            checksum += sum::<&Marker>(world, |sum, letter| sum.add_letter(*letter));
        });
        checksum
    })
}
