//! The rows that have a file each: the workload, the expected result and every engine's side.

mod changed_rare;
mod iter_for;

use crate::Catalog;

/// Adds the rows, in the order of reports.
pub fn define(catalog: &mut Catalog) {
    iter_for::define(catalog);
    changed_rare::define(catalog);
}
