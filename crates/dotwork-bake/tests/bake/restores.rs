//! A live scene whose world goes back to a snapshot or a save.

use dotwork_authoring::*;
use dotwork_bake::LiveScene;
use dotwork_ecs::{Entity, World};
use dotwork_scene::{LoadOptions, Saves, SceneMember, Scenes, Snapshot};
use dotwork_transform::{Hierarchy, LocalTransform};

use crate::support::*;

const YARD: [&str; 2] =
    ["name = 'A', Spinner = { speed = 1, target = 'B' }", "name = 'B', Spinner.speed = 2"];

fn edit(live: &mut LiveScene, world: &mut World, edit: Edit) {
    live.source_mut().apply(edit).unwrap();
    live.patch(world).unwrap();
}

fn spinner(name: &str) -> Edit {
    Edit::add_object(SourceObject::new(name).with(SourceComponent::new("Spinner")), None)
}

/// Each way to capture a world, as the function that restores it.
fn captures() -> [fn(&mut World) -> Box<dyn Fn(&mut World)>; 2] {
    [
        |world| {
            let snapshot = Snapshot::take(world).unwrap();
            Box::new(move |world| snapshot.restore(world).unwrap())
        },
        |world| {
            let save = world.save().unwrap();
            Box::new(move |world| world.load_save(&save).unwrap())
        },
    ]
}

#[test]
fn an_entity_that_takes_a_handle_from_an_abandoned_future_is_left_alone() {
    for capture in captures() {
        let (mut live, mut world) = running(&bakery(&files(&YARD)));
        let restore = capture(&mut world);
        edit(&mut live, &mut world, spinner("New"));
        let abandoned = named(&world, "New");
        restore(&mut world);
        let own = Spin { speed: 77.0, angle: 0.0, target: Entity::NULL };
        assert_eq!(world.spawn(own), abandoned);
        assert_eq!(live.object_of(abandoned), None);

        edit(&mut live, &mut world, set::<Spinner>("New", "speed", 5));
        assert_eq!(get::<Spin>(&world, "New").speed, 5.0);
        edit(&mut live, &mut world, Edit::RemoveObject(id("New")));
        assert_eq!((world.get(abandoned), named(&world, "New")), (Ok(&own), Entity::NULL));
    }
}

#[test]
fn edits_that_a_restore_undid_are_made_again_field_by_field() {
    for capture in captures() {
        let (mut live, mut world) = running(&bakery(&files(&YARD)));
        let [a, b] = ["A", "B"].map(|name| named(&world, name));
        edit(&mut live, &mut world, set::<Spinner>("A", "speed", 3));
        world.get_mut::<Spin>(a).unwrap().angle = 0.5;
        let restore = capture(&mut world);
        edit(&mut live, &mut world, set::<Spinner>("A", "speed", 4));
        edit(&mut live, &mut world, Edit::RemoveObject(id("B")));
        restore(&mut world);
        assert_eq!(world.get(a), Ok(&Spin { speed: 3.0, angle: 0.5, target: b }));
        live.patch(&mut world).unwrap();
        assert_eq!(world.get(a), Ok(&Spin { speed: 4.0, angle: 0.5, target: Entity::NULL }));
        assert!(!world.contains(b));
    }
}

#[test]
fn a_later_run_resumes_a_save_and_rewrites_only_the_components_that_changed() {
    let (mut live, mut world) = running(&bakery(&files(&YARD)));
    edit(&mut live, &mut world, spinner("Unsaved"));
    let [a, b] = ["A", "B"].map(|name| named(&world, name));
    world.get_mut::<Spin>(a).unwrap().angle = 0.5;
    world.get_mut::<LocalTransform>(b).unwrap().position.x = 8.0;

    let changed = ["name = 'First', Spinner = {}", YARD[0], "name = 'B', Spinner.speed = 9"];
    let (mut live, mut later) =
        (LiveScene::open(&bakery(&files(&changed)), FILE).unwrap(), World::new());
    later.load_save(&world.save().unwrap()).unwrap();
    assert!(LiveScene::is_live_in(&FILE.into(), &mut later));
    live.resume(&mut later).unwrap();
    let patch = live.patch(&mut later).unwrap();
    assert_eq!((patch.created, patch.changed, patch.destroyed), (1, 1, 1));
    assert_eq!(later.get(a), Ok(&Spin { speed: 1.0, angle: 0.5, target: b }));
    assert_eq!(later.get::<Spin>(b).unwrap().speed, 9.0);
    assert_eq!(later.get::<LocalTransform>(b).unwrap().position.x, 8.0);
}

#[test]
fn a_save_that_was_not_live_is_left_alone_with_one_warning() {
    let bakery = bakery(&files(&YARD));
    let mut plain = World::new();
    plain.provide_scene(FILE, bakery.bake(FILE).unwrap().into_bytes());
    plain.load_scene_now(FILE).unwrap();
    let (mut live, mut world) = running(&bakery);
    world.load_save(&plain.save().unwrap()).unwrap();
    live.source_mut().apply(Edit::RemoveObject(id("A"))).unwrap();
    let warnings = live.patch(&mut world).unwrap().warnings;
    assert!(warnings[0].message.contains("not live"), "{warnings:?}");
    assert!(live.patch(&mut world).unwrap().warnings.is_empty());
    assert_eq!(world.hash(), plain.hash());
}

#[test]
fn a_section_that_arrives_refers_to_the_entities_that_edits_have_replaced() {
    let objects = [YARD[1], "name = 'Far', section = 1, parent = 'B', Spinner.target = 'B'"];
    let (mut live, mut world) = running(&bakery(&files(&objects)));
    let scene = get::<SceneMember>(&world, "B").scene();
    world.unload_section(scene, 1).unwrap();
    edit(&mut live, &mut world, Edit::RemoveObject(id("B")));
    live.source_mut().undo().unwrap();
    live.patch(&mut world).unwrap();
    world.load_sections(scene, LoadOptions::new().blocking()).unwrap();
    live.patch(&mut world).unwrap();
    let [b, far] = ["B", "Far"].map(|name| named(&world, name));
    assert_eq!((world.get::<Spin>(far).unwrap().target, world.parent(far)), (b, Some(b)));
}

#[test]
fn a_subscene_that_was_empty_takes_edits() {
    let files = files(&["subscene = 'empty.toml'"]).with("empty.toml", scene(&[]));
    let (mut live, mut world) = running(&bakery(&files));
    live.subscene_mut(&"empty.toml".into()).unwrap().apply(spinner("New")).unwrap();
    assert_eq!(live.patch(&mut world).unwrap().created, 1);
}

#[test]
fn two_live_scenes_of_one_file_keep_to_their_own_entities() {
    let bakery = bakery(&files(&YARD));
    let (mut first, mut world) = running(&bakery);
    let mut second = LiveScene::open(&bakery, FILE).unwrap();
    second.load(&mut world).unwrap();
    edit(&mut first, &mut world, Edit::RemoveObject(id("A")));
    second.patch(&mut world).unwrap();
    assert_eq!(all_with::<Spin>(&world).len(), 3);
    assert!(world.contains(second.entity_of(&FILE.into(), id("A")).unwrap()));
}
