//! Writes small model files in memory.

use std::sync::Arc;

use base64::Engine;
use dotwork_animation::Model;
use dotwork_authoring::{Loader, MemoryFiles, SourceError};
use glam::Vec3;
use serde_json::{Value, json};

pub fn loader(files: &MemoryFiles) -> Loader {
    dotwork_import::with_model_formats(Loader::new(files.clone()))
}

pub fn holding(name: &str, content: impl Into<Vec<u8>>) -> Loader {
    loader(&MemoryFiles::new().with(name, content))
}

pub fn model(name: &str, content: impl Into<Vec<u8>>) -> Result<Arc<Model>, SourceError> {
    Model::load(&name.into(), &mut holding(name, content).context())
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: impl Into<Vec3>) {
    let expected = expected.into();
    assert!(actual.abs_diff_eq(expected, 1e-4), "{actual} is not {expected}");
}

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub data: Vec<u8>,
}

impl Gltf {
    pub fn new() -> Self {
        let json = json!({"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []});
        Self { json, data: Vec::new() }
    }

    /// Adds a buffer view, and gives its index.
    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.data.len(), "byteLength": bytes.len()});
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    /// Adds an accessor, and gives its index.
    pub fn floats<const N: usize>(&mut self, values: &[[f32; N]]) -> usize {
        let bytes: Vec<u8> = values.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
        let shape = match N {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{N}"),
        };
        let (view, count) = (self.view(&bytes), values.len());
        self.push(
            "accessors",
            json!({"bufferView": view, "count": count, "type": shape, "componentType": 5126}),
        )
    }

    /// The JSON form, with its buffer at `uri`.
    pub fn text(&self, uri: Option<&str>) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.data.len(), "uri": uri}]);
        serde_json::to_string_pretty(&json).unwrap()
    }

    pub fn embedded(&self) -> String {
        let digits = base64::engine::general_purpose::STANDARD.encode(&self.data);
        self.text(Some(&format!("data:application/octet-stream;base64,{digits}")))
    }

    pub fn binary(&self) -> Vec<u8> {
        let mut text = self.text(None).into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let (json, data) = (word(text.len()), word(self.data.len()));
        let total = word(28 + text.len() + self.data.len());
        [b"glTF", &word(2)[..], &total, &json, b"JSON", &text, &data, b"BIN\0", &self.data].concat()
    }
}

/// An arm of two joints at x = 1 and x = 3, with a skinned triangle on the lower one, a rigid red
/// one in its hand, a camera, and a clip that bends the elbow a quarter turn about Z.
pub fn arm() -> Gltf {
    let mut file = Gltf::new();
    let positions = file.floats(&[[3.0, 0.0, 0.0], [4.0, 0.0, 0.0], [3.0, 1.0, 0.0]]);
    let normals = file.floats(&[[0.0, 0.0, 1.0]; 3]);
    let uvs = file.floats(&[[0.25, 0.25]; 3]);
    let weights = file.floats(&[[1.0, 0.0, 0.0, 0.0]; 3]);
    let view = file.view(&[0; 12]);
    let joints = file.push(
        "accessors",
        json!({"bufferView": view, "count": 3, "type": "VEC4", "componentType": 5121}),
    );
    let binds = [3.0, 1.0].map(|x| glam::Mat4::from_translation(Vec3::NEG_X * x).to_cols_array());
    let binds = file.floats(&binds);
    let times = file.floats(&[[0.0], [1.0]]);
    let turns = file.floats(&[[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.5f32.sqrt(), 0.5f32.sqrt()]]);
    let rest = json!({
        "scenes": [{"nodes": [2, 0, 4]}],
        "nodes": [
            {"name": "Sleeve", "mesh": 0, "skin": 0, "translation": [0, 0, 7]},
            {"name": "Локоть", "translation": [2, 0, 0], "children": [3]},
            {"name": "Shoulder", "translation": [1, 0, 0], "children": [1]},
            {"name": "Torch", "mesh": 1, "translation": [1, 0, 0]},
            {"camera": 0, "translation": [0, 0, 5]},
        ],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": positions, "JOINTS_0": joints, "WEIGHTS_0": weights}}]},
            {"name": "Flame", "primitives": [
                {"attributes": {"POSITION": positions, "NORMAL": normals, "TEXCOORD_0": uvs}, "material": 0},
            ]},
        ],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0.214041, 0, 0.5]}}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1}}],
        "skins": [{"joints": [1, 2], "inverseBindMatrices": binds}],
        "animations": [{
            "name": "Bend",
            "channels": [{"sampler": 0, "target": {"node": 1, "path": "rotation"}}],
            "samplers": [{"input": times, "output": turns}],
        }],
    });
    file.json.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    file
}

pub const LEG: &str = "HIERARCHY
ROOT rig:Hip
{
  OFFSET 1 2 3
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT 左 Knee
  {
    OFFSET 1 0 0
    CHANNELS 1 Yrotation
    End Site
    {
      OFFSET 0 0 1
    }
  }
}
MOTION
Frames: 2
Frame Time: .5
1 2 3 0 0 0 0
5 0 0 90 0 90 0
";
