//! A server that runs several matches in one process. The worlds share one scheduler's threads and
//! nothing else, so each ends as it would have alone.

#![allow(clippy::print_stdout, reason = "an example reports its result")]

mod fountain;

use std::collections::BTreeSet;

use dotwork::ecs::{BoxError, UpdateError};
use dotwork::prelude::*;

const FRAMES: u64 = 20;

struct Match {
    seed: u64,
    world: World,
    outcome: Result<(), UpdateError>,
}

fn main() -> Result<(), BoxError> {
    let scheduler = Scheduler::with_workers(3);
    let start = |seed: u64| Match {
        seed,
        world: fountain::world(scheduler.clone(), seed),
        outcome: Ok(()),
    };
    let mut matches: Vec<Match> = (1..=3).map(start).collect();

    for _ in 0..FRAMES {
        // Each world's frame is a job, and the jobs of its systems go to the same threads.
        scheduler.for_each_slice(&mut matches, 1, |_, batch| {
            for game in batch.iter_mut().filter(|game| game.outcome.is_ok()) {
                game.outcome = game.world.update(fountain::STEP);
            }
        });
    }

    let mut hashes = BTreeSet::new();
    for Match { seed, world, outcome } in matches {
        outcome?;
        assert_eq!(world.hash(), fountain::single_threaded_hash(seed, FRAMES)?);
        assert!(hashes.insert(world.hash()), "two seeds gave one world");
        println!("seed {seed}: hash {:016x}", world.hash());
    }
    Ok(())
}

#[test]
fn worlds_that_share_threads_end_as_they_would_alone() -> Result<(), BoxError> {
    main()
}
