//! Hierarchies that are instantiated, moved between worlds, saved and rolled back.

use dotwork_ecs::{Prefab, World};
use dotwork_scene::{Saves, Snapshot};
use dotwork_transform::{Children, Hierarchy, LocalToWorld, LocalTransform, Parent, install};

use crate::support::*;

#[test]
fn each_instance_of_a_prefab_has_its_own_hierarchy() {
    let (mut world, members @ [root, a, b, c]) = family();
    world.set_parent(b, c).unwrap();
    world.link_descendants(root).unwrap();
    world.add_all(&members, Prefab);
    let instances = world.instantiate_batch(root, 3).unwrap();
    frame(&mut world);
    for instance in instances {
        let below: Vec<_> = world.descendants(instance).collect();
        assert_eq!(below.iter().map(|&it| x(&world, it)).collect::<Vec<_>>(), [2.0, 2.0, 3.0]);
        assert!(below.iter().all(|copy| !members.contains(copy)));
    }
    assert_eq!(listed(&world, root), [a, c]);
    assert_well_formed(&mut world);
}

#[test]
fn a_lone_copy_joins_its_siblings_and_takes_no_children() {
    let (mut world, [root, middle, child]) = chain();
    let copy = world.instantiate(middle).unwrap();
    assert_eq!(listed(&world, root), [middle, copy]);
    assert_eq!((world.has::<Children>(copy), world.parent(child)), (false, Some(middle)));
    assert_well_formed(&mut world);
}

#[test]
fn a_move_keeps_the_links_within_each_side_and_cuts_the_rest() {
    let (mut source, [root, a, b, c, d]) = family();
    source.set_parent(d, b).unwrap();
    let (mut target, [_]) = roots();
    let map = target.move_from(&mut source, &[root, a, c, d]).unwrap();
    assert_eq!(listed(&target, map.get(root)), [map.get(a), map.get(c)]);
    assert!(!target.has::<Parent>(map.get(d)));
    assert!(!source.has::<Parent>(b) && !source.has::<Children>(b));
    assert_well_formed(&mut source);
    assert_well_formed(&mut target);
    frame(&mut target);
    assert_eq!([c, d].map(|moved| x(&target, map.get(moved))), [2.0, 1.0]);
}

#[test]
fn installing_mends_what_arrived_earlier() {
    let ((mut source, [_, middle, _]), mut target) = (chain(), World::new());
    let moved = target.move_from(&mut source, &[middle]).unwrap().get(middle);
    install(&mut target);
    assert!(!target.has::<Parent>(moved) && !target.has::<Children>(moved));
}

#[test]
fn a_rollback_restores_links_order_and_pending_changes() {
    let (mut world, entities) = family::<50>();
    frame(&mut world);
    world.set_parent(entities[9], entities[8]).unwrap();
    let (snapshot, state) = (world.store_mut().snapshot().unwrap(), world.capture_state().unwrap());
    let play = |world: &mut World| {
        world.destroy(entities[20]);
        frame(world);
        assert_eq!(x(world, entities[9]), 3.0);
        world.hash()
    };
    let first = play(&mut world);
    world.destroy_recursive(entities[8]);
    frame(&mut world);

    let restore = world.prepare_restore(&state).unwrap();
    world.store_mut().restore(&snapshot).unwrap();
    restore.apply(&mut world);
    assert_eq!(play(&mut world), first);
    assert_well_formed(&mut world);
}

#[test]
fn a_save_keeps_order_and_pending_changes_also_if_transforms_are_installed_later() {
    let (mut world, entities) = family::<50>();
    frame(&mut world);
    world.set_sibling_index(entities[30], 0).unwrap();
    world.set_parent(entities[9], entities[8]).unwrap();
    let mut loaded = World::new();
    loaded.load_save(&world.save().unwrap()).unwrap();
    install(&mut loaded);
    for world in [&mut world, &mut loaded] {
        world.destroy(entities[20]);
        frame(world);
    }
    assert_eq!(listed(&loaded, entities[0]), listed(&world, entities[0]));
    assert_eq!((x(&loaded, entities[9]), loaded.hash()), (3.0, world.hash()));
    assert_well_formed(&mut loaded);
}

#[test]
fn matrices_that_snapshots_exclude_catch_up_with_a_restore() {
    let (mut world, [root, child]) = chain();
    let [lone, doomed] = [(); 2].map(|()| world.spawn(STEP));
    Snapshot::exclude::<LocalToWorld>(&mut world);
    frame(&mut world);
    let snapshot = Snapshot::take(&mut world).unwrap();
    for entity in [root, lone] {
        world.get_mut::<LocalTransform>(entity).unwrap().position.x = 10.0;
    }
    world.destroy(doomed);
    frame(&mut world);
    assert_eq!([child, lone].map(|entity| x(&world, entity)), [11.0, 10.0]);

    snapshot.restore(&mut world).unwrap();
    assert_eq!([root, child, lone, doomed].map(|entity| x(&world, entity)), [1.0, 2.0, 1.0, 1.0]);
}
