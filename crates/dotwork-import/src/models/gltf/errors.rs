//! The errors of a glTF file that breaks the rules of its format.

use dotwork_authoring::{SourceError, SourceErrorKind};
use gltf::json::Index;

/// The error of a file that breaks the format's rules.
pub(super) fn invalid(cause: impl Into<String>) -> SourceError {
    SourceError::new(SourceErrorKind::InvalidValue, cause).with_remedy("export the file again")
}

/// The element of `list` that `index` refers to. `what` is the list's name in the file.
pub(super) fn follow<'a, T>(
    list: &'a [T],
    index: Index<T>,
    what: &str,
) -> Result<&'a T, SourceError> {
    let missing = || invalid(format!("`{what}[{index}]` is used but is not in the file"));
    list.get(index.value()).ok_or_else(missing)
}

/// Says in which part of the file an error arose.
pub(super) fn within(place: std::fmt::Arguments, error: &SourceError) -> SourceError {
    let placed = SourceError::new(error.kind(), format!("in `{place}`, {}", error.cause()));
    placed.with_remedy(error.remedy().unwrap_or_default())
}
