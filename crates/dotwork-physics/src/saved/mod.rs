//! The simulation in saves and snapshots.
//!
//! Rapier's solver trusts its own lists, so none of them is ever read from a file. What is kept is
//! plain data, which reaches rapier only as the components' values do: through its safe interface.
//!
//! The mirror is left out, and is made again from the restored components. But an entity may have been
//! edited since physics last looked, and the next step must still see that as a change. So the old
//! records of just those entities are kept.

mod version1;

use std::collections::BTreeMap;

use dotwork_ecs::{BoxError, Data, Entity, Loaded, World};
use glam::Vec3;

use crate::Physics;
use crate::layers::IgnoredPairs;
use crate::mirror::{Record, decode_drawn_meshes};
use crate::physics::with_simulation;
use crate::simulation::{FrozenPage, Memory, Simulation, Sleepers};

const PART: &str = "dotwork:physics";

#[derive(Data)]
pub(crate) struct Stored {
    gravity: Vec3,
    matrix: IgnoredPairs,
    outdated: Vec<(Entity, Record)>,
    sleepers: BTreeMap<u32, FrozenPage>,
    memory: Memory,
}

impl Default for Stored {
    fn default() -> Self {
        let Physics { gravity, matrix, .. } = Physics::default();
        let (outdated, sleepers, memory) = Default::default();
        Self { gravity, matrix, outdated, sleepers, memory }
    }
}

/// A restored part, waiting for the end of the restore.
pub(crate) enum Arriving {
    /// The state is from a world without physics.
    Nothing,
    Current(Box<Stored>),
    Version1(version1::Stored),
}

pub(crate) fn install(world: &mut World) {
    // Parts are restored in the order of their names, so an old one has the last word.
    world.persist_checked(PART, capture, check, set_arriving);
    world.persist_checked(
        version1::PART,
        |_| Ok(None),
        version1::check,
        |world, stored| {
            stored.into_iter().for_each(|stored| set_arriving(world, Arriving::Version1(stored)));
        },
    );
    world.on_load(PART, |world, loaded| {
        if loaded.is_restore() {
            finish_restore(world, loaded == Loaded::Snapshot);
        } else {
            decode_drawn_meshes(world);
        }
    });
    // A save that was loaded before physics was installed has just been handed over.
    finish_restore(world, false);
}

fn capture(world: &World) -> Result<Option<Stored>, BoxError> {
    let Some(physics) = world.try_resource::<Physics>() else { return Ok(None) };
    let unused = Simulation::default();
    let Simulation { mirror, memory, sleepers, .. } =
        physics.simulation.as_deref().unwrap_or(&unused);
    Ok(Some(Stored {
        gravity: physics.gravity,
        matrix: physics.matrix,
        outdated: mirror.outdated_records(world),
        sleepers: sleepers.freeze(),
        memory: memory.clone(),
    }))
}

fn check(world: &World, stored: Option<Stored>) -> Result<Arriving, BoxError> {
    let Some(stored) = stored else { return Ok(Arriving::Nothing) };
    let (simulation, none) = (
        world.try_resource::<Physics>().and_then(|it| it.simulation.as_ref()),
        Sleepers::default(),
    );
    let sleepers = simulation.map_or(&none, |simulation| &simulation.sleepers);
    let flaw = if !stored.gravity.is_finite() {
        Some("gravity is not finite")
    } else if !stored.outdated.iter().all(|(_, record)| record.is_valid()) {
        Some("a body, a collider or a joint has an impossible value")
    } else if !sleepers.could_restore(&stored.sleepers) {
        Some("a sleeping body has impossible contacts")
    } else {
        stored.memory.flaw()
    };
    flaw.map_or(Ok(Arriving::Current(Box::new(stored))), |flaw| Err(damaged(flaw)))
}

fn damaged(flaw: &str) -> BoxError {
    format!("the simulation is damaged: {flaw}").into()
}

fn set_arriving(world: &mut World, arriving: Arriving) {
    world.resource_or_default::<Physics>().arriving = Some(Box::new(arriving));
}

/// A snapshot's stamps are this world's own, so only what differs has to be read again.
fn finish_restore(world: &mut World, is_snapshot: bool) {
    let arriving = world.resource_or_default::<Physics>().arriving.take();
    let settings = with_simulation(world, |simulation, world| {
        let Simulation { mirror, memory, sleepers, .. } = simulation;
        if !is_snapshot {
            mirror.forget_stamps(world);
        }
        let arriving = *arriving?;
        for entity in mirror.take_suspects(world, true) {
            mirror.refresh(world, entity);
        }
        let stored = match arriving {
            Arriving::Current(stored) => *stored,
            Arriving::Version1(stored) => stored.migrate(mirror),
            Arriving::Nothing => {
                let outdated = mirror.entities().into_iter().map(|it| (it, Record::default()));
                Stored { outdated: outdated.collect(), ..Stored::default() }
            }
        };
        for (entity, record) in stored.outdated {
            mirror.replace(entity, record);
            mirror.stale.push(entity);
        }
        mirror.commit();
        sleepers.restore(stored.sleepers);
        *memory = stored.memory;
        Some((stored.gravity, stored.matrix))
    });
    let physics = world.resource_mut::<Physics>();
    (physics.gravity, physics.matrix) = settings.unwrap_or((physics.gravity, physics.matrix));
}
