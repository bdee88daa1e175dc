//! The random operations. Each is made on the world and on the model.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use dotwork_ecs::*;

use super::Pair;
use super::kinds::{ARMED, Aligned, Blast, Bomb, Empty, Huge, Item, Kind, Modelled};
use super::naive::Components;
use crate::support::{Handle, Health, Shield, Team, Total};

/// Runs `$body` with `$targets` as a list or as a query, and gives the live entities among them.
macro_rules! on_targets {
    ($pair:ident, |$targets:ident| $body:expr) => {{
        let with = |kind| $pair.naive.with(kind).into_iter().map(|(entity, _)| entity).collect();
        let mut chosen: Vec<Entity> = match $pair.random.below(3) {
            0 => {
                let ($targets, chosen) = (matching::<With<Shield>>(), with(Kind::Switch));
                $body;
                chosen
            }
            1 => {
                let ($targets, chosen) = (matching::<With<Aligned>>(), with(Kind::Aligned));
                $body;
                chosen
            }
            _ => {
                let list: Vec<Entity> = (0..12).map(|_| $pair.any_handle()).collect();
                let $targets = &list;
                $body;
                list
            }
        };
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }};
}

fn components(kinds: [Kind; 2], number: u32) -> Components {
    kinds.map(|kind| (kind, (kind.reading(number), true))).into()
}

impl Pair {
    pub fn step(&mut self) {
        match self.random.below(15) {
            0 => self.change::<Shield>(),
            1 => self.change::<Empty>(),
            2 => self.change::<Aligned>(),
            3 => self.change::<Huge>(),
            4 => self.change::<Bomb>(),
            5 => self.change::<Buffer<Item>>(),
            6 => self.change::<Handle>(),
            7 => self.toggle::<Shield>(),
            8 => self.toggle::<Empty>(),
            9 => self.regroup(),
            10 => self.instantiate(),
            11 | 12 => self.destroy(),
            13 => self.explode(),
            _ => self.tidy(),
        }
    }

    /// Mostly a live one.
    fn any_handle(&mut self) -> Entity {
        let (live, issued) = (&self.naive.entities, &self.naive.issued);
        let number = self.random.u32() as usize;
        let handle = match self.random.chance(0.9) {
            true => live.keys().nth(number % live.len().max(1)),
            false => issued.get(number % issued.len().max(1)),
        };
        handle.copied().unwrap_or(Entity::NULL)
    }

    fn change<T: Modelled + Component + Clone>(&mut self) {
        let (entity, number) = (self.any_handle(), self.random.below(1000));
        match self.random.below(8) {
            0 => {
                let count = [1, 5, 70, 130][self.random.below(4) as usize];
                let room = 300_usize.saturating_sub(self.naive.entities.len());
                let bundles = (0..count.min(room)).map(|_| (Health(number), T::make(number)));
                for entity in self.world.spawn_batch(bundles) {
                    self.naive.spawn(entity, components([Kind::Plain, T::KIND], number));
                }
            }
            1 => assert_eq!(
                self.world.add(entity, (T::make(number), Health(number))).is_ok(),
                self.naive.add(entity, T::KIND, number)
                    & self.naive.add(entity, Kind::Plain, number)
            ),
            2 => assert_eq!(self.world.remove::<T>(entity), self.naive.remove(entity, T::KIND)),
            3 | 4 => {
                for entity in on_targets!(self, |all| self.world.add_all(all, T::make(number))) {
                    self.naive.add(entity, T::KIND, number);
                }
            }
            5 => {
                for entity in on_targets!(self, |all| self.world.remove_all::<T>(all)) {
                    self.naive.remove(entity, T::KIND);
                }
            }
            6 => {
                self.world.query::<&mut T>().for_each(|value| *value = T::make(number));
                for (entity, _) in self.naive.with(T::KIND) {
                    self.naive.add(entity, T::KIND, number);
                }
            }
            _ => self.play_commands::<T>(),
        }
    }

    /// Records a few commands, and plays or drops them.
    fn play_commands<T: Modelled + Component>(&mut self) {
        let (mut commands, is_played) = (self.world.command_buffer(), self.random.chance(0.8));
        let script: Vec<(u32, Entity, u32)> =
            (0..8).map(|_| (self.random.below(4), self.any_handle(), self.random.u32())).collect();
        for &(verb, entity, number) in &script {
            match verb {
                0 => commands.add(entity, T::make(number)),
                1 => commands.remove::<T>(entity),
                2 => commands.destroy(entity),
                _ => {
                    let made = commands.spawn(Health(number));
                    commands.add(made, T::make(number));
                    commands.run(made, |world, made| {
                        world.resource_or_default::<Vec<Entity>>().push(made);
                        Ok(())
                    });
                }
            }
        }
        if !is_played {
            return;
        }
        let mut skipped = self.world.skipped_commands().len();
        self.world.play(commands);
        let mut made = self.world.remove_resource::<Vec<Entity>>().into_iter().flatten();
        for (verb, entity, number) in script {
            skipped += usize::from(verb < 3 && !self.naive.entities.contains_key(&entity));
            match verb {
                0 => _ = self.naive.add(entity, T::KIND, number),
                1 => _ = self.naive.remove(entity, T::KIND),
                2 => self.naive.destroy(entity),
                _ => self
                    .naive
                    .spawn(made.next().unwrap(), components([Kind::Plain, T::KIND], number)),
            }
        }
        assert_eq!(self.world.skipped_commands().len(), skipped);
    }

    fn toggle<T: Modelled + Enableable>(&mut self) {
        let (entity, enabled) = (self.any_handle(), self.random.chance(0.5));
        for entity in on_targets!(self, |all| self.world.set_enabled_all::<T>(all, enabled)) {
            self.naive.set_enabled(entity, T::KIND, enabled);
        }
        assert_eq!(
            self.world.set_enabled::<T>(entity, !enabled).is_ok(),
            self.naive.set_enabled(entity, T::KIND, !enabled)
        );
    }

    /// Changes shared and chunk components.
    fn regroup(&mut self) {
        let (entity, team) = (self.any_handle(), self.random.below(3));
        match self.random.below(4) {
            0 => assert_eq!(
                self.world.set_shared(entity, Team::make(team)).is_ok(),
                self.naive.add(entity, Kind::Shared, team)
            ),
            1 => {
                for entity in on_targets!(self, |all| self.world.set_shared_all(all, Team(team))) {
                    self.naive.add(entity, Kind::Shared, team);
                }
            }
            2 => {
                let all = on_targets!(self, |all| self.world.add_chunk_component_all::<Total>(all));
                all.into_iter().for_each(|entity| _ = self.naive.add(entity, Kind::Chunk, 0));
            }
            _ => {
                for entity in on_targets!(self, |all| self.world.remove_all::<(Team, Total)>(all)) {
                    self.naive.remove(entity, Kind::Shared);
                    self.naive.remove(entity, Kind::Chunk);
                }
            }
        }
    }

    fn instantiate(&mut self) {
        let (original, count) = (self.any_handle(), self.random.below(6) as usize);
        let (copies, copy) =
            (self.world.instantiate_batch(original, count), self.naive.copy_of(original));
        assert_eq!(copies.as_ref().ok().map(Vec::len), copy.as_ref().map(|_| count));
        for entity in copies.into_iter().flatten() {
            self.naive.spawn(entity, copy.clone().unwrap());
        }
    }

    fn destroy(&mut self) {
        let entity = self.any_handle();
        self.world.destroy(entity);
        self.naive.destroy(entity);
        if self.random.chance(0.3) {
            for entity in on_targets!(self, |all| self.world.destroy_all(all)) {
                self.naive.destroy(entity);
            }
        }
    }

    /// Drops a value whose destructor panics. The change is made in full all the same.
    fn explode(&mut self) {
        let Some(&(entity, number)) = self.naive.with(Kind::Bomb).last() else { return };
        let (way, world) = (self.random.below(4), &mut self.world);
        // The panic would skip the add hook of `Destroyed`.
        if self.naive.entities[&entity].contains_key(&Kind::Cleanup) && way >= 2 {
            return;
        }
        ARMED.set(true);
        let outcome = catch_unwind(AssertUnwindSafe(|| match way {
            0 => _ = world.add(entity, Bomb::make(!number)),
            1 => _ = world.remove::<Bomb>(entity),
            2 => _ = world.destroy(entity),
            _ => {
                let mut commands = world.command_buffer();
                commands.destroy(entity);
                commands.spawn(Huge::make(0));
                world.play(commands);
            }
        }));
        if let Err(other) = outcome.expect_err("the bomb was dropped").downcast::<Blast>() {
            resume_unwind(other);
        }
        match way {
            0 => _ = self.naive.add(entity, Kind::Bomb, !number),
            1 => _ = self.naive.remove(entity, Kind::Bomb),
            _ => self.naive.destroy(entity),
        }
    }

    fn tidy(&mut self) {
        match self.random.below(12) {
            0 => {
                self.world.clear();
                self.naive.entities.clear();
            }
            1..6 => self.world.compact(),
            _ => self.world.trim(),
        }
    }
}
