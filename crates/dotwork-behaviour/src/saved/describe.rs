//! The records of a save as a diff shows them: each behaviour under its entity and the name of its
//! type, with its fields by name. It needs none of the game's types.

use std::collections::BTreeMap;
use std::sync::Arc;

use dotwork_authoring::{FilePath, ObjectRef, SourceData as Form};
use dotwork_ecs::{Entity, StateEntry};
use dotwork_storage::Value;

use super::format::{SavedBehaviour, SavedObject, SavedRuntime, SavedTimer};
use crate::tokens::{Token, TokenCodec};

pub(super) fn entries(saved: SavedRuntime) -> Vec<StateEntry> {
    let (mut codec, mut entries) = (TokenCodec::default(), Vec::new());
    let mut add = |entity: Option<u64>, name: &str, value: Value| {
        entries.push(StateEntry::new(entity.map(Entity::from_bits), name, value));
    };
    let mut attached: BTreeMap<(u64, u32), (&str, &SavedBehaviour)> = BTreeMap::new();
    for saved_type in &saved.types {
        let (name, behaviours) = (saved_type.name.as_str(), &saved_type.behaviours);
        attached.extend(behaviours.iter().map(|it| ((it.entity, it.place), (name, it))));
    }
    for object in &saved.objects {
        let own = attached.range((object.entity, 0)..=(object.entity, u32::MAX));
        let (mut counts, mut lifecycles) = (BTreeMap::<&str, u32>::new(), Vec::new());
        for (_, &(name, behaviour)) in own {
            let name = match *counts.entry(name).and_modify(|count| *count += 1).or_insert(1) {
                1 => name.to_owned(),
                count => format!("{name} {count}"),
            };
            add(Some(object.entity), &name, fields(&behaviour.fields, &mut codec));
            let lifecycle = record([
                ("type", Value::String(name)),
                ("serial", Value::of(&behaviour.serial)),
                ("progress", Value::of(&behaviour.progress)),
            ]);
            lifecycles.push(lifecycle);
        }
        add(Some(object.entity), "game object", object_record(object, lifecycles));
    }
    for timer in &saved.timers {
        let name = format!("timer {} ({})", timer.number, timer.name);
        add(Some(timer.entity), &name, timer_record(timer, &mut codec));
    }
    let order = saved.types.iter().map(|it| {
        let entities = it.behaviours.iter().map(|it| Value::Entity(Entity::from_bits(it.entity)));
        record([
            ("type", Value::String(it.name.clone())),
            ("objects", Value::List(entities.collect())),
        ])
    });
    // The checksum leaves out where each peer has the game's files, and so does this.
    let mut templates: Vec<Vec<u64>> = saved.prefabs.values().cloned().collect();
    templates.sort_unstable();
    let general = record([
        ("call_order", Value::List(order.collect())),
        ("doomed", Value::of(&saved.doomed)),
        ("delayed", Value::of(&saved.delayed)),
        ("prefabs", Value::of(&templates)),
        ("startups_done", Value::of(&saved.startups_done)),
        ("latest_coroutine", Value::of(&saved.latest_coroutine)),
        ("latest_timer", Value::of(&saved.latest_timer)),
    ]);
    add(None, "game objects", general);
    add(None, "Input", Value::of(&saved.input));
    entries
}

fn object_record(object: &SavedObject, behaviours: Vec<Value>) -> Value {
    record([
        ("name", Value::of(&object.name)),
        ("is_active_self", Value::Bool(object.is_active_self)),
        ("is_active", Value::Bool(object.is_active)),
        ("is_doomed", Value::Bool(object.is_doomed)),
        ("behaviours", Value::List(behaviours)),
        ("next_serial", Value::of(&object.next_serial)),
        ("last_transform", Value::of(&object.last_transform)),
    ])
}

fn timer_record(timer: &SavedTimer, codec: &mut TokenCodec) -> Value {
    record([
        ("behaviour", Value::of(&timer.place)),
        ("is_real_time", Value::Bool(timer.is_real_time)),
        ("due", Value::F64(timer.due)),
        ("interval", Value::of(&timer.interval)),
        ("frame", Value::of(&timer.frame)),
        ("value", fields(&timer.value, codec)),
    ])
}

fn record<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Struct(fields.into_iter().map(|(name, value)| (Arc::from(name), value)).collect())
}

fn fields(tokens: &[Token], codec: &mut TokenCodec) -> Value {
    codec.unflatten(tokens).map_or_else(Value::String, convert)
}

fn convert(value: dotwork_authoring::SourceValue) -> Value {
    let entity = |it: ObjectRef| Value::Entity(it.live().map_or(Entity::NULL, Entity::from_bits));
    match value.data {
        Form::Bool(flag) => Value::Bool(flag),
        Form::Integer(number) => Value::Int(number),
        Form::Float32(number) => Value::F32(number),
        Form::Float(number) => Value::F64(number),
        Form::Text(text) => Value::String(text),
        Form::List(items) => Value::List(items.into_iter().map(convert).collect()),
        Form::Table(entries) => Value::Struct(
            entries.into_iter().map(|it| (it.key.into(), convert(it.value))).collect(),
        ),
        Form::File(asset) => {
            let name = asset.file().map_or("", FilePath::file_name);
            Value::String(asset.part().map_or(name.to_owned(), |part| format!("{name}#{part}")))
        }
        Form::Object(object) => entity(object),
        Form::Component(object, _, index) => {
            record([("object", entity(object)), ("index", Value::of(&index))])
        }
        Form::Blob(blob) => Value::Blob(blob.content().clone(), blob.shape().clone()),
        _ => Value::Option(None),
    }
}
