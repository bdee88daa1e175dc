//! shipyard, with no change tracking. Views are borrowed once for a whole step.

use std::mem::swap;

use rayon::iter::ParallelIterator;
use serde::{Deserialize, Serialize};
use shipyard::sparse_set::SparseSet;
use shipyard::track::Untracked;
use shipyard::{
    AddComponent, AllStoragesViewMut, Component, Delete, EntitiesView, EntitiesViewMut, EntityId,
    Get, IntoIter, View, ViewMut, Workload, World,
};

use super::serialized::{Format, encoding, load, save};
use crate::components::*;
use crate::inputs::{
    self, ARCHETYPE_LETTERS, ENTITIES_PER_ARCHETYPE, ENTITIES_PER_SYSTEM, LETTERS, SYSTEM_LETTERS,
};
use crate::support::start_rayon;
use crate::{Checksum, Contender, Role, Row, Trial, each_letter, each_swap_archetype};

pub fn contenders() -> Vec<Contender> {
    vec![Contender::new(
        "shipyard",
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
            (Row::ADD_REMOVE, |size| Trial::round_trip(filled(size), add, remove, filled_values)),
            (Row::TOGGLE, toggle),
            (Row::BULK_ADD_REMOVE, |size| {
                Trial::round_trip(filled(size), add, clear, filled_values)
            }),
            (Row::RANDOM_GET, random_get),
            (Row::INSTANTIATE, instantiate),
            (Row::SYSTEMS_100, tiny_systems),
            (Row::SYSTEMS_100_PARALLEL, tiny_systems_in_parallel),
            (Row::SYSTEMS_3_PARALLEL, swap_systems),
            (Row::SAVE, save::<Views>),
            (Row::LOAD, load::<Views>),
            (Row::MEMORY_1M, |size| Trial::at_rest(filled(size).0, fours)),
            (Row::MEMORY_ARCHETYPES, archetypes),
        ],
    )]
}

type Filled = (World, Vec<EntityId>);
type FourViews<'a> =
    (ViewMut<'a, Matrix>, ViewMut<'a, Position>, ViewMut<'a, Rotation>, ViewMut<'a, Velocity>);

fn filled(size: usize) -> Filled {
    let mut world = World::new();
    let entities = world.bulk_add_entity(inputs::fours(size)).collect();
    (world, entities)
}

fn fours(world: &mut World) -> Checksum {
    let (a, b, c, d) = world.borrow::<FourViews>().unwrap();
    Checksum::with((&a, &b, &c, &d).iter(), Checksum::add_four)
}

fn values(world: &mut World) -> Checksum {
    world.run(|positions: View<Position>, values: View<Value>| {
        Checksum::with((&positions, &values).iter(), |sum, (at, value)| sum.add_value(at, value))
    })
}

fn filled_values((world, _): &mut Filled) -> Checksum {
    values(world)
}

fn letters(world: &mut World) -> Checksum {
    let mut checksum = Checksum::default();
    each_letter!(Marker in ..ARCHETYPE_LETTERS => {
        world.run(|view: View<Marker>| view.iter().for_each(|letter| checksum.add_letter(*letter)));
    });
    checksum
}

fn iterate(size: usize) -> Trial {
    fn advance(mut positions: ViewMut<Position>, velocities: View<Velocity>) {
        (&mut positions, &velocities)
            .iter()
            .for_each(|(position, velocity)| position.0 += velocity.0);
    }
    Trial::warm(filled(size).0, |world| world.run(advance), fours)
}

fn fragmented(size: usize) -> Trial {
    let mut world = World::new();
    each_letter!(Marker in ..LETTERS => {
        world.bulk_add_entity(vec![(Marker::INITIAL, Value(0.0)); size / LETTERS]);
    });
    Trial::warm(
        world,
        |world| {
            world
                .run(|mut view: ViewMut<Value>| (&mut view).iter().for_each(|value| value.0 += 1.0))
        },
        |world| world.run(|view: View<Value>| Checksum::of(view.iter().map(|value| [value.0]))),
    )
}

fn rotate(size: usize, parallel: bool) -> Trial {
    start_rayon();
    let mut world = World::new();
    world.bulk_add_entity(inputs::cubes(size));
    let turn = move |mut poses: ViewMut<Pose>, spins: View<Spin>| {
        if parallel {
            (&mut poses, &spins).par_iter().for_each(|(pose, spin)| pose.turn(*spin));
        } else {
            (&mut poses, &spins).iter().for_each(|(pose, spin)| pose.turn(*spin));
        }
    };
    Trial::warm(
        world,
        move |world| world.run(turn),
        |world| world.run(|poses: View<Pose>| Checksum::with(poses.iter(), Checksum::add_pose)),
    )
}

fn patrol(size: usize) -> Trial {
    fn walk(mut positions: ViewMut<Position>, mut guards: ViewMut<Guard>, routes: View<Route>) {
        let rows = (&mut positions, &mut guards, &routes).iter();
        rows.for_each(|(position, guard, route)| guard.walk(&mut position.0, &route.0));
    }
    fn checksum(positions: View<Position>, guards: View<Guard>) -> Checksum {
        Checksum::with((&positions, &guards).iter(), |sum, (at, guard)| sum.add_guard(at, guard))
    }
    let mut world = World::new();
    world.bulk_add_entity(inputs::guards_with_routes(size));
    Trial::warm(world, |world| world.run(walk), |world| world.run(checksum))
}

fn spawn_batch(size: usize) -> Trial {
    let input = inputs::fours(size);
    let spawn = move |world: &mut World| {
        world.bulk_add_entity(input.iter().copied());
    };
    Trial::fresh(World::new, spawn, fours)
}

fn spawn_single(size: usize) -> Trial {
    let input = inputs::fours(size);
    let spawn = move |world: &mut World| {
        let (mut entities, (mut a, mut b, mut c, mut d)) =
            world.borrow::<(EntitiesViewMut, FourViews)>().unwrap();
        for &four in &input {
            entities.add_entity((&mut a, &mut b, &mut c, &mut d), four);
        }
    };
    Trial::fresh(World::new, spawn, fours)
}

fn despawn(size: usize) -> Trial {
    Trial::fresh(
        move || filled(size),
        |(world, entities)| {
            let mut storages = world.borrow::<AllStoragesViewMut>().unwrap();
            entities.iter().for_each(|&entity| assert!(storages.delete_entity(entity)));
        },
        |(world, _)| fours(world),
    )
}

fn add((world, entities): &mut Filled) {
    let mut values = world.borrow::<ViewMut<Value>>().unwrap();
    entities.iter().for_each(|&entity| values.add_component_unchecked(entity, ADDED));
}

fn remove((world, entities): &mut Filled) {
    let mut values = world.borrow::<ViewMut<Value>>().unwrap();
    entities.iter().for_each(|&entity| assert!(values.delete(entity)));
}

fn clear((world, _): &mut Filled) {
    world.borrow::<ViewMut<Value>>().unwrap().clear();
}

fn toggle(size: usize) -> Trial {
    let mut state = filled(size);
    add(&mut state);
    Trial::round_trip(state, remove, add, filled_values)
}

fn random_get(size: usize) -> Trial {
    let (world, entities) = filled(size);
    let order = inputs::shuffled(entities);
    Trial::warm(
        0,
        move |total| {
            let view = world.borrow::<View<Position>>().unwrap();
            *total = order.iter().map(|&entity| view.get(entity).unwrap()).fold(0, fold_lookup);
        },
        |total| Checksum::of_number(*total),
    )
}

fn instantiate(size: usize) -> Trial {
    type Cloned = (
        SparseSet<Matrix>,
        SparseSet<Position>,
        SparseSet<Rotation>,
        SparseSet<Velocity>,
        SparseSet<Value>,
    );
    let mut prefabs = World::new();
    prefabs.register_clone::<Cloned>();
    let prefab = prefabs.add_entity(inputs::prefab());
    prefabs.add_component(prefab, ADDED);
    let copy = move |world: &mut World| {
        for _ in 0..size {
            let entity = world.add_entity(());
            prefabs.clone_components_to(world, prefab, entity);
        }
    };
    Trial::fresh(World::new, copy, |world| fours(world) + values(world))
}

fn count_up<Which: Letter + Component<Tracking = Untracked>>(mut view: ViewMut<Which>) {
    (&mut view).iter().for_each(|letter| *letter.value() += 1.0);
}

fn tiny_world() -> World {
    let mut world = World::new();
    each_letter!(Marker in ..SYSTEM_LETTERS => {
        world.bulk_add_entity([(Marker::INITIAL,); ENTITIES_PER_SYSTEM]);
    });
    world
}

/// With its `parallel` feature on, shipyard sends every workload through rayon. This list does what
/// its scheduler does with the feature off.
fn tiny_systems(size: usize) -> Trial {
    let mut systems: Vec<fn(&World)> = Vec::new();
    for _ in 0..size / SYSTEM_LETTERS {
        each_letter!(Marker in ..SYSTEM_LETTERS => {
            systems.push(|world| world.run(count_up::<Marker>));
        });
    }
    Trial::warm(tiny_world(), move |world| systems.iter().for_each(|system| system(world)), letters)
}

fn frames(world: World, workload: Workload) -> Trial {
    start_rayon();
    workload.add_to_world(&world).unwrap();
    Trial::warm(world, |world| world.run_default_workload().unwrap(), letters)
}

fn tiny_systems_in_parallel(size: usize) -> Trial {
    let mut workload = Workload::new("frame");
    for _ in 0..size / SYSTEM_LETTERS {
        each_letter!(Marker in ..SYSTEM_LETTERS => {
            workload = workload.with_system(count_up::<Marker>);
        });
    }
    frames(tiny_world(), workload)
}

fn exchange<Left, Right>(mut left: ViewMut<Left>, mut right: ViewMut<Right>)
where
    Left: Letter + Component<Tracking = Untracked>,
    Right: Letter + Component<Tracking = Untracked>,
{
    (&mut left, &mut right).iter().for_each(|(left, right)| swap(left.value(), right.value()));
}

fn swap_systems(size: usize) -> Trial {
    let mut world = World::new();
    each_swap_archetype!(letters => world.bulk_add_entity(vec![letters; size / 4]));
    let workload = Workload::new("frame")
        .with_system(exchange::<A, B>)
        .with_system(exchange::<C, D>)
        .with_system(exchange::<C, E>);
    frames(world, workload)
}

fn archetypes(size: usize) -> Trial {
    let mut world = World::new();
    for archetype in (0..size).flat_map(|archetype| [archetype; ENTITIES_PER_ARCHETYPE]) {
        let entity = world.add_entity(inputs::archetype_base(archetype));
        each_letter!(Marker in ..ARCHETYPE_LETTERS => {
            if inputs::has_letter(archetype, Marker::INDEX) {
                world.add_component(entity, Marker::INITIAL);
            }
        });
    }
    Trial::at_rest(world, |world| {
        world.run(|view: View<Position>| Checksum::of(view.iter().map(|at| at.0.to_array())))
            + letters(world)
    })
}

/// shipyard's serialization of the entity list and a view of each component.
#[derive(Default)]
struct Views;

impl Format for Views {
    type World = World;

    fn filled(size: usize) -> World {
        filled(size).0
    }

    fn checksum(world: &mut World) -> Checksum {
        fours(world)
    }

    fn write(&self, world: &World, bytes: &mut Vec<u8>) {
        let mut out = bincode::Serializer::new(bytes, encoding());
        // shipyard writes its entities without a length, which bincode cannot take.
        let entities: Vec<EntityId> = world.run(|all: EntitiesView| all.iter().collect());
        entities.serialize(&mut out).unwrap();
        world.serialize::<_, FourViews>(&mut out).unwrap();
    }

    fn read(&self, bytes: &[u8]) -> World {
        let mut world = World::new();
        let mut source = bincode::Deserializer::from_slice(bytes, encoding());
        for entity in Vec::<EntityId>::deserialize(&mut source).unwrap() {
            world.spawn(entity);
        }
        world.deserialize::<_, FourViews>(&mut source).unwrap();
        world
    }
}
