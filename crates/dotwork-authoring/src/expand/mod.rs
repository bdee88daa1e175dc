//! From a [`Source`] to a [`Scene`].
//!
//! First each file gets an [`ExpansionPlan`], which knows the size of its expansion, so that limits are
//! checked before anything is unfolded. Then instances are unfolded and overridden, the tree is put
//! in order, and last each component is read, layer upon layer, into its type.

mod assemble;
mod hierarchy;
mod lookup;
mod plan;
mod unfold;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use hierarchy::arranged;
pub(crate) use plan::{ExpansionPlan, ExpansionSize};
pub(crate) use unfold::MOST_SLASHES_IN_AN_ID;

use crate::{FilePath, LoadContext, Scene, Source, SourceError, SourceObject};

impl LoadContext {
    /// Reads the scene in `file` and expands it.
    pub fn scene(&mut self, file: &FilePath) -> Result<Scene, SourceError> {
        let source = self.source(file)?;
        self.expand(file, &source)
    }

    /// Reads the prefab in `file` and expands it. Its first object is its one root. The result is
    /// [`cached`](Self::cached).
    pub fn prefab(&mut self, file: &FilePath) -> Result<Arc<Scene>, SourceError> {
        self.cached(file, |context| {
            let prefab = plan::prefab(file, &mut Vec::new(), context)?;
            let objects: Vec<&SourceObject> = prefab.source.objects.iter().collect();
            expand(&prefab.plan, &objects, context)
        })
    }

    /// The name that a listed object answers to. An instance with none has its prefab's.
    pub(crate) fn listed_name<'a>(&mut self, object: &'a SourceObject) -> Cow<'a, str> {
        let file = object.prefab.as_ref().filter(|_| object.name.is_empty());
        match file.and_then(|file| plan::prefab(&file.value, &mut Vec::new(), self).ok()) {
            Some(prefab) => prefab.name.clone().into(),
            None => object.name.as_str().into(),
        }
    }

    /// Expands `source` as if it were the content of `file`.
    pub fn expand(&mut self, file: &FilePath, source: &Source) -> Result<Scene, SourceError> {
        let objects: Vec<&SourceObject> = source.objects.iter().collect();
        let plan = ExpansionPlan::new(file, source, &objects, &mut Vec::new(), self)?;
        expand(&plan, &objects, self)
    }
}

/// Expands the `objects` that `plan` was made for.
pub(crate) fn expand(
    plan: &ExpansionPlan,
    objects: &[&SourceObject],
    context: &mut LoadContext,
) -> Result<Scene, SourceError> {
    let loader = context.loader().clone();
    let mut tree = unfold::UnfoldedTree::new(loader.types());
    tree.unfold(plan, objects, 0, None)?;
    let order = tree.depth_first()?;
    assemble::scene(tree, &order, context)
}
