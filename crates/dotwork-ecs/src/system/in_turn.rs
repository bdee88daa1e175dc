//! [`InTurn`]: two parameters that conflict, and so are used one at a time.
//!
//! The binder does not check the two against each other. The borrow checker keeps them apart
//! instead, because taking either one borrows the `InTurn` mutably.

#![allow(unsafe_code)]

use std::{fmt, mem};

use super::RawParam;
use super::binder::ParamBinder;
use super::param_state::ParamState;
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
/// use dotwork::ecs::{InTurn, RowIndex, per_row};
/// use dotwork::prelude::*;
///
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
///
/// let mut world = World::new();
/// let units = world.spawn_batch([Position(1.0), Position(2.0), Position(3.0)]);
/// world.insert_resource(Vec::<f32>::new());
/// world.add_system(shuffle).update(0.1).unwrap();
/// assert_eq!(world.get::<Position>(units[2]).unwrap().0, 1.0);
/// ```
pub struct InTurn<'w, A: SystemParam, B: SystemParam>(
    InTurnBorrow<'w, A::ParamState, B::ParamState>,
);

impl<A: SystemParam, B: SystemParam> InTurn<'_, A, B> {
    /// The first parameter.
    pub fn first(&mut self) -> A::Item<'_> {
        // SAFETY: the result borrows `self`, so nothing of the other member exists beside it.
        A::assemble(unsafe { self.0.state.first.take_turn(self.0.context) })
    }

    /// The second parameter.
    pub fn second(&mut self) -> B::Item<'_> {
        // SAFETY: as in `first`.
        B::assemble(unsafe { self.0.state.second.take_turn(self.0.context) })
    }
}

impl<A: SystemParam, B: SystemParam> fmt::Debug for InTurn<'_, A, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InTurn").finish_non_exhaustive()
    }
}

impl<A: SystemParam, B: SystemParam> SystemParam for InTurn<'_, A, B> {
    type ParamState = InTurnState<A::ParamState, B::ParamState>;
    type Item<'w> = InTurn<'w, A, B>;

    #[inline(always)]
    fn assemble<'w>(turns: RawParam<'w, Self>) -> Self::Item<'w> {
        InTurn(turns)
    }
}

impl<A: SystemParam, B: SystemParam> SimdSource for InTurn<'_, A, B> {
    #[inline(always)]
    fn simd_source(&self) -> Option<Simd> {
        Some(self.0.context.core.simd)
    }
}

/// The state of [`InTurn`].
pub struct InTurnState<A, B> {
    first: InTurnMember<A>,
    second: InTurnMember<B>,
}

/// The right to fetch either member during `'w`, one at a time.
pub struct InTurnBorrow<'w, A, B> {
    state: &'w mut InTurnState<A, B>,
    context: CallerContext<'w>,
}

struct InTurnMember<S> {
    state: S,
    /// Whether it has been fetched in this update and not finished since.
    is_unfinished: bool,
}

impl<S: ParamState> InTurnMember<S> {
    fn new(state: S) -> Self {
        Self { state, is_unfinished: false }
    }

    /// Fetches the member afresh, so that it waits for the jobs that earlier turns have scheduled.
    ///
    /// # Safety
    ///
    /// As for [`ParamState::fetch`], and nothing that the other member fetched may be alive during
    /// `'a`.
    unsafe fn take_turn<'a>(&'a mut self, context: CallerContext<'a>) -> S::Item<'a> {
        self.finish(context);
        self.is_unfinished = true;
        // SAFETY: passed on to the caller.
        unsafe { self.state.fetch(context) }.expect("it could be fetched when the system began")
    }

    /// Fetches the member once before the system begins, so that a missing resource is the system's
    /// error and not a panic in the middle of it.
    ///
    /// # Safety
    ///
    /// As for [`take_turn`](Self::take_turn).
    unsafe fn check(&mut self, context: CallerContext<'_>) -> Result<(), BoxError> {
        self.is_unfinished = false;
        // SAFETY: passed on to the caller.
        drop(unsafe { self.state.fetch(context) }?);
        self.is_unfinished = true;
        Ok(())
    }

    fn finish(&mut self, context: CallerContext<'_>) {
        if mem::take(&mut self.is_unfinished) {
            self.state.finish(context);
        }
    }
}

// SAFETY: it declares what both members do, so no other parameter conflicts with either.
unsafe impl<A: ParamState, B: ParamState> ParamState for InTurnState<A, B> {
    type Item<'w> = InTurnBorrow<'w, A, B>;

    fn new(binder: &mut ParamBinder<'_>) -> Self {
        let (first, second) = binder.in_turn(A::new, B::new);
        Self { first: InTurnMember::new(first), second: InTurnMember::new(second) }
    }

    fn rebind(&mut self, binder: &mut ParamBinder<'_>) {
        let Self { first, second } = self;
        binder.in_turn(|binder| first.state.rebind(binder), |binder| second.state.rebind(binder));
    }

    unsafe fn fetch<'w>(
        &'w mut self,
        context: CallerContext<'w>,
    ) -> Result<Self::Item<'w>, BoxError> {
        // SAFETY: passed on to the caller. What each check fetches is dropped at once.
        unsafe {
            self.first.check(context)?;
            self.second.check(context)?;
        }
        Ok(InTurnBorrow { state: self, context })
    }

    fn finish(&mut self, context: CallerContext<'_>) {
        self.first.finish(context);
        self.second.finish(context);
    }
}
