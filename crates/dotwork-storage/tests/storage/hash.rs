//! What the hash does and does not depend on.

use std::collections::BTreeSet;

use dotwork_macros::Component;
use dotwork_storage::{Blob, Entity, Store};

use crate::ledger::Token;
use crate::samples::*;

#[derive(Component, Clone)]
#[component(transient)]
struct Cache(u32);

fn populate(store: &mut Store) -> Vec<Entity> {
    let entities = store.spawn_batch((0..4).map(|number| (Number(number), Switch)));
    join_team(store, entities[3], 1);
    store.add_chunk_component::<Zone>(entities[3]).unwrap();
    store.add(entities[3], Art(Blob::new(vec![1]))).unwrap();
    entities
}

fn hash_after(change: fn(&mut Store, &[Entity])) -> u64 {
    let mut store = Store::new();
    let entities = populate(&mut store);
    change(&mut store, &entities);
    store.hash()
}

#[test]
fn every_visible_change_gives_another_hash() {
    let changes: [fn(&mut Store, &[Entity]); 9] = [
        |_, _| {},
        |store, it| store.get_mut::<Number>(it[1]).unwrap().0 += 1,
        |store, it| store.set_enabled(it[1], store.find::<Switch>().unwrap(), false).unwrap(),
        |store, it| join_team(store, it[3], 2),
        |store, it| store.get_mut::<Zone>(it[3]).unwrap().0 = Token::new(1),
        |store, it| store.add(it[3], Art(Blob::new(vec![2]))).unwrap(),
        |store, it| store.add(it[3], Socket::default()).unwrap(),
        // Only the order differs.
        |store, it| assert!(store.add(it[0], Tag).is_ok() && remove::<Tag>(store, it[0])),
        // Only a generation differs.
        |store, it| assert!(store.destroy(it[2]) && store.spawn((Number(2), Switch)) != it[2]),
    ];
    assert_eq!(BTreeSet::from(changes.map(hash_after)).len(), changes.len());
}

#[test]
fn ids_stamps_and_capacity_make_no_difference() {
    let mut store = Store::new();
    store.bundle_set::<(Art, Tag, Switch, Number)>();
    store.advance();
    populate(&mut store);
    store.trim();
    assert_eq!(store.hash(), hash_after(|_, _| {}));
}

#[test]
fn where_chunks_are_cut_makes_no_difference() {
    let [mut whole, mut cut] = [Store::new(), Store::new()];
    whole.spawn_batch((0..3000).map(Number));
    cut.spawn_batch((0..1500).map(Number));
    cut.spawn_batch((1500..3000).map(|number| (Number(number), Tag)));
    let tag = cut.bundle_set::<Tag>();
    cut.remove_from_chunks(&cut.chunks_in_order(), tag);
    assert_eq!((chunk_rows(&cut), cut.hash()), (vec![1500, 1500], whole.hash()));
}

#[test]
fn a_transient_type_makes_no_difference_even_if_it_splits_an_archetype() {
    let [mut plain, mut cached] = [Store::new(), Store::new()];
    plain.spawn_batch((0..2).map(Number));
    plain.spawn(Art(Blob::new(Vec::new())));
    cached.spawn((Number(0), Cache(1)));
    cached.spawn(Number(1));
    cached.spawn((Art(Blob::new(Vec::new())), Cache(2)));
    assert_eq!(plain.hash(), cached.hash());
}

/// Peers compare hashes, so another platform or release must give this one.
#[test]
fn the_hash_of_a_known_store_stays_the_same() {
    assert_eq!(format!("{:016x}", hash_after(|_, _| {})), "d728ee94937f8d6b");
}
