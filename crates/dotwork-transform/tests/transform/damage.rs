//! Links that a damaged file, or safe code that goes through the store, has made wrong.

use dotwork_ecs::{Data, Entity, World};
use dotwork_storage::Encoded;
use dotwork_transform::{Children, Hierarchy, HierarchyError, Parent, validate_hierarchy};

use crate::support::*;

fn forged<T: Data>(content: impl Data) -> T {
    Encoded::of(&content).decoder().read().unwrap()
}

fn forge_parent(world: &mut World, child: Entity, parent: Entity) {
    world.store_mut().add(child, forged::<Parent>(parent)).unwrap();
}

fn forge_children(world: &mut World, parent: Entity, children: &[Entity]) {
    world.store_mut().add(parent, forged::<Children>(children.to_vec())).unwrap();
}

fn ring<const N: usize>() -> (World, [Entity; N]) {
    let (mut world, entities) = chain();
    forge_parent(&mut world, entities[0], entities[N - 1]);
    forge_children(&mut world, entities[N - 1], &[entities[0]]);
    (world, entities)
}

#[test]
fn validation_refuses_a_cycle() {
    for mut world in [ring::<1>().0, ring::<3>().0] {
        assert!(matches!(validate_hierarchy(world.store_mut()), Err(HierarchyError::Cycle { .. })));
    }
}

#[test]
fn validation_refuses_a_link_that_only_one_side_has() {
    let (mut world, [parent, child]) = roots();
    let refusal = Err(HierarchyError::OneSided { child, parent });
    forge_parent(&mut world, child, parent);
    assert_eq!(validate_hierarchy(world.store_mut()), refusal);

    let (mut world, [parent, child]) = roots();
    forge_children(&mut world, parent, &[child]);
    assert_eq!(validate_hierarchy(world.store_mut()), refusal);
}

#[test]
fn validation_allows_links_that_leave_the_store() {
    let (mut world, [root, middle, child]) = chain();
    world.store_mut().destroy(root);
    world.store_mut().destroy(child);
    assert_eq!(validate_hierarchy(world.store_mut()), Ok(()));
    assert_eq!((world.parent(middle), world.children(middle).count()), (None, 0));
}

#[test]
fn a_list_never_has_a_child_twice() {
    let (_, entities) = roots::<40>();
    for count in [2, 40] {
        let mut children: Children = forged([&entities[..count]; 2].concat());
        assert_eq!(children.iter().collect::<Vec<_>>(), entities[..count]);
        children.map_entities(&mut |_| entities[0]);
        assert_eq!(children.len(), 1);
    }
}

#[test]
fn nothing_hangs_on_a_cycle_and_detaching_ends_it() {
    let (mut world, [a, b, c]) = ring();
    let hanger_on = world.spawn(STEP);
    frame(&mut world);
    world.set_parent(hanger_on, c).unwrap();
    frame(&mut world);
    assert_eq!(world.descendants(a).collect::<Vec<_>>(), [b, c, hanger_on]);
    assert!(world.world_matrix(hanger_on).is_ok());

    world.set_parent(a, None).unwrap();
    frame(&mut world);
    assert_eq!(x(&world, hanger_on), 4.0);
    assert_well_formed(&mut world);
}

#[test]
fn a_parent_added_by_hand_is_completed_unless_it_closes_a_cycle() {
    let (mut world, [root, child]) = chain();
    let newcomer = world.spawn(forged::<Parent>(root));
    assert_eq!(listed(&world, root), [child, newcomer]);
    world.add(root, forged::<Parent>(child)).unwrap();
    assert!(!world.has::<Parent>(root));
    assert_well_formed(&mut world);
}

#[test]
fn scrambled_links_give_one_result_for_any_number_of_workers() {
    let run = |workers: usize| {
        let (mut world, mut dice) = (world_with(workers), Dice::new(4));
        let entities = world.spawn_batch(vec![STEP; 6000]);
        let links: Vec<_> = (1..6000).map(|at| (entities[at], entities[dice.below(at)])).collect();
        world.set_parents(&links).unwrap();
        for _ in 0..4 {
            for _ in 0..40 {
                let mut any = || entities[1 + dice.below(5999)];
                let (child, lister, twice) = (any(), any(), any());
                forge_parent(&mut world, child, any());
                forge_children(&mut world, lister, &[twice, any(), child, twice, lister]);
            }
            frame(&mut world);
        }
        assert!(entities.iter().filter(|&&entity| x(&world, entity) > 2.0).count() > 3000);
        world.check_invariants().unwrap();
        world.hash()
    };
    assert_eq!(run(3), run(0));
}
