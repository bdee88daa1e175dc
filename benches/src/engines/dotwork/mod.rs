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
use crate::{Checksum, Contender, Role, Row, THREADS, inputs};

pub fn contenders() -> Vec<Contender> {
    vec![
        Contender::new(
            "dotwork",
            Role::Ours,
            &[
                (Row::Iter10k, iteration::iterate),
                (Row::Iter1m, iteration::iterate),
                (Row::IterFragmented, iteration::fragmented),
                (Row::Rotate1m, |size| iteration::rotate_slices(size, 1)),
                (Row::Rotate1mParallel, |size| iteration::rotate_slices(size, THREADS)),
                (Row::Behaviours, behaviours::update),
                (Row::Patrol, iteration::patrol),
                (Row::SpawnBatch, structure::spawn_batch),
                (Row::SpawnSingle, structure::spawn_single),
                (Row::Despawn, structure::despawn),
                (Row::AddRemove, structure::add_remove),
                (Row::Toggle, structure::toggle),
                (Row::BulkAddRemove, structure::bulk_add_remove),
                (Row::RandomGet, iteration::random_get),
                (Row::Instantiate, structure::instantiate),
                (Row::Systems100, |size| systems::tiny(size, 1)),
                (Row::Systems100Parallel, |size| systems::tiny(size, THREADS)),
                (Row::Systems3Parallel, systems::swapping),
                (Row::Hierarchy, hierarchy::propagate),
                (Row::Save, saves::save),
                (Row::Load, saves::load),
                (Row::Rebake, rebake::live),
                (Row::Memory1m, structure::at_rest),
                (Row::MemoryArchetypes, structure::archetypes),
                (Row::Rollback, rollback::changed_spans),
            ],
        ),
        Contender::new("full-copy", Role::Baseline, &[(Row::Rollback, rollback::full_copy)]),
        Contender::new("clean-bake", Role::Baseline, &[(Row::Rebake, rebake::clean)]),
        Contender::new(
            "dotwork-per-entity",
            Role::Informational,
            &[
                (Row::Rotate1m, |size| iteration::rotate_each(size, 1)),
                (Row::Rotate1mParallel, |size| iteration::rotate_each(size, THREADS)),
            ],
        ),
    ]
}

/// A world whose jobs run on this many threads, the caller's included.
fn world_on(threads: usize) -> World {
    World::with_scheduler(Scheduler::with_workers(threads - 1))
}

fn filled(size: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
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
