//! Edits that leave the structure alone, and so cost the same in a scene of any size.

use std::collections::HashSet;

use super::DocumentEditor;
use crate::change::compare;
use crate::field::recover_scene_references;
use crate::field::{ReferenceTargets, field_index};
use crate::name::quote;
use crate::scene::missing_component;
use crate::{
    Change, FilePath, LoadContext, MAX_VALUE_DEPTH, Object, ObjectId, Policy, Pose, Reader, Scene,
    SceneComponentId, SourceData, SourceError, SourceErrorKind, SourceValue,
};

/// Sets a property that listed objects and overrides both have.
macro_rules! write_property {
    ($listing:expr, $object:expr, $property:ident = $value:expr) => {
        match $object.origin.inner {
            Some(_) => $listing.override_of($object).$property = Some($value),
            None => $listing.get_mut($object.origin.listed).$property = Some($value),
        }
    };
}

impl DocumentEditor<'_> {
    pub(super) fn set_field(
        &mut self,
        id: SceneComponentId,
        path: &str,
        value: SourceValue,
    ) -> Result<Vec<Change>, SourceError> {
        value.checked_weight()?;
        // A text may be a name, which means the first object that has it.
        let mut has_text = false;
        value.for_each_leaf(&mut |leaf| has_text |= matches!(leaf, SourceData::Text(_)));
        if has_text {
            self.scene.put_in_order();
        }
        let index = self.scene.require(id.object)?;
        let mut object = self.scene.objects[index].clone();
        let place = object.position_of(id)?;
        let component = &mut object.components[place];

        let steps = path.rsplitn(MAX_VALUE_DEPTH, '.');
        let nested =
            steps.fold(value, |inner, step| SourceValue::table([(step.to_owned(), inner)]));
        let mut draft = component.component_type.draft();
        Reader::copying(|reader| draft.read(&component.values, reader))?;
        let mut targets = InScene { scene: self.scene, context: self.context };
        draft.read(
            &nested,
            &mut Reader::new(id.type_name, &self.scene.file, Policy::Strict, &mut targets),
        )?;
        (component.values, component.instance) = draft.finish();
        recover_scene_references(&mut component.values, |id| self.scene.index_of(id).is_some());

        let name = path.split('.').next().unwrap_or_default();
        let field = field_index(name, component.component_type.fields(), Policy::Strict);
        if let Some(field) = field.and_then(|field| component.values.as_table()?.get(field)) {
            self.listing.write_field(self.scene, self.context.loader().types(), id, field)?;
        }
        Ok(self.replace(index, object))
    }

    pub(super) fn set_enabled(
        &mut self,
        id: SceneComponentId,
        is_enabled: bool,
    ) -> Result<Vec<Change>, SourceError> {
        let index = self.scene.require(id.object)?;
        let mut object = self.scene.objects[index].clone();
        let place = object.position_of(id)?;
        object.components[place].is_enabled = is_enabled;
        self.listing.component(&object, id, self.context.loader().types()).enabled =
            Some(is_enabled);
        Ok(self.replace(index, object))
    }

    pub(super) fn set_pose(
        &mut self,
        id: ObjectId,
        pose: Pose,
    ) -> Result<Vec<Change>, SourceError> {
        let (index, pose) = (self.scene.require(id)?, pose.validated()?);
        let mut object = self.scene.objects[index].clone();
        let old = std::mem::replace(&mut object.pose, pose);
        // Parts that stay are not written, so an instance goes on following its prefab in them.
        if !old.same_bits(&Pose { position: pose.position, ..old }) {
            write_property!(self.listing, &object, position = pose.position);
        }
        if !old.same_bits(&Pose { rotation: pose.rotation, ..old }) {
            write_property!(self.listing, &object, rotation = pose.rotation);
        }
        if !old.same_bits(&Pose { scale: pose.scale, ..old }) {
            write_property!(self.listing, &object, scale = pose.scale);
        }
        Ok(self.replace_and_inherit(index, object))
    }

    pub(super) fn set_active(
        &mut self,
        id: ObjectId,
        is_active: bool,
    ) -> Result<Vec<Change>, SourceError> {
        let index = self.scene.require(id)?;
        let object = Object { is_active_self: is_active, ..self.scene.objects[index].clone() };
        write_property!(self.listing, &object, active = is_active);
        Ok(self.replace_and_inherit(index, object))
    }

    pub(super) fn set_section(
        &mut self,
        id: ObjectId,
        section: u32,
    ) -> Result<Vec<Change>, SourceError> {
        let index = self.scene.require(id)?;
        let object = Object { own_section: Some(section), ..self.scene.objects[index].clone() };
        write_property!(self.listing, &object, section = section);
        Ok(self.replace_and_inherit(index, object))
    }

    fn replace(&mut self, index: usize, object: Object) -> Vec<Change> {
        let mut changes = Vec::new();
        compare(Some(&self.scene.objects[index]), &object, &mut changes);
        self.scene.objects[index] = object;
        changes
    }

    fn replace_and_inherit(&mut self, index: usize, object: Object) -> Vec<Change> {
        let mut changes = self.replace(index, object);
        self.scene.pass_down(index, &HashSet::new(), &mut changes);
        changes
    }
}

/// What the references in an edit can point at.
struct InScene<'a> {
    scene: &'a Scene,
    context: &'a mut LoadContext,
}

impl ReferenceTargets for InScene<'_> {
    fn find_object(&self, text: &str) -> Result<Option<ObjectId>, SourceError> {
        let found = self.scene.find(text).ok_or_else(|| {
            SourceError::new(
                SourceErrorKind::DanglingReference,
                format!("there is no object {}", quote(text)),
            )
            .suggesting(text, self.scene.objects.iter().map(Object::key))
            .with_remedy("use an object's name or key")
        });
        found.map(|object| Some(object.id))
    }

    fn has_object(&self, object: ObjectId) -> bool {
        self.scene.index_of(object).is_some()
    }

    fn find_component(
        &self,
        object: ObjectId,
        type_name: &str,
        at: u32,
    ) -> Result<Option<u32>, SourceError> {
        let object = &self.scene.objects[self.scene.require(object)?];
        let exists =
            object.components.iter().any(|it| (it.id.type_name, it.id.index) == (type_name, at));
        if exists { Ok(Some(at)) } else { Err(missing_component(&object.name, type_name, at)) }
    }

    fn check_file(&mut self, file: &FilePath) -> Result<(), SourceError> {
        self.context.require_file(file)
    }
}
