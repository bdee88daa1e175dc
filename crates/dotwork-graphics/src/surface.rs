//! What a [`Material`] alone cannot say: textures, cut-outs, and other materials for parts of the
//! mesh. Unity's counterparts are a renderer's list of materials and a mesh's submeshes.

use std::ops::Range;

use dotwork_macros::{Component, Data};
use dotwork_storage::Blob;
use glam::Vec2;

use crate::{Material, Mesh, Texture};

/// The surfaces that an entity's mesh is drawn as, one after another. An entity without this
/// component has one [default](Surface::default) surface.
///
/// It is shared, so the entities of a chunk can still be drawn in one instanced call per surface.
///
/// ```
/// use dotwork_graphics::{Material, PrimitiveShape, Surface, Surfaces};
///
/// // The first two triangles take the entity's material, and the rest are red.
/// let red = Material::from_color([1.0, 0.0, 0.0, 1.0].into());
/// let (mut front, mut rest) = (Surface::default(), Surface::default());
/// front.triangle_count = 2;
/// (rest.first_triangle, rest.material) = (2, Some(red));
/// let surfaces = Surfaces::new([front, rest]);
///
/// let (cube, own) = (PrimitiveShape::Cube.mesh(), Material::default());
/// let calls: Vec<_> = surfaces.iter().map(|it| (it.indices(&cube), it.material(&own))).collect();
/// assert_eq!(calls, [(0..6, own), (6..36, red)]);
/// ```
#[derive(Component, Clone, Debug, PartialEq)]
#[component(shared, name = "dotwork:Surfaces")]
pub struct Surfaces(Blob<Vec<Surface>>);

impl Surfaces {
    /// These surfaces, in the order in which to draw them.
    pub fn new(surfaces: impl IntoIterator<Item = Surface>) -> Self {
        Self(Blob::new(surfaces.into_iter().collect()))
    }

    /// The list as a blob, whose id can key a renderer's cache.
    pub fn blob(&self) -> &Blob<Vec<Surface>> {
        &self.0
    }
}

impl std::ops::Deref for Surfaces {
    type Target = [Surface];

    fn deref(&self) -> &[Surface] {
        &self.0
    }
}

/// A run of a mesh's triangles, and how it looks.
///
/// Its colour is the product of the material's, the texture's and the vertex's.
///
/// ```
/// use dotwork_graphics::{AlphaMode, Material, Surface, Texture};
///
/// let mut glass = Surface::default();
/// glass.texture = Some(dotwork_storage::Blob::new(Texture::from_pixels("haze", 1, 1, vec![99; 4])?));
/// glass.alpha_mode = AlphaMode::Blend;
/// assert!(glass.is_transparent(&Material::default()));
/// # Ok::<(), dotwork_graphics::TextureError>(())
/// ```
#[derive(Data, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// The number of its first triangle in the mesh.
    pub first_triangle: u32,
    /// How many triangles it has. It stops early at the end of the mesh.
    pub triangle_count: u32,
    /// Its material, or `None` for the entity's [`Material`], which a game can change in place.
    pub material: Option<Material>,
    /// The sRGB colour and the opacity.
    pub texture: Option<Blob<Texture>>,
    /// Normals in tangent space, with red along +U and green along +V. They are not in sRGB.
    pub normal_texture: Option<Blob<Texture>>,
    /// An sRGB colour that multiplies the material's emission.
    pub emission_texture: Option<Blob<Texture>>,
    /// What multiplies the emission once that is in linear light. Above 1 it is brighter than white.
    pub emission_intensity: f32,
    /// What a vertex's UV is multiplied by before a texture is looked up.
    pub tiling: Vec2,
    /// What is then added to it.
    pub offset: Vec2,
    /// What lies beyond the edges of the textures.
    pub wrap: TextureWrap,
    /// What lies between their pixels.
    pub filter: TextureFilter,
    /// What the opacity does.
    pub alpha_mode: AlphaMode,
    /// In a cut-out, the least opacity that is drawn.
    pub cutoff: f32,
    /// Whether it shows its colour as it is, whatever the lights.
    pub unlit: bool,
    /// Whether the mesh's vertex colours, if it has any, tint it.
    pub vertex_colors: bool,
}

impl Default for Surface {
    /// The whole mesh in the entity's material, lit and with no textures.
    fn default() -> Self {
        Self {
            first_triangle: 0,
            triangle_count: u32::MAX,
            material: None,
            texture: None,
            normal_texture: None,
            emission_texture: None,
            emission_intensity: 1.0,
            tiling: Vec2::ONE,
            offset: Vec2::ZERO,
            wrap: TextureWrap::Repeat,
            filter: TextureFilter::Linear,
            alpha_mode: AlphaMode::Opaque,
            cutoff: 0.5,
            unlit: false,
            vertex_colors: true,
        }
    }
}

impl Surface {
    /// Its part of [`Mesh::indices`]. The range is always within them.
    pub fn indices(&self, mesh: &Mesh) -> Range<usize> {
        let index = |triangle: u32| (triangle as usize).min(mesh.triangle_count()) * 3;
        index(self.first_triangle)..index(self.first_triangle.saturating_add(self.triangle_count))
    }

    /// Its material, on an entity whose own is `of_entity`.
    pub fn material(&self, of_entity: &Material) -> Material {
        self.material.unwrap_or(*of_entity)
    }

    /// Whether it must be blended with what lies behind, on an entity with this material.
    pub fn is_transparent(&self, of_entity: &Material) -> bool {
        match self.alpha_mode {
            AlphaMode::Opaque => self.material(of_entity).is_transparent(),
            AlphaMode::Cutout => false,
            AlphaMode::Blend => true,
        }
    }

    /// The textures that it has.
    pub fn textures(&self) -> impl Iterator<Item = &Blob<Texture>> {
        [&self.texture, &self.normal_texture, &self.emission_texture].into_iter().flatten()
    }
}

/// What the opacity of a [`Surface`] does.
///
/// ```
/// let mut leaves = dotwork_graphics::Surface::default();
/// (leaves.alpha_mode, leaves.cutoff) = (dotwork_graphics::AlphaMode::Cutout, 0.3);
/// ```
#[derive(Data, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "bake", derive(dotwork_authoring::Fields))]
#[non_exhaustive]
pub enum AlphaMode {
    /// The texture's is ignored. The surface is solid, unless the material's colour fades it.
    #[default]
    Opaque,
    /// The surface is solid where the opacity reaches the cutoff, and has holes elsewhere.
    Cutout,
    /// What lies behind shows through.
    Blend,
}

/// What lies beyond the edges of a texture.
///
/// ```
/// let mut decal = dotwork_graphics::Surface::default();
/// decal.wrap = dotwork_graphics::TextureWrap::Clamp;
/// ```
#[derive(Data, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "bake", derive(dotwork_authoring::Fields))]
#[non_exhaustive]
pub enum TextureWrap {
    /// More copies of it.
    #[default]
    Repeat,
    /// The colour of the nearest edge.
    Clamp,
    /// Copies, each the mirror image of the last.
    Mirror,
}

/// What lies between the pixels of a texture.
///
/// ```
/// let mut pixel_art = dotwork_graphics::Surface::default();
/// pixel_art.filter = dotwork_graphics::TextureFilter::Nearest;
/// ```
#[derive(Data, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "bake", derive(dotwork_authoring::Fields))]
#[non_exhaustive]
pub enum TextureFilter {
    /// A blend of the pixels around.
    #[default]
    Linear,
    /// The colour of the nearest pixel.
    Nearest,
}
