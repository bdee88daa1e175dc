//! Samples the clips that are playing, and mixes them by their weights.

use super::playback::PlayingState;
use crate::controller::{ClipWeight, SamplingScratch};
use crate::{Controller, JointPose, Parameter};

/// Memory that posing reuses from one entity to the next.
#[derive(Default)]
pub(crate) struct PoseScratch {
    sampling: SamplingScratch,
    shares: Vec<ClipWeight>,
    next: Vec<JointPose>,
}

/// Writes the mix of the `playing` states, each with its weight, into `pose`.
pub(super) fn write(
    controller: &Controller,
    parameters: &[Parameter],
    playing: impl Iterator<Item = (PlayingState, f32)>,
    pose: &mut [JointPose],
    PoseScratch { sampling, shares, next }: &mut PoseScratch,
) {
    let skeleton = controller.skeleton();
    let mut weight_so_far = 0.0;
    for (playing, state_weight) in playing {
        let playing = playing.fitted(controller);
        let state = playing.state_in(controller);
        state.mix(parameters, shares);
        for &share in &*shares {
            let (clip, weight) = (state.clip(share), share.weight * state_weight);
            if weight > 0.0 && weight_so_far == 0.0 {
                clip.sample(playing.cycles, skeleton, pose, sampling);
                weight_so_far = weight;
            } else if weight > 0.0 {
                next.resize(pose.len(), JointPose::IDENTITY);
                clip.sample(playing.cycles, skeleton, next, sampling);
                weight_so_far += weight;
                for (mixed, new) in pose.iter_mut().zip(&*next).filter(|(a, b)| **a != **b) {
                    *mixed = mixed.blend(new, weight / weight_so_far);
                }
            }
        }
    }
}
