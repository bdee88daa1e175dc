//! Property tests: random operations on a store and on a naive model of it.

mod kinds;
mod naive;
mod steps;

use std::sync::Arc;

use dotwork_storage::{ChunkId, Entity, SPAN_ROWS, Store, StoreSnapshot, Tick};

use crate::ledger::alive;
use crate::random::{Random, for_seeds};
use naive::ModelWorld;
use steps::{StoreAndModel, take_step};

fn new_pairs() -> [StoreAndModel; 2] {
    [StoreAndModel::new(0), StoreAndModel::new(9)]
}

#[test]
fn random_operations_match_a_naive_model() {
    for_seeds(6, |seed| {
        let mut pairs = new_pairs();
        for step in 0..150 {
            take_step(&mut pairs, seed << 32 | step);
            let tokens: usize = pairs.iter_mut().map(StoreAndModel::compare).sum();
            assert_eq!(alive(), tokens, "after step {step}");
        }
        pairs.iter().for_each(|pair| pair.model.compare_dead(&pair.store));
        drop(pairs);
        assert_eq!(alive(), 0);
    });
}

/// What a store's future depends on, apart from the values that the model checks.
#[derive(Debug, PartialEq)]
struct Outline {
    chunks: Vec<Vec<Entity>>,
    vacant: Vec<Entity>,
    /// What a change filter sees of each span of each column, and an order filter of each span.
    stamps: Vec<(Arc<str>, u64)>,
}

impl Outline {
    /// `age` turns a stamp into something that two runs can agree on.
    fn of(store: &Store, age: impl Fn(Tick) -> u64) -> Self {
        let (chunks, mut stamps) = (store.chunks_in_order(), Vec::new());
        for &id in &chunks {
            let chunk = store.chunk(id);
            for &component in store.archetype(chunk.archetype()).types() {
                for (index, span) in store.spans(id, component).enumerate() {
                    let written = span.changed().max(chunk.order_stamps(index).entered);
                    stamps.push((store.info(component).name().clone(), age(written)));
                }
            }
            let spans = 0..chunk.rows().div_ceil(SPAN_ROWS);
            stamps.extend(
                spans.map(|span| ("order".into(), age(chunk.order_stamps(span).reordered))),
            );
        }
        let entities = |chunk: ChunkId| store.chunk(chunk).entities().to_vec();
        Self {
            chunks: chunks.into_iter().map(entities).collect(),
            vacant: store.vacant_slots(),
            stamps,
        }
    }
}

struct ModelSnapshot([(StoreSnapshot, ModelWorld); 2]);

impl ModelSnapshot {
    fn of(pairs: &mut [StoreAndModel; 2]) -> Self {
        Self(pairs.each_mut().map(|pair| (pair.store.snapshot().unwrap(), pair.model.clone())))
    }

    fn restore(&self, pairs: &mut [StoreAndModel; 2]) {
        for (pair, (snapshot, model)) in pairs.iter_mut().zip(&self.0) {
            pair.store.restore(snapshot).unwrap();
            pair.model = model.clone();
            pair.compare();
        }
    }
}

fn step_and_compare(pairs: &mut [StoreAndModel; 2], seed: u64) {
    take_step(pairs, seed);
    pairs.iter_mut().for_each(|pair| _ = pair.compare());
}

#[test]
fn any_snapshot_can_be_restored_from_any_timeline() {
    let outlines = |pairs: &[StoreAndModel; 2]| {
        pairs.each_ref().map(|it| Outline::of(&it.store, Tick::to_bits))
    };
    for_seeds(4, |seed| {
        let (mut pairs, mut random, mut moments) = (new_pairs(), Random::new(seed), Vec::new());
        for step in 0..120 {
            step_and_compare(&mut pairs, !seed << 32 | step);
            if random.one_in(3) {
                moments.push((ModelSnapshot::of(&mut pairs), outlines(&pairs)));
            }
            if moments.len() > 5 {
                moments.remove(random.below(moments.len()));
            }
            if random.one_in(4) && !moments.is_empty() {
                let (moment, then) = random.pick(&moments);
                moment.restore(&mut pairs);
                assert_eq!(&outlines(&pairs), then, "after step {step}");
            }
        }
        drop((pairs, moments));
        assert_eq!(alive(), 0);
    });
}

#[test]
fn a_run_with_detours_and_restores_equals_a_straight_one() {
    /// The hash and outline after each step, with stamps as the number of the step that made them.
    fn run(seed: u64, with_detours: bool) -> Vec<(u64, Outline)> {
        let (mut pairs, mut random) = (new_pairs(), Random::new(seed));
        let (mut starts, mut seen, mut last) = (Vec::new(), Vec::new(), None);
        for step in 0..60 {
            if with_detours && random.one_in(3) {
                let moment = last.insert(ModelSnapshot::of(&mut pairs));
                (0..random.below(5)).for_each(|_| take_step(&mut pairs, random.number().into()));
                moment.restore(&mut pairs);
            }
            starts.push(pairs[0].store.advance());
            step_and_compare(&mut pairs, (seed + 1000) << 32 | step);
            let age = |stamp: Tick| starts.partition_point(|&start| start <= stamp) as u64;
            seen.push((pairs[0].store.hash(), Outline::of(&pairs[0].store, age)));
        }
        seen
    }
    for_seeds(3, |seed| {
        for (step, (straight, winding)) in run(seed, false).iter().zip(&run(seed, true)).enumerate()
        {
            assert_eq!(straight, winding, "after step {step}");
        }
        assert_eq!(alive(), 0);
    });
}
