//! A state machine whose states play clips. Unity's counterpart is `AnimatorController`.

mod blend_tree;
mod condition;
mod event;
mod keys;
mod motion;
mod root_path;
mod state;
mod transition;
mod weights;

use dotwork_storage::Blob;

use crate::checked::checked_data;
use crate::error::{REBAKE, require};
use crate::{AnimationError, Skeleton};

pub use blend_tree::BlendTree;
pub(crate) use blend_tree::ClipWeight;
pub use condition::Parameter;
pub(crate) use condition::TransitionCondition;
pub use event::ClipEvent;
pub(crate) use keys::{ControllerKeys, ParameterDeclaration};
pub use motion::Motion;
pub(crate) use motion::SamplingScratch;
pub use root_path::{RootMotionOptions, Travel};
pub use state::State;
#[cfg(feature = "bake")]
pub(crate) use transition::DEFAULT_FADE;
pub(crate) use transition::ResolvedTransition;
pub use transition::{Interruption, Transition};

/// The most states, and the most parameters, in one controller. Both are searched by name.
const MAX_NAMES: usize = 1024;

/// The longest name of a number that a state reads, in bytes. Each blend that uses it has a copy.
const MAX_INPUT_NAME: usize = 256;

checked_data! {
    /// States, parameters and transitions for one skeleton. Share one as a `Blob<Controller>`;
    /// each [`AnimationPlayer`](crate::AnimationPlayer) has its own place in it.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Controller {
        skeleton: Blob<Skeleton>,
        parameters: Vec<(String, Parameter)>,
        states: Vec<State>,
        /// By state, the transitions that leave it.
        exits: Vec<Vec<ResolvedTransition>>,
        from_any: Vec<ResolvedTransition>,
        keys: keys::LazyKeys,
    }
}

impl Controller {
    /// A controller that has only the state it starts in.
    pub fn new(skeleton: &Blob<Skeleton>, start: State) -> Result<Self, AnimationError> {
        Self::with_parameters(skeleton, [], start)
    }

    /// Like [`new`](Self::new), with parameters, as a first state that blends by them needs.
    pub fn with_parameters<'a>(
        skeleton: &Blob<Skeleton>,
        first_values: impl IntoIterator<Item = (&'a str, Parameter)>,
        start: State,
    ) -> Result<Self, AnimationError> {
        let (parameters, states, exits, from_any, keys) = Default::default();
        let mut controller =
            Self { skeleton: skeleton.clone(), parameters, states, exits, from_any, keys };
        for (name, value) in first_values {
            controller.add_parameter(name, value)?;
        }
        controller.add_state(start).map(|()| controller)
    }

    /// Adds a parameter with its first value.
    pub fn add_parameter(&mut self, name: &str, value: Parameter) -> Result<(), AnimationError> {
        check_new_name("parameter", name, self.parameters().map(|(name, _)| name))?;
        require(
            !name.is_empty() && name.trim() == name && !name.contains(['<', '>', '=', '!']),
            || format!("a condition could not name the parameter `{name}`"),
            "use letters, digits and underscores",
        )?;
        require(
            !matches!(value, Parameter::Number(number) if !number.is_finite()),
            || format!("the parameter `{name}` is infinite or NaN"),
            "give a finite number",
        )?;
        self.parameters.push((name.to_owned(), value));
        self.keys = Default::default();
        Ok(())
    }

    /// Adds a state. The parameters that it uses must already be there.
    pub fn add_state(&mut self, mut state: State) -> Result<(), AnimationError> {
        check_new_name("state", &state.name, self.states.iter().map(|state| &*state.name))?;
        for input in state.inputs_mut() {
            input.index = self.number_index(&input.name)? as u32;
        }
        self.check_state(&state)?;
        self.states.push(state);
        self.keys = Default::default();
        self.exits.push(Vec::new());
        Ok(())
    }

    /// Adds a transition between states that are already there. Of those that could start, the
    /// one added first does.
    pub fn add_transition(&mut self, transition: &Transition) -> Result<(), AnimationError> {
        let Transition { from, to, conditions, exit_time, duration, offset, .. } = transition;
        require(
            exit_time.iter().chain([duration, offset]).all(|time| (0.0..=f32::MAX).contains(time)),
            || format!("the transition to `{to}` has a time that is negative or not finite"),
            "give zero or more",
        )?;
        let parsed = conditions.iter().map(|text| self.condition(text));
        let edge = ResolvedTransition {
            to: self.state_index(to)? as u32,
            conditions: parsed.collect::<Result<_, _>>()?,
            exit_time: exit_time.or(conditions.is_empty().then_some(1.0)),
            duration: *duration,
            is_duration_in_cycles: transition.is_duration_in_cycles,
            offset: *offset,
            can_restart: transition.can_restart,
            interruption: transition.interruption,
            is_interruption_ordered: transition.is_interruption_ordered,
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

    /// Whether any state takes [root motion](Motion::with_root_motion) out of its clips.
    pub fn has_root_motion(&self) -> bool {
        self.motions().any(Motion::has_root_motion)
    }

    pub(crate) fn motions(&self) -> impl Iterator<Item = &Motion> {
        self.states.iter().flat_map(State::motions)
    }

    /// The same controller for a skeleton with the same joints, with each motion passed through
    /// `change`.
    #[cfg(feature = "bake")]
    pub(crate) fn refitted(
        &self,
        skeleton: &Blob<Skeleton>,
        mut change: impl FnMut(&mut Motion) -> Result<(), AnimationError>,
    ) -> Result<Self, AnimationError> {
        let mut refitted = Self { skeleton: skeleton.clone(), ..self.clone() };
        refitted.states.iter_mut().flat_map(State::motions_mut).try_for_each(&mut change)?;
        refitted.check().map(|()| refitted)
    }

    /// The transitions that leave `state`, or with none those that leave any, in order of priority.
    pub(crate) fn edges(&self, state: Option<u32>) -> &[ResolvedTransition] {
        state.map_or(&self.from_any, |state| &self.exits[state as usize])
    }

    pub(crate) fn keys(&self) -> &ControllerKeys {
        self.keys.get(self.states.iter().map(|state| &*state.name), self.parameters())
    }

    pub(crate) fn number_index(&self, name: &str) -> Result<usize, AnimationError> {
        let index = self.parameter_index(name)?;
        let cause = || format!("a parameter's name is longer than {MAX_INPUT_NAME} bytes");
        require(name.len() <= MAX_INPUT_NAME, cause, "shorten it")?;
        let parameter = self.parameters[index].1;
        let cause = || format!("the parameter `{name}` is {}, not a number", parameter.kind());
        require(matches!(parameter, Parameter::Number(_)), cause, "blend and scale by numbers")?;
        Ok(index)
    }

    pub(crate) fn condition(&self, text: &str) -> Result<TransitionCondition, AnimationError> {
        TransitionCondition::parse(text, |name| {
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
        let cause = || format!("the speed or the offset of the state `{name}` is infinite or NaN");
        let is_finite = state.speed.is_finite() && state.cycle_offset.is_finite();
        require(is_finite, cause, "give a finite number")?;
        state.tree.iter().try_for_each(|tree| tree.check(name))?;
        require(
            state.motions().all(|motion| motion.fits(&self.skeleton)),
            || format!("the clip of the state `{name}` was made for another skeleton"),
            "retarget it to this one",
        )
    }

    fn check(&self) -> Result<(), AnimationError> {
        self.states.iter().try_for_each(|state| self.check_state(state))?;
        let is_sound = |edge: &ResolvedTransition| {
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
