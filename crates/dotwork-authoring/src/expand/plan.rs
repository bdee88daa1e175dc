//! What is known of one file before it is unfolded: its prefabs, its ids and its expanded size.

use std::collections::HashMap;
use std::sync::Arc;

use super::lookup::NameResolver;
use crate::name::{self, quote};
use crate::value::text_weight;
use crate::{
    FilePath, Limits, LoadContext, MAX_FILE_DEPTH, Policy, SceneMode, Source, SourceComponent,
    SourceError, SourceErrorKind, SourceObject, Warnings,
};

pub(crate) struct ExpansionPlan {
    pub(super) file: FilePath,
    pub(super) mode: SceneMode,
    pub(super) policy: Policy,
    pub(super) warnings: Warnings,
    pub(crate) lookup: NameResolver,
    /// For each object, the prefab that it is an instance of.
    pub(super) prefabs: Vec<Option<Arc<PlannedPrefab>>>,
    /// The object with no parent, if there is just one.
    pub(super) root: Option<usize>,
    pub(crate) size: ExpansionSize,
    /// What each object adds to that.
    pub(crate) sizes: Vec<ExpansionSize>,
    /// If only some of the objects are to be expanded, which.
    wanted: Option<Vec<bool>>,
    /// How many prefabs deep the deepest instance is.
    depth: usize,
}

pub(super) struct PlannedPrefab {
    pub(super) source: Source,
    pub(super) plan: ExpansionPlan,
    pub(super) root: usize,
    /// What an instance with no name of its own is called.
    pub(super) name: String,
}

/// How much an expansion makes, for the limits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ExpansionSize {
    objects: u64,
    values: u64,
}

impl ExpansionPlan {
    /// Plans `objects`, with the settings of `source`. `open` lists the files that lead to this one.
    pub(crate) fn new(
        file: &FilePath,
        source: &Source,
        objects: &[&SourceObject],
        open: &mut Vec<FilePath>,
        context: &mut LoadContext,
    ) -> Result<Self, SourceError> {
        let limits = context.loader().limits();
        let (mut size, mut depth) = (ExpansionSize::default(), 0);
        let mut loaded: HashMap<&FilePath, Arc<PlannedPrefab>> = HashMap::new();
        let mut prefabs = Vec::with_capacity(objects.len());
        let mut sizes = Vec::with_capacity(objects.len());
        open.push(file.clone());
        for object in objects {
            let mut inner = None;
            if let Some(wanted) = &object.prefab {
                let place = |error: SourceError| error.at(wanted.at).in_file(file);
                let prefab = match loaded.get(&wanted.value) {
                    Some(known) => known.clone(),
                    None => prefab(&wanted.value, open, context).map_err(place)?,
                };
                loaded.insert(&wanted.value, prefab.clone());
                depth = depth.max(prefab.plan.depth + 1);
                if depth > MAX_FILE_DEPTH {
                    return Err(place(too_deep()));
                }
                inner = Some(prefab);
            }
            let place = |error: SourceError| error.at(object.at).in_file(file);
            let own = ExpansionSize::of(object, inner.as_deref()).map_err(place)?;
            size = size.plus(own);
            size.check(limits).map_err(place)?;
            sizes.push(own);
            prefabs.push(inner);
        }
        open.pop();

        let names = objects.iter().zip(&prefabs).map(|(it, inner)| name_of(it, inner.as_deref()));
        let lookup = NameResolver::new(objects, &names.collect::<Vec<&str>>())
            .map_err(|e| e.in_file(file))?;
        let mut roots = (0..objects.len()).filter(|&index| objects[index].parent.is_none());
        let root = roots.next().filter(|_| roots.next().is_none());
        let (mode, policy, warnings) = (source.mode, source.policy, source.warnings.in_file(file));
        let (file, wanted) = (file.clone(), None);
        Ok(Self { file, mode, policy, warnings, lookup, prefabs, root, size, sizes, wanted, depth })
    }

    /// Makes it a plan for part of a file. The objects that are not `wanted` are there only to be
    /// referred to: they get no parents and no components.
    pub(crate) fn limit_to(&mut self, wanted: Vec<bool>) {
        (self.wanted, self.root) = (Some(wanted), None);
    }

    pub(super) fn is_wanted(&self, object: usize) -> bool {
        self.wanted.as_ref().is_none_or(|wanted| wanted[object])
    }
}

fn name_of<'a>(object: &'a SourceObject, prefab: Option<&'a PlannedPrefab>) -> &'a str {
    prefab.filter(|_| object.name.is_empty()).map_or(&object.name, |prefab| &prefab.name)
}

/// Loads and plans the prefab in `file`, once however often it is used.
pub(super) fn prefab(
    file: &FilePath,
    open: &mut Vec<FilePath>,
    context: &mut LoadContext,
) -> Result<Arc<PlannedPrefab>, SourceError> {
    if let Some(start) = open.iter().position(|outer| outer == file) {
        let chain: Vec<&str> = open[start..].iter().chain([file]).map(FilePath::as_str).collect();
        let cause = format!("prefabs contain each other in a cycle: {}", chain.join(" -> "));
        return Err(SourceError::new(SourceErrorKind::Cycle, cause)
            .with_remedy("remove one of these instances"));
    }
    if open.len() > MAX_FILE_DEPTH {
        return Err(too_deep());
    }
    context.cached(file, |context| {
        let source = context.source_as(file, true)?;
        let objects: Vec<&SourceObject> = source.objects.iter().collect();
        let plan = ExpansionPlan::new(file, &source, &objects, open, context)?;
        let Some(root) = plan.root else {
            let roots = objects.iter().filter(|object| object.parent.is_none());
            let names = name::list(roots.clone().map(|object| object.name.as_str()));
            let cause = format!(
                "the prefab {} has {} root objects ({names})",
                quote(file.as_str()),
                roots.count()
            );
            return Err(SourceError::new(SourceErrorKind::InvalidValue, cause)
                .with_remedy("give it exactly one, and make the others its descendants"));
        };
        let name = name_of(objects[root], plan.prefabs[root].as_deref()).to_owned();
        Ok(PlannedPrefab { source, plan, root, name })
    })
}

fn too_deep() -> SourceError {
    SourceError::new(
        SourceErrorKind::Limit,
        format!("prefabs nest deeper than the limit of {MAX_FILE_DEPTH}"),
    )
    .with_remedy("put the innermost ones' objects directly in their parents' files")
}

impl ExpansionSize {
    fn of(object: &SourceObject, prefab: Option<&PlannedPrefab>) -> Result<Self, SourceError> {
        let inner = prefab.map(|prefab| prefab.plan.size).unwrap_or_default();
        // The keys of an instance's objects all start with the instance's.
        let key =
            text_weight(name_of(object, prefab)) + object.id.as_deref().map_or(0, text_weight);
        let mut values = key.saturating_mul(inner.objects.saturating_add(1));
        values += object.parent.as_ref().map_or(0, |parent| text_weight(&parent.value));
        for change in &object.overrides {
            values += 1 + change.remove_components.len() as u64 + text_weight(&change.target.value);
            values += change.name.as_deref().map_or(0, text_weight);
        }
        let overridden = object.overrides.iter().flat_map(|change| &change.components);
        for component in object.components.iter().chain(&object.unknown).chain(overridden) {
            values += weight(component)?;
        }
        Ok(inner.plus(Self { objects: 1, values }))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            objects: self.objects.saturating_add(other.objects),
            values: self.values.saturating_add(other.values),
        }
    }

    /// `other` is part of this.
    pub(crate) fn minus(self, other: Self) -> Self {
        Self {
            objects: self.objects.saturating_sub(other.objects),
            values: self.values.saturating_sub(other.values),
        }
    }

    pub(crate) fn check(self, limits: Limits) -> Result<(), SourceError> {
        for (what, count, limit) in
            [("objects", self.objects, limits.objects), ("values", self.values, limits.values)]
        {
            if count > limit {
                let cause = format!(
                    "with its prefabs expanded, the file passes the limit of {limit} {what}"
                );
                return Err(SourceError::new(SourceErrorKind::Limit, cause).with_remedy(
                    "spawn the copies at run time, use subscenes, or raise the limit",
                ));
            }
        }
        Ok(())
    }
}

fn weight(component: &SourceComponent) -> Result<u64, SourceError> {
    component.fields.iter().try_fold(1 + text_weight(&component.type_name), |sum, field| {
        Ok(sum + text_weight(&field.key) + field.value.checked_weight()?)
    })
}
