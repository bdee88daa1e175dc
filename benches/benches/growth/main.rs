//! Costs that must not grow faster than their work, as `growth/ROW/SIZE`.
//!
//! Each row runs at one size and at ten times that size. Its documentation says whether the two
//! times should be equal, because the size is of no concern to the work, or ten apart.

mod behaviours;
mod events;
mod hooks;
mod scenes;
mod storage;
mod systems;

use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{Bencher, BenchmarkGroup, BenchmarkId, Criterion, SamplingMode};

/// The group that every row joins.
pub struct Growth<'a>(BenchmarkGroup<'a, WallTime>);

impl Growth<'_> {
    /// Measures a row at `size` and at ten times `size`. `set_up` runs once for each, and only if
    /// the filter selects the row. `measure` is given what it made.
    pub fn row<S>(
        &mut self,
        name: &str,
        size: usize,
        set_up: impl Fn(usize) -> S,
        measure: impl Fn(&mut Bencher<'_>, &mut S),
    ) {
        for size in [size, 10 * size] {
            let mut state: Option<S> = None;
            self.0.bench_function(BenchmarkId::new(name, size), |bencher| {
                measure(bencher, state.get_or_insert_with(|| set_up(size)));
            });
        }
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
        .configure_from_args();
    let mut growth = Growth(criterion.benchmark_group("growth"));
    growth.0.sampling_mode(SamplingMode::Flat);
    hooks::rows(&mut growth);
    storage::rows(&mut growth);
    systems::rows(&mut growth);
    events::rows(&mut growth);
    behaviours::rows(&mut growth);
    scenes::rows(&mut growth);
    // Dropping the group finishes it.
    drop(growth);
    criterion.final_summary();
}
