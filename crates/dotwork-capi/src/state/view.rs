//! Views: C structs that stand for some fields of a component that is a Rust type.
//!
//! The host never sees such a component's memory. Fields are copied between the two by name, through
//! the schema that saves use, so whatever the host writes is checked as a file's content would be.

use std::sync::Arc;

use dotwork::storage::{Field, Shape, TypeInfo, Value, Values};

use crate::boundary::error::{ApiError, Result};

pub(super) struct TypeView {
    /// The host's struct, as a run-time type that no store has.
    pub host_type: Arc<TypeInfo>,
    component: Arc<TypeInfo>,
}

impl TypeView {
    pub fn new(host_type: TypeInfo, component: Arc<TypeInfo>) -> Result<Self> {
        let name = component.name();
        check(host_type.require_shape()?, component.require_shape()?, name)?;
        Ok(Self { host_type: Arc::new(host_type), component })
    }

    /// The host's struct for a value of the component.
    pub fn read(&self, value: &Value) -> Result<Vec<u8>> {
        let fields = project(value, self.component.require_shape()?, self.shape()?);
        let copy = Values::from_value(&self.host_type, &fields)?;
        Ok(copy.as_bytes().expect("a run-time type has bytes").to_vec())
    }

    /// The component with the host's fields. The others are those of `base`, or else their defaults.
    pub fn write(&self, bytes: &[u8], base: Option<Value>) -> Result<Values> {
        let encoded = Values::from_bytes(&self.host_type, bytes)?.to_encoded()?;
        let given = Value::decode(self.shape()?, &mut encoded.decoder())?;
        let base = match base {
            Some(base) => base,
            None => self.default_value()?,
        };
        let merged = overlay(Some(&base), self.component.require_shape()?, given)?;
        Ok(Values::from_value(&self.component, &merged)?)
    }

    fn default_value(&self) -> Result<Value> {
        let encoded =
            Values::from_value(&self.component, &Value::Struct(Vec::new()))?.to_encoded()?;
        Ok(Value::decode(self.component.require_shape()?, &mut encoded.decoder())?)
    }

    fn shape(&self) -> Result<&Shape> {
        Ok(self.host_type.require_shape()?)
    }
}

fn field_named<'a>(fields: &'a [Field], name: &str) -> Option<&'a Field> {
    fields.iter().find(|field| &**field.name() == name)
}

/// Checks that every part of the host's struct stands for a part of the component.
fn check(host: &Shape, real: &Shape, path: &str) -> Result {
    let is_integer = |shape: &Shape| {
        shape.scalar_size().is_some()
            && !matches!(shape, Shape::Bool | Shape::F32 | Shape::F64 | Shape::Entity)
    };
    match (host, real) {
        (_, Shape::Option(inner)) => check(host, inner, path),
        (Shape::Struct(wanted), Shape::Struct(fields)) => wanted.iter().try_for_each(|wanted| {
            let name = wanted.name();
            let field = field_named(fields, name).ok_or_else(|| {
                ApiError::argument(format_args!("`{path}` has no field `{name}`; it is `{real}`"))
            })?;
            check(wanted.shape(), field.shape(), &format!("{path}.{name}"))
        }),
        // An array stands for a vector's or a quaternion's members, in order.
        (Shape::Array(element, len), Shape::Struct(fields)) if *len as usize == fields.len() => {
            fields.iter().try_for_each(|field| check(element, field.shape(), path))
        }
        (_, Shape::Struct(fields)) if fields.len() == 1 => check(host, fields[0].shape(), path),
        (_, Shape::Enum(variants))
            if is_integer(host) && variants.iter().all(|it| it.fields().is_empty()) =>
        {
            Ok(())
        }
        _ if host == real => Ok(()),
        _ => Err(ApiError::argument(format_args!("`{path}` is `{real}`, not `{host}`"))),
    }
}

/// The parts of `value` that the host's struct has. The shapes have passed [`check`].
fn project(value: &Value, real: &Shape, host: &Shape) -> Value {
    match (value, real, host) {
        (Value::Option(Some(value)), Shape::Option(inner), _) => project(value, inner, host),
        (Value::Option(None), ..) => zero(host),
        (Value::Struct(values), Shape::Struct(fields), _) => {
            let mut parts = values.iter().zip(fields).map(|((_, value), field)| (value, field));
            match host {
                Shape::Struct(wanted) => {
                    let shown = parts.filter_map(|(value, field)| {
                        let host = field_named(wanted, field.name())?.shape();
                        Some((field.name().clone(), project(value, field.shape(), host)))
                    });
                    Value::Struct(shown.collect())
                }
                Shape::Array(element, len) if *len as usize == fields.len() => Value::List(
                    parts.map(|(value, field)| project(value, field.shape(), element)).collect(),
                ),
                _ => parts.next().map_or(zero(host), |(only, it)| project(only, it.shape(), host)),
            }
        }
        (Value::Variant(name, _), Shape::Enum(variants), _) => {
            Value::Int(variants.iter().take_while(|it| it.name() != name).count() as i128)
        }
        _ => value.clone(),
    }
}

/// Parts that a struct or an array lacks are written as zero.
fn zero(host: &Shape) -> Value {
    match host {
        Shape::Struct(_) => Value::Struct(Vec::new()),
        Shape::Array(..) => Value::List(Vec::new()),
        Shape::Bool => Value::Bool(false),
        Shape::Entity => Value::Entity(Default::default()),
        _ => Value::Int(0),
    }
}

/// `base` with the parts that the host has `given`. The shapes have passed [`check`].
fn overlay(base: Option<&Value>, real: &Shape, given: Value) -> Result<Value> {
    match (real, given) {
        (Shape::Option(inner), given) => {
            let base =
                if let Some(Value::Option(Some(base))) = base { Some(&**base) } else { None };
            Ok(Value::Option(Some(Box::new(overlay(base, inner, given)?))))
        }
        (Shape::Struct(fields), given) => {
            let names = fields.iter().map(|field| field.name().clone());
            let given: Vec<(Arc<str>, Value)> = match given {
                Value::Struct(named) => named,
                Value::List(elements) if elements.len() == fields.len() => {
                    names.zip(elements).collect()
                }
                only => names.zip([only]).collect(),
            };
            let mut merged = base.cloned().unwrap_or(Value::Struct(Vec::new()));
            for (name, part) in given {
                let field = field_named(fields, &name).expect("the view was checked");
                merged.set_field(&name, overlay(merged.get(&name), field.shape(), part)?)?;
            }
            Ok(merged)
        }
        (Shape::Enum(variants), Value::Int(number)) => {
            let variant = usize::try_from(number).ok().and_then(|index| variants.get(index));
            let variant = variant.ok_or_else(|| {
                ApiError::argument(format_args!("{number} is none of `{real}`, which count from 0"))
            })?;
            Ok(Value::Variant(variant.name().clone(), Vec::new()))
        }
        (_, given) => Ok(given),
    }
}
