//! Unity games through the command: small ones made here, and real ones from `DOTWORK_CORPUS`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::Folder;

/// What the command prints as JSON. The arguments may hold spaces.
fn output(folder: &Folder, command: &str, files: &[&Path]) -> Value {
    let output = folder.command(command).args(files).arg("--json").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn height_of(name: &str, run: &Value) -> f64 {
    let object = list(&run["objects"]).iter().find(|it| it["name"] == name).unwrap();
    object["position"][1].as_f64().unwrap()
}

/// A game object at `id`, with each of `components` given as its class, its type and its fields.
fn object(id: u32, head: &str, position: &str, components: &[(u32, &str, &str)]) -> String {
    let transform = format!("m_LocalPosition: {{{position}}}");
    let all = [(4, "Transform", &*transform)].into_iter().chain(components.iter().copied());
    let documents = all.zip(id + 1..).map(|((class, name, fields), own)| {
        format!("--- !u!{class} &{own}\n{name}:\n  m_GameObject: {{fileID: {id}}}\n  {fields}\n")
    });
    format!("--- !u!1 &{id}\nGameObject:\n  {head}\n{}", documents.collect::<String>())
}

/// A plane with a ball over it on each of the layers 0 and 1, of which the second ignores layer 0.
fn small_game() -> Folder {
    let plane = "m_Mesh: {fileID: 10209, guid: 0000000000000000e000000000000000, type: 0}";
    let floor = [(33, "MeshFilter", plane), (23, "MeshRenderer", ""), (64, "MeshCollider", plane)];
    let ball = [(54, "Rigidbody", ""), (135, "SphereCollider", ""), (82, "AudioSource", "")];
    let scene = [
        object(10, "m_Name: Floor", "y: 0", &floor),
        object(20, "m_Name: Solid", "x: 2, y: 1", &ball),
        object(30, "m_Name: Ghost\n  m_Layer: 1", "x: -2, y: 1", &ball),
    ];
    let matrix = format!("fdfffffffeffffff{}", "f".repeat(240));
    let physics = format!("m_Gravity: {{x: 0, y: -2, z: 0}}\n  m_LayerCollisionMatrix: {matrix}");
    let folder = Folder::new();
    ["Assets", "ProjectSettings"]
        .iter()
        .for_each(|name| fs::create_dir(folder.path(name)).unwrap());
    folder.with("Assets/Level.unity", format!("%YAML 1.1\n{}", scene.concat())).with(
        "ProjectSettings/DynamicsManager.asset",
        format!("%YAML 1.1\n--- !u!55 &1\nPhysicsManager:\n  {physics}"),
    )
}

#[test]
fn inspect_lists_meshes_and_losses() {
    let inspected = output(&small_game(), "inspect Assets/Level.unity", &[]);
    let mesh = &inspected["objects"][0]["mesh"];
    assert_eq!(
        list(&mesh["size"]).iter().map(|it| it.as_f64().unwrap()).collect::<Vec<_>>(),
        [10.0, 0.0, 10.0]
    );
    assert_eq!((&mesh["materials"], &mesh["textures"]), (&json!(1), &json!(0)));
    assert!(inspected["objects"][1].get("mesh").is_none());
    assert_eq!(inspected["losses"], json!([{"kind": "AudioSource", "count": 2}]));
}

#[test]
fn a_projects_gravity_and_layers_apply_and_a_mesh_collider_holds() {
    let run = output(&small_game(), "run Assets/Level.unity --frames 120", &[]);
    assert!((height_of("Solid", &run) - 0.5).abs() < 0.02, "{run}");
    // Two seconds at 2 m/s² are four metres.
    assert!((height_of("Ghost", &run) + 3.0).abs() < 0.1, "{run}");
}

fn corpus(path: &str) -> PathBuf {
    PathBuf::from(env::var_os("DOTWORK_CORPUS").expect("set DOTWORK_CORPUS")).join(path)
}

#[track_caller]
fn assert_fits(mesh: &Value, fitted: &Value) {
    let numbers = |of: &Value| {
        ["center", "size"]
            .iter()
            .flat_map(|it| list(&of[it]))
            .map(|it| it.as_f64().unwrap())
            .collect::<Vec<_>>()
    };
    let (ours, theirs) = (numbers(mesh), numbers(fitted));
    let tolerance = 1e-4 * theirs[3..].iter().copied().fold(0.0, f64::max);
    assert!(
        ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() <= tolerance),
        "{mesh} is not {fitted}"
    );
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn every_mesh_instance_and_fitted_box_of_the_real_games_arrives() {
    let (folder, mut boxes) = (Folder::new(), 0);
    for game in ["portals", "mappers-peak", "ludwig-jam"] {
        let expected = fs::read(corpus(&format!("games-expected/{game}.json"))).unwrap();
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        let path = |name: &Value| corpus(&format!("games/{game}/{}", name.as_str().unwrap()));
        for scene in list(&expected["scenes"]) {
            let file = path(&scene["scene"]);
            let inspected = output(&folder, "inspect", &[&file]);
            let is_model_loss =
                |it: &&Value| ["Mesh", "Model"].contains(&it["kind"].as_str().unwrap());
            assert_eq!(list(&inspected["losses"]).iter().find(is_model_loss), None, "{file:?}");

            assert!(
                folder.command("import -o out.toml").arg(&file).output().unwrap().status.success()
            );
            let text = fs::read_to_string(folder.path("out.toml")).unwrap().to_lowercase();
            let renderers = text
                .split("object.meshrenderer]")
                .skip(1)
                .map(|it| it.split("\n[").next().unwrap());
            let from_models =
                renderers.filter(|it| it.contains(".fbx#mesh") || it.contains(".obj#mesh")).count();
            let [written, instances] = ["mesh_references", "model_instances"]
                .map(|it| scene[it].as_u64().unwrap() as usize);
            // Each instance has at least one renderer of its own.
            assert!(from_models >= written + instances, "{file:?}: {from_models}");
            assert!(instances > 0 || from_models == written, "{file:?}: {from_models}");

            for fitted in list(&scene["boxes"]) {
                let named = |it: &&Value| it["name"] == fitted["name"] && it.get("mesh").is_some();
                assert_fits(
                    &list(&inspected["objects"]).iter().find(named).unwrap()["mesh"],
                    fitted,
                );
                boxes += 1;
            }
        }
        for fitted in list(&expected["fitted"]) {
            let inspected = output(&folder, "inspect", &[&path(&fitted["model"])]);
            let node =
                list(&inspected["objects"]).iter().find(|it| it["name"] == fitted["node_name"]);
            assert_fits(&node.unwrap()["mesh"], fitted);
        }
    }
    assert!(boxes > 10, "only {boxes} boxes were compared");
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn a_ball_comes_to_rest_on_the_floor_of_each_real_level() {
    // A point on an open part of each floor. The last two levels have only a table.
    let floors = [
        ("portals/Assets/Scenes/Physics.unity", [-2.0, 0.05, 4.0]),
        ("portals/Assets/Scenes/Recursion.unity", [-2.0, 0.05, 4.0]),
        ("portals/Assets/Scenes/Slicing.unity", [-2.0, 0.05, 4.0]),
        ("mappers-peak/Assets/Scenes/OrreryHall/OrreryHall.unity", [27.0, -3.6, 4.0]),
        ("ludwig-jam/Assets/Scenes/Throw.unity", [0.0, -5.8, 15.5]),
        ("ludwig-jam/Assets/Scenes/Keyboard.unity", [3.74, -6.269, 5.74]),
    ];
    for (level, [x, y, z]) in floors {
        let text = format!(
            "[[object]]\nsubscene = {:?}\n[[object]]\nname = 'Probe'\nposition = [{x}, {}, {z}]\n\
             Rigidbody = {{}}\nSphereCollider.radius = 0.1",
            corpus(&format!("games/{level}")),
            y + 0.5,
        );
        let folder = Folder::new().with("drop.toml", text);
        for frames in [120, 240] {
            let height = height_of(
                "Probe",
                &output(&folder, &format!("run drop.toml --frames {frames}"), &[]),
            );
            assert!((height - y - 0.1).abs() < 0.02, "{level}: {height} after {frames} frames");
        }
    }
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn an_fbx_file_works_on_either_side_of_retargeting() {
    let (baby, walk, mage) =
        (corpus("fbx/Baby.fbx"), corpus("models/cmu_walk.bvh"), corpus("models/KayKit_Mage.glb"));
    for pair in [[&*walk, &*baby], [&*baby, &*mage]] {
        let report = output(&Folder::new(), "retarget", &pair);
        assert!(report["max_limb_error_degrees"].as_f64().unwrap() < 1.0, "{report}");
        // The baby's thighs are scaled unevenly by 1%, so its shins change a little as they turn.
        assert!(report["max_bone_length_change"].as_f64().unwrap() < 1e-2, "{report}");
    }
}
