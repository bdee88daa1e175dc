//! Animation that comes from files: models, avatar overrides, controllers and their bakers.

mod animator;
mod bakers;
mod controller_file;
mod model;
mod motion_entries;
mod object_skin;
mod objects;
mod placed;

use dotwork_authoring::{SourceError, SourceErrorKind};

use crate::AnimationError;

pub use animator::{Animator, ModelJoint};
pub use bakers::{AttachToJoint, ModelSkin, add_bakers};
pub use model::{Model, ModelPart};
pub use objects::ObjectController;

impl From<AnimationError> for SourceError {
    fn from(error: AnimationError) -> Self {
        Self::new(SourceErrorKind::InvalidValue, error.cause()).with_remedy(error.remedy())
    }
}
