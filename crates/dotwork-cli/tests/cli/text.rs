//! What is printed of a user's text, and files whose size says little of their cost.

use crate::support::*;

const NAME: &str = "a\u{9b}2J\u{7f}\u{202e}\u{2066}\u{2028}z";

fn is_raw(text: &str) -> bool {
    text.contains(['\u{9b}', '\u{7f}', '\u{202e}', '\u{2066}', '\u{2028}'])
}

#[test]
fn no_name_reaches_a_terminal_raw() {
    let quoted = r#""a\u009b2J\u007f\u202e\u2066\u2028z""#;
    let folder =
        Folder::new().with("a.toml", format!("[[object]]\nname = {quoted}\nMeshRenderer = {{}}"));
    let folder = folder.with("b.toml", "[[object]]\nname = 'b'\nMeshRenderer = {}");
    let folder = folder.with("bad.toml", format!("[[object]]\nparent = {quoted}"));
    folder.succeed("bake a.toml -o a.dws");
    folder.succeed("bake b.toml -o b.dws");
    for command in [
        "inspect a.toml",
        "run a.toml --json",
        "inspect a.toml --json",
        "diff a.dws b.dws",
        "run bad.toml",
    ] {
        let Outcome { out, err, .. } = folder.run(command);
        let all = out + &err;
        assert!(all.contains("2J") && !is_raw(&all), "`{command}` printed {all:?}");
    }
    assert_eq!(folder.json("inspect a.toml")["objects"][0]["name"], NAME);
}

#[test]
fn the_librarys_errors_are_escaped_too() {
    let error = dotwork::scene::DwsFile::open(NAME).unwrap_err().to_string();
    assert!(error.contains("2J") && !is_raw(&error), "{error:?}");
}

#[test]
fn a_file_in_an_older_encoding_is_told_so() {
    // The Korean word for a door, in CP949.
    let with_name =
        |before: &str, after: &str| [before.as_bytes(), b"\xb9\xae", after.as_bytes()].concat();
    let json = with_name("{\"asset\": {\"version\": \"2.0\"},\n\"nodes\": [{\"name\": \"", "\"}]}");
    let sizes = [2, json.len() as u32 + 20, json.len() as u32].map(u32::to_le_bytes).concat();
    let files = [
        ("a.glb", [b"glTF", &sizes[..], b"JSON", &json].concat()),
        ("a.gltf", json),
        ("a.toml", with_name("[[object]]\nname = '", "'")),
        ("a.bvh", with_name("HIERARCHY\nROOT ", "\n{")),
    ];
    for (name, content) in files {
        let message = Folder::new().with(name, content).fail(&format!("inspect {name}"), 1);
        assert!(message.contains(&format!("{name}:2:")), "{message}");
        assert!(message.contains("not UTF-8") && message.contains("CP949"), "{message}");
    }
}

/// A model whose `uses` primitives all have the same `count` positions.
fn model(accessor: &str, count: usize, uses: usize) -> String {
    let primitives = vec![r#"{"attributes": {"POSITION": 0}}"#; uses].join(",");
    format!(
        r#"{{"asset": {{"version": "2.0"}}, "scenes": [{{"nodes": [0]}}], "nodes": [{{"mesh": 0}}],
        "meshes": [{{"primitives": [{primitives}]}}],
        "accessors": [{{{accessor} "componentType": 5120, "count": {count}, "type": "VEC3"}}],
        "bufferViews": [{{"buffer": 0, "byteLength": 9000}}],
        "buffers": [{{"byteLength": 9000, "uri": "data.bin"}}]}}"#
    )
}

#[test]
fn a_small_model_cannot_ask_for_much_memory() {
    let run = |model: String| {
        Folder::new().with("data.bin", [1; 9000]).with("a.gltf", model).run("inspect a.gltf")
    };
    let stored = r#""bufferView": 0,"#;
    for model in [model("", 5_000_001, 1), model("", 9_000, 30), model(stored, 3_000, 1_800)] {
        let Outcome { status, err, .. } = run(model);
        assert!(status == 1 && err.contains("limit for a file of this size"), "{err}");
    }
    for model in [model("", 9_000, 1), model(stored, 3_000, 20)] {
        assert_eq!(run(model).status, 0);
    }
}

#[test]
fn a_small_unity_file_cannot_ask_for_a_long_list() {
    let guid = "a".repeat(32);
    let prefab = "%YAML 1.1\n--- !u!1 &1\nGameObject:\n  m_Name: A\n--- !u!4 &2\nTransform:\n  \
                  m_GameObject: {fileID: 1}\n--- !u!114 &3\nMonoBehaviour:\n  \
                  m_GameObject: {fileID: 1}\n  items: [1]\n";
    let run = |length: usize| {
        let scene = format!(
            "%YAML 1.1\n--- !u!1001 &5\nPrefabInstance:\n  m_Modification:\n    m_Modifications:\n    \
             - target: {{fileID: 3, guid: {guid}, type: 3}}\n      propertyPath: items.Array.size\n      \
             value: {length}\n  m_SourcePrefab: {{fileID: 100100000, guid: {guid}, type: 3}}\n"
        );
        let folder = Folder::new().with("a.prefab", prefab).with("a.unity", scene);
        folder.with("a.prefab.meta", format!("guid: {guid}\n")).run("inspect a.unity --root .")
    };
    assert_eq!(run(65_536).status, 0);
    let Outcome { status, err, .. } = run(2_000_000);
    assert!(status == 1 && err.contains("resized lists"), "{err}");
}
