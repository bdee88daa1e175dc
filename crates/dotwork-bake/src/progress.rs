//! What a bake reports about how far it has come.

use dotwork_authoring::FilePath;

/// How far a bake has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The scene, subscene or prefab being worked on.
    pub file: &'a FilePath,
    /// What is being done to it.
    pub step: Step,
    /// How much of the step is done.
    pub done: usize,
    /// How much there is in all, or 0 if that is not known.
    pub total: usize,
}

/// A step of a bake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Reading the file and expanding its prefabs.
    Loading,
    /// Running bakers.
    Baking,
    /// Giving entities their components and transforms.
    Assembling,
    /// Running baking systems and writing the result.
    Writing,
}
