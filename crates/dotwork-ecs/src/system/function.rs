//! Makes functions, methods and exclusive functions callable alike.

#![allow(unsafe_code)]

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

use super::binder::Binder;
use super::sources::{Source, Supply};
use crate::{BoxError, SystemParam, World};

/// What a system may return: `()`, or a `Result` whose error goes to the host.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "return `()` or `Result<(), E>`; end a last call to `schedule` with a semicolon"
)]
pub trait SystemOutput: sealed::Output {}

pub(super) mod sealed {
    use super::{BoxError, Source, World};

    pub trait Output {
        fn into_result(self) -> Result<(), BoxError>;
    }

    /// A function of parameters, or of the whole world. `This` is its receiver, if it has one.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be run as a system",
        label = "not a system",
        note = "each parameter, after a method's `&mut self`, must be a `SystemParam` such as \
                `Query<&T>`, `Commands` or `Time`; or the only one must be `&mut World`"
    )]
    pub trait Function<This, Marker> {
        type Source: Source;
        type Output;

        const IS_EXCLUSIVE: bool = false;

        fn call(&mut self, _: &mut This, _: <Self::Source as Source>::Item<'_>) -> Self::Output {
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

/// Tells the impls for methods from those for functions.
pub struct Method<Signature>(PhantomData<Signature>);

/// Tells the impls for exclusive systems from the others.
pub struct Exclusive<Out>(PhantomData<Out>);

impl<Out, F: FnMut(&mut World) -> Out> Function<NoReceiver, Exclusive<Out>> for F {
    type Source = ();
    type Output = Out;

    const IS_EXCLUSIVE: bool = true;

    fn call_exclusive(&mut self, _: &mut NoReceiver, world: &mut World) -> Out {
        self(world)
    }
}

impl<This, Out, F: FnMut(&mut This, &mut World) -> Out> Function<This, Method<Exclusive<Out>>>
    for F
{
    type Source = ();
    type Output = Out;

    const IS_EXCLUSIVE: bool = true;

    fn call_exclusive(&mut self, this: &mut This, world: &mut World) -> Out {
        self(this, world)
    }
}

// The first `FnMut` bound lets the compiler infer the parameter types; the second is the one called.
macro_rules! functions {
    ($($part:ident $index:tt)*) => {
        #[allow(non_snake_case, unused_variables, clippy::too_many_arguments)]
        impl<Out, F, $($part: SystemParam),*> Function<NoReceiver, fn($($part),*) -> Out> for F
        where
            F: FnMut($($part),*) -> Out + FnMut($($part::Item<'_>),*) -> Out,
        {
            type Source = ($($part::Source,)*);
            type Output = Out;

            #[inline(always)]
            fn call(&mut self, _: &mut NoReceiver, raw: <Self::Source as Source>::Item<'_>) -> Out {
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
            type Source = ($($part::Source,)*);
            type Output = Out;

            #[inline(always)]
            fn call(&mut self, this: &mut This, raw: <Self::Source as Source>::Item<'_>) -> Out {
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

/// A system with fields of its own and callbacks, as Unity's `ISystem`.
///
/// Saves and snapshots leave its fields out. They do record whether it is running, so `start` is not
/// called again after a load.
pub trait System: Send + Sized + 'static {
    /// Names the method that updates it, as in `Update::new(Self::step)`.
    fn update() -> Update<Self>;

    /// Gives it the group, order and requirements that it has unless its adder says otherwise.
    fn configure(config: crate::SystemConfig) -> crate::SystemConfig {
        config
    }

    /// Called when it is added.
    fn create(&mut self, _world: &mut World) {}

    /// Called before its first update, and before each that follows a skipped one.
    fn start(&mut self, _world: &mut World) {}

    /// Called in place of the first update that is skipped, and before `destroy` if it is running.
    fn stop(&mut self, _world: &mut World) {}

    /// Called when it is removed or its world is dropped.
    fn destroy(&mut self, _world: &mut World) {}
}

/// The method that updates a [`System`].
pub struct Update<S>(Box<dyn Step<S>>);

impl<S> fmt::Debug for Update<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Update").finish_non_exhaustive()
    }
}

impl<S: System> Update<S> {
    /// `method` takes `&mut self` and then [`SystemParam`]s, or `&mut World`.
    pub fn new<Marker: 'static, F>(method: F) -> Self
    where
        F: Function<S, Method<Marker>, Output: SystemOutput> + Send + 'static,
    {
        Self(Box::new(Bound::new(method)))
    }
}

/// An update function with the state of its parameters.
pub(super) struct Bound<This, Marker, F: Function<This, Marker>> {
    function: F,
    source: Option<F::Source>,
    signature: PhantomData<fn(This, Marker)>,
}

impl<This, Marker, F: Function<This, Marker>> Bound<This, Marker, F> {
    pub fn new(function: F) -> Self {
        Self { function, source: None, signature: PhantomData }
    }

    pub fn bind_params(&mut self, binder: &mut Binder<'_>) {
        match &mut self.source {
            Some(source) => source.rebind(binder),
            None => self.source = Some(Source::new(binder)),
        }
    }

    /// # Safety
    ///
    /// The supply must be of the store that it was last bound to, and nothing else may borrow from
    /// that world on this thread.
    #[inline(always)]
    pub unsafe fn call(
        &mut self,
        this: &mut This,
        supply: Supply<'_>,
    ) -> Result<F::Output, BoxError> {
        let source = self.source.as_mut().expect("a system is bound before it runs");
        // SAFETY: passed on to the caller.
        let output = self.function.call(this, unsafe { source.fetch(supply) }?);
        source.finish(supply.context);
        Ok(output)
    }
}

/// A [`Bound`] of any signature.
trait Step<This>: Send {
    fn is_exclusive(&self) -> bool;
    fn bind(&mut self, binder: &mut Binder<'_>);
    /// # Safety
    ///
    /// As for [`Bound::call`].
    unsafe fn run(&mut self, this: &mut This, supply: Supply<'_>) -> Result<(), BoxError>;
    fn run_exclusive(&mut self, this: &mut This, world: &mut World) -> Result<(), BoxError>;
}

impl<This, Marker, F> Step<This> for Bound<This, Marker, F>
where
    F: Function<This, Marker, Output: SystemOutput> + Send,
{
    fn is_exclusive(&self) -> bool {
        F::IS_EXCLUSIVE
    }

    fn bind(&mut self, binder: &mut Binder<'_>) {
        self.bind_params(binder);
    }

    #[inline(always)]
    unsafe fn run(&mut self, this: &mut This, supply: Supply<'_>) -> Result<(), BoxError> {
        // SAFETY: passed on to the caller.
        unsafe { self.call(this, supply) }?.into_result()
    }

    fn run_exclusive(&mut self, this: &mut This, world: &mut World) -> Result<(), BoxError> {
        self.function.call_exclusive(this, world).into_result()
    }
}

/// A moment in a system's life, other than an update.
#[derive(Clone, Copy)]
pub(super) enum Notice {
    Create,
    Start,
    Stop,
    Destroy,
}

/// A system of any kind.
pub(super) trait Body: Send {
    fn is_exclusive(&self) -> bool;
    fn bind(&mut self, binder: &mut Binder<'_>);
    /// # Safety
    ///
    /// As for [`Bound::call`].
    unsafe fn run(&mut self, supply: Supply<'_>) -> Result<(), BoxError>;
    fn run_exclusive(&mut self, world: &mut World) -> Result<(), BoxError>;

    /// The [`System`], if it is one. Only those have callbacks.
    fn as_struct(&mut self) -> Option<&mut dyn Any> {
        None
    }

    fn notify(&mut self, _notice: Notice, _world: &mut World) {}
}

impl<Marker, F> Body for Bound<NoReceiver, Marker, F>
where
    F: Function<NoReceiver, Marker, Output: SystemOutput> + Send,
{
    fn is_exclusive(&self) -> bool {
        F::IS_EXCLUSIVE
    }

    fn bind(&mut self, binder: &mut Binder<'_>) {
        self.bind_params(binder);
    }

    unsafe fn run(&mut self, supply: Supply<'_>) -> Result<(), BoxError> {
        // SAFETY: passed on to the caller.
        unsafe { Step::run(self, &mut NoReceiver, supply) }
    }

    fn run_exclusive(&mut self, world: &mut World) -> Result<(), BoxError> {
        Step::run_exclusive(self, &mut NoReceiver, world)
    }
}

impl<S: System> Body for (S, Update<S>) {
    fn is_exclusive(&self) -> bool {
        self.1.0.is_exclusive()
    }

    fn bind(&mut self, binder: &mut Binder<'_>) {
        self.1.0.bind(binder);
    }

    unsafe fn run(&mut self, supply: Supply<'_>) -> Result<(), BoxError> {
        // SAFETY: passed on to the caller.
        unsafe { self.1.0.run(&mut self.0, supply) }
    }

    fn run_exclusive(&mut self, world: &mut World) -> Result<(), BoxError> {
        self.1.0.run_exclusive(&mut self.0, world)
    }

    fn as_struct(&mut self) -> Option<&mut dyn Any> {
        Some(&mut self.0)
    }

    fn notify(&mut self, notice: Notice, world: &mut World) {
        match notice {
            Notice::Create => self.0.create(world),
            Notice::Start => self.0.start(world),
            Notice::Stop => self.0.stop(world),
            Notice::Destroy => self.0.destroy(world),
        }
    }
}
