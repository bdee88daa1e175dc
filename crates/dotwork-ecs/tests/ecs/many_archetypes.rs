//! Queries and tables in worlds with many archetypes, shared values and types.

use std::alloc::Layout;
use std::sync::Mutex;

use dotwork_ecs::*;
use dotwork_storage::{ComponentId, Store, StoreSnapshot, Values};

use crate::support::{Armor, Enemy, Health, Team};

fn define_types(world: &mut World, count: usize) -> Vec<ComponentId> {
    let define = |number: usize| {
        let name = format!("{}{number}", ["A", "Z"][number % 2]);
        world.define(RuntimeComponent::new(&name, Layout::new::<u32>())).unwrap()
    };
    (0..count).map(define).collect()
}

fn add_type(world: &mut World, entity: Entity, component: ComponentId) {
    let value = Values::default_of(world.store().info(component)).unwrap();
    world.add_values(entity, vec![value]).unwrap();
}

/// Compares a cached query, on one thread and in batches, with a walk over the whole store.
fn check_query<F: QueryFilter>(world: &mut World, passes: impl Fn(&Store, Entity) -> bool) {
    let store = world.store();
    let expected: Vec<Entity> = store.entities().filter(|&it| passes(store, it)).collect();
    assert_eq!(world.query_filtered::<Entity, F>().entities(), expected);
    assert_eq!(world.query_filtered::<Entity, F>().count(), expected.len());
    let batched = Mutex::new(Vec::new());
    let query = world.query_filtered::<Entity, F>();
    query.grain(256).par_for_each(|entity| batched.lock().unwrap().push(entity));
    assert_eq!(batched.into_inner().unwrap(), expected);
}

#[test]
fn cached_queries_follow_every_structural_change() {
    for seed in 0..4 {
        let (mut world, mut random) = (World::new(), Random::new(seed));
        let mut below = move |limit: usize| (random.u64() % limit as u64) as usize;
        let types = define_types(&mut world, 8);
        let mut snapshot: Option<StoreSnapshot> = None;
        world.spawn_batch((0..40).map(|_| Health(0)));
        for step in 0..900 {
            let alive: Vec<Entity> = world.store().entities().collect();
            let entity = alive.get(below(alive.len().max(1))).copied();
            match (below(40), entity) {
                (0, _) => _ = world.spawn_batch((0..below(140)).map(|_| Health(0))),
                (1, _) => snapshot = Some(world.store_mut().snapshot().unwrap()),
                (2, _) => snapshot.iter().for_each(|it| world.store_mut().restore(it).unwrap()),
                (3, _) => world.compact(),
                (4, _) => _ = world.add_all(matching::<With<Armor>>(), Enemy),
                (5, _) => _ = world.destroy_all(matching::<With<Enemy>>()),
                (6..=9, Some(entity)) => _ = world.destroy(entity),
                (10..=13, Some(entity)) => world.add(entity, Armor(0)).unwrap(),
                (14..=15, Some(entity)) => _ = world.remove::<Health>(entity),
                (16..=23, Some(entity)) => world.set_shared(entity, Team(below(6) as u32)).unwrap(),
                (24..=35, Some(entity)) => add_type(&mut world, entity, types[below(8)]),
                _ => _ = world.spawn(Health(0)),
            }
            // The queries look at different rates, so some fall behind the others.
            if below(3) > 0 {
                check_query::<With<Health>>(&mut world, |it, e| it.get::<Health>(e).is_ok());
            }
            if below(9) == 0 {
                check_query::<Without<Armor>>(&mut world, |it, e| it.get::<Armor>(e).is_err());
            }
            if step % 100 == 0 {
                check_query::<With<Team>>(&mut world, |it, e| it.get::<Team>(e).is_ok());
                world.check_invariants().unwrap();
            }
        }
    }
}

#[test]
fn a_query_that_the_journal_has_left_behind_starts_afresh() {
    let mut world = World::new();
    for round in 0..2 {
        for team in 0..5000 {
            let entity = world.spawn(Health(team));
            world.set_shared(entity, Team(team + round * 5000)).unwrap();
        }
        check_query::<With<Health>>(&mut world, |_, _| true);
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(shared)]
struct Level(f32);

#[test]
fn a_shared_value_is_found_among_many_as_among_few() {
    for levels in [10, 1000] {
        let mut world = World::new();
        for level in (0..levels).map(|level| level as f32).chain([-0.0, 2.0, f32::NAN]) {
            let entities =
                [world.spawn(Health(0)), world.spawn(Armor(0)), world.spawn((Health(0), Enemy))];
            entities.iter().for_each(|&it| world.set_shared(it, Level(level)).unwrap());
        }
        for (level, count) in [(0.0, 4), (-0.0, 4), (2.0, 4), (3.0, 2), (0.5, 0), (f32::NAN, 0)] {
            let all = world.query::<(Entity, &Health, Shared<Level>)>().into_iter();
            let expected: Vec<Entity> = all.filter(|it| it.2.0.0 == level).map(|it| it.0).collect();
            let found = world.query::<&Health>().with_shared(&Level(level)).entities();
            assert_eq!((found.len(), found), (count, expected));

            let all = world.query::<(Entity, &Health, Shared<Level>)>().into_iter();
            let same_bits = all.filter(|it| it.2.0.0.to_bits() == level.to_bits());
            let expected: Vec<Entity> = same_bits.map(|it| it.0).collect();
            let found = world.query::<&Health>().with_shared_exact(&Level(level)).entities();
            assert_eq!(found, expected);
        }
        let zeros = world.query::<&Health>().with_shared(&Level(0.0));
        assert_eq!(zeros.with_shared_exact(&Level(-0.0)).count(), 2);
        let zeros = world.query::<&Health>().with_shared(&Level(0.0));
        assert_eq!(zeros.with_shared_exact(&Level(2.0)).count(), 0);
    }
}

#[test]
fn a_shared_value_filter_uses_a_hand_written_equality_among_many_chunks() {
    #[derive(Component)]
    #[component(shared)]
    struct Squad {
        team: u32,
        number: u32,
    }

    impl PartialEq for Squad {
        fn eq(&self, other: &Self) -> bool {
            self.team == other.team
        }
    }

    let mut world = World::new();
    for number in 0..1000 {
        let entity = world.spawn(Health(0));
        world.set_shared(entity, Squad { team: number % 2, number }).unwrap();
    }
    let squad = Squad { team: 1, number: 7 };
    assert_eq!(world.query::<&Health>().with_shared(&squad).count(), 500);
    assert_eq!(world.query::<&Health>().with_shared_exact(&squad).count(), 1);
}

#[test]
fn tables_take_memory_for_the_chunks_that_have_each_type() {
    let bytes_per_type = |count: usize| {
        let mut world = World::new();
        let types = define_types(&mut world, count);
        // Each type is in chunks whose ids are far apart, and a power of two apart at that.
        let mut entities = Vec::new();
        for team in 0..3 {
            for &component in &types {
                let entity = world.spawn(());
                world.set_shared(entity, Team(team)).unwrap();
                add_type(&mut world, entity, component);
                entities.push((entity, component));
            }
        }
        world.check_invariants().unwrap();
        for (index, &(entity, component)) in entities.iter().enumerate() {
            assert!(world.store().bytes(entity, component).is_ok());
            assert!(world.store().bytes(entity, types[(index + 1) % count]).is_err());
        }
        world.store().table_bytes() / count
    };
    assert!(bytes_per_type(2048) <= bytes_per_type(256));
}
