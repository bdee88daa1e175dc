//! Which functions can be systems, and how one is called with its parameters.
//!
//! Rust has no trait for "a function of any number of parameters". So [`Function`] is implemented
//! for each number up to 16, and again for methods and for functions of `&mut World`. One closure
//! type could match several of those impls as far as the compiler can prove, which it would reject
//! as an overlap. The `Marker` parameter makes each impl one of a different trait. It is always
//! inferred, and has no other use.

use super::param_state::ParamState;
use crate::{BoxError, SystemParam, World};
use std::marker::PhantomData;

/// What a system may return: `()`, or a `Result` whose error goes to the host.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "return `()` or `Result<(), E>`; end a last call to `schedule` with a semicolon"
)]
pub trait SystemOutput: sealed::Output {}

pub(super) mod sealed {
    use super::{BoxError, ParamState, World};

    /// A function's result as the runner wants it. `T` is `bool` for a run condition.
    pub trait Output<T = ()> {
        fn into_result(self) -> Result<T, BoxError>;
    }

    /// A function of system parameters, or of the whole world. `This` is the type of its receiver,
    /// or `NoReceiver`. Each impl provides either `call` or `call_exclusive`.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be run as a system",
        label = "not a system",
        note = "each parameter, after a method's `&mut self`, must be a `SystemParam` such as \
                `Query<&T>`, `Commands` or `Time`; or the only one must be `&mut World`"
    )]
    pub trait Function<This, Marker> {
        /// A tuple with the state of each parameter.
        type ParamState: ParamState;
        type Output;

        const IS_EXCLUSIVE: bool = false;

        fn call(
            &mut self,
            _: &mut This,
            _: <Self::ParamState as ParamState>::Item<'_>,
        ) -> Self::Output {
            unreachable!("an exclusive system is given the world")
        }

        fn call_exclusive(&mut self, _: &mut This, _: &mut World) -> Self::Output {
            unreachable!("only an exclusive system is given the world")
        }
    }
}

use sealed::{Function, Output};

impl SystemOutput for () {}

impl Output for () {
    #[inline(always)]
    fn into_result(self) -> Result<(), BoxError> {
        Ok(())
    }
}

impl<E: Into<BoxError>> SystemOutput for Result<(), E> {}

impl<E: Into<BoxError>> Output for Result<(), E> {
    #[inline(always)]
    fn into_result(self) -> Result<(), BoxError> {
        self.map_err(Into::into)
    }
}

impl Output<bool> for bool {
    #[inline(always)]
    fn into_result(self) -> Result<bool, BoxError> {
        Ok(self)
    }
}

/// The receiver of a system that is a plain function.
pub struct NoReceiver;

/// A function or closure whose parameters are all [`SystemParam`]s, or that takes `&mut World` alone.
/// `Marker` is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "not a system",
    note = "each parameter must be a `SystemParam`, such as `Query<&T>`, `Commands` or `Time`, \
            and each query term a component; or the only one must be `&mut World`"
)]
pub trait SystemFunction<Marker>: Function<NoReceiver, Marker> {}

#[diagnostic::do_not_recommend]
impl<Marker, F: Function<NoReceiver, Marker>> SystemFunction<Marker> for F {}

/// The marker of a method, whose first parameter is `&mut self`.
pub struct Method<Signature>(PhantomData<Signature>);

/// The marker of a function that takes `&mut World`.
pub struct Exclusive<Out>(PhantomData<Out>);

impl<Out, F: FnMut(&mut World) -> Out> Function<NoReceiver, Exclusive<Out>> for F {
    type ParamState = ();
    type Output = Out;

    const IS_EXCLUSIVE: bool = true;

    fn call_exclusive(&mut self, _: &mut NoReceiver, world: &mut World) -> Out {
        self(world)
    }
}

impl<This, Out, F: FnMut(&mut This, &mut World) -> Out> Function<This, Method<Exclusive<Out>>>
    for F
{
    type ParamState = ();
    type Output = Out;

    const IS_EXCLUSIVE: bool = true;

    fn call_exclusive(&mut self, this: &mut This, world: &mut World) -> Out {
        self(this, world)
    }
}

// Each impl has two `FnMut` bounds. The first lets the compiler infer the parameter types from the
// function. The second says that the function takes those types with any lifetime, and is the one
// that is called. The inner `call` is there to select it.
macro_rules! functions {
    ($($part:ident $index:tt)*) => {
        #[allow(non_snake_case, unused_variables, clippy::too_many_arguments)]
        impl<Out, F, $($part: SystemParam),*> Function<NoReceiver, fn($($part),*) -> Out> for F
        where
            F: FnMut($($part),*) -> Out + FnMut($($part::Item<'_>),*) -> Out,
        {
            type ParamState = ($($part::ParamState,)*);
            type Output = Out;

            #[inline(always)]
            fn call(&mut self, _: &mut NoReceiver, raw: <Self::ParamState as ParamState>::Item<'_>) -> Out {
                #[inline(always)]
                fn call<Out, $($part),*>(
                    function: &mut impl FnMut($($part),*) -> Out,
                    $($part: $part),*
                ) -> Out {
                    function($($part),*)
                }
                call(self, $($part::assemble(raw.$index)),*)
            }
        }

        #[allow(non_snake_case, unused_variables, clippy::too_many_arguments)]
        impl<This, Out, F, $($part: SystemParam),*> Function<This, Method<fn($($part),*) -> Out>> for F
        where
            F: FnMut(&mut This, $($part),*) -> Out + FnMut(&mut This, $($part::Item<'_>),*) -> Out,
        {
            type ParamState = ($($part::ParamState,)*);
            type Output = Out;

            #[inline(always)]
            fn call(&mut self, this: &mut This, raw: <Self::ParamState as ParamState>::Item<'_>) -> Out {
                #[inline(always)]
                fn call<This, Out, $($part),*>(
                    method: &mut impl FnMut(&mut This, $($part),*) -> Out,
                    this: &mut This,
                    $($part: $part),*
                ) -> Out {
                    method(this, $($part),*)
                }
                call(self, this, $($part::assemble(raw.$index)),*)
            }
        }
    };
}

dotwork_storage::for_each_tuple!(functions);
