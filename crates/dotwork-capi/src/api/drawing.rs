//! What a feed's nodes look like: meshes, materials, textures, lights and cameras. All of it is as of
//! the feed's last read.

use std::ptr;

use dotwork::ecs::Blob;
use dotwork::feed::{AssetId, Node, RenderAsset};
use dotwork::graphics::{
    AlphaMode, Camera, Light, LightKind, Material, Surface, Texture, TextureFilter, TextureWrap,
};
use dotwork::transform::LocalToWorld;

use super::feed::{ask_feed, dw_feed};
use crate::boundary::error::{
    ApiError, DW_ERROR_DATA, DW_ERROR_NO_COMPONENT, DW_ERROR_NO_ENTITY, DW_ERROR_NOT_FOUND, Result,
    dw_error, dw_status,
};
use crate::boundary::list::dw_list;
use crate::boundary::values::{dw_entity, dw_local_to_world};
use crate::state::feed::{FeedReader, dw_asset};

pub const DW_LIGHT_NONE: u32 = 0;
pub const DW_LIGHT_DIRECTIONAL: u32 = 1;
pub const DW_LIGHT_POINT: u32 = 2;
pub const DW_LIGHT_SPOT: u32 = 3;

pub const DW_ALPHA_OPAQUE: u32 = 0;
/// Pixels whose alpha is below the `cutoff` are left out.
pub const DW_ALPHA_CUTOUT: u32 = 1;
pub const DW_ALPHA_BLEND: u32 = 2;

pub const DW_WRAP_REPEAT: u32 = 0;
pub const DW_WRAP_CLAMP: u32 = 1;
pub const DW_WRAP_MIRROR: u32 = 2;

/// A source of light. It shines along its node's forward axis: +Z, or -Z in a right-handed feed.
#[repr(C)]
#[derive(Default)]
pub struct dw_light {
    /// One of the `DW_LIGHT_` constants.
    pub kind: u32,
    /// In sRGB, as all colours are.
    pub color: [f32; 3],
    pub intensity: f32,
    pub range: f32,
    /// The whole width of a spot's cone, and of its fully lit core, in radians.
    pub spot_angle: f32,
    pub inner_spot_angle: f32,
    pub shadows: bool,
}

/// One entity as a renderer sees it.
#[repr(C)]
pub struct dw_node {
    /// Null unless its parent is a node too.
    pub parent: dw_entity,
    /// In the world, not relative to the parent.
    pub pose: dw_local_to_world,
    /// 0 if it draws nothing.
    pub mesh: dw_asset,
    /// How many parts its mesh is drawn in, for `dw_feed_surface`.
    pub surface_count: usize,
    /// A box around the mesh in the node's own space: its middle, and half its size.
    pub bounds_center: [f32; 3],
    pub bounds_extents: [f32; 3],
    pub light: dw_light,
    pub is_camera: bool,
}

/// A part of a mesh, with the material that it is drawn in.
#[repr(C)]
pub struct dw_surface {
    /// Its range of the mesh's `indices`.
    pub first_index: usize,
    pub index_count: usize,
    /// Textures, or 0.
    pub texture: dw_asset,
    pub normal_texture: dw_asset,
    pub emission_texture: dw_asset,
    pub color: [f32; 4],
    pub emission: [f32; 3],
    pub metallic: f32,
    pub smoothness: f32,
    /// Texture coordinates are `uv * tiling + offset`.
    pub tiling: [f32; 2],
    pub offset: [f32; 2],
    pub cutoff: f32,
    /// One of the `DW_ALPHA_` constants.
    pub alpha_mode: u32,
    /// One of the `DW_WRAP_` constants.
    pub wrap: u32,
    /// Whether textures show their nearest pixel, and are not smoothed.
    pub nearest: bool,
    pub double_sided: bool,
    pub unlit: bool,
    /// Whether the mesh's `colors` apply.
    pub vertex_colors: bool,
}

/// Triangles, whose front is clockwise unless the feed is right-handed. The arrays are valid until
/// the feed is read again or destroyed.
#[repr(C)]
pub struct dw_mesh {
    pub vertex_count: usize,
    /// Three floats for each vertex.
    pub positions: *const f32,
    pub normals: *const f32,
    /// Two for each vertex.
    pub uvs: *const f32,
    /// Four for each vertex, or null.
    pub colors: *const f32,
    /// Four joints for each vertex and their four weights, or null. See `dw_feed_skin`.
    pub joints: *const u16,
    pub weights: *const f32,
    pub index_count: usize,
    /// Three for each triangle.
    pub indices: *const u32,
}

#[repr(C)]
pub struct dw_texture {
    pub width: u32,
    pub height: u32,
    /// Bytes: red, green, blue and alpha for each pixel, from the top row down. The host frees it.
    pub pixels: dw_list,
}

#[repr(C)]
pub struct dw_camera {
    /// From the feed's space to clip space, column by column. X is to the right, Y is up, and depth
    /// runs from 0 at the near plane to 1 at the far one.
    pub view_projection: [f32; 16],
    pub background: [f32; 4],
    /// From the bottom of the picture to its top, in radians.
    pub field_of_view: f32,
    /// Half the height of an orthographic picture.
    pub orthographic_size: f32,
    pub near_plane: f32,
    pub far_plane: f32,
    pub orthographic: bool,
}

impl From<&Light> for dw_light {
    fn from(light: &Light) -> Self {
        let Light { intensity, range, spot_angle, inner_spot_angle, shadows, .. } = *light;
        let kind = match light.kind {
            LightKind::Directional => DW_LIGHT_DIRECTIONAL,
            LightKind::Point => DW_LIGHT_POINT,
            LightKind::Spot => DW_LIGHT_SPOT,
            _ => DW_LIGHT_NONE,
        };
        let color = light.color.into();
        Self { kind, color, intensity, range, spot_angle, inner_spot_angle, shadows }
    }
}

pub(super) fn node_of(reader: &FeedReader, entity: dw_entity) -> Result<Node<'_>> {
    let entity = entity.into();
    reader.feed.node(entity).ok_or_else(|| {
        let message = format!("entity {entity} was not a node when the feed was last read");
        ApiError::new(DW_ERROR_NO_ENTITY, message)
    })
}

fn no_asset(kind: &str, asset: dw_asset) -> ApiError {
    ApiError::new(DW_ERROR_NOT_FOUND, format_args!("the feed has no {kind} {asset}"))
}

fn asset_of(reader: &FeedReader, asset: dw_asset) -> Option<&RenderAsset> {
    reader.feed.asset(AssetId::from_bits(asset))
}

/// A mesh with no list of surfaces is one surface.
fn surface_count(node: Node<'_>) -> usize {
    node.mesh().map_or(0, |_| node.surfaces().map_or(1, |surfaces| surfaces.len()))
}

/// Describes one of the feed's nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_feed_node(
    feed: dw_feed,
    entity: dw_entity,
    node: *mut dw_node,
    error: *mut dw_error,
) -> dw_status {
    let ask = |reader: &FeedReader| {
        let node = node_of(reader, entity)?;
        let bounds =
            node.bounds().or(node.mesh().map(|(_, mesh)| mesh.bounds())).unwrap_or_default();
        Ok(dw_node {
            parent: node.parent().into(),
            pose: dw_local_to_world { matrix: node.pose().to_cols_array() },
            mesh: node.mesh().map_or(0, |(id, _)| id.to_bits()),
            surface_count: surface_count(node),
            bounds_center: bounds.center.into(),
            bounds_extents: bounds.extents.into(),
            light: node.light().map(dw_light::from).unwrap_or_default(),
            is_camera: node.camera().is_some(),
        })
    };
    // SAFETY: POINTERS.
    unsafe { ask_feed(feed, (node, "node"), error, ask) }
}

/// Describes surface number `index` of a node's mesh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_feed_surface(
    feed: dw_feed,
    entity: dw_entity,
    index: usize,
    surface: *mut dw_surface,
    error: *mut dw_error,
) -> dw_status {
    let ask = |reader: &FeedReader| {
        let (node, whole) = (node_of(reader, entity)?, Surface::default());
        let count = surface_count(node);
        let Some((_, mesh)) = node.mesh().filter(|_| index < count) else {
            let message = format!("`index` is {index}, and the node has {count} surfaces");
            return Err(ApiError::argument(message));
        };
        let surface = node.surfaces().map_or(&whole, |surfaces| &surfaces[index]);
        let of_entity = node.material().copied().unwrap_or_else(Material::default);
        let (material, indices) = (surface.material(&of_entity), surface.indices(mesh));
        let id = |texture: &Option<Blob<Texture>>| {
            texture.as_ref().and_then(|it| reader.feed.texture_id(it)).map_or(0, AssetId::to_bits)
        };
        Ok(dw_surface {
            first_index: indices.start,
            index_count: indices.len(),
            texture: id(&surface.texture),
            normal_texture: id(&surface.normal_texture),
            emission_texture: id(&surface.emission_texture),
            color: material.color.into(),
            emission: material.emission.into(),
            metallic: material.metallic,
            smoothness: material.smoothness,
            tiling: surface.tiling.into(),
            offset: surface.offset.into(),
            cutoff: surface.cutoff,
            alpha_mode: match surface.alpha_mode {
                AlphaMode::Cutout => DW_ALPHA_CUTOUT,
                _ if surface.is_transparent(&of_entity) => DW_ALPHA_BLEND,
                _ => DW_ALPHA_OPAQUE,
            },
            wrap: match surface.wrap {
                TextureWrap::Clamp => DW_WRAP_CLAMP,
                TextureWrap::Mirror => DW_WRAP_MIRROR,
                _ => DW_WRAP_REPEAT,
            },
            nearest: surface.filter == TextureFilter::Nearest,
            double_sided: material.double_sided,
            unlit: surface.unlit,
            vertex_colors: surface.vertex_colors,
        })
    };
    // SAFETY: POINTERS.
    unsafe { ask_feed(feed, (surface, "surface"), error, ask) }
}

/// Lends one of the feed's meshes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_feed_mesh(
    feed: dw_feed,
    asset: dw_asset,
    mesh: *mut dw_mesh,
    error: *mut dw_error,
) -> dw_status {
    let ask = |reader: &FeedReader| match asset_of(reader, asset) {
        Some(RenderAsset::Mesh(mesh)) => Ok(dw_mesh {
            vertex_count: mesh.vertex_count(),
            positions: mesh.positions().as_ptr().cast(),
            normals: mesh.normals().as_ptr().cast(),
            uvs: mesh.uvs().as_ptr().cast(),
            colors: mesh.colors().map_or(ptr::null(), |all| all.as_ptr().cast()),
            joints: mesh.joints().map_or(ptr::null(), |all| all.as_ptr().cast()),
            weights: mesh.weights().map_or(ptr::null(), |all| all.as_ptr().cast()),
            index_count: mesh.indices().len(),
            indices: mesh.indices().as_ptr(),
        }),
        _ => Err(no_asset("mesh", asset)),
    };
    // SAFETY: POINTERS.
    unsafe { ask_feed(feed, (mesh, "mesh"), error, ask) }
}

/// Decodes one of the feed's textures.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_feed_texture(
    feed: dw_feed,
    asset: dw_asset,
    texture: *mut dw_texture,
    error: *mut dw_error,
) -> dw_status {
    let ask = |reader: &FeedReader| match asset_of(reader, asset) {
        Some(RenderAsset::Texture(texture)) => {
            let pixels = texture.pixels().map_err(|cause| ApiError::new(DW_ERROR_DATA, cause))?;
            let pixels = dw_list::of(pixels.into_owned());
            Ok(dw_texture { width: texture.width(), height: texture.height(), pixels })
        }
        _ => Err(no_asset("texture", asset)),
    };
    // SAFETY: POINTERS.
    unsafe { ask_feed(feed, (texture, "texture"), error, ask) }
}

/// Describes a node's camera, for a picture that is `aspect` times as wide as it is high.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_feed_camera(
    feed: dw_feed,
    entity: dw_entity,
    aspect: f32,
    camera: *mut dw_camera,
    error: *mut dw_error,
) -> dw_status {
    let ask = |reader: &FeedReader| {
        if !(aspect.is_finite() && aspect > 0.0) {
            return Err(ApiError::argument(format_args!("a picture cannot have aspect {aspect}")));
        }
        let node = node_of(reader, entity)?;
        let lens: &Camera = node.camera().ok_or_else(|| {
            ApiError::new(
                DW_ERROR_NO_COMPONENT,
                format_args!("entity {} is no camera", node.entity()),
            )
        })?;
        // The lens works in the engine's space, so the pose goes back there, and so do the points.
        let space = reader.space;
        let mut matrix = lens.view_projection(&LocalToWorld(space.matrix(node.pose())), aspect);
        matrix.z_axis *= space.vector(dotwork::glam::Vec3::Z).z;
        Ok(dw_camera {
            view_projection: matrix.to_cols_array(),
            background: lens.background.into(),
            field_of_view: lens.field_of_view,
            orthographic_size: lens.orthographic_size,
            near_plane: lens.near,
            far_plane: lens.far,
            orthographic: lens.orthographic,
        })
    };
    // SAFETY: POINTERS.
    unsafe { ask_feed(feed, (camera, "camera"), error, ask) }
}
