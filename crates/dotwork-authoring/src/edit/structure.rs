//! Edits of structure. They change the listing alone; expanding it again checks them.

use std::collections::HashSet;

use dotwork_storage::OrderedSet;

use super::DocumentEditor;
use super::listing::places_of;
use crate::name::quote;
use crate::{
    Located, Object, ObjectId, ObjectRef, SceneComponentId, SourceComponent, SourceData,
    SourceError, SourceErrorKind, SourceObject,
};

impl DocumentEditor<'_> {
    pub(super) fn rename(&mut self, id: ObjectId, name: String) -> Result<(), SourceError> {
        let object = &self.scene.objects[self.scene.require(id)?];
        let listed = object.origin.listed;
        if object.is_inside_instance() {
            self.listing.override_of(object).name = Some(name);
            return Ok(());
        }
        if let Some(used) = self.name_in_use(object) {
            // The file calls it by its old name, which therefore becomes its id.
            self.listing.get_mut(listed).id.get_or_insert(used);
        } else if self.listing.index.is_taken(&name, Some(listed)) {
            self.listing.pin(listed);
        }
        self.listing.get_mut(listed).name = name;
        Ok(())
    }

    /// The name of a listed object, if it may be what a parent or a reference is written as.
    fn name_in_use(&self, object: &Object) -> Option<String> {
        let listed = object.origin.listed;
        let is_part =
            |id: ObjectId| self.scene.object(id).is_some_and(|it| it.origin.listed == listed);
        let members = self.listing.members(listed, self.scene);
        let members = members.iter().filter_map(|&id| self.scene.object(id));
        let mut is_used = members.flat_map(Object::children).any(|&child| !is_part(child));
        let slots = if is_used { OrderedSet::new() } else { OrderedSet::from_iter([listed]) };
        for other in self.possible_referrers(slots).iter().filter_map(|&it| self.scene.object(it)) {
            for component in &other.components {
                component.values.for_each_referenced_object(&mut |id| is_used |= is_part(id));
            }
        }
        let is_shared = self.listing.index.is_taken(&object.name, Some(listed));
        is_used.then(|| if is_shared { object.key.to_string() } else { object.name.clone() })
    }

    /// The objects that may refer to those that come from `slots`.
    fn possible_referrers(&self, slots: OrderedSet<usize>) -> Vec<ObjectId> {
        let slots = self.listing.index.referrers(slots).into_iter();
        slots.flat_map(|slot| self.listing.members(slot, self.scene)).collect()
    }

    pub(super) fn set_parent(
        &mut self,
        id: ObjectId,
        parent: Option<ObjectId>,
    ) -> Result<(), SourceError> {
        let object = &self.scene.objects[self.scene.require(id)?];
        if object.is_inside_instance() {
            let cause = format!(
                "{} is part of a prefab instance, and cannot be moved",
                quote(&object.name)
            );
            return Err(SourceError::new(SourceErrorKind::Unsupported, cause)
                .with_remedy("move the whole instance, or edit the prefab"));
        }
        let listed = object.origin.listed;
        let parent = parent.map(|parent| self.name_as_parent(parent)).transpose()?;
        let moved = self.listing.get_mut(listed);
        (moved.parent, moved.sibling_index) = (parent, None);
        Ok(())
    }

    fn name_as_parent(&mut self, parent: ObjectId) -> Result<Located<String>, SourceError> {
        Ok(Located::new(self.listing.name_of(&self.scene.objects[self.scene.require(parent)?])))
    }

    pub(super) fn add_object(
        &mut self,
        mut object: SourceObject,
        parent: Option<ObjectId>,
    ) -> Result<(), SourceError> {
        if let Some(parent) = parent {
            object.parent = Some(self.name_as_parent(parent)?);
        }
        let overridden = object.overrides.iter_mut().flat_map(|change| &mut change.components);
        for field in object.components.iter_mut().chain(overridden).flat_map(|it| &mut it.fields) {
            field.value = self.listing.written(&field.value, self.scene)?;
        }
        // With an id of its own, it cannot make a reference to an older object ambiguous.
        let name = match &object.prefab {
            Some(prefab) if object.name.is_empty() => {
                self.context.prefab(&prefab.value)?.objects[0].name.clone()
            }
            _ => object.name.clone(),
        };
        if object.id.is_none() && self.listing.index.is_taken(&name, None) {
            object.id = Some(self.free_id(&name));
        }
        self.listing.push(object);
        Ok(())
    }

    /// An id such as `Door#3` that nothing has. Numbers are mostly taken in a row, so it bisects.
    fn free_id(&self, name: &str) -> String {
        let is_free = |number: u64| {
            let id = format!("{name}#{number}");
            self.scene.index_of(ObjectId::from_key(&id)).is_none()
                && !self.listing.index.is_taken(&id, None)
        };
        let (mut taken, mut free) = (1, 2);
        while !is_free(free) {
            (taken, free) = (free, free * 2);
        }
        while free - taken > 1 {
            let middle = taken.midpoint(free);
            *(if is_free(middle) { &mut free } else { &mut taken }) = middle;
        }
        format!("{name}#{free}")
    }

    pub(super) fn remove_object(&mut self, id: ObjectId) -> Result<(), SourceError> {
        self.scene.require(id)?;
        self.rewrite_references(self.scene.descend(id, |_| true).map(Object::id).collect(), None)?;
        let objects: Vec<&Object> = self.scene.descend(id, |_| true).collect();
        if objects[0].is_inside_instance() {
            self.listing.override_of(objects[0]).remove = true;
        }
        for object in objects.iter().filter(|object| !object.is_inside_instance()) {
            self.listing.remove(object.origin.listed);
        }
        Ok(())
    }

    pub(super) fn add_component(
        &mut self,
        id: ObjectId,
        mut component: SourceComponent,
    ) -> Result<(), SourceError> {
        let (object, types) =
            (&self.scene.objects[self.scene.require(id)?], self.context.loader().types());
        let type_name = types.require(&component.type_name)?.name();
        let index =
            object.components.iter().filter(|it| it.id.type_name == type_name).count() as u32;
        for field in &mut component.fields {
            field.value = self.listing.written(&field.value, self.scene)?;
        }
        let added = self.listing.component(
            object,
            SceneComponentId { object: id, type_name, index },
            types,
        );
        (added.enabled, added.fields) = (component.enabled, component.fields);
        Ok(())
    }

    pub(super) fn remove_component(&mut self, id: SceneComponentId) -> Result<(), SourceError> {
        let index = self.scene.require(id.object)?;
        let place = self.scene.objects[index].position_of(id)?;
        self.rewrite_references(HashSet::new(), Some(id))?;
        let object = &self.scene.objects[index];
        let components = self.listing.components_of(object);
        let places = places_of(components, id.type_name, self.context.loader().types());
        if let Some(&written) = places.get(id.index as usize) {
            components.remove(written);
        }
        if !object.components[place].is_added_last {
            let removal = Located::new((id.type_name.to_owned(), id.index));
            self.listing.override_of(object).remove_components.push(removal);
        }
        Ok(())
    }

    /// Empties the references to the `removed` objects and to `component`, and renumbers those
    /// to the components that follow it.
    fn rewrite_references(
        &mut self,
        removed: HashSet<ObjectId>,
        component: Option<SceneComponentId>,
    ) -> Result<(), SourceError> {
        let scene = &*self.scene;
        let targets = removed.iter().copied().chain(component.map(|it| it.object));
        let slots = targets.filter_map(|id| scene.object(id)).map(|it| it.origin.listed);
        let others = self.possible_referrers(slots.collect());
        let mut rewrite = |leaf: &mut SourceData| {
            if let (SourceData::Component(object, type_name, index), Some(gone)) =
                (&mut *leaf, component)
                && (object.id(), *type_name) == (Some(gone.object), gone.type_name)
            {
                if *index == gone.index {
                    (*object, *index) = (ObjectRef::None, 0);
                }
                *index -= u32::from(*index > gone.index);
            }
            if let SourceData::Object(object) | SourceData::Component(object, ..) = leaf
                && object.id().is_some_and(|id| removed.contains(&id))
            {
                *object = ObjectRef::None;
            }
        };
        let others = others.into_iter().filter(|id| !removed.contains(id));
        for holder in others.filter_map(|id| scene.object(id)).flat_map(Object::components) {
            for field in holder.values.as_table().unwrap_or_default() {
                let mut rewritten = field.clone();
                rewritten.value.for_each_leaf_mut(&mut rewrite);
                if rewritten != *field {
                    self.listing.write_field(
                        scene,
                        self.context.loader().types(),
                        holder.id,
                        &rewritten,
                    )?;
                }
            }
        }
        Ok(())
    }
}
