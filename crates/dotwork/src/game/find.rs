//! Finds out what a name stands for: a sample, a source file or a binary file.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use dotwork_authoring::{FilePath, Loader};
use dotwork_bake::{Bakery, Progress};
use dotwork_ecs::{BoxError, Scheduler};
use dotwork_scene::__files::{is_inside, real_path};

use super::Game;

/// How to open a sample or a file.
///
/// ```
/// use dotwork::authoring::MemoryFiles;
/// use dotwork::game::Sample;
/// use dotwork::prelude::*;
///
/// let forest = Sample::new("forest", "A few trees", |count| {
///     let tree = "[[object]]\nTag.name = 'Tree'\n";
///     MemoryFiles::new().with("forest.scene.toml", tree.repeat(count.unwrap_or(3)))
/// });
/// let mut options = OpenOptions::default();
/// options.count = Some(5);
/// let mut session = Game::empty("woods").with_sample(forest).open("forest", &options)?;
/// assert_eq!(session.world_mut().query::<&dotwork::scene::Tag>().count(), 5);
/// # Ok::<(), BoxError>(())
/// ```
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// What runs the jobs of the world and of baking.
    pub scheduler: Scheduler,
    /// The size of a sample.
    pub count: Option<usize>,
    /// The Unity project that a file's assets are in. It is otherwise looked for above the file.
    pub project: Option<FilePath>,
    /// The folder outside which no file is read, by its path or through a link. It holds for the
    /// file itself, for all that it refers to, and for the scenes that the world loads later.
    pub root: Option<FilePath>,
    /// Whether to keep the sources open, so that edits reach the running world.
    pub live: bool,
    /// What is told of a bake's progress.
    pub progress: Option<Arc<dyn Fn(Progress<'_>) + Send + Sync>>,
}

/// What a name stands for, from [`Game::find`].
#[derive(Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "one is made for each file that is opened")]
pub enum Target {
    /// A sample or a source file.
    Source {
        /// A bakery that can read it.
        bakery: Bakery,
        /// Its path among the bakery's files.
        file: FilePath,
        /// Whether those are in memory.
        is_sample: bool,
    },
    /// Any other file, which should be a baked scene or a save.
    Binary(String),
}

impl Game {
    /// Finds the sample called `name`, or else the file at that path.
    pub fn find(&self, name: &str, options: &OpenOptions) -> Result<Target, BoxError> {
        let mut bakery = self.bakery()?;
        bakery.set_scheduler(options.scheduler.clone());
        if let Some(progress) = options.progress.clone() {
            bakery.on_progress(move |step| progress(step));
        }
        #[cfg(feature = "import")]
        if let Some(project) = &options.project
            && self.has_module(super::Module::Import)
        {
            let unity = dotwork_import::UnityFormat::new().with_project(project);
            *bakery.loader_mut() = bakery.loader().clone().with_format(unity);
        }
        if let Some(sample) = self.samples.iter().find(|sample| sample.name() == name) {
            bakery.set_files(sample.files(options.count));
            return Ok(Target::Source { bakery, file: sample.scene(), is_sample: true });
        }
        let file = FilePath::new(name);
        if bakery.loader().can_load(&file) {
            let loader = bakery.loader().clone().with_top_file(&file);
            *bakery.loader_mut() = options.root.iter().fold(loader, Loader::with_root);
            return Ok(Target::Source { bakery, file, is_sample: false });
        }
        if !Path::new(name).exists() && file.extension().is_empty() && !self.samples.is_empty() {
            let names: Vec<&str> = self.samples.iter().map(|sample| sample.name()).collect();
            let names = names.join(", ");
            return Err(
                format!("there is no sample or file `{name}`; the samples are {names}").into()
            );
        }
        if let Some(root) = &options.root
            && !is_inside(&real_path(name.as_ref()), &real_path(root.as_ref()))
        {
            let remedy = "move the file inside, or choose a root that holds it";
            return Err(format!("`{name}` is outside the root; {remedy}").into());
        }
        Ok(Target::Binary(name.to_owned()))
    }
}

impl fmt::Debug for OpenOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("OpenOptions");
        out.field("count", &self.count).field("project", &self.project).field("live", &self.live);
        out.field("root", &self.root).finish_non_exhaustive()
    }
}
