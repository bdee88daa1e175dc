//! Tracked types and readers of removals. The model test of both is with the indexes.

use std::alloc::Layout;

use dotwork_ecs::*;

use crate::support::{Armor, Enemy, Handle, Health, Log};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked, enableable)]
struct Heat(u32);

#[derive(BufferElement, Clone, Copy)]
#[buffer(tracked)]
struct Order(u32);

fn passing<F: QueryFilter>(world: &mut World, since: Tick) -> Vec<Entity> {
    world.query_filtered::<Entity, F>().since(since).entities()
}

#[test]
fn every_way_of_writing_marks_its_rows_and_no_others() {
    let mut world = World::with_scheduler(Scheduler::with_workers(2));
    let all = world.spawn_batch((0..300).map(Heat));
    let ways: [fn(&mut World, Entity); 10] = [
        |world, entity| world.get_mut::<Heat>(entity).unwrap().0 = 200,
        |world, entity| world.add(entity, Heat(200)).unwrap(),
        |world, entity| world.query::<&mut Heat>().get_mut(entity).unwrap().0 = 200,
        |world, entity| world.lookup::<&mut Heat>().get_mut(entity).unwrap().0 = 200,
        |world, it| {
            world.lookup::<&mut Heat>().try_get_each_mut([it; 70], |it| it.unwrap().0 = 200)
        },
        |world, entity| world.lookup::<Mut<Heat>>().get_mut(entity).unwrap().0 = 200,
        |world, _| {
            let heats = world.query::<Mut<Heat>>().into_iter();
            heats.filter(|heat| heat.0 == 200).for_each(|heat| Mut::into_inner(heat).0 = 200);
        },
        |world, _| {
            world.query::<Option<Mut<Heat>>>().par_for_each(|heat| {
                heat.filter(|heat| heat.0 == 200).iter_mut().for_each(|heat| heat.0 = 200);
            });
        },
        |world, entity| {
            // The switches of its neighbours narrow the query, and are no writes themselves.
            world.query::<(Entity, EnabledMut<Heat>)>().for_each(|(it, on)| on.set(it == entity));
            world.query::<&mut Heat>().for_each(|heat| heat.0 = 200);
            world.query::<EnabledMut<Heat>>().for_each(|on| on.set(true));
        },
        |world, entity| {
            let heat = world.register::<Heat>();
            let value = world.store().clone_value(entity, heat).unwrap();
            world.add_values(entity, vec![value]).unwrap();
        },
    ];
    for (number, write) in ways.into_iter().enumerate() {
        let before = world.checkpoint();
        write(&mut world, all[200]);
        assert_eq!(passing::<Written<Heat>>(&mut world, before), [all[200]], "way {number}");
        assert_eq!(passing::<Added<Heat>>(&mut world, before), [], "way {number}");
    }
    world.check_invariants().unwrap();
}

#[test]
fn a_value_that_is_only_read_or_is_equal_is_no_change() {
    let mut world = World::new();
    let entity = world.spawn((Heat(1), Health(1)));
    let before = world.checkpoint();
    world.query::<Mut<Heat>>().for_each(|mut it| assert!(!Mut::set_if_different(&mut it, Heat(1))));
    assert_eq!(world.set_if_different(entity, Health(1)), Ok(false));
    assert_eq!(passing::<Changed<(Heat, Health)>>(&mut world, before), []);
    assert_eq!(world.set_if_different(entity, Health(2)), Ok(true));
    assert_eq!(passing::<Changed<Health>>(&mut world, before), [entity]);
}

#[test]
fn change_filters_combine_by_or_and_with_others_by_and() {
    let mut world = World::new();
    let [heated, ordered, hostile, _idle] =
        [(); 4].map(|()| world.spawn((Heat(0), Buffer::<Order>::new())));
    let before = world.checkpoint();
    world.add(heated, Heat(1)).unwrap();
    world.add(hostile, (Heat(1), Enemy)).unwrap();
    world.get_mut::<Buffer<Order>>(ordered).unwrap().push(Order(1));
    type Either = (Written<Heat>, Written<Buffer<Order>>, Without<Enemy>);
    assert_eq!(passing::<Either>(&mut world, before), [heated, ordered]);
}

#[test]
fn a_system_sees_the_writes_of_others_and_not_its_own() {
    let (mut world, log) = (World::new(), Log::default());
    let all = world.spawn_batch((0..3).map(Heat));
    let notes = log.clone();
    world.add_system(move |mut heats: Query<&mut Heat, Written<Heat>>| {
        heats.for_each(|heat| notes.note(std::mem::replace(&mut heat.0, 9)));
    });
    for expected in ["0 1 2", "5", "5"] {
        world.update(0.1).unwrap();
        assert_eq!(log.take(), expected);
        world.add(all[1], Heat(5)).unwrap();
    }
}

#[test]
fn types_defined_at_run_time_can_be_tracked() {
    let mut world = World::new();
    let define = |name: &str| RuntimeComponent::new(name, Layout::new::<u8>());
    let (fuel, mass) = (world.define(define("Fuel").tracked()), world.define(define("Mass")));
    let (fuel, mass) = (fuel.unwrap(), mass.unwrap());
    let value = dotwork_storage::Values::default_of(world.store().info(fuel)).unwrap();
    let all = [(); 3].map(|()| world.spawn_values(1, vec![value.try_clone().unwrap()]).unwrap()[0]);
    assert_eq!(world.read_removed_id(fuel, "host"), Ok(&[][..]));

    let first = world.checkpoint();
    world.store_mut().bytes_mut(all[1], fuel).unwrap()[0] = 1;
    let second = world.checkpoint();
    let mut rewrite = UntypedQuery::new().write(fuel).written(fuel);
    rewrite.set_since(first);
    rewrite.for_each(&mut world, |run| assert_eq!(run.entities(), [all[1]])).unwrap();
    rewrite.set_since(second);
    assert_eq!(rewrite.count(&mut world), Ok(1));
    let mut added = UntypedQuery::new().added(fuel);
    added.set_since(first);
    assert_eq!(added.count(&mut world), Ok(0));

    world.remove_ids(all[2], &[fuel]);
    assert_eq!(world.read_removed_id(fuel, "host"), Ok(&all[2..]));
    let error = UntypedQuery::new().written(mass).count(&mut world).unwrap_err();
    assert!(error.to_string().contains("`Mass` is not tracked"), "{error}");
}

#[test]
fn removals_come_once_and_in_order_however_they_happen() {
    let mut world = World::new();
    assert_eq!(world.read_removed::<Health>("host"), []);
    let lingering = world.spawn((Health(0), Handle(0)));
    let [twice, moved, cleared] = [(); 3].map(|()| world.spawn(Health(0)));
    world.destroy(lingering);
    world.remove::<Health>(twice);
    world.add(twice, Health(1)).unwrap();
    world.destroy(twice);
    // Neither overwriting it nor moving to another archetype is a loss.
    world.add(moved, (Health(1), Armor(1))).unwrap();
    World::new().move_from(&mut world, &[moved]).unwrap();
    world.clear();
    assert_eq!(world.read_removed::<Health>("host"), [lingering, twice, twice, moved, cleared]);
    assert_eq!(world.read_removed::<Health>("host"), []);
}

#[test]
fn removals_are_kept_only_while_somebody_has_yet_to_read_them() {
    fn churn(world: &mut World, read: impl Fn(&mut World)) -> usize {
        for _ in 0..200 {
            world.spawn_batch((0..50).map(Heat));
            world.destroy_all(matching::<With<Heat>>());
            read(world);
        }
        world.store().removal_bytes()
    }

    let mut world = World::new();
    assert_eq!(churn(&mut world, |_| {}), 0);

    world.add_system((|gone: Removed<Heat>| assert_eq!(gone.read().len(), 50)).named("read"));
    drop(world.removal_cursor::<Heat>());
    assert!(churn(&mut world, |world| world.update(0.1).unwrap()) < 2000);
    world.remove_system("read");
    assert_eq!(churn(&mut world, |_| {}), 0);

    world.read_removed::<Heat>("slow");
    churn(&mut world, |_| {});
    assert_eq!(world.read_removed::<Heat>("slow").len(), 10_000);
    world.forget_removal_reader("slow");
    assert_eq!(world.store().removal_bytes(), 0);
}
