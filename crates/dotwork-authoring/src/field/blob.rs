//! Blobs as fields. A copy of the field shares the blob, so it costs the same whatever the size.

use std::sync::Arc;

use dotwork_storage::{Blob, DataError, Shape};

use super::packed::packed_as_data;
use crate::{AuthoringField, BlobValue, FieldKind, Reader, SourceData, SourceError, SourceValue};

/// Scene text cannot give a blob, so the field starts as its `default` or, without one, with every
/// part of its content at zero or empty.
impl<T: dotwork_storage::Data + Send + Sync> AuthoringField for Blob<T> {
    fn kind() -> FieldKind {
        FieldKind::Blob
    }

    /// # Panics
    ///
    /// If `T` refuses a value that is all zeros. Give the field a `default` then.
    fn initial() -> Self {
        // This is what migration gives a field that an old save lacks.
        let shape = Shape::Struct(vec![dotwork_storage::Field::of::<Self>("blob")]);
        let zero = dotwork_storage::Value::Struct(Vec::new()).encode_as(&shape);
        zero.and_then(|zero| zero.decoder().read()).unwrap_or_else(|error| {
            let name = std::any::type_name::<T>();
            panic!(
                "`{name}` has no empty value ({error}); give its blob a `#[field(default = ..)]`"
            )
        })
    }

    fn read(&mut self, value: &SourceValue, reader: &mut Reader<'_>) -> Result<(), SourceError> {
        match &value.data {
            // Text that was written from a scene has this in a blob's place.
            SourceData::None => {}
            SourceData::Blob(blob) => {
                *self = migrated(blob)
                    .map_err(|error| reader.invalid(value, &format!("cannot be read: {error}")))?;
            }
            _ => {
                let error = reader.invalid(value, "is a blob, which text cannot give");
                return Err(error.with_remedy("leave it out, and set it in code"));
            }
        }
        Ok(())
    }

    fn to_value(&self) -> SourceValue {
        SourceData::Blob(BlobValue::new(self.erased(), Arc::new(T::shape()))).into()
    }

    packed_as_data!();
}

fn migrated<T: dotwork_storage::Data + Send + Sync>(
    blob: &BlobValue,
) -> Result<Blob<T>, DataError> {
    let stored = dotwork_storage::Value::Blob(blob.content().clone(), blob.shape().clone());
    stored.encode_as(&Shape::Blob(Arc::new(T::shape())))?.decoder().read()
}
