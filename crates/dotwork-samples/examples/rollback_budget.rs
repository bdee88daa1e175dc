//! Finds how many units `skirmish` can roll back 8 frames within 16 ms on this machine.
//!
//! ```text
//! cargo run --release -p dotwork-samples --example rollback_budget [WORKERS [UNITS...]]
//! ```
//!
//! A rollback is what a session does after a wrong prediction: it restores a snapshot, replays 8
//! frames with a snapshot after each, and takes a checksum. With no `UNITS`, it searches for the limit.

#![allow(clippy::print_stdout, reason = "it is a program")]

use std::time::{Duration, Instant};

use dotwork::prelude::*;
use dotwork::scene::SnapshotRing;

const DELTA: f32 = 1.0 / 60.0;
const BUDGET: Duration = Duration::from_millis(16);
const FRAMES_BACK: u64 = 8;
/// By then the armies have met, whatever their size.
const FRAMES_BEFORE: usize = 300;
const ROLLBACKS: usize = 21;

/// The median time of a rollback in the thick of a battle that began with `units` units.
fn rollback_time(units: usize, workers: usize) -> Result<Duration, BoxError> {
    let (game, mut options) = (dotwork_samples::game(), OpenOptions::default());
    (options.count, options.scheduler) = (Some(units), Scheduler::with_workers(workers));
    let world = &mut game.open("skirmish", &options)?.into_world();
    let mut ring = SnapshotRing::new(FRAMES_BACK as usize + 1);
    for frame in 1..=FRAMES_BEFORE {
        world.update(DELTA)?;
        if frame + FRAMES_BACK as usize >= FRAMES_BEFORE {
            ring.record(world)?;
        }
    }

    let (mut times, mut simulating) = (Vec::new(), Duration::ZERO);
    for _ in 0..ROLLBACKS {
        let (present, expected) = (world.time().frame(), world.checksum()?);
        let start = Instant::now();
        ring.roll_back(world, present - FRAMES_BACK)?;
        for _ in 0..FRAMES_BACK {
            let frame_start = Instant::now();
            world.replay(DELTA)?;
            simulating += frame_start.elapsed();
            ring.record(world)?;
        }
        let replayed = world.checksum()?;
        times.push(start.elapsed());
        if replayed != expected {
            return Err(format!("frame {present} differs when it is replayed").into());
        }
        world.update(DELTA)?;
        ring.record(world)?;
    }

    times.sort_unstable();
    let (median, worst) = (times[ROLLBACKS / 2], times[ROLLBACKS - 1]);
    let share = 100.0 * simulating.div_duration_f64(times.iter().sum());
    let alive = game.report(world).get("alive").unwrap_or(0.0);
    println!(
        "{units:>7} units ({alive} alive): {median:.2?} median, {worst:.2?} at most, {share:.0}% in systems"
    );
    Ok(median)
}

/// The most units that fit the budget, to within a twentieth.
fn most_units(workers: usize) -> Result<usize, BoxError> {
    let (mut fits, mut too_many) = (0, 1000);
    while rollback_time(too_many, workers)? <= BUDGET {
        (fits, too_many) = (too_many, too_many * 2);
    }
    while too_many - fits > (fits / 20).max(10) {
        let middle = fits.midpoint(too_many);
        match rollback_time(middle, workers)? <= BUDGET {
            true => fits = middle,
            false => too_many = middle,
        }
    }
    Ok(fits)
}

fn main() -> Result<(), BoxError> {
    let numbers: Vec<usize> =
        std::env::args().skip(1).map(|it| it.parse()).collect::<Result<_, _>>()?;
    let workers =
        numbers.first().copied().unwrap_or(std::thread::available_parallelism()?.get() - 1);
    if numbers.len() > 1 {
        return numbers[1..].iter().try_for_each(|&units| rollback_time(units, workers).map(drop));
    }
    let (units, threads) = (most_units(workers)?, workers + 1);
    println!(
        "{units} units roll back {FRAMES_BACK} frames within {BUDGET:?} on {threads} thread(s)"
    );
    Ok(())
}
