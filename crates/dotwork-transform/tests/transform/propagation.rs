//! What the transform group writes, and what it leaves alone.

use dotwork_ecs::{Changed, Disabled, Entity, Simd, With, World, matching};
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform, Parent, PostTransformMatrix};
use glam::{Mat4, Vec3};

use crate::support::*;

/// The entities in the spans that a frame stamps.
fn stamped_by_a_frame(world: &mut World) -> Vec<Entity> {
    let before = world.checkpoint();
    frame(world);
    let mut stamped = world.query_filtered::<(), Changed<LocalToWorld>>().since(before).entities();
    stamped.sort();
    stamped
}

fn nudge(world: &mut World, entity: Entity) {
    world.get_mut::<LocalTransform>(entity).unwrap().position.x += 10.0;
}

#[test]
fn the_world_matrix_is_the_parents_times_the_local_times_the_post_matrix() {
    let ((mut world, entities), mut dice) = (chain::<3>(), Dice::new(5));
    let mut expected = Mat4::IDENTITY;
    for entity in entities {
        let (local, post) = (dice.transform(), Mat4::from_scale(dice.vector(2.0)));
        world.add(entity, (local, PostTransformMatrix(post))).unwrap();
        let LocalTransform { position, rotation, scale } = local;
        expected *= Mat4::from_scale_rotation_translation(Vec3::splat(scale), rotation, position);
        expected *= post;
        frame(&mut world);
        assert_same_matrix(matrix(&world, entity), expected);
    }
}

#[test]
fn what_has_not_changed_is_not_stamped() {
    let (mut world, [root, middle, leaf]) = chain();
    let lone = world.spawn(STEP);
    assert_eq!(stamped_by_a_frame(&mut world), [root, middle, leaf, lone]);
    assert_eq!(stamped_by_a_frame(&mut world), []);
    for (moved, stamped) in [(leaf, &[leaf][..]), (middle, &[middle, leaf]), (lone, &[lone])] {
        nudge(&mut world, moved);
        assert_eq!(stamped_by_a_frame(&mut world), stamped);
    }
    assert_eq!([leaf, lone].map(|entity| x(&world, entity)), [23.0, 11.0]);
}

#[test]
fn only_the_spans_of_the_tree_that_moved_are_stamped() {
    let mut world = world_with(0);
    let parents = world.spawn_batch(vec![STEP; 256]);
    let children = world.spawn_batch(vec![STEP; 256]);
    let links: Vec<_> = children.iter().copied().zip(parents.iter().copied()).collect();
    world.set_parents(&links).unwrap();
    frame(&mut world);
    nudge(&mut world, parents[200]);
    assert_eq!(stamped_by_a_frame(&mut world), [&parents[128..], &children[128..]].concat());
}

#[test]
fn losing_a_component_counts_as_a_change_also_in_bulk() {
    let (mut world, [root, child, grandchild]) = chain();
    world.add(root, PostTransformMatrix::from_scale(Vec3::splat(5.0))).unwrap();
    frame(&mut world);
    assert_eq!(x(&world, grandchild), 11.0);
    world.remove_all::<PostTransformMatrix>(matching::<With<PostTransformMatrix>>());
    frame(&mut world);
    assert_eq!(x(&world, grandchild), 3.0);
    world.remove_all::<Parent>(matching::<With<Parent>>());
    frame(&mut world);
    assert_eq!([child, grandchild].map(|entity| x(&world, entity)), [1.0, 1.0]);
}

#[test]
fn children_follow_a_matrix_that_is_written_by_hand() {
    let (mut world, [root, by_hand, child]) = chain();
    world.remove::<LocalTransform>(by_hand);
    frame(&mut world);
    world.get_mut::<LocalToWorld>(by_hand).unwrap().0.w_axis.x = 7.0;
    frame(&mut world);
    assert_eq!(x(&world, child), 8.0);
    nudge(&mut world, root);
    frame(&mut world);
    assert_eq!([by_hand, child].map(|entity| x(&world, entity)), [7.0, 8.0]);
}

#[test]
fn ancestors_need_neither_a_matrix_nor_a_transform() {
    let (mut world, [root, group, middle, leaf]) = chain();
    world.remove_all::<LocalToWorld>(&[root, group, middle]);
    world.remove::<LocalTransform>(group);
    frame(&mut world);
    nudge(&mut world, leaf);
    frame(&mut world);
    assert_eq!(x(&world, leaf), 13.0);
}

#[test]
fn disabled_entities_are_kept_current() {
    let (mut world, [root, child]) = chain();
    let lone = world.spawn(STEP);
    world.add_all(&[root, child, lone], Disabled);
    frame(&mut world);
    assert_eq!([child, lone].map(|entity| x(&world, entity)), [2.0, 1.0]);
}

#[test]
fn workers_and_instructions_change_no_bit() {
    let run = |workers: usize, simd: Simd| {
        let (mut world, mut dice) = (world_with(workers), Dice::new(6));
        world.set_simd(simd);
        let entities = world.spawn_batch((0..72_000).map(|_| (dice.transform(), STEP.1)));
        let links: Vec<_> = (3..68_000).map(|at| (entities[at], entities[at / 3 - 1])).collect();
        world.set_parents(&links).unwrap();
        frame(&mut world);
        entities.iter().skip(200).step_by(500).for_each(|&entity| nudge(&mut world, entity));
        frame(&mut world);
        for &entity in entities.iter().step_by(7) {
            assert_eq!(Ok(matrix(&world, entity)), world.world_matrix(entity));
        }
        world.hash()
    };
    let alone = run(0, Simd::BASELINE);
    assert_eq!([run(1, Simd::detect()), run(8, Simd::detect())], [alone; 2]);
}
