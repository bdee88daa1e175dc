//! User code that panics in the middle of an operation.

use std::sync::Arc;

use dotwork_macros::Component;
use dotwork_storage::{Blob, Encoded, Store, TypeInfo, Values};

use crate::ledger::{Call, Token, alive, catching, failing, planned_panic};
use crate::samples::*;

fn both(number: u32) -> (Owned, Lamp) {
    (Owned(Token::new(number)), Lamp(Token::new(number)))
}

#[test]
fn overwriting_a_value_whose_destructor_panics_leaves_the_new_one() {
    let mut store = Store::new();
    let entity = store.spawn(Owned(Token::new(1)));
    assert!(failing(Call::Drop, 0, || store.add(entity, Owned(Token::new(2)))).is_none());
    check(&store);
    assert_eq!((owned(&store, entity), alive()), (2, 1));
    drop(store);
    assert_eq!(alive(), 0);
}

#[test]
fn a_destructor_that_panics_in_a_destroy_leaves_the_others_their_values() {
    for spared in 0..2 {
        let mut store = Store::new();
        let entities = store.spawn_batch((0..3).map(both));
        assert!(failing(Call::Drop, spared, || store.destroy(entities[0])).is_none());
        check(&store);
        assert!(store.locate(entities[0]).is_err());
        assert_eq!([owned(&store, entities[1]), owned(&store, entities[2])], [1, 2]);
        assert_eq!(store.get::<Lamp>(entities[2]).unwrap().0.number(), 2);
        assert_eq!(alive(), 4);
    }
}

#[test]
fn a_destructor_that_panics_does_not_stop_a_clear_or_a_drop() {
    for spared in 0..6 {
        let mut store = Store::new();
        store.spawn_batch((0..3).map(both));
        assert!(failing(Call::Drop, spared, || store.clear()).is_none());
        check(&store);
        assert_eq!((store.entity_count(), alive()), (0, 0));

        store.spawn_batch((0..3).map(both));
        assert!(failing(Call::Drop, spared, || drop(store)).is_none());
        assert_eq!(alive(), 0);
    }
}

#[test]
fn a_store_dropped_by_a_panic_survives_a_second_one() {
    let unwound = failing(Call::Drop, 1, || {
        let mut store = Store::new();
        spawn_owned(&mut store, 3);
        planned_panic()
    });
    assert!(unwound.is_none());
    assert_eq!(alive(), 0);
}

#[test]
fn a_batch_keeps_what_its_iterator_gave_before_panicking() {
    let mut store = Store::new();
    let rows = (0..100).map(|number| if number < 70 { Huge::new(number) } else { planned_panic() });
    assert!(catching(|| store.spawn_batch(rows)).is_none());
    check(&store);
    let numbers = store.entities().map(|entity| store.get::<Huge>(entity).unwrap().number());
    assert!(numbers.eq(0..70));
    assert_eq!(alive(), 70);
}

#[test]
fn a_batch_does_not_trust_its_iterator_s_length() {
    struct Claiming(usize, std::ops::Range<u32>);

    impl Iterator for Claiming {
        type Item = Number;

        fn next(&mut self) -> Option<Number> {
            self.1.next().map(Number)
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.0, Some(self.0))
        }
    }

    for claimed in [0, 1, 5000] {
        let mut store = Store::new();
        let entities = store.spawn_batch(Claiming(claimed, 0..300));
        check(&store);
        assert!(entities.iter().map(|&entity| store.get::<Number>(entity).unwrap().0).eq(0..300));
    }
}

#[test]
fn a_clone_that_panics_leaves_a_chunk_as_it_was() {
    let mut store = Store::new();
    let entities = spawn_owned(&mut store, 10);
    let (chunks, hash, bundle) = (store.chunks_in_order(), store.hash(), both(77));
    assert!(failing(Call::Clone, 9, || store.add_to_chunks(&chunks, &bundle)).is_none());
    check(&store);
    assert_eq!((store.hash(), owned(&store, entities[3]), alive()), (hash, 3, 12));
}

#[test]
fn a_destructor_that_panics_in_one_chunk_does_not_cost_the_next_its_values() {
    let mut store = Store::new();
    let entities = [store.spawn(Owned(Token::new(1))), store.spawn(both(2))];
    let (chunks, new) = (store.chunks_in_order(), Owned(Token::new(9)));
    assert!(failing(Call::Drop, 0, || store.add_to_chunks(&chunks, &new)).is_none());
    check(&store);
    assert_eq!((entities.map(|entity| owned(&store, entity)), alive()), ([9, 9], 4));
}

#[test]
fn a_clone_that_panics_leaves_no_instances() {
    let mut store = Store::new();
    let prefab = store.spawn((both(1), Huge::new(1)));
    for spared in [0, 1, 150, 299] {
        assert!(failing(Call::Clone, spared, || store.instantiate(prefab, 100)).is_none());
        check(&store);
        assert_eq!((store.entity_count(), alive()), (1, 3));
    }
}

#[test]
fn a_chunk_default_that_panics_changes_nothing() {
    let mut store = Store::new();
    let entities = spawn_owned(&mut store, 2);
    store.add_chunk_component::<Zone>(entities[0]).unwrap();
    let (hash, chunks) = (store.hash(), store.chunks_in_order());
    assert!(failing(Call::Default, 0, || store.add(entities[0], both(5))).is_none());
    let on_chunks = || store.add_chunk_component_to_chunks::<Zone>(&chunks);
    assert!(failing(Call::Default, 0, on_chunks).is_none());
    check(&store);
    assert_eq!((store.hash(), alive()), (hash, 3));
}

#[test]
fn a_shared_value_that_panics_as_it_is_replaced_leaves_the_entity_moved() {
    let (mut store, mut other) = (Store::new(), Store::new());
    let mover = store.spawn(Owned(Token::new(7)));
    join_team(&mut store, mover, 1);
    // Equal values are one copy, so a value that another store holds cannot be used.
    assert!(store.set_shared(mover, &other.share(Team(Token::new(1)))).is_err());

    let next = store.share(Team(Token::new(2)));
    assert!(failing(Call::Drop, 0, || store.set_shared(mover, &next)).is_none());
    check(&store);
    assert_eq!((owned(&store, mover), alive()), (7, 2));
}

#[test]
fn a_decoder_that_panics_leaves_a_loaded_type_loaded() {
    let mut source = Store::new();
    let entities = spawn_owned(&mut source, 5);
    let mut store = as_loaded(&source);
    drop(source);
    assert!(failing(Call::Decode, 3, || store.register::<Owned>()).is_none());
    check(&store);
    assert_eq!(alive(), 0);
    store.register::<Owned>();
    assert_eq!((owned(&store, entities[4]), alive()), (4, 5));
}

#[test]
fn a_blob_that_panics_while_its_type_is_bound_leaves_the_type_bound() {
    #[derive(Component)]
    #[component(shared, name = "Skin")]
    struct OldSkin {
        shade: u32,
        texture: Blob<Token>,
    }

    #[derive(Component)]
    #[component(shared)]
    struct Skin {
        shade: u32,
    }

    let mut store = Store::new();
    let record = Arc::new(dotwork_storage::TypeInfo::of::<OldSkin>()).record().unwrap();
    let loaded = Arc::new(TypeInfo::loaded(record).unwrap());
    let entities = [1, 2].map(|shade| {
        let old = Encoded::of(&OldSkin { shade, texture: Blob::new(Token::new(shade)) });
        let value = Values::decode(&loaded, 1, &mut old.decoder()).unwrap();
        store.spawn_values(1, vec![value]).unwrap()[0]
    });
    assert!(failing(Call::Drop, 0, || store.register::<Skin>()).is_none());
    check(&store);
    assert_eq!(entities.map(|entity| store.get::<Skin>(entity).unwrap().shade), [1, 2]);
    assert_eq!(alive(), 0);
}
