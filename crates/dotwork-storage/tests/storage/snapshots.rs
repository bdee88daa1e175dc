//! Snapshots of a store. The property tests are in `model`.

use dotwork_macros::Component;
use dotwork_storage::{Entity, Error, Store, Tick};

use crate::ledger::{Call, Token, alive, failing, made};
use crate::loaded::{Amount, bind_all, loaded_store};
use crate::samples::*;

/// How many values `work` copies.
fn copies(work: impl FnOnce()) -> usize {
    let before = made();
    work();
    made() - before
}

#[test]
fn a_replay_gives_the_handles_of_a_run_that_never_rolled_back() {
    let play = |store: &mut Store, victim: Entity| {
        assert!(store.destroy(victim));
        ([store.spawn(Number(9)), store.spawn(Tag)], store.hash())
    };
    let [mut straight, mut rolled] = [Store::new(), Store::new()];
    let entities = spawn_owned(&mut straight, 3);
    spawn_owned(&mut rolled, 3);

    let snapshot = rolled.snapshot().unwrap();
    let (abandoned, _) = play(&mut rolled, entities[0]);
    rolled.restore(&snapshot).unwrap();
    check(&rolled);
    assert!(abandoned.iter().all(|&entity| rolled.locate(entity).is_err()));
    assert_eq!(play(&mut rolled, entities[1]), play(&mut straight, entities[1]));
}

#[test]
fn only_the_spans_that_changed_are_copied() {
    let mut store = Store::new();
    let entities =
        store.spawn_batch((0..2000).map(|n| (Owned(Token::new(n)), Lamp(Token::new(n)))));
    let mut snapshots = Vec::new();
    assert_eq!(copies(|| snapshots.push(store.snapshot().unwrap())), 4000);
    assert_eq!(copies(|| snapshots.push(store.snapshot().unwrap())), 0);
    store.get_mut::<Owned>(entities[300]).unwrap().0 = Token::new(0);
    assert_eq!(copies(|| snapshots.push(store.snapshot().unwrap())), 128);
    assert_eq!(copies(|| store.restore(&snapshots[0]).unwrap()), 128);
    assert_eq!(copies(|| store.restore(&snapshots[1]).unwrap()), 0);
    assert_eq!(owned(&store, entities[300]), 300);

    // The last row, in a span of 80, fills the hole.
    store.destroy(entities[5]);
    assert_eq!(copies(|| snapshots.push(store.snapshot().unwrap())), 2 * (128 + 79));
    assert_eq!(copies(|| store.restore(&snapshots[0]).unwrap()), 2 * (128 + 80));
}

#[test]
fn a_snapshot_outlives_its_store_and_fits_no_other() {
    let mut store = Store::new();
    spawn_owned(&mut store, 2);
    let snapshot = store.snapshot().unwrap();
    drop(store);
    assert_eq!((Store::new().restore(&snapshot), alive()), (Err(Error::ForeignSnapshot), 2));
    drop(snapshot);
    assert_eq!(alive(), 0);
}

#[test]
fn an_excluded_type_keeps_its_present_values_or_gets_defaults() {
    let mut store = Store::new();
    store.exclude_from_snapshots::<Socket>();
    let socket = store.register::<Socket>();
    let entities = store.spawn_batch((1..=5).map(|n| (Number(n), Socket(Token::new(n)))));
    let snapshot = store.snapshot().unwrap();
    assert_eq!(alive(), 5);

    store.destroy(entities[0]);
    remove::<Socket>(&mut store, entities[1]);
    store.add(entities[2], (Tag, Socket(Token::new(33)))).unwrap();
    store.set_enabled(entities[3], socket, false).unwrap();
    store.spawn(Socket(Token::new(6)));
    store.restore(&snapshot).unwrap();
    check(&store);
    assert!(store.entities().eq(entities.iter().copied()));
    let sockets = entities.iter().map(|&entity| store.get::<Socket>(entity).unwrap().0.number());
    assert!(sockets.eq([0, 0, 33, 4, 5]));
    assert_eq!((store.is_enabled(entities[3], socket), alive()), (Ok(true), 5));
}

#[test]
fn a_clone_that_panics_leaves_store_and_snapshots_as_they_were() {
    let mut store = Store::new();
    let entities = spawn_owned(&mut store, 200);
    assert!(failing(Call::Clone, 150, || store.snapshot()).is_none());
    let (snapshot, then) = (store.snapshot().unwrap(), store.hash());
    store.destroy(entities[0]);
    let now = store.hash();
    assert!(failing(Call::Clone, 150, || store.restore(&snapshot)).is_none());
    check(&store);
    assert_eq!((store.hash(), alive()), (now, 399));
    store.restore(&snapshot).unwrap();
    assert_eq!(store.hash(), then);
}

#[test]
fn a_destructor_that_panics_does_not_stop_a_restore() {
    let mut store = Store::new();
    let entities = spawn_owned(&mut store, 100);
    let (snapshot, hash) = (store.snapshot().unwrap(), store.hash());
    // The first drops are of a chunk that goes, then of spans that go, then of one that is replaced.
    for spared in [0, 1, 2, 200] {
        store.add(entities[0], Tag).unwrap();
        join_team(&mut store, entities[0], 1);
        spawn_owned(&mut store, 200);
        assert!(failing(Call::Drop, spared, || store.restore(&snapshot)).is_none());
        check(&store);
        assert_eq!((store.hash(), alive()), (hash, 200));
    }
}

#[test]
fn a_snapshot_from_before_its_types_were_bound_is_restored_as_they_are_now() {
    let (mut store, entities) = loaded_store();
    let (snapshot, hash) = (store.snapshot().unwrap(), store.hash());
    bind_all(&mut store);
    store.get_mut::<Number>(entities[2]).unwrap().0 = 50;
    store.restore(&snapshot).unwrap();
    assert_eq!(store.hash(), hash);
    store.clear();
    store.restore(&snapshot).unwrap();
    check(&store);
    assert_eq!((store.hash(), store.get(entities[2])), (hash, Ok(&Number(2))));
}

#[test]
fn a_restore_migrates_values_or_changes_nothing() {
    #[derive(Component)]
    #[component(name = "Zone")]
    struct OwnZone(u32);

    let (mut store, entities) = loaded_store();
    let snapshot = store.snapshot().unwrap();
    store.clear();
    store.register::<Amount>();
    store.restore(&snapshot).unwrap();
    assert_eq!(store.get(entities[2]), Ok(&Amount(2, false)));

    store.clear();
    let entity = store.spawn(OwnZone(1));
    assert!(matches!(store.restore(&snapshot), Err(Error::BadType { .. })));
    check(&store);
    assert!(store.entities().eq([entity]));
}

#[test]
fn a_snapshot_survives_a_load_that_sets_the_clock_back() {
    let filled = |first: u32| {
        let mut store = Store::new();
        store.spawn_batch((first..first + 200).map(Number));
        store
    };
    let mut store = filled(0);
    let (early, early_hash) = (store.snapshot().unwrap(), store.hash());
    // Every stamp in the new content equals the one in the snapshot.
    store.replace_with(&mut filled(1000)).unwrap();
    assert_eq!(store.now(), Tick::from_bits(1));
    let (late, late_hash) = (store.snapshot().unwrap(), store.hash());
    for (snapshot, hash) in [(&early, early_hash), (&late, late_hash), (&early, early_hash)] {
        store.restore(snapshot).unwrap();
        check(&store);
        assert_eq!(store.hash(), hash);
    }
}

#[test]
fn chunks_that_only_changed_places_go_back_to_their_order() {
    let mut store = Store::new();
    let entities = store.spawn_batch((0..2 * HUGE_ROWS as u32).map(Huge::new));
    let (snapshot, first) = (store.snapshot().unwrap(), [store.chunks_in_order()[0]]);
    store.add_to_chunks(&first, &Tag);
    let tag = store.bundle_set::<Tag>();
    store.remove_from_chunks(&first, tag);
    assert_eq!(store.entities().next(), Some(entities[HUGE_ROWS]));
    store.restore(&snapshot).unwrap();
    check(&store);
    assert!(store.entities().eq(entities));
}

#[test]
fn rows_that_were_poured_into_another_chunk_come_back() {
    let mut store = Store::new();
    let entities = store.spawn_batch((0..HUGE_ROWS as u32 + 10).map(Huge::new));
    store.destroy(entities[0]);
    let snapshot = store.snapshot().unwrap();
    store.compact();
    assert_eq!(chunk_rows(&store), [HUGE_ROWS, 9]);
    store.restore(&snapshot).unwrap();
    check(&store);
    assert_eq!(chunk_rows(&store), [HUGE_ROWS - 1, 10]);
}
