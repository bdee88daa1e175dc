//! What the crates that read files share about paths and names. Not for direct use.

use std::borrow::Cow;
use std::fs;
use std::path::{self, Component, Path, PathBuf};

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// The file that a link at `path` points to, even if there is none yet.
pub fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// Where `path` leads on disk: an absolute path with every link followed. Its end need not exist.
pub fn real_path(path: &Path) -> PathBuf {
    let absolute = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolve = |start: &Path| {
        let (mut real, rest) = (start.canonicalize().ok()?, absolute.strip_prefix(start).ok()?);
        real.extend(rest);
        Some(real)
    };
    absolute.ancestors().find_map(resolve).unwrap_or_else(|| absolute.clone())
}

/// Whether `path` is `folder` or below it. Both have had their links followed.
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    let descends = |step: Component<'_>| matches!(step, Component::Normal(_));
    path.strip_prefix(folder).is_ok_and(|rest| rest.components().all(descends))
}

/// Whether a character can command a terminal, end a line, or reorder the text around it.
pub fn is_unprintable(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A user's text, with each [unprintable](is_unprintable) character written as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut shown = String::new();
    for letter in text.chars() {
        match is_unprintable(letter) {
            true => shown.extend(letter.escape_default()),
            false => shown.push(letter),
        }
    }
    shown.into()
}
