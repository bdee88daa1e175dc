//! One entity's place in its controller. Unity's counterpart is the running side of `Animator`.
//!
//! | Module | Job |
//! |---|---|
//! | `playback` | The states that are playing, and their weights in a cross-fade |
//! | `advance` | Lets time pass: transitions, events and root motion |
//! | `posing` | Samples and mixes the clips |

mod advance;
mod playback;
mod posing;

use std::borrow::Cow;

use dotwork_macros::Component;
use dotwork_storage::Blob;

use self::advance::PlayerUpdate;
use self::playback::{Fade, PlayingState};
use crate::controller::{ClipWeight, ParameterDeclaration};
use crate::error::require;
use crate::{AnimationError, ClipEvent, Controller, JointPose, Parameter, State, Travel};

pub(crate) use posing::PoseScratch;

/// Plays a [`Controller`].
///
/// The animation systems advance every enabled player and write its pose. Set its parameters from
/// your own systems, or drive one by hand with [`advance`](Self::advance) and [`pose`](Self::pose).
///
/// If its controller is replaced, as by a live edit, it finds its states and parameters again by
/// name. A state that is gone becomes the first.
#[derive(Component, Clone, Debug, PartialEq)]
#[component(enableable)]
pub struct AnimationPlayer {
    controller: Blob<Controller>,
    /// These two are empty until they are first needed. A baked player is then the same for every
    /// version of its controller, so a live patch leaves the running values alone.
    parameters: Vec<Parameter>,
    declarations: Vec<ParameterDeclaration>,
    current: PlayingState,
    fade: Option<Fade>,
    /// The rate at which time passes for it. Zero, or anything below, pauses it.
    pub speed: f32,
    /// Whether it is posed even while it is [`Unseen`](crate::Unseen). Set this if a system of the
    /// simulation reads its joints.
    pub always_posed: bool,
}

impl AnimationPlayer {
    /// A player at the start of the controller's first state.
    pub fn new(controller: Blob<Controller>) -> Self {
        Self {
            controller,
            parameters: Vec::new(),
            declarations: Vec::new(),
            current: PlayingState::FIRST,
            fade: None,
            speed: 1.0,
            always_posed: false,
        }
    }

    /// The controller.
    pub fn controller(&self) -> &Blob<Controller> {
        &self.controller
    }

    /// Goes on with another controller, from the states and parameters that have the same names.
    pub fn set_controller(&mut self, controller: Blob<Controller>) {
        self.fit_parameters();
        self.fit_states();
        self.controller = controller;
    }

    /// The state that is playing, or fading in.
    pub fn state(&self) -> &State {
        self.current.state_in(&self.controller)
    }

    /// How much of that state's clip has played: 0.5 halfway, 2 at the end of its second cycle.
    pub fn progress(&self) -> f32 {
        self.current.fitted(&self.controller).cycles as f32
    }

    /// During a cross-fade, the state that is fading out and the weight that it still has. If the
    /// fade interrupted others, it is the one with the most weight.
    pub fn fading(&self) -> Option<(&State, f32)> {
        let outgoing = self.fade.as_ref()?.outgoing();
        let (playing, weight) = outgoing.max_by(|(_, a), (_, b)| a.total_cmp(b))?;
        Some((playing.state_in(&self.controller), weight))
    }

    /// The value of a parameter.
    pub fn parameter(&self, name: &str) -> Option<Parameter> {
        let index = self.controller.parameters().position(|(known, _)| known == name)?;
        Some(self.fitted_parameters()[index])
    }

    /// Sets a parameter, which must have the type of `value`.
    pub fn set(&mut self, name: &str, value: Parameter) -> Result<(), AnimationError> {
        self.fit_parameters();
        let parameter = &mut self.parameters[self.controller.parameter_index(name)?];
        let (kind, given) = (parameter.kind(), value.kind());
        let cause = || format!("the parameter `{name}` is {kind}, not {given}");
        require(kind == given, cause, "set it as what it is")?;
        *parameter = value;
        Ok(())
    }

    /// Sets a number.
    pub fn set_number(&mut self, name: &str, value: f32) -> Result<(), AnimationError> {
        self.set(name, Parameter::Number(value))
    }

    /// Sets a boolean.
    pub fn set_bool(&mut self, name: &str, value: bool) -> Result<(), AnimationError> {
        self.set(name, Parameter::Bool(value))
    }

    /// Sets a trigger, which stays set until a transition uses it.
    pub fn trigger(&mut self, name: &str) -> Result<(), AnimationError> {
        self.set(name, Parameter::Trigger(true))
    }

    /// Enters a state from its start, whatever the transitions say, with a cross-fade of
    /// `seconds`. If another is under way, the mix of that moment is what fades out.
    pub fn cross_fade(&mut self, state: &str, seconds: f32) -> Result<(), AnimationError> {
        let next = PlayingState::start(&self.controller, self.controller.state_index(state)?, 0.0);
        self.fit_states();
        playback::enter(&mut self.current, &mut self.fade, next, seconds, None);
        Ok(())
    }

    /// Lets `seconds` pass, and takes the transitions that are due. One with an exit time starts
    /// at exactly that time, and any other at the end of the step.
    pub fn advance(&mut self, seconds: f32) {
        self.advance_with(seconds, |_, _| {});
    }

    /// Like [`advance`](Self::advance), and gives the root motion of that time. `on_event` is
    /// called for each event that play passes, with the weight of its clip in the pose.
    pub fn advance_with(
        &mut self,
        seconds: f32,
        mut on_event: impl FnMut(&ClipEvent, f32),
    ) -> Travel {
        self.advance_reusing(seconds, &mut Vec::new(), &mut on_event)
    }

    /// `shares` is memory to work in.
    pub(crate) fn advance_reusing(
        &mut self,
        seconds: f32,
        shares: &mut Vec<ClipWeight>,
        on_event: &mut dyn FnMut(&ClipEvent, f32),
    ) -> Travel {
        self.fit_parameters();
        self.fit_states();
        let seconds = Some(seconds * self.speed).filter(|it| *it > 0.0 && it.is_finite());
        let Self { controller, parameters, current, fade, .. } = self;
        PlayerUpdate {
            controller,
            parameters,
            current,
            fade,
            shares,
            on_event,
            travel: Travel::NONE,
        }
        .run(seconds.map_or(0.0, f64::from))
    }

    /// The pose of the controller's skeleton at this moment.
    pub fn pose(&self) -> Vec<JointPose> {
        let mut pose = self.controller.skeleton().rest_pose();
        self.write_pose(&mut pose, &mut PoseScratch::default());
        pose
    }

    /// `pose` has an element for each joint.
    pub(crate) fn write_pose(&self, pose: &mut [JointPose], scratch: &mut PoseScratch) {
        let weight = self.fade.as_ref().map_or(1.0, Fade::incoming_weight);
        let playing = self.fade.iter().flat_map(Fade::outgoing).chain([(self.current, weight)]);
        posing::write(&self.controller, &self.fitted_parameters(), playing, pose, scratch);
    }

    fn fit_states(&mut self) {
        let outgoing = self.fade.iter_mut().flat_map(Fade::outgoing_mut);
        for playing in outgoing.map(|(playing, _)| playing).chain([&mut self.current]) {
            *playing = playing.fitted(&self.controller);
        }
    }

    fn fit_parameters(&mut self) {
        if let Cow::Owned(parameters) = self.fitted_parameters() {
            self.parameters = parameters;
            self.declarations.clone_from(&self.controller.keys().parameters);
        }
    }

    /// A value for each parameter of the controller as it is now.
    fn fitted_parameters(&self) -> Cow<'_, [Parameter]> {
        let declared = &self.controller.keys().parameters;
        if self.declarations == *declared && self.parameters.len() == declared.len() {
            return Cow::Borrowed(&self.parameters);
        }
        // A save of release 0.1.0 has values and no declarations.
        let former = if self.declarations.is_empty() { declared } else { &self.declarations };
        let value_of = |new: &ParameterDeclaration| {
            let known = former.iter().zip(&self.parameters).find(|(old, _)| old.key == new.key);
            // A value that the game has left as it was declared follows the declaration.
            let set = known.filter(|(old, value)| old.first_value != **value).map(|(_, it)| *it);
            set.filter(|value| value.kind() == new.first_value.kind()).unwrap_or(new.first_value)
        };
        declared.iter().map(value_of).collect()
    }
}
