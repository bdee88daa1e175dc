//! Reads a material's saved properties as its shader would.
//!
//! A material keeps the properties of every shader that it ever had, so the shader decides which
//! of them count. For one that we do not know, the likeliest names are tried.

use std::collections::HashMap;

use dotwork_authoring::{AssetRef, Color, FilePath};
use dotwork_graphics::{AlphaMode, MaterialAuthoring, TextureFilter, TextureWrap};
use glam::Vec2;

use super::library::Library;
use super::material::grey;
use super::node::{Guid, Node, Place, Reference};
use super::notes::Loss;
use crate::renderer::picture;

const URP_LIT: Guid = Guid(0x9335_32a4_fcc9_baf4_fa04_91de_14d0_8ed7);
const URP_SIMPLE_LIT: Guid = Guid(0x8d2b_b70c_bf9d_b8d4_da26_e15b_26e7_4248);
const URP_UNLIT: Guid = Guid(0x650d_d952_6735_d5b4_6b79_224b_c6e9_4025);
const HDRP_LIT: Guid = Guid(0x6e4a_e406_4600_d784_cac1_e41a_9e6f_2e59);

/// The render queues at which cut-outs and transparent surfaces start.
const CUTOUT_QUEUE: f64 = 2450.0;
const TRANSPARENT_QUEUE: f64 = 2501.0;

/// The maps of the lit shaders that a surface has no place for.
const OTHER_MAPS: [&str; 8] = [
    "_MetallicGlossMap",
    "_SpecGlossMap",
    "_OcclusionMap",
    "_ParallaxMap",
    "_DetailAlbedoMap",
    "_DetailNormalMap",
    "_MaskMap",
    "_HeightMap",
];

#[derive(Clone, Copy, PartialEq)]
enum Shader {
    Standard,
    Universal {
        unlit: bool,
    },
    HighDefinition,
    /// One of the editor's unlit shaders, each of which has either a colour or a texture.
    UnlitColor,
    UnlitTexture(AlphaMode),
    Other {
        is_built_in: bool,
    },
}

impl Shader {
    fn new(reference: Reference) -> Self {
        match reference {
            Reference::Asset(URP_LIT | URP_SIMPLE_LIT, _) => Self::Universal { unlit: false },
            Reference::Asset(URP_UNLIT, _) => Self::Universal { unlit: true },
            Reference::Asset(HDRP_LIT, _) => Self::HighDefinition,
            Reference::Asset(guid, id) if guid.is_built_in() => match id {
                45 | 46 => Self::Standard,
                10750 => Self::UnlitTexture(AlphaMode::Blend),
                10751 => Self::UnlitTexture(AlphaMode::Cutout),
                10752 => Self::UnlitTexture(AlphaMode::Opaque),
                10755 => Self::UnlitColor,
                _ => Self::Other { is_built_in: true },
            },
            _ => Self::Other { is_built_in: false },
        }
    }

    /// What it may call its base colour and its main texture, likeliest first.
    fn base_names(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Standard | Self::Other { is_built_in: true } => (&["_Color"], &["_MainTex"]),
            Self::Universal { .. } => (&["_BaseColor", "_Color"], &["_BaseMap"]),
            Self::HighDefinition => (&["_BaseColor"], &["_BaseColorMap"]),
            Self::UnlitColor => (&["_Color"], &[]),
            Self::UnlitTexture(_) => (&[], &["_MainTex"]),
            Self::Other { is_built_in: false } => (
                &["_BaseColor", "_Color", "baseColorFactor", "_UnlitColor"],
                &["_BaseMap", "_BaseColorMap", "_MainTex", "baseColorTexture", "_UnlitColorMap"],
            ),
        }
    }
}

pub(super) struct Properties<'body> {
    body: &'body Node,
    shader: Reference,
    saved: HashMap<&'body str, &'body Node>,
}

impl<'body> Properties<'body> {
    /// The properties of the first of `lineage`, which inherits from the rest in order.
    pub fn new(lineage: &'body [Node]) -> Self {
        let lists =
            |body| ["m_TexEnvs", "m_Floats", "m_Colors"].map(|list| named_entries(body, list));
        let saved = lineage.iter().rev().flat_map(lists).flatten().collect();
        let mut shaders = lineage.iter().map(|body| body.reference_of(&["m_Shader"]));
        let shader = shaders.find(|it| *it != Reference::Null).unwrap_or(Reference::Null);
        Self { body: &lineage[0], shader, saved }
    }

    pub fn to_material(&self, place: Place, library: &mut Library) -> MaterialAuthoring {
        let shader = Shader::new(self.shader);
        let mut material = grey();
        self.add_textures(&mut material, shader, place, library);
        let white = material.texture.file().map(|_| Color::WHITE);
        material.color = self.color(shader.base_names().0).or(white).unwrap_or(material.color);
        material.alpha_mode = self.alpha_mode(shader);
        match material.alpha_mode {
            AlphaMode::Opaque => material.color.a = 1.0,
            AlphaMode::Cutout => {
                material.cutoff = self.fraction(&["_AlphaCutoff", "_Cutoff"]).unwrap_or(0.5)
            }
            _ => {}
        }
        let smoothness: &[&str] = match shader {
            Shader::Standard => &["_Glossiness"],
            _ => &["_Smoothness", "_Glossiness"],
        };
        material.smoothness = self.fraction(smoothness).unwrap_or(material.smoothness);
        material.metallic = self.fraction(&["_Metallic"]).unwrap_or(0.0);
        if self.is_emissive(shader) {
            let name =
                if shader == Shader::HighDefinition { "_EmissiveColor" } else { "_EmissionColor" };
            material.emission = self.color(&[name]).unwrap_or(Color::BLACK);
            material.emission.a = 1.0;
        }
        match shader {
            Shader::Universal { unlit } => {
                (material.unlit, material.double_sided) =
                    (unlit, self.number("_Cull") == Some(0.0));
            }
            Shader::HighDefinition => material.double_sided = self.is_on("_DoubleSidedEnable"),
            Shader::UnlitColor | Shader::UnlitTexture(_) => material.unlit = true,
            Shader::Standard | Shader::Other { .. } => {}
        }
        // None of the shaders that we know reads vertex colours.
        material.vertex_colors = matches!(shader, Shader::Other { .. });
        if let (Shader::Other { is_built_in }, Reference::Asset(guid, id)) = (shader, self.shader) {
            let label = if is_built_in { format!("built-in {id}") } else { library.label(guid) };
            library.notes.add(Loss::Shader, label, place);
        }
        material
    }

    fn add_textures(
        &self,
        material: &mut MaterialAuthoring,
        shader: Shader,
        place: Place,
        library: &mut Library,
    ) {
        let slot = |names: &[&str]| {
            names.iter().filter_map(|name| self.saved.get(name).copied()).find_map(
                |slot| match slot.reference_of(&["m_Texture"]) {
                    Reference::Asset(guid, _) => Some((slot, guid)),
                    _ => None,
                },
            )
        };
        let is_lit = !matches!(
            shader,
            Shader::UnlitColor | Shader::UnlitTexture(_) | Shader::Universal { unlit: true }
        );
        let base = slot(shader.base_names().1);
        let normal = slot(&["_BumpMap", "_NormalMap"]).filter(|_| is_lit);
        let emission =
            slot(&["_EmissionMap", "_EmissiveColorMap"]).filter(|_| self.is_emissive(shader));
        [material.texture, material.normal_texture, material.emission_texture] =
            [base, normal, emission].map(|slot| {
                slot.map(|(_, guid)| texture(guid, place, library)).unwrap_or_default()
            });
        for name in OTHER_MAPS.into_iter().filter(|&name| is_lit && slot(&[name]).is_some()) {
            library.notes.add(Loss::Setting, format!("Material.{name}"), place);
        }

        // The lit shaders place all their maps by the main one, even if that has no picture.
        let main = base.map(|(slot, _)| slot);
        let main = main
            .or_else(|| shader.base_names().1.iter().find_map(|it| self.saved.get(it).copied()));
        let Some(file) = material.textures().next().and_then(AssetRef::file).cloned() else {
            return;
        };
        let pair = |name: &str, default: f64| {
            let part = |axis| main.and_then(|it| it.get(name)?.number_at(axis)).unwrap_or(default);
            Vec2::new(part("x") as f32, part("y") as f32)
        };
        (material.tiling, material.offset) = (pair("m_Scale", 1.0), pair("m_Offset", 0.0));
        (material.wrap, material.filter) = sampling(&file, library);
    }

    fn alpha_mode(&self, shader: Shader) -> AlphaMode {
        let by_flags = |surface: &str, clip: &str| match (self.is_on(surface), self.is_on(clip)) {
            (true, _) => AlphaMode::Blend,
            (false, true) => AlphaMode::Cutout,
            (false, false) => AlphaMode::Opaque,
        };
        match shader {
            Shader::Standard => match self.number("_Mode") {
                Some(1.0) => AlphaMode::Cutout,
                Some(2.0 | 3.0) => AlphaMode::Blend,
                _ => AlphaMode::Opaque,
            },
            Shader::Universal { .. } => by_flags("_Surface", "_AlphaClip"),
            Shader::HighDefinition => by_flags("_SurfaceType", "_AlphaCutoffEnable"),
            Shader::UnlitColor => AlphaMode::Opaque,
            Shader::UnlitTexture(mode) => mode,
            Shader::Other { .. } => match self.body.number_at("m_CustomRenderQueue") {
                Some(TRANSPARENT_QUEUE..) => AlphaMode::Blend,
                Some(CUTOUT_QUEUE..) => AlphaMode::Cutout,
                _ => AlphaMode::Opaque,
            },
        }
    }

    fn is_emissive(&self, shader: Shader) -> bool {
        let older = self.body.text_of("m_ShaderKeywords").unwrap_or_default().split_whitespace();
        let newer = self.body.list_of("m_ValidKeywords").iter().filter_map(Node::text);
        shader == Shader::HighDefinition || older.chain(newer).any(|keyword| keyword == "_EMISSION")
    }

    fn number(&self, name: &str) -> Option<f64> {
        self.saved.get(name)?.number()
    }

    fn is_on(&self, name: &str) -> bool {
        self.number(name).is_some_and(|number| number != 0.0)
    }

    fn fraction(&self, names: &[&str]) -> Option<f32> {
        names.iter().find_map(|name| self.number(name)).map(|it| it.clamp(0.0, 1.0) as f32)
    }

    fn color(&self, names: &[&str]) -> Option<Color> {
        names.iter().find_map(|name| self.saved.get(name)).map(|node| color(node))
    }
}

/// A colour, with each channel brought within 0 to 1.
pub(super) fn color(node: &Node) -> Color {
    let channel = |name: &str| {
        let value = node.text_of(name).and_then(|text| text.parse::<f32>().ok());
        value.filter(|value| !value.is_nan()).unwrap_or(1.0).clamp(0.0, 1.0)
    };
    ["r", "g", "b", "a"].map(channel).into()
}

fn texture(guid: Guid, place: Place, library: &mut Library) -> AssetRef {
    let file = library.path(guid).ok_or_else(|| format!("guid {guid}"));
    file.and_then(|file| picture(&file, library.context)).unwrap_or_else(|why| {
        library.notes.add(Loss::Texture, why, place);
        AssetRef::default()
    })
}

/// How the picture in `file` is sampled. Its `.meta` file says so, with -1 for the default.
fn sampling(file: &FilePath, library: &mut Library) -> (TextureWrap, TextureFilter) {
    let text = library.context.read_text(&format!("{file}.meta").into()).unwrap_or_default();
    let setting = |key: &str| {
        text.split(['\n', '\r']).find_map(|line| line.trim().strip_prefix(key)).map(str::trim)
    };
    let wrap = match setting("wrapU:").or(setting("wrapMode:")) {
        Some("1") => TextureWrap::Clamp,
        Some("2" | "3") => TextureWrap::Mirror,
        _ => TextureWrap::Repeat,
    };
    let is_nearest = setting("filterMode:") == Some("0");
    (wrap, if is_nearest { TextureFilter::Nearest } else { TextureFilter::Linear })
}

/// One list of saved properties. Each is a map with one key or, before Unity 5.6, a `first` and
/// a `second`.
fn named_entries<'body>(body: &'body Node, list: &str) -> Vec<(&'body str, &'body Node)> {
    let Some(properties) = body.get("m_SavedProperties") else { return Vec::new() };
    let by_data_key =
        properties.get(list).and_then(Node::fields).into_iter().flat_map(|it| it.values());
    let entries = properties.list_of(list).iter().chain(by_data_key);
    entries
        .filter_map(|entry| match entry.get("first") {
            Some(first) => Some((first.text_of("name").or(first.text())?, entry.get("second")?)),
            None => entry.fields()?.first().map(|(name, value)| (&**name, value)),
        })
        .collect()
}
