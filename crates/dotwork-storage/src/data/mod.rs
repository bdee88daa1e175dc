//! Schemas, and the one encoding that saves, hashes and inspectors share.
//!
//! A [`Shape`] describes a type's *encoding*, and not its memory. The encoding is packed and
//! little-endian, with fields in the order declared. So padding is never read, and bytes become a
//! value only through checked, safe code. Where encoding and memory happen to agree, whole columns
//! are copied at once.
//!
//! | Module | Job |
//! |---|---|
//! | `codec`, `impls` | Write and read values, and implement [`Data`] for common types |
//! | `shape`, `shape_codec` | Describe an encoding, and put that description in a file |
//! | `value`, `migrate` | Hold any value as a tree, and fit it to a changed type |
//! | `blob` | Immutable data that values refer to by a digest |
//! | `digest` | Hash encodings alike on every processor |
//! | `nominal` | Give each type a size that is the same on every platform |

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
pub(crate) use shape::ScannedReference;
pub use shape::{Field, Shape, Variant};
pub use value::Value;

use crate::Entity;

/// A type whose fields can be saved, hashed, inspected and searched for entity references.
///
/// `#[derive(Component)]` implements it. For the types of a component's fields, use
/// `#[derive(Data)]`. On a field, `#[data(skip)]` leaves it out (it loads as its default), and
/// `#[data(former_name = "..")]` lets old files find a renamed field or variant.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Data)]
/// enum Weapon { Fists, Bow { arrows: u32 } }
///
/// #[derive(Component)]
/// struct Equipment { weapon: Weapon }
///
/// let mut world = World::new();
/// let archer = world.spawn(Equipment { weapon: Weapon::Bow { arrows: 20 } });
/// let equipment = world.register::<Equipment>();
/// let fields = world.store().value(archer, equipment).unwrap();
/// assert_eq!(fields.to_string(), "{ weapon: Bow { arrows: 20 } }");
/// ```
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

    /// Present if the type's bytes in memory are its encoding, so that slices can be copied whole.
    #[doc(hidden)]
    const PLAIN: Option<Plain<Self>> = None;

    /// The description of what [`encode`](Self::encode) writes.
    fn shape() -> Shape;

    /// The size that a value counts as in deciding how many rows fill a chunk. It must be the same
    /// on every platform. The default is an estimate from the shape.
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
