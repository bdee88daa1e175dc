//! Random streams.

use std::collections::BTreeSet;

use dotwork_ecs::*;
use dotwork_storage::Encoded;

use crate::support::*;

#[test]
fn a_systems_stream_follows_from_the_seed_and_its_name_alone() {
    let draws = |seed: u64, names: &[&str]| {
        let (mut world, log) = (World::new(), Log::default());
        for &name in names {
            let log = log.clone();
            world.add_system((move |random: &mut Random| log.note(random.u64())).named(name));
        }
        frame(&mut world);
        world.set_seed(seed);
        log.take();
        frame(&mut world);
        log.take()
    };
    assert_eq!(draws(1, &["a", "b"]), format!("{} {}", draws(1, &["a"]), draws(1, &["b"])));
    assert_ne!(draws(1, &["a"]), draws(1, &["b"]));
    assert_ne!(draws(1, &["a"]), draws(2, &["a"]));
}

/// Saves and replays depend on these numbers.
#[test]
fn the_numbers_of_a_seed_never_change() {
    let firsts = [Random::new(0), Random::from_text("forest"), Random::new(1).split(2)];
    assert_eq!(firsts.map(|mut random| random.u32()), [3106977353, 3545151416, 3094961480]);
}

#[test]
fn forks_and_splits_are_streams_of_their_own() {
    let mut parent = Random::new(5);
    let mut streams: Vec<Random> = (0..100).map(|key| parent.split(key)).collect();
    assert_eq!(parent, Random::new(5));
    streams.extend((0..100).map(|_| parent.fork()));
    assert_eq!(streams.iter_mut().map(Random::u64).collect::<BTreeSet<u64>>().len(), 200);
}

#[test]
fn draws_stay_in_range_and_are_even() {
    let (mut random, mut counts) = (Random::new(9), [0; 3]);
    for _ in 0..9000 {
        // Taking a remainder would make the first third twice as likely.
        counts[(random.below(3 << 30) >> 30) as usize] += 1;
        assert_eq!(random.range(1.0..1.0_f32.next_up()), 1.0);
        assert!((-2.0..3.0).contains(&random.range(-2.0..3.0)));
        assert!(random.chance(1.0) && !random.chance(0.0));
    }
    assert!(counts.iter().all(|count| (2800..3200).contains(count)), "{counts:?}");
    assert_panics("no number below 0", || random.below(0));
}

#[test]
fn a_stream_goes_on_from_where_it_was_saved() {
    let mut random = Random::new(3);
    (0..1000).for_each(|_| _ = random.below(7));
    let mut loaded: Random = Encoded::of(&random).decoder().read().unwrap();
    assert_eq!(loaded.u64(), random.u64());
}
