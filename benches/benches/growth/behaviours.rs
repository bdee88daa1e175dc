//! Timers, coroutines and searches among many game objects.

use std::hint::black_box;

use dotwork::prelude::*;

use crate::Growth;

#[derive(Fields)]
struct Sleeper {}

impl Behaviour for Sleeper {}

/// Longer than any benchmark, whose frames take no game time.
const FOR_EVER: f32 = 1e6;

/// A world of objects named by their numbers, each of which has been given to `prepare`.
fn objects(count: usize, prepare: impl Fn(&mut World, GameObject)) -> World {
    let mut world = World::new();
    for number in 0..count {
        let object = GameObject::new(&mut world, &number.to_string());
        prepare(&mut world, object);
    }
    frame(&mut world);
    world
}

fn frame(world: &mut World) {
    world.update(0.0).unwrap();
}

pub fn rows(growth: &mut Growth<'_>) {
    // Ten apart: so many timers are set on one object, and all ring.
    growth.row(
        "invokes_on_one_object",
        1_000,
        |count| count,
        |bencher, &mut count| {
            let mut world = World::new();
            let host =
                GameObject::new(&mut world, "Host").add_behaviour(&mut world, Sleeper {}).unwrap();
            bencher.iter(|| {
                host.call(&mut world, |_, cx| {
                    (0..count).for_each(|_| _ = cx.invoke(0.0, |_, _| {}))
                })
                .unwrap();
                frame(&mut world);
            });
        },
    );

    // Equal: a frame in which none of them is due.
    let sleep = |world: &mut World, object: GameObject| {
        let sleeper = object.add_behaviour(world, Sleeper {}).unwrap();
        sleeper.start_coroutine(world, async |co| co.seconds(FOR_EVER).await).unwrap();
    };
    growth.row(
        "sleeping_coroutines",
        10_000,
        |count| objects(count, sleep),
        |bencher, world| {
            bencher.iter(|| frame(world));
        },
    );
    let doom = |world: &mut World, object: GameObject| object.destroy_after(world, FOR_EVER);
    growth.row(
        "delayed_destruction",
        10_000,
        |count| objects(count, doom),
        |bencher, world| {
            bencher.iter(|| frame(world));
        },
    );

    // A search reads two change stamps for every 128 objects, and apart from that these are equal.
    let named = |count| objects(count, |_, _| {});
    growth.row("find_by_name", 10_000, named, |bencher, world| {
        bencher.iter(|| GameObject::find(world, black_box("5000")).unwrap());
    });
    growth.row("find_after_rename", 10_000, named, |bencher, world| {
        let object = GameObject::find(world, "5000").unwrap();
        bencher.iter(|| {
            ["Renamed", "5000"].map(|name| {
                object.set_name(world, name);
                GameObject::find(world, name).unwrap()
            })
        });
    });
}
