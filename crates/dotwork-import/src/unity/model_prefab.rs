//! Makes the prefab that Unity would make of an FBX or OBJ file, with the same ids.
//!
//! Once a model is a [`Graph`], its instances are overridden and added to like any other prefab's.

use dotwork_animation::JointPose;
use dotwork_authoring::{SourceComponent, SourceValue};

use super::container::{YamlDocument, class};
use super::files::stem;
use super::graph::{Graph, ObjectOrigin, link};
use super::model_asset::ModelAsset;
use super::model_ids::{Ids, class_name};
use super::node::{FileId, FileReference, Guid, YamlContent, YamlNode, YamlPosition};
use crate::models::fbx::NodeDetails;
use crate::models::scene::{is_animated, is_too_deep};

const ROOT_NAME: &str = "//RootNode";
const ROOT_PATH: &str = "//RootNode/root";

/// Unity's id for a model's avatar, which is never hashed.
const AVATAR: FileId = 9_000_000;

struct ModelPrefabBuilder<'model> {
    model: &'model ModelAsset,
    guid: Guid,
    place: YamlPosition,
    ids: Ids<'model>,
    graph: Graph,
}

/// A game object that has been added, with what the ids of its components are made from.
#[derive(Clone)]
struct AddedObject {
    object: usize,
    transform: usize,
    name: String,
    path: String,
}

pub(super) fn build(model: &ModelAsset, guid: Guid, place: YamlPosition) -> Graph {
    let (details, joints) = (model.details(), model.imported.model.skeleton.joints());
    let ids = Ids::new(&details.settings);
    let mut builder = ModelPrefabBuilder { model, guid, place, ids, graph: Graph::default() };

    let first_is_root = model.first_is_root();
    let root = builder.object(stem(&model.file), first_is_root.then(|| joints[0].rest()), None);
    if details.settings.has_animator {
        // A humanoid starts with root motion on, and with no pose while it is unseen.
        let flag = builder.text(u8::from(details.settings.is_humanoid));
        let fields = vec![
            ("m_Avatar", builder.reference(AVATAR)),
            ("m_ApplyRootMotion", flag.clone()),
            ("m_CullingMode", flag),
        ];
        builder.component(&root, class::ANIMATOR, fields);
    }
    let is_driven = is_animated(&model.imported.model) && !is_too_deep(joints);
    let mut nodes: Vec<AddedObject> = Vec::with_capacity(joints.len());
    for (index, joint) in joints.iter().enumerate() {
        // A scene places the root, so no animator may move it as a joint.
        if index == 0 && first_is_root {
            nodes.push(root.clone());
            continue;
        }
        let parent = joint.parent().map_or(&root, |parent| &nodes[parent]);
        let node = builder.object(joint.name(), Some(joint.rest()), Some(parent));
        if is_driven {
            builder.graph.items[node.object].origin = ObjectOrigin::Joint(guid, index);
        }
        nodes.push(node);
    }
    for (node, detail) in nodes.iter().zip(&details.nodes) {
        builder.renderer(node, detail, &nodes);
    }
    for (joint, component) in &model.imported.components {
        builder.camera_or_light(&nodes[*joint], component);
    }
    builder.graph
}

impl ModelPrefabBuilder<'_> {
    fn object(
        &mut self,
        name: &str,
        pose: Option<JointPose>,
        parent: Option<&AddedObject>,
    ) -> AddedObject {
        let (id_name, path) = match parent {
            Some(parent) => (name, format!("{}/{name}", parent.path)),
            None => (ROOT_NAME, ROOT_PATH.to_owned()),
        };
        let mut added = AddedObject { object: 0, transform: 0, name: id_name.to_owned(), path };
        // Only hashes use paths, and a deep model's would take a great deal of memory.
        if !self.model.details().settings.ids_from_paths {
            added.path.clear();
        }
        let pose = pose.iter().flat_map(|pose| {
            [
                ("m_LocalPosition", self.vector("xyz", &pose.position.to_array())),
                ("m_LocalRotation", self.vector("xyzw", &pose.rotation.to_array())),
                ("m_LocalScale", self.vector("xyz", &pose.scale.to_array())),
            ]
        });
        let pose = pose.collect();
        added.object = self.item(&added, class::GAME_OBJECT, vec![("m_Name", self.text(name))]);
        added.transform = self.item(&added, class::TRANSFORM, pose);
        self.graph.pair(added.object, added.transform);
        self.graph.items[added.transform].father = parent.map(|parent| parent.transform);
        match parent {
            Some(parent) => self.graph.items[parent.transform].members.push(added.transform),
            None => self.graph.roots.push(added.transform),
        }
        added
    }

    fn renderer(&mut self, node: &AddedObject, detail: &NodeDetails, nodes: &[AddedObject]) {
        let Some(part) = detail.part else { return };
        let mesh = ("m_Mesh", self.reference(self.model.mesh_ids[part]));
        let materials =
            detail.materials.iter().map(|&it| self.reference(self.model.material_ids[it]));
        let mut fields = vec![
            ("m_Enabled", self.text(u8::from(!detail.is_hidden))),
            ("m_Materials", self.node(YamlContent::List(materials.collect()))),
        ];
        if !detail.is_deformed {
            self.component(node, class::MESH_FILTER, vec![mesh.clone()]);
            self.component(node, class::MESH_RENDERER, fields);
            if self.model.details().settings.add_colliders {
                self.component(node, class::MESH_COLLIDER, vec![mesh]);
            }
            return;
        }
        let holder = self.graph.items.len();
        let bone =
            |&joint: &usize| YamlContent::Reference(link(holder, Some(nodes[joint].transform)));
        let bones = detail.bones.iter().map(|joint| self.node(bone(joint))).collect();
        fields.extend([mesh, ("m_Bones", self.node(YamlContent::List(bones)))]);
        let index = self.component(node, class::SKINNED_MESH_RENDERER, fields);
        // Some settings have Unity give such a mesh a plain renderer, which scenes then override.
        self.answer_to(node, class::MESH_RENDERER, index);
    }

    fn camera_or_light(&mut self, node: &AddedObject, component: &SourceComponent) {
        let mut fields = vec![("m_Enabled", self.text(u8::from(component.enabled != Some(false))))];
        for entry in &component.fields {
            let name = match &*entry.key {
                "field_of_view" => "field of view",
                "near" => "near clip plane",
                "far" => "far clip plane",
                "orthographic" => "orthographic",
                "orthographic_size" => "orthographic size",
                "intensity" => "m_Intensity",
                "spot_angle" => "m_SpotAngle",
                "inner_spot_angle" => "m_InnerSpotAngle",
                "kind" => "m_Type",
                "color" => "m_Color",
                "shadows" => "m_Shadows",
                _ => continue,
            };
            let value = self.as_unity_writes(&entry.value);
            fields.push((
                name,
                if name == "m_Shadows" { self.map(vec![("m_Type", value)]) } else { value },
            ));
        }
        let class = if component.type_name == "Camera" { class::CAMERA } else { class::LIGHT };
        self.component(node, class, fields);
    }

    /// A flag, a number, a colour or a kind of light.
    fn as_unity_writes(&self, value: &SourceValue) -> YamlNode {
        let number = |value: &SourceValue| value.as_f64().unwrap_or_default() as f32;
        match (value.as_bool(), value.as_list(), value.as_str()) {
            (Some(flag), ..) => self.text(u8::from(flag)),
            (_, Some(channels), _) => {
                self.vector("rgba", &channels.iter().map(number).collect::<Vec<_>>())
            }
            (.., Some(kind)) => self.text(
                super::fields::LIGHT_KINDS.iter().position(|it| *it == kind).unwrap_or_default(),
            ),
            _ => self.text(number(value)),
        }
    }

    fn component(
        &mut self,
        node: &AddedObject,
        class: u32,
        fields: Vec<(&str, YamlNode)>,
    ) -> usize {
        let index = self.item(node, class, fields);
        self.graph.items[index].owner = Some(node.object);
        self.graph.items[node.object].members.push(index);
        index
    }

    fn item(&mut self, node: &AddedObject, class: u32, fields: Vec<(&str, YamlNode)>) -> usize {
        let id = self.answer_to(node, class, self.graph.items.len());
        let (type_name, body) = (class_name(class).into(), self.map(fields));
        self.graph.push(YamlDocument { class, id, stripped: false, type_name, body })
    }

    /// Has the ids for this class on `node` lead to the item at `index`, and returns the first.
    fn answer_to(&mut self, node: &AddedObject, class: u32, index: usize) -> FileId {
        let ids = self.ids.of_node(class, &node.name, &node.path);
        for &id in &ids {
            self.graph.ids.entry(id).or_insert(index);
        }
        ids[0]
    }

    fn node(&self, content: YamlContent) -> YamlNode {
        YamlNode::new(self.place, content)
    }

    fn text(&self, value: impl ToString) -> YamlNode {
        self.node(YamlContent::Text(value.to_string().into()))
    }

    fn reference(&self, id: FileId) -> YamlNode {
        self.node(YamlContent::Reference(FileReference::Asset(self.guid, id)))
    }

    fn map(&self, fields: Vec<(&str, YamlNode)>) -> YamlNode {
        let fields = fields.into_iter().map(|(name, node)| (name.into(), node));
        self.node(YamlContent::Map(Box::new(fields.collect())))
    }

    /// A map from each letter of `names` to one of `parts`.
    fn vector(&self, names: &str, parts: &[f32]) -> YamlNode {
        self.map(
            parts.iter().zip(0..).map(|(part, at)| (&names[at..=at], self.text(part))).collect(),
        )
    }
}
