//! Skeletal animation. Unity's counterpart is Mecanim.
//!
//! A [`Clip`] moves the joints of a [`Skeleton`], which gives a pose: one [`JointPose`] for each
//! joint. A [`Retargeter`] carries a pose from one humanoid [`Avatar`] to another. An
//! [`AnimationPlayer`] chooses and blends clips as a [`Controller`] tells it, and a [`Skin`] turns
//! the result into the matrices that bend a mesh.
//!
//! [`install`] adds systems that do all of that for each entity, in parallel jobs. The feature `bake` adds what
//! comes from files: models, controllers in TOML and the `Animator` authoring component. With `behaviour`,
//! behaviours hear of an [`AnimationEvent`], and with `physics`, [`RootMotion`] moves characters.
//!
//! Every result has the same bits on every platform.

#![forbid(unsafe_code)]

extern crate self as dotwork;
#[cfg(feature = "bake")]
use dotwork_bake::__authoring;
use dotwork_ecs::__ecs;

#[cfg(feature = "bake")]
mod assets;
mod checked;
mod clip;
mod controller;
mod error;
mod humanoid;
mod player;
mod pose;
mod skeleton;
mod skin;
mod systems;

#[cfg(feature = "bake")]
pub use assets::{
    Animator, AttachToJoint, Model, ModelJoint, ModelPart, ModelSkin, ObjectController, add_bakers,
};
pub use clip::{Clip, Interpolation, Track};
pub use controller::{
    BlendTree, ClipEvent, Controller, Interruption, Motion, Parameter, RootMotionOptions, State,
    Transition, Travel,
};
pub use error::AnimationError;
pub use humanoid::{Avatar, BoneMap, HumanBone, Retargeter};
pub use player::AnimationPlayer;
pub use pose::{JointMatrix, JointPose};
pub use skeleton::{Joint, Skeleton};
pub use skin::{Skin, SkinMatrix};
pub use systems::{
    AnimationEvent, JointAttachment, POSING, RootMotion, SKINNING, SkinnedMesh, Unseen, animated,
    install,
};
