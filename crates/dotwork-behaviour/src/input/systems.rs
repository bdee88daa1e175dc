//! The systems that move input on at the start of each frame and around each fixed step.

use dotwork_ecs::{Group, IntoSystem, World};

use super::{Input, LocalPlayers, Players};

/// Gives a world its input. `first_phase` names the system that starts each frame's.
pub(crate) fn install(world: &mut World, first_phase: &str) {
    world.resource_or_default::<Input>();
    world.resource_or_default::<Players>();
    world.resource_or_default::<LocalPlayers>();
    let in_step = Group::FIXED_STEP;
    world
        .add_system(begin_frame.named(first_phase).in_group(Group::INITIALIZATION).first())
        .add_system(begin_step.named("dotwork:BeginStepInput").in_group(in_step.clone()).foremost())
        .add_system(end_step.named("dotwork:EndStepInput").in_group(in_step).after_last());
    world.persist::<Players>(
        "dotwork:players",
        |world| Ok(world.try_resource().cloned()),
        |world, saved| _ = world.insert_resource(saved.unwrap_or_default()),
    );
}

fn begin_frame(world: &mut World) {
    let mut fed = std::mem::take(&mut world.resource_or_default::<Input>().next);
    world.resource_or_default::<Players>().feed_seats(&mut fed);
    world.resource_mut::<Input>().next = fed;
    let time = world.time();
    for_each_input(world, |input| input.begin_frame(time));
}

fn begin_step(world: &mut World) {
    for_each_input(world, Input::begin_step);
}

fn end_step(world: &mut World) {
    for_each_input(world, Input::end_step);
}

fn for_each_input(world: &mut World, change: impl Fn(&mut Input)) {
    change(world.resource_or_default());
    world.resource_or_default::<Players>().inputs_mut().for_each(change);
}
