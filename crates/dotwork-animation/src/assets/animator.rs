//! The authoring component that animates an object, and the marks that it finds a model's joints by.

use dotwork_authoring::{AssetRef, Authoring, FilePath, LoadContext, SourceError};

use super::Model;
use crate::{Controller, Motion, State};

/// Animates a model, or the objects below its own. It bakes to an
/// [`AnimationPlayer`](crate::AnimationPlayer) with its pose and joint matrices.
#[derive(Authoring, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Animator {
    /// The model. On an instance of one it may be left empty. For a Unity controller it is the
    /// avatar, which only humanoid clips and root motion need.
    pub model: AssetRef,
    /// A controller's file, or one clip to loop, such as `moves.glb#Walk`. If it is empty, the
    /// model's first clip loops.
    pub controller: AssetRef,
    /// The rate at which time passes for it.
    #[field(default = 1.0, range = 0.0..)]
    pub speed: f32,
    /// Whether the controller's root motion moves the object, or is only there for the game to read.
    #[field(default = true)]
    pub apply_root_motion: bool,
    /// Whether it is posed even while it is unseen.
    pub always_posed: bool,
}

impl Animator {
    /// Its controller, for the model in `model`.
    pub(super) fn controller(
        &self,
        model: &FilePath,
        context: &mut LoadContext,
    ) -> Result<Controller, SourceError> {
        let file = self.controller.file();
        if let Some(file) = file.filter(|file| file.extension() == "toml") {
            return Controller::load(file, model, context);
        }
        let loaded = Model::load(model, context)?;
        let state = if file.is_none() && loaded.clips.is_empty() {
            State::new("Rest", None)
        } else {
            let motion = Motion::load(&self.controller, model, context)?;
            State::new(motion.clip().name().to_owned(), motion)
        };
        Ok(Controller::new(&loaded.skeleton, state)?)
    }
}

/// Says which joint of a model an object stands for, so that an [`Animator`] above can move it.
/// Importers add it.
#[derive(Authoring, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelJoint {
    /// The model.
    pub model: AssetRef,
    /// The index in its skeleton.
    pub joint: u32,
}
