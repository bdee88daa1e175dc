//! glTF, on files that the tests write.

use std::sync::Arc;

use dotwork_animation::SkinMatrix;
use dotwork_authoring::{AssetRef, MemoryFiles, SourceError, SourceValue};
use dotwork_graphics::Mesh;
use glam::{Mat4, Quat, Vec2, Vec3, Vec4};
use serde_json::json;

use super::support::*;
use crate::support::assert_says;

fn mesh(file: &Gltf, part: &str) -> Result<Arc<Mesh>, SourceError> {
    holding("arm.glb", file.binary()).context().asset(&AssetRef::new("arm.glb").with_part(part))
}

#[test]
fn nodes_become_objects_depth_first_with_x_negated() {
    let scene = holding("arm.glb", arm().binary()).load("arm.glb").unwrap();
    let names: Vec<&str> = scene.objects().iter().map(|object| object.name()).collect();
    assert_eq!(names, ["Shoulder", "Локоть", "Torch", "Sleeve", "Node 4", "Node 4 (lens)"]);
    assert_near(scene.objects()[2].world_matrix().w_axis.truncate(), [-4.0, 0.0, 0.0]);
}

#[test]
fn a_camera_keeps_its_lens_and_looks_the_same_way() {
    let scene = holding("arm.glb", arm().binary()).load("arm.glb").unwrap();
    let lens = scene.find("Node 4 (lens)").unwrap();
    assert_near(lens.world_matrix().transform_point3(Vec3::Z * 5.0), Vec3::ZERO);
    let field = &lens.unknown()[0].fields[0];
    assert_eq!(
        (&*field.key, &field.value),
        ("field_of_view", &SourceValue::from(0.5f32.to_degrees()))
    );
}

#[test]
fn matrices_keep_their_mirrors_and_flattened_axes() {
    let mirror = Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    for scale in [[1.0, -2.0, 3.0], [-1.0, -1.0, -1.0], [2.0, 0.0, 1.0], [1.0, 1.0, 0.0]] {
        let turn = Quat::from_scaled_axis(Vec3::new(0.3, -1.0, 2.0));
        let matrix = Mat4::from_scale_rotation_translation(scale.into(), turn, Vec3::ONE);
        let mut file = Gltf::new();
        file.json["nodes"] = json!([{"matrix": matrix.to_cols_array()}]);
        let imported = model("a.glb", file.binary()).unwrap().skeleton.matrices(&[])[0].0;
        assert!(imported.abs_diff_eq(mirror * matrix * mirror, 1e-5), "{scale:?}");
    }
}

#[test]
fn a_mesh_keeps_its_front_and_its_colour() {
    let flame = mesh(&arm(), "mesh/Flame").unwrap();
    let [a, b, c] = flame.triangles().next().unwrap();
    assert_eq!((a, (b - a).cross(c - a), flame.normals()[0]), (Vec3::X * -3.0, Vec3::Z, Vec3::Z));
    assert_eq!(flame.uvs()[0], Vec2::new(0.25, 0.75));
    let part = &model("arm.glb", arm().binary()).unwrap().parts[0];
    assert_eq!(part.mesh.to_string(), "arm.glb#mesh/1");
    assert!(part.material.color.abs_diff_eq(Vec4::new(1.0, 0.5, 0.0, 1.0), 1e-4));
    assert_says(&mesh(&arm(), "mesh/2").unwrap_err().to_string(), &["`#mesh/2` names no mesh"]);
}

#[test]
fn a_clip_bends_a_skinned_vertex_as_it_does_in_the_file() {
    let model = model("arm.glb", arm().binary()).unwrap();
    let mut pose = model.skeleton.rest_pose();
    model.clip(Some("bend")).unwrap().sample(1.0, &mut pose);
    let skin = model.parts[1].skin.as_ref().unwrap();
    let matrices: Vec<SkinMatrix> = skin.matrices(&model.skeleton.matrices(&pose)).collect();
    let sleeve = mesh(&arm(), "mesh/0").unwrap();
    let blend =
        SkinMatrix::blend(&matrices, sleeve.joints().unwrap()[1], sleeve.weights().unwrap()[1]);
    assert_near(blend.transform_point(sleeve.positions()[1]), [-3.0, 1.0, 0.0]);
}

#[test]
fn strips_and_fans_face_one_way_and_join_into_one_mesh() {
    let mut file = Gltf::new();
    let [a, b, c, d] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
    let shapes = [(5, [a, b, c, d]), (6, [a, b, d, c]), (1, [a, b, c, d])];
    let primitives = shapes.map(
        |(mode, corners)| json!({"mode": mode, "attributes": {"POSITION": file.floats(&corners)}}),
    );
    file.json["meshes"] = json!([{"primitives": primitives}]);
    file.json["nodes"] = json!([{"name": "Wall", "mesh": 0}]);
    let whole = mesh(&file, "").unwrap();
    assert_eq!((whole.triangle_count(), whole.normals()), (4, &[Vec3::Z; 8][..]));
    assert_eq!(mesh(&file, "mesh/0/1").unwrap().triangle_count(), 2);
    let source = holding("a.glb", file.binary()).context().source(&"a.glb".into()).unwrap();
    assert_eq!(source.objects[1].name, "Wall (2)");
    assert_says(&source.warnings[0].message, &["lines"]);
}

#[test]
fn interleaved_quantized_and_sparse_accessors_are_read() {
    let mut file = arm();
    let view = file.view(&[127, 0, 0, 9, 0, 129, 0, 9, 0, 0, 128, 9]);
    file.json["bufferViews"][view]["byteStride"] = json!(4);
    let (places, values) = (file.view(&[1, 0]), file.view(&[0, 127, 127]));
    file.json["accessors"][0] = json!({
        "bufferView": view, "count": 3, "type": "VEC3", "componentType": 5120, "normalized": true,
        "sparse": {"count": 1, "indices": {"bufferView": places, "componentType": 5123}, "values": {"bufferView": values}},
    });
    assert_eq!(
        mesh(&file, "mesh/0").unwrap().positions(),
        [Vec3::NEG_X, Vec3::Y + Vec3::Z, Vec3::NEG_Z]
    );
}

#[test]
fn every_container_gives_the_same_model_and_outside_buffers_are_watched() {
    let file = arm();
    let expected = model("arm.glb", file.binary()).unwrap();
    let beside = format!("\u{feff}{}", file.text(Some("my%20data/рука.bin")).replace('\n', "\r\n"));
    let files = MemoryFiles::new()
        .with("inside.gltf", file.embedded())
        .with("art/beside.gltf", beside)
        .with("art/my data/рука.bin", file.data.clone());
    let mut context = loader(&files).context();
    for name in ["inside.gltf", "art/beside.gltf"] {
        let model = dotwork_animation::Model::load(&name.into(), &mut context).unwrap();
        assert_eq!((&model.skeleton, &model.clips), (&expected.skeleton, &expected.clips));
    }
    assert!(context.files_read().any(|path| path.as_str() == "art/my data/рука.bin"));
}

#[test]
fn an_instance_places_a_model_without_undoing_its_up_axis() {
    let mut file = Gltf::new();
    file.json["nodes"] = json!([
        {"name": "Z_UP", "rotation": [-1, 0, 0, 1], "children": [1]},
        {"name": "Top", "translation": [0, 0, 2]},
    ]);
    let level = "[[object]]\nname = 'Post'\nprefab = 'post.glb'\nposition = [5, 0, 0]\nrotation = [0, 90, 0]\n\
        [[object]]\nname = 'Flag'\nparent = 'Post/Top'";
    let files = MemoryFiles::new().with("post.glb", file.binary()).with("level.toml", level);
    let scene = loader(&files).load("level.toml").unwrap();
    assert_near(scene.find("Flag").unwrap().world_matrix().w_axis.truncate(), [5.0, 2.0, 0.0]);
}

#[test]
fn what_the_format_allows_and_we_do_not_use_is_passed_over() {
    let mut file = arm();
    file.json["scenes"].as_array_mut().unwrap().push(json!({}));
    file.json["textures"] = json!([{"extensions": {"EXT_texture_webp": {"source": 0}}}]);
    file.json["extensionsRequired"] = json!(["EXT_texture_webp"]);
    let channels = file.json["animations"][0]["channels"].as_array_mut().unwrap();
    channels.push(json!({"sampler": 0, "target": {"path": "pointer"}}));
    assert_eq!(model("arm.glb", file.binary()).unwrap().clips[0].tracks().len(), 1);
}

#[test]
fn damage_is_refused_with_its_place_in_the_file() {
    let cases = [
        ("/nodes/3", json!({"children": [2]}), &["own ancestors"][..]),
        ("/nodes/0", json!({"children": [3]}), &["`nodes[3]` has two parents"]),
        ("/nodes/0/mesh", json!(9), &["`meshes[9]`"]),
        ("/accessors/0/count", json!(u64::MAX), &["`meshes[0]`", "`accessors[0]`", "past the end"]),
        ("/accessors/0/type", json!("VEC2"), &["not 3 numbers"]),
        (
            "/accessors/0",
            json!({"count": 1u64 << 40, "type": "VEC3", "componentType": 5126}),
            &["expands past"],
        ),
        ("/accessors/6/count", json!(1), &["`animations[0]`", "`Bend`"]),
        ("/asset/version", json!("1.0"), &["glTF 1.0"]),
    ];
    for (path, value, parts) in cases {
        let mut file = arm();
        *file.json.pointer_mut(path).unwrap() = value;
        assert_says(&model("arm.glb", file.binary()).unwrap_err().to_string(), parts);
    }
    let refusal = |content: &[u8]| model("arm.glb", content).unwrap_err().to_string();
    let mut file = arm();
    assert_says(&refusal(&file.binary()[..100]), &["arm.glb: ", "cut short"]);
    assert_says(&refusal(b"version https://git-lfs.github.com/spec/v1"), &["Git LFS"]);
    assert_says(&refusal(b"{\n<<<<<<< HEAD"), &["arm.glb:2:1", "merge-conflict"]);
    assert_says(&refusal(file.text(Some("gone.bin")).as_bytes()), &["arm.glb", "`gone.bin`"]);
    file.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    assert_says(&refusal(&file.binary()), &["without compression"]);
}

const TWO_NODES: &str = r#"{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}],
"nodes": [{"children": [1]}, {"name": "Hand", "translation": [0, 2, 3]}]}"#;

#[test]
fn an_integer_may_be_written_with_a_point_or_an_exponent() {
    let text =
        TWO_NODES.replace("[0]", "[0.0]").replace("[1]", "[1e0]").replace("2, 3", "2.0, 3.5");
    let scene = holding("a.gltf", text).load("a.gltf").unwrap();
    let hand = scene.find("Hand").unwrap();
    assert_eq!(hand.parent_index(), Some(0));
    assert_near(hand.world_matrix().w_axis.truncate(), [0.0, 2.0, 3.5]);
}

#[test]
fn what_is_wrong_with_the_json_is_named_and_placed() {
    let cases: [(&str, &str, &[&str]); 7] = [
        ("2, 3", "NaN, 3", &["a.gltf:2:", "a NaN"]),
        ("2, 3", "Infinity, 3", &["a.gltf:2:", "an infinity"]),
        ("\n", "\n// The arm\n", &["a.gltf:2:1", "a comment"]),
        ("{\"asset", "```json\n{\"asset", &["a.gltf:1:1", "Markdown"]),
        ("2, 3", "null, 3", &["`nodes[1].translation[1]`", "null"]),
        ("[1]", "[1.5]", &["`nodes[0].children[0]`", "1.5"]),
        (TWO_NODES, "", &["a.gltf", "the file is empty"]),
    ];
    for (old, new, parts) in cases {
        assert_says(&model("a.gltf", TWO_NODES.replace(old, new)).unwrap_err().to_string(), parts);
    }
}
