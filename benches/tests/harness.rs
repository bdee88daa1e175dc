//! Every contender computes what its rows ask for, and the harness notices when one does not.

use std::process::{Command, Output};
use std::time::Duration;

use dotwork_benches::{
    Catalog, Checksum, Contender, Role, Row, Trial, Workload, catalog, check, compare, heap, inputs,
};

fn small(row: Row) -> Workload {
    catalog().workloads.iter().find(|workload| workload.row() == row).unwrap().small()
}

#[test]
fn every_contender_gets_the_right_results() {
    let Catalog { workloads, contenders } = catalog();
    for workload in workloads {
        check(&workload.small(), &contenders).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn a_round_trip_that_does_nothing_is_caught() {
    let idle = |_| Trial::round_trip((), |()| {}, |()| {}, |()| Checksum::default());
    let contenders = [Contender::new("idle", Role::Rival, &[(Row::ADD_REMOVE, idle)])];
    let error = check(&small(Row::ADD_REMOVE), &contenders).unwrap_err().to_string();
    assert!(error.contains("`idle` has the wrong result in `add_remove` after 3 steps"), "{error}");
}

#[test]
fn the_tolerance_does_not_hide_one_cube_that_stands_still() {
    let all_but_one = |size| {
        Trial::warm(
            inputs::cubes(size),
            |cubes| cubes[1..].iter_mut().for_each(|(pose, spin)| pose.turn(*spin)),
            |cubes| Checksum::with(cubes.iter().map(|(pose, _)| pose), Checksum::add_pose),
        )
    };
    let contenders = [Contender::new("lazy", Role::Rival, &[(Row::ROTATE_1M, all_but_one)])];
    assert!(check(&small(Row::ROTATE_1M), &contenders).is_err());
}

#[test]
fn a_fresh_trial_starts_every_run_from_a_new_state() {
    let mut trial =
        Trial::fresh(|| true, |new| assert!(std::mem::take(new)), |_| Checksum::default());
    trial.time(3);
}

#[test]
fn the_heap_count_leaves_out_what_was_freed() {
    let (_kept, bytes) = heap::held_by(|| {
        let mut kept: Vec<u8> = std::hint::black_box(vec![0; 5_000])[..100].to_vec();
        kept.reserve_exact(900);
        kept
    });
    assert_eq!(bytes, 1_000);
}

/// Stands in for an engine that holds `BYTES` for each entity of `memory_1m`.
fn holding<const BYTES: usize>(size: usize) -> Trial {
    Trial::at_rest(vec![0u8; BYTES * size], move |_| {
        Checksum::with(&inputs::fours(size), |sum, (a, b, c, d)| sum.add_four((a, b, c, d)))
    })
}

#[test]
fn the_ratio_is_the_best_counted_rival_over_ours() {
    let contenders = [
        Contender::new("large", Role::Rival, &[(Row::MEMORY_1M, holding::<900>)]),
        Contender::new("ours", Role::Ours, &[(Row::MEMORY_1M, holding::<100>)]),
        Contender::new("small", Role::Rival, &[(Row::MEMORY_1M, holding::<300>)]),
        Contender::new("limit", Role::Informational, &[(Row::MEMORY_1M, holding::<50>)]),
    ];
    let comparison = compare(&small(Row::MEMORY_1M), &contenders, Duration::ZERO).unwrap();
    assert_eq!(comparison.theirs().unwrap().contender.name, "small");
    assert!((comparison.ratio().unwrap() - 3.0).abs() < 0.01, "{comparison:?}");
}

fn run_compare(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_compare")).args(arguments).output().unwrap()
}

#[test]
fn json_has_a_line_for_each_row_and_null_for_a_side_that_did_not_run() {
    let output =
        run_compare(&["--json", "--seconds=0", "--only=boxed-traits", "iter_10k", "behaviours"]);
    assert!(output.status.success());
    let text = String::from_utf8(output.stdout).unwrap();
    let rows: Vec<serde_json::Value> = text.lines().map(|line| line.parse().unwrap()).collect();
    let [iter_10k, behaviours] = &rows[..] else { panic!("expected two rows: {text}") };
    assert_eq!(iter_10k["row"], "iter_10k");
    assert!(iter_10k["rival"].is_null());
    assert_eq!(behaviours["rival"], "boxed-traits");
    assert!(behaviours["theirs"].is_f64() && behaviours["ratio"].is_null());
}

#[test]
fn an_unknown_row_is_refused_with_the_known_ones() {
    let output = run_compare(&["iter_10"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("iter_10k"));
}
