//! `changed_rare`: a frame writes 500 random entities, and then does about 100 ns of work for each
//! one that changed.
//!
//! flecs can filter only whole tables by change, so it does the work in an observer of each write.

use crate::{Catalog, Checksum, Trial, Unit, Workload, inputs, support};

/// One entity in this many is written in a frame.
const RARITY: usize = 200;

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("changed_rare", 100_000, Unit::MicrosPerRun, expected).target(1.5);
    let mut sides = catalog.add(workload);
    sides.ours(ours::set_up);
    #[cfg(feature = "rivals")]
    sides.rival("bevy", bevy::set_up).rival("hecs", hecs::set_up).rival("flecs", flecs::set_up);
}

crate::components! {
    /// What the work gives for an entity's level.
    #[derive(Copy)]
    struct Rating(u32);
}

/// The work for one change. Each round needs the last, so none can be skipped or overlapped.
#[inline(never)]
fn rate(level: u32) -> Rating {
    Rating((0..80).fold(level, |x, _| (x ^ (x >> 15)).wrapping_mul(0x2c1b_3c6d)) >> 8)
}

/// The entities that each frame writes. They are drawn beforehand, since that is no engine's work.
struct Picker<E> {
    picks: Vec<E>,
    frames: usize,
}

impl<E: Copy> Picker<E> {
    /// After this many frames the picks repeat. By then most entities have been written.
    const PERIOD: usize = 2 * RARITY;

    fn new(entities: impl IntoIterator<Item = E>) -> Self {
        let entities: Vec<E> = entities.into_iter().collect();
        let count = entities.len().div_ceil(RARITY) * Self::PERIOD;
        let picks = inputs::generate(count, |random| entities[random.below(entities.len())]);
        Self { picks, frames: 0 }
    }

    fn frame(&mut self) -> impl Iterator<Item = E> {
        let count = self.picks.len() / Self::PERIOD;
        let first = self.frames % Self::PERIOD * count;
        self.frames += 1;
        self.picks[first..first + count].iter().copied()
    }
}

fn checksum(ratings: impl IntoIterator<Item = Rating>) -> Checksum {
    Checksum::of(ratings.into_iter().map(|rating| [rating.0 as f32]))
}

fn expected(size: usize, steps: usize) -> Checksum {
    let (mut levels, mut picker) = (Vec::from_iter(0..size as u32), Picker::new(0..size));
    (0..steps).for_each(|_| picker.frame().for_each(|index| levels[index] += 1));
    checksum(levels.into_iter().map(rate))
}

mod ours {
    use dotwork::ecs::{Component, Entity, Lookup, Query, Written};

    use super::*;

    #[derive(Component)]
    #[component(tracked)]
    struct Level(u32);

    fn rate_changed(mut changed: Query<(&Level, &mut Rating), Written<Level>>) {
        changed.for_each(|(level, rating)| *rating = rate(level.0));
    }

    pub fn set_up(size: usize) -> Trial {
        let mut world = support::world_on(1);
        let entities = world.spawn_batch((0..size as u32).map(|level| (Level(level), rate(level))));
        let mut picker: Picker<Entity> = Picker::new(entities);
        let raise = move |mut levels: Lookup<&mut Level>| {
            levels.try_get_each_mut(picker.frame(), |level| level.unwrap().0 += 1);
        };
        world.add_system(raise).add_system(rate_changed);
        support::frames(world, |world| checksum(world.query::<&Rating>().iter().copied()))
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::{Changed, Component, IntoScheduleConfigs, Query, World};

    use super::*;

    #[derive(Component)]
    struct Level(u32);

    fn rate_changed(mut changed: Query<(&Level, &mut Rating), Changed<Level>>) {
        changed.iter_mut().for_each(|(level, mut rating)| *rating = rate(level.0));
    }

    pub fn set_up(size: usize) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        let entities = world.spawn_batch((0..size as u32).map(|level| (Level(level), rate(level))));
        let mut picker = Picker::new(entities);
        let raise = move |mut levels: Query<&mut Level>| {
            picker.frame().for_each(|entity| levels.get_mut(entity).unwrap().0 += 1);
        };
        schedule.add_systems((raise, rate_changed).chain());
        support::bevy_frames(world, schedule, |world| {
            checksum(world.query::<&Rating>().iter(world).copied())
        })
    }
}

#[cfg(feature = "rivals")]
mod hecs {
    use ::hecs::{Entity, World};

    use super::*;

    struct Level(u32);

    /// The level that was last rated. `ChangeTracker` keeps such a copy too, but it cannot lend a
    /// second component while it reports, and it searches for added and removed ones besides.
    struct RatedLevel(u32);

    fn frame((world, picker): &mut (World, Picker<Entity>)) {
        let mut levels = world.view_mut::<&mut Level>();
        picker.frame().for_each(|entity| levels.get_mut(entity).unwrap().0 += 1);
        drop(levels);
        let all = world.query_mut::<(&Level, &mut RatedLevel, &mut Rating)>();
        all.into_iter().for_each(|(level, rated, rating)| {
            if level.0 != rated.0 {
                (rated.0, *rating) = (level.0, rate(level.0));
            }
        });
    }

    pub fn set_up(size: usize) -> Trial {
        let mut world = World::new();
        let bundles = (0..size as u32).map(|level| (Level(level), RatedLevel(level), rate(level)));
        let picker = Picker::new(world.spawn_batch(bundles));
        Trial::warm((world, picker), frame, |(world, _)| {
            checksum(world.query_mut::<&Rating>().into_iter().copied())
        })
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use flecs_ecs::prelude::{Component, EntityViewGet, QueryAPI, QueryBuilderImpl, SystemAPI};
    use flecs_ecs::prelude::{IdOperations, TermBuilderImpl, flecs};

    use super::*;

    #[derive(Component)]
    struct Level(u32);

    pub fn set_up(size: usize) -> Trial {
        let world = support::flecs_world(1);
        let spawn = |level: u32| world.entity().set(Level(level)).set(rate(level)).id();
        let picker = Picker::new((0..size as u32).map(spawn));
        (world.observer::<flecs::OnSet, (&Level, &mut Rating)>().term_at(1).filter())
            .each(|(level, rating)| *rating = rate(level.0));
        Trial::warm(
            (world, picker),
            |(world, picker)| {
                for entity in picker.frame().map(|id| world.entity_from_id(id)) {
                    let level = entity.get::<&Level>(|level| level.0);
                    entity.set(Level(level + 1));
                }
                assert!(world.progress_time(crate::components::DELTA_TIME));
            },
            |(world, _)| {
                let mut ratings = Vec::new();
                world.new_query::<&Rating>().each(|rating| ratings.push(*rating));
                checksum(ratings)
            },
        )
    }
}
