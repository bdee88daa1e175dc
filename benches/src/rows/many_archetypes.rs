//! `many_archetypes`: 50 systems over `size` archetypes of 10 entities each.
//!
//! Every entity has a `Value`, and each archetype has another choice of 10 letters. System `n` adds
//! the value to letter `n % 10`, so it visits half of the archetypes. Each frame also destroys the
//! last frame's visitor and spawns another, so that no engine can take its caches for granted.

use crate::components::{A, Letter, Value};
use crate::inputs::{ENTITIES_PER_ARCHETYPE, has_letter};
use crate::support::{self, Summed};
use crate::{Catalog, Checksum, Trial, Unit, Workload, each_letter};

pub fn define(catalog: &mut Catalog) {
    let workload = Workload::new("many_archetypes", 1 << LETTERS, Unit::MicrosPerRun, expected);
    let mut sides = catalog.add(workload.target(1.3).small_size(70));
    sides.ours(ours::set_up);
    #[cfg(feature = "rivals")]
    sides
        .rival("bevy", bevy::set_up)
        .rival("hecs", hecs::plain)
        .rival("hecs-prepared", hecs::prepared)
        .rival("flecs", flecs::set_up);
}

const LETTERS: usize = 10;
const SYSTEMS_PER_LETTER: usize = 5;

/// It is spawned after the systems, so none of them changes it before the next frame.
const VISITOR: (Value, A) = (Value(1.0), A::INITIAL);

#[inline]
fn add_value<Which: Letter>(letter: &mut Which, value: &Value) {
    *letter.value() += value.0;
}

impl<Which: Letter> Summed for Which {
    fn record(&self) -> impl AsRef<[f32]> {
        [Which::INDEX as f32, *{ *self }.value()]
    }
}

/// Each entity's archetype and value.
fn entities(size: usize) -> impl Iterator<Item = (usize, Value)> {
    let numbers = 0..size * ENTITIES_PER_ARCHETYPE;
    numbers.map(move |number| (number % size, Value((number % 7) as f32)))
}

/// Adds up one engine's checksums of all the letters.
macro_rules! checksum {
    ($sum:ident($world:expr)) => {{
        let mut checksum = Checksum::default();
        each_letter!(Marker in ..LETTERS => checksum += support::$sum::<Marker>($world));
        checksum
    }};
}

fn expected(size: usize, steps: usize) -> Checksum {
    let mut checksum = support::sum([&VISITOR.1]);
    for (archetype, value) in entities(size) {
        for letter in (0..LETTERS).filter(|&letter| has_letter(archetype, letter)) {
            let gain = value.0 * (SYSTEMS_PER_LETTER * steps) as f32;
            checksum.add_record([letter as f32, letter as f32 + gain]);
        }
    }
    checksum
}

mod ours {
    use dotwork::prelude::World;

    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let mut world = support::world_on(1);
        for (archetype, value) in entities(size) {
            let entity = world.spawn(value);
            each_letter!(Marker in ..LETTERS => if has_letter(archetype, Marker::INDEX) {
                world.add(entity, Marker::INITIAL).expect("it is alive");
            });
        }
        for _ in 0..SYSTEMS_PER_LETTER {
            each_letter!(Marker in ..LETTERS => {
                support::add_pair::<Marker, _, ()>(&mut world, add_value);
            });
        }
        let mut visitor = world.spawn(VISITOR);
        world.add_system(move |world: &mut World| {
            world.destroy(visitor);
            visitor = world.spawn(VISITOR);
        });
        support::frames(world, |world| checksum!(sum_of(world)))
    }
}

#[cfg(feature = "rivals")]
mod bevy {
    use bevy_ecs::prelude::{IntoScheduleConfigs, World};

    use super::*;

    pub fn set_up(size: usize) -> Trial {
        let (mut world, mut schedule) = (World::new(), support::bevy_schedule(false));
        for (archetype, value) in entities(size) {
            let mut entity = world.spawn(value);
            each_letter!(Marker in ..LETTERS => if has_letter(archetype, Marker::INDEX) {
                entity.insert(Marker::INITIAL);
            });
        }
        let mut systems = Vec::new();
        for _ in 0..SYSTEMS_PER_LETTER {
            each_letter!(Marker in ..LETTERS => {
                systems.push(support::bevy_pair::<Marker, _, ()>(add_value).into_configs());
            });
        }
        let mut visitor = world.spawn(VISITOR).id();
        let replace_visitor = move |world: &mut World| {
            world.despawn(visitor);
            visitor = world.spawn(VISITOR).id();
        };
        systems.push(replace_visitor.into_configs());
        schedule.add_systems(support::bevy_chain(systems));
        support::bevy_frames(world, schedule, |world| checksum!(bevy_sum(world)))
    }
}

#[cfg(feature = "rivals")]
mod hecs {
    use ::hecs::{Entity, EntityBuilder, PreparedQuery, World};

    use super::*;

    type System = Box<dyn FnMut(&mut World)>;

    /// `systems` has one for each letter.
    fn set_up(size: usize, systems: Vec<System>) -> Trial {
        let (mut world, mut builder) = (World::new(), EntityBuilder::new());
        for (archetype, value) in entities(size) {
            builder.add(value);
            each_letter!(Marker in ..LETTERS => if has_letter(archetype, Marker::INDEX) {
                builder.add(Marker::INITIAL);
            });
            world.spawn(builder.build());
        }
        let visitor = world.spawn(VISITOR);
        let frame = |(world, systems, visitor): &mut (World, Vec<System>, Entity)| {
            for _ in 0..SYSTEMS_PER_LETTER {
                systems.iter_mut().for_each(|system| system(world));
            }
            world.despawn(*visitor).unwrap();
            *visitor = world.spawn(VISITOR);
        };
        Trial::warm((world, systems, visitor), frame, |(world, ..)| checksum!(hecs_sum(world)))
    }

    pub fn plain(size: usize) -> Trial {
        let mut systems: Vec<System> = Vec::new();
        each_letter!(Marker in ..LETTERS => {
            systems.push(Box::new(|world| support::hecs_pair::<Marker, _, ()>(world, add_value)));
        });
        set_up(size, systems)
    }

    pub fn prepared(size: usize) -> Trial {
        let mut systems: Vec<System> = Vec::new();
        each_letter!(Marker in ..LETTERS => {
            let mut query = PreparedQuery::<(&mut Marker, &Value)>::new();
            systems.push(Box::new(move |world| {
                query.query_mut(world).for_each(|(letter, value)| add_value(letter, value));
            }));
        });
        set_up(size, systems)
    }
}

#[cfg(feature = "rivals")]
mod flecs {
    use flecs_ecs::prelude::{Entity, IdOperations, SystemAPI, World};

    use super::*;
    use crate::components::DELTA_TIME;

    pub fn set_up(size: usize) -> Trial {
        let world = support::flecs_world(1);
        for (archetype, value) in entities(size) {
            let entity = world.entity().set(value);
            each_letter!(Marker in ..LETTERS => if has_letter(archetype, Marker::INDEX) {
                entity.set(Marker::INITIAL);
            });
        }
        for _ in 0..SYSTEMS_PER_LETTER {
            each_letter!(Marker in ..LETTERS => {
                let run = support::flecs_pair::<Marker, _>(add_value);
                world.system::<(&mut Marker, &Value)>().run(run);
            });
        }
        let spawn = |world: &World| world.entity().set(VISITOR.0).set(VISITOR.1).id();
        let visitor = spawn(&world);
        let frame = move |(world, visitor): &mut (World, Entity)| {
            assert!(world.progress_time(DELTA_TIME));
            world.entity_from_id(*visitor).destruct();
            *visitor = spawn(world);
        };
        Trial::warm((world, visitor), frame, |(world, _)| checksum!(flecs_sum(world)))
    }
}
