//! The model for whose skeleton a clip was made.

use dotwork_animation::{HumanBone, Skeleton};
use dotwork_authoring::FilePath;
use dotwork_storage::Blob;

/// A model as an animator's avatar.
#[derive(Clone)]
pub(super) struct AvatarModel {
    pub file: FilePath,
    pub skeleton: Blob<Skeleton>,
    /// Whether the skeleton's first joint is the root object of the model's instances.
    pub first_is_own: bool,
    pub is_humanoid: bool,
    /// The bones that its `.meta` file names.
    pub bones: Vec<(HumanBone, usize)>,
    pub root_joint: Option<String>,
}
