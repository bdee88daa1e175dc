//! Paths of source files, spelled one way on every platform so that they can be compared.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The path of a file in a [`Files`](crate::Files): forward slashes, no `.`, and `..` only at the
/// start. It is tidied as text, without looking at the disk.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FilePath(Arc<str>);

impl FilePath {
    /// Tidies `path`, which may use either kind of slash.
    pub fn new(path: &str) -> Self {
        let path = path.replace('\\', "/");
        let (root, rest) = split_root(path.strip_prefix("//?/").unwrap_or(&path));
        let mut segments: Vec<&str> = Vec::new();
        for segment in rest.split('/') {
            match segment {
                "" | "." => {}
                ".." if segments.last().is_some_and(|&last| last != "..") => drop(segments.pop()),
                ".." if !root.is_empty() => {}
                _ => segments.push(segment),
            }
        }
        Self(format!("{root}{}", segments.join("/")).into())
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The last segment.
    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// What follows the last dot of the file name, in lower case; empty if there is no dot.
    pub fn extension(&self) -> String {
        self.file_name().rsplit_once('.').map(|(_, end)| end.to_lowercase()).unwrap_or_default()
    }

    /// The directory that holds this file.
    #[must_use]
    pub fn directory(&self) -> Self {
        self.join("..")
    }

    /// The path of `relative`, taken from this directory.
    #[must_use]
    pub fn join(&self, relative: &str) -> Self {
        let relative = Self::new(relative);
        if relative.is_absolute() || self.0.is_empty() {
            return relative;
        }
        Self::new(&format!("{}/{relative}", self.0.trim_end_matches('/')))
    }

    /// The path that `relative` stands for when it is written in this file.
    #[must_use]
    pub fn sibling(&self, relative: &str) -> Self {
        self.directory().join(relative)
    }

    /// Whether the path starts at a root or a drive.
    pub fn is_absolute(&self) -> bool {
        !split_root(&self.0).0.is_empty()
    }

    /// How to write this path in `file`: the inverse of [`sibling`](Self::sibling). There is no
    /// answer if it would depend on the working directory.
    pub fn relative_to(&self, file: &FilePath) -> Option<String> {
        let directory = file.directory();
        let ((root, target), (base_root, base)) = (split_root(&self.0), split_root(&directory.0));
        if root != base_root {
            return self.is_absolute().then(|| self.to_string());
        }
        let target: Vec<&str> = target.split('/').collect();
        let base: Vec<&str> = base.split_terminator('/').collect();
        let shared = target.iter().zip(&base).take_while(|(a, b)| a == b).count();
        let mut segments = vec![".."; base.len() - shared];
        segments.extend(&target[shared..]);
        (!base[shared..].contains(&"..")).then(|| segments.join("/"))
    }
}

fn split_root(path: &str) -> (&str, &str) {
    path.split_at(match path.as_bytes() {
        [b'/', b'/', ..] if cfg!(windows) => 2,
        [b'/', ..] => 1,
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => 3,
        _ => 0,
    })
}

impl fmt::Display for FilePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl AsRef<Path> for FilePath {
    fn as_ref(&self) -> &Path {
        Path::new(if self.0.is_empty() { "." } else { self.as_str() })
    }
}

macro_rules! from_std_paths {
    ($($source:ty),*) => {$(
        impl From<$source> for FilePath {
            fn from(path: $source) -> Self {
                Self::new(&AsRef::<Path>::as_ref(&path).to_string_lossy())
            }
        }
    )*};
}
from_std_paths!(&str, String, &String, &Path, PathBuf, &PathBuf);

impl From<&FilePath> for FilePath {
    fn from(path: &FilePath) -> Self {
        path.clone()
    }
}
