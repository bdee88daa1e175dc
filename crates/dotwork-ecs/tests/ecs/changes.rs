//! Change and order filters.

use dotwork_ecs::*;

use crate::support::*;

/// A world of three full spans, whose first system counts the rows that pass `F`.
struct Watched {
    world: World,
    all: Vec<Entity>,
}

impl Watched {
    fn by<F: QueryFilter>() -> Self {
        let mut world = World::new();
        let all = world.spawn_batch((0..384).map(|n| (Health(n), Shield(n))));
        world.insert_resource(0_usize);
        world.add_system(|query: Query<(), F>, mut seen: ResMut<usize>| *seen = query.count());
        let mut watched = Self { world, all };
        assert_eq!([watched.seen(), watched.seen()], [384, 0], "a first run sees everything");
        watched
    }

    fn seen(&mut self) -> usize {
        frame(&mut self.world);
        *self.world.resource()
    }
}

#[test]
fn every_route_to_a_write_stamps_its_span_even_if_no_value_changes() {
    let routes: [(usize, fn(&mut World, Entity)); 17] = [
        (128, |world, entity| _ = world.get_mut::<Shield>(entity)),
        (128, |world, entity| _ = world.add(entity, Shield(0))),
        (128, |world, entity| _ = world.set_enabled::<Shield>(entity, true)),
        (128, |world, entity| world.set_enabled_all::<Shield>(&[entity], true)),
        (128, |world, entity| _ = world.query::<&mut Shield>().get_mut(entity)),
        (128, |world, entity| _ = world.lookup::<&mut Shield>().get_mut(entity)),
        (128, |world, entity| _ = world.lookup::<Option<&mut Shield>>().try_get_mut(entity)),
        (128, |world, entity| _ = world.lookup::<EnabledMut<Shield>>().get_mut(entity)),
        (128, |world, entity| {
            world.run(|jobs: Jobs, shields: Lookup<&mut Shield>| {
                jobs.schedule(&[], shields, move |shields| _ = shields.get_mut(entity));
            });
        }),
        (384, |world, _| world.set_enabled_all::<Shield>(matching::<()>(), true)),
        (384, |world, _| _ = world.add_all(matching::<()>(), Shield(0))),
        (384, |world, _| world.query::<&mut Shield>().for_each(|_| {})),
        (384, |world, _| world.query::<&mut Shield>().par_for_each_slice(|_| {})),
        (384, |world, _| _ = world.query::<&mut Shield>().iter_mut().count()),
        (384, |world, _| _ = world.query::<EnabledMut<Shield>>().schedule_parallel(|_| {})),
        (0, |world, _| world.query::<(&Shield, &mut Health)>().for_each(|_| {})),
        (0, |world, entity| _ = world.lookup::<&mut Shield>().contains(entity)),
    ];
    let mut watched = Watched::by::<Changed<Shield>>();
    for (index, (rows, write)) in routes.into_iter().enumerate() {
        write(&mut watched.world, watched.all[200]);
        assert_eq!([watched.seen(), watched.seen()], [rows, 0], "route {index}");
    }
}

#[test]
fn a_system_sees_the_writes_of_others_and_never_its_own() {
    for workers in [0, 2] {
        let (mut world, log) = (queueing_world(workers), Log::default());
        world.spawn(Health(7));
        let seen = log.clone();
        world.add_system(move |changed: Query<&mut Health, Changed<Health>>| {
            let seen = seen.clone();
            changed.schedule(move |health| seen.note(health.0));
        });
        world.add_system(|time: Time, all: Query<&mut Health>| {
            if time.frame() == 3 {
                all.schedule(|health| health.0 = 8);
            }
        });
        let frames = [(); 5].map(|()| (frame(&mut world), log.take()).1);
        assert_eq!(frames, ["7", "", "", "8", ""]);
    }
}

#[test]
fn changes_wait_for_a_system_that_was_disabled() {
    let mut watched = Watched::by::<Changed<Health>>();
    watched.world.set_system_enabled(Group::SIMULATION, false);
    watched.world.get_mut::<Health>(watched.all[0]).unwrap();
    assert_eq!(watched.seen(), 0);
    watched.world.set_system_enabled(Group::SIMULATION, true);
    assert_eq!(watched.seen(), 128);
}

#[test]
fn an_order_filter_passes_spans_that_entities_entered_or_left() {
    let mut watched = Watched::by::<Reordered>();
    watched.world.get_mut::<Health>(watched.all[0]).unwrap();
    assert_eq!(watched.seen(), 0);
    watched.world.destroy(watched.all[383]);
    assert_eq!(watched.seen(), 127);
    watched.world.spawn(Armor(0));
    assert_eq!(watched.seen(), 1);
}

#[test]
fn change_and_order_filters_combine_by_or() {
    let mut watched = Watched::by::<(Changed<Health>, Changed<Shield>, Reordered)>();
    watched.world.get_mut::<Health>(watched.all[0]).unwrap();
    watched.world.get_mut::<Shield>(watched.all[128]).unwrap();
    watched.world.destroy(watched.all[383]);
    assert_eq!(watched.seen(), 383);
}

#[test]
fn a_shared_value_filter_narrows_a_change_filter() {
    let mut world = World::new();
    let all = spawn_healths(&mut world, 3);
    (0..3).for_each(|n| world.set_shared(all[n], Team(n as u32)).unwrap());
    let mark = world.checkpoint();
    all[..2].iter().for_each(|&entity| _ = world.get_mut::<Health>(entity));
    let counts = [0, 1, 2].map(|team| {
        world.query_filtered::<(), Changed<Health>>().since(mark).with_shared(&Team(team)).count()
    });
    assert_eq!(counts, [1, 1, 0]);
}

#[test]
fn a_changed_chunk_value_passes_its_whole_chunk() {
    let mut world = World::new();
    let all = spawn_healths(&mut world, 300);
    world.add_chunk_component_all::<Total>(&all);
    let mark = world.checkpoint();
    assert_eq!(world.query_filtered::<(), Changed<Total>>().since(mark).count(), 0);
    world.lookup::<ChunkMut<Total>>().get_mut(all[299]).unwrap();
    assert_eq!(world.query_filtered::<(), Changed<Total>>().since(mark).count(), 300);
}

#[test]
fn an_exclusive_system_filters_by_its_own_last_run() {
    let (mut world, log) = (World::new(), Log::default());
    let (entity, seen) = (world.spawn(Health(1)), log.clone());
    world.add_system(move |world: &mut World| seen.note(healths::<Changed<Health>>(world).len()));
    (0..2).for_each(|_| frame(&mut world));
    world.get_mut::<Health>(entity).unwrap();
    frame(&mut world);
    assert_eq!(log.take(), "1 0 1");
}
