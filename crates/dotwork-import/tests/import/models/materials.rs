//! What glTF says of surfaces and lights, and the extensions that say it.

use dotwork_authoring::{MemoryFiles, Scene};
use dotwork_graphics::{LightAuthoring, LightKind, Mesh};
use glam::Vec3;
use serde_json::json;

use super::support::*;
use crate::support::{assert_says, bakery};

/// A floor and a wall that share an edge, with no normals.
fn corner() -> Gltf {
    let mut file = Gltf::new();
    let positions =
        file.floats(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    let view = file.view(&[0, 1, 2, 0, 3, 1]);
    let indices = file.push(
        "accessors",
        json!({"bufferView": view, "count": 6, "type": "SCALAR", "componentType": 5121}),
    );
    file.json["meshes"] =
        json!([{"primitives": [{"attributes": {"POSITION": positions}, "indices": indices}]}]);
    file.json["nodes"] = json!([{"name": "Corner", "mesh": 0}]);
    file
}

fn load(file: &Gltf, files: &MemoryFiles) -> Scene {
    files.insert("a.glb", file.binary());
    bakery(loader(files)).load("a.glb").unwrap()
}

#[test]
fn a_mesh_with_no_normals_is_flat() {
    let asset = dotwork_authoring::AssetRef::new("a.glb");
    let mesh = holding("a.glb", corner().binary()).context().asset::<Mesh>(&asset).unwrap();
    let normals: Vec<Vec3> = mesh.indices().iter().map(|&it| mesh.normals()[it as usize]).collect();
    assert_eq!(normals, [[Vec3::Z; 3], [Vec3::Y; 3]].concat());
}

#[test]
fn a_scene_may_list_the_child_of_a_node_that_it_leaves_out() {
    let mut file = corner();
    file.push("nodes", json!({"name": "Holder", "children": [0]}));
    file.json["scenes"] = json!([{"nodes": [0]}]);
    let scene = load(&file, &MemoryFiles::new());
    assert_eq!(scene.objects().iter().map(|it| it.name()).collect::<Vec<_>>(), ["Corner"]);
}

#[test]
fn an_unknown_extension_is_refused_if_required_and_counted_if_not() {
    let mut file = corner();
    file.json["extensionsUsed"] = json!(["VENDOR_shapes"]);
    assert!(load(&file, &MemoryFiles::new()).warnings().losses().eq([("VENDOR_shapes", 1)]));
    file.json["extensionsRequired"] = json!(["VENDOR_shapes"]);
    assert_says(
        &model("a.glb", file.binary()).unwrap_err().to_string(),
        &["requires", "`VENDOR_shapes`"],
    );
}

#[test]
fn a_light_shines_the_way_it_did() {
    let mut file = corner();
    let spot = json!({"type": "spot", "intensity": std::f32::consts::TAU, "range": 4, "spot": {"outerConeAngle": 0.5}});
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [spot]}});
    file.json["nodes"][0]["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
    let scene = load(&file, &MemoryFiles::new());
    let object = scene.find("Corner (light)").unwrap();
    let light = object.get::<LightAuthoring>().unwrap();
    assert_eq!((light.kind, light.intensity, light.range), (LightKind::Spot, 2.0, 4.0));
    assert_eq!(light.spot_angle, 1_f32.to_degrees());
    assert_near(object.world_matrix().z_axis.truncate(), Vec3::NEG_Z);
}

#[cfg(feature = "textures")]
pub fn textured() -> Gltf {
    let mut file = corner();
    let view = file.view(&crate::support::picture(image::ImageFormat::Png));
    file.json["images"] =
        json!([{"bufferView": view}, {"uri": "glow%20map.jpg"}, {"uri": "absent.png"}]);
    file.json["samplers"] = json!([{"wrapS": 33648, "magFilter": 9728}]);
    file.json["textures"] = json!([{"source": 0, "sampler": 0}, {"source": 1}, {"source": 2}]);
    let placement = json!({"KHR_texture_transform": {"scale": [2, 4], "offset": [0.5, 0.25]}});
    file.json["materials"] = json!([{
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "extensions": placement}},
        "emissiveTexture": {"index": 1}, "emissiveFactor": [1, 1, 1], "normalTexture": {"index": 2},
        "alphaMode": "MASK", "alphaCutoff": 0.25,
    }]);
    file.json["meshes"][0]["primitives"][0]["material"] = json!(0);
    file
}

#[cfg(feature = "textures")]
#[test]
fn textures_come_from_the_file_or_beside_it() {
    use dotwork_graphics::{AlphaMode, Surfaces, TextureFilter, TextureWrap};

    let files =
        MemoryFiles::new().with("glow map.jpg", crate::support::picture(image::ImageFormat::Jpeg));
    // One picture is absent, the others are not placed alike, and only U is mirrored.
    let lost = [("Texture", 1), ("Texture.transform", 1), ("Texture.wrapT", 1)];
    assert!(load(&textured(), &files).warnings().losses().eq(lost));
    let mut world = crate::support::world_of(&bakery(loader(&files)), "a.glb");
    let surface = world.query::<dotwork_ecs::Shared<Surfaces>>().iter().next().unwrap()[0].clone();
    let names: Vec<&str> = surface.textures().map(|it| it.name()).collect();
    assert_eq!(names, ["a.glb#texture/0", "glow map.jpg"]);
    assert_eq!((surface.alpha_mode, surface.cutoff), (AlphaMode::Cutout, 0.25));
    assert_eq!((surface.wrap, surface.filter), (TextureWrap::Mirror, TextureFilter::Nearest));
    // The file's v = 0 is our v = 1, and must lead to 0.25 from the top.
    assert_eq!(glam::Vec2::Y * surface.tiling + surface.offset, [0.5, 0.75].into());
}
