use std::fs;

use serde_json::json;

use crate::support::*;

#[test]
fn inspect_lists_objects_with_their_baking_preview() {
    let result = Folder::new().with("a.toml", SCENE).json("inspect a.toml");
    let wheel = json!({
        "name": "Wheel", "parent": null, "active": true, "world_position": [1.0, 2.0, 3.0],
        "components": ["RotationSpeed"], "baked": ["LocalTransform", "LocalToWorld", "Children", "Spin"],
    });
    assert_eq!(result["objects"][0], wheel);
    let hub = &result["objects"][1];
    assert_eq!((&hub["parent"], &hub["world_position"]), (&json!(0), &json!([1.0, 2.0, 5.0])));
    assert!(hub["baked"].as_array().unwrap().contains(&json!("Parent")));
    let lamp = object(&result, "Lamp");
    assert_eq!((&lamp["active"], &lamp["baked"]), (&json!(false), &json!([])));
}

#[test]
fn inspect_reads_a_binary_file_by_its_own_schema() {
    let folder = Folder::new().with("a.toml", SCENE);
    folder.succeed("bake a.toml -o a.dws");
    let result = folder.json("inspect a.dws");
    assert_eq!(
        (&result["entities"], result["archetypes"].as_array().unwrap().len()),
        (&json!(2), 2)
    );
    assert_eq!(result["types"]["Spin"], "{ radians_per_second: f32 }");
}

#[test]
fn two_processes_bake_the_same_bytes() {
    let folder = Folder::new();
    let [first, second] = ["a.dws", "b.dws"].map(|file| {
        folder.succeed(&format!("bake guards -o {file}"));
        fs::read(folder.path(file)).unwrap()
    });
    assert_eq!(first, second);
    assert_eq!(folder.succeed("diff a.dws b.dws"), "no difference\n");
}

#[test]
fn diff_names_the_field_that_differs() {
    let folder = Folder::new().with("a.toml", SCENE).with("b.toml", SCENE.replace("90", "91"));
    folder.succeed("bake a.toml -o a.dws");
    folder.succeed("bake b.toml -o b.dws");
    let Outcome { status, out, .. } = folder.run("diff a.dws b.dws");
    assert_eq!(status, 1);
    assert!(out.contains("Spin") && out.contains("radians_per_second"), "{out}");
}

#[test]
fn import_writes_text_that_runs_alike() {
    let gltf = r#"{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "Arm", "translation": [1, 2, 3], "children": [1]}, {"name": "Hand"}]}"#;
    let folder = Folder::new().with("a.gltf", gltf);
    folder.succeed("import a.gltf -o a.scene.toml");
    let [imported, original] =
        ["a.scene.toml", "a.gltf"].map(|file| folder.json(&format!("inspect {file}")));
    assert_eq!(imported, original);
    assert_near(&object(&imported, "Hand")["world_position"], &[-1.0, 2.0, 3.0]);
}

#[test]
fn names_stay_text_in_json_and_on_a_terminal() {
    let folder = Folder::new().with("a.toml", "[[object]]\nname = \"문\\\"\\u001b[2J\\n\"");
    assert_eq!(folder.json("inspect a.toml")["objects"][0]["name"], "문\"\u{1b}[2J\n");
    assert_eq!(folder.succeed("inspect a.toml"), "문\"\\u{1b}[2J\\n\n1 object\n");
}
