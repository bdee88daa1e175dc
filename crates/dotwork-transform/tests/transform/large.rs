//! Hierarchies so deep or so wide that quadratic work would not finish and recursion would overflow.

use dotwork_ecs::{Entity, World};
use dotwork_transform::{Hierarchy, HierarchyError, LocalTransform};

use crate::support::*;

const COUNT: usize = 100_000;

/// Links entity `at` to entity `parent_of(at)` one call at a time, and checks the matrices.
fn built(
    order: impl Iterator<Item = usize>,
    parent_of: fn(usize) -> usize,
    last_x: f32,
) -> (World, Vec<Entity>) {
    let mut world = world_with(1);
    let entities = world.spawn_batch(vec![STEP; COUNT + 1]);
    order.for_each(|at| world.set_parent(entities[at], entities[parent_of(at)]).unwrap());
    frame(&mut world);
    assert_eq!(x(&world, entities[COUNT]), last_x);
    (world, entities)
}

fn deep(order: impl Iterator<Item = usize>) -> (World, Vec<Entity>) {
    built(order, |at| at - 1, COUNT as f32 + 1.0)
}

fn wide() -> (World, Vec<Entity>) {
    built(1..=COUNT, |_| 0, 2.0)
}

#[test]
fn a_chain_built_from_the_top_is_destroyed_recursively() {
    let (mut world, entities) = deep(1..=COUNT);
    let (root, leaf) = (entities[0], entities[COUNT]);
    assert_eq!(
        world.set_parent(root, leaf),
        Err(HierarchyError::Cycle { child: root, parent: leaf })
    );
    world.add(leaf, LocalTransform::IDENTITY).unwrap();
    frame(&mut world);
    assert_eq!(x(&world, leaf), COUNT as f32);
    assert_eq!(world.world_matrix(leaf), Ok(matrix(&world, leaf)));
    assert_eq!((world.destroy_recursive(root), world.entity_count()), (COUNT + 1, 0));
}

#[test]
fn a_chain_built_from_the_bottom_is_destroyed_link_by_link() {
    let (mut world, entities) = deep((1..=COUNT).rev());
    entities[..COUNT].iter().for_each(|&entity| assert!(world.destroy(entity)));
    frame(&mut world);
    assert_eq!(x(&world, entities[COUNT]), 1.0);
}

#[test]
fn a_wide_family_is_destroyed_recursively() {
    let (mut world, entities) = wide();
    assert!(entities[1..].iter().all(|&child| x(&world, child) == 2.0));
    assert_eq!((world.destroy_recursive(entities[0]), world.entity_count()), (COUNT + 1, 0));
}

#[test]
fn a_wide_family_is_destroyed_child_by_child() {
    let (mut world, entities) = wide();
    entities[1..].iter().step_by(3).for_each(|&child| assert!(world.destroy(child)));
    for turn in 0.. {
        let end = match turn % 2 {
            0 => world.children(entities[0]).next(),
            _ => world.children(entities[0]).next_back(),
        };
        let Some(child) = end else { break };
        world.destroy(child);
    }
    assert_eq!(world.entity_count(), 1);
    assert_well_formed(&mut world);
}
