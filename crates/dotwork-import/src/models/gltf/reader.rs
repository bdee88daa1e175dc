//! The state of importing one glTF file. The other modules each add the methods for one part of it.

use std::collections::btree_map::BTreeMap;

use dotwork_authoring::{AssetRef, FilePath, LoadContext, Warnings};
use dotwork_graphics::{MaterialAuthoring, Texture};
use gltf::json::Root;

use super::accessor::AccessorReader;

pub(super) struct GltfReader<'file> {
    pub file: &'file FilePath,
    pub root: &'file Root,
    /// The parts of the JSON that are read without the parser's types.
    pub untyped: &'file serde_json::Value,
    pub context: &'file mut LoadContext,
    pub data: AccessorReader<'file>,
    pub materials: BTreeMap<usize, MaterialAuthoring>,
    /// By its number, where a picture is or why it cannot be used.
    pub images: BTreeMap<usize, Result<AssetRef, String>>,
    pub textures: BTreeMap<usize, Texture>,
    /// By node, its index in the skeleton, if it is in the scene.
    pub joints: Vec<Option<usize>>,
    pub warnings: Warnings,
}
