//! Data that jobs share: resources, containers, rows' slots, events, queries and lent lookups.

use dotwork_ecs::*;

use crate::support::*;

/// The simplest container.
#[derive(Default)]
pub struct Pile(pub Vec<u32>);

impl Container for Pile {
    type Part = Vec<u32>;

    fn part(&self, used: Option<Vec<u32>>) -> Vec<u32> {
        used.unwrap_or_default()
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn join(&mut self, parts: &mut [Vec<u32>]) {
        parts.iter_mut().for_each(|part| self.0.append(part));
    }
}

/// Runs `check` on worlds of 1,000 healths that run jobs in place, and that queue them.
fn on_every_world(check: impl Fn(&mut World)) {
    for mut world in [World::new(), queueing_world(0), queueing_world(1), queueing_world(3)] {
        spawn_healths(&mut world, 1000);
        world.insert_resource(Pile::default());
        world.insert_resource(Vec::<u32>::new());
        world.insert_resource(0_u32);
        check(&mut world);
    }
}

#[test]
fn passing_a_resource_on_does_not_wait_and_reading_it_does() {
    let (mut world, gate) = (queueing_world(2), Gate::default());
    let unit = world.spawn(Health(0));
    world.insert_resource(0_u32);
    let (held, opener) = (gate.clone(), gate.clone());
    world.add_system(move |jobs: Jobs, number: ResMut<u32>| {
        let held = held.clone();
        jobs.schedule(&[], number, move |number| {
            held.pass();
            **number = 7;
        });
    });
    world.add_system(|units: Query<&mut Health>, number: Res<u32>| {
        units.with(number).schedule_parallel(|health, number| health.0 = **number);
    });
    // Had the second system waited, this one would never open the gate.
    world.add_system(move |number: Res<u32>| {
        opener.open();
        assert_eq!(*number, 7);
    });
    frame(&mut world);
    assert_eq!(world.get(unit), Ok(&Health(7)));
}

#[test]
fn a_lent_resource_waits_for_its_jobs_before_the_next_use() {
    on_every_world(|world| {
        world.run(|mut units: Query<&mut Health>, mut number: ResMut<u32>| {
            *number = 1;
            units.reborrow().with(&mut number).schedule(|_, number| **number += 1);
            assert_eq!(*number, 1001);
            *number = 5;
            units.reborrow().with(&number).schedule_parallel(|health, n| health.0 = **n);
            *number = 6;
        });
        assert_eq!(healths::<()>(world), [5; 1000]);
    });
}

#[test]
fn a_container_is_filled_in_row_order_and_emptied_by_a_query_with_no_rows() {
    on_every_world(|world| {
        world.run(|mut units: Query<&Health>, mut pile: ResMut<Pile>| {
            pile.0.push(9999);
            units.reborrow().with(fill(&mut pile)).schedule_parallel(|it, pile| pile.push(it.0));
            units.with(append(&mut pile)).schedule(|it, pile| pile.push(it.0 + 1000));
        });
        assert_eq!(world.resource::<Pile>().0, Vec::from_iter(0..2000));
        world.run(|none: Query<&Armor>, mut pile: ResMut<Pile>, mut slots: ResMut<Vec<u32>>| {
            slots.push(1);
            none.with((fill(&mut pile), per_row(&mut slots))).schedule_parallel(|_, _| {});
        });
        assert!(world.resource::<Pile>().0.is_empty() && world.resource::<Vec<u32>>().is_empty());
    });
}

#[test]
fn a_job_that_panics_leaves_its_container_as_it_was_and_no_trace_in_the_next() {
    on_every_world(|world| {
        let gather = |world: &mut World, fails_at: u32| {
            world.run(|units: Query<&Health>, mut pile: ResMut<Pile>| {
                units.with(fill(&mut pile)).schedule_parallel(move |health, pile| {
                    assert!(health.0 != fails_at, "a bad unit");
                    pile.push(health.0);
                });
            });
        };
        world.resource_mut::<Pile>().0.push(42);
        assert_panics("a bad unit", || gather(world, 700));
        assert_eq!(world.resource::<Pile>().0, [42]);
        gather(world, u32::MAX);
        assert_eq!(world.resource::<Pile>().0, Vec::from_iter(0..1000));
    });
}

#[test]
fn rows_are_numbered_among_those_that_match_even_if_the_job_disables_them() {
    on_every_world(|world| {
        let units = world.query::<Entity>().entities();
        world.add_all(&units[..], Shield(0));
        world.add_all(&units[600..], Enemy);
        units.iter().step_by(3).for_each(|&it| world.set_enabled::<Shield>(it, false).unwrap());
        let expected: Vec<u32> =
            world.query::<(&Health, &Shield)>().iter().map(|(health, _)| health.0).collect();
        world.run(|units: Query<(&Health, &Shield)>, mut slots: ResMut<Vec<u32>>| {
            units.with(per_row(&mut slots)).schedule_parallel_slices(|(healths, _), slots| {
                slots.run(healths.len()).iter_mut().zip(healths).for_each(|(to, it)| *to = it.0);
            });
        });
        assert_eq!(world.resource::<Vec<u32>>(), &expected);
        world.run(
            |units: Query<(&Health, EnabledMut<Shield>), With<Shield>>,
             slots: Res<Vec<u32>>,
             mut pile: ResMut<Pile>| {
                let args = (RowIndex, slots, fill(&mut pile));
                units.with(args).schedule_parallel(|(health, shield), (row, slots, pile)| {
                    assert_eq!(slots[*row], health.0);
                    pile.push(*row as u32);
                    shield.set(false);
                });
            },
        );
        assert_eq!(world.resource::<Pile>().0, Vec::from_iter(0..expected.len() as u32));
    });
}

#[test]
fn an_array_that_gives_too_few_slots_is_refused() {
    struct Stingy([u32; 3]);

    impl RowSlots for Stingy {
        type Item = u32;

        fn slots(&mut self, _rows: usize) -> &mut [u32] {
            &mut self.0
        }
    }

    on_every_world(|world| {
        world.insert_resource(Stingy([0; 3]));
        assert_panics("`Stingy` gave 3 slots for 1000 rows", || {
            world.run(|units: Query<&Health>, mut array: ResMut<Stingy>| {
                units.with(per_row(&mut array)).schedule_parallel(|_, slot| slot.set(1));
            });
        });
    });
}

#[test]
fn events_go_from_job_to_job_in_row_order_and_each_is_read_once() {
    fn send(units: Query<&Health>, mut hits: EventWriter<Hit>) {
        hits.send(Hit(0));
        units.with(&mut hits).schedule_parallel(|health, hits| hits.send(Hit(health.0 + 1)));
        hits.send(Hit(1001));
    }

    fn receive(jobs: Jobs, hits: EventReader<Hit>, pile: ResMut<Pile>) {
        jobs.schedule(&[], (hits, pile), |(hits, pile)| pile.0.extend(hits.iter().map(|it| it.0)));
    }

    on_every_world(|world| {
        world.add_system(send.in_group(Group::INITIALIZATION));
        // It runs five times in the frame.
        world.add_system(receive.in_group(Group::FIXED_STEP)).update(0.11).unwrap();
        assert_eq!(world.resource::<Pile>().0, Vec::from_iter(0..1002));
    });
}

#[test]
fn deferred_values_reach_their_targets_in_row_order() {
    on_every_world(|world| {
        let (boss, ghost) = (world.spawn(Armor(1)), world.spawn(Armor(1)));
        world.destroy(ghost);
        let mix = |armor: u32, blow: u32| armor.wrapping_mul(31).wrapping_add(blow);
        let seen = world.run(|units: Query<&Health>, mut armors: Lookup<&mut Armor>| {
            let blows = armors.defer(move |armor, blow: u32| armor.0 = mix(armor.0, blow));
            units.with(blows).schedule_parallel(move |health, blows| {
                blows.send(ghost, 1);
                blows.send(boss, health.0);
            });
            armors.get_mut(boss).unwrap().0
        });
        assert_eq!(seen, (0..1000).fold(1, mix));
    });
}

#[test]
fn a_lookup_that_writes_is_lent_to_jobs_in_turn() {
    on_every_world(|world| {
        let boss = world.spawn(Armor(0));
        let seen = world.run(|mut units: Query<&Health>, mut armors: Lookup<&mut Armor>| {
            let job = units.reborrow().with(&mut armors);
            job.schedule(move |_, armors| armors.get_mut(boss).unwrap().0 += 1);
            let job = units.with(&mut armors);
            job.schedule_slices(move |_, armors| armors.get_mut(boss).unwrap().0 *= 2);
            armors.get_mut(boss).unwrap().0
        });
        assert_eq!(seen, 2000);
    });
}

#[test]
fn conflicting_parameters_take_turns_and_still_conflict_with_the_others() {
    type Both<'w, 'a> =
        InTurn<'w, Query<'a, &'a Health>, (Query<'a, &'a mut Health>, Commands<'a>)>;

    on_every_world(|world| {
        world.run(|mut units: Both, mut old: ResMut<Vec<u32>>| {
            for _ in 0..2 {
                let copy = units.first().with(per_row(&mut old));
                copy.schedule_parallel(|health, slot| slot.set(health.0));
                let (healths, mut commands) = units.second();
                commands.spawn(Enemy);
                healths.with((RowIndex, &old)).schedule_parallel(|health, (row, old)| {
                    health.0 = old[(*row + 1) % 1000];
                });
            }
            assert!(units.first().iter().map(|it| it.0).eq((2..1002).map(|it| it % 1000)));
        });
        assert_eq!(world.query::<&Enemy>().count(), 2);
        assert_panics("`Health`", || world.run(|_: Both, _: Lookup<&Health>| {}));
        assert_panics("`Health`", || world.run(|_: Lookup<&Health>, _: Both| {}));
        assert_panics("no resource `u8`", || world.run(|_: InTurn<Res<u8>, ResMut<u8>>| {}));
    });
}

#[test]
fn a_job_can_go_through_a_second_query() {
    on_every_world(|world| {
        let shields = world.spawn_batch([Shield(1), Shield(10), Shield(100)]);
        world.set_enabled::<Shield>(shields[1], false).unwrap();
        world.run(|jobs: Jobs, units: Query<&mut Health>, mut shields: Query<&mut Shield>| {
            jobs.schedule(&[], &mut shields, |all| all.iter_mut().for_each(|it| it.0 *= 2));
            units.with(shields).schedule(|health, all| {
                health.0 = all.iter_mut().map(|it| it.0).sum::<u32>() + all.count() as u32;
            });
        });
        assert_eq!(healths::<()>(world), [204; 1000]);
    });
}

#[test]
fn a_loop_over_indexes_ends_with_the_frame_and_reports_its_panic() {
    on_every_world(|world| {
        world.add_system(|jobs: Jobs, limit: Res<u32>, mut pile: ResMut<Pile>| {
            jobs.schedule_for(&[], 500, 7, (limit, fill(&mut pile)), |index, (limit, pile)| {
                assert!(**limit == 0 || index < **limit as usize, "index {index} is too high");
                pile.push(index as u32);
            });
        });
        frame(world);
        assert_eq!(world.resource::<Pile>().0, Vec::from_iter(0..500));
        world.insert_resource(300_u32);
        assert_panics("index 300 is too high", || frame(world));
    });
}

#[test]
fn a_reduction_of_floats_has_the_same_bits_on_any_workers() {
    let sum = |world: &mut World| {
        let add = |health: &Health, sum: &mut f32| *sum += 1.0 / (health.0 as f32 + 0.3);
        world.query::<&Health>().par_reduce(0.0, add, |a, b| a + b)
    };
    let mut plain = World::new();
    assert_eq!(sum(&mut plain), 0.0);
    spawn_healths(&mut plain, 1000);
    let expected = sum(&mut plain);
    assert!((expected - 10.41).abs() < 0.01, "{expected}");
    on_every_world(|world| assert_eq!(sum(world).to_bits(), expected.to_bits()));
}

#[test]
fn a_job_refuses_the_parameters_of_another_world() {
    let (mut home, mut away) = (World::new(), World::new());
    for world in [&mut home, &mut away] {
        world.insert_resource(());
        world.spawn(Health(0));
    }
    home.run(|nothing: Res<()>, units: Query<&Armor>, mut hits: EventWriter<Hit>| {
        let mut job = away.query::<&Health>();
        assert_panics("another world", || job.reborrow().with(&nothing).schedule(|_, _| {}));
        assert_panics("another world", || job.reborrow().with(&units).schedule(|_, _| {}));
        assert_panics("another world", || job.reborrow().with(&mut hits).schedule(|_, _| {}));
    });
}

#[test]
fn a_buffer_that_a_system_plays_itself_waits_for_its_job() {
    on_every_world(|world| {
        let mut other = World::new();
        world.run(|units: Query<&Health>| {
            let mut buffer = other.command_buffer();
            units.with(&mut buffer).schedule_parallel(|_, commands| _ = commands.spawn(Enemy));
            other.play(buffer);
        });
        assert_eq!(other.entity_count(), 1000);
    });
}
