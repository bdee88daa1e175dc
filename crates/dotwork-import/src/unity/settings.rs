//! The project's gravity, fixed step, collision matrix and layer names, which travel with each of its scenes.

use dotwork_authoring::{SourceComponent, SourceValue};
use glam::Vec3;

use super::container::class;
use super::files::read_text;
use super::library::Library;
use super::node::{FileReference, YamlNode};
use super::notes::Loss;
use super::unsupported::note_settings;
use super::yaml::{self, StringInterner};

/// What a world starts with, here as in Unity.
const DEFAULT_GRAVITY: Vec3 = Vec3::new(0.0, -9.81, 0.0);
const DEFAULT_STEP: f32 = 0.02;

const LAYERS: u8 = 32;

/// The layers that every project has. Only the others are named by its makers.
const BUILT_IN_LAYERS: [&str; 6] =
    ["Default", "TransparentFX", "Ignore Raycast", "", "Water", "UI"];

pub(super) struct ProjectSettings {
    /// What a scene needs in order to differ from the defaults as the project does.
    pub components: Vec<SourceComponent>,
    /// The physic material of colliders that name none.
    pub default_physic_material: FileReference,
}

/// Reads the settings of the project around the file being imported. Only a scene carries them, so
/// for a prefab nothing is counted as lost.
pub(super) fn read(library: &mut Library, is_scene: bool) -> ProjectSettings {
    let physics = document(library, "DynamicsManager.asset", class::PHYSICS_MANAGER, is_scene);
    let default_physic_material =
        physics.as_ref().map_or(FileReference::Null, |it| it.reference_of(&["m_DefaultMaterial"]));
    let mut components = Vec::new();
    if is_scene {
        let time = document(library, "TimeManager.asset", class::TIME_MANAGER, true);
        let mut settings = SourceComponent::new("dotwork:PhysicsSettings");
        if let Some(gravity) =
            physics.as_ref().and_then(gravity).filter(|it| *it != DEFAULT_GRAVITY)
        {
            settings = settings.with("gravity", gravity);
        }
        // Old files write the default as `.0199999996`, and Unity 6 as a fraction just beside it.
        if let Some(step) =
            time.as_ref().and_then(step).filter(|it| (it - DEFAULT_STEP).abs() > 1e-7)
        {
            settings = settings.with("step", step);
        }
        components.extend(Some(settings).filter(|settings| !settings.fields.is_empty()));
        components.extend(physics.and_then(|physics| layer_matrix(&physics, library)));
        components.extend(tag_manager(library).as_ref().and_then(layer_names));
        note_rendering(library);
    }
    ProjectSettings { components, default_physic_material }
}

fn document(
    library: &mut Library,
    name: &str,
    class: u32,
    counts_losses: bool,
) -> Option<YamlNode> {
    let file = library.settings_folder()?.join(name);
    if !library.context.exists(&file) {
        return None;
    }
    let documents = library.optional_documents(&file);
    // A document that is not sound YAML is skimmed, which leaves it with no fields.
    let is_whole = |body: &YamlNode| body.fields().is_some_and(|fields| !fields.is_empty());
    let document = documents.into_iter().find(|it| it.class == class && is_whole(&it.body));
    match &document {
        _ if !counts_losses => {}
        Some(it) => {
            note_settings(class, &it.type_name, &it.body, it.body.place, &mut library.notes)
        }
        None => {
            let place = library.whole_file(&file);
            library.notes.add(Loss::ProjectSettings, library.label_of(&file), place);
        }
    }
    document.map(|document| document.body)
}

/// The value on the first line of `text` that has this key, at any depth. It serves for files that
/// are often not sound YAML as a whole.
pub(super) fn setting_in<'text>(text: &'text str, key: &str) -> Option<&'text str> {
    let value = |line: &'text str| line.trim().strip_prefix(key)?.trim_start().strip_prefix(':');
    text.split(['\n', '\r']).find_map(value).map(|value| value.trim().trim_matches(['"', '\'']))
}

/// Counts the project's ways of drawing that differ from plain lighting in linear colour.
fn note_rendering(library: &mut Library) {
    let Some(folder) = library.settings_folder() else { return };
    let settings = [
        ("ProjectSettings.asset", "PlayerSettings", "m_ActiveColorSpace", "1"),
        ("GraphicsSettings.asset", "GraphicsSettings", "m_CustomRenderPipeline", "{fileID: 0}"),
    ];
    for (name, type_name, key, neutral) in settings {
        let file = folder.join(name);
        let text = library.context.exists(&file).then(|| library.context.read_text(&file).ok());
        if text.flatten().is_some_and(|text| setting_in(&text, key).is_some_and(|it| it != neutral))
        {
            let place = library.whole_file(&file);
            library.notes.add(Loss::Setting, format!("{type_name}.{key}"), place);
        }
    }
}

/// The fields of `TagManager.asset`, whose one object is all that follows its header.
fn tag_manager(library: &mut Library) -> Option<YamlNode> {
    let file = library.settings_folder()?.join("TagManager.asset");
    let text = library.context.exists(&file).then(|| read_text(&file, library.context))?;
    let place = library.whole_file(&file);
    let fields = text.ok().and_then(|text| {
        let body = &text[text.find("\nTagManager:")?..];
        yaml::parse(body, place, &mut StringInterner::default()).ok()?.get("TagManager").cloned()
    });
    if fields.is_none() {
        library.notes.add(Loss::ProjectSettings, file.file_name(), place);
    }
    fields
}

/// The names of the layers, if the project has given any.
fn layer_names(tags: &YamlNode) -> Option<SourceComponent> {
    // Unity 4 wrote a field for each layer.
    let name = |layer: usize| {
        let older =
            || tags.get_any(&[&format!("User Layer {layer}"), &format!("Builtin Layer {layer}")]);
        tags.list_of("layers")
            .get(layer)
            .or_else(older)
            .and_then(YamlNode::text)
            .unwrap_or_default()
    };
    let mut names: Vec<&str> = (0..usize::from(LAYERS)).map(name).collect();
    while names.pop_if(|name| name.is_empty()).is_some() {}
    let component = || {
        SourceComponent::new("dotwork:LayerNames").with("names", SourceValue::list(names.clone()))
    };
    (!BUILT_IN_LAYERS.starts_with(&names)).then(component)
}

fn gravity(physics: &YamlNode) -> Option<Vec3> {
    let part = |axis: &str| Some(physics.get("m_Gravity")?.number_at(axis)? as f32);
    Some(Vec3::new(part("x")?, part("y")?, part("z")?))
}

fn step(time: &YamlNode) -> Option<f32> {
    let step = time.get("Fixed Timestep")?;
    // Since Unity 6 it is a count of ticks, with the number of ticks in a second.
    let in_ticks = || {
        let rate =
            step.number_at("m_Rate.m_Numerator")? / step.number_at("m_Rate.m_Denominator")?;
        Some(step.number_at("m_Count")? / rate)
    };
    Some(step.number().or_else(in_ticks)? as f32).filter(|step| step.is_finite())
}

/// Bit j of little-endian mask i says that layers i and j collide.
fn layer_matrix(physics: &YamlNode, library: &mut Library) -> Option<SourceComponent> {
    let place = physics.get("m_LayerCollisionMatrix")?.place;
    let bytes = physics.bytes_of("m_LayerCollisionMatrix").unwrap_or_default();
    let masks: Vec<u32> = bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect();
    if masks.len() != usize::from(LAYERS) {
        library.notes.add(Loss::UnfitValue, "m_LayerCollisionMatrix", place);
        return None;
    }
    let collides = |a: u8, b: u8| masks[usize::from(a)] >> b & 1 == 1;
    let pairs = (0..LAYERS).flat_map(|a| (a..LAYERS).map(move |b| [a, b]));
    let ignored: Vec<[u8; 2]> =
        pairs.filter(|&[a, b]| !(collides(a, b) && collides(b, a))).collect();
    let matrix = SourceComponent::new("dotwork:LayerMatrix");
    (!ignored.is_empty()).then(|| matrix.with("ignore", SourceValue::list(ignored)))
}
