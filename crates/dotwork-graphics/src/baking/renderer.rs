//! The authoring component that draws a mesh, with its materials.

use dotwork_authoring::{
    AssetRef, Authoring, Color, Fields, LoadContext, SourceError, SourceErrorKind,
};
use dotwork_bake::{Bake, BakeError, Baker, TransformUsage};
use dotwork_storage::{Blob, Entity};
use glam::{Vec2, Vec4};

use crate::MeshSource;
use crate::{
    AlphaMode, Material, Mesh, RenderMesh, Surface, Surfaces, Texture, TextureFilter, TextureWrap,
};

/// A renderer has the fields of its first material directly, so that scenes can write
/// `MeshRenderer.color`. This declares both types from one list of those fields.
macro_rules! renderer_and_material {
    ($($(#[$($attribute:tt)*])* $field:ident: $type:ty,)*) => {
        /// Draws a mesh where its object is. It bakes to a [`RenderMesh`] and a [`Material`], and
        /// to [`Surfaces`] if it has textures, several materials or anything else that needs them.
        #[derive(Authoring, Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct MeshRenderer {
            /// A built-in shape, such as `cube`, or a mesh in a model, such as `ship.glb#mesh/0`.
            pub mesh: MeshSource,
            $($(#[$($attribute)*])* pub $field: $type,)*
            /// The materials of the mesh's second and later [`Submeshes`]. The last one given also
            /// covers any that remain, and any beyond the last submesh draw that one again.
            pub more_materials: Vec<MaterialAuthoring>,
        }

        /// One material of a [`MeshRenderer`].
        ///
        /// ```
        /// use dotwork_authoring::{AssetRef, AuthoringField};
        /// use dotwork_graphics::{AlphaMode, MaterialAuthoring};
        ///
        /// let mut leaves = MaterialAuthoring::initial();
        /// (leaves.texture, leaves.alpha_mode) = (AssetRef::new("leaves.png"), AlphaMode::Cutout);
        /// assert_eq!(leaves.textures().count(), 1);
        /// ```
        #[derive(Fields, Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct MaterialAuthoring {
            $($(#[$($attribute)*])* pub $field: $type,)*
        }

        impl MeshRenderer {
            /// All its materials, starting with the one that its own fields describe.
            pub fn materials(&self) -> Vec<MaterialAuthoring> {
                let mut materials = vec![MaterialAuthoring { $($field: self.$field.clone(),)* }];
                materials.extend_from_slice(&self.more_materials);
                materials
            }
        }
    };
}

renderer_and_material! {
    /// The colour and opacity. With a texture it is a tint, so give `white` for none.
    #[field(default = Material::default().color.to_array().into())]
    color: Color,
    /// The colour of the light that it gives off.
    #[field(default = Color::BLACK, header = "Surface")]
    emission: Color,
    /// What multiplies that light. Above 1 it is brighter than white.
    #[field(default = 1.0, range = 0.0..)]
    emission_intensity: f32,
    /// From 0 for paint or stone to 1 for bare metal.
    #[field(range = 0.0..=1.0)]
    metallic: f32,
    /// From 0 for matt to 1 for a mirror.
    #[field(default = Material::default().smoothness, range = 0.0..=1.0)]
    smoothness: f32,
    /// Whether triangles also show from behind.
    double_sided: bool,
    /// What the opacity does.
    alpha_mode: AlphaMode,
    /// In a cut-out, the least opacity that is drawn.
    #[field(default = 0.5, range = 0.0..=1.0)]
    cutoff: f32,
    /// Whether it shows its colour as it is, whatever the lights.
    unlit: bool,
    /// Whether the mesh's vertex colours tint it.
    #[field(default = true)]
    vertex_colors: bool,
    /// A PNG, JPEG or TGA file, or a picture in a model, such as `ship.glb#texture/0`.
    #[field(header = "Textures")]
    texture: AssetRef,
    /// A picture of the surface's normals.
    normal_texture: AssetRef,
    /// A picture that multiplies `emission`.
    emission_texture: AssetRef,
    /// How many times the textures repeat along U and V.
    #[field(default = Vec2::ONE)]
    tiling: Vec2,
    /// Where they start.
    offset: Vec2,
    /// What lies beyond their edges.
    wrap: TextureWrap,
    /// What lies between their pixels.
    filter: TextureFilter,
}

/// How a mesh in a file divides among materials: the number of triangles in each run, in order.
///
/// A format that has such meshes loads this from the same reference as the [`Mesh`].
///
/// ```
/// use dotwork_authoring::{Loader, MemoryFiles};
/// use dotwork_graphics::{PrimitiveShape, Submeshes};
///
/// // Each face of a die can have a material of its own.
/// let loader = Loader::new(MemoryFiles::new())
///     .with_asset_format(&["die"], |_, _| Ok(PrimitiveShape::Cube.mesh()))
///     .with_asset_format(&["die"], |_, _| Ok(Submeshes(vec![2; 6])));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Submeshes(pub Vec<u32>);

impl Bake for MeshRenderer {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::RENDERABLE);
        self.mesh.draw(baker, entity, &self.materials())
    }
}

impl MeshSource {
    /// Gives `entity` what a [`MeshRenderer`] of this mesh and these materials would bake to.
    pub fn draw(
        &self,
        baker: &mut Baker<'_>,
        entity: Entity,
        materials: &[MaterialAuthoring],
    ) -> Result<(), BakeError> {
        let Some(mesh) = self.load(baker.files())? else { return Ok(()) };
        let surfaces = self.surfaces(&mesh, materials, baker.files())?;
        baker.add_shared(entity, RenderMesh(mesh))?;
        baker
            .add(entity, materials.first().map(MaterialAuthoring::material).unwrap_or_default())?;
        match &surfaces[..] {
            [] => Ok(()),
            [only] if *only == Surface::default() => Ok(()),
            _ => baker.add_shared(entity, Surfaces::new(surfaces)),
        }
    }

    fn surfaces(
        &self,
        mesh: &Mesh,
        materials: &[MaterialAuthoring],
        context: &mut LoadContext,
    ) -> Result<Vec<Surface>, SourceError> {
        let mut counts = match (self, materials) {
            (Self::Asset(asset), [_, _, ..]) => match context.asset::<Submeshes>(asset) {
                Ok(submeshes) => submeshes.0.clone(),
                Err(error) if error.kind() == SourceErrorKind::Unsupported => Vec::new(),
                Err(error) => return Err(error),
            },
            _ => Vec::new(),
        };
        // The last submesh that has a material of its own takes all the triangles that remain.
        counts.truncate(materials.len());
        counts.pop();

        let mut first_triangle = 0_u32;
        let mut surfaces = Vec::with_capacity(materials.len());
        for (index, material) in materials.iter().enumerate() {
            let count = counts.get(index).copied();
            surfaces.push(Surface {
                first_triangle,
                triangle_count: count.unwrap_or(u32::MAX),
                material: (index > 0).then(|| material.material()),
                ..material.surface(mesh, context)?
            });
            first_triangle = first_triangle.saturating_add(count.unwrap_or(0));
        }
        Ok(surfaces)
    }
}

impl MaterialAuthoring {
    /// The part of it that is not textures or their settings.
    pub fn material(&self) -> Material {
        let Self { metallic, smoothness, double_sided, .. } = *self;
        let [color, emission] = [self.color, self.emission].map(|it| Vec4::from(it.to_array()));
        Material { color, emission: emission.truncate(), metallic, smoothness, double_sided }
    }

    /// The textures that it names.
    pub fn textures(&self) -> impl Iterator<Item = &AssetRef> {
        let slots = [&self.texture, &self.normal_texture, &self.emission_texture];
        slots.into_iter().filter(|texture| texture.file().is_some())
    }

    /// Settings that can have no effect keep their defaults, so that a plain material needs no
    /// [`Surfaces`] and shares its chunks with other plain ones.
    fn surface(&self, mesh: &Mesh, context: &mut LoadContext) -> Result<Surface, SourceError> {
        let mut load = |asset: &AssetRef| -> Result<Option<Blob<Texture>>, SourceError> {
            asset.file().map(|_| Texture::load(asset, context)).transpose()
        };
        let mut surface = Surface {
            texture: load(&self.texture)?,
            normal_texture: load(&self.normal_texture)?,
            emission_texture: load(&self.emission_texture)?,
            emission_intensity: self.emission_intensity,
            unlit: self.unlit,
            vertex_colors: self.vertex_colors || mesh.colors().is_none(),
            ..Surface::default()
        };
        if self.textures().next().is_some() {
            (surface.tiling, surface.offset) = (self.tiling, self.offset);
            (surface.wrap, surface.filter) = (self.wrap, self.filter);
        }
        // A colour that is not solid has the surface blended in any case.
        let needs_blending =
            surface.texture.is_some() || mesh.colors().is_some() && self.color.a >= 1.0;
        match self.alpha_mode {
            AlphaMode::Cutout => {
                (surface.alpha_mode, surface.cutoff) = (self.alpha_mode, self.cutoff)
            }
            AlphaMode::Blend if needs_blending => surface.alpha_mode = self.alpha_mode,
            AlphaMode::Blend | AlphaMode::Opaque => {}
        }
        Ok(surface)
    }
}
