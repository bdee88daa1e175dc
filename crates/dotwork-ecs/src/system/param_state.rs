//! The state that each system parameter keeps between updates, and how it borrows from the world.
//!
//! A parameter such as `Query<'w, ..>` borrows the world, so it lives for one call of its system.
//! What should outlast the call, such as the list of chunks that match, is in the parameter's
//! [`ParamState`]. All the `unsafe` of parameters is here and in the other impls of that trait.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem;

use super::binder::ParamBinder;
use crate::barrier::Barrier;
use crate::commands::WaitingBuffer;
use crate::context::CallerContext;
use crate::query::{Fetch, LookupBorrow, LookupState, QueryState};
use crate::{BoxError, CommandBuffer, Query, QueryData, QueryFilter, Random};

/// The state behind a system parameter. It cannot be named outside this crate.
///
/// # Safety
///
/// `new` and `rebind` must declare to the binder everything that `fetch` borrows. The binder's
/// check of those declarations is what upholds EXCLUSIVE.
pub unsafe trait ParamState: Send + Sized + 'static {
    /// What one call of the system gets.
    type Item<'w>;

    /// Sets the state up for the binder's world.
    fn new(binder: &mut ParamBinder<'_>) -> Self;

    /// Sets the state up again, after the world's store has been replaced.
    fn rebind(&mut self, binder: &mut ParamBinder<'_>) {
        *self = Self::new(binder);
    }

    /// Borrows from the world for one call of the system.
    ///
    /// # Safety
    ///
    /// The context's store must be the one that the state was last bound to. During `'w`, only the
    /// states that shared its binder may borrow from that world or from the caller, each once.
    unsafe fn fetch<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> Result<Self::Item<'w>, BoxError>;

    /// Called when the system has returned.
    #[inline(always)]
    fn finish(&mut self, _context: CallerContext<'_>) {}
}

/// Makes `state` if there is none yet, and otherwise rebinds it, which keeps the values of `Local`s.
pub(super) fn bind<P: ParamState>(state: &mut Option<P>, binder: &mut ParamBinder<'_>) {
    match state {
        Some(state) => state.rebind(binder),
        None => *state = Some(P::new(binder)),
    }
}

// SAFETY: it declares its plan.
unsafe impl<D: QueryData + 'static, F: QueryFilter> ParamState for QueryState<D, F> {
    type Item<'w> = Query<'w, D, F>;

    fn new(binder: &mut ParamBinder<'_>) -> Self {
        let state = Self::new(binder.store());
        binder.add_plan(state.cache.plan());
        state
    }

    #[inline(always)]
    unsafe fn fetch<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> Result<Query<'w, D, F>, BoxError> {
        // SAFETY: the caller's promise, and EXCLUSIVE.
        Ok(unsafe { self.open(context) })
    }
}

// SAFETY: it declares its plan.
unsafe impl<D: Fetch, F: QueryFilter> ParamState for LookupState<D, F> {
    type Item<'w> = LookupBorrow<'w, D, F>;

    fn new(binder: &mut ParamBinder<'_>) -> Self {
        let state = Self::new(binder.store());
        binder.add_plan(&state.plan);
        state
    }

    #[inline(always)]
    unsafe fn fetch<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> Result<LookupBorrow<'w, D, F>, BoxError> {
        // SAFETY: the caller's promise, and EXCLUSIVE.
        Ok(unsafe { self.open(context) })
    }
}

/// The state of the parameters that need only the context, such as `Time` and `Jobs`.
pub struct ContextParamState;

// SAFETY: the context alone gives access to no component or resource.
unsafe impl ParamState for ContextParamState {
    type Item<'w> = CallerContext<'w>;

    fn new(_: &mut ParamBinder<'_>) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn fetch<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> Result<CallerContext<'w>, BoxError> {
        Ok(context)
    }
}

/// The state of `&mut Random`.
pub struct RandomParamState;

// SAFETY: it claims the stream.
unsafe impl ParamState for RandomParamState {
    type Item<'w> = &'w mut Random;

    fn new(binder: &mut ParamBinder<'_>) -> Self {
        binder.claim::<Self>(true, || "its random stream".to_owned());
        Self
    }

    #[inline(always)]
    unsafe fn fetch<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> Result<&'w mut Random, BoxError> {
        // SAFETY: no other parameter has claimed it (EXCLUSIVE).
        Ok(unsafe { &mut *context.caller.random.get() })
    }
}

/// The state of `Local`: the value itself.
pub struct LocalState<T>(T);

// SAFETY: it borrows only itself.
unsafe impl<T: Default + Send + 'static> ParamState for LocalState<T> {
    type Item<'w> = &'w mut T;

    fn new(_: &mut ParamBinder<'_>) -> Self {
        Self(T::default())
    }

    fn rebind(&mut self, _: &mut ParamBinder<'_>) {}

    #[inline(always)]
    unsafe fn fetch<'w>(&'w mut self, _: CallerContext<'w>) -> Result<&'w mut T, BoxError> {
        Ok(&mut self.0)
    }
}

/// The state of `Commands`: the buffer that the current call records into.
pub struct CommandsState<At>(CommandBuffer, PhantomData<At>);

// SAFETY: it borrows only itself.
unsafe impl<At: Barrier> ParamState for CommandsState<At> {
    type Item<'w> = &'w mut CommandBuffer;

    fn new(_: &mut ParamBinder<'_>) -> Self {
        Self(CommandBuffer::new(0), PhantomData)
    }

    #[inline]
    unsafe fn fetch<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> Result<Self::Item<'w>, BoxError> {
        let core = context.core;
        // If the last call panicked, `finish` was not reached. This drops what that call had
        // recorded.
        let buffer = core.waiting.borrow_mut().buffer(core.reserve_buffer_ids(1));
        self.0 = buffer;
        Ok(&mut self.0)
    }

    #[inline]
    fn finish(&mut self, CallerContext { core, caller }: CallerContext<'_>) {
        let buffer = mem::replace(&mut self.0, CommandBuffer::new(0));
        if buffer.is_empty() {
            core.waiting.borrow_mut().recycle(buffer);
        } else {
            let waiting = WaitingBuffer { point: At::POINT, origin: caller.name.clone(), buffer };
            core.waiting.borrow_mut().push(waiting);
            core.has_new_commands.set(true);
        }
    }
}

macro_rules! tuple_state {
    ($($part:ident $index:tt)*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: it declares what its parts do.
        unsafe impl<$($part: ParamState),*> ParamState for ($($part,)*) {
            type Item<'w> = ($($part::Item<'w>,)*);

            fn new(binder: &mut ParamBinder<'_>) -> Self {
                ($($part::new(binder),)*)
            }

            fn rebind(&mut self, binder: &mut ParamBinder<'_>) {
                $(self.$index.rebind(binder);)*
            }

            #[inline(always)]
            unsafe fn fetch<'w>(&'w mut self, context: CallerContext<'w>) -> Result<Self::Item<'w>, BoxError> {
                // SAFETY: passed on to the caller.
                unsafe { Ok(($(self.$index.fetch(context)?,)*)) }
            }

            #[inline(always)]
            fn finish(&mut self, context: CallerContext<'_>) {
                $(self.$index.finish(context);)*
            }
        }
    };
}

dotwork_storage::for_each_tuple!(tuple_state);
