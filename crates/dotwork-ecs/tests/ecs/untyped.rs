//! Types that are defined at run time, and queries by id.

use std::alloc::Layout;

use dotwork_ecs::*;
use dotwork_storage::{Role, Shape, Values};

use crate::support::*;

fn number(name: &str) -> RuntimeComponent {
    RuntimeComponent::new(name, Layout::new::<u32>()).field("value", 0, Shape::U32)
}

fn set(world: &mut World, entity: Entity, component: ComponentId, value: u32) {
    let value = Values::from_bytes(world.store().info(component), &value.to_ne_bytes());
    world.add_values(entity, vec![value.unwrap()]).unwrap();
}

fn numbers(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word))
}

/// The values in the query's first column.
fn first_column(query: &mut UntypedQuery, world: &mut World) -> Vec<u32> {
    let mut all = Vec::new();
    query.for_each(world, |run| all.extend(numbers(run.bytes(0).unwrap()))).unwrap();
    all
}

#[test]
fn runtime_types_are_read_and_written_as_bytes_on_any_thread() {
    let mut world = queueing_world(2);
    let [mana, regen] = ["Mana", "Regen"].map(|name| world.define(number(name)).unwrap());
    assert_eq!(world.define(number("Mana")), Ok(mana));
    for (entity, n) in spawn_healths(&mut world, 1000).into_iter().zip(0..) {
        set(&mut world, entity, mana, n);
        set(&mut world, entity, regen, 2);
    }
    let regenerate = |mut run: UntypedRun| {
        let ([Some(mana)], [Some(regen)]) = run.split([0], [1]) else { panic!("both are present") };
        for (mana, regen) in mana.as_chunks_mut().0.iter_mut().zip(numbers(regen)) {
            *mana = (u32::from_ne_bytes(*mana) + regen).to_ne_bytes();
        }
    };
    let mut query = UntypedQuery::new().write(mana).read(regen);
    query.for_each(&mut world, regenerate).unwrap();
    query.par_for_each(&mut world, regenerate).unwrap();
    assert_eq!(first_column(&mut query, &mut world), Vec::from_iter(4..1004));
}

#[test]
fn filters_mix_runtime_and_rust_types() {
    let mut world = World::new();
    let (mana, enemy) =
        (world.define(number("Mana").enableable()).unwrap(), world.register::<Enemy>());
    let all = [world.spawn(()), world.spawn(()), world.spawn(Enemy), world.spawn(Prefab)];
    all.into_iter().zip(0..).for_each(|(entity, n)| set(&mut world, entity, mana, n));
    world.store_mut().set_enabled(all[1], mana, false).unwrap();
    let mut matched = |edit: &dyn Fn(UntypedQuery) -> UntypedQuery| {
        let mut values = first_column(&mut edit(UntypedQuery::new().read(mana)), &mut world);
        values.sort_unstable();
        values
    };
    assert_eq!(matched(&|query| query), [0, 2]);
    assert_eq!(matched(&|query| query.filter(mana, Match::Disabled)), [1]);
    assert_eq!(matched(&|query| query.filter(enemy, Match::None).include_prefabs()), [0, 3]);
    assert_eq!(matched(&|query| query.any(&[enemy, ComponentId::PREFAB])), [2, 3]);
    assert!(world.remove_ids(all[0], &[mana]));
    let mut present = Vec::new();
    let mut optional = UntypedQuery::new().read_optional(mana);
    optional.for_each(&mut world, |run| present.push(run.bytes(0).is_some())).unwrap();
    assert_eq!(present.iter().filter(|&&present| present).count(), present.len() - 1);
}

#[test]
fn untyped_writes_count_as_changes() {
    let mut world = World::new();
    let (mana, entity) = (world.define(number("Mana")).unwrap(), world.spawn(()));
    set(&mut world, entity, mana, 1);
    let mut changed = UntypedQuery::new().changed(mana);
    changed.set_since(world.checkpoint());
    UntypedQuery::new().read(mana).for_each(&mut world, |_| {}).unwrap();
    assert_eq!(changed.count(&mut world), Ok(0));
    UntypedQuery::new().write_optional(mana).for_each(&mut world, |_| {}).unwrap();
    assert_eq!(changed.count(&mut world), Ok(1));
}

#[test]
fn shared_and_chunk_columns_have_one_value() {
    let mut world = queueing_world(2);
    let side = world.define(number("Side").role(Role::Shared)).unwrap();
    let sum = world.define(number("Sum").role(Role::PerChunk)).unwrap();
    for entity in spawn_healths(&mut world, 300) {
        set(&mut world, entity, side, 7);
        set(&mut world, entity, sum, 0);
    }
    let mut query = UntypedQuery::new().write(sum).read(side);
    let add_up = |mut run: UntypedRun| {
        let total = run.entities().len() as u32 * numbers(run.bytes(1).unwrap()).sum::<u32>();
        run.bytes_mut(0).unwrap().copy_from_slice(&total.to_ne_bytes());
    };
    query.par_for_each(&mut world, add_up).unwrap();
    assert_eq!(first_column(&mut query, &mut world), [2100]);
    assert_mentions(UntypedQuery::new().write(side).count(&mut world).unwrap_err(), "unshared");
}

#[test]
fn bytes_never_alias_and_never_expose_a_rust_value() {
    let mut world = World::new();
    let (mana, health) = (world.define(number("Mana")).unwrap(), world.register::<Health>());
    let entity = world.spawn(Health(1));
    set(&mut world, entity, mana, 1);
    let mut error = |mut query: UntypedQuery| query.count(&mut world).unwrap_err();
    assert_mentions(error(UntypedQuery::new().write(mana).read_optional(mana)), "a second time");
    assert_mentions(error(UntypedQuery::new().write(health)), "cannot be written as bytes");
    let mut runs = 0;
    let misuse = |mut run: UntypedRun| {
        assert_eq!((run.bytes(1), run.raw(1).unwrap().1), (None, 4));
        assert_panics("named only once", || _ = run.split([0, 0], []));
        assert_panics("named only once", || _ = run.split([0], [0]));
        assert_panics("is only read", || _ = run.bytes_mut(1));
        runs += 1;
    };
    UntypedQuery::new().write(mana).read(health).for_each(&mut world, misuse).unwrap();
    assert_eq!(runs, 1);
}

#[test]
fn on_another_world_a_query_finds_its_own_types_or_fails() {
    let world_of = |names: [&str; 2]| {
        let mut world = World::new();
        let entity = world.spawn(());
        for (name, value) in names.into_iter().zip(1..) {
            let component = world.define(number(name)).unwrap();
            set(&mut world, entity, component, value);
        }
        world
    };
    let (mut first, mut second) = (world_of(["Mana", "Regen"]), world_of(["Regen", "Mana"]));
    let mut query = UntypedQuery::new().write(first.define(number("Mana")).unwrap());
    assert_eq!(first_column(&mut query, &mut first), [1]);
    assert_eq!(first_column(&mut query, &mut second), [2]);
    assert_eq!(query.count(&mut World::new()), Ok(0));
    let mut different = World::new();
    different.define(RuntimeComponent::new("Mana", Layout::new::<u8>())).unwrap();
    assert_mentions(query.count(&mut different).unwrap_err(), "the name of two different types");
    assert_eq!(first_column(&mut query, &mut first), [1]);
}

fn value_of(world: &World, component: ComponentId, value: u32) -> Values {
    Values::from_bytes(world.store().info(component), &value.to_ne_bytes()).unwrap()
}

#[test]
fn a_parallel_pass_numbers_its_rows_and_plays_its_commands_in_their_order() {
    let hashes = [0, 3].map(|workers| {
        let mut world = World::with_scheduler(Scheduler::with_workers(workers));
        let [seed, sprout] = ["Seed", "Sprout"].map(|name| world.define(number(name)).unwrap());
        for n in 0..1000 {
            world.spawn_values(1, vec![value_of(&world, seed, n)]).unwrap();
        }
        let info = world.store().info(sprout).clone();
        let mut seeds = UntypedQuery::new().read(seed);
        let idle = seeds.begin(&mut world).unwrap().par_for_each(|_, _| {});
        assert!(idle.is_empty());

        let commands = seeds.begin(&mut world).unwrap().par_for_each(|run, commands| {
            for (n, row) in numbers(run.bytes(0).unwrap()).zip(run.offset()..) {
                assert_eq!(n as usize, row);
                let made = commands.spawn_values(Vec::new());
                let value = Values::from_bytes(&info, &n.to_ne_bytes()).unwrap();
                commands.add_values(made, vec![value]);
            }
            commands.remove_ids(run.entities()[0], &[seed]);
        });
        world.play(commands);
        let sprouts = first_column(&mut UntypedQuery::new().read(sprout), &mut world);
        assert_eq!(sprouts, Vec::from_iter(0..1000));
        assert_eq!(seeds.count(&mut world), Ok(1000 - 8));
        world.hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_raw_write_is_stamped_but_never_lent_as_bytes() {
    let mut world = World::new();
    spawn_healths(&mut world, 3);
    let health = world.register::<Health>();
    let mut changed = UntypedQuery::new().changed(health).read(health);
    changed.set_since(world.checkpoint());

    let mut query = UntypedQuery::new().write(health).allow_raw_writes();
    let check = |mut run: UntypedRun| assert!(run.raw(0).is_some() && run.bytes_mut(0).is_none());
    query.for_each(&mut world, check).unwrap();
    assert_eq!(changed.count(&mut world), Ok(3));
}

#[test]
fn a_query_narrows_to_one_shared_value() {
    let mut world = World::new();
    let team = world.define(number("Team").role(Role::Shared)).unwrap();
    for n in [1, 2, 2] {
        world.spawn_values(1, vec![value_of(&world, team, n)]).unwrap();
    }
    let mut query = UntypedQuery::new().read(team);
    for (n, expected) in [(2, 2), (1, 1), (3, 0)] {
        query.set_shared(&value_of(&world, team, n)).unwrap();
        assert_eq!(query.count(&mut world), Ok(expected));
    }
}

#[test]
fn untyped_commands_wait_in_a_save() {
    let install = |world: &mut World| {
        let mana = world.define(number("Mana")).unwrap();
        let info = world.store().info(mana).clone();
        world.add_system(
            move |time: Time, mut commands: Commands<barrier::BeginInitialization>| {
                if time.frame() == 1 {
                    commands.spawn_values(vec![Values::from_bytes(&info, &[7; 4]).unwrap()]);
                }
            },
        );
        mana
    };
    let (mut first, mut second) = (World::new(), World::new());
    let (_, mana) = (install(&mut first), install(&mut second));
    first.update(0.1).unwrap();
    second.prepare_load(&first.capture_state().unwrap()).unwrap().apply(&mut second);
    second.update(0.1).unwrap();
    assert_eq!(first_column(&mut UntypedQuery::new().read(mana), &mut second), [0x0707_0707]);
}
