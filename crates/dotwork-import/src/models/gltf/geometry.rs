//! Meshes and their materials.

use dotwork_authoring::{Error, ErrorKind};
use dotwork_graphics::{Material, Mesh, linear_to_srgb};
use glam::{Vec2, Vec3, Vec4};
use gltf::json::material::AlphaMode;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index};

use super::{Reader, follow, within};
use crate::models::meshes::NamedMesh;
use crate::models::mirror_vector;

impl Reader<'_> {
    pub(super) fn meshes(&mut self) -> Result<Vec<NamedMesh>, Error> {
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

    fn primitive(&mut self, primitive: &Primitive) -> Result<Option<Mesh>, Error> {
        let attribute = |semantic| primitive.attributes.get(&Valid(semantic)).copied();
        let (
            Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)),
            Some(positions),
        ) = (primitive.mode, attribute(Semantic::Positions))
        else {
            self.warn("points, lines and primitives with no positions are not imported");
            return Ok(None);
        };
        if primitive.targets.as_ref().is_some_and(|targets| !targets.is_empty()) {
            self.warn("morph targets are not imported: the mesh keeps its base shape");
        }
        if attribute(Semantic::Joints(1)).is_some() {
            self.warn("only the first four joints of each vertex are imported");
        }

        let vectors = |accessor| -> Result<Vec<Vec3>, Error> {
            let values = self.data.floats::<3>(accessor)?;
            Ok(values.into_iter().map(|value| mirror_vector(value.into())).collect())
        };
        let positions = vectors(positions)?;
        let corners: Vec<u32> = match primitive.indices {
            Some(indices) => self.data.integers::<u32, 1>(indices)?.into_flattened(),
            None => (0..positions.len() as u32).collect(),
        };
        let mut mesh = Mesh::builder(positions, triangles(mode, &corners));
        if let Some(normals) = attribute(Semantic::Normals) {
            // Exporters give NaN to the corners of triangles with no area.
            let or_zero = |normal: Vec3| if normal.is_finite() { normal } else { Vec3::ZERO };
            mesh = mesh.normals(vectors(normals)?.into_iter().map(or_zero).collect());
        }
        if let Some(uvs) = attribute(Semantic::TexCoords(0)) {
            let from_below =
                |[u, v]: [f32; 2]| Some(Vec2::new(u, 1.0 - v)).filter(|it| it.is_finite());
            let uvs = self.data.floats(uvs)?.into_iter().map(from_below);
            mesh = mesh.uvs(uvs.map(Option::unwrap_or_default).collect());
        }
        if let Some(colors) = attribute(Semantic::Colors(0)) {
            mesh = mesh.colors(self.colors(colors)?.into_iter().map(srgb).collect());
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
            mesh = mesh.skin(self.data.integers(joints)?, weights);
        }
        mesh.build().map(Some).map_err(|error| {
            let message = error.to_string();
            let cause = message.split("; ").next().unwrap_or_default();
            Error::new(ErrorKind::InvalidValue, cause).with_remedy("export the file again")
        })
    }

    fn colors(&self, accessor: Index<Accessor>) -> Result<Vec<Vec4>, Error> {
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

    pub(super) fn material(&mut self, primitive: &Primitive) -> Result<Material, Error> {
        let Some(index) = primitive.material else { return Ok(Material::from_color(Vec4::ONE)) };
        let theirs = follow(&self.root.materials, index, "materials")?;
        let surface = &theirs.pbr_metallic_roughness;
        let older = theirs.extensions.as_ref().and_then(|it| it.pbr_specular_glossiness.as_ref());
        let (color, texture) = match older {
            Some(older) => (older.diffuse_factor.0, &older.diffuse_texture),
            None => (surface.base_color_factor.0, &surface.base_color_texture),
        };
        if texture.is_some() {
            self.warn("textures are not imported: the material has only its base colour");
        }
        let mut material = Material::from_color(srgb(color.into()));
        if theirs.alpha_mode != Valid(AlphaMode::Blend) {
            material.color.w = 1.0;
        }
        // Beside a texture, a factor is only the most that the texture can give.
        if theirs.emissive_texture.is_none() {
            material.emission = srgb(Vec3::from(theirs.emissive_factor.0).extend(1.0)).truncate();
        }
        if surface.metallic_roughness_texture.is_none() && older.is_none() {
            material.metallic = surface.metallic_factor.0.clamp(0.0, 1.0);
            material.smoothness = 1.0 - surface.roughness_factor.0.clamp(0.0, 1.0);
        }
        material.double_sided = theirs.double_sided;
        Ok(material)
    }
}

fn srgb(linear: Vec4) -> Vec4 {
    linear_to_srgb(linear.map(|channel| if channel > 0.0 { channel.min(1.0) } else { 0.0 }))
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
