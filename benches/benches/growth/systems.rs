//! Schedules with many systems, or with systems that come and go.

use dotwork::prelude::*;

use crate::Growth;

fn idle() {}

fn follower() {}

fn with_systems<M, S: IntoSystem<M>>(count: usize, make: impl Fn(usize) -> S) -> World {
    let mut world = World::new();
    (0..count).for_each(|number| _ = world.add_system(make(number)));
    world
}

fn frame(world: &mut World) {
    world.update(0.0).unwrap();
}

/// Adds a system, runs a frame and removes the system.
fn visit(world: &mut World) {
    frame(world.add_system(idle));
    world.remove_system(idle);
}

pub fn rows(growth: &mut Growth<'_>) {
    // Equal: the systems that have come and gone cost a later frame nothing.
    let visited = |visits: usize| {
        let mut world = World::new();
        (0..visits).for_each(|_| visit(&mut world));
        world
    };
    growth.row("system_turnover", 1_000, visited, |bencher, world| bencher.iter(|| visit(world)));

    // Ten apart, as are all the rest. Each adds the systems, and runs and drops the world.
    let mut build = |name: &str, make: fn(usize) -> SystemConfig| {
        growth.row(
            name,
            1_000,
            |count| count,
            |bencher, &mut count| {
                bencher.iter(|| frame(&mut with_systems(count, make)));
            },
        );
    };
    build("systems_of_one_name", |_| idle.into_config());
    build("systems_in_a_chain", |number| {
        idle.named(&number.to_string()).after((number + 1).to_string().as_str())
    });
    build("systems_after_as_many", |number| match number % 2 {
        0 => follower.after(idle),
        _ => idle.into_config(),
    });

    let recorders =
        |count| with_systems(count, |_| |mut commands: Commands| commands.run((), |_, ()| Ok(())));
    growth.row("systems_with_commands", 1_000, recorders, |bencher, world| {
        bencher.iter(|| frame(world));
    });

    // The save is loaded first, so each system has to find its state among the others'.
    let saved = |count| (count, with_systems(count, |_| idle).save().unwrap());
    growth.row("systems_loaded_and_saved", 1_000, saved, |bencher, (count, save)| {
        bencher.iter(|| {
            let mut world = World::new();
            world.load_save(save).unwrap();
            (0..*count).for_each(|_| _ = world.add_system(idle));
            world.save().unwrap()
        });
    });
}
