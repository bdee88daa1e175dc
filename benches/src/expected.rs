//! What each row must compute, worked out without any engine.
//!
//! Every function takes the row's size and the number of steps taken so far.

use glam::{Mat4, Vec3};

use crate::Checksum;
use crate::components::{ADDED, Four, behave, fold_lookup};
use crate::inputs::{self, ARCHETYPE_LETTERS, BEHAVIOUR_KINDS, SYSTEM_LETTERS};

fn of_fours(fours: &[Four]) -> Checksum {
    Checksum::with(fours, |sum, (a, b, c, d)| sum.add_four((a, b, c, d)))
}

fn first_moved(size: usize, moved: usize, steps: usize) -> Checksum {
    let mut fours = inputs::fours(size);
    for (_, position, _, velocity) in &mut fours[..moved] {
        (0..steps).for_each(|_| position.0 += velocity.0);
    }
    of_fours(&fours)
}

pub fn fours(size: usize, _steps: usize) -> Checksum {
    of_fours(&inputs::fours(size))
}

pub fn iterate(size: usize, steps: usize) -> Checksum {
    first_moved(size, size, steps)
}

pub fn fragmented(size: usize, steps: usize) -> Checksum {
    Checksum::of((0..size).map(|_| [steps as f32]))
}

pub fn rotate(size: usize, steps: usize) -> Checksum {
    let mut checksum = Checksum::default();
    for (mut pose, spin) in inputs::cubes(size) {
        (0..steps).for_each(|_| pose.turn(spin));
        checksum.add_pose(&pose);
    }
    checksum
}

pub fn patrol(size: usize, steps: usize) -> Checksum {
    let mut checksum = Checksum::default();
    for (mut position, mut guard, route) in inputs::guards(size) {
        (0..steps).for_each(|_| guard.walk(&mut position.0, &route));
        checksum.add_guard(&position, &guard);
    }
    checksum
}

pub fn nothing(_size: usize, _steps: usize) -> Checksum {
    Checksum::default()
}

pub fn on_and_off(size: usize, steps: usize) -> Checksum {
    let mut checksum = Checksum::default();
    if steps % 2 == 1 {
        inputs::fours(size).iter().for_each(|four| checksum.add_value(&four.1, &ADDED));
    }
    checksum
}

pub fn off_and_on(size: usize, steps: usize) -> Checksum {
    on_and_off(size, steps + 1)
}

pub fn random_get(size: usize, _steps: usize) -> Checksum {
    let fours = inputs::shuffled(inputs::fours(size));
    Checksum::of_number(fours.iter().map(|four| &four.1).fold(0, fold_lookup))
}

pub fn instantiate(size: usize, _steps: usize) -> Checksum {
    let prefab = inputs::prefab();
    let mut checksum = of_fours(&vec![prefab; size]);
    (0..size).for_each(|_| checksum.add_value(&prefab.1, &ADDED));
    checksum
}

pub fn tiny_systems(size: usize, steps: usize) -> Checksum {
    let record = |letter: usize| [letter, letter + steps * size / SYSTEM_LETTERS].map(|n| n as f32);
    let entities = SYSTEM_LETTERS * inputs::ENTITIES_PER_SYSTEM;
    Checksum::of((0..entities).map(|entity| record(entity % SYSTEM_LETTERS)))
}

pub fn swap_systems(size: usize, steps: usize) -> Checksum {
    let archetypes: [&[usize]; 4] = [&[0, 1], &[0, 1, 2], &[0, 1, 2, 3], &[0, 1, 2, 4]];
    let mut checksum = Checksum::default();
    for letters in archetypes {
        let mut values = letters.to_vec();
        if steps % 2 == 1 {
            values.chunks_exact_mut(2).for_each(<[usize]>::reverse);
        }
        for (&letter, value) in letters.iter().zip(values) {
            (0..size / 4).for_each(|_| checksum.add_record([letter as f32, value as f32]));
        }
    }
    checksum
}

pub fn hierarchy(size: usize, steps: usize) -> Checksum {
    let mut matrices: Vec<Mat4> = Vec::with_capacity(size);
    for node in inputs::forest(size) {
        let moved = Mat4::from_translation(Vec3::X * steps as f32);
        let above = node.parent.map_or(moved, |parent| matrices[parent]);
        matrices.push(above * Mat4::from_rotation_translation(node.rotation, node.position));
    }
    Checksum::of(matrices.iter().map(Mat4::to_cols_array))
}

pub fn archetypes(size: usize, _steps: usize) -> Checksum {
    let mut checksum = Checksum::default();
    for archetype in (0..size).flat_map(|archetype| [archetype; inputs::ENTITIES_PER_ARCHETYPE]) {
        checksum.add_record(inputs::archetype_base(archetype).0.0.to_array());
        for letter in (0..ARCHETYPE_LETTERS).filter(|&n| inputs::has_letter(archetype, n)) {
            checksum.add_record([letter as f32; 2]);
        }
    }
    checksum
}

pub fn rollback(size: usize, steps: usize) -> Checksum {
    first_moved(size, inputs::rollback_changes(size), steps.div_ceil(2))
}

pub fn rebake(size: usize, steps: usize) -> Checksum {
    let mut speeds = inputs::authored_speeds(size);
    for (object, speed) in (0..steps).map(|edit| inputs::authored_edit(size, edit)) {
        speeds[object] = speed;
    }
    Checksum::of(speeds.iter().map(|speed| [speed.to_radians()]))
}

pub fn behaviours(size: usize, steps: usize) -> Checksum {
    const UPDATES: [fn(&mut f32, f32); BEHAVIOUR_KINDS] = [
        behave::<0>,
        behave::<1>,
        behave::<2>,
        behave::<3>,
        behave::<4>,
        behave::<5>,
        behave::<6>,
        behave::<7>,
    ];
    Checksum::of(inputs::behaviours(size).into_iter().map(|(kind, rate)| {
        let mut value = 0.0;
        (0..steps).for_each(|_| UPDATES[kind](&mut value, rate));
        [value]
    }))
}
