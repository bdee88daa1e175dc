//! The simulation in saves and snapshots.
//!
//! Rapier's solver trusts its own lists, so none of them is ever read from a file. What is kept is
//! plain data, which reaches rapier only as the components' values do: through its safe interface.

use dotwork_ecs::{BoxError, Data, World};
use dotwork_storage::{DataError, Decoder, Encoder, Shape};
use glam::Vec3;

use crate::Physics;
use crate::simulation::{Memory, Simulation};

#[derive(Data)]
struct Stored {
    gravity: Vec3,
    memory: Memory,
}

/// It is checked while it is decoded, because that is the last moment at which a restore can fail.
pub(crate) struct Saved(Stored);

impl Data for Saved {
    fn shape() -> Shape {
        Stored::shape()
    }

    fn encode(&self, output: &mut Encoder) {
        self.0.encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DataError> {
        let stored = Stored::decode(input)?;
        if !stored.gravity.is_finite() {
            return Err(DataError::new("gravity is not finite"));
        }
        match stored.memory.flaw() {
            Some(flaw) => Err(DataError::new(format!("the simulation is damaged: {flaw}"))),
            None => Ok(Self(stored)),
        }
    }
}

pub(crate) fn capture(world: &World) -> Result<Option<Saved>, BoxError> {
    Ok(world.try_resource::<Physics>().map(|physics| {
        Saved(Stored { gravity: physics.gravity(), memory: physics.simulation.memory().clone() })
    }))
}

pub(crate) fn restore(world: &mut World, saved: Option<Saved>) {
    let mut physics = Physics::default();
    if let Some(Saved(Stored { gravity, memory })) = saved {
        physics.set_gravity(gravity);
        physics.simulation = Simulation::resume(memory);
    }
    world.insert_resource(physics);
}
