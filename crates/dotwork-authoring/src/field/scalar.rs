//! Booleans, numbers and text as fields, with the conversions that the lenient policy allows.

use dotwork_storage::{DataError, Decoder};

use super::Numeric;
use super::packed::packed_as_data;
use crate::{
    AuthoringField, FieldKind, NumberRange, Packer, Reader, SourceData, SourceError, SourceValue,
};

impl Reader<'_> {
    /// The whole number that `value` stands for.
    pub(super) fn integer(&self, value: &SourceValue) -> Option<i128> {
        match &value.data {
            SourceData::Integer(number) => Some(*number),
            SourceData::Bool(flag) if self.is_lenient() => Some((*flag).into()),
            // TOML's integers end at 2⁶³, so larger ones are written as text.
            SourceData::Text(text) => (text.trim().parse().ok())
                .filter(|&number| self.is_lenient() || number > i128::from(i64::MAX)),
            // Only floats small enough to tell neighbouring integers apart.
            _ => value.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < 9e15).map(|n| n as i128),
        }
    }

    /// Refuses NaN and, unless the policy is lenient, a number out of range.
    fn check(
        &mut self,
        number: f64,
        in_range: bool,
        value: &SourceValue,
    ) -> Result<(), SourceError> {
        if self.is_copying || in_range {
            return Ok(());
        }
        let error = self.mismatch(value, &format!("a number {}", self.range_in_force()));
        if number.is_nan() { Err(error) } else { self.tolerate(error) }
    }

    fn range_in_force(&self) -> NumberRange {
        self.range.unwrap_or(NumberRange::new::<f64>(None, None, true))
    }

    fn loose_text<'v>(&self, value: &'v SourceValue) -> Option<&'v str> {
        value.as_str().filter(|_| self.is_lenient()).map(str::trim)
    }
}

impl AuthoringField for bool {
    fn kind() -> FieldKind {
        FieldKind::Bool
    }

    fn initial() -> Self {
        false
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        let number = || reader.integer(value).filter(|_| reader.is_lenient()).map(|n| n != 0);
        let word = || reader.loose_text(value)?.to_ascii_lowercase().parse().ok();
        *self = (value.as_bool().or_else(number).or_else(word))
            .ok_or_else(|| reader.mismatch(value, "`true` or `false`, without quotes"))?;
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        (*self).into()
    }

    packed_as_data!();
}

/// No data, as a timer that needs no value has. It is written as an empty table.
impl AuthoringField for () {
    fn kind() -> FieldKind {
        FieldKind::Struct(&[])
    }

    fn initial() -> Self {}

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        reader.fields(value, &[], &mut |_, _, _| Ok(()))
    }

    fn to_value(&self) -> SourceValue {
        SourceData::Table(Vec::new()).into()
    }

    fn write_packed(&self, _: &mut Packer) {}

    fn read_packed(_: &mut Decoder<'_>) -> Result<Self, DataError> {
        Ok(())
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Numeric for $integer {}

        impl AuthoringField for $integer {
            fn kind() -> FieldKind {
                FieldKind::Integer { min: Self::MIN as i128, max: Self::MAX as i128 }
            }

            fn initial() -> Self {
                0
            }

            fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
                let Some(number) = reader.integer(value).and_then(|n| Self::try_from(n).ok()) else {
                    let range = reader.range.map(|range| range.to_string());
                    let range = range.unwrap_or(format!("from {} to {}", Self::MIN, Self::MAX));
                    let quotes = value.as_str().map_or("", |_| ", without quotes");
                    return Err(reader.mismatch(value, &format!("a whole number {range}{quotes}")));
                };
                let in_range = reader.range_in_force().contains(number as f64);
                reader.check(number as f64, in_range, value)?;
                *self = number;
                Ok(())
            }

            fn to_value(&self) -> SourceValue {
                SourceData::Integer(*self as i128).into()
            }

            packed_as_data!();
        }
    )*};
}
integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

macro_rules! floats {
    ($($float:ty: $round_range:expr),*) => {$(
        impl Numeric for $float {}

        impl AuthoringField for $float {
            fn kind() -> FieldKind {
                FieldKind::Float
            }

            fn initial() -> Self {
                0.0
            }

            fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
                let number = (value.as_f64().map(|number| number as Self))
                    .or_else(|| reader.loose_text(value)?.parse().ok())
                    .ok_or_else(|| reader.mismatch(value, "a number, such as 1.5, without quotes"))?;
                let in_range = $round_range(reader.range_in_force()).contains(number.into());
                reader.check(number.into(), in_range, value)?;
                *self = number;
                Ok(())
            }

            fn to_value(&self) -> SourceValue {
                (*self).into()
            }

            packed_as_data!();
        }
    )*};
}
floats!(f32: NumberRange::in_single_precision, f64: std::convert::identity);

impl AuthoringField for String {
    fn kind() -> FieldKind {
        FieldKind::Text
    }

    fn initial() -> Self {
        Self::new()
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        *self = match (&value.data, reader.is_lenient()) {
            (SourceData::Text(text), _) => text.clone(),
            (SourceData::None, true) => Self::new(),
            (SourceData::Bool(flag), true) => flag.to_string(),
            (SourceData::Integer(number), true) => number.to_string(),
            (SourceData::Float32(number), true) => number.to_string(),
            (SourceData::Float(number), true) => number.to_string(),
            _ => return Err(reader.mismatch(value, "text in quotes")),
        };
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        self.as_str().into()
    }

    packed_as_data!();
}
