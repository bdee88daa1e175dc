//! A multi-map against a list of groups.

use dotwork_containers::MultiMap;
use dotwork_ecs::{Data, Entity, Random, World};
use dotwork_storage::Encoded;

#[test]
fn keys_and_values_keep_the_order_of_their_insertion() {
    let (mut random, mut map) = (Random::new(1), MultiMap::<u32, String>::new());
    let mut model: Vec<(u32, Vec<String>)> = Vec::new();
    for round in 0..40 {
        if round % 9 == 0 {
            map.clear();
            model.clear();
        }
        let count = random.below(60);
        let entries: Vec<(u32, String)> =
            (0..count).map(|_| (random.below(25), random.u32().to_string())).collect();
        for (key, value) in entries.clone() {
            match model.iter_mut().find(|(known, _)| *known == key) {
                Some((_, values)) => values.push(value),
                None => model.push((key, vec![value])),
            }
        }
        map.extend(entries);
        let loaded: MultiMap<u32, String> = Encoded::of(&map).decoder().read().unwrap();
        for map in [&map, &loaded] {
            assert!(map.iter().eq(model.iter().map(|(key, values)| (key, &values[..]))));
            assert!(model.iter().all(|(key, values)| map.get(key) == values));
            assert!(map.get(&99).is_empty());
        }
    }
}

#[test]
fn keys_that_are_entities_are_remapped() {
    let units = World::new().spawn_batch([(), (), ()]);
    let mut map = MultiMap::<Entity, u8>::new();
    map.extend([(units[0], 1), (units[1], 2), (units[0], 3)]);
    map.map_entities(&mut |_| units[2]);
    assert_eq!((map.get(&units[2]), map.get(&units[0])), (&[1, 3, 2][..], &[][..]));
}
