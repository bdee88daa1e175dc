//! Layout and bookkeeping of chunks.

use std::ops::Range;

use dotwork_storage::{Buffer, ChunkImage, ComponentType, Entity, Store};

use crate::ledger::{Mark, Token, alive};
use crate::samples::*;

fn address<T: ComponentType>(store: &Store, entity: Entity) -> usize {
    std::hint::black_box(std::ptr::from_ref(store.get::<T>(entity).unwrap())).addr()
}

#[test]
fn an_aligned_tag_with_a_destructor_is_dropped_once_per_entity() {
    let mut store = Store::new();
    let entities = store.spawn_batch((0..200).map(|number| (Number(number), Ghost(Mark::new()))));
    assert!(entities.iter().all(|&entity| address::<Ghost>(&store, entity).is_multiple_of(64)));
    assert!(remove::<Ghost>(&mut store, entities[7]));
    assert_eq!(alive(), 199);
    let ghost = store.bundle_set::<Ghost>();
    assert_eq!(store.remove_from_chunks(&store.chunks_in_order(), ghost), 199);
    check(&store);
    assert_eq!(alive(), 0);
}

#[test]
fn an_over_aligned_component_is_aligned_in_every_chunk_and_in_buffers() {
    let mut store = Store::new();
    let entities = store.spawn_batch((0..36_000).map(|n| (Bytes([1]), Aligned(Token::new(n)))));
    assert_eq!(chunk_rows(&store).len(), 3);
    assert!(entities.iter().all(|&entity| address::<Aligned>(&store, entity).is_multiple_of(256)));
    for (&entity, len) in entities.iter().zip(1..5) {
        store.add(entity, (0..len).map(|n| Aligned(Token::new(n))).collect::<Buffer<_>>()).unwrap();
        let elements = store.get::<Buffer<Aligned>>(entity).unwrap();
        assert!(std::hint::black_box(elements.as_ptr()).addr().is_multiple_of(256));
    }
    check(&store);
}

#[test]
fn wide_rows_get_fewer_to_a_chunk() {
    let mut store = Store::new();
    let narrower = store.spawn_batch((0..130).map(Wide::<{ 36 << 10 }>::new));
    let wider = store.spawn_batch((0..130).map(Huge::new));
    check(&store);
    assert_eq!(chunk_rows(&store), [128, 2, HUGE_ROWS, HUGE_ROWS, 2]);
    assert_eq!(store.get::<Wide<{ 36 << 10 }>>(narrower[129]).unwrap().number(), 129);
    assert_eq!(store.get::<Huge>(wider[129]).unwrap().number(), 129);
}

#[test]
fn a_value_larger_than_a_full_chunk_gets_a_chunk_to_itself() {
    let layout = std::alloc::Layout::array::<u8>(9 << 20).unwrap();
    let info = dotwork_storage::RuntimeComponent::new("Vast", layout).into_info().unwrap().into();
    let mut store = Store::new();
    for _ in 0..2 {
        store.spawn_values(1, vec![dotwork_storage::Values::default_of(&info).unwrap()]).unwrap();
    }
    check(&store);
    assert_eq!(chunk_rows(&store), [1, 1]);
}

#[test]
fn rows_that_join_a_partly_full_archetype_keep_their_values() {
    fn run<const N: usize>(capacity: u32) {
        for count in [capacity - 1, capacity, capacity + 1] {
            let mut store = Store::new();
            let row = |number| (Number(number), Bytes([0; N]));
            let mut entities = store.spawn_batch((0..10).map(row));
            entities.extend(store.spawn_batch((10..10 + count).map(|number| (row(number), Tag))));
            let tag = store.bundle_set::<Tag>();
            assert_eq!(store.remove_from_chunks(&store.chunks_in_order(), tag), count as usize);
            check(&store);
            entities.extend(store.spawn_batch((10 + count..10 + 2 * count).map(row)));
            check(&store);
            let numbers = entities.iter().map(|&entity| store.get::<Number>(entity).unwrap().0);
            assert!(numbers.eq(0..10 + 2 * count));
            assert!(chunk_rows(&store).iter().all(|&rows| rows <= capacity as usize));
            assert_eq!(store.destroy_chunks(&store.chunks_in_order()), entities.len());
            check(&store);
            assert!(chunk_rows(&store).is_empty());
        }
    }
    run::<{ 80 << 10 }>(HUGE_ROWS as u32);
    run::<1>(ChunkImage::MAX_ROWS as u32);
}

#[test]
fn a_whole_chunk_gains_a_type_without_moving_the_others() {
    let mut store = Store::new();
    let entities = store.spawn_batch((0..2000).map(Number));
    let before = address::<Number>(&store, entities[1999]);
    store.add_to_chunks(&store.chunks_in_order(), &(Switch, Bytes([3; 12])));
    assert_eq!(address::<Number>(&store, entities[1999]), before);
    assert_eq!(store.is_enabled(entities[1999], store.find::<Switch>().unwrap()), Ok(true));
}

#[test]
fn compacting_leaves_one_chunk_with_room_and_trimming_returns_the_memory() {
    let mut store = Store::new();
    let entities = store.spawn_batch((0..5 * HUGE_ROWS as u32).map(Huge::new));
    let (kept, ended): (Vec<Entity>, Vec<Entity>) =
        entities.iter().partition(|e| e.index() % 4 == 0);
    ended.into_iter().for_each(|entity| assert!(store.destroy(entity)));
    assert_eq!(chunk_rows(&store), [16; 5]);
    store.compact();
    assert_eq!(chunk_rows(&store), [HUGE_ROWS, 16]);
    store.trim();
    check(&store);
    assert_eq!(store.archetype_stats()[0].chunks, [(HUGE_ROWS, HUGE_ROWS), (16, 16)]);
    assert_eq!(store.pooled_bytes(), 0);
    assert!(
        kept.iter().all(|&entity| store.get::<Huge>(entity).unwrap().number() == entity.index())
    );
}

#[test]
fn shared_values_are_held_once_and_partition_chunks() {
    let mut store = Store::new();
    let entities = store.spawn_batch((0..9).map(Number));
    entities.iter().for_each(|&entity| join_team(&mut store, entity, entity.index() % 2));
    let mut rows = chunk_rows(&store);
    rows.sort_unstable();
    assert_eq!((rows, alive()), (vec![4, 5], 2));
    assert_eq!(address::<Team>(&store, entities[0]), address::<Team>(&store, entities[8]));
}

#[test]
fn a_chunk_component_starts_as_the_default_and_is_set_for_its_whole_chunk() {
    let mut store = Store::new();
    let entities = store.spawn_batch((0..3).map(Number));
    store.add_chunk_component_to_chunks::<Zone>(&store.chunks_in_order());
    store.get_mut::<Zone>(entities[0]).unwrap().0 = Token::new(5);
    store.add(entities[1], Tag).unwrap();
    let zones = entities.iter().map(|&entity| store.get::<Zone>(entity).unwrap().0.number());
    assert!(zones.eq([5, 0, 5]));
}

#[test]
fn a_chunk_from_another_store_brings_no_stamps_of_that_store() {
    let (mut source, mut target) = (Store::new(), Store::new());
    let entities = source.spawn_batch((0..300).map(Number));
    (0..50).for_each(|_| _ = source.advance());
    source.get_mut::<Number>(entities[299]).unwrap();
    entities[100..].iter().for_each(|&entity| assert!(source.destroy(entity)));
    target.move_all_from(&mut source, &|_| Entity::NULL).unwrap();
    check(&target);
}

#[test]
fn a_write_stamps_only_its_own_span_and_column() {
    let mut store = Store::new();
    let entities = store.spawn_batch((0..300).map(|number| (Number(number), Switch)));
    let (number, switch) = (store.register::<Number>(), store.register::<Switch>());
    let now = store.advance();
    store.get_mut::<Number>(entities[128]).unwrap();
    store.set_enabled(entities[299], switch, false).unwrap();
    let chunk = store.chunks_in_order()[0];
    let written = |component| store.spans(chunk, component).map(|span| span.changed() == now);
    assert!(written(number).eq([false, true, false]) && written(switch).eq([false, false, true]));
}

#[test]
fn a_store_whose_content_was_taken_whole_can_be_filled_again() {
    let (mut source, mut target) = (Store::new(), Store::new());
    source.spawn(Number(1));
    target.replace_with(&mut source).unwrap();
    check(&source);
    // The first of these gets the chunk id that the other's archetype last knew.
    source.spawn((Number(2), Owned::default()));
    source.spawn(Number(3));
    check(&source);
    assert_eq!(chunk_rows(&source), [1, 1]);
}

#[test]
fn every_copy_of_a_plain_prefab_has_its_bytes_and_plain_rows_close_their_gaps() {
    fn run<const N: usize>(count: usize) {
        let pattern = std::array::from_fn(|at| at as u8 + 1);
        let mut store = Store::new();
        let prefab = store.spawn((Number(0), Bytes::<N>(pattern), Tag));
        let copies = store.instantiate(prefab, count).unwrap();
        for &copy in &copies {
            assert_eq!(store.get::<Bytes<N>>(copy).unwrap().0, pattern);
            store.get_mut::<Bytes<N>>(copy).unwrap().0[N - 1] = copy.index() as u8;
        }
        assert!(copies.iter().step_by(2).all(|&copy| store.destroy(copy)));
        for &copy in copies.iter().skip(1).step_by(2) {
            assert_eq!(store.get::<Bytes<N>>(copy).unwrap().0[N - 1], copy.index() as u8);
        }
        check(&store);
    }
    for count in [1, 64, 65, 129, 3001] {
        run::<3>(count);
        run::<12>(count);
        run::<100>(count);
    }
}

#[test]
fn destroying_a_plain_entity_moves_the_columns_that_its_chunk_has_by_then() {
    let mut store = Store::new();
    let numbered = |store: &mut Store, numbers: Range<u32>| {
        store.spawn_batch(numbers.clone().map(Number)).into_iter().zip(numbers).collect::<Vec<_>>()
    };
    let destroy_first = |store: &mut Store, left: &mut Vec<(Entity, u32)>| {
        check(store);
        assert!(store.destroy(left.remove(0).0));
        check(store);
        assert!(left.iter().all(|&(entity, n)| store.get::<Number>(entity).unwrap().0 == n));
    };
    let mut left = numbered(&mut store, 0..4);
    destroy_first(&mut store, &mut left);

    // The chunk grows, so its blocks move.
    left.extend(numbered(&mut store, 4..100));
    destroy_first(&mut store, &mut left);
    let (snapshot, left_then) = (store.snapshot().unwrap(), left.clone());

    // It gains a column, whose last row must fill the hole too.
    store.add_to_chunks(&store.chunks_in_order(), &Bytes([1]));
    let last = *store.chunk(store.chunks_in_order()[0]).entities().last().unwrap();
    store.get_mut::<Bytes<1>>(last).unwrap().0 = [7];
    destroy_first(&mut store, &mut left);
    assert_eq!(store.get::<Bytes<1>>(last).unwrap().0, [7]);

    // A rollback takes that column away again.
    store.restore(&snapshot).unwrap();
    destroy_first(&mut store, &mut left_then.clone());
}

#[test]
fn every_copy_in_a_large_batch_equals_its_original() {
    let mut store = Store::new();
    let wide = Bytes::<1500>(std::array::from_fn(|index| index as u8));
    let original = store.spawn((Number(5), Bytes([1, 2, 3]), Bytes(wide.0)));
    for copy in store.instantiate(original, 1000).unwrap() {
        assert_eq!(store.get::<Number>(copy).unwrap().0, 5);
        assert_eq!(store.get::<Bytes<3>>(copy).unwrap().0, [1, 2, 3]);
        assert_eq!(store.get::<Bytes<1500>>(copy).unwrap().0, wide.0);
    }
}
