//! Lets joints take hold, describes them to the solver, and breaks those that bore too much.

use std::iter;

use dotwork_ecs::{Entity, World};
use dotwork_transform::{Hierarchy, LocalToWorld};
use rapier3d::math::{Pose, Vector};
use rapier3d::prelude::{GenericJoint, ImpulseJoint, JointAxesMask, JointAxis, MotorModel};

use super::Step;
use crate::geometry::{Convert, canonical, is_rigid};
use crate::joint::{Freedom, Hold, Joint, JointKind};
use crate::mirror::{JointRecord, is_active};
use crate::simulation::{JointImpulses, JointKey};
use crate::{
    BallJoint, FixedJoint, HingeJoint, JointBreakEvent, Rigidbody, SliderJoint, SpringJoint,
};

/// A motor holds its speed as firmly as its force allows.
const MOTOR_GAIN: f32 = 1e6;

/// A joint that has taken hold of a dynamic actor.
pub(super) struct ActiveJoint {
    pub key: JointKey,
    pub record: JointRecord,
    /// Its own body and the other, where those are actors.
    pub actors: [Option<u32>; 2],
    /// The joint's frame on each: in the actor's space, or else in the world.
    frames: [Pose; 2],
    pub load: JointLoad,
    pub is_broken: bool,
}

/// What a joint bore in a step.
#[derive(Clone, Copy, Default)]
pub(super) struct JointLoad {
    /// Of the last substep, times the number of substeps.
    pub impulses: JointImpulses,
    /// Along and about its axes, summed over the substeps that were read.
    total: [f32; 6],
}

impl JointLoad {
    pub fn seed(&self, joint: &mut ImpulseJoint, substeps: usize) {
        for axis in 0..6 {
            let [lock, limit, motor] = self.impulses.map(|of| of[axis] / substeps as f32);
            joint.impulses[axis] = lock;
            joint.data.limits[axis].impulse = limit;
            joint.data.motors[axis].impulse = motor;
        }
    }

    pub fn read(&mut self, joint: &ImpulseJoint, substeps: usize) {
        for axis in 0..6 {
            let (limit, motor) = (joint.data.limits[axis].impulse, joint.data.motors[axis].impulse);
            for (kept, impulse) in
                self.impulses.iter_mut().zip([joint.impulses[axis], limit, motor])
            {
                kept[axis] = impulse * substeps as f32;
                self.total[axis] += impulse;
            }
        }
    }
}

impl ActiveJoint {
    pub fn for_rapier(&self, step: &Step<'_>) -> GenericJoint {
        let (kind, freedom) = (self.record.kind, &self.record.freedom);
        let mut joint = GenericJoint::new(match kind {
            JointKind::Fixed => JointAxesMask::LOCKED_FIXED_AXES,
            JointKind::Hinge => JointAxesMask::LOCKED_REVOLUTE_AXES,
            JointKind::Spring => JointAxesMask::empty(),
            JointKind::Ball => JointAxesMask::LOCKED_SPHERICAL_AXES,
            JointKind::Slider => JointAxesMask::LOCKED_PRISMATIC_AXES,
        });
        // Rapier measures the second body from the first, so the joint's own body is the second.
        [joint.local_frame2, joint.local_frame1] = self.frames;
        match kind {
            JointKind::Fixed => {}
            JointKind::Hinge | JointKind::Ball => drive(&mut joint, JointAxis::AngX, freedom),
            JointKind::Slider => drive(&mut joint, JointAxis::LinX, freedom),
            JointKind::Spring => tension(&mut joint, self.length(step), freedom),
        }
        if let Some(swing) = freedom.swing_limit {
            joint.coupled_axes = JointAxesMask::ANG_Y | JointAxesMask::ANG_Z;
            joint
                .set_limits(JointAxis::AngY, [0.0, swing])
                .set_limits(JointAxis::AngZ, [0.0, swing]);
        }
        joint
    }

    /// The distance between its two anchors.
    fn length(&self, step: &Step<'_>) -> f32 {
        let [own, other] = [0, 1].map(|end| {
            let anchor = self.frames[end].translation;
            self.actors[end].map_or(anchor, |actor| step.actors[actor as usize].start.pose * anchor)
        });
        own.distance(other)
    }
}

fn drive(joint: &mut GenericJoint, axis: JointAxis, freedom: &Freedom) {
    if let Some(limits) = freedom.limits {
        joint.set_limits(axis, limits);
    }
    if let Some(motor) = freedom.motor {
        joint.set_motor_velocity(axis, motor.target_velocity, MOTOR_GAIN);
        joint.set_motor_max_force(axis, motor.force.min(f32::MAX));
    } else if let Some(it) = freedom.spring.filter(|it| it.spring + it.damper > 0.0) {
        joint.set_motor_position(axis, it.target_position, it.spring, it.damper);
        joint.set_motor_model(axis, MotorModel::ForceBased);
    }
}

/// Makes a spring joint pull towards the nearer of its two distances, unless it is between them.
fn tension(joint: &mut GenericJoint, length: f32, freedom: &Freedom) {
    let (Some([least, most]), Some(it)) = (freedom.limits, freedom.spring) else { return };
    if !(least < length && length < most) && it.spring + it.damper > 0.0 {
        let rest = if length >= most { most } else { least };
        joint.coupled_axes = JointAxesMask::LIN_AXES;
        joint.set_motor_position(JointAxis::LinX, rest.max(0.0), it.spring, it.damper);
        joint.set_motor_model(JointAxis::LinX, MotorModel::ForceBased);
    }
}

/// Writes a joint's hold. One that loses it has broken, and is switched off.
fn write_hold(world: &mut World, (entity, kind): JointKey, hold: Option<Hold>) {
    fn write<J: Joint>(world: &mut World, entity: Entity, hold: Option<Hold>) {
        _ = world.get_mut::<J>(entity).map(|joint| joint.set_hold(hold));
        _ = world.set_enabled::<J>(entity, hold.is_some());
    }
    match kind {
        JointKind::Fixed => write::<FixedJoint>(world, entity, hold),
        JointKind::Hinge => write::<HingeJoint>(world, entity, hold),
        JointKind::Spring => write::<SpringJoint>(world, entity, hold),
        JointKind::Ball => write::<BallJoint>(world, entity, hold),
        JointKind::Slider => write::<SliderJoint>(world, entity, hold),
    }
}

impl Step<'_> {
    /// A new joint has woken its bodies, so only those that are awake need a look.
    pub(super) fn let_joints_take_hold(&mut self, world: &mut World) {
        let (mirror, memory) = (&self.simulation.mirror, &self.simulation.memory);
        let has_jumped = |body: Entity| {
            memory.renewed.contains(&body)
                || mirror.body(body).is_some_and(|body| body.settings.is_teleported)
        };
        let joints = memory.awake.keys().flat_map(|&body| mirror.joints_of(body));
        let loose = joints.filter(|(_, joint)| {
            joint.hold.is_none_or(|hold| hold.other.is_none() && has_jumped(joint.body()))
        });
        let holds =
            loose.filter_map(|(at, joint)| Some(((at, joint.kind), self.hold(world, joint)?)));
        for (key, hold) in holds.collect::<Vec<_>>() {
            write_hold(world, key, Some(hold));
            self.simulation.mirror.refresh(world, key.0);
        }
    }

    /// Where the joint would take hold now, unless what it is connected to is missing.
    fn hold(&self, world: &World, joint: &JointRecord) -> Option<Hold> {
        let (mirror, made_for) = (&self.simulation.mirror, joint.attachment);
        let connected = Some(Entity::from_bits(made_for.connected)).filter(|it| !it.is_null());
        if connected.is_some_and(|connected| !is_active(world, connected)) {
            return None;
        }
        let mut frame = mirror.body(joint.body())?.place.convert() * joint.frame.convert();
        if let Some(anchor) = made_for.connected_anchor {
            let matrix = connected.and_then(|connected| world.world_matrix(connected).ok());
            let anchor =
                matrix.map_or(anchor, |matrix| LocalToWorld(matrix).transform_point(anchor));
            frame.translation = anchor.convert();
        }
        let mut above =
            connected.into_iter().flat_map(|it| iter::once(it).chain(world.ancestors(it)));
        let other = above.find(|&it| mirror.body(it).is_some() || world.has::<Rigidbody>(it));
        if let Some(other) = other {
            frame = mirror.body(other)?.place.convert().inv_mul(&frame);
        }
        let (other, frame) = (other.map(Entity::to_bits), canonical(frame.convert()));
        (is_rigid(frame) && other != Some(made_for.body)).then_some(Hold { made_for, other, frame })
    }

    pub(super) fn gather_joints(&mut self) {
        let (mirror, memory) = (&self.simulation.mirror, &self.simulation.memory);
        let actors = self.actors.iter().filter(|actor| actor.is_dynamic());
        let joints = actors.flat_map(|actor| mirror.joints_of(actor.entity));
        let mut joints: Vec<_> = joints.map(|(at, joint)| ((at, joint.kind), joint)).collect();
        joints.sort_unstable_by_key(|&(key, _)| key);
        joints.dedup_by_key(|&mut (key, _)| key);
        let end = |body: Option<Entity>, frame: Pose| {
            let Some(body) = body else { return Some((None, frame)) };
            let at_rest = || Some((None, mirror.body(body)?.place.convert() * frame));
            self.actor_of.get(&body).map(|&actor| (Some(actor), frame)).or_else(at_rest)
        };
        let active = joints.into_iter().filter_map(|(key, record)| {
            let other = end(record.other(), record.hold?.frame.convert())?;
            let own = end(Some(record.body()), record.frame.convert())?;
            let impulses = memory.joint_impulses.get(&key).copied().unwrap_or_default();
            (own.0 != other.0).then_some(ActiveJoint {
                key,
                record: *record,
                actors: [own.0, other.0],
                frames: [own.1, other.1],
                load: JointLoad { impulses, ..JointLoad::default() },
                is_broken: false,
            })
        });
        self.joints = active.collect();
        let apart =
            self.joints.iter().map(|it| &it.record).filter(|it| !it.freedom.enable_collision);
        let pairs = apart.filter_map(|joint| Some((joint.body(), joint.other()?)));
        self.joined = pairs.map(|(a, b)| [a.min(b), a.max(b)]).collect();
        self.joined.sort_unstable();
    }

    pub(super) fn break_joints(&mut self, world: &mut World) -> Vec<JointBreakEvent> {
        let mut events = Vec::new();
        for joint in self.joints.iter_mut().filter(|joint| joint.record.freedom.can_break()) {
            let (linear, angular) = joint.load.total.split_at(3);
            let [force, torque] =
                [linear, angular].map(|it| Vector::from_slice(it).length() / self.seconds);
            let Freedom { break_force, break_torque, .. } = joint.record.freedom;
            if force > break_force || torque > break_torque {
                joint.is_broken = true;
                write_hold(world, joint.key, None);
                self.simulation.mirror.refresh(world, joint.key.0);
                let (body, connected) = (joint.record.body(), joint.record.other());
                events.push(JointBreakEvent { joint: joint.key.0, body, connected, force, torque });
            }
        }
        events
    }
}
