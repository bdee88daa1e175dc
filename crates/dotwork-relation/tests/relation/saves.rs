//! Links in saves and snapshots.

use dotwork::scene::Snapshot;

use crate::support::*;

/// A target with enough sources to have an index, some of which have left gaps in it.
fn battle() -> (World, Entity) {
    let mut world = new_world();
    let flag = world.spawn(());
    let army = world.spawn_batch([(Targets(flag), Inside(flag)); 400]);
    world.destroy_all(&army[100..150]);
    army[..9].iter().for_each(|&unit| world.link(army[399], Needs(unit)).unwrap());
    (world, flag)
}

fn fight(world: &mut World, flag: Entity) -> u64 {
    let army = sources::<Targets>(world, flag);
    army.iter().step_by(2).for_each(|&unit| world.add(unit, Targets(army[3])).unwrap());
    world.destroy(army[3]);
    world.spawn(Targets(flag));
    world.destroy(flag);
    assert_consistent(world);
    world.hash()
}

#[test]
fn a_loaded_save_is_the_same_to_the_byte_and_goes_on_alike() {
    let (mut world, flag) = battle();
    let (save, mut loaded) = (world.save().unwrap(), new_world());
    loaded.load_save(&save).unwrap();
    assert!(loaded.save().unwrap() == save);
    assert_eq!(fight(&mut loaded, flag), fight(&mut world, flag));
}

#[test]
fn a_relation_that_is_first_used_after_the_load_finds_its_links() {
    let (world, flag) = battle();
    let mut loaded = World::new();
    loaded.load_save(&world.save().unwrap()).unwrap();
    assert_eq!(sources::<Targets>(&loaded, flag), sources::<Targets>(&world, flag));
    assert_eq!(loaded.query::<&Inside>().count(), 350);
    loaded.destroy(flag);
    assert_eq!(loaded.entity_count(), 0);
}

#[test]
fn a_rollback_brings_back_links_lists_and_their_order() {
    let (mut world, flag) = battle();
    let (snapshot, before) =
        (Snapshot::take(&mut world).unwrap(), sources::<Targets>(&world, flag));
    let first = fight(&mut world, flag);
    snapshot.restore(&mut world).unwrap();
    assert_eq!(sources::<Targets>(&world, flag), before);
    assert_consistent(&world);
    assert_eq!(fight(&mut world, flag), first);
}

#[test]
fn a_plain_component_of_an_older_program_becomes_a_relation() {
    #[derive(Component)]
    #[component(name = "Targets")]
    struct Plain(Entity);

    let mut old = World::new();
    let [alive, dead] = spawn(&mut old);
    let [hunter, stale] = [alive, dead].map(|target| old.spawn(Plain(target)));
    old.destroy(dead);
    let mut world = new_world();
    world.load_save(&old.save().unwrap()).unwrap();
    assert_eq!(sources::<Targets>(&world, alive), [hunter]);
    assert!(!world.has::<Targets>(stale));
}

#[test]
fn a_renamed_relation_finds_its_links_and_lists() {
    #[derive(Relation, Clone)]
    #[component(former_name = "Targets")]
    struct Hunts(Entity);

    let (old, flag) = battle();
    let mut world = World::new();
    world.register_relation::<Hunts>();
    world.load_save(&old.save().unwrap()).unwrap();
    assert_eq!(sources::<Hunts>(&world, flag), sources::<Targets>(&old, flag));
    assert_eq!(world.inspect(flag).unwrap().len(), old.inspect(flag).unwrap().len());
}
