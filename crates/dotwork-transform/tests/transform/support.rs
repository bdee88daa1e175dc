//! Seeded inputs, small worlds and approximate comparisons.

use dotwork_ecs::{Entity, Scheduler, World};
use dotwork_transform::{
    Children, Hierarchy, LocalToWorld, LocalTransform, Parent, install, math, validate_hierarchy,
};
use glam::{Mat4, Quat, Vec3};
use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;

pub struct Dice(Pcg32);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::seed_from_u64(seed))
    }

    /// Any bit pattern, NaN included.
    pub fn any_float(&mut self) -> f32 {
        f32::from_bits(self.0.next_u32())
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    pub fn within(&mut self, limit: f32) -> f32 {
        self.0.next_u32() as i32 as f32 / 2_147_483_648.0 * limit
    }

    pub fn vector(&mut self, limit: f32) -> Vec3 {
        Vec3::new(self.within(limit), self.within(limit), self.within(limit))
    }

    pub fn rotation(&mut self) -> Quat {
        math::axis_angle(self.vector(1.0), self.within(6.3))
    }

    pub fn transform(&mut self) -> LocalTransform {
        LocalTransform::new(self.vector(5.0), self.rotation(), 1.0 + self.within(0.3))
    }
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: Vec3) {
    assert!(actual.abs_diff_eq(expected, 1e-4), "{actual} is not {expected}");
}

#[track_caller]
pub fn assert_same_rotation(actual: Quat, expected: Quat) {
    let same = actual.abs_diff_eq(expected, 1e-5) || actual.abs_diff_eq(-expected, 1e-5);
    assert!(same, "{actual} is not {expected}");
}

#[track_caller]
pub fn assert_same_matrix(actual: Mat4, expected: Mat4) {
    let largest = expected.to_cols_array().iter().fold(1.0, |most, x| x.abs().max(most));
    assert!(actual.abs_diff_eq(expected, largest * 2e-4), "{actual} is not {expected}");
}

pub fn world_with(workers: usize) -> World {
    let mut world = World::with_scheduler(Scheduler::with_workers(workers));
    install(&mut world);
    world
}

/// What an entity one metre along X from its parent has.
pub const STEP: (LocalTransform, LocalToWorld) =
    (LocalTransform::from_xyz(1.0, 0.0, 0.0), LocalToWorld::IDENTITY);

pub fn roots<const N: usize>() -> (World, [Entity; N]) {
    let mut world = world_with(0);
    let entities = [(); N].map(|()| world.spawn(STEP));
    (world, entities)
}

/// Each entity is the parent of the next.
pub fn chain<const N: usize>() -> (World, [Entity; N]) {
    let (mut world, entities) = roots();
    entities.windows(2).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
    (world, entities)
}

/// The first entity is the parent of the others.
pub fn family<const N: usize>() -> (World, [Entity; N]) {
    let (mut world, entities) = roots();
    entities[1..].iter().for_each(|&child| world.set_parent(child, entities[0]).unwrap());
    (world, entities)
}

pub fn frame(world: &mut World) {
    world.update(0.01).unwrap();
}

pub fn matrix(world: &World, entity: Entity) -> Mat4 {
    world.get::<LocalToWorld>(entity).unwrap().0
}

pub fn x(world: &World, entity: Entity) -> f32 {
    matrix(world, entity).w_axis.x
}

/// What the component says, unfiltered.
pub fn listed(world: &World, parent: Entity) -> Vec<Entity> {
    world.get::<Children>(parent).into_iter().flat_map(Children::iter).collect()
}

/// The links agree, have no cycle, lead only to live entities, and leave no empty list.
#[track_caller]
pub fn assert_well_formed(world: &mut World) {
    assert_eq!(validate_hierarchy(world.store_mut()), Ok(()));
    for entity in world.store().entities() {
        let parent = world.get::<Parent>(entity).ok().map(Parent::entity);
        assert!(listed(world, entity).into_iter().chain(parent).all(|end| world.contains(end)));
        assert!(!world.get::<Children>(entity).is_ok_and(Children::is_empty));
    }
    world.check_invariants().unwrap();
}
