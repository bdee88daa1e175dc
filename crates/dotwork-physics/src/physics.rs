//! The resource that holds the simulation, and the system that steps it.

use std::{fmt, mem};

use dotwork_ecs::World;
use glam::Vec3;

use crate::Party;
use crate::error::Faults;
use crate::simulation::Simulation;

/// A world's physics: its gravity, and questions about its colliders. It is a resource.
pub struct Physics {
    gravity: Vec3,
    /// A step takes it out, so after a panic the next one starts from the components alone.
    pub(crate) simulation: Simulation,
}

/// Where a ray met a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// What it met. That may have been destroyed since the last step.
    pub party: Party,
    /// The place, in world space.
    pub point: Vec3,
    /// The unit vector out of the surface there.
    pub normal: Vec3,
    /// How far that is from the ray's origin.
    pub distance: f32,
}

impl Physics {
    /// In metres per second squared. At first it is 9.81 downwards.
    pub fn gravity(&self) -> Vec3 {
        self.gravity
    }

    /// Changes gravity, which wakes every body.
    ///
    /// # Panics
    ///
    /// If it is not finite.
    #[track_caller]
    pub fn set_gravity(&mut self, gravity: Vec3) {
        assert!(gravity.is_finite(), "gravity must be finite, not {gravity}");
        self.gravity = gravity;
    }

    /// The first solid collider within `max_distance` along a ray, as of the last step. Triggers are
    /// passed over, and so are colliders in which the ray starts.
    pub fn raycast(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<RayHit> {
        let direction = direction.try_normalize().filter(|_| origin.is_finite())?;
        self.simulation.raycast(origin, direction, max_distance)
    }
}

impl Default for Physics {
    fn default() -> Self {
        Self { gravity: Vec3::new(0.0, -9.81, 0.0), simulation: Simulation::default() }
    }
}

impl fmt::Debug for Physics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Physics").field("gravity", &self.gravity).finish_non_exhaustive()
    }
}

pub(crate) fn step_physics(world: &mut World) -> Result<(), Faults> {
    let physics = world.resource_or_default::<Physics>();
    let (gravity, mut simulation) = (physics.gravity, mem::take(&mut physics.simulation));
    let faults = simulation.step(world, gravity);
    world.resource_mut::<Physics>().simulation = simulation;
    faults.into_result()
}
