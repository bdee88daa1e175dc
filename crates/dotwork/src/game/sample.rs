//! Scenes that a program carries inside it.

use dotwork_authoring::{FilePath, MemoryFiles};

/// A scene that is part of the program, with the files that it needs.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    name: &'static str,
    description: &'static str,
    files: fn(Option<usize>) -> MemoryFiles,
}

impl Sample {
    /// `files` gives the scene as `NAME.scene.toml`, and what it refers to. Its argument is the size
    /// that the user asked for, if any.
    pub const fn new(
        name: &'static str,
        description: &'static str,
        files: fn(Option<usize>) -> MemoryFiles,
    ) -> Self {
        Self { name, description, files }
    }

    /// What the user calls it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it shows, in a line.
    pub fn description(&self) -> &'static str {
        self.description
    }

    /// The path of its scene among its [`files`](Self::files).
    pub fn scene(&self) -> FilePath {
        FilePath::new(&format!("{}.scene.toml", self.name))
    }

    /// Its files, for a scene of size `count` or of its usual size.
    pub fn files(&self, count: Option<usize>) -> MemoryFiles {
        (self.files)(count)
    }
}
