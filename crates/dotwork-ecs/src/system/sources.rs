//! What each kind of system parameter keeps between updates, and how it borrows the world.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem;

use super::binder::Binder;
use crate::barrier::Barrier;
use crate::commands::WaitingBuffer;
use crate::context::CallerContext;
use crate::query::{Fetch, LookupBorrow, LookupState, QueryState};
use crate::{BoxError, CommandBuffer, Query, QueryData, QueryFilter, Random};

/// What one update of a system draws its parameters from.
#[derive(Clone, Copy)]
pub struct Supply<'w> {
    pub(super) context: CallerContext<'w>,
    pub(super) random: &'w UnsafeCell<Random>,
}

/// The state behind a parameter. It cannot be named outside this crate.
///
/// # Safety
///
/// `new` and `rebind` must tell the binder all that `fetch` borrows.
pub unsafe trait Source: Send + Sized + 'static {
    /// What one update gets.
    type Item<'w>;

    /// Sets it up for the binder's world.
    fn new(binder: &mut Binder<'_>) -> Self;

    /// Sets it up again after the world's store was replaced.
    fn rebind(&mut self, binder: &mut Binder<'_>) {
        *self = Self::new(binder);
    }

    /// # Safety
    ///
    /// The supply must be of the store that it was last bound to. During `'w`, only the sources that
    /// were bound with it may borrow from that world, each once.
    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<Self::Item<'w>, BoxError>;

    /// Called when the system has returned.
    #[inline(always)]
    fn finish(&mut self, _context: CallerContext<'_>) {}
}

// SAFETY: it declares its plan.
unsafe impl<D: QueryData + 'static, F: QueryFilter> Source for QueryState<D, F> {
    type Item<'w> = Query<'w, D, F>;

    fn new(binder: &mut Binder<'_>) -> Self {
        let state = Self::new(binder.store());
        binder.add_plan(state.cache.plan());
        state
    }

    #[inline(always)]
    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<Query<'w, D, F>, BoxError> {
        // SAFETY: the caller's promise, and EXCLUSIVE.
        Ok(unsafe { self.open(supply.context) })
    }
}

// SAFETY: it declares its plan.
unsafe impl<D: Fetch, F: QueryFilter> Source for LookupState<D, F> {
    type Item<'w> = LookupBorrow<'w, D, F>;

    fn new(binder: &mut Binder<'_>) -> Self {
        let state = Self::new(binder.store());
        binder.add_plan(&state.plan);
        state
    }

    #[inline(always)]
    unsafe fn fetch<'w>(
        &'w mut self,
        supply: Supply<'w>,
    ) -> Result<LookupBorrow<'w, D, F>, BoxError> {
        // SAFETY: the caller's promise, and EXCLUSIVE.
        Ok(unsafe { self.open(supply.context) })
    }
}

/// The source of the parameters that borrow nothing exclusively.
pub struct FromContext;

// SAFETY: the context alone gives access to no component or resource.
unsafe impl Source for FromContext {
    type Item<'w> = CallerContext<'w>;

    fn new(_: &mut Binder<'_>) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<CallerContext<'w>, BoxError> {
        Ok(supply.context)
    }
}

/// The source of `&mut Random`.
pub struct RandomSource;

// SAFETY: it claims the stream.
unsafe impl Source for RandomSource {
    type Item<'w> = &'w mut Random;

    fn new(binder: &mut Binder<'_>) -> Self {
        binder.claim::<Self>(true, || "its random stream".to_owned());
        Self
    }

    #[inline(always)]
    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<&'w mut Random, BoxError> {
        // SAFETY: no other parameter has claimed it (EXCLUSIVE).
        Ok(unsafe { &mut *supply.random.get() })
    }
}

/// The source of `Local`.
pub struct LocalSource<T>(T);

// SAFETY: it borrows only itself.
unsafe impl<T: Default + Send + 'static> Source for LocalSource<T> {
    type Item<'w> = &'w mut T;

    fn new(_: &mut Binder<'_>) -> Self {
        Self(T::default())
    }

    fn rebind(&mut self, _: &mut Binder<'_>) {}

    #[inline(always)]
    unsafe fn fetch<'w>(&'w mut self, _: Supply<'w>) -> Result<&'w mut T, BoxError> {
        Ok(&mut self.0)
    }
}

/// The source of `Commands`.
pub struct CommandsSource<At>(CommandBuffer, PhantomData<At>);

// SAFETY: it borrows only itself.
unsafe impl<At: Barrier> Source for CommandsSource<At> {
    type Item<'w> = &'w mut CommandBuffer;

    fn new(_: &mut Binder<'_>) -> Self {
        Self(CommandBuffer::new(0), PhantomData)
    }

    #[inline]
    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<Self::Item<'w>, BoxError> {
        let core = supply.context.core;
        // This also discards what an update that panicked had recorded.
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
            core.recorded.set(true);
        }
    }
}

macro_rules! tuple_source {
    ($($part:ident $index:tt)*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: it declares what its parts do.
        unsafe impl<$($part: Source),*> Source for ($($part,)*) {
            type Item<'w> = ($($part::Item<'w>,)*);

            fn new(binder: &mut Binder<'_>) -> Self {
                ($($part::new(binder),)*)
            }

            fn rebind(&mut self, binder: &mut Binder<'_>) {
                $(self.$index.rebind(binder);)*
            }

            #[inline(always)]
            unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<Self::Item<'w>, BoxError> {
                // SAFETY: passed on to the caller.
                unsafe { Ok(($(self.$index.fetch(supply)?,)*)) }
            }

            #[inline(always)]
            fn finish(&mut self, context: CallerContext<'_>) {
                $(self.$index.finish(context);)*
            }
        }
    };
}

dotwork_storage::for_each_tuple!(tuple_source);
