//! The simulation in saves and snapshots.
//!
//! Poses and velocities are in the components. To go on bit for bit takes more: contacts with their
//! last impulses, sleep timers and the order of rapier's lists. So its whole state is kept as well.

use dotwork_ecs::{BoxError, Data, World};
use dotwork_storage::{DataError, Decoder, Encoder, Shape};
use glam::Vec3;

use crate::Physics;
use crate::simulation::Simulation;

/// Raise it when a serialized type of `simulation` changes.
const LAYOUT: u32 = 1;

fn format() -> String {
    format!("rapier3d {}, layout {LAYOUT}", rapier3d::VERSION)
}

#[derive(Data)]
struct Stored {
    gravity: Vec3,
    format: String,
    /// Empty before the first step.
    simulation: Vec<u8>,
}

/// It is unpacked while it is decoded, because that is the last moment at which a restore can fail.
pub(crate) struct Saved {
    stored: Stored,
    unpacked: Option<Box<Simulation>>,
}

impl Data for Saved {
    fn shape() -> Shape {
        Stored::shape()
    }

    fn encode(&self, output: &mut Encoder) {
        self.stored.encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        let stored = Stored::decode(input)?;
        if !stored.gravity.is_finite() {
            return Err(DataError::new("gravity is not finite"));
        }
        // Another version's state cannot be read, and the next step rebuilds it from the components.
        let is_usable = stored.format == format() && !stored.simulation.is_empty();
        let unpacked = is_usable.then(|| unpack(&stored.simulation)).transpose()?;
        Ok(Self { stored, unpacked })
    }
}

fn unpack(bytes: &[u8]) -> Result<Box<Simulation>, DataError> {
    match postcard::from_bytes::<Box<Simulation>>(bytes) {
        Ok(simulation) if simulation.is_linked() => Ok(simulation),
        Ok(_) => Err(DataError::new("the simulation is damaged: its lists disagree")),
        Err(cause) => Err(DataError::new(format!("the simulation is damaged: {cause}"))),
    }
}

pub(crate) fn capture(world: &World) -> Result<Option<Saved>, BoxError> {
    let Some(physics) = world.try_resource::<Physics>() else { return Ok(None) };
    let simulation = physics.simulation.as_ref().map_or(Ok(Vec::new()), postcard::to_stdvec)?;
    let stored = Stored { gravity: physics.gravity(), format: format(), simulation };
    Ok(Some(Saved { stored, unpacked: None }))
}

pub(crate) fn restore(world: &mut World, saved: Option<Saved>) {
    let mut physics = Physics::default();
    if let Some(Saved { stored, unpacked }) = saved {
        physics.set_gravity(stored.gravity);
        physics.simulation = unpacked;
    }
    world.insert_resource(physics);
}
