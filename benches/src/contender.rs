//! An engine, or one way of using it, and the rows it can do.

use crate::{Row, Trial};

/// Builds a trial for a row, given the row's [`size`](crate::Workload::size).
pub type SetUp = fn(usize) -> Trial;

/// The part that a contender plays in a row's ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Dotwork: the ratio's denominator. At most one contender has this role.
    Ours,
    /// Another ECS library.
    Rival,
    /// A plainer way to get the same result. It counts only in a row that names it.
    Baseline,
    /// Shown but never counted: the hardware's limit, or a second way to write the row in Dotwork.
    Informational,
}

/// An engine, or one way of using it.
#[derive(Clone, Debug)]
pub struct Contender {
    /// Its name in reports and on the command line.
    pub name: &'static str,
    /// Its part in the ratio.
    pub role: Role,
    rows: Vec<(Row, SetUp)>,
}

impl Contender {
    /// A contender that can do the given rows.
    pub fn new(name: &'static str, role: Role, rows: &[(Row, SetUp)]) -> Self {
        Self { name, role, rows: rows.to_vec() }
    }

    /// Teaches it one more row.
    pub(crate) fn add(&mut self, row: Row, set_up: SetUp) {
        assert!(self.set_up(row).is_none(), "`{}` has two sides in `{}`", self.name, row.0);
        self.rows.push((row, set_up));
    }

    /// How it does `row`, if it can.
    pub fn set_up(&self, row: Row) -> Option<SetUp> {
        self.rows.iter().find(|(known, _)| *known == row).map(|&(_, set_up)| set_up)
    }
}
