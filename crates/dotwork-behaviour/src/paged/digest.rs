//! A checksum of a sequence of records, which can be put together from those of its pieces.
//!
//! A world that was loaded from a save has its pages cut in other places than the one that made the
//! save, and both must give one checksum. So the records' hashes are the coefficients of a
//! polynomial, whose value depends on their order and on nothing else.

use dotwork_authoring::Packer;
use twox_hash::XxHash3_64;

/// Any odd number with well-mixed bits would do.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Digest {
    value: u64,
    /// [`BASE`] to the power of the number of records.
    scale: u64,
}

impl Digest {
    pub const EMPTY: Self = Self { value: 0, scale: 1 };

    /// The digest of the records that lie in `bytes`, each up to one of `ends`.
    pub fn of_records(bytes: &[u8], ends: &[usize]) -> Self {
        let unsigned = has_negative_nan(bytes).then(|| without_negative_nans(bytes, ends));
        let (bytes, mut start) = (unsigned.as_deref().unwrap_or(bytes), 0);
        ends.iter().fold(Self::EMPTY, |digest, &end| {
            let record = &bytes[std::mem::replace(&mut start, end)..end];
            digest.then(Self { value: XxHash3_64::oneshot(record), scale: BASE })
        })
    }

    /// The same for packed records, without those bytes that may differ between peers.
    pub fn of_packed(packed: &Packer, ends: &[usize]) -> Self {
        let (bytes, mut local) = (packed.bytes(), packed.local_ranges().iter().peekable());
        if local.peek().is_none() {
            return Self::of_records(bytes, ends);
        }
        let (mut kept, mut next) = (Vec::with_capacity(bytes.len()), 0);
        let kept_ends = ends.iter().map(|&end| {
            while let Some(skipped) = local.next_if(|range| range.end <= end) {
                kept.extend_from_slice(&bytes[next..skipped.start]);
                next = skipped.end;
            }
            kept.extend_from_slice(&bytes[std::mem::replace(&mut next, end)..end]);
            kept.len()
        });
        let kept_ends: Vec<usize> = kept_ends.collect();
        Self::of_records(&kept, &kept_ends)
    }

    /// The digest of its records followed by those of `next`.
    #[inline]
    pub fn then(self, next: Self) -> Self {
        Self {
            value: self.value.wrapping_mul(next.scale).wrapping_add(next.value),
            scale: self.scale.wrapping_mul(next.scale),
        }
    }

    pub fn value(self) -> u64 {
        self.value
    }
}

/// Whether these could be the last three bytes of the `f32` or `f64` that `0.0 / 0.0` gives on x86.
/// Other processors give it without the sign, which therefore must not count.
#[inline]
fn ends_negative_nan(low: u8, middle: u8, high: u8) -> bool {
    (low == 0) & ((middle == 0xc0) | (middle == 0xf8)) & (high == 0xff)
}

fn has_negative_nan(bytes: &[u8]) -> bool {
    let from = |offset: usize| bytes.get(offset..).unwrap_or_default();
    // With no early exit, the loop is vectorized.
    let triples = bytes.iter().zip(from(1)).zip(from(2));
    triples
        .fold(false, |found, ((&low, &middle), &high)| found | ends_negative_nan(low, middle, high))
}

/// Records have no shape, so a whole number with the same bytes loses that bit too. A difference in
/// that bit alone is then missed, which is far less likely than a NaN.
#[cold]
fn without_negative_nans(bytes: &[u8], ends: &[usize]) -> Vec<u8> {
    let (mut unsigned, mut start) = (bytes.to_vec(), 0);
    for &end in ends {
        for last in std::mem::replace(&mut start, end) + 2..end {
            if ends_negative_nan(bytes[last - 2], bytes[last - 1], bytes[last]) {
                unsigned[last] = 0x7f;
            }
        }
    }
    unsigned
}
