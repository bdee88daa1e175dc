//! Types that a file has named and the program has not used yet.

use dotwork_macros::Component;
use dotwork_storage::{Entity, Error, Store};

use crate::ledger::Token;
use crate::samples::*;

/// `Number`, as a later version of the program has it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(former_name = "Number")]
pub struct Amount(pub u64, pub bool);

/// A store with one chunk of three entities whose types are all still encoded.
pub fn loaded_store() -> (Store, Vec<Entity>) {
    let mut source = Store::new();
    let entities = source.spawn_batch((0..3).map(|n| (Number(n), Lamp(Token::new(n)))));
    for &entity in &entities {
        source.add(entity, Follows(entities[0])).unwrap();
        join_team(&mut source, entity, 4);
        source.add_chunk_component::<Zone>(entity).unwrap();
    }
    source.get_mut::<Zone>(entities[0]).unwrap().0 = Token::new(6);
    let store = as_loaded(&source);
    assert_eq!(store.hash(), source.hash());
    (store, entities)
}

pub fn bind_all(store: &mut Store) {
    store.bundle_set::<(Number, Lamp, Follows)>();
    store.register::<Team>();
    store.register::<Zone>();
    check(store);
}

#[test]
fn loaded_values_can_be_read_before_and_after_their_types_are_bound() {
    let (mut store, entities) = loaded_store();
    let lamp = store.find::<Lamp>().unwrap();
    store.set_enabled(entities[1], lamp, false).unwrap();
    let hash = store.hash();
    for is_bound in [false, true] {
        assert_eq!(store.info(lamp).is_loaded(), !is_bound);
        assert_eq!(store.get(entities[2]), Ok(&Number(2)));
        assert_eq!(store.get::<Team>(entities[2]).unwrap().0.number(), 4);
        assert_eq!(store.get::<Zone>(entities[2]).unwrap().0.number(), 6);
        let sharing = |team| store.chunks_sharing(&Team(Token::new(team)));
        assert_eq!((sharing(4), sharing(5)), (store.chunks_in_order(), Vec::new()));
        assert_eq!((store.is_enabled(entities[1], lamp), store.hash()), (Ok(false), hash));
        bind_all(&mut store);
    }
}

#[test]
fn loaded_values_are_copied_moved_and_remapped_while_encoded() {
    let (mut source, entities) = loaded_store();
    let copy = source.instantiate(entities[0], 1).unwrap()[0];
    assert_eq!(source.get(copy), Ok(&Follows(copy)));

    let mut target = Store::new();
    target.spawn_batch((0..5).map(Number));
    let map = target.move_all_from(&mut source, &|_| Entity::NULL).unwrap();
    check(&target);
    assert_eq!(target.get(map.get(entities[2])), Ok(&Number(2)));
    assert_eq!(target.get(map.get(entities[2])), Ok(&Follows(map.get(entities[0]))));
    assert!(target.info(target.find::<Follows>().unwrap()).is_loaded());
}

#[test]
fn a_renamed_and_changed_type_is_migrated_on_first_use() {
    let (mut store, entities) = loaded_store();
    assert_eq!(store.get_mut(entities[2]), Ok(&mut Amount(2, false)));
    check(&store);
    assert_eq!(store.find_named("Number"), store.find::<Amount>());
}

#[test]
fn values_that_cannot_be_migrated_are_kept_aside_and_reported() {
    #[derive(Component, Debug)]
    #[component(name = "Number")]
    struct Text(String);

    let (mut store, entities) = loaded_store();
    assert!(matches!(store.get::<Text>(entities[0]), Err(Error::BadData { .. })));
    store.register::<Text>();
    check(&store);
    assert!(matches!(store.get::<Text>(entities[0]), Err(Error::MissingComponent { .. })));
    assert!(matches!(store.take_unreadable()[..], [Error::BadData { .. }]));
    let aside = store.find_named("Number (unreadable)").unwrap();
    assert_eq!(store.value(entities[2], aside).unwrap().to_string(), "{ 0: 2 }");
}

#[test]
fn a_type_cannot_change_where_its_values_live() {
    #[derive(Component)]
    #[component(name = "Team")]
    struct OwnTeam(u32);

    let (mut store, entities) = loaded_store();
    assert!(store.get_mut::<OwnTeam>(entities[2]).is_err());
    check(&store);
    let report = store.take_unreadable()[0].to_string();
    assert_eq!(report, "`Team` was stored as Shared and cannot become PerEntity");
}
