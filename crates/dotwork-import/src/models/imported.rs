//! What is taken from a model file, whatever its format.

use std::collections::{BTreeMap, BTreeSet};

use dotwork_animation::Model;
use dotwork_authoring::{SourceComponent, Warnings};
use dotwork_graphics::Texture;

use super::meshes::NamedMesh;

/// Everything that is taken from one file.
#[derive(Default)]
pub(crate) struct ImportedModel {
    pub model: Model,
    pub meshes: Vec<NamedMesh>,
    /// The pictures that are stored in the file itself, by their numbers in it.
    pub textures: BTreeMap<usize, Texture>,
    /// Cameras and lights that face their joint's -Z, each with that joint and a word for it.
    pub reversed: Vec<(usize, &'static str, SourceComponent)>,
    /// Components that go on their joint's own object.
    pub components: Vec<(usize, SourceComponent)>,
    /// The parts whose renderers start switched off.
    pub hidden_parts: BTreeSet<usize>,
    pub warnings: Warnings,
    #[cfg(feature = "fbx")]
    pub fbx: Option<super::fbx::FbxDetails>,
}
