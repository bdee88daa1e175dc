use dotwork::game::{Game, OpenOptions};
use dotwork::prelude::*;

use crate::support::*;

#[system(in_group = Group::LATE)]
fn count_frames(mut frames: ResMut<usize>) {
    *frames += 1;
}

#[test]
fn a_game_finds_bakers_and_systems_that_nobody_listed() {
    let cubes = dotwork_samples::game().samples()[0];
    let game = Game::new("found").with_discovered().with_sample(cubes);
    let mut world = game.open("cubes", &OpenOptions::default()).unwrap().into_world();
    assert_eq!(figure(&mut world, "turning"), Some(1.0));

    world.insert_resource(0_usize);
    run(&mut world, 3);
    assert_eq!(*world.resource::<usize>(), 3);
}
