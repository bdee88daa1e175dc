//! Seeded mutations of a small project.

use rand_core::Rng;
use rand_pcg::Pcg32;

use super::components::{material, rendered, subscene};
use super::prefabs::carts;
use super::support::*;

const FRAGMENTS: [&str; 24] = [
    "{",
    "}",
    "[",
    "]",
    "'",
    "\"",
    ": ",
    "- ",
    "\n",
    "  ",
    "\t",
    "\\u",
    "é",
    "\0",
    "&a ",
    "*a",
    "|",
    "-1",
    "NaN",
    "1e38",
    "18446744073709551615",
    ".Array.size",
    ".Array.data[0]",
    " stripped",
];

/// Files that between them use every part of the importer.
fn originals() -> [(u32, &'static str, String); 4] {
    let managed = "plan: {rid: 1}\nreferences:\n  version: 2\n  RefIds:\n\
        \x20 - {rid: 1, type: {class: Then}, data: {next: {rid: 2}}}\n\
        \x20 - {rid: 2, type: {class: Wait}, data: {seconds: 1}}";
    let changes = [
        (12, "stops.Array.size", "2"),
        (12, "stops.Array.data[1].x", "1"),
        (12, "gears.Array.data[1]", "2"),
        (12, "target", "{fileID: 10}"),
    ];
    let mut train = rendered(&external(5, 1), &external(3, 2_100_000)).to_vec();
    train.extend([script(14, 10, 9, managed), instance(64, 1, 11, &changes, "")]);
    let restructured = format!(
        "m_RemovedGameObjects:\n- {}\nm_AddedGameObjects:\n- insertIndex: 0\n  addedObject: {{fileID: 31}}",
        external(2, nested(64, 20))
    );
    let changes = [(14, "plan.next.seconds", "2"), (14, "managedReferences[2]", "Game Stop")];
    let scene = [
        object(10, "Root", 0, "m_LocalPosition: {x: 1, y: 2, z: 3}\nm_Children:\n- {fileID: 21}"),
        subscene(12, 10, 4),
        component(54, 13, "Rigidbody", 10, "m_Mass: 2\nm_Constraints: 2"),
        component(108, 14, "Light", 10, "m_Type: 0\nm_Range: 3\nm_Shadows: {m_Type: 1}"),
        component(59, 15, "HingeJoint", 10, "m_ConnectedBody: {fileID: 13}\nm_UseLimits: 1"),
        component(64, 16, "MeshCollider", 10, "m_Mesh: {fileID: 77}\nm_Material: {fileID: 0}"),
        component(198, 17, "ParticleSystem", 10, "Main: {size: 1, next: {fileID: 16}}"),
        super::materials::saved_mesh(77),
        instance(128, 2, 11, &changes, &restructured),
        stripped(4, 21, 128, 2, 11),
        object(30, "Added", 21, "m_AnchorMax: {x: 1, y: 1}").replace("!u!4 ", "!u!224 "),
        instance(256, 5, 0, &[(400_000, "m_LocalPosition.x", "1")], ""),
        document(1_660_057_539, 9, "SceneRoots", "m_Roots:\n- {fileID: 256}\n- {fileID: 11}"),
    ];
    [
        (2, "Train.prefab", file(&train)),
        (3, "Paint.mat", file(&[material("m_Parent: {fileID: 0}", "- _Color: {r: 1, g: 0}")])),
        (4, "Inner.unity", file(&[])),
        (6, SCENE, file(&scene)),
    ]
}

pub fn mutate(text: &str, random: &mut Pcg32) -> String {
    let mut below = |limit: usize| random.next_u32() as usize % limit.max(1);
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let numbers: Vec<&str> = text
        .split(|c: char| !c.is_ascii_hexdigit())
        .filter(|word| word.starts_with(|c: char| c.is_ascii_digit()))
        .collect();
    for _ in 0..=below(4) {
        let (line, other) = (below(lines.len()), below(lines.len()));
        let cut = lines[line].floor_char_boundary(below(lines[line].len() + 1));
        match below(12) {
            0 => lines.swap(line, other),
            1 => lines[line] = lines[other].clone(),
            2 => lines[line].truncate(cut),
            3 => lines.truncate(line + 1),
            4 | 5 => lines[line].insert_str(cut, FRAGMENTS[below(FRAGMENTS.len())]),
            // Exchanging ids and guids keeps the YAML valid, so these reach the later stages.
            _ => {
                let (old, new) = (numbers[below(numbers.len())], numbers[below(numbers.len())]);
                if let Some(line) = lines[line..].iter_mut().find(|line| line.contains(old)) {
                    *line = line.replacen(old, new, 1);
                }
            }
        }
    }
    lines.join("\n")
}

#[test]
fn mutated_files_load_or_are_refused_with_a_place() {
    let cases = crate::support::fuzz_cases();
    let originals = originals();
    let mut loaded = 0;
    for case in 0..cases {
        let mut random = Pcg32::new(case, 7);
        let victim = [0, 0, 1, 3, 3, 3][random.next_u32() as usize % 6];
        let mut project = carts();
        #[cfg(feature = "models")]
        {
            project.loader = dotwork_import::with_model_formats(project.loader);
        }
        for (index, (asset, path, text)) in originals.iter().enumerate() {
            let text = if index == victim { mutate(text, &mut random) } else { text.clone() };
            project = project.with(*asset, path, text);
        }
        match project.loader.context().source(&SCENE.into()) {
            Ok(_) => loaded += 1,
            Err(error) => assert!(error.location().file.is_some(), "case {case}: {error}"),
        }
    }
    assert!((cases / 4..cases).contains(&loaded), "{loaded} of {cases} loaded");
}

/// The files beside a scene, each of which has a reader of its own.
#[cfg(all(feature = "models", feature = "textures"))]
fn surroundings() -> Vec<(String, String)> {
    let shader = "4800000, guid: 933532a4fcc9baf4fa0491de14d08ed7";
    let properties =
        ["_BaseMap: @5", "_BumpMap: @5", "_Surface: 1", "_BaseColor: {r: 2, g: 0.5, b: 0, a: 1}"];
    let physics = format!(
        "m_Gravity: {{x: 0, y: -3, z: 0}}\nm_LayerCollisionMatrix: {}",
        "fffdffff".repeat(32)
    );
    let ticks =
        "Fixed Timestep:\n  m_Count: 1411200\n  m_Rate: {m_Denominator: 1, m_Numerator: 141120000}";
    let settings = |name: &str, class: u32, fields: &str| {
        (format!("ProjectSettings/{name}.asset"), file(&[document(class, 1, name, fields)]))
    };
    let sampling =
        "TextureImporter:\n  textureSettings:\n    filterMode: 0\n    wrapU: 1\n    wrapV: 2";
    vec![
        ("Assets/Items/Sword.asset".to_owned(), super::tables::sword()),
        ("Assets/Paint.mat".to_owned(), super::losses::material(shader, &properties)),
        ("Assets/Bark.png.meta".to_owned(), format!("guid: {}\n{sampling}", guid(5))),
        ("Assets/Floor.asset".to_owned(), file(&[super::materials::saved_mesh(4_300_000)])),
        (
            "Assets/Ice.physicMaterial".to_owned(),
            file(&[document(134, 1, "PhysicMaterial", "dynamicFriction: 0.1\nbounciness: 1")]),
        ),
        settings("DynamicsManager", 55, &physics),
        settings("TimeManager", 5, ticks),
        settings("TagManager", 78, "layers:\n- Default\n- \n- Enemies"),
    ]
}

#[cfg(all(feature = "models", feature = "textures"))]
#[test]
fn mutated_tables_settings_and_pictures_bake_or_are_refused_with_a_place() {
    use image::ImageFormat::{Jpeg, Png, Tga};

    let mut scene = super::tables::soldier(&external(2, 11_400_000));
    scene.extend([
        component(
            23,
            13,
            "MeshRenderer",
            10,
            &format!("m_Materials:\n- {}", external(10, 2_100_000)),
        ),
        component(33, 14, "MeshFilter", 10, &format!("m_Mesh: {}", external(11, 4_300_000))),
    ]);
    scene.push(component(65, 15, "BoxCollider", 10, &format!("m_Material: {}", external(12, 1))));
    let (cases, surroundings) = (crate::support::fuzz_cases() / 4, surroundings());
    let pictures = [Png, Jpeg, Tga].map(crate::support::picture);
    let mut baked = 0;
    for case in 0..cases {
        let mut random = Pcg32::new(case, 11);
        let (project, mut bakery) = super::tables::armoury(&scene);
        let project = project.with(10, "Paint.mat", "").with(11, "Floor.asset", "").with(
            12,
            "Ice.physicMaterial",
            "",
        );
        *bakery.loader_mut() = dotwork_import::with_model_formats(bakery.loader().clone());
        dotwork_graphics::add_bakers(&mut bakery).unwrap();

        let victim = case as usize % (surroundings.len() + pictures.len());
        for (index, (path, text)) in surroundings.iter().enumerate() {
            let text = if index == victim { mutate(text, &mut random) } else { text.clone() };
            project.files.insert(format!("/game/{path}"), text);
        }
        project.files.insert("/game/Assets/Bark.png", pictures[0].clone());
        if let Some(kind) = victim.checked_sub(surroundings.len()) {
            let mut picture = pictures[kind].clone();
            let at = random.next_u32() as usize % picture.len();
            picture[at] = random.next_u32() as u8;
            project.files.remove("/game/Assets/Bark.png.meta");
            project.with(5, ["Worn.png", "Worn.jpg", "Worn.tga"][kind], picture);
        }
        match bakery.bake(SCENE) {
            Ok(_) => baked += 1,
            Err(error) => assert!(error.to_string().starts_with("/game/"), "case {case}: {error}"),
        }
    }
    assert!((cases / 2..cases).contains(&baked), "{baked} of {cases} baked");
}
