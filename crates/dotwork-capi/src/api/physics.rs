//! Pushing and moving bodies, and the events of a step. Views reach the rest of their fields.

use std::ffi::c_char;

use dotwork::ecs::{Entity, World};
use dotwork::glam::{Quat, Vec3};
use dotwork::physics::{
    self, CharacterHitEvent, CollisionEvent, ForceMode, JointBreakEvent, Party, Phase, Physics,
    Rigidbody, TriggerEvent,
};

use crate::boundary::error::{ApiError, Result, at_most, dw_error, dw_status};
use crate::boundary::list::dw_list;
use crate::boundary::pointers::{OutPointer, text, value, vector};
use crate::boundary::values::dw_entity;
use crate::state::handle::{ask_entity, ask_world, dw_world, with_entity, with_world};
use crate::state::modules::{DW_MODULE_PHYSICS, Modules};
use crate::state::skipped::defer_call;
use crate::state::visit::{defer, dw_chunk};

/// How a push changes a velocity: one of the `DW_PUSH_` constants.
pub type dw_push_mode = u32;

/// By the push, times the step, over the mass.
pub const DW_PUSH_FORCE: dw_push_mode = 1;
/// By the push times the step.
pub const DW_PUSH_ACCELERATION: dw_push_mode = 2;
/// By the push over the mass.
pub const DW_PUSH_IMPULSE: dw_push_mode = 3;
/// By the push itself.
pub const DW_PUSH_VELOCITY_CHANGE: dw_push_mode = 4;

/// Two solid colliders touch, one of them on a body that is not kinematic.
pub const DW_CONTACT_COLLISION: u32 = 1;
/// `other` is in the trigger `first`.
pub const DW_CONTACT_TRIGGER: u32 = 2;
/// The character `first` has run into `other`.
pub const DW_CONTACT_CHARACTER_HIT: u32 = 3;
/// The joint on `first.collider` has broken. `impulse` has the force and the torque that it bore.
pub const DW_CONTACT_JOINT_BREAK: u32 = 4;

pub const DW_PHASE_ENTER: u32 = 1;
pub const DW_PHASE_STAY: u32 = 2;
pub const DW_PHASE_EXIT: u32 = 3;

/// A collider, and the body that it belongs to, which is null if it is static.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct dw_party {
    pub collider: dw_entity,
    pub body: dw_entity,
}

/// An event of a physics step. What its kind does not have is zero.
#[repr(C)]
#[derive(Default)]
pub struct dw_contact {
    /// One of the `DW_PHASE_` constants.
    pub phase: u32,
    pub first: dw_party,
    pub other: dw_party,
    pub point: [f32; 3],
    pub normal: [f32; 3],
    pub impulse: [f32; 3],
    /// For a character, the motion that it tried.
    pub relative_velocity: [f32; 3],
}

/// How far a character went, and where it was stopped.
#[repr(C)]
pub struct dw_character_move {
    pub moved: [f32; 3],
    pub below: bool,
    pub sides: bool,
    pub above: bool,
}

impl From<Party> for dw_party {
    fn from(party: Party) -> Self {
        Self { collider: party.collider.into(), body: party.body.into() }
    }
}

fn phase_number(phase: Phase) -> u32 {
    match phase {
        Phase::Enter => DW_PHASE_ENTER,
        Phase::Exit => DW_PHASE_EXIT,
        _ => DW_PHASE_STAY,
    }
}

fn physics_of(world: &mut World) -> Result<&mut Physics> {
    Modules::require(world, DW_MODULE_PHYSICS)?;
    Ok(world.resource_mut())
}

/// A force and a torque, either of which may be missing.
#[derive(Clone, Copy)]
struct Push(Option<Vec3>, Option<Vec3>, ForceMode);

impl Push {
    /// Needs POINTERS.
    unsafe fn new(force: *const f32, torque: *const f32, mode: dw_push_mode) -> Result<Self> {
        let mode = match mode {
            DW_PUSH_FORCE => ForceMode::Force,
            DW_PUSH_ACCELERATION => ForceMode::Acceleration,
            DW_PUSH_IMPULSE => ForceMode::Impulse,
            DW_PUSH_VELOCITY_CHANGE => ForceMode::VelocityChange,
            _ => return Err(ApiError::argument(format_args!("{mode} is no `DW_PUSH_`"))),
        };
        // SAFETY: passed on to the caller.
        let read = |at: *const f32, name| (!at.is_null()).then(|| unsafe { vector(at, name) });
        Ok(Self(read(force, "force").transpose()?, read(torque, "torque").transpose()?, mode))
    }

    fn apply(self, world: &mut World, entity: Entity) -> Result {
        Modules::require(world, DW_MODULE_PHYSICS)?;
        let (Self(force, torque, mode), body) = (self, world.get_mut::<Rigidbody>(entity)?);
        force.into_iter().for_each(|force| body.add_force(force, mode));
        torque.into_iter().for_each(|torque| body.add_torque(torque, mode));
        Ok(())
    }
}

/// Pushes a body once, at the next fixed step. `force` and `torque` are three floats in world space,
/// or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_body_push(
    world: dw_world,
    body: dw_entity,
    force: *const f32,
    torque: *const f32,
    mode: dw_push_mode,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| Push::new(force, torque, mode)?.apply(world, body.into()))
    }
}

/// Defers `dw_body_push`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_defer_push(
    chunk: *const dw_chunk,
    body: dw_entity,
    force: *const f32,
    torque: *const f32,
    mode: dw_push_mode,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        defer(chunk, body, error, |commands, _, body| {
            let push = Push::new(force, torque, mode)?;
            defer_call(commands, "dw_defer_push", body, move |world, body| push.apply(world, body));
            Ok(())
        })
    }
}

/// Puts a body or a character at a place in the world, pushing nothing on its way. `position` is
/// three floats, and `rotation` the four of a unit quaternion.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_body_teleport(
    world: dw_world,
    body: dw_entity,
    position: *const f32,
    rotation: *const f32,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_entity(world, body, error, |world, body| {
            Modules::require(world, DW_MODULE_PHYSICS)?;
            let rotation = Quat::from_array(value(rotation.cast(), "rotation")?);
            physics::teleport(world, body, vector(position, "position")?, rotation)
                .map_err(ApiError::argument)
        })
    }
}

/// Tells whether a body is asleep.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_body_is_sleeping(
    world: dw_world,
    body: dw_entity,
    sleeping: *mut bool,
    error: *mut dw_error,
) -> dw_status {
    let ask = |world: &mut World, body| {
        Modules::require(world, DW_MODULE_PHYSICS)?;
        Ok(world.resource::<Physics>().is_sleeping(body))
    };
    // SAFETY: POINTERS.
    unsafe { ask_entity(world, body, (sleeping, "sleeping"), error, ask) }
}

/// Moves an entity that has a `CharacterController` by three floats, at once. It slides along walls
/// and climbs steps. The host applies gravity. `result` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_character_move_by(
    world: dw_world,
    character: dw_entity,
    motion: *const f32,
    result: *mut dw_character_move,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_entity(world, character, error, |world, character| {
            Modules::require(world, DW_MODULE_PHYSICS)?;
            let done = physics::move_character(world, character, vector(motion, "motion")?)
                .map_err(ApiError::argument)?;
            if let Some(result) = OutPointer::optional(result) {
                let (below, sides, above) = (done.below, done.sides, done.above);
                result.put(dw_character_move { moved: done.moved.into(), below, sides, above });
            }
            Ok(())
        })
    }
}

/// Sets gravity, from three floats. It is 9.81 downwards at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_physics_set_gravity(
    world: dw_world,
    gravity: *const f32,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        with_world(world, error, |world| {
            physics_of(world)?.set_gravity(vector(gravity, "gravity")?);
            Ok(())
        })
    }
}

/// Says whether colliders on two layers, each from 0 to 31, meet. All do at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_physics_set_layers_collide(
    world: dw_world,
    first: u8,
    second: u8,
    collide: bool,
    error: *mut dw_error,
) -> dw_status {
    let set = |world: &mut World| {
        at_most(31, first.max(second).into(), "layer")?;
        physics_of(world)?.set_layers_collide(first, second, collide);
        Ok(())
    };
    // SAFETY: POINTERS.
    unsafe { with_world(world, error, set) }
}

/// Lets queries see the colliders that have moved, come or gone since the frame or the last step
/// began.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_physics_sync(world: dw_world, error: *mut dw_error) -> dw_status {
    let sync = |world: &mut World| {
        Modules::require(world, DW_MODULE_PHYSICS)?;
        physics::sync_transforms(world);
        Ok(())
    };
    // SAFETY: POINTERS.
    unsafe { with_world(world, error, sync) }
}

fn contacts(world: &mut World, reader: &str, kind: u32) -> Result<dw_list> {
    Modules::require(world, DW_MODULE_PHYSICS)?;
    Ok(match kind {
        DW_CONTACT_COLLISION => {
            dw_list::of(world.read_events::<CollisionEvent>(reader).map(|it| dw_contact {
                phase: phase_number(it.phase),
                first: it.this.into(),
                other: it.other.into(),
                point: it.point.into(),
                normal: it.normal.into(),
                impulse: it.impulse.into(),
                relative_velocity: it.relative_velocity.into(),
            }))
        }
        DW_CONTACT_TRIGGER => {
            dw_list::of(world.read_events::<TriggerEvent>(reader).map(|it| dw_contact {
                phase: phase_number(it.phase),
                first: it.trigger.into(),
                other: it.other.into(),
                ..dw_contact::default()
            }))
        }
        DW_CONTACT_CHARACTER_HIT => {
            dw_list::of(world.read_events::<CharacterHitEvent>(reader).map(|it| dw_contact {
                first: dw_party { collider: it.character.into(), body: it.character.into() },
                other: it.other.into(),
                point: it.point.into(),
                normal: it.normal.into(),
                relative_velocity: it.motion.into(),
                ..dw_contact::default()
            }))
        }
        DW_CONTACT_JOINT_BREAK => {
            dw_list::of(world.read_events::<JointBreakEvent>(reader).map(|it| dw_contact {
                first: dw_party { collider: it.joint.into(), body: it.body.into() },
                other: dw_party { body: it.connected.into(), ..dw_party::default() },
                impulse: [it.force, it.torque, 0.0],
                ..dw_contact::default()
            }))
        }
        _ => return Err(ApiError::argument(format_args!("{kind} is no `DW_CONTACT_`"))),
    })
}

/// As `dw_events_read`, for the events of one `DW_CONTACT_` kind. It lists them as `dw_contact`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dw_contacts_read(
    world: dw_world,
    reader: *const c_char,
    kind: u32,
    events: *mut dw_list,
    error: *mut dw_error,
) -> dw_status {
    // SAFETY: POINTERS.
    unsafe {
        ask_world(world, (events, "events"), error, |world| {
            contacts(world, text(reader, "reader")?, kind)
        })
    }
}
