//! Counts what an import could not carry over, so that each kind is reported once.

use std::collections::BTreeMap;

use dotwork_authoring::{FilePath, SourceLocation, Warnings};
use indexmap::IndexMap;

use super::node::YamlPosition;

/// The names listed in one warning. There are only so many types and settings, so those get more.
const NAMES_SHOWN: usize = 8;
const TYPES_SHOWN: usize = 64;
const LONGEST_NAME: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(not(feature = "models"), expect(dead_code, reason = "animation needs models"))]
pub(super) enum Loss {
    BrokenLink,
    MissingPrefab,
    UnreadableModel,
    ModelOverride,
    MissingScript,
    UnfitValue,
    UnsupportedComponent,
    TooMuchData,
    Setting,
    ProjectSettings,
    NoMesh,
    UnreadableMesh,
    UnreadableCollider,
    MissingMaterial,
    MissingPhysicMaterial,
    Shader,
    Texture,
    MissingAsset,
    Controller,
    Layer,
    StateBehaviour,
    Parameter,
    Transition,
    Clip,
    MuscleCurve,
    PropertyCurve,
    Avatar,
}

const MODEL_REMEDY: &str = "FBX, OBJ and glTF can be read, the first two with the `fbx` feature";

impl Loss {
    /// What it is called in a list of losses, unless each name is listed for itself.
    fn kind(self) -> Option<&'static str> {
        Some(match self {
            Self::UnsupportedComponent | Self::MissingScript | Self::Setting | Self::NoMesh => {
                return None;
            }
            Self::BrokenLink | Self::MissingAsset => "Reference",
            Self::MissingPrefab => "Prefab",
            Self::UnreadableModel => "Model",
            Self::ModelOverride => "Override",
            Self::UnfitValue => "Value",
            Self::TooMuchData => "ComponentData",
            Self::ProjectSettings => "ProjectSettings",
            Self::UnreadableMesh => "Mesh",
            Self::UnreadableCollider => "MeshCollider",
            Self::MissingMaterial => "Material",
            Self::MissingPhysicMaterial => "PhysicMaterial",
            Self::Shader => "Shader",
            Self::Texture => "Texture",
            Self::Controller => "Animator",
            Self::Layer => "AnimatorLayer",
            Self::StateBehaviour => "StateMachineBehaviour",
            Self::Parameter => "AnimatorParameter",
            Self::Transition => "AnimatorTransition",
            Self::Clip => "AnimationClip",
            Self::MuscleCurve => "MuscleCurve",
            Self::PropertyCurve => "PropertyCurve",
            Self::Avatar => "Avatar",
        })
    }

    /// What was met, and what became of it.
    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::BrokenLink => (
                "links to objects that are not in the file",
                "they were left out; the file may be cut short or badly merged",
            ),
            Self::MissingPrefab => (
                "instances of prefabs that are not in the project",
                "each became an empty object; check the project folder",
            ),
            Self::UnreadableModel => {
                ("instances of models that cannot be read", "each became an empty object")
            }
            Self::ModelOverride => (
                "overrides of objects inside models or missing prefabs that were not found",
                "they were not applied",
            ),
            Self::MissingScript => (
                "scripts that are compiled or not in the project, as those of packages are",
                "their data is kept but not used",
            ),
            Self::UnfitValue => ("values that cannot be used", "defaults were used instead"),
            Self::UnsupportedComponent => {
                ("built-in components with no counterpart", "their data is kept but not used")
            }
            Self::TooMuchData => (
                "components with no counterpart, past the limit on their data",
                "only their names are kept",
            ),
            Self::Setting => ("settings with no counterpart", "they have no effect"),
            Self::ProjectSettings => {
                ("project settings that cannot be read", "defaults are used; save them as text")
            }
            Self::NoMesh => {
                ("components with no mesh, which a script may fill", "they were left out")
            }
            Self::UnreadableCollider => {
                ("colliders whose mesh cannot be read", "their data is kept but they stop nothing")
            }
            Self::MissingPhysicMaterial => {
                ("physic materials that are missing or unreadable", "the default one is used")
            }
            Self::Shader => (
                "materials whose shader has no counterpart",
                "their main colour and textures are used on an ordinary surface",
            ),
            Self::Texture => ("textures that cannot be used", "their materials go without them"),
            Self::UnreadableMesh => {
                ("renderers whose mesh cannot be read", "their data is kept but nothing is drawn")
            }
            Self::MissingMaterial => ("materials that are missing or unreadable", "grey is used"),
            Self::Controller => (
                "animators whose controller is missing or unreadable",
                "their data is kept but they move nothing",
            ),
            Self::Layer => ("layers of a controller beyond its first", "they are not played"),
            Self::StateBehaviour => (
                "scripts on states and state machines",
                "they are not run; watch the player's state",
            ),
            Self::Parameter => (
                "parameters whose name or type cannot be used",
                "`_` replaces each of `<>=!`, and any that is still unfit is left out",
            ),
            Self::Transition => (
                "transitions that test a parameter which is missing or of another type",
                "they are never taken",
            ),
            Self::Clip => ("clips that are missing or unreadable", "the rest pose plays instead"),
            Self::MuscleCurve => (
                "humanoid curves of muscles",
                "they are not played; use the clip in the model that it came from",
            ),
            Self::PropertyCurve => {
                ("curves of anything but position, rotation and scale", "they are not played")
            }
            Self::Avatar => (
                "humanoid clips with no whole humanoid to play on, or to come from",
                "they move the objects that have their joints' paths",
            ),
            Self::MissingAsset => (
                "references to assets or objects that cannot be found",
                "they are empty; check the project folder",
            ),
        }
    }
}

#[derive(Default)]
pub(super) struct Notes {
    counts: BTreeMap<Loss, (YamlPosition, IndexMap<String, usize>)>,
    /// What the models that were read have to say for themselves.
    pub of_models: Warnings,
}

impl Notes {
    pub fn add(&mut self, loss: Loss, name: impl ToString, place: YamlPosition) {
        let (_, counts) = self.counts.entry(loss).or_insert_with(|| (place, IndexMap::new()));
        *counts.entry(name.to_string()).or_default() += 1;
    }

    /// One warning for each kind of loss, placed where it was first met among `files`.
    pub fn into_warnings(self, files: &[FilePath]) -> Warnings {
        let mut warnings = Warnings::default();
        for (loss, (place, counts)) in self.counts {
            let most = if loss.kind().is_none() && loss != Loss::MissingScript {
                TYPES_SHOWN
            } else {
                NAMES_SHOWN
            };
            let shown = counts
                .keys()
                .take(most)
                .map(|name| name.chars().take(LONGEST_NAME).collect::<String>());
            let mut names = shown.collect::<Vec<_>>().join(", ");
            if counts.len() > most {
                names += &format!(" and {} more", counts.len() - most);
            }
            let (what, outcome) = loss.wording();
            let mut message = format!("{what} ({names}): {outcome}");
            if matches!(loss, Loss::UnreadableModel | Loss::UnreadableMesh) {
                message = format!("{message}; {MODEL_REMEDY}");
            }
            let location = SourceLocation::new(&files[place.file as usize], place.position());
            for (name, count) in counts {
                for _ in 0..count {
                    warnings.add_loss(loss.kind().unwrap_or(&name), &message, location.clone());
                }
            }
        }
        warnings.merge(&self.of_models);
        warnings
    }
}
