//! Meshes.

use std::collections::HashMap;

use dotwork_authoring::SourceError;
use dotwork_graphics::Mesh;
use glam::{Vec2, Vec3, Vec4};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index};

use super::errors::within;
use super::reader::GltfReader;
use super::values::srgb;
use crate::models::handedness::mirror_vector;
use crate::models::meshes::{NamedMesh, unusable};

/// What a copy of a vertex counts as, towards the limit on numbers.
const NUMBERS_IN_A_VERTEX: usize = 8;

impl GltfReader<'_> {
    pub(super) fn meshes(&mut self) -> Result<Vec<NamedMesh>, SourceError> {
        let mut meshes = Vec::new();
        for (index, mesh) in self.root.meshes.iter().enumerate() {
            let primitives = mesh.primitives.iter().map(|primitive| self.primitive(primitive));
            let primitives = primitives.collect::<Result<_, _>>();
            let primitives =
                primitives.map_err(|it| within(format_args!("meshes[{index}]"), &it))?;
            meshes.push(NamedMesh { name: mesh.name.clone(), primitives });
        }
        Ok(meshes)
    }

    fn primitive(&mut self, primitive: &Primitive) -> Result<Option<Mesh>, SourceError> {
        let attribute = |semantic| primitive.attributes.get(&Valid(semantic)).copied();
        let (
            Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)),
            Some(positions),
        ) = (primitive.mode, attribute(Semantic::Positions))
        else {
            self.lose("Lines", "points, lines and primitives with no positions are not imported");
            return Ok(None);
        };
        if primitive.targets.as_ref().is_some_and(|targets| !targets.is_empty()) {
            self.lose(
                "BlendShape",
                "morph targets are not imported: the mesh keeps its base shape",
            );
        }
        if attribute(Semantic::Joints(1)).is_some() {
            self.lose("SkinWeights", "only the first four joints of each vertex are imported");
        }

        let vectors = |accessor| -> Result<Vec<Vec3>, SourceError> {
            let values = self.data.floats::<3>(accessor)?;
            Ok(values.into_iter().map(|value| mirror_vector(value.into())).collect())
        };
        let positions = vectors(positions)?;
        let corners: Vec<u32> = match primitive.indices {
            Some(indices) => self.data.integers::<u32, 1>(indices)?.into_flattened(),
            None => (0..positions.len() as u32).collect(),
        };
        let mut indices = triangles(mode, &corners);
        let copies = match attribute(Semantic::Normals) {
            Some(_) => VertexCopies::default(),
            None => VertexCopies::for_flat_shading(&positions, &mut indices),
        };
        self.data.spend(copies.originals.len() * NUMBERS_IN_A_VERTEX)?;
        let mut mesh = Mesh::builder(copies.extend(positions), indices);
        if let Some(normals) = attribute(Semantic::Normals) {
            // Exporters give NaN to the corners of triangles with no area.
            let or_zero = |normal: Vec3| if normal.is_finite() { normal } else { Vec3::ZERO };
            mesh = mesh.normals(vectors(normals)?.into_iter().map(or_zero).collect());
        }
        if let Some(uvs) = attribute(Semantic::TexCoords(0)) {
            let from_below =
                |[u, v]: [f32; 2]| Some(Vec2::new(u, 1.0 - v)).filter(|it| it.is_finite());
            let uvs = self.data.floats(uvs)?.into_iter().map(from_below);
            mesh = mesh.uvs(copies.extend(uvs.map(Option::unwrap_or_default).collect()));
        }
        if let Some(colors) = attribute(Semantic::Colors(0)) {
            mesh = mesh.colors(copies.extend(self.colors(colors)?.into_iter().map(srgb).collect()));
        }
        if let Some((joints, weights)) =
            attribute(Semantic::Joints(0)).zip(attribute(Semantic::Weights(0)))
        {
            // A vertex that no joint was painted on goes with the first.
            let or_first = |weights: [f32; 4]| {
                let weights = weights.map(|weight| if weight > 0.0 { weight } else { 0.0 });
                if weights == [0.0; 4] { Vec4::X } else { weights.into() }
            };
            let weights = self.data.floats(weights)?.into_iter().map(or_first).collect();
            mesh = mesh.skin(copies.extend(self.data.integers(joints)?), copies.extend(weights));
        }
        mesh.build().map(Some).map_err(|error| unusable(&error))
    }

    fn colors(&self, accessor: Index<Accessor>) -> Result<Vec<Vec4>, SourceError> {
        Ok(if self.data.width(accessor)? == 3 {
            self.data
                .floats(accessor)?
                .into_iter()
                .map(|it| Vec3::from_array(it).extend(1.0))
                .collect()
        } else {
            self.data.floats(accessor)?.into_iter().map(Vec4::from_array).collect()
        })
    }
}

/// Three corners for each triangle. Negating X turns a triangle inside out, so they are reversed.
fn triangles(mode: Mode, corners: &[u32]) -> Vec<u32> {
    let windows = corners.array_windows();
    match mode {
        Mode::TriangleStrip => windows
            .enumerate()
            .flat_map(|(number, &[a, b, c])| if number % 2 == 0 { [a, c, b] } else { [a, b, c] })
            .collect(),
        Mode::TriangleFan => windows.flat_map(|&[_, b, c]| [corners[0], c, b]).collect(),
        _ => corners.as_chunks().0.iter().flat_map(|&[a, b, c]| [a, c, b]).collect(),
    }
}

/// Vertices that are added to the end of a mesh as copies of others.
#[derive(Default)]
struct VertexCopies {
    originals: Vec<usize>,
}

impl VertexCopies {
    /// A primitive with no normals is flat, so triangles that face different ways cannot share a
    /// vertex. This gives them copies, from which the mesh then works out the right normals.
    fn for_flat_shading(positions: &[Vec3], indices: &mut [u32]) -> Self {
        let mut originals = Vec::new();
        let mut is_taken = vec![false; positions.len()];
        let mut by_facing = HashMap::new();
        // An index that is out of range must stay so, for the mesh to refuse it.
        if indices.iter().any(|&index| index as usize >= positions.len()) {
            return Self::default();
        }
        for corners in indices.as_chunks_mut::<3>().0 {
            let [a, b, c] = corners.map(|index| positions[index as usize]);
            let facing = ((b - a).cross(c - a).normalize_or_zero() * 1024.0).round().as_ivec3();
            for corner in corners {
                let original = *corner as usize;
                *corner = *by_facing.entry((original, facing)).or_insert_with(|| {
                    if !std::mem::replace(&mut is_taken[original], true) {
                        return original as u32;
                    }
                    originals.push(original);
                    (positions.len() + originals.len() - 1) as u32
                });
            }
        }
        Self { originals }
    }

    /// An attribute's values, followed by those of the copies.
    fn extend<T: Copy>(&self, mut values: Vec<T>) -> Vec<T> {
        let copied: Vec<T> =
            self.originals.iter().filter_map(|&it| values.get(it).copied()).collect();
        values.extend(copied);
        values
    }
}
