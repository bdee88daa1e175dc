//! Which system parameters only read, and so may be those of a run condition.
//!
//! Soundness does not rest on this. Whether a condition is called depends on the conditions before
//! it, so one that changed the world would be a trap.

use super::param_state::{ContextParamState, LocalState};
use super::resource_state::{EventReaderState, RequiredResource, ResState};
use crate::SystemParam;
use crate::query::{LookupState, QueryData, QueryState, ReadOnlyFetch};

/// The state of a parameter that changes nothing but its own memory and its event cursor.
#[diagnostic::on_unimplemented(
    message = "a run condition has a parameter that can change the world",
    note = "use `Res<T>` for `ResMut<T>` and `&T` for `&mut T`, and leave changes to the system"
)]
pub trait ReadOnlyParamState {}

impl<D: QueryData<Fetch: ReadOnlyFetch>, F> ReadOnlyParamState for QueryState<D, F> {}
impl<D: ReadOnlyFetch, F> ReadOnlyParamState for LookupState<D, F> {}
impl ReadOnlyParamState for ContextParamState {}
impl<T> ReadOnlyParamState for LocalState<T> {}
impl<T> ReadOnlyParamState for ResState<T> {}
impl<E, const SKIPS: bool> ReadOnlyParamState for EventReaderState<E, SKIPS> {}
impl<S: ReadOnlyParamState> ReadOnlyParamState for RequiredResource<S> {}

/// The signature of a function whose parameters all only read.
pub trait ReadOnlySignature {}

macro_rules! tuples {
    ($($part:ident $index:tt)*) => {
        impl<$($part: ReadOnlyParamState),*> ReadOnlyParamState for ($($part,)*) {}

        impl<Out, $($part: SystemParam<ParamState: ReadOnlyParamState>),*> ReadOnlySignature
            for fn($($part),*) -> Out
        {
        }
    };
}

dotwork_storage::for_each_tuple!(tuples);
