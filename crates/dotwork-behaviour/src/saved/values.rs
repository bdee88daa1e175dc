//! Serialized fields as a flat list, since a schema cannot describe a tree.

use dotwork_authoring::{
    AssetRef, Data as Form, Entry, FilePath, MAX_VALUE_DEPTH, ObjectId, ObjectRef, Value,
};
use dotwork_ecs::Data;

/// One node of a value. A list's or a table's parts follow it, each of a table's after its name.
#[derive(Data)]
pub(super) enum Token {
    None,
    Bool(bool),
    Integer(u128),
    Float32(f32),
    Float(f64),
    Text(String),
    List(u64),
    Table(u64),
    File(Option<String>, String),
    Object(Target),
    Component(Target, u32),
}

#[derive(Data, Clone, Copy)]
pub(super) enum Target {
    None,
    Scene(u64),
    Live(u64),
}

impl From<ObjectRef> for Target {
    fn from(reference: ObjectRef) -> Self {
        let in_scene = reference.id().map(|id| Self::Scene(id.to_bits()));
        in_scene.or(reference.live().map(Self::Live)).unwrap_or(Self::None)
    }
}

impl From<Target> for ObjectRef {
    fn from(target: Target) -> Self {
        match target {
            Target::None => Self::None,
            Target::Scene(bits) => Self::Scene(ObjectId::from_bits(bits)),
            Target::Live(bits) => Self::Live(bits),
        }
    }
}

pub(super) fn flatten(value: Value) -> Result<Vec<Token>, String> {
    let (mut tokens, mut stack) = (Vec::new(), vec![(value, 0)]);
    while let Some((value, depth)) = stack.pop() {
        if depth > MAX_VALUE_DEPTH {
            return Err(too_deep());
        }
        tokens.push(match value.data {
            Form::None => Token::None,
            Form::Bool(value) => Token::Bool(value),
            Form::Integer(number) => Token::Integer(number.cast_unsigned()),
            Form::Float32(number) => Token::Float32(number),
            Form::Float(number) => Token::Float(number),
            Form::Text(text) => Token::Text(text),
            Form::File(asset) => Token::File(
                asset.file().map(FilePath::to_string),
                asset.part().unwrap_or("").into(),
            ),
            Form::Object(object) => Token::Object(object.into()),
            Form::Component(object, _, index) => Token::Component(object.into(), index),
            Form::List(items) => {
                let token = Token::List(items.len() as u64);
                stack.extend(items.into_iter().rev().map(|item| (item, depth + 1)));
                token
            }
            Form::Table(entries) => {
                let token = Token::Table(entries.len() as u64);
                let parts =
                    entries.into_iter().rev().flat_map(|it| [it.value, it.key.into_owned().into()]);
                stack.extend(parts.map(|part| (part, depth + 1)));
                token
            }
            other => return Err(format!("a field holds {other:?}, which saves have no form for")),
        });
    }
    Ok(tokens)
}

pub(super) fn unflatten(
    tokens: &mut impl Iterator<Item = Token>,
    depth: usize,
) -> Result<Value, String> {
    let damaged = || "its fields are damaged".to_owned();
    if depth > MAX_VALUE_DEPTH {
        return Err(too_deep());
    }
    let form = match tokens.next().ok_or_else(damaged)? {
        Token::None => Form::None,
        Token::Bool(value) => Form::Bool(value),
        Token::Integer(bits) => Form::Integer(bits.cast_signed()),
        Token::Float32(number) => Form::Float32(number),
        Token::Float(number) => Form::Float(number),
        Token::Text(text) => Form::Text(text),
        Token::File(file, part) => Form::File(
            file.map(|it| AssetRef::new(FilePath::new(&it)).with_part(part)).unwrap_or_default(),
        ),
        Token::Object(target) => Form::Object(target.into()),
        // The field that reads it knows the type.
        Token::Component(target, index) => Form::Component(target.into(), "", index),
        Token::List(length) => {
            Form::List((0..length).map(|_| unflatten(tokens, depth + 1)).collect::<Result<_, _>>()?)
        }
        Token::Table(length) => {
            let entry = |_| match tokens.next() {
                Some(Token::Text(key)) => Ok(Entry::new(key, unflatten(tokens, depth + 1)?)),
                _ => Err(damaged()),
            };
            Form::Table((0..length).map(entry).collect::<Result<_, _>>()?)
        }
    };
    Ok(form.into())
}

fn too_deep() -> String {
    format!("its fields nest deeper than the limit of {MAX_VALUE_DEPTH}; flatten them")
}
