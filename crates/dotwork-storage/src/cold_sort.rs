//! A stable sort that is compiled once, for the many lists that are short or seldom sorted.
//!
//! The standard sorts generate about forty functions for each element type and comparison, and a
//! game waits for all of them in its first build. This one sorts positions instead, through a
//! trait object, and then swaps the elements into place. Each comparison is an indirect call, so
//! long lists on a hot path should use the standard sorts.

use std::cmp::Ordering;

/// Lists up to this long are sorted without an allocation.
const MAX_ON_STACK: usize = 64;

/// The stable sorts of a slice, with the same results as the methods without `cold_`.
#[doc(hidden)]
pub trait ColdSort<T> {
    fn cold_sort_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    fn cold_sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.cold_sort_by(|a, b| key(a).cmp(&key(b)));
    }

    /// Calls `key` only once for each element.
    fn cold_sort_by_cached_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);

    fn cold_sort(&mut self)
    where
        T: Ord,
    {
        self.cold_sort_by(T::cmp);
    }
}

impl<T> ColdSort<T> for [T] {
    fn cold_sort_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering) {
        sort(self.len(), &mut ComparedSlice { elements: self, compare });
    }

    fn cold_sort_by_cached_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        if self.len() > 1 {
            let keys = self.iter().map(key).collect();
            sort(self.len(), &mut KeyedSlice { elements: self, keys });
        }
    }
}

/// All that sorting needs of a list, without the type of its elements.
trait Sortable {
    fn compare(&mut self, a: usize, b: usize) -> Ordering;
    fn swap(&mut self, a: usize, b: usize);
}

struct ComparedSlice<'a, T, F> {
    elements: &'a mut [T],
    compare: F,
}

impl<T, F: FnMut(&T, &T) -> Ordering> Sortable for ComparedSlice<'_, T, F> {
    fn compare(&mut self, a: usize, b: usize) -> Ordering {
        (self.compare)(&self.elements[a], &self.elements[b])
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.elements.swap(a, b);
    }
}

struct KeyedSlice<'a, T, K> {
    elements: &'a mut [T],
    /// In the order from before the sort. They need not move, since all comparisons are made
    /// before the first swap.
    keys: Vec<K>,
}

impl<T, K: Ord> Sortable for KeyedSlice<'_, T, K> {
    fn compare(&mut self, a: usize, b: usize) -> Ordering {
        self.keys[a].cmp(&self.keys[b])
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.elements.swap(a, b);
    }
}

fn sort(len: usize, list: &mut dyn Sortable) {
    if (1..len).all(|position| list.compare(position - 1, position).is_le()) {
        return;
    }
    let sources =
        if len <= MAX_ON_STACK { &mut [0; MAX_ON_STACK][..len] } else { &mut vec![0; len][..] };
    for (position, source) in sources.iter_mut().enumerate() {
        *source = position;
    }
    sources.sort_by(|&a, &b| list.compare(a, b));
    permute(sources, &mut |a, b| list.swap(a, b));
}

/// Brings the element at `sources[i]` to position `i`, with at most one swap for each element.
/// `sources` is used up as scratch space.
pub(crate) fn permute(sources: &mut [usize], swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        // The element from `start` is carried along its cycle, until it reaches its own place.
        let mut position = start;
        loop {
            let source = std::mem::replace(&mut sources[position], position);
            if source == start {
                break;
            }
            swap(position, source);
            position = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand_core::{Rng, SeedableRng};
    use rand_pcg::Pcg32;

    use super::*;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        let mut random = Pcg32::seed_from_u64(1);
        for len in [0, 1, 2, 3, 20, MAX_ON_STACK, MAX_ON_STACK + 1, 500] {
            let mut list: Vec<_> = (0..len).map(|id| (random.next_u32() % 8, id)).collect();
            let mut expected = list.clone();
            expected.sort_by_key(|&(key, _)| key);
            let mut cached = list.clone();
            cached.cold_sort_by_cached_key(|&(key, _)| key);
            list.cold_sort_by_key(|&(key, _)| key);
            assert_eq!((&list, &cached), (&expected, &expected));
            list.reverse();
            list.cold_sort();
            assert_eq!(list, expected);
        }
    }
}
