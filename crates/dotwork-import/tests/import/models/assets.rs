//! The parts of a model as assets, and what its materials lose.

use dotwork_animation::AnimationPlayer;
use dotwork_authoring::MemoryFiles;
use dotwork_ecs::World;
use dotwork_graphics::MeshRenderer;
use dotwork_scene::{Assets, SavedAssets, Saves, Scenes};
use serde_json::json;

use super::support::*;
use crate::support::{bakery, world_of};

const LEVEL: &str = "[[object]]\nprefab = 'arm.glb'\nAnimator = {}";

fn files(model: &Gltf) -> MemoryFiles {
    MemoryFiles::new().with("level.toml", LEVEL).with("arm.glb", model.binary())
}

/// The world that a save of `old` gives once the model has become `new`, and a fresh one of `new`.
fn patched(old: &Gltf, new: &Gltf) -> [World; 2] {
    let save = world_of(&bakery(loader(&files(old))), "level.toml").save_with(SavedAssets::Names);
    let (bakery, mut world) = (bakery(loader(&files(new))), World::new());
    world.provide_scene("scene", bakery.bake("level.toml").unwrap().into_bytes());
    world.load_save(&save.unwrap()).unwrap();
    [world, world_of(&bakery, "level.toml")]
}

#[test]
fn an_export_that_reorders_meshes_renames_none() {
    let mut old = arm();
    for (mesh, name) in ["Skin", "Tool"].into_iter().enumerate() {
        old.json["meshes"][mesh]["name"] = json!(name);
    }
    let mut new = old.clone();
    new.json["meshes"].as_array_mut().unwrap().swap(0, 1);
    for node in new.json["nodes"].as_array_mut().unwrap() {
        if let Some(mesh) = node["mesh"].as_u64() {
            node["mesh"] = json!(1 - mesh);
        }
    }
    let [saved, fresh] = patched(&old, &new);
    assert_eq!(saved.hash(), fresh.hash());
}

#[test]
fn an_old_save_plays_todays_clip() {
    let (old, mut new) = (arm(), arm());
    let slower = new.floats(&[[0.0], [3.0]]);
    new.json["animations"][0]["samplers"][0]["input"] = json!(slower);
    let [saved, fresh] = patched(&old, &new)
        .map(|world| world.singleton::<AnimationPlayer>().unwrap().controller().clone());
    let before = world_of(&bakery(loader(&files(&old))), "level.toml");
    assert!(
        saved == fresh && saved != *before.singleton::<AnimationPlayer>().unwrap().controller()
    );
}

#[test]
fn a_materials_factors_are_carried_or_counted() {
    let mut model = arm();
    model.json["extensionsUsed"] = json!(["KHR_materials_emissive_strength"]);
    model.json["materials"][0] = json!({
        "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 0.1]}, "alphaMode": "MASK",
        "emissiveFactor": [1, 0, 0],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 6}},
    });
    let scene = bakery(holding("arm.glb", model.binary())).load("arm.glb").unwrap();
    assert!(scene.warnings().losses().eq([("Material.alphaCutoff", 1)]));
    let mut renderers = scene.objects().iter().filter_map(|object| object.get::<MeshRenderer>());
    assert!(renderers.any(|renderer| renderer.emission_intensity == 6.0));
}
