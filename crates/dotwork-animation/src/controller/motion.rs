//! A clip made ready to play on one skeleton.

use dotwork_macros::Data;
use dotwork_storage::Blob;
use glam::Quat;

use crate::{Clip, JointPose, Retargeter, Skeleton};

/// What a [`State`](crate::State) plays. Clips are retargeted as they play, so any number of
/// bodies share one copy.
#[derive(Data, Clone, Debug, PartialEq)]
pub struct Motion {
    clip: Blob<Clip>,
    retargeter: Option<Blob<Retargeter>>,
}

/// Memory that sampling reuses from one entity to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    source: Vec<JointPose>,
    orientations: Vec<Quat>,
}

impl Motion {
    /// A clip that was made for the skeleton it will play on.
    pub fn new(clip: Blob<Clip>) -> Self {
        Self { clip, retargeter: None }
    }

    /// A clip that was made for the source of `retargeter`, to play on its target.
    pub fn retargeted(clip: Blob<Clip>, retargeter: Blob<Retargeter>) -> Self {
        Self { clip, retargeter: Some(retargeter) }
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
    }

    /// Writes the whole pose of a skeleton that the motion [fits](Self::fits).
    pub(crate) fn sample(
        &self,
        time: f32,
        skeleton: &Skeleton,
        pose: &mut [JointPose],
        scratch: &mut Scratch,
    ) {
        let Some(retargeter) = &self.retargeter else {
            skeleton.write_rest_pose(pose);
            return self.clip.sample(time, pose);
        };
        scratch.source.clear();
        scratch.source.extend(retargeter.source().joints().iter().map(|joint| joint.rest()));
        self.clip.sample(time, &mut scratch.source);
        retargeter.write(&scratch.source, pose, &mut scratch.orientations);
    }
}
