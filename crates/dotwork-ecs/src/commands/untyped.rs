//! Commands whose types are known only at run time: those of scripts and hosts in other languages,
//! and those that come back from a save.

use dotwork_storage::{ComponentId, Entity, Error, Role, Store, Value, Values};

use super::action::{ActionResult, CommandAction};
use super::buffer::CommandBuffer;
use super::command::CommandVerb;
use super::operand::Operand;
use super::placeholders::PlaceholderResolver;
use crate::{BoxError, World};

/// Any action but a closure or a named command. Its verb decides whether it uses `values` or
/// `types`.
pub(super) struct UntypedAction {
    pub verb: CommandVerb,
    pub values: Vec<Values>,
    pub types: Vec<ComponentId>,
}

impl UntypedAction {
    fn with_values(verb: CommandVerb, values: Vec<Values>) -> Self {
        Self { verb, values, types: Vec::new() }
    }

    fn with_types(verb: CommandVerb, types: &[ComponentId]) -> Self {
        Self { verb, values: Vec::new(), types: types.to_vec() }
    }
}

impl CommandAction for UntypedAction {
    fn verb(&self) -> CommandVerb {
        self.verb
    }

    fn resolve(&mut self, _: &mut World, resolve: PlaceholderResolver<'_>) -> Result<(), BoxError> {
        self.values.iter_mut().for_each(|value| value.map_entities(resolve));
        Ok(())
    }

    fn apply(self, world: &mut World, target: Entity) -> ActionResult {
        let Self { verb, values, types } = self;
        match verb {
            CommandVerb::Spawn => return Ok(world.spawn_values(1, values)?[0]),
            CommandVerb::Instantiate => return Ok(world.instantiate(target)?),
            CommandVerb::Destroy => _ = world.destroy(target),
            CommandVerb::Add | CommandVerb::SetShared => world.add_values(target, values)?,
            CommandVerb::AddIfAbsent => world.add_absent_values(target, values)?,
            CommandVerb::Remove => _ = world.remove_ids(target, &types),
            CommandVerb::SetEnabled(enabled) => {
                let &[component] = &types[..] else { return Err("no entity has the type".into()) };
                world.store_mut().set_enabled(target, component, enabled)?;
            }
            CommandVerb::SetEntityEnabled(enabled) => world.set_entity_enabled(target, enabled)?,
            CommandVerb::Append => {
                values.into_iter().try_for_each(|tail| world.append_values(target, tail))?;
            }
            CommandVerb::Send => values.into_iter().for_each(|event| world.send_value(event)),
            CommandVerb::Trigger => {
                values.into_iter().try_for_each(|event| world.trigger_value(target, event))?;
            }
            CommandVerb::Run => return Err("a closure cannot come from a save".into()),
        }
        Ok(Entity::NULL)
    }

    fn operands(&self, store: &Store) -> Result<Vec<Operand>, BoxError> {
        let value = |value: &Values| match value.info().role() {
            Role::PerChunk => Err("a chunk's value cannot be saved in a command".into()),
            _ => Operand::of(value),
        };
        let values = self.values.iter().filter(|value| !value.info().is_transient()).map(value);
        let types = self.types.iter().map(|&id| Ok(Operand::named(store.info(id).name().clone())));
        values.chain(types).collect()
    }
}

/// Commands for types that are known only at run time. Any [`ComponentId`] must come from the world
/// that will play the buffer.
impl CommandBuffer {
    /// As [`World::spawn_values`], for one entity. Gives a placeholder.
    ///
    /// ```
    /// use dotwork::ecs::RuntimeComponent;
    /// use dotwork::prelude::*;
    /// use dotwork::storage::{Shape, Values};
    ///
    /// let mut world = World::new();
    /// let layout = std::alloc::Layout::new::<u8>();
    /// let lives = world.define(RuntimeComponent::new("Lives", layout).field("left", 0, Shape::U8))?;
    ///
    /// let mut commands = world.command_buffer();
    /// commands.spawn_values(vec![Values::from_bytes(world.store().info(lives), &[9])?]);
    /// world.play(commands);
    /// assert_eq!(world.entity_count(), 1);
    /// # Ok::<(), BoxError>(())
    /// ```
    pub fn spawn_values(&mut self, values: Vec<Values>) -> Entity {
        self.push_with_placeholder(
            Entity::NULL,
            UntypedAction::with_values(CommandVerb::Spawn, values),
        )
    }

    /// As [`World::add_values`].
    pub fn add_values(&mut self, entity: Entity, values: Vec<Values>) {
        self.push(entity, UntypedAction::with_values(CommandVerb::Add, values));
    }

    /// As [`World::append_values`].
    pub fn append_values(&mut self, entity: Entity, buffer: Values) {
        self.push(entity, UntypedAction::with_values(CommandVerb::Append, vec![buffer]));
    }

    /// As [`World::remove_ids`].
    pub fn remove_ids(&mut self, entity: Entity, components: &[ComponentId]) {
        self.push(entity, UntypedAction::with_types(CommandVerb::Remove, components));
    }

    /// As [`set_enabled`](Self::set_enabled), by id.
    pub fn set_enabled_id(&mut self, entity: Entity, component: ComponentId, enabled: bool) {
        self.push(
            entity,
            UntypedAction::with_types(CommandVerb::SetEnabled(enabled), &[component]),
        );
    }
}

impl World {
    /// Appends the elements of `buffer`, which is a single value of a buffer type, to the entity's
    /// buffer of that type. If the entity has none, `buffer` is added to it.
    pub fn append_values(&mut self, entity: Entity, buffer: Values) -> Result<(), Error> {
        let (store, info) = (self.store(), buffer.info());
        let known = store.find_named(info.name()).filter(|&id| store.has(entity, id));
        let refuse =
            |reason: &str| Error::BadType { component: info.name().clone(), reason: reason.into() };
        let Some(component) = known else { return self.add_values(entity, vec![buffer]) };
        if buffer.count() != 1 || !store.info(component).is_same_type(info) {
            return Err(refuse("can be given only one buffer of its own type to append"));
        }
        if let Some([tail]) = buffer.as_runtime_buffers() {
            let elements = self.store_mut().runtime_buffer_mut(entity, component)?;
            elements.extend_from_bytes(tail.as_bytes());
            return Ok(());
        }
        // The elements have a Rust type that cannot be named here, so they are joined in decoded
        // form.
        let tail = Value::decode(info.require_shape()?, &mut buffer.to_encoded()?.decoder());
        let (Value::List(mut elements), Ok(Value::List(tail))) =
            (store.value(entity, component)?, tail)
        else {
            return Err(refuse("is not a buffer"));
        };
        elements.extend(tail);
        self.add_values(entity, vec![Values::from_value(info, &Value::List(elements))?])
    }
}
