//! Turns a node's polygons into a mesh for each material, and reads the skin that bends them.

use std::collections::HashMap;

use dotwork_animation::Skin;
use dotwork_authoring::SourceError;
use dotwork_graphics::Mesh;
use dotwork_storage::Blob;
use glam::{Mat4, Vec2, Vec3, Vec4};
use indexmap::IndexMap;

use super::nodes::FbxNode;
use super::normals::Smoother;
use super::parse::damaged;
use super::reader::FbxReader;
use super::values::bounded;
use crate::models::meshes::unusable;

/// A joint's weight below this is not worth a warning when it is dropped.
const SLIGHTEST_WEIGHT: f64 = 0.01;

/// Equal for nodes whose meshes come out the same.
pub(super) fn sharing_key(
    node: &FbxNode<'_>,
    mesh: &ufbx::Mesh,
    joint: usize,
) -> (u32, Option<usize>) {
    let is_own = node.faces.is_some() || node.source.has_geometry_transform;
    (mesh.element.typed_id, is_own.then_some(joint))
}

#[derive(Clone, Copy)]
struct FbxVertex {
    /// The number of its position in the file, which is also that of its joint weights.
    point: u32,
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
    color: Vec4,
}

/// The triangles of one material. Corners that are alike in every way share a vertex.
#[derive(Default)]
struct Submesh {
    vertices: Vec<FbxVertex>,
    indices: Vec<u32>,
    known: HashMap<(u32, [u32; 3], [u32; 2], [u32; 4]), u32>,
}

impl Submesh {
    fn add_corner(&mut self, vertex: FbxVertex) {
        let key = (
            vertex.point,
            vertex.normal.to_array().map(f32::to_bits),
            vertex.uv.to_array().map(f32::to_bits),
            vertex.color.to_array().map(f32::to_bits),
        );
        self.indices.push(*self.known.entry(key).or_insert_with(|| {
            self.vertices.push(vertex);
            self.vertices.len() as u32 - 1
        }));
    }

    fn gather<T>(&self, attribute: impl FnMut(&FbxVertex) -> T) -> Vec<T> {
        self.vertices.iter().map(attribute).collect()
    }
}

/// The value of an attribute at a corner, unless the file leaves it out.
fn at_corner<'a, T>(values: &'a [T], indices: &[u32], corner: usize) -> Option<&'a T> {
    values.get(*indices.get(corner)? as usize)
}

impl FbxReader<'_> {
    /// A mesh for each of the node's material slots, in the order in which polygons first use them,
    /// and the numbers of those slots.
    pub(super) fn submeshes(
        &mut self,
        node: &FbxNode<'_>,
        mesh: &ufbx::Mesh,
    ) -> Result<(Vec<Option<Mesh>>, Vec<usize>), SourceError> {
        let all = || (0..mesh.faces.len() as u32).collect();
        let mut faces: Vec<u32> = node.faces.clone().unwrap_or_else(all);
        let count = faces.len();
        faces.retain(|&face| mesh.faces[face as usize].num_indices >= 3);
        if faces.len() < count {
            self.lose("Lines", "points and lines are not imported");
        }
        let corners = faces.iter().map(|&face| mesh.faces[face as usize].num_indices as usize);
        self.spend(count + corners.sum::<usize>())?;

        let placement = &node.source.geometry_to_node;
        let points = |face: ufbx::Face| -> Result<Vec<(u32, Vec3)>, SourceError> {
            let point = |corner: usize| {
                let number = *mesh.vertex_indices.get(corner)?;
                let point =
                    ufbx::transform_position(placement, *mesh.vertices.get(number as usize)?);
                Some((number, self.space.point(point))).filter(|(_, point)| point.is_finite())
            };
            let corners = (face.index_begin as usize..).take(face.num_indices as usize);
            let points: Option<Vec<_>> = corners.map(point).collect();
            points.ok_or_else(|| damaged("a polygon has a vertex that is missing or not finite"))
        };
        // A placement that mirrors turns polygons inside out, as negating X does.
        let is_mirrored = ufbx::matrix_determinant(placement) < 0.0;
        let has_normals = mesh.vertex_normal.exists && !self.settings.calculate_normals;
        let mut smoother = Smoother::new(self.settings.smoothing_angle);
        let mut face_normals = Vec::new();
        for &face in faces.iter().filter(|_| !has_normals) {
            face_normals.push(smoother.add_face(&points(mesh.faces[face as usize])?));
        }

        let for_normals = ufbx::matrix_for_normals(placement);
        let swapped = mesh.uv_sets.get(1).filter(|_| self.settings.swap_uvs);
        let uvs = swapped.map_or(&mesh.vertex_uv, |set| &set.vertex_uv);
        let (normals, colors) = (&mesh.vertex_normal, &mesh.vertex_color);
        let mut submeshes: IndexMap<usize, Submesh> = IndexMap::new();
        let mut triangles = Vec::new();
        for (order, &number) in faces.iter().enumerate() {
            let face = mesh.faces[number as usize];
            let points = points(face)?;
            let vertex = |corner: u32| {
                let (point, position) = points[(corner - face.index_begin) as usize];
                let corner = corner as usize;
                let normal = match face_normals.get(order) {
                    Some(&of_face) if is_mirrored => -smoother.normal(point, of_face),
                    Some(&of_face) => smoother.normal(point, of_face),
                    None => at_corner(&normals.values, &normals.indices, corner)
                        .map(|&it| {
                            self.space.direction(ufbx::transform_direction(&for_normals, it))
                        })
                        .filter(|normal| normal.is_finite())
                        .unwrap_or_default(),
                };
                let uv = at_corner(&uvs.values, &uvs.indices, corner)
                    .map(|uv| Vec2::new(uv.x as f32, uv.y as f32))
                    .filter(|uv| uv.is_finite())
                    .unwrap_or_default();
                let color = at_corner(&colors.values, &colors.indices, corner)
                    .map_or([1.0; 4], |it| {
                        [it.x, it.y, it.z, it.w].map(|it| bounded(it, 0.0, 1.0))
                    });
                FbxVertex { point, position, normal, uv, color: color.into() }
            };
            triangles.resize((points.len() - 2) * 3, 0);
            let made = mesh.triangulate_face(&mut triangles, face) as usize;
            let slot = mesh.face_material.get(number as usize).map_or(0, |&slot| slot as usize);
            let submesh = submeshes.entry(slot).or_default();
            for &[a, b, c] in &triangles.as_chunks().0[..made] {
                let corners = if is_mirrored { [a, b, c] } else { [a, c, b] };
                corners.into_iter().for_each(|corner| submesh.add_corner(vertex(corner)));
            }
        }
        let built = submeshes.values().map(|submesh| self.build(submesh, mesh).map(Some));
        Ok((built.collect::<Result<_, _>>()?, submeshes.into_keys().collect()))
    }

    fn build(&mut self, submesh: &Submesh, mesh: &ufbx::Mesh) -> Result<Mesh, SourceError> {
        let mut builder = Mesh::builder(submesh.gather(|it| it.position), submesh.indices.clone())
            .normals(submesh.gather(|it| it.normal))
            .uvs(submesh.gather(|it| it.uv));
        if mesh.vertex_color.exists {
            builder = builder.colors(submesh.gather(|it| it.color));
        }
        if let Some(skin) = skin_of(mesh) {
            let mut has_more = false;
            let weighed = submesh.gather(|vertex| {
                // The parser sorts a vertex's weights, heaviest first.
                let weights = weights_of(skin, vertex.point);
                has_more |= weights.get(4).is_some_and(|it| it.weight > SLIGHTEST_WEIGHT);
                heaviest_four(weights, skin.clusters.len() as u16)
            });
            if has_more {
                self.lose("SkinWeights", "only the heaviest four joints of a vertex are imported");
            }
            let (joints, weights) = weighed.into_iter().unzip();
            builder = builder.skin(joints, weights);
        }
        builder.build().map_err(|error| unusable(&error))
    }

    /// The skin of a mesh that is on `joint`, and the joints that are its bones.
    pub(super) fn skin(
        &mut self,
        mesh: &ufbx::Mesh,
        joint: usize,
    ) -> Result<(Option<Blob<Skin>>, Vec<usize>), SourceError> {
        let Some(skin) = skin_of(mesh) else { return Ok((None, Vec::new())) };
        if skin.clusters.len() >= usize::from(u16::MAX) {
            return Err(damaged(format!("a skin has {} bones", skin.clusters.len())));
        }
        self.spend(skin.clusters.len() * 16)?;
        let with_mesh = (joint, Mat4::IDENTITY);
        let (mut bindings, mut bones) = (Vec::new(), Vec::new());
        for cluster in &skin.clusters {
            let bone = cluster.bone_node.as_deref().and_then(|it| Some((it, self.joint(it)?)));
            let Some((bone, index)) = bone else {
                bindings.push(with_mesh);
                continue;
            };
            let (mut bind, shift) = (cluster.mesh_node_to_bone, pivot_shift(bone));
            (bind.m03, bind.m13, bind.m23) =
                (bind.m03 + shift.x, bind.m13 + shift.y, bind.m23 + shift.z);
            let bind = Some(self.space.matrix(&bind)).filter(Mat4::is_finite);
            bindings.push((index, bind.ok_or_else(|| damaged("a bind pose is not finite"))?));
            bones.push(index);
        }
        // One more joint holds the vertices that no bone was painted on.
        bindings.push(with_mesh);
        Ok((Some(Blob::new(Skin::new(bindings))), bones))
    }
}

fn skin_of(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    mesh.skin_deformers.first().map(|skin| &**skin).filter(|skin| !skin.clusters.is_empty())
}

fn weights_of(skin: &ufbx::SkinDeformer, point: u32) -> &[ufbx::SkinWeight] {
    let range = |vertex: &ufbx::SkinVertex| {
        skin.weights.get(vertex.weight_begin as usize..)?.get(..vertex.num_weights as usize)
    };
    skin.vertices.get(point as usize).and_then(range).unwrap_or_default()
}

/// A vertex with no weights goes with the joint `otherwise`.
fn heaviest_four(all: &[ufbx::SkinWeight], otherwise: u16) -> ([u16; 4], Vec4) {
    let (mut joints, mut weights) = ([0; 4], Vec4::ZERO);
    for (slot, weight) in all.iter().take(4).enumerate() {
        (joints[slot], weights[slot]) =
            (weight.cluster_index as u16, bounded(weight.weight, 0.0, 1e6));
    }
    if weights == Vec4::ZERO { ([otherwise, 0, 0, 0], Vec4::X) } else { (joints, weights) }
}

/// How far the contents of a bone moved when its origin was put at its pivot. The parser moves its
/// children and its own shape by that much, but leaves bind poses alone.
fn pivot_shift(bone: &ufbx::Node) -> ufbx::Vec3 {
    match (bone.children.first(), &bone.mesh) {
        (Some(child), _) => child.adjust_pre_translation,
        (None, None) => bone.geometry_transform.translation,
        (None, Some(_)) => ufbx::Vec3::default(),
    }
}
