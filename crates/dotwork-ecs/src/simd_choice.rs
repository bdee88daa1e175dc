//! How a function that is marked `#[simd]` learns which instructions its world has chosen.
//!
//! The macro cannot tell types apart, so it asks every argument through a [`SimdProbe`]. Method
//! lookup finds [`KnownSimd`] for an argument that is a [`SimdSource`], and falls back on
//! [`UnknownSimd`], one borrow further out, for any other.

use dotwork_jobs::Simd;

use crate::{Query, QueryData, QueryFilter, World};

/// A value that may know its world's choice of instructions.
pub trait SimdSource {
    /// The choice. A struct of system parameters knows it only if one of its fields does.
    fn simd_source(&self) -> Option<Simd>;
}

impl SimdSource for Simd {
    #[inline(always)]
    fn simd_source(&self) -> Option<Simd> {
        Some(*self)
    }
}

impl SimdSource for World {
    #[inline(always)]
    fn simd_source(&self) -> Option<Simd> {
        Some(self.simd())
    }
}

impl<D: QueryData, F: QueryFilter> SimdSource for Query<'_, D, F> {
    #[inline(always)]
    fn simd_source(&self) -> Option<Simd> {
        Some(self.opened.context.core.simd)
    }
}

impl<T: SimdSource> SimdSource for &T {
    #[inline(always)]
    fn simd_source(&self) -> Option<Simd> {
        T::simd_source(self)
    }
}

impl<T: SimdSource> SimdSource for &mut T {
    #[inline(always)]
    fn simd_source(&self) -> Option<Simd> {
        T::simd_source(self)
    }
}

/// An argument that is being asked.
#[derive(Debug)]
pub struct SimdProbe<'a, T>(pub &'a T);

/// The answer of a [`SimdSource`].
pub trait KnownSimd {
    /// The world's choice.
    fn simd_choice(&self) -> Option<Simd>;
}

impl<T: SimdSource> KnownSimd for SimdProbe<'_, T> {
    #[inline(always)]
    fn simd_choice(&self) -> Option<Simd> {
        self.0.simd_source()
    }
}

/// The answer of everything else.
pub trait UnknownSimd {
    /// Nothing.
    #[inline(always)]
    fn simd_choice(&self) -> Option<Simd> {
        None
    }
}

impl<T> UnknownSimd for &SimdProbe<'_, T> {}
