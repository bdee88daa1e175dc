//! `iter_for`: one frame of `position += velocity`, which Dotwork does in a plain `for` loop.

use crate::components::{Position, Velocity, advance};
use crate::{Catalog, Checksum, Role, Trial, Unit, Workload, inputs, support};

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("iter_for", 10_000, Unit::MicrosPerRun, expected).target(2.5);
    let mut sides = catalog.add(workload);
    sides.ours(ours::marked).side("dotwork-unmarked", Role::Informational, ours::unmarked);
    #[cfg(feature = "rivals")]
    sides.rival("bevy", bevy::set_up).rival("hecs", hecs::set_up).rival("flecs", flecs::set_up);
}

fn expected(size: usize, steps: usize) -> Checksum {
    Checksum::of(inputs::movers(size).into_iter().map(|(mut position, velocity)| {
        (0..steps).for_each(|_| advance(&mut position, &velocity));
        position.0.to_array()
    }))
}

mod ours {
    use dotwork::ecs::simd;
    use dotwork::prelude::{IntoSystem, Query};

    use super::*;

    #[simd]
    fn advance_marked(mut movers: Query<(&mut Position, &Velocity)>) {
        for (position, velocity) in &mut movers {
            advance(position, velocity);
        }
    }

    fn advance_unmarked(mut movers: Query<(&mut Position, &Velocity)>) {
        for (position, velocity) in &mut movers {
            advance(position, velocity);
        }
    }

    fn set_up<Marker>(size: usize, system: impl IntoSystem<Marker>) -> Trial {
        let mut world = support::world_on(1);
        world.spawn_batch(inputs::movers(size));
        world.add_system(system);
        support::frames(world, support::sum_of::<Position>)
    }

    pub fn marked(size: usize) -> Trial {
        set_up(size, advance_marked)
    }

    pub fn unmarked(size: usize) -> Trial {
        set_up(size, advance_unmarked)
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::World;

    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        world.spawn_batch(inputs::movers(size));
        schedule.add_systems(support::bevy_pair::<_, _, ()>(advance));
        support::bevy_frames(world, schedule, support::bevy_sum::<Position>)
    }
}

#[cfg(feature = "rivals")]
mod hecs {
    use ::hecs::World;

    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let mut world = World::new();
        world.spawn_batch(inputs::movers(size));
        let frame = |world: &mut World| support::hecs_pair::<_, _, ()>(world, advance);
        Trial::warm(world, frame, support::hecs_sum::<Position>)
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use flecs_ecs::prelude::SystemAPI;

    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let world = support::flecs_world(1);
        for (position, velocity) in inputs::movers(size) {
            world.entity().set(position).set(velocity);
        }
        world.system::<(&mut Position, &Velocity)>().run(support::flecs_pair(advance));
        support::flecs_frames(world, support::flecs_sum::<Position>)
    }
}
