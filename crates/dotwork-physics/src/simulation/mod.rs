//! A step, from the components and the last step's [`Memory`] to the next of each.
//!
//! | Module | Job |
//! |---|---|
//! | `memory` | All that carries over between steps |
//! | `bodies` | Copies `Rigidbody`s in, and their motion back out |
//! | `colliders`, `shapes` | Copy colliders in |
//! | `warm_start` | Starts the solver from the last step's impulses |
//! | `sleep` | Decides which bodies are held still |
//! | `contacts` | Turns the pairs that touch into events |
//! | `rays` | Answers raycasts |
//! | `convert` | Crosses between our version of glam and rapier's |
//!
//! Rapier's world lasts for one step and is filled in the order of entities, so a step after a load
//! is the same as any other. Changes are found by comparing values, so it does not matter by which
//! route they were made. Rapier has no handedness, so space needs no conversion.

mod bodies;
mod colliders;
mod contacts;
mod convert;
mod memory;
mod rays;
mod shapes;
mod sleep;
mod warm_start;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::OnceLock;

use dotwork_ecs::World;
use glam::Vec3;
use rapier3d::prelude::{ColliderHandle, PhysicsWorld, RigidBodyHandle};

use self::convert::Convert;
pub(crate) use self::memory::Memory;
use self::memory::{ColliderKey, Key};
use self::rays::Targets;
use crate::error::Faults;
use crate::{Party, RayHit};

/// Twice rapier's default, since contact points are found anew in each step.
const SOLVER_ITERATIONS: usize = 8;

#[derive(Default)]
pub(crate) struct Simulation {
    memory: Memory,
    /// Made from the memory for the first ray after a step.
    targets: OnceLock<Box<Targets>>,
}

impl Simulation {
    pub fn resume(memory: Memory) -> Self {
        Self { memory, targets: OnceLock::new() }
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Advances by one fixed step, and gives what had to be left out.
    pub fn step(&mut self, world: &mut World, gravity: Vec3) -> Faults {
        let (before, mut faults) = (&mut self.memory, Faults::default());
        let mut now = Memory { gravity, ..Memory::default() };
        now.read_bodies(world, &mut faults);
        now.read_colliders(world, before, &mut faults);
        let changed = now.changes_since(before);
        if changed.is_empty() && now.bodies.values().all(sleep::is_drowsy) {
            contacts::repeat_overlaps(world, before);
        } else {
            self.targets.take();
            let before = mem::replace(before, now);
            match self.memory.bodies.is_empty() {
                true => self.memory.send_events(world, &before, &BTreeMap::new(), &BTreeSet::new()),
                false => self.simulate(world, &before, &changed, &mut faults),
            }
        }
        bodies::clear_inactive_forces(world);
        faults
    }

    fn simulate(
        &mut self,
        world: &mut World,
        before: &Memory,
        changed: &BTreeSet<Key>,
        faults: &mut Faults,
    ) {
        let (now, seconds) = (&mut self.memory, world.time().fixed_step());
        let mut stage = Stage::default();
        stage.rapier.gravity = now.gravity.convert();
        let parameters = &mut stage.rapier.integration_parameters;
        (parameters.dt, parameters.num_solver_iterations) = (seconds, SOLVER_ITERATIONS);
        parameters.contact_recycling = false;
        stage.insert_bodies(now, before);
        stage.insert_colliders(now);
        stage.push_bodies(now, seconds);
        stage.warm_start(before);
        stage.rapier.step();

        let collisions = stage.collisions();
        now.touching = stage.touching(&collisions);
        let sleepers = now.settle(&stage, before, changed, seconds);
        now.grips = stage.grips(before, &sleepers);
        now.write_bodies(world, &stage, &sleepers, faults);
        now.send_events(world, before, &collisions, &sleepers);
    }

    /// `direction` must be a unit vector.
    pub fn raycast(&self, origin: Vec3, direction: Vec3, max_distance: f32) -> Option<RayHit> {
        let targets = self.targets.get_or_init(|| Box::new(Targets::new(&self.memory)));
        targets.raycast(origin, direction, max_distance)
    }
}

/// Rapier's world for one step, and what ties it to entities.
#[derive(Default)]
struct Stage {
    rapier: PhysicsWorld,
    bodies: BTreeMap<Key, RigidBodyHandle>,
    /// The velocity of each body going into the step.
    approaches: BTreeMap<Key, Vec3>,
    /// A collider's `user_data` is its place here.
    colliders: Vec<(ColliderKey, Party)>,
}

impl Stage {
    fn collider(&self, handle: ColliderHandle) -> (ColliderKey, Party) {
        self.colliders[self.rapier.colliders[handle].user_data as usize]
    }
}
