//! `checksum`: a digest of the whole world after 1% of its entities, side by side, have moved.
//!
//! The opponent is `World::hash`, which reads every entity each time and covers less.

use std::hint::black_box;

use dotwork::ecs::World;

use crate::components::{Matrix, Position, Rotation, Velocity};
use crate::{Catalog, Checksum, Opponents, Role, Trial, Unit, Workload, inputs, support};

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("checksum", 100_000, Unit::MicrosPerRun, expected);
    let mut sides = catalog.add(workload.against(Opponents::Only("hash")).target(20.0));
    sides.ours(|size| set_up(size, |world| world.checksum().unwrap()));
    sides.side("hash", Role::Baseline, |size| set_up(size, World::hash));
}

fn expected(size: usize, steps: usize) -> Checksum {
    let mut fours = inputs::fours(size);
    for (_, position, _, velocity) in &mut fours[..inputs::rollback_changes(size)] {
        (0..steps).for_each(|_| position.0 += velocity.0);
    }
    Checksum::with(&fours, |sum, (a, b, c, d)| sum.add_four((a, b, c, d)))
}

fn set_up(size: usize, digest: fn(&World) -> u64) -> Trial {
    let mut world = support::world_on(1);
    let mut movers = world.spawn_batch(inputs::fours(size));
    movers.truncate(inputs::rollback_changes(size));
    let first = digest(&world);
    Trial::warm(
        (world, first),
        move |(world, last)| {
            let mut lookup = world.lookup::<(&mut Position, &Velocity)>();
            for &mover in &movers {
                let (position, velocity) = lookup.get_mut(mover).unwrap();
                position.0 += velocity.0;
            }
            let before = std::mem::replace(last, black_box(digest(world)));
            assert!(*last != before || movers.is_empty(), "the digest missed the change");
        },
        |(world, _)| {
            let all = world.query::<(&Matrix, &Position, &Rotation, &Velocity)>();
            Checksum::with(all, Checksum::add_four)
        },
    )
}
