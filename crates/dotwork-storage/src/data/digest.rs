//! Digests of encoded values that are the same on every processor, and the walks over an encoding
//! that need no decoding.

use std::mem;

use twox_hash::XxHash3_64;

use super::{DataError, Decoder, Field, Shape};

/// The NaNs that x86 makes of an invalid operation. ARM makes the same without the sign bit.
const NEGATIVE_NAN_32: [u8; 4] = 0xffc0_0000_u32.to_le_bytes();
const NEGATIVE_NAN_64: [u8; 8] = 0xfff8_0000_0000_0000_u64.to_le_bytes();

type Visitor<'a> = &'a mut dyn FnMut(&Shape, &mut [u8]);

impl Shape {
    /// A digest of any number of encoded values of this shape. A blob counts by its id.
    ///
    /// Processors disagree about the sign of the NaN that `0.0 / 0.0` gives, so that sign does not
    /// count. Every other bit does.
    ///
    /// ```
    /// use dotwork::storage::{Data, Encoded};
    ///
    /// let digest = |value: f32| f32::shape().digest(&Encoded::of(&value).bytes);
    /// assert_ne!(digest(0.0), digest(-0.0));
    /// assert_eq!(digest(f32::from_bits(0x7fc0_0000)), digest(f32::from_bits(0xffc0_0000)));
    /// ```
    #[doc(hidden)]
    pub fn digest(&self, values: &[u8]) -> u64 {
        if !may_have_negative_nan(values) {
            return XxHash3_64::oneshot(values);
        }
        let mut unsigned = values.to_vec();
        self.for_each_scalar(&mut unsigned, &mut |shape, bytes| match shape {
            Self::F32 if *bytes == NEGATIVE_NAN_32 => bytes[3] = 0x7f,
            Self::F64 if *bytes == NEGATIVE_NAN_64 => bytes[7] = 0x7f,
            _ => {}
        });
        XxHash3_64::oneshot(&unsigned)
    }

    /// Lends `visit` the bytes of each number, boolean and entity in any number of encoded values
    /// of this shape. It does not look inside blobs, and stops at bytes that do not fit the shape.
    #[doc(hidden)]
    pub fn for_each_scalar(&self, mut values: &mut [u8], visit: &mut dyn FnMut(&Self, &mut [u8])) {
        while !values.is_empty() && self.visit(&mut values, visit).is_some() {}
    }

    /// Steps over `count` values of this shape.
    #[doc(hidden)]
    pub fn skip(&self, count: usize, input: &mut Decoder<'_>) -> Result<(), DataError> {
        match self.unchecked_size() {
            Some(size) => input.read_bytes(size.saturating_mul(count)).map(drop),
            None => (0..count).try_for_each(|_| self.scan(input, &mut |_| {})),
        }
    }

    /// Visits one value, and moves `rest` past it.
    fn visit(&self, rest: &mut &mut [u8], visit: Visitor<'_>) -> Option<()> {
        match self {
            Self::String => {
                let len = u32::from_le_bytes(take_array(rest)?);
                take(rest, len as usize).map(drop)
            }
            Self::Array(_, 0) => take(rest, 1).map(drop),
            Self::Array(element, len) => (0..*len).try_for_each(|_| element.visit(rest, visit)),
            Self::List(element) => {
                let len = u32::from_le_bytes(take_array(rest)?);
                (0..len).try_for_each(|_| element.visit(rest, visit))
            }
            Self::Option(inner) => match take_array(rest)? {
                [0] => Some(()),
                _ => inner.visit(rest, visit),
            },
            Self::Struct(fields) if fields.is_empty() => take(rest, 1).map(drop),
            Self::Struct(fields) => visit_fields(fields, rest, visit),
            Self::Enum(variants) => {
                let index = usize::from(u16::from_le_bytes(take_array(rest)?));
                visit_fields(variants.get(index)?.fields(), rest, visit)
            }
            Self::Blob(_) => take(rest, 16).map(drop),
            scalar => take(rest, scalar.scalar_size()?).map(|bytes| visit(scalar, bytes)),
        }
    }
}

fn visit_fields(fields: &[Field], rest: &mut &mut [u8], visit: Visitor<'_>) -> Option<()> {
    fields.iter().try_for_each(|field| field.shape().visit(rest, visit))
}

fn take<'a>(rest: &mut &'a mut [u8], len: usize) -> Option<&'a mut [u8]> {
    let (first, others) = mem::take(rest).split_at_mut_checked(len)?;
    *rest = others;
    Some(first)
}

fn take_array<const N: usize>(rest: &mut &mut [u8]) -> Option<[u8; N]> {
    take(rest, N)?.first_chunk().copied()
}

/// Looks for the last three bytes of either NaN, at any offset. That is much quicker than following
/// the shape, since the loop has no branch and is vectorized, and it seldom finds anything.
fn may_have_negative_nan(bytes: &[u8]) -> bool {
    let count = bytes.len().saturating_sub(2);
    let (low, middle, high) =
        (&bytes[..count], &bytes[bytes.len().min(1)..][..count], &bytes[bytes.len() - count..]);
    let (mut is_found, mut at) = (false, 0);
    while at < count {
        is_found |= (low[at] == 0) & (middle[at] | 0x38 == 0xf8) & (high[at] == 0xff);
        at += 1;
    }
    is_found
}
