//! How the schedule holds and calls a system without knowing its type.
//!
//! Every system has a type of its own, because every function has. [`FunctionSystem`] stores such a
//! function together with the state of its parameters, and implements [`ErasedSystem`], which is all
//! that the schedule sees. So running a system costs one dynamic call, and everything below that
//! call is compiled for the system's own parameters.
//!
//! Functions, the methods of [`System`](crate::System) structs and run conditions all take this form.

#![allow(unsafe_code)]

use std::any::Any;
use std::marker::PhantomData;

use super::binder::ParamBinder;
use super::function::sealed::{Function, Output};
use super::param_state::{self, ParamState};
use crate::context::CallerContext;
use crate::{BoxError, World};

/// A system of any type. `Out` is `()` for a system and `bool` for a run condition.
pub(super) trait ErasedSystem<Out = ()>: Send {
    /// Whether it takes `&mut World`. If so it is called with `run_exclusive`, and if not with `run`.
    fn is_exclusive(&self) -> bool;

    /// Sets its parameters up for the binder's world. Panics if two of them could alias.
    fn bind(&mut self, binder: &mut ParamBinder<'_>);

    /// # Safety
    ///
    /// As for [`FunctionSystem::call`].
    unsafe fn run(&mut self, context: CallerContext<'_>) -> Result<Out, BoxError>;

    fn run_exclusive(&mut self, world: &mut World) -> Result<Out, BoxError>;

    /// The struct whose method it calls, or `NoReceiver` for a plain function.
    fn receiver(&mut self) -> &mut dyn Any;
}

/// A user's function, with all that it keeps from one call to the next.
pub(super) struct FunctionSystem<This, Marker, F: Function<This, Marker>> {
    /// The `self` that the function is called with, if it is a method.
    receiver: This,
    function: F,
    /// A tuple with the state of each parameter. It is `None` until the system is first bound.
    params: Option<F::ParamState>,
    signature: PhantomData<fn(Marker)>,
}

impl<This, Marker, F: Function<This, Marker>> FunctionSystem<This, Marker, F> {
    pub fn new(receiver: This, function: F) -> Self {
        Self { receiver, function, params: None, signature: PhantomData }
    }

    pub fn bind_params(&mut self, binder: &mut ParamBinder<'_>) {
        param_state::bind(&mut self.params, binder);
    }

    /// Fetches the parameters and calls the function. It fails without calling the function if a
    /// parameter cannot be had, such as a resource that the world lacks.
    ///
    /// # Safety
    ///
    /// The context's store must be the one that the system was last bound to, and nothing else on
    /// this thread may borrow from that world or from the caller's random stream.
    #[inline(always)]
    pub unsafe fn call(&mut self, context: CallerContext<'_>) -> Result<F::Output, BoxError> {
        let params = self.params.as_mut().expect("a system is bound before it runs");
        // SAFETY: passed on to the caller.
        let output = self.function.call(&mut self.receiver, unsafe { params.fetch(context) }?);
        params.finish(context);
        Ok(output)
    }
}

impl<Out, This, Marker, F> ErasedSystem<Out> for FunctionSystem<This, Marker, F>
where
    This: Send + 'static,
    F: Function<This, Marker, Output: Output<Out>> + Send,
{
    fn is_exclusive(&self) -> bool {
        F::IS_EXCLUSIVE
    }

    fn bind(&mut self, binder: &mut ParamBinder<'_>) {
        self.bind_params(binder);
    }

    unsafe fn run(&mut self, context: CallerContext<'_>) -> Result<Out, BoxError> {
        // SAFETY: passed on to the caller.
        unsafe { self.call(context) }?.into_result()
    }

    fn run_exclusive(&mut self, world: &mut World) -> Result<Out, BoxError> {
        self.function.call_exclusive(&mut self.receiver, world).into_result()
    }

    fn receiver(&mut self) -> &mut dyn Any {
        &mut self.receiver
    }
}
