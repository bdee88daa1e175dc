//! System parameters as users write them. This layer is safe: it only rearranges what a
//! [`Source`] gives, so the derive needs no `unsafe`.

use std::fmt;
use std::ops::{Deref, DerefMut};

use dotwork_jobs::Simd;
use dotwork_storage::Tick;

use super::resource_sources::{ReaderSource, Required, ResMutSource, ResSource, WriterSource};
use super::sources::{CommandsSource, FromContext, LocalSource, RandomSource, Source};
use crate::barrier::Barrier;
use crate::context::CallerContext;
use crate::query::{LookupState, QueryState};
use crate::{
    Commands, Event, EventReader, EventWriter, Jobs, Lookup, Query, QueryData, QueryFilter, Random,
    RecentEvents, Res, ResMut, Time, Timeline,
};

/// What a system can take as a parameter.
///
/// | Parameter | Gives |
/// |---|---|
/// | [`Query`], [`Lookup`] | Components, in order or by entity |
/// | [`Commands`] | Structural changes, made later |
/// | [`Time`], [`Simd`] | The clock, and the instructions for batch maths |
/// | [`Timeline`] | Whether the frame is a replay |
/// | `&mut` [`Random`] | The system's own random stream |
/// | [`Res`], [`ResMut`], or an `Option` of either | A resource |
/// | [`EventReader`], [`RecentEvents`], [`EventWriter`] | Events |
/// | [`InTurn`](crate::InTurn) | Two parameters that conflict, one at a time |
/// | [`Removed`](crate::Removed) | The entities that have lost a component |
/// | [`Jobs`] | Jobs that have no query |
/// | [`EntityReserver`](crate::EntityReserver) | The handles of new entities, at once |
/// | [`Local`] | A value kept between updates |
/// | [`ThisSystem`] | Its name, and the switch to disable it |
/// | a tuple of up to 16 | All of them |
///
/// `#[derive(SystemParam)]` makes a struct of parameters into one. A system that takes `&mut World`
/// and nothing else is *exclusive*: it waits for all jobs and can do anything.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a system",
    label = "not a system parameter",
    note = "components come through `Query<..>` or `Lookup<..>`, and resources through `Res<..>`"
)]
pub trait SystemParam {
    #[doc(hidden)]
    type Source: Source;

    /// The parameter itself, borrowed for `'w`.
    type Item<'w>;

    #[doc(hidden)]
    fn assemble<'w>(raw: RawParam<'w, Self>) -> Self::Item<'w>;
}

#[doc(hidden)]
pub type RawParam<'w, P> = <<P as SystemParam>::Source as Source>::Item<'w>;

/// A system parameter that keeps a value from one update to the next. It starts as the default, and
/// saves and snapshots leave it out.
#[derive(Debug)]
pub struct Local<'w, T>(&'w mut T);

impl<T> Deref for Local<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

/// A system parameter that stands for the system itself.
pub struct ThisSystem<'w>(pub(super) CallerContext<'w>);

impl fmt::Debug for ThisSystem<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ThisSystem").field(&self.name()).finish()
    }
}

impl ThisSystem<'_> {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.caller.name
    }

    /// What its change filters compare with.
    pub fn last_run(&self) -> Tick {
        self.0.caller.last_run
    }

    /// Stops its updates after this one, until
    /// [`World::set_system_enabled`](crate::World::set_system_enabled) resumes them.
    pub fn disable(&self) {
        self.0.caller.enabled.set(false);
    }
}

macro_rules! params {
    ($([$($generics:tt)*] $param:ty => $item:ty, from $source:ty, |$raw:ident| $assemble:expr;)*) => {$(
        impl<$($generics)*> SystemParam for $param {
            type Source = $source;
            type Item<'w> = $item;

            #[inline(always)]
            fn assemble<'w>($raw: RawParam<'w, Self>) -> Self::Item<'w> {
                $assemble
            }
        }
    )*};
}

params! {
    [D: QueryData, F: QueryFilter] Query<'_, D, F> => Query<'w, D, F>,
        from QueryState<D::Static, F>, |query| query.retype();
    [D: QueryData, F: QueryFilter] Lookup<'_, D, F> => Lookup<'w, D, F>,
        from LookupState<D::Fetch, F>, |borrow| Lookup::new(borrow);
    [At: Barrier] Commands<'_, At> => Commands<'w, At>,
        from CommandsSource<At>, |buffer| Commands(buffer, std::marker::PhantomData);
    [] Time => Time, from FromContext, |context| context.core.clock.time;
    [] Timeline => Timeline, from FromContext, |context| context.core.timeline;
    [] Simd => Simd, from FromContext, |context| context.core.simd;
    [] Jobs<'_> => Jobs<'w>, from FromContext, |context| Jobs(context);
    [] ThisSystem<'_> => ThisSystem<'w>, from FromContext, |context| ThisSystem(context);
    [] &mut Random => &'w mut Random, from RandomSource, |random| random;
    [T: Default + Send + 'static] Local<'_, T> => Local<'w, T>,
        from LocalSource<T>, |value| Local(value);
    [T: 'static] Res<'_, T> => Res<'w, T>, from Required<ResSource<T>>, |value| value;
    [T: 'static] ResMut<'_, T> => ResMut<'w, T>,
        from Required<ResMutSource<T>>, |value| value;
    [T: 'static] Option<Res<'_, T>> => Option<Res<'w, T>>,
        from ResSource<T>, |value| value;
    [T: 'static] Option<ResMut<'_, T>> => Option<ResMut<'w, T>>,
        from ResMutSource<T>, |value| value;
    [E: Event] EventReader<'_, E> => EventReader<'w, E>, from ReaderSource<E, false>, |reader| reader;
    [E: Event] RecentEvents<'_, E> => RecentEvents<'w, E>,
        from ReaderSource<E, true>, |reader| RecentEvents(reader);
    [E: Event] EventWriter<'_, E> => EventWriter<'w, E>, from WriterSource<E>, |writer| writer;
}

macro_rules! tuple_param {
    ($($part:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($part: SystemParam),*> SystemParam for ($($part,)*) {
            type Source = ($($part::Source,)*);
            type Item<'w> = ($($part::Item<'w>,)*);

            #[inline(always)]
            fn assemble<'w>(raw: RawParam<'w, Self>) -> Self::Item<'w> {
                ($($part::assemble(raw.$index),)*)
            }
        }
    };
}

dotwork_storage::for_each_tuple!(tuple_param);
