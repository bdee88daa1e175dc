//! From a [`Scene`] back to a [`Source`] that stands alone, which is how an import is written.

use crate::{
    FilePath, Located, Object, ObjectId, Policy, Pose, Scene, Source, SourceComponent, SourceData,
    SourceError, SourceObject, SourceValue,
};

impl Scene {
    /// A source that expands to the same objects, with the same identities. Prefab instances
    /// become ordinary objects, and fields that have their defaults are left out.
    pub fn to_source(&self) -> Source {
        let policy = if self.has_tolerated_values { Policy::Lenient } else { Policy::Strict };
        let objects = self.objects.iter().map(|object| self.to_source_object(object)).collect();
        Source { mode: self.mode, objects, ..Source::new(policy) }
    }

    /// [`to_source`](Self::to_source) as scene text, with paths as they must be written in `file`.
    pub fn to_text(&self, file: &FilePath) -> Result<String, SourceError> {
        self.to_source().to_text(file)
    }

    fn to_source_object(&self, object: &Object) -> SourceObject {
        let mut key_of = |id: ObjectId| self.object(id).map_or("", Object::key).to_owned();
        let mut components = Vec::new();
        for component in &object.components {
            let defaults = component.component_type.defaults();
            let mut written = SourceComponent::new(component.id.type_name);
            written.enabled = (!component.is_enabled).then_some(false);
            for field in component.values.as_table().unwrap_or_default() {
                if defaults.get(&field.key) != Some(&field.value) {
                    written = written
                        .with(field.key.clone(), with_named_references(&field.value, &mut key_of));
                }
            }
            components.push(written);
        }
        let differs = |part: Pose| !part.same_bits(&Pose::IDENTITY);
        let Pose { position, rotation, scale } = object.pose;
        SourceObject {
            id: (*object.key != object.name).then(|| object.key.to_string()),
            parent: object.parent().map(|parent| Located::new(key_of(parent))),
            position: differs(Pose { position, ..Pose::IDENTITY }).then_some(position),
            rotation: differs(Pose { rotation, ..Pose::IDENTITY }).then_some(rotation),
            scale: differs(Pose { scale, ..Pose::IDENTITY }).then_some(scale),
            active: (!object.is_active_self).then_some(false),
            section: object.own_section,
            subscene: object.subscene.clone().map(Located::new),
            components,
            unknown: object.unknown.clone(),
            ..SourceObject::new(&object.name)
        }
    }
}

/// `value` as a file has it: each resolved reference becomes the text that `name_of` gives.
pub(crate) fn with_named_references(
    value: &SourceValue,
    name_of: &mut impl FnMut(ObjectId) -> String,
) -> SourceValue {
    let mut value = value.clone();
    value.for_each_leaf_mut(&mut |leaf| {
        let (object, index) = match *leaf {
            SourceData::Object(object) => (object, 0),
            SourceData::Component(object, _, index) => (object, index),
            _ => return,
        };
        *leaf = match (object.id().map(&mut *name_of), index) {
            (Some(name), 1..) => SourceValue::component_reference(name, index).data,
            (name, _) => SourceData::Text(name.unwrap_or_default()),
        };
    });
    value
}
