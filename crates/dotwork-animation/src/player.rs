//! One entity's place in its controller. Unity's counterpart is the running side of `Animator`.

use dotwork_macros::{Component, Data};
use dotwork_storage::Blob;

use crate::controller::{Edge, Scratch};
use crate::error::require;
use crate::{AnimationError, Controller, JointPose, Parameter, State};

/// A state that is playing.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
struct Playing {
    state: u32,
    /// How many times over its clip has played. Double precision keeps it smooth for years.
    cycles: f64,
}

#[derive(Data, Clone, Copy, Debug, PartialEq)]
struct Fade {
    from: Playing,
    elapsed: f32,
    duration: f32,
}

/// Plays a [`Controller`].
///
/// The animation systems advance every enabled player and write its pose. Set its parameters from
/// your own systems, or drive one by hand with [`advance`](Self::advance) and [`pose`](Self::pose).
#[derive(Component, Clone, Debug, PartialEq)]
#[component(enableable)]
pub struct AnimationPlayer {
    controller: Blob<Controller>,
    parameters: Vec<Parameter>,
    current: Playing,
    fade: Option<Fade>,
    /// The rate at which time passes for it. Zero, or anything below, pauses it.
    pub speed: f32,
}

impl AnimationPlayer {
    /// A player at the start of the controller's first state.
    pub fn new(controller: Blob<Controller>) -> Self {
        let parameters = controller.parameters().map(|(_, value)| value).collect();
        let current = Playing { state: 0, cycles: 0.0 };
        Self { controller, parameters, current, fade: None, speed: 1.0 }
    }

    /// The controller.
    pub fn controller(&self) -> &Blob<Controller> {
        &self.controller
    }

    /// The state that is playing, or fading in.
    pub fn state(&self) -> &State {
        self.state_of(self.current)
    }

    /// How much of that state's clip has played: 0.5 halfway, 2 at the end of its second cycle.
    pub fn progress(&self) -> f32 {
        self.current.cycles as f32
    }

    /// During a cross-fade, the state that is fading out and the weight that it still has.
    pub fn fading(&self) -> Option<(&State, f32)> {
        self.fade.map(|fade| (self.state_of(fade.from), 1.0 - fade.elapsed / fade.duration))
    }

    /// The value of a parameter.
    pub fn parameter(&self, name: &str) -> Option<Parameter> {
        let mut declared = self.controller.parameters().enumerate();
        let (index, (_, first)) = declared.find(|(_, (known, _))| *known == name)?;
        Some(self.parameters.get(index).copied().unwrap_or(first))
    }

    /// Sets a parameter, which must have the type of `value`.
    pub fn set(&mut self, name: &str, value: Parameter) -> Result<(), AnimationError> {
        self.fit_controller();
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
    /// `seconds`. If another is under way, the state with more weight is the one that fades out.
    pub fn cross_fade(&mut self, state: &str, seconds: f32) -> Result<(), AnimationError> {
        self.enter(self.controller.state_index(state)? as u32, seconds);
        Ok(())
    }

    /// Lets `seconds` pass, then takes the first transition that is due. None starts during a
    /// cross-fade.
    pub fn advance(&mut self, seconds: f32) {
        self.fit_controller();
        let seconds = Some(seconds * self.speed).filter(|it| *it > 0.0 && it.is_finite());
        let seconds = seconds.unwrap_or(0.0);
        let before = self.current.cycles;
        self.current = self.later(self.current, seconds);
        self.fade = self.fade.and_then(|fade| {
            let (from, elapsed) = (self.later(fade.from, seconds), fade.elapsed + seconds);
            (elapsed < fade.duration).then_some(Fade { from, elapsed, ..fade })
        });
        if self.fade.is_some() {
            return;
        }
        let due = self.controller.edges(self.current.state).find(|edge| self.is_due(edge, before));
        let Some(edge) = due else { return };
        for condition in &edge.conditions {
            if let Parameter::Trigger(set) = &mut self.parameters[condition.parameter as usize] {
                *set = false;
            }
        }
        self.enter(edge.to, edge.duration);
    }

    /// The pose of the controller's skeleton at this moment.
    pub fn pose(&self) -> Vec<JointPose> {
        let mut pose = self.controller.skeleton().rest_pose();
        self.write_pose(&mut pose, &mut Default::default());
        pose
    }

    /// `pose` has an element for each joint.
    pub(crate) fn write_pose(
        &self,
        pose: &mut [JointPose],
        scratch: &mut (Scratch, Vec<JointPose>),
    ) {
        let (scratch, old_pose) = scratch;
        self.sample(self.current, pose, scratch);
        if let Some(fade) = self.fade {
            old_pose.resize(pose.len(), JointPose::IDENTITY);
            self.sample(fade.from, old_pose, scratch);
            for (new, old) in pose.iter_mut().zip(old_pose).filter(|(new, old)| new != old) {
                *new = old.blend(new, fade.elapsed / fade.duration);
            }
        }
    }

    fn sample(&self, playing: Playing, pose: &mut [JointPose], scratch: &mut Scratch) {
        let (state, skeleton) = (self.state_of(playing), self.controller.skeleton());
        let Some(motion) = &state.motion else { return skeleton.write_rest_pose(pose) };
        let phase = if state.looping { playing.cycles.fract() } else { playing.cycles.min(1.0) };
        let phase = if state.speed < 0.0 { 1.0 - phase } else { phase };
        motion.sample(
            (phase * f64::from(motion.clip().duration())) as f32,
            skeleton,
            pose,
            scratch,
        );
    }

    /// Live baking can replace the controller and leave the other fields as they were. A state
    /// that is gone becomes the first.
    fn state_of(&self, playing: Playing) -> &State {
        let states = self.controller.states();
        states.get(playing.state as usize).unwrap_or(&states[0])
    }

    fn fit_controller(&mut self) {
        if self.current.state as usize >= self.controller.states().len() {
            self.current.state = 0;
        }
        let declared = self.controller.parameters().map(|(_, value)| value);
        if !declared.clone().map(Parameter::kind).eq(self.parameters.iter().map(|it| it.kind())) {
            self.parameters = declared.collect();
        }
    }

    fn later(&self, playing: Playing, seconds: f32) -> Playing {
        let state = self.state_of(playing);
        let played = f64::from(seconds) * f64::from(state.speed.abs()) / f64::from(state.length());
        Playing { cycles: playing.cycles + played, ..playing }
    }

    fn is_due(&self, edge: &Edge, cycles_before: f64) -> bool {
        let has_come = |exit: f64| {
            let cycles = self.current.cycles;
            let is_passed_anew = (cycles - exit).floor() > (cycles_before - exit).floor();
            // With nothing else to wait for, a moment missed during a fade need not come again.
            let recurs = self.state().looping && exit <= 1.0 && !edge.conditions.is_empty();
            cycles >= exit && (is_passed_anew || !recurs)
        };
        edge.exit_time.map(f64::from).is_none_or(has_come)
            && edge.conditions.iter().all(|condition| condition.holds(&self.parameters))
    }

    fn enter(&mut self, state: u32, duration: f32) {
        let is_young = |fade: &Fade| fade.elapsed < fade.duration / 2.0;
        let from = self.fade.filter(is_young).map_or(self.current, |fade| fade.from);
        self.fade = (duration > 0.0).then_some(Fade { from, elapsed: 0.0, duration });
        self.current = Playing { state, cycles: 0.0 };
    }
}
