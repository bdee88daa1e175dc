//! Animation that comes from files: models, avatar overrides, controllers and their bakers.

mod bakers;
mod controller_file;
mod model;
mod placed;

use dotwork_authoring::{Error, ErrorKind};

use crate::AnimationError;

pub use bakers::{Animator, AttachToJoint, ModelJoint, ModelSkin, add_bakers};
pub use model::{Model, ModelPart};

impl From<AnimationError> for Error {
    fn from(error: AnimationError) -> Self {
        Self::new(ErrorKind::InvalidValue, error.cause()).with_remedy(error.remedy())
    }
}
