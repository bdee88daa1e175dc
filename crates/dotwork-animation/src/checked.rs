//! Schemas for types whose fields must agree with each other.

/// Declares a struct whose [`Data`](dotwork_storage::Data) implementation calls its `check` method
/// on what it decodes, so that a damaged file gives an error on load and not a panic in a job.
macro_rules! checked_data {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident {
            $($(#[$field_attribute:meta])* $visibility:vis $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$attribute])*
        pub struct $name {
            $($(#[$field_attribute])* $visibility $field: $type,)*
        }

        const _: () = {
            use dotwork_storage::{Data, DataError, Decoder, Encoder, Shape};

            #[derive(dotwork_macros::Data)]
            struct Unchecked {
                $($field: $type,)*
            }

            impl Data for $name {
                fn shape() -> Shape {
                    Unchecked::shape()
                }

                fn encode(&self, output: &mut Encoder) {
                    $(output.write(&self.$field);)*
                }

                fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
                    let Unchecked { $($field),* } = input.read()?;
                    let value = Self { $($field),* };
                    value.check().map_err(|error| DataError::new(error.to_string()))?;
                    Ok(value)
                }
            }
        };
    };
}

pub(crate) use checked_data;
