//! Turns a material's saved properties into a surface, and counts those that it has no place for.

use std::collections::HashMap;

use dotwork_authoring::{AssetRef, AuthoringField, Color};
use dotwork_graphics::{AlphaMode, MaterialAuthoring};
use glam::Vec2;

use super::texture::{self, TextureSettings};
use crate::unity::library::Library;
use crate::unity::node::{FileReference, YamlNode, YamlPosition};
use crate::unity::notes::Loss;
use crate::unity::shader::{Opacity, Shader, bright_color, color};

/// The render queues at which cut-outs and transparent surfaces start.
const CUTOUT_QUEUE: f64 = 2450.0;
const TRANSPARENT_QUEUE: f64 = 2501.0;

/// The specular colour of most things that are not metal, which is what a surface has.
const PLAIN_SPECULAR: f32 = 0.2;

pub(super) struct Properties<'body> {
    body: &'body YamlNode,
    reference: FileReference,
    shader: Shader,
    saved: HashMap<&'body str, &'body YamlNode>,
}

impl<'body> Properties<'body> {
    /// The properties of the first of `lineage`, which inherits from the rest in order.
    pub fn new(lineage: &'body [YamlNode]) -> Self {
        let lists = |body| {
            ["m_TexEnvs", "m_Ints", "m_Floats", "m_Colors"].map(|list| named_entries(body, list))
        };
        let saved = lineage.iter().rev().flat_map(lists).flatten().collect();
        let mut shaders = lineage.iter().map(|body| body.reference_of(&["m_Shader"]));
        let reference =
            shaders.find(|it| *it != FileReference::Null).unwrap_or(FileReference::Null);
        Self { body: &lineage[0], reference, shader: Shader::new(reference), saved }
    }

    pub fn to_material(&self, place: YamlPosition, library: &mut Library) -> MaterialAuthoring {
        let (shader, mut material) = (self.shader, grey());
        self.add_textures(&mut material, place, library);
        let white =
            (material.texture.file().is_some() || shader.color.is_empty()).then_some(Color::WHITE);
        material.color = self.first(shader.color).map(color).or(white).unwrap_or(material.color);
        material.alpha_mode = self.alpha_mode();
        match material.alpha_mode {
            AlphaMode::Opaque => material.color.a = 1.0,
            AlphaMode::Cutout => material.cutoff = self.fraction(shader.cutoff).unwrap_or(0.5),
            _ => {}
        }
        let is_matt = shader.smoothness.is_empty() && !shader.is_unlit;
        let usual = if is_matt { 0.0 } else { material.smoothness };
        material.smoothness = self.fraction(shader.smoothness).unwrap_or(usual);
        let is_specular = self.number("_WorkflowMode") == Some(0.0)
            && shader.other_numbers.iter().any(|(name, _)| *name == "_WorkflowMode");
        material.metallic = self.fraction(shader.metallic).filter(|_| !is_specular).unwrap_or(0.0);
        if let Some(emission) = self.first(shader.emission).filter(|_| self.is_emissive()) {
            (material.emission, material.emission_intensity) = bright_color(emission);
        }
        material.unlit = shader.is_unlit;
        material.double_sided =
            shader.double_sided.is_some_and(|(name, both)| self.number(name) == Some(both));
        // None of the shaders that we know reads vertex colours.
        material.vertex_colors = !shader.is_understood;

        for name in self.lost(&material) {
            library.notes.add(Loss::Setting, format!("Material.{name}"), place);
        }
        if let (false, FileReference::Asset(guid, id)) = (shader.is_understood, self.reference) {
            let label =
                if guid.is_built_in() { format!("built-in {id}") } else { library.label(guid) };
            library.notes.add(Loss::Shader, label, place);
        }
        material
    }

    /// The properties that change the look and are not in `material`.
    fn lost(&self, material: &MaterialAuthoring) -> Vec<&'static str> {
        let shader = &self.shader;
        let maps = shader.other_maps.iter().copied().filter(|&name| self.slot(&[name]).is_some());
        let blending = if material.alpha_mode == AlphaMode::Blend { shader.blending } else { &[] };
        let has_normals = material.normal_texture.file().is_some();
        let scale =
            if shader.normal_texture == ["_NormalMap"] { "_NormalScale" } else { "_BumpScale" };
        let strength = has_normals.then_some((scale, &[1.0][..]));
        let numbers = shader.other_numbers.iter().chain(blending).copied().chain(strength);
        let numbers = numbers.filter(|(name, harmless)| {
            self.number(name).is_some_and(|number| !harmless.contains(&number))
        });
        let mut lost: Vec<&str> = maps.chain(numbers.map(|(name, _)| name)).collect();

        let main = shader.color.iter().find(|&name| self.saved.contains_key(name));
        lost.extend(main.filter(|&name| bright_color(self.saved[name]).1 > 1.0));
        let is_tinted = |specular: Color| {
            [specular.r, specular.g, specular.b].iter().any(|it| (it - PLAIN_SPECULAR).abs() > 0.01)
        };
        if Shader::is_standard_specular(self.reference)
            && self.first(&["_SpecColor"]).map(color).is_some_and(is_tinted)
        {
            lost.push("_SpecColor");
        }
        lost
    }

    fn add_textures(
        &self,
        material: &mut MaterialAuthoring,
        place: YamlPosition,
        library: &mut Library,
    ) {
        let shader = &self.shader;
        let emission = self.slot(shader.emission_texture).filter(|_| self.is_emissive());
        let slots = [
            (self.slot(shader.texture), false),
            (self.slot(shader.normal_texture), true),
            (emission, false),
        ];
        let mut sampling = None;
        [material.texture, material.normal_texture, material.emission_texture] =
            slots.map(|(slot, is_normal)| {
                let Some(slot) = slot else { return AssetRef::default() };
                let picture = texture::find(slot.reference_of(&["m_Texture"]), place, library);
                if let Some(file) = picture.file() {
                    let settings = TextureSettings::read(file, library.context);
                    // A surface has one way of sampling, for all its textures.
                    let first = *sampling.get_or_insert(settings.sampling());
                    for name in settings.lost(is_normal, first) {
                        library.notes.add(Loss::Setting, format!("Texture.{name}"), place);
                    }
                }
                picture
            });
        let Some(sampling) = sampling else { return };
        (material.wrap, material.filter) = sampling;
        // The lit shaders place all their maps by the main one, even if that has no picture.
        let main = self.slot(shader.texture).or_else(|| self.first(shader.texture));
        let pair = |name: &str, default: f64| {
            let part = |axis| main.and_then(|it| it.get(name)?.number_at(axis)).unwrap_or(default);
            Vec2::new(part("x") as f32, part("y") as f32)
        };
        (material.tiling, material.offset) = (pair("m_Scale", 1.0), pair("m_Offset", 0.0));
    }

    fn alpha_mode(&self) -> AlphaMode {
        let is_on = |name: &str| self.number(name).is_some_and(|number| number != 0.0);
        let tag = self.body.at("stringTagMap.RenderType").and_then(YamlNode::text);
        match self.shader.opacity {
            Opacity::Fixed(mode) => mode,
            Opacity::ByMode => match self.number("_Mode") {
                Some(1.0) => AlphaMode::Cutout,
                Some(2.0 | 3.0) => AlphaMode::Blend,
                _ => AlphaMode::Opaque,
            },
            Opacity::ByFlags(transparent, _) if is_on(transparent) => AlphaMode::Blend,
            Opacity::ByFlags(_, cutout) if is_on(cutout) => AlphaMode::Cutout,
            Opacity::ByFlags(..) => AlphaMode::Opaque,
            Opacity::ByQueue => match (self.body.number_at("m_CustomRenderQueue"), tag) {
                (Some(TRANSPARENT_QUEUE..), _) => AlphaMode::Blend,
                (Some(CUTOUT_QUEUE..), _) => AlphaMode::Cutout,
                // A queue of -1 is the shader's own, of which the tag is the only sign.
                (Some(..0.0), Some("Transparent")) => AlphaMode::Blend,
                (Some(..0.0), Some("TransparentCutout")) => AlphaMode::Cutout,
                _ => AlphaMode::Opaque,
            },
        }
    }

    fn is_emissive(&self) -> bool {
        // Unity 4 wrote a list under the older name, and later versions a line of words.
        let words = self.body.text_of("m_ShaderKeywords").unwrap_or_default().split_whitespace();
        let lists = ["m_ShaderKeywords", "m_ValidKeywords"].map(|name| self.body.list_of(name));
        let mut keywords = words.chain(lists.into_iter().flatten().filter_map(YamlNode::text));
        let can_emit = !self.shader.emission.is_empty();
        can_emit && (!self.shader.emission_needs_keyword || keywords.any(|it| it == "_EMISSION"))
    }

    /// The first of these texture slots that holds a texture.
    fn slot(&self, names: &[&str]) -> Option<&'body YamlNode> {
        let mut slots = names.iter().filter_map(|name| self.saved.get(name).copied());
        slots.find(|slot| slot.reference_of(&["m_Texture"]) != FileReference::Null)
    }

    fn first(&self, names: &[&str]) -> Option<&'body YamlNode> {
        names.iter().find_map(|name| self.saved.get(name).copied())
    }

    fn number(&self, name: &str) -> Option<f64> {
        self.saved.get(name)?.number()
    }

    fn fraction(&self, names: &[&str]) -> Option<f32> {
        names.iter().find_map(|name| self.number(name)).map(|it| it.clamp(0.0, 1.0) as f32)
    }
}

/// One list of saved properties. Each is a map with one key or, before Unity 5.6, a `first` and
/// a `second`.
fn named_entries<'body>(body: &'body YamlNode, list: &str) -> Vec<(&'body str, &'body YamlNode)> {
    let Some(properties) = body.get("m_SavedProperties") else { return Vec::new() };
    let by_data_key =
        properties.get(list).and_then(YamlNode::fields).into_iter().flat_map(|it| it.values());
    let entries = properties.list_of(list).iter().chain(by_data_key);
    entries
        .filter_map(|entry| match entry.get("first") {
            Some(first) => Some((first.text_of("name").or(first.text())?, entry.get("second")?)),
            None => entry.fields()?.first().map(|(name, value)| (&**name, value)),
        })
        .collect()
}

/// What stands in for Unity's default material, and for one that cannot be read.
pub(crate) fn grey() -> MaterialAuthoring {
    let mut material = MaterialAuthoring::initial();
    material.color = Color::rgb(0.5, 0.5, 0.5);
    material
}
