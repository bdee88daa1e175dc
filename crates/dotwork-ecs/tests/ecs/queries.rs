//! What queries and lookups match, give and refuse.

use dotwork_ecs::*;

use crate::support::*;

/// Health 0 has no shield, 1 an enabled one and 2 a disabled one. Health 3 is an enemy.
fn shield_states() -> (World, [Entity; 4]) {
    let mut world = World::new();
    let entities = [
        world.spawn(Health(0)),
        world.spawn((Health(1), Shield(10))),
        world.spawn((Health(2), Shield(20))),
        world.spawn((Health(3), Enemy)),
    ];
    world.set_enabled::<Shield>(entities[2], false).unwrap();
    (world, entities)
}

#[test]
fn each_filter_tells_absent_enabled_and_disabled_apart() {
    let (mut world, _) = shield_states();
    assert_eq!(healths::<With<Shield>>(&mut world), [1]);
    assert_eq!(healths::<Without<Shield>>(&mut world), [0, 2, 3]);
    assert_eq!(healths::<WithDisabled<Shield>>(&mut world), [2]);
    assert_eq!(healths::<WithPresent<Shield>>(&mut world), [1, 2]);
    assert_eq!(healths::<WithAbsent<Shield>>(&mut world), [0, 3]);
    assert_eq!(healths::<WithAny<(Shield, Enemy)>>(&mut world), [1, 3]);
    assert_eq!(healths::<Without<(Shield, Enemy)>>(&mut world), [0, 2]);
    assert!(healths::<WithDisabled<Enemy>>(&mut world).is_empty());
}

#[test]
fn data_must_be_enabled_unless_it_is_optional_or_a_filter_says_otherwise() {
    let (mut world, [none, _, disabled, _]) = shield_states();
    assert_eq!(world.query::<&Shield>().single(), Ok(&Shield(10)));
    assert_eq!(world.query_filtered::<&Shield, WithDisabled<Shield>>().single(), Ok(&Shield(20)));
    let optional = world.query::<Option<&Shield>>();
    assert_eq!(optional.count(), 4);
    assert_eq!((optional.get(none), optional.get(disabled)), (Ok(None), Ok(Some(&Shield(20)))));
    assert_eq!(world.lookup::<&Shield>().get(disabled), Ok(&Shield(20)));
}

#[test]
fn a_refused_entity_is_told_which_term_excludes_it() {
    let (mut world, [none, enabled, disabled, enemy]) = shield_states();
    assert_mentions(world.query::<&Shield>().get(none).unwrap_err(), "has no `Shield`");
    assert_mentions(world.query::<&Shield>().get(disabled).unwrap_err(), "`Shield` is disabled");
    world.run(|lookup: Lookup<&Health, Without<(Enemy, Shield)>>| {
        assert_mentions(lookup.get(enemy).unwrap_err(), "it has `Enemy`");
        assert_mentions(lookup.get(enabled).unwrap_err(), "`Shield` is enabled");
        assert!(lookup.contains(disabled));
    });
}

#[test]
fn every_way_of_visiting_agrees_across_span_and_chunk_boundaries() {
    let mut world = queueing_world(2);
    let all = world.spawn_batch((0..66_000).map(|n| (Health(n), Armor(0), Stunned)));
    let is_on = |n: &u32| !n.is_multiple_of(129) && !(256..512).contains(n) && *n != 65_535;
    let expected: Vec<u32> = (0..66_000).filter(is_on).collect();
    let off: Vec<Entity> = (0..66_000).filter(|n| !is_on(n)).map(|n| all[n as usize]).collect();
    world.set_enabled_all::<Stunned>(&off, false);

    let mut query = world.query_filtered::<&Health, With<Stunned>>();
    assert_eq!((query.count(), query.iter().len()), (expected.len(), expected.len()));
    assert!(query.iter().map(|health| health.0).eq(expected.iter().copied()));
    assert!(query.entities().into_iter().eq(expected.iter().map(|&n| all[n as usize])));
    let (mut each, mut sliced, mut rest) = (Vec::new(), Vec::new(), query.iter());
    let mut folded = vec![rest.next().unwrap().0];
    rest.for_each(|health| folded.push(health.0));
    query.for_each(|health| each.push(health.0));
    query.for_each_slice(|healths| sliced.extend(healths.iter().map(|health| health.0)));
    assert!(each == expected && sliced == expected && folded == expected);

    let mut query = world.query_filtered::<&mut Armor, With<Stunned>>();
    let bump = |armor: &mut Armor| armor.0 += 1;
    query.iter_mut().for_each(bump);
    query.par_for_each(bump);
    query.par_for_each_slice(|armors| armors.iter_mut().for_each(bump));
    query.reborrow().schedule(bump);
    query.reborrow().schedule_slices(move |armors| armors.iter_mut().for_each(bump));
    query.reborrow().grain(1000).schedule_parallel(bump);
    query.schedule_parallel_slices(move |armors| armors.iter_mut().for_each(bump));
    for (health, armor) in world.query::<(&Health, &Armor)>() {
        assert_eq!(armor.0, if is_on(&health.0) { 7 } else { 0 });
    }
}

#[test]
fn a_query_whose_rows_are_all_disabled_is_empty() {
    let (mut world, _) = shield_states();
    assert!(!world.query::<&Shield>().is_empty());
    world.set_enabled_all::<Shield>(matching::<()>(), false);
    assert!(world.query::<&Shield>().is_empty());
}

#[test]
fn a_singleton_needs_exactly_one_match_and_the_error_gives_the_count() {
    let mut world = World::new();
    assert_mentions(world.singleton::<Health>().unwrap_err(), "match `Health`, but 0 do");
    assert_mentions(world.query::<&Health>().single().unwrap_err(), "but 0 do");
    assert_eq!(world.query::<&Health>().try_single(), Ok(None));
    assert_eq!(world.try_singleton_entity::<Health>(), Ok(None));
    world.spawn(Health(1));
    world.singleton_mut::<Health>().unwrap().0 += 1;
    assert_eq!(world.query::<&mut Health>().single_mut(), Ok(&mut Health(2)));
    world.spawn_batch([(Health(0), Enemy); 2]);
    assert_mentions(world.try_singleton_entity::<Health>().unwrap_err(), "but 3 do");
    let error = world.query::<&Health>().try_single().unwrap_err();
    assert_mentions(error, "`Query<&Health>`, but 3 do");
}

#[test]
fn the_order_of_iteration_does_not_depend_on_the_order_of_registration() {
    let order = |enemy_first: bool| {
        let mut world = World::new();
        if enemy_first {
            let early = world.spawn((Health(0), Enemy));
            world.destroy(early);
        }
        world.spawn((Health(1), Armor(0)));
        world.spawn((Health(2), Enemy));
        world.query::<&Health>().iter().copied().collect::<Vec<Health>>()
    };
    assert_eq!(order(true), order(false));
}

#[test]
fn a_written_type_cannot_be_asked_for_twice_through_any_entry_point() {
    #[derive(QueryData)]
    #[allow(dead_code)]
    struct Nested<'a> {
        health: &'a mut Health,
        inner: (Entity, Option<&'a Health>),
    }

    fn assert_refused<D: QueryData + 'static>(component: &str) {
        let (mut world, message) = (World::new(), format!("writes `{component}` and asks for it"));
        assert_panics(&message, || _ = world.query::<D>());
        assert_panics(&message, || _ = world.query_filtered::<D, With<Enemy>>());
        assert_panics(&message, || _ = world.lookup::<D>());
        assert_panics(&message, || world.run(|_: Query<D>| {}));
        assert_panics(&message, || _ = world.add_system(|_: Lookup<D>| {}));
        frame(&mut world);
    }

    assert_refused::<(&mut Health, &Health)>("Health");
    assert_refused::<(&mut Health, &mut Health)>("Health");
    assert_refused::<Nested>("Health");
    assert_refused::<(EnabledMut<Shield>, Enabled<Shield>)>("Shield");
    assert_refused::<(ChunkRef<Total>, ChunkMut<Total>)>("Total");
}

#[test]
fn parameters_that_could_reach_one_value_are_refused() {
    fn writers(_: Query<&mut Health>, _: Query<&mut Health, With<Enemy>>) {}
    fn lookup(_: Query<&mut Health>, _: (Time, Lookup<Option<&Health>>)) {}
    // A bit can be flipped while both queries hold references, so it keeps nothing apart.
    fn bits(_: Query<&mut Health, With<Stunned>>, _: Query<&mut Health, Without<Stunned>>) {}
    // A lookup reaches prefabs too.
    fn prefabs(_: Query<&mut Health, With<Prefab>>, _: Lookup<&Health>) {}

    let mut world = World::new();
    assert_panics("`writers` has two queries or lookups that can both write `Health`", || {
        world.add_system(writers);
    });
    assert_panics("write and read `Health`", || _ = world.add_system(lookup));
    assert_panics("`WithAbsent<T>` if it is enableable", || world.run(bits));
    assert_panics("write and read `Health`", || world.run(prefabs));
    assert!(!world.has_system(writers));
    frame(&mut world);
}

#[test]
fn parameters_that_no_archetype_shares_may_write_one_type() {
    let (mut world, [friend, .., enemy]) = shield_states();
    world.run(
        |mut enemies: Query<&mut Health, With<Enemy>>,
         mut others: Lookup<&mut Health, Without<Enemy>>| {
            assert!(others.try_get_mut(enemy).is_none());
            std::mem::swap(enemies.single_mut().unwrap(), others.get_mut(friend).unwrap());
        },
    );
    assert_eq!((world.get(friend), world.get(enemy)), (Ok(&Health(3)), Ok(&Health(0))));
}
