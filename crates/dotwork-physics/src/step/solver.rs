//! Has rapier solve one batch of islands, in a world that is made for it and then dropped.

use dotwork_storage::FastMap;
use rapier3d::geometry::NEW_CONTACT_BIT;
use rapier3d::math::{Pose, Vector};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::prelude::{
    ColliderBuilder, ColliderSet, ImpulseJointHandle, LockedAxes, PhysicsWorld, RigidBodyBuilder,
    RigidBodyHandle, RigidBodySet,
};

use super::Step;
use super::actors::{Actor, State};
use super::handover::{Handover, address};
use super::joints::JointLoad;
use crate::Rigidbody;
use crate::geometry::{CONTACT_MARGIN, Convert};
use crate::simulation::{MAX_POINTS, Workspace};

/// How stiff contacts are, in hertz, between bodies and against immovable colliders. These are twice
/// rapier's defaults, with which a stack of twenty boxes topples.
const STIFFNESS: [f32; 2] = [60.0, 120.0];

/// How much work an island gets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effort {
    /// One body with no joint. No impulse has to be passed on, so rapier's usual substeps do.
    Lone,
    /// Bodies that rest or hang on each other get twice as many.
    Linked,
    /// The same, one substep at a time. Rapier reports only the last substep's impulses, and a joint
    /// that can break must feel a blow in any of them.
    Measured,
}

impl Effort {
    fn substeps(self) -> usize {
        if self == Self::Lone { 4 } else { 8 }
    }
}

/// A manifold's impulses, in the units of a `Contact`.
#[derive(Clone, Copy, Default)]
struct Impulses {
    totals: [f32; MAX_POINTS],
    pushes: [f32; MAX_POINTS],
    friction: Vector,
    twist: f32,
}

/// Some islands, as indices into the step's lists, and what became of them.
pub(super) struct Batch {
    effort: Effort,
    pub actors: Vec<u32>,
    pub manifolds: Vec<usize>,
    pub joints: Vec<usize>,
    ends: Vec<State>,
    impulses: Vec<Impulses>,
    loads: Vec<JointLoad>,
}

/// Rapier's world for one batch.
struct Stage<'a> {
    step: &'a Step<'a>,
    workspace: &'a mut Workspace,
    rapier: PhysicsWorld,
    bodies: FastMap<u32, RigidBodyHandle>,
}

impl Batch {
    pub fn new(effort: Effort) -> Self {
        let (actors, manifolds, joints, ends, impulses, loads) = Default::default();
        Self { effort, actors, manifolds, joints, ends, impulses, loads }
    }

    pub fn solve(&mut self, step: &Step<'_>, workspace: &mut Workspace) {
        let substeps = self.effort.substeps();
        let calls = if self.effort == Effort::Measured { substeps } else { 1 };
        let pipeline = workspace.pipeline.take_if(|_| self.joints.is_empty());
        let mut stage = Stage::new(step, workspace, self.actors.len(), substeps / calls, calls);
        if let Some(pipeline) = pipeline {
            stage.rapier.physics_pipeline = pipeline;
        }
        let bodies: Vec<_> = self.actors.iter().map(|&actor| stage.body(actor)).collect();
        stage.insert_manifolds(&self.manifolds, self.effort);
        let joints = stage.insert_joints(&self.joints, substeps);
        self.impulses.resize(self.manifolds.len(), Impulses::default());
        self.loads.resize(self.joints.len(), JointLoad::default());
        for _ in 0..calls {
            stage.rapier.step();
            stage.read_impulses(&mut self.impulses, substeps as f32);
            for (load, &handle) in self.loads.iter_mut().zip(&joints) {
                stage.rapier.impulse_joints.get(handle).inspect(|joint| load.read(joint, substeps));
            }
        }
        let ends = bodies.into_iter().map(|handle| &stage.rapier.bodies[handle]).map(|body| {
            // Rapier switches off a body whose numbers have overflowed.
            let velocity = if body.is_enabled() { body.linvel() } else { Vector::NAN };
            State { pose: *body.position(), velocity, spin: body.angvel() }
        });
        self.ends = ends.collect();
        if self.joints.is_empty() {
            stage.workspace.pipeline = Some(stage.rapier.physics_pipeline);
        }
    }

    pub fn hand_back(self, step: &mut Step<'_>) {
        for (actor, end) in self.actors.into_iter().zip(self.ends) {
            step.actors[actor as usize].end = end;
        }
        for (manifold, impulses) in self.manifolds.into_iter().zip(self.impulses) {
            let contact = &mut step.manifolds[manifold].contact;
            (contact.friction, contact.twist) = (impulses.friction.convert(), impulses.twist);
            for (index, point) in contact.points_mut().iter_mut().enumerate() {
                (point.total, point.push) = (impulses.totals[index], impulses.pushes[index]);
            }
            contact.is_touching =
                contact.points().iter().any(|it| it.distance < CONTACT_MARGIN || it.total > 0.0);
        }
        for (joint, load) in self.joints.into_iter().zip(self.loads) {
            step.joints[joint].load = load;
        }
    }
}

impl<'a> Stage<'a> {
    fn new(
        step: &'a Step<'a>,
        workspace: &'a mut Workspace,
        bodies: usize,
        substeps: usize,
        calls: usize,
    ) -> Self {
        let mut rapier = PhysicsWorld {
            gravity: step.gravity,
            bodies: RigidBodySet::with_capacity(bodies + 1),
            ..PhysicsWorld::default()
        };
        rapier.physics_pipeline.counters.disable();
        let parameters = &mut rapier.integration_parameters;
        (parameters.dt, parameters.num_solver_iterations) = (step.seconds / calls as f32, substeps);
        parameters.contact_softness.natural_frequency = STIFFNESS[0];
        parameters.static_contact_softness.natural_frequency = STIFFNESS[1];
        parameters.normalized_prediction_distance = CONTACT_MARGIN;
        parameters.normalized_max_linear_velocity = f32::MAX;
        parameters.warmstart_joints = true;
        // All three work on shapes, and rapier sees only stand-ins.
        (parameters.contact_clustering, parameters.contact_recycling) = (false, false);
        parameters.max_ccd_substeps = 0;
        let bodies = FastMap::with_capacity_and_hasher(bodies, Default::default());
        Self { step, workspace, rapier, bodies }
    }

    /// Rapier's body for an actor. A kinematic one is added to each batch that needs it.
    fn body(&mut self, actor: u32) -> RigidBodyHandle {
        *self.bodies.entry(actor).or_insert_with(|| {
            let Actor { settings, mass, gravity_scale, start, .. } =
                &self.step.actors[actor as usize];
            let builder = match settings.is_kinematic {
                true => RigidBodyBuilder::kinematic_velocity_based(),
                false => RigidBodyBuilder::dynamic()
                    .additional_mass_properties(*mass)
                    .gravity_scale(*gravity_scale)
                    .locked_axes(locked_axes(settings)),
            };
            let builder = builder.pose(start.pose).linvel(start.velocity).angvel(start.spin);
            let builder = builder.gyroscopic_forces_enabled(false).allow_fast_rotation(true);
            self.rapier.insert_body(builder.can_sleep(false))
        })
    }

    fn insert_manifolds(&mut self, indices: &[usize], effort: Effort) {
        let step = self.step;
        let manifolds = || indices.iter().map(|&index| &step.manifolds[index]);
        let mut regions: FastMap<u32, Aabb> = FastMap::default();
        regions.reserve(2 * indices.len());
        for manifold in manifolds() {
            let count = manifold.contact.points().len();
            for slot in manifold.slots {
                let region = regions.entry(slot).or_insert_with(Aabb::new_invalid);
                manifold.positions[..count].iter().for_each(|&point| region.take_point(point));
            }
        }
        let mut slots: Vec<u32> = regions.keys().copied().collect();
        slots.sort_unstable_by_key(|&slot| step.simulation.mirror.collider(slot).key);
        self.rapier.colliders = ColliderSet::with_capacity(slots.len());
        let stand_ins = slots.into_iter().map(|it| (it, self.stand_in(it, regions[&it], effort)));
        let stand_ins: FastMap<u32, (usize, Vector)> = stand_ins.collect();
        let mut handover = Handover::new(indices.len(), effort.substeps());
        manifolds().for_each(|it| handover.add(it, it.slots.map(|slot| stand_ins[&slot])));
        self.rapier.narrow_phase.set_query_dispatcher(handover);
    }

    /// Adds a collider's stand-in, and gives the address of its shape and its middle.
    fn stand_in(&mut self, slot: u32, region: Aabb, effort: Effort) -> (usize, Vector) {
        let side = self.step.side(slot);
        // Between single substeps rapier looks again, and must still find the stand-ins together.
        let spare = if effort == Effort::Measured { side.travel.length() } else { 0.0 };
        let (half, middle) = (region.half_extents() + spare, region.center());
        let body_pose = side.actor.map_or(Pose::IDENTITY, |(_, actor)| actor.start.pose);
        let collider = ColliderBuilder::new(self.workspace.cuboid(half))
            .position(body_pose.inv_mul(&Pose::from_translation(middle)))
            .friction(side.collider.material.friction)
            .restitution(side.collider.material.bounciness)
            .density(0.0);
        let (address, body) = (address(&*collider.shape), side.actor.map(|it| self.body(it.0)));
        self.rapier.insert_collider(collider, body);
        (address, middle)
    }

    fn insert_joints(&mut self, indices: &[usize], substeps: usize) -> Vec<ImpulseJointHandle> {
        let (step, mut ground) = (self.step, None);
        let handles = indices.iter().map(|&index| {
            let joint = &step.joints[index];
            let [own, other] = joint.actors.map(|actor| match actor {
                Some(actor) => self.body(actor),
                None => *ground
                    .get_or_insert_with(|| self.rapier.insert_body(RigidBodyBuilder::fixed())),
            });
            let joints = &mut self.rapier.impulse_joints;
            let handle = joints.insert(other, own, joint.for_rapier(step), false);
            if let Some(inserted) = joints.get_mut(handle, false) {
                joint.load.seed(inserted, substeps);
            }
            handle
        });
        handles.collect()
    }

    fn read_impulses(&self, all: &mut [Impulses], substeps: f32) {
        for manifold in
            self.rapier.narrow_phase.contact_pairs().flat_map(|it| it.solver_manifolds())
        {
            let impulses = &mut all[manifold.subshape1 as usize];
            *impulses = Impulses { totals: impulses.totals, ..Impulses::default() };
            for solved in &manifold.data.solver_contacts {
                let index = (solved.contact_id[0] & !NEW_CONTACT_BIT) as usize;
                let data = &manifold.points[index].data;
                impulses.totals[index] += data.impulse;
                impulses.pushes[index] = data.warmstart_impulse * substeps;
                impulses.friction = data.warmstart_tangent_world * substeps;
                impulses.twist = data.warmstart_twist_impulse * substeps;
            }
        }
    }
}

fn locked_axes(body: &Rigidbody) -> LockedAxes {
    let axes = [
        LockedAxes::TRANSLATION_LOCKED_X,
        LockedAxes::TRANSLATION_LOCKED_Y,
        LockedAxes::TRANSLATION_LOCKED_Z,
        LockedAxes::ROTATION_LOCKED_X,
        LockedAxes::ROTATION_LOCKED_Y,
        LockedAxes::ROTATION_LOCKED_Z,
    ];
    let frozen = body.freeze_position.into_iter().chain(body.freeze_rotation);
    frozen.zip(axes).filter(|&(is_frozen, _)| is_frozen).map(|it| it.1).collect()
}
