//! Dotwork, through its safe public API with change tracking on.

mod behaviours;
mod hierarchy;
mod iteration;
mod rebake;
mod rollback;
mod saves;
mod structure;
mod systems;

use dotwork::prelude::*;

use crate::components::*;
use crate::support::world_on;
use crate::{Checksum, Contender, Role, Row, THREADS, inputs};

pub fn contenders() -> Vec<Contender> {
    vec![
        Contender::new(
            "dotwork",
            Role::Ours,
            &[
                (Row::ITER_10K, iteration::iterate),
                (Row::ITER_1M, iteration::iterate),
                (Row::ITER_FRAGMENTED, iteration::fragmented),
                (Row::ROTATE_1M, |size| iteration::rotate_slices(size, 1)),
                (Row::ROTATE_1M_PARALLEL, |size| iteration::rotate_slices(size, THREADS)),
                (Row::BEHAVIOURS, behaviours::update),
                (Row::PATROL, iteration::patrol),
                (Row::SPAWN_BATCH, structure::spawn_batch),
                (Row::SPAWN_SINGLE, structure::spawn_single),
                (Row::DESPAWN, structure::despawn),
                (Row::ADD_REMOVE, structure::add_remove),
                (Row::TOGGLE, structure::toggle),
                (Row::BULK_ADD_REMOVE, structure::bulk_add_remove),
                (Row::RANDOM_GET, iteration::random_get),
                (Row::INSTANTIATE, structure::instantiate),
                (Row::SYSTEMS_100, |size| systems::tiny(size, 1)),
                (Row::SYSTEMS_100_PARALLEL, |size| systems::tiny(size, THREADS)),
                (Row::SYSTEMS_3_PARALLEL, systems::swapping),
                (Row::HIERARCHY, hierarchy::propagate),
                (Row::SAVE, saves::save),
                (Row::LOAD, saves::load),
                (Row::REBAKE, rebake::live),
                (Row::MEMORY_1M, structure::at_rest),
                (Row::MEMORY_ARCHETYPES, structure::archetypes),
                (Row::ROLLBACK, rollback::changed_spans),
            ],
        ),
        Contender::new("full-copy", Role::Baseline, &[(Row::ROLLBACK, rollback::full_copy)]),
        Contender::new("clean-bake", Role::Baseline, &[(Row::REBAKE, rebake::clean)]),
        Contender::new(
            "dotwork-per-entity",
            Role::Informational,
            &[
                (Row::ROTATE_1M, |size| iteration::rotate_each(size, 1)),
                (Row::ROTATE_1M_PARALLEL, |size| iteration::rotate_each(size, THREADS)),
            ],
        ),
    ]
}

fn filled(size: usize) -> (World, Vec<Entity>) {
    let mut world = world_on(1);
    let entities = world.spawn_batch(inputs::fours(size));
    (world, entities)
}

fn fours(world: &mut World) -> Checksum {
    Checksum::with(world.query::<(&Matrix, &Position, &Rotation, &Velocity)>(), Checksum::add_four)
}

fn letters(world: &mut World) -> Checksum {
    let mut checksum = Checksum::default();
    crate::each_letter!(Marker in ..inputs::ARCHETYPE_LETTERS => {
        world.query::<&Marker>().iter().for_each(|letter| checksum.add_letter(*letter));
    });
    checksum
}
