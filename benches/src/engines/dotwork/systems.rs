//! The rows that measure a frame of systems.

use std::mem::swap;

use dotwork::prelude::*;

use super::letters;
use crate::components::*;
use crate::inputs::{ENTITIES_PER_SYSTEM, SYSTEM_LETTERS};
use crate::support::{frames, world_on};
use crate::{THREADS, Trial, each_letter, each_swap_archetype};

fn count_up<Which: Letter + Component>(mut letters: Query<&mut Which>) {
    letters.for_each(|letter| *letter.value() += 1.0);
}

fn count_up_in_a_job<Which: Letter + Component>(letters: Query<&mut Which>) {
    letters.schedule_parallel(|letter| *letter.value() += 1.0);
}

pub fn tiny(size: usize, threads: usize) -> Trial {
    let mut world = world_on(threads);
    each_letter!(Marker in ..SYSTEM_LETTERS => {
        world.spawn_batch([Marker::INITIAL; ENTITIES_PER_SYSTEM]);
    });
    for _ in 0..size / SYSTEM_LETTERS {
        each_letter!(Marker in ..SYSTEM_LETTERS => match threads {
            1 => world.add_system(count_up::<Marker>),
            _ => world.add_system(count_up_in_a_job::<Marker>),
        });
    }
    frames(world, letters)
}

fn exchange<Left: Letter + Component, Right: Letter + Component>(
    pairs: Query<(&mut Left, &mut Right)>,
) {
    pairs.schedule_parallel(|(left, right)| swap(left.value(), right.value()));
}

pub fn swapping(size: usize) -> Trial {
    let mut world = world_on(THREADS);
    each_swap_archetype!(letters => world.spawn_batch(vec![letters; size / 4]));
    world.add_system(exchange::<A, B>).add_system(exchange::<C, D>).add_system(exchange::<C, E>);
    frames(world, letters)
}
