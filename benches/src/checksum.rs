//! A summary of a world's values that does not depend on the order of its entities.

use std::ops::{Add, AddAssign};

/// How far the mean value may stray where engines use different sines and cosines.
const TOLERANCE: f64 = 2e-6;

/// What an engine computed, as a multiset of records. A record is usually one entity's values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Checksum {
    records: u64,
    exact: u64,
    approximate: f64,
}

impl Checksum {
    /// The checksum of the given records.
    pub fn of<R: AsRef<[f32]>>(records: impl IntoIterator<Item = R>) -> Self {
        Self::with(records, Self::add_record)
    }

    /// The checksum of items that `add` turns into records.
    pub fn with<T>(items: impl IntoIterator<Item = T>, add: impl Fn(&mut Self, T)) -> Self {
        let mut checksum = Self::default();
        items.into_iter().for_each(|item| add(&mut checksum, item));
        checksum
    }

    /// The checksum of a result that is a single number.
    pub fn of_number(number: u64) -> Self {
        Self { records: 1, exact: number, approximate: 0.0 }
    }

    /// Adds a record that must match bit for bit, apart from the sign of a zero.
    pub fn add_record(&mut self, record: impl AsRef<[f32]>) {
        let hash = record.as_ref().iter().fold(1, |hash: u64, value| {
            let bits = u64::from((value + 0.0).to_bits());
            (hash ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        });
        self.records += 1;
        self.exact = self.exact.wrapping_add(hash);
    }

    /// Adds values of magnitude up to one that came from a sine or cosine.
    pub fn add_approximate(&mut self, values: [f32; 4]) {
        // Unequal weights notice values in the wrong place; squares keep errors from cancelling.
        for (value, weight) in values.into_iter().zip([0.1, 0.2, 0.3, 0.4]) {
            self.approximate += weight * (f64::from(value) + 1.0).powi(2);
        }
    }

    /// Whether both stand for the same result.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.records == other.records
            && self.exact == other.exact
            && (self.approximate - other.approximate).abs() <= TOLERANCE * self.records as f64
    }
}

/// The records of both.
impl Add for Checksum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            records: self.records + other.records,
            exact: self.exact.wrapping_add(other.exact),
            approximate: self.approximate + other.approximate,
        }
    }
}

impl AddAssign for Checksum {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}
