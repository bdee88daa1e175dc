//! The options of `#[system]` that name a state.

extern crate self as dotwork;

use dotwork_ecs::{__ecs, Data, ResMut, World, system};
use dotwork_state::{self as state, States};

#[derive(Data, Clone, PartialEq)]
enum Door {
    Open,
    Shut,
}

#[system(on_enter = Door::Open)]
fn creak(mut sounds: ResMut<Vec<&'static str>>) {
    sounds.push("creak");
}

#[system(in_state = Door::Open, last)]
fn draught(mut sounds: ResMut<Vec<&'static str>>) {
    sounds.push("draught");
}

#[system(on_leave = Door::Open)]
fn slam(mut sounds: ResMut<Vec<&'static str>>) {
    sounds.push("slam");
}

#[test]
fn discovered_systems_follow_their_state() {
    let mut world = World::new();
    world.insert_resource(Vec::<&str>::new());
    world.add_discovered_systems().add_state(Door::Open);
    for next in [Door::Open, Door::Shut, Door::Shut] {
        world.update(0.0).unwrap();
        world.set_state(next);
    }
    assert_eq!(*world.resource::<Vec<&str>>(), ["creak", "draught", "draught", "slam"]);
}
