//! Tests of the inspector's widgets for serialized fields.

use dotwork::authoring::{ComponentRef, Curve, Gradient};
use dotwork::game::Game;
use dotwork::prelude::*;
use eframe::egui::{Event, PointerButton, vec2};

use super::driver::Driver;

#[derive(Fields, Clone, Debug, Default, PartialEq)]
enum Mood {
    #[default]
    Calm,
    Angry {
        rage: u8,
    },
}

#[derive(Fields, Clone, Debug, Default, PartialEq)]
struct Armour {
    plates: u32,
}

#[derive(Authoring, Clone, Debug)]
struct Everything {
    #[field(header = "Vital signs", tooltip = "How much it can take", former_name = "hp")]
    health: i8,
    #[field(hidden)]
    secret: f32,
    #[field(skip)]
    scratch: f32,
    brave: bool,
    #[field(text_area)]
    story: String,
    reach: Vec2,
    aim: Quat,
    tint: Color,
    mood: Mood,
    armour: Armour,
    #[field(range = 1..=5)]
    dice: Vec<u8>,
    luck: Option<f32>,
    friend: ObjectRef,
    twin: ComponentRef<Everything>,
    loot: PrefabRef,
    growth: Curve,
    glow: Gradient,
}

impl Bake for Everything {
    fn bake(&self, _: &mut Baker<'_>) -> Result<(), BakeError> {
        Ok(())
    }
}

const SCENE: &str = "[[object]]\nname = 'Hero'\n[object.Everything]\nhp = 3\ngrowth = [[0, 0], [1, 1]]\n\n[[object]]\nname = 'Dog'\n";

fn open() -> Driver {
    let files = [("level.toml", SCENE), ("coin.toml", "[[object]]\nname = 'Coin'")];
    let mut ui = Driver::open(&Game::new("test").with_baker::<Everything>(), &files);
    ui.click("Hero");
    ui
}

/// Saves, and reads the component back from the file.
fn saved(ui: &mut Driver) -> Everything {
    ui.click("Save");
    let bakery = Game::new("test").with_baker::<Everything>().bakery().unwrap();
    let scene = bakery.loader().load(ui.path("level.toml").to_str().unwrap()).unwrap();
    scene.find("Hero").unwrap().get::<Everything>().unwrap().clone()
}

#[test]
fn attributes_decide_what_is_shown_and_showing_changes_nothing() {
    let mut ui = open();
    assert!(ui.place("Vital signs").y < ui.place("Health").y);
    assert!(!ui.shows("Secret") && !ui.shows("Scratch") && !ui.shows("How much it can take"));
    assert!(ui.editors("Story")[0].height() > 2.0 * ui.editors("Loot")[0].height());
    ui.hover(ui.place("Health"));
    (0..6).for_each(|_| ui.settle());
    assert!(ui.shows("How much it can take") && !ui.shows("(unsaved)"));
}

#[test]
fn plain_fields_are_edited_and_saved() {
    let mut ui = open();
    for (label, text) in [
        ("Health", "999"),
        ("Reach", "2.5"),
        ("Aim", "90"),
        ("Tint", "#ff0000"),
        ("Plates", "4"),
        ("Loot", "coin.toml"),
    ] {
        ui.fill(label, text);
    }
    ui.click_at(ui.editors("Brave")[0].center());
    ui.click_at(ui.editors("Story")[0].center());
    ui.send([Event::Text("a \"tale\"".to_owned())]);

    let hero = saved(&mut ui);
    assert_eq!(
        (hero.health, hero.brave, hero.reach, hero.armour.plates),
        (127, true, Vec2::new(0.0, 2.5), 4)
    );
    assert_eq!(
        (&*hero.story, hero.tint, hero.secret, hero.scratch),
        ("a \"tale\"", Color::rgb(1.0, 0.0, 0.0), 0.0, 0.0)
    );
    assert!((hero.aim * Vec3::X).abs_diff_eq(Vec3::Y, 1e-5));
    assert_eq!(hero.loot.file().unwrap().file_name(), "coin.toml");
}

#[test]
fn choices_lists_and_curves_are_edited_and_saved() {
    let mut ui = open();
    let plot = ui.editors("Growth")[0];
    let key = plot.right_top() + vec2(-6.0, 6.0);
    ui.drag(PointerButton::Primary, &[key, key + vec2(0.0, 10.0), key + vec2(0.0, 26.0)]);
    for (label, choice) in [("Twin", "Hero"), ("Friend", "Dog"), ("Mood", "Angry")] {
        let button = ui.editors(label)[0].center();
        ui.click_at(button);
        ui.click_at(ui.nearest(choice, button));
    }
    ui.fill("Rage", "9");
    ui.click("Set");
    ui.fill("Value", "0.5");
    ui.click("Add element");
    ui.click("Add element");
    ui.fill("Up", "99");

    let hero = saved(&mut ui);
    assert_eq!((hero.mood, hero.luck, hero.dice), (Mood::Angry { rage: 9 }, Some(0.5), vec![5, 1]));
    let id = |name: &str| ObjectRef::from(dotwork::authoring::ObjectId::from_key(name));
    assert_eq!((hero.friend, hero.twin.object()), (id("Dog"), id("Hero")));
    assert!((hero.growth.evaluate(1.0) - 0.5).abs() < 0.05);
}
