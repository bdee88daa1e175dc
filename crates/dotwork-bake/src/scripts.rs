//! Baking for *scripts*: types that a game runs much as they were authored, such as behaviours.
//!
//! A script's baker gets its component as untyped values. It usually wants its object *whole*: with
//! an entity that can move, and the same for all its descendants, whether or not they have bakers.

use std::sync::Arc;

use dotwork_authoring::{AuthoringType, FilePath, Object, ObjectRef, PrefabRef, SceneComponent};
use dotwork_ecs::{Buffer, BufferElement, Entity};
use dotwork_storage::Store;

use crate::bakery::RegisteredBaker;
use crate::{BakeError, Baker, Bakery, TransformUsage};

impl Bakery {
    /// Adds a type, and a baker that gets its components as values, even those that are switched
    /// off. It is not used if the type has an ordinary baker, or for a scene that is being started
    /// as game objects, whose scripts are made from the scene itself.
    pub fn add_script_baker(
        &mut self,
        script: AuthoringType,
        bake: impl Fn(&SceneComponent, &mut Baker<'_>) -> Result<(), BakeError> + Send + Sync + 'static,
    ) -> Result<&mut Self, BakeError> {
        self.loader_mut().types_mut().add(script)?;
        let bakers = self.bakers_of_mut(script.name());
        if bakers.iter().all(|baker| baker.is_for_script) {
            let (name, bake) = (script.name(), Arc::new(bake));
            *bakers = vec![RegisteredBaker { name, bake, is_for_script: true }];
        }
        Ok(self)
    }

    /// Gives the entity of each [whole](Baker::whole_object) object the component that `mark` makes
    /// from that object and from whether it is in a prefab.
    ///
    /// From now on, all of a scene whose `mode` is `"objects"` is baked whole.
    pub fn mark_whole_objects<T: dotwork_ecs::Component>(
        &mut self,
        mark: fn(&Object, bool) -> T,
    ) -> &mut Self {
        self.whole_mark = Some(Arc::new(move |store, entity, object, is_in_prefab| {
            store.add(entity, mark(object, is_in_prefab))
        }));
        self
    }

    /// The same for the other objects of a [whole prefab](Baker::whole_prefab).
    pub fn mark_prefab_parts<T: dotwork_ecs::Component>(
        &mut self,
        mark: fn(&Object) -> T,
    ) -> &mut Self {
        self.part_mark =
            Some(Arc::new(move |store, entity, object, _| store.add(entity, mark(object))));
        self
    }
}

impl Baker<'_> {
    /// The entity of an object, or the null entity if the field is empty. The object and all its
    /// descendants get entities that can move, in the hierarchy that the scene gives them.
    pub fn whole_object(&mut self, object: impl Into<ObjectRef>) -> Entity {
        self.entity_of(object, TransformUsage::WHOLE)
    }

    /// As [`prefab`](Self::prefab), and all its objects get entities that can move, in the
    /// hierarchy that its file gives them.
    pub fn whole_prefab(&mut self, prefab: &PrefabRef) -> Result<Entity, BakeError> {
        let root = self.prefab(prefab)?;
        self.run.whole_prefabs.extend(prefab.file().cloned());
        Ok(root)
    }

    /// Adds an element to a buffer on the object's entity. Unlike [`add_buffer`](Self::add_buffer),
    /// several bakers may do this. The elements are in the order of the object's components.
    pub fn append<E: BufferElement + Clone>(&mut self, element: E) {
        self.entity(TransformUsage::NONE);
        self.run.appends.push(Box::new(move |store: &mut Store, entity: Entity| {
            let buffer = store.register::<Buffer<E>>();
            if !store.has(entity, buffer) {
                return store.add(entity, Buffer::from_iter([element.clone()]));
            }
            store.get_mut::<Buffer<E>>(entity).map(|buffer| buffer.push(element.clone()))
        }));
    }

    /// A file's path from the outermost scene, which does not depend on the working directory and
    /// so can be part of the output.
    pub fn portable_path(&self, file: &FilePath) -> FilePath {
        file.relative_to(self.origin).map_or_else(|| file.clone(), FilePath::from)
    }
}
