//! Real projects, from the folder that `DOTWORK_CORPUS` names.

use std::fs;
use std::path::{Path, PathBuf};

use dotwork_authoring::{DiskFiles, Loader};
use dotwork_import::UnityFormat;
use glam::{Mat4, Quat, Vec3};
use serde_json::Value as Json;

/// Each scene and prefab, with what is expected of it.
fn cases() -> Vec<(PathBuf, Json)> {
    let corpus = PathBuf::from(std::env::var_os("DOTWORK_CORPUS").expect("set DOTWORK_CORPUS"));
    let expected = corpus.join("unity-expected");
    let (mut pending, mut cases) = (vec![expected.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let file = corpus.join("unity").join(path.strip_prefix(&expected).unwrap());
            cases.push((
                file.with_extension(""),
                serde_json::from_slice(&fs::read(path).unwrap()).unwrap(),
            ));
        }
    }
    assert_eq!(cases.len(), 59);
    cases
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn every_file_imports_and_the_complete_ones_have_the_expected_hierarchy() {
    let loader = Loader::new(DiskFiles).with_format(UnityFormat::new());
    let mut complete = 0;
    for (path, expected) in cases() {
        let file: &Path = &path;
        let source =
            loader.context().source(&file.into()).unwrap_or_else(|error| panic!("{error}"));
        if expected["complete"] != true {
            continue;
        }
        complete += 1;
        let expected = expected["objects"].as_array().unwrap();
        assert_eq!(source.objects.len(), expected.len(), "{file:?}");
        let mut worlds: Vec<Mat4> = Vec::new();
        for (object, expected) in source.objects.iter().zip(expected) {
            let parent = object.parent.as_ref().and_then(|parent| {
                source.objects.iter().position(|it| it.id.as_ref() == Some(&parent.value))
            });
            assert_eq!(expected["name"], object.name, "{file:?}");
            assert_eq!(expected["parent"], Json::from(parent), "{file:?}");
            assert_eq!(expected["active_self"], object.active.unwrap_or(true), "{file:?}");
            let local = Mat4::from_scale_rotation_translation(
                object.scale.unwrap_or(Vec3::ONE),
                object.rotation.unwrap_or(Quat::IDENTITY).normalize(),
                object.position.unwrap_or_default(),
            );
            worlds.push(parent.map_or(local, |parent| worlds[parent] * local));
            if let Ok(position) =
                serde_json::from_value::<[f32; 3]>(expected["world_position"].clone())
            {
                let tolerance = 0.001 * Vec3::from(position).abs().max_element().max(1.0);
                assert!(
                    worlds[worlds.len() - 1]
                        .w_axis
                        .truncate()
                        .abs_diff_eq(position.into(), tolerance),
                    "{file:?}"
                );
            }
        }
    }
    assert_eq!(complete, 54);
}
