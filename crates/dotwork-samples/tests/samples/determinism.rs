use dotwork::prelude::*;
use dotwork::scene::SnapshotRing;

use crate::support::*;

const SAMPLES: [(&str, usize); 6] = [
    ("cubes", 1500),
    ("guards", 300),
    ("hexmap", 48),
    ("retarget", 6),
    ("boids", 400),
    ("skirmish", 400),
];

fn hash_after(name: &str, count: usize, frames: usize) -> u64 {
    let mut world = sample(name, Some(count), 0);
    run(&mut world, frames);
    world.hash()
}

#[test]
fn the_hash_is_the_same_for_any_workers_and_without_avx2() {
    for (name, count) in SAMPLES {
        let expected = hash_after(name, count, 30);
        assert_ne!(expected, hash_after(name, count, 29));
        for (workers, simd) in
            [(0, Simd::BASELINE), (1, Simd::detect()), (2, Simd::BASELINE), (8, Simd::detect())]
        {
            let mut world = sample(name, Some(count), workers);
            world.set_simd(simd);
            // This sends even small jobs to the workers.
            world.set_profiling(workers > 1);
            run(&mut world, 30);
            assert_eq!(world.hash(), expected, "{name} on {workers} workers");
            world.check_invariants().unwrap();
        }
    }
}

#[test]
fn rolling_back_eight_frames_and_replaying_changes_nothing() {
    for (name, count) in SAMPLES {
        let (mut world, mut ring) = (sample(name, Some(count), 1), SnapshotRing::new(10));
        for _ in 0..58 {
            run(&mut world, 1);
            ring.record(&mut world).unwrap();
        }
        ring.roll_back(&mut world, 50).unwrap();
        assert_eq!(world.hash(), hash_after(name, count, 50));
        run(&mut world, 50);
        assert_eq!(world.hash(), hash_after(name, count, 100), "{name}");
    }
}
