//! Makes a Bevy mesh of the triangles of one surface.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use bevy_asset::{Handle, RenderAssetUsages};
use bevy_color::ColorToComponents;
use bevy_ecs::prelude::World;
use bevy_mesh::{Indices, Mesh as BevyMesh, VertexAttributeValues};
use dotwork::feed::AssetId;
use dotwork::graphics::{Mesh, Surface};
use wgpu_types::PrimitiveTopology;

use super::cache::AssetCache;
use super::materials::linear;

/// Bevy uses every attribute that a mesh has, so surfaces that want different ones get different meshes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct BevyMeshKey {
    mesh: AssetId,
    indices: Range<usize>,
    has_colors: bool,
    has_tangents: bool,
    is_skinned: bool,
}

impl BevyMeshKey {
    pub fn new(id: AssetId, mesh: &Mesh, surface: &Surface, is_skinned: bool) -> Self {
        Self {
            mesh: id,
            indices: surface.indices(mesh),
            has_colors: surface.vertex_colors && mesh.colors().is_some(),
            has_tangents: surface.normal_texture.is_some(),
            is_skinned,
        }
    }
}

#[derive(Default)]
pub(super) struct Meshes(AssetCache<BevyMeshKey>);

impl Meshes {
    /// `mesh` is the one that the key names, in right-handed space.
    pub fn get(&mut self, host: &mut World, key: BevyMeshKey, mesh: &Mesh) -> Handle<BevyMesh> {
        self.0.get_or_add(host, key.clone(), || convert(mesh, &key))
    }

    pub fn forget(&mut self, changed: &HashSet<AssetId>) {
        self.0.forget(|key| changed.contains(&key.mesh));
    }
}

fn convert(mesh: &Mesh, key: &BevyMeshKey) -> BevyMesh {
    // A surface takes only the vertices that it uses, or many small ones would each copy them all.
    let (mut used, mut numbers) = (Vec::new(), HashMap::new());
    let renumber = |&index: &u32| {
        *numbers.entry(index).or_insert_with(|| {
            used.push(index as usize);
            used.len() as u32 - 1
        })
    };
    let indices = mesh.indices()[key.indices.clone()].iter().map(renumber).collect();

    let mut converted =
        BevyMesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default());
    converted.insert_indices(Indices::U32(indices));
    let positions = pick(&used, mesh.positions(), |it| it.to_array());
    converted.insert_attribute(BevyMesh::ATTRIBUTE_POSITION, positions);
    let normals = pick(&used, mesh.normals(), |it| it.to_array());
    converted.insert_attribute(BevyMesh::ATTRIBUTE_NORMAL, normals);
    // V runs upwards in Dotwork and downwards in Bevy.
    let uvs = pick(&used, mesh.uvs(), |it| [it.x, 1.0 - it.y]);
    converted.insert_attribute(BevyMesh::ATTRIBUTE_UV_0, uvs);
    if let Some(colors) = mesh.colors().filter(|_| key.has_colors) {
        let colors = pick(&used, colors, |it| linear(it).to_f32_array());
        converted.insert_attribute(BevyMesh::ATTRIBUTE_COLOR, colors);
    }
    if let Some((joints, weights)) = mesh.joints().zip(mesh.weights()).filter(|_| key.is_skinned) {
        let joints = VertexAttributeValues::Uint16x4(pick(&used, joints, |it| it));
        converted.insert_attribute(BevyMesh::ATTRIBUTE_JOINT_INDEX, joints);
        let weights = pick(&used, weights, |it| it.to_array());
        converted.insert_attribute(BevyMesh::ATTRIBUTE_JOINT_WEIGHT, weights);
    }
    if key.has_tangents
        && let Err(error) = converted.generate_tangents()
    {
        log::warn!("a mesh is drawn without its normal texture: {error}");
    }
    converted
}

fn pick<T: Copy, U>(vertices: &[usize], values: &[T], convert: impl Fn(T) -> U) -> Vec<U> {
    vertices.iter().map(|&vertex| convert(values[vertex])).collect()
}
