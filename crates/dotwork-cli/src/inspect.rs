//! `inspect`: a source's objects with their baking preview, or a binary file's archetypes.

use std::sync::Arc;

use dotwork::authoring::{Loader, Object, Scene, TypeRegistry};
use dotwork::bake::{Baked, Preview};
use dotwork::ecs::BoxError;
use dotwork::game::{Game, Target};
use dotwork::scene::{AssetSummary, DwsFile, FileKind, Summary};
use serde_json::{Map, Value, json};

use crate::arguments::SourceArguments;
use crate::console::{Console, counted};
use crate::summary::numbers;

/// Deeper objects are not indented further, so that the output stays linear in the scene's size.
const MAX_INDENT: usize = 32;

pub(crate) fn inspect(
    game: &Game,
    source: &SourceArguments,
    json: bool,
    console: &Console,
) -> Result<(), BoxError> {
    let Target::Source { bakery, file, .. } = game.find(&source.name, &source.options(console))?
    else {
        let summary = DwsFile::open(&source.name)?.summary()?;
        return Ok(if json {
            console.json(&binary_json(&summary))
        } else {
            print_binary(&summary, console)
        }?);
    };
    let scene = bakery.loader().load(file)?;
    let baked = bakery.bake_scene(&scene)?;
    let types = bakery.loader().types();
    console.warnings(baked.warnings());
    Ok(if json {
        console.json(&source_json(&scene, &baked, bakery.loader()))
    } else {
        print_source(&scene, &baked, types, console)
    }?)
}

/// As scene text would name them.
fn component_names(object: &Object, types: &TypeRegistry) -> Vec<&'static str> {
    object.components().iter().map(|component| types.short_name(component.id().type_name)).collect()
}

fn baked_names(preview: &Preview) -> Vec<String> {
    preview.components.iter().flatten().map(|(name, _)| name.to_string()).collect()
}

fn source_json(scene: &Scene, baked: &Baked, loader: &Loader) -> Value {
    #[cfg(feature = "import")]
    let mut files = loader.context();
    let describe = |object: &Object| {
        let preview = baked.preview(object.id());
        #[cfg_attr(not(feature = "import"), expect(unused_mut, reason = "it has no meshes to add"))]
        let mut described = json!({
            "name": object.name(),
            "parent": object.parent_index(),
            "active": object.is_active(),
            "world_position": numbers(object.world_matrix().w_axis.truncate().to_array()),
            "components": component_names(object, loader.types()),
            "baked": baked_names(&preview),
        });
        #[cfg(feature = "import")]
        if let Some(mesh) = crate::drawn::mesh_json(object, &preview, &mut files) {
            described["mesh"] = mesh;
        }
        described
    };
    let losses =
        baked.warnings().losses().map(|(kind, count)| json!({ "kind": kind, "count": count }));
    json!({
        "objects": scene.objects().iter().map(describe).collect::<Value>(),
        "losses": losses.collect::<Value>(),
    })
}

fn print_source(
    scene: &Scene,
    baked: &Baked,
    types: &TypeRegistry,
    console: &Console,
) -> std::io::Result<()> {
    let mut depths: Vec<usize> = Vec::new();
    for object in scene.objects() {
        let depth = object.parent_index().map_or(0, |parent| depths[parent] + 1);
        depths.push(depth);
        let name = if object.name().is_empty() { "(unnamed)" } else { object.name() };
        let mut line = format!("{}{name}", "  ".repeat(depth.min(MAX_INDENT)));
        if !object.is_active() {
            line += " (inactive)";
        }
        let lists = [
            (":", component_names(object, types).join(", ")),
            (" ->", baked_names(&baked.preview(object.id())).join(", ")),
        ];
        line.extend(
            lists
                .iter()
                .filter(|(_, list)| !list.is_empty())
                .map(|(mark, list)| format!("{mark} {list}")),
        );
        console.line(line)?;
    }
    console.line(counted(scene.objects().len(), "object", "objects"))
}

fn kind_name(summary: &Summary) -> &'static str {
    if summary.kind == FileKind::Save { "save" } else { "scene" }
}

fn texts(names: &[Arc<str>]) -> Vec<&str> {
    names.iter().map(|name| &**name).collect()
}

fn binary_json(summary: &Summary) -> Value {
    let archetypes = (summary.archetypes.iter())
        .map(|archetype| json!({ "components": texts(&archetype.components), "entities": archetype.entities }));
    let types =
        summary.types.iter().map(|(name, shape)| (name.to_string(), shape.to_string().into()));
    json!({
        "kind": kind_name(summary),
        "entities": summary.entities,
        "archetypes": archetypes.collect::<Value>(),
        "types": types.collect::<Map<String, Value>>(),
        "sections": summary.sections,
        "subscenes": summary.embedded,
        "assets": assets_json(&summary.assets),
    })
}

fn assets_json(assets: &[AssetSummary]) -> Value {
    let describe =
        |it: &AssetSummary| json!({ "name": it.name, "scene": it.scene, "bytes": it.bytes });
    assets.iter().map(describe).collect()
}

fn print_binary(summary: &Summary, console: &Console) -> std::io::Result<()> {
    let entities = counted(summary.entities, "entity", "entities");
    let archetypes = counted(summary.archetypes.len(), "archetype", "archetypes");
    console.line(format_args!("a {} of {entities} in {archetypes}", kind_name(summary)))?;
    for archetype in &summary.archetypes {
        console.line(format_args!(
            "{:>10}  {}",
            archetype.entities,
            texts(&archetype.components).join(", ")
        ))?;
    }
    if summary.sections.len() > 1 {
        console.line(format_args!("sections: {:?}", summary.sections))?;
    }
    for AssetSummary { name, bytes, .. } in &summary.assets {
        let size = match *bytes {
            0 => "by name".to_owned(),
            bytes => counted(bytes as usize, "byte", "bytes"),
        };
        console.line(format_args!("asset: {name} ({size})"))?;
    }
    summary.embedded.iter().try_for_each(|name| console.line(format_args!("subscene: {name}")))
}
