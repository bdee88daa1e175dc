//! The import settings in a model's `.meta` file. Unity's counterpart is `ModelImporter`.
//!
//! Such a file is often not valid YAML as a whole, so each section that matters is parsed alone.

use std::collections::HashMap;

use dotwork_authoring::{FilePath, LoadContext, SourceError, SourceLocation, Warnings};

use super::node::{FileId, FileReference, YamlContent, YamlNode, YamlPosition, parse_file_id};
use super::yaml::{self, StringInterner};

const SECTIONS: [&str; 12] = [
    "serializedVersion",
    "fileIDToRecycleName",
    "internalIDToNameTable",
    "externalObjects",
    "materials",
    "animations",
    "meshes",
    "tangentSpace",
    "importAnimation",
    "animationType",
    "avatarSetup",
    "fileIdsGeneration",
];

/// An id in the older table is its class times this, plus a number.
const IDS_PER_CLASS: FileId = 100_000;

/// The last version of the settings in which `globalScale` was the whole of the scale.
const LAST_WITHOUT_FILE_SCALE: f64 = 15.0;

pub(crate) struct ModelSettings {
    pub scale: f64,
    pub use_file_scale: bool,
    pub bake_axes: bool,
    pub swap_uvs: bool,
    pub calculate_normals: bool,
    /// In degrees.
    pub smoothing_angle: f32,
    pub colors_are_srgb: bool,
    pub import_visibility: bool,
    pub import_cameras: bool,
    pub import_lights: bool,
    pub import_animation: bool,
    /// The clips to cut out of the takes. With none, each take is a clip.
    pub clips: Vec<ClipCut>,
    pub(super) import_materials: bool,
    /// How materials that are kept outside the model are named, in projects that search for them.
    pub(super) material_naming: Option<MaterialNaming>,
    /// By name, the assets that replace the model's own materials.
    pub(super) replaced_materials: HashMap<String, FileReference>,
    pub(super) preserve_hierarchy: bool,
    pub(super) add_colliders: bool,
    pub(super) has_animator: bool,
    pub(super) is_humanoid: bool,
    /// Whether the ids of objects are hashes of their paths, and not of their names.
    pub(super) ids_from_paths: bool,
    /// By class and name, the ids that are listed in place of hashes, in order.
    pub(super) listed_ids: HashMap<(u32, String), Vec<FileId>>,
}

pub(crate) struct ClipCut {
    pub name: String,
    pub take: String,
    /// The first and the last.
    pub frames: [f64; 2],
}

#[derive(Clone, Copy)]
pub(super) enum MaterialNaming {
    Texture,
    Material,
    ModelAndMaterial,
}

impl ModelSettings {
    /// The settings of `model`, which are Unity's defaults if it has no `.meta` file.
    pub fn read(
        model: &FilePath,
        context: &mut LoadContext,
        warnings: &mut Warnings,
    ) -> Result<Self, SourceError> {
        read_sections(model, &SECTIONS, context, warnings).map(|root| Self::new(&root))
    }

    fn new(root: &YamlNode) -> Self {
        let number = |path: &str| root.number_at(path);
        let flag = |path: &str, default: bool| number(path).map_or(default, |it| it != 0.0);
        let version = number("serializedVersion");
        let is_searched = version.is_some() && !flag("materials.materialLocation", false);
        let material_naming = is_searched.then(|| match number("materials.materialName") {
            Some(1.0) => MaterialNaming::Material,
            Some(2.0) => MaterialNaming::ModelAndMaterial,
            _ => MaterialNaming::Texture,
        });
        let has_file_scale = version.is_none_or(|version| version > LAST_WITHOUT_FILE_SCALE);
        let has_rig = number("animationType").is_some_and(|kind| kind >= 2.0);
        Self {
            scale: number("meshes.globalScale").filter(|&scale| scale > 0.0).unwrap_or(1.0),
            use_file_scale: flag("meshes.useFileScale", has_file_scale),
            bake_axes: flag("meshes.bakeAxisConversion", false),
            swap_uvs: flag("meshes.swapUVChannels", false),
            calculate_normals: flag("tangentSpace.normalImportMode", false),
            smoothing_angle: number("tangentSpace.normalSmoothAngle")
                .unwrap_or(60.0)
                .clamp(0.0, 180.0) as f32,
            colors_are_srgb: flag("meshes.useSRGBMaterialColor", true),
            import_visibility: flag("meshes.importVisibility", true),
            import_cameras: flag("meshes.importCameras", true),
            import_lights: flag("meshes.importLights", true),
            import_animation: flag("importAnimation", true),
            clips: root.get("animations").map(clips).unwrap_or_default(),
            import_materials: flag("materials.importMaterials", true)
                && flag("materials.materialImportMode", true),
            material_naming,
            replaced_materials: replaced_materials(root),
            preserve_hierarchy: flag("meshes.preserveHierarchy", false),
            add_colliders: flag("meshes.addColliders", false),
            has_animator: has_rig && flag("avatarSetup", true),
            is_humanoid: number("animationType") == Some(3.0),
            ids_from_paths: number("meshes.fileIdsGeneration").or(number("fileIdsGeneration"))
                == Some(2.0),
            listed_ids: listed_ids(root),
        }
    }
}

/// A map of the `wanted` sections of the `.meta` file of `model`.
pub(super) fn read_sections(
    model: &FilePath,
    wanted: &[&str],
    context: &mut LoadContext,
    warnings: &mut Warnings,
) -> Result<YamlNode, SourceError> {
    let meta = FilePath::new(&format!("{model}.meta"));
    let text = if context.exists(&meta) { context.read_text(&meta)? } else { String::new() };
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut fields = super::node::YamlMap::default();
    let mut words = StringInterner::default();
    for (line, name, section) in sections(&text, wanted) {
        match yaml::parse(&section, YamlPosition { file: 0, line, column: 1 }, &mut words) {
            Ok(YamlNode { content: YamlContent::Map(parsed), .. }) => fields.extend(*parsed),
            Ok(_) => {}
            Err(fault) => {
                let message = format!("`{name}` is damaged: default settings are used for it");
                let place = SourceLocation::new(&meta, fault.place.position());
                warnings.add_loss("ModelSettings", message, place);
            }
        }
    }
    let place = YamlPosition { file: 0, line: 1, column: 1 };
    Ok(YamlNode::new(place, YamlContent::Map(Box::new(fields))))
}

/// The line, the name and the text of each of the `wanted` sections that the file has.
fn sections<'text>(text: &'text str, wanted: &[&str]) -> Vec<(u32, &'text str, String)> {
    let mut sections: Vec<(u32, &str, String)> = Vec::new();
    let mut is_wanted = false;
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let key = line.strip_prefix("  ").and_then(|rest| rest.split_once(':'));
        let is_word = |key: &str| !key.is_empty() && key.chars().all(char::is_alphanumeric);
        if let Some((key, _)) = key.filter(|(key, _)| is_word(key)) {
            is_wanted = wanted.contains(&key);
            sections.extend(is_wanted.then(|| (number, key, String::new())));
        }
        if let Some((_, _, section)) = sections.last_mut().filter(|_| is_wanted) {
            section.push_str(line);
        }
    }
    sections
}

fn clips(animations: &YamlNode) -> Vec<ClipCut> {
    let cut = |clip: &YamlNode| {
        Some(ClipCut {
            name: clip.text_of("name")?.to_owned(),
            take: clip.text_of("takeName").unwrap_or_default().to_owned(),
            frames: [clip.number_at("firstFrame")?, clip.number_at("lastFrame")?],
        })
    };
    animations.list_of("clipAnimations").iter().filter_map(cut).collect()
}

fn replaced_materials(root: &YamlNode) -> HashMap<String, FileReference> {
    let replacement = |entry: &YamlNode| {
        let first = entry.get("first")?;
        let reference =
            Some(entry.reference_of(&["second"])).filter(|it| *it != FileReference::Null);
        first.text_of("type").filter(|it| it.ends_with(":Material"))?;
        Some((first.text_of("name")?.to_owned(), reference?))
    };
    root.list_of("externalObjects").iter().filter_map(replacement).collect()
}

fn listed_ids(root: &YamlNode) -> HashMap<(u32, String), Vec<FileId>> {
    let older = root.get("fileIDToRecycleName").and_then(YamlNode::fields).into_iter().flatten();
    let older = older.filter_map(|(id, name)| {
        let id = parse_file_id(id)?;
        Some((u32::try_from(id / IDS_PER_CLASS).ok()?, name.text()?, id))
    });
    let newer = root.list_of("internalIDToNameTable").iter().filter_map(|entry| {
        let (class, id) = entry.get("first")?.fields()?.first()?;
        Some((class.parse().ok()?, entry.text_of("second")?, parse_file_id(id.text()?)?))
    });
    let mut ids: HashMap<_, Vec<FileId>> = HashMap::new();
    for (class, name, id) in older.chain(newer) {
        ids.entry((class, name.to_owned())).or_default().push(id);
    }
    ids
}
