use dotwork_authoring::*;
use dotwork_bake::LiveScene;
use dotwork_ecs::{Prefab, World};
use glam::Vec3;

use crate::support::*;

const FAMILY: [&str; 4] = [
    "name = 'Left', position = [-1, 0, 0], Note = {}",
    "name = 'Right', position = [1, 0, 0], Spinner.speed = 2",
    "name = 'Eye', parent = 'Left', Surveyor = {}",
    "name = 'Lash', parent = 'Eye'",
];

/// How many bakers an edit reruns.
fn reruns(live: &mut LiveScene, world: &mut World, edit: Edit) -> usize {
    live.source_mut().apply(edit).unwrap();
    live.patch(world).unwrap().bakers_run
}

#[test]
fn only_bakers_that_read_a_change_rerun() {
    let (mut live, mut world) = running(&bakery(&files(&FAMILY)));
    let moved = Pose { position: Vec3::Y, ..Pose::IDENTITY };
    for (edit, expected) in [
        (set::<Spinner>("Right", "speed", 3), 1),
        (set::<Spinner>("Right", "speed", 3), 0),
        (set::<Note>("Left", "text", "unread"), 0),
        (Edit::Rename(id("Left"), "Port".to_owned()), 0),
        (Edit::SetPose(id("Right"), moved), 0),
        (Edit::SetPose(id("Lash"), moved), 0),
        (Edit::SetActive(id("Eye"), false), 0),
        (Edit::SetPose(id("Left"), moved), 1),
    ] {
        assert_eq!(reruns(&mut live, &mut world, edit.clone()), expected, "{edit:?}");
    }
    assert_eq!(get::<Survey>(&world, "Eye").position, Vec3::Y);
}

#[test]
fn a_search_that_found_nothing_is_a_dependency() {
    let (mut live, mut world) = running(&bakery(&files(&FAMILY)));
    let spinner = |speed: i32| SourceComponent::new("Spinner").with("speed", speed);
    assert_eq!(reruns(&mut live, &mut world, Edit::AddComponent(id("Left"), spinner(7))), 2);
    let child = Edit::add_object(SourceObject::new("Mite").with(spinner(4)), Some(id("Lash")));
    assert_eq!(reruns(&mut live, &mut world, child), 2);
    let survey: Survey = get(&world, "Eye");
    assert_eq!((survey.speed_above, survey.speed_below), (Some(7.0), 4.0));
}

#[test]
fn reparenting_rebakes_a_baker_that_read_its_transform() {
    let bakery = bakery(&files(&FAMILY));
    let (mut live, mut world) = running(&bakery);
    assert_eq!(reruns(&mut live, &mut world, Edit::SetParent(id("Eye"), Some(id("Right")))), 1);
    assert_eq!(
        get::<Survey>(&world, "Eye"),
        Survey { position: Vec3::X, speed_above: Some(2.0), speed_below: 0.0 }
    );
    let clean = bakery.bake_scene(live.source().document().scene()).unwrap();
    assert_eq!(live.to_bytes().unwrap(), clean.bytes());
}

#[test]
fn a_changed_file_reruns_the_bakers_that_read_it() {
    let files = files(&[
        "name = 'A', Sign.text = 'words.txt#1'",
        "name = 'B', Spawner.prefab = 'top.toml'",
        "name = 'C', Spinner = {}",
    ]);
    let (mut live, mut world) = running(&bakery(&files));
    assert_eq!(live.files(), [FILE, "top.toml", "words.txt"].map(FilePath::new));
    files.insert("words.txt", "one\nthree");
    live.reload(&["words.txt".into()]);
    assert_eq!(live.patch(&mut world).unwrap().bakers_run, 1);
    assert_eq!(*get::<Words>(&world, "A").0, "three");

    let Spawns(root) = get(&world, "B");
    files.insert("top.toml", TOP.replace('5', "6"));
    live.reload(&["top.toml".into()]);
    assert_eq!(live.patch(&mut world).unwrap().bakers_run, 2);
    assert_eq!(world.get::<Spin>(root).unwrap().speed, 6.0);
}

#[test]
fn a_removed_component_takes_all_its_output_with_it() {
    let objects = [
        "name = 'A', Spinner.target = 'B', Planet.moons = 2, Spawner.prefab = 'top.toml'",
        "name = 'B'",
    ];
    let (mut live, mut world) = running(&bakery(&files(&objects)));
    let mut remove = |type_name: &'static str, world: &mut World| {
        reruns(
            &mut live,
            world,
            Edit::RemoveComponent(SceneComponentId { object: id("A"), type_name, index: 0 }),
        )
    };
    remove("Spawner", &mut world);
    assert_eq!((all_with::<Prefab>(&world), all_with::<Spawns>(&world)), (vec![], vec![]));
    remove("Spinner", &mut world);
    assert!(named(&world, "B").is_null());
    assert_eq!(all_with::<dotwork_transform::LocalTransform>(&world), []);
    remove("Planet", &mut world);
    assert_eq!((all_with::<Orbit>(&world), named(&world, "A").is_null()), (vec![], true));
}
