//! `parallel_events`: in a parallel loop, each unit works out a blow and sends it to a random other.
//! Then the blows are applied.
//!
//! The rivals collect them in a list for each thread or batch, and use no queue of events. Dotwork's
//! counterpart of that is `Lookup::defer`. It also runs with its events, which wait for every reader
//! and go into saves, and that figure is published beside the other.

use crate::components::Position;
use crate::support::{self, Summed};
use crate::{Catalog, Checksum, Role, THREADS, Trial, Unit, Workload, inputs};

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("parallel_events", 20_000, Unit::MicrosPerRun, expected);
    let mut sides = catalog.add(workload.threads(THREADS).target(1.3));
    sides.ours(ours::deferred).side("dotwork-events", Role::Informational, ours::by_events);
    #[cfg(feature = "rivals")]
    sides.rival("bevy", bevy::set_up).rival("hecs", hecs::set_up).rival("flecs", flecs::set_up);
}

crate::components! {
    /// The damage that a unit has taken. It is whole, so the order of the blows makes no difference.
    #[derive(Copy)]
    struct Wounds(u32);
}

impl Wounds {
    #[inline]
    fn take(&mut self, damage: u32) {
        self.0 = self.0.wrapping_add(damage);
    }
}

impl Summed for Wounds {
    fn record(&self) -> impl AsRef<[f32]> {
        [self.0 as f32]
    }
}

#[inline]
fn damage(attacker: &Position) -> u32 {
    attacker.0.length() as u32
}

fn units(size: usize) -> impl Iterator<Item = (Position, Wounds)> {
    inputs::movers(size).into_iter().map(|(position, _)| (position, Wounds(0)))
}

/// The number of the unit that each one strikes.
fn victims(size: usize) -> Vec<usize> {
    inputs::generate(size, |random| random.below(size))
}

fn expected(size: usize, steps: usize) -> Checksum {
    let mut wounds = vec![Wounds(0); size];
    for ((position, _), victim) in units(size).zip(victims(size)) {
        (0..steps).for_each(|_| wounds[victim].take(damage(&position)));
    }
    support::sum(&wounds)
}

mod ours {
    use dotwork::prelude::*;

    use super::*;

    #[derive(Component, Clone, Copy)]
    struct Victim(Entity);

    #[derive(Event)]
    struct Hit(Entity, u32);

    fn army(size: usize) -> World {
        let mut world = support::world_on(THREADS);
        let entities = world.spawn_batch(units(size));
        for (&entity, victim) in entities.iter().zip(victims(size)) {
            world.add(entity, Victim(entities[victim])).expect("it is alive");
        }
        world
    }

    fn strike(units: Query<(&Position, &Victim)>, hits: EventWriter<Hit>) {
        units
            .with(hits)
            .schedule_parallel(|(at, victim), hits| hits.send(Hit(victim.0, damage(at))));
    }

    fn wound(hits: EventReader<Hit>, mut units: Lookup<&mut Wounds>) {
        for &Hit(victim, damage) in hits.read() {
            if let Some(wounds) = units.try_get_mut(victim) {
                wounds.take(damage);
            }
        }
    }

    pub fn by_events(size: usize) -> Trial {
        let mut world = army(size);
        world.add_system(strike).add_system(wound);
        support::frames(world, support::sum_of::<Wounds>)
    }

    pub fn deferred(size: usize) -> Trial {
        let mut world = army(size);
        world.add_system(|units: Query<(&Position, &Victim)>, mut others: Lookup<&mut Wounds>| {
            let job = units.with(others.defer(Wounds::take));
            job.schedule_parallel(|(at, victim), blows| blows.send(victim.0, damage(at)));
        });
        support::frames(world, support::sum_of::<Wounds>)
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::{
        Component, DetectChangesMut, Entity, IntoScheduleConfigs, Query, Res, ResMut, Resource,
        World,
    };
    use bevy_ecs::utils::Parallel;

    use super::*;

    #[derive(Component)]
    struct Victim(Entity);

    #[derive(Resource, Default)]
    struct Hits(Parallel<Vec<(Entity, u32)>>);

    fn strike(units: Query<(&Position, &Victim)>, hits: Res<Hits>) {
        units.par_iter().for_each_init(
            || hits.0.borrow_local_mut(),
            |hits, (at, victim)| hits.push((victim.0, damage(at))),
        );
    }

    fn wound(mut hits: ResMut<Hits>, mut units: Query<&mut Wounds>) {
        for list in hits.0.iter_mut() {
            for (victim, damage) in list.drain(..) {
                if let Ok(mut wounds) = units.get_mut(victim) {
                    wounds.bypass_change_detection().take(damage);
                }
            }
        }
    }

    pub fn set_up(size: usize) -> Trial {
        support::start_bevy_pool();
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        let entities: Vec<Entity> = world.spawn_batch(units(size)).collect();
        for (&entity, victim) in entities.iter().zip(victims(size)) {
            world.entity_mut(entity).insert(Victim(entities[victim]));
        }
        world.init_resource::<Hits>();
        schedule.add_systems((strike, wound).chain());
        support::bevy_frames(world, schedule, support::bevy_sum::<Wounds>)
    }
}

#[cfg(feature = "rivals")]
mod hecs {
    use ::hecs::{Entity, World};
    use rayon::prelude::*;

    use super::*;

    const BATCH: usize = 4096;

    struct Victim(Entity);

    fn frame((world, lists): &mut (World, Vec<Vec<(Entity, u32)>>)) {
        let batches = world.query_mut::<(&Position, &Victim)>().into_iter_batched(BATCH as u32);
        Vec::from_iter(batches).into_par_iter().zip(&mut *lists).for_each(|(batch, hits)| {
            hits.extend(batch.map(|(at, victim)| (victim.0, damage(at))));
        });
        let mut units = world.view_mut::<&mut Wounds>();
        for list in lists {
            for (victim, damage) in list.drain(..) {
                if let Some(wounds) = units.get_mut(victim) {
                    wounds.take(damage);
                }
            }
        }
    }

    pub fn set_up(size: usize) -> Trial {
        support::start_rayon();
        let mut world = World::new();
        let entities: Vec<Entity> = world.spawn_batch(units(size)).collect();
        for (&entity, victim) in entities.iter().zip(victims(size)) {
            world.insert_one(entity, Victim(entities[victim])).unwrap();
        }
        let lists = vec![Vec::new(); size.div_ceil(BATCH)];
        Trial::warm((world, lists), frame, |(world, _)| support::hecs_sum::<Wounds>(world))
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use std::sync::{Arc, Mutex};

    use flecs_ecs::prelude::{
        Component, Entity, EntityViewGet, IdOperations, ParSystemAPI, SystemAPI,
    };

    use super::*;

    #[derive(Component)]
    struct Victim(Entity);

    pub fn set_up(size: usize) -> Trial {
        let world = support::flecs_world(THREADS);
        let spawn = |(at, wounds): (Position, Wounds)| world.entity().set(at).set(wounds).id();
        let entities: Vec<Entity> = units(size).map(spawn).collect();
        for (&entity, victim) in entities.iter().zip(victims(size)) {
            world.entity_from_id(entity).set(Victim(entities[victim]));
        }
        let shared: Arc<[Mutex<Vec<(Entity, u32)>>; THREADS]> = Arc::default();
        let lists = shared.clone();
        world.system::<(&Position, &Victim)>().par_run(move |mut tables| {
            let mut hits = lists[tables.world().stage_id() as usize].lock().unwrap();
            while tables.next() {
                let (positions, victims) = (tables.field::<Position>(0), tables.field::<Victim>(1));
                let rows = positions.as_slice().iter().zip(victims.as_slice());
                hits.extend(rows.map(|(at, victim)| (victim.0, damage(at))));
            }
        });
        world.system::<()>().run(move |mut frame| {
            while frame.next() {
                let world = frame.world();
                for list in shared.iter() {
                    for (victim, damage) in list.lock().unwrap().drain(..) {
                        world.entity_from_id(victim).try_get::<&mut Wounds>(|it| it.take(damage));
                    }
                }
            }
        });
        support::flecs_frames(world, support::flecs_sum::<Wounds>)
    }
}
