//! What a state plays, and where its clips are after a number of cycles.

use dotwork_macros::Data;

use super::condition::ParameterInput;
use super::{BlendTree, ClipEvent, ClipWeight, Motion, Parameter, SamplingScratch, Travel, event};
use crate::{JointPose, Skeleton};

/// A state of a [`Controller`](crate::Controller).
#[derive(Data, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// The name, unique in the controller.
    pub name: String,
    /// What it plays. With neither this nor a `tree`, the skeleton rests.
    pub motion: Option<Motion>,
    /// The rate of play. Below zero the clip runs from its end to its start.
    pub speed: f32,
    /// Whether the clip starts again when it ends, or holds its last pose.
    pub looping: bool,
    /// A mix of clips, which it plays in place of `motion`.
    pub tree: Option<BlendTree>,
    /// The fraction of its cycle by which a looping clip is ahead.
    pub cycle_offset: f32,
    speed_input: Option<ParameterInput>,
}

impl State {
    /// A state that loops `motion` at its own speed.
    pub fn new(name: impl Into<String>, motion: impl Into<Option<Motion>>) -> Self {
        Self {
            name: name.into(),
            motion: motion.into(),
            speed: 1.0,
            looping: true,
            tree: None,
            cycle_offset: 0.0,
            speed_input: None,
        }
    }

    /// A state that loops the clips of `tree`.
    pub fn blending(name: impl Into<String>, tree: BlendTree) -> Self {
        Self { tree: Some(tree), ..Self::new(name, None) }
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

    /// Has the rate of play multiplied by the number `parameter`. While that is below zero, play
    /// goes back the way that it came.
    #[must_use]
    pub fn with_speed_parameter(self, parameter: &str) -> Self {
        Self { speed_input: Some(ParameterInput::new(parameter)), ..self }
    }

    pub(super) fn motions(&self) -> impl Iterator<Item = &Motion> {
        self.motion.iter().chain(self.tree.iter().flat_map(BlendTree::motions))
    }

    #[cfg(feature = "bake")]
    pub(super) fn motions_mut(&mut self) -> impl Iterator<Item = &mut Motion> {
        self.motion.iter_mut().chain(self.tree.iter_mut().flat_map(BlendTree::motions_mut))
    }

    pub(super) fn inputs_mut(&mut self) -> impl Iterator<Item = &mut ParameterInput> {
        self.speed_input.iter_mut().chain(self.tree.iter_mut().flat_map(BlendTree::inputs_mut))
    }

    /// Replaces `shares` with the clips that play for these `parameters`. Their weights add up to one.
    pub(crate) fn mix(&self, parameters: &[Parameter], shares: &mut Vec<ClipWeight>) {
        let whole = ClipWeight { node: 0, weight: 1.0 };
        shares.clear();
        match &self.tree {
            Some(tree) => tree.divide(whole, parameters, shares),
            None => shares.push(whole),
        }
    }

    /// The seconds of one cycle of a mix, at a rate of one.
    pub(crate) fn length(&self, shares: &[ClipWeight]) -> f64 {
        let part = |&share: &ClipWeight| {
            let clip = self.clip(share);
            let length = clip.motion.map_or(1.0, Motion::length);
            f64::from(share.weight) * f64::from(length) / f64::from(clip.speed.abs())
        };
        shares.iter().map(part).sum()
    }

    /// What time is multiplied by. The sign of `speed` is not in it: that turns the clips round.
    pub(crate) fn rate(&self, parameters: &[Parameter]) -> f64 {
        let factor = self.speed_input.as_ref().map_or(1.0, |input| input.read(parameters));
        f64::from(self.speed.abs()) * f64::from(factor)
    }

    pub(crate) fn clip(&self, share: ClipWeight) -> PlayingClip<'_> {
        let (motion, speed, offset) = match &self.tree {
            Some(tree) => tree.clip(share.node),
            None => (self.motion.as_ref(), 1.0, 0.0),
        };
        let is_looping = self.looping && !motion.is_some_and(Motion::plays_once);
        let offset = f64::from(self.cycle_offset) + f64::from(offset);
        PlayingClip {
            motion,
            speed,
            is_looping,
            is_reversed: (self.speed < 0.0) != (speed < 0.0),
            offset: if is_looping { offset } else { 0.0 },
        }
    }
}

/// One clip of a state, with how the state's cycles map to its own.
#[derive(Clone, Copy)]
pub(crate) struct PlayingClip<'a> {
    motion: Option<&'a Motion>,
    speed: f32,
    is_looping: bool,
    is_reversed: bool,
    offset: f64,
}

impl<'a> PlayingClip<'a> {
    fn directed(&self, position: f64) -> f64 {
        if self.is_reversed { 1.0 - position } else { position }
    }

    pub fn sample(
        &self,
        cycles: f64,
        skeleton: &Skeleton,
        pose: &mut [JointPose],
        scratch: &mut SamplingScratch,
    ) {
        let Some(motion) = self.motion else { return skeleton.write_rest_pose(pose) };
        let cycles = cycles + self.offset;
        let phase = if self.is_looping { cycles - cycles.floor() } else { cycles.clamp(0.0, 1.0) };
        motion.sample(self.directed(phase), skeleton, pose, scratch);
    }

    /// How the body travels while the state goes from one count of cycles to another.
    pub fn travel(&self, cycles: [f64; 2]) -> Option<Travel> {
        let path = self.motion?.root_path()?;
        Some(path.travel(cycles.map(|it| self.directed(it + self.offset)), self.is_looping))
    }

    pub fn events(&self) -> &'a [ClipEvent] {
        self.motion.map_or(&[], Motion::events)
    }

    /// Visits the events that the state passes on its way from one count of cycles to another.
    pub fn for_each_event(&self, cycles: [f64; 2], visit: impl FnMut(&'a ClipEvent)) {
        if let Some(motion) = self.motion.filter(|motion| !motion.events().is_empty()) {
            let span = cycles.map(|it| self.directed(it + self.offset));
            event::for_each_passed(motion.events(), motion.length(), span, self.is_looping, visit);
        }
    }
}
