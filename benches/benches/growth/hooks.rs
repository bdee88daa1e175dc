//! Changes beside hooks that they do not concern, and changes to links, which are built on hooks.

use dotwork::ecs::{Component, Entity, With, World, matching};
use dotwork::relation::{Relation, Relations};
use dotwork::transform::{self, Hierarchy};

use crate::Growth;

#[derive(Component, Clone, Copy)]
struct Unit(u32);

#[derive(Component, Clone, Copy)]
struct Marked;

#[derive(Relation, Clone, Copy)]
#[relation(acyclic, on_target_destroyed = destroy)]
struct Inside(Entity);

/// A world in which one entity has `count` sources.
fn crowded_target(count: usize) -> (World, Entity) {
    let mut world = World::new();
    let target = world.spawn(());
    world.spawn_batch((0..count).map(|_| Inside(target)));
    (world, target)
}

/// A world with the hierarchy's hooks and `count` units, each the child of one root.
fn units_under_a_root(count: usize) -> World {
    let mut world = World::new();
    transform::install(&mut world);
    let root = world.spawn(());
    let units = world.spawn_batch((0..count as u32).map(Unit));
    let links: Vec<(Entity, Entity)> = units.into_iter().map(|unit| (unit, root)).collect();
    world.set_parents(&links).expect("a root and its children form no cycle");
    world
}

/// A world with `count` hooks on a type that no entity has.
fn many_hooks(count: usize) -> World {
    let mut world = World::new();
    for _ in 0..count {
        world.on_add::<Marked>(|_, _| {});
        world.on_remove::<Marked>(|_, _| {});
    }
    world
}

pub fn rows(growth: &mut Growth<'_>) {
    // About equal: whole chunks gain and lose the tag, although their entities have a hooked type.
    growth.row("bulk_tag_beside_hooks", 10_000, units_under_a_root, |bencher, world| {
        bencher.iter(|| {
            world.add_all(matching::<With<Unit>>(), Marked)
                + world.remove_all::<Marked>(matching::<With<Unit>>())
        });
    });
    // Equal: the size is the number of hooks.
    growth.row("single_changes_beside_hooks", 100, many_hooks, |bencher, world| {
        bencher.iter(|| {
            let entity = world.spawn(());
            world.add(entity, Unit(0)).expect("it was just spawned");
            world.remove::<Unit>(entity) && world.destroy(entity)
        });
    });
    // Equal: the oldest of all those sources leaves the list, and joins it again at its end.
    growth.row("relink_among_sources", 10_000, crowded_target, |bencher, (world, target)| {
        bencher.iter(|| {
            let oldest = world.sources::<Inside>(*target).next().expect("it has sources");
            world.unlink::<Inside>(oldest, *target);
            world.link(oldest, Inside(*target))
        });
    });
    // Ten apart: a chain is built, with a test for a cycle at each link, and destroyed from its top.
    growth.row(
        "chain_of_links",
        10_000,
        |length| (World::new(), length),
        |bencher, (world, length)| {
            bencher.iter(|| {
                let top = world.spawn(());
                (0..*length).fold(top, |outer, _| world.spawn(Inside(outer)));
                world.destroy(top)
            });
        },
    );
    // Equal: the size is the number of hooks.
    growth.row("batches_beside_hooks", 100, many_hooks, |bencher, world| {
        let mut other = World::new();
        bencher.iter(|| {
            let first = world.spawn_batch((0..1000).map(Unit))[0];
            world.instantiate_batch(first, 1000).expect("a unit can be copied");
            other.move_all_from(world).expect("the worlds agree on their types");
            world.move_all_from(&mut other).expect("the worlds agree on their types");
            world.destroy_all(matching::<With<Unit>>())
        });
    });
}
