//! Handles and structural changes.

use dotwork_ecs::*;

use crate::support::*;

#[test]
fn a_stale_handle_never_resolves_even_after_clearing_and_trimming() {
    let mut world = World::new();
    let destroyed = world.spawn(Health(1));
    world.destroy(destroyed);
    let cleared = world.spawn(Health(2));
    assert_eq!(cleared.index(), destroyed.index());
    world.clear();
    world.trim();
    spawn_healths(&mut world, 10);
    for stale in [destroyed, cleared, Entity::NULL] {
        assert_eq!(world.get::<Health>(stale), Err(Error::NoSuchEntity(stale)));
        assert_eq!(world.lookup::<&Health>().get(stale), Err(Error::NoSuchEntity(stale)));
        assert_eq!(world.query::<&Health>().get(stale), Err(Error::NoSuchEntity(stale)));
    }
    assert_eq!(Entity::from_bits(0), Entity::NULL);
}

#[test]
fn a_slot_whose_generations_run_out_is_retired() {
    let mut world = World::new();
    let young = world.spawn(());
    let old = world.store_mut().age_for_test(young, 0);
    world.destroy(old);
    assert_ne!(world.spawn(()).index(), old.index());
}

#[test]
fn restoring_a_snapshot_rewinds_handles_and_cached_queries() {
    let mut world = World::new();
    let first = world.spawn(Health(1));
    let snapshot = world.store_mut().snapshot().unwrap();
    world.destroy(first);
    let second = world.spawn((Health(2), Enemy));
    assert_eq!(healths::<()>(&mut world), [2]);
    world.store_mut().restore(&snapshot).unwrap();
    assert!(world.contains(first) && !world.contains(second));
    assert_eq!(healths::<()>(&mut world), [1]);
}

#[test]
fn a_change_takes_one_entity_a_list_or_a_query() {
    let mut world = World::new();
    let all = spawn_healths(&mut world, 6);
    world.add(all[0], Enemy).unwrap();
    assert_eq!(world.add_all(&[all[1], all[2], all[2], Entity::NULL], Enemy), 2);
    assert_eq!(world.add_all(matching::<With<Enemy>>(), Armor(5)), 3);
    assert_eq!(healths::<With<Armor>>(&mut world), [0, 1, 2]);
    assert_eq!(world.set_shared_all(matching::<Without<Enemy>>(), Team(1)), 3);
    assert_eq!(world.remove_all::<(Enemy, Team)>(&all[2..4]), 2);
    assert_eq!(world.destroy_all(matching::<WithAny<(Enemy, Team)>>()), 4);
    assert_eq!(healths::<()>(&mut world), [2, 3]);
    world.check_invariants().unwrap();
}

#[test]
fn a_bulk_change_takes_only_the_rows_that_pass_its_filter() {
    let mut world = World::new();
    let all = world.spawn_batch((0..300).map(|n| (Health(n), Stunned)));
    world.set_enabled_all::<Stunned>(&all[1..299], false);
    assert_eq!(world.destroy_all(matching::<Without<Stunned>>()), 298);
    assert_eq!(healths::<()>(&mut world), [0, 299]);
}

#[test]
fn several_types_cost_one_move() {
    let mut world = World::new();
    let entity = world.spawn(Health(1));
    world.spawn((Armor(0), Enemy, Shield(0)));
    let before = world.store().archetypes().len();
    world.add(entity, (Armor(2), Enemy, Shield(3))).unwrap();
    assert!(world.remove::<(Health, Armor)>(entity));
    // A stop on the way would have left an archetype behind.
    assert_eq!(world.store().archetypes().len(), before + 2);
}

#[test]
fn adding_overwrites_and_doing_nothing_says_so() {
    let mut world = World::new();
    let entity = world.spawn(Health(1));
    world.add(entity, Health(2)).unwrap();
    assert_eq!(world.get(entity), Ok(&Health(2)));
    assert!(!world.remove::<Armor>(entity));
    assert_eq!(world.get::<Armor>(entity).unwrap_err().to_string(), "entity 0v1 has no `Armor`");
    assert!(world.destroy(entity));
    assert!(!world.destroy(entity));
    assert_eq!(world.add(entity, Enemy), Err(Error::NoSuchEntity(entity)));
}

#[test]
fn a_bundle_with_a_type_twice_is_refused_and_its_values_dropped() {
    let (mut world, census) = (World::new(), Census::default());
    let entity = world.spawn(Health(1));
    let nested = || (census.value(), (Armor(1), census.value()));
    assert_panics("`Counted`", || world.spawn((census.value(), census.value())));
    assert_panics("`Counted`", || world.spawn(nested()));
    assert_panics("`Counted`", || world.spawn_batch([nested()]));
    assert_panics("`Counted`", || world.add(entity, nested()));
    assert_panics("`Counted`", || world.add_all(&[entity], nested()));
    let mut commands = world.command_buffer();
    commands.spawn(nested());
    assert_panics("`Counted`", || world.play(commands));
    assert_eq!((census.alive(), world.entity_count(), world.has::<Armor>(entity)), (0, 1, false));
    world.check_invariants().unwrap();
}

#[test]
fn sparse_chunks_merge_and_trim_gives_memory_back() {
    let mut world = World::new();
    let all = spawn_healths(&mut world, 70_000);
    world.destroy_all(&all[10..69_990]);
    assert_eq!(world.archetypes()[0].chunks.len(), 2);
    world.compact();
    assert_eq!(world.archetypes()[0].chunks.len(), 1);
    let before = world.archetypes()[0].bytes;
    world.trim();
    assert!(world.archetypes()[0].bytes < before / 10);
    assert_eq!(world.store().pooled_bytes(), 0);
    assert_eq!(healths::<()>(&mut world), Vec::from_iter((0..10).chain(69_990..70_000)));
    world.clear();
    assert_eq!(world.archetypes(), []);
}

#[test]
fn inspection_lists_components_by_name_with_their_fields() {
    let mut world = World::new();
    let entity = world.spawn((Shield(3), Health(7), Census::default().value()));
    world.set_enabled::<Shield>(entity, false).unwrap();
    let reports = world.inspect(entity).unwrap();
    let seen = reports.iter().map(|it| (&**it.info.name(), it.enabled, it.value.is_some()));
    let expected = [("Counted", true, false), ("Health", true, true), ("Shield", false, true)];
    assert_eq!(seen.collect::<Vec<_>>(), expected);
    assert_mentions(reports[1].value.as_ref().unwrap(), "7");
}

#[test]
fn no_lookup_finds_the_handle_that_a_vacant_slot_will_give_next() {
    let [mut world, mut twin] = [(); 2].map(|()| {
        let mut world = World::new();
        let [_, first] = [1, 2].map(|health| world.spawn(Health(health)));
        world.destroy(first);
        world
    });
    let unborn = twin.spawn(Health(3));
    assert_eq!(world.lookup::<&Health>().get(unborn), Err(Error::NoSuchEntity(unborn)));
    assert!(world.lookup::<(&mut Health, Entity)>().try_get_mut(unborn).is_none());
    assert!(!world.lookup::<(Entity, &Health)>().contains(unborn));
    assert!(!world.lookup::<Option<&Health>>().contains(unborn));
    assert!(!world.lookup::<()>().contains(unborn));
    assert_eq!(world.spawn(Health(3)), unborn);
}
