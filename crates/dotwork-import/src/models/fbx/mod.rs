//! FBX and OBJ, as Unity would import them.
//!
//! The `ufbx` crate parses the file, and is never allowed to open one itself. Units and axes are
//! converted in [`space`], under the settings of the `.meta` file beside the model if there is one.

mod animation;
mod details;
mod geometry;
mod materials;
mod nodes;
mod normals;
mod parse;
mod reader;
mod space;
mod values;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use dotwork_animation::{Joint, Model, ModelPart, Skeleton};
use dotwork_authoring::{
    AssetRef, FilePath, LoadContext, Position, SourceError, SourceLocation, Warnings,
};

use super::imported::ImportedModel;
use super::meshes::NamedMesh;
use crate::unity::ModelSettings;
pub(crate) use details::{FbxDetails, NamedMaterial, NodeDetails};
use nodes::FbxNode;
use parse::damaged;
use reader::FbxReader;
use space::FbxSpace;

/// Many nodes can use one mesh or one curve, so the corners and keys that are made are limited to
/// this many, plus some for each byte of the file.
const FREE_ITEMS: usize = 1 << 20;
const ITEMS_PER_BYTE: usize = 16;

/// What a node's use of one material counts as.
const COST_OF_A_MATERIAL: usize = 32;

pub(super) fn read(
    file: &FilePath,
    context: &mut LoadContext,
) -> Result<ImportedModel, SourceError> {
    let mut warnings = Warnings::default();
    let parsed = parse::parse(file, context, &mut warnings)?;
    let settings = ModelSettings::read(file, context, &mut warnings)?;
    let mut reader = FbxReader {
        file,
        context,
        scene: &parsed.scene,
        settings: &settings,
        space: FbxSpace::new(&parsed.scene, &settings, parsed.is_obj)?,
        joints: vec![None; parsed.scene.nodes.len()],
        textures: BTreeMap::new(),
        later_uv_sets: None,
        items_left: parsed.bytes.saturating_mul(ITEMS_PER_BYTE).saturating_add(FREE_ITEMS),
        file_bytes: parsed.bytes,
        warnings,
    };
    let nodes = if parsed.is_obj { reader.groups() } else { reader.nodes() };
    let mut materials = reader.materials(parsed.library_problem.as_deref());
    let (imported, nodes) = reader.import(&nodes, &mut materials)?;
    let details = FbxDetails { settings, is_obj: parsed.is_obj, nodes, materials };
    Ok(ImportedModel { fbx: Some(details), ..imported })
}

impl FbxReader<'_> {
    fn import(
        mut self,
        nodes: &[FbxNode<'_>],
        materials: &mut Vec<NamedMaterial>,
    ) -> Result<(ImportedModel, Vec<NodeDetails>), SourceError> {
        let joint =
            |it: &FbxNode<'_>| Joint::new(&it.name, it.parent, self.space.rest_pose(it.source));
        let skeleton = Skeleton::new(nodes.iter().map(joint).collect());
        let model = Model::new(skeleton.map_err(|error| damaged(error.cause()))?);
        let mut imported = ImportedModel { model, ..ImportedModel::default() };
        let mut details = Vec::with_capacity(nodes.len());
        // Nodes that use one mesh in the same way share it.
        let mut built = HashMap::new();
        for (joint, node) in nodes.iter().enumerate() {
            let mut detail = NodeDetails {
                mesh_name: node.original_name.clone(),
                is_hidden: !node.source.visible && self.settings.import_visibility,
                ..NodeDetails::default()
            };
            imported.components.extend(self.camera_or_light(node.source).map(|it| (joint, it)));
            if let Some(mesh) = node.source.mesh.as_deref() {
                let key = geometry::sharing_key(node, mesh, joint);
                if let Entry::Vacant(place) = built.entry(key) {
                    let within =
                        |error: SourceError| error.in_context(&format!("in `{}`", node.name));
                    let (primitives, slots) = self.submeshes(node, mesh).map_err(within)?;
                    place.insert((imported.meshes.len(), slots));
                    let name = Some(node.name.clone());
                    imported.meshes.push(NamedMesh { name, primitives });
                }
                let (number, slots) = &built[&key];
                self.spend(slots.len() * COST_OF_A_MATERIAL)?;
                let in_slot = |&slot: &usize| node.source.materials.get(slot);
                let index = |slot| in_slot(slot).map_or(0, |it| it.element.typed_id as usize + 1);
                detail.materials = slots.iter().map(index).collect();
                // Unity makes one up for an OBJ group that has none, and names it after the group.
                for index in detail.materials.iter_mut().filter(|_| node.faces.is_some()) {
                    if materials[*index].is_undefined {
                        let mut made_up = materials[*index].clone();
                        let name = format!("{}Mat", node.name);
                        made_up.name_in_file = Some(std::mem::replace(&mut made_up.name, name));
                        *index = materials.len();
                        materials.push(made_up);
                    }
                }
                let used = detail.materials.iter().map(|&it| materials[it].material.clone());
                let asset = AssetRef::new(self.file).with_part(format!("mesh/{number}"));
                let mut part = ModelPart::with_materials(joint, asset, used.collect());
                (part.skin, detail.bones) = self.skin(mesh, joint)?;
                detail.is_deformed = part.skin.is_some() || !mesh.blend_deformers.is_empty();
                if !slots.is_empty() {
                    detail.part = Some(imported.model.parts.len());
                    imported.model.parts.push(part);
                }
            }
            details.push(detail);
        }
        imported.model.clips = self.clips()?;
        self.count_what_is_left_out();
        Ok((
            ImportedModel { textures: self.textures, warnings: self.warnings, ..imported },
            details,
        ))
    }

    fn count_what_is_left_out(&mut self) {
        let scene = self.scene;
        let curves =
            scene.line_curves.len() + scene.nurbs_curves.len() + scene.nurbs_surfaces.len();
        let shapes = scene.blend_channels.len() + scene.cache_deformers.len();
        // Unity also makes a group of the nodes whose names end in `_LOD0`, `_LOD1` and so on.
        let by_name =
            scene.nodes.iter().filter(|node| node.element.name.ends_with("_LOD1")).count();
        let levels = scene.lod_groups.len().max(by_name);
        let skins = scene.meshes.iter().filter(|mesh| mesh.skin_deformers.len() > 1).count();
        for (kind, count, message) in [
            ("SkinWeights", skins, "only the first skin of a mesh is imported"),
            ("BlendShape", shapes, "blend shapes are not imported: the mesh keeps its base shape"),
            ("Curve", curves, "curves and NURBS surfaces are not imported"),
            ("Constraint", scene.constraints.len(), "constraints are not imported"),
            ("LODGroup", levels, "every level of detail is drawn"),
        ] {
            (0..count).for_each(|_| self.lose(kind, message));
        }
    }

    fn spend(&mut self, items: usize) -> Result<(), SourceError> {
        self.items_left = self.items_left.checked_sub(items).ok_or_else(parse::too_large)?;
        Ok(())
    }

    fn lose(&mut self, kind: &str, message: &str) {
        self.warnings.add_loss(kind, message, SourceLocation::new(self.file, Position::default()));
    }

    fn joint(&self, node: &ufbx::Node) -> Option<usize> {
        *self.joints.get(node.element.typed_id as usize)?
    }
}
