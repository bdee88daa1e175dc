//! What a step reports about components that cannot be simulated.

use std::fmt;

use dotwork_ecs::{Data, Entity};

/// What is wrong with one entity.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    NoTransform,
    Transform,
    Mass,
    Damping,
    Motion,
    Collider,
    Material,
    Layer,
    Character,
    JointBody,
    JointFrame,
    JointSettings,
    Settings,
}

impl Fault {
    /// What the entity lacks.
    pub fn need(self) -> &'static str {
        match self {
            Fault::NoTransform => "a `LocalTransform` for its `Rigidbody` or controller to move",
            Fault::Transform => "a finite transform, under parents whose scale is not zero",
            Fault::Mass => "a `mass` that is above zero and finite",
            Fault::Damping => "damping that is finite and not negative",
            Fault::Motion => "finite velocities and forces",
            Fault::Collider => "a collider whose size and place are finite",
            Fault::Material => "a `friction` that is not negative, and a `bounciness` from 0 to 1",
            Fault::Settings => "a finite `gravity`, and a `step` from 0.0001 to 10 seconds",
            Fault::Layer => "a `Layer` from 0 to 31",
            Fault::Character => {
                "a `CharacterController` whose `radius` and `skin_width` are above zero, whose \
                 `step_offset` and `slope_limit` are not negative, and whose size is finite"
            }
            Fault::JointBody => {
                "a `Rigidbody` for its joint to hold, other than the one that is `connected`"
            }
            Fault::JointFrame => "a joint whose anchors are finite and whose `axis` is not zero",
            Fault::JointSettings => {
                "a joint whose limits are in order, whose forces, stiffness and damping are not \
                 negative, and whose targets are finite"
            }
        }
    }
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
        write!(f, "entity {entity} is left out of physics until it has {}", fault.need())?;
        match others.len() {
            0 => Ok(()),
            count => write!(f, " (and {count} more with faults)"),
        }
    }
}

impl std::error::Error for Faults {}

/// Why a character could not be moved, or a body teleported. Nothing has changed.
///
/// ```
/// use dotwork_ecs::World;
/// use glam::Vec3;
///
/// let mut world = World::new();
/// let rock = world.spawn(());
/// let error = dotwork_physics::move_character(&mut world, rock, Vec3::X).unwrap_err();
/// assert!(error.to_string().contains("`CharacterController`"));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct MoveError {
    entity: Entity,
    need: &'static str,
}

impl MoveError {
    pub(crate) fn new(entity: Entity, need: &'static str) -> Self {
        Self { entity, need }
    }

    /// The entity that was to move.
    pub fn entity(&self) -> Entity {
        self.entity
    }
}

impl fmt::Display for MoveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entity {} cannot be moved without {}", self.entity, self.need)
    }
}

impl std::error::Error for MoveError {}
