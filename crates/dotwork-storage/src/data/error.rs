//! The error of encoded data that does not fit its shape.

use std::fmt;

/// Why bytes or a [`Value`](crate::Value) do not fit a type, and in which field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataError(Box<DataErrorDetails>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct DataErrorDetails {
    path: String,
    cause: String,
}

impl DataError {
    /// An error with this cause and no field yet.
    #[cold]
    pub fn new(cause: impl Into<String>) -> Self {
        Self(Box::new(DataErrorDetails { path: String::new(), cause: cause.into() }))
    }

    /// The same error, seen from the value that has `field`.
    #[cold]
    #[must_use]
    pub fn in_field(mut self, field: impl fmt::Display) -> Self {
        let dot = if self.0.path.is_empty() { "" } else { "." };
        self.0.path = format!("{field}{dot}{}", self.0.path);
        self
    }

    /// The dotted path to the field at fault; empty for the value as a whole.
    pub fn path(&self) -> &str {
        &self.0.path
    }
}

impl fmt::Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.path.is_empty() {
            write!(f, "field `{}`: ", self.0.path)?;
        }
        f.write_str(&self.0.cause)
    }
}

impl std::error::Error for DataError {}
