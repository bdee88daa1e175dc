//! Prefabs, linked groups and moves between worlds.

use dotwork_ecs::*;

use crate::support::*;

/// A prefab root and its child. Each targets the other, and the root's friends are the child and
/// `outsider`.
fn pair(world: &mut World, outsider: Entity) -> [Entity; 2] {
    let root = world.spawn((Prefab, Health(1), Shield(3)));
    let child = world.spawn((Prefab, Health(2), Target(root)));
    let friends = Buffer::from([Friend(child), Friend(outsider)]);
    world.add(root, (Target(child), friends, LinkedGroup::from([Linked(child)]))).unwrap();
    [root, child]
}

#[test]
fn queries_skip_prefabs_and_disabled_entities_unless_they_opt_in() {
    let mut world = World::new();
    world.spawn(Health(0));
    let prefab = world.spawn((Health(1), Prefab));
    world.spawn((Health(2), Disabled));
    world.spawn((Health(3), Prefab, Disabled));
    assert_eq!(healths::<()>(&mut world), [0]);
    assert_eq!(healths::<IncludePrefabs>(&mut world), [0, 1]);
    assert_eq!(healths::<With<Disabled>>(&mut world), [2]);
    assert_eq!(healths::<(IncludePrefabs, IncludeDisabled)>(&mut world), [0, 1, 2, 3]);
    assert_eq!(world.singleton(), Ok(&Health(0)));
    assert_eq!(world.lookup::<&Health>().get(prefab), Ok(&Health(1)));
}

#[test]
fn an_instance_has_the_values_and_bits_and_is_no_prefab() {
    let mut world = World::new();
    let [root, _] = pair(&mut world, Entity::NULL);
    world.set_enabled::<Shield>(root, false).unwrap();
    world.set_shared(root, Team(5)).unwrap();
    let instance = world.instantiate(root).unwrap();
    assert_eq!((world.get(instance), world.get(instance)), (Ok(&Shield(3)), Ok(&Team(5))));
    assert_eq!(world.is_enabled::<Shield>(instance), Ok(false));
    assert_eq!(healths::<()>(&mut world), [1, 2]);
}

#[test]
fn references_inside_a_group_lead_to_the_same_instance_and_others_stay() {
    let mut world = World::new();
    let outsider = world.spawn(());
    let [root, original_child] = pair(&mut world, outsider);
    let instances = world.instantiate_batch(root, 3).unwrap();
    assert_eq!(instances.len(), 3);
    for instance in instances {
        let &Target(child) = world.get(instance).unwrap();
        assert_ne!(child, original_child);
        assert_eq!(world.get(child), Ok(&Target(instance)));
        let friends = world.get::<Buffer<Friend>>(instance).unwrap();
        assert_eq!(friends[..], [Friend(child), Friend(outsider)]);
    }
}

#[test]
fn disabling_and_destroying_cover_the_linked_group() {
    let mut world = World::new();
    let [root, _] = pair(&mut world, Entity::NULL);
    let instances = world.instantiate_batch(root, 3).unwrap();
    world.set_entity_enabled(instances[0], false).unwrap();
    assert_eq!(healths::<With<Disabled>>(&mut world), [1, 2]);
    world.set_entity_enabled(instances[0], true).unwrap();
    assert!(world.destroy(instances[1]));
    assert_eq!(healths::<()>(&mut world), [1, 1, 2, 2]);
    assert_eq!(world.destroy_all(matching::<With<Shield>>()), 4);
    assert_eq!(world.entity_count(), 2);
}

#[test]
fn a_move_nulls_references_to_entities_that_stay_behind() {
    let (mut source, mut target) = (World::new(), World::new());
    spawn_healths(&mut target, 5);
    let outsider = source.spawn(());
    let [root, child] = pair(&mut source, outsider);
    let map = target.move_from(&mut source, &[root, child, root]).unwrap();
    let friends = target.get::<Buffer<Friend>>(map.get(root)).unwrap();
    assert_eq!(friends[..], [Friend(map.get(child)), Friend(Entity::NULL)]);
    assert_eq!((source.entity_count(), target.entity_count()), (1, 7));
    source.check_invariants().and(target.check_invariants()).unwrap();
}
