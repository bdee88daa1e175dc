//! Shaders, textures, lights and the meshes that are saved in scenes.

use dotwork_authoring::{Color, Scene};
use dotwork_graphics::{AlphaMode, LightAuthoring, LightKind, MaterialAuthoring, MeshRenderer};

use super::components::{SPHERE, rendered};
use super::support::*;
use crate::support::bakery;

const STANDARD: &str = "{fileID: 46, guid: 0000000000000000f000000000000000, type: 0}";
const URP_LIT: &str = "{fileID: 4800000, guid: 933532a4fcc9baf4fa0491de14d08ed7, type: 3}";
const CUSTOM: &str = "{fileID: 4800000, guid: 1234567890abcdef1234567890abcdef, type: 3}";

/// A material whose colour is red with an opacity of 0.
fn material(shader: &str, head: &str, floats: &[&str], textures: &[(&str, u32)]) -> String {
    let floats: String = floats.iter().map(|entry| format!("  - {entry}\n")).collect();
    let slot = |&(name, asset): &(&str, u32)| {
        let texture = external(asset, 2_800_000).replace('\n', "");
        format!("  - {name}:\n      m_Texture: {texture}\n      m_Scale: {{x: 2, y: 3}}\n")
    };
    let textures: String = textures.iter().map(slot).collect();
    let colors =
        "  - _Color: {r: 1, g: 0, b: 0, a: 0}\n  - _EmissionColor: {r: 0, g: 4, b: 0, a: 1}";
    let saved = format!("  m_TexEnvs:\n{textures}  m_Floats:\n{floats}  m_Colors:\n{colors}");
    let fields = format!("m_Shader: {shader}\n{head}\nm_SavedProperties:\n{saved}");
    file(&[document(21, 2_100_000, "Material", &fields)])
}

fn load(project: &Project, documents: &[String]) -> Scene {
    project.files.insert(SCENE, file(documents));
    bakery(project.loader.clone()).load(SCENE).unwrap()
}

fn convert(project: Project, text: String) -> (MaterialAuthoring, Scene) {
    let scene =
        load(&project.with(2, "Paint.mat", text), &rendered(SPHERE, &external(2, 2_100_000)));
    (scene.objects()[0].get::<MeshRenderer>().unwrap().materials().remove(0), scene)
}

#[test]
fn the_shader_decides_what_the_opacity_does() {
    use AlphaMode::{Blend, Cutout, Opaque};
    let cases: [(&str, &str, &[&str], AlphaMode); 8] = [
        (STANDARD, "", &["_Mode: 0", "_Surface: 1"], Opaque),
        (STANDARD, "", &["_Mode: 1"], Cutout),
        (STANDARD, "", &["_Mode: 3"], Blend),
        (URP_LIT, "", &["_Mode: 3", "_Surface: 0"], Opaque),
        (URP_LIT, "", &["_AlphaClip: 1"], Cutout),
        (URP_LIT, "", &["_Surface: 1"], Blend),
        (CUSTOM, "m_CustomRenderQueue: -1", &["_Mode: 3"], Opaque),
        (CUSTOM, "m_CustomRenderQueue: 3000", &[], Blend),
    ];
    for (shader, head, floats, mode) in cases {
        let (ours, scene) = convert(Project::new(), material(shader, head, floats, &[]));
        assert_eq!(
            (ours.alpha_mode, ours.color.a),
            (mode, f32::from(mode == Opaque)),
            "{floats:?}"
        );
        assert!(scene.warnings().losses().eq((shader == CUSTOM).then_some(("Shader", 1))));
    }
}

#[test]
fn emission_needs_its_keyword() {
    for (head, emission) in
        [("", Color::BLACK), ("m_ShaderKeywords: _A _EMISSION", Color::rgb(0.0, 1.0, 0.0))]
    {
        let floats = ["_Metallic: 1", "_Glossiness: 0.25", "_Smoothness: 0.75"];
        let (ours, _) = convert(Project::new(), material(STANDARD, head, &floats, &[]));
        assert_eq!((ours.emission, ours.metallic, ours.smoothness), (emission, 1.0, 0.25));
    }
}

#[cfg(feature = "textures")]
#[test]
fn textures_are_chosen_by_shader_and_named_within_the_project() {
    use dotwork_graphics::{Surfaces, TextureFilter, TextureWrap};

    let tga = crate::support::picture(image::ImageFormat::Tga);
    let project = Project::new().with(4, "Art/Bark.TGA", tga).with(5, "Stale.png", "").with(
        6,
        "Bumps.psd",
        "",
    );
    let meta = format!(
        "guid: {}\nTextureImporter:\n  textureSettings:\n    filterMode: 0\n    wrapU: 1\n",
        guid(4)
    );
    project.files.insert("/game/Assets/Art/Bark.TGA.meta", meta);
    let bakery = bakery(project.loader.clone());
    let slots = [("_MainTex", 5), ("_BaseMap", 4), ("_BumpMap", 6), ("_OcclusionMap", 4)];
    let (_, scene) = convert(project, material(URP_LIT, "", &[], &slots));
    assert!(scene.warnings().losses().eq([("Material._OcclusionMap", 1), ("Texture", 1)]));

    let mut world = crate::support::world_of(&bakery, SCENE);
    let surface = world.query::<dotwork_ecs::Shared<Surfaces>>().iter().next().unwrap()[0].clone();
    assert_eq!((surface.wrap, surface.filter), (TextureWrap::Clamp, TextureFilter::Nearest));
    assert_eq!(surface.tiling, [2.0, 3.0].into());
    let texture = surface.texture.unwrap();
    assert_eq!(
        (texture.name(), &*texture.pixels().unwrap()),
        ("Assets/Art/Bark.TGA", &crate::support::PIXELS[..])
    );
}

#[test]
fn lights_arrive_and_what_they_cannot_keep_is_counted() {
    let spot = "m_Type: 0\nm_Color: {r: 1, g: 0, b: 0, a: 1}\nm_Range: 7\nm_SpotAngle: 50\nm_Shadows:\n  m_Type: 2\nm_DrawHalo: 1";
    let documents = [
        object(10, "A", 0, ""),
        component(108, 12, "Light", 10, spot),
        component(108, 13, "Light", 10, "m_Type: 3"),
    ];
    let scene = load(&Project::new(), &documents);
    let light = scene.objects()[0].get::<LightAuthoring>().unwrap();
    assert_eq!(
        (light.kind, light.range, light.spot_angle, light.shadows),
        (LightKind::Spot, 7.0, 50.0, true)
    );
    assert!(scene.warnings().losses().eq([("Light", 1), ("Light.m_DrawHalo", 1)]));
}

/// A square of two submeshes. Its positions are floats in one stream, and its UVs halves in another.
pub fn saved_mesh(id: i64) -> String {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let corners = [[0_f32, 0.0, 0.0], [0.0, 0.0, 2.0], [3.0, 0.0, 2.0], [3.0, 0.0, 0.0]];
    let mut data: Vec<u8> = corners.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
    data.extend([0, 0, 0, 0x3c00, 0x3c00, 0xb800, 0x3c00, 0].map(u16::to_le_bytes).as_flattened());
    let channel = |number: usize| {
        let (stream, format, dimension) = match number {
            0 => (0, 0, 3),
            4 => (1, 1, 2),
            _ => (0, 0, 0),
        };
        format!(
            "  - stream: {stream}\n    offset: 0\n    format: {format}\n    dimension: {dimension}\n"
        )
    };
    let fields = format!(
        "serializedVersion: 10\nm_SubMeshes:\n- firstByte: 0\n  indexCount: 3\n- firstByte: 6\n  indexCount: 3\n\
         m_IndexBuffer: 000001000200000002000300\nm_VertexData:\n  m_VertexCount: 4\n  m_Channels:\n{}  _typelessdata: {}",
        (0..14).map(channel).collect::<String>(),
        hex(&data),
    );
    document(43, id, "Mesh", &fields)
}

#[cfg(feature = "models")]
#[test]
fn a_mesh_may_be_saved_in_a_prefab_and_have_several_materials() {
    use dotwork_ecs::Shared;
    use dotwork_graphics::{RenderMesh, Surfaces};

    let mut floor =
        rendered(&local(77), &format!("{{fileID: 0}}\n- {}", external(2, 2_100_000))).to_vec();
    floor.push(saved_mesh(77));
    let mut project = Project::new().with(2, "Paint.mat", material(STANDARD, "", &[], &[])).with(
        3,
        "Floor.prefab",
        file(&floor),
    );
    project.loader = dotwork_import::with_model_formats(project.loader);
    assert!(load(&project, &[instance(64, 3, 0, &[], "")]).warnings().is_empty());

    let mut world = crate::support::world_of(&bakery(project.loader.clone()), SCENE);
    let drawn = world.query::<(Shared<RenderMesh>, Shared<Surfaces>)>();
    let (Shared(mesh), Shared(surfaces)) = drawn.iter().next().unwrap();
    assert_eq!(mesh.0.bounds().size(), [3.0, 0.0, 2.0].into());
    assert_eq!((mesh.0.normals()[0], mesh.0.uvs()[2]), (glam::Vec3::Y, [1.0, -0.5].into()));
    assert_eq!(surfaces.iter().map(|it| it.indices(&mesh.0)).collect::<Vec<_>>(), [0..3, 3..6]);
    assert_eq!(surfaces[1].material.unwrap().color, [1.0, 0.0, 0.0, 1.0].into());

    project
        .files
        .insert("/game/Assets/Floor.prefab", file(&floor).replace("Count: 4", "Count: 4000000000"));
    assert!(load(&project, &[instance(64, 3, 0, &[], "")]).warnings().losses().eq([("Mesh", 1)]));
}
