//! Making, changing and losing links within one world.

use std::panic::{AssertUnwindSafe, catch_unwind};

use dotwork::ecs::HookMoment;

use crate::support::*;

#[test]
fn a_relation_needs_no_registration_and_lists_sources_in_the_order_in_which_they_linked() {
    let mut world = World::new();
    let [first, second, a, c] = spawn(&mut world);
    let b = world.spawn(Targets(first));
    world.link(c, Targets(first)).unwrap();
    world.add(a, Targets(first)).unwrap();
    assert_eq!(sources::<Targets>(&world, first), [b, c, a]);

    world.add(b, Targets(first)).unwrap();
    world.add(c, Targets(second)).unwrap();
    assert_eq!(sources::<Targets>(&world, first), [b, a]);
    assert_eq!(sources::<Targets>(&world, second), [c]);

    assert!(!world.unlink::<Targets>(c, first) && world.unlink::<Targets>(c, second));
    assert!(world.remove::<Targets>(a) && world.destroy(b));
    assert!(!world.has::<Sources<Targets>>(first) && !world.has::<Sources<Targets>>(second));
}

#[test]
fn changes_to_whole_queries_keep_the_lists() {
    let mut world = new_world();
    let [old, new] = spawn(&mut world);
    let units = world.spawn_batch([Targets(old); 300]);
    world.add_all(matching::<With<Targets>>(), Targets(new));
    assert_eq!((sources::<Targets>(&world, old), sources::<Targets>(&world, new)), (vec![], units));
    world.remove_all::<Targets>(matching::<()>());
    assert_consistent(&world);
}

#[test]
fn a_new_source_takes_the_place_of_the_old_one_where_a_target_has_only_one() {
    let mut world = new_world();
    let [horse, knight, thief, sword, shield] = spawn(&mut world);
    world.link(knight, Rides(horse)).unwrap();
    world.link(thief, Rides(horse)).unwrap();
    assert_eq!(sources::<Rides>(&world, horse), [thief]);
    assert_eq!(world.target::<Rides>(knight), None);

    world.add(knight, Links::from_iter([Owns(sword), Owns(shield)])).unwrap();
    world.link(thief, Owns(sword)).unwrap();
    assert_eq!(targets::<Owns>(&world, knight), [shield]);
    assert_consistent(&world);
}

#[test]
fn links_can_trade_places_while_repairs_are_held() {
    let mut world = new_world();
    let [grey, bay, a, b] = spawn(&mut world);
    world.add(a, (Rides(grey), Inside(b))).unwrap();
    world.add(b, Rides(bay)).unwrap();
    world.hold_repairs(|world| {
        world.add(b, (Rides(grey), Inside(a))).unwrap();
        world.add(a, Rides(bay)).unwrap();
        world.remove::<Inside>(a);
    });
    assert_eq!((sources::<Rides>(&world, grey), sources::<Inside>(&world, a)), (vec![b], vec![b]));
    assert_eq!(sources::<Rides>(&world, bay), [a]);
    assert_consistent(&world);
}

#[test]
fn each_of_several_links_has_its_own_data_and_keeps_its_place_when_that_changes() {
    let mut world = new_world();
    let [knight, squire, smith, baker] = spawn(&mut world);
    for (source, lender, gold) in [(knight, smith, 30), (knight, baker, 2), (squire, smith, 1)] {
        world.link(source, Owes { lender, gold }).unwrap();
    }
    world.link(knight, Owes { lender: smith, gold: 25 }).unwrap();
    assert!(world.links::<Owes>(knight).map(|debt| debt.gold).eq([25, 2]));
    assert_eq!(sources::<Owes>(&world, smith), [knight, squire]);

    world.destroy(smith);
    assert_eq!(targets::<Owes>(&world, knight), [baker]);
    assert!(!world.has::<Links<Owes>>(squire));
    world.add(knight, Links::from_iter([Owes { lender: squire, gold: 4 }])).unwrap();
    assert_eq!(world.link_to::<Owes>(knight, squire).map(|debt| debt.gold), Some(4));
    assert_consistent(&world);
    assert!(world.unlink_all::<Owes>(knight));
    assert_consistent(&world);
}

#[test]
fn a_destroyed_target_takes_its_sources_with_it_if_the_relation_says_so() {
    let mut world = new_world();
    let [chest, floor] = spawn(&mut world);
    let bag = world.spawn(Inside(chest));
    let coin = world.spawn(Inside(bag));
    let pedestal = world.spawn(Inside(bag));
    world.add(floor, StandsOn(pedestal)).unwrap();
    world.destroy(chest);
    assert!(!world.contains(bag) && !world.contains(coin));
    assert!(world.contains(pedestal) && !world.has::<Inside>(pedestal));
    assert_consistent(&world);
}

#[test]
fn a_target_that_refuses_goes_only_with_its_sources_or_by_force() {
    let mut world = new_world();
    let bridge = world.spawn(());
    let [cart, mule] = [(); 2].map(|()| world.spawn(StandsOn(bridge)));
    assert!(!world.destroy(bridge));
    assert_skipped(&world, "cannot be destroyed while 1v1 has a `StandsOn` link to it");
    assert_eq!(world.destroy_all(&[bridge, cart]), 1);
    assert_eq!(world.destroy_all(&[bridge, mule]), 2);

    let raft = world.spawn(());
    let sailor = world.spawn(StandsOn(raft));
    assert_eq!(world.force_destroy_all(&[raft]), 1);
    assert_eq!(world.target::<StandsOn>(sailor), None);
}

#[test]
fn a_link_to_a_dead_entity_is_refused_or_treated_as_if_the_target_had_just_died() {
    #[derive(Component)]
    #[component(cleanup)]
    struct Corpse;

    let mut world = new_world();
    let (archer, lingering) = (world.spawn(()), world.spawn(Corpse));
    world.link(archer, Targets(lingering)).unwrap();
    world.destroy(lingering);
    assert!(world.has::<Destroyed>(lingering) && !world.has::<Targets>(archer));
    assert_eq!(world.link(archer, Targets(lingering)), Err(LinkError::NoSuchEntity(lingering)));

    let [late, coin, loose] = [
        world.spawn(Targets(lingering)),
        world.spawn(Inside(lingering)),
        world.spawn(Inside(Entity::NULL)),
    ];
    assert!(!world.has::<Targets>(late) && !world.contains(coin));
    assert!(world.contains(loose) && !world.has::<Inside>(loose));
}

#[test]
fn a_cycle_is_refused_only_where_the_relation_says_so() {
    let mut world = new_world();
    let [a, b, c, d] = spawn(&mut world);
    for (source, target) in [(a, b), (a, c), (b, d), (c, d)] {
        world.link(source, Needs(target)).unwrap();
    }
    let cycle = LinkError::Cycle { relation: "Needs", source: d, target: a };
    assert_eq!(world.link(d, Needs(a)), Err(cycle));
    assert!(world.link(a, Needs(a)).is_err());
    assert!(world.all_targets::<Needs>(a).eq([b, d, c]));
    assert!(world.all_sources::<Needs>(d).eq([b, a, c]));

    world.add(a, (Inside(b), Targets(b))).unwrap();
    world.add(b, (Inside(a), Targets(a))).unwrap();
    assert_skipped(&world, "would close a cycle");
    assert_eq!((world.target::<Inside>(a), world.target::<Inside>(b)), (Some(b), None));
    assert!(world.all_targets::<Targets>(a).eq([b]));
    assert_consistent(&world);
}

#[test]
fn a_reverse_list_that_a_program_removes_or_copies_is_put_right() {
    let mut world = new_world();
    let [target, other] = spawn(&mut world);
    let source = world.spawn(Targets(target));
    let copy = world.get::<Sources<Targets>>(target).unwrap().clone();
    world.remove::<Sources<Targets>>(target);
    world.add(other, copy).unwrap();
    assert_eq!(sources::<Targets>(&world, target), [source]);
    assert_consistent(&world);
}

#[test]
fn a_panic_in_another_hook_leaves_the_lists_right() {
    let mut world = new_world();
    let [old, new] = spawn(&mut world);
    let source = world.spawn(Targets(old));
    for (moment, kept) in [(HookMoment::Replace, old), (HookMoment::Set, new)] {
        let hook = world.add_hook::<Targets>(moment, |_, _| panic!("in a hook"));
        assert!(catch_unwind(AssertUnwindSafe(|| world.add(source, Targets(new)))).is_err());
        world.remove_hook(hook);
        assert_eq!(sources::<Targets>(&world, kept), [source]);
        assert_consistent(&world);
    }
}

#[test]
fn jobs_follow_links_and_change_them_alike_on_any_number_of_workers() {
    #[derive(Component, Clone, Copy)]
    struct Rank(usize);

    fn retarget(units: Query<(Entity, &Targets)>, links: Lookup<&Targets>, mut commands: Commands) {
        units.with((links, &mut commands)).schedule_parallel(|(unit, link), (links, commands)| {
            if let Some(beyond) = all_targets(links, unit).nth(1) {
                commands.add(unit, Targets(beyond));
                commands.link(unit, Owes { lender: link.0, gold: 1 });
            }
        });
    }

    fn rank(units: Query<(Entity, &mut Rank)>, lists: Lookup<&Sources<Targets>>) {
        units.with(lists).schedule_parallel(|(unit, rank), lists| {
            rank.0 = all_sources(lists, unit).count();
        });
    }

    let hashes = [0, 3].map(|workers| {
        let mut world = World::with_scheduler(Scheduler::with_workers(workers));
        let units = world.spawn_batch([Rank(0); 3000]);
        (1..3000).for_each(|at| world.add(units[at], Targets(units[at / 2])).unwrap());
        world.add_system(rank);
        world.add_system(retarget);
        (0..3).for_each(|_| world.update(0.1).unwrap());
        assert_eq!(world.get::<Rank>(units[0]).unwrap().0, 2999);
        assert_eq!(world.target::<Targets>(units[2999]), Some(units[2999 >> 8]));
        assert_consistent(&world);
        world.hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_tool_finds_links_without_their_types() {
    let mut world = new_world();
    let [hero, smith, baker] = spawn(&mut world);
    [smith, baker]
        .into_iter()
        .for_each(|lender| world.link(hero, Owes { lender, gold: 1 }).unwrap());
    world.add(baker, Targets(hero)).unwrap();
    let found: Vec<_> = inspect_links(world.store(), hero)
        .map(|list| (list.relation(), list.direction(), list.count(), list.entities().last()))
        .collect();
    let expected = [
        ("Owes", Direction::Targets, 2, Some(baker)),
        ("Targets", Direction::Sources, 1, Some(baker)),
    ];
    assert_eq!(found, expected);
}
