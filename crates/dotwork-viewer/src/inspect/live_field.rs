//! Names one field of a running entity, and reads it in whatever frame the world is at.

use std::sync::Arc;

use dotwork::authoring::{SourceData, SourceValue};
use dotwork::behaviour::AnyHandle;
use dotwork::ecs::{Entity, World};
use dotwork::storage::Value;

/// What a field belongs to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum FieldOwner {
    /// The entity's component of this name.
    Component(Entity, Arc<str>),
    Behaviour(AnyHandle),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LiveField {
    pub(crate) owner: FieldOwner,
    /// The names of fields and the numbers of elements, from the outside in.
    pub(crate) path: Vec<String>,
}

impl LiveField {
    pub(crate) fn entity(&self) -> Entity {
        match self.owner {
            FieldOwner::Component(entity, _) => entity,
            FieldOwner::Behaviour(handle) => handle.game_object().entity(),
        }
    }

    /// The field's value as exact text, or `None` if it does not exist now. Unlike numbers, two such
    /// texts are equal if both are NaN.
    pub(crate) fn read(&self, world: &World) -> Option<String> {
        let whole = match &self.owner {
            FieldOwner::Component(entity, name) => {
                world.store().value(*entity, world.store().find_named(name)?).ok()?
            }
            FieldOwner::Behaviour(handle) => behaviour_value(*handle, world)?,
        };
        let part = self.path.iter().try_fold(&whole, |value, step| unwrapped(value).get(step))?;
        Some(format!("{part:?}"))
    }
}

/// The inspector shows an option's content in the option's place, so a path has no step for it.
fn unwrapped(value: &Value) -> &Value {
    match value {
        Value::Option(Some(inner)) => unwrapped(inner),
        _ => value,
    }
}

/// A behaviour's serialized fields, in the form that components' have.
pub(crate) fn behaviour_value(handle: AnyHandle, world: &World) -> Option<Value> {
    Some(convert(&handle.values(world).ok()?))
}

fn convert(value: &SourceValue) -> Value {
    match &value.data {
        SourceData::Bool(flag) => Value::Bool(*flag),
        SourceData::Integer(number) => Value::Int(*number),
        SourceData::Float32(number) => Value::F32(*number),
        SourceData::Float(number) => Value::F64(*number),
        SourceData::Text(text) => Value::String(text.clone()),
        SourceData::File(asset) => Value::String(asset.to_string()),
        SourceData::List(items) => Value::List(items.iter().map(convert).collect()),
        SourceData::Table(entries) => Value::Struct(
            entries.iter().map(|it| (Arc::from(&*it.key), convert(&it.value))).collect(),
        ),
        SourceData::Object(target) | SourceData::Component(target, ..) => {
            target.live().map_or(Value::Option(None), |bits| Value::Entity(Entity::from_bits(bits)))
        }
        SourceData::None => Value::Option(None),
        other => Value::String(format!("{other:?}")),
    }
}
