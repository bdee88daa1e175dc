//! What the rows start from. Every generator gives the same values on every call.

use glam::{Mat4, Quat, Vec3};
use rand_core::Rng;
use rand_pcg::Pcg32;

use crate::components::{Four, Guard, Matrix, Pose, Position, Rotation, Route, Spin, Velocity};

/// How many letters there are, and so how many archetypes `iter_fragmented` has.
pub const LETTERS: usize = 26;
/// How many letters the systems of `systems_100` are spread over.
pub const SYSTEM_LETTERS: usize = 10;
/// How many entities have each of those letters.
pub const ENTITIES_PER_SYSTEM: usize = 10;
/// How many letters `memory_archetypes` combines.
pub const ARCHETYPE_LETTERS: usize = 14;
/// How many entities each archetype of `memory_archetypes` holds.
pub const ENTITIES_PER_ARCHETYPE: usize = 10;
/// How many nodes a tree of `hierarchy` has, its root included.
pub const TREE_NODES: usize = 100;
/// How many types of behaviour there are.
pub const BEHAVIOUR_KINDS: usize = 8;

/// A source of random numbers that always gives the same sequence.
#[derive(Clone, Debug)]
pub struct Random(Pcg32);

impl Default for Random {
    fn default() -> Self {
        Self(Pcg32::new(0x5eed, 1))
    }
}

impl Random {
    /// A whole number from zero up to, but without, `limit`.
    pub fn below(&mut self, limit: usize) -> usize {
        ((u64::from(self.0.next_u32()) * limit as u64) >> 32) as usize
    }

    /// A number from `low` up to `high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.below(1 << 24) as f32 / (1 << 24) as f32)
    }

    /// A point in the cube that reaches `extent` from the origin along each axis.
    pub fn point(&mut self, extent: f32) -> Vec3 {
        Vec3::from_array([(); 3].map(|()| self.between(-extent, extent)))
    }
}

/// Calls `make` `count` times with one sequence of random numbers.
pub fn generate<T>(count: usize, mut make: impl FnMut(&mut Random) -> T) -> Vec<T> {
    let mut random = Random::default();
    (0..count).map(|_| make(&mut random)).collect()
}

/// Moving entities, all different.
pub fn movers(count: usize) -> Vec<(Position, Velocity)> {
    generate(count, |random| (Position(random.point(100.0)), Velocity(random.point(1.0))))
}

/// Entities of four components, all different.
pub fn fours(count: usize) -> Vec<Four> {
    generate(count, |random| {
        let position = random.point(100.0);
        let matrix = Matrix(Mat4::from_translation(position));
        (matrix, Position(position), Rotation(random.point(3.0)), Velocity(random.point(1.0)))
    })
}

/// The values that the prefab of `instantiate` has beside its `Value`.
pub fn prefab() -> Four {
    fours(1)[0]
}

/// Cubes with different headings, turning at up to two turns a second.
pub fn cubes(count: usize) -> Vec<(Pose, Spin)> {
    generate(count, |random| {
        let rotation = Quat::from_xyzw(0.0, random.between(-1.0, 1.0), 0.0, 1.0).normalize();
        let pose = Pose { position: random.point(100.0), scale: 1.0, rotation };
        (pose, Spin(random.between(0.1, 720f32.to_radians())))
    })
}

/// Guards with four waypoints each. They start anywhere along a leg, so some arrive in every frame.
pub fn guards(count: usize) -> Vec<(Position, Guard, [Vec3; 4])> {
    generate(count, |random| {
        let route = [(); 4].map(|()| random.point(10.0));
        let next = random.below(4);
        let position = route[(next + 3) % 4].lerp(route[next], random.between(0.0, 1.0));
        (Position(position), Guard { speed: random.between(2.0, 4.0), next: next as u32 }, route)
    })
}

/// The same guards, each with its waypoints in a `Vec`.
pub fn guards_with_routes(count: usize) -> Vec<(Position, Guard, Route)> {
    guards(count).into_iter().map(|(at, guard, route)| (at, guard, Route(route.into()))).collect()
}

/// The items in an order that depends only on how many there are.
pub fn shuffled<T>(mut items: Vec<T>) -> Vec<T> {
    let mut random = Random::default();
    for last in (1..items.len()).rev() {
        items.swap(last, random.below(last + 1));
    }
    items
}

/// Whether archetype number `archetype` of `memory_archetypes` has the letter with this index.
pub fn has_letter(archetype: usize, letter: usize) -> bool {
    archetype >> letter & 1 == 1
}

/// The components that every entity of `memory_archetypes` has beside its letters.
pub fn archetype_base(archetype: usize) -> (Position, Velocity) {
    (Position(Vec3::splat(archetype as f32)), Velocity(Vec3::X))
}

/// A node of `hierarchy`, relative to its parent, with a scale of one.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// The index of its parent, which comes earlier in the list.
    pub parent: Option<usize>,
    /// The translation.
    pub position: Vec3,
    /// The orientation.
    pub rotation: Quat,
}

/// Trees in which a node has up to four children, one tree after another.
///
/// Offsets are whole numbers and rotations map axes onto axes, so nothing is ever rounded and the
/// order in which an engine multiplies makes no difference to its result.
pub fn forest(nodes: usize) -> Vec<Node> {
    let mut random = Random::default();
    let node = |index: usize| {
        let place = index % TREE_NODES;
        let parent = (place > 0).then(|| index - place + (place - 1) / 4);
        let rotation = Quat::from_array([(); 4].map(|()| [-0.5, 0.5][random.below(2)]));
        Node { parent, position: random.point(10.0).round(), rotation }
    };
    (0..nodes).map(node).collect()
}

/// How many entities, counted from the first one spawned, a step of `rollback` changes.
pub fn rollback_changes(entities: usize) -> usize {
    entities / 100
}

/// The `degrees_per_second` of each object in the scene of `rebake`.
pub fn authored_speeds(objects: usize) -> Vec<f32> {
    generate(objects, |random| random.between(0.0, 720.0))
}

/// The index of the object that edit number `edit` (from zero) of `rebake` changes, and its new
/// speed.
pub fn authored_edit(objects: usize, edit: usize) -> (usize, f32) {
    (edit.wrapping_mul(7919) % objects, (edit % 719) as f32 + 0.5)
}

/// The kind and rate of each behaviour, in the order they are made.
pub fn behaviours(count: usize) -> Vec<(usize, f32)> {
    generate(count, |random| (random.below(BEHAVIOUR_KINDS), random.between(0.5, 2.0)))
}
