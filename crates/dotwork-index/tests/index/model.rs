//! Random changes, frames, saves and restores, against a model that notes each write as it is made.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use dotwork_ecs::*;
use dotwork_index::{Index, Indexed, Indexes, Key};
use dotwork_scene::{Saves, Snapshot};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
struct Heat(u32);

/// It is not tracked, so its index has only the stamps of spans to go by.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[component(enableable)]
struct Zone(u32);

#[derive(Component, Clone, Copy)]
struct Marked;

#[derive(Component, Clone, Copy)]
#[component(shared)]
struct Team(u32);

fn band(heat: &Heat) -> u32 {
    heat.0 % 7
}

/// What has happened to `Heat` since one reader last ran.
#[derive(Clone, Debug, Default, PartialEq)]
struct News {
    added: BTreeSet<Entity>,
    written: BTreeSet<Entity>,
    removed: Vec<Entity>,
}

#[derive(Clone, Default)]
struct Model {
    heat: BTreeMap<Entity, u32>,
    news: [News; 2],
}

impl Model {
    fn set(&mut self, entity: Entity, heat: u32) {
        let is_new = self.heat.insert(entity, heat).is_none();
        for news in &mut self.news {
            news.added.extend(is_new.then_some(entity));
            news.written.insert(entity);
        }
    }

    fn lose(&mut self, entity: Entity) {
        if self.heat.remove(&entity).is_some() {
            for news in &mut self.news {
                news.added.remove(&entity);
                news.written.remove(&entity);
                news.removed.push(entity);
            }
        }
    }
}

/// What the systems of the next frame are to do, and what the readers found.
#[derive(Default)]
struct Script {
    /// A parallel job cools each entity whose heat has this remainder.
    cool: u32,
    looked_up: Vec<Entity>,
    overwritten: Vec<Entity>,
    stripped: Vec<Entity>,
    destroyed: Vec<Entity>,
    found: [Option<News>; 2],
}

type Shared = Arc<Mutex<Script>>;

fn cooled(heat: u32, remainder: u32) -> u32 {
    if heat % 23 == remainder { heat / 2 } else { heat }
}

fn entries<T, K: Key>(index: &Index<T, K>) -> Vec<(K, Entity)> {
    assert_eq!(index.range(..).count(), index.len());
    index.range(..).map(|(key, entity)| (key.clone(), entity)).collect()
}

fn sorted<K: Ord>(entries: impl Iterator<Item = (K, Entity)>) -> Vec<(K, Entity)> {
    entries.collect::<BTreeSet<_>>().into_iter().collect()
}

fn install(world: &mut World, script: &Shared) {
    world.add_index_by(band).add_index::<Zone>();
    let shared = script.clone();
    world.add_system(
        (move |all: Query<Mut<Heat>, IncludeDisabled>| {
            let remainder = shared.lock().unwrap().cool;
            all.grain(128).schedule_parallel(move |mut heat| {
                let cooler = Heat(cooled(heat.0, remainder));
                Mut::set_if_different(&mut heat, cooler);
            });
        })
        .named("cool"),
    );
    let shared = script.clone();
    world.add_system(
        (move |mut heat: Lookup<&mut Heat>, mut commands: Commands<barrier::AfterSystem>| {
            let script = shared.lock().unwrap();
            for &entity in &script.looked_up {
                heat.try_get_mut(entity).into_iter().for_each(|heat| heat.0 += 1);
            }
            script.overwritten.iter().for_each(|&entity| commands.add(entity, Heat(50)));
            script.stripped.iter().for_each(|&entity| commands.remove::<Heat>(entity));
            script.destroyed.iter().for_each(|&entity| commands.destroy(entity));
        })
        .named("edit"),
    );
    for reader in 0..2 {
        let shared = script.clone();
        let read = move |added: Query<Entity, (Added<Heat>, IncludeDisabled)>,
                         written: Query<Entity, (Written<Heat>, IncludeDisabled)>,
                         removed: Removed<Heat>,
                         all: Query<(Entity, &Heat)>,
                         mut bands: Indexed<Heat, u32>| {
            let expected = sorted(all.iter().map(|(entity, heat)| (band(heat), entity)));
            assert_eq!(entries(bands.current()), expected);
            let (added, written) = (added.iter().collect(), written.iter().collect());
            let news = News { added, written, removed: removed.read().to_vec() };
            shared.lock().unwrap().found[reader] = Some(news);
        };
        world.add_system(read.named(&format!("read {reader}")));
    }
}

struct Game {
    world: World,
    model: Model,
    script: Shared,
    random: Random,
    snapshots: Vec<(Snapshot, Model)>,
    saves: Vec<(Vec<u8>, Model)>,
}

impl Game {
    fn below(&mut self, limit: usize) -> usize {
        (self.random.u64() % limit.max(1) as u64) as usize
    }

    /// Up to `most` different entities, which are often neighbours.
    fn some(&mut self, most: usize) -> Vec<Entity> {
        let all: Vec<Entity> = self.world.store().entities().collect();
        let (start, stride, count) =
            (self.below(all.len()), self.below(9) + 1, self.below(most + 1));
        all.into_iter().skip(start).step_by(stride).take(count).collect()
    }

    fn marked(&mut self) -> Vec<Entity> {
        self.world.query_filtered::<Entity, With<Marked>>().entities()
    }

    fn step(&mut self) {
        let (choice, number, some) = (self.below(28), self.below(1000) as u32, self.some(12));
        let (marked, world, model) = (self.marked(), &mut self.world, &mut self.model);
        let each = some.iter().copied();
        match choice {
            0 => {
                let bundles = (0..number / 5).map(|heat| (Heat(heat), Zone(heat % 3)));
                (world.spawn_batch(bundles).into_iter().zip(0..))
                    .for_each(|(e, h)| model.set(e, h));
            }
            1 => model.set(world.spawn(Heat(number)), number),
            2 => each
                .for_each(|e| model.set(world.add(e, Heat(number)).map(|()| e).unwrap(), number)),
            3 => each.filter(|&e| world.remove::<Heat>(e)).for_each(|e| model.lose(e)),
            4 => each.filter(|&e| world.destroy(e)).for_each(|e| model.lose(e)),
            5 | 6 => each.for_each(|e| world.add(e, Marked).unwrap()),
            7 => each.for_each(|e| world.set_shared(e, Team(number % 3)).unwrap()),
            8 if number % 2 == 0 => each.for_each(|e| world.add(e, Disabled).unwrap()),
            8 => _ = world.remove_all::<Disabled>(matching::<With<Disabled>>()),
            9 => each.for_each(|e| _ = world.set_enabled::<Zone>(e, number % 2 == 0)),
            10 => each.for_each(|e| world.add(e, Zone(number % 5)).unwrap()),
            11 => {
                let different = each.filter(|&e| world.set_if_different(e, Heat(50)) == Ok(true));
                different.for_each(|e| {
                    assert_ne!(model.heat[&e], 50);
                    model.set(e, 50);
                });
            }
            12 => {
                world.add_all(matching::<With<Marked>>(), Heat(number));
                marked.into_iter().for_each(|e| model.set(e, number));
            }
            13 => {
                world.remove_all::<(Heat, Marked)>(matching::<With<Marked>>());
                marked.into_iter().for_each(|e| model.lose(e));
            }
            14 => {
                world.destroy_all(matching::<With<Marked>>());
                marked.into_iter().for_each(|e| model.lose(e));
            }
            15 => {
                let mut query = world.query_filtered::<(Entity, &mut Heat), With<Marked>>();
                query.for_each_slice(|(entities, heats)| {
                    heats.fill(Heat(number));
                    entities.iter().for_each(|&e| model.set(e, number));
                });
            }
            16 => world.compact(),
            17 => {
                for (original, heat) in
                    each.map(|e| (e, model.heat.get(&e).copied())).collect::<Vec<_>>()
                {
                    let copy = world.instantiate(original).unwrap();
                    heat.into_iter().for_each(|heat| model.set(copy, heat));
                }
            }
            18 => {
                let mut other = World::new();
                other.move_from(world, &some).unwrap();
                each.for_each(|e| model.lose(e));
                let heats = other.query_filtered::<(Entity, &Heat), IncludeDisabled>();
                let heats: Vec<(Entity, u32)> = heats.iter().map(|(e, heat)| (e, heat.0)).collect();
                let moved = world.move_all_from(&mut other).unwrap();
                heats.into_iter().for_each(|(e, heat)| model.set(moved.get(e), heat));
            }
            19 => self.snapshots.push((Snapshot::take(world).unwrap(), model.clone())),
            20 => self.saves.push((world.save().unwrap(), model.clone())),
            21 if !self.snapshots.is_empty() => {
                let (snapshot, model) = &self.snapshots[number as usize % self.snapshots.len()];
                snapshot.restore(&mut self.world).unwrap();
                self.model = model.clone();
            }
            22 if !self.saves.is_empty() => self.load(number as usize),
            23 => self.check_indexes(),
            _ => self.frame(),
        }
    }

    fn load(&mut self, number: usize) {
        let (save, model) = self.saves[number / 3 % self.saves.len()].clone();
        self.model = model;
        if number.is_multiple_of(3) {
            return self.world.load_save(&save).unwrap();
        }
        self.snapshots.clear();
        self.world = World::with_scheduler(self.world.scheduler().clone());
        if number % 3 == 1 {
            install(&mut self.world, &self.script);
            return self.world.load_save(&save).unwrap();
        }
        // The program has not named `Heat` yet, so it moves and is saved again while still encoded.
        self.world.load_save(&save).unwrap();
        for entity in self.some(12) {
            self.world.destroy(entity);
            self.model.lose(entity);
        }
        let again = self.world.save().unwrap();
        self.world.load_save(&again).unwrap();
        install(&mut self.world, &self.script);
    }

    fn frame(&mut self) {
        let script = Script {
            cool: self.below(23) as u32,
            looked_up: self.some(6),
            overwritten: self.some(6),
            stripped: self.some(6),
            destroyed: self.some(6),
            found: Default::default(),
        };
        let model = &mut self.model;
        for (entity, heat) in model.heat.clone() {
            if cooled(heat, script.cool) != heat {
                model.set(entity, heat / 2);
            }
        }
        for entity in &script.looked_up {
            model.heat.get(entity).copied().into_iter().for_each(|it| model.set(*entity, it + 1));
        }
        script.overwritten.iter().for_each(|&entity| model.set(entity, 50));
        script.stripped.iter().chain(&script.destroyed).for_each(|&entity| model.lose(entity));
        *self.script.lock().unwrap() = script;

        // The second reader runs seldom, so it has several frames to catch up on.
        let runs = [true, self.below(4) == 0];
        self.world.set_system_enabled("read 1", runs[1]);
        self.world.update(0.1).unwrap();
        let found = std::mem::take(&mut self.script.lock().unwrap().found);
        for ((mut found, runs), news) in found.into_iter().zip(runs).zip(&mut self.model.news) {
            // The model does not know in which order a bulk change takes its entities.
            found.iter_mut().chain([&mut *news]).for_each(|news| news.removed.sort());
            assert_eq!(found, runs.then(|| std::mem::take(news)));
        }
        let heats = self.world.query_filtered::<(Entity, &Heat), IncludeDisabled>();
        let heats: BTreeMap<Entity, u32> = heats.iter().map(|(e, heat)| (e, heat.0)).collect();
        assert_eq!(heats, self.model.heat);
        self.world.check_invariants().unwrap();
    }

    fn check_indexes(&mut self) {
        let world = &mut self.world;
        let bands = sorted(world.query::<(Entity, &Heat)>().iter().map(|(e, it)| (band(it), e)));
        assert_eq!(entries(world.index_by::<Heat, u32>()), bands);
        let zones = sorted(world.query::<(Entity, &Zone)>().iter().map(|(e, it)| (*it, e)));
        assert_eq!(entries(world.index::<Zone>()), zones);
    }
}

#[test]
fn readers_and_indexes_agree_with_the_model() {
    let seeds = std::env::var("DOTWORK_SEEDS").map_or(8, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut game = Game {
            world: World::with_scheduler(Scheduler::with_workers(seed as usize % 3)),
            model: Model::default(),
            script: Shared::default(),
            random: Random::new(seed),
            snapshots: Vec::new(),
            saves: Vec::new(),
        };
        install(&mut game.world, &game.script);
        for step in 0..400 {
            game.step();
            if step % 5 == 0 {
                game.check_indexes();
            }
        }
    }
}
