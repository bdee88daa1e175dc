//! System parameters as users write them.
//!
//! A parameter has two halves. Its [`ParamState`] borrows from the world, which needs `unsafe`.
//! [`SystemParam`], the half in this module, only wraps or rearranges what the state has fetched.
//! So the trait is safe to implement, and its derive writes no `unsafe`.

use std::fmt;
use std::ops::{Deref, DerefMut};

use dotwork_jobs::Simd;
use dotwork_storage::Tick;

use super::param_state::{
    CommandsState, ContextParamState, LocalState, ParamState, RandomParamState,
};
use super::resource_state::{
    EventReaderState, EventWriterState, RequiredResource, ResMutState, ResState,
};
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
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Poison(f32);
///
/// #[derive(SystemParam)]
/// struct Poisons<'w> { time: Time, doses: Query<'w, &'static mut Poison> }
///
/// fn wear_off(mut poisons: Poisons) {
///     poisons.doses.for_each(|dose| dose.0 -= poisons.time.delta());
/// }
///
/// let mut world = World::new();
/// let victim = world.spawn(Poison(1.0));
/// world.add_system(wear_off).update(0.25).unwrap();
/// assert_eq!(world.get::<Poison>(victim).unwrap().0, 0.75);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a system",
    label = "not a system parameter",
    note = "components come through `Query<..>` or `Lookup<..>`, and resources through `Res<..>`"
)]
pub trait SystemParam {
    #[doc(hidden)]
    type ParamState: ParamState;

    /// The parameter itself, borrowed for `'w`.
    type Item<'w>;

    #[doc(hidden)]
    fn assemble<'w>(raw: RawParam<'w, Self>) -> Self::Item<'w>;
}

#[doc(hidden)]
pub type RawParam<'w, P> = <<P as SystemParam>::ParamState as ParamState>::Item<'w>;

/// A system parameter that keeps a value from one update to the next. It starts as the default, and
/// saves and snapshots leave it out.
///
/// ```
/// use dotwork::prelude::*;
///
/// fn spawn_every_third_frame(mut waited: Local<u32>, mut commands: Commands) {
///     *waited += 1;
///     if *waited == 3 {
///         *waited = 0;
///         commands.spawn(());
///     }
/// }
///
/// let mut world = World::new();
/// world.add_system(spawn_every_third_frame);
/// (0..7).for_each(|_| world.update(0.1).unwrap());
/// assert_eq!(world.entity_count(), 2);
/// ```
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
///
/// ```
/// use dotwork::prelude::*;
///
/// fn spawn_player_once(this: ThisSystem, mut commands: Commands) {
///     commands.spawn(());
///     this.disable();
/// }
///
/// let mut world = World::new();
/// world.add_system(spawn_player_once);
/// (0..3).for_each(|_| world.update(0.1).unwrap());
/// assert_eq!(world.entity_count(), 1);
/// ```
pub struct ThisSystem<'w>(pub(super) CallerContext<'w>);

impl fmt::Debug for ThisSystem<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ThisSystem").field(&self.name()).finish()
    }
}

impl ThisSystem<'_> {
    /// The system's name.
    pub fn name(&self) -> &str {
        &self.0.caller.name
    }

    /// The tick at which the system last ran. Its change filters pass what is newer.
    pub fn last_run(&self) -> Tick {
        self.0.caller.last_run
    }

    /// A tick just before this update. Given to [`Query::since`] later, it passes every change made
    /// from this update on, and perhaps a few from just before it.
    pub fn start(&self) -> Tick {
        Tick::from_bits(self.0.core.store().now().to_bits() - 1)
    }

    /// Stops the system's updates after this one, until
    /// [`World::set_system_enabled`](crate::World::set_system_enabled) resumes them.
    pub fn disable(&self) {
        self.0.caller.enabled.set(false);
    }
}

// Each entry gives a parameter, the same with the lifetime `'w`, its state, and how to make the
// parameter from what the state fetches.
macro_rules! params {
    ($([$($generics:tt)*] $param:ty => $item:ty, from $state:ty, |$raw:ident| $assemble:expr;)*) => {$(
        impl<$($generics)*> SystemParam for $param {
            type ParamState = $state;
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
        from CommandsState<At>, |buffer| Commands(buffer, std::marker::PhantomData);
    [] Time => Time, from ContextParamState, |context| context.core.clock.time;
    [] Timeline => Timeline, from ContextParamState, |context| context.core.timeline;
    [] Simd => Simd, from ContextParamState, |context| context.core.simd;
    [] Jobs<'_> => Jobs<'w>, from ContextParamState, |context| Jobs(context);
    [] ThisSystem<'_> => ThisSystem<'w>, from ContextParamState, |context| ThisSystem(context);
    [] &mut Random => &'w mut Random, from RandomParamState, |random| random;
    [T: Default + Send + 'static] Local<'_, T> => Local<'w, T>,
        from LocalState<T>, |value| Local(value);
    [T: 'static] Res<'_, T> => Res<'w, T>, from RequiredResource<ResState<T>>, |value| value;
    [T: 'static] ResMut<'_, T> => ResMut<'w, T>,
        from RequiredResource<ResMutState<T>>, |value| value;
    [T: 'static] Option<Res<'_, T>> => Option<Res<'w, T>>,
        from ResState<T>, |value| value;
    [T: 'static] Option<ResMut<'_, T>> => Option<ResMut<'w, T>>,
        from ResMutState<T>, |value| value;
    [E: Event] EventReader<'_, E> => EventReader<'w, E>, from EventReaderState<E, false>, |reader| reader;
    [E: Event] RecentEvents<'_, E> => RecentEvents<'w, E>,
        from EventReaderState<E, true>, |reader| RecentEvents(reader);
    [E: Event] EventWriter<'_, E> => EventWriter<'w, E>, from EventWriterState<E>, |writer| writer;
}

macro_rules! tuple_param {
    ($($part:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($part: SystemParam),*> SystemParam for ($($part,)*) {
            type ParamState = ($($part::ParamState,)*);
            type Item<'w> = ($($part::Item<'w>,)*);

            #[inline(always)]
            fn assemble<'w>(raw: RawParam<'w, Self>) -> Self::Item<'w> {
                ($($part::assemble(raw.$index),)*)
            }
        }
    };
}

dotwork_storage::for_each_tuple!(tuple_param);
