//! How every row sets each engine up.

#[cfg(feature = "rivals")]
mod flecs_memory;
mod pairs;
#[cfg(feature = "rivals")]
mod rivals;
mod sums;

use dotwork::prelude::{Scheduler, World};

#[cfg(feature = "rivals")]
pub use rivals::{
    bevy_chain, bevy_frames, bevy_schedule, flecs_frames, flecs_world, start_bevy_pool, start_rayon,
};

pub use pairs::add_pair;
#[cfg(feature = "rivals")]
pub use pairs::rivals::{bevy_pair, flecs_pair, hecs_pair};
#[cfg(feature = "rivals")]
pub use sums::rivals::{bevy_sum, flecs_sum, hecs_sum};
pub use sums::{Summed, sum, sum_of};

use crate::components::DELTA_TIME;
use crate::{Checksum, Trial};

/// A Dotwork world whose jobs run on this many threads, the caller's included. It has the
/// transform systems and the hierarchy's hooks, as every game does.
pub fn world_on(threads: usize) -> World {
    let mut world = World::with_scheduler(Scheduler::with_workers(threads - 1));
    dotwork::transform::install(&mut world);
    world
}

/// A warm trial whose run is one update of a Dotwork world.
pub fn frames(world: World, checksum: impl Fn(&mut World) -> Checksum + 'static) -> Trial {
    Trial::warm(world, |world| world.update(DELTA_TIME).expect("no system fails"), checksum)
}
