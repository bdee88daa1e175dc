//! What the expansion of `#[simd]` calls.
//!
//! The macro compiles a function twice, for the baseline and for AVX2. Its expansion has to find an
//! argument that knows which of the two the world has chosen. It also turns each `for` loop over a
//! query into two nested loops, over runs and over their rows, since the inner one can then be
//! vectorized.
//!
//! A macro sees no types, so it leaves both questions to method lookup. It wraps a value in a
//! [`SimdProbe`] and calls a method on a reference to that. Lookup tries the impls for the probe
//! itself first: [`KnownSimd`] if the value is a [`SimdSource`], and [`QueryLoop`] if it is a
//! query's [`Iter`]. For any other type it falls back on [`UnknownSimd`], which is implemented for
//! a reference to the probe.

use dotwork_jobs::Simd;

use crate::{Iter, Query, QueryData, QueryFilter, World};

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
        Some(self.context.core.simd)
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

/// Wraps a value so that method lookup can tell what kind of type it has.
#[derive(Debug)]
pub struct SimdProbe<'a, T>(pub &'a T);

/// The method that lookup finds for a [`SimdSource`].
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

/// The methods that lookup falls back on for any other type.
pub trait UnknownSimd {
    /// Always `None`.
    #[inline(always)]
    fn simd_choice(&self) -> Option<Simd> {
        None
    }

    /// The steps of an ordinary loop.
    #[inline(always)]
    fn loop_steps(&self) -> OneRun {
        OneRun { has_begun: false }
    }
}

impl<T> UnknownSimd for &SimdProbe<'_, T> {}

/// The method that lookup finds for a query's iterator.
pub trait QueryLoop {
    /// The steps of a loop over a query.
    #[inline(always)]
    fn loop_steps(&self) -> QueryRuns {
        QueryRuns
    }
}

impl<D: QueryData> QueryLoop for SimdProbe<'_, Iter<'_, D>> {}

/// Steps through a query a run of rows at a time.
#[derive(Debug)]
pub struct QueryRuns;

impl QueryRuns {
    /// Opens the next run, and gives whether there is one.
    #[inline(always)]
    pub fn next_run<D: QueryData>(&mut self, items: &mut Iter<'_, D>) -> bool {
        items.open_next_rows().is_some()
    }

    /// The next item of the open run.
    #[inline(always)]
    pub fn next_item<'a, D: QueryData>(&self, items: &mut Iter<'a, D>) -> Option<D::Item<'a>> {
        items.next_of_open_rows()
    }
}

/// Steps through any iterator as a single run.
#[derive(Debug)]
pub struct OneRun {
    has_begun: bool,
}

impl OneRun {
    /// True the first time.
    #[inline(always)]
    pub fn next_run<I>(&mut self, _items: &mut I) -> bool {
        !std::mem::replace(&mut self.has_begun, true)
    }

    /// The next item.
    #[inline(always)]
    pub fn next_item<I: Iterator>(&self, items: &mut I) -> Option<I::Item> {
        items.next()
    }
}
