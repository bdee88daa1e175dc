//! Lists, arrays and options as fields.
//!
//! A list replaces the whole of the old one. A table whose keys are indices changes only those
//! elements, which is how an override or an edit reaches into a list.

use dotwork_storage::{DataError, Decoder};

use super::Numeric;
use super::packed::{read_elements, write_elements};
use super::reader::PathSegment;
use crate::{
    AuthoringField, FieldKind, FieldType, Packer, Reader, SourceData, SourceError, SourceValue,
};

impl Reader<'_> {
    /// Reads `items` over `elements`, pair by pair.
    pub(super) fn elements<T: AuthoringField>(
        &mut self,
        items: &[SourceValue],
        elements: &mut [T],
    ) -> Result<(), SourceError> {
        items.iter().zip(elements).enumerate().try_for_each(|(index, (item, element))| {
            self.part(PathSegment::Element(index), item, |reader| element.read(item, reader))
        })
    }

    fn elements_by_index<T: AuthoringField>(
        &mut self,
        value: &SourceValue,
        elements: &mut [T],
        expected: &str,
    ) -> Result<(), SourceError> {
        for entry in value.as_table().ok_or_else(|| self.mismatch(value, expected))? {
            let index: usize = entry.key.parse().map_err(|_| self.mismatch(value, expected))?;
            let (item, length) = (&entry.value, elements.len());
            self.part(PathSegment::Element(index), item, |reader| match elements.get_mut(index) {
                Some(element) => element.read(item, reader),
                None => Err(reader
                    .invalid(item, &format!("is past the end of a list of {length}"))
                    .with_remedy("count from 0, or give the whole list")),
            })?;
        }
        Ok(())
    }
}

/// Unity writes a list of integers, booleans or enums as one run of little-endian hexadecimal.
fn unpack_hexadecimal(text: &str, element: FieldKind) -> Option<Vec<SourceValue>> {
    let (bits, is_signed) = match element {
        _ if text.is_empty() => return Some(Vec::new()),
        FieldKind::Integer { min, max } => ((max - min).count_ones(), min < 0),
        FieldKind::Bool => (8, false),
        FieldKind::Enum(_) => (32, true),
        _ => return None,
    };
    let digits = bits as usize / 4;
    if !(2..=16).contains(&digits) || !text.len().is_multiple_of(digits) {
        return None;
    }
    let unpack = |start: usize| {
        let number = u64::from_str_radix(text.get(start..start + digits)?, 16).ok()?;
        let number = i128::from(number.swap_bytes() >> (64 - bits));
        let sign = if is_signed { number >> (bits - 1) << bits } else { 0 };
        Some(SourceData::Integer(number - sign).into())
    };
    (0..text.len()).step_by(digits).map(unpack).collect()
}

impl<T: Numeric> Numeric for Vec<T> {}

impl<T: AuthoringField> AuthoringField for Vec<T> {
    fn kind() -> FieldKind {
        FieldKind::List(FieldType::of::<T>())
    }

    fn initial() -> Self {
        Self::new()
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        let loose = value.as_str().filter(|_| reader.is_lenient());
        let unpacked = loose.and_then(|text| unpack_hexadecimal(text, T::kind()));
        let Some(items) = value.as_list().or(unpacked.as_deref()) else {
            return reader.elements_by_index(value, self, "a list in square brackets");
        };
        *self = items.iter().map(|_| T::initial()).collect();
        reader.elements(items, self)
    }

    fn to_value(&self) -> SourceValue {
        SourceValue::list(self.iter().map(T::to_value))
    }

    fn skipped_field(&self) -> Option<&'static str> {
        self.iter().find_map(T::skipped_field)
    }

    fn write_packed(&self, output: &mut Packer) {
        write_elements(self.iter(), output);
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        read_elements(input)
    }
}

impl<T: Numeric, const N: usize> Numeric for [T; N] {}

impl<T: AuthoringField, const N: usize> AuthoringField for [T; N] {
    fn kind() -> FieldKind {
        FieldKind::Array(FieldType::of::<T>(), N)
    }

    fn initial() -> Self {
        std::array::from_fn(|_| T::initial())
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        match value.as_list() {
            Some(items) if items.len() == N => reader.elements(items, self),
            _ => reader.elements_by_index(value, self, &format!("a list of {N}")),
        }
    }

    fn to_value(&self) -> SourceValue {
        SourceValue::list(self.iter().map(T::to_value))
    }

    fn skipped_field(&self) -> Option<&'static str> {
        self.iter().find_map(T::skipped_field)
    }

    fn write_packed(&self, output: &mut Packer) {
        self.iter().for_each(|element| element.write_packed(output));
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        let mut elements = Self::initial();
        for element in &mut elements {
            *element = T::read_packed(input)?;
        }
        Ok(elements)
    }
}

impl<T: Numeric> Numeric for Option<T> {}

impl<T: AuthoringField> AuthoringField for Option<T> {
    fn kind() -> FieldKind {
        FieldKind::Option(FieldType::of::<T>())
    }

    fn initial() -> Self {
        None
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        match (&value.data, self.as_mut()) {
            (SourceData::None, _) => *self = None,
            (_, Some(inner)) => inner.read(value, reader)?,
            (_, None) => {
                let mut inner = T::initial();
                inner.read(value, reader)?;
                *self = Some(inner);
            }
        }
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        self.as_ref().map_or(SourceValue::NONE, T::to_value)
    }

    fn skipped_field(&self) -> Option<&'static str> {
        self.iter().find_map(T::skipped_field)
    }

    fn write_packed(&self, output: &mut Packer) {
        output.write(&self.is_some());
        self.iter().for_each(|inner| inner.write_packed(output));
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read::<bool>()?.then(|| T::read_packed(input)).transpose()
    }
}
