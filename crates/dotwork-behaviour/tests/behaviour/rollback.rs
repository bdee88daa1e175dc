//! Snapshots and checksums of game objects: that they are exact, and cost what changed.

use std::cell::Cell;

use dotwork_authoring::{FieldKind, PrefabRef, Reader, SourceValue};
use dotwork_ecs::Random;
use dotwork_scene::{Saves, Snapshot};

use crate::support::*;

#[derive(Fields)]
struct Walker {
    steps: u32,
    trail: Vec<String>,
}

const REST: Timer<Walker, u32> = Timer::new("rest", |walker, _, steps| walker.steps += steps);

impl Behaviour for Walker {
    const TIMERS: TimerList<Self> = &[&REST];

    fn update(&mut self, cx: &mut Context<Self>) {
        // The stream is shared, so the order of the calls shows in the fields.
        self.steps += cx.random().below(5);
    }

    fn on_disable(&mut self, _: &mut Context<Self>) {
        self.trail.push(self.steps.to_string());
    }
}

fn walker(world: &mut World, object: GameObject) -> Result<Handle<Walker>, BehaviourError> {
    object.add_behaviour(world, Walker { steps: 0, trail: Vec::new() })
}

fn walker_world() -> World {
    let mut world = World::new();
    Behaviours::new().add::<Walker>().add::<Silent>().install(&mut world);
    world
}

fn change_at_random(world: &mut World, random: &mut Random) {
    let all = GameObject::all(world);
    let Some(&object) = all.get(random.below(all.len() as u32 + 1) as usize) else {
        return (0..40).for_each(|_| {
            let object = GameObject::new(world, "walker");
            walker(world, object).unwrap().set_enabled(world, random.chance(0.1));
        });
    };
    let first = object.behaviour::<Walker>(world);
    match (random.below(13), first) {
        (0, _) => _ = walker(world, object),
        (1, _) => _ = object.add_behaviour(world, Silent {}),
        (2, _) => object.set_active(world, random.chance(0.7)),
        (3, _) => object.destroy_after(world, random.f32() * 0.1),
        (4, _) => all.iter().filter(|_| random.chance(0.15)).for_each(|it| it.destroy(world)),
        (5, _) => (0..20).for_each(|_| _ = GameObject::instantiate(world, object)),
        (6, Some(first)) => first.get_mut(world).unwrap().steps = random.below(100),
        (7, Some(first)) => first.set_enabled(world, random.chance(0.5)),
        (8, Some(first)) => first.destroy(world).unwrap(),
        (9, Some(first)) if object.is_active(world) => {
            let seconds = random.f32() * 0.1;
            first.call(world, |_, cx| REST.start_repeating(cx, seconds, seconds, 3)).unwrap();
        }
        _ => world.update(0.02).unwrap(),
    }
}

/// A save reads every record afresh, so a world that has loaded one has nothing cached.
#[test]
fn snapshots_and_checksums_agree_with_saves_whatever_happens_between_them() {
    for seed in 0..6 {
        let (mut world, mut random) = (walker_world(), Random::new(seed));
        let mut taken: Vec<(Snapshot, Vec<u8>, u64)> = Vec::new();
        for step in 0..120 {
            change_at_random(&mut world, &mut random);
            if random.chance(0.15) {
                let (bytes, checksum) = (world.save().unwrap(), world.checksum().unwrap());
                taken.push((Snapshot::take(&mut world).unwrap(), bytes, checksum));
            }
            let chosen = taken.get(random.below(taken.len() as u32 * 10 + 1) as usize);
            let Some((snapshot, bytes, checksum)) = chosen else { continue };
            let mut loaded = walker_world();
            loaded.load_save(bytes).unwrap();
            match random.chance(0.8) {
                true => snapshot.restore(&mut world).unwrap(),
                false => world.load_save(bytes).unwrap(),
            }
            let ends = [&mut world, &mut loaded].map(|world| {
                assert_eq!(world.checksum().unwrap(), *checksum, "seed {seed}, step {step}");
                let mut random = Random::new(step);
                (0..6).for_each(|_| change_at_random(world, &mut random));
                let values = |it: &Handle<Walker>| it.get(world).unwrap().to_value();
                (
                    world.checksum().unwrap(),
                    Vec::from_iter(Handle::find_all(world).iter().map(values)),
                )
            });
            assert!(ends[0] == ends[1], "seed {seed}, step {step}");
        }
    }
}

thread_local! {
    /// How often a [`Counted`] has been written and read.
    static COPIES: Cell<[usize; 2]> = const { Cell::new([0, 0]) };
}

/// Its impl is written by hand, so it is packed by way of its value.
struct Counted(u32);

impl AuthoringField for Counted {
    fn kind() -> FieldKind {
        u32::kind()
    }

    fn initial() -> Self {
        Self(0)
    }

    fn read(
        &mut self,
        value: &SourceValue,
        reader: &mut Reader,
    ) -> Result<(), dotwork_authoring::SourceError> {
        COPIES.set([COPIES.get()[0], COPIES.get()[1] + 1]);
        self.0.read(value, reader)
    }

    fn to_value(&self) -> SourceValue {
        COPIES.set([COPIES.get()[0] + 1, COPIES.get()[1]]);
        self.0.to_value()
    }
}

#[test]
fn idle_objects_are_neither_copied_nor_restored() {
    #[derive(Fields)]
    struct Sentry {
        turns: Counted,
    }
    const DOZE: Timer<Sentry> = Timer::new("doze", |_, _, ()| {});
    impl Behaviour for Sentry {
        const TIMERS: TimerList<Self> = &[&DOZE];

        fn awake(&mut self, cx: &mut Context<Self>) {
            DOZE.start(cx, 1000.0, ());
            cx.game_object().destroy_after(cx, 1000.0);
        }

        fn update(&mut self, _: &mut Context<Self>) {
            self.turns.0 += 1;
        }
    }

    let costs = [400, 4000].map(|count| {
        let mut world = World::new();
        let sentries = Vec::from_iter((0..count).map(|number| {
            let object = GameObject::new(&mut world, "Sentry");
            let sentry = object.add_behaviour(&mut world, Sentry { turns: Counted(0) }).unwrap();
            sentry.set_enabled(&mut world, number == 100 || number == 300);
            sentry
        }));
        world.update(TICK).unwrap();
        let before = Snapshot::take(&mut world).unwrap();
        world.update(TICK).unwrap();
        COPIES.set([0, 0]);
        let allocations = allocation_counter::measure(|| {
            world.checksum().unwrap();
            let _after = Snapshot::take(&mut world).unwrap();
            before.restore(&mut world).unwrap();
        });
        assert_eq!(sentries[300].get(&world).unwrap().turns.0, 1);
        (COPIES.get(), allocations.count_total)
    });
    // Two pages of 32, however many objects there are.
    assert_eq!([costs[0].0, costs[1].0], [[64, 64]; 2]);
    assert!(costs[1].1 < costs[0].1 + 200, "{costs:?}");
}

#[test]
fn the_checksum_sees_each_part_and_the_entries_name_it() {
    let changes: [(fn(&mut World, Handle<Walker>), &str); 6] = [
        (|world, it| it.get_mut(world).unwrap().steps += 1, "Walker"),
        (|world, it| it.get_mut(world).unwrap().trail.push("x".into()), "Walker"),
        (|world, it| _ = it.call(world, |_, cx| REST.start(cx, 1.0, 1)), "timer 1 (rest)"),
        (|world, it| _ = it.game_object().add_behaviour(world, Silent {}), "Silent"),
        (|world, it| it.game_object().destroy_after(world, 1.0), "game objects"),
        (|world, _| world.resource_mut::<Input>().press(Key::W), "Input"),
    ];
    for (change, name) in changes {
        let mut world = walker_world();
        let object = GameObject::new(&mut world, "");
        let handle = walker(&mut world, object).unwrap();
        let (checksum, before) = (world.checksum().unwrap(), world.state_entries().unwrap());
        change(&mut world, handle);
        assert_ne!(world.checksum().unwrap(), checksum, "{name}");
        let after = world.state_entries().unwrap();
        let entry = after.iter().find(|entry| &*entry.name == name).expect(name);
        assert!(!before.contains(entry), "{name}");
        assert!(name != "Walker" || entry.value.get("steps").is_some());
    }
}

#[test]
fn the_checksum_leaves_out_folders_and_the_sign_of_a_nan() {
    #[derive(Fields)]
    struct Gun {
        bullet: PrefabRef,
        heat: f32,
    }
    impl Behaviour for Gun {}

    let checksum = |file: &str, heat: u32| {
        let (mut world, bullet) = (World::new(), PrefabRef::new(file));
        let gun = Gun { bullet: bullet.clone(), heat: f32::from_bits(heat) };
        let gun = GameObject::new(&mut world, "").add_behaviour(&mut world, gun).unwrap();
        let snapshot = Snapshot::take(&mut world).unwrap();
        gun.get_mut(&mut world).unwrap().bullet = PrefabRef::default();
        snapshot.restore(&mut world).unwrap();
        assert_eq!(gun.get(&world).unwrap().bullet, bullet);
        world.checksum().unwrap()
    };
    assert_eq!(checksum("/a/shot.toml", 0x7fc0_0000), checksum("b/c/shot.toml", 0xffc0_0000));
    assert_ne!(checksum("shot.toml", 0), checksum("shell.toml", 0));
}

#[derive(Fields)]
struct First {}

#[derive(Fields)]
struct Second {}

impl Behaviour for First {
    fn update(&mut self, cx: &mut Context<Self>) {
        log(cx, "first");
    }
}

impl Behaviour for Second {
    fn update(&mut self, cx: &mut Context<Self>) {
        log(cx, "second");
    }
}

#[test]
fn a_type_that_only_an_abandoned_future_has_used_leaves_no_trace() {
    let ends = [None, Some(false), Some(true)].map(|undoes_by_save| {
        let mut world = new_world();
        let object = GameObject::new(&mut world, "");
        let (snapshot, bytes) = (Snapshot::take(&mut world).unwrap(), world.save().unwrap());
        if let Some(by_save) = undoes_by_save {
            object.add_behaviour(&mut world, Second {}).unwrap();
            frame(&mut world, TICK);
            if by_save {
                world.load_save(&bytes).unwrap()
            } else {
                snapshot.restore(&mut world).unwrap()
            }
        }
        let before = world.checksum().unwrap();
        object.add_behaviour(&mut world, First {}).unwrap();
        object.add_behaviour(&mut world, Second {}).unwrap();
        (before, frame(&mut world, TICK), world.checksum().unwrap())
    });
    assert!(ends[0].1 == "first second" && ends.iter().all(|end| *end == ends[0]), "{ends:?}");
}

#[test]
fn a_save_keeps_the_place_of_a_type_that_the_loader_has_yet_to_meet() {
    let (mut world, mut loaded) = (new_world(), new_world());
    let object = GameObject::new(&mut world, "");
    object.add_behaviour(&mut world, Second {}).unwrap().destroy(&mut world).unwrap();
    frame(&mut world, TICK);
    loaded.load_save(&world.save().unwrap()).unwrap();
    assert_eq!(loaded.checksum().unwrap(), world.checksum().unwrap());
    for world in [&mut world, &mut loaded] {
        object.add_behaviour(world, First {}).unwrap();
        object.add_behaviour(world, Second {}).unwrap();
        assert_eq!(frame(world, TICK), "second first");
    }
}

#[test]
fn a_pool_with_losses_is_the_same_whether_or_not_it_was_restored() {
    let ends = [false, true].map(|restores| {
        let mut world = World::new();
        let original = GameObject::new_prefab(&mut world, "Shot");
        let pool = ObjectPool::new(original, PoolOptions::new(3).with_batch(1));
        let pool = GameObject::new(&mut world, "").add_behaviour(&mut world, pool).unwrap();
        Vec::from_iter((0..12).map(|turn| {
            if restores {
                let snapshot = Snapshot::take(&mut world).unwrap();
                pool.lend(&mut world, Vec3::X, Quat::IDENTITY).unwrap().destroy(&mut world);
                snapshot.restore(&mut world).unwrap();
            }
            let shot = pool.lend(&mut world, Vec3::X, Quat::IDENTITY).unwrap();
            (turn % 3 == 1).then(|| shot.destroy(&mut world));
            world.update(TICK).unwrap();
            world.checksum().unwrap()
        }))
    });
    assert_eq!(ends[0], ends[1]);
}
