//! What each kind of system parameter keeps between updates, and how it borrows the world.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem;

use dotwork_storage::__ecs::short_type_name;

use super::binder::Binder;
use crate::barrier::Barrier;
use crate::commands::Waiting;
use crate::context::Context;
use crate::events::Queue;
use crate::query::{Fetch, Grant, LookupState, Opened, QueryState};
use crate::{
    BoxError, CommandBuffer, Event, EventReader, EventWriter, QueryFilter, Random, resource,
};

/// What one update of a system draws its parameters from.
#[derive(Clone, Copy)]
pub struct Supply<'w> {
    pub(super) context: Context<'w>,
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
    fn finish(&mut self, _context: Context<'_>) {}
}

// SAFETY: it declares its plan.
unsafe impl<D: Fetch, F: QueryFilter> Source for QueryState<D, F> {
    type Item<'w> = Opened<'w, D>;

    fn new(binder: &mut Binder<'_>) -> Self {
        let state = Self::new(binder.store());
        binder.add_plan(state.cache.plan());
        state
    }

    #[inline(always)]
    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<Opened<'w, D>, BoxError> {
        // SAFETY: the caller's promise, and EXCLUSIVE.
        Ok(unsafe { self.open(supply.context) })
    }
}

// SAFETY: it declares its plan.
unsafe impl<D: Fetch, F: QueryFilter> Source for LookupState<D, F> {
    type Item<'w> = Grant<'w, D, F>;

    fn new(binder: &mut Binder<'_>) -> Self {
        let state = Self::new(binder.store());
        binder.add_plan(&state.plan);
        state
    }

    #[inline(always)]
    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<Grant<'w, D, F>, BoxError> {
        // SAFETY: the caller's promise, and EXCLUSIVE.
        Ok(unsafe { self.open(supply.context) })
    }
}

/// The source of the parameters that borrow nothing exclusively.
pub struct FromContext;

// SAFETY: the context alone gives access to no component or resource.
unsafe impl Source for FromContext {
    type Item<'w> = Context<'w>;

    fn new(_: &mut Binder<'_>) -> Self {
        Self
    }

    #[inline(always)]
    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<Context<'w>, BoxError> {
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
        // This also discards what an update that panicked had recorded.
        self.0 = CommandBuffer::new(supply.context.core.reserve_buffer_ids(1));
        Ok(&mut self.0)
    }

    #[inline]
    fn finish(&mut self, Context { core, caller }: Context<'_>) {
        if !self.0.is_empty() {
            let buffer = mem::replace(&mut self.0, CommandBuffer::new(0));
            let waiting = Waiting { point: At::POINT, origin: caller.name.clone(), buffer };
            core.waiting.borrow_mut().push(waiting);
            core.recorded.set(true);
        }
    }
}

fn describe_resource<T>() -> String {
    format!("the resource `{}`", short_type_name::<T>())
}

fn describe_events<E>() -> String {
    format!("the queue of `{}` events", short_type_name::<E>())
}

/// Declares a source that keeps nothing, and borrows one resource.
macro_rules! resource_source {
    (
        $name:ident<$t:ident: $bound:tt> claims $claimed:ty, exclusively: $exclusive:literal,
        as $describe:ident, gives $item:ty, setup: |$binder:pat_param| $setup:expr,
        fetch: |$resources:ident, $caller:pat_param| $fetch:expr
    ) => {
        /// See the `SystemParam` that names it.
        pub struct $name<$t>(PhantomData<fn($t) -> $t>);

        // SAFETY: it claims the resource as it borrows it.
        unsafe impl<$t: $bound> Source for $name<$t> {
            type Item<'w> = $item;

            fn new(binder: &mut Binder<'_>) -> Self {
                binder.claim::<$claimed>($exclusive, $describe::<$t>);
                let $binder = binder;
                _ = $setup;
                Self(PhantomData)
            }

            #[inline]
            unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<$item, BoxError> {
                let ($resources, $caller) = (&supply.context.core.resources, supply.context.caller);
                // SAFETY: no other parameter has a claim that conflicts (EXCLUSIVE).
                unsafe { $fetch }
            }
        }
    };
}

resource_source!(
    ResSource<T: 'static> claims T, exclusively: false, as describe_resource,
    gives Option<&'w T>, setup: |_| (), fetch: |resources, _| Ok(resources.shared())
);
resource_source!(
    ResMutSource<T: 'static> claims T, exclusively: true, as describe_resource,
    gives Option<&'w mut T>, setup: |_| (), fetch: |resources, _| Ok(resources.exclusive())
);
resource_source!(
    ReaderSource<E: Event> claims Queue<E>, exclusively: false, as describe_events,
    gives EventReader<'w, E>,
    setup: |binder| {
        // A system has one cursor, so a second reader would take events from the first.
        binder.claim::<Self>(true, || format!("its place in {}", describe_events::<E>()));
        binder.world.event_queue::<E>().subscribe(binder.system)
    },
    fetch: |resources, caller| (resources.shared::<Queue<E>>())
        .and_then(|queue| queue.reader(&caller.name))
        .ok_or_else(|| "its event reader was forgotten".into())
);
resource_source!(
    WriterSource<E: Event> claims Queue<E>, exclusively: true, as describe_events,
    gives EventWriter<'w, E>, setup: |binder| binder.world.event_queue::<E>(),
    fetch: |resources, _| Ok(resources.exclusive::<Queue<E>>().expect("it was registered").writer())
);

/// A resource source whose absence is the system's error.
pub struct Required<S>(S);

macro_rules! required {
    ($($source:ident gives $item:ty),*) => {$(
        // SAFETY: it declares what the inner source does.
        unsafe impl<T: 'static> Source for Required<$source<T>> {
            type Item<'w> = $item;

            fn new(binder: &mut Binder<'_>) -> Self {
                Self($source::new(binder))
            }

            #[inline]
            unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<$item, BoxError> {
                // SAFETY: passed on to the caller.
                unsafe { self.0.fetch(supply) }?.ok_or_else(|| resource::missing::<T>().into())
            }
        }
    )*};
}

required!(ResSource gives &'w T, ResMutSource gives &'w mut T);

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
            fn finish(&mut self, context: Context<'_>) {
                $(self.$index.finish(context);)*
            }
        }
    };
}

dotwork_storage::for_each_tuple!(tuple_source);
