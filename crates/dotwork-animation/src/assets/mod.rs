//! Animation that comes from files: models, avatar overrides and controllers.

mod controller_file;
mod model;
mod placed;

use dotwork_authoring::{Error, ErrorKind};

use crate::AnimationError;

pub use model::{Model, ModelPart};

impl From<AnimationError> for Error {
    fn from(error: AnimationError) -> Self {
        Self::new(ErrorKind::InvalidValue, error.cause()).with_remedy(error.remedy())
    }
}
