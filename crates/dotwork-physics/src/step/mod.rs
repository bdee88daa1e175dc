//! One fixed step. It looks only at the bodies that are awake, and at what is near them.
//!
//! | Module | Job |
//! |---|---|
//! | `actors` | Gathers the bodies that are awake, and wakes the sleepers that they reach |
//! | `joints` | Lets joints take hold, describes them to the solver, and breaks them |
//! | `pairs` | Finds the colliders that are close, and the triggers' overlaps |
//! | `manifolds` | Finds the points at which two shapes meet |
//! | `seams` | Drops the contacts with edges that are hidden in a floor |
//! | `islands` | Splits the bodies into islands, and those into batches for the workers |
//! | `solver`, `handover` | Have rapier solve one batch |
//! | `continuous` | Stops fast bodies at what they would have passed through |
//! | `results` | Puts islands to sleep, and writes the other bodies' components |
//! | `report` | Sends the events |
//!
//! Rapier's world lasts for one batch of one step, and is filled in an order that follows from the
//! entities. So a step after a load is the same as any other, on any number of workers.

mod actors;
mod continuous;
mod handover;
mod islands;
mod joints;
mod manifolds;
mod pairs;
mod report;
mod results;
mod seams;
mod solver;

use std::mem;

use dotwork_ecs::{Entity, World};
use dotwork_storage::FastMap;
use rapier3d::math::Vector;

use self::actors::{Actor, AwakeCollider};
use self::joints::ActiveJoint;
use self::manifolds::Manifold;
use crate::Rigidbody;
use crate::error::{Fault, Faults};
use crate::layers::IgnoredPairs;
use crate::simulation::Simulation;

/// What a step works on. Nothing in it outlasts the step.
struct Step<'a> {
    simulation: &'a mut Simulation,
    seconds: f32,
    /// The fixed clock at the end of the step.
    clock: f64,
    gravity: Vector,
    matrices: [IgnoredPairs; 2],
    actors: Vec<Actor>,
    actor_of: FastMap<Entity, u32>,
    awake_colliders: Vec<AwakeCollider>,
    joints: Vec<ActiveJoint>,
    /// The pairs of bodies that a joint keeps from colliding, the lower first, sorted.
    joined: Vec<[Entity; 2]>,
    /// Sorted by their keys.
    manifolds: Vec<Manifold>,
}

impl Simulation {
    /// Advances by one fixed step, and gives what had to be left out.
    pub fn step(&mut self, world: &mut World, gravity: Vector, matrix: IgnoredPairs) -> Faults {
        self.sync(world);
        let mut faults = Faults::default();
        self.mirror.faults.iter().for_each(|(&entity, &fault)| faults.add(entity, fault));
        for entity in self.memory.renewed.clone() {
            self.memory.edited.insert(entity);
            self.wake(entity);
        }
        let step = Step {
            seconds: world.time().fixed_step(),
            clock: world.time().elapsed(),
            gravity,
            matrices: [matrix, self.memory.scene_matrix],
            actors: Vec::with_capacity(self.memory.awake.len()),
            actor_of: FastMap::default(),
            awake_colliders: Vec::with_capacity(self.memory.awake.len()),
            joints: Vec::new(),
            joined: Vec::new(),
            manifolds: Vec::new(),
            simulation: self,
        };
        step.run(world, &mut faults);

        // A bad force would otherwise keep its body out for good.
        for (&entity, _) in self.mirror.faults.iter().filter(|it| *it.1 == Fault::Motion) {
            _ = world.get_mut(entity).map(Rigidbody::clear_forces);
        }
        faults
    }
}

impl Step<'_> {
    fn run(mut self, world: &mut World, faults: &mut Faults) {
        let scheduler = world.scheduler().clone();
        self.let_joints_take_hold(world);
        self.gather_actors();
        self.gather_joints();
        let memory = &mut self.simulation.memory;
        if !memory.contacts.is_sorted_by_key(|contact| contact.key) {
            memory.contacts.sort_by_cached_key(|contact| contact.key);
        }
        let mut overlaps = self.find_pairs(&scheduler);
        let islands = self.find_islands();
        self.solve(&islands, &scheduler);
        self.stop_tunnelling();
        self.sweep_triggers(&mut overlaps);
        let broken = self.break_joints(world);
        let falls_asleep = self.choose_sleepers(&islands);

        self.send_events(world, overlaps, &islands, &falls_asleep);
        broken.into_iter().for_each(|event| report::send_break(world, event));
        self.keep_contacts(&islands, &falls_asleep);
        for awake in mem::take(&mut self.awake_colliders) {
            self.simulation.mirror.collider_mut(awake.slot).awake_index = None;
        }
        self.write_bodies(world, &islands, &falls_asleep, faults);

        let Simulation { mirror, memory, .. } = self.simulation;
        memory.edited.clear();
        memory.renewed.clear();
        if !self.actors.is_empty() {
            mirror.commit();
            mirror.ignore_writes(world);
        }
    }
}
