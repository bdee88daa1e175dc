//! A clip made ready to play on one skeleton.

use dotwork_macros::Data;
use dotwork_storage::Blob;
use glam::Quat;

use super::root_path::RootPath;
use super::{ClipEvent, RootMotionOptions};
use crate::error::require;
use crate::{AnimationError, Clip, JointPose, Retargeter, Skeleton};

/// What a [`State`](crate::State) plays. Clips are retargeted as they play, so any number of
/// bodies share one copy.
#[derive(Data, Clone, Debug, PartialEq)]
pub struct Motion {
    clip: Blob<Clip>,
    retargeter: Option<Blob<Retargeter>>,
    /// In order of time. It is a blob so that the copies of a motion in trees share it.
    events: Option<Blob<Vec<ClipEvent>>>,
    root_path: Option<Blob<RootPath>>,
    plays_once: bool,
}

/// Memory that sampling reuses from one entity to the next.
#[derive(Default)]
pub(crate) struct SamplingScratch {
    source: Vec<JointPose>,
    orientations: Vec<Quat>,
}

impl Motion {
    /// A clip that was made for the skeleton it will play on.
    pub fn new(clip: Blob<Clip>) -> Self {
        Self { clip, retargeter: None, events: None, root_path: None, plays_once: false }
    }

    /// A clip that was made for the source of `retargeter`, to play on its target.
    pub fn retargeted(clip: Blob<Clip>, retargeter: Blob<Retargeter>) -> Self {
        Self { retargeter: Some(retargeter), ..Self::new(clip) }
    }

    /// Adds events, which are sent each time that play passes them.
    #[must_use]
    pub fn with_events(self, events: impl IntoIterator<Item = ClipEvent>) -> Self {
        let mut all: Vec<ClipEvent> = self.events().iter().cloned().chain(events).collect();
        all.sort_by(|a, b| a.time.total_cmp(&b.time));
        Self { events: (!all.is_empty()).then(|| Blob::new(all)), ..self }
    }

    /// Holds the clip's last pose even in a state that loops, as one clip of a blend tree may.
    #[must_use]
    pub fn once(self) -> Self {
        Self { plays_once: true, ..self }
    }

    /// Takes the travel of the body out of the clip, so that it plays in place on `skeleton` and
    /// the entity can be moved instead. [`RootMotionOptions`] has an example.
    pub fn with_root_motion(
        mut self,
        skeleton: &Blob<Skeleton>,
        options: &RootMotionOptions,
    ) -> Result<Self, AnimationError> {
        self.root_path = None;
        let name = self.clip.name();
        let cause = || format!("the clip `{name}` was made for another skeleton");
        require(self.fits(skeleton), cause, "retarget it to this one")?;
        let joint = options.joint.or(self.retargeter.as_ref().map(|it| it.target_hips()));
        let (options, mut scratch) =
            (RootMotionOptions { joint, ..*options }, SamplingScratch::default());
        let sample =
            |phase, pose: &mut [JointPose]| self.sample(phase, skeleton, pose, &mut scratch);
        let path = RootPath::new(skeleton, self.clip.duration(), &options, sample)?;
        Ok(Self { root_path: path.map(Blob::new), ..self })
    }

    /// The events, in order of time.
    pub fn events(&self) -> &[ClipEvent] {
        self.events.as_deref().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn has_root_motion(&self) -> bool {
        self.root_path.is_some()
    }

    pub(super) fn root_path(&self) -> Option<&RootPath> {
        self.root_path.as_deref()
    }

    pub(super) fn plays_once(&self) -> bool {
        self.plays_once
    }

    /// The seconds of one cycle. A still pose counts as one second, so that a transition can wait
    /// for it.
    pub(super) fn length(&self) -> f32 {
        Some(self.clip.duration()).filter(|duration| duration.is_normal()).unwrap_or(1.0)
    }

    #[cfg(feature = "bake")]
    pub(crate) fn plays_the_same_as(&self, other: &Self) -> bool {
        (&self.clip, &self.retargeter) == (&other.clip, &other.retargeter)
    }

    #[cfg(feature = "bake")]
    pub(crate) fn copy_root_motion(&mut self, other: &Self) {
        self.root_path.clone_from(&other.root_path);
    }

    #[cfg(feature = "bake")]
    pub(crate) fn retargeter_mut(&mut self) -> Option<&mut Blob<Retargeter>> {
        self.retargeter.as_mut()
    }

    /// Notes in `channels` which parts of each joint's pose the motion can change.
    #[cfg(feature = "bake")]
    pub(crate) fn mark_channels(&self, channels: &mut [crate::pose::Channels]) {
        match &self.retargeter {
            Some(retargeter) => retargeter.mark_channels(channels),
            None => self.clip.tracks().iter().for_each(|track| track.mark_channel(channels)),
        }
        for joint in self.root_path().into_iter().flat_map(RootPath::held_joints) {
            (channels[joint].position, channels[joint].rotation) = (true, true);
        }
    }

    /// The clip.
    pub fn clip(&self) -> &Blob<Clip> {
        &self.clip
    }

    pub(super) fn fits(&self, skeleton: &Blob<Skeleton>) -> bool {
        let source = self.retargeter.as_ref().map_or(skeleton, |it| it.source());
        self.retargeter
            .as_ref()
            .is_none_or(|it| it.target().joints().len() == skeleton.joints().len())
            && self.clip.tracks().iter().all(|track| track.joint() < source.joints().len())
            && self.root_path().is_none_or(|path| path.fits(skeleton))
    }

    /// Writes the whole pose of a skeleton that the motion [fits](Self::fits). `phase` goes from 0
    /// at the clip's start to 1 at its end.
    pub(super) fn sample(
        &self,
        phase: f64,
        skeleton: &Skeleton,
        pose: &mut [JointPose],
        scratch: &mut SamplingScratch,
    ) {
        let time = (phase * f64::from(self.clip.duration())) as f32;
        if let Some(retargeter) = &self.retargeter {
            scratch.source.clear();
            scratch.source.extend(retargeter.source().joints().iter().map(|joint| joint.rest()));
            self.clip.sample(time, &mut scratch.source);
            retargeter.write(&scratch.source, pose, &mut scratch.orientations);
        } else {
            skeleton.write_rest_pose(pose);
            self.clip.sample(time, pose);
        }
        if let Some(path) = &self.root_path {
            path.hold_in_place(phase, skeleton, pose);
        }
    }
}
