//! Carries a change to a baked value into the running value, field by field.

use std::sync::Arc;

use dotwork_storage::{Entity, Value};

type MergedFields = [(Arc<str>, Value)];

/// Gives the running entity for a baked one.
type EntityMapper<'a> = &'a dyn Fn(Entity) -> Entity;

/// Sets those parts of `running` in which `new` differs from `old`.
pub(super) fn merge(running: &mut Value, old: &Value, new: Value, map: EntityMapper<'_>) {
    if is_same(old, &new) {
        return;
    }
    match (running, old, new) {
        (Value::Struct(running), Value::Struct(old), Value::Struct(new))
            if !is_indivisible(old) =>
        {
            merge_fields(running, old, new, map);
        }
        (Value::Variant(a, running), Value::Variant(b, old), Value::Variant(c, new))
            if a == b && *b == c =>
        {
            merge_fields(running, old, new, map);
        }
        (Value::List(running), Value::List(old), Value::List(new))
            if running.len() == old.len() && old.len() == new.len() =>
        {
            running
                .iter_mut()
                .zip(old)
                .zip(new)
                .for_each(|((running, old), new)| merge(running, old, new, map));
        }
        (Value::Option(Some(running)), Value::Option(Some(old)), Value::Option(Some(new))) => {
            merge(running, old, *new, map);
        }
        (running, _, new) => {
            *running = new;
            remap(running, map);
        }
    }
}

fn merge_fields(
    running: &mut MergedFields,
    old: &MergedFields,
    new: Vec<(Arc<str>, Value)>,
    map: EntityMapper<'_>,
) {
    for (((_, running), (_, old)), (_, new)) in running.iter_mut().zip(old).zip(new) {
        merge(running, old, new, map);
    }
}

/// Replaces each reference in `running` for which `successor` gives another entity, and gives whether
/// there was any. `successor` gets the reference, and the one at the same place in `baked`.
pub(super) fn reconnect(
    running: &mut Value,
    baked: &Value,
    successor: &dyn Fn(Entity, Entity) -> Option<Entity>,
) -> bool {
    let visit = |has_changed: bool, (running, baked): (&mut Value, &Value)| {
        reconnect(running, baked, successor) || has_changed
    };
    match (running, baked) {
        (Value::Entity(running), Value::Entity(baked)) => {
            successor(*running, *baked).map(|new| *running = new).is_some()
        }
        (Value::List(running), Value::List(baked)) if running.len() == baked.len() => {
            running.iter_mut().zip(baked).fold(false, visit)
        }
        (Value::Option(Some(running)), Value::Option(Some(baked))) => {
            reconnect(running, baked, successor)
        }
        (Value::Variant(a, _), Value::Variant(b, _)) if a != b => false,
        (Value::Struct(running), Value::Struct(baked))
        | (Value::Variant(_, running), Value::Variant(_, baked)) => {
            running.iter_mut().zip(baked).map(|(a, b)| (&mut a.1, &b.1)).fold(false, visit)
        }
        _ => false,
    }
}

fn remap(value: &mut Value, map: EntityMapper<'_>) {
    match value {
        Value::Entity(entity) => *entity = map(*entity),
        Value::List(items) => items.iter_mut().for_each(|item| remap(item, map)),
        Value::Option(Some(inner)) => remap(inner, map),
        Value::Struct(fields) | Value::Variant(_, fields) => {
            fields.iter_mut().for_each(|(_, field)| remap(field, map));
        }
        _ => {}
    }
}

/// Part of one quaternion or matrix with the rest of another means nothing.
fn is_indivisible(fields: &MergedFields) -> bool {
    let names = || fields.iter().map(|(name, _)| &**name);
    names().eq(["x", "y", "z", "w"]) || names().take(2).eq(["x_axis", "y_axis"])
}

/// Equality by bits, so that NaN is no change and the sign of zero is one.
fn is_same(a: &Value, b: &Value) -> bool {
    let same_fields =
        |a: &MergedFields, b: &MergedFields| a.iter().zip(b).all(|((_, a), (_, b))| is_same(a, b));
    match (a, b) {
        (Value::F32(a), Value::F32(b)) => a.to_bits() == b.to_bits(),
        (Value::F64(a), Value::F64(b)) => a.to_bits() == b.to_bits(),
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Option(Some(a)), Value::Option(Some(b))) => is_same(a, b),
        (Value::Struct(a), Value::Struct(b)) => same_fields(a, b),
        (Value::Variant(x, a), Value::Variant(y, b)) => x == y && same_fields(a, b),
        _ => a == b,
    }
}
