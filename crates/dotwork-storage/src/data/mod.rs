//! Field schemas, and the one encoding that saves, hashes and inspectors share.
//!
//! A [`Shape`] describes a type's *encoding*, not its memory: packed, little-endian, in the order
//! declared. So padding is never read, and bytes become a value only through checked, safe code.
//! Where encoding and memory happen to agree, whole columns are copied at once.

mod blob;
mod codec;
mod digest;
mod error;
mod impls;
mod migrate;
mod nominal;
mod shape;
mod shape_codec;
mod value;

pub use blob::{AnyBlob, Blob, BlobId, BlobSet};
pub use codec::{Decoder, Encoded, Encoder, Plain};
pub use error::DataError;
pub use migrate::{Migration, MigrationHook};
pub use nominal::NominalLayout;
pub(crate) use shape::Reference;
pub use shape::{Field, Shape, Variant};
pub use value::Value;

use crate::Entity;

/// A type whose fields can be saved, hashed, inspected and searched for entity references.
///
/// `#[derive(Component)]` implements it. For the types of a component's fields, use
/// `#[derive(Data)]`. On a field, `#[data(skip)]` leaves it out (it loads as its default), and
/// `#[data(former_name = "..")]` lets old files find a renamed field or variant.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no schema, so it cannot be a saved field",
    label = "no schema for this type",
    note = "add `#[derive(Data)]` to the type, put `#[data(skip)]` on the field, or mark the \
            whole component `#[component(opaque)]`"
)]
pub trait Data: Sized + 'static {
    /// Whether a value can hold an [`Entity`].
    const HAS_ENTITIES: bool = false;

    /// Whether the encoding leaves part of a value out, so that it cannot serve as a copy.
    const SKIPS_FIELDS: bool = false;

    #[doc(hidden)]
    const PLAIN: Option<Plain<Self>> = None;

    /// The description of what [`encode`](Self::encode) writes.
    fn shape() -> Shape;

    /// The size that a value counts as when chunks are cut, which must be the same on every
    /// platform. Unless it is given, it is estimated from the shape.
    fn nominal_layout() -> NominalLayout {
        NominalLayout::of_shape(&Self::shape())
    }

    /// Writes the value.
    fn encode(&self, output: &mut Encoder);

    /// Reads a value, or says why the bytes are not one.
    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError>;

    /// Replaces each entity in the value with what `map` gives for it.
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        let _ = map;
    }
}
