//! Tests of playing a scene in the viewer.

use dotwork::behaviour::{self, Behaviour, Context, Handle};
use dotwork::graphics::RenderMesh;
use dotwork::prelude::*;
use eframe::egui::{Key, Modifiers, PointerButton, Pos2, pos2, vec2};

use super::driver::Driver;
use super::editing::{SCENE, Speed, game};

/// The middle of the scene view.
const MIDDLE: Pos2 = pos2(375.0, 425.0);

#[test]
fn frames_run_only_when_played_or_stepped_and_show_in_the_panels() {
    let mut ui = Driver::open(&game(), &[("level.toml", SCENE)]);
    assert!(ui.shows("Frame 0 ") && ui.shows("Play or step to record"));
    ui.click("Step");
    assert!(ui.shows("Frame 1 ") && ui.shows("The last frame took"));
    ui.click("Play");
    ui.click("Pause");
    let frame = ui.world().time().frame();
    ui.click("Archetypes");
    assert!(frame > 2 && frame == ui.world().time().frame());
    assert!(ui.shows("RenderMesh, SceneMember, Speed"));
}

#[test]
fn a_click_selects_what_is_under_it_and_a_drag_moves_the_camera() {
    let mut ui = Driver::open(&game(), &[("level.toml", SCENE)]);
    ui.click_at(MIDDLE);
    assert!(ui.shows("Baking preview") && ui.shows("LocalToWorld"));
    ui.click_at(MIDDLE - vec2(0.0, 380.0));
    assert!(!ui.shows("Baking preview"));

    ui.drag(PointerButton::Middle, &[MIDDLE, MIDDLE - vec2(0.0, 380.0)]);
    ui.click_at(MIDDLE);
    assert!(!ui.shows("Baking preview"));
    ui.click_at(MIDDLE - vec2(0.0, 380.0));
    assert!(ui.shows("Baking preview"));
}

#[test]
fn an_entity_is_found_by_search_and_edited_in_the_world_alone() {
    let mut ui = Driver::open(&game(), &[("level.toml", SCENE)]);
    ui.world().spawn((Name::new("Stray"), Speed { pace: 1.0 }));
    ui.click("Entities");
    ui.type_at(ui.place("Search"), "t:speed STR");
    assert!(ui.shows("1 found") && !ui.shows("경비원"));
    ui.click("Stray");
    ui.fill("Pace", "9");
    let stray = ui.world().query_filtered::<&Speed, Without<RenderMesh>>().single().unwrap().pace;
    assert!(stray == 9.0 && !ui.shows("(unsaved)"));
}

#[test]
fn a_panic_in_the_game_pauses_it_and_edits_can_still_be_saved() {
    let fail = |time: Time| assert!(time.frame() < 2, "out of luck");
    let game = game().with_setup(move |world| _ = world.add_system(fail));
    let mut ui = Driver::open(&game, &[("level.toml", SCENE)]);
    ui.click("경비원");
    ui.fill("Speed", "3");
    ui.click("Play");
    assert!(ui.shows("the game panicked: out of luck") && !ui.shows("Pause"));
    ui.click("Save");
    assert_eq!(ui.read("level.toml"), SCENE.replace("= 2", "= 3"));
}

#[derive(Fields)]
struct Counter {
    #[field(default = 1)]
    step_size: u32,
    #[field(hidden)]
    total: u32,
}

impl Behaviour for Counter {
    fn update(&mut self, cx: &mut Context<'_, Self>) {
        self.total += self.step_size * u32::from(cx.input().key_down(behaviour::Key::Space));
    }
}

#[test]
fn keys_and_edits_reach_behaviours() {
    let scene = "mode = 'objects'\n[[object]]\nname = 'Clicker'\n[object.Counter]\n";
    let mut ui = Driver::open(&game().with_behaviour::<Counter>(), &[("level.toml", scene)]);
    let total = |ui: &mut Driver| {
        Handle::<Counter>::find(ui.world()).unwrap().get(ui.world()).unwrap().total
    };
    ui.click("Play");
    ui.press(Modifiers::NONE, Key::Space);
    ui.click("Clicker");
    ui.fill("Step size", "10");
    ui.press(Modifiers::NONE, Key::Space);
    assert_eq!(total(&mut ui), 11);

    // Keys that are typed into a box are not the game's.
    ui.click("Search");
    ui.press(Modifiers::NONE, Key::Space);
    assert_eq!(total(&mut ui), 11);
    ui.click("Stop");
    assert_eq!(total(&mut ui), 0);
}

#[derive(dotwork::relation::Relation, Clone, Copy)]
struct Guards(Entity);

#[test]
fn the_inspector_follows_a_link_both_ways() {
    let mut ui = Driver::open(&game(), &[("level.toml", SCENE)]);
    let gate = ui.world().spawn(Name::new("Gate"));
    ui.world().spawn((Name::new("Sentry"), Guards(gate)));
    ui.click("Entities");
    // The list then has the sentry alone, so the gate is reached only through the link.
    ui.type_at(ui.place("Search"), "Sentry");
    ui.click_at(ui.nearest("Sentry", pos2(0.0, 1000.0)));
    assert!(!ui.shows("Linked from"));
    ui.click("Gate");
    assert!(ui.shows("Linked from, by Guards"));
    ui.click_at(ui.nearest("Sentry", ui.place("Linked from, by Guards")));
    assert!(!ui.shows("Linked from") && ui.shows("Guards"));
}

#[cfg(feature = "physics")]
#[test]
fn colliders_are_drawn_on_request() {
    let scene = format!("{SCENE}\n[object.BoxCollider]\n");
    let mut ui = Driver::open(&game(), &[("level.toml", &scene)]);
    ui.click("Step");
    assert!(!ui.shows("lines of physics"));
    ui.click("Physics");
    assert!(ui.shows("12 lines of physics"));
}
