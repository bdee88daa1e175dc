//! The [`ParamState`]s of the parameters that borrow a resource or a queue of events.
//!
//! None of them holds a pointer between calls, because the host can replace a resource at any time.
//! Each keeps only the memory for its list of jobs to wait for.

#![allow(unsafe_code)]

use std::marker::PhantomData;

use dotwork_storage::__ecs::short_type_name;

use super::binder::ParamBinder;
use super::param_state::ParamState;
use crate::context::CallerContext;
use crate::events::{EventCursors, SentEvents};
use crate::job::PendingJobs;
use crate::{BoxError, Event, EventReader, EventWriter, Res, ResMut, resource};

fn describe_resource<T>() -> String {
    format!("the resource `{}`", short_type_name::<T>())
}

fn describe_events<E>() -> String {
    format!("the queue of `{}` events", short_type_name::<E>())
}

/// The state of `Res` or `ResMut` outside an `Option`. If the resource is absent, the system fails.
pub struct RequiredResource<S>(S);

macro_rules! resource_state {
    ($name:ident gives $param:ident, exclusively: $exclusive:literal) => {
        /// The state of an `Option` of `Res` or of `ResMut`.
        pub struct $name<T>(PendingJobs, PhantomData<fn(T) -> T>);

        // SAFETY: it claims the resource as it borrows it.
        unsafe impl<T: 'static> ParamState for $name<T> {
            type Item<'w> = Option<$param<'w, T>>;

            fn new(binder: &mut ParamBinder<'_>) -> Self {
                binder.claim::<T>($exclusive, describe_resource::<T>);
                Self(PendingJobs::default(), PhantomData)
            }

            #[inline]
            unsafe fn fetch<'w>(
                &'w mut self,
                context: CallerContext<'w>,
            ) -> Result<Self::Item<'w>, BoxError> {
                // SAFETY: no other parameter has a claim that conflicts (EXCLUSIVE).
                Ok(unsafe { $param::new(context, &mut self.0) })
            }
        }

        // SAFETY: it declares what the inner state does.
        unsafe impl<T: 'static> ParamState for RequiredResource<$name<T>> {
            type Item<'w> = $param<'w, T>;

            fn new(binder: &mut ParamBinder<'_>) -> Self {
                Self($name::new(binder))
            }

            #[inline]
            unsafe fn fetch<'w>(
                &'w mut self,
                context: CallerContext<'w>,
            ) -> Result<Self::Item<'w>, BoxError> {
                // SAFETY: passed on to the caller.
                unsafe { self.0.fetch(context) }?.ok_or_else(|| resource::missing::<T>().into())
            }
        }
    };
}

resource_state!(ResState gives Res, exclusively: false);
resource_state!(ResMutState gives ResMut, exclusively: true);

/// The state of `EventReader`, or of `RecentEvents` if `SKIPS` is true.
pub struct EventReaderState<E, const SKIPS: bool> {
    writers: PendingJobs,
    cursor_users: PendingJobs,
    event: PhantomData<fn(E) -> E>,
}

// SAFETY: it claims the events for reading, and the system's cursor.
unsafe impl<E: Event, const SKIPS: bool> ParamState for EventReaderState<E, SKIPS> {
    type Item<'w> = EventReader<'w, E>;

    fn new(binder: &mut ParamBinder<'_>) -> Self {
        binder.claim::<SentEvents<E>>(false, describe_events::<E>);
        // A system has one cursor, so a second reader would take events from the first.
        binder
            .claim::<EventCursors<E>>(true, || format!("its place in {}", describe_events::<E>()));
        binder.world.event_queue::<E>().subscribe(binder.system).set_skipping(SKIPS);
        let (writers, cursor_users) = Default::default();
        Self { writers, cursor_users, event: PhantomData }
    }

    #[inline]
    unsafe fn fetch<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> Result<Self::Item<'w>, BoxError> {
        // SAFETY: no other parameter writes the events (EXCLUSIVE).
        unsafe { EventReader::new(context, &mut self.writers, &mut self.cursor_users) }
            .ok_or_else(|| "its event reader was forgotten".into())
    }
}

/// The state of `EventWriter`.
pub struct EventWriterState<E>(PendingJobs, PhantomData<fn(E) -> E>);

// SAFETY: it claims the events for writing.
unsafe impl<E: Event> ParamState for EventWriterState<E> {
    type Item<'w> = EventWriter<'w, E>;

    fn new(binder: &mut ParamBinder<'_>) -> Self {
        binder.claim::<SentEvents<E>>(true, describe_events::<E>);
        binder.world.event_queue::<E>();
        Self(PendingJobs::default(), PhantomData)
    }

    #[inline]
    unsafe fn fetch<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> Result<Self::Item<'w>, BoxError> {
        // SAFETY: no other parameter reaches the events (EXCLUSIVE).
        let sent = unsafe { ResMut::new(context, &mut self.0) };
        Ok(EventWriter(sent.expect("the event type was registered")))
    }
}
