//! Command buffers and their barriers.

use dotwork_ecs::barrier::*;
use dotwork_ecs::*;

use crate::support::*;

#[test]
fn commands_play_in_the_order_recorded() {
    let mut world = World::new();
    let (kept, lost) = (world.spawn(Enemy), world.spawn(Enemy));
    let mut commands = world.command_buffer();
    commands.remove::<Enemy>(kept);
    commands.add(lost, Enemy);
    commands.add(kept, Enemy);
    commands.remove::<Enemy>(lost);
    world.play(commands);
    assert!(world.has::<Enemy>(kept) && !world.has::<Enemy>(lost));
}

#[test]
fn a_parallel_jobs_commands_follow_its_rows_between_the_systems_own() {
    for workers in [0, 1, 2, 8] {
        let mut world = queueing_world(workers);
        world.spawn_batch((1..=1000).map(Health));
        world.run(|healths: Query<&Health>, mut commands: Commands| {
            commands.spawn(Armor(0));
            healths.with(&mut commands).schedule_parallel(|health, commands| {
                if health.0 % 100 == 0 {
                    std::thread::yield_now();
                }
                commands.spawn(Armor(health.0));
            });
            commands.spawn(Armor(1001));
        });
        assert!(world.query::<&Armor>().iter().map(|armor| armor.0).eq(0..=1001));
    }
}

#[test]
fn placeholders_resolve_as_targets_and_inside_values_buffers_and_events() {
    #[derive(Event)]
    struct Born(Entity);

    let mut world = World::new();
    let prefab = world.spawn((Prefab, Enemy));
    let mut commands = world.command_buffer();
    let first = commands.instantiate(prefab);
    let second = commands.spawn(Target(first));
    commands.append(first, Friend(second));
    commands.append(first, Friend(first));
    commands.send(Born(second));
    commands.run(second, |world, entity| Ok(world.add(entity, Health(1))?));
    assert!(first.is_placeholder() && !world.contains(first));
    world.play(commands);

    let first = world.singleton_entity::<Enemy>().unwrap();
    let second = world.singleton_entity::<Health>().unwrap();
    assert_eq!(world.get(second), Ok(&Target(first)));
    assert_eq!(world.get::<Buffer<Friend>>(first).unwrap()[..], [Friend(second), Friend(first)]);
    assert_eq!(world.read_events::<Born>("test").next().unwrap().0, second);
}

#[test]
fn another_buffer_refuses_a_placeholder() {
    let mut world = World::new();
    let (mut maker, mut other) = (world.command_buffer(), world.command_buffer());
    let foreign = maker.spawn(Health(1));
    other.spawn(Health(2));
    other.add(foreign, Enemy);
    other.spawn(Target(foreign));
    world.play(maker);
    world.play(other);
    assert_eq!((world.entity_count(), world.query::<&Enemy>().count()), (2, 0));
    assert_eq!(world.skipped_commands().len(), 2);
    assert_mentions(&world.skipped_commands()[1], "valid only in the command buffer that made it");
}

#[test]
fn a_command_for_a_dead_entity_is_reported_with_its_system_and_the_rest_run() {
    let (mut world, census) = (World::new(), Census::default());
    let (doomed, values) = (world.spawn(()), census.clone());
    world.add_system((move |mut commands: Commands| commands.destroy(doomed)).named("reaper"));
    let late = move |mut commands: Commands| {
        commands.add(doomed, values.value());
        commands.spawn(Health(1));
    };
    world.add_system(late.named("late"));
    frame(&mut world);
    let skipped: Vec<String> = world.skipped_commands().iter().map(|it| it.to_string()).collect();
    assert_eq!(skipped, ["`add` from `late` was skipped: no such entity: 0v1"]);
    assert_eq!((census.alive(), healths::<()>(&mut world)), (0, vec![1]));
    world.set_system_enabled(Group::SIMULATION, false);
    frame(&mut world);
    assert!(world.skipped_commands().is_empty());
}

#[test]
fn an_unplayed_buffer_drops_its_values() {
    #[derive(BufferElement)]
    #[buffer(opaque, inline = 1)]
    struct Element(#[allow(dead_code)] Counted);

    let (mut world, census) = (World::new(), Census::default());
    let mut commands = world.command_buffer();
    let spilled: Buffer<Element> = (0..5).map(|_| Element(census.value())).collect();
    let entity = commands.spawn((census.value(), spilled));
    commands.append(entity, Element(census.value()));
    assert_eq!(census.alive(), 7);
    drop(commands);
    assert_eq!(census.alive(), 0);

    let values = census.clone();
    world.add_system(move |mut next: Commands<BeginInitialization>| _ = next.spawn(values.value()));
    frame(&mut world);
    assert_eq!(census.alive(), 1);
    drop(world);
    assert_eq!(census.alive(), 0);
}

#[test]
fn commands_after_one_that_panics_are_dropped_for_good() {
    let (mut world, census) = (World::new(), Census::default());
    let values = census.clone();
    world.add_system(move |mut commands: Commands, this: ThisSystem| {
        commands.spawn(Health(1));
        commands.run((), |_, ()| panic!("the second command"));
        commands.spawn((Health(3), values.value()));
        this.disable();
    });
    assert_panics("the second command", || world.update(0.0));
    frame(&mut world);
    assert_eq!((census.alive(), healths::<()>(&mut world)), (0, vec![1]));
}

#[test]
fn a_system_that_panics_leaves_no_commands() {
    let mut world = World::new();
    world.add_system(|mut commands: Commands, time: Time| {
        commands.spawn(Health(time.frame() as u32));
        assert!(time.frame() > 1, "the first frame");
    });
    assert_panics("the first frame", || world.update(0.0));
    frame(&mut world);
    assert_eq!(healths::<()>(&mut world), [2]);
}

#[test]
fn each_barrier_plays_at_its_place_in_the_frame() {
    fn once<At: Barrier>(log: &Log, name: &'static str) -> SystemConfig {
        let log = log.clone();
        let record = move |mut commands: Commands<At>, this: ThisSystem| {
            let log = log.clone();
            commands.run((), move |_, ()| {
                log.note(format!("[{name}]"));
                Ok(())
            });
            this.disable();
        };
        record.named(name)
    }

    let (mut world, log) = (World::new(), Log::default());
    world.add_system(once::<BeginInitialization>(&log, "begin-init"));
    world.add_system(once::<BeginSimulation>(&log, "begin-sim"));
    world.add_system(once::<BeginFixedStep>(&log, "begin-fixed"));
    world.add_system(once::<BeginPresentation>(&log, "begin-show"));
    world.add_system(once::<GroupEnd>(&log, "sim-end"));
    world.add_system(once::<AfterSystem>(&log, "after"));
    world.add_system(log.system("init").in_group(Group::INITIALIZATION));
    world.add_system(once::<GroupEnd>(&log, "init-end").in_group(Group::INITIALIZATION));
    world.add_system(once::<GroupEnd>(&log, "step-end").in_group(Group::FIXED_STEP));
    world.add_system(once::<EndSimulation>(&log, "end-sim").in_group(Group::FIXED_STEP));
    world.add_system(log.system("fixed").in_group(Group::FIXED_STEP));
    world.add_system(log.system("late").in_group(Group::LATE));
    world.add_system(log.system("show").in_group(Group::PRESENTATION));
    world.update(0.05).unwrap();
    assert_eq!(
        log.take(),
        "init [init-end] fixed [step-end] fixed [after] late [end-sim] [sim-end] [begin-show] show"
    );
    world.update(0.02).unwrap();
    assert_eq!(log.take(), "[begin-init] init [begin-sim] [begin-fixed] fixed late show");
}
