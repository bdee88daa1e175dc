//! Registration, the derives' options, and types defined at run time.

use std::alloc::Layout;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use dotwork_macros::{Component, Data};
use dotwork_storage::{
    Buffer, ComponentType, Descriptor, Entity, Error, Role, RuntimeComponent, Shape, Store, Value,
    Values,
};

use crate::ledger::{Token, alive};
use crate::samples::*;

mod elsewhere {
    #[derive(dotwork_macros::Component, Debug, PartialEq)]
    pub struct Number(pub f64);
}

#[test]
fn a_bundle_with_a_type_twice_is_refused_by_name() {
    let mut store = Store::new();
    let entity = store.spawn(Tag);
    let hash = store.hash();
    let twice = || (Owned(Token::new(1)), (Number(0), Owned(Token::new(2))));
    let spawned = catch_unwind(AssertUnwindSafe(|| _ = store.spawn(twice())));
    let added = catch_unwind(AssertUnwindSafe(|| _ = store.add(entity, twice())));
    for refusal in [spawned, added] {
        let message = refusal.unwrap_err().downcast::<String>().unwrap();
        assert!(message.contains("has `Owned` twice"), "{message}");
    }
    let columns = [1, 2].map(|n| values(&mut store, vec![Owned(Token::new(n))]));
    let error = store.spawn_values(1, columns.into()).unwrap_err();
    assert_eq!(error.to_string(), "`Owned` is listed twice for one entity");
    check(&store);
    assert_eq!((store.hash(), alive()), (hash, 0));
}

#[test]
#[should_panic(expected = "`Number` is the name of two different types")]
fn two_types_cannot_have_one_name() {
    Store::new().spawn((Number(1), elsewhere::Number(2.0)));
}

#[test]
fn a_type_can_be_registered_under_another_name() {
    let mut store = Store::new();
    store.register_as::<elsewhere::Number>("Real").unwrap();
    let entity = store.spawn((Number(1), elsewhere::Number(2.0)));
    assert_eq!(store.get(entity), Ok(&elsewhere::Number(2.0)));
    assert!(store.register_as::<Number>("Whole").is_err());
}

#[test]
fn generic_types_are_named_without_paths() {
    let store = Store::new();
    assert_eq!(&*store.name_of::<Bytes<3>>(), "Bytes<3>");
    assert_eq!(&*store.name_of::<Buffer<Stop>>(), "Buffer<Stop>");
}

#[test]
fn a_type_with_no_complete_copy_is_named_when_one_is_needed() {
    #[derive(Data)]
    struct Inner(#[data(skip)] u32);

    #[derive(Component)]
    struct Cached(Vec<Option<Inner>>);

    fn refused<T: dotwork_storage::Component>(value: T, name: &str) {
        let mut store = Store::new();
        let (entity, component) = (store.spawn((value, Tag)), store.register::<T>());
        let error = Error::NotCloneable { component: name.into() };
        assert_eq!(store.instantiate(entity, 1), Err(error.clone()));
        assert_eq!(store.clone_value(entity, component).unwrap_err(), error);
        assert_eq!(store.snapshot().unwrap_err(), error);
        check(&store);
        assert_eq!(store.entity_count(), 1);
    }
    refused(Socket::default(), "Socket");
    let inner = Inner(7);
    assert_eq!(inner.0, 7);
    refused(Cached(vec![Some(inner)]), "Cached");
}

#[test]
fn values_are_never_taken_for_another_type() {
    let mut store = Store::new();
    let numbers = values(&mut store, vec![Number(1), Number(2)]);
    assert!(numbers.as_slice::<u32>().is_none() && numbers.as_bytes().is_none());
    assert!(Values::from_vec(numbers.info(), vec![1u32]).is_err());
    assert!(Values::from_bytes(numbers.info(), &[0; 4]).is_err());
    assert!(store.spawn_values(3, vec![numbers.try_clone().unwrap()]).is_err());
    assert_eq!(numbers.into_vec(), Some(vec![Number(1), Number(2)]));

    let entity = store.spawn(Owned::default());
    assert!(store.bytes_mut(entity, store.find::<Owned>().unwrap()).is_err());
}

#[test]
fn a_description_cannot_give_a_type_another_role() {
    let mut store = Store::new();
    let entity = store.spawn(Tag);
    let per_entity = Arc::new(Team::descriptor().into_detached_info());
    for _ in ["unregistered", "registered"] {
        let value = Values::from_vec(&per_entity, vec![Team(Token::new(0))]).unwrap();
        assert!(matches!(store.add_value(entity, value), Err(Error::BadType { .. })));
        store.register::<Team>();
    }
    assert!(store.register_info(&Descriptor::<u8>::new("u8").into_detached_info().into()).is_err());
}

#[test]
fn a_shared_value_of_another_store_s_type_is_refused() {
    let (mut store, mut other) = (Store::new(), Store::new());
    let entity = store.spawn(Number(0));
    let layer = other.share(Layer(1));
    assert_eq!(layer.component(), store.register::<Number>());
    assert!(store.set_shared(entity, &layer).is_err());
}

#[test]
fn a_run_time_type_is_checked_against_its_layout() {
    let base =
        || RuntimeComponent::new("Stats", Layout::new::<[u32; 2]>()).field("a", 0, Shape::U32);
    let cases = [
        (base().field("b", 6, Shape::U32), "`b` that ends at byte 10 of 8"),
        (base().field("b", usize::MAX, Shape::U32), "`b` that ends at byte"),
        (base().field("b", 3, Shape::U8), "`b` that overlaps another"),
        (base().field("a", 4, Shape::U8), "`a` that has the name of another"),
        (base().field("b", 4, Shape::String), "`b` that is not a number"),
        (base().role(Role::Shared).enableable(), "cannot be enableable"),
    ];
    for (definition, expected) in cases {
        let message = definition.into_info().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_run_time_value_shows_its_fields_and_hides_its_padding() {
    let with_padding = |filler: u8| {
        let mut bytes = [filler; 16];
        bytes[..4].copy_from_slice(&7u32.to_ne_bytes());
        bytes[5..13].fill(0);
        let mut store = Store::new();
        let value = Values::from_bytes(&script(), &bytes).unwrap();
        let entity = store.spawn_values(1, vec![value]).unwrap()[0];
        (store.value(entity, store.find_named("Script").unwrap()).unwrap(), store.hash())
    };
    assert_eq!(with_padding(0), with_padding(0xff));
    let fields = [("n".into(), Value::Int(7)), ("to".into(), Value::Entity(Entity::NULL))];
    assert_eq!(with_padding(0).0, Value::Struct(fields.into()));
}

#[test]
fn equal_blobs_are_stored_once_while_in_use() {
    let mut store = Store::new();
    let blobs = [1, 1, 2].map(|number| store.blob(Token::new(number)));
    assert!(std::ptr::eq(&*blobs[0], &*blobs[1]) && blobs[0] != blobs[2]);
    assert_eq!(alive(), 2);
    drop(blobs);
    assert_eq!(alive(), 0);
}
