//! `frame_mixed`: seven systems, most of which branch, over four kinds of entity.
//!
//! Every entity has a position and health. A quarter are props with nothing more, a quarter also
//! move, a quarter also have a mood, and the rest have a weapon too.

use crate::components::{DELTA_TIME, Position, Velocity, advance};
use crate::support::{self, Summed};
use crate::{Catalog, Checksum, Trial, Unit, Workload, inputs};

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("frame_mixed", 100_000, Unit::MicrosPerRun, expected).target(1.25);
    let mut sides = catalog.add(workload);
    sides.ours(ours::set_up);
    #[cfg(feature = "rivals")]
    sides.rival("bevy", bevy::set_up).rival("hecs", hecs::set_up).rival("flecs", flecs::set_up);
}

crate::components! {
    #[derive(Copy)]
    struct Health(f32);

    /// Zero is calm, one is alert and two is fleeing.
    #[derive(Copy)]
    struct Mood(u32);

    #[derive(Copy)]
    struct Weapon {
        cooldown: f32,
        shots: u32,
    }
}

const CALM: u32 = 0;
const ALERT: u32 = 1;
const FLEEING: u32 = 2;

/// Half the width of the arena.
const EXTENT: f32 = 100.0;

#[inline]
fn fall(velocity: &mut Velocity, position: &Position) {
    if position.0.y > 0.0 {
        velocity.0.y -= 0.01;
    } else {
        velocity.0.y = velocity.0.y.abs().min(1.0);
    }
}

#[inline]
fn turn_at_walls(velocity: &mut Velocity, position: &Position) {
    if position.0.x.abs() > EXTENT && position.0.x * velocity.0.x > 0.0 {
        velocity.0.x = -velocity.0.x;
    }
    if position.0.z.abs() > EXTENT && position.0.z * velocity.0.z > 0.0 {
        velocity.0.z = -velocity.0.z;
    }
}

#[inline]
fn burn_or_heal(health: &mut Health, position: &Position) {
    if position.0.length_squared() < 50.0 * 50.0 {
        health.0 = (health.0 - 1.0).max(0.0);
    } else if health.0 < 100.0 {
        health.0 += 0.25;
    }
}

#[inline]
fn react(mood: &mut Mood, health: &Health) {
    mood.0 = match mood.0 {
        CALM if health.0 < 70.0 => ALERT,
        ALERT if health.0 < 30.0 => FLEEING,
        ALERT | FLEEING if health.0 > 90.0 => CALM,
        unchanged => unchanged,
    };
}

#[inline]
fn flee(velocity: &mut Velocity, mood: &Mood) {
    if mood.0 == FLEEING && velocity.0.length_squared() < 2.0 {
        velocity.0 *= 1.01;
    }
}

#[inline]
fn shoot(weapon: &mut Weapon, mood: &Mood) {
    if weapon.cooldown > 0.0 {
        weapon.cooldown -= DELTA_TIME;
    } else if mood.0 == ALERT {
        *weapon = Weapon { cooldown: 0.5, shots: weapon.shots.wrapping_add(1) };
    }
}

/// Calls a macro for each system, in order, with what it writes and what it reads.
macro_rules! each_system {
    ($add:ident) => {
        $add!(fall, Velocity, Position);
        $add!(turn_at_walls, Velocity, Position);
        $add!(advance, Position, Velocity);
        $add!(burn_or_heal, Health, Position);
        $add!(react, Mood, Health);
        $add!(flee, Velocity, Mood);
        $add!(shoot, Weapon, Mood);
    };
}

impl Summed for Health {
    fn record(&self) -> impl AsRef<[f32]> {
        [self.0]
    }
}

impl Summed for Mood {
    fn record(&self) -> impl AsRef<[f32]> {
        [self.0 as f32]
    }
}

impl Summed for Weapon {
    fn record(&self) -> impl AsRef<[f32]> {
        [self.cooldown, self.shots as f32]
    }
}

/// Adds up one engine's checksums of all five types.
macro_rules! checksum {
    ($sum:ident) => {
        |world| {
            support::$sum::<Position>(world)
                + support::$sum::<Velocity>(world)
                + support::$sum::<Health>(world)
                + support::$sum::<Mood>(world)
                + support::$sum::<Weapon>(world)
        }
    };
}

/// Entity number `n` has the first `2 + n % 4` of these.
type Components = (Position, Health, Velocity, Mood, Weapon);

fn units(size: usize) -> impl Iterator<Item = (usize, Components)> {
    let units = inputs::generate(size, |random| {
        let (position, velocity) = (Position(random.point(EXTENT)), Velocity(random.point(1.0)));
        let weapon = Weapon { cooldown: random.between(-0.1, 0.5), shots: 0 };
        let mood = Mood(random.below(3) as u32);
        (position, Health(random.between(0.0, 100.0)), velocity, mood, weapon)
    });
    (0..4).cycle().zip(units)
}

/// Spawns the units in an engine whose `spawn` takes a tuple.
macro_rules! spawn_units {
    ($world:ident, $size:ident) => {
        for (kind, (position, health, velocity, mood, weapon)) in units($size) {
            match kind {
                0 => _ = $world.spawn((position, health)),
                1 => _ = $world.spawn((position, health, velocity)),
                2 => _ = $world.spawn((position, health, velocity, mood)),
                _ => _ = $world.spawn((position, health, velocity, mood, weapon)),
            }
        }
    };
}

fn expected(size: usize, steps: usize) -> Checksum {
    let mut checksum = Checksum::default();
    for (kind, (mut position, mut health, mut velocity, mut mood, mut weapon)) in units(size) {
        for _ in 0..steps {
            if kind >= 1 {
                fall(&mut velocity, &position);
                turn_at_walls(&mut velocity, &position);
                advance(&mut position, &velocity);
            }
            burn_or_heal(&mut health, &position);
            if kind >= 2 {
                react(&mut mood, &health);
                flee(&mut velocity, &mood);
            }
            shoot(&mut weapon, &mood);
        }
        checksum += support::sum([&position]) + support::sum([&health]);
        checksum += support::sum((kind >= 1).then_some(&velocity));
        checksum += support::sum((kind >= 2).then_some(&mood));
        checksum += support::sum((kind >= 3).then_some(&weapon));
    }
    checksum
}

mod ours {
    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let mut world = support::world_on(1);
        spawn_units!(world, size);
        macro_rules! add {
            ($work:ident, $written:ty, $read:ty) => {
                support::add_pair::<$written, $read, ()>(&mut world, $work)
            };
        }
        each_system!(add);
        support::frames(world, checksum!(sum_of))
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::{IntoScheduleConfigs, World};

    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        spawn_units!(world, size);
        let mut systems = Vec::new();
        macro_rules! add {
            ($work:ident, $written:ty, $read:ty) => {
                systems.push(support::bevy_pair::<$written, $read, ()>($work).into_configs())
            };
        }
        each_system!(add);
        schedule.add_systems(support::bevy_chain(systems));
        support::bevy_frames(world, schedule, checksum!(bevy_sum))
    }
}

#[cfg(feature = "rivals")]
mod hecs {
    use ::hecs::World;

    use super::*;

    fn frame(world: &mut World) {
        macro_rules! run {
            ($work:ident, $written:ty, $read:ty) => {
                support::hecs_pair::<$written, $read, ()>(world, $work)
            };
        }
        each_system!(run);
    }

    pub fn set_up(size: usize) -> Trial {
        let mut world = World::new();
        spawn_units!(world, size);
        Trial::warm(world, frame, checksum!(hecs_sum))
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use flecs_ecs::prelude::SystemAPI;

    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let world = support::flecs_world(1);
        for (kind, (position, health, velocity, mood, weapon)) in units(size) {
            let entity = world.entity().set(position).set(health);
            match kind {
                0 => {}
                1 => _ = entity.set(velocity),
                2 => _ = entity.set(velocity).set(mood),
                _ => _ = entity.set(velocity).set(mood).set(weapon),
            }
        }
        macro_rules! add {
            ($work:ident, $written:ty, $read:ty) => {
                world.system::<(&mut $written, &$read)>().run(support::flecs_pair($work))
            };
        }
        each_system!(add);
        support::flecs_frames(world, checksum!(flecs_sum))
    }
}
