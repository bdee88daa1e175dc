//! Lists a file's nodes depth first, under the names that Unity gives them.

use std::collections::{HashMap, HashSet};

use dotwork_authoring::SourceComponent;
use indexmap::IndexMap;
use ufbx::{LightType, ProjectionMode};

use super::reader::FbxReader;
use super::values::{bounded, color};

pub(super) struct FbxNode<'scene> {
    pub source: &'scene ufbx::Node,
    pub parent: Option<usize>,
    /// Unique among its siblings.
    pub name: String,
    pub original_name: String,
    /// The faces of an OBJ group. Other nodes have all the faces of their mesh.
    pub faces: Option<Vec<u32>>,
}

impl<'scene> FbxReader<'scene> {
    pub(super) fn nodes(&mut self) -> Vec<FbxNode<'scene>> {
        let mut nodes = Vec::new();
        let mut pending = children(&self.scene.root_node, None);
        while let Some(node) = pending.pop() {
            self.joints[node.source.element.typed_id as usize] = Some(nodes.len());
            pending.extend(children(node.source, Some(nodes.len())));
            nodes.push(node);
        }
        nodes
    }

    /// A node for each name that an OBJ file gives to groups of faces.
    pub(super) fn groups(&self) -> Vec<FbxNode<'scene>> {
        let mut nodes = Vec::new();
        for source in &self.scene.root_node.children {
            let Some(mesh) = source.mesh.as_deref() else { continue };
            let mut by_name: IndexMap<&str, Vec<u32>> = IndexMap::new();
            for face in 0..mesh.faces.len() {
                let group =
                    mesh.face_group.get(face).and_then(|&it| mesh.face_groups.get(it as usize));
                let name = group.map(|group| &*group.name).filter(|name| !name.is_empty());
                by_name.entry(name.unwrap_or("default")).or_default().push(face as u32);
            }
            nodes.extend(by_name.into_iter().map(|(name, faces)| {
                let name = name.split_whitespace().collect::<Vec<_>>().join("_");
                FbxNode {
                    source,
                    parent: None,
                    original_name: name.clone(),
                    name,
                    faces: Some(faces),
                }
            }));
        }
        nodes
    }

    pub(super) fn camera_or_light(&mut self, node: &ufbx::Node) -> Option<SourceComponent> {
        if let Some(camera) = node.camera.as_deref().filter(|_| self.settings.import_cameras) {
            return Some(self.camera(camera));
        }
        let light = node.light.as_deref().filter(|_| self.settings.import_lights)?;
        let kind = match light.type_ {
            LightType::Point => "point",
            LightType::Directional => "directional",
            LightType::Spot => "spot",
            LightType::Area | LightType::Volume => {
                self.lose("AreaLight", "area and volume lights are not imported");
                return None;
            }
        };
        let mut component = SourceComponent::new("dotwork:Light")
            .with("kind", kind)
            .with("color", color(light.color.x, light.color.y, light.color.z))
            .with("intensity", bounded(light.intensity, 0.0, f32::MAX))
            .with("shadows", light.cast_shadows);
        if light.type_ == LightType::Spot {
            component = component
                .with("spot_angle", bounded(light.outer_angle, 0.0, 180.0))
                .with("inner_spot_angle", bounded(light.inner_angle, 0.0, 180.0));
        }
        component.enabled = (!light.cast_light).then_some(false);
        Some(component)
    }

    /// Exporters often give a camera planes that show nothing, which must not stop a bake.
    fn camera(&self, camera: &ufbx::Camera) -> SourceComponent {
        let metres = |length: f64, least: f32| bounded(length * self.space.unit, least, 1e30);
        let near = metres(camera.near_plane, 0.001);
        SourceComponent::new("Camera")
            .with("field_of_view", bounded(camera.field_of_view_deg.y, 0.001, 179.0))
            .with("near", near)
            .with("far", metres(camera.far_plane, 0.0).max(near * 2.0))
            .with("orthographic", camera.projection_mode == ProjectionMode::Orthographic)
            .with("orthographic_size", metres(camera.orthographic_size.y / 2.0, 0.001))
    }
}

/// The children of `node`, last first. Those that share a name become `leg`, `leg 1` and `leg 2`.
fn children(node: &ufbx::Node, parent: Option<usize>) -> Vec<FbxNode<'_>> {
    let mut taken: HashSet<String> =
        node.children.iter().map(|it| it.element.name.to_string()).collect();
    let mut last_numbers: HashMap<&str, usize> = HashMap::new();
    let mut nodes = Vec::with_capacity(node.children.len());
    for source in &node.children {
        let original: &str = &source.element.name;
        let mut name = original.to_owned();
        match last_numbers.get_mut(original) {
            Some(number) => {
                while !taken.insert(name.clone()) {
                    *number += 1;
                    name = format!("{original} {number}");
                }
            }
            None => drop(last_numbers.insert(original, 0)),
        }
        if name.is_empty() {
            name = format!("Node {}", source.element.typed_id);
        }
        nodes.push(FbxNode {
            source,
            parent,
            name,
            original_name: original.to_owned(),
            faces: None,
        });
    }
    nodes.reverse();
    nodes
}
