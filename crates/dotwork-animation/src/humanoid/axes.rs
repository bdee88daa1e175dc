//! Which way is up and which is forward, for a body and for the motion of its file.
//!
//! The two usually agree. But a capture's rest pose may be no human pose, so that a frame of its
//! motion has to stand in for it, and the actor can face any way in that frame. Exporters also turn
//! every frame to make Y the up axis, and leave the rest pose as it was.

use std::ops::Range;

use dotwork_transform::math::{self, rotate_vector};
use glam::{Quat, Vec3};

use super::HumanBone::{self, *};

/// The cosines within which a body's up and right count as an axis of the model. A stooped or
/// slightly turned rest pose should not tilt everything that it plays.
const UP_SNAP: f32 = 0.8;
const RIGHT_SNAP: f32 = 0.95;

/// The heights of the lowest joint, in leg lengths, at which a body stands on the model's floor.
pub(super) const ON_THE_FLOOR: Range<f32> = -0.15..0.35;

/// How a body is placed in one pose. The directions have unit length, or none.
pub(super) struct Stance {
    /// From the hips to the head.
    trunk: Vec3,
    /// From the feet to the head, as an axis of the model if it is near one.
    up: Vec3,
    /// From the left hip and shoulder to the right ones.
    across: Vec3,
    /// Whether the legs continue the trunk.
    is_standing: bool,
    /// Whether it is standing, and with its feet at a height of zero.
    is_on_the_floor: bool,
}

impl Stance {
    pub fn new(position: impl Fn(HumanBone) -> Vec3) -> Self {
        let span = |from, to| position(to) - position(from);
        let trunk = span(Hips, Head).normalize_or_zero();
        let up = snapped(span(LeftFoot, Head) + span(RightFoot, Head), UP_SNAP);
        let across = span(LeftUpperArm, RightUpperArm) + span(LeftUpperLeg, RightUpperLeg);
        let legs = [span(LeftFoot, LeftUpperLeg), span(RightFoot, RightUpperLeg)];
        let is_standing = legs.iter().all(|leg| leg.normalize_or_zero().dot(trunk) > 0.5);
        let sole = position(LeftFoot).dot(up).min(position(RightFoot).dot(up));
        let is_on_the_floor = is_standing && ON_THE_FLOOR.contains(&(sole / legs[0].length()));
        Self { trunk, up, across: across.normalize_or_zero(), is_standing, is_on_the_floor }
    }
}

/// Rotations that take +Y to an up and +Z to a front.
pub(super) struct MotionAxes {
    /// The example that the T-pose is made from, if the rest pose will not do.
    pub stand_in: Option<usize>,
    /// The axes of the body in the pose that its T-pose is made from.
    pub of_body: Quat,
    /// The axes that its clips are meant in.
    pub of_motion: Quat,
}

impl MotionAxes {
    pub fn find(rest: &Stance, examples: &[Stance]) -> Self {
        let shown_up = up_shown_by(examples);
        let upright = |it: &Stance| it.is_standing && shown_up.is_none_or(|up| it.up == up);
        let stand_in = examples.iter().position(upright).filter(|_| !rest.is_standing);
        let (of_body, up, mut right);
        if let Some(example) = stand_in.map(|index| &examples[index]) {
            // However little the actor has turned in this frame, the T-pose must not keep that.
            (of_body, up) = (axes(example.up, example.across), example.up);
            let has_sound_trunk = rest.trunk.dot(up) > UP_SNAP;
            right = if has_sound_trunk { right_of(up, rest.across) } else { usual_right(up) };
        } else {
            of_body = axes(rest.up, right_of(rest.up, rest.across));
            // A model that stands on its floor is right about up, or else a clip of it lying down
            // would topple it. Only +Y, which the formats agree on, can overrule it.
            let overrules = |&up: &Vec3| up == Vec3::Y || !rest.is_on_the_floor;
            up = shown_up.filter(overrules).unwrap_or(rest.up);
            let tilt = shortest_turn(rest.up, up, rest.across);
            right = right_of(up, rotate_vector(tilt, rest.across));
        }
        let faces_the_usual_way = |it: &&Stance| it.across.dot(usual_right(up)) > UP_SNAP;
        let is_axis = up.abs().max_element() == 1.0;
        if is_axis && is_most(examples.iter().filter(faces_the_usual_way).count(), examples.len()) {
            // A rest pose that is only turned a little keeps its own facing.
            right = if right.dot(usual_right(up)) < UP_SNAP { usual_right(up) } else { right };
        }
        Self { stand_in, of_body, of_motion: axes(up, right) }
    }
}

/// The axis along which most of the `examples` stand on the floor.
fn up_shown_by(examples: &[Stance]) -> Option<Vec3> {
    let standing =
        |up: Vec3| examples.iter().filter(|it| it.is_on_the_floor && it.up == up).count();
    [Vec3::Y, Vec3::Z, Vec3::NEG_Z].into_iter().find(|&up| is_most(standing(up), examples.len()))
}

fn is_most(count: usize, total: usize) -> bool {
    count > 0 && count * 3 >= total * 2
}

fn usual_right(up: Vec3) -> Vec3 {
    if up.x.abs() > UP_SNAP { Vec3::Z } else { Vec3::X }
}

fn right_of(up: Vec3, across: Vec3) -> Vec3 {
    snapped(across - up * across.dot(up), RIGHT_SNAP)
}

fn axes(up: Vec3, right: Vec3) -> Quat {
    math::look_rotation(right.cross(up), up)
}

/// The nearest axis of the model if the angle to it has at least this `cosine`.
fn snapped(direction: Vec3, cosine: f32) -> Vec3 {
    let direction = direction.normalize_or_zero();
    let axis = Vec3::AXES[direction.abs().max_position()];
    let along = direction.dot(axis);
    if along.abs() > cosine { axis * along.signum() } else { direction }
}

/// The shortest turn from one direction to another, or half a turn about `fallback` if they are
/// opposite.
pub(super) fn shortest_turn(from: Vec3, to: Vec3, fallback: Vec3) -> Quat {
    let (axis, along) = (from.cross(to), from.dot(to));
    let is_opposite = axis.length() < -1e-5 * along;
    math::axis_angle(if is_opposite { fallback } else { axis }, math::atan2(axis.length(), along))
}
