//! All that one step leaves for the next, apart from the sleepers. It is plain data, so it can be
//! saved and checked, and it grows only with what is awake.

use std::collections::{BTreeMap, BTreeSet};

use dotwork_ecs::{Data, Entity};
use glam::Vec3;

use crate::geometry::{Place, ShapeKind, is_rigid};
use crate::joint::JointKind;
use crate::layers::IgnoredPairs;
use crate::{Party, PhysicsSettings};

/// The most points that the solver takes for two convex shapes.
pub(crate) const MAX_POINTS: usize = 4;

/// Names a joint in the same way in every run.
pub(crate) type JointKey = (Entity, JointKind);

/// The impulses of a joint's six locks, six limits and six motors. See [`Point::push`] for the unit.
pub(crate) type JointImpulses = [[f32; 6]; 3];

#[derive(Data, Clone, Default)]
pub(crate) struct Memory {
    /// The dynamic bodies that are awake, and the kinematic ones that have just been moved.
    pub awake: BTreeMap<Entity, Motion>,
    /// The contacts of those bodies.
    pub contacts: Vec<Contact>,
    pub joint_impulses: BTreeMap<JointKey, JointImpulses>,
    /// Each trigger with a collider that overlaps it, sorted. They stay here while they sleep,
    /// because each gets an event in every step.
    pub overlaps: Vec<[Party; 2]>,
    /// The entities whose colliders have come, gone or been changed since the last step.
    pub edited: BTreeSet<Entity>,
    /// The entities that have been switched off and on again since the last step.
    pub renewed: BTreeSet<Entity>,
    /// What the world's `LayerMatrix` components add up to.
    pub scene_matrix: IgnoredPairs,
    /// The `PhysicsSettings` that were applied last.
    pub applied_settings: PhysicsSettings,
}

/// What is remembered of a body that is awake.
#[derive(Data, Clone, Copy)]
pub(crate) struct Motion {
    /// For how many seconds it has hardly moved.
    pub still_for: f32,
    /// Where the last step found it.
    pub previous: Place,
    /// Where the last step left it. A kinematic body travels from here to its transform.
    pub current: Place,
    pub arrival: Arrival,
    pub interpolates: bool,
}

/// When a kinematic body is to reach its transform.
///
/// A move made in one frame's Update is spread over the time of the next frame. The body then goes
/// at an even speed, although frames have different numbers of steps.
#[derive(Data, Clone, Copy, PartialEq)]
pub(crate) enum Arrival {
    NextStep,
    /// At the time of the frame that begins next.
    NextFrame,
    /// When the fixed clock shows this.
    At(f64),
}

impl Motion {
    pub fn at_rest(place: Place, interpolates: bool) -> Self {
        let arrival = Arrival::NextStep;
        Self { still_for: 0.0, previous: place, current: place, arrival, interpolates }
    }
}

/// Names a contact. Events are sent in the order of these.
#[derive(Data, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ContactKey {
    /// The entities of the two colliders, the lower first.
    pub colliders: [Entity; 2],
    pub kinds: [ShapeKind; 2],
    /// The triangle, if one of the colliders is a mesh.
    pub piece: u32,
}

/// Where two convex shapes meet, and how hard they pressed on each other.
///
/// The solver starts from these impulses. The points are kept too, for as long as the shapes hardly
/// move against each other: points that are found anew in each step make a tall stack sway.
#[derive(Data, Clone, Copy)]
pub(crate) struct Contact {
    pub key: ContactKey,
    pub bodies: [Option<Entity>; 2],
    /// The normal out of each collider, in its own space. Zero if the points cannot be used again.
    pub normals: [Vec3; 2],
    pub points: [Point; MAX_POINTS],
    pub point_count: u8,
    /// The impulse of friction on the first collider, in world space.
    pub friction: Vec3,
    /// That of friction against turning about the normal.
    pub twist: f32,
    /// Otherwise the shapes were only about to meet, and did not.
    pub is_touching: bool,
}

#[derive(Data, Clone, Copy, Default)]
pub(crate) struct Point {
    /// On each collider, in its own space.
    pub positions: [Vec3; 2],
    /// Negative where they overlap.
    pub distance: f32,
    /// The impulse along the normal over the whole step. A point that has borne none may rebound.
    pub total: f32,
    /// The impulse in the solver's last substep, times the number of substeps.
    pub push: f32,
}

impl Contact {
    /// A contact with no points yet.
    pub fn new(key: ContactKey, bodies: [Option<Entity>; 2]) -> Self {
        Self {
            key,
            bodies,
            normals: [Vec3::ZERO; 2],
            points: [Point::default(); MAX_POINTS],
            point_count: 0,
            friction: Vec3::ZERO,
            twist: 0.0,
            is_touching: false,
        }
    }

    pub fn points(&self) -> &[Point] {
        &self.points[..usize::from(self.point_count)]
    }

    pub fn points_mut(&mut self) -> &mut [Point] {
        &mut self.points[..usize::from(self.point_count)]
    }

    /// Adds a point. There must be room for it.
    pub fn push(&mut self, point: Point) {
        self.points[usize::from(self.point_count)] = point;
        self.point_count += 1;
    }

    pub fn parties(&self) -> [Party; 2] {
        [0, 1].map(|side| Party { collider: self.key.colliders[side], body: self.bodies[side] })
    }

    pub fn is_valid(&self) -> bool {
        let is_point = |&Point { positions: [first, second], distance, total, push }: &Point| {
            push >= 0.0 && (first + second + Vec3::new(distance, total, push)).is_finite()
        };
        usize::from(self.point_count) <= MAX_POINTS
            && self.points().iter().all(is_point)
            && self.normals.iter().all(|normal| normal.length_squared() < 1.01)
            && (self.friction + self.twist).is_finite()
    }
}

pub(crate) fn are_valid(impulses: &JointImpulses) -> bool {
    impulses.as_flattened().iter().all(|impulse| impulse.is_finite())
}

impl Memory {
    /// What is here that no step could have left. Values that are only compared may be anything.
    pub fn flaw(&self) -> Option<&'static str> {
        let is_motion = |it: &Motion| {
            is_rigid(it.previous)
                && is_rigid(it.current)
                && (0.0..f32::INFINITY).contains(&it.still_for)
        };
        if !self.awake.values().all(is_motion) {
            Some("a body has an impossible pose or sleep timer")
        } else if !self.contacts.iter().all(Contact::is_valid) {
            Some("a contact has impossible points or impulses")
        } else if !self.joint_impulses.values().all(are_valid) {
            Some("a joint has impossible impulses")
        } else {
            None
        }
    }
}
