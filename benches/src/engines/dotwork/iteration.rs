//! The rows that read and write components in place.

use dotwork::prelude::*;
use dotwork::transform::batch;

use super::{filled, fours};
use crate::components::*;
use crate::inputs::{self, LETTERS};
use crate::support::world_on;
use crate::{Checksum, Trial, each_letter};

pub fn iterate(size: usize) -> Trial {
    let step = |world: &mut World| {
        let mut movers = world.query::<(&mut Position, &Velocity)>();
        movers.for_each(|(position, velocity)| position.0 += velocity.0);
    };
    Trial::warm(filled(size).0, step, fours)
}

pub fn fragmented(size: usize) -> Trial {
    let mut world = world_on(1);
    each_letter!(Marker in ..LETTERS => {
        world.spawn_batch(vec![(Marker::INITIAL, Value(0.0)); size / LETTERS]);
    });
    Trial::warm(
        world,
        |world| world.query::<&mut Value>().for_each(|value| value.0 += 1.0),
        |world| Checksum::of(world.query::<&Value>().iter().map(|value| [value.0])),
    )
}

pub fn rotate_slices(size: usize, threads: usize) -> Trial {
    cubes(size, threads, |world| {
        let simd = world.simd();
        world.query::<(&mut LocalTransform, &Spin)>().par_for_each_slice(|(cubes, spins)| {
            batch::rotate_y(simd, cubes, spins, |spin| spin.0 * DELTA_TIME);
        });
    })
}

pub fn rotate_each(size: usize, threads: usize) -> Trial {
    cubes(size, threads, |world| {
        let mut cubes = world.query::<(&mut LocalTransform, &Spin)>();
        cubes.par_for_each(|(cube, spin)| cube.rotate_y(spin.0 * DELTA_TIME));
    })
}

fn cubes(size: usize, threads: usize, step: fn(&mut World)) -> Trial {
    let mut world = world_on(threads);
    world.spawn_batch(inputs::cubes(size).into_iter().map(|(pose, spin)| {
        let Pose { position, scale, rotation } = pose;
        (LocalTransform { position, scale, rotation }, spin)
    }));
    Trial::warm(world, step, |world| {
        Checksum::with(world.query::<&LocalTransform>(), |sum, cube| {
            let LocalTransform { position, scale, rotation } = *cube;
            sum.add_pose(&Pose { position, scale, rotation });
        })
    })
}

#[derive(BufferElement, Clone, Copy)]
struct Waypoint(Vec3);

impl From<Waypoint> for Vec3 {
    fn from(waypoint: Waypoint) -> Self {
        waypoint.0
    }
}

pub fn patrol(size: usize) -> Trial {
    let mut world = world_on(1);
    world.spawn_batch(inputs::guards(size).into_iter().map(|(position, guard, route)| {
        (position, guard, route.into_iter().map(Waypoint).collect::<Buffer<Waypoint>>())
    }));
    Trial::warm(
        world,
        |world| {
            let mut guards = world.query::<(&mut Position, &mut Guard, &Buffer<Waypoint>)>();
            guards.for_each(|(at, guard, route)| guard.walk(&mut at.0, route));
        },
        |world| {
            Checksum::with(world.query::<(&Position, &Guard)>(), |sum, (at, guard)| {
                sum.add_guard(at, guard);
            })
        },
    )
}

pub fn random_get(size: usize) -> Trial {
    let (world, entities) = filled(size);
    let order = inputs::shuffled(entities);
    Trial::warm(
        (world, 0),
        move |(world, total)| {
            let positions = world.lookup::<&Position>();
            *total =
                order.iter().map(|&entity| positions.try_get(entity).unwrap()).fold(0, fold_lookup);
        },
        |(_, total)| Checksum::of_number(*total),
    )
}
