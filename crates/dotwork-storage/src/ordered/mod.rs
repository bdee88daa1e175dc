//! An ordered map and set that generate little code, for tables of types, files, scenes and assets.
//!
//! Determinism calls for ordered maps in many places. A `BTreeMap` generates a hundred functions
//! or more for each pair of key and value types, and a game waits for all of them in its first
//! build. Here the entries are in a `Vec`, and a balanced tree of their positions gives the order.
//! That tree knows no types, so it is compiled once.
//!
//! The methods give the results of those of `BTreeMap` and `BTreeSet`, and a search, an insertion
//! or a removal takes logarithmic time. A mutable or owning iterator first puts the whole `Vec` in
//! order. Removing entries frees no memory, and entries are dropped in no particular order. A B-tree
//! makes better use of the cache, so it remains the choice for large maps on a hot path.

mod map;
mod set;
mod tree;

pub use map::OrderedMap;
pub use set::OrderedSet;

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use rand_core::{Rng, SeedableRng};
    use rand_pcg::Pcg32;

    use super::*;

    #[test]
    fn a_map_agrees_with_a_btree_map_after_every_step() {
        let mut random = Pcg32::seed_from_u64(1);
        for keys in [1, 4, 30, 300] {
            let (mut map, mut model) = (OrderedMap::new(), BTreeMap::new());
            for step in 0..3000_u32 {
                let key = random.next_u32() % keys;
                match random.next_u32() % 100 {
                    0..30 => assert_eq!(map.insert(key, step), model.insert(key, step)),
                    30..60 => {
                        assert_eq!(map.entry(key).or_default(), model.entry(key).or_default())
                    }
                    60..90 => assert_eq!(map.remove(&key), model.remove(&key)),
                    90..97 => assert_eq!(map.get_mut(&key), model.get_mut(&key)),
                    97 => assert!(map.values_mut().eq(model.values_mut())),
                    98 => assert!(map.clone().into_iter().eq(model.clone())),
                    _ => {
                        let mut asked = Vec::new();
                        map.retain(|&key, _| {
                            asked.push(key);
                            key % 7 != step % 7
                        });
                        assert!(asked.iter().eq(model.keys()));
                        model.retain(|key, _| key % 7 != step % 7);
                    }
                }
                map.check_invariants();
                assert_eq!(map.len(), model.len());
                assert_eq!(map.get(&key), model.get(&key));
                assert!(map.iter().eq(&model));
            }
        }
    }

    #[test]
    fn the_last_of_equal_keys_gives_the_value() {
        let map = OrderedMap::from_iter([("b", 1), ("a", 2), ("b", 3)]);
        assert_eq!(format!("{map:?}"), r#"{"a": 2, "b": 3}"#);
    }

    #[test]
    fn a_set_agrees_with_a_btree_set() {
        let values = [8, 2, 6, 2, 4, 12, 10];
        let (mut set, mut model) = (OrderedSet::from_iter(values), BTreeSet::from(values));
        for value in 0..14 {
            assert!(set.iter_from(&value).eq(model.range(value..)));
        }
        assert_eq!(set, model.iter().copied().collect(), "the order of insertion is forgotten");
        assert_eq!((set.insert(2), set.remove(&6)), (model.insert(2), model.remove(&6)));
        assert_eq!(set.pop_first(), model.pop_first());
        assert!(set.difference(&OrderedSet::from_iter([4, 8, 9])).eq(&[10, 12]));
        let taken = set.take_all(|value| value % 4 == 0);
        assert!(taken.iter().copied().eq(model.extract_if(.., |value| value % 4 == 0)));
        assert!(set.is_subset(&set) && !taken.is_subset(&set));
        assert!(set.into_iter().eq(model));
    }
}
