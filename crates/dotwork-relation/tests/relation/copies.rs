//! Links in prefabs, and in entities that move to another world.

use crate::support::*;

#[test]
fn an_instance_has_its_own_links_within_its_group_and_shares_those_that_lead_out() {
    let mut world = new_world();
    let king = world.spawn(());
    let horse = world.spawn(Prefab);
    let debts = Links::from_iter([king, horse].map(|lender| Owes { lender, gold: 3 }));
    let knight = world.spawn((Prefab, Rides(horse), Inside(king), debts));
    world.add(knight, LinkedGroup::from_iter([Linked(horse)])).unwrap();
    assert_eq!(sources::<Inside>(&world, king), []);

    let knights = world.instantiate_batch(knight, 3).unwrap();
    assert_eq!(sources::<Inside>(&world, king), knights);
    for &knight in &knights {
        let own = world.target::<Rides>(knight).unwrap();
        assert_ne!(own, horse);
        assert_eq!(sources::<Rides>(&world, own), [knight]);
        assert_eq!(targets::<Owes>(&world, knight), [king, own]);
    }
    assert_consistent(&world);
    world.destroy(king);
    assert_eq!(world.entity_count(), 2);
}

#[test]
fn an_instance_does_not_take_the_prefabs_only_target_from_it() {
    let mut world = new_world();
    let throne = world.spawn(());
    let prefab = world.spawn((Prefab, Rides(throne)));
    let [_, second] = [(); 2].map(|()| world.instantiate(prefab).unwrap());
    assert_eq!(sources::<Rides>(&world, throne), [second]);
    assert_eq!(world.target::<Rides>(prefab), Some(throne));
}

#[test]
fn a_copy_of_a_target_has_no_sources() {
    let mut world = new_world();
    let target = world.spawn(());
    world.spawn(Targets(target));
    let copy = world.instantiate(target).unwrap();
    assert!(!world.has::<Sources<Targets>>(copy));
}

#[test]
fn an_entity_is_listed_only_while_it_is_not_a_prefab() {
    let mut world = new_world();
    let target = world.spawn(());
    let source = world.spawn((Targets(target), Disabled));
    world.add(source, Prefab).unwrap();
    assert_eq!(sources::<Targets>(&world, target), []);
    world.remove::<Prefab>(source);
    assert_eq!(sources::<Targets>(&world, target), [source]);
}

#[test]
fn a_move_of_a_whole_world_keeps_links_and_their_order() {
    let (mut from, mut to) = (new_world(), World::new());
    let [target, a, b] = spawn(&mut from);
    from.add(b, Inside(target)).unwrap();
    from.add(a, Inside(target)).unwrap();
    spawn::<2>(&mut to);
    let moved = to.move_all_from(&mut from).unwrap();
    assert_eq!(sources::<Inside>(&to, moved.get(target)), [moved.get(b), moved.get(a)]);
    assert_consistent(&to);
    to.destroy(moved.get(target));
    assert_eq!((from.entity_count(), to.entity_count()), (0, 2));
}

#[test]
fn a_move_of_some_entities_cuts_the_links_between_the_worlds() {
    let (mut from, mut to) = (new_world(), new_world());
    let [stays, goes, follows] = spawn(&mut from);
    from.add(stays, (Targets(goes), StandsOn(goes))).unwrap();
    from.add(follows, (Targets(goes), Inside(stays), Links::from_iter([Needs(stays)]))).unwrap();
    from.add(goes, Links::from_iter([Needs(stays), Needs(follows)])).unwrap();
    let moved = to.move_from(&mut from, &[goes, follows]).unwrap();
    let [goes, follows] = [goes, follows].map(|entity| moved.get(entity));
    assert_eq!(sources::<Targets>(&to, goes), [follows]);
    assert_eq!(targets::<Needs>(&to, goes), [follows]);
    assert_eq!((from.entity_count(), to.entity_count()), (1, 2));
    assert_consistent(&from);
    assert_consistent(&to);
}
