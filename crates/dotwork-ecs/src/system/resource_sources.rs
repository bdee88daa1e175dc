//! The sources of the parameters that borrow a resource or a queue of events.

#![allow(unsafe_code)]

use std::marker::PhantomData;

use dotwork_storage::__ecs::short_type_name;

use super::binder::Binder;
use super::sources::{Source, Supply};
use crate::events::{Queue, Sent};
use crate::job::PendingJobs;
use crate::{BoxError, Event, EventReader, EventWriter, Res, ResMut, resource};

fn describe_resource<T>() -> String {
    format!("the resource `{}`", short_type_name::<T>())
}

fn describe_events<E>() -> String {
    format!("the queue of `{}` events", short_type_name::<E>())
}

/// A resource source whose absence is the system's error.
pub struct Required<S>(S);

macro_rules! resource_source {
    ($name:ident gives $param:ident, exclusively: $exclusive:literal) => {
        /// See the `SystemParam` that names it.
        pub struct $name<T>(PendingJobs, PhantomData<fn(T) -> T>);

        // SAFETY: it claims the resource as it borrows it.
        unsafe impl<T: 'static> Source for $name<T> {
            type Item<'w> = Option<$param<'w, T>>;

            fn new(binder: &mut Binder<'_>) -> Self {
                binder.claim::<T>($exclusive, describe_resource::<T>);
                Self(PendingJobs::default(), PhantomData)
            }

            #[inline]
            unsafe fn fetch<'w>(
                &'w mut self,
                supply: Supply<'w>,
            ) -> Result<Self::Item<'w>, BoxError> {
                // SAFETY: no other parameter has a claim that conflicts (EXCLUSIVE).
                Ok(unsafe { $param::new(supply.context, &mut self.0) })
            }
        }

        // SAFETY: it declares what the inner source does.
        unsafe impl<T: 'static> Source for Required<$name<T>> {
            type Item<'w> = $param<'w, T>;

            fn new(binder: &mut Binder<'_>) -> Self {
                Self($name::new(binder))
            }

            #[inline]
            unsafe fn fetch<'w>(
                &'w mut self,
                supply: Supply<'w>,
            ) -> Result<Self::Item<'w>, BoxError> {
                // SAFETY: passed on to the caller.
                unsafe { self.0.fetch(supply) }?.ok_or_else(|| resource::missing::<T>().into())
            }
        }
    };
}

resource_source!(ResSource gives Res, exclusively: false);
resource_source!(ResMutSource gives ResMut, exclusively: true);

/// The source of `EventReader`, or with `SKIPS` of `RecentEvents`.
pub struct ReaderSource<E, const SKIPS: bool> {
    writers: PendingJobs,
    cursor_users: PendingJobs,
    event: PhantomData<fn(E) -> E>,
}

// SAFETY: it claims the events for reading, and the system's cursor.
unsafe impl<E: Event, const SKIPS: bool> Source for ReaderSource<E, SKIPS> {
    type Item<'w> = EventReader<'w, E>;

    fn new(binder: &mut Binder<'_>) -> Self {
        binder.claim::<Sent<E>>(false, describe_events::<E>);
        // A system has one cursor, so a second reader would take events from the first.
        binder.claim::<Queue<E>>(true, || format!("its place in {}", describe_events::<E>()));
        binder.world.event_queue::<E>().subscribe(binder.system).set_skipping(SKIPS);
        let (writers, cursor_users) = Default::default();
        Self { writers, cursor_users, event: PhantomData }
    }

    #[inline]
    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<Self::Item<'w>, BoxError> {
        // SAFETY: no other parameter writes the events (EXCLUSIVE).
        unsafe { EventReader::new(supply.context, &mut self.writers, &mut self.cursor_users) }
            .ok_or_else(|| "its event reader was forgotten".into())
    }
}

/// The source of `EventWriter`.
pub struct WriterSource<E>(PendingJobs, PhantomData<fn(E) -> E>);

// SAFETY: it claims the events for writing.
unsafe impl<E: Event> Source for WriterSource<E> {
    type Item<'w> = EventWriter<'w, E>;

    fn new(binder: &mut Binder<'_>) -> Self {
        binder.claim::<Sent<E>>(true, describe_events::<E>);
        binder.world.event_queue::<E>();
        Self(PendingJobs::default(), PhantomData)
    }

    #[inline]
    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<Self::Item<'w>, BoxError> {
        // SAFETY: no other parameter reaches the events (EXCLUSIVE).
        let sent = unsafe { ResMut::new(supply.context, &mut self.0) };
        Ok(EventWriter(sent.expect("the event type was registered")))
    }
}
