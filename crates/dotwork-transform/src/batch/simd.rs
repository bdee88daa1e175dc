//! The registers that batch kernels run on: eight lanes with AVX2, four anywhere else.
//!
//! A *lane* is one `f32` of a SIMD register, and a *kernel* is a loop that is written once for any
//! register. A kernel puts the same coordinate of several rows into one register, so that the
//! scalar formula computes all those rows at once.
//!
//! Invariant **SIMD-1**: the type `Avx2` is private to this module, which hands it to a kernel only
//! once a [`Simd`] has shown that the processor has those instructions.

#![allow(unsafe_code)]

use dotwork_jobs::Simd;
use glam::{Mat4, Vec4};

use crate::math::lanes::Lanes;

/// [`Lanes`] that hold one value from each of several consecutive rows.
pub(super) trait SimdRegister: Lanes {
    const WIDTH: usize;

    /// Calls `value` for each lane, in order.
    fn from_fn(value: impl FnMut(usize) -> f32) -> Self;

    /// Hands each lane to `store`.
    fn for_each(self, store: impl FnMut(usize, f32));

    /// Turns a vector per lane into a register per coordinate.
    fn gather(vector: impl Fn(usize) -> Vec4) -> [Self; 4];

    /// Turns a register per coordinate into a vector per lane.
    fn scatter(coordinates: [Self; 4], store: impl FnMut(usize, Vec4));
}

/// A loop that is compiled once for each register. Mark `run` `#[inline(always)]`, because only
/// code that is inlined into `avx2::run` is compiled with AVX2.
pub(super) trait BatchKernel {
    fn run<R: SimdRegister>(self);
}

/// Runs `kernel` on the widest register that `simd` allows.
#[inline]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn dispatch(simd: Simd, kernel: impl BatchKernel) {
    #[cfg(target_arch = "x86_64")]
    if simd.is_avx2() {
        // SAFETY: a `Simd` selects AVX2 only after asking the processor.
        return unsafe { avx2::run(kernel) };
    }
    kernel.run::<Vec4>();
}

impl Lanes for Vec4 {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Vec4::splat(value)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Vec4::abs(self)
    }

    #[inline(always)]
    fn all_at_most(self, limit: f32) -> bool {
        self.cmple(Vec4::splat(limit)).all()
    }

    #[inline(always)]
    fn map(self, function: fn(f32) -> f32) -> Self {
        Vec4::from_array(self.to_array().map(function))
    }
}

impl SimdRegister for Vec4 {
    const WIDTH: usize = 4;

    #[inline(always)]
    fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
        Vec4::new(value(0), value(1), value(2), value(3))
    }

    #[inline(always)]
    fn for_each(self, mut store: impl FnMut(usize, f32)) {
        for (lane, value) in self.to_array().into_iter().enumerate() {
            store(lane, value);
        }
    }

    #[inline(always)]
    fn gather(vector: impl Fn(usize) -> Vec4) -> [Self; 4] {
        let rows = Mat4::from_cols(vector(0), vector(1), vector(2), vector(3)).transpose();
        [rows.x_axis, rows.y_axis, rows.z_axis, rows.w_axis]
    }

    #[inline(always)]
    fn scatter(coordinates: [Self; 4], mut store: impl FnMut(usize, Vec4)) {
        for (lane, vector) in Self::gather(|index| coordinates[index]).into_iter().enumerate() {
            store(lane, vector);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;
    use std::ops::{Add, Div, Mul, Sub};

    use bytemuck::cast;
    use glam::Vec4;

    use super::{BatchKernel, Lanes, SimdRegister};

    #[target_feature(enable = "avx2")]
    pub(super) fn run(kernel: impl BatchKernel) {
        kernel.run::<Avx2>();
    }

    #[derive(Clone, Copy)]
    struct Avx2(__m256);

    macro_rules! operators {
        ($($operator:ident $method:ident $intrinsic:ident),*) => {$(
            impl $operator for Avx2 {
                type Output = Self;

                #[inline(always)]
                fn $method(self, other: Self) -> Self {
                    // SAFETY: the processor has AVX2 (SIMD-1).
                    Self(unsafe { $intrinsic(self.0, other.0) })
                }
            }
        )*};
    }

    operators! {
        Add add _mm256_add_ps,
        Sub sub _mm256_sub_ps,
        Mul mul _mm256_mul_ps,
        Div div _mm256_div_ps
    }

    impl Lanes for Avx2 {
        #[inline(always)]
        fn splat(value: f32) -> Self {
            Self(cast([value; 8]))
        }

        #[inline(always)]
        fn abs(self) -> Self {
            // SAFETY: the processor has AVX2 (SIMD-1).
            Self(unsafe { _mm256_andnot_ps(Self::splat(-0.0).0, self.0) })
        }

        #[inline(always)]
        fn all_at_most(self, limit: f32) -> bool {
            let limit = Self::splat(limit).0;
            // SAFETY: the processor has AVX2 (SIMD-1).
            unsafe { _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LE_OQ>(self.0, limit)) == 0xff }
        }

        #[inline(always)]
        fn map(self, function: fn(f32) -> f32) -> Self {
            Self(cast(cast::<_, [f32; 8]>(self.0).map(function)))
        }
    }

    impl SimdRegister for Avx2 {
        const WIDTH: usize = 8;

        #[inline(always)]
        fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
            let mut values = [0.0; 8];
            for (lane, slot) in values.iter_mut().enumerate() {
                *slot = value(lane);
            }
            Self(cast(values))
        }

        #[inline(always)]
        fn for_each(self, mut store: impl FnMut(usize, f32)) {
            for (lane, value) in cast::<_, [f32; 8]>(self.0).into_iter().enumerate() {
                store(lane, value);
            }
        }

        #[inline(always)]
        fn gather(vector: impl Fn(usize) -> Vec4) -> [Self; 4] {
            let mut pairs = [Self::splat(0.0); 4];
            for (lane, pair) in pairs.iter_mut().enumerate() {
                let (low, high) = (cast(vector(lane)), cast(vector(lane + 4)));
                // SAFETY: the processor has AVX2 (SIMD-1).
                *pair = Self(unsafe { _mm256_set_m128(high, low) });
            }
            transpose_halves(pairs)
        }

        #[inline(always)]
        fn scatter(coordinates: [Self; 4], mut store: impl FnMut(usize, Vec4)) {
            for (lane, pair) in transpose_halves(coordinates).into_iter().enumerate() {
                let [low, high]: [Vec4; 2] = cast(pair.0);
                store(lane, low);
                store(lane + 4, high);
            }
        }
    }

    /// Transposes the 4×4 matrix in the registers' low halves, and the one in their high halves.
    #[inline(always)]
    fn transpose_halves([a, b, c, d]: [Avx2; 4]) -> [Avx2; 4] {
        // SAFETY: the processor has AVX2 (SIMD-1).
        unsafe {
            let (ab_low, ab_high) = (_mm256_unpacklo_ps(a.0, b.0), _mm256_unpackhi_ps(a.0, b.0));
            let (cd_low, cd_high) = (_mm256_unpacklo_ps(c.0, d.0), _mm256_unpackhi_ps(c.0, d.0));
            [
                Avx2(_mm256_shuffle_ps::<0x44>(ab_low, cd_low)),
                Avx2(_mm256_shuffle_ps::<0xee>(ab_low, cd_low)),
                Avx2(_mm256_shuffle_ps::<0x44>(ab_high, cd_high)),
                Avx2(_mm256_shuffle_ps::<0xee>(ab_high, cd_high)),
            ]
        }
    }
}
