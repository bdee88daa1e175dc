//! The resource that holds the simulation, and the systems that drive it.

use std::{fmt, mem};

#[cfg(feature = "bake")]
use dotwork_authoring::Authoring;
use dotwork_ecs::{Component, Entity, World};
use dotwork_transform::Hierarchy;
use glam::{Quat, Vec3};

use crate::error::{Fault, Faults};
use crate::geometry::{Convert, is_rigid};
use crate::layers::IgnoredPairs;
use crate::saved::Arriving;
use crate::simulation::{Arrival, Simulation};
use crate::{MoveError, Rigidbody, character, interpolation};

/// A world's physics: its gravity, its collision matrix, and questions about its colliders.
///
/// It is a resource. Queries take `&self`, so any number of jobs can ask at once. They see the
/// colliders as of the start of the frame, the last step or the last [`sync_transforms`], whichever
/// came last.
pub struct Physics {
    pub(crate) gravity: Vec3,
    pub(crate) matrix: IgnoredPairs,
    /// It is taken out while it is worked on, so after a panic it starts from the components alone.
    pub(crate) simulation: Option<Box<Simulation>>,
    /// What a restore has brought, until the entities are in place too.
    pub(crate) arriving: Option<Box<Arriving>>,
}

impl Physics {
    /// In metres per second squared. At first it is 9.81 downwards.
    pub fn gravity(&self) -> Vec3 {
        self.gravity
    }

    /// Changes gravity, which wakes every body.
    ///
    /// # Panics
    ///
    /// If it is not finite.
    #[track_caller]
    pub fn set_gravity(&mut self, gravity: Vec3) {
        assert!(gravity.is_finite(), "gravity must be finite, not {gravity}");
        if mem::replace(&mut self.gravity, gravity) != gravity {
            self.simulation.iter_mut().for_each(|simulation| simulation.wake_all());
        }
    }

    /// Whether colliders on these two layers meet. At first all do.
    pub fn layers_collide(&self, first: u8, second: u8) -> bool {
        self.matrices().iter().all(|matrix| !matrix.of(first).contains(second))
    }

    /// Sets whether colliders on these two layers meet, as solids and as triggers. A change wakes every
    /// body. A pair that a [`LayerMatrix`](crate::LayerMatrix) ignores stays ignored.
    ///
    /// # Panics
    ///
    /// If a layer is above 31.
    #[track_caller]
    pub fn set_layers_collide(&mut self, first: u8, second: u8, collide: bool) {
        let before = self.matrix;
        self.matrix.set(first, second, !collide);
        if self.matrix != before {
            self.simulation.iter_mut().for_each(|simulation| simulation.wake_all());
        }
    }

    /// Whether `body` is a dynamic body that has fallen asleep.
    pub fn is_sleeping(&self, body: Entity) -> bool {
        self.simulation.as_ref().is_some_and(|it| it.sleepers.island_of(body).is_some())
    }

    /// Wakes `body` and all that it touches, as changing it would.
    pub fn wake(&mut self, body: Entity) {
        self.simulation.iter_mut().for_each(|simulation| simulation.wake(body));
    }

    pub(crate) fn matrices(&self) -> [IgnoredPairs; 2] {
        let from_scene = self.simulation.as_ref().map(|it| it.memory.scene_matrix);
        [self.matrix, from_scene.unwrap_or_default()]
    }
}

impl Default for Physics {
    fn default() -> Self {
        let (gravity, matrix) = (Vec3::new(0.0, -9.81, 0.0), IgnoredPairs::default());
        Self { gravity, matrix, simulation: None, arriving: None }
    }
}

impl fmt::Debug for Physics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Physics").field("gravity", &self.gravity).finish_non_exhaustive()
    }
}

/// Lets a scene set gravity and the fixed step. They are set at the start of the first frame that sees
/// the component, and again when it is changed, so the game may set others in between. Of several, the
/// one with the highest entity slot counts.
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_physics::{Physics, PhysicsSettings};
/// use glam::Vec3;
///
/// let mut world = World::new();
/// dotwork_physics::install(&mut world);
/// let mut moon = PhysicsSettings::default();
/// moon.gravity = Some(Vec3::Y * -1.62);
/// world.spawn(moon);
/// world.update(0.02)?;
/// assert_eq!(world.resource::<Physics>().gravity().y, -1.62);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(name = "dotwork:PhysicsSettings")]
#[cfg_attr(feature = "bake", derive(Authoring), fields(name = "dotwork:PhysicsSettings"))]
#[non_exhaustive]
pub struct PhysicsSettings {
    /// In metres per second squared.
    pub gravity: Option<Vec3>,
    /// The length of a fixed step, in seconds.
    #[cfg_attr(feature = "bake", field(range = 0.0001..=10.0))]
    pub step: Option<f32>,
}

/// Runs `work` on the simulation, which is out of the resource meanwhile.
pub(crate) fn with_simulation<R>(
    world: &mut World,
    work: impl FnOnce(&mut Simulation, &mut World) -> R,
) -> R {
    let mut simulation =
        world.resource_or_default::<Physics>().simulation.take().unwrap_or_default();
    let result = work(&mut simulation, world);
    world.resource_or_default::<Physics>().simulation = Some(simulation);
    result
}

/// Lets queries and characters see what has been moved, added or removed since the frame began or the
/// last step ran. It costs what has changed. Unity's counterpart is `Physics.SyncTransforms`.
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_physics::{BoxCollider, Physics, sync_transforms};
/// use dotwork_transform::LocalTransform;
/// use glam::Vec3;
///
/// let mut world = World::new();
/// dotwork_physics::install(&mut world);
/// world.spawn((LocalTransform::from_xyz(0.0, 0.0, 5.0), BoxCollider::default()));
/// sync_transforms(&mut world);
/// assert!(world.resource::<Physics>().raycast(Vec3::ZERO, Vec3::Z, 10.0).is_some());
/// ```
pub fn sync_transforms(world: &mut World) {
    with_simulation(world, Simulation::sync);
}

/// Puts an entity at a pose in the world in one jump. See [`Rigidbody::mark_teleported`].
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_physics::{BoxCollider, Rigidbody, teleport};
/// use dotwork_transform::LocalTransform;
/// use glam::{Quat, Vec3};
///
/// let mut world = World::new();
/// let gate = world.spawn((LocalTransform::IDENTITY, Rigidbody::kinematic(), BoxCollider::default()));
/// teleport(&mut world, gate, Vec3::X * 50.0, Quat::IDENTITY)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn teleport(
    world: &mut World,
    entity: Entity,
    position: Vec3,
    rotation: Quat,
) -> Result<(), MoveError> {
    if !is_rigid((position, rotation)) {
        return Err(MoveError::new(entity, "a finite position and a unit rotation to go to"));
    }
    let need = "a `LocalTransform`, under parents whose scale is not zero";
    world.set_world_pose(entity, position, rotation).map_err(|_| MoveError::new(entity, need))?;
    match world.get_mut::<Rigidbody>(entity) {
        Ok(body) => body.mark_teleported(),
        Err(_) => character::mark_teleported(world, entity),
    }
    Ok(())
}

/// The system at the start of each frame.
pub(crate) fn begin_frame(world: &mut World) -> Result<(), Faults> {
    let mut faults = Faults::default();
    interpolation::draw_at_transforms(world);
    let has_colliders = with_simulation(world, |simulation, world| {
        simulation.sync(world);
        let motions = simulation.memory.awake.values_mut();
        for motion in motions.filter(|motion| motion.arrival == Arrival::NextFrame) {
            motion.arrival = Arrival::At(world.time().elapsed());
        }
        !simulation.mirror.is_empty()
    });
    apply_settings(world, &mut faults);
    if has_colliders {
        character::ride_platforms(world);
    }
    faults.into_result()
}

fn apply_settings(world: &mut World, faults: &mut Faults) {
    let all = world.query::<(Entity, &PhysicsSettings)>();
    let last = all.iter().max_by_key(|&(entity, _)| entity);
    let (entity, settings) = last.map_or_else(Default::default, |(entity, it)| (entity, *it));
    let PhysicsSettings { gravity, step } = settings;
    if !(gravity.is_none_or(Vec3::is_finite) && step.is_none_or(|it| (0.0001..=10.0).contains(&it)))
    {
        return faults.add(entity, Fault::Settings);
    }
    let physics = world.resource_mut::<Physics>();
    let applied = &mut physics.simulation.get_or_insert_default().memory.applied_settings;
    if mem::replace(applied, settings) != settings {
        gravity.into_iter().for_each(|gravity| physics.set_gravity(gravity));
        step.into_iter().for_each(|seconds| world.set_fixed_step(seconds));
    }
}

pub(crate) fn step_physics(world: &mut World) -> Result<(), Faults> {
    let physics = world.resource_or_default::<Physics>();
    let (gravity, matrix) = (physics.gravity.convert(), physics.matrix);
    let (faults, has_colliders) = with_simulation(world, |simulation, world| {
        (simulation.step(world, gravity, matrix), !simulation.mirror.is_empty())
    });
    if has_colliders {
        character::report_hits(world);
        character::ride_platforms(world);
    }
    faults.into_result()
}
