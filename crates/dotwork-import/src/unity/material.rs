//! Finds a material's base colour, which is all that is imported of it.

use std::collections::HashMap;

use dotwork_authoring::MAX_FILE_DEPTH;

use super::container::class;
use super::library::Library;
use super::node::{FileId, Guid, Node, Place, Reference};
use super::notes::Loss;

/// Red, green, blue and alpha from 0 to 1, in sRGB.
pub(super) type Color = [f32; 4];

pub(super) const GREY: Color = [0.5, 0.5, 0.5, 1.0];

/// What shaders call their base colour, likeliest first.
const BASE_COLORS: [&str; 4] = ["_BaseColor", "_Color", "baseColorFactor", "_UnlitColor"];

/// What a material says about its colour.
#[derive(Clone, Copy)]
pub(super) struct Material {
    color: Option<Color>,
    /// A material variant lists only what it changes.
    parent: Reference,
}

impl Material {
    fn read(body: &Node) -> Self {
        let saved = saved_colors(body);
        let find = |name: &str| saved.iter().find(|(key, _)| *key == name).map(|&(_, color)| color);
        // A material keeps the colours of its earlier shaders, and built-in ones use only `_Color`.
        let built_in = matches!(body.reference_of(&["m_Shader"]), Reference::Asset(guid, _) if guid.is_built_in());
        let color = built_in.then(|| find("_Color")).flatten();
        let color = color.or_else(|| BASE_COLORS.into_iter().find_map(find)).map(|color| {
            ["r", "g", "b", "a"].map(|channel| {
                let value = color.text_of(channel).and_then(|text| text.parse::<f32>().ok());
                value.filter(|value| !value.is_nan()).unwrap_or(1.0).clamp(0.0, 1.0)
            })
        });
        Self { color, parent: body.reference_of(&["m_Parent"]) }
    }

    /// A material that is whatever `reference` leads to.
    pub fn behind(reference: Reference) -> Self {
        Self { color: None, parent: reference }
    }
}

/// The materials read so far.
#[derive(Default)]
pub(super) struct Materials {
    by_file: HashMap<Guid, HashMap<FileId, Material>>,
    by_item: HashMap<usize, Material>,
}

impl Materials {
    /// The material that is saved in the scene itself, as the item at `index`.
    pub fn in_scene(&mut self, index: usize, body: &Node) -> Material {
        *self.by_item.entry(index).or_insert_with(|| Material::read(body))
    }

    /// The colour of `material`, which a renderer at `place` uses.
    pub fn color(&mut self, mut material: Material, place: Place, library: &mut Library) -> Color {
        for _ in 0..MAX_FILE_DEPTH {
            let (None, Reference::Asset(guid, id)) = (material.color, material.parent) else {
                break;
            };
            let in_file = self.by_file.entry(guid).or_insert_with(|| read_file(guid, library));
            let Some(&parent) = in_file.get(&id) else {
                if !guid.is_built_in() {
                    let label = library.label(guid);
                    library.notes.add(Loss::MissingMaterial, label, place);
                }
                break;
            };
            material = parent;
        }
        material.color.unwrap_or(GREY)
    }
}

fn read_file(guid: Guid, library: &mut Library) -> HashMap<FileId, Material> {
    let file = library.existing(guid).filter(|file| matches!(&*file.extension(), "mat" | "asset"));
    let documents = file.and_then(|file| library.documents(&file).ok()).unwrap_or_default();
    let materials = documents.iter().filter(|document| document.class == class::MATERIAL);
    materials.map(|document| (document.id, Material::read(&document.body))).collect()
}

/// The named colours. Each is a map with one key or, before Unity 5.6, a `first` and a `second`.
fn saved_colors(body: &Node) -> Vec<(&str, &Node)> {
    let Some(properties) = body.get("m_SavedProperties") else { return Vec::new() };
    let by_data_key =
        properties.get("m_Colors").and_then(Node::fields).into_iter().flat_map(|it| it.values());
    let entries = properties.list_of("m_Colors").iter().chain(by_data_key);
    entries
        .filter_map(|entry| match entry.get("first") {
            Some(first) => Some((first.text_of("name").or(first.text())?, entry.get("second")?)),
            None => entry.fields()?.first().map(|(name, color)| (&**name, color)),
        })
        .collect()
}
