//! Ordered maps, sets and queues as fields. Each is written as a list.
//!
//! A map's elements are tables with a `key` and a `value`. Where keys are text or the names of
//! variants, a plain table such as `{ sword = 30, shield = 12 }` sets those entries.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;

use dotwork_storage::{DataError, Decoder};

use super::packed::{read_elements, write_elements};
use super::reader::PathSegment;
use crate::{AuthoringField, FieldKind, Fields, Packer, Reader, SourceError, SourceValue};

#[derive(Fields)]
struct MapEntry<K, V> {
    key: K,
    value: V,
}

impl<K: AuthoringField + Ord, V: AuthoringField> AuthoringField for BTreeMap<K, V> {
    fn kind() -> FieldKind {
        Vec::<MapEntry<K, V>>::kind()
    }

    fn initial() -> Self {
        Self::new()
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        // A table whose keys are all indices is an edit to some elements of the list.
        let by_key = (value.as_table())
            .filter(|entries| entries.iter().any(|entry| entry.key.parse::<usize>().is_err()));
        if let Some(entries) = by_key {
            return entries.iter().enumerate().try_for_each(|(index, entry)| {
                reader.part(PathSegment::Element(index), &entry.value, |reader| {
                    let mut key = K::initial();
                    key.read(&SourceValue::from(&*entry.key).at(entry.at), reader)?;
                    self.entry(key).or_insert_with(V::initial).read(&entry.value, reader)
                })
            });
        }
        let mut entries: Vec<MapEntry<K, V>> =
            mem::take(self).into_iter().map(|(key, value)| MapEntry { key, value }).collect();
        let (outcome, count) = (entries.read(value, reader), entries.len());
        self.extend(entries.into_iter().map(|entry| (entry.key, entry.value)));
        outcome?;
        // In a copy, several keys that refer to objects may all have become empty.
        if self.len() < count && !reader.is_copying {
            return Err(reader.invalid(value, "has a key twice").with_remedy("remove one of them"));
        }
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        let entry = |(key, value): (&K, &V)| {
            SourceValue::table([("key", key.to_value()), ("value", value.to_value())])
        };
        SourceValue::list(self.iter().map(entry))
    }

    fn skipped_field(&self) -> Option<&'static str> {
        self.iter().find_map(|(key, value)| key.skipped_field().or(value.skipped_field()))
    }

    fn write_packed(&self, output: &mut Packer) {
        output.write_len(self.len());
        for (key, value) in self {
            key.write_packed(output);
            value.write_packed(output);
        }
    }

    fn read_packed(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        let entries: Vec<MapEntry<K, V>> = read_elements(input)?;
        Ok(entries.into_iter().map(|entry| (entry.key, entry.value)).collect())
    }
}

macro_rules! lists {
    ($($list:ident $(where T: $bound:ident)?),*) => {$(
        impl<T: AuthoringField $(+ $bound)?> AuthoringField for $list<T> {
            fn kind() -> FieldKind {
                Vec::<T>::kind()
            }

            fn initial() -> Self {
                Self::new()
            }

            fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
                let mut elements: Vec<T> = mem::take(self).into_iter().collect();
                let outcome = elements.read(value, reader);
                self.extend(elements);
                outcome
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
                read_elements::<T>(input).map(Self::from_iter)
            }
        }
    )*};
}

lists!(BTreeSet where T: Ord, VecDeque);
