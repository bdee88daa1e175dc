//! A new built-in must not take a name that a released game may be using.

use std::collections::BTreeSet;

use dotwork::authoring::MemoryFiles;
use dotwork::prelude::*;

use crate::game::{self, FIXTURES, run};
use crate::support::*;

/// Released components that the fixtures' worlds did not happen to register.
const ALSO_RELEASED: [&str; 3] =
    ["component BakingOnly", "component Bounds", "component SceneSection"];

#[test]
fn every_stable_name_of_a_full_game_is_released_or_prefixed() {
    let bakery = game::bakery();
    let types = bakery.loader().types().iter();
    let mut names: BTreeSet<String> = types.map(|it| format!("authoring {}", it.name())).collect();
    for fixture in &FIXTURES {
        let mut world = fixture.start(fixture.bake());
        (fixture.play)(&mut world);
        run(&mut world, LATER);
        let parts = world.capture_state().unwrap().parts;
        names.extend(parts.iter().map(|part| format!("part {}", part.name)));
        names.extend(world.store().types().map(|(_, info)| format!("component {}", info.name())));
        names.extend(world.systems().unwrap().iter().map(|it| format!("system {}", it.name)));
    }
    let released = lines("names.txt");
    let is_released = |name: &String| released.contains(name) || ALSO_RELEASED.contains(&&**name);
    // The prefix may follow a family, as in `events/dotwork:Snap` or `Buffer<dotwork:Link>`.
    let is_prefixed = |name: &str| name.contains("dotwork:") && !name.contains("dotwork::");
    names.retain(|name| !is_released(name) && !is_prefixed(name));
    assert!(names.is_empty(), "these new names must begin with `dotwork:`: {names:#?}");
}

/// It stands for a type that a later version adds.
#[derive(Authoring, Component, Clone, Copy)]
#[fields(name = "dotwork:Rope")]
#[component(name = "dotwork:Rope")]
struct BuiltInRope {
    length: f32,
}

#[derive(Authoring, Component, Clone, Copy)]
struct Rope {
    knots: u32,
}

#[derive(Authoring, Component, Clone, Copy)]
#[fields(former_name = "Rope")]
struct Cord {}

macro_rules! bake_as_themselves {
    ($($name:ident),*) => {$(
        impl Bake for $name {
            fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
                let entity = baker.entity(TransformUsage::NONE);
                baker.add(entity, *self)
            }
        }
    )*};
}
bake_as_themselves!(BuiltInRope, Rope, Cord);

fn bakery(game: &Game, components: &str) -> Bakery {
    let mut bakery = game.bakery().unwrap();
    bakery.set_files(MemoryFiles::new().with("a.toml", format!("[[object]]\n{components}")));
    bakery
}

fn load(game: &Game, components: &str) -> World {
    let mut world = World::new();
    world.provide_scene("a", bakery(game, components).bake("a.toml").unwrap().into_bytes());
    world.load_scene_now("a").unwrap();
    world
}

#[test]
fn scenes_leave_the_prefix_out() {
    let game = Game::new("new").with_baker::<BuiltInRope>();
    let world = load(&game, "rope = { length = 2 }");
    assert_eq!(world.singleton::<BuiltInRope>().unwrap().length, 2.0);

    let error = bakery(&game, "Rpoe = {}").bake("a.toml").unwrap_err().to_string();
    assert!(error.contains("`Rope`") && !error.contains("dotwork:Rope"), "{error}");
}

#[test]
fn a_games_own_type_wins_whichever_is_added_first() {
    let games = [
        Game::new("old").with_baker::<BuiltInRope>().with_baker::<Rope>(),
        Game::new("old").with_baker::<Rope>().with_baker::<BuiltInRope>(),
    ];
    for game in games {
        let world = load(&game, "Rope = { knots = 3 }\n'dotwork:Rope' = { length = 2 }");
        assert_eq!(world.singleton::<Rope>().unwrap().knots, 3);
        assert_eq!(world.singleton::<BuiltInRope>().unwrap().length, 2.0);
    }
}

#[test]
fn a_former_name_and_an_ignored_name_win_too() {
    let game = Game::new("old").with_baker::<BuiltInRope>();
    let world = load(&game.clone().with_baker::<Cord>(), "Rope = {}");
    assert!(world.singleton::<Cord>().is_ok() && world.singleton::<BuiltInRope>().is_err());

    let ignoring = game.with_bakery(|bakery| {
        bakery.loader_mut().types_mut().ignore("Rope");
        Ok(())
    });
    assert!(load(&ignoring, "Rope = { knots = 3 }").singleton::<BuiltInRope>().is_err());
}

#[test]
fn a_scene_with_joints_bakes_without_physics() {
    let files = MemoryFiles::new().with("a.toml", "[[object]]\nHingeJoint = {}\nMeshCollider = {}");
    let baked = Bakery::new(dotwork::authoring::Loader::new(files)).bake("a.toml").unwrap();
    assert!(baked.warnings().is_empty());
}
