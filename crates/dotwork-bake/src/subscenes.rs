//! Walks a scene's subscenes at every depth, once each, and refuses cycles and excess.

use dotwork_authoring::{
    FilePath, MAX_FILE_DEPTH, ObjectId, Scene, SourceErrorKind, SourceLocation,
};
use dotwork_storage::{OrderedMap, OrderedSet};

use crate::session::{BakeSession, check_size};
use crate::{BakeError, Bakery};

/// What one baked file adds to the tree of subscenes.
#[derive(Clone, Debug, Default)]
pub(crate) struct SubsceneUses {
    pub(crate) objects: u64,
    /// The objects that stand for subscenes.
    holders: OrderedSet<ObjectId>,
    /// Each use of a subscene, and where that is written.
    subscenes: Vec<(FilePath, SourceLocation)>,
}

impl SubsceneUses {
    pub(crate) fn of(session: &BakeSession, scene: &Scene) -> Self {
        let mut contents = Self::default();
        for object in session.objects(scene) {
            contents.objects += 1;
            contents.holders.extend(object.subscene().map(|_| object.id()));
            contents
                .subscenes
                .extend(object.subscene().map(|it| (it.file.clone(), object.location().clone())));
        }
        contents
    }

    pub(crate) fn has_holder(&self, object: ObjectId) -> bool {
        self.holders.contains(&object)
    }
}

/// A file's size with all its subscenes.
#[derive(Clone, Copy)]
struct SubsceneTreeSize {
    objects: u64,
    depth: usize,
}

struct SubsceneWalk<'a, F> {
    bakery: &'a Bakery,
    bake: F,
    open: Vec<FilePath>,
    done: OrderedMap<FilePath, SubsceneTreeSize>,
}

/// Calls `bake` once for each subscene below `file`, and gives their files.
pub(crate) fn walk(
    bakery: &Bakery,
    file: &FilePath,
    contents: &SubsceneUses,
    bake: impl FnMut(&FilePath) -> Result<SubsceneUses, BakeError>,
) -> Result<Vec<FilePath>, BakeError> {
    let mut walk = SubsceneWalk { bakery, bake, open: Vec::new(), done: OrderedMap::new() };
    walk.descend(file, contents)?;
    Ok(walk.done.keys().cloned().collect())
}

impl<F: FnMut(&FilePath) -> Result<SubsceneUses, BakeError>> SubsceneWalk<'_, F> {
    fn descend(
        &mut self,
        file: &FilePath,
        contents: &SubsceneUses,
    ) -> Result<SubsceneTreeSize, BakeError> {
        let mut extent = SubsceneTreeSize { objects: contents.objects, depth: 0 };
        self.open.push(file.clone());
        for (subscene, location) in &contents.subscenes {
            let inner = self.extent_of(subscene).map_err(|error| error.located(location))?;
            extent.objects = extent.objects.saturating_add(inner.objects);
            extent.depth = extent.depth.max(inner.depth + 1);
            check_size(extent.objects, subscene, self.bakery)
                .map_err(|error| error.located(location))?;
        }
        self.open.pop();
        Ok(extent)
    }

    fn extent_of(&mut self, file: &FilePath) -> Result<SubsceneTreeSize, BakeError> {
        if let Some(start) = self.open.iter().position(|outer| outer == file) {
            let chain: Vec<&str> =
                self.open[start..].iter().chain([file]).map(FilePath::as_str).collect();
            let cause = format!("subscenes contain each other in a cycle: {}", chain.join(" -> "));
            return Err(BakeError::of_kind(
                SourceErrorKind::Cycle,
                cause,
                "remove one of these subscenes",
            ));
        }
        let known = self.done.get(file).copied();
        if self.open.len() + known.map_or(0, |extent| extent.depth) > MAX_FILE_DEPTH {
            let cause = format!("subscenes nest deeper than the limit of {MAX_FILE_DEPTH}");
            return Err(BakeError::of_kind(
                SourceErrorKind::Limit,
                cause,
                "name the innermost ones in an outer scene",
            ));
        }
        if let Some(extent) = known {
            return Ok(extent);
        }
        let contents = (self.bake)(file)?;
        let extent = self.descend(file, &contents)?;
        self.done.insert(file.clone(), extent);
        Ok(extent)
    }
}
