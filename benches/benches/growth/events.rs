//! Events with many readers.

use dotwork::prelude::{Event, EventReader, IntoSystem, World};

use crate::Growth;

#[derive(Event)]
struct Ping;

fn listen(pings: EventReader<Ping>) {
    assert_eq!(pings.read().count(), 1);
}

pub fn rows(growth: &mut Growth<'_>) {
    // A frame in which that many systems read one event. The times should be ten apart.
    growth.row(
        "event_readers",
        1_000,
        |readers| {
            let mut world = World::new();
            for number in 0..readers {
                world.add_system(listen.named(&format!("listener {number}")));
            }
            world
        },
        |bencher, world| {
            bencher.iter(|| {
                world.send(Ping);
                world.update(0.0).expect("no system fails");
            });
        },
    );
}
