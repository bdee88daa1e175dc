//! Views of whole entities, several entities borrowed at once, and reserved handles.

use std::mem;

use dotwork_ecs::barrier::{AfterSystem, BeginInitialization};
use dotwork_ecs::*;

use crate::support::*;

#[test]
fn views_reach_every_entity_and_only_live_ones() {
    let mut world = World::new();
    let all = [world.spawn(Health(1)), world.spawn((Health(2), Prefab)), world.spawn(Disabled)];
    let health = |entity: EntityRef| entity.get::<Health>().map_or(0, |health| health.0);
    assert_eq!(world.iter_entities().map(health).sum::<u32>(), 3);
    assert_eq!(world.iter_entities().count(), 3);
    assert!(world.entity_mut(all[0]).unwrap().destroy());
    assert_eq!(world.entity(all[0]).unwrap_err(), Error::NoSuchEntity(all[0]));
    assert_eq!(world.entity_mut(all[0]).unwrap_err(), Error::NoSuchEntity(all[0]));
}

#[test]
fn a_view_marks_only_what_it_lends_for_writing() -> Result<(), Error> {
    let mut world = World::new();
    let entity = world.spawn((Health(1), Armor(2), Shield(3)));
    world.entity_mut(entity)?.set_enabled::<Shield>(false)?;
    let before = world.checkpoint();
    let mut view = world.entity_mut(entity)?;
    let (health, armor, shield) = view.components::<(&mut Health, &Armor, &Shield)>()?;
    health.0 += armor.0 + shield.0;
    assert_mentions(view.components::<(&mut Armor, &Enemy)>().unwrap_err(), "has no `Enemy`");
    assert_eq!(view.as_readonly().is_enabled::<Shield>(), Ok(false));
    assert_eq!(world.query_filtered::<&Health, Changed<Health>>().since(before).single()?.0, 6);
    assert!(world.query_filtered::<(), Changed<(Armor, Shield)>>().since(before).is_empty());
    Ok(())
}

#[test]
fn a_view_survives_a_hook_that_destroys_its_entity() {
    let mut world = World::new();
    world.on_add::<Enemy>(|world, entity| world.commands().destroy(entity));
    let entity = world.spawn(Health(1));
    let mut view = world.entity_mut(entity).unwrap();
    assert_eq!(view.add(Enemy).unwrap().add(Armor(1)).unwrap_err(), Error::NoSuchEntity(entity));
    assert_eq!(view.as_readonly().types().len(), 0);
}

#[test]
fn several_entities_are_lent_at_once_by_the_world_a_query_and_a_lookup() {
    let mut world = World::new();
    let [a, b, c] =
        [world.spawn(Health(1)), world.spawn(Health(2)), world.spawn((Health(3), Enemy))];
    let rotate = |[a, b, c]: [&mut Health; 3]| (mem::swap(a, b), mem::swap(b, c));
    rotate(world.get_many_mut([a, b, c]).unwrap());
    assert_eq!([a, b, c].map(|it| world.get::<Health>(it).unwrap().0), [2, 3, 1]);
    let before = world.checkpoint();
    rotate(world.query::<&mut Health>().get_many_mut([a, b, c]).unwrap());
    assert_eq!(world.query_filtered::<(), Changed<Health>>().since(before).count(), 3);
    rotate(world.lookup::<&mut Health>().get_many_mut([a, b, c]).unwrap());
    assert_eq!([a, b, c].map(|it| world.get::<Health>(it).unwrap().0), [1, 2, 3]);
}

#[test]
fn a_repeat_or_a_mismatch_is_refused_and_marks_nothing() {
    let mut world = World::new();
    let (a, enemy, bare) =
        (world.spawn(Health(1)), world.spawn((Health(2), Enemy)), world.spawn(()));
    let (before, twice) = (world.checkpoint(), Error::ListedTwice(a));
    assert_eq!(world.get_many_mut::<Health, _>([a, enemy, a]).unwrap_err(), twice);
    assert_eq!(world.query::<&mut Health>().get_many_mut([a, a]).unwrap_err(), twice);
    assert_mentions(world.get_many_mut::<Health, _>([a, bare]).unwrap_err(), "has no `Health`");
    let mut friends = world.query_filtered::<&mut Health, Without<Enemy>>();
    assert_mentions(friends.get_many_mut([a, enemy]).unwrap_err(), "it has `Enemy`");
    assert_eq!(friends.get_many_mut([a, Entity::NULL]), Err(Error::NoSuchEntity(Entity::NULL)));
    assert!(world.query_filtered::<(), Changed<Health>>().since(before).is_empty());
}

/// Each handle that has been reserved, with the health that its entity is to get.
#[derive(Data, Clone, Debug, Default, PartialEq)]
struct Promised(Vec<(u64, u32)>);

fn recruit<At: barrier::Barrier>(
    entities: EntityReserver,
    random: &mut Random,
    mut promised: ResMut<Promised>,
    mut commands: Commands<At>,
) {
    for entity in entities.reserve_many(random.below(5) as usize) {
        commands.spawn(Armor(0));
        let health = random.below(1000);
        commands.add(entity, Health(health));
        promised.0.push((entity.to_bits(), health));
    }
}

fn cull(random: &mut Random, armored: Query<Entity, With<Armor>>, commands: Commands) {
    let random = random.fork();
    armored.with(commands).schedule_parallel(move |entity, commands| {
        if random.split(entity.to_bits()).chance(0.4) {
            commands.destroy(entity);
        }
    });
}

#[test]
fn reserved_handles_are_kept_whatever_else_spawns_and_are_the_same_after_a_restore() {
    let play = |workers: usize| {
        let mut world = queueing_world(workers);
        world.insert_resource(Promised::default());
        world.persist_resource::<Promised>();
        world.add_system(cull).add_system(recruit::<barrier::GroupEnd>);
        world.add_system(|world: &mut World| _ = world.spawn(Armor(1)));
        world.add_system(recruit::<AfterSystem>).add_system(recruit::<barrier::GroupEnd>);
        world.add_system(recruit::<BeginInitialization>.in_group(Group::PRESENTATION));
        (0..10).for_each(|_| frame(&mut world));
        let saved = (world.store_mut().snapshot().unwrap(), world.capture_state().unwrap());
        let futures = [(); 2].map(|()| {
            world.store_mut().restore(&saved.0).unwrap();
            world.prepare_restore(&saved.1).unwrap().apply(&mut world);
            (0..10).for_each(|_| frame(&mut world));
            (world.hash(), world.resource::<Promised>().clone())
        });
        assert_eq!(futures[0], futures[1]);
        frame(&mut world);
        for &(entity, health) in &futures[0].1.0 {
            assert_eq!(world.get(Entity::from_bits(entity)), Ok(&Health(health)));
        }
        assert!(futures[0].1.0.iter().any(|&(it, _)| Entity::from_bits(it).generation() > 1));
        futures
    };
    assert_eq!(play(0), play(3));
}

#[test]
fn a_reserved_entity_exists_by_the_time_that_anyone_has_the_world() {
    let mut world = World::new();
    let entity = world.run(|entities: EntityReserver| entities.reserve());
    assert!(world.contains(entity));
    world.add_system(|entities: EntityReserver| _ = entities.reserve());
    let unreached = || -> () { unreachable!("the count is right") };
    world.add_system(unreached.run_if(|world: &World| world.entity_count() != 2));
    world.add_system(|entities: EntityReserver| -> () { panic!("with {}", entities.reserve()) });
    assert_panics("with 2v1", || world.update(0.0));
    assert_eq!(world.spawn(()).index(), 3);
}

#[test]
#[should_panic(expected = "cannot reserve entities in the middle of a change")]
fn an_observer_cannot_reserve() {
    World::new().add_observer(|_: observer::On<Hit>, _: EntityReserver| {});
}
