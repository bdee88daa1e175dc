//! Tests of editing a scene through the panels.

use dotwork::game::Game;
use dotwork::graphics::Material;
use dotwork::prelude::*;
use eframe::egui::{Event, Key, Modifiers, PointerButton, vec2};

use super::driver::Driver;

#[derive(Authoring)]
struct Mover {
    #[field(default = 1.0, range = 0.0..=10.0)]
    speed: f32,
}

#[derive(Component, Clone, Copy)]
pub(super) struct Speed {
    pub(super) pace: f32,
}

impl Bake for Mover {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        if self.speed == 7.0 {
            return Err(BakeError::new("seven is unlucky"));
        }
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.add(entity, Speed { pace: self.speed })
    }
}

fn advance(time: Time, movers: Query<(&mut LocalTransform, &Speed)>) {
    let dt = time.delta();
    movers.schedule_parallel(move |(transform, speed)| transform.position.y += speed.pace * dt);
}

pub(super) fn game() -> Game {
    Game::new("test").with_baker::<Mover>().with_setup(|world| _ = world.add_system(advance))
}

pub(super) const SCENE: &str = "# My level.

[[object]]
name = \"경비원\"   # the guard

[object.Mover]
speed = 2 # not too fast

[object.MeshRenderer]
";

fn open_on_guard() -> Driver {
    let mut ui = Driver::open(&game(), &[("level.toml", SCENE)]);
    ui.click("경비원");
    ui
}

fn speed(ui: &mut Driver) -> f32 {
    ui.world().singleton::<Speed>().unwrap().pace
}

#[test]
fn an_edit_reaches_the_playing_entity_and_the_file_and_outlasts_play() {
    let mut ui = open_on_guard();
    let entity = ui.world().singleton_entity::<Speed>().unwrap();
    let height = |ui: &mut Driver| ui.world().singleton::<LocalTransform>().unwrap().position.y;
    ui.click("Play");
    let before = height(&mut ui);
    ui.fill("Speed", "4.5");
    assert_eq!(ui.world().get::<Speed>(entity).unwrap().pace, 4.5);
    assert!(before > 0.0 && height(&mut ui) > before);
    assert_eq!(ui.read("level.toml"), SCENE);

    ui.click("Stop");
    assert_eq!((speed(&mut ui), height(&mut ui)), (4.5, 0.0));
    assert!(ui.shows("(unsaved)"));
    ui.press(Modifiers::COMMAND, Key::S);
    assert_eq!(ui.read("level.toml"), SCENE.replace("speed = 2", "speed = 4.5"));
    assert!(!ui.shows("(unsaved)"));
}

#[test]
fn a_move_shows_while_the_game_is_paused() {
    let mut ui = open_on_guard();
    ui.fill("Position", "5");
    assert_eq!(ui.world().singleton::<LocalToWorld>().unwrap().position(), Vec3::Z * 5.0);
    assert_eq!(ui.world().time().frame(), 0);
}

#[test]
fn a_drag_is_one_step_to_undo_and_stays_in_range() {
    let mut ui = open_on_guard();
    ui.fill("Speed", "3");
    let slider = ui.editors("Speed")[0].center();
    ui.drag(PointerButton::Primary, &[slider, slider + vec2(10.0, 0.0), slider + vec2(150.0, 0.0)]);
    assert_eq!(speed(&mut ui), 10.0);
    for (button, expected) in [("Undo", 3.0), ("Undo", 2.0), ("Redo", 3.0)] {
        ui.click(button);
        assert_eq!(speed(&mut ui), expected);
    }
}

#[test]
fn an_edit_that_does_not_bake_is_shown_and_leaves_the_world_alone() {
    let mut ui = open_on_guard();
    ui.fill("Speed", "7");
    assert!(ui.shows("seven is unlucky"));
    assert_eq!(speed(&mut ui), 2.0);
    ui.click("Undo");
    assert!(!ui.shows("seven is unlucky"));
}

#[test]
fn objects_and_components_come_and_go_live() {
    let mut ui = open_on_guard();
    let counts = |ui: &mut Driver| {
        (ui.world().query::<&Material>().count(), ui.world().query::<&Speed>().count())
    };
    ui.click("Add");
    ui.click("Sphere");
    assert_eq!(counts(&mut ui), (2, 1));
    ui.click("Add component");
    // The menu is longer than its box, and its search has the keyboard.
    ui.send([Event::Text("mov".to_owned())]);
    ui.settle();
    ui.click("Mover");
    assert_eq!(counts(&mut ui), (2, 2));
    ui.click("Remove MeshRenderer");
    assert_eq!(counts(&mut ui), (1, 2));
    ui.fill("Name", "Ball");
    ui.click("경비원");
    ui.click("Delete object");
    assert_eq!(counts(&mut ui), (0, 1));
    ui.click("Save");
    let text = ui.read("level.toml");
    assert!(
        text.starts_with("# My level.") && text.contains("Ball") && !text.contains("경비원"),
        "{text}"
    );
}

#[test]
fn a_subscene_opens_for_editing_and_keeps_its_edits_when_closed() {
    let outer = "[[object]]\nname = 'Town'\nsubscene = 'town.toml'\n";
    let mut ui = Driver::open(&game(), &[("world.toml", outer), ("town.toml", SCENE)]);
    assert!(!ui.shows("경비원"));
    ui.click("Town");
    ui.click("Open subscene");
    ui.click("경비원");
    ui.fill("Speed", "5");
    ui.click("Fold Town");
    assert!(!ui.shows("경비원"));
    assert_eq!(speed(&mut ui), 5.0);
    ui.click("Save");
    assert_eq!(
        [ui.read("world.toml"), ui.read("town.toml")],
        [outer.to_owned(), SCENE.replace("= 2", "= 5")]
    );
}

#[test]
fn a_file_saved_by_another_program_reaches_the_hierarchy_and_the_world() {
    let mut ui = open_on_guard();
    std::fs::write(
        ui.path("level.toml"),
        format!("{}\n[[object]]\nname = 'Newcomer'", SCENE.replace("= 2", "= 6")),
    )
    .unwrap();
    let has_arrived = (0..2000).any(|_| {
        ui.send([]);
        ui.shows("Newcomer")
    });
    assert!(has_arrived && speed(&mut ui) == 6.0);
}
