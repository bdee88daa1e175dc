//! A data table as a loader reads it from a file, before it is given a Rust type.

use crate::{Policy, SourceValue, Warnings};

/// A table as a [`SourceLoader`](crate::SourceLoader) reads it, before it is given a type.
///
/// ```
/// use dotwork_authoring::{Policy, TableSource, SourceValue};
///
/// let sword = TableSource::new("Weapon", SourceValue::table([("damage", 12)]), Policy::Strict);
/// assert!(sword.warnings.is_empty());
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableSource {
    /// What messages and losses call its type.
    pub type_name: String,
    /// Its fields.
    pub value: SourceValue,
    /// What becomes of fields that the Rust type lacks, and of values that do not fit.
    pub policy: Policy,
    /// What reading it passed over.
    pub warnings: Warnings,
}

impl TableSource {
    /// A table with no warnings.
    pub fn new(type_name: impl Into<String>, value: SourceValue, policy: Policy) -> Self {
        Self { type_name: type_name.into(), value, policy, warnings: Warnings::default() }
    }
}
