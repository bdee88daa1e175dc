//! Checks the contenders of a row, then measures them in turns.
//!
//! A shared machine's speed drifts by more than the differences being measured. Short samples taken
//! in turns spread the drift over everyone, and the median drops what was interrupted.

use std::error::Error;
use std::fmt;
use std::time::{Duration, Instant};

use crate::{Checksum, Contender, Role, Trial, Workload, heap};

/// How long a sample lasts, unless a single run takes longer.
const SAMPLE_TIME: Duration = Duration::from_millis(2);
/// A run this long outlasts any cache or parked worker, so it needs no warming up.
const LONG_RUN: Duration = Duration::from_millis(25);
/// The fewest samples of each contender, however slow the row is.
const MIN_ROUNDS: usize = 7;
/// After which steps results are checked: one in the middle of a round trip and one at its end.
const CHECKED_STEPS: [usize; 2] = [3, 4];

/// A contender computed something other than what its row asks for.
#[derive(Debug)]
pub struct WrongResult {
    row: &'static str,
    contender: &'static str,
    steps: usize,
    expected: Checksum,
    found: Checksum,
}

impl fmt::Display for WrongResult {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { row, contender, steps, expected, found } = self;
        write!(out, "`{contender}` has the wrong result in `{row}` after {steps} steps: ")?;
        write!(out, "expected {expected:?}, found {found:?}")
    }
}

impl Error for WrongResult {}

/// One contender's result in a row's unit.
#[derive(Clone, Copy, Debug)]
pub struct Figure<'a> {
    /// Whose it is.
    pub contender: &'a Contender,
    /// The median time, or the memory held.
    pub value: f64,
}

/// The results of a row.
#[derive(Debug)]
pub struct Comparison<'a> {
    /// The row.
    pub workload: Workload,
    /// A figure for each contender that can do the row, best first.
    pub figures: Vec<Figure<'a>>,
}

impl<'a> Comparison<'a> {
    /// Dotwork's figure.
    pub fn ours(&self) -> Option<Figure<'a>> {
        self.figures.iter().copied().find(|figure| figure.contender.role == Role::Ours)
    }

    /// The best figure among the opponents that count.
    pub fn theirs(&self) -> Option<Figure<'a>> {
        self.figures
            .iter()
            .copied()
            .find(|figure| self.workload.opponents.include(figure.contender))
    }

    /// Theirs over ours, so higher is better.
    pub fn ratio(&self) -> Option<f64> {
        Some(self.theirs()?.value / self.ours()?.value)
    }
}

/// Checks every contender that can do the row, and times nothing.
pub fn check(workload: &Workload, contenders: &[Contender]) -> Result<(), WrongResult> {
    checked_entrants(workload, contenders).map(drop)
}

/// Checks every contender that can do the row, then samples them for about `duration` in all.
pub fn compare<'a>(
    workload: &Workload,
    contenders: &'a [Contender],
    duration: Duration,
) -> Result<Comparison<'a>, WrongResult> {
    let mut entrants = checked_entrants(workload, contenders)?;
    let raw = if workload.unit.is_time() {
        median_nanos(&mut entrants, workload.settling_time(), duration)
    } else {
        entrants.iter().map(|entrant| entrant.bytes as f64).collect()
    };
    let figure = |(entrant, raw): (Entrant<'a>, f64)| Figure {
        contender: entrant.contender,
        value: workload.unit.convert(raw, workload.size),
    };
    let mut figures: Vec<Figure<'a>> = entrants.into_iter().zip(raw).map(figure).collect();
    figures.sort_by(|a, b| a.value.total_cmp(&b.value));
    Ok(Comparison { workload: *workload, figures })
}

struct Entrant<'a> {
    contender: &'a Contender,
    trial: Trial,
    /// The heap that the trial held once it was set up.
    bytes: isize,
}

fn checked_entrants<'a>(
    workload: &Workload,
    contenders: &'a [Contender],
) -> Result<Vec<Entrant<'a>>, WrongResult> {
    let expected = CHECKED_STEPS.map(|steps| (workload.expected)(workload.size, steps));
    let mut entrants = Vec::new();
    for contender in contenders {
        let Some(set_up) = contender.set_up(workload.row()) else { continue };
        let (mut trial, bytes) = heap::held_by(|| set_up(workload.size));
        let mut taken = 0;
        for (steps, expected) in CHECKED_STEPS.into_iter().zip(expected) {
            (taken..steps).for_each(|_| trial.step());
            taken = steps;
            let found = trial.checksum();
            if !found.agrees_with(&expected) {
                let (row, contender) = (workload.name, contender.name);
                return Err(WrongResult { row, contender, steps, expected, found });
            }
        }
        entrants.push(Entrant { contender, trial, bytes });
    }
    Ok(entrants)
}

/// Each entrant's median time for one run.
fn median_nanos(entrants: &mut [Entrant<'_>], settle: Duration, duration: Duration) -> Vec<f64> {
    if entrants.is_empty() {
        return Vec::new();
    }
    let plans: Vec<Plan> = entrants.iter_mut().map(|entrant| plan(&mut entrant.trial)).collect();
    let mut samples = vec![Vec::new(); entrants.len()];
    let start = Instant::now();
    let mut round = 0;
    while round < MIN_ROUNDS || start.elapsed() < duration {
        for ((entrant, plan), samples) in entrants.iter_mut().zip(&plans).zip(&mut samples) {
            std::thread::sleep(settle);
            // Takes the caches back from the last engine, and wakes this one's workers.
            entrant.trial.time(plan.warm_up_runs);
            samples.push(entrant.trial.time(plan.runs).as_nanos() as f64 / plan.runs as f64);
        }
        round += 1;
    }
    samples.into_iter().map(median).collect()
}

/// What one sample of a trial is made of.
struct Plan {
    warm_up_runs: u64,
    runs: u64,
}

/// Goes by the clock and not by the timed part, so that costly set-up does not stretch a sample.
fn plan(trial: &mut Trial) -> Plan {
    let start = Instant::now();
    let mut runs: u64 = 1;
    let mut shortest = trial.time(1);
    while start.elapsed() < SAMPLE_TIME || (runs == 1 && shortest >= LONG_RUN) {
        shortest = shortest.min(trial.time(1));
        runs += 1;
    }
    if shortest >= LONG_RUN {
        Plan { warm_up_runs: 0, runs: 1 }
    } else {
        Plan { warm_up_runs: runs.div_ceil(4), runs }
    }
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
