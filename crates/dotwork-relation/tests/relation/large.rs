//! Sizes at which recursion would overflow the stack, or quadratic cost would never finish.

use crate::support::*;

const MANY: usize = 100_000;

#[test]
fn a_deep_chain_is_built_from_either_end_walked_and_destroyed() {
    let mut world = new_world();
    let chain = world.spawn_batch((0..MANY).map(|_| ()));
    let (near, far) = (1..MANY / 2, (MANY / 2 + 1..MANY).rev());
    for at in near.chain(far).chain([MANY / 2]) {
        world.link(chain[at], Inside(chain[at - 1])).unwrap();
    }
    assert!(world.link(chain[0], Inside(chain[MANY - 1])).is_err());
    assert_eq!(world.all_targets::<Inside>(chain[MANY - 1]).count(), MANY - 1);
    assert!(world.all_sources::<Inside>(chain[0]).eq(chain[1..].iter().copied()));
    world.destroy(chain[0]);
    assert_eq!(world.entity_count(), 0);
}

#[test]
fn a_target_with_very_many_sources_loses_them_in_any_order_and_keeps_the_order_of_the_rest() {
    let mut world = new_world();
    let [flag, other] = spawn(&mut world);
    let army = world.spawn_batch((0..MANY).map(|_| Targets(flag)));
    army.iter().skip(1).step_by(3).for_each(|&unit| world.add(unit, Targets(other)).unwrap());
    let staying = army.iter().enumerate().filter(|(at, _)| at % 3 != 1).map(|(_, &unit)| unit);
    assert!(world.sources::<Targets>(flag).eq(staying));
    while let Some(first) = { world.get::<Sources<Targets>>(flag).ok().and_then(Sources::first) } {
        world.destroy(first);
    }
    world.destroy(other);
    assert_eq!(world.query::<&Targets>().count(), 0);
    assert_eq!(world.entity_count(), 1 + MANY / 3);
}

#[test]
fn a_source_can_have_very_many_targets() {
    let mut world = new_world();
    let (hub, spokes) = (world.spawn(()), world.spawn_batch((0..MANY).map(|_| ())));
    spokes.iter().for_each(|&spoke| world.link(hub, Needs(spoke)).unwrap());
    world.destroy_all(&spokes[..MANY - 2]);
    assert_eq!(targets::<Needs>(&world, hub), spokes[MANY - 2..]);
}
