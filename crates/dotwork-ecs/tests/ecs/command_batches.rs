//! Runs of like commands are played as batches, with exactly the results of single commands.

use dotwork_ecs::*;

use crate::support::*;

/// No fixed-size loop moves it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Odd([u8; 7]);

/// So wide that a chunk is full at 64 rows.
#[derive(Component, Clone, Copy)]
#[component(opaque)]
struct Wide(#[allow(dead_code)] [u8; 100_000]);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
struct Score(u32);

/// Notes when it is dropped.
#[derive(Component)]
#[component(opaque)]
struct Noisy(u32, Log);

impl Drop for Noisy {
    fn drop(&mut self) {
        self.1.note(format!("drop{}", self.0));
    }
}

fn populated(seed: u64, log: &Log) -> World {
    let (mut world, mut random) = (World::new(), Random::new(seed));
    for number in 0..700 {
        let entity = world.spawn((Health(number), Odd([number as u8; 7])));
        match random.below(12) {
            0..3 => {
                world.add(entity, Shield(number)).unwrap();
                world.set_enabled::<Shield>(entity, random.chance(0.5)).unwrap();
            }
            3 | 4 => world.set_shared(entity, Team(random.below(3))).unwrap(),
            5 => world.add(entity, Handle(number)).unwrap(),
            6 => world.add(entity, Noisy(number, log.clone())).unwrap(),
            7 => world.add(entity, Score(number)).unwrap(),
            8 => world.add_chunk_component::<Total>(entity).unwrap(),
            _ => {}
        }
    }
    if seed % 2 == 1 {
        let (added, removed) = (log.clone(), log.clone());
        world.on_add::<Armor>(move |world, entity| {
            added.note(format!("+{entity}/{}", world.entity_count()));
            world.commands().add(entity, Enemy);
        });
        world.on_remove::<Shield>(move |world, entity| {
            removed.note(format!("-{entity}/{}", world.entity_count()));
        });
    }
    world
}

/// Records runs of random commands. With `apart`, a command that does nothing follows each one, so
/// that no two are played together.
fn record(world: &World, seed: u64, apart: bool) -> CommandBuffer {
    let (mut commands, mut random) = (world.command_buffer(), Random::new(seed));
    let mut entities: Vec<Entity> = world.store().entities().collect();
    for _ in 0..8 {
        let (kind, mut place) = (random.below(10), random.below(entities.len() as u32) as usize);
        for number in 0..random.below(200) {
            // Mostly neighbours, as a query gives them, with some repeats and some jumps.
            place += if random.chance(0.03) { 97 } else { usize::from(random.chance(0.95)) };
            let entity = entities[place % entities.len()];
            match kind {
                0 => commands.destroy(entity),
                1 => commands.add(entity, Armor(number)),
                2 => commands.add(entity, (Shield(number), Target(entities[entities.len() - 1]))),
                3 => commands.add(entity, Score(number)),
                4 => commands.remove::<Odd>(entity),
                5 => commands.remove::<(Shield, Handle, Noisy)>(entity),
                6 => commands.remove::<(Team, Score)>(entity),
                7 => entities.push(commands.spawn((Health(number), Odd([1; 7])))),
                8 => entities.push(commands.spawn((Armor(number), Score(number)))),
                _ => {
                    let last = entities[entities.len() - 1];
                    let target = if random.chance(0.1) { last } else { entity };
                    entities.push(commands.spawn((Health(number), Target(target))));
                }
            }
            if apart {
                commands.run((), |_, ()| Ok(()));
            }
        }
    }
    commands
}

/// All that a program could see, in the order in which it would.
fn observed(world: &mut World, since: Tick) -> Vec<String> {
    type Values<'a> = (
        (Entity, Option<&'a Health>, Option<&'a Armor>, Option<&'a Odd>, Option<&'a Target>),
        (Option<&'a Shield>, Option<Enabled<Shield>>, Option<Shared<'a, Team>>, Option<&'a Score>),
    );
    world.check_invariants().unwrap();
    let mut seen: Vec<String> =
        world.query::<Values>().iter().map(|it| format!("{it:?}")).collect();
    world.query::<Entity>().for_each_slice(|chunk| seen.push(chunk.len().to_string()));
    let lists = [
        world.query_filtered::<(), Changed<Health>>().since(since).entities(),
        world.query_filtered::<(), Changed<Armor>>().since(since).entities(),
        world.query_filtered::<(), Reordered>().since(since).entities(),
        world.query_filtered::<(), Written<Score>>().since(since).entities(),
    ];
    seen.extend(lists.iter().map(|list| format!("{list:?}")));
    seen.extend(world.skipped_commands().iter().map(ToString::to_string));
    seen
}

#[test]
fn a_run_gives_the_rows_handles_stamps_hooks_and_reports_of_single_commands() {
    for seed in 0..seeds(16) {
        let [together, apart] = [false, true].map(|apart| {
            let log = Log::default();
            let (mut world, mut seen) = (populated(seed, &log), Vec::new());
            for round in 0..3 {
                let since = world.checkpoint();
                world.play(record(&world, seed * 3 + round, apart));
                seen.extend(observed(&mut world, since));
                seen.push(log.take());
            }
            seen
        });
        assert_eq!(together.len(), apart.len(), "seed {seed}");
        together.iter().zip(&apart).for_each(|(a, b)| assert_eq!(a, b, "seed {seed}"));
    }
}

#[test]
fn a_run_fills_and_empties_chunks_as_single_commands_do() {
    let [together, apart] = [false, true].map(|apart| {
        let mut world = World::new();
        let entities = world.spawn_batch((0..150).map(|n| (Health(n), Wide([0; 100_000]))));
        let (since, mut commands) = (world.checkpoint(), world.command_buffer());
        for (index, &entity) in entities.iter().chain(&entities[20..100]).enumerate() {
            match index < entities.len() {
                true => commands.add(entity, Armor(index as u32)),
                false => commands.destroy(entity),
            }
            if apart {
                commands.run((), |_, ()| Ok(()));
            }
        }
        world.play(commands);
        assert_eq!(world.query::<&Armor>().count(), 70);
        observed(&mut world, since)
    });
    assert_eq!(together, apart);
}

#[test]
fn a_run_of_destroys_follows_linked_groups() {
    let mut world = World::new();
    let mut commands = world.command_buffer();
    for member in spawn_healths(&mut world, 10) {
        let group: LinkedGroup = [Linked(member)].into_iter().collect();
        commands.destroy(world.spawn(group));
    }
    world.play(commands);
    assert_eq!(world.entity_count(), 0);
}

#[test]
fn values_of_any_alignment_keep_it_and_are_dropped_once() {
    #[derive(Component)]
    #[component(opaque)]
    #[repr(align(64))]
    struct Line(#[allow(dead_code)] Counted);

    #[derive(Component)]
    #[component(opaque)]
    #[repr(align(512))]
    struct Page(#[allow(dead_code)] Counted);

    let (mut world, census) = (World::new(), Census::default());
    for is_played in [false, true] {
        let mut commands = world.command_buffer();
        for count in 0..8 {
            commands.spawn(Odd([count; 7]));
            (0..count).for_each(|_| _ = commands.spawn(Line(census.value())));
            (0..count).for_each(|_| _ = commands.spawn(Page(census.value())));
        }
        assert_eq!(census.alive(), 56);
        if is_played {
            world.play(commands)
        } else {
            drop(commands)
        }
        assert_eq!(census.alive(), if is_played { 56 } else { 0 });
    }
    assert!(world.query::<&Odd>().iter().map(|odd| odd.0[6]).eq(0..8));
    drop(world);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_panic_inside_a_run_drops_the_rest_of_it_and_of_a_jobs_commands() {
    let (mut world, census) = (queueing_world(2), Census::default());
    spawn_healths(&mut world, 1000);
    world.on_add::<Counted>(|world, _| assert!(world.entity_count() < 1010, "the tenth"));
    let values = census.clone();
    world.add_system(move |healths: Query<&Health>, mut commands: Commands, this: ThisSystem| {
        let values = values.clone();
        let spawn =
            move |_: &Health, commands: &mut CommandBuffer| _ = commands.spawn(values.value());
        healths.with(&mut commands).schedule_parallel(spawn);
        this.disable();
    });
    assert_panics("the tenth", || world.update(0.0));
    frame(&mut world);
    assert_eq!((census.alive(), world.entity_count()), (10, 1010));
}

#[test]
fn a_job_can_use_a_placeholder_of_its_system_in_every_frame() {
    let mut world = queueing_world(2);
    spawn_healths(&mut world, 500);
    world.add_system(|healths: Query<&Health>, mut commands: Commands| {
        let leader = commands.spawn(Enemy);
        healths.with(&mut commands).schedule_parallel(move |_, commands| {
            let follower = commands.spawn(Armor(0));
            commands.add(follower, Target(leader));
        });
    });
    (0..3).for_each(|_| frame(&mut world));
    let leaders = world.query::<&Enemy>().entities();
    let expected = leaders.iter().flat_map(|&leader| [Target(leader); 500]);
    assert!(world.query::<&Target>().iter().copied().eq(expected));
    assert_eq!(leaders.len(), 3);
}
