//! One small game that uses every kind of system, on several numbers of workers.

use dotwork_ecs::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Position(f32);

#[derive(Component, Clone, Copy)]
struct Velocity(f32);

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Moving;

#[derive(Component, Clone, Copy)]
struct Goal;

#[derive(Component, Clone, Copy)]
struct Flag {
    planted_by: Entity,
}

#[derive(Event)]
struct Arrived(Entity);

#[derive(QueryData)]
struct Runner<'a> {
    entity: Entity,
    position: &'a Position,
    moving: EnabledMut<'a, Moving>,
}

#[derive(SystemParam)]
struct Goals<'w> {
    all: Query<'w, Entity, With<Goal>>,
    positions: Lookup<'w, &'static Position>,
}

fn advance(time: Time, movers: Query<(&mut Position, &Velocity), With<Moving>>) {
    let dt = time.delta();
    movers.schedule_parallel(move |(position, velocity)| position.0 += velocity.0 * dt);
}

fn arrive(
    runners: Query<Runner, With<Moving>>,
    goals: Goals,
    commands: Commands,
) -> Result<(), Error> {
    let goal = goals.all.single()?;
    runners.with((goals.positions, commands)).schedule_parallel(
        move |runner, (positions, commands)| {
            if positions.get(goal).is_ok_and(|goal| runner.position.0 >= goal.0) {
                runner.moving.set(false);
                let flag = commands.spawn(());
                commands.add(flag, Flag { planted_by: runner.entity });
                commands.send(Arrived(runner.entity));
            }
        },
    );
    Ok(())
}

#[derive(Default)]
struct Referee {
    finishers: Vec<Entity>,
}

impl Referee {
    fn watch(&mut self, arrivals: EventReader<Arrived>) {
        self.finishers.extend(arrivals.read().map(|arrival| arrival.0));
    }
}

impl System for Referee {
    fn update() -> Update<Self> {
        Update::new(Self::watch)
    }

    fn configure(config: SystemConfig) -> SystemConfig {
        config.in_group(Group::PRESENTATION)
    }
}

fn race(workers: usize) -> World {
    let mut world = World::with_scheduler(Scheduler::with_workers(workers));
    world.spawn((Goal, Position(1.0)));
    world.spawn_batch((0..1000).map(|n| (Position(0.0), Velocity((n % 4) as f32), Moving)));
    world.add_system(arrive.after(advance)).add_system(advance).add_system(Referee::default());
    (0..3).for_each(|_| world.update(0.25).unwrap());
    world
}

#[test]
fn the_fast_runners_arrive_in_row_order() {
    let mut world = race(2);
    let planters: Vec<Entity> = world.query::<&Flag>().iter().map(|flag| flag.planted_by).collect();
    assert_eq!(planters.len(), 500);
    assert!(planters.is_sorted());
    assert_eq!(world.system_mut::<Referee>().unwrap().finishers, planters);

    let mut still_moving = 0;
    world.query_filtered::<Runner, With<Moving>>().for_each_slice(|runners| {
        still_moving += runners.position.len();
    });
    assert_eq!(still_moving, 500);
    let furthest = world.run(|positions: Query<&Position>| {
        positions.iter().map(|position| position.0).fold(0.0, f32::max)
    });
    assert_eq!(furthest, 1.5);
    world.check_invariants().unwrap();
}

#[test]
fn the_result_is_the_same_for_any_number_of_workers() {
    let expected = race(0);
    for workers in [1, 2, 8] {
        let world = race(workers);
        assert_eq!(world.hash(), expected.hash());
        assert_eq!(world.capture_state().unwrap(), expected.capture_state().unwrap());
    }
}
