//! glTF 2.0, as JSON or in its binary container.
//!
//! The `gltf` crate parses the file. Its indices and accessors are followed here, with checks,
//! because its own readers panic on files that are damaged.

mod accessor;
mod animation;
mod container;
mod errors;
mod extensions;
mod geometry;
mod materials;
mod nodes;
mod reader;
mod syntax;
mod values;

use std::collections::btree_map::{BTreeMap, Entry};

use dotwork_animation::{Model, ModelPart, Skin};
use dotwork_authoring::{
    AssetRef, FilePath, LoadContext, Position, SourceComponent, SourceError, SourceLocation,
};
use dotwork_storage::Blob;
use glam::Mat4;
use gltf::json::{self, Index};

use super::handedness::mirror_matrix;
use super::imported::ImportedModel;
use accessor::AccessorReader;
use errors::{follow, invalid};
use reader::GltfReader;

/// How far a camera sees when the file gives it no far plane.
const ENDLESS_VIEW: f32 = 100_000.0;

pub(super) fn read(
    file: &FilePath,
    context: &mut LoadContext,
) -> Result<ImportedModel, SourceError> {
    let bytes = context.read(file)?;
    let (root, untyped, buffers) = container::open(&bytes, file, context)?;
    let data = AccessorReader::new(&root, buffers, bytes.len());
    let (materials, images, textures, joints, warnings) = Default::default();
    let (root, untyped) = (&root, &untyped);
    GltfReader { file, root, untyped, context, data, materials, images, textures, joints, warnings }
        .import()
}

impl GltfReader<'_> {
    fn import(mut self) -> Result<ImportedModel, SourceError> {
        let root = self.root;
        let (skeleton, order) = self.skeleton()?;
        let mut imported =
            ImportedModel { model: Model::new(skeleton), ..ImportedModel::default() };
        imported.meshes = self.meshes()?;
        let mut skins = BTreeMap::new();
        for (joint, number) in order.into_iter().enumerate() {
            let node = &root.nodes[number];
            if let Some(index) = node.camera {
                let camera = camera(follow(&root.cameras, index, "cameras")?)?;
                imported.reversed.push((joint, "lens", camera));
            }
            imported.reversed.extend(self.light(number).map(|light| (joint, "light", light)));
            let Some(index) = node.mesh else { continue };
            let primitives = &follow(&root.meshes, index, "meshes")?.primitives;
            let cost = accessor::COST_OF_A_PART + node.name.as_ref().map_or(0, String::len);
            self.data.spend(primitives.len().saturating_mul(cost))?;
            let meshes = &imported.meshes[index.value()].primitives;
            for (number, (primitive, mesh)) in primitives.iter().zip(meshes).enumerate() {
                let Some(mesh) = mesh else { continue };
                let name = match primitives.len() {
                    1 => format!("mesh/{index}"),
                    _ => format!("mesh/{index}/{number}"),
                };
                let asset = AssetRef::new(self.file).with_part(name);
                let materials = vec![self.material(primitive)?];
                let mut part = ModelPart::with_materials(joint, asset, materials);
                if let (Some(skin), Some(_)) = (node.skin, mesh.joints()) {
                    if let Entry::Vacant(unread) = skins.entry(skin) {
                        unread.insert(self.skin(skin)?);
                    }
                    part.skin = skins.get(&skin).cloned();
                }
                imported.model.parts.push(part);
            }
        }
        imported.model.clips = self.clips()?;
        for name in root.extensions_used.iter().filter(|name| !extensions::is_read(name)) {
            let outcome = match name.as_str() {
                "EXT_mesh_gpu_instancing" => "each mesh is drawn once",
                _ => "what it adds is left out",
            };
            self.lose(name, &format!("the extension `{name}` is not imported: {outcome}"));
        }
        Ok(ImportedModel { warnings: self.warnings, textures: self.textures, ..imported })
    }

    fn lose(&mut self, kind: &str, message: &str) {
        self.warnings.add_loss(kind, message, SourceLocation::new(self.file, Position::default()));
    }

    fn joint(&self, node: Index<json::Node>) -> Result<Option<usize>, SourceError> {
        follow(&self.root.nodes, node, "nodes").map(|_| self.joints[node.value()])
    }

    fn skin(&mut self, index: Index<json::Skin>) -> Result<Blob<Skin>, SourceError> {
        let skin = follow(&self.root.skins, index, "skins")?;
        let binds = skin.inverse_bind_matrices.map(|it| self.data.floats::<16>(it)).transpose()?;
        let mut bindings = Vec::with_capacity(skin.joints.len());
        for (number, &node) in skin.joints.iter().enumerate() {
            let bind = binds.as_ref().map_or(Some(Mat4::IDENTITY), |binds| {
                binds.get(number).map(Mat4::from_cols_array).filter(Mat4::is_finite)
            });
            let Some((joint, bind)) = self.joint(node)?.zip(bind) else {
                let cause = "is not in the scene or has no proper inverse bind matrix";
                return Err(invalid(format!("joint {number} of `skins[{index}]` {cause}")));
            };
            bindings.push((joint, mirror_matrix(bind)));
        }
        Ok(Blob::new(Skin::new(bindings)))
    }
}

fn camera(camera: &json::Camera) -> Result<SourceComponent, SourceError> {
    let component = SourceComponent::new("Camera");
    match (&camera.perspective, &camera.orthographic) {
        (Some(lens), _) => Ok(component
            .with("field_of_view", lens.yfov.to_degrees())
            .with("near", lens.znear)
            .with("far", lens.zfar.unwrap_or(ENDLESS_VIEW))),
        (None, Some(lens)) => Ok(component
            .with("orthographic", true)
            .with("orthographic_size", lens.ymag.abs())
            .with("near", lens.znear)
            .with("far", lens.zfar)),
        (None, None) => Err(invalid("a camera is neither perspective nor orthographic")),
    }
}
