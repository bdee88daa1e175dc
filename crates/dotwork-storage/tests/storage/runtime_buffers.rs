//! Buffers defined at run time behave like their Rust twins.

use std::alloc::Layout;
use std::sync::Arc;

use dotwork_macros::BufferElement;
use dotwork_storage::{
    Buffer, ComponentId, Encoded, Entity, Role, RuntimeComponent, Shape, Store, TypeInfo, Values,
};

#[derive(BufferElement, Clone, Copy, Debug, PartialEq)]
struct Stop {
    at: Entity,
    open: bool,
}

/// `Stop` in 64 aligned bytes, with its fields in the other order in memory.
fn stop_type() -> Arc<TypeInfo> {
    let element = RuntimeComponent::new("Buffer<Stop>", Layout::from_size_align(64, 64).unwrap());
    let element = element.field("at", 8, Shape::Entity).field("open", 0, Shape::Bool);
    Arc::new(element.buffer().into_info().unwrap())
}

fn stops(targets: &[Entity]) -> Buffer<Stop> {
    targets.iter().map(|&at| Stop { at, open: true }).collect()
}

fn bytes(targets: &[Entity], padding: u8) -> Vec<u8> {
    let element = |at: &Entity| {
        let mut element = [padding; 64];
        element[0] = 1;
        element[8..12].copy_from_slice(&at.index().to_ne_bytes());
        element[12..16].copy_from_slice(&at.generation().to_ne_bytes());
        element
    };
    targets.iter().flat_map(element).collect()
}

/// A store with a depot, and a bus that stops at the depot and at itself.
fn route(padding: u8) -> (Store, ComponentId, [Entity; 2]) {
    let (mut store, info) = (Store::new(), stop_type());
    let stop = store.register_info(&info).unwrap();
    let [depot, bus] = [store.spawn(()), store.spawn(())];
    let value = Values::from_elements(&info, &bytes(&[depot, bus], padding)).unwrap();
    store.add_value(bus, value).unwrap();
    (store, stop, [depot, bus])
}

#[test]
fn the_hash_is_that_of_the_rust_buffer_whatever_the_padding() {
    let mut typed = Store::new();
    let [depot, bus] = [typed.spawn(()), typed.spawn(())];
    typed.add(bus, stops(&[depot, bus])).unwrap();
    assert_eq!(route(0).0.hash(), typed.hash());
    assert_eq!(route(0xAA).0.hash(), typed.hash());
    typed.get_mut::<Buffer<Stop>>(bus).unwrap().pop();
    assert_ne!(route(0).0.hash(), typed.hash());
}

#[test]
fn the_encoding_is_that_of_the_rust_buffer_and_every_truncation_is_refused() {
    let targets: Vec<Entity> = (0..300).map(Entity::from_bits).collect();
    let (info, encoded) = (stop_type(), Encoded::of(&stops(&targets)));
    let values = Values::decode(&info, 1, &mut encoded.decoder()).unwrap();
    assert_eq!(values.as_runtime_buffers().unwrap()[0].as_bytes(), bytes(&targets, 0));
    assert_eq!(values.to_encoded().unwrap(), encoded);
    for len in (0..encoded.bytes.len()).step_by(37) {
        let cut = Encoded { bytes: encoded.bytes[..len].to_vec(), ..Encoded::default() };
        assert!(Values::decode(&info, 1, &mut cut.decoder()).is_err(), "{len} bytes");
    }
}

#[test]
fn references_follow_an_instance_and_a_move() {
    let (mut store, stop, [depot, bus]) = route(0);
    let copy = store.instantiate(bus, 1).unwrap()[0];
    assert_eq!(store.runtime_buffer(copy, stop).unwrap().as_bytes(), bytes(&[depot, copy], 0));

    let mut busy = Store::new();
    (0..5).for_each(|_| _ = busy.spawn(()));
    let map = busy.move_all_from(&mut store, &|_| Entity::NULL).unwrap();
    let moved =
        busy.runtime_buffer(map.get(bus), busy.find_named("Buffer<Stop>").unwrap()).unwrap();
    assert_eq!(moved.as_bytes(), bytes(&[map.get(depot), map.get(bus)], 0));
    busy.check_invariants().unwrap();
}

#[test]
fn growth_stays_aligned_and_zeroed_and_a_snapshot_undoes_it() {
    let (mut store, stop, [depot, bus]) = route(0);
    let (snapshot, hash) = (store.snapshot().unwrap(), store.hash());
    let buffer = store.runtime_buffer_mut(bus, stop).unwrap();
    for len in 3..40 {
        buffer.extend_from_bytes(&bytes(&[depot], 7));
        assert_eq!((buffer.len(), buffer.as_bytes().as_ptr().addr() % 64), (len, 0));
    }
    buffer.resize(1);
    buffer.resize(2);
    assert_eq!(buffer.as_bytes(), [bytes(&[depot], 0), vec![0; 64]].concat());
    store.restore(&snapshot).unwrap();
    assert_eq!(store.hash(), hash);
    store.check_invariants().unwrap();
}

#[test]
fn misuse_is_refused() {
    let (store, stop, [depot, bus]) = route(0);
    let buffer = |layout: Layout| RuntimeComponent::new("Odd", layout).buffer();
    let refusals = [
        (store.bytes(bus, stop).err(), "bytes cannot be lent"),
        (store.runtime_buffer(depot, stop).err(), "has no `Buffer<Stop>`"),
        (store.runtime_buffer(bus, ComponentId::LINKED_GROUP).err(), "is not a buffer defined"),
        (Values::from_elements(&stop_type(), &[0; 65]).err(), "a multiple of 64 bytes, not 65"),
        (buffer(Layout::new::<()>()).into_info().err(), "at least one byte"),
        (buffer(Layout::new::<u8>()).role(Role::Shared).into_info().err(), "must be per-entity"),
    ];
    for (error, expected) in refusals {
        let message = error.expect(expected).to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn dotted_names_nest_an_element() {
    let shape = |names: &[&str]| {
        let element = RuntimeComponent::new("Path", Layout::new::<[u8; 4]>()).buffer();
        let add = |element: RuntimeComponent, (at, name): (usize, &&str)| {
            element.field(name, at, Shape::U8)
        };
        let info = names.iter().enumerate().fold(element, add).into_info();
        info.map_or_else(|error| error.to_string(), |info| info.shape().unwrap().to_string())
    };
    assert_eq!(shape(&["a.x", "a.b.y", "c"]), "[{ a: { x: u8, b: { y: u8 } }, c: u8 }]");
    for clash in [&["a", "a"][..], &["a", "a.x"], &["a.x", "b", "a.y"], &["b.a", "b.a"]] {
        assert!(shape(clash).contains("`a` that has the name of another"), "{clash:?}");
    }
    assert!(shape(&[&"a.".repeat(100_000)]).ends_with("nested more than 8 deep"));
}
