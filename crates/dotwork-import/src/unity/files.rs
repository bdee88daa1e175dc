//! Reads the text of a Unity file, and takes its name apart.

use dotwork_authoring::{FilePath, LoadContext, SourceError, SourceErrorKind};

use super::container;

/// The text of a Unity asset, with every line ending in `\n`.
pub(super) fn read_text(file: &FilePath, context: &mut LoadContext) -> Result<String, SourceError> {
    let check = |bytes: &[u8]| container::check_format(bytes).map_err(|error| error.in_file(file));
    let text = match context.read_text(file) {
        Ok(text) => text,
        Err(error) => {
            // Binary scenes fail as bad UTF-8, which is true but no help.
            if error.kind() == SourceErrorKind::Syntax {
                check(&context.read(file)?)?;
            }
            return Err(error);
        }
    };
    check(text.as_bytes())?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

/// A file's name without its extension.
pub(super) fn stem(file: &FilePath) -> &str {
    file.file_name().rsplit_once('.').map_or(file.file_name(), |(stem, _)| stem)
}
