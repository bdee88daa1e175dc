use dotwork_authoring::*;
use dotwork_bake::LiveScene;
use dotwork_ecs::{Entity, World};
use dotwork_scene::{LoadOptions, SceneMember, Scenes};
use dotwork_transform::{Hierarchy, LocalToWorld};
use glam::Vec3;

use crate::support::*;

const SECTIONS: [&str; 4] = [
    "name = 'Base', Spinner.target = 'Far'",
    "name = 'Far', section = 2, Spinner.target = 'Base'",
    "name = 'Child', parent = 'Far', Spinner.target = 'Far'",
    "name = 'Other', section = 3, parent = 'Far', Spinner.target = 'Far'",
];

#[test]
fn references_reach_only_their_own_section_and_section_zero() {
    let baked = bake(&SECTIONS).unwrap();
    let world = loaded(&baked);
    let targets = ["Base", "Far", "Child", "Other"].map(|name| get::<Spin>(&world, name).target);
    assert_eq!(targets, [Entity::NULL, named(&world, "Base"), named(&world, "Far"), Entity::NULL]);
    assert_eq!(get::<SceneMember>(&world, "Child").section(), 2);
    let warnings: Vec<String> = baked.warnings().iter().map(ToString::to_string).collect();
    assert_eq!(warnings.len(), 2, "{warnings:?}");
    assert!(warnings[0].starts_with("scene.toml:2:1: `Spin` refers from section 0 into section 2"));
}

#[test]
fn moving_a_target_to_section_zero_mends_the_running_reference() {
    let (mut live, mut world) = running(&bakery(&files(&SECTIONS)));
    live.source_mut().apply(Edit::SetSection(id("Far"), 0)).unwrap();
    live.patch(&mut world).unwrap();
    assert_eq!(get::<Spin>(&world, "Base").target, named(&world, "Far"));
    assert_eq!(get::<SceneMember>(&world, "Child").section(), 0);
}

#[test]
fn a_section_that_is_loaded_later_catches_up() {
    let mut live = LiveScene::open(&bakery(&files(&SECTIONS)), FILE).unwrap();
    let mut world = World::new();
    let scene = live.load(&mut world).unwrap();
    world.unload_section(scene, 2).unwrap();
    live.source_mut().apply(set::<Spinner>("Far", "speed", 4)).unwrap();
    live.source_mut().apply(Edit::RemoveObject(id("Child"))).unwrap();
    let added = SourceObject::new("New").with(SourceComponent::new("Spinner"));
    live.source_mut().apply(Edit::add_object(added, Some(id("Far")))).unwrap();
    live.patch(&mut world).unwrap();
    assert_eq!(all_with::<Spin>(&world).len(), 2);

    world.load_sections(scene, LoadOptions::new().blocking()).unwrap();
    live.patch(&mut world).unwrap();
    assert_eq!(get::<Spin>(&world, "Far").speed, 4.0);
    assert_eq!(world.parent(named(&world, "New")), Some(named(&world, "Far")));
    assert!(named(&world, "Child").is_null());
}

#[test]
fn a_subscene_that_an_edit_adds_is_loaded_and_removed_again() {
    let files =
        files(&[]).with("outer.toml", scene(&["position = [0, 0, 3], subscene = 'top.toml'"]));
    let (mut live, mut world) = running(&bakery(&files));
    files.insert(FILE, scene(&["position = [10, 0, 0], subscene = 'outer.toml'"]));
    live.reload(&[FILE.into()]);
    live.patch(&mut world).unwrap();
    assert_eq!(get::<LocalToWorld>(&world, "Tip").position(), Vec3::new(10.0, 1.0, 3.0));
    live.subscene_mut(&"top.toml".into())
        .unwrap()
        .apply(set::<Spinner>("Top", "speed", 1))
        .unwrap();
    live.patch(&mut world).unwrap();
    assert_eq!(get::<Spin>(&world, "Top").speed, 1.0);

    files.insert(FILE, scene(&[]));
    live.reload(&[FILE.into()]);
    assert_eq!(live.patch(&mut world).unwrap().destroyed, 4);
    assert_eq!(all_with::<SceneMember>(&world), []);
}

#[test]
fn subscenes_are_baked_into_the_file_and_patched_where_they_stand() {
    let files = files(&["name = 'Holder', position = [10, 0, 0], subscene = 'top.toml'"]);
    let (mut live, mut world) = running(&bakery(&files));
    let tip = named(&world, "Tip");
    assert_eq!(get::<LocalToWorld>(&world, "Tip").position(), Vec3::new(10.0, 1.0, 0.0));
    files.insert("top.toml", TOP.replace("[0, 1, 0]", "[2, 1, 0]"));
    live.reload(&["top.toml".into()]);
    live.patch(&mut world).unwrap();
    assert_eq!(world.get::<LocalToWorld>(tip).unwrap().position(), Vec3::new(12.0, 1.0, 0.0));

    live.source_mut().apply(Edit::SetPose(id("Holder"), Pose::IDENTITY)).unwrap();
    live.patch(&mut world).unwrap();
    assert_eq!(world.get::<LocalToWorld>(tip).unwrap().position(), Vec3::new(2.0, 1.0, 0.0));
    live.source_mut().apply(Edit::RemoveObject(id("Holder"))).unwrap();
    live.patch(&mut world).unwrap();
    assert_eq!(all_with::<Spin>(&world), []);
    live.source_mut().undo().unwrap();
    live.patch(&mut world).unwrap();
    assert_eq!(get::<LocalToWorld>(&world, "Tip").position(), Vec3::new(2.0, 1.0, 0.0));
}

#[test]
fn subscene_cycles_and_explosions_are_refused() {
    let nested = |levels: usize, copies: usize, last: &str| {
        let files = files(&["subscene = '0.toml'"]).with(format!("{levels}.toml"), scene(&[last]));
        for level in 0..levels {
            files.insert(
                format!("{level}.toml"),
                scene(&vec![format!("subscene = '{}.toml'", level + 1).as_str(); copies]),
            );
        }
        bakery(&files).bake(FILE).map(drop).map_err(|error| error.kind())
    };
    assert_eq!(nested(MAX_FILE_DEPTH - 1, 1, ""), Ok(()));
    assert_eq!(nested(MAX_FILE_DEPTH, 1, ""), Err(SourceErrorKind::Limit));
    assert_eq!(nested(12, 10, ""), Err(SourceErrorKind::Limit));
    assert_eq!(nested(2, 1, "subscene = '0.toml'"), Err(SourceErrorKind::Cycle));
}
