//! Structural changes and inspection by component id, for callers that cannot name a Rust type:
//! scripts, the C API and inspectors. Values are passed as [`Values`], a column that carries its
//! own type.

use std::sync::Arc;

use dotwork_storage::{ComponentId, Entity, Error, RuntimeComponent, TypeInfo, Value, Values};

use super::World;

/// One component of an entity, from [`World::inspect`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ComponentReport {
    /// Its id in this world.
    pub id: ComponentId,
    /// Its type.
    pub info: Arc<TypeInfo>,
    /// Whether it is enabled. One that is not enableable always is.
    pub enabled: bool,
    /// Its fields, unless it is opaque.
    pub value: Option<Value>,
}

impl World {
    /// Registers a type that is defined at run time. Defining the same type again gives the same id.
    ///
    /// ```
    /// use dotwork::ecs::RuntimeComponent;
    /// use dotwork::prelude::*;
    /// use dotwork::storage::{Shape, Values};
    ///
    /// let mut world = World::new();
    /// let layout = std::alloc::Layout::new::<u8>();
    /// let mana = world.define(RuntimeComponent::new("Mana", layout).field("left", 0, Shape::U8))?;
    ///
    /// let value = Values::from_bytes(world.store().info(mana), &[30])?;
    /// let wizard = world.spawn_values(1, vec![value])?[0];
    /// assert_eq!(world.store().value(wizard, mana)?.to_string(), "{ left: 30 }");
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn define(&mut self, component: RuntimeComponent) -> Result<ComponentId, Error> {
        self.store_mut().register_info(&Arc::new(component.into_info()?))
    }

    /// Creates `count` entities from untyped columns: `count` values of each per-entity type, and
    /// one of each shared or chunk component. [`define`](Self::define) has an example.
    pub fn spawn_values(
        &mut self,
        count: usize,
        columns: Vec<Values>,
    ) -> Result<Vec<Entity>, Error> {
        let entities = self.store_mut().spawn_values(count, columns)?;
        self.run_arrival_hooks_by_group(&entities, count);
        Ok(entities)
    }

    /// Adds or overwrites components, which may also be shared or chunk components. Each of
    /// `values` must hold exactly one value.
    ///
    /// ```
    /// use dotwork::prelude::*;
    /// use dotwork::storage::Values;
    ///
    /// let mut world = World::new();
    /// let (ghost, disabled) = (world.spawn(()), world.register::<Disabled>());
    /// let value = Values::from_vec(world.store().info(disabled), vec![Disabled])?;
    /// world.add_values(ghost, vec![value])?;
    /// assert!(world.has::<Disabled>(ghost));
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn add_values(&mut self, entity: Entity, values: Vec<Values>) -> Result<(), Error> {
        let store = self.store_mut();
        store.locate(entity)?;
        let mut types = Vec::with_capacity(values.len());
        for value in &values {
            types.push(store.register_info(value.info())?);
            if value.count() != 1 {
                let reason = format!("needs 1 value here, not {}", value.count()).into();
                return Err(Error::BadType { component: value.info().name().clone(), reason });
            }
        }
        self.write_types(entity, &types, |store| {
            values.into_iter().try_for_each(|value| store.add_value(entity, value))
        })
    }

    /// As [`remove`](Self::remove), by id.
    pub fn remove_ids(&mut self, entity: Entity, components: &[ComponentId]) -> bool {
        let types = self.store_mut().type_set(components);
        self.remove_set(entity, types)
    }

    /// Each of the entity's components with its fields, sorted by name.
    ///
    /// ```
    /// use dotwork::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let report = &world.inspect(orc)?[0];
    /// assert_eq!(&**report.info.name(), "Health");
    /// assert!(report.value.as_ref().unwrap().to_string().contains("10"));
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn inspect(&self, entity: Entity) -> Result<Vec<ComponentReport>, Error> {
        let store = self.store();
        let archetype = store.archetype_of(entity).ok_or(Error::NoSuchEntity(entity))?;
        let report = |&id: &ComponentId| {
            let info = store.info(id).clone();
            let value = info.shape().map(|_| store.value(entity, id)).transpose()?;
            Ok(ComponentReport { id, info, enabled: store.is_enabled(entity, id)?, value })
        };
        archetype.types().iter().map(report).collect()
    }
}
