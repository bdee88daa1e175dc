//! Job dependencies, lookups in jobs, panics, and the profile.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use dotwork_ecs::*;
use dotwork_jobs::{Executor, ExecutorTask};

use crate::support::*;

/// A system whose job has the query's access and does nothing.
fn job<D: QueryData + 'static, F: QueryFilter>(name: &str) -> SystemConfig {
    (|query: Query<D, F>| _ = query.schedule_parallel(|_| {})).named(name)
}

/// Each job of one frame as `name<earlier,earlier`, with the jobs that it waited for.
fn dependencies(systems: impl IntoIterator<Item = SystemConfig>) -> String {
    let mut world = queueing_world(2);
    world.spawn((Health(0), Armor(0), Shield(0), Stunned));
    systems.into_iter().for_each(|system| _ = world.add_system(system));
    frame(&mut world);
    let jobs = world.take_profile().jobs;
    let label = |id: &u64| &*jobs.iter().find(|job| job.id == *id).unwrap().label;
    let line = |job: &dotwork_jobs::JobRecord| {
        format!("{}<{}", job.label, job.waited_for.iter().map(label).collect::<Vec<_>>().join(","))
    };
    jobs.iter().map(line).collect::<Vec<String>>().join(" ")
}

/// Lends a thread in name only, so that a job runs exactly when something waits for it.
struct Idle;

impl Executor for Idle {
    fn workers(&self) -> usize {
        1
    }

    fn execute(&self, _: ExecutorTask) {}
}

fn lazy_world() -> World {
    let mut world = World::with_scheduler(Scheduler::with_executor(Idle));
    world.set_profiling(true);
    world
}

#[test]
fn a_reader_waits_for_the_last_writer_and_a_writer_also_for_the_readers_since() {
    let found = dependencies([
        job::<&mut Health, ()>("w1"),
        job::<&Health, ()>("r1"),
        job::<(&Health, &Armor), ()>("r2"),
        job::<&mut Shield, ()>("other"),
        job::<Option<&mut Health>, ()>("w2"),
        job::<&Health, ()>("r3"),
    ]);
    assert_eq!(found, "w1< r1<w1 r2<w1 other< w2<w1,r1,r2 r3<w2");
}

#[test]
fn a_type_that_only_a_filter_names_counts_as_read() {
    let found = dependencies([
        job::<EnabledMut<Stunned>, ()>("toggle"),
        job::<(), Without<Stunned>>("none"),
        job::<(), WithAny<(Stunned, Enemy)>>("any"),
        job::<(), Changed<Stunned>>("changed"),
        job::<EnabledMut<Stunned>, ()>("again"),
    ]);
    assert_eq!(
        found,
        "toggle< none<toggle any<toggle changed<toggle again<toggle,none,any,changed"
    );
}

#[test]
fn a_lookup_counts_toward_dependencies() {
    fn reads(query: Query<&Armor>, healths: Lookup<&Health>) {
        query.with(healths).schedule_parallel(|_, _| {});
    }

    fn writes(jobs: Jobs, healths: Lookup<&mut Health>) {
        jobs.schedule(&[], healths, |_| {});
    }

    let (first, last) = (job::<&mut Health, ()>("w"), job::<&Health, ()>("r"));
    let found = dependencies([first, reads.into_config(), writes.into_config(), last]);
    assert_eq!(found, "w< reads<w writes<w,reads r<writes");
}

#[test]
fn the_calling_thread_waits_only_for_jobs_that_conflict() {
    let (mut world, log) = (lazy_world(), Log::default());
    let entity = world.spawn((Health(1), Armor(1)));
    world.insert_resource(log.clone());
    world.add_system(|healths: Query<&mut Health>, armors: Query<&Armor>, log: Res<Log>| {
        let (first, second) = (log.clone(), log.clone());
        healths.schedule(move |_| first.note("writer"));
        armors.schedule(move |_| second.note("reader"));
    });
    world.add_system(move |armors: Query<&Armor>, healths: Lookup<&Health>, log: Res<Log>| {
        log.note(format!("armor={}", armors.single().unwrap().0));
        log.note(format!("health={}", healths.get(entity).unwrap().0));
    });
    frame(&mut world);
    assert_eq!(log.take(), "armor=1 writer health=1 reader");
}

#[test]
fn a_structural_change_first_finishes_every_job() {
    let changers = [
        (|world: &mut World| world.clear()).into_config(),
        (|mut commands: Commands<barrier::AfterSystem>| _ = commands.spawn(())).into_config(),
    ];
    for changer in changers {
        let (mut world, log) = (lazy_world(), Log::default());
        world.spawn(Health(1));
        let job_log = log.clone();
        world.add_system(move |healths: Query<&Health>| {
            let log = job_log.clone();
            healths.schedule(move |_| log.note("job"));
        });
        world.add_system(log.system("before")).add_system(changer).add_system(log.system("after"));
        frame(&mut world);
        assert_eq!(log.take(), "before job after");
    }
}

#[test]
fn later_systems_run_while_a_worker_is_in_a_job() {
    let (mut world, [started, released]) = (queueing_world(1), <[Gate; 2]>::default());
    world.spawn(Health(0));
    let gates = [started.clone(), released.clone()];
    world.add_system(move |healths: Query<&mut Health>| {
        let [started, released] = gates.clone();
        healths.schedule(move |health| {
            started.open();
            released.pass();
            health.0 = 1;
        });
    });
    world.add_system(move || {
        started.pass();
        released.open();
    });
    frame(&mut world);
    assert_eq!(healths::<()>(&mut world), [1]);
}

#[test]
fn handles_order_jobs_that_share_no_component() {
    let (mut world, log) = (lazy_world(), Log::default());
    world.spawn(Health(0));
    world.run(|jobs: Jobs, healths: Query<&Health>| {
        let [a, b, c, d] = [(); 4].map(|()| log.clone());
        let plain = jobs.scheduler().schedule(&[], move || a.note("plain"));
        let task = jobs.schedule(&[], (), move |()| b.note("task"));
        let query =
            healths.after(&JobHandle::combine([plain, task])).schedule(move |_| c.note("query"));
        jobs.schedule(&[query], (), move |()| d.note("last")).complete();
        assert_eq!(log.take(), "plain task query last");
    });
}

#[test]
fn a_reduction_over_lookups_has_the_same_bits_for_any_number_of_workers() {
    let sum = |workers: usize| {
        let mut world = queueing_world(workers);
        let all = spawn_healths(&mut world, 5000);
        world.run(|jobs: Jobs, healths: Lookup<&Health>| {
            let term = |&entity: &Entity| 1.0 / (healths.get(entity).unwrap().0 + 1) as f32;
            let part = |range: std::ops::Range<usize>| all[range].iter().map(term).sum::<f32>();
            jobs.scheduler().reduce(all.len(), 64, part, |a, b| a + b).unwrap().to_bits()
        })
    };
    assert_eq!([1, 2, 8].map(sum), [sum(0); 3]);
}

#[test]
fn a_job_cannot_take_a_lookup_of_another_world() {
    let (mut world, mut other) = (queueing_world(1), World::new());
    world.spawn(Health(0));
    assert_panics("a lookup of another world", || {
        world.query::<&Health>().with(other.lookup::<&Health>()).schedule(|_, _| {})
    });
}

#[test]
fn systems_that_wait_on_their_own_loops_and_on_another_world_all_finish() {
    for workers in [0, 1, 2] {
        let mut world = queueing_world(workers);
        let (scheduler, visits) = (world.scheduler().clone(), Arc::new(AtomicU32::new(0)));
        let looping = || {
            let (scheduler, visits) = (scheduler.clone(), visits.clone());
            move |healths: Query<&Health>| {
                let (scheduler, visits) = (scheduler.clone(), visits.clone());
                healths.schedule(move |_| {
                    scheduler.for_each_range(10, 1, |_| _ = visits.fetch_add(1, Relaxed));
                });
            }
        };
        let mut inner = World::with_scheduler(scheduler.clone());
        inner.spawn(Health(0));
        inner.add_system(looping());
        let inner = Arc::new(Mutex::new(inner));
        world.spawn(Health(0));
        (0..8).for_each(|_| _ = world.add_system(looping()));
        world.add_system(move |jobs: Jobs| {
            let inner = inner.clone();
            jobs.schedule(&[], (), move |()| frame(&mut inner.lock().unwrap()));
        });
        (0..5).for_each(|_| frame(&mut world));
        assert_eq!(visits.load(Relaxed), 5 * 9 * 10);
    }
}

#[test]
fn a_jobs_panic_reaches_the_caller_skips_its_dependents_and_spares_the_world() {
    for workers in [0, 1, 8] {
        let mut world = queueing_world(workers);
        world.spawn_batch((0..1000).map(|n| (Health(n), Armor(0))));
        world.add_system(|time: Time, healths: Query<&mut Health>| {
            healths.schedule_parallel(move |health| {
                assert!(time.frame() > 1 || health.0 != 500, "row 500");
            });
        });
        world.add_system(|both: Query<(&Health, &mut Armor)>| {
            both.schedule_parallel(|(_, armor)| armor.0 += 1);
        });
        assert_panics("row 500", || world.update(0.0));
        frame(&mut world);
        assert!(world.query::<&Armor>().iter().all(|armor| armor.0 == 1));
    }
}

#[test]
fn no_job_outlives_a_system_that_panics() {
    fn schedule_and_panic(healths: Query<&mut Health>) {
        healths.schedule(|health| health.0 += 1);
        panic!("with a job queued");
    }

    let mut world = lazy_world();
    world.spawn(Health(0));
    world.add_system(schedule_and_panic);
    assert_panics("with a job queued", || world.update(0.0));
    assert_panics("with a job queued", || world.update_group(&Group::SIMULATION));
    assert_panics("with a job queued", || world.run(schedule_and_panic));
    assert_eq!(world.singleton(), Ok(&Health(3)));
}

#[test]
fn outside_a_system_a_job_is_done_when_its_call_returns() {
    let mut world = lazy_world();
    world.spawn(Health(0));
    assert!(world.query::<&mut Health>().schedule_parallel(|health| health.0 = 1).is_complete());
    assert_eq!(world.singleton(), Ok(&Health(1)));
}

#[test]
fn the_profile_has_each_system_and_playback_of_each_frame_while_it_is_on() {
    let mut world = queueing_world(1);
    world.add_system((|mut commands: Commands| _ = commands.spawn(Health(0))).named("spawner"));
    world.add_system(job::<&Health, ()>("reader"));
    (0..2).for_each(|_| frame(&mut world));
    let Profile { systems, jobs, .. } = world.take_profile();
    let names: Vec<String> = systems.iter().map(|it| format!("{}{}", it.name, it.frame)).collect();
    assert_eq!(names.join(" "), "spawner1 reader1 commands1 spawner2 reader2 commands2");
    assert!(systems.iter().flat_map(|span| [span.start, span.end]).is_sorted());
    assert_eq!((jobs.len(), &*jobs[0].label, jobs[0].spans.len()), (1, "reader", 1));
    world.set_profiling(false);
    frame(&mut world);
    let Profile { systems, jobs, .. } = world.take_profile();
    assert!(systems.is_empty() && jobs.is_empty());
}
