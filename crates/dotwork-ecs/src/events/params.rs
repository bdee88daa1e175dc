//! The system parameters that send and read events, and their use as arguments of jobs.
//!
//! Both wrap a resource parameter for the list of events. A writer in a parallel job appends to
//! that list as to any container, so the events arrive in the order of the query's rows.

#![allow(unsafe_code)]

use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fmt, slice};

use dotwork_jobs::JobHandle;
use dotwork_storage::Store;

use super::queue::EventCursor;
use super::{Event, EventCursors, SentEvents};
use crate::context::CallerContext;
use crate::job::args::{
    Duplicable, JobBatch, PackContext, Packed, PackedFill, Sealed, of_same_world,
};
use crate::job::{Access, PendingJobs};
use crate::resource::ResourcePointer;
use crate::{JobArgs, Res, ResMut, append};

/// A system parameter that sends events. As a job's argument it gives the job an
/// [`EventBatch`](crate::EventBatch), also in parallel.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// #[derive(Event)]
/// struct Died(Entity);
///
/// fn find_dead(units: Query<(Entity, &Health)>, deaths: EventWriter<Died>) {
///     units.with(deaths).schedule_parallel(|(unit, health), deaths| {
///         if health.0 == 0 {
///             deaths.send(Died(unit));
///         }
///     });
/// }
///
/// let mut world = World::new();
/// let units = world.spawn_batch([Health(5), Health(0)]);
/// world.add_system(find_dead).update(0.1).unwrap();
/// assert_eq!(world.read_events::<Died>("host").next().unwrap().0, units[1]);
/// ```
#[derive(Debug)]
pub struct EventWriter<'w, E>(pub(crate) ResMut<'w, SentEvents<E>>);

impl<E> EventWriter<'_, E> {
    /// Sends an event. Later systems can read it in this frame, and earlier ones in the next.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.0.push(event);
    }
}

macro_rules! writer_args {
    ($($argument:ty),*) => {$(
        impl<E> Sealed for $argument {}

        impl<E: Event> JobArgs for $argument {
            type Packed = PackedFill<SentEvents<E>>;

            fn pack(&mut self, job: PackContext<'_>) -> Self::Packed {
                append(&mut self.0).pack(job)
            }

            fn accesses(&self, visit: &mut impl FnMut(Access)) {
                self.0.accesses(visit);
            }

            fn lent_to(&mut self, job: &JobHandle) {
                self.0.lent_to(job);
            }
        }
    )*};
}

writer_args!(EventWriter<'_, E>, &mut EventWriter<'_, E>);

/// A system parameter that gives each event exactly once. Events are kept for it even while its
/// system is disabled or does not read. For a reader that may miss old events, use
/// [`RecentEvents`].
///
/// As a job's argument it gives the job the unread events as a slice. The job then runs after the
/// jobs that are still sending them, and the system does not wait.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Event)]
/// struct Died(Entity);
///
/// fn bury(deaths: EventReader<Died>, mut commands: Commands) {
///     deaths.read().for_each(|died| commands.destroy(died.0));
/// }
///
/// let mut world = World::new();
/// let goblin = world.spawn(());
/// world.add_system(bury);
/// world.send(Died(goblin));
/// world.update(0.1).unwrap();
/// assert!(!world.contains(goblin));
/// ```
pub struct EventReader<'w, E> {
    sent: Res<'w, SentEvents<E>>,
    cursor: &'w EventCursor,
    /// The jobs that move the cursor. A system in the fixed-step group can run again before the job
    /// of its previous step has started.
    cursor_users: &'w PendingJobs,
}

impl<'w, E> EventReader<'w, E> {
    /// `None` if the system has no cursor.
    ///
    /// # Safety
    ///
    /// For `'w`, no other parameter may write the events (EXCLUSIVE).
    #[inline]
    pub(crate) unsafe fn new(
        context: CallerContext<'w>,
        writers: &'w mut PendingJobs,
        cursor_users: &'w mut PendingJobs,
    ) -> Option<Self>
    where
        E: 'static,
    {
        // SAFETY: a queue is only written through `&mut World`, and no job is given one.
        let queue = unsafe { context.core.resources.shared::<EventCursors<E>>() }?;
        let cursor = queue.readers.get(&*context.caller.name)?;
        cursor_users.renew(&context.core.tracker, [cursor_access(cursor)]);
        // SAFETY: passed on to the caller.
        Some(Self { sent: unsafe { Res::new(context, writers) }?, cursor, cursor_users })
    }

    /// The events sent since the last call, oldest first.
    pub fn read(&self) -> slice::Iter<'w, E> {
        let events = self.all_events();
        events[self.cursor.advance_to(events.len())..].iter()
    }

    /// Whether [`read`](Self::read) would give nothing.
    pub fn is_empty(&self) -> bool {
        self.all_events().len() == self.cursor.next()
    }

    fn all_events(&self) -> &'w [E] {
        self.cursor_users.wait();
        &Res::value(&self.sent).0
    }
}

impl<E: fmt::Debug> fmt::Debug for EventReader<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EventReader").field(&&self.all_events()[self.cursor.next()..]).finish()
    }
}

/// A job that reads events moves its cursor, so for its dependencies it is a writer of the cursor.
fn cursor_access(cursor: &EventCursor) -> Access {
    Access::write(NonNull::from(cursor).addr().get())
}

/// An [`EventReader`] that skips what it missed. It gets the events of this frame and the last that
/// it has not had, and older ones are not kept for it. It suits a system that seldom runs, or one that
/// only plays sounds.
///
/// ```
/// use dotwork::ecs::RecentEvents;
/// use dotwork::prelude::*;
///
/// #[derive(Event)]
/// struct Bounce;
///
/// fn count(bounces: RecentEvents<Bounce>, mut heard: ResMut<usize>) {
///     *heard += bounces.read().count();
/// }
///
/// let mut world = World::new();
/// world.insert_resource(0_usize);
/// world.add_system(count.disabled());
/// for _ in 0..100 {
///     world.update(0.1).unwrap();
///     world.send(Bounce);
/// }
/// world.set_system_enabled(count, true);
/// world.update(0.1).unwrap();
/// assert_eq!(*world.resource::<usize>(), 1);
/// ```
#[derive(Debug)]
pub struct RecentEvents<'w, E>(pub(crate) EventReader<'w, E>);

impl<'w, E> Deref for RecentEvents<'w, E> {
    type Target = EventReader<'w, E>;

    fn deref(&self) -> &EventReader<'w, E> {
        &self.0
    }
}

macro_rules! reader_args {
    ($($argument:ty),*) => {$(
        impl<E> Sealed for $argument {}

        impl<E: Event> JobArgs for $argument {
            type Packed = PackedReader<E>;

            fn pack(&mut self, job: PackContext<'_>) -> PackedReader<E> {
                let sent = of_same_world(self.sent.resource, job);
                PackedReader { sent, cursor: self.cursor.into(), first: AtomicUsize::new(0) }
            }

            fn accesses(&self, visit: &mut impl FnMut(Access)) {
                self.sent.accesses(visit);
                visit(cursor_access(self.cursor));
            }
        }
    )*};
}

// A job takes a reader by value and never by reference, since it consumes all the unread events.
reader_args!(EventReader<'_, E>, RecentEvents<'_, E>);

/// An [`EventReader`] in the form that a job holds.
pub struct PackedReader<E> {
    sent: ResourcePointer<SentEvents<E>>,
    cursor: NonNull<EventCursor>,
    /// Where the cursor was when the job began.
    first: AtomicUsize,
}

// SAFETY: it only shares the cursor, which is `Sync`.
unsafe impl<E> Send for PackedReader<E> {}
// SAFETY: as for `Send`.
unsafe impl<E> Sync for PackedReader<E> {}

impl<E: Event> Packed for PackedReader<E> {
    type Local<'j> = &'j [E];

    const HAS_STAGES: bool = true;

    unsafe fn begin(&self, _batches: usize, _rows: usize) {
        // SAFETY: the events and the cursor stay in place while a job runs (QUIET), and nothing
        // writes the events meanwhile (ORDERED).
        let (SentEvents(events), cursor) = unsafe { (self.sent.shared(), self.cursor.as_ref()) };
        self.first.store(cursor.advance_to(events.len()), Relaxed);
    }

    unsafe fn open<'j>(&'j self, _: &'j Store, _: &JobBatch) -> &'j [E] {
        // SAFETY: as in `begin`.
        &unsafe { self.sent.shared() }.0[self.first.load(Relaxed)..]
    }
}

// SAFETY: batches only read.
unsafe impl<E: Event> Duplicable for PackedReader<E> {}
