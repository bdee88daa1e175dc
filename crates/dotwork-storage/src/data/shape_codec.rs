//! Shapes as bytes, so that a file can carry its own schema.

use std::sync::Arc;

use super::{DataError, Decoder, Encoder, Field, Shape, Variant};

/// The shapes with no parts. Each is stored as its position here.
const SIMPLE: [Shape; 13] = [
    Shape::Bool,
    Shape::U8,
    Shape::U16,
    Shape::U32,
    Shape::U64,
    Shape::I8,
    Shape::I16,
    Shape::I32,
    Shape::I64,
    Shape::F32,
    Shape::F64,
    Shape::Entity,
    Shape::String,
];

const ARRAY: u8 = 32;
const LIST: u8 = 33;
const OPTION: u8 = 34;
const STRUCT: u8 = 35;
const ENUM: u8 = 36;
const BLOB: u8 = 37;

impl Shape {
    /// How deeply a stored shape may nest. Everything that walks a shape recurses.
    pub const MAX_DEPTH: usize = 64;

    /// Appends the shape itself, so that a file can say what its values are. Former names and
    /// defaults belong to the program and are left out. It is an error if the shape nests deeper
    /// than [`MAX_DEPTH`](Self::MAX_DEPTH).
    pub fn write_to(&self, output: &mut Encoder) -> Result<(), DataError> {
        write_shape(self, output, Self::MAX_DEPTH)
    }

    /// Reads what [`write_to`](Self::write_to) wrote.
    pub fn read_from(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        read_shape(input, Self::MAX_DEPTH)
    }
}

fn descend(levels_left: usize) -> Result<usize, DataError> {
    levels_left.checked_sub(1).ok_or_else(|| {
        DataError::new(format!("types nest more than {} levels deep", Shape::MAX_DEPTH))
    })
}

fn write_shape(shape: &Shape, output: &mut Encoder, levels_left: usize) -> Result<(), DataError> {
    let levels_left = descend(levels_left)?;
    let mut wrapper = |code: u8, inner: &Shape| {
        output.write(&code);
        write_shape(inner, output, levels_left)
    };
    match shape {
        Shape::Array(element, len) => wrapper(ARRAY, element).map(|()| output.write(len)),
        Shape::List(element) => wrapper(LIST, element),
        Shape::Option(inner) => wrapper(OPTION, inner),
        Shape::Blob(content) => wrapper(BLOB, content),
        Shape::Struct(fields) => {
            output.write(&STRUCT);
            write_fields(fields, output, levels_left)
        }
        Shape::Enum(variants) => {
            output.write(&ENUM);
            output.write_len(variants.len());
            variants.iter().try_for_each(|variant| {
                output.write_str(variant.name());
                write_fields(variant.fields(), output, levels_left)
            })
        }
        simple => {
            let code = SIMPLE.iter().position(|known| known == simple);
            output.write(&(code.expect("every shape with no parts is listed") as u8));
            Ok(())
        }
    }
}

fn write_fields(
    fields: &[Field],
    output: &mut Encoder,
    levels_left: usize,
) -> Result<(), DataError> {
    output.write_len(fields.len());
    fields.iter().try_for_each(|field| {
        output.write_str(field.name());
        write_shape(field.shape(), output, levels_left)
    })
}

fn read_shape(input: &mut Decoder<'_>, levels_left: usize) -> Result<Shape, DataError> {
    let levels_left = descend(levels_left)?;
    Ok(match input.read::<u8>()? {
        ARRAY => Shape::Array(Box::new(read_shape(input, levels_left)?), input.read()?),
        LIST => Shape::List(Box::new(read_shape(input, levels_left)?)),
        OPTION => Shape::Option(Box::new(read_shape(input, levels_left)?)),
        BLOB => Shape::Blob(Arc::new(read_shape(input, levels_left)?)),
        STRUCT => Shape::Struct(read_fields(input, levels_left)?),
        ENUM => {
            let count = input.read_len()?;
            let variant = |_| Ok(Variant::new(input.read_str()?, read_fields(input, levels_left)?));
            Shape::Enum((0..count).map(variant).collect::<Result<_, DataError>>()?)
        }
        code => (SIMPLE.get(usize::from(code)).cloned())
            .ok_or_else(|| DataError::new(format!("there is no shape with code {code}")))?,
    })
}

fn read_fields(input: &mut Decoder<'_>, levels_left: usize) -> Result<Vec<Field>, DataError> {
    let count = input.read_len()?;
    (0..count).map(|_| Ok(Field::new(input.read_str()?, read_shape(input, levels_left)?))).collect()
}
