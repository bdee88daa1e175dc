//! Counts what an import could not carry over, so that each kind is reported once.

use std::collections::BTreeMap;

use dotwork_authoring::{FilePath, Location, Warnings};
use indexmap::IndexMap;

use super::node::Place;

/// The names listed in one warning.
const NAMES_SHOWN: usize = 8;
const LONGEST_NAME: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    BrokenLink,
    MissingPrefab,
    UnreadableModel,
    ModelOverride,
    MissingScript,
    UnfitValue,
    UnsupportedComponent,
    UnreadableMesh,
    MissingMaterial,
    MissingAsset,
}

impl Loss {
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
            Self::UnreadableModel => (
                "instances of models that cannot be read",
                "each became an empty object; export them as glTF",
            ),
            Self::ModelOverride => {
                ("overrides of objects inside models or missing prefabs", "they were not applied")
            }
            Self::MissingScript => (
                "scripts that are compiled or not in the project, as those of packages are",
                "their data is kept but not used",
            ),
            Self::UnfitValue => ("values that cannot be used", "defaults were used instead"),
            Self::UnsupportedComponent => {
                ("built-in components with no counterpart", "they were left out")
            }
            Self::UnreadableMesh => (
                "renderers whose mesh cannot be read",
                "their data is kept but nothing is drawn; export the meshes as glTF",
            ),
            Self::MissingMaterial => ("materials that are missing or unreadable", "grey is used"),
            Self::MissingAsset => (
                "references to assets or objects that cannot be found",
                "they are empty; check the project folder",
            ),
        }
    }
}

#[derive(Default)]
pub(super) struct Notes(BTreeMap<Loss, (Place, IndexMap<String, usize>)>);

impl Notes {
    pub fn add(&mut self, loss: Loss, name: impl ToString, place: Place) {
        let (_, counts) = self.0.entry(loss).or_insert_with(|| (place, IndexMap::new()));
        *counts.entry(name.to_string()).or_default() += 1;
    }

    /// One warning for each kind of loss, placed where it was first met among `files`.
    pub fn into_warnings(self, files: &[FilePath]) -> Warnings {
        let mut warnings = Warnings::default();
        for (loss, (place, counts)) in self.0 {
            let shown = counts
                .keys()
                .take(NAMES_SHOWN)
                .map(|name| name.chars().take(LONGEST_NAME).collect::<String>());
            let mut names = shown.collect::<Vec<_>>().join(", ");
            if counts.len() > NAMES_SHOWN {
                names += &format!(" and {} more", counts.len() - NAMES_SHOWN);
            }
            let (what, outcome) = loss.wording();
            let message = format!("{what} ({names}): {outcome}");
            let location = Location::new(&files[place.file as usize], place.position());
            for _ in 0..counts.values().sum() {
                warnings.add(&message, location.clone());
            }
        }
        warnings
    }
}
