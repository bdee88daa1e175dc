//! flecs, through flecs_ecs. Queries are cached and iterate whole tables with `run`.
//!
//! A query must be dropped before its world, so it comes first in every state.

use std::mem::swap;
use std::slice;

use flecs_ecs::prelude::*;

use crate::components::{
    A, ADDED, B, C, D, E, Four, Guard, Letter, Matrix, Pose, Position, Rotation, Route, Spin,
    Value, Velocity, fold_lookup,
};
use crate::inputs::{
    self, ARCHETYPE_LETTERS, ENTITIES_PER_ARCHETYPE, ENTITIES_PER_SYSTEM, LETTERS, SYSTEM_LETTERS,
};
use crate::support::{flecs_frames, flecs_world};
use crate::{Checksum, Contender, Role, Row, THREADS, Trial, each_letter};

pub fn contenders() -> Vec<Contender> {
    vec![Contender::new(
        "flecs",
        Role::Rival,
        &[
            (Row::ITER_10K, iterate),
            (Row::ITER_1M, iterate),
            (Row::ITER_FRAGMENTED, fragmented),
            (Row::ROTATE_1M, |size| rotate(size, 1)),
            (Row::ROTATE_1M_PARALLEL, |size| rotate(size, THREADS)),
            (Row::PATROL, patrol),
            (Row::SPAWN_BATCH, spawn_batch),
            (Row::SPAWN_SINGLE, spawn_single),
            (Row::DESPAWN, despawn),
            (Row::ADD_REMOVE, |size| Trial::round_trip(filled(size), add, remove, filled_values)),
            (Row::TOGGLE, toggle),
            (Row::BULK_ADD_REMOVE, bulk_add_remove),
            (Row::RANDOM_GET, random_get),
            (Row::INSTANTIATE, instantiate),
            (Row::SYSTEMS_100, |size| tiny_systems(size, 1)),
            (Row::SYSTEMS_100_PARALLEL, |size| tiny_systems(size, THREADS)),
            (Row::SYSTEMS_3_PARALLEL, swap_systems),
            (Row::MEMORY_1M, |size| Trial::at_rest(filled(size).0, fours)),
            (Row::MEMORY_ARCHETYPES, archetypes),
        ],
    )]
}

type Filled = (World, Vec<Entity>);
type Columns = (Vec<Matrix>, Vec<Position>, Vec<Rotation>, Vec<Velocity>);

fn empty() -> World {
    with_threads(1)
}

fn with_threads(threads: usize) -> World {
    let world = flecs_world(threads);
    world.component::<Matrix>();
    world.component::<Position>();
    world.component::<Rotation>();
    world.component::<Velocity>();
    world.component::<Value>();
    world
}

fn columns(size: usize) -> Columns {
    inputs::fours(size).into_iter().collect()
}

fn spawn_columns(world: &World, (a, b, c, d): &Columns) -> Vec<Entity> {
    world.entity_bulk(a.len() as u32).set(a).set(b).set(c).set(d).build()
}

fn filled(size: usize) -> Filled {
    let world = empty();
    let entities = spawn_columns(&world, &columns(size));
    (world, entities)
}

fn sum<Data: QueryTuple>(
    world: &World,
    add: impl Fn(&mut Checksum, Data::TupleType<'_>),
) -> Checksum {
    let mut checksum = Checksum::default();
    world.new_query::<Data>().each(|item| add(&mut checksum, item));
    checksum
}

fn fours(world: &mut World) -> Checksum {
    sum::<(&Matrix, &Position, &Rotation, &Velocity)>(world, |sum, four| sum.add_four(four))
}

fn values(world: &mut World) -> Checksum {
    sum::<(&Position, &Value)>(world, |sum, (position, value)| sum.add_value(position, value))
}

fn filled_values((world, _): &mut Filled) -> Checksum {
    values(world)
}

fn letters(world: &mut World) -> Checksum {
    let mut checksum = Checksum::default();
    each_letter!(Marker in ..ARCHETYPE_LETTERS => {
        checksum += sum::<&Marker>(world, |sum, letter| sum.add_letter(*letter));
    });
    checksum
}

/// A warm trial that hands a cached query's tables to `tables`.
fn by_tables<Data: QueryTuple + 'static>(
    world: World,
    tables: impl Fn(TableIter<true>) + 'static,
    checksum: fn(&mut World) -> Checksum,
) -> Trial {
    let query = world.query::<Data>().set_cached().build();
    Trial::warm(
        (query, world),
        move |(query, _)| query.run(&tables),
        move |(_, world)| checksum(world),
    )
}

fn iterate(size: usize) -> Trial {
    fn advance(mut tables: TableIter<true>) {
        while tables.next() {
            let (mut positions, velocities) =
                (tables.field_mut::<Position>(0), tables.field::<Velocity>(1));
            for (position, velocity) in
                positions.as_mut_slice().iter_mut().zip(velocities.as_slice())
            {
                position.0 += velocity.0;
            }
        }
    }
    by_tables::<(&mut Position, &Velocity)>(filled(size).0, advance, fours)
}

fn fragmented(size: usize) -> Trial {
    fn count_up(mut tables: TableIter<true>) {
        while tables.next() {
            tables.field_mut::<Value>(0).as_mut_slice().iter_mut().for_each(|value| value.0 += 1.0);
        }
    }
    let world = empty();
    for _ in 0..size / LETTERS {
        each_letter!(Marker in ..LETTERS => world.entity().set(Marker::INITIAL).set(Value(0.0)));
    }
    by_tables::<&mut Value>(world, count_up, |world| {
        sum::<&Value>(world, |sum, value| sum.add_record([value.0]))
    })
}

fn rotate(size: usize, threads: usize) -> Trial {
    fn turn(mut tables: TableIter<true>) {
        while tables.next() {
            let (mut poses, spins) = (tables.field_mut::<Pose>(0), tables.field::<Spin>(1));
            let rows = poses.as_mut_slice().iter_mut().zip(spins.as_slice());
            rows.for_each(|(pose, spin)| pose.turn(*spin));
        }
    }
    let world = with_threads(threads);
    let (poses, spins): (Vec<Pose>, Vec<Spin>) = inputs::cubes(size).into_iter().unzip();
    world.entity_bulk(size as u32).set(&poses).set(&spins).build();
    world.system::<(&mut Pose, &Spin)>().par_run(turn);
    flecs_frames(world, |world| sum::<&Pose>(world, |sum, pose| sum.add_pose(pose)))
}

fn patrol(size: usize) -> Trial {
    fn walk(mut tables: TableIter<true>) {
        while tables.next() {
            let (mut positions, mut guards) =
                (tables.field_mut::<Position>(0), tables.field_mut::<Guard>(1));
            let routes = tables.field::<Route>(2);
            let rows = positions
                .as_mut_slice()
                .iter_mut()
                .zip(guards.as_mut_slice())
                .zip(routes.as_slice());
            rows.for_each(|((position, guard), route)| guard.walk(&mut position.0, &route.0));
        }
    }
    let world = empty();
    for (position, guard, route) in inputs::guards_with_routes(size) {
        world.entity().set(position).set(guard).set(route);
    }
    by_tables::<(&mut Position, &mut Guard, &Route)>(world, walk, |world| {
        sum::<(&Position, &Guard)>(world, |sum, (position, guard)| sum.add_guard(position, guard))
    })
}

/// Bulk creation takes columns and not tuples, so flecs is given them ready made.
fn spawn_batch(size: usize) -> Trial {
    let input = columns(size);
    Trial::fresh(empty, move |world| drop(spawn_columns(world, &input)), fours)
}

/// A batch of one goes straight to its table, where four calls of `set` would move it each time.
fn spawn_single(size: usize) -> Trial {
    let input: Vec<Four> = inputs::fours(size);
    let spawn = move |world: &mut World| {
        for (a, b, c, d) in &input {
            let (a, b, c, d) =
                (slice::from_ref(a), slice::from_ref(b), slice::from_ref(c), slice::from_ref(d));
            world.entity_bulk(1).set(a).set(b).set(c).set(d).build();
        }
    };
    Trial::fresh(empty, spawn, fours)
}

fn each_entity((world, entities): &Filled, visit: impl Fn(EntityView<'_>)) {
    entities.iter().for_each(|&entity| visit(world.entity_from_id(entity)));
}

fn despawn(size: usize) -> Trial {
    Trial::fresh(
        move || filled(size),
        |state| each_entity(state, |entity| entity.destruct()),
        |(world, _)| fours(world),
    )
}

fn add(state: &mut Filled) {
    each_entity(state, |entity| _ = entity.set(ADDED));
}

fn remove(state: &mut Filled) {
    let value = state.0.component_id::<Value>();
    each_entity(state, |entity| _ = entity.remove(value));
}

/// flecs has enable bits of its own.
fn toggle(size: usize) -> Trial {
    let mut state = filled(size);
    let value = state.0.component::<Value>().add_trait::<flecs::CanToggle>().id();
    add(&mut state);
    Trial::round_trip(
        state,
        move |state| each_entity(state, |entity| _ = entity.disable(value)),
        move |state| each_entity(state, |entity| _ = entity.enable(value)),
        filled_values,
    )
}

fn bulk_add_remove(size: usize) -> Trial {
    Trial::round_trip(filled(size), add, |(world, _)| world.remove_all(Value::id()), filled_values)
}

fn random_get(size: usize) -> Trial {
    let (world, entities) = filled(size);
    let order = inputs::shuffled(entities);
    Trial::warm(
        0,
        move |total| {
            *total = order.iter().fold(0, |total, &entity| {
                world
                    .entity_from_id(entity)
                    .get::<&Position>(|position| fold_lookup(total, position))
            });
        },
        |total| Checksum::of_number(*total),
    )
}

fn instantiate(size: usize) -> Trial {
    let make = || {
        let (world, (a, b, c, d)) = (empty(), inputs::prefab());
        let prefab = world.prefab().set(a).set(b).set(c).set(d).set(ADDED).id();
        (world, prefab)
    };
    Trial::fresh(
        make,
        move |(world, prefab)| {
            drop(world.entity_bulk(size as u32).add_id((flecs::IsA::ID, *prefab)).build())
        },
        |(world, _)| fours(world) + values(world),
    )
}

fn count_up<Which: Letter + ComponentId<UnderlyingType = Which>>(mut tables: TableIter<true>) {
    while tables.next() {
        let mut letters = tables.field_mut::<Which>(0);
        letters.as_mut_slice().iter_mut().for_each(|letter| *letter.value() += 1.0);
    }
}

fn tiny_systems(size: usize, threads: usize) -> Trial {
    let world = with_threads(threads);
    for _ in 0..ENTITIES_PER_SYSTEM {
        each_letter!(Marker in ..SYSTEM_LETTERS => world.entity().set(Marker::INITIAL));
    }
    for _ in 0..size / SYSTEM_LETTERS {
        each_letter!(Marker in ..SYSTEM_LETTERS => {
            world.system::<&mut Marker>().par_run(count_up::<Marker>);
        });
    }
    flecs_frames(world, letters)
}

fn exchange<Left, Right>(mut tables: TableIter<true>)
where
    Left: Letter + ComponentId<UnderlyingType = Left>,
    Right: Letter + ComponentId<UnderlyingType = Right>,
{
    while tables.next() {
        let (mut left, mut right) = (tables.field_mut::<Left>(0), tables.field_mut::<Right>(1));
        let rows = left.as_mut_slice().iter_mut().zip(right.as_mut_slice());
        rows.for_each(|(left, right)| swap(left.value(), right.value()));
    }
}

fn swap_systems(size: usize) -> Trial {
    let world = with_threads(THREADS);
    for _ in 0..size / 4 {
        let pair = || world.entity().set(A::INITIAL).set(B::INITIAL);
        pair();
        pair().set(C::INITIAL);
        pair().set(C::INITIAL).set(D::INITIAL);
        pair().set(C::INITIAL).set(E::INITIAL);
    }
    world.system::<(&mut A, &mut B)>().par_run(exchange::<A, B>);
    world.system::<(&mut C, &mut D)>().par_run(exchange::<C, D>);
    world.system::<(&mut C, &mut E)>().par_run(exchange::<C, E>);
    flecs_frames(world, letters)
}

fn archetypes(size: usize) -> Trial {
    let world = empty();
    for archetype in (0..size).flat_map(|archetype| [archetype; ENTITIES_PER_ARCHETYPE]) {
        let (position, velocity) = inputs::archetype_base(archetype);
        let entity = world.entity().set(position).set(velocity);
        each_letter!(Marker in ..ARCHETYPE_LETTERS => {
            if inputs::has_letter(archetype, Marker::INDEX) {
                entity.set(Marker::INITIAL);
            }
        });
    }
    Trial::at_rest(world, |world| {
        sum::<&Position>(world, |sum, at| sum.add_record(at.0.to_array())) + letters(world)
    })
}
