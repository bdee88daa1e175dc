//! Real projects, from the folder that `DOTWORK_CORPUS` names.

use std::fs;
use std::path::PathBuf;

use dotwork_authoring::{
    Authoring, AuthoringType, DiskFiles, Fields, Loader, ObjectRef, PrefabRef, Scene, SourceData,
    SourceValue,
};
use dotwork_bake::{Bake, BakeError, Baker};
use dotwork_import::{UnityFormat, to_scene_text};
use glam::Vec3;
use serde_json::Value as Json;

use crate::support::{bakery, check_text_bakes_the_same, corpus};

/// Each scene and prefab, with what is expected of it.
fn cases() -> Vec<(PathBuf, Json)> {
    let expected = corpus("unity-expected");
    let (mut pending, mut cases) = (vec![expected.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let file = corpus("unity").join(path.strip_prefix(&expected).unwrap());
            let json = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
            cases.push((file.with_extension(""), json));
        }
    }
    assert_eq!(cases.len(), 59);
    cases
}

#[derive(Authoring)]
struct SpatialQueryTesterAuthoring {
    bvh_cube_prefab: PrefabRef,
    spawn_count: u32,
    spawn_area: Area,
}

#[derive(Fields)]
struct Area {
    center: Vec3,
    extents: Vec3,
}

#[derive(Authoring)]
struct TweensTesterAuthoring {
    entity_a: ObjectRef,
    entity_b: ObjectRef,
}

fn loader() -> Loader {
    let mut loader = Loader::new(DiskFiles).with_format(UnityFormat::new());
    loader.types_mut().add(AuthoringType::authoring::<SpatialQueryTesterAuthoring>()).unwrap();
    loader.types_mut().add(AuthoringType::authoring::<TweensTesterAuthoring>()).unwrap();
    loader
}

/// Checks each field that both sides have, and counts them.
fn check_scripts(object: &dotwork_authoring::Object, scripts: &[Json]) -> usize {
    let mut checked = 0;
    for script in scripts {
        let of_class = |class: &str| scripts.iter().filter(|it| it["class"] == class).count();
        let kept = object.unknown().iter().find(|it| script["class"] == it.type_name);
        let Some(kept) = kept.filter(|it| of_class(&it.type_name) == 1) else { continue };
        let fields = SourceValue::from(SourceData::Table(kept.fields.clone()));
        for (path, expected) in script["fields"].as_object().unwrap() {
            let ours = path.split('.').try_fold(&fields, |table, key| table.get(key));
            if let Some(text) = ours.and_then(SourceValue::as_str) {
                assert_eq!(expected, text, "{path} of {}", object.name());
                checked += 1;
            }
        }
    }
    checked
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn every_file_imports_and_the_complete_ones_have_the_expected_objects() {
    let (mut complete, mut fields) = (0, 0);
    for (file, expected) in cases() {
        let scene = loader().load(&file).unwrap_or_else(|error| panic!("{error}"));
        if expected["complete"] != true {
            continue;
        }
        complete += 1;
        let expected = expected["objects"].as_array().unwrap();
        assert_eq!(scene.objects().len(), expected.len(), "{file:?}");
        for (object, expected) in scene.objects().iter().zip(expected) {
            assert_eq!(expected["name"], object.name(), "{file:?}");
            assert_eq!(expected["parent"], Json::from(object.parent_index()), "{file:?}");
            assert_eq!(expected["active_self"], object.is_active_self(), "{file:?}");
            assert_eq!(expected["active"], object.is_active(), "{file:?}");
            let position = serde_json::from_value(expected["world_position"].clone());
            if let Ok(position) = position.map(Vec3::from_array) {
                let tolerance = 0.001 * position.abs().max_element().max(1.0);
                let ours = object.world_matrix().w_axis.truncate();
                assert!(ours.abs_diff_eq(position, tolerance), "{file:?}");
            }
            fields += check_scripts(object, expected["scripts"].as_array().map_or(&[], |it| it));
        }
    }
    assert_eq!(complete, 54);
    assert!(fields > 900, "only {fields} fields were compared");
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn registered_types_get_their_scripts_fields_and_references() {
    let tests = corpus("unity/trove/_Projects/TroveTests/Assets/_Tests");
    let file = tests.join("SpatialQueries/Scenes/SpatialQueryTests/New Sub Scene.unity");
    let scene = loader().load(file).unwrap();
    let tester: &SpatialQueryTesterAuthoring = scene.find("Tester").unwrap().get().unwrap();
    assert_eq!(
        tester.bvh_cube_prefab,
        PrefabRef::new(tests.join("SpatialQueries/Prefabs/BVHCube.prefab"))
    );
    assert_eq!((tester.spawn_count, tester.spawn_area.extents), (100_000, Vec3::splat(200.0)));

    let scene = loader().load(tests.join("Tweens/Scenes/Tweens/Tweens.unity")).unwrap();
    let tester: &TweensTesterAuthoring = scene.find("TweenTester").unwrap().get().unwrap();
    let index = |object: ObjectRef| scene.index_of(object.id()?);
    assert_eq!([tester.entity_a, tester.entity_b].map(index), [Some(2), Some(4)]);
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn scene_text_loads_as_the_same_scene_with_its_unknown_scripts() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("imported.scene.toml");
    let summary = |scene: Scene| -> Vec<_> {
        let objects = scene.objects().iter().map(|object| {
            let values: Vec<_> = object.components().iter().map(|it| it.values().clone()).collect();
            let mut unknown: Vec<_> =
                object.unknown().iter().map(|it| (it.type_name.clone(), it.fields.len())).collect();
            unknown.sort();
            (object.id(), object.world_matrix(), object.subscene().cloned(), values, unknown)
        });
        objects.collect()
    };
    for (file, _) in cases() {
        let imported = to_scene_text(&loader(), &(&file).into(), &(&output).into()).unwrap();
        fs::write(&output, imported.text).unwrap();
        let again = loader().load(&output).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        assert!(summary(again) == summary(loader().load(&file).unwrap()), "{file:?}");
    }
}

impl Bake for SpatialQueryTesterAuthoring {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        baker.prefab(&self.bvh_cube_prefab).map(drop)
    }
}

#[test]
#[ignore = "needs DOTWORK_CORPUS"]
fn every_file_bakes_and_so_does_its_scene_text_to_the_same_bytes() {
    let mut bakery = bakery(loader());
    bakery.add::<SpatialQueryTesterAuthoring>().unwrap();
    cases().iter().for_each(|(file, _)| check_text_bakes_the_same(&bakery, &file.into()));
}
