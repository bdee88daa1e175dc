//! Which of a material's saved properties its shader reads, and how colours are written.
//!
//! A material keeps the properties of every shader that it ever had, so the shader decides which
//! of them count. For one that we do not know, the likeliest names are tried.

use dotwork_authoring::Color;
use dotwork_graphics::AlphaMode;

use super::node::{FileId, FileReference, Guid, YamlNode};

const URP_LIT: Guid = Guid(0x9335_32a4_fcc9_baf4_fa04_91de_14d0_8ed7);
const URP_COMPLEX_LIT: Guid = Guid(0xee7e_4c9a_5f63_64b6_88a3_32c6_7fc3_2cca);
const URP_SIMPLE_LIT: Guid = Guid(0x8d2b_b70c_bf9d_b8d4_da26_e15b_26e7_4248);
const URP_UNLIT: Guid = Guid(0x650d_d952_6735_d5b4_6b79_224b_c6e9_4025);
const HDRP_LIT: Guid = Guid(0x6e4a_e406_4600_d784_cac1_e41a_9e6f_2e59);
const HDRP_UNLIT: Guid = Guid(0xc4ed_d00f_f2db_5b24_391a_4fcb_1762_e459);

/// Names of properties, likeliest first.
type PropertyNames = &'static [&'static str];

/// Where a shader finds out what the opacity does.
#[derive(Clone, Copy)]
pub(super) enum Opacity {
    Fixed(AlphaMode),
    /// In the Standard shader's `_Mode`.
    ByMode,
    /// In a flag for transparency and one for cutting out.
    ByFlags(&'static str, &'static str),
    /// We can only guess, from the material's render queue and tags.
    ByQueue,
}

#[derive(Clone, Copy)]
pub(super) struct Shader {
    /// Whether an ordinary surface does all that it does, but for the settings listed here.
    pub is_understood: bool,
    pub is_unlit: bool,
    pub color: PropertyNames,
    pub texture: PropertyNames,
    pub normal_texture: PropertyNames,
    pub emission: PropertyNames,
    pub emission_texture: PropertyNames,
    /// Whether it gives off light only if the material has the keyword `_EMISSION`.
    pub emission_needs_keyword: bool,
    /// With no such property it is matt.
    pub smoothness: PropertyNames,
    pub metallic: PropertyNames,
    pub opacity: Opacity,
    pub cutoff: PropertyNames,
    /// The property, and the value at which both sides are drawn.
    pub double_sided: Option<(&'static str, f64)>,
    /// The maps that it reads and a surface has no place for.
    pub other_maps: PropertyNames,
    /// The numbers that it reads and a surface has no place for, each with its harmless values.
    pub other_numbers: &'static [(&'static str, &'static [f64])],
    /// The same for numbers that matter only on a transparent surface.
    pub blending: &'static [(&'static str, &'static [f64])],
}

/// One colour and one texture, lit and matt, as most of the oldest shaders have.
const DIFFUSE: Shader = Shader {
    is_understood: true,
    is_unlit: false,
    color: &["_Color"],
    texture: &["_MainTex"],
    normal_texture: &[],
    emission: &[],
    emission_texture: &[],
    emission_needs_keyword: true,
    smoothness: &[],
    metallic: &[],
    opacity: Opacity::Fixed(AlphaMode::Opaque),
    cutoff: &["_Cutoff"],
    double_sided: None,
    other_maps: &[],
    other_numbers: &[],
    blending: &[],
};

const UNLIT_TEXTURE: Shader = Shader { is_unlit: true, color: &[], ..DIFFUSE };

const STANDARD: Shader = Shader {
    normal_texture: &["_BumpMap"],
    emission: &["_EmissionColor"],
    emission_texture: &["_EmissionMap"],
    smoothness: &["_Glossiness"],
    metallic: &["_Metallic"],
    opacity: Opacity::ByMode,
    other_maps: &[
        "_MetallicGlossMap",
        "_OcclusionMap",
        "_ParallaxMap",
        "_DetailAlbedoMap",
        "_DetailNormalMap",
    ],
    other_numbers: &[("_SmoothnessTextureChannel", &[0.0]), ("_SpecularHighlights", &[1.0])],
    ..DIFFUSE
};

const UNIVERSAL: Shader = Shader {
    color: &["_BaseColor", "_Color"],
    texture: &["_BaseMap"],
    smoothness: &["_Smoothness", "_Glossiness"],
    opacity: Opacity::ByFlags("_Surface", "_AlphaClip"),
    double_sided: Some(("_Cull", 0.0)),
    other_maps: &[
        "_MetallicGlossMap",
        "_SpecGlossMap",
        "_OcclusionMap",
        "_ParallaxMap",
        "_DetailAlbedoMap",
        "_DetailNormalMap",
    ],
    other_numbers: &[
        ("_WorkflowMode", &[1.0]),
        ("_Cull", &[0.0, 2.0]),
        ("_ReceiveShadows", &[1.0]),
        ("_SmoothnessTextureChannel", &[0.0]),
        ("_SpecularHighlights", &[1.0]),
        ("_ClearCoat", &[0.0]),
    ],
    // The first two modes are ordinary and premultiplied alpha. The others add and multiply.
    blending: &[("_Blend", &[0.0, 1.0]), ("_AlphaClip", &[0.0])],
    ..STANDARD
};

const HIGH_DEFINITION: Shader = Shader {
    color: &["_BaseColor"],
    texture: &["_BaseColorMap"],
    normal_texture: &["_NormalMap"],
    emission: &["_EmissiveColor"],
    emission_texture: &["_EmissiveColorMap"],
    emission_needs_keyword: false,
    smoothness: &["_Smoothness"],
    metallic: &["_Metallic"],
    opacity: Opacity::ByFlags("_SurfaceType", "_AlphaCutoffEnable"),
    cutoff: &["_AlphaCutoff"],
    double_sided: Some(("_DoubleSidedEnable", 1.0)),
    other_maps: &["_MaskMap", "_HeightMap", "_DetailMap", "_BentNormalMap", "_CoatMaskMap"],
    other_numbers: &[("_MaterialID", &[1.0]), ("_CoatMask", &[0.0]), ("_UVBase", &[0.0])],
    blending: &[
        ("_BlendMode", &[0.0, 4.0]),
        ("_RefractionModel", &[0.0]),
        ("_AlphaCutoffEnable", &[0.0]),
    ],
    ..DIFFUSE
};

const UNKNOWN: Shader = Shader {
    is_understood: false,
    color: &["_BaseColor", "_Color", "baseColorFactor", "_UnlitColor"],
    texture: &["_BaseMap", "_BaseColorMap", "_MainTex", "baseColorTexture", "_UnlitColorMap"],
    normal_texture: &["_BumpMap", "_NormalMap"],
    emission_texture: &["_EmissionMap", "_EmissiveColorMap"],
    smoothness: &["_Smoothness", "_Glossiness"],
    opacity: Opacity::ByQueue,
    cutoff: &["_AlphaCutoff", "_Cutoff"],
    other_maps: UNIVERSAL.other_maps,
    other_numbers: &[],
    ..STANDARD
};

impl Shader {
    pub fn new(reference: FileReference) -> Self {
        let unlit = |lit: Self| Self {
            is_unlit: true,
            normal_texture: &[],
            other_maps: &[],
            other_numbers: &[],
            ..lit
        };
        match reference {
            FileReference::Asset(URP_LIT | URP_COMPLEX_LIT, _) => UNIVERSAL,
            FileReference::Asset(URP_SIMPLE_LIT, _) => Self {
                metallic: &[],
                other_maps: &["_SpecGlossMap"],
                other_numbers: &[("_Cull", &[0.0, 2.0]), ("_ReceiveShadows", &[1.0])],
                ..UNIVERSAL
            },
            FileReference::Asset(URP_UNLIT, _) => {
                Self { emission: &[], other_numbers: &[("_Cull", &[0.0, 2.0])], ..unlit(UNIVERSAL) }
            }
            FileReference::Asset(HDRP_LIT, _) => HIGH_DEFINITION,
            FileReference::Asset(HDRP_UNLIT, _) => Self {
                color: &["_UnlitColor"],
                texture: &["_UnlitColorMap"],
                ..unlit(HIGH_DEFINITION)
            },
            FileReference::Asset(guid, id) if guid.is_built_in() => Self::built_in(id),
            _ => UNKNOWN,
        }
    }

    /// One of the editor's own, by its id.
    fn built_in(id: FileId) -> Self {
        use AlphaMode::{Blend, Cutout, Opaque};
        let opacity = Opacity::Fixed(match id {
            // The legacy transparent shaders, those for particles, and those for sprites.
            30..=36 | 200..=208 | 10720..=10723 | 10750 | 10753 | 10800 => Blend,
            50..=54 | 10512 | 10751 => Cutout,
            _ => Opaque,
        });
        match id {
            46 => STANDARD,
            // Its specular colour takes the place of `_Metallic`.
            45 => Self {
                metallic: &[],
                other_maps: &[
                    "_SpecGlossMap",
                    "_OcclusionMap",
                    "_ParallaxMap",
                    "_DetailAlbedoMap",
                    "_DetailNormalMap",
                ],
                ..STANDARD
            },
            // The legacy diffuse shaders, plain and bumped, and then those for mobile devices.
            1 | 7 | 30 | 51 => Self { opacity, ..DIFFUSE },
            2 | 31 | 52 => Self { opacity, normal_texture: &["_BumpMap"], ..DIFFUSE },
            10703 => Self { color: &[], ..DIFFUSE },
            10704 => Self { color: &[], normal_texture: &["_BumpMap"], ..DIFFUSE },
            10708 | 10750..=10752 => Self { opacity, ..UNLIT_TEXTURE },
            10755 => Self { color: &["_Color"], texture: &[], ..UNLIT_TEXTURE },
            _ => Self {
                color: &["_Color"],
                texture: &["_MainTex"],
                opacity: if matches!(opacity, Opacity::Fixed(Opaque)) {
                    Opacity::ByQueue
                } else {
                    opacity
                },
                ..UNKNOWN
            },
        }
    }

    /// Whether it has a specular colour where others have `_Metallic`.
    pub fn is_standard_specular(reference: FileReference) -> bool {
        matches!(reference, FileReference::Asset(guid, 45) if guid.is_built_in())
    }
}

fn channel(color: &YamlNode, name: &str) -> f32 {
    let value = color.text_of(name).and_then(|text| text.parse::<f32>().ok());
    value.filter(|value| !value.is_nan()).unwrap_or(1.0).clamp(0.0, f32::MAX)
}

/// A colour, with each channel brought within 0 to 1.
pub(super) fn color(node: &YamlNode) -> Color {
    ["r", "g", "b", "a"].map(|name| channel(node, name).min(1.0)).into()
}

/// An opaque colour that is no brighter than white, and what multiplies it.
pub(super) fn bright_color(node: &YamlNode) -> (Color, f32) {
    let channels = ["r", "g", "b"].map(|name| channel(node, name));
    let intensity = channels.into_iter().fold(1.0, f32::max);
    (channels.map(|it| it / intensity).into(), intensity)
}
