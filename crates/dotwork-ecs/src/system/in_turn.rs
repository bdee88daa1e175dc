//! Two parameters that conflict, and so are used one at a time.

#![allow(unsafe_code)]

use std::{fmt, mem};

use super::RawParam;
use super::binder::Binder;
use super::sources::{Source, Supply};
use crate::context::CallerContext;
use crate::simd_choice::SimdSource;
use crate::{BoxError, Simd, SystemParam};

/// A system parameter that holds two others which could not stand side by side, such as a query that
/// reads `Position` and one that writes it. The system takes one at a time, as often as it likes.
///
/// Jobs that are scheduled through them form a chain: each waits for the earlier ones that it
/// conflicts with, and the system itself waits for none. Either may be a tuple, or another `InTurn`.
///
/// ```
/// # extern crate self as dotwork; use dotwork_ecs::*;
/// #[derive(Component)]
/// struct Position(f32);
///
/// /// Moves each unit to where the next one was.
/// fn shuffle(mut units: InTurn<Query<&Position>, Query<&mut Position>>, mut old: ResMut<Vec<f32>>) {
///     units.first().with(per_row(&mut old)).schedule_parallel(|position, slot| slot.set(position.0));
///     units.second().with((RowIndex, &old)).schedule_parallel(|position, (row, old)| {
///         position.0 = old[(*row + 1) % old.len()];
///     });
/// }
/// # fn main() {
/// let mut world = World::new();
/// let units = world.spawn_batch([Position(1.0), Position(2.0), Position(3.0)]);
/// world.insert_resource(Vec::<f32>::new());
/// world.add_system(shuffle).update(0.1).unwrap();
/// assert_eq!(world.get::<Position>(units[2]).unwrap().0, 1.0);
/// # }
/// ```
pub struct InTurn<'w, A: SystemParam, B: SystemParam>(Turns<'w, A::Source, B::Source>);

impl<A: SystemParam, B: SystemParam> InTurn<'_, A, B> {
    /// The first parameter.
    pub fn first(&mut self) -> A::Item<'_> {
        // SAFETY: the result borrows `self`, so nothing of the other member exists beside it.
        A::assemble(unsafe { self.0.source.first.take_turn(self.0.supply) })
    }

    /// The second parameter.
    pub fn second(&mut self) -> B::Item<'_> {
        // SAFETY: as in `first`.
        B::assemble(unsafe { self.0.source.second.take_turn(self.0.supply) })
    }
}

impl<A: SystemParam, B: SystemParam> fmt::Debug for InTurn<'_, A, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InTurn").finish_non_exhaustive()
    }
}

impl<A: SystemParam, B: SystemParam> SystemParam for InTurn<'_, A, B> {
    type Source = InTurnSource<A::Source, B::Source>;
    type Item<'w> = InTurn<'w, A, B>;

    #[inline(always)]
    fn assemble<'w>(turns: RawParam<'w, Self>) -> Self::Item<'w> {
        InTurn(turns)
    }
}

impl<A: SystemParam, B: SystemParam> SimdSource for InTurn<'_, A, B> {
    #[inline(always)]
    fn simd_source(&self) -> Option<Simd> {
        Some(self.0.supply.context.core.simd)
    }
}

/// The source of [`InTurn`].
pub struct InTurnSource<A, B> {
    first: Member<A>,
    second: Member<B>,
}

/// The right to fetch either member of a source during `'w`, one at a time.
pub struct Turns<'w, A, B> {
    source: &'w mut InTurnSource<A, B>,
    supply: Supply<'w>,
}

struct Member<S> {
    source: S,
    /// Whether it has been fetched in this update and not finished since.
    is_unfinished: bool,
}

impl<S: Source> Member<S> {
    fn new(source: S) -> Self {
        Self { source, is_unfinished: false }
    }

    /// Each turn is a fetch of its own, so it sees the jobs that earlier turns scheduled.
    ///
    /// # Safety
    ///
    /// As for [`Source::fetch`], and the other member may have nothing on loan during `'a`.
    unsafe fn take_turn<'a>(&'a mut self, supply: Supply<'a>) -> S::Item<'a> {
        self.finish(supply.context);
        self.is_unfinished = true;
        // SAFETY: passed on to the caller.
        unsafe { self.source.fetch(supply) }.expect("it could be fetched when the system began")
    }

    /// Fails if the member lacks something, such as its resource, before the system has begun.
    ///
    /// # Safety
    ///
    /// As for [`take_turn`](Self::take_turn).
    unsafe fn check(&mut self, supply: Supply<'_>) -> Result<(), BoxError> {
        self.is_unfinished = false;
        // SAFETY: passed on to the caller.
        drop(unsafe { self.source.fetch(supply) }?);
        self.is_unfinished = true;
        Ok(())
    }

    fn finish(&mut self, context: CallerContext<'_>) {
        if mem::take(&mut self.is_unfinished) {
            self.source.finish(context);
        }
    }
}

// SAFETY: it declares what both members do, so no other parameter conflicts with either.
unsafe impl<A: Source, B: Source> Source for InTurnSource<A, B> {
    type Item<'w> = Turns<'w, A, B>;

    fn new(binder: &mut Binder<'_>) -> Self {
        let (first, second) = binder.in_turn(A::new, B::new);
        Self { first: Member::new(first), second: Member::new(second) }
    }

    fn rebind(&mut self, binder: &mut Binder<'_>) {
        let Self { first, second } = self;
        binder.in_turn(|binder| first.source.rebind(binder), |binder| second.source.rebind(binder));
    }

    unsafe fn fetch<'w>(&'w mut self, supply: Supply<'w>) -> Result<Self::Item<'w>, BoxError> {
        // SAFETY: passed on to the caller. What each check fetches is dropped at once.
        unsafe {
            self.first.check(supply)?;
            self.second.check(supply)?;
        }
        Ok(Turns { source: self, supply })
    }

    fn finish(&mut self, context: CallerContext<'_>) {
        self.first.finish(context);
        self.second.finish(context);
    }
}
