//! Taking and restoring a snapshot after a few entities have changed.

use dotwork::prelude::*;
use dotwork::scene::Snapshot;

use super::{filled, fours};
use crate::components::*;
use crate::{Trial, inputs};

struct Timeline {
    world: World,
    movers: Vec<Entity>,
    snapshot: Snapshot,
}

pub fn changed_spans(size: usize) -> Trial {
    round_trip(size, |_| {})
}

/// The same calls when every span counts as changed, so that every component is copied both ways.
pub fn full_copy(size: usize) -> Trial {
    round_trip(size, |world| {
        let mut all = world.query::<(&mut Matrix, &mut Position, &mut Rotation, &mut Velocity)>();
        all.for_each_slice(|_| {});
    })
}

fn round_trip(size: usize, touch: fn(&mut World)) -> Trial {
    let (mut world, mut movers) = filled(size);
    movers.truncate(inputs::rollback_changes(size));
    let snapshot = Snapshot::take(&mut world).unwrap();
    let change = move |Timeline { world, movers, .. }: &mut Timeline| {
        let mut lookup = world.lookup::<(&mut Position, &Velocity)>();
        for &mover in &*movers {
            let (position, velocity) = lookup.get_mut(mover).unwrap();
            position.0 += velocity.0;
        }
        touch(world);
    };
    Trial::round_trip(
        Timeline { world, movers, snapshot },
        move |timeline| {
            change(timeline);
            timeline.snapshot = Snapshot::take(&mut timeline.world).unwrap();
        },
        move |timeline| {
            change(timeline);
            timeline.snapshot.restore(&mut timeline.world).unwrap();
        },
        |timeline| fours(&mut timeline.world),
    )
}
