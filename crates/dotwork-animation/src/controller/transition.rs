//! Changes of state. Unity's counterpart is `AnimatorStateTransition`.

use dotwork_macros::Data;

use super::TransitionCondition;

pub(crate) const DEFAULT_FADE: f32 = 0.25;

/// A change of state, to add to a [`Controller`](crate::Controller).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transition {
    /// The state that it leaves. With none, it leaves every state but `to`.
    pub from: Option<String>,
    /// The state that it enters.
    pub to: String,
    /// What must all hold: `grounded`, `!grounded`, or a comparison such as `speed >= 0.5`.
    pub conditions: Vec<String>,
    /// How much of the clip must have played first, where 1 is all of it. In a looping state, a
    /// value up to 1 is a moment that comes once in every cycle.
    pub exit_time: Option<f32>,
    /// The seconds that the cross-fade takes.
    pub duration: f32,
    /// Whether `duration` counts cycles of the state that it leaves, and not seconds.
    pub is_duration_in_cycles: bool,
    /// How much of the new state's clip is skipped, where 1 is all of it.
    pub offset: f32,
    /// Whether one with no `from` also leaves `to`, and so starts that state again.
    pub can_restart: bool,
    /// Which transitions may start during its cross-fade.
    pub interruption: Interruption,
    /// Whether only those that are tried before it may interrupt it.
    pub is_interruption_ordered: bool,
}

impl Transition {
    /// A quarter-second cross-fade between two states. With neither a condition nor an exit time
    /// it starts when the clip ends.
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self { from: Some(from.into()), ..Self::from_any(to) }
    }

    /// Like [`new`](Self::new), from whichever other state is playing. Such transitions are tried
    /// before a state's own.
    pub fn from_any(to: impl Into<String>) -> Self {
        Self {
            from: None,
            to: to.into(),
            conditions: Vec::new(),
            exit_time: None,
            duration: DEFAULT_FADE,
            is_duration_in_cycles: false,
            offset: 0.0,
            can_restart: false,
            interruption: Interruption::Never,
            is_interruption_ordered: true,
        }
    }

    /// Adds a condition.
    #[must_use]
    pub fn when(mut self, condition: impl Into<String>) -> Self {
        self.conditions.push(condition.into());
        self
    }

    /// Sets the exit time.
    #[must_use]
    pub fn with_exit_time(self, exit_time: f32) -> Self {
        Self { exit_time: Some(exit_time), ..self }
    }

    /// Sets the seconds that the cross-fade takes.
    #[must_use]
    pub fn with_duration(self, duration: f32) -> Self {
        Self { duration, ..self }
    }

    /// Sets which transitions may start during the cross-fade.
    #[must_use]
    pub fn with_interruption(self, interruption: Interruption) -> Self {
        Self { interruption, ..self }
    }
}

/// Which transitions may start while a [`Transition`] is still fading. Those that leave any state
/// are always tried first.
///
/// ```
/// use dotwork_animation::{Interruption, Transition};
///
/// // A jump can begin before the landing has faded into the run.
/// let land = Transition::new("Land", "Run").with_interruption(Interruption::Destination);
/// assert_eq!(land.interruption, Interruption::Destination);
/// ```
#[derive(Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(dotwork_authoring::Fields))]
#[non_exhaustive]
pub enum Interruption {
    /// None may.
    #[default]
    Never,
    /// Only those that leave any state.
    AnyState,
    /// Also those of the state that it leaves.
    Source,
    /// Also those of the state that it enters.
    Destination,
    /// Also those of both, with the source's first.
    SourceThenDestination,
    /// Also those of both, with the destination's first.
    DestinationThenSource,
}

/// A transition with its names resolved. The fields after `duration` are zero in older files.
#[derive(Data, Clone, Debug, PartialEq)]
pub(crate) struct ResolvedTransition {
    pub to: u32,
    pub conditions: Vec<TransitionCondition>,
    pub exit_time: Option<f32>,
    pub duration: f32,
    pub is_duration_in_cycles: bool,
    pub offset: f32,
    pub can_restart: bool,
    pub interruption: Interruption,
    pub is_interruption_ordered: bool,
}
