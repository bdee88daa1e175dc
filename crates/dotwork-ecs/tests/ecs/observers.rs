//! Observers of components and of events.

use dotwork_ecs::barrier::BeginInitialization;
use dotwork_ecs::observer::*;
use dotwork_ecs::*;

use crate::support::*;

impl Route for Target {
    fn next(&self) -> impl Iterator<Item = Entity> {
        [self.0].into_iter()
    }
}

/// Adds an observer that notes `sign` and the entity's health.
fn note<E: Observed>(world: &mut World, sign: char) -> ObserverId {
    world.add_observer(move |on: On<E>, healths: Lookup<&Health>, log: Res<Log>| {
        log.note(format!("{sign}{}", healths.get(on.entity()).unwrap().0));
    })
}

fn logged() -> (World, Log) {
    let (mut world, log) = (World::new(), Log::default());
    world.insert_resource(log.clone());
    (world, log)
}

/// A world that notes each moment in the life of a `Health`.
fn observed() -> (World, Log) {
    let (mut world, log) = logged();
    note::<Set<Health>>(&mut world, '=');
    note::<Gain<Health>>(&mut world, '+');
    note::<Replace<Health>>(&mut world, '~');
    note::<Lose<Health>>(&mut world, '-');
    (world, log)
}

#[test]
fn observers_hear_of_every_kind_of_change_and_can_read_the_value() {
    let (mut world, log) = observed();
    let entity = world.spawn(Health(1));
    world.add(entity, Health(2)).unwrap();
    assert_eq!(log.take(), "+1 =1 ~1 =2");
    world.instantiate(entity).unwrap();
    world.add_all(matching::<()>(), Health(3));
    world.remove_all::<Health>(&[entity]);
    assert_eq!(log.take(), "+2 =2 ~2 ~2 =3 =3 -3");
    let (mut other, arrivals) = observed();
    other.move_all_from(&mut world).unwrap();
    other.clear();
    assert_eq!([log.take(), arrivals.take()], ["-3", "+3 =3 -3"]);
}

#[test]
fn the_order_is_hooks_repairs_observers_and_then_commands_as_recorded() {
    fn later(commands: &mut CommandBuffer, entry: String) {
        commands.run(entry, |world, entry| {
            world.resource::<Log>().note(entry);
            Ok(())
        });
    }
    fn observe<T: Component>(world: &mut World, name: char) {
        world.add_observer(move |on: On<Gain<T>>, log: Res<Log>, mut commands: Commands| {
            let entry = format!("{name}{}", on.entity().index());
            log.note(&entry);
            later(&mut commands, entry.to_uppercase());
        });
    }

    let (mut world, log) = logged();
    observe::<Health>(&mut world, 'h');
    observe::<Armor>(&mut world, 'a');
    observe::<Health>(&mut world, 'i');
    world.on_add::<Health>(|world, entity| {
        world.resource::<Log>().note("hook");
        later(world.commands(), "HOOK".into());
        world.repair(|world, _, _| world.resource::<Log>().note("repair"), entity, entity);
    });
    world.spawn_batch([(Health(0), Armor(0)); 2]);
    let expected = "hook hook repair repair a0 h0 i0 a1 h1 i1 HOOK HOOK A0 H0 I0 A1 H1 I1";
    assert_eq!(log.take(), expected);
}

#[test]
fn a_value_that_a_repair_takes_away_is_announced_before_it_is_lost() {
    let (mut world, log) = observed();
    world.on_add::<Enemy>(|world, entity| {
        world.repair(|world, entity, _| _ = world.remove::<Health>(entity), entity, entity);
    });
    world.spawn_batch([1, 2].map(|points| (Health(points), Enemy)));
    assert_eq!(log.take(), "+1 =1 -1 +2 =2 -2");
}

#[test]
fn a_removed_observer_is_not_called_and_its_id_does_not_remove_another() {
    let (mut world, log) = logged();
    let first = note::<Gain<Health>>(&mut world, 'a');
    let of_event = note::<Hit>(&mut world, 'b');
    assert!(world.remove_observer(first) && world.remove_observer(of_event));
    note::<Gain<Health>>(&mut world, 'c');
    note::<Hit>(&mut world, 'd');
    assert!(!world.remove_observer(first) && !world.remove_observer(of_event));
    let entity = world.spawn(Health(1));
    world.trigger(entity, Hit(0)).unwrap();
    assert_eq!(log.take(), "c1 d1");
}

#[test]
fn an_event_passes_up_until_it_is_stopped_and_reaches_no_entity_twice() {
    let (mut world, log) = logged();
    world.pass_up::<Hit, Target>();
    world.add_observer(|mut hit: On<Hit>, armors: Lookup<&Armor>| {
        hit.0 = hit.0.saturating_sub(armors.try_get(hit.entity()).map_or(0, |armor| armor.0));
        if hit.0 == 0 {
            hit.stop();
        }
    });
    world.add_observer(|hit: On<Hit>, log: Res<Log>| {
        log.note(format!("{}>{}:{}", hit.origin().index(), hit.entity().index(), hit.0));
    });
    let ring = world.spawn_batch([Armor(2); 3]);
    (0..3).for_each(|at| world.add(ring[at], Target(ring[(at + 1) % 3])).unwrap());
    assert_eq!(world.trigger(ring[1], Hit(9)), Ok(Hit(3)));
    assert_eq!(log.take(), "1>1:7 1>2:5 1>0:3");
    world.trigger(ring[0], Hit(4)).unwrap();
    assert_eq!(log.take(), "0>0:2 0>1:0");
    world.destroy(ring[1]);
    world.trigger(ring[0], Hit(9)).unwrap();
    assert_eq!(log.take(), "0>0:7");
    assert_eq!(world.trigger(ring[1], Hit(1)), Err(Error::NoSuchEntity(ring[1])));
}

#[test]
fn events_from_a_parallel_job_arrive_in_the_order_of_its_rows() {
    fn shoot(targets: Query<(Entity, &Health)>, commands: Commands) {
        targets.with(commands).schedule_parallel(|(entity, health), commands| {
            commands.trigger(entity, Hit(health.0));
        });
    }

    let mut world = World::with_scheduler(Scheduler::with_workers(3));
    world.insert_resource(Vec::<u32>::new());
    world.add_observer(|hit: On<Hit>, mut order: ResMut<Vec<u32>>| order.push(hit.0));
    spawn_healths(&mut world, 5000);
    world.add_system(shoot);
    frame(&mut world);
    assert!(world.resource::<Vec<u32>>().iter().copied().eq(0..5000));
}

#[test]
fn an_observers_jobs_are_done_when_it_returns() {
    let mut world = World::with_scheduler(Scheduler::with_workers(2));
    world.add_observer(|hit: On<Hit>, all: Query<(Entity, &mut Health)>, commands: Commands| {
        let damage = hit.0;
        all.with(commands).schedule_parallel(move |(entity, health), commands| {
            match health.0.checked_sub(damage) {
                Some(left) => health.0 = left,
                None => commands.destroy(entity),
            }
        });
    });
    let all = spawn_healths(&mut world, 5000);
    world.trigger(all[0], Hit(1000)).unwrap();
    assert_eq!((world.entity_count(), world.get(all[4999])), (4000, Ok(&Health(3999))));
}

#[test]
fn a_waiting_trigger_is_saved_with_its_placeholders() {
    #[derive(Event)]
    struct Greet(Entity);

    let with_observer = || {
        let mut world = World::new();
        world.add_observer(|greet: On<Greet>, mut commands: Commands| {
            commands.add(greet.entity(), Target(greet.0));
        });
        world
    };
    let mut world = with_observer();
    world.add_observer(|_: On<Gain<Enemy>>, mut next: Commands<BeginInitialization>| {
        let (host, guest) = (next.spawn(()), next.spawn(Health(7)));
        next.trigger(host, Greet(guest));
    });
    world.spawn(Enemy);
    assert_eq!(world.entity_count(), 1);

    let (state, mut loaded) = (world.capture_state().unwrap(), with_observer());
    loaded.prepare_restore(&state).unwrap().apply(&mut loaded);
    frame(&mut loaded);
    let guest = loaded.singleton::<Target>().unwrap().0;
    assert_eq!(loaded.get(guest), Ok(&Health(7)));
}

#[test]
fn an_observer_finds_its_types_in_a_new_store() {
    let (mut world, log) = observed();
    world.spawn((Armor(0), Health(1)));
    *world.store_mut() = Default::default();
    let entity = world.spawn((Enemy, Shield(0), Health(2)));
    world.destroy(entity);
    assert_eq!(log.take(), "+1 =1 +2 =2 -2");
}

#[test]
fn an_observers_error_is_reported_under_its_name() {
    fn needs_a_resource(_: On<Gain<Health>>, _: Res<Armor>) {}

    let mut world = World::new();
    world.add_observer(needs_a_resource);
    world.spawn(Health(1));
    assert_mentions(world.update(0.0).unwrap_err(), "in `observer(needs_a_resource)`");
}

#[test]
fn an_observer_that_panics_does_not_silence_the_others() {
    let (mut world, log) = logged();
    world.add_observer(|hit: On<Hit>, mut commands: Commands| {
        commands.add(hit.entity(), Enemy);
        assert_ne!(hit.0, 0, "a miss");
    });
    note::<Hit>(&mut world, 'h');
    let entity = world.spawn(Health(1));
    assert_panics("a miss", || world.trigger(entity, Hit(0)));
    assert!(!world.has::<Enemy>(entity));
    world.trigger(entity, Hit(1)).unwrap();
    assert!(world.has::<Enemy>(entity));
    assert_eq!(log.take(), "h1 h1");
}

#[test]
fn a_long_chain_of_events_runs_to_its_end_and_an_endless_one_is_stopped() {
    fn echo(hit: On<Hit>, mut commands: Commands) {
        match hit.0 {
            0 => commands.add(hit.entity(), Enemy),
            u32::MAX => (0..2).for_each(|_| commands.trigger(hit.entity(), Hit(u32::MAX))),
            left => commands.trigger(hit.entity(), Hit(left - 1)),
        }
    }

    let mut world = World::new();
    world.add_observer(echo);
    let entity = world.spawn(());
    world.trigger(entity, Hit(20_000)).unwrap();
    assert!(world.has::<Enemy>(entity));
    world.set_reaction_limit(1000);
    world.trigger(entity, Hit(u32::MAX)).unwrap();
    assert_mentions(world.update(0.0).unwrap_err(), "in `observer(echo)`: hooks and observers");
}

#[test]
#[should_panic(expected = "can both write `Health`")]
fn an_observer_whose_parameters_alias_is_refused() {
    World::new().add_observer(|_: On<Hit>, _: Query<&mut Health>, _: Lookup<&mut Health>| {});
}

#[test]
fn an_observer_draws_from_the_worlds_random_stream_even_if_it_panics() {
    let mut world = World::new();
    world.set_seed(7);
    let mut expected = world.random().clone();
    world.add_observer(|mut hit: On<Hit>, random: &mut Random| {
        let is_miss = hit.0 == 0;
        hit.0 = random.u32();
        assert!(!is_miss, "a miss");
    });
    let entity = world.spawn(());
    assert_eq!(world.trigger(entity, Hit(1)).unwrap().0, expected.u32());
    assert_panics("a miss", || world.trigger(entity, Hit(0)));
    expected.u32();
    assert_eq!(*world.random(), expected);
}
