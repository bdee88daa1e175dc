//! Makes a function whose first parameter is [`On`] callable as a system.

#![allow(unsafe_code)]

use std::any::Any;
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::sync::Arc;

use dotwork_storage::StoreId;

use super::binder::Binder;
use super::config::function_name;
use super::function::Bound;
use super::function::sealed::{Function, Output};
use super::sources::{Source, Supply};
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

/// Tells the impls for observers from those for other systems.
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
            type Source = ($($part::Source,)*);
            type Output = Out;

            #[inline(always)]
            fn call(
                &mut self,
                occasion: &mut ObserverCall<E::Payload>,
                raw: <Self::Source as Source>::Item<'_>,
            ) -> Out {
                #[inline(always)]
                fn call<First, Out, $($part),*>(
                    function: &mut impl FnMut(First, $($part),*) -> Out,
                    first: First,
                    $($part: $part),*
                ) -> Out {
                    function(first, $($part),*)
                }
                call(self, On::<E> { occasion }, $($part::assemble(raw.$index)),*)
            }
        }
    };
}

dotwork_storage::for_each_tuple!(observer_functions);

/// A [`Bound`] observer of any signature.
trait AnyObserver: Send {
    fn bind(&mut self, binder: &mut Binder<'_>);

    /// # Safety
    ///
    /// As for [`Bound::call`].
    unsafe fn run(&mut self, occasion: &mut dyn Any, supply: Supply<'_>) -> Result<(), BoxError>;
}

impl<Payload: 'static, Marker, F> AnyObserver for Bound<ObserverCall<Payload>, Marker, F>
where
    F: Function<ObserverCall<Payload>, Marker, Output: SystemOutput> + Send,
{
    fn bind(&mut self, binder: &mut Binder<'_>) {
        self.bind_params(binder);
    }

    unsafe fn run(&mut self, occasion: &mut dyn Any, supply: Supply<'_>) -> Result<(), BoxError> {
        let occasion =
            occasion.downcast_mut().expect("an observer is filed under what it observes");
        // SAFETY: passed on to the caller.
        unsafe { self.call(occasion, supply) }?.into_result()
    }
}

/// An observer with the state of its parameters.
pub(crate) struct Observer {
    function: Box<dyn AnyObserver>,
    pub caller: Caller,
    /// The store that its parameters are set up for.
    bound: Option<StoreId>,
}

impl Observer {
    /// `name` is given the function's own name, and makes it unique.
    pub fn new<E: Observed, Marker: 'static, F: ObserverFunction<E, Marker>>(
        function: F,
        name: impl FnOnce(String) -> Arc<str>,
    ) -> Self {
        let caller = Caller::new(name(function_name::<F>()), SchedulingMode::Deferred);
        Self { function: Box::new(Bound::new(function)), caller, bound: None }
    }

    #[inline]
    pub fn is_bound_to(&self, core: &WorldCore) -> bool {
        self.bound.as_ref() == Some(core.store().id())
    }

    pub fn bind(&mut self, world: &mut World) {
        self.bound = None;
        let mut binder = Binder::new(world, &self.caller.name);
        self.function.bind(&mut binder);
        self.caller.scheduling = binder.scheduling();
        self.bound = Some(world.store().id().clone());
    }

    /// Calls the function and finishes its jobs, also if it panics (QUIET).
    #[inline(always)]
    pub fn run(
        &mut self,
        occasion: &mut dyn Any,
        core: &mut WorldCore,
        random: &mut Random,
    ) -> Result<(), BoxError> {
        struct JoinJobs<'a>(&'a WorldCore);

        impl Drop for JoinJobs<'_> {
            #[inline]
            fn drop(&mut self) {
                if !self.0.tracker.is_idle() {
                    // Only a panic gets here with jobs running, and it is on its way already.
                    _ = self.0.tracker.join();
                }
            }
        }

        assert!(self.is_bound_to(core), "an observer is bound before it runs");
        let (core, random) = (JoinJobs(core), UnsafeCell::from_mut(random));
        let supply =
            Supply { context: CallerContext { core: core.0, caller: &self.caller }, random };
        // SAFETY: it is bound to this store, and the core is borrowed exclusively.
        let outcome = unsafe { self.function.run(occasion, supply) };
        core.0.tracker.finish();
        outcome
    }
}
