//! What every model format does with the name and the first bytes of its file.

use dotwork_authoring::{FilePath, SourceError, SourceErrorKind};

/// The file's name without its extension.
pub(super) fn stem(file: &FilePath) -> &str {
    file.file_name().rsplit_once('.').map_or(file.file_name(), |(stem, _)| stem)
}

/// Refuses what version control leaves in place of a file.
pub(super) fn check_is_fetched(bytes: &[u8]) -> Result<(), SourceError> {
    if bytes.starts_with(b"version https://git-lfs") {
        let cause = "this is a Git LFS pointer, not the file itself";
        return Err(
            SourceError::new(SourceErrorKind::Unsupported, cause).with_remedy("run `git lfs pull`")
        );
    }
    Ok(())
}
