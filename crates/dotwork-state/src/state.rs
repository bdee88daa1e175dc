//! The resource that holds a state.

use dotwork_ecs::Data;

/// What can be the value of a state: any type that derives `Data`, `Clone` and `PartialEq`. It is
/// usually an enum, whose variants may have fields.
pub trait StateValue: Data + Clone + PartialEq + Send + Sync + 'static {}

impl<S: Data + Clone + PartialEq + Send + Sync + 'static> StateValue for S {}

/// The resource that [`add_state`](crate::States::add_state) inserts: the current value of `S`, and
/// the change that is waiting for the next frame.
///
/// ```
/// use dotwork::prelude::*;
/// use dotwork::state::{CurrentState, States};
///
/// #[derive(Data, Clone, PartialEq)]
/// struct Round(u32);
///
/// fn advance(mut round: ResMut<CurrentState<Round>>) {
///     let next = Round(round.current().0 + 1);
///     round.set(next);
/// }
///
/// let mut world = World::new();
/// world.add_state(Round(1)).add_system(advance);
/// (0..3).try_for_each(|_| world.update(0.01))?;
/// assert_eq!(world.state::<Round>().0, 3);
/// # Ok::<(), dotwork::ecs::UpdateError>(())
/// ```
#[derive(Data, Clone, Debug, PartialEq)]
#[dotwork(crate = dotwork_ecs)]
pub struct CurrentState<S> {
    current: S,
    previous: Option<S>,
    request: Option<StateRequest<S>>,
    pub(crate) phase: TransitionPhase<S>,
}

#[derive(Data, Clone, Debug, PartialEq)]
#[dotwork(crate = dotwork_ecs)]
enum StateRequest<S> {
    Change(S),
    Restart,
}

/// How far a transition has come. It is kept in the resource so that, after a panic or a restore,
/// the transition goes on from the next step and repeats none.
#[derive(Data, Clone, Debug, PartialEq)]
#[dotwork(crate = dotwork_ecs)]
pub(crate) enum TransitionPhase<S> {
    /// The first value has yet to be entered.
    Added,
    /// The current value is being left for this one.
    Leaving(S),
    Entering,
    Settled,
}

impl<S: StateValue> CurrentState<S> {
    pub(crate) fn new(first: S) -> Self {
        Self { current: first, previous: None, request: None, phase: TransitionPhase::Added }
    }

    /// The current value. The systems for leaving see the old one, and those for entering the new.
    pub fn current(&self) -> &S {
        &self.current
    }

    /// The value before the latest transition, if there has been one.
    pub fn previous(&self) -> Option<&S> {
        self.previous.as_ref()
    }

    /// The value that will be entered next, if a change is waiting or the current value is being left.
    pub fn next(&self) -> Option<&S> {
        match (&self.phase, &self.request) {
            (TransitionPhase::Leaving(next), _) => Some(next),
            (_, Some(StateRequest::Change(next))) if *next != self.current => Some(next),
            (_, Some(StateRequest::Restart)) => Some(&self.current),
            _ => None,
        }
    }

    /// Asks for a transition at the start of the next frame. The last request counts, and one for
    /// the value that is current by then does nothing.
    pub fn set(&mut self, next: S) {
        self.request = Some(StateRequest::Change(next));
    }

    /// Asks for the current value to be left and entered again, as when a level is retried.
    pub fn restart(&mut self) {
        self.request = Some(StateRequest::Restart);
    }

    pub(crate) fn has_work(&self) -> bool {
        self.request.is_some() || self.phase != TransitionPhase::Settled
    }

    /// Uses up the request of a settled state, and gives whether that begins a transition.
    pub(crate) fn begin_leaving(&mut self) -> bool {
        if self.phase != TransitionPhase::Settled {
            return false;
        }
        let next = self.next().cloned();
        self.request = None;
        next.map(|next| self.phase = TransitionPhase::Leaving(next)).is_some()
    }

    /// Makes current the value that is due to be entered, and gives whether there is one.
    pub(crate) fn begin_entering(&mut self) -> bool {
        match &self.phase {
            TransitionPhase::Added => {}
            TransitionPhase::Leaving(next) => {
                self.previous = Some(std::mem::replace(&mut self.current, next.clone()));
            }
            TransitionPhase::Entering | TransitionPhase::Settled => return false,
        }
        self.phase = TransitionPhase::Entering;
        true
    }

    pub(crate) fn is_leaving(&self) -> bool {
        matches!(self.phase, TransitionPhase::Leaving(_))
    }

    pub(crate) fn is_entering(&self) -> bool {
        matches!(self.phase, TransitionPhase::Entering)
    }
}
