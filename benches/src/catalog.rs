//! The list of all rows, and of the contenders that do them.

use crate::{Contender, Role, Row, SetUp, Workload, engines, operations, rows};

/// Every row and every contender in this build.
#[derive(Debug)]
pub struct Catalog {
    /// The rows at their full size, in the order of reports.
    pub workloads: Vec<Workload>,
    /// The contenders, each with the rows that it can do.
    pub contenders: Vec<Contender>,
}

/// Gathers the rows of `rows/`, and after them the single operations.
pub fn catalog() -> Catalog {
    let mut catalog = Catalog { workloads: Vec::new(), contenders: engines::contenders() };
    rows::define(&mut catalog);
    for workload in operations::workloads() {
        catalog.add(workload);
    }
    catalog
}

impl Catalog {
    /// Adds a row. The result takes each engine's side of it.
    pub fn add(&mut self, workload: Workload) -> Sides<'_> {
        let is_new = self.workloads.iter().all(|known| known.name != workload.name);
        assert!(is_new, "two rows are named `{}`", workload.name);
        self.workloads.push(workload);
        Sides { row: workload.row(), contenders: &mut self.contenders }
    }
}

/// Takes the engines' sides of one row.
#[derive(Debug)]
pub struct Sides<'a> {
    row: Row,
    contenders: &'a mut Vec<Contender>,
}

impl Sides<'_> {
    /// Dotwork's side.
    pub fn ours(&mut self, set_up: SetUp) -> &mut Self {
        self.side("dotwork", Role::Ours, set_up)
    }

    /// Another library's side. If it has two idioms that may be fastest, give each a name.
    pub fn rival(&mut self, name: &'static str, set_up: SetUp) -> &mut Self {
        self.side(name, Role::Rival, set_up)
    }

    /// A side with any role. A name has the same role in every row.
    pub fn side(&mut self, name: &'static str, role: Role, set_up: SetUp) -> &mut Self {
        match self.contenders.iter_mut().find(|contender| contender.name == name) {
            Some(contender) => {
                assert_eq!(contender.role, role, "`{name}` has another role in another row");
                contender.add(self.row, set_up);
            }
            None => self.contenders.push(Contender::new(name, role, &[(self.row, set_up)])),
        }
        self
    }
}
