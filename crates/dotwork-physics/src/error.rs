//! What a step reports about components that cannot be simulated.

use std::fmt;

use dotwork_ecs::Entity;

/// What is wrong with one entity.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    NoTransform,
    Transform,
    Mass,
    Damping,
    Motion,
    Collider,
    Material,
}

/// The entities that a step had to leave out. Everything else was simulated.
#[derive(Debug, Default)]
pub(crate) struct Faults(Vec<(Entity, Fault)>);

impl Faults {
    pub fn add(&mut self, entity: Entity, fault: Fault) {
        self.0.push((entity, fault));
    }

    pub fn into_result(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(((entity, fault), others)) = self.0.split_first() else { return Ok(()) };
        let need = match fault {
            Fault::NoTransform => "a `LocalTransform` for its `Rigidbody` to move",
            Fault::Transform => "a finite transform, under parents whose scale is not zero",
            Fault::Mass => "a `mass` that is above zero and finite",
            Fault::Damping => "damping that is finite and not negative",
            Fault::Motion => "finite velocities and forces",
            Fault::Collider => "a collider whose size and place are finite",
            Fault::Material => "a `friction` that is not negative, and a `bounciness` from 0 to 1",
        };
        write!(f, "entity {entity} is left out of physics until it has {need}")?;
        match others.len() {
            0 => Ok(()),
            count => write!(f, " (and {count} more with faults)"),
        }
    }
}

impl std::error::Error for Faults {}
