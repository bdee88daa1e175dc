//! The objects that a document's own file lists, with a journal of changes to them.
//!
//! A removed object leaves a gap, so an index means one object for as long as the file is open.

use dotwork_storage::OrderedSet;

use super::index::{ListedObject, ListingIndex};
use crate::expand::{ExpansionSize, expand};
use crate::export::with_named_references;
use crate::field::field_index;
use crate::{
    Entry, FilePath, LoadContext, Object, ObjectId, Override, Scene, SceneComponentId, Source,
    SourceComponent, SourceError, SourceObject, SourceValue, TypeRegistry,
};

/// What was at each index before it was changed, in the order changed.
pub(super) type UndoJournal = Vec<(usize, Option<ListedObject>)>;

#[derive(Debug)]
pub(super) struct ObjectListing {
    /// The file's settings, without its objects.
    pub(super) settings: Source,
    pub(super) slots: Vec<Option<ListedObject>>,
    pub(super) journal: UndoJournal,
    /// Of the slots as they were before the changes in the journal.
    pub(super) index: ListingIndex,
    /// What each slot expanded to when it was last expanded, and the sum of those.
    pub(super) sizes: Vec<ExpansionSize>,
    pub(super) total_size: ExpansionSize,
}

impl ObjectListing {
    pub(super) fn new(mut settings: Source) -> Self {
        let listed =
            |object: SourceObject| Some(ListedObject { object, key: None, is_edited: false });
        let slots = std::mem::take(&mut settings.objects).into_iter().map(listed).collect();
        let (journal, index, sizes, total_size) = Default::default();
        Self { settings, slots, journal, index, sizes, total_size }
    }

    pub(super) fn objects(&self) -> impl Iterator<Item = (usize, &SourceObject)> {
        self.slots.iter().enumerate().filter_map(|(at, slot)| Some((at, &slot.as_ref()?.object)))
    }

    pub(super) fn expand(
        &mut self,
        file: &FilePath,
        context: &mut LoadContext,
    ) -> Result<Scene, SourceError> {
        let (indices, objects): (Vec<usize>, Vec<&SourceObject>) = self.objects().unzip();
        let plan = self.plan(&indices, &objects, file, context)?;
        let mut scene = expand(&plan, &objects, context)?;
        for object in &mut scene.objects {
            object.origin.listed = indices[object.origin.listed];
            if let (Some(listed), None) =
                (&mut self.slots[object.origin.listed], &object.origin.inner)
            {
                listed.key = Some(object.key.clone());
            }
        }
        self.index = ListingIndex::new(&self.slots, context);
        (self.sizes, self.total_size) =
            (vec![ExpansionSize::default(); self.slots.len()], plan.size);
        indices.into_iter().zip(plan.sizes).for_each(|(slot, size)| self.sizes[slot] = size);
        Ok(scene)
    }

    /// See [`ListingIndex::update`].
    pub(super) fn update_index(
        &mut self,
        changed: &OrderedSet<usize>,
        context: &mut LoadContext,
    ) -> OrderedSet<usize> {
        self.index.update(changed, &self.slots, self.settings.policy, context)
    }

    pub(super) fn get(&self, index: usize) -> &ListedObject {
        self.slots[index].as_ref().expect("the scene's objects come from listed ones")
    }

    pub(super) fn get_mut(&mut self, index: usize) -> &mut SourceObject {
        if self.journal.last().is_none_or(|&(last, _)| last != index) {
            self.journal.push((index, self.slots[index].clone()));
        }
        let listed = self.slots[index].as_mut().expect("the scene's objects come from listed ones");
        listed.is_edited = true;
        &mut listed.object
    }

    pub(super) fn push(&mut self, object: SourceObject) {
        self.journal.push((self.slots.len(), None));
        self.slots.push(Some(ListedObject { object, key: None, is_edited: true }));
    }

    pub(super) fn remove(&mut self, index: usize) {
        self.journal.push((index, self.slots[index].take()));
    }

    /// Takes back the changes in `journal`, and gives the journal that makes them again.
    pub(super) fn revert(&mut self, journal: UndoJournal) -> UndoJournal {
        let swap = |(index, old): (usize, Option<ListedObject>)| {
            (index, std::mem::replace(&mut self.slots[index], old))
        };
        journal.into_iter().rev().map(swap).collect()
    }

    /// Writes a listed object's key as its id, so that references and identity do not rest on its name.
    pub(super) fn pin(&mut self, index: usize) {
        if let ListedObject { object: SourceObject { id: None, .. }, key: Some(key), .. } =
            self.get(index)
        {
            self.get_mut(index).id = Some(key.to_string());
        }
    }

    /// The text by which the file can refer to `object`. It gets an id if it needs one.
    pub(super) fn name_of(&mut self, object: &Object) -> String {
        let index = object.origin.listed;
        let SourceObject { name, id, .. } = &self.get(index).object;
        if id.is_none() && (name.is_empty() || self.index.is_taken(name, Some(index))) {
            self.pin(index);
        }
        let SourceObject { name, id, .. } = &self.get(index).object;
        let outer = id.as_ref().unwrap_or(name);
        object.origin.inner.as_ref().map_or(outer.clone(), |inner| format!("{outer}/{inner}"))
    }

    /// `value` with its resolved references turned into text.
    pub(super) fn written(
        &mut self,
        value: &SourceValue,
        scene: &Scene,
    ) -> Result<SourceValue, SourceError> {
        value.checked_weight()?;
        let mut result = Ok(());
        let written = with_named_references(value, &mut |id: ObjectId| match scene.require(id) {
            Ok(index) => self.name_of(&scene.objects[index]),
            Err(error) => {
                result = Err(error);
                String::new()
            }
        });
        result.map(|()| written)
    }

    /// The override that has the last word on `object`, which is added if there is none.
    pub(super) fn override_of(&mut self, object: &Object) -> &mut Override {
        let target = object.origin.inner.as_deref().unwrap_or_default();
        let overrides = &mut self.get_mut(object.origin.listed).overrides;
        let by_address = overrides.iter().rposition(|change| change.target.value == target);
        let index = by_address.max(object.origin.last_override).unwrap_or_else(|| {
            overrides.push(Override::new(target));
            overrides.len() - 1
        });
        &mut overrides[index]
    }

    /// The list that has the last word on the components of `object`.
    pub(super) fn components_of(&mut self, object: &Object) -> &mut Vec<SourceComponent> {
        match object.origin.inner {
            Some(_) => &mut self.override_of(object).components,
            None => &mut self.get_mut(object.origin.listed).components,
        }
    }

    /// Where edits to a component go. In an instance, empty overrides stand for the earlier ones
    /// of its type.
    pub(super) fn component(
        &mut self,
        object: &Object,
        id: SceneComponentId,
        types: &TypeRegistry,
    ) -> &mut SourceComponent {
        let components = self.components_of(object);
        loop {
            let places = places_of(components, id.type_name, types);
            if let Some(&place) = places.get(id.index as usize) {
                return &mut components[place];
            }
            // One spelling keeps the components of a type in one list in the text.
            let name = places.first().map_or(id.type_name, |&first| &components[first].type_name);
            components.push(SourceComponent::new(name));
        }
    }

    /// Writes the whole of one field, under the spelling that it already has.
    pub(super) fn write_field(
        &mut self,
        scene: &Scene,
        types: &TypeRegistry,
        id: SceneComponentId,
        field: &Entry,
    ) -> Result<(), SourceError> {
        let value = self.written(&field.value, scene)?;
        let (fields, policy) = (types.require(id.type_name)?.fields(), self.settings.policy);
        let index_of = |entry: &Entry| field_index(&entry.key, fields, policy);
        let component = self.component(&scene.objects[scene.require(id.object)?], id, types);
        match component.fields.iter_mut().find(|entry| index_of(entry) == index_of(field)) {
            Some(entry) => entry.value = value.at(entry.value.at),
            None => component.fields.push(Entry::new(field.key.clone(), value)),
        }
        Ok(())
    }
}

/// The slots that a journal has changes to.
pub(super) fn slots_in(journal: &UndoJournal) -> OrderedSet<usize> {
    journal.iter().map(|&(slot, _)| slot).collect()
}

/// The places in `components` of those whose type is registered as `type_name`.
pub(super) fn places_of(
    components: &[SourceComponent],
    type_name: &str,
    types: &TypeRegistry,
) -> Vec<usize> {
    let is_of_type =
        |it: &SourceComponent| types.get(&it.type_name).is_some_and(|it| it.name() == type_name);
    (0..components.len()).filter(|&place| is_of_type(&components[place])).collect()
}
