//! The component types that the host can name, and their values as bytes.

use std::sync::Arc;

use bytemuck::Pod;
use dotwork::ecs::{
    Component, ComponentId, Destroyed, Disabled, Entity, Error, Prefab, RuntimeComponent, World,
};
use dotwork::scene::{Name, SceneMember, SceneRoot, Section, Subscene};
use dotwork::storage::{Store, TypeInfo, Values};
use dotwork::transform::{Children, LocalToWorld, LocalTransform, Parent, PostTransformMatrix};

use crate::component::*;
use crate::error::{Refusal, Result};

/// A world's types by `dw_component`, less one. It is a resource of the world. The store's other
/// types are out of the host's reach, since their bytes are not the host's to read or write.
pub(crate) struct Types(Vec<Type>);

/// A type whose values, or whose elements, are valid whatever their bytes.
#[derive(Clone)]
pub(crate) struct Type {
    pub id: ComponentId,
    pub info: Arc<TypeInfo>,
    /// Makes a value from bytes whose size has been checked.
    make: fn(&Arc<TypeInfo>, &[u8]) -> std::result::Result<Values, Error>,
    read: fn(&Store, Entity, ComponentId) -> std::result::Result<&[u8], Error>,
}

impl Types {
    pub(crate) fn install(world: &mut World) {
        let built_in = [
            (DW_PREFAB, Type::tag::<Prefab>(world)),
            (DW_DISABLED, Type::tag::<Disabled>(world)),
            (DW_DESTROYED, Type::tag::<Destroyed>(world)),
            (DW_LOCAL_TRANSFORM, Type::plain::<LocalTransform>(world)),
            (DW_LOCAL_TO_WORLD, Type::plain::<LocalToWorld>(world)),
        ];
        debug_assert!(built_in.iter().map(|(number, _)| *number).eq(1..=5));
        world.insert_resource(Self(built_in.map(|(_, known)| known).into()));

        // Scenes will need these names, so the host must not take them.
        world.register::<Name>();
        world.register::<SceneMember>();
        world.register::<SceneRoot>();
        world.register::<Section>();
        world.register::<Subscene>();
        world.register::<Parent>();
        world.register::<Children>();
        world.register::<PostTransformMatrix>();
    }

    pub(crate) fn of(world: &World) -> &Self {
        world.resource()
    }

    pub(crate) fn get(&self, component: dw_component) -> Result<&Type> {
        let index = component.checked_sub(1).ok_or_else(|| Refusal::null("component"))?;
        self.0.get(index as usize).ok_or_else(|| {
            Refusal::argument(format_args!("this world has not defined a component {component}"))
        })
    }

    pub(crate) fn define(world: &mut World, definition: RuntimeComponent) -> Result<dw_component> {
        let (wanted, store) = (definition.clone().into_info()?, world.store());
        if let Some(known) = store.find_named(wanted.name()).map(|id| store.info(id)) {
            let is_same = known.is_same_type(&wanted)
                && known.is_enableable() == wanted.is_enableable()
                && known.is_tracked() == wanted.is_tracked()
                && known.is_cleanup() == wanted.is_cleanup();
            if !is_same && !known.is_loaded() {
                let name = wanted.name();
                let message =
                    format!("`{name}` is the name of another component; choose a new one");
                return Err(Refusal::argument(message));
            }
        }
        let id = world.define(definition)?;
        let info = world.store().info(id).clone();
        let types = &mut world.resource_mut::<Self>().0;
        let index = types.iter().position(|known| known.id == id).unwrap_or_else(|| {
            types.push(Type::defined(id, info));
            types.len() - 1
        });
        Ok(index as dw_component + 1)
    }
}

impl Type {
    fn tag<T: Component + Default>(world: &mut World) -> Self {
        let id = world.register::<T>();
        Self {
            id,
            info: world.store().info(id).clone(),
            make: |info, _| Values::from_vec(info, vec![T::default()]),
            read: |store, entity, _| store.get::<T>(entity).map(|_| &[][..]),
        }
    }

    fn plain<T: Component + Pod>(world: &mut World) -> Self {
        let id = world.register::<T>();
        Self {
            id,
            info: world.store().info(id).clone(),
            make: |info, bytes| {
                Values::from_vec::<T>(info, vec![bytemuck::pod_read_unaligned(bytes)])
            },
            read: |store, entity, _| store.get::<T>(entity).map(bytemuck::bytes_of),
        }
    }

    fn defined(id: ComponentId, info: Arc<TypeInfo>) -> Self {
        if info.is_runtime() {
            return Self { id, info, make: Values::from_bytes, read: Store::bytes };
        }
        Self {
            id,
            info,
            make: Values::from_elements,
            read: |store, entity, id| store.runtime_buffer(entity, id).map(|list| list.as_bytes()),
        }
    }

    pub(crate) fn is_buffer(&self) -> bool {
        self.info.runtime_element().is_some()
    }

    /// An error that starts with the type's name.
    pub(crate) fn refuse(&self, reason: &str) -> Refusal {
        Refusal::argument(format_args!("`{}` {reason}", self.info.name()))
    }

    /// Its id, unless only the library may add and remove it.
    pub(crate) fn changeable(&self) -> Result<ComponentId> {
        match self.id {
            ComponentId::DESTROYED => Err(self.refuse("comes and goes only by destruction")),
            id => Ok(id),
        }
    }

    pub(crate) fn check_size(&self, given: usize) -> Result {
        let size = self.info.runtime_element().unwrap_or(self.info.layout()).size();
        match self.is_buffer() {
            true if given.is_multiple_of(size) => Ok(()),
            true => Err(self.refuse(&format!("takes a multiple of {size} bytes, not {given}"))),
            false if given == size => Ok(()),
            false => Err(self.refuse(&format!("takes {size} bytes, not {given}"))),
        }
    }

    pub(crate) fn value(&self, bytes: &[u8]) -> Result<Values> {
        self.changeable()?;
        self.check_size(bytes.len())?;
        Ok((self.make)(&self.info, bytes)?)
    }

    /// The type's name and the entity's value.
    pub(crate) fn read<'a>(
        &'a self,
        store: &'a Store,
        entity: Entity,
    ) -> Result<(&'a str, &'a [u8])> {
        Ok((self.info.name(), (self.read)(store, entity, self.id)?))
    }
}
