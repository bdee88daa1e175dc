//! What defines a row: how large it is, whom it is measured against and what it must reach.

use std::time::Duration;

use crate::{Checksum, Contender, Role};

/// How many threads work on a parallel row.
pub const THREADS: usize = 2;

/// What a row's figures count. Lower is always better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Nanoseconds of one run, divided by the row's size.
    NanosPerEntity,
    /// The same, where the size is a number of systems.
    NanosPerSystem,
    /// Microseconds of one run.
    MicrosPerRun,
    /// Heap bytes, divided by the row's size.
    BytesPerEntity,
    /// Millions of heap bytes.
    Megabytes,
}

impl Unit {
    /// How reports write it.
    pub fn label(self) -> &'static str {
        match self {
            Self::NanosPerEntity => "ns/entity",
            Self::NanosPerSystem => "ns/system",
            Self::MicrosPerRun => "µs/run",
            Self::BytesPerEntity => "bytes/entity",
            Self::Megabytes => "MB",
        }
    }

    /// Whether it measures time and not memory.
    pub fn is_time(self) -> bool {
        !matches!(self, Self::BytesPerEntity | Self::Megabytes)
    }

    /// Converts the nanoseconds of one run, or the bytes held, to this unit.
    pub(crate) fn convert(self, raw: f64, size: usize) -> f64 {
        match self {
            Self::NanosPerEntity | Self::NanosPerSystem | Self::BytesPerEntity => raw / size as f64,
            Self::MicrosPerRun => raw / 1e3,
            Self::Megabytes => raw / 1e6,
        }
    }
}

/// Whose figures count in a row's ratio. The best of them is used.
#[derive(Clone, Copy, Debug)]
pub enum Opponents {
    /// Every rival.
    Rivals,
    /// Every rival but the named one, which is still shown.
    RivalsExcept(&'static str),
    /// The named contender alone.
    Only(&'static str),
}

impl Opponents {
    /// Whether `contender` is one of them.
    pub fn include(self, contender: &Contender) -> bool {
        match self {
            Self::Rivals => contender.role == Role::Rival,
            Self::RivalsExcept(name) => contender.role == Role::Rival && contender.name != name,
            Self::Only(name) => contender.name == name,
        }
    }
}

/// A row's identity, which is its name. The constants are the rows of single operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row(pub &'static str);

/// The definition of a row.
///
/// A *warm* row runs again and again on one world. A *fresh* row gets a new world for each run,
/// made outside the timing from memory that the process has touched before (see
/// [`keep_freed_pages`](crate::heap::keep_freed_pages)). A fresh world may know its component
/// types, but has no room reserved.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// Its name in reports and on the command line.
    pub name: &'static str,
    /// The number of entities, unless the row says otherwise.
    pub size: usize,
    /// What its figures count.
    pub unit: Unit,
    /// How many threads may work on it.
    pub threads: usize,
    /// Whose figures count.
    pub opponents: Opponents,
    /// The ratio, theirs over ours, that Dotwork aims to reach.
    pub target: f64,
    /// The size at which tests check it.
    small_size: usize,
    /// The right result for a size and a number of steps.
    pub(crate) expected: fn(usize, usize) -> Checksum,
}

impl Workload {
    /// A row on one thread, against every rival, that aims for a tie.
    ///
    /// `expected` takes a size and a number of steps, and works out the result without any engine.
    pub fn new(
        name: &'static str,
        size: usize,
        unit: Unit,
        expected: fn(usize, usize) -> Checksum,
    ) -> Self {
        let opponents = Opponents::Rivals;
        Self { name, size, unit, threads: 1, opponents, target: 1.0, small_size: 1_300, expected }
    }

    /// Sets how many threads may work on it.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Sets whose figures count.
    pub fn against(self, opponents: Opponents) -> Self {
        Self { opponents, ..self }
    }

    /// Sets the ratio that Dotwork aims to reach.
    pub fn target(self, target: f64) -> Self {
        Self { target, ..self }
    }

    /// Sets the size at which tests check it, in place of 1,300.
    pub fn small_size(self, small_size: usize) -> Self {
        Self { small_size, ..self }
    }

    /// The identity by which contenders know it.
    pub fn row(&self) -> Row {
        Row(self.name)
    }

    /// The same work at a size that a debug build gets through at once.
    pub fn small(self) -> Self {
        Self { size: self.size.min(self.small_size), ..self }
    }

    /// How long to wait before a sample, so that the last engine's workers stop spinning and park.
    pub(crate) fn settling_time(&self) -> Duration {
        if self.threads > 1 { Duration::from_millis(2) } else { Duration::ZERO }
    }
}
