//! Files that are damaged, by hand and by seeded mutation.

use dotwork_authoring::{MemoryFiles, SourceErrorKind};
use rand_core::Rng;
use rand_pcg::Pcg32;

use super::obj::ROOM;
use super::support::*;
use crate::models::fuzz::mutate;
use crate::support::{assert_says, bakery, fuzz_cases};

#[test]
fn damage_is_refused_with_the_files_name() {
    let text = arm().text();
    let cases: [(&str, String, &str); 9] = [
        ("a.fbx", String::new(), "empty"),
        ("a.fbx", "version https://git-lfs.github.com/spec/v1\n".into(), "git lfs pull"),
        ("a.fbx", "<html>Not found</html>".into(), "damaged"),
        ("a.fbx", text.replace("Objects:", "<<<<<<< HEAD\nObjects:"), "merge"),
        ("a.fbx", text.replace("0,1,-3", "0,9,-3"), "damaged"),
        ("a.fbx", text.replace("a: 0,0,0,200", "a: 0,0,0,1e300"), "not finite"),
        ("a.obj", "Dear diary\n".into(), "no faces"),
        ("a.obj", ROOM.replace("f 1 2 3 4", "f 1 2 77"), "missing"),
        ("a.obj", ROOM.replace("v 2 3 -1", "v 2 3"), "damaged"),
    ];
    for (name, content, cause) in cases {
        assert_says(&model(name, content).expect_err(cause).to_string(), &[name, cause]);
    }
}

#[test]
fn a_file_that_is_cut_short_anywhere_is_refused() {
    let (text, binary) = (arm().text().into_bytes(), arm().binary());
    // The last bytes only close what is already complete.
    for whole in [&text[..text.len() - 2], &binary[..binary.len() - 26]] {
        for length in (0..whole.len()).step_by(7) {
            assert!(model("a.fbx", &whole[..length]).is_err(), "{length} of {}", whole.len());
        }
    }
}

#[test]
fn a_small_file_cannot_ask_for_much() {
    let mut deep = Fbx::in_metres();
    (0..1100).fold(0, |parent, _| deep.node("Link", parent, &[]));
    // Each node has a geometric transform of its own, so none can share the mesh.
    let mut repeated = Fbx::in_metres();
    let first = repeated.node("First", 0, &[]);
    let mesh = repeated.mesh(first, &PANEL, &vec![(&[0_i64][..], 0); 20_000]);
    for number in 0..1000 {
        let node = repeated.node("Copy", 0, &[("GeometricTranslation", &[f64::from(number); 3])]);
        repeated.connect(mesh, node, None);
    }
    let claimed = arm().text().replace("Vertices: *12", "Vertices: *2000000000");
    for content in [deep.text(), repeated.text()] {
        assert_eq!(model("a.fbx", content).unwrap_err().kind(), SourceErrorKind::Limit);
    }
    // The count in a text file is only a hint.
    assert_eq!(model("a.fbx", claimed).unwrap().parts.len(), 1);
}

#[test]
fn mutated_files_bake_or_are_refused() {
    let mut file = arm();
    let lamp =
        file.node("Lamp", 0, &[("Lcl Rotation", &[1.0, 2.0, 3.0]), ("RotationPivot", &[1.0; 3])]);
    file.attribute(lamp, "Light", &[("LightType", &[2.0]), ("Intensity", &[250.0])]);
    file.panel(lamp);
    let shade = file.material(lamp, "Shade", &[("Opacity", &[0.5])]);
    file.texture(
        shade,
        "DiffuseColor",
        "a.png",
        Some(crate::support::picture(image::ImageFormat::Png)),
    );
    let settings = "meshes:\n  globalScale: 2\n  bakeAxisConversion: 1\nanimations:\n  clipAnimations:\n\
                    \x20 - name: End\n    firstFrame: 12\n    lastFrame: 36\nfileIDToRecycleName:\n  100000: Hand";
    let (cases, text, binary, settings) =
        (fuzz_cases(), file.text(), file.binary(), meta("0", settings));
    let mut baked = [0; 4];
    for case in 0..cases {
        let random = &mut Pcg32::new(case, 13);
        let mut flipped = binary.clone();
        for _ in 0..=random.next_u32() % 3 {
            flipped[random.next_u32() as usize % binary.len()] =
                [0, 1, 0x7f, 0xff][random.next_u32() as usize % 4];
        }
        let one = |name: &str, content: Vec<u8>| MemoryFiles::new().with(name, content);
        let trees = [
            ("a.fbx", one("a.fbx", mutate(&text, random).into())),
            ("a.fbx", one("a.fbx", flipped)),
            ("a.obj", one("a.obj", mutate(ROOM, random).into())),
            ("a.fbx", one("a.fbx", binary.clone()).with("a.fbx.meta", mutate(&settings, random))),
        ];
        for ((name, files), baked) in trees.into_iter().zip(&mut baked) {
            match bakery(loader(&files)).bake(name) {
                Ok(_) => *baked += 1,
                Err(error) => assert!(error.to_string().starts_with(name), "case {case}: {error}"),
            }
        }
    }
    assert!(baked.iter().all(|&count| count > cases / 10), "{baked:?}");
}
