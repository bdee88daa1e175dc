//! A host that owns the loop, the clock and the threads. Dotwork starts no thread here: its jobs run
//! on the host's rayon pool, beside the host's own work.

#![allow(clippy::print_stdout, reason = "an example reports its result")]

mod fountain;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dotwork::ecs::BoxError;
use dotwork::jobs::{Executor, ExecutorTask};
use dotwork::prelude::*;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const SEED: u64 = 7;

struct Rayon {
    pool: Arc<ThreadPool>,
    /// How often Dotwork has asked for a thread.
    requests: Arc<AtomicUsize>,
}

impl Executor for Rayon {
    fn workers(&self) -> usize {
        self.pool.current_num_threads()
    }

    fn execute(&self, task: ExecutorTask) {
        self.requests.fetch_add(1, Relaxed);
        self.pool.spawn(|| task.run());
    }
}

/// Stands in for a renderer: it reads whole columns, on the same pool.
fn highest_drop(world: &mut World, pool: &ThreadPool) -> f32 {
    let mut highest = 0.0_f32;
    world.query::<&LocalTransform>().for_each_slice(|drops: &[LocalTransform]| {
        let heights = drops.par_iter().map(|drop| drop.position.y);
        highest = highest.max(pool.install(|| heights.reduce(|| 0.0, f32::max)));
    });
    highest
}

fn main() -> Result<(), BoxError> {
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(3).build()?);
    let requests = Arc::new(AtomicUsize::new(0));
    let executor = Rayon { pool: pool.clone(), requests: requests.clone() };
    let mut world = fountain::world(Scheduler::with_executor(executor), SEED);

    // A display's uneven frame times. A real host reads its clock, and simulates whole steps.
    let frame_times = [0.016, 0.017, 0.12, 0.033].into_iter().cycle().take(32);
    let (mut owed, mut highest) = (0.0, 0.0_f32);
    for seconds in frame_times {
        owed += seconds;
        while owed >= fountain::STEP {
            owed -= fountain::STEP;
            world.update(fountain::STEP)?;
        }
        highest = highest.max(highest_drop(&mut world, &pool));
    }

    let steps = world.time().frame();
    assert!(requests.load(Relaxed) > 0, "the pool was never asked for a thread");
    assert_eq!(world.hash(), fountain::single_threaded_hash(SEED, steps)?);
    println!("{steps} steps, up to {highest:.2} m, hash {:016x}", world.hash());
    Ok(())
}

#[test]
fn a_rayon_pool_gives_the_single_threaded_result() -> Result<(), BoxError> {
    main()
}
