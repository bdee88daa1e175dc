//! The state of importing one FBX or OBJ file. The other modules each add the methods for one part of it.

use std::collections::{BTreeMap, HashSet};

use dotwork_authoring::{FilePath, LoadContext, Warnings};
use dotwork_graphics::Texture;

use super::space::FbxSpace;
use crate::unity::ModelSettings;

pub(super) struct FbxReader<'a> {
    pub file: &'a FilePath,
    pub context: &'a mut LoadContext,
    pub scene: &'a ufbx::Scene,
    pub settings: &'a ModelSettings,
    pub space: FbxSpace,
    /// By the parser's number for a node, its index in the skeleton.
    pub joints: Vec<Option<usize>>,
    pub textures: BTreeMap<usize, Texture>,
    /// The names of the sets of UVs after each mesh's first, once they are needed.
    pub later_uv_sets: Option<HashSet<String>>,
    pub items_left: usize,
    pub file_bytes: usize,
    pub warnings: Warnings,
}
