//! Which system parameters only read, and so may be those of a run condition.
//!
//! Soundness does not rest on this. It keeps a condition, which may or may not be called, from
//! changing the world.

use super::resource_sources::{ReaderSource, Required, ResSource};
use super::sources::{FromContext, LocalSource};
use crate::SystemParam;
use crate::query::{LookupState, QueryData, QueryState, ReadOnlyFetch};

/// The source of a parameter that changes nothing but its own memory and its place among events.
#[diagnostic::on_unimplemented(
    message = "a run condition has a parameter that can change the world",
    note = "use `Res<T>` for `ResMut<T>` and `&T` for `&mut T`, and leave changes to the system"
)]
pub trait ReadOnlySource {}

impl<D: QueryData<Fetch: ReadOnlyFetch>, F> ReadOnlySource for QueryState<D, F> {}
impl<D: ReadOnlyFetch, F> ReadOnlySource for LookupState<D, F> {}
impl ReadOnlySource for FromContext {}
impl<T> ReadOnlySource for LocalSource<T> {}
impl<T> ReadOnlySource for ResSource<T> {}
impl<E, const SKIPS: bool> ReadOnlySource for ReaderSource<E, SKIPS> {}
impl<S: ReadOnlySource> ReadOnlySource for Required<S> {}

/// The signature of a function whose parameters all only read.
pub trait ReadOnlySignature {}

macro_rules! tuples {
    ($($part:ident $index:tt)*) => {
        impl<$($part: ReadOnlySource),*> ReadOnlySource for ($($part,)*) {}

        impl<Out, $($part: SystemParam<Source: ReadOnlySource>),*> ReadOnlySignature
            for fn($($part),*) -> Out
        {
        }
    };
}

dotwork_storage::for_each_tuple!(tuples);
