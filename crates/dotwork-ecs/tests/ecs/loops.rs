//! Every form of loop visits the same rows, however the enabled bits lie, with or without `#[simd]`.

use std::sync::Mutex;

use dotwork_ecs::*;

use crate::support::*;

/// Stretches of rows that are all on, all off, nearly so, or random. Gives the numbers that are on.
fn scatter(world: &mut World, seed: u64) -> Vec<u32> {
    let mut random = Random::new(seed);
    let count = [1, 63, 128, 129, 700, 9000][seed as usize % 6];
    let (mut on, mut chance) = (Vec::new(), 0.5);
    for number in 0..count {
        if random.below(200) == 0 {
            chance = [0.0, 0.01, 0.5, 0.99, 1.0][random.below(5) as usize];
        }
        let entity = world.spawn((Health(number), Armor(0), Stunned));
        if number >= count / 12 * 11 {
            world.set_shared(entity, Team(0)).unwrap();
        }
        let is_on = random.chance(chance);
        world.set_enabled::<Stunned>(entity, is_on).unwrap();
        on.extend(is_on.then_some(number));
    }
    on
}

#[simd]
fn by_marked_loop(query: Query<&Health, With<Stunned>>) -> Vec<u32> {
    let mut seen = Vec::new();
    for health in &query {
        seen.push(health.0);
    }
    seen
}

#[test]
fn all_loops_visit_the_enabled_rows_in_order() {
    for seed in 0..seeds(18) {
        let mut world = queueing_world(seed as usize % 3);
        let on = scatter(&mut world, seed);
        let mut query = world.query_filtered::<&Health, With<Stunned>>();
        let mut lists = vec![Vec::new(); 4];
        query.for_each(|health| lists[0].push(health.0));
        query.for_each_slice(|healths| lists[1].extend(healths.iter().map(|health| health.0)));
        // Stopping halfway makes the fold begin inside a run or a word.
        let mut items = query.iter();
        for taken in 1..=on.len() / 2 {
            lists[2].push(items.next().unwrap().0);
            assert!(taken % 50 != 1 || items.len() == on.len() - taken, "seed {seed}");
        }
        items.for_each(|health| lists[2].push(health.0));
        let shared = Mutex::new(Vec::new());
        query.par_for_each(|health| shared.lock().unwrap().push(health.0));
        lists[3] = shared.into_inner().unwrap();
        lists[3].sort_unstable();
        assert_eq!(query.count(), on.len());
        lists.push(world.run(by_marked_loop));
        for (form, list) in lists.iter().enumerate() {
            assert_eq!(*list, on, "seed {seed}, form {form}");
        }
    }
}

#[test]
fn a_scattered_write_marks_its_own_spans_and_no_others() {
    let forms: [fn(Query<&mut Health, With<Stunned>>); 2] = [
        |mut query| query.for_each(|health| health.0 += 0),
        |query| query.into_iter().for_each(|health| health.0 += 0),
    ];
    for write in forms {
        let mut world = World::new();
        for (row, entity) in world.spawn_batch([(Health(0), Stunned); 640]).into_iter().enumerate()
        {
            world.set_enabled::<Stunned>(entity, [3, 70, 511].contains(&row)).unwrap();
        }
        let since = world.checkpoint();
        write(world.query_filtered());
        let changed = world.query_filtered::<(), Changed<Health>>().since(since).entities();
        assert!(changed.iter().map(|entity| entity.index()).eq((0..128).chain(384..512)));
    }
}

#[test]
fn nested_loops_keep_the_rows_that_they_began_with() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..300).map(|n| (Health(n), Stunned)));
    entities.iter().step_by(2).for_each(|&it| world.set_enabled::<Stunned>(it, false).unwrap());
    world.run(|stunned: Query<Entity, With<Stunned>>, mut bits: Lookup<EnabledMut<Stunned>>| {
        let mut left = 150;
        for _ in &stunned {
            let last = stunned.iter().last().unwrap();
            bits.get_mut(last).unwrap().set(false);
            left -= 1;
            assert_eq!(stunned.iter().len(), left);
        }
        assert_eq!(left, 0);
    });
}

#[test]
fn lookups_made_together_agree_with_single_ones() {
    let mut world = World::new();
    let mut entities = spawn_healths(&mut world, 200);
    for &entity in &entities {
        match entity.index() % 7 {
            0 => _ = world.destroy(entity),
            1 => _ = world.remove::<Health>(entity),
            2 => world.add(entity, Enemy).unwrap(),
            _ => {}
        }
    }
    entities.push(Entity::NULL);
    world.run(|healths: Lookup<&Health, Without<Enemy>>| {
        for count in [0, 1, 64, 65, entities.len()] {
            let asked = entities[..count].iter().copied();
            assert!(healths.try_get_each(asked.clone()).eq(asked.map(|it| healths.try_get(it))));
        }
        assert_eq!(healths.try_get_each(entities.iter().copied()).flatten().count(), 113);
    });
}

#[derive(Component, Clone, Copy)]
struct Wave(f32, f32);

#[simd]
fn curve(x: f32) -> f32 {
    (x * x + 0.1).sqrt() * 0.3 + x / 7.0
}

#[simd]
fn ripple(mut waves: Query<&mut Wave>) {
    for wave in &mut waves {
        wave.0 = curve(wave.0) * wave.1 + 0.7;
    }
    waves.for_each(|wave| wave.1 = curve(wave.0));
}

#[test]
fn a_marked_system_gives_the_same_bits_on_either_path_and_keeps_its_name() {
    let start = || (0..1000).map(|n| Wave(n as f32 * 0.37, 1.0 / (n + 1) as f32));
    let step = |wave: Wave| curve(wave.0) * wave.1 + 0.7;
    let expected: Vec<_> = start().map(step).map(|x| [x, curve(x)].map(f32::to_bits)).collect();
    for simd in [Simd::BASELINE, Simd::detect()] {
        let mut world = World::new();
        world.set_simd(simd);
        world.spawn_batch(start());
        world.add_system(ripple);
        assert!(world.set_system_enabled("ripple", true));
        frame(&mut world);
        let waves = world.query::<&Wave>();
        assert!(waves.iter().map(|it| [it.0, it.1].map(f32::to_bits)).eq(expected.iter().copied()));
    }
}

#[test]
fn the_mark_follows_the_worlds_choice_through_any_parameter_that_knows_it() {
    use dotwork_ecs::__ecs::{KnownSimd, SimdProbe, UnknownSimd};

    #[derive(SystemParam)]
    struct Nested<'w>(#[allow(dead_code)] Time, Query<'w, &'static Health>);

    for simd in [Simd::BASELINE, Simd::detect()] {
        let mut world = World::new();
        world.set_simd(simd);
        assert_eq!(SimdProbe(&&mut world).simd_choice(), Some(simd));
        world.run(|nested: Nested, time: Time| {
            assert_eq!(SimdProbe(&nested).simd_choice(), Some(simd));
            assert_eq!(SimdProbe(&&nested.1).simd_choice(), Some(simd));
            assert_eq!((&SimdProbe(&time)).simd_choice(), None);
        });
    }
}

struct Tally(Vec<u32>);

impl Tally {
    #[simd]
    fn search<T: Component>(
        &mut self,
        (healths, _): (Query<&Health>, Query<&T>),
        mut token: String,
    ) -> Result<&mut Vec<u32>, String> {
        token.push('!');
        'outer: for round in 0..5 {
            for (step, Health(health)) in healths.iter().enumerate() {
                if step == 1 {
                    break;
                }
                self.0.push(*health);
            }
            for health in &healths {
                match (round, health.0) {
                    (_, 0) => continue,
                    (0, 2) => continue 'outer,
                    (1, 3) => break,
                    (2, 2) => break 'outer,
                    (_, 9) => return Err(token),
                    _ => self.0.push(health.0),
                }
            }
            self.0.push(100);
        }
        // A value may be moved in a loop that then ends.
        for health in &healths {
            if health.0 == 1 {
                drop(token);
                break;
            }
        }
        Ok(&mut self.0)
    }
}

#[test]
fn the_mark_keeps_the_meaning_of_break_continue_labels_and_return() {
    let mut world = World::new();
    for health in 0..5 {
        let entity = world.spawn(Health(health));
        // Each is a chunk, and so a run, of its own.
        world.set_shared(entity, Team(health)).unwrap();
    }
    let search = |queries: (Query<&Health>, Query<&Armor>)| {
        Tally(Vec::new()).search(queries, "nine".into()).cloned()
    };
    assert_eq!(world.run(search), Ok(vec![0, 1, 0, 1, 2, 100, 0, 1]));
    world.query::<&mut Health>().for_each(|health| health.0 = 9);
    assert_eq!(world.run(search), Err("nine!".into()));
}
