//! Calls a function whose first parameter is [`On`] with system parameters for the others.
//!
//! This is the counterpart of `function` and `erased` for observers. The difference is that each
//! call brings a value of its own, which becomes the `On`. The crate's `observer` module decides
//! when an observer is called.

#![allow(unsafe_code)]

use std::any::Any;
use std::marker::PhantomData;
use std::mem;
use std::sync::Arc;

use dotwork_storage::StoreId;

use super::binder::ParamBinder;
use super::config::function_name;
use super::function::sealed::{Function, Output};
use super::param_state::{self, ParamState};
use crate::context::{Caller, CallerContext, SchedulingMode, WorldCore};
use crate::observer::{Observed, ObserverCall, On};
use crate::{BoxError, Random, SystemOutput, SystemParam, World};

/// A function or closure that takes an [`On`] and then [`SystemParam`]s. `E` and `Marker` are inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an observer",
    label = "not an observer",
    note = "its first parameter must be `On<..>`, and each other a `SystemParam`; in place of \
            `&mut World`, take `Commands` and call `run`"
)]
pub trait ObserverFunction<E: Observed, Marker>:
    Function<ObserverCall<E::Payload>, Observing<E, Marker>, Output: SystemOutput> + Send + 'static
{
}

#[diagnostic::do_not_recommend]
impl<E: Observed, Marker, F> ObserverFunction<E, Marker> for F where
    F: Function<ObserverCall<E::Payload>, Observing<E, Marker>, Output: SystemOutput>
        + Send
        + 'static
{
}

/// The marker of the impls for observers.
pub struct Observing<E, Signature>(PhantomData<(E, Signature)>);

// As for systems, the first `FnMut` bound infers the parameter types, and the second is the one called.
macro_rules! observer_functions {
    ($($part:ident $index:tt)*) => {
        #[allow(non_snake_case, unused_variables, clippy::too_many_arguments)]
        impl<E: Observed, Out, F, $($part: SystemParam),*>
            Function<ObserverCall<E::Payload>, Observing<E, fn($($part),*) -> Out>> for F
        where
            F: FnMut(On<'_, E>, $($part),*) -> Out + FnMut(On<'_, E>, $($part::Item<'_>),*) -> Out,
        {
            type ParamState = ($($part::ParamState,)*);
            type Output = Out;

            #[inline(always)]
            fn call(
                &mut self,
                call: &mut ObserverCall<E::Payload>,
                raw: <Self::ParamState as ParamState>::Item<'_>,
            ) -> Out {
                #[inline(always)]
                fn call_with<First, Out, $($part),*>(
                    function: &mut impl FnMut(First, $($part),*) -> Out,
                    first: First,
                    $($part: $part),*
                ) -> Out {
                    function(first, $($part),*)
                }
                call_with(self, On::<E> { call }, $($part::assemble(raw.$index)),*)
            }
        }
    };
}

dotwork_storage::for_each_tuple!(observer_functions);

/// An observer's function of any type.
trait ErasedObserver: Send {
    fn bind(&mut self, binder: &mut ParamBinder<'_>);

    /// `call` is the [`ObserverCall`] of the type that the function observes.
    ///
    /// # Safety
    ///
    /// The context's store must be the one that it was last bound to, and nothing else on this thread
    /// may borrow from that world or from the caller's random stream.
    unsafe fn run(
        &mut self,
        call: &mut dyn Any,
        context: CallerContext<'_>,
    ) -> Result<(), BoxError>;
}

/// An observer's function with the state of its parameters.
struct FunctionObserver<Payload, Marker, F: Function<ObserverCall<Payload>, Marker>> {
    function: F,
    params: Option<F::ParamState>,
    signature: PhantomData<fn(Payload, Marker)>,
}

impl<Payload: 'static, Marker, F> ErasedObserver for FunctionObserver<Payload, Marker, F>
where
    F: Function<ObserverCall<Payload>, Marker, Output: SystemOutput> + Send,
{
    fn bind(&mut self, binder: &mut ParamBinder<'_>) {
        param_state::bind(&mut self.params, binder);
    }

    unsafe fn run(
        &mut self,
        call: &mut dyn Any,
        context: CallerContext<'_>,
    ) -> Result<(), BoxError> {
        let call = call.downcast_mut().expect("an observer is filed under what it observes");
        let params = self.params.as_mut().expect("an observer is bound before it runs");
        // SAFETY: passed on to the caller.
        let output = self.function.call(call, unsafe { params.fetch(context) }?);
        params.finish(context);
        output.into_result()
    }
}

/// An observer as its world keeps it.
pub(crate) struct Observer {
    function: Box<dyn ErasedObserver>,
    pub caller: Caller,
    /// The store that its parameters are set up for.
    bound_store: Option<StoreId>,
}

impl Observer {
    /// `name` is called with the function's name, and gives one that is unique in the world.
    pub fn new<E: Observed, Marker: 'static, F: ObserverFunction<E, Marker>>(
        function: F,
        name: impl FnOnce(String) -> Arc<str>,
    ) -> Self {
        let caller = Caller::new(name(function_name::<F>()), SchedulingMode::Deferred);
        let function = FunctionObserver { function, params: None, signature: PhantomData };
        Self { function: Box::new(function), caller, bound_store: None }
    }

    #[inline]
    pub fn is_bound_to(&self, core: &WorldCore) -> bool {
        self.bound_store.as_ref() == Some(core.store().id())
    }

    pub fn bind(&mut self, world: &mut World) {
        self.bound_store = None;
        let mut binder = ParamBinder::new(world, &self.caller.name);
        self.function.bind(&mut binder);
        self.caller.scheduling = binder.scheduling();
        self.bound_store = Some(world.store().id().clone());
    }

    /// Calls the function with the world's random stream, and finishes its jobs, also if it panics
    /// (QUIET).
    #[inline(always)]
    pub fn run(
        &mut self,
        call: &mut dyn Any,
        core: &mut WorldCore,
        random: &mut Random,
    ) -> Result<(), BoxError> {
        /// Joins the jobs and gives the random stream back, however the call ends.
        struct CallGuard<'a> {
            core: &'a WorldCore,
            caller: &'a mut Caller,
            random: &'a mut Random,
        }

        impl Drop for CallGuard<'_> {
            #[inline]
            fn drop(&mut self) {
                if !self.core.tracker.is_idle() {
                    // Only a panic gets here with jobs running, so a job's own panic is dropped.
                    _ = self.core.tracker.join();
                }
                mem::swap(self.caller.random.get_mut(), self.random);
            }
        }

        assert!(self.is_bound_to(core), "an observer is bound before it runs");
        mem::swap(self.caller.random.get_mut(), random);
        let guard = CallGuard { core, caller: &mut self.caller, random };
        let context = CallerContext { core: guard.core, caller: guard.caller };
        // SAFETY: it is bound to this store, and the core is borrowed exclusively.
        let outcome = unsafe { self.function.run(call, context) };
        guard.core.tracker.finish();
        outcome
    }
}
