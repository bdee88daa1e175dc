//! `rollback_scattered`: a snapshot is taken and restored, each after a random 1% of the entities have
//! changed.
//!
//! Every component of those entities is written. That touches about 72% of all spans, so little can be
//! shared. The opponent makes the same calls with every span counted as changed.

use dotwork::ecs::{Entity, World};
use dotwork::scene::Snapshot;

use crate::components::{Matrix, Position, Rotation, Velocity};
use crate::{Catalog, Checksum, Opponents, Role, Trial, Unit, Workload, inputs, support};

type Everything<'a> = (&'a mut Matrix, &'a mut Position, &'a mut Rotation, &'a mut Velocity);

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("rollback_scattered", 100_000, Unit::MicrosPerRun, expected);
    let mut sides = catalog.add(workload.against(Opponents::Only("full-copy")).target(1.2));
    sides.ours(|size| round_trip(size, |_| {}));
    sides.side("full-copy", Role::Baseline, |size| {
        round_trip(size, |world| world.query::<Everything>().for_each_slice(|_| {}))
    });
}

/// Those that change before the snapshot, and those that change before the restore.
fn picks<T: Copy>(all: Vec<T>) -> [Vec<T>; 2] {
    let (count, all) = (inputs::rollback_changes(all.len()), inputs::shuffled(all));
    [all[..count].to_vec(), all[count..2 * count].to_vec()]
}

/// The restore undoes the changes of every second step.
fn expected(size: usize, steps: usize) -> Checksum {
    let (mut fours, [kept, _]) = (inputs::fours(size), picks((0..size).collect()));
    for index in kept {
        let (_, position, _, velocity) = &mut fours[index];
        (0..steps.div_ceil(2)).for_each(|_| position.0 += velocity.0);
    }
    Checksum::with(&fours, |sum, (a, b, c, d)| sum.add_four((a, b, c, d)))
}

fn change(world: &mut World, entities: &[Entity]) {
    let mut lookup = world.lookup::<Everything>();
    for &entity in entities {
        let (_, position, _, velocity) = lookup.get_mut(entity).unwrap();
        position.0 += velocity.0;
    }
}

fn round_trip(size: usize, touch: fn(&mut World)) -> Trial {
    let mut world = support::world_on(1);
    let [kept, undone] = picks(world.spawn_batch(inputs::fours(size)));
    let snapshot = Snapshot::take(&mut world).unwrap();
    Trial::round_trip(
        (world, snapshot),
        move |(world, snapshot)| {
            change(world, &kept);
            touch(world);
            *snapshot = Snapshot::take(world).unwrap();
        },
        move |(world, snapshot)| {
            change(world, &undone);
            touch(world);
            snapshot.restore(world).unwrap();
        },
        |(world, _)| {
            let all = world.query::<(&Matrix, &Position, &Rotation, &Velocity)>();
            Checksum::with(all, Checksum::add_four)
        },
    )
}
