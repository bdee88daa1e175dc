//! Every timed row under criterion, as `ROW/CONTENDER`.

use criterion::{Criterion, SamplingMode, Throughput};
use dotwork_benches::{Catalog, Trial, catalog, check, heap};

fn main() {
    heap::keep_freed_pages();
    let mut criterion = Criterion::default().configure_from_args();
    let Catalog { workloads, contenders } = catalog();
    for workload in workloads.iter().filter(|workload| workload.unit.is_time()) {
        let mut group = criterion.benchmark_group(workload.name);
        group
            .sampling_mode(SamplingMode::Flat)
            .throughput(Throughput::Elements(workload.size as u64));
        for contender in &contenders {
            let Some(set_up) = contender.set_up(workload.row()) else { continue };
            // Made on first use, so that what the filter leaves out costs nothing.
            let mut trial: Option<Trial> = None;
            group.bench_function(contender.name, |bencher| {
                let trial = trial.get_or_insert_with(|| {
                    check(&workload.small(), std::slice::from_ref(contender))
                        .unwrap_or_else(|error| panic!("{error}"));
                    set_up(workload.size)
                });
                bencher.iter_custom(|runs| trial.time(runs));
            });
        }
        group.finish();
    }
    criterion.final_summary();
}
