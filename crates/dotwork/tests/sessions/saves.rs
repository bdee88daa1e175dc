//! Saves of levels that were opened from text.

use std::fs;

use dotwork::authoring::{Edit, ObjectId, SceneComponentId};
use dotwork::behaviour::GameObject;
use dotwork::game::Session;
use dotwork::scene::{LoadOptions, Saves, SceneMember, Scenes, Snapshot};

use crate::level::*;

fn edit(session: &mut Session, edit: Edit) {
    session.live_mut().unwrap().source_mut().apply(edit).unwrap();
    session.patch().unwrap();
}

fn set(object: &str, type_name: &'static str, field: &str, value: i32) -> Edit {
    Edit::set_field(
        SceneComponentId { object: ObjectId::from_key(object), type_name, index: 0 },
        field,
        value,
    )
}

#[test]
fn an_opened_save_loads_the_subscenes_and_sections_of_its_text_level() {
    for (mode, was_live) in MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let level = Level::new(mode);
        let mut first = level.open("level.toml", was_live);
        let scene = first.world().get::<SceneMember>(named(first.world(), "Hill")).unwrap().scene();
        if mode == "baked" {
            first.world_mut().unload_section(scene, 1).unwrap();
        }
        first.world().save_file(level.path("save.dws")).unwrap();
        let mut second = level.open("save.dws", false);
        for world in [first.world_mut(), second.world_mut()] {
            world.load_sections(named(world, "Hatch"), LoadOptions::new().after_frames(1)).unwrap();
            world.load_sections(scene, LoadOptions::new().blocking()).unwrap();
            world.update(0.02).unwrap();
            assert_eq!(["Pump", "Pond"].map(|name| all_named(world, name).len()), [2, 1]);
        }
        assert_eq!(first.world().hash(), second.world().hash(), "{mode}, live: {was_live}");
    }
}

#[test]
fn a_save_whose_sources_are_gone_opens_and_names_them_when_they_are_needed() {
    for was_live in [false, true] {
        let level = Level::new("baked");
        level.open("level.toml", was_live).world().save_file(level.path("save.dws")).unwrap();
        fs::remove_file(level.path("cellar.toml")).unwrap();
        let mut world = level.open("save.dws", false).into_world();
        world.update(0.02).unwrap();
        let error = world.load_sections(named(&world, "Hatch"), LoadOptions::new().blocking());
        assert!(error.unwrap_err().to_string().contains("cellar.toml"));
    }
}

#[test]
fn a_live_save_opens_live_and_goes_on_taking_edits() {
    let level = Level::new("baked");
    let mut session = level.open("level.toml", true);
    session.world_mut().update(0.02).unwrap();
    session.world().save_file(level.path("save.dws")).unwrap();
    let mut session = level.open("save.dws", true);
    edit(&mut session, set("Sail", "Windmill", "speed", 9));
    let mill = session.world().get::<Mill>(named(session.world(), "Sail")).unwrap();
    assert_eq!((mill.speed, mill.turns), (9.0, 1));
}

#[test]
fn game_objects_follow_an_edit_again_after_a_rollback_without_starting_afresh() {
    let level = Level::new("objects");
    let mut session = level.open("level.toml", true);
    session.world_mut().update(0.02).unwrap();
    let snapshot = Snapshot::take(session.world_mut()).unwrap();
    edit(&mut session, set("Hill", "Miller", "wage", 9));
    snapshot.restore(session.world_mut()).unwrap();
    assert_eq!(session.patch().unwrap().changed, 1);
    let (hill, world) = (GameObject::from(named(session.world(), "Hill")), session.world());
    let miller = hill.behaviour::<Miller>(world).unwrap().get(world).unwrap();
    assert_eq!((miller.wage, miller.days), (9.0, 1));
}

#[test]
fn a_started_scene_from_an_abandoned_future_touches_nothing() {
    let level = Level::new("objects");
    let mut session = level.open("level.toml", true);
    let snapshot = Snapshot::take(session.world_mut()).unwrap();
    edit(&mut session, Edit::RemoveObject(ObjectId::from_key("Pond")));
    let abandoned = session.started().unwrap().clone();
    let mut world = session.into_world();
    snapshot.restore(&mut world).unwrap();
    world.unload_scene(world.get::<SceneMember>(named(&world, "Hill")).unwrap().scene());
    let cellar = world.load_scene_now(level.path("cellar.toml")).unwrap();
    abandoned.unload(&mut world);
    assert!(!abandoned.is_valid_in(&world) && world.is_scene_loaded(cellar));
}
