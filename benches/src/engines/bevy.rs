//! bevy_ecs and bevy_transform. Iteration goes by slices and bypasses change detection.

use std::mem::swap;

use bevy_ecs::change_detection::DetectChangesMut;
use bevy_ecs::component::Mutable;
use bevy_ecs::entity::EntityCloner;
use bevy_ecs::prelude::{Component, Entity, Query, Schedule, World};
use bevy_ecs::query::ContiguousQueryData;

use crate::components::*;
use crate::inputs::{
    self, ARCHETYPE_LETTERS, ENTITIES_PER_ARCHETYPE, ENTITIES_PER_SYSTEM, LETTERS, SYSTEM_LETTERS,
};
use crate::support::{bevy_schedule, start_bevy_pool};
use crate::{Checksum, Contender, Role, Row, Trial, each_letter, each_swap_archetype};

pub fn contenders() -> Vec<Contender> {
    vec![Contender::new(
        "bevy",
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
            (Row::BULK_ADD_REMOVE, bulk_add_remove),
            (Row::RANDOM_GET, random_get),
            (Row::INSTANTIATE, instantiate),
            (Row::SYSTEMS_100, |size| tiny_systems(size, false)),
            (Row::SYSTEMS_100_PARALLEL, |size| tiny_systems(size, true)),
            (Row::SYSTEMS_3_PARALLEL, swap_systems),
            #[cfg(feature = "peers")]
            (Row::HIERARCHY, hierarchy),
            (Row::MEMORY_1M, |size| Trial::at_rest(filled(size).0, fours)),
            (Row::MEMORY_ARCHETYPES, archetypes),
        ],
    )]
}

/// A [`Value`] in the storage that bevy recommends for frequent adding and removing.
#[derive(Component, Clone, Copy)]
#[component(storage = "SparseSet")]
struct Sparse(Value);

type Filled = (World, Vec<Entity>);

fn empty() -> World {
    let mut world = World::new();
    world.register_bundle::<Four>();
    world
}

fn filled(size: usize) -> Filled {
    let mut world = empty();
    let entities = world.spawn_batch(inputs::fours(size)).collect();
    (world, entities)
}

fn fours(world: &mut World) -> Checksum {
    let mut query = world.query::<(&Matrix, &Position, &Rotation, &Velocity)>();
    Checksum::with(query.iter(world), Checksum::add_four)
}

fn values(world: &mut World) -> Checksum {
    let mut query = world.query::<(&Position, &Value)>();
    Checksum::with(query.iter(world), |sum, (position, value)| sum.add_value(position, value))
}

fn sparse_values((world, _): &mut Filled) -> Checksum {
    let mut query = world.query::<(&Position, &Sparse)>();
    Checksum::with(query.iter(world), |sum, (position, value)| sum.add_value(position, &value.0))
}

fn letters(world: &mut World) -> Checksum {
    let mut checksum = Checksum::default();
    each_letter!(Marker in ..ARCHETYPE_LETTERS => {
        world.query::<&Marker>().iter(world).for_each(|letter| checksum.add_letter(*letter));
    });
    checksum
}

/// A warm trial that calls `table` on the slices of every table that matches `Data`.
fn by_slices<Data: ContiguousQueryData + bevy_ecs::query::IterQueryData + 'static>(
    mut world: World,
    table: impl Fn(Data::Contiguous<'_, '_>) + 'static,
    checksum: fn(&mut World) -> Checksum,
) -> Trial {
    let query = world.query::<Data>();
    Trial::warm(
        (world, query),
        move |(world, query)| query.contiguous_iter_mut(world).unwrap().for_each(&table),
        move |(world, _)| checksum(world),
    )
}

fn iterate(size: usize) -> Trial {
    by_slices::<(&mut Position, &Velocity)>(
        filled(size).0,
        |(mut positions, velocities)| {
            for (position, velocity) in
                positions.bypass_change_detection().iter_mut().zip(velocities)
            {
                position.0 += velocity.0;
            }
        },
        fours,
    )
}

fn fragmented(size: usize) -> Trial {
    let mut world = World::new();
    each_letter!(Marker in ..LETTERS => {
        world.spawn_batch(vec![(Marker::INITIAL, Value(0.0)); size / LETTERS]);
    });
    by_slices::<&mut Value>(
        world,
        |mut values| values.bypass_change_detection().iter_mut().for_each(|value| value.0 += 1.0),
        |world| Checksum::of(world.query::<&Value>().iter(world).map(|value| [value.0])),
    )
}

fn rotate(size: usize, parallel: bool) -> Trial {
    fn turn((mut poses, spins): <(&mut Pose, &Spin) as ContiguousQueryData>::Contiguous<'_, '_>) {
        let rows = poses.bypass_change_detection().iter_mut().zip(spins);
        rows.for_each(|(pose, spin)| pose.turn(*spin));
    }
    start_bevy_pool();
    let mut world = World::new();
    world.spawn_batch(inputs::cubes(size));
    let query = world.query::<(&mut Pose, &Spin)>();
    Trial::warm(
        (world, query),
        move |(world, query)| {
            if parallel {
                // `contiguous_par_iter_mut` trips a debug assertion in bevy whenever it splits a
                // table.
                query
                    .par_iter_mut(world)
                    .for_each(|(mut pose, spin)| pose.bypass_change_detection().turn(*spin));
            } else {
                query.contiguous_iter_mut(world).unwrap().for_each(turn);
            }
        },
        |(world, _)| Checksum::with(world.query::<&Pose>().iter(world), Checksum::add_pose),
    )
}

fn patrol(size: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch(inputs::guards_with_routes(size));
    by_slices::<(&mut Position, &mut Guard, &Route)>(
        world,
        |(mut positions, mut guards, routes)| {
            let rows = positions
                .bypass_change_detection()
                .iter_mut()
                .zip(guards.bypass_change_detection());
            rows.zip(routes).for_each(|((at, guard), route)| guard.walk(&mut at.0, &route.0));
        },
        |world| {
            let mut query = world.query::<(&Position, &Guard)>();
            Checksum::with(query.iter(world), |sum, (at, guard)| sum.add_guard(at, guard))
        },
    )
}

fn spawn_batch(size: usize) -> Trial {
    let input = inputs::fours(size);
    Trial::fresh(empty, move |world| drop(world.spawn_batch(input.iter().copied())), fours)
}

fn spawn_single(size: usize) -> Trial {
    let input = inputs::fours(size);
    let spawn = move |world: &mut World| {
        for &four in &input {
            world.spawn(four);
        }
    };
    Trial::fresh(empty, spawn, fours)
}

fn despawn(size: usize) -> Trial {
    Trial::fresh(
        move || filled(size),
        |(world, entities)| entities.iter().for_each(|&entity| assert!(world.despawn(entity))),
        |(world, _)| fours(world),
    )
}

fn add<Added: Component + Copy>((world, entities): &mut Filled, value: Added) {
    for &entity in &*entities {
        world.entity_mut(entity).insert(value);
    }
}

fn remove<Added: Component>((world, entities): &mut Filled) {
    for &entity in &*entities {
        world.entity_mut(entity).remove::<Added>();
    }
    // Each removal leaves a message, and only this end-of-frame call lets them go.
    world.clear_trackers();
}

fn add_remove(size: usize) -> Trial {
    Trial::round_trip(
        filled(size),
        |state| add(state, ADDED),
        remove::<Value>,
        |(world, _)| values(world),
    )
}

fn toggle(size: usize) -> Trial {
    let mut state = filled(size);
    add(&mut state, Sparse(ADDED));
    Trial::round_trip(state, remove::<Sparse>, |state| add(state, Sparse(ADDED)), sparse_values)
}

fn bulk_add_remove(size: usize) -> Trial {
    Trial::round_trip(
        filled(size),
        |(world, entities)| {
            world.insert_batch(entities.iter().map(|&entity| (entity, Sparse(ADDED))))
        },
        remove::<Sparse>,
        sparse_values,
    )
}

fn random_get(size: usize) -> Trial {
    let (mut world, entities) = filled(size);
    let order = inputs::shuffled(entities);
    Trial::warm(
        (world.query::<&Position>(), 0),
        move |(query, total)| {
            let query = query.query(&world);
            *total = order.iter().map(|&entity| query.get(entity).unwrap()).fold(0, fold_lookup);
        },
        |(_, total)| Checksum::of_number(*total),
    )
}

fn instantiate(size: usize) -> Trial {
    let make = || {
        let mut world = empty();
        let prefab = world.spawn((inputs::prefab(), ADDED)).id();
        let cloner = EntityCloner::build_opt_out(&mut world).finish();
        (world, cloner, prefab)
    };
    Trial::fresh(
        make,
        move |(world, cloner, prefab)| {
            for _ in 0..size {
                cloner.spawn_clone(world, *prefab);
            }
        },
        |(world, _, prefab)| {
            // The prefab is an ordinary entity, and only its copies count.
            world.despawn(*prefab);
            fours(world) + values(world)
        },
    )
}

fn frames(world: World, schedule: Schedule, checksum: fn(&mut World) -> Checksum) -> Trial {
    Trial::warm(
        (world, schedule),
        |(world, schedule)| schedule.run(world),
        move |(world, _)| checksum(world),
    )
}

fn count_up<Which: Letter + Component<Mutability = Mutable>>(mut query: Query<&mut Which>) {
    for mut letters in query.contiguous_iter_mut().unwrap() {
        letters.bypass_change_detection().iter_mut().for_each(|letter| *letter.value() += 1.0);
    }
}

fn tiny_systems(size: usize, parallel: bool) -> Trial {
    let (mut world, mut schedule) = (World::new(), bevy_schedule(parallel));
    each_letter!(Marker in ..SYSTEM_LETTERS => {
        world.spawn_batch([Marker::INITIAL; ENTITIES_PER_SYSTEM]);
    });
    for _ in 0..size / SYSTEM_LETTERS {
        each_letter!(Marker in ..SYSTEM_LETTERS => schedule.add_systems(count_up::<Marker>));
    }
    frames(world, schedule, letters)
}

fn exchange<Left, Right>(mut query: Query<(&mut Left, &mut Right)>)
where
    Left: Letter + Component<Mutability = Mutable>,
    Right: Letter + Component<Mutability = Mutable>,
{
    for (mut left, mut right) in query.contiguous_iter_mut().unwrap() {
        let rows = left.bypass_change_detection().iter_mut().zip(right.bypass_change_detection());
        rows.for_each(|(left, right)| swap(left.value(), right.value()));
    }
}

fn swap_systems(size: usize) -> Trial {
    let (mut world, mut schedule) = (World::new(), bevy_schedule(true));
    each_swap_archetype!(letters => world.spawn_batch(vec![letters; size / 4]));
    schedule.add_systems((exchange::<A, B>, exchange::<C, D>, exchange::<C, E>));
    frames(world, schedule, letters)
}

#[cfg(feature = "peers")]
fn hierarchy(size: usize) -> Trial {
    use bevy_ecs::prelude::{ChildOf, IntoScheduleConfigs, Without};
    use bevy_transform::components::{GlobalTransform, Transform};
    use bevy_transform::systems::{StaticTransformOptimizations, propagate_parent_transforms};

    fn move_roots(mut roots: Query<&mut Transform, Without<ChildOf>>) {
        roots.iter_mut().for_each(|mut root| root.translation.x += 1.0);
    }
    start_bevy_pool();
    let mut world = World::new();
    // Every tree moves, so looking for still ones would only cost time.
    world.insert_resource(StaticTransformOptimizations::Disabled);
    let mut entities: Vec<Entity> = Vec::new();
    for node in inputs::forest(size) {
        // bevy has its own version of glam, so values cross as plain numbers.
        let mut transform = Transform::from_translation(node.position.to_array().into());
        let rotation = &mut transform.rotation;
        [rotation.x, rotation.y, rotation.z, rotation.w] = node.rotation.to_array();
        entities.push(match node.parent {
            Some(parent) => world.spawn((transform, ChildOf(entities[parent]))).id(),
            None => world.spawn(transform).id(),
        });
    }
    // Propagation spreads itself over the pool, so the schedule around it need not.
    let mut schedule = bevy_schedule(false);
    schedule.add_systems((move_roots, propagate_parent_transforms).chain());
    frames(world, schedule, |world| {
        let mut query = world.query::<&GlobalTransform>();
        Checksum::of(query.iter(world).map(|global| global.to_matrix().to_cols_array()))
    })
}

fn archetypes(size: usize) -> Trial {
    let mut world = World::new();
    for archetype in (0..size).flat_map(|archetype| [archetype; ENTITIES_PER_ARCHETYPE]) {
        let mut entity = world.spawn(inputs::archetype_base(archetype));
        each_letter!(Marker in ..ARCHETYPE_LETTERS => {
            if inputs::has_letter(archetype, Marker::INDEX) {
                entity.insert(Marker::INITIAL);
            }
        });
    }
    Trial::at_rest(world, |world| {
        Checksum::of(world.query::<&Position>().iter(world).map(|at| at.0.to_array()))
            + letters(world)
    })
}
