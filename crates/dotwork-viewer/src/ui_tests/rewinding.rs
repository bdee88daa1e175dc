//! Tests of going back through the history of frames.

use dotwork::behaviour;
use dotwork::graphics::Material;
use dotwork::prelude::*;
use eframe::egui::{Event, Key, Modifiers, PointerButton, pos2, vec2};

use super::driver::Driver;
use super::editing::{SCENE, Speed, game};
use crate::playback::STEP;

fn step(ui: &mut Driver, frames: usize) {
    (0..frames).for_each(|_| assert!(ui.workbench.editor.step(STEP, false)));
    ui.settle();
}

fn frame(ui: &mut Driver) -> u64 {
    ui.world().time().frame()
}

/// How far the guard has risen, in steps at a speed of 1.
fn height(ui: &mut Driver) -> i32 {
    (ui.world().singleton::<LocalTransform>().unwrap().position.y / STEP).round() as i32
}

/// The row of the picture at which something pure red begins.
fn top_of_red(ui: &Driver) -> usize {
    let picture = ui.picture();
    picture.pixels.iter().position(|&pixel| pixel == [255, 0, 0]).unwrap() / picture.width as usize
}

/// A red cube that rises 20 pixels or so in each step, before a camera that stands still.
fn open_on_rocket() -> Driver {
    let camera = "Camera = { orthographic = true, orthographic_size = 3 }";
    let scene = SCENE.replace("speed = 2", "speed = 10")
        + &format!("color = '#f00'\nunlit = true\n[[object]]\nposition = [0, 0, -5]\n{camera}");
    let mut ui = Driver::open(&game(), &[("level.toml", &scene)]);
    ui.click("Game camera");
    ui
}

#[test]
fn dragging_back_shows_earlier_frames_and_play_goes_on_from_there() {
    let mut ui = open_on_rocket();
    let at_rest = top_of_red(&ui);
    step(&mut ui, 10);
    let (at_ten, hash) = (top_of_red(&ui), ui.world().hash());
    assert!(ui.shows("Frames 0 to 10") && at_ten + 100 < at_rest);

    let slider = ui.place("Rewind");
    ui.drag(PointerButton::Primary, &[slider + vec2(100.0, 0.0), pos2(1.0, slider.y)]);
    assert_eq!((frame(&mut ui), height(&mut ui), top_of_red(&ui)), (0, 0, at_rest));
    ui.drag(PointerButton::Primary, &[slider, pos2(899.0, slider.y)]);
    assert_eq!((ui.world().hash(), top_of_red(&ui)), (hash, at_ten));

    ui.click_at(slider);
    ui.click("Back");
    ui.press(Modifiers::COMMAND, Key::ArrowLeft);
    assert!(frame(&mut ui) == 3 && ui.shows("This is an earlier frame"));
    ui.click("Step");
    assert!(height(&mut ui) == 40 && ui.shows("Frames 0 to 4"));
    step(&mut ui, 6);
    assert_eq!(ui.world().hash(), hash);
}

#[test]
fn while_playing_poses_are_drawn_between_frames() {
    let mut ui = open_on_rocket();
    ui.press(Modifiers::COMMAND, Key::P);
    let first = frame(&mut ui);
    let tops = [(); 3].map(|()| {
        ui.wait(STEP * 0.3);
        top_of_red(&ui)
    });
    assert!(frame(&mut ui) == first && tops[0] > tops[1] + 3 && tops[1] > tops[2] + 3, "{tops:?}");
}

#[test]
fn the_past_is_shown_as_it_was_and_edits_return_when_play_goes_on() {
    let mut ui = Driver::open(&game(), &[("level.toml", SCENE)]);
    let state = |ui: &mut Driver| {
        (ui.world().singleton::<Speed>().unwrap().pace, ui.world().query::<&Material>().count())
    };
    step(&mut ui, 3);
    ui.click("경비원");
    ui.fill("Speed", "5");
    ui.click("Add");
    ui.click("Sphere");
    step(&mut ui, 1);

    (0..2).for_each(|_| ui.click("Back"));
    assert_eq!((frame(&mut ui), state(&mut ui)), (2, (2.0, 1)));
    assert!(ui.shows("1 drawn"));
    ui.click("Step");
    assert_eq!((frame(&mut ui), state(&mut ui)), (3, (5.0, 2)));

    // An edit in the past makes that frame the present.
    (0..2).for_each(|_| ui.click("Back"));
    ui.click("경비원");
    ui.fill("Speed", "6");
    assert!(state(&mut ui) == (6.0, 2) && ui.shows("Frames 0 to 1"));
    ui.click("Stop");
    assert!(ui.shows("Play, and then drag back"));
}

fn hurry(time: Time, mut speeds: Query<&mut Speed>) {
    speeds.for_each(|speed| speed.pace += if time.frame() == 3 { 1.0 } else { 0.0 });
}

#[test]
fn a_selected_field_names_the_frame_and_the_system_that_last_changed_it() {
    let game = game().with_setup(|world| _ = world.add_system(hurry));
    let mut ui = Driver::open(&game, &[("level.toml", SCENE)]);
    step(&mut ui, 6);
    let hash = ui.world().hash();
    ui.click("Entities");
    ui.type_at(ui.place("Search"), "t:speed");
    ui.click("경비원");
    for (field, answer) in [
        ("Position", "Last changed in frame 6, by `advance`"),
        ("Rotation", "Unchanged since frame 0"),
        // `hurry` writes to it in every frame, but only once is the value another.
        ("Pace", "Last changed in frame 3, by `hurry`"),
    ] {
        ui.click(field);
        assert!(ui.shows(answer), "{field}");
    }
    assert_eq!((frame(&mut ui), ui.world().hash()), (6, hash));

    ui.click("Go to frame 3");
    ui.click("Back");
    assert!(frame(&mut ui) == 2 && ui.shows("Unchanged since frame 0"));
    ui.fill("Pace", "9");
    assert!(ui.shows("Last changed after frame 2, by an edit"));
}

#[derive(Fields)]
struct Door {
    #[field(hidden)]
    knocks: u32,
}

impl Behaviour for Door {
    fn update(&mut self, cx: &mut Context<'_, Self>) {
        self.knocks += u32::from(cx.input().key(behaviour::Key::Space));
    }
}

#[test]
fn game_objects_rewind_and_their_fields_are_traced_with_the_input_of_the_time() {
    let scene = "mode = 'objects'\n[[object]]\nname = 'Gate'\n[object.Door]\n";
    let mut ui = Driver::open(&game().with_behaviour::<Door>(), &[("level.toml", scene)]);
    let knocks =
        |ui: &mut Driver| Handle::<Door>::find(ui.world()).unwrap().get(ui.world()).unwrap().knocks;
    for pressed in [true, false] {
        let (key, modifiers) = (Key::Space, Modifiers::NONE);
        ui.send([Event::Key { key, physical_key: None, pressed, repeat: false, modifiers }]);
        step(&mut ui, 3);
    }
    ui.click("Gate");
    ui.click("Live entity");
    ui.click("Knocks");
    assert!(knocks(&mut ui) == 3 && ui.shows("Last changed in frame 3, by"));

    // An edit that starts the scene again can be gone back across too.
    ui.click("Add");
    ui.click("Sphere");
    step(&mut ui, 1);
    assert_eq!(knocks(&mut ui), 0);
    ui.workbench.editor.seek(2);
    ui.settle();
    assert_eq!(knocks(&mut ui), 2);
    // The key was down in that frame, and is not now.
    step(&mut ui, 1);
    assert!(!ui.world().resource::<Input>().key(behaviour::Key::Space));
}

#[cfg(feature = "samples")]
#[test]
fn the_history_keeps_within_its_memory() {
    const LIMIT: usize = 8 << 20;
    let mut options = OpenOptions::default();
    options.count = Some(10_000);
    let mut editor =
        crate::editor::Editor::open(&dotwork_samples::game(), "cubes", options, LIMIT).unwrap();
    for _ in 0..20 {
        assert!(editor.step(STEP, false) && editor.history().unwrap().bytes() <= LIMIT);
    }
    let (first, last) = editor.kept_frames().unwrap().into_inner();
    assert!((10..19).contains(&first) && last == 20, "{first} to {last}");
    let hash = editor.world().hash();
    editor.seek(0);
    assert_eq!(editor.world().time().frame(), first);
    (first..last).for_each(|_| assert!(editor.step(STEP, false)));
    assert_eq!(editor.world().hash(), hash);
}

#[test]
fn a_world_that_cannot_be_captured_still_plays_and_the_bar_says_why() {
    #[derive(Component)]
    #[component(opaque)]
    struct Socket(
        #[expect(dead_code, reason = "it only has to be uncopyable")] std::sync::Mutex<u8>,
    );

    let mut ui = Driver::open(&game(), &[("level.toml", SCENE)]);
    ui.world().spawn(Socket(Default::default()));
    step(&mut ui, 2);
    assert!(height(&mut ui) == 4 && ui.shows("No frames are kept: ") && ui.shows("`Socket`"));
}
