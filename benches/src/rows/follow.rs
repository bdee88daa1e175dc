//! `follow`: each entity steers towards a random other, whose position it looks up. Then all move.

use crate::components::{Position, Velocity, advance};
use crate::{Catalog, Checksum, Role, Trial, Unit, Workload, inputs, support};

pub fn define(catalog: &mut Catalog) {
    let mut sides = catalog.add(Workload::new("follow", 100_000, Unit::MicrosPerRun, expected));
    sides.ours(ours::by_lookup);
    sides.side("dotwork-each", Role::Informational, ours::by_slices);
    sides.side("dotwork-query-get", Role::Informational, ours::by_query);
    #[cfg(feature = "rivals")]
    sides.rival("bevy", bevy::set_up).rival("hecs", hecs::set_up).rival("flecs", flecs::set_up);
}

/// The number of the entity that each one follows.
fn leaders(size: usize) -> Vec<usize> {
    inputs::generate(size, |random| random.below(size))
}

/// It keeps a little to one side, so that the distances never shrink to subnormal numbers.
#[inline]
fn steer(velocity: &mut Velocity, position: &Position, leader: &Position) {
    velocity.0 = (leader.0 + 1.0 - position.0) * 0.01;
}

fn expected(size: usize, steps: usize) -> Checksum {
    let (mut positions, mut velocities): (Vec<_>, Vec<_>) =
        inputs::movers(size).into_iter().unzip();
    for _ in 0..steps {
        for (index, leader) in leaders(size).into_iter().enumerate() {
            steer(&mut velocities[index], &positions[index], &positions[leader]);
        }
        positions.iter_mut().zip(&velocities).for_each(|(at, velocity)| advance(at, velocity));
    }
    support::sum(&positions)
}

mod ours {
    use dotwork::prelude::{Component, Entity, IntoSystem, Lookup, Query};

    use super::*;

    #[derive(Component, Clone, Copy)]
    struct Leader(Entity);

    type Followers<'w> = Query<'w, (&'static mut Velocity, &'static Position, &'static Leader)>;

    fn set_up<Marker>(size: usize, follow: impl IntoSystem<Marker>) -> Trial {
        let mut world = support::world_on(1);
        let entities = world.spawn_batch(inputs::movers(size));
        for (&entity, leader) in entities.iter().zip(leaders(size)) {
            world.add(entity, Leader(entities[leader])).expect("it is alive");
        }
        world.add_system(follow);
        support::add_pair::<_, _, ()>(&mut world, advance);
        support::frames(world, support::sum_of::<Position>)
    }

    pub fn by_lookup(size: usize) -> Trial {
        set_up(size, |mut followers: Followers, positions: Lookup<&Position>| {
            followers.for_each(|(velocity, position, leader)| {
                if let Some(leader) = positions.try_get(leader.0) {
                    steer(velocity, position, leader);
                }
            });
        })
    }

    pub fn by_slices(size: usize) -> Trial {
        set_up(size, |mut followers: Followers, positions: Lookup<&Position>| {
            followers.for_each_slice(|(velocities, own, leaders)| {
                let leaders = positions.try_get_each(leaders.iter().map(|leader| leader.0));
                for ((velocity, position), leader) in velocities.iter_mut().zip(own).zip(leaders) {
                    if let Some(leader) = leader {
                        steer(velocity, position, leader);
                    }
                }
            });
        })
    }

    pub fn by_query(size: usize) -> Trial {
        set_up(size, |mut followers: Followers, positions: Query<&Position>| {
            followers.for_each(|(velocity, position, leader)| {
                if let Ok(leader) = positions.get(leader.0) {
                    steer(velocity, position, leader);
                }
            });
        })
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::{Component, Entity, IntoScheduleConfigs, Query, World};

    use super::*;

    #[derive(Component)]
    struct Leader(Entity);

    fn follow(
        mut followers: Query<(&mut Velocity, &Position, &Leader)>,
        positions: Query<&Position>,
    ) {
        for (mut velocities, own, leaders) in followers.contiguous_iter_mut().unwrap() {
            let rows = velocities.bypass_change_detection().iter_mut().zip(own).zip(leaders);
            for ((velocity, position), leader) in rows {
                if let Ok(leader) = positions.get(leader.0) {
                    steer(velocity, position, leader);
                }
            }
        }
    }

    pub fn set_up(size: usize) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        let entities: Vec<Entity> = world.spawn_batch(inputs::movers(size)).collect();
        for (&entity, leader) in entities.iter().zip(leaders(size)) {
            world.entity_mut(entity).insert(Leader(entities[leader]));
        }
        schedule.add_systems((follow, support::bevy_pair::<_, _, ()>(advance)).chain());
        support::bevy_frames(world, schedule, support::bevy_sum::<Position>)
    }
}

#[cfg(feature = "rivals")]
mod hecs {
    use ::hecs::{Entity, World};

    use super::*;

    struct Leader(Entity);

    fn follow(world: &World) {
        let positions = world.view::<&Position>();
        let mut followers = world.query::<(&mut Velocity, &Position, &Leader)>();
        followers.iter().for_each(|(velocity, position, leader)| {
            if let Some(leader) = positions.get(leader.0) {
                steer(velocity, position, leader);
            }
        });
    }

    pub fn set_up(size: usize) -> Trial {
        let mut world = World::new();
        let entities: Vec<Entity> = world.spawn_batch(inputs::movers(size)).collect();
        for (&entity, leader) in entities.iter().zip(leaders(size)) {
            world.insert_one(entity, Leader(entities[leader])).unwrap();
        }
        let frame = |world: &mut World| {
            follow(world);
            support::hecs_pair::<_, _, ()>(world, advance);
        };
        Trial::warm(world, frame, support::hecs_sum::<Position>)
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use flecs_ecs::prelude::{
        Component, Entity, EntityViewGet, IdOperations, SystemAPI, TableIter,
    };

    use super::*;

    #[derive(Component)]
    struct Leader(Entity);

    fn follow(mut tables: TableIter<true>) {
        let world = tables.world();
        while tables.next() {
            let mut velocities = tables.field_mut::<Velocity>(0);
            let (own, leaders) = (tables.field::<Position>(1), tables.field::<Leader>(2));
            let rows = velocities.as_mut_slice().iter_mut().zip(own.as_slice());
            for ((velocity, position), leader) in rows.zip(leaders.as_slice()) {
                let leader = world.entity_from_id(leader.0);
                leader.try_get::<&Position>(|leader| steer(velocity, position, leader));
            }
        }
    }

    pub fn set_up(size: usize) -> Trial {
        let world = support::flecs_world(1);
        let spawn =
            |(at, velocity): (Position, Velocity)| world.entity().set(at).set(velocity).id();
        let entities: Vec<Entity> = inputs::movers(size).into_iter().map(spawn).collect();
        for (&entity, leader) in entities.iter().zip(leaders(size)) {
            world.entity_from_id(entity).set(Leader(entities[leader]));
        }
        world.system::<(&mut Velocity, &Position, &Leader)>().run(follow);
        world.system::<(&mut Position, &Velocity)>().run(support::flecs_pair(advance));
        support::flecs_frames(world, support::flecs_sum::<Position>)
    }
}
