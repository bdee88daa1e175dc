//! Expands again only the listed objects that a step has changed or affected.
//!
//! They go through the usual expansion, as a small file that also has the objects they refer to.
//! Whatever is in doubt, and every error, is left to an expansion of the whole file.

use dotwork_storage::OrderedSet;

use super::listing::ObjectListing;
use crate::expand::{ExpansionPlan, ExpansionSize, expand};
use crate::{Change, FilePath, LoadContext, Object, ObjectId, Scene, SourceObject};

impl ObjectListing {
    /// Brings `scene` up to date with the changes to the slots in `changed`. If it gives `None`,
    /// the scene is as it was.
    pub(super) fn expand_changed(
        &mut self,
        changed: &OrderedSet<usize>,
        scene: &mut Scene,
        context: &mut LoadContext,
    ) -> Option<Vec<Change>> {
        let was_complete = self.index.is_complete();
        let mut old: Vec<ObjectId> =
            changed.iter().flat_map(|&it| self.members(it, scene)).collect();
        let affected = self.update_index(changed, context);
        if !was_complete || !self.index.is_complete() {
            return None;
        }
        old.extend(affected.difference(changed).flat_map(|&slot| self.members(slot, scene)));

        let (mut part, sizes) = self.expand_part(&affected, scene, context)?;
        let mut total = self.total_size;
        for &slot in &affected {
            total = total.minus(self.sizes.get(slot).copied().unwrap_or_default());
        }
        total = sizes.iter().fold(total, |total, &(_, size)| total.plus(size));
        total.check(context.loader().limits()).ok()?;

        let roots = part.objects.iter().filter(|object| !object.is_inside_instance());
        let keys: Vec<_> = roots.map(|root| (root.origin.listed, root.key.clone())).collect();
        // One that is missing is below an object that an override has removed.
        if keys.len() != sizes.len() {
            return None;
        }
        let changes = scene.graft(&old, std::mem::take(&mut part.objects))?;

        scene.has_tolerated_values |= part.has_tolerated_values;
        for warning in part.warnings.iter() {
            if scene.warnings.iter().all(|known| known.message != warning.message) {
                scene.warnings.add(&warning.message, warning.location.clone());
            }
        }
        self.total_size = total;
        self.sizes.resize(self.slots.len(), ExpansionSize::default());
        affected.iter().for_each(|&slot| self.sizes[slot] = ExpansionSize::default());
        sizes.into_iter().for_each(|(slot, size)| self.sizes[slot] = size);
        for (slot, key) in keys {
            self.slots[slot].iter_mut().for_each(|listed| listed.key = Some(key.clone()));
        }
        self.update_index(changed, context);
        Some(changes)
    }

    /// The objects of the slots in `wanted`, in a scene that is good for nothing but a graft, and
    /// the size of each of those slots that is not empty.
    fn expand_part(
        &self,
        wanted: &OrderedSet<usize>,
        scene: &Scene,
        context: &mut LoadContext,
    ) -> Option<(Scene, Vec<(usize, ExpansionSize)>)> {
        let mut slots = OrderedSet::new();
        for &slot in wanted.iter().filter(|&&slot| self.slots[slot].is_some()) {
            slots.extend(self.index.context_of(slot)?.into_iter().chain([slot]));
        }
        if slots.difference(wanted).any(|&slot| self.root_of(slot, scene).is_none()) {
            return None;
        }
        let slots: Vec<usize> = slots.into_iter().collect();
        let objects: Vec<&SourceObject> = slots.iter().map(|&it| &self.get(it).object).collect();
        let mut plan = self.plan(&slots, &objects, &scene.file, context).ok()?;
        plan.limit_to(slots.iter().map(|slot| wanted.contains(slot)).collect());
        let mut part = expand(&plan, &objects, context).ok()?;
        part.objects.iter_mut().for_each(|it| it.origin.listed = slots[it.origin.listed]);
        part.objects.retain(|object| wanted.contains(&object.origin.listed));
        let sizes = slots.into_iter().zip(plan.sizes).filter(|(slot, _)| wanted.contains(slot));
        Some((part, sizes.collect()))
    }

    /// Plans the `objects` in `slots`, each of which keeps the key that it has had.
    pub(super) fn plan(
        &self,
        slots: &[usize],
        objects: &[&SourceObject],
        file: &FilePath,
        context: &mut LoadContext,
    ) -> Result<ExpansionPlan, crate::SourceError> {
        let mut plan = ExpansionPlan::new(file, &self.settings, objects, &mut Vec::new(), context)?;
        for (key, &slot) in plan.lookup.keys.iter_mut().zip(slots) {
            *key = self.get(slot).key.as_ref().unwrap_or(key).clone();
        }
        Ok(plan)
    }

    /// The scene's object for a slot, which for a prefab instance is its root.
    pub(super) fn root_of<'a>(&self, slot: usize, scene: &'a Scene) -> Option<&'a Object> {
        scene.object(self.index.identity(slot)?).filter(|object| object.origin.listed == slot)
    }

    /// The scene's objects that come from a slot, depth first.
    pub(super) fn members(&self, slot: usize, scene: &Scene) -> Vec<ObjectId> {
        match self.root_of(slot, scene) {
            Some(root) if root.prefab.is_some() => {
                scene.descend(root.id, Object::is_inside_instance).map(Object::id).collect()
            }
            root => root.map(Object::id).into_iter().collect(),
        }
    }
}
