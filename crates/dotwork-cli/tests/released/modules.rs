//! A game that names its modules gets no others, whatever features are on. Here all of them are.

use dotwork::authoring::{FilePath, MemoryFiles};
use dotwork::game::{Module, Sample};
use dotwork::prelude::*;

use crate::game::{named, run};

fn systems(game: &Game) -> Vec<String> {
    let mut world = game.world(Scheduler::default());
    world.systems().unwrap().iter().map(|system| system.name.to_string()).collect()
}

fn with_samples(game: Game) -> Game {
    fn files(_: Option<usize>) -> MemoryFiles {
        let ball =
            "[[object]]\nname = 'Ball'\nRigidbody = {}\nSphereCollider = {}\nMeshRenderer = {}";
        (MemoryFiles::new().with("ball.scene.toml", ball))
            .with("objects.scene.toml", format!("mode = 'objects'\n{ball}"))
    }
    game.with_sample(Sample::new("ball", "", files)).with_sample(Sample::new("objects", "", files))
}

#[test]
fn an_empty_game_has_nothing() {
    let game = Game::empty("none");
    let bare: Vec<String> =
        World::new().systems().unwrap().iter().map(|it| it.name.to_string()).collect();
    assert_eq!(systems(&game), bare);
    let bakery = game.bakery().unwrap();
    // Every bakery knows these, since any scene that came from Unity may have them.
    let mut known: Vec<&str> = bakery.loader().types().iter().map(|it| it.name()).collect();
    known.sort_unstable();
    assert_eq!(known, ["dotwork:LayerNames", "dotwork:Tag"]);
    assert!(!bakery.loader().can_load(&FilePath::new("a.glb")));
}

#[test]
fn a_body_falls_only_in_a_game_that_names_physics() {
    let height = |game: Game| {
        let mut world =
            with_samples(game).open("ball", &OpenOptions::default()).unwrap().into_world();
        run(&mut world, 50);
        assert!(world.try_resource::<Input>().is_none());
        let ball = named(&mut world, "Ball");
        world.get::<LocalToWorld>(ball).unwrap().position().y
    };
    let still = Game::empty("still").with_module(Module::Graphics).with_module(Module::Transforms);
    assert_eq!(height(still.clone()), 0.0);
    assert!(height(still.with_module(Module::Physics)) < -4.0);
}

#[test]
fn naming_every_module_in_any_order_gives_the_default_game() {
    let mut modules = [Module::Hex, Module::Physics, Module::Import, Module::Behaviours];
    let types = |game: &Game| -> Vec<&str> {
        game.bakery().unwrap().loader().types().iter().map(|known| known.name()).collect()
    };
    for _ in 0..modules.len() {
        modules.rotate_left(1);
        let game = modules.into_iter().fold(Game::empty("all"), Game::with_module);
        assert_eq!(systems(&game), systems(&Game::new("all")));
        assert_eq!(types(&game), types(&Game::new("all")));
    }
}

#[test]
fn game_objects_need_their_module() {
    let game = with_samples(Game::empty("baked").with_module(Module::Graphics));
    let error = game.open("objects", &OpenOptions::default()).unwrap_err().to_string();
    assert!(error.contains("Module::Behaviours"), "{error}");

    let game = game.with_startup(dotwork::behaviour::Startup::AfterScene, |_| {});
    let world = game.open("objects", &OpenOptions::default()).unwrap().into_world();
    assert!(GameObject::find(&world, "Ball").is_some());
}
