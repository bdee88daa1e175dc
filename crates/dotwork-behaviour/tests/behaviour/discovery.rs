//! Types and start-up functions that are found without being listed.

use dotwork_authoring::TypeRegistry;

use crate::support::*;

#[derive(Fields)]
struct Found {}

#[behaviour]
impl Behaviour for Found {}

#[startup]
fn second(world: &mut World) {
    log(world, "second");
}

#[startup]
fn first(world: &mut World) {
    log(world, "first");
}

#[startup(before_scene)]
fn zeroth(world: &mut World) {
    log(world, "early");
}

#[test]
fn marked_items_are_found_in_the_order_of_their_names() {
    let (mut world, mut behaviours, mut types) =
        (new_world(), Behaviours::new(), TypeRegistry::new());
    behaviours.discover().install(&mut world);
    behaviours.add_types_to(&mut types).unwrap();
    assert!(types.get("Found").is_some());
    assert_eq!(frame(&mut world, TICK), "early first second");
}
