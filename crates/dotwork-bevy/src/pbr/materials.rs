//! Makes Bevy's materials and images of a surface.

use std::collections::HashSet;

use bevy_asset::{AssetId as BevyAssetId, Handle, RenderAssetUsages};
use bevy_color::{LinearRgba, Srgba};
use bevy_ecs::prelude::World;
use bevy_image::{Image, ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy_material::AlphaMode as BevyAlphaMode;
use bevy_math::{Affine2, Vec2};
use bevy_pbr::StandardMaterial;
use dotwork::ecs::Blob;
use dotwork::feed::{AssetId, Changes};
use dotwork::glam::Vec4;
use dotwork::graphics::{AlphaMode, Material, Surface, Texture, TextureFilter, TextureWrap};
use wgpu_types::{Extent3d, Face, TextureDimension, TextureFormat};

use super::cache::AssetCache;

/// Takes an sRGB colour and its opacity to linear light.
pub(super) fn linear(color: Vec4) -> LinearRgba {
    Srgba::new(color.x, color.y, color.z, color.w).into()
}

/// A Bevy image includes its sampler, so a texture that is sampled in two ways makes two.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ImageKey {
    texture: AssetId,
    is_srgb: bool,
    wrap: TextureWrap,
    filter: TextureFilter,
}

/// All that a material is made of. Mirrors that look alike share one, so that Bevy draws them together.
#[derive(PartialEq, Eq, Hash)]
struct MaterialKey {
    numbers: [u32; 14],
    flags: [bool; 3],
    alpha_mode: AlphaMode,
    images: [Option<BevyAssetId<Image>>; 3],
}

#[derive(Default)]
pub(super) struct Materials {
    materials: AssetCache<MaterialKey>,
    images: AssetCache<ImageKey>,
}

impl Materials {
    /// The material of `surface`, on a node whose own is `own`.
    pub fn get(
        &mut self,
        host: &mut World,
        changes: Changes<'_>,
        surface: &Surface,
        own: &Material,
        is_mirrored: bool,
    ) -> Handle<StandardMaterial> {
        let textures = [
            (&surface.texture, true),
            (&surface.normal_texture, false),
            (&surface.emission_texture, true),
        ];
        let images = textures.map(|(texture, is_srgb)| {
            let (texture, wrap, filter) = (texture.as_ref()?, surface.wrap, surface.filter);
            let key = ImageKey { texture: changes.texture_id(texture)?, is_srgb, wrap, filter };
            Some(self.images.get_or_add(host, key, || image_of(texture, key)))
        });
        let material = surface.material(own);
        let Material { color, emission, metallic, smoothness, .. } = material;
        let Surface { tiling, offset, cutoff, .. } = *surface;
        let numbers = [
            color.x, color.y, color.z, color.w, emission.x, emission.y, emission.z, metallic,
            smoothness, tiling.x, tiling.y, offset.x, offset.y, cutoff,
        ];
        let key = MaterialKey {
            numbers: numbers.map(f32::to_bits),
            flags: [material.double_sided, surface.unlit, is_mirrored],
            alpha_mode: surface.alpha_mode,
            images: images.each_ref().map(|image| image.as_ref().map(Handle::id)),
        };
        self.materials.get_or_add(host, key, || convert(surface, &material, images, is_mirrored))
    }

    /// Materials need no forgetting, since the new images give them new keys.
    pub fn forget_textures(&mut self, changed: &HashSet<AssetId>) {
        self.images.forget(|key| changed.contains(&key.texture));
    }
}

fn convert(
    surface: &Surface,
    material: &Material,
    [base_color_texture, normal_map_texture, emissive_texture]: [Option<Handle<Image>>; 3],
    is_mirrored: bool,
) -> StandardMaterial {
    let Surface { tiling, offset, .. } = *surface;
    // Meshes have their V turned over, so the offset counts from the other edge.
    let offset = Vec2::new(offset.x, 1.0 - tiling.y - offset.y);
    // A pose that mirrors turns every triangle's winding round, and Bevy does not allow for that.
    let hidden = if is_mirrored { Face::Front } else { Face::Back };
    StandardMaterial {
        base_color: linear(material.color).into(),
        base_color_texture,
        normal_map_texture,
        emissive: linear(material.emission.extend(1.0)),
        emissive_texture,
        metallic: material.metallic,
        perceptual_roughness: 1.0 - material.smoothness,
        double_sided: material.double_sided,
        cull_mode: (!material.double_sided).then_some(hidden),
        unlit: surface.unlit,
        alpha_mode: match surface.alpha_mode {
            AlphaMode::Cutout => BevyAlphaMode::Mask(surface.cutoff),
            _ if surface.is_transparent(material) => BevyAlphaMode::Blend,
            _ => BevyAlphaMode::Opaque,
        },
        uv_transform: Affine2::from_scale_angle_translation(tiling.to_array().into(), 0.0, offset),
        ..StandardMaterial::default()
    }
}

fn image_of(texture: &Blob<Texture>, key: ImageKey) -> Image {
    let pixels = match texture.pixels() {
        Ok(pixels) => pixels.into_owned(),
        Err(error) => {
            log::error!("the texture `{}` is drawn white: {error}", texture.name());
            return Image::default();
        }
    };
    let size =
        Extent3d { width: texture.width(), height: texture.height(), depth_or_array_layers: 1 };
    let format =
        if key.is_srgb { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
    let mut sampler = match key.filter {
        TextureFilter::Nearest => ImageSamplerDescriptor::nearest(),
        _ => ImageSamplerDescriptor::linear(),
    };
    let wrap = match key.wrap {
        TextureWrap::Clamp => ImageAddressMode::ClampToEdge,
        TextureWrap::Mirror => ImageAddressMode::MirrorRepeat,
        _ => ImageAddressMode::Repeat,
    };
    (sampler.address_mode_u, sampler.address_mode_v) = (wrap, wrap);
    let image =
        Image::new(size, TextureDimension::D2, pixels, format, RenderAssetUsages::default());
    Image { sampler: ImageSampler::Descriptor(sampler), ..image }
}
