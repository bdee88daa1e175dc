//! Skeletons written as text, and a few clips.

use dotwork_animation::{
    AnimationPlayer, Avatar, Clip, Controller, HumanBone, Interpolation, Joint, JointPose, Motion,
    Parameter, Skeleton, State, Track, Transition,
};
use dotwork_ecs::{Scheduler, World};
use dotwork_storage::Blob;
use glam::Vec3;

/// A joint on each line, indented under its parent: `name = x y z`. A line with a `*` in its name
/// stands for a left and a right one, with `marks` in place of the star.
pub fn skeleton(text: &str, marks: [&str; 2]) -> Blob<Skeleton> {
    let mut joints = Vec::new();
    let mut open: Vec<(usize, [usize; 2])> = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        open.retain(|&(above, _)| above < indent);
        let (name, numbers) = line.trim().split_once(" = ").unwrap();
        let numbers: Vec<f32> = numbers.split(' ').map(|it| it.parse().unwrap()).collect();
        let mut add = |side: usize, flip: f32| {
            let position = Vec3::from_slice(&numbers) * Vec3::new(flip, 1.0, 1.0);
            let (name, rest) = (name.replace('*', marks[side]), JointPose::from_position(position));
            joints.push(Joint::new(name, open.last().map(|(_, parents)| parents[side]), rest));
            joints.len() - 1
        };
        let added = if name.contains('*') { [add(0, -1.0), add(1, 1.0)] } else { [add(0, 1.0); 2] };
        open.push((indent, added));
    }
    Blob::new(Skeleton::new(joints).unwrap())
}

pub const SIDES: [&str; 2] = ["Left", "Right"];

/// In a T-pose, with its hips at a height of 1.
pub const TALL: &str = "
rig:Hips = 0 1 0
  rig:Spine = 0 0.1 0
    rig:Spine1 = 0 0.1 0
      rig:Spine2 = 0 0.1 0
        rig:Neck = 0 0.2 0
          rig:Head = 0 0.1 0
            rig:HeadTop_End = 0 0.2 0
        rig:*Shoulder = 0.05 0.1 0
          rig:*Arm = 0.15 0 0
            rig:*ForeArm = 0.3 0 0
              rig:*Hand = 0.25 0 0
                rig:*HandIndex1 = 0.08 0 0.02
                  rig:*HandIndex2 = 0.03 0 0
                rig:*HandThumb1 = 0.02 0 0.03
  rig:*UpLeg = 0.1 -0.05 0
    rig:*Leg = 0 -0.45 0
      rig:*Foot = 0 -0.42 0
        rig:*ToeBase = 0 -0.06 0.14";

/// In an A-pose with bent elbows and knees, with no neck or toes, and with joints that are no bones.
pub const SHORT: &str = "
root = 0 0 0
  pelvis = 0 0.5 0
    spine_01 = 0 0.15 0
      head = 0 0.3 0
      upperarm_* = 0.2 0.2 0
        upperarm_twist_01_* = 0.05 -0.05 0
          lowerarm_* = 0.1 -0.1 0
            hand_* = 0.08 -0.1 0.1
              weapon_* = 0.05 0 0
    thigh_* = 0.12 0 0
      calf_* = 0.02 -0.22 0.05
        foot_* = 0.02 -0.22 -0.05
  ik_foot_* = 0.16 0.06 0
  ik_hand_* = 0.4 0.6 0.1";

pub fn tall() -> Blob<Skeleton> {
    skeleton(TALL, SIDES)
}

pub fn short() -> Blob<Skeleton> {
    skeleton(SHORT, ["l", "r"])
}

/// The same skeleton with each joint's name and rest pose passed through `change`.
pub fn altered(
    skeleton: &Skeleton,
    change: impl Fn(usize, &mut String, &mut JointPose),
) -> Blob<Skeleton> {
    let joints = skeleton.joints().iter().enumerate().map(|(index, joint)| {
        let (mut name, mut rest) = (joint.name().to_owned(), joint.rest());
        change(index, &mut name, &mut rest);
        Joint::new(name, joint.parent(), rest)
    });
    Blob::new(Skeleton::new(joints.collect()).unwrap())
}

pub fn position(avatar: &Avatar, pose: &[JointPose], bone: HumanBone) -> Vec3 {
    avatar.skeleton().matrices(pose)[avatar.bones().get(bone).unwrap()].position()
}

/// A clip in which joint 0 goes from `from` to `to` along X in `seconds`.
pub fn slide(name: &str, from: f32, to: f32, seconds: f32) -> Blob<Clip> {
    let values = [from, to].map(|x| Vec3::X * x);
    let track = Track::position(0, Interpolation::Linear, vec![0.0, seconds], &values);
    Blob::new(Clip::new(name, vec![track]).unwrap())
}

pub fn sliding(from: f32, to: f32, seconds: f32) -> Motion {
    Motion::new(slide("Slide", from, to, seconds))
}

/// A clip that holds joint 0 at `position`.
pub fn holding(position: Vec3) -> Motion {
    let track = Track::position(0, Interpolation::Step, vec![0.0, 1.0], &[position; 2]);
    Motion::new(Blob::new(Clip::new("Hold", vec![track]).unwrap()))
}

pub fn one_joint() -> Blob<Skeleton> {
    skeleton("root = 0 0 0", SIDES)
}

/// A player on [`one_joint`], with the numbers `x` and `y`.
pub fn player_of(states: Vec<State>, transitions: &[Transition]) -> AnimationPlayer {
    let (numbers, mut states) =
        (["x", "y"].map(|it| (it, Parameter::Number(0.0))), states.into_iter());
    let mut controller =
        Controller::with_parameters(&one_joint(), numbers, states.next().unwrap()).unwrap();
    states.for_each(|state| controller.add_state(state).unwrap());
    transitions.iter().for_each(|it| controller.add_transition(it).unwrap());
    AnimationPlayer::new(Blob::new(controller))
}

pub fn world(workers: usize) -> World {
    let mut world = World::with_scheduler(Scheduler::with_workers(workers));
    dotwork_animation::install(&mut world);
    dotwork_animation::install(&mut world);
    world
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: Vec3) {
    assert!(actual.abs_diff_eq(expected, 1e-4), "{actual} is not {expected}");
}

#[track_caller]
pub fn assert_says<T: std::fmt::Debug>(result: Result<T, impl ToString>, parts: &[&str]) {
    let message = result.map_err(|error| error.to_string()).unwrap_err();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
