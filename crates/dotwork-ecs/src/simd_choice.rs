//! What a function that is marked `#[simd]` asks: which instructions its world has chosen, and which
//! of its `for` loops are over queries.
//!
//! The macro cannot tell types apart, so it asks through a [`SimdProbe`]. Method lookup finds
//! [`KnownSimd`] for a [`SimdSource`] and [`QueryLoop`] for an [`Iter`]. For any other type it falls
//! back on [`UnknownSimd`], one borrow further out.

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

    /// The steps of an ordinary loop.
    #[inline(always)]
    fn loop_steps(&self) -> OneRun {
        OneRun { has_begun: false }
    }
}

impl<T> UnknownSimd for &SimdProbe<'_, T> {}

/// The answer of a query's iterator.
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
