//! Each setting that changes the look or the simulation is carried over or counted.

use dotwork_authoring::{Color, Scene};
use dotwork_graphics::{AlphaMode, LightAuthoring, MaterialAuthoring, MeshRenderer};
use dotwork_scene::LayerNames;

use super::components::{SPHERE, rendered};
use super::support::*;
use crate::support::{bakery, world_of};

const URP_LIT: &str = "4800000, guid: 933532a4fcc9baf4fa0491de14d08ed7";
const HDRP_LIT: &str = "4800000, guid: 6e4ae4064600d784cac1e41a9e6f2e59";
const HDRP_UNLIT: &str = "4800000, guid: c4edd00ff2db5b24391a4fcb1762e459";

fn built_in(id: u32) -> String {
    format!("{id}, guid: 0000000000000000f000000000000000")
}

/// Each property is a number, a colour, or the asset of a texture after `@`.
pub fn material(shader: &str, properties: &[&str]) -> String {
    let list = |wanted: fn(&str) -> bool| -> String {
        let entry = |property: &&str| match property.split_once(": @") {
            Some((name, asset)) => {
                let texture = external(asset.parse().unwrap(), 2_800_000).replace('\n', "");
                format!("  - {name}:\n      m_Texture: {texture}\n")
            }
            None => format!("  - {property}\n"),
        };
        properties.iter().filter(|it| wanted(it)).map(entry).collect()
    };
    let (textures, colors) = (list(|it| it.contains('@')), list(|it| it.contains('{')));
    let floats = list(|it| !it.contains(['@', '{']));
    let saved = format!("  m_TexEnvs:\n{textures}  m_Floats:\n{floats}  m_Colors:\n{colors}");
    let fields = format!("m_Shader: {{fileID: {shader}}}\nm_SavedProperties:\n{saved}");
    file(&[document(21, 2_100_000, "Material", &fields)])
}

fn load(project: &Project, documents: &[String]) -> Scene {
    project.files.insert(SCENE, file(documents));
    bakery(project.loader.clone()).load(SCENE).unwrap()
}

fn kinds(scene: &Scene) -> Vec<&str> {
    scene.warnings().losses().map(|(kind, _)| kind).collect()
}

fn convert(project: Project, shader: &str, properties: &[&str]) -> (MaterialAuthoring, Scene) {
    let project = project.with(2, "Paint.mat", material(shader, properties));
    let scene = load(&project, &rendered(SPHERE, &external(2, 2_100_000)));
    (scene.objects()[0].get::<MeshRenderer>().unwrap().materials().remove(0), scene)
}

#[test]
fn only_what_the_shader_reads_is_counted() {
    let cases: [(&str, &[&str], &[&str]); 8] = [
        (URP_LIT, &["_Blend: 2", "_MaskMap: @5", "_BumpScale: 3", "_Cull: 0"], &[]),
        (URP_LIT, &["_Surface: 1", "_Blend: 2"], &["Material._Blend"]),
        (URP_LIT, &["_WorkflowMode: 0", "_Cull: 1"], &["Material._Cull", "Material._WorkflowMode"]),
        (URP_LIT, &["_BaseColor: {r: 3, g: 1, b: 1, a: 1}"], &["Material._BaseColor"]),
        (HDRP_LIT, &["_BumpMap: @5", "_OcclusionMap: @5", "_EmissionMap: @5"], &[]),
        (
            HDRP_LIT,
            &["_MaskMap: @5", "_MaterialID: 0"],
            &["Material._MaskMap", "Material._MaterialID"],
        ),
        (&built_in(45), &["_SpecColor: {r: 1, g: 0, b: 0, a: 1}"], &["Material._SpecColor"]),
        (&built_in(200), &[], &["Shader"]),
    ];
    for (shader, properties, lost) in cases {
        assert_eq!(kinds(&convert(Project::new(), shader, properties).1), lost, "{properties:?}");
    }
}

#[test]
fn older_and_unlit_shaders_are_known() {
    let stale = [
        "_Color: {r: 1, g: 0, b: 0, a: 0.5}",
        "_UnlitColor: {r: 0, g: 0, b: 1, a: 1}",
        "_Metallic: 1",
    ];
    let cases = [
        (built_in(7), Color::rgb(1.0, 0.0, 0.0), AlphaMode::Opaque, false),
        (built_in(30), Color::rgba(1.0, 0.0, 0.0, 0.5), AlphaMode::Blend, false),
        (built_in(51), Color::rgba(1.0, 0.0, 0.0, 0.5), AlphaMode::Cutout, false),
        (built_in(10703), Color::WHITE, AlphaMode::Opaque, false),
        (HDRP_UNLIT.to_owned(), Color::rgb(0.0, 0.0, 1.0), AlphaMode::Opaque, true),
    ];
    for (shader, color, mode, unlit) in cases {
        let (ours, scene) = convert(Project::new(), &shader, &stale);
        assert_eq!((ours.color, ours.alpha_mode, ours.unlit), (color, mode, unlit), "{shader}");
        assert!(scene.warnings().is_empty() && (unlit || ours.metallic == 0.0), "{shader}");
    }
}

#[test]
fn colours_brighter_than_white_keep_their_hue_and_intensity() {
    let (ours, scene) =
        convert(Project::new(), HDRP_LIT, &["_EmissiveColor: {r: 8, g: 2, b: 0, a: 1}"]);
    assert_eq!((ours.emission, ours.emission_intensity), (Color::rgb(1.0, 0.25, 0.0), 8.0));
    assert!(scene.warnings().is_empty());

    let lamp = component(108, 12, "Light", 10, "m_Color: {r: 4, g: 1, b: 0, a: 1}\nm_Intensity: 2");
    let scene = load(&Project::new(), &[object(10, "A", 0, ""), lamp]);
    let light = scene.objects()[0].get::<LightAuthoring>().unwrap();
    assert_eq!((light.color, light.intensity), (Color::rgb(1.0, 0.25, 0.0), 8.0));
}

#[cfg(feature = "textures")]
#[test]
fn import_settings_of_textures_are_counted() {
    let project =
        Project::new().with(4, "Bark.png", crate::support::picture(image::ImageFormat::Png));
    let settings =
        "TextureImporter:\n  sRGBTexture: 0\n  convertToNormalMap: 1\n  wrapU: -1\n  wrapV: 1";
    project.files.insert("/game/Assets/Bark.png.meta", format!("guid: {}\n{settings}", guid(4)));
    let (_, scene) = convert(project, URP_LIT, &["_BaseMap: @4", "_BumpMap: @4", "_BumpScale: 2"]);
    let lost = [
        "Material._BumpScale",
        "Texture.convertToNormalMap",
        "Texture.sRGBTexture",
        "Texture.wrapV",
    ];
    assert_eq!(kinds(&scene), lost);
}

#[test]
fn default_materials_are_no_loss_and_the_editors_others_are() {
    let urp = "2100000, guid: 31321ba15b8f8eb4c954353edc038b1d".to_owned();
    for (reference, lost) in
        [(urp, 0), (built_in(10303), 0), (built_in(10754), 1), ("99".to_owned(), 1)]
    {
        let scene = load(&Project::new(), &rendered(SPHERE, &format!("{{fileID: {reference}}}")));
        assert_eq!(kinds(&scene), ["Material"][..lost], "{reference}");
    }
}

#[test]
fn settings_of_components_and_scenes_are_counted_only_where_they_matter() {
    let lighting = |asset: &str| format!("m_LightingDataAsset: {{fileID: {asset}}}");
    let connected = format!("m_ConnectedBody: {}", external(3, 5));
    let cases: [(u32, &str, &str, &[&str]); 8] = [
        (108, "Light", "m_Lightmapping: 4\nm_RenderingLayerMask: 1", &[]),
        (108, "Light", "m_Lightmapping: 2", &["Light.m_Lightmapping"]),
        (20, "Camera", "m_projectionMatrixMode: 2", &["Camera.m_projectionMatrixMode"]),
        (143, "CharacterController", "m_MinMoveDistance: .00100000005", &[]),
        (138, "FixedJoint", &connected, &["FixedJoint.m_ConnectedBody"]),
        (157, "LightmapSettings", &lighting(&built_in(20201)), &[]),
        (157, "LightmapSettings", &lighting(URP_LIT), &["LightmapSettings.m_LightingDataAsset"]),
        (
            104,
            "RenderSettings",
            "m_AmbientSkyColor: {r: 1, g: 0, b: 0}",
            &["RenderSettings.m_AmbientSkyColor"],
        ),
    ];
    for (class, name, fields, lost) in cases {
        let own = match name.ends_with("Settings") {
            true => document(class, 12, name, fields),
            false => component(class, 12, name, 10, fields),
        };
        assert_eq!(kinds(&load(&Project::new(), &[object(10, "A", 0, ""), own])), lost, "{fields}");
    }
}

#[test]
fn cameras_that_are_stacked_and_scripts_that_are_ordered_are_counted() {
    let project = Project::new().with(9, "Early.cs", "");
    project.files.insert(
        "/game/Assets/Early.cs.meta",
        format!("guid: {}\nMonoImporter:\n  executionOrder: -50", guid(9)),
    );
    let camera =
        |id: i64, depth: i32| component(20, id, "Camera", id - 2, &format!("m_Depth: {depth}"));
    let documents = [
        object(10, "A", 0, ""),
        camera(12, 0),
        object(20, "B", 0, ""),
        camera(22, 1),
        script(23, 20, 9, ""),
    ];
    assert_eq!(
        kinds(&load(&project, &documents)),
        ["Camera.m_Depth", "Early", "MonoScript.executionOrder"]
    );
}

#[test]
fn layer_names_arrive_in_both_forms_and_the_rest_of_the_project_is_counted() {
    let usual = "layers:\n- Default\n- TransparentFX\n- Ignore Raycast\n- \n- Water\n- UI\n- \n- ";
    let cases = [
        (usual.to_owned(), None),
        (format!("{usual}\n- Enemies"), Some(8)),
        ("User Layer 9: Enemies".to_owned(), Some(9)),
    ];
    for (layers, number) in cases {
        let project = Project::new();
        let save = |name: &str, text: String| {
            project.files.insert(format!("/game/ProjectSettings/{name}.asset"), text)
        };
        save("TagManager", file(&[document(78, 1, "TagManager", &layers)]));
        save(
            "DynamicsManager",
            file(&[document(55, 1, "PhysicsManager", "m_DefaultSolverIterations: 20")]),
        );
        save("ProjectSettings", "PlayerSettings:\n  m_ActiveColorSpace: 0\n  broken: {".to_owned());
        let scene = load(&project, &[object(10, "A", 0, "")]);
        assert_eq!(
            kinds(&scene),
            ["PhysicsManager.m_DefaultSolverIterations", "PlayerSettings.m_ActiveColorSpace"]
        );
        let world = world_of(&bakery(project.loader), SCENE);
        let names = world.singleton::<LayerNames>().ok();
        assert_eq!(names.map(|names| names.number_of("Enemies")), number.map(Some));
    }
}

#[test]
fn a_physic_material_may_be_saved_in_the_scene() {
    let source = Project::new().import(&[
        object(10, "A", 0, ""),
        component(65, 12, "BoxCollider", 10, "m_Material: {fileID: 50}"),
        document(134, 50, "PhysicMaterial", "dynamicFriction: 0.25"),
    ]);
    assert_eq!(*field(&source.objects[0].components[1], "friction"), 0.25_f32.into());
}

#[cfg(feature = "models")]
#[test]
fn what_a_saved_mesh_cannot_keep_is_counted() {
    let mesh = super::materials::saved_mesh(77)
        .replace("  - firstByte: 6\n", "  - firstByte: 6\n    topology: 3\n")
        .replace("  m_SubMeshes", "  m_Shapes:\n    channels:\n    - name: Smile\n  m_SubMeshes");
    let mut project = Project::new();
    project.loader = dotwork_import::with_model_formats(project.loader);
    let documents = [&rendered(&local(77), &local(0))[..], &[mesh]].concat();
    assert_eq!(kinds(&load(&project, &documents)), ["Mesh.m_Shapes", "Mesh.topology"]);
}
