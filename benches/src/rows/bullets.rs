//! `bullets`: every bullet moves and ages, and commands destroy the tenth that expire and spawn as
//! many new ones.
//!
//! hecs can also keep a list of the expired and change the world itself after the loop. That is not
//! a command buffer, so it is shown and not counted.

use std::sync::Arc;

use crate::components::{Position, Velocity, advance};
use crate::support::{self, Summed};
use crate::{Catalog, Checksum, Trial, Unit, Workload, inputs};

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("bullets", 50_000, Unit::MicrosPerRun, expected).target(2.0);
    let mut sides = catalog.add(workload);
    sides.ours(ours::set_up);
    #[cfg(feature = "rivals")]
    sides
        .rival("bevy", bevy::set_up)
        .rival("hecs", hecs::by_commands)
        .rival("flecs", flecs::set_up)
        .side("hecs-direct", crate::Role::Informational, hecs::direct);
}

/// How many frames a bullet lasts.
const LIFETIME: u32 = 10;

crate::components! {
    /// How many frames a bullet has left.
    #[derive(Copy)]
    struct Life(u32);
}

impl Life {
    /// Counts one frame, and says whether it was the last.
    #[inline]
    fn expires(&mut self) -> bool {
        self.0 -= 1;
        self.0 == 0
    }
}

impl Summed for Life {
    fn record(&self) -> impl AsRef<[f32]> {
        [self.0 as f32]
    }
}

type Bullet = (Position, Velocity, Life);

/// The bullets that are in flight at first, with their ages in a random order.
fn in_flight(size: usize) -> Vec<Bullet> {
    let lives = inputs::shuffled((1..=LIFETIME).cycle().take(size).collect());
    let bullets = inputs::movers(size).into_iter().zip(lives);
    bullets.map(|((position, velocity), life)| (position, velocity, Life(life))).collect()
}

/// The bullets that each frame fires.
fn volley(size: usize) -> Arc<[Bullet]> {
    let movers = inputs::movers(size / LIFETIME as usize).into_iter();
    movers.map(|(position, velocity)| (position, velocity, Life(LIFETIME))).collect()
}

fn expected(size: usize, steps: usize) -> Checksum {
    let (mut bullets, volley) = (in_flight(size), volley(size));
    for _ in 0..steps {
        bullets.iter_mut().for_each(|(position, velocity, _)| advance(position, velocity));
        bullets.retain_mut(|(_, _, life)| !life.expires());
        bullets.extend_from_slice(&volley);
    }
    support::sum(bullets.iter().map(|bullet| &bullet.0))
        + support::sum(bullets.iter().map(|bullet| &bullet.2))
}

mod ours {
    use dotwork::prelude::{Commands, Entity, Query};

    use super::*;

    fn age(mut bullets: Query<(Entity, &mut Life)>, mut commands: Commands) {
        bullets.for_each(|(bullet, life)| {
            if life.expires() {
                commands.destroy(bullet);
            }
        });
    }

    pub fn set_up(size: usize) -> Trial {
        let (mut world, volley) = (support::world_on(1), volley(size));
        world.spawn_batch(in_flight(size));
        support::add_pair::<_, _, ()>(&mut world, advance);
        world.add_system(age).add_system(move |mut commands: Commands| {
            for &bullet in &*volley {
                commands.spawn(bullet);
            }
        });
        support::frames(world, |world| {
            support::sum_of::<Position>(world) + support::sum_of::<Life>(world)
        })
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::{Commands, Entity, IntoScheduleConfigs, Query, World};

    use super::*;

    fn age(mut bullets: Query<(Entity, &mut Life)>, mut commands: Commands) {
        for (bullets, mut lives) in bullets.contiguous_iter_mut().unwrap() {
            for (&bullet, life) in bullets.iter().zip(lives.bypass_change_detection()) {
                if life.expires() {
                    commands.entity(bullet).despawn();
                }
            }
        }
    }

    pub fn set_up(size: usize) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        world.spawn_batch(in_flight(size));
        let volley = volley(size);
        let fire = move |mut commands: Commands| {
            let volley = volley.clone();
            commands.spawn_batch((0..volley.len()).map(move |index| volley[index]));
        };
        let movement = support::bevy_pair::<_, _, ()>(advance);
        schedule.add_systems((movement, age, fire).chain_ignore_deferred());
        support::bevy_frames(world, schedule, |world| {
            support::bevy_sum::<Position>(world) + support::bevy_sum::<Life>(world)
        })
    }
}

#[cfg(feature = "rivals")]
mod hecs {
    use ::hecs::{CommandBuffer, Entity, World};

    use super::*;

    fn fly(world: &mut World, mut expired: impl FnMut(Entity)) {
        support::hecs_pair::<_, _, ()>(world, advance);
        world.query_mut::<(Entity, &mut Life)>().into_iter().for_each(|(bullet, life)| {
            if life.expires() {
                expired(bullet);
            }
        });
    }

    fn set_up<S: Default + 'static>(
        size: usize,
        frame: impl Fn(&mut World, &mut S, &[Bullet]) + 'static,
    ) -> Trial {
        let (mut world, volley) = (World::new(), volley(size));
        world.spawn_batch(in_flight(size));
        Trial::warm(
            (world, S::default()),
            move |(world, state)| frame(world, state, &volley),
            |(world, _)| support::hecs_sum::<Position>(world) + support::hecs_sum::<Life>(world),
        )
    }

    pub fn by_commands(size: usize) -> Trial {
        set_up(size, |world, commands: &mut CommandBuffer, volley| {
            fly(world, |bullet| commands.despawn(bullet));
            volley.iter().for_each(|&bullet| commands.spawn(bullet));
            commands.run_on(world);
        })
    }

    pub fn direct(size: usize) -> Trial {
        set_up(size, |world, expired: &mut Vec<Entity>, volley| {
            fly(world, |bullet| expired.push(bullet));
            expired.drain(..).for_each(|bullet| world.despawn(bullet).unwrap());
            world.spawn_batch(volley.iter().copied());
        })
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use flecs_ecs::prelude::SystemAPI;

    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let (world, volley) = (support::flecs_world(1), volley(size));
        for (position, velocity, life) in in_flight(size) {
            world.entity().set(position).set(velocity).set(life);
        }
        world.system::<(&mut Position, &Velocity)>().run(support::flecs_pair(advance));
        world.system::<&mut Life>().each_entity(|bullet, life| {
            if life.expires() {
                bullet.destruct();
            }
        });
        world.system::<()>().run(move |mut frame| {
            while frame.next() {
                let world = frame.world();
                for &(position, velocity, life) in &*volley {
                    world.entity().set(position).set(velocity).set(life);
                }
            }
        });
        support::flecs_frames(world, |world| {
            support::flecs_sum::<Position>(world) + support::flecs_sum::<Life>(world)
        })
    }
}
