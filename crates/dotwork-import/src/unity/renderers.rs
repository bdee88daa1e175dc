//! Joins a renderer, its mesh and its materials into one component.

use dotwork_authoring::{AssetRef, SourceComponent, SourceObject, SourceValue};
use dotwork_graphics::{MaterialAuthoring, Mesh};

use super::container::{SAVED_ID, class};
use super::convert::Converter;
use super::fields::{primitive_mesh, switched};
use super::material::grey;
use super::node::{FileReference, YamlNode};
use super::notes::Loss;
use crate::renderer::renderer;

/// What became of a component's reference to a mesh.
pub(super) enum FoundMesh {
    /// There is none. Scripts fill such components at run time.
    Empty,
    /// As a renderer's or a collider's field.
    Usable(SourceValue),
    /// The file that it is in, if that is known, and what to call it in a warning.
    Unreadable(SourceValue, String),
}

impl Converter<'_, '_> {
    pub fn add_renderer(&mut self, object: &mut SourceObject, index: usize) {
        let graph = self.graph;
        let item = &graph.items[index];
        let holder = match item.class {
            class::SKINNED_MESH_RENDERER => Some(index),
            _ => item.owner.and_then(|owner| self.mesh_filters.get(&owner)).copied(),
        };
        let (mesh, problem) =
            match holder.map_or(FoundMesh::Empty, |it| self.mesh_of(it, &object.name)) {
                FoundMesh::Empty => {
                    return self.library.notes.add(Loss::NoMesh, "MeshRenderer", item.anchor);
                }
                FoundMesh::Usable(mesh) => (mesh, None),
                FoundMesh::Unreadable(file, label) => (file, Some(label)),
            };
        let mut materials: Vec<MaterialAuthoring> =
            item.body.list_of("m_Materials").iter().map(|it| self.material(index, it)).collect();
        materials.extend(materials.is_empty().then(grey));
        // The built-in shapes have no vertex colours to ignore.
        if mesh.as_str().is_some() {
            materials.iter_mut().for_each(|material| material.vertex_colors = true);
        }
        let component = switched(renderer(mesh, &materials), item);
        if let Some(label) = problem {
            self.library.notes.add(Loss::UnreadableMesh, label, item.anchor);
            return object.unknown.push(component);
        }
        object.components.push(component);
        if let Some(holder) = holder {
            object.components.extend(self.skin(holder));
        }
    }

    fn material(&mut self, holder: usize, entry: &YamlNode) -> MaterialAuthoring {
        let (graph, library) = (self.graph, &mut self.library);
        let place = graph.items[holder].anchor;
        match entry.reference() {
            FileReference::Linked(offset) => {
                let saved = holder.wrapping_add_signed(offset);
                self.materials.in_scene(saved, &graph.items[saved].body, place, library)
            }
            reference => self.materials.behind(reference, place, library),
        }
    }

    /// The `m_Mesh` of the item at `holder`, which is on an object called `name`.
    pub fn mesh_of(&mut self, holder: usize, name: &str) -> FoundMesh {
        let graph = self.graph;
        let (guid, id) = match graph.items[holder].body.reference_of(&["m_Mesh"]) {
            FileReference::Null => return FoundMesh::Empty,
            FileReference::Local(id) => {
                return FoundMesh::Unreadable(SourceValue::NONE, format!("object {id}"));
            }
            FileReference::Linked(offset) => {
                let saved = &graph.items[holder.wrapping_add_signed(offset)].body;
                let file = AssetRef::new(&self.library.files[saved.place.file as usize]);
                let id = saved.text_of(SAVED_ID).unwrap_or_default();
                return self.saved_mesh(file.with_part(format!("mesh/{id}")), holder);
            }
            FileReference::Asset(guid, id) => (guid, id),
        };
        if let Some(shape) = primitive_mesh(guid, id) {
            return FoundMesh::Usable(shape.into());
        }
        let file = self.library.path(guid);
        if let Some(file) =
            file.as_ref().filter(|it| matches!(&*it.extension(), "asset" | "prefab"))
        {
            return self.saved_mesh(AssetRef::new(file).with_part(format!("mesh/{id}")), holder);
        }
        #[cfg(feature = "fbx")]
        let in_fbx = self.library.model_asset(guid).map(|model| {
            let model = model?;
            let missing = || format!("{}, which has no mesh {id}", model.file.file_name());
            model.mesh(id).map(|(_, part)| part.mesh.clone()).ok_or_else(missing)
        });
        #[cfg(not(feature = "fbx"))]
        let in_fbx = None;
        let found = in_fbx.unwrap_or_else(|| {
            self.models.get(guid, &mut self.library).and_then(|model| model.mesh(name))
        });
        match found {
            Ok(mesh) => FoundMesh::Usable(mesh.into()),
            Err(label) => FoundMesh::Unreadable(
                file.map_or(SourceValue::NONE, |it| AssetRef::new(it).into()),
                label,
            ),
        }
    }

    fn saved_mesh(&mut self, asset: AssetRef, holder: usize) -> FoundMesh {
        #[cfg(feature = "models")]
        if let Ok(left_out) = self.library.context.asset::<super::saved_mesh::LeftOut>(&asset) {
            let place = self.graph.items[holder].anchor;
            left_out
                .0
                .iter()
                .for_each(|it| self.library.notes.add(Loss::Setting, format!("Mesh.{it}"), place));
        }
        #[cfg(not(feature = "models"))]
        let _ = holder;
        match self.library.context.asset::<Mesh>(&asset) {
            Ok(mesh) if mesh.triangle_count() == 0 => FoundMesh::Empty,
            Ok(_) => FoundMesh::Usable(asset.into()),
            Err(error) => {
                let name = asset.file().map_or("", |file| file.file_name());
                let label = format!("a mesh saved in {name}: {}", error.cause());
                FoundMesh::Unreadable(asset.into(), label)
            }
        }
    }

    /// What bends the mesh of the item at `holder`, if it is a skinned renderer.
    fn skin(&mut self, holder: usize) -> Option<SourceComponent> {
        let item = &self.graph.items[holder];
        #[cfg(feature = "fbx")]
        if item.class == class::SKINNED_MESH_RENDERER
            && let FileReference::Asset(guid, id) = item.body.reference_of(&["m_Mesh"])
            && let Some(Ok(model)) = self.library.model_asset(guid)
            && let Some((part, _)) = model.mesh(id).filter(|(_, part)| part.skin.is_some())
        {
            let bones = self.bones(holder, &model, part);
            if bones.contains(&None) {
                self.library.notes.add(Loss::Setting, "SkinnedMeshRenderer.m_Bones", item.anchor);
            }
            let bones =
                SourceValue::list(bones.into_iter().map(|bone| bone.unwrap_or_else(|| "".into())));
            let skin = SourceComponent::new("ModelSkin").with("model", AssetRef::new(&model.file));
            return Some(skin.with("part", part as u64).with("bones", bones));
        }
        if !item.body.list_of("m_Bones").is_empty() {
            self.library.notes.add(Loss::Setting, "SkinnedMeshRenderer.m_Bones", item.anchor);
        }
        None
    }

    /// For each joint of the skin of a model's `part`, the object that stands for it, unless the
    /// scene has lost that. An empty reference means the renderer's own object.
    #[cfg(feature = "fbx")]
    fn bones(
        &self,
        holder: usize,
        model: &super::model_asset::ModelAsset,
        part: usize,
    ) -> Vec<Option<SourceValue>> {
        let graph = self.graph;
        let object = |bone: &YamlNode| {
            let FileReference::Linked(offset) = bone.reference() else { return None };
            let object = graph.object_of(holder.wrapping_add_signed(offset))?;
            Some((graph.items[object].body.text_of("m_Name")?, self.keys.get(&object)?))
        };
        let listed: Vec<_> =
            graph.items[holder].body.list_of("m_Bones").iter().map(object).collect();
        let by_name: std::collections::HashMap<_, _> = listed.iter().flatten().copied().collect();
        let (joints, part) =
            (model.imported.model.skeleton.joints(), &model.imported.model.parts[part]);
        let mut bones = model.details().nodes[part.joint].bones.iter().enumerate().peekable();
        let bindings =
            part.skin.iter().filter(|_| !listed.is_empty()).flat_map(|skin| skin.bindings());
        let bone = |(joint, _): (usize, _)| {
            let Some((place, _)) = bones.next_if(|&(_, &bone)| bone == joint) else {
                return Some("".into());
            };
            // Unity may list them in another order than the file, and a scene may rename them.
            let (name, in_place) = (joints[joint].name(), listed.get(place).copied().flatten());
            let namesake =
                in_place.filter(|it| it.0 == name).map(|it| it.1).or(by_name.get(name).copied());
            namesake.or(in_place.map(|it| it.1)).map(SourceValue::object_reference)
        };
        bindings.map(bone).collect()
    }
}
