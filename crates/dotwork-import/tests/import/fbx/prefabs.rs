//! Models inside Unity scenes: their ids, their instances and their materials.

use dotwork_authoring::{AssetRef, Color, Scene};
use twox_hash::XxHash64;

use super::support::*;
use crate::support::{assert_says, bakery};
use crate::unity::components::{material, rendered};
use crate::unity::support::{self as unity, Project, SCENE, external, instance, object, stripped};

const MODEL: u32 = 7;
const BY_PATH: &str = "meshes:\n  fileIdsGeneration: 2";

pub fn id(class: &str, key: &str) -> i64 {
    XxHash64::oneshot(0, format!("Type:{class}->{key}").as_bytes()).cast_signed()
}

/// A body with two wheels of one name. The second wheel's mesh is twice the size of the first's.
fn cart() -> Fbx {
    let mut file = Fbx::in_metres();
    let body =
        file.node("body", 0, &[("Lcl Translation", &[1.0, 2.0, 3.0]), ("Lcl Scaling", &[2.0; 3])]);
    file.panel(body);
    file.material(body, "Paint", &[("DiffuseColor", &[1.0, 0.0, 0.0])]);
    for size in [1.0, 2.0] {
        let wheel = file.node("wheel", body, &[]);
        file.mesh(wheel, &PANEL.map(|it| it.map(|it| it * size)), &[(&[0, 1, 2], 0)]);
    }
    file
}

fn project(name: &str, content: impl Into<Vec<u8>>, settings: &str) -> Project {
    let mut project = Project::new().with(MODEL, name, content);
    project.files.insert(format!("/game/Assets/{name}.meta"), meta(&unity::guid(MODEL), settings));
    project.loader = bakery(dotwork_import::with_model_formats(project.loader)).loader().clone();
    project
}

fn load(project: &Project, documents: &[String]) -> Scene {
    project.files.insert(SCENE, unity::file(documents));
    bakery(project.loader.clone()).bake(SCENE).unwrap();
    project.loader.load(SCENE).unwrap()
}

fn names(scene: &Scene) -> Vec<&str> {
    scene.objects().iter().map(|object| object.name()).collect()
}

#[test]
fn inner_objects_are_overridden_by_each_kind_of_id() {
    let listed = "fileIDToRecycleName:\n  100000: wheel 1\n  100002: //RootNode\n  400002: //RootNode\n\
                  internalIDToNameTable:\n- first:\n    23: -55\n  second: wheel";
    let by_path = [
        -8_679_921_383_154_817_045,
        id("GameObject", "//RootNode/root/wheel 10"),
        id("MeshRenderer", "//RootNode/root/wheel/MeshRenderer0"),
    ];
    let by_name =
        [-4_216_859_302_048_453_862, id("GameObject", "wheel 10"), id("MeshRenderer", "wheel0")];
    for (settings, [root, second, first]) in
        [(BY_PATH, by_path), ("", by_name), (listed, [400_002, 100_000, -55])]
    {
        let project = project("Cart.fbx", cart().binary(), settings);
        let changes = [
            (root, "m_LocalPosition.x", "9"),
            (second, "m_Name", "spare"),
            (first, "m_Enabled", "0"),
        ];
        let scene = load(&project, &[instance(64, MODEL, 0, &changes, "")]);
        // The one top-level node is the root, and an override replaces a part of its transform.
        assert_eq!(names(&scene), ["Cart", "wheel", "spare"]);
        let pose = scene.objects()[0].pose();
        assert_eq!((pose.position, pose.scale), ([9.0, 2.0, 3.0].into(), [2.0; 3].into()));
        assert_eq!(renderer(&scene, "Cart").color, Color::rgb(1.0, 0.0, 0.0));
        assert!(!scene.objects()[1].components()[0].is_enabled());
        assert!(scene.warnings().is_empty(), "{:?}", scene.warnings());
    }
}

#[test]
fn things_are_added_to_and_removed_from_an_instance() {
    let settings = format!("{BY_PATH}\n  preserveHierarchy: 1\n  addColliders: 1");
    let project = project("Cart.fbx", cart().binary(), &settings);
    let removed = format!(
        "m_RemovedGameObjects:\n- {}",
        external(MODEL, id("GameObject", "//RootNode/root/body/wheel0"))
    );
    let documents = [
        instance(64, MODEL, 0, &[], &removed),
        stripped(4, 65, 64, MODEL, id("Transform", "//RootNode/root/body/wheel 1/Transform0")),
        object(10, "Hubcap", 65, ""),
    ];
    let source = project.import(&documents);
    assert_eq!(
        unity::paths(&source),
        ["Cart", "Cart/body", "Cart/body/wheel 1", "Cart/body/wheel 1/Hubcap"]
    );
    let [drawn, solid] = &unity::named(&source, "body").components[..] else { panic!() };
    assert_eq!(solid.type_name, "dotwork:MeshCollider");
    assert_eq!(unity::field(solid, "mesh"), unity::field(drawn, "mesh"));
}

#[test]
fn a_mesh_is_found_by_its_nodes_name_and_its_count() {
    let project = project("Cart.fbx", cart().binary(), BY_PATH);
    for (key, width) in [("wheel0", 2.0), ("wheel1", 4.0)] {
        let scene = load(
            &project,
            &rendered(
                &external(MODEL, id("Mesh", key)),
                &external(MODEL, id("Material", "Paint0")),
            ),
        );
        assert_eq!(mesh_of(&scene, "A", &project.loader).bounds().size().x, width);
        assert_eq!(renderer(&scene, "A").color, Color::rgb(1.0, 0.0, 0.0));
    }
    let scene = load(&project, &rendered(&external(MODEL, 5), "{fileID: 0}"));
    assert!(scene.warnings().losses().eq([("Mesh", 1)]));
}

#[test]
fn an_obj_file_always_gets_a_root() {
    let text = "v 0 0 0\nv 1 0 0\nv 0 1 0\ng Mesh1 Group2 Group1 Model\nf 1 2 3\n";
    let project = project("Rock.obj", text, BY_PATH);
    let mut documents =
        rendered(&external(MODEL, -4_122_373_658_286_557_437), "{fileID: 0}").to_vec();
    documents.push(instance(64, MODEL, 0, &[], ""));
    let scene = load(&project, &documents);
    assert_eq!(names(&scene), ["A", "Rock", "Mesh1_Group2_Group1_Model"]);
    assert_eq!(renderer(&scene, "A").mesh, renderer(&scene, "Mesh1_Group2_Group1_Model").mesh);
}

#[test]
fn a_projects_material_replaces_the_models_in_a_scene_and_alone() {
    let remapped = format!(
        "externalObjects:\n- first:\n    type: UnityEngine:Material\n    name: Paint\n  second: {}",
        external(3, 2_100_000)
    );
    let searched = "serializedVersion: 23\nmaterials:\n  materialLocation: 0";
    let blue = unity::file(&[material("", "- _Color: {r: 0, g: 0, b: 1, a: 1}")]);
    for (settings, path) in [(&*remapped, "Blue.mat"), (searched, "Materials/Paint.mat")] {
        let project =
            project("Carts/Cart.fbx", cart().binary(), settings).with(3, path, blue.clone());
        let scene = load(&project, &[instance(64, MODEL, 0, &[], "")]);
        assert_eq!(renderer(&scene, "Cart").color, Color::rgb(0.0, 0.0, 1.0));
        let alone = project.loader.load("/game/Assets/Carts/Cart.fbx").unwrap();
        assert_eq!(renderer(&alone, "body").color, Color::rgb(0.0, 0.0, 1.0));
    }
}

#[test]
fn a_rigged_model_keeps_its_skin_and_a_script_finds_its_clip() {
    let project = project("Arm.fbx", arm().binary(), "animationType: 2").with(9, "Waver.cs", "");
    let clip = format!("clip: {}", external(MODEL, id("AnimationClip", "Wave0")));
    let bent = [
        (id("Transform", "Hand0"), "m_LocalRotation.z", "1"),
        (id("Transform", "Hand0"), "m_LocalRotation.w", "0"),
    ];
    let scene = load(
        &project,
        &[
            object(10, "A", 0, ""),
            unity::script(12, 10, 9, &clip),
            instance(64, MODEL, 0, &bent, ""),
        ],
    );
    let wave = AssetRef::new("/game/Assets/Arm.fbx").with_part("Wave");
    assert_eq!(*unity::field(&scene.objects()[0].unknown()[0], "clip"), wave.into());
    assert!(scene.find("Sleeve").unwrap().get::<dotwork_animation::ModelSkin>().is_some());
    let losses: Vec<_> = scene.warnings().losses().collect();
    assert_eq!(losses, [("Waver", 1)]);
}

#[test]
fn a_damaged_model_is_named_and_the_rest_of_the_scene_loads() {
    let project = project("Cart.fbx", &cart().binary()[..300], BY_PATH);
    let scene = load(&project, &[instance(64, MODEL, 0, &[], "")]);
    assert!(scene.warnings().losses().eq([("Model", 1)]));
    assert_says(&scene.warnings()[0].message, &["Cart.fbx", "cut short"]);
}

#[test]
fn an_obj_group_with_no_material_gets_one_named_after_it() {
    let text = "mtllib gone.mtl\nusemtl Granite\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    let remapped = format!(
        "externalObjects:\n- first:\n    type: UnityEngine:Material\n    name: defaultMat\n  second: {}",
        external(3, 2_100_000)
    );
    let blue = unity::file(&[material("", "- _Color: {r: 0, g: 0, b: 1, a: 1}")]);
    let project = project("Rock.obj", text, &remapped).with(3, "Blue.mat", blue);
    let scene = load(&project, &[instance(64, MODEL, 0, &[], "")]);
    assert_eq!(renderer(&scene, "default").color, Color::rgb(0.0, 0.0, 1.0));
    assert!(scene.warnings().is_empty());
}
