//! The limit: one plain array for each component, no entities, and AVX2 where the processor has it.

use std::thread;

use glam::Quat;

use crate::components::{DELTA_TIME, Matrix, Pose, Position, Rotation, Spin, Velocity};
use crate::{Checksum, Contender, Role, Row, THREADS, Trial, inputs};

pub fn contenders() -> Vec<Contender> {
    vec![Contender::new(
        "flat-arrays",
        Role::Informational,
        &[
            (Row::ITER_10K, iterate),
            (Row::ITER_1M, iterate),
            (Row::ITER_FRAGMENTED, fragmented),
            (Row::ROTATE_1M, |size| rotate(size, turn)),
            (Row::ROTATE_1M_PARALLEL, |size| rotate(size, turn_in_parallel)),
        ],
    )]
}

/// Declares a function that is compiled for the baseline and for AVX2, and picks one at run time.
macro_rules! vectorized {
    (fn $name:ident($($argument:ident: $type:ty),*) $body:block) => {
        #[allow(unsafe_code)]
        fn $name($($argument: $type),*) {
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") {
                #[target_feature(enable = "avx2")]
                fn wide($($argument: $type),*) $body
                // SAFETY: the processor has AVX2.
                return unsafe { wide($($argument),*) };
            }
            $body
        }
    };
}

fn iterate(size: usize) -> Trial {
    vectorized! {
        fn advance(positions: &mut [f32], velocities: &[f32]) {
            for (position, velocity) in positions.iter_mut().zip(velocities) {
                *position += velocity;
            }
        }
    }
    let columns: (Vec<Matrix>, Vec<Position>, Vec<Rotation>, Vec<Velocity>) =
        inputs::fours(size).into_iter().collect();
    let (matrices, positions, rotations, velocities) = columns;
    let positions: Vec<[f32; 3]> = positions.iter().map(|position| position.0.into()).collect();
    let velocities: Vec<[f32; 3]> = velocities.iter().map(|velocity| velocity.0.into()).collect();
    Trial::warm(
        (positions, velocities),
        |(positions, velocities)| advance(positions.as_flattened_mut(), velocities.as_flattened()),
        move |(positions, velocities)| {
            let mut checksum = Checksum::default();
            for row in 0..size {
                let position = Position(positions[row].into());
                let velocity = Velocity(velocities[row].into());
                checksum.add_four((&matrices[row], &position, &rotations[row], &velocity));
            }
            checksum
        },
    )
}

fn fragmented(size: usize) -> Trial {
    vectorized! {
        fn count_up(values: &mut [f32]) {
            for value in values {
                *value += 1.0;
            }
        }
    }
    Trial::warm(
        vec![0.0; size],
        |values| count_up(values),
        |values| Checksum::of(values.iter().map(|&value| [value])),
    )
}

fn rotate(size: usize, step: fn(&mut [Pose], &[Spin])) -> Trial {
    let columns: (Vec<Pose>, Vec<Spin>) = inputs::cubes(size).into_iter().unzip();
    Trial::warm(
        columns,
        move |(poses, spins)| step(poses, spins),
        |(poses, _)| Checksum::with(poses.iter(), Checksum::add_pose),
    )
}

vectorized! {
    fn turn(poses: &mut [Pose], spins: &[Spin]) {
        const BLOCK: usize = 64;
        let (mut sines, mut cosines) = ([0.0; BLOCK], [0.0; BLOCK]);
        for (poses, spins) in poses.chunks_mut(BLOCK).zip(spins.chunks(BLOCK)) {
            for ((spin, sine), cosine) in spins.iter().zip(&mut sines).zip(&mut cosines) {
                (*sine, *cosine) = small_sin_cos(spin.0 * DELTA_TIME * 0.5);
            }
            for ((pose, &sine), &cosine) in poses.iter_mut().zip(&sines).zip(&cosines) {
                let [x, y, z, w] = pose.rotation.to_array();
                let quarter = Quat::from_xyzw(-z, w, x, -y);
                pose.rotation = pose.rotation * cosine + quarter * sine;
            }
        }
    }
}

/// Good to the last digit or so for a frame's small angle. An engine must also reduce large ones.
#[inline(always)]
fn small_sin_cos(angle: f32) -> (f32, f32) {
    let square = angle * angle;
    let sine = angle * (1.0 + square * (-1.0 / 6.0 + square * (1.0 / 120.0)));
    let cosine = 1.0 + square * (-0.5 + square * (1.0 / 24.0));
    (sine, cosine)
}

fn turn_in_parallel(poses: &mut [Pose], spins: &[Spin]) {
    let share = poses.len().div_ceil(THREADS);
    let mut shares = poses.chunks_mut(share).zip(spins.chunks(share));
    let Some((own_poses, own_spins)) = shares.next() else { return };
    thread::scope(|scope| {
        for (poses, spins) in shares {
            scope.spawn(|| turn(poses, spins));
        }
        turn(own_poses, own_spins);
    });
}
