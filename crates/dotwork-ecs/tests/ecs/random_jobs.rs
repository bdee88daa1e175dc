//! A random schedule of random jobs gives the same world as running them one after another.

use dotwork_ecs::*;

use crate::job_data::Pile;
use crate::support::*;

/// One of three interchangeable components.
#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Slot<const N: usize>(u32);

/// Its result depends on the order of the calls.
fn mix(value: &mut u32, other: u32) {
    *value = (value.rotate_left(5) ^ other).wrapping_mul(0x9e37_79b1);
}

/// A system that changes `Slot<A>` by `Slot<B>`, in one of the ways that a system can.
fn system<const A: usize, const B: usize>(random: &mut Random) -> SystemConfig {
    let (salt, grain) = (random.u32(), 128 << random.below(3));
    match random.below(22) {
        0 => IntoSystem::into_config(move |query: Query<(&mut Slot<A>, &Slot<B>)>| {
            query.grain(grain).schedule_parallel(move |(a, b)| mix(&mut a.0, b.0 ^ salt));
        }),
        1 => IntoSystem::into_config(move |query: Query<&mut Slot<A>, Without<Slot<B>>>| {
            let mut carried = salt;
            query.schedule(move |a| {
                mix(&mut carried, a.0);
                a.0 = carried;
            });
        }),
        2 => IntoSystem::into_config(|query: Query<(EnabledMut<Slot<A>>, Option<&Slot<B>>)>| {
            query.schedule_parallel(|(a, b)| a.set(b.is_none_or(|b| b.0 % 7 != 0)));
        }),
        3 => IntoSystem::into_config(
            |query: Query<(&mut Slot<A>, &Target)>, others: Lookup<&Slot<B>>| {
                query.with(others).schedule_parallel(|(a, target), others| {
                    mix(&mut a.0, others.try_get(target.0).map_or(1, |b| b.0));
                });
            },
        ),
        4 => IntoSystem::into_config(
            |query: Query<(&Slot<B>, &Target)>, others: Lookup<&mut Slot<A>>| {
                query.with(others).schedule(|(b, target), others| {
                    others.try_get_mut(target.0).into_iter().for_each(|a| mix(&mut a.0, b.0));
                });
            },
        ),
        5 => IntoSystem::into_config(|query: Query<&mut Slot<A>, Changed<Slot<B>>>| {
            query.schedule_parallel_slices(|run| {
                let length = run.len() as u32;
                run.iter_mut().for_each(|a| mix(&mut a.0, length));
            });
        }),
        6 => IntoSystem::into_config(
            |query: Query<(Entity, &Slot<B>, &Target)>, commands: Commands| {
                query.with(commands).schedule_parallel(|(entity, b, target), commands| {
                    match b.0 % 97 {
                        0 => commands.destroy(entity),
                        1 => _ = commands.spawn((Slot::<A>(b.0), Target(entity))),
                        2 => commands.add(target.0, Slot::<A>(b.0)),
                        _ => {}
                    }
                });
            },
        ),
        7 => IntoSystem::into_config(|sources: Query<&Slot<B>>, mut query: Query<&mut Slot<A>>| {
            let sum = sources.iter().fold(0, |sum: u32, b| sum.wrapping_add(b.0));
            query.par_for_each(|a| mix(&mut a.0, sum));
        }),
        8 => IntoSystem::into_config(
            |query: Query<(&Slot<B>, ChunkMut<Total>)>, totals: Query<&mut Slot<A>>| {
                query.schedule_parallel(|(b, total)| mix(&mut total.0.0, b.0));
                totals.schedule_slices(|run| run.reverse());
            },
        ),
        // One parameter filters by the bits that the other's job flips.
        9 => IntoSystem::into_config(
            |bits: Query<(EnabledMut<Slot<A>>, Entity)>,
             query: Query<(&mut Slot<B>, &Target)>,
             switched_on: Lookup<(), With<Slot<A>>>| {
                bits.schedule_parallel(|(a, entity)| a.set(!a.get() || entity.index() % 2 == 0));
                query.with(switched_on).schedule_parallel(|(b, target), switched_on| {
                    mix(&mut b.0, switched_on.contains(target.0).into());
                });
            },
        ),
        10 => IntoSystem::into_config(
            |enemies: Query<&mut Slot<A>, With<Enemy>>,
             mut others: Query<&mut Slot<A>, Without<Enemy>>| {
                enemies.schedule_parallel(|a| mix(&mut a.0, 1));
                others.for_each(|a| mix(&mut a.0, 2));
            },
        ),
        11 => IntoSystem::into_config(move |query: Query<&Slot<B>>, mut pile: ResMut<Pile>| {
            query.grain(grain).with(fill(&mut pile)).schedule_parallel(|b, pile| {
                pile.extend((b.0 % 3 == 0).then_some(b.0));
            });
        }),
        12 => IntoSystem::into_config(|query: Query<&mut Slot<A>>, pile: Res<Pile>| {
            query.with((RowIndex, pile)).schedule_parallel(|a, (row, pile)| {
                mix(&mut a.0, pile.0.get(*row).copied().unwrap_or(3));
            });
        }),
        13 => IntoSystem::into_config(|query: Query<&Slot<B>>, mut pile: ResMut<Pile>| {
            pile.0.truncate(5);
            query.with(&mut pile).schedule(|b, pile| pile.0.insert(0, b.0));
            pile.0.reverse();
        }),
        14 => IntoSystem::into_config(
            |mut both: InTurn<Query<&Slot<A>>, Query<&mut Slot<A>>>, mut old: ResMut<Vec<u32>>| {
                both.first().with(per_row(&mut old)).schedule_parallel(|a, slot| slot.set(a.0));
                both.second().with((RowIndex, &old)).schedule_parallel(|a, (row, old)| {
                    mix(&mut a.0, old[(*row + 200) % old.len()]);
                });
            },
        ),
        15 => IntoSystem::into_config(|query: Query<&Slot<B>>, hits: EventWriter<Hit>| {
            query.with(hits).schedule_parallel(|b, hits| {
                if b.0 % 50 == 0 {
                    hits.send(Hit(b.0));
                }
            });
        }),
        16 => IntoSystem::into_config(|query: Query<&mut Slot<A>>, hits: EventReader<Hit>| {
            query.with(hits).schedule_parallel(|a, hits| {
                hits.iter().take(20).for_each(|hit| mix(&mut a.0, hit.0));
            });
        }),
        17 => IntoSystem::into_config(
            |query: Query<(&Slot<B>, &Target)>, mut others: Lookup<&mut Slot<A>>| {
                let blows = others.defer(|a, blow: u32| mix(&mut a.0, blow));
                query.with(blows).schedule_parallel(|(b, target), blows| blows.send(target.0, b.0));
            },
        ),
        18 => IntoSystem::into_config(
            |query: Query<&mut Slot<A>>, enemies: Query<&Slot<B>, With<Enemy>>| {
                query.with(enemies).schedule_parallel(|a, enemies| {
                    enemies.iter().take(3).for_each(|b| mix(&mut a.0, b.0));
                });
            },
        ),
        19 => IntoSystem::into_config(
            |mut query: Query<&Target>, mut others: Lookup<&mut Slot<A>>, pile: Res<Pile>| {
                for salt in [1, 2] {
                    let job = query.reborrow().with((&mut others, &pile));
                    job.schedule(move |target, (others, pile)| {
                        let noise = salt + pile.0.len() as u32;
                        others.try_get_mut(target.0).into_iter().for_each(|a| mix(&mut a.0, noise));
                    });
                }
            },
        ),
        20 => IntoSystem::into_config(|jobs: Jobs, old: Res<Vec<u32>>, mut pile: ResMut<Pile>| {
            let args = (old, append(&mut pile));
            jobs.schedule_for(&[], 90, 8, args, |index, (old, pile)| pile.extend(old.get(index)));
        }),
        _ => {
            IntoSystem::into_config(|random: &mut Random, query: Query<(Entity, &mut Slot<A>)>| {
                let random = random.fork();
                query.schedule_parallel(move |(entity, a)| {
                    if entity.index() % 16 == 0 {
                        let noise = random.split(entity.to_bits()).f32();
                        a.0 ^= (a.0 as f32 * noise + 0.1).to_bits();
                    }
                });
            })
        }
    }
}

/// The hash after each frame.
fn history(seed: u64, workers: usize, simd: Simd, queue_everything: bool) -> Vec<u64> {
    let mut world = World::with_scheduler(Scheduler::with_workers(workers));
    world.set_simd(simd);
    world.set_profiling(queue_everything);
    let mut random = Random::new(seed);
    let mut slots = || (Slot::<0>(random.u32()), Slot::<1>(random.u32()), Slot::<2>(random.u32()));
    let all = world.spawn_batch((0..900).map(|_| (slots(), Target(Entity::NULL))));
    world.query::<&mut Target>().for_each(|target| target.0 = all[random.below(900) as usize]);
    world.add_all(&all[..300], Enemy);
    world.remove_all::<Slot<1>>(&all[250..400]);
    world.add_chunk_component_all::<Total>(&all[600..]);
    world.insert_resource(Pile::default());
    world.insert_resource(Vec::<u32>::new());
    let pairs = [system::<0, 1>, system::<1, 2>, system::<2, 0>];
    for _ in 0..32 {
        world.add_system(pairs[random.below(3) as usize](&mut random));
    }
    (0..4).map(|_| (frame(&mut world), world.hash()).1).collect()
}

#[test]
fn any_workers_and_instructions_give_the_world_of_one_job_after_another() {
    for seed in 0..seeds(3) {
        let expected = history(seed, 0, Simd::BASELINE, false);
        assert!(expected.windows(2).all(|pair| pair[0] != pair[1]), "the jobs do something");
        for workers in [0, 1, 2, 8] {
            for (simd, queue_everything) in [Simd::BASELINE, Simd::detect()]
                .into_iter()
                .flat_map(|simd| [(simd, false), (simd, true)])
            {
                assert_eq!(
                    history(seed, workers, simd, queue_everything),
                    expected,
                    "seed {seed}, {workers} workers, {simd:?}, queueing: {queue_everything}"
                );
            }
        }
    }
}
