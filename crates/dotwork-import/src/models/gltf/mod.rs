//! glTF 2.0, as JSON or in its binary container.
//!
//! The `gltf` crate parses the file. Its indices and accessors are followed here, with checks,
//! because its own readers panic on files that are damaged.

mod accessor;
mod animation;
mod container;
mod geometry;
mod nodes;
mod syntax;

use std::collections::btree_map::{BTreeMap, Entry};

use dotwork_animation::{Model, ModelPart, Skin};
use dotwork_authoring::{
    AssetRef, Error, ErrorKind, FilePath, LoadContext, Location, Position, SourceComponent,
    Warnings,
};
use dotwork_storage::Blob;
use glam::{Mat4, Vec4};
use gltf::json::{self, Index, Root};

use super::Imported;
use accessor::Data;

/// How far a camera sees when the file gives it no far plane.
const ENDLESS_VIEW: f32 = 100_000.0;

struct Reader<'file> {
    file: &'file FilePath,
    root: &'file Root,
    data: Data<'file>,
    /// By node, its index in the skeleton, if it is in the scene.
    joints: Vec<Option<usize>>,
    warnings: Warnings,
}

pub(super) fn read(file: &FilePath, context: &mut LoadContext) -> Result<Imported, Error> {
    let bytes = context.read(file)?;
    let (root, buffers) = container::open(&bytes, file, context)?;
    let data = Data::new(&root, buffers, bytes.len());
    let (joints, warnings) = Default::default();
    Reader { file, root: &root, data, joints, warnings }.import()
}

/// The error of a file that breaks the format's rules.
fn invalid(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidValue, cause).with_remedy("export the file again")
}

/// The element of `list` that `index` refers to. `what` is the list's name in the file.
fn follow<'a, T>(list: &'a [T], index: Index<T>, what: &str) -> Result<&'a T, Error> {
    let missing = || invalid(format!("`{what}[{index}]` is used but is not in the file"));
    list.get(index.value()).ok_or_else(missing)
}

/// Says in which part of the file an error arose.
fn within(place: std::fmt::Arguments, error: &Error) -> Error {
    let placed = Error::new(error.kind(), format!("in `{place}`, {}", error.cause()));
    placed.with_remedy(error.remedy().unwrap_or_default())
}

impl Reader<'_> {
    fn import(mut self) -> Result<Imported, Error> {
        let root = self.root;
        let (skeleton, order) = self.skeleton()?;
        let mut imported = Imported { model: Model::new(skeleton), ..Imported::default() };
        imported.meshes = self.meshes()?;
        let mut skins = BTreeMap::new();
        for (joint, node) in order.into_iter().map(|index| &root.nodes[index]).enumerate() {
            if let Some(index) = node.camera {
                imported.cameras.push((joint, camera(follow(&root.cameras, index, "cameras")?)?));
            }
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
                let mut part = ModelPart::new(joint, asset, self.material(primitive)?);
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
        if root.extensions_used.iter().any(|name| name == "KHR_lights_punctual") {
            self.warn("lights are not imported");
        }
        if root.extensions_used.iter().any(|name| name == "EXT_mesh_gpu_instancing") {
            self.warn("GPU instances are not imported: each mesh is drawn once");
        }
        Ok(Imported { warnings: self.warnings, ..imported })
    }

    fn warn(&mut self, message: &str) {
        self.warnings.add(message, Location::new(self.file, Position::default()));
    }

    fn joint(&self, node: Index<json::Node>) -> Result<Option<usize>, Error> {
        follow(&self.root.nodes, node, "nodes").map(|_| self.joints[node.value()])
    }

    fn skin(&mut self, index: Index<json::Skin>) -> Result<Blob<Skin>, Error> {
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

/// The same transform between spaces whose X is negated.
fn mirror_matrix(matrix: Mat4) -> Mat4 {
    let flip = Vec4::new(-1.0, 1.0, 1.0, 1.0);
    let [x, y, z, w] = [0, 1, 2, 3].map(|column| matrix.col(column) * flip * flip[column]);
    Mat4::from_cols(x, y, z, w)
}

fn camera(camera: &json::Camera) -> Result<SourceComponent, Error> {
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
