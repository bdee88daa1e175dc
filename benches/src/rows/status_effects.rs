//! `status_effects`: in each frame, commands set 7.5% of the entities burning and put as many out.
//!
//! Each entity has a clock, and should burn during the first half of its cycle. One system winds the
//! clocks, one hurts those that burn, and two record the commands.

use crate::components::{Position, Velocity};
use crate::support::{self, Summed};
use crate::{Catalog, Checksum, Trial, Unit, Workload, inputs};

pub fn define(catalog: &mut Catalog) {
    let workload =
        Workload::new("status_effects", 50_000, Unit::MicrosPerRun, expected).target(2.5);
    let mut sides = catalog.add(workload);
    sides.ours(ours::set_up);
    #[cfg(feature = "rivals")]
    sides
        .rival("bevy", bevy::in_tables)
        .rival("bevy-sparse", bevy::sparse)
        .rival("hecs", hecs::by_commands)
        .rival("flecs", flecs::set_up)
        .side("hecs-direct", crate::Role::Informational, hecs::direct);
}

const CYCLE: u32 = 40;

crate::components! {
    /// A place in the cycle.
    #[derive(Copy)]
    struct Clock(u32);

    /// How far the clock moves in a frame.
    #[derive(Copy)]
    struct Rate(u32);

    #[derive(Copy)]
    struct Vitality(f32);

    /// The damage of each frame.
    #[derive(Copy)]
    struct Burning(f32);
}

const FIRE: Burning = Burning(0.5);

impl Clock {
    #[inline]
    fn should_burn(self) -> bool {
        self.0 < CYCLE / 2
    }
}

#[inline]
fn wind(clock: &mut Clock, rate: &Rate) {
    clock.0 = (clock.0 + rate.0) % CYCLE;
}

#[inline]
fn hurt(vitality: &mut Vitality, burning: &Burning) {
    vitality.0 -= burning.0;
}

impl Summed for Vitality {
    fn record(&self) -> impl AsRef<[f32]> {
        [self.0]
    }
}

/// None burns at first.
fn creatures(size: usize) -> Vec<(Position, Velocity, Vitality, Clock, Rate)> {
    inputs::generate(size, |random| {
        let (position, velocity) = (Position(random.point(100.0)), Velocity(random.point(1.0)));
        let clock = Clock(random.below(CYCLE as usize) as u32);
        (position, velocity, Vitality(random.between(50.0, 100.0)), clock, Rate(3))
    })
}

fn expected(size: usize, steps: usize) -> Checksum {
    Checksum::of(creatures(size).into_iter().map(|(_, _, mut vitality, mut clock, rate)| {
        let mut burning = None;
        for _ in 0..steps {
            wind(&mut clock, &rate);
            burning.iter().for_each(|burning| hurt(&mut vitality, burning));
            burning = clock.should_burn().then_some(FIRE);
        }
        [vitality.0]
    }))
}

mod ours {
    use dotwork::prelude::{Commands, Entity, Query, With, Without};

    use super::*;

    fn ignite(mut unlit: Query<(Entity, &Clock), Without<Burning>>, mut commands: Commands) {
        unlit.for_each(|(entity, clock)| {
            if clock.should_burn() {
                commands.add(entity, FIRE);
            }
        });
    }

    fn put_out(mut lit: Query<(Entity, &Clock), With<Burning>>, mut commands: Commands) {
        lit.for_each(|(entity, clock)| {
            if !clock.should_burn() {
                commands.remove::<Burning>(entity);
            }
        });
    }

    pub fn set_up(size: usize) -> Trial {
        let mut world = support::world_on(1);
        world.spawn_batch(creatures(size));
        support::add_pair::<_, _, ()>(&mut world, wind);
        support::add_pair::<_, _, ()>(&mut world, hurt);
        world.add_system(ignite).add_system(put_out);
        support::frames(world, support::sum_of::<Vitality>)
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::*;
    use bevy_ecs::system::ScheduleSystem;

    use super::*;

    #[derive(Component, Clone, Copy)]
    #[component(storage = "SparseSet")]
    struct SparseBurning(Burning);

    fn put_out<Fire: Component>(lit: Query<(Entity, &Clock), With<Fire>>, mut commands: Commands) {
        lit.iter().for_each(|(entity, clock)| {
            if !clock.should_burn() {
                commands.entity(entity).remove::<Fire>();
            }
        });
    }

    fn set_up<Fire: Component + Copy, Marker>(
        size: usize,
        fire: Fire,
        hurt: impl IntoScheduleConfigs<ScheduleSystem, Marker>,
    ) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        world.spawn_batch(creatures(size));
        let ignite = move |unlit: Query<(Entity, &Clock), Without<Fire>>,
                           mut commands: Commands| {
            let mut batch = Vec::new();
            unlit.iter().for_each(|(entity, clock)| {
                if clock.should_burn() {
                    batch.push((entity, fire));
                }
            });
            commands.insert_batch(batch);
        };
        let wind = support::bevy_pair::<_, _, ()>(wind);
        schedule.add_systems((wind, hurt, ignite, put_out::<Fire>).chain_ignore_deferred());
        support::bevy_frames(world, schedule, support::bevy_sum::<Vitality>)
    }

    pub fn in_tables(size: usize) -> Trial {
        set_up(size, FIRE, support::bevy_pair::<_, _, ()>(hurt))
    }

    pub fn sparse(size: usize) -> Trial {
        set_up(size, SparseBurning(FIRE), |mut lit: Query<(&mut Vitality, &SparseBurning)>| {
            (lit.iter_mut())
                .for_each(|(mut vitality, fire)| hurt(vitality.bypass_change_detection(), &fire.0));
        })
    }
}

#[cfg(feature = "rivals")]
mod hecs {
    use ::hecs::{CommandBuffer, Entity, With, Without, World};

    use super::*;

    /// Calls `change` for each entity that must start or stop burning.
    fn scan(world: &mut World, mut change: impl FnMut(Entity, bool)) {
        support::hecs_pair::<_, _, ()>(world, wind);
        support::hecs_pair::<_, _, ()>(world, hurt);
        let unlit = world.query_mut::<Without<(Entity, &Clock), &Burning>>().into_iter();
        unlit.filter(|(_, clock)| clock.should_burn()).for_each(|(entity, _)| change(entity, true));
        let lit = world.query_mut::<With<(Entity, &Clock), &Burning>>().into_iter();
        lit.filter(|(_, clock)| !clock.should_burn()).for_each(|(entity, _)| change(entity, false));
    }

    fn set_up<S: Default + 'static>(size: usize, frame: fn(&mut (World, S))) -> Trial {
        let mut world = World::new();
        world.spawn_batch(creatures(size));
        Trial::warm((world, S::default()), frame, |(world, _)| support::hecs_sum::<Vitality>(world))
    }

    pub fn by_commands(size: usize) -> Trial {
        set_up::<CommandBuffer>(size, |(world, commands)| {
            scan(world, |entity, burns| match burns {
                true => commands.insert_one(entity, FIRE),
                false => commands.remove_one::<Burning>(entity),
            });
            commands.run_on(world);
        })
    }

    /// A list and direct calls, in place of a command buffer.
    pub fn direct(size: usize) -> Trial {
        set_up::<Vec<(Entity, bool)>>(size, |(world, changes)| {
            scan(world, |entity, burns| changes.push((entity, burns)));
            changes.drain(..).for_each(|(entity, burns)| match burns {
                true => world.insert_one(entity, FIRE).unwrap(),
                false => _ = world.remove_one::<Burning>(entity).unwrap(),
            });
        })
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use flecs_ecs::prelude::{IdOperations, QueryBuilderImpl, SystemAPI};

    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let world = support::flecs_world(1);
        let burning = world.component::<Burning>().id();
        for (position, velocity, vitality, clock, rate) in creatures(size) {
            world.entity().set(position).set(velocity).set(vitality).set(clock).set(rate);
        }
        world.system::<(&mut Clock, &Rate)>().run(support::flecs_pair(wind));
        world.system::<(&mut Vitality, &Burning)>().run(support::flecs_pair(hurt));
        world.system::<&Clock>().without(burning).each_entity(|entity, clock| {
            if clock.should_burn() {
                entity.set(FIRE);
            }
        });
        world.system::<&Clock>().with(burning).each_entity(move |entity, clock| {
            if !clock.should_burn() {
                entity.remove(burning);
            }
        });
        support::flecs_frames(world, support::flecs_sum::<Vitality>)
    }
}
