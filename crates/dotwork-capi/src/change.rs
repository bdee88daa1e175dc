//! Changes to entities: checked when they are asked for, and made then or after a query's pass.

use std::collections::VecDeque;

use dotwork::ecs::{ComponentId, Entity, Error, World};
use dotwork::storage::Values;

use crate::component::dw_component;
use crate::entity::{DW_MAX_VALUES, dw_value};
use crate::error::{Refusal, Result, at_most};
use crate::pointers::array;
use crate::types::Types;

pub(crate) enum Change {
    Create(Vec<Values>),
    Instantiate,
    Destroy,
    Add(Values),
    Remove(ComponentId),
    SetEnabled(ComponentId, bool),
    Append(ComponentId, Values),
}

impl Change {
    /// Needs POINTERS, as do `add` and `append`.
    pub(crate) unsafe fn create(
        types: &Types,
        values: *const dw_value,
        count: usize,
    ) -> Result<Self> {
        at_most(DW_MAX_VALUES, count, "count")?;
        // SAFETY: POINTERS.
        let values = unsafe { array(values, count, "values") }?;
        let mut copies = Vec::with_capacity(count);
        for (index, value) in values.iter().enumerate() {
            if values[..index].iter().any(|earlier| earlier.component == value.component) {
                return Err(types.get(value.component)?.refuse("is listed twice for one entity"));
            }
            // SAFETY: POINTERS.
            copies.push(unsafe { value.copy(types) }?);
        }
        Ok(Self::Create(copies))
    }

    pub(crate) unsafe fn add(types: &Types, value: dw_value) -> Result<Self> {
        // SAFETY: POINTERS.
        unsafe { value.copy(types) }.map(Self::Add)
    }

    pub(crate) unsafe fn append(types: &Types, elements: dw_value) -> Result<Self> {
        let buffer = types.get(elements.component)?;
        if !buffer.is_buffer() {
            return Err(buffer.refuse("is not a buffer"));
        }
        // SAFETY: POINTERS.
        Ok(Self::Append(buffer.id, unsafe { elements.copy(types) }?))
    }

    pub(crate) fn remove(types: &Types, component: dw_component) -> Result<Self> {
        types.get(component)?.changeable().map(Self::Remove)
    }

    pub(crate) fn set_enabled(
        types: &Types,
        component: dw_component,
        enabled: bool,
    ) -> Result<Self> {
        match types.get(component)? {
            known if known.info.is_enableable() => Ok(Self::SetEnabled(known.id, enabled)),
            known => Err(known.refuse("was not defined with `DW_COMPONENT_ENABLEABLE`")),
        }
    }

    /// Gives the entity that it made, or else `target`.
    pub(crate) fn apply(self, world: &mut World, target: Entity) -> Result<Entity> {
        if !matches!(self, Self::Create(_)) {
            world.store().locate(target)?;
        }
        match self {
            Self::Create(values) => return Ok(world.spawn_values(1, values)?[0]),
            Self::Instantiate => return Ok(world.instantiate(target)?),
            Self::Destroy => _ = world.destroy(target),
            Self::Remove(id) => _ = world.remove_ids(target, &[id]),
            Self::SetEnabled(id, enabled) => world.store_mut().set_enabled(target, id, enabled)?,
            Self::Append(id, value) if world.store().has(target, id) => {
                let added = &value.as_runtime_buffers().expect("`append` checked the type")[0];
                let buffer = world.store_mut().runtime_buffer_mut(target, id)?;
                buffer.extend_from_bytes(added.as_bytes());
            }
            Self::Add(value) | Self::Append(_, value) => world.add_values(target, vec![value])?,
        }
        Ok(target)
    }

    fn makes_entity(&self) -> bool {
        matches!(self, Self::Create(_) | Self::Instantiate)
    }

    fn values(&mut self) -> &mut [Values] {
        match self {
            Self::Create(values) => values,
            Self::Add(value) | Self::Append(_, value) => std::slice::from_mut(value),
            _ => &mut [],
        }
    }

    fn function(&self) -> &'static str {
        match self {
            Self::Create(_) => "dw_defer_create",
            Self::Instantiate => "dw_defer_instantiate",
            Self::Destroy => "dw_defer_destroy",
            Self::Add(_) => "dw_defer_add",
            Self::Remove(_) => "dw_defer_remove",
            Self::SetEnabled(..) => "dw_defer_set_enabled",
            Self::Append(..) => "dw_defer_append",
        }
    }
}

/// The changes that one callback has deferred.
pub(crate) struct Deferred {
    /// The generation of its placeholders.
    mark: u32,
    placeholders: u32,
    changes: Vec<(Entity, Change)>,
}

impl Deferred {
    /// The list of callback number `number` in its pass.
    pub(crate) fn new(number: usize) -> Self {
        Self { mark: number as u32 | 1 << 31, placeholders: 0, changes: Vec::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Gives a placeholder if the change makes an entity, or else `target`.
    pub(crate) fn record(&mut self, target: Entity, change: Change) -> Entity {
        let makes_entity = change.makes_entity();
        self.changes.push((target, change));
        if !makes_entity {
            return target;
        }
        self.placeholders += 1;
        Entity::from_bits(u64::from(self.mark) << 32 | u64::from(self.placeholders - 1))
    }

    /// Makes the changes in order. One that fails is noted, and the rest are still made.
    pub(crate) fn play(self, world: &mut World, origin: &str) {
        let mut made: Vec<Entity> = Vec::new();
        for (target, mut change) in self.changes {
            let (function, makes_entity) = (change.function(), change.makes_entity());
            let mut foreign = None;
            let mut resolve = |entity: Entity| match made.get(entity.index() as usize) {
                _ if !entity.is_placeholder() => entity,
                Some(&real) if entity.generation() == self.mark => real,
                _ => *foreign.get_or_insert(entity),
            };
            let target = resolve(target);
            change.values().iter_mut().for_each(|value| value.map_entities(&mut resolve));
            let outcome = match foreign {
                Some(placeholder) => Err(Error::NoSuchEntity(placeholder).into()),
                None => change.apply(world, target),
            };
            let entity = outcome.unwrap_or_else(|cause| {
                let message = format!("`{function}` from `{origin}` was skipped: {cause}");
                Skipped::of(world).push_back(Refusal::new(cause.code, message));
                Entity::NULL
            });
            made.extend(makes_entity.then_some(entity));
        }
    }
}

/// Why deferred changes were skipped since the latest frame began. It is a resource of the world.
#[derive(Default)]
pub(crate) struct Skipped(VecDeque<Refusal>);

impl Skipped {
    pub(crate) fn of(world: &mut World) -> &mut VecDeque<Refusal> {
        &mut world.resource_or_default::<Self>().0
    }
}
