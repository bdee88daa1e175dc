//! Where a file's references may lead.
//!
//! Whatever a scene or a model names can end up in its baked output. So a file from a stranger could
//! copy a private one into a game. A root forbids that, and without one it is at least reported.

use std::cell::LazyCell;
use std::path::PathBuf;

use dotwork_scene::__files::is_inside;

use crate::name::quote;
use crate::{FilePath, Loader, Position, SourceError, SourceErrorKind, SourceLocation, Warnings};

/// How many outside files get a warning of their own. The rest are counted together.
const MAX_NAMED: usize = 20;

impl Loader {
    /// Refuses to read, list or look for anything outside `folder`, by its path or through a link.
    ///
    /// Without a root, a file outside the project is read and named in a warning.
    ///
    /// ```
    /// use dotwork_authoring::{Loader, MemoryFiles};
    ///
    /// let files = MemoryFiles::new()
    ///     .with("mods/castle.toml", "[[object]]\nprefab = '../private.toml'")
    ///     .with("private.toml", "[[object]]");
    /// let loader = Loader::new(files);
    /// assert_eq!(loader.load("mods/castle.toml")?.warnings().len(), 1);
    /// assert!(loader.with_root("mods").load("mods/castle.toml").is_err());
    /// # Ok::<(), dotwork_authoring::SourceError>(())
    /// ```
    #[must_use]
    pub fn with_root(mut self, folder: impl Into<FilePath>) -> Self {
        self.root = Some(folder.into());
        self
    }

    /// Has every later load judged by the project of `file`, as a scene's subscenes and prefabs are.
    /// The first call counts.
    #[doc(hidden)]
    #[must_use]
    pub fn with_top_file(mut self, file: &FilePath) -> Self {
        self.top_file.get_or_insert_with(|| file.clone());
        self
    }

    /// Gives an error if there is a root and `path` leads outside it.
    pub(crate) fn check_root(&self, path: &FilePath) -> Result<(), SourceError> {
        match &self.root {
            Some(root) if !is_inside(&self.files.real_path(path), &self.files.real_path(root)) => {
                let root = if root.as_str().is_empty() { "." } else { root.as_str() };
                let cause = format!("{} is outside the root {}", self.describe(path), quote(root));
                Err(SourceError::new(SourceErrorKind::Io, cause)
                    .with_remedy("move the file inside, or choose a root that holds it"))
            }
            _ => Ok(()),
        }
    }

    /// Warns of those among `used` that are outside both the folder and the project of the top file,
    /// which is `file` unless one has been [set](Self::with_top_file).
    #[doc(hidden)]
    pub fn warn_of_outside_files<'a>(
        &self,
        file: &FilePath,
        used: impl IntoIterator<Item = &'a FilePath>,
        warnings: &mut Warnings,
    ) {
        // With a root, the host has said what belongs, and nothing else has been read.
        if self.root.is_some() {
            return;
        }
        let top = self.top_file.as_ref().unwrap_or(file);
        let folder = LazyCell::new(|| self.files.real_path(&top.directory()));
        // Finding a project lists folders, so it waits until a reference leaves this one.
        let project = LazyCell::new(|| self.project_of(top));
        let is_outside = |used: &&FilePath| {
            let real = self.files.real_path(used);
            !is_inside(&real, &folder)
                && project.as_ref().is_none_or(|project| !is_inside(&real, project))
                && self.files.exists(used)
        };
        let outside = used.into_iter().filter(|&used| used != top).filter(is_outside);
        for (number, used) in outside.enumerate() {
            let boundary = if project.is_some() { "its project" } else { "its folder" };
            let place = SourceLocation::new(top, Position::default());
            if number >= MAX_NAMED {
                warnings.add(format!("it uses further files outside {boundary}"), place);
                continue;
            }
            let message = format!(
                "it uses {}, which is outside {boundary} and may end up in the output; \
                 set a root to allow or refuse that",
                self.describe(used)
            );
            // A model is read once as a scene and once for its meshes.
            if !warnings.has(&message) {
                warnings.add(message, place);
            }
        }
    }

    fn project_of(&self, file: &FilePath) -> Option<PathBuf> {
        let context = self.context();
        let project = self.formats.values().find_map(|format| format.project_of(file, &context))?;
        Some(self.files.real_path(&project))
    }

    /// A path for a message. Where it leads is left out, as that may be private too.
    fn describe(&self, path: &FilePath) -> String {
        let by_name = self.files.real_path(&path.directory()).join(path.file_name());
        let is_link = self.files.real_path(path) != by_name;
        format!("{}{}", if is_link { "the link " } else { "" }, quote(path.as_str()))
    }
}
