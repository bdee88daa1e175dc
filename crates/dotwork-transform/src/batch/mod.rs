//! Transform maths over whole slices, eight rows at a time with AVX2 and four without. In Unity
//! this is a chunk job compiled by Burst.
//!
//! Each function gives exactly the bits of its scalar counterpart, so a result does not depend on
//! the processor or on where a slice was cut.
//!
//! ```
//! use dotwork::prelude::*;
//! use dotwork::transform::batch;
//!
//! let mut transforms = [LocalTransform::IDENTITY; 20];
//! let speeds = [3.0_f32; 20];
//! batch::rotate_y(Simd::detect(), &mut transforms, &speeds, |speed| speed * 0.02);
//!
//! let mut one = LocalTransform::IDENTITY;
//! one.rotate_y(3.0 * 0.02);
//! assert_eq!(transforms, [one; 20]);
//! ```

mod simd;

use dotwork_jobs::Simd;
use dotwork_storage::{CACHE_LINE, prefetch};
use glam::Quat;

use self::simd::{BatchKernel, SimdRegister, dispatch};
use crate::math::matrix::scaled_axes;
use crate::math::rotation::{Axis, X, Y, Z, turn, turn_lanes};
use crate::math::trig::sin_cos_lanes;
use crate::{LocalToWorld, LocalTransform};

/// Calls [`LocalTransform::rotate_x`] on each transform, with the angle that `radians` gives for
/// the source in the same row.
///
/// # Panics
/// If the slices differ in length.
#[inline]
#[track_caller]
pub fn rotate_x<S>(
    simd: Simd,
    transforms: &mut [LocalTransform],
    sources: &[S],
    radians: impl Fn(&S) -> f32,
) {
    assert_same_length("rotate_x", transforms.len(), sources.len());
    dispatch(simd, Rotate::<X, _, _> { transforms, sources, radians });
}

/// Calls [`LocalTransform::rotate_y`] on each transform, with the angle that `radians` gives for
/// the source in the same row.
///
/// # Panics
/// If the slices differ in length.
#[inline]
#[track_caller]
pub fn rotate_y<S>(
    simd: Simd,
    transforms: &mut [LocalTransform],
    sources: &[S],
    radians: impl Fn(&S) -> f32,
) {
    assert_same_length("rotate_y", transforms.len(), sources.len());
    dispatch(simd, Rotate::<Y, _, _> { transforms, sources, radians });
}

/// Calls [`LocalTransform::rotate_z`] on each transform, with the angle that `radians` gives for
/// the source in the same row.
///
/// # Panics
/// If the slices differ in length.
#[inline]
#[track_caller]
pub fn rotate_z<S>(
    simd: Simd,
    transforms: &mut [LocalTransform],
    sources: &[S],
    radians: impl Fn(&S) -> f32,
) {
    assert_same_length("rotate_z", transforms.len(), sources.len());
    dispatch(simd, Rotate::<Z, _, _> { transforms, sources, radians });
}

/// Writes each transform's [`LocalTransform::to_matrix`] to the same row of `matrices`.
///
/// # Panics
/// If the slices differ in length.
#[track_caller]
pub fn to_matrices(simd: Simd, transforms: &[LocalTransform], matrices: &mut [LocalToWorld]) {
    assert_same_length("to_matrices", transforms.len(), matrices.len());
    dispatch(simd, ToMatrices { transforms, matrices });
}

/// Writes each angle's [`math::sin_cos`](crate::math::sin_cos) to the same row of `sines` and
/// `cosines`.
///
/// # Panics
/// If the slices differ in length.
#[track_caller]
pub fn sin_cos(simd: Simd, radians: &[f32], sines: &mut [f32], cosines: &mut [f32]) {
    assert_same_length("sin_cos", radians.len(), sines.len());
    assert_same_length("sin_cos", radians.len(), cosines.len());
    dispatch(simd, SinCos { radians, sines, cosines });
}

#[inline]
#[track_caller]
fn assert_same_length(function: &str, first: usize, second: usize) {
    assert!(
        first == second,
        "`batch::{function}` was given slices of {first} and {second} rows; pass the same rows of each"
    );
}

/// Prefetches as many bytes as `rows` has, some way after them. A rotation takes so many
/// instructions that the processor cannot run far enough ahead by itself to hide a wait for memory.
#[inline(always)]
fn prefetch_after<T>(rows: &[T]) {
    const BYTES_AHEAD: usize = 2048;

    let later = rows.as_ptr().cast::<u8>().wrapping_add(BYTES_AHEAD);
    for line in 0..size_of_val(rows) / CACHE_LINE {
        prefetch(later.wrapping_add(line * CACHE_LINE));
    }
}

/// The loop of [`rotate_x`], [`rotate_y`] and [`rotate_z`]. Like the other kernels, it takes one
/// register's worth of rows at a time, and gives the rows left over to the scalar code.
struct Rotate<'a, const AXIS: Axis, S, F> {
    transforms: &'a mut [LocalTransform],
    sources: &'a [S],
    radians: F,
}

impl<const AXIS: Axis, S, F: Fn(&S) -> f32> BatchKernel for Rotate<'_, AXIS, S, F> {
    #[inline(always)]
    fn run<R: SimdRegister>(self) {
        let mut transforms = self.transforms.chunks_exact_mut(R::WIDTH);
        let mut sources = self.sources.chunks_exact(R::WIDTH);
        for (transforms, sources) in (&mut transforms).zip(&mut sources) {
            prefetch_after(transforms);
            let radians = R::from_fn(|lane| (self.radians)(&sources[lane]));
            let rotations = R::gather(|lane| transforms[lane].rotation.into());
            R::scatter(turn_lanes::<AXIS, R>(rotations, radians), |lane, rotation| {
                transforms[lane].rotation = Quat::from_vec4(rotation);
            });
        }
        for (transform, source) in transforms.into_remainder().iter_mut().zip(sources.remainder()) {
            transform.rotation = turn::<AXIS>(transform.rotation, (self.radians)(source));
        }
    }
}

struct ToMatrices<'a> {
    transforms: &'a [LocalTransform],
    matrices: &'a mut [LocalToWorld],
}

impl BatchKernel for ToMatrices<'_> {
    #[inline(always)]
    fn run<R: SimdRegister>(self) {
        let mut transforms = self.transforms.chunks_exact(R::WIDTH);
        let mut matrices = self.matrices.chunks_exact_mut(R::WIDTH);
        for (transforms, matrices) in (&mut transforms).zip(&mut matrices) {
            let rotations = R::gather(|lane| transforms[lane].rotation.into());
            let [x, y, z] = scaled_axes(rotations, R::from_fn(|lane| transforms[lane].scale));
            R::scatter(x, |lane, axis| matrices[lane].0.x_axis = axis);
            R::scatter(y, |lane, axis| matrices[lane].0.y_axis = axis);
            R::scatter(z, |lane, axis| matrices[lane].0.z_axis = axis);
            for (transform, matrix) in transforms.iter().zip(matrices) {
                matrix.0.w_axis = transform.origin_column();
            }
        }
        for (transform, matrix) in transforms.remainder().iter().zip(matrices.into_remainder()) {
            matrix.0 = transform.to_matrix();
        }
    }
}

struct SinCos<'a> {
    radians: &'a [f32],
    sines: &'a mut [f32],
    cosines: &'a mut [f32],
}

impl BatchKernel for SinCos<'_> {
    #[inline(always)]
    fn run<R: SimdRegister>(self) {
        let whole = self.radians.len() - self.radians.len() % R::WIDTH;
        let outputs =
            self.sines.chunks_exact_mut(R::WIDTH).zip(self.cosines.chunks_exact_mut(R::WIDTH));
        for (radians, (sines, cosines)) in self.radians.chunks_exact(R::WIDTH).zip(outputs) {
            let (sin, cos) = sin_cos_lanes(R::from_fn(|lane| radians[lane]));
            sin.for_each(|lane, value| sines[lane] = value);
            cos.for_each(|lane, value| cosines[lane] = value);
        }
        for row in whole..self.radians.len() {
            (self.sines[row], self.cosines[row]) = sin_cos_lanes(self.radians[row]);
        }
    }
}
