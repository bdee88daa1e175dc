//! Entity handles, and the references between entities.

use dotwork_storage::{Buffer, ComponentId, Entity, Error, Linked, LinkedGroup, Prefab, Store};

use crate::ledger::Token;
use crate::samples::*;

#[test]
fn a_slot_is_retired_when_its_generations_run_out() {
    let mut store = Store::new();
    let first = store.spawn(Tag);
    let mut ended = vec![Entity::NULL, first];
    let mut tenant = store.age_for_test(first, 2);
    let mut slots = Vec::new();
    for _ in 0..5 {
        assert!(store.destroy(tenant));
        ended.push(tenant);
        tenant = store.spawn(Tag);
        check(&store);
        assert!(!tenant.is_placeholder() && ended.iter().all(|&old| store.locate(old).is_err()));
        slots.push(tenant.index());
    }
    assert_eq!(slots, [0, 0, 1, 1, 1]);
}

#[test]
fn old_handles_stay_dead_after_a_clear_and_a_trim() {
    let mut store = Store::new();
    let old = store.spawn_batch((0..300).map(Number));
    store.clear();
    store.trim();
    store.spawn_batch((0..400).map(Number));
    check(&store);
    for entity in old {
        assert_eq!(store.get::<Number>(entity), Err(Error::NoSuchEntity(entity)));
        assert!(store.add(entity, Tag).is_err() && !store.destroy(entity));
    }
    assert_eq!(store.entity_count(), 400);
}

#[test]
fn made_up_handles_do_not_resolve() {
    let mut store = Store::new();
    let entity = store.spawn(Tag);
    store.destroy(entity);
    // The last is the handle that the vacant slot will give out next.
    for bits in [0, u64::MAX, 1 << 32 | 7, entity.to_bits() + (1 << 32)] {
        assert!(store.locate(Entity::from_bits(bits)).is_err());
    }
}

#[test]
fn reading_an_absent_component_names_entity_and_type() {
    let mut store = Store::new();
    let entity = store.spawn(Tag);
    assert_eq!(store.get::<Number>(entity).unwrap_err().to_string(), "entity 0v1 has no `Number`");
    assert!(!remove::<Number>(&mut store, entity));
}

#[test]
fn instances_refer_to_their_own_members_and_keep_other_references() {
    let mut store = Store::new();
    let (outsider, root) = (store.spawn(Tag), store.spawn(Prefab));
    let stops = Buffer::from([root, outsider, root].map(|to| Stop(Token::new(0), to)));
    let child = store.spawn((Prefab, Follows(root), stops));
    store.add(root, (LinkedGroup::from([Linked(root), Linked(child)]), Follows(outsider))).unwrap();

    let created = store.instantiate(root, 3).unwrap();
    check(&store);
    for (&root, &child) in created[..3].iter().zip(&created[3..]) {
        assert_eq!(store.linked_group(root), [root, child]);
        assert_eq!(store.get(root), Ok(&Follows(outsider)));
        assert_eq!(store.get(child), Ok(&Follows(root)));
        let stops = store.get::<Buffer<Stop>>(child).unwrap();
        assert!(stops.iter().map(|stop| stop.1).eq([root, outsider, root]));
        assert!(!store.has(root, ComponentId::PREFAB) && !store.has(child, ComponentId::PREFAB));
    }
}

#[test]
fn a_reference_to_an_entity_left_behind_never_names_a_bystander() {
    let (mut source, mut target) = (Store::new(), Store::new());
    target.spawn_batch((0..10).map(Number));
    let left = source.spawn(Tag);
    let first = source.spawn(Follows(left));
    let second = source.spawn(Follows(first));
    let map = target.move_from(&mut source, &[first, second]).unwrap();
    assert_eq!(target.get(map.get(first)), Ok(&Follows(Entity::NULL)));
    assert_eq!(target.get(map.get(second)), Ok(&Follows(map.get(first))));
    assert!(source.entities().eq([left]));
}
