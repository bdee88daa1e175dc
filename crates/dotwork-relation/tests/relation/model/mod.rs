//! Links, indexes, exact changes and observers together, against a naive model, under random
//! structural changes, commands, frames, saves and restores. `DOTWORK_SEEDS` sets how many runs.

mod kinds;
mod naive;
mod systems;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use dotwork::index::Indexes;
use dotwork::scene::Snapshot;
use kinds::{Calls, Hunts, RELATIONS};
use naive::{Link, Model};
use systems::{CLASSES, Findings, Heat, HunterCount, Orders, band, entries};

use crate::support::*;

#[derive(Component, Clone, Copy)]
struct Marked;

struct Run {
    world: World,
    model: Model,
    random: Random,
    /// Entities that have been alive at some time.
    handles: Vec<Entity>,
    snapshots: Vec<(Snapshot, Model)>,
    saves: Vec<(Vec<u8>, Model)>,
}

impl Run {
    fn below(&mut self, limit: usize) -> usize {
        self.random.below(limit as u32) as usize
    }

    /// Mostly a live entity, and now and then any that there has been.
    fn entity(&mut self) -> Entity {
        if self.model.entities.is_empty() || self.below(12) == 0 {
            let place = self.below(self.handles.len());
            return self.handles[place];
        }
        // Favouring a few makes chains, cycles and rivals likely.
        let among = if self.below(2) == 0 { 8 } else { usize::MAX };
        let place = self.below(self.model.entities.len().min(among));
        *self.model.entities.keys().nth(place).unwrap()
    }

    fn any_link(&mut self) -> (Calls, Link) {
        let calls = RELATIONS[self.below(RELATIONS.len())];
        (calls, Link { kind: calls.kind, source: self.entity(), target: self.entity() })
    }

    fn old_link(&mut self) -> (Calls, Link) {
        if self.model.links.is_empty() {
            return self.any_link();
        }
        let place = self.below(self.model.links.len());
        let link = self.model.links[place];
        (*RELATIONS.iter().find(|calls| calls.kind == link.kind).unwrap(), link)
    }

    fn spawn(&mut self, count: u32) {
        for (entity, heat) in self.world.spawn_batch((0..count).map(Heat)).into_iter().zip(0..) {
            self.model.set_heat(entity, Some(heat));
            self.handles.push(entity);
        }
    }

    fn step(&mut self) {
        let ((calls, link), entity) = (self.any_link(), self.entity());
        let Link { kind, source, target } = link;
        let (choice, number) = (self.below(40), self.below(1000));
        let (world, model) = (&mut self.world, &mut self.model);
        match choice {
            0..12 => assert_eq!((calls.link)(world, source, target), model.link(link), "{link:?}"),
            12 | 13 => {
                let (calls, link) = self.old_link();
                let was_linked = (calls.unlink)(&mut self.world, link.source, link.target);
                assert_eq!(was_linked, self.model.unlink(|old| old == link));
            }
            14 => {
                let had_links = model.unlink(|old| (old.kind, old.source) == (kind, source));
                assert_eq!((calls.unlink_all)(world, source), had_links);
            }
            15 | 16 => assert_eq!(usize::from(world.destroy(entity)), model.destroy(&[entity])),
            17 => self.destroy_several(&[entity, source, target], number.is_multiple_of(2)),
            18 => self.spawn(if number % 16 == 0 { 150 } else { 6 }),
            19 if world.add(entity, Heat(number as u32)).is_ok() => {
                model.set_heat(entity, Some(number as u32));
            }
            20 if world.remove::<Heat>(entity) => model.set_heat(entity, None),
            21 => _ = world.add_all(&[entity, source, target], Marked),
            22 => {
                let mut marked = world.query_filtered::<Entity, With<Marked>>().entities();
                // Within one change, links that are replaced are listed before those that are new.
                marked.sort_by_key(|&entity| !world.has::<Hunts>(entity));
                world.add_all(matching::<With<Marked>>(), Hunts(target));
                let kind = RELATIONS[0].kind;
                marked.into_iter().for_each(|source| model.add(Link { kind, source, target }));
            }
            23 => _ = world.remove_all::<Marked>(matching::<()>()),
            24 => self.copy(entity),
            25..29 => self.play_commands(),
            29 => self.snapshots.push((Snapshot::take(world).unwrap(), model.clone())),
            30 => self.saves.push((world.save().unwrap(), model.clone())),
            31 if !self.snapshots.is_empty() => {
                let (snapshot, earlier) = &self.snapshots[number % self.snapshots.len()];
                snapshot.restore(world).unwrap();
                *model = earlier.clone();
            }
            32 if !self.saves.is_empty() => self.load(number),
            33 => world.compact(),
            34..38 => self.frame(target),
            _ => {}
        }
    }

    /// A move to another world is the same to those who stay as a destruction that cannot be refused.
    fn destroy_several(&mut self, entities: &[Entity], by_moving: bool) {
        if !by_moving {
            return assert_eq!(self.world.destroy_all(entities), self.model.destroy(entities));
        }
        let mut other = World::new();
        other.move_from(&mut self.world, entities).unwrap();
        assert_consistent(&other);
        self.model.force_destroy(entities);
    }

    fn copy(&mut self, original: Entity) {
        let Ok(copy) = self.world.instantiate(original) else { return };
        self.handles.push(copy);
        self.model.set_heat(copy, self.model.entities[&original]);
        let links = self.model.links.iter().copied().filter(|link| link.source == original);
        for link in links.collect::<Vec<Link>>() {
            let target = if link.target == original { copy } else { link.target };
            self.model.add(Link { source: copy, target, ..link });
        }
    }

    fn play_commands(&mut self) {
        let mut commands = self.world.command_buffer();
        for _ in 0..self.below(12) {
            let (calls, link) = self.any_link();
            match (self.below(8), calls.record_add) {
                (0, _) => {
                    commands.destroy(link.target);
                    self.model.destroy(&[link.target]);
                }
                (1, _) => {
                    let (calls, link) = self.old_link();
                    (calls.record_unlink)(&mut commands, link.source, link.target);
                    self.model.unlink(|old| old == link);
                }
                (2..6, Some(record_add)) => {
                    record_add(&mut commands, link.source, link.target);
                    self.model.add(link);
                }
                _ => {
                    (calls.record_link)(&mut commands, link.source, link.target);
                    self.model.link(link);
                }
            }
        }
        self.world.play(commands);
    }

    fn load(&mut self, number: usize) {
        let (save, model) = self.saves[number / 2 % self.saves.len()].clone();
        if number.is_multiple_of(2) {
            self.snapshots.clear();
            self.world = World::with_scheduler(self.world.scheduler().clone());
            systems::install(&mut self.world, number % RELATIONS.len());
        }
        self.world.load_save(&save).unwrap();
        self.model = model;
    }

    fn frame(&mut self, prey: Entity) {
        let class = self.random.below(CLASSES);
        let rows = self.world.query::<(Entity, &Heat)>();
        let rows: Vec<(Entity, u32)> = rows.iter().map(|(entity, heat)| (entity, heat.0)).collect();
        for (source, heat) in rows.into_iter().filter(|(_, heat)| heat % CLASSES == class) {
            self.model.set_heat(source, Some(heat + 1));
            self.model.add(Link { kind: RELATIONS[0].kind, source, target: prey });
        }
        self.world.insert_resource(Orders { class, prey });
        self.world.update(0.1).unwrap();
        let expected = [&mut self.model.heat_news, &mut self.model.link_news].map(mem::take);
        assert_eq!(self.world.resource_mut::<Findings>().0.take(), Some(expected));
    }

    fn check(&mut self) {
        let (world, model) = (&mut self.world, &self.model);
        let heat_of = |entity| (entity, world.get::<Heat>(entity).ok().map(|heat| heat.0));
        assert_eq!(
            world.store().entities().map(heat_of).collect::<BTreeMap<_, _>>(),
            model.entities
        );
        for calls in RELATIONS {
            let (mut from, mut to) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
            for link in model.links.iter().filter(|link| link.kind == calls.kind) {
                from.entry(link.source).or_default().push(link.target);
                to.entry(link.target).or_default().push(link.source);
            }
            for &entity in model.entities.keys() {
                let expected =
                    [&mut from, &mut to].map(|it| it.remove(&entity).unwrap_or_default());
                let found = [(calls.targets)(world, entity), (calls.sources)(world, entity)];
                assert_eq!(found, expected, "`{}` of {entity}", calls.kind.name);
            }
        }
        let hunts = model.links.iter().filter(|link| link.kind == RELATIONS[0].kind);
        let hunts: BTreeSet<(Entity, Entity)> = hunts.map(|it| (it.target, it.source)).collect();
        assert_eq!(world.resource::<HunterCount>().0 as usize, hunts.len());
        assert_eq!(entries(world.index_by::<Hunts, Entity>()), hunts);
        let bands = model.entities.iter().filter_map(|(&it, &heat)| Some((band(&Heat(heat?)), it)));
        assert_eq!(entries(world.index_by::<Heat, u32>()), bands.collect());
    }
}

#[test]
fn links_indexes_and_exact_changes_agree_with_the_model() {
    let seeds = std::env::var("DOTWORK_SEEDS").map_or(8, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut world = World::with_scheduler(Scheduler::with_workers(seed as usize % 3));
        systems::install(&mut world, 0);
        let (model, handles, snapshots, saves) = Default::default();
        let mut run = Run { world, model, random: Random::new(seed), handles, snapshots, saves };
        run.spawn(20);
        for step in 0..500 {
            run.step();
            // The indexes must also catch up on several steps at once.
            if run.below(3) == 0 {
                run.check();
            }
            if step % 50 == 0 {
                assert_consistent(&run.world);
            }
        }
    }
}
