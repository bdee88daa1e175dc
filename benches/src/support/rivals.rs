//! The rivals' worlds, schedules and thread pools.

use std::sync::Once;

use bevy_ecs::schedule::{
    IntoScheduleConfigs, MultiThreadedExecutor, Schedule, ScheduleConfigs, SingleThreadedExecutor,
};
use bevy_ecs::system::ScheduleSystem;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

use super::flecs_memory;
use crate::components::DELTA_TIME;
use crate::{Checksum, THREADS, Trial};

/// Sizes rayon's global pool. The caller is one of its threads, so no frame pays for a hand-over.
pub fn start_rayon() {
    static START: Once = Once::new();
    START.call_once(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS).use_current_thread();
        pool.build_global().expect("nothing has used rayon yet");
    });
}

/// Starts the pool of bevy's parallel loops. The caller helps the pool as well, but with a smaller
/// pool bevy would not split work at all.
pub fn start_bevy_pool() {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
}

/// An empty bevy schedule, which runs its systems side by side if `parallel` is set.
pub fn bevy_schedule(parallel: bool) -> Schedule {
    let mut schedule = Schedule::default();
    if parallel {
        start_bevy_pool();
        schedule.set_executor(MultiThreadedExecutor::new());
    } else {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    schedule
}

/// Puts bevy systems in the order given. There must be one.
pub fn bevy_chain(
    systems: Vec<ScheduleConfigs<ScheduleSystem>>,
) -> ScheduleConfigs<ScheduleSystem> {
    let chained = systems.into_iter().reduce(|earlier, next| (earlier, next).chain());
    chained.expect("there is a system")
}

/// A warm trial whose run is one frame of a bevy world.
pub fn bevy_frames(
    world: bevy_ecs::world::World,
    schedule: Schedule,
    checksum: impl Fn(&mut bevy_ecs::world::World) -> Checksum + 'static,
) -> Trial {
    Trial::warm(
        (world, schedule),
        |(world, schedule)| {
            schedule.run(world);
            // Each removal leaves a message, and only this end-of-frame call lets them go.
            world.clear_trackers();
        },
        move |(world, _)| checksum(world),
    )
}

/// An empty flecs world on this many threads, whose memory is counted.
pub fn flecs_world(threads: usize) -> flecs_ecs::core::World {
    flecs_memory::install();
    let world = flecs_ecs::core::World::new();
    if threads > 1 {
        world.set_threads(threads as i32);
    }
    world
}

/// A warm trial whose run is one frame of a flecs world.
pub fn flecs_frames(
    world: flecs_ecs::core::World,
    checksum: impl Fn(&mut flecs_ecs::core::World) -> Checksum + 'static,
) -> Trial {
    Trial::warm(world, |world| assert!(world.progress_time(DELTA_TIME)), checksum)
}
