//! A size for each type that is the same on every platform.
//!
//! The size of a row decides how many rows fill a chunk. That decides which row fills the gap that
//! a destroyed entity leaves, and so the order of iteration, which must not differ between
//! platforms. `size_of` will not do, because it depends on the width of a pointer, on Cargo
//! features and on the compiler. So a *nominal* size is worked out from a type's definition alone,
//! by the rules that rustc follows on 64-bit targets. No memory is ever laid out by it.

use std::alloc::Layout;

use super::Shape;

/// A type's size and alignment, as numbers that are the same on every platform. They are those of a
/// 64-bit target, as nearly as can be told, and they decide how many rows fill a chunk.
///
/// The derives work it out. A hand-written [`Data`](super::Data) impl gets an estimate from its
/// shape, and needs to say more only if a value is much larger than its encoding.
///
/// ```
/// use dotwork::storage::{Data, NominalLayout};
///
/// let named = NominalLayout::of_struct(&[String::nominal_layout(), u8::nominal_layout()]);
/// assert_eq!(named.size(), 32); // On wasm32 too.
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NominalLayout {
    size: u64,
    align: u64,
    niche: Niche,
}

/// The bit patterns that one part of a value never has. An enum around it keeps its tag there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Niche {
    unused_values: u64,
    /// The size of that part.
    bytes: u64,
}

impl NominalLayout {
    /// A `Box`, an `Arc` or a reference.
    pub const POINTER: Self = Self::new(8, 8).with_niche(1, 8);

    /// A pointer and a length, as in `Box<[T]>`.
    pub(crate) const SLICE: Self = Self::new(16, 8).with_niche(1, 8);

    /// A `Vec` or a `String`, whose capacity never has its top bit set.
    pub(crate) const VECTOR: Self = Self::new(24, 8).with_niche(1 << 63, 8);

    /// A type of `size` bytes in which every bit pattern is a value.
    ///
    /// # Panics
    ///
    /// If `align` is not a power of two.
    pub const fn new(size: u64, align: u64) -> Self {
        assert!(align.is_power_of_two(), "an alignment is a power of two");
        Self { size: round_up(size, align), align, niche: Niche { unused_values: 0, bytes: 0 } }
    }

    pub(crate) const fn with_niche(self, unused_values: u64, bytes: u64) -> Self {
        Self { niche: Niche { unused_values, bytes }, ..self }
    }

    /// For a layout that is known to be the same everywhere.
    pub(crate) const fn exactly(layout: Layout) -> Self {
        Self::new(layout.size() as u64, layout.align() as u64)
    }

    /// For a type of which nothing else is known. One that is empty or aligned to under four bytes
    /// holds no pointer, so its real size can be trusted. Any other counts as a pointer.
    pub(crate) const fn opaque<T>() -> Self {
        match (size_of::<T>(), align_of::<T>()) {
            (0, _) => Self::new(0, 1),
            (_, 1 | 2) => Self::exactly(Layout::new::<T>()),
            _ => Self::POINTER,
        }
    }

    /// The size in bytes.
    pub const fn size(self) -> u64 {
        self.size
    }

    /// The same with an alignment of at least `align`, as `#[repr(align(..))]` gives.
    #[must_use]
    #[doc(hidden)]
    pub fn aligned_to(self, align: u64) -> Self {
        Self { niche: self.niche, ..Self::new(self.size, self.align.max(align)) }
    }

    /// The same with an alignment of at most `align`, as a field of a packed struct has.
    #[must_use]
    #[doc(hidden)]
    pub fn packed_to(self, align: u64) -> Self {
        Self { niche: self.niche, ..Self::new(self.size, self.align.min(align)) }
    }

    /// An array of `len` such values.
    #[must_use]
    #[doc(hidden)]
    pub fn repeated(self, len: usize) -> Self {
        let niche = if len == 0 { Niche::default() } else { self.niche };
        Self { size: self.size.saturating_mul(len as u64), niche, ..self }
    }

    /// A [`Buffer`](crate::Buffer) that keeps `inline` such values in the chunk.
    #[must_use]
    #[doc(hidden)]
    pub fn in_buffer(self, inline: usize) -> Self {
        let slots = self.repeated(inline).with_niche(0, 0);
        Self::of_enum(&[&[Self::new(8, 8), slots], &[Self::VECTOR]])
    }

    /// A struct or tuple, whose fields the compiler reorders so that none needs padding before it.
    pub fn of_struct(fields: &[Self]) -> Self {
        let size = fields.iter().map(|field| field.size).fold(0, u64::saturating_add);
        let align = fields.iter().map(|field| field.align).max().unwrap_or(1);
        let niche = fields.iter().map(|field| field.niche).max().unwrap_or_default();
        Self { niche, ..Self::new(size, align) }
    }

    /// A `#[repr(C)]` struct, whose fields stay in order.
    #[doc(hidden)]
    pub fn of_c_struct(fields: &[Self]) -> Self {
        let place = |end: u64, field: &Self| round_up(end, field.align).saturating_add(field.size);
        let whole = Self::of_struct(fields);
        Self { size: round_up(fields.iter().fold(0, place), whole.align), ..whole }
    }

    /// An enum with these variants, each given as its fields.
    #[doc(hidden)]
    pub fn of_enum(variants: &[&[Self]]) -> Self {
        let bodies: Vec<Self> = variants.iter().map(|fields| Self::of_struct(fields)).collect();
        if bodies.len() < 2 {
            return bodies.first().copied().unwrap_or(Self::new(0, 1));
        }
        let tag_bytes = if variants.len() <= 256 { 1 } else { 2 };
        let tag = Self::new(tag_bytes, tag_bytes);
        let tagged = Self::with_tag(tag, variants, Self::of_struct);
        let smaller = |packed: &Self| (packed.size, tagged.niche) < (tagged.size, packed.niche);
        Self::with_tag_in_niche(&bodies).filter(smaller).unwrap_or(tagged)
    }

    /// An enum whose `#[repr(..)]` names the type of its tag.
    #[doc(hidden)]
    pub fn of_tagged_enum(tag: Self, variants: &[&[Self]]) -> Self {
        Self::with_tag(tag, variants, Self::of_c_struct)
    }

    /// Each variant is a struct of the tag and its fields.
    fn with_tag(tag: Self, variants: &[&[Self]], of_struct: fn(&[Self]) -> Self) -> Self {
        let cases: Vec<Self> =
            variants.iter().map(|fields| of_struct(&[&[tag], *fields].concat())).collect();
        let size = cases.iter().map(|case| case.size).max().unwrap_or(0);
        let align = cases.iter().map(|case| case.align).max().unwrap_or(1);
        let tags = 1u64.checked_shl(8 * tag.size.min(8) as u32).unwrap_or(u64::MAX);
        Self::new(size, align).with_niche(tags.saturating_sub(variants.len() as u64), tag.size)
    }

    /// The layout in which the largest variant has no tag. Unused values of its niche stand for the
    /// other variants, whose fields must fit beside the niche.
    fn with_tag_in_niche(bodies: &[Self]) -> Option<Self> {
        let (largest, host) = bodies.iter().enumerate().max_by_key(|(_, body)| body.size)?;
        let others = || bodies.iter().enumerate().filter(|&(index, _)| index != largest);
        let tags = others().next_back()?.0 - others().next()?.0 + 1;
        let unused_values = host.niche.unused_values.checked_sub(tags as u64)?;
        let align = bodies.iter().map(|body| body.align).max()?;
        let whole = Self::new(host.size, align).with_niche(unused_values, host.niche.bytes);
        let fits = |body: &Self| {
            round_up(host.niche.bytes, body.align).saturating_add(body.size) <= whole.size
        };
        others().all(|(_, body)| fits(body)).then_some(whole)
    }

    /// The layout of the type that most plainly has this shape.
    pub(crate) fn of_shape(shape: &Shape) -> Self {
        let of_fields = |fields: &[super::Field]| -> Vec<Self> {
            fields.iter().map(|field| Self::of_shape(field.shape())).collect()
        };
        match shape {
            Shape::Bool => Self::new(1, 1).with_niche(254, 1),
            Shape::Entity => Self::new(8, 4),
            Shape::String | Shape::List(_) => Self::VECTOR,
            Shape::Blob(_) => Self::POINTER,
            Shape::Array(element, len) => Self::of_shape(element).repeated(*len as usize),
            Shape::Option(inner) => Self::of_enum(&[&[], &[Self::of_shape(inner)]]),
            Shape::Struct(fields) => Self::of_struct(&of_fields(fields)),
            Shape::Enum(variants) => {
                let cases: Vec<Vec<Self>> =
                    variants.iter().map(|variant| of_fields(variant.fields())).collect();
                Self::of_enum(&cases.iter().map(Vec::as_slice).collect::<Vec<&[Self]>>())
            }
            number => {
                let size = number.scalar_size().expect("the other shapes are numbers") as u64;
                Self::new(size, size)
            }
        }
    }
}

const fn round_up(size: u64, align: u64) -> u64 {
    size.saturating_add(align - 1) / align * align
}
