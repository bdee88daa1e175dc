//! Fits a value to a shape that it was not written for, so that old saves open after a type changes.
//!
//! Fields and variants are matched by name, then by former name. A field that the value lacks gets
//! its default, and one that the shape lacks is left out. A number converts only if it stays exact.

use std::sync::Arc;

use super::{AnyBlob, BlobId, DataError, Decoder, Encoded, Encoder, Field, Shape, Value};
use crate::OrderedMap;

/// Rewrites a value from an old file before it is fitted to the current type. It runs only when the
/// stored shape differs from the current one. Name it in `#[component(migrate = ..)]`.
pub type MigrationHook = fn(&mut Value) -> Result<(), DataError>;

/// Converts encoded values from one shape to another.
#[derive(Debug)]
#[doc(hidden)]
pub struct Migration<'a> {
    from: &'a Shape,
    to: &'a Shape,
    hook: Option<MigrationHook>,
    converter: ValueConverter,
}

impl<'a> Migration<'a> {
    /// A conversion that calls `hook` on each value first.
    pub fn new(from: &'a Shape, to: &'a Shape, hook: Option<MigrationHook>) -> Self {
        Self { from, to, hook, converter: ValueConverter::default() }
    }

    /// Converts one value. After an error, `output` ends in part of a value.
    pub fn convert(
        &mut self,
        input: &mut Decoder<'_>,
        output: &mut Encoder,
    ) -> Result<(), DataError> {
        let mut value = Value::decode(self.from, input)?;
        if let Some(hook) = self.hook {
            hook(&mut value)?;
        }
        self.converter.write(&value, self.to, output)
    }
}

impl Value {
    /// Encodes the value as `shape`, by the rules that old files are read with.
    pub fn encode_as(&self, shape: &Shape) -> Result<Encoded, DataError> {
        let mut output = Encoder::new();
        ValueConverter::default().write(self, shape, &mut output)?;
        Ok(output.finish())
    }
}

#[derive(Debug)]
struct ConvertedBlob {
    original: AnyBlob,
    shape: Arc<Shape>,
    result: AnyBlob,
}

/// Encodes [`Value`]s in a given shape.
#[derive(Debug, Default)]
struct ValueConverter {
    /// Each blob is converted once, however many values refer to it.
    blobs: OrderedMap<BlobId, Vec<ConvertedBlob>>,
}

impl ValueConverter {
    fn write(&mut self, value: &Value, shape: &Shape, out: &mut Encoder) -> Result<(), DataError> {
        match (value, shape) {
            (Value::Bool(value), Shape::Bool) => out.write(value),
            (Value::Entity(entity), Shape::Entity) => out.write(entity),
            (Value::String(text), Shape::String) => out.write_str(text),
            (Value::F32(number), Shape::F32) => out.write(number),
            (Value::Option(None), Shape::Option(_)) => out.write(&false),
            (Value::Option(Some(value)), Shape::Option(inner)) => {
                out.write(&true);
                self.write(value, inner, out)?;
            }
            (Value::Option(Some(value)), _) => self.write(value, shape, out)?,
            (_, Shape::Option(inner)) => {
                out.write(&true);
                self.write(value, inner, out)?;
            }
            (Value::List(elements), Shape::List(element)) => {
                out.write_len(elements.len());
                self.write_elements(elements, element, out)?;
            }
            (Value::List(elements), Shape::Array(element, len))
                if elements.len() <= *len as usize =>
            {
                self.write_elements(elements, element, out)?;
                match *len as usize {
                    0 => out.write(&0u8),
                    len => (elements.len()..len).try_for_each(|_| write_zero(element, out))?,
                }
            }
            (Value::Struct(_), Shape::Struct(fields)) if fields.is_empty() => out.write(&0u8),
            (Value::Struct(values), Shape::Struct(fields)) => {
                self.write_fields(values, fields, out)?;
            }
            (Value::Variant(name, values), Shape::Enum(variants)) => {
                let index = (variants.iter().position(|variant| variant.name() == name))
                    .or_else(|| variants.iter().position(|v| v.former_names().contains(&&**name)))
                    .ok_or_else(|| mismatch(&format!("the variant `{name}`"), shape))?;
                out.write(&(index as u16));
                self.write_fields(values, variants[index].fields(), out)?;
            }
            (Value::Blob(blob, from), Shape::Blob(to)) if from == to => out.write_blob(blob),
            (Value::Blob(blob, from), Shape::Blob(to)) => {
                out.write_blob(&self.convert_blob(blob, from, to)?);
            }
            (Value::Int(_) | Value::F32(_) | Value::F64(_), _) => {
                write_number(value, shape, out)
                    .ok_or_else(|| mismatch(&value.to_string(), shape))?;
            }
            _ => return Err(mismatch(value.kind(), shape)),
        }
        Ok(())
    }

    fn write_elements(
        &mut self,
        elements: &[Value],
        shape: &Shape,
        out: &mut Encoder,
    ) -> Result<(), DataError> {
        let mut indexed = elements.iter().enumerate();
        indexed
            .try_for_each(|(at, value)| self.write(value, shape, out).map_err(|e| e.in_field(at)))
    }

    fn write_fields(
        &mut self,
        values: &[(Arc<str>, Value)],
        fields: &[Field],
        out: &mut Encoder,
    ) -> Result<(), DataError> {
        let named = |name: &str| values.iter().find(|(known, _)| &**known == name);
        for field in fields {
            let former = || field.former_names().iter().find_map(|name| named(name));
            match named(field.name()).or_else(former) {
                Some((_, value)) => self.write(value, field.shape(), out),
                None => write_default(field, out),
            }
            .map_err(|error| error.in_field(field.name()))?;
        }
        Ok(())
    }

    fn convert_blob(
        &mut self,
        blob: &AnyBlob,
        from: &Shape,
        to: &Arc<Shape>,
    ) -> Result<AnyBlob, DataError> {
        let mut earlier = self.blobs.get(&blob.id()).into_iter().flatten();
        if let Some(known) = earlier.find(|known| known.shape == *to && known.original == *blob) {
            return Ok(known.result.clone());
        }
        let mut output = Encoder::new();
        self.write(&Value::decode(from, &mut blob.content().decoder())?, to, &mut output)?;
        let converted = AnyBlob::from_content(output.finish());
        self.blobs.entry(blob.id()).or_default().push(ConvertedBlob {
            original: blob.clone(),
            shape: to.clone(),
            result: converted.clone(),
        });
        Ok(converted)
    }
}

/// Gives `None` unless `shape` is a number that holds `value` exactly.
fn write_number(value: &Value, shape: &Shape, out: &mut Encoder) -> Option<()> {
    let float = value.as_f64()?;
    let (int, float) = match *value {
        Value::Int(int) => (Some(int), (float as i128 == int).then_some(float)),
        _ => ((float as i128 as f64 == float).then_some(float as i128), Some(float)),
    };
    match shape {
        Shape::U8 => out.write(&u8::try_from(int?).ok()?),
        Shape::U16 => out.write(&u16::try_from(int?).ok()?),
        Shape::U32 => out.write(&u32::try_from(int?).ok()?),
        Shape::U64 => out.write(&u64::try_from(int?).ok()?),
        Shape::I8 => out.write(&i8::try_from(int?).ok()?),
        Shape::I16 => out.write(&i16::try_from(int?).ok()?),
        Shape::I32 => out.write(&i32::try_from(int?).ok()?),
        Shape::I64 => out.write(&i64::try_from(int?).ok()?),
        Shape::F32 => {
            let exact = float.filter(|&wide| f64::from(wide as f32) == wide || wide.is_nan())?;
            out.write(&(exact as f32));
        }
        Shape::F64 => out.write(&float?),
        _ => return None,
    }
    Some(())
}

fn write_default(field: &Field, out: &mut Encoder) -> Result<(), DataError> {
    match field.default_value() {
        Some(default) => out.write_encoded(&default),
        None => write_zero(field.shape(), out)?,
    }
    Ok(())
}

/// Writes zero, false, null, empty, or the first variant.
fn write_zero(shape: &Shape, out: &mut Encoder) -> Result<(), DataError> {
    match shape {
        Shape::String | Shape::List(_) => out.write_len(0),
        Shape::Option(_) | Shape::Array(_, 0) => out.write(&0u8),
        Shape::Array(element, len) => (0..*len).try_for_each(|_| write_zero(element, out))?,
        Shape::Struct(fields) if fields.is_empty() => out.write(&0u8),
        Shape::Struct(fields) => fields.iter().try_for_each(|field| write_default(field, out))?,
        Shape::Enum(variants) => {
            let first = variants.first().ok_or_else(|| DataError::new("the enum has no values"))?;
            out.write(&0u16);
            first.fields().iter().try_for_each(|field| write_default(field, out))?;
        }
        Shape::Blob(content) => {
            let mut inner = Encoder::new();
            write_zero(content, &mut inner)?;
            out.write_blob(&AnyBlob::from_content(inner.finish()));
        }
        scalar => out.write_bytes(&[0; 8][..scalar.scalar_size().unwrap_or(0)]),
    }
    Ok(())
}

#[cold]
fn mismatch(found: &str, shape: &Shape) -> DataError {
    DataError::new(format!(
        "{found} does not fit `{shape}`; for stored data, convert it in a function named by \
         `#[component(migrate = ..)]`"
    ))
}
