//! Unity's controllers, override controllers and clips, and its `Animator` component.
//!
//! A controller becomes an [`ObjectController`], whose skeleton is made of the paths that its clips
//! name. The baker of each `Animator` then matches that to its own objects.
//!
//! | Module | Job |
//! |---|---|
//! | `component` | Converts an `Animator` |
//! | `assets` | Follows references to blend trees and clips, through any overrides |
//! | `machine` | Flattens the first layer's state machines into states and transitions |
//! | `parameters` | Parameters and conditions |
//! | `trees` | What a state plays |
//! | `clip`, `curves` | Clips in Unity's own files |
//! | `model_clips` | Clips and avatars in FBX files, as their `.meta` files describe them |
//! | `paths`, `rig` | The skeleton, and each clip made ready for it |

mod assets;
mod avatar;
mod clip;
mod component;
mod curves;
mod machine;
#[cfg(feature = "fbx")]
mod model_clips;
mod parameters;
mod paths;
mod rig;
mod trees;

use dotwork_animation::{Controller, ObjectController};
use dotwork_authoring::{AssetRef, FilePath, LoadContext, Loader, SourceError};

use self::assets::ControllerAssets;
use self::machine::Machine;
use self::rig::ControllerRig;
use super::files::read_text;
use super::library::Library;
use super::project::Project;

/// Lets an `Animator` have one of Unity's controllers, or one of its clips, as its controller.
pub(crate) fn with_controllers(loader: Loader) -> Loader {
    loader.with_asset_format(&["controller", "overrideController", "anim"], load)
}

fn load(asset: &AssetRef, context: &mut LoadContext) -> Result<ObjectController, SourceError> {
    let file = asset.file().cloned().unwrap_or_default();
    // Read first, so that a wrong file is refused before its project is searched.
    read_text(&file, context)?;
    let mut assets =
        ControllerAssets::new(Library::new(Project::open(&file, None, context)?, context));
    let machine = match &*file.extension() {
        "anim" => Machine::of_clip(&file, &mut assets)?,
        _ => Machine::read(&file, &mut assets)?,
    };
    let rig = ControllerRig::new(asset.part().map(FilePath::new).as_ref(), &mut assets)?;

    let mut states = machine.states.iter().map(|state| state.build(&rig));
    let first = states.next().expect("a machine has a state to start in");
    let mut controller =
        Controller::with_parameters(&rig.skeleton, machine.parameters.iter(), first)?;
    states.try_for_each(|state| controller.add_state(state))?;
    machine.transitions.iter().try_for_each(|transition| controller.add_transition(transition))?;
    let Library { notes, files, .. } = assets.library;
    Ok(ObjectController::new(controller, notes.into_warnings(&files)))
}
