//! `iter_for`: one frame of `position += velocity`, which Dotwork does in a plain `for` loop.

use crate::components::{Position, Velocity};
use crate::{Catalog, Checksum, Trial, Unit, Workload, inputs, support};

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("iter_for", 10_000, Unit::MicrosPerRun, expected).target(2.5);
    let mut sides = catalog.add(workload);
    sides.ours(ours::set_up);
    #[cfg(feature = "rivals")]
    sides.rival("bevy", bevy::set_up).rival("hecs", hecs::set_up).rival("flecs", flecs::set_up);
}

fn expected(size: usize, steps: usize) -> Checksum {
    Checksum::of(inputs::movers(size).into_iter().map(|(mut position, velocity)| {
        (0..steps).for_each(|_| position.0 += velocity.0);
        position.0.to_array()
    }))
}

mod ours {
    use dotwork::prelude::Query;

    use super::*;

    fn advance(mut movers: Query<(&mut Position, &Velocity)>) {
        for (position, velocity) in &mut movers {
            position.0 += velocity.0;
        }
    }

    pub fn set_up(size: usize) -> Trial {
        let mut world = support::world_on(1);
        world.spawn_batch(inputs::movers(size));
        world.add_system(advance);
        support::frames(world, |world| {
            Checksum::of(world.query::<&Position>().iter().map(|at| at.0.to_array()))
        })
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::{Query, World};

    use super::*;

    fn advance(mut movers: Query<(&mut Position, &Velocity)>) {
        for (mut positions, velocities) in movers.contiguous_iter_mut().unwrap() {
            let rows = positions.bypass_change_detection().iter_mut().zip(velocities);
            rows.for_each(|(position, velocity)| position.0 += velocity.0);
        }
    }

    pub fn set_up(size: usize) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        world.spawn_batch(inputs::movers(size));
        schedule.add_systems(advance);
        support::bevy_frames(world, schedule, |world| {
            Checksum::of(world.query::<&Position>().iter(world).map(|at| at.0.to_array()))
        })
    }
}

#[cfg(feature = "rivals")]
mod hecs {
    use ::hecs::World;

    use super::*;

    fn advance(world: &mut World) {
        let movers = world.query_mut::<(&mut Position, &Velocity)>();
        movers.into_iter().for_each(|(position, velocity)| position.0 += velocity.0);
    }

    pub fn set_up(size: usize) -> Trial {
        let mut world = World::new();
        world.spawn_batch(inputs::movers(size));
        Trial::warm(world, advance, |world| {
            Checksum::of(world.query_mut::<&Position>().into_iter().map(|at| at.0.to_array()))
        })
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use flecs_ecs::prelude::{QueryAPI, SystemAPI, TableIter};

    use super::*;

    fn advance(mut tables: TableIter<true>) {
        while tables.next() {
            let (mut positions, velocities) =
                (tables.field_mut::<Position>(0), tables.field::<Velocity>(1));
            let rows = positions.as_mut_slice().iter_mut().zip(velocities.as_slice());
            rows.for_each(|(position, velocity)| position.0 += velocity.0);
        }
    }

    pub fn set_up(size: usize) -> Trial {
        let world = support::flecs_world(1);
        for (position, velocity) in inputs::movers(size) {
            world.entity().set(position).set(velocity);
        }
        world.system::<(&mut Position, &Velocity)>().run(advance);
        support::flecs_frames(world, |world| {
            let mut checksum = Checksum::default();
            world.new_query::<&Position>().each(|at| checksum.add_record(at.0.to_array()));
            checksum
        })
    }
}
