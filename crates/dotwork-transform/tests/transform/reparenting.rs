//! Changing parents and order, and destroying members of a hierarchy.

use dotwork_ecs::{Commands, Component, Entity, Query, World};
use dotwork_transform::{
    Children, Hierarchy, HierarchyCommands, HierarchyError, LocalTransform, Parent,
    PostTransformMatrix, install,
};
use glam::Vec3;

use crate::support::*;

#[test]
fn children_keep_the_order_in_which_they_came() {
    let (mut world, [root, a, b, c]) = family();
    world.set_parent(a, root).unwrap();
    assert_eq!(listed(&world, root), [a, b, c]);

    world.set_parent(a, b).unwrap();
    assert_eq!(world.descendants(root).collect::<Vec<_>>(), [b, a, c]);
    assert_eq!(world.ancestors(a).collect::<Vec<_>>(), [b, root]);

    world.set_parent(a, root).unwrap();
    assert_eq!(listed(&world, root), [b, c, a]);
    assert!(!world.has::<Children>(b));
    world.set_parent(c, None).unwrap();
    assert!(!world.has::<Parent>(c));
    assert_well_formed(&mut world);
}

#[test]
fn a_child_can_be_moved_among_its_siblings() {
    let (mut world, [root, a, b, c]) = family();
    world.set_sibling_index(c, 0).unwrap();
    world.set_sibling_index(a, 99).unwrap();
    assert_eq!(listed(&world, root), [c, b, a]);
    assert_eq!([root, a, c].map(|entity| world.sibling_index(entity)), [None, Some(2), Some(0)]);
    assert_eq!(world.set_sibling_index(root, 0), Err(HierarchyError::NoParent(root)));
}

#[test]
fn a_long_list_reads_like_a_short_one_while_children_leave() {
    let (mut world, entities) = family::<200>();
    let (root, mut expected, mut dice) = (entities[0], entities[1..].to_vec(), Dice::new(1));
    while expected.len() > 1 {
        let place = [0, expected.len() - 1, dice.below(expected.len())][dice.below(3)];
        let gone = expected.remove(place);
        world.destroy(gone);
        let (children, probe) = (world.get::<Children>(root).unwrap(), dice.below(expected.len()));
        assert_eq!((children.len(), listed(&world, root)), (expected.len(), expected.clone()));
        assert_eq!(children.get(probe), Some(expected[probe]));
        assert_eq!(children.position(expected[probe]), Some(probe));
        assert!(children.contains(expected[probe]) && !children.contains(gone));
    }
}

#[test]
fn a_cycle_is_refused_and_the_old_parent_kept() {
    let (mut world, [root, child, grandchild]) = chain();
    let before = world.hash();
    for (child, parent) in [(child, child), (root, grandchild), (child, grandchild)] {
        let refusal = Err(HierarchyError::Cycle { child, parent });
        assert_eq!(world.set_parent(child, parent), refusal);
        assert_eq!(world.set_parent_keeping_world(child, parent), refusal);
        assert!(matches!(world.set_parents(&[(child, parent)]), Err(HierarchyError::Cycle { .. })));
    }
    assert_eq!((world.parent(child), world.hash()), (Some(root), before));
    assert_eq!(
        world.set_parent(root, child).unwrap_err().to_string(),
        "entity 0v1 cannot be a child of its descendant 1v1, as that is a cycle; detach 1v1 first"
    );
    assert_well_formed(&mut world);
}

#[test]
fn many_links_are_judged_by_their_end_result() {
    let (mut world, [root, a, b, c]) = chain();
    world.set_parents(&[(c, a), (a, b), (c, root), (b, root)]).unwrap();
    assert_eq!(world.descendants(root).collect::<Vec<_>>(), [c, b, a]);
    assert_well_formed(&mut world);

    let before = world.hash();
    let refusal = world.set_parents(&[(a, c), (b, Entity::NULL)]);
    assert_eq!((refusal, world.hash()), (Err(HierarchyError::NoSuchEntity(Entity::NULL)), before));
}

#[test]
fn reparenting_keeps_the_local_or_the_world_pose() {
    let mut dice = Dice::new(2);
    for case in 0..64 {
        let (mut world, entities @ [old, new, child]) = roots();
        for (bit, entity) in entities.into_iter().enumerate() {
            world.add(entity, dice.transform()).unwrap();
            if case >> bit & 1 == 1 {
                let scale = Vec3::new(if case & 8 == 0 { 2.0 } else { -2.0 }, 1.0, 0.5);
                world.add(entity, PostTransformMatrix::from_scale(scale)).unwrap();
            }
        }
        let local = *world.get::<LocalTransform>(child).unwrap();
        world.set_parent(child, old).unwrap();
        assert_eq!(world.get(child), Ok(&local));

        let before = world.world_matrix(child).unwrap();
        for parent in [Some(new), None] {
            world.set_parent_keeping_world(child, parent).unwrap();
            assert_eq!(world.parent(child), parent);
            assert_same_matrix(world.world_matrix(child).unwrap(), before);
        }
        assert!(case & 7 != 0 || !world.has::<PostTransformMatrix>(child));
    }
}

#[test]
fn a_world_pose_can_be_set_under_any_parent_that_has_a_size() {
    let ((mut world, [root, parent, child]), mut dice) = (chain(), Dice::new(3));
    world
        .add(root, (dice.transform(), PostTransformMatrix::from_scale(Vec3::new(1., 2., 3.))))
        .unwrap();
    world.add(parent, dice.transform()).unwrap();
    let (position, rotation) = (dice.vector(9.0), dice.rotation());
    world.set_world_pose(child, position, rotation).unwrap();
    assert_near(world.world_pose(child).unwrap().0, position);
    assert_same_rotation(world.world_pose(child).unwrap().1, rotation);

    world.add(root, LocalTransform::from_scale(0.0)).unwrap();
    let flat = HierarchyError::ZeroScale;
    assert_eq!(world.set_world_pose(child, position, rotation), Err(flat(parent)));
    assert_eq!(world.set_parent_keeping_world(child, root), Err(flat(root)));
    assert_eq!(world.parent(child), Some(parent));
}

#[test]
fn destroying_a_parent_orphans_its_children_with_their_local_transforms() {
    let (mut world, [root, middle, child, grandchild]) = chain();
    frame(&mut world);
    world.destroy(middle);
    assert_eq!((listed(&world, root), world.has::<Parent>(child)), (vec![], false));
    assert_eq!(world.get(child), Ok(&STEP.0));
    frame(&mut world);
    assert_eq!([x(&world, child), x(&world, grandchild)], [1.0, 2.0]);
    assert_well_formed(&mut world);
}

#[test]
fn a_recursive_destroy_takes_the_descendants_and_nothing_else() {
    let (mut world, [root, middle, child, grandchild]) = chain();
    assert_eq!(world.destroy_recursive(middle), 3);
    assert_eq!([root, child, grandchild].map(|it| world.contains(it)), [true, false, false]);
    assert_eq!(world.destroy_recursive(middle), 0);
    assert_well_formed(&mut world);
}

#[test]
fn what_lingers_for_cleanup_has_left_the_hierarchy() {
    #[derive(Component)]
    #[component(cleanup)]
    struct Lingers;

    let (mut world, [root, middle, child]) = chain();
    world.add(middle, Lingers).unwrap();
    world.destroy(middle);
    assert_eq!((world.contains(middle), world.parent(child)), (true, None));
    assert_eq!(world.set_parent(root, middle), Err(HierarchyError::NoSuchEntity(middle)));
    assert_well_formed(&mut world);
}

#[test]
fn removing_either_component_unlinks_both_sides() {
    let (mut world, [root, a, b]) = family();
    world.remove::<Parent>(a);
    assert_eq!(listed(&world, root), [b]);
    world.remove::<Children>(root);
    assert!(!world.has::<Parent>(b));
    assert_well_formed(&mut world);
}

#[test]
fn a_hook_that_destroys_the_parent_midway_leaves_a_root() {
    let (mut world, [parent, child]) = roots();
    world.on_add::<Parent>(move |context, _| context.commands().destroy(parent));
    world.set_parent(child, parent).unwrap();
    assert!(!world.has::<Parent>(child));
    assert_well_formed(&mut world);
}

#[test]
fn commands_reparent_placeholders_and_report_what_is_refused() {
    let (mut world, [root, a, b]) = family();
    world.run(|mut commands: Commands| {
        let made = commands.spawn(STEP);
        commands.set_parent(made, root);
        commands.set_sibling_index(made, 0);
        commands.set_parent(root, made);
        commands.set_parent_keeping_world(a, made);
        commands.destroy_recursive(b);
    });
    let made = world.parent(a).unwrap();
    assert_eq!((listed(&world, root), world.contains(b)), (vec![made], false));
    assert_eq!(world.world_pose(a).unwrap().0.x, 2.0);
    let [skipped] = world.skipped_commands() else { panic!("one command makes a cycle") };
    assert!(skipped.to_string().contains("that is a cycle"), "{skipped}");

    let pairs = world.run(|children: Query<(Entity, &Parent)>, lists: Query<&Children>| {
        let agrees = |(child, parent): &(Entity, &Parent)| {
            lists.get(parent.entity()).unwrap().contains(*child)
        };
        children.iter().filter(agrees).count()
    });
    assert_eq!(pairs, 2);
}

#[test]
fn links_are_kept_without_install_and_installing_twice_adds_nothing() {
    let mut world = World::new();
    let [parent, child] = [(); 2].map(|()| world.spawn(STEP));
    world.set_parent(child, parent).unwrap();
    world.destroy(parent);
    assert!(!world.has::<Parent>(child));

    install(&mut world);
    let systems = world.systems().unwrap();
    install(&mut world);
    assert_eq!(world.systems().unwrap(), systems);
}
