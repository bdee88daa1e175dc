//! `import` and `retarget`.

use dotwork::authoring::{FilePath, Loader};
use dotwork::ecs::BoxError;
use dotwork::game::Game;
use dotwork::import::{BonePair, RetargetReport, to_scene_text};
use dotwork::scene::replace_file;
use serde_json::{Map, Value, json};

use crate::arguments::{RetargetArguments, SourceArguments};
use crate::console::{Console, counted};
use crate::files::source_for;
use crate::outputs::Inputs;
use crate::summary::number;

pub(crate) fn import(
    game: &Game,
    source: &SourceArguments,
    output: &str,
    console: &Console,
) -> Result<(), BoxError> {
    let inputs = Inputs::default();
    let (bakery, file) = source_for(game, source, &inputs, console)?;
    let scene = to_scene_text(bakery.loader(), &file, &FilePath::new(output))?;
    inputs.refuse_overwriting(output.as_ref())?;
    console.warnings(&scene.warnings);
    replace_file(output, scene.text.as_bytes())?;
    Ok(console.line(format_args!("{output}: {}", counted(scene.objects, "object", "objects")))?)
}

pub(crate) fn retarget(
    game: &Game,
    arguments: &RetargetArguments,
    console: &Console,
) -> Result<(), BoxError> {
    let (clips, model) = (FilePath::new(&arguments.clip_file), FilePath::new(&arguments.model));
    let loader = arguments.root.iter().fold(game.bakery()?.loader().clone(), Loader::with_root);
    let report = dotwork::import::retarget(&loader, &clips, &model, arguments.clip.as_deref())?;
    if arguments.json {
        return Ok(console.json(&to_json(&report))?);
    }
    console.line(format_args!(
        "{}: {:.2} s, measured at {} moments",
        report.clip, report.duration, report.frames
    ))?;
    for BonePair { bone, source, target, .. } in &report.bones {
        let [source, target] = [source, target].map(|joint| joint.as_deref().unwrap_or("-"));
        console.line(format_args!("  {bone:<24}{source:<28}{target}"))?;
    }
    console.line(format_args!(
        "limbs point within {:.2}° of the source's",
        report.max_limb_error_degrees
    ))?;
    console.line(format_args!(
        "in world space, the trunk is within {:.2}° and the travel within {:.2}°",
        report.max_trunk_error_degrees, report.travel_error_degrees
    ))?;
    Ok(console
        .line(format_args!("bone lengths change by at most {:e}", report.max_bone_length_change))?)
}

fn to_json(report: &RetargetReport) -> Value {
    let pair = |pair: &BonePair| {
        (pair.bone.to_string(), json!({ "source": pair.source, "target": pair.target }))
    };
    json!({
        "clip": report.clip,
        "duration": number(report.duration),
        "frames": report.frames,
        "bones": report.bones.iter().map(pair).collect::<Map<String, Value>>(),
        "max_limb_error_degrees": number(report.max_limb_error_degrees),
        "max_bone_length_change": number(report.max_bone_length_change),
        "max_trunk_error_degrees": number(report.max_trunk_error_degrees),
        "travel_error_degrees": number(report.travel_error_degrees),
        "source_travel": report.source_travel.to_array().map(number),
        "target_travel": report.target_travel.to_array().map(number),
    })
}
