//! What a checksum notices, what it must not, and what the diff then says.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dotwork_ecs::barrier::BeginSimulation;
use dotwork_ecs::{
    Commands, Component, Data, Entity, Event, EventReader, Group, IntoSystem, Random, Removed,
    Scheduler, World,
};
use dotwork_scene::{DwsFile, Saves, Scenes, SideTable, Snapshot, diff_files, diff_states};
use dotwork_storage::{DataError, Decoder, Encoder, Shape};

use crate::game::{Scored, Tally, fresh, played, run};
use crate::support::*;

#[derive(Component, Clone, Copy)]
struct Charge(i16);

fn checksum(world: &World) -> u64 {
    world.checksum().unwrap()
}

#[track_caller]
fn assert_agree(left: &World, right: &World) {
    assert_eq!(diff_states(left, right).unwrap().map(|it| it.to_string()), None);
    assert_eq!(checksum(left), checksum(right));
}

/// A late joiner, which has no digests from earlier frames.
fn joiner(of: &World) -> World {
    let mut world = fresh();
    world.load_save(&of.save().unwrap()).unwrap();
    world
}

fn first(world: &World) -> Entity {
    world.store().entities().min().unwrap()
}

#[test]
fn every_kind_of_state_changes_the_checksum_and_is_named() {
    let faults: [(fn(&mut World), &str); 11] = [
        (|it| it.get_mut::<Score>(first(it)).unwrap().0 += 1, "`Score`, field `0`"),
        (|it| it.resource_mut::<Tally>().scored += 1, "`resources/Tally`, field `scored`"),
        (|it| _ = it.remove_resource::<Tally>(), "`resources/Tally`: {"),
        (|it| it.run(|random: &mut Random| _ = random.u32()), "`random`, field `draws`: 0 in"),
        (|it| it.set_time_scale(2.0), "`time`, field `scale`"),
        (|it| it.send(Scored(1)), "`events/Scored`"),
        (|it| _ = it.set_system_enabled("count_changes", false), "`systems/count_changes`"),
        (|it| _ = it.set_system_enabled("greet", true), "`systems/greet`"),
        (|it| _ = it.spawn(()), "absent in the first, present in the second"),
        (|it| it.add(first(it), Charge(1)).unwrap(), "`Charge`: absent in the first"),
        (
            |it| {
                let passing = it.spawn(());
                it.destroy(passing);
            },
            "`free list`",
        ),
    ];
    for (plant, words) in faults {
        let (sound, mut faulty) = (played(150, 4), played(150, 4));
        assert_agree(&sound, &faulty);
        plant(&mut faulty);
        assert_ne!(checksum(&sound), checksum(&faulty), "{words}");
        let found = diff_states(&sound, &faulty).unwrap().unwrap().to_string();
        assert!(found.contains(words), "{found}");

        let saves = [&sound, &faulty].map(|world| world.save().unwrap());
        let [left, right] = saves.each_ref().map(|save| DwsFile::from_bytes(save).unwrap());
        assert_eq!(diff_files(&left, &right, &World::new()).unwrap().unwrap().to_string(), found);
    }
}

#[test]
fn order_and_enable_bits_and_shared_values_count() {
    let world = |edit: fn(&mut World, Entity)| {
        let mut world = World::new();
        let all = world.spawn_batch((0..3).map(|_| (Score(0), Alert)));
        all.iter().for_each(|&entity| world.set_shared(entity, Team("red".into())).unwrap());
        checksum(&world);
        edit(&mut world, all[0]);
        checksum(&world)
    };
    let mut all = [
        world(|_, _| {}),
        world(|it, entity| it.set_enabled::<Alert>(entity, false).unwrap()),
        world(|it, entity| it.set_shared(entity, Team("blue".into())).unwrap()),
        world(|it, entity| {
            it.add(entity, Charge(0)).unwrap();
            it.remove::<Charge>(entity);
        }),
    ];
    all.sort_unstable();
    assert!(all.windows(2).all(|pair| pair[0] != pair[1]), "{all:x?}");
}

#[test]
fn waiting_commands_and_unread_removals_count() {
    let waiting = |score: u32| {
        let mut world = World::new();
        world.add_system(
            (move |mut commands: Commands<BeginSimulation>| _ = commands.spawn(Score(score)))
                .named("breed"),
        );
        run(&mut world, 1);
        world
    };
    let found = diff_states(&waiting(1), &waiting(2)).unwrap().unwrap();
    assert_eq!((found.component.as_deref(), &*found.field), (Some("commands/breed"), "0.Score.0"));
    assert_ne!(checksum(&waiting(1)), checksum(&waiting(2)));

    let [read, unread] = [true, false].map(|is_early| {
        let mut world = World::new();
        world.add_system((|removed: Removed<Score>| _ = removed.read()).named("mourn"));
        let entity = world.spawn(Score(1));
        run(&mut world, usize::from(!is_early));
        world.destroy(entity);
        run(&mut world, usize::from(is_early));
        world
    });
    let found = diff_states(&read, &unread).unwrap().unwrap();
    assert_eq!(found.component.as_deref(), Some("removals/Score/mourn"));
    assert_ne!(checksum(&read), checksum(&unread));
}

#[derive(Event)]
struct Rumour(u32);

#[test]
fn an_abandoned_future_leaves_no_trace() {
    let (mut straight, mut rolled) = (played(150, 2), played(150, 2));
    rolled.set_scheduler(Scheduler::with_workers(2));
    for _ in 0..6 {
        let snapshot = Snapshot::take(&mut rolled).unwrap();
        // New types, archetypes, shared values, event types, systems and persisted parts.
        let strangers = rolled.spawn_batch((0..200).map(|n| (Charge(n), look(1.0))));
        rolled.set_shared(strangers[0], Team("strangers".into())).unwrap();
        rolled.send(Rumour(1));
        rolled.provide_scene("level", bake(&populated()));
        rolled.load_scene_now("level").unwrap();
        run(&mut rolled, 3);
        assert_ne!(checksum(&rolled), checksum(&straight));
        snapshot.restore(&mut rolled).unwrap();
        assert_agree(&rolled, &straight);

        [&mut straight, &mut rolled].into_iter().for_each(|world| run(world, 2));
        assert_agree(&rolled, &straight);
    }
}

#[test]
fn a_late_joiner_agrees_in_every_frame_even_about_types_that_it_has_not_met() {
    let mut host = played(150, 3);
    host.spawn((Charge(3), look(2.0)));
    host.send(Rumour(7));
    let mut late = joiner(&host);
    let mut stranger = World::new();
    stranger.load_save(&host.save().unwrap()).unwrap();
    assert_agree(&host, &stranger);
    for _ in 0..4 {
        assert_agree(&host, &late);
        [&mut host, &mut late].into_iter().for_each(|world| run(world, 1));
    }
    // The rumour has grown old on both.
    assert_eq!(late.read_events::<Rumour>("host").map(|it| it.0).sum::<u32>(), 0);
    late.register::<Charge>();
    assert_agree(&host, &late);
}

#[test]
fn events_wait_on_a_late_joiner_for_a_system_that_seldom_reads_them_by_name() {
    fn gossip(world: &mut World) {
        match world.time().frame() {
            3 => world.send(Rumour(5)),
            1 | 7 => {
                let heard: u32 = world.read_events::<Rumour>("gossips").map(|it| it.0).sum();
                world.resource_mut::<Tally>().greetings += heard;
            }
            _ => {}
        }
    }
    let mut host = played(5, 0);
    run(host.add_system(gossip), 2);
    let mut late = joiner(&host);
    run(late.add_system(gossip), 5);
    run(&mut host, 5);
    assert_eq!(late.resource::<Tally>().greetings, 6);
    assert_agree(&host, &late);
}

#[test]
fn the_kept_digests_always_equal_fresh_ones() {
    let (mut world, mut random) = (played(300, 1), Random::new(5));
    let (mut snapshots, mut saves) = (Vec::new(), Vec::new());
    for _ in 0..80 {
        let all: Vec<Entity> = world.store().entities().collect();
        let entity = all[random.below(all.len() as u32) as usize];
        match random.below(14) {
            0 => _ = world.get_mut::<Score>(entity).map(|score| score.0 += 1),
            1 => _ = world.destroy(entity),
            2 => _ = world.spawn_batch((0..random.below(140)).map(Score)),
            3 => _ = world.add(entity, (Alert, Charge(1))),
            4 => _ = world.set_enabled::<Alert>(entity, random.chance(0.5)),
            5 => world.compact(),
            6 => snapshots.push(Snapshot::take(&mut world).unwrap()),
            7 if !snapshots.is_empty() => {
                let pick = random.below(snapshots.len() as u32) as usize;
                snapshots[pick].restore(&mut world).unwrap();
            }
            8 => saves.push(world.save().unwrap()),
            9 if !saves.is_empty() => world.load_save(&saves.swap_remove(0)).unwrap(),
            10 => _ = world.add_chunk_component::<Heat>(entity),
            11 => _ = world.get_mut::<Heat>(entity).map(|heat| heat.0 += 1),
            _ => run(&mut world, 1),
        }
        if random.chance(0.6) {
            assert_eq!(checksum(&world), checksum(&joiner(&world)));
        }
    }
}

#[test]
fn what_belongs_to_one_peer_does_not_count() {
    fn show(_: EventReader<Scored>, random: &mut Random, mut commands: Commands) {
        // It never reads its events, and its commands use up the ids of buffers.
        commands.destroy(Entity::from_bits(u64::from(random.u32()) % 2));
    }
    let (mut server, mut client) = (played(20, 0), played(20, 0));
    client.add_system(show.in_group(Group::PRESENTATION));
    client.register::<Mood>();
    client.persist("dotwork:local/selection", |_| Ok(Some(7_u8)), |_, _| {});
    _ = client.read_events::<Scored>("a host that never asks again");
    let own = first(&client);
    SideTable::of(&mut client).insert(own, "mine");
    for _ in 0..5 {
        [&mut server, &mut client].into_iter().for_each(|world| run(world, 1));
        assert_agree(&server, &client);
    }
    assert_agree(&server, &joiner(&client));
}

#[derive(Component, Clone, Default)]
struct Smoothed(f32);

#[derive(Component, Clone)]
#[component(opaque)]
struct Voice(#[expect(dead_code)] u8);

#[test]
fn of_excluded_and_opaque_types_only_the_presence_counts() {
    let world = |value: u8| {
        let mut world = World::new();
        world.spawn((Smoothed(value.into()), Voice(value), Cache(value)));
        checksum(&world);
        Snapshot::exclude::<Smoothed>(&mut world);
        world
    };
    assert_agree(&world(1), &world(2));
    let mut mute = world(1);
    mute.remove::<Voice>(first(&mute));
    assert_ne!(checksum(&mute), checksum(&world(1)));
    let found = diff_states(&world(1), &mute).unwrap().unwrap();
    assert_eq!(found.component.as_deref(), Some("Voice"));
}

#[derive(Component, Clone)]
struct Readings(String, Vec<f32>, Option<f64>);

#[test]
fn the_sign_of_a_generated_nan_does_not_count() {
    let of = |sign: u32| {
        let mut world = World::new();
        let narrow = f32::from_bits(sign << 31 | 0x7fc0_0000);
        let wide = f64::from_bits(u64::from(sign) << 63 | 0x7ff8 << 48);
        world.spawn(Readings("odd".into(), vec![1.0, narrow], Some(wide)));
        let floats = checksum(&world);
        world.spawn(Score(narrow.to_bits()));
        [floats, checksum(&world)]
    };
    assert_eq!(of(0)[0], of(1)[0]);
    assert_ne!(of(0)[1], of(1)[1], "an integer with the same bits is no NaN");
}

#[test]
fn where_a_peer_keeps_its_scenes_does_not_count() {
    let [mut here, there] = ["level.dws", "elsewhere/level.dws"].map(|name| {
        let mut world = World::new();
        world.provide_scene(name, bake(&populated()));
        world.load_scene(name).unwrap();
        run(&mut world, 2);
        world
    });
    assert_agree(&here, &there);
    let loading = checksum(&here);
    here.unload_section(here.scenes()[0], 0).unwrap();
    assert_ne!(checksum(&here), loading);
}

static ENCODED: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy)]
struct Counted(u32);

impl Data for Counted {
    fn shape() -> Shape {
        Shape::U32
    }

    fn encode(&self, output: &mut Encoder) {
        ENCODED.fetch_add(1, Relaxed);
        output.write(&self.0);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        input.read().map(Self)
    }
}

#[derive(Component, Clone, Copy)]
struct Weight(Counted);

#[test]
fn it_reads_only_the_spans_that_changed_or_were_restored() {
    let mut world = World::new();
    let all = world.spawn_batch((0..5000).map(|n| Weight(Counted(n))));
    let values_read = |world: &World| {
        ENCODED.store(0, Relaxed);
        checksum(world);
        ENCODED.load(Relaxed)
    };
    assert_eq!([values_read(&world), values_read(&world)], [5000, 0]);
    let snapshot = Snapshot::take(&mut world).unwrap();
    world.get_mut::<Weight>(all[300]).unwrap().0.0 = 0;
    assert_eq!(values_read(&world), 128);
    snapshot.restore(&mut world).unwrap();
    assert_eq!([values_read(&world), values_read(&world)], [128, 0]);
}
