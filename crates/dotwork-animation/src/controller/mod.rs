//! A state machine whose states play clips. Unity's counterpart is `AnimatorController`.

mod condition;
mod motion;

use dotwork_macros::Data;
use dotwork_storage::Blob;

use crate::checked::checked_data;
use crate::error::{REBAKE, require};
use crate::{AnimationError, Skeleton};

pub(crate) use condition::Condition;
pub use condition::Parameter;
pub use motion::Motion;
pub(crate) use motion::Scratch;

/// The most states, and the most parameters, in one controller. Both are searched by name.
const MAX_NAMES: usize = 1024;

pub(crate) const DEFAULT_FADE: f32 = 0.25;

/// A state of a [`Controller`].
#[derive(Data, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// The name, unique in the controller.
    pub name: String,
    /// What it plays. With none, the skeleton rests.
    pub motion: Option<Motion>,
    /// The rate of play. Below zero the clip runs from its end to its start.
    pub speed: f32,
    /// Whether the clip starts again when it ends, or holds its last pose.
    pub looping: bool,
}

impl State {
    /// A state that loops `motion` at its own speed.
    pub fn new(name: impl Into<String>, motion: impl Into<Option<Motion>>) -> Self {
        Self { name: name.into(), motion: motion.into(), speed: 1.0, looping: true }
    }

    /// Plays the clip once.
    #[must_use]
    pub fn once(self) -> Self {
        Self { looping: false, ..self }
    }

    /// Sets the rate of play.
    #[must_use]
    pub fn with_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// The seconds of one cycle at a rate of one. A still pose counts as one second, so that a
    /// transition can wait for it.
    pub(crate) fn length(&self) -> f32 {
        let duration = self.motion.as_ref().map(|motion| motion.clip().duration());
        duration.filter(|duration| duration.is_normal()).unwrap_or(1.0)
    }
}

/// A change of state, to add to a [`Controller`].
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
}

/// A transition with its names resolved.
#[derive(Data, Clone, Debug, PartialEq)]
pub(crate) struct Edge {
    pub to: u32,
    pub conditions: Vec<Condition>,
    pub exit_time: Option<f32>,
    pub duration: f32,
}

checked_data! {
    /// States, parameters and transitions for one skeleton. Share one as a `Blob<Controller>`;
    /// each [`AnimationPlayer`](crate::AnimationPlayer) has its own place in it.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Controller {
        skeleton: Blob<Skeleton>,
        parameters: Vec<(String, Parameter)>,
        states: Vec<State>,
        /// By state, the transitions that leave it.
        exits: Vec<Vec<Edge>>,
        from_any: Vec<Edge>,
    }
}

impl Controller {
    /// A controller that has only the state it starts in.
    pub fn new(skeleton: &Blob<Skeleton>, start: State) -> Result<Self, AnimationError> {
        let (parameters, states, exits, from_any) = Default::default();
        let mut controller =
            Self { skeleton: skeleton.clone(), parameters, states, exits, from_any };
        controller.add_state(start).map(|()| controller)
    }

    /// Adds a parameter with its first value.
    pub fn add_parameter(&mut self, name: &str, value: Parameter) -> Result<(), AnimationError> {
        check_new_name("parameter", name, self.parameters().map(|(name, _)| name))?;
        let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | ' ');
        require(
            !name.is_empty() && name.trim() == name && name.chars().all(is_word),
            || format!("a condition could not name the parameter `{name}`"),
            "use letters, digits and underscores",
        )?;
        require(
            !matches!(value, Parameter::Number(number) if !number.is_finite()),
            || format!("the parameter `{name}` is infinite or NaN"),
            "give a finite number",
        )?;
        self.parameters.push((name.to_owned(), value));
        Ok(())
    }

    /// Adds a state.
    pub fn add_state(&mut self, state: State) -> Result<(), AnimationError> {
        check_new_name("state", &state.name, self.states.iter().map(|state| &*state.name))?;
        self.check_state(&state)?;
        self.states.push(state);
        self.exits.push(Vec::new());
        Ok(())
    }

    /// Adds a transition between states that are already there. Of those that could start, the
    /// one added first does.
    pub fn add_transition(&mut self, transition: &Transition) -> Result<(), AnimationError> {
        let Transition { from, to, conditions, exit_time, duration } = transition;
        require(
            exit_time.iter().chain([duration]).all(|time| (0.0..=f32::MAX).contains(time)),
            || format!("the transition to `{to}` has a time that is negative or not finite"),
            "give zero or more",
        )?;
        let parsed = conditions.iter().map(|text| self.condition(text));
        let edge = Edge {
            to: self.state_index(to)? as u32,
            conditions: parsed.collect::<Result<_, _>>()?,
            exit_time: exit_time.or(conditions.is_empty().then_some(1.0)),
            duration: *duration,
        };
        match from.as_ref().map(|from| self.state_index(from)).transpose()? {
            Some(from) => self.exits[from].push(edge),
            None => self.from_any.push(edge),
        }
        Ok(())
    }

    /// The skeleton that it animates.
    pub fn skeleton(&self) -> &Blob<Skeleton> {
        &self.skeleton
    }

    /// The states, with the one it starts in first.
    pub fn states(&self) -> &[State] {
        &self.states
    }

    /// Each parameter's name and first value.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = (&str, Parameter)> + Clone {
        self.parameters.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// The transitions that can leave `state`, in order of priority.
    pub(crate) fn edges(&self, state: u32) -> impl Iterator<Item = &Edge> {
        self.from_any.iter().filter(move |edge| edge.to != state).chain(&self.exits[state as usize])
    }

    pub(crate) fn condition(&self, text: &str) -> Result<Condition, AnimationError> {
        Condition::parse(text, |name| {
            self.parameter_index(name).map(|at| (at, self.parameters[at].1))
        })
    }

    pub(crate) fn state_index(&self, name: &str) -> Result<usize, AnimationError> {
        index_of("state", name, self.states.iter().map(|state| &*state.name))
    }

    pub(crate) fn parameter_index(&self, name: &str) -> Result<usize, AnimationError> {
        index_of("parameter", name, self.parameters().map(|(name, _)| name))
    }

    fn check_state(&self, state: &State) -> Result<(), AnimationError> {
        let name = &state.name;
        let cause = || format!("the speed of the state `{name}` is infinite or NaN");
        require(state.speed.is_finite(), cause, "give a finite number")?;
        require(
            state.motion.as_ref().is_none_or(|motion| motion.fits(&self.skeleton)),
            || format!("the clip of the state `{name}` was made for another skeleton"),
            "retarget it to this one",
        )
    }

    fn check(&self) -> Result<(), AnimationError> {
        self.states.iter().try_for_each(|state| self.check_state(state))?;
        let is_sound = |edge: &Edge| {
            let mut parameters = edge.conditions.iter().map(|it| it.parameter as usize);
            (edge.to as usize) < self.states.len()
                && parameters.all(|it| it < self.parameters.len())
        };
        let fits = !self.states.is_empty()
            && self.exits.len() == self.states.len()
            && self.exits.iter().flatten().chain(&self.from_any).all(is_sound);
        require(fits, || "a controller's transitions do not fit its states".to_owned(), REBAKE)
    }
}

fn index_of<'a>(
    what: &str,
    name: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize, AnimationError> {
    names.clone().position(|known| known == name).ok_or_else(|| {
        let known = crate::error::list(names);
        let cause = format!("the controller has no {what} `{name}` (it has {known})");
        AnimationError::new(cause, "check the spelling, or add it")
    })
}

fn check_new_name<'a>(
    what: &str,
    name: &str,
    mut names: impl ExactSizeIterator<Item = &'a str>,
) -> Result<(), AnimationError> {
    let cause = || format!("the controller has more than the limit of {MAX_NAMES} {what}s");
    require(names.len() < MAX_NAMES, cause, "split it")?;
    let cause = || format!("the controller has two {what}s called `{name}`");
    require(names.all(|known| known != name), cause, "rename one")
}
