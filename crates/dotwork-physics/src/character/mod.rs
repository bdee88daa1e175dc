//! A capsule that is moved by hand and stopped by colliders. Unity's counterpart has the same name.
//!
//! | Module | Job |
//! |---|---|
//! | `obstacles` | Gathers the shapes around a move, and casts the capsule against them |
//! | `walker` | Slides, steps up and comes down |
//!
//! All that a character remembers is in its component, so saves and snapshots need nothing more.

mod obstacles;
mod walker;

use std::f32::consts::FRAC_PI_4;
use std::mem;

use dotwork_ecs::{Component, Data, Entity, World};
use dotwork_transform::{Hierarchy, LocalToWorld, LocalTransform};
use glam::Vec3;

use self::walker::Walker;
use crate::error::Fault;
use crate::geometry::{Convert, Place, ShapeKind};
use crate::mirror::{component, place_of};
use crate::{CharacterHitEvent, LayerMask, MoveError, Party, Physics, sync_transforms};

/// A capsule along its entity's Y axis that walks: it slides along walls, climbs steps and slopes, and
/// rides whatever it stands on. Up is the world's +Y.
///
/// It moves only when it is told to, so the game applies gravity. To everything else it is a kinematic
/// body: rays hit it, bodies bounce off it, and it enters triggers. `set_enabled` switches that off.
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_physics::{BoxCollider, CharacterController, move_character};
/// use dotwork_transform::LocalTransform;
/// use glam::Vec3;
///
/// let mut world = World::new();
/// dotwork_physics::install(&mut world);
/// world.spawn((LocalTransform::from_xyz(0.0, -0.5, 0.0), BoxCollider::new(Vec3::new(20.0, 1.0, 20.0))));
/// let hero = world.spawn((LocalTransform::from_xyz(0.0, 3.0, 0.0), CharacterController::default()));
///
/// let mut falling = 0.0;
/// for _ in 0..50 {
///     world.update(0.02)?;
///     falling += 9.81 * 0.02;
///     if move_character(&mut world, hero, Vec3::new(2.0, -falling, 0.0) * 0.02)?.below {
///         falling = 0.0;
///     }
/// }
/// assert!(world.get::<CharacterController>(hero)?.is_grounded());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable, name = "dotwork:CharacterController")]
#[non_exhaustive]
pub struct CharacterController {
    /// The capsule's radius.
    pub radius: f32,
    /// Its length from tip to tip.
    pub height: f32,
    /// Its middle, in local space.
    pub center: Vec3,
    /// The highest step that it walks up, and the deepest that it walks down without falling.
    pub step_offset: f32,
    /// The steepest slope that it stands on, in radians.
    pub slope_limit: f32,
    /// The gap that it keeps around itself.
    pub skin_width: f32,
    /// The layers that it passes through, whatever the collision matrix says.
    pub exclude_layers: LayerMask,
    footing: Option<Footing>,
    /// What it has hit below, at its sides and above since the last step.
    unreported: [Option<Hit>; 3],
}

/// What a character stands on. [`CharacterMove`] has an example.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ground {
    /// The collider and its body.
    pub party: Party,
    /// The unit vector out of its surface.
    pub normal: Vec3,
}

/// The ground, and enough to tell how it has moved since.
#[derive(Data, Clone, Copy, Debug, PartialEq)]
struct Footing {
    ground: Ground,
    kind: ShapeKind,
    ground_place: Place,
    /// Where the character was. If it is elsewhere now, the game has put it there.
    position: Vec3,
}

#[derive(Data, Clone, Copy, Debug, PartialEq)]
struct Hit {
    other: Party,
    point: Vec3,
    normal: Vec3,
    motion: Vec3,
}

/// What became of a move. Unity's counterpart is `CollisionFlags`.
///
/// ```
/// use dotwork_ecs::World;
/// use dotwork_physics::{BoxCollider, CharacterController, move_character};
/// use dotwork_transform::LocalTransform;
/// use glam::Vec3;
///
/// let mut world = World::new();
/// let block = world.spawn((LocalTransform::IDENTITY, BoxCollider::default()));
/// let hero = world.spawn((LocalTransform::from_xyz(0.0, 5.0, 0.0), CharacterController::default()));
/// let landing = move_character(&mut world, hero, Vec3::Y * -10.0)?;
/// assert!(landing.below && (landing.moved.y + 3.48).abs() < 0.01);
/// assert_eq!(world.get::<CharacterController>(hero)?.ground().unwrap().party.collider, block);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CharacterMove {
    /// How far it went, in world space.
    pub moved: Vec3,
    /// Whether it ended on the ground.
    pub below: bool,
    /// Whether a wall or a steep slope was in its way.
    pub sides: bool,
    /// Whether a ceiling was.
    pub above: bool,
}

impl Default for CharacterController {
    fn default() -> Self {
        Self::new(0.5, 2.0)
    }
}

impl CharacterController {
    /// A capsule around the entity's origin that climbs steps of 0.3 m and slopes of 45°.
    pub const fn new(radius: f32, height: f32) -> Self {
        Self {
            radius,
            height,
            center: Vec3::ZERO,
            step_offset: 0.3,
            slope_limit: FRAC_PI_4,
            skin_width: 0.02,
            exclude_layers: LayerMask::NONE,
            footing: None,
            unreported: [None; 3],
        }
    }

    /// This controller with its middle somewhere else.
    #[must_use]
    pub const fn with_center(self, center: Vec3) -> Self {
        Self { center, ..self }
    }

    /// Whether its last move ended on the ground.
    pub fn is_grounded(&self) -> bool {
        self.footing.is_some()
    }

    /// What its last move ended on.
    pub fn ground(&self) -> Option<Ground> {
        self.footing.map(|footing| footing.ground)
    }

    /// As [`move_character`], for systems and jobs. `entity` has this controller and `transform`, and
    /// must have no parent and no `PostTransformMatrix`. Other characters are seen where queries see
    /// them, so the order in which a job moves them does not matter.
    pub fn move_by(
        &mut self,
        physics: &Physics,
        entity: Entity,
        transform: &mut LocalTransform,
        motion: Vec3,
    ) -> Result<CharacterMove, MoveError> {
        let (position, outcome) = self.walk(physics, entity, (*transform).into(), motion)?;
        transform.position = position;
        Ok(outcome)
    }

    pub(crate) fn is_valid(&self) -> bool {
        let Self { radius, height, center, step_offset, slope_limit, skin_width, .. } = *self;
        let sizes = [radius, height, center.length(), step_offset, slope_limit, skin_width];
        radius > 0.0 && skin_width > 0.0 && sizes.iter().all(|it| (0.0..1e9).contains(it))
    }

    /// Gives the character's new position in the world, and remembers its ground and its hits.
    fn walk(
        &mut self,
        physics: &Physics,
        entity: Entity,
        matrix: LocalToWorld,
        motion: Vec3,
    ) -> Result<(Vec3, CharacterMove), MoveError> {
        if !self.is_valid() {
            return Err(MoveError::new(entity, Fault::Character.need()));
        } else if !matrix.0.is_finite() {
            return Err(MoveError::new(entity, Fault::Transform.need()));
        } else if !motion.length_squared().is_finite() {
            return Err(MoveError::new(entity, "a finite motion"));
        }
        let start = matrix.position();
        let mut walker = Walker::new(self, physics, entity, matrix);
        if let Some((shift, platform)) = self.platform_shift(physics, start) {
            walker.ride(shift.convert(), platform);
        }
        walker.walk(motion.convert(), self.is_grounded());
        let position = start + walker.offset().convert();
        self.footing = walker.hits[0].map(|hit| Footing {
            ground: Ground { party: hit.collider.party(), normal: hit.normal.convert() },
            kind: hit.collider.key.1,
            ground_place: hit.collider.pose.convert(),
            position,
        });
        for (kept, hit) in self.unreported.iter_mut().zip(walker.hits) {
            let Some(hit) = hit else { continue };
            let (point, normal) = (hit.point.convert(), hit.normal.convert());
            *kept = Some(Hit { other: hit.collider.party(), point, normal, motion });
        }
        let [below, sides, above] = walker.hits.map(|hit| hit.is_some());
        Ok((position, CharacterMove { moved: position - start, below, sides, above }))
    }

    /// How far the ground has carried a character at `position`, if it has moved, and what it is.
    fn platform_shift(&self, physics: &Physics, position: Vec3) -> Option<(Vec3, Party)> {
        let footing = self.footing.filter(|footing| footing.position == position)?;
        let ground =
            physics.mirror()?.find_collider((footing.ground.party.collider, footing.kind))?;
        if ground.pose.convert() == footing.ground_place {
            return None;
        }
        let on_ground = footing.ground_place.convert().inverse_transform_point(position.convert());
        let shift = (ground.pose * on_ground).convert() - position;
        shift.is_finite().then_some((shift, ground.party()))
    }
}

/// Moves the character as far along `motion` as it can go, in world space, and writes its transform.
/// Unity's counterpart is `CharacterController.Move`, and [`CharacterController`] has an example.
///
/// It sees the colliders that queries see. What it hits is reported by the next fixed step.
pub fn move_character(
    world: &mut World,
    entity: Entity,
    motion: Vec3,
) -> Result<CharacterMove, MoveError> {
    let lacks = |need| MoveError::new(entity, need);
    let mut controller =
        *component::<CharacterController>(world, entity).ok_or(lacks("a `CharacterController`"))?;
    place_of(world, entity).map_err(|fault| lacks(fault.need()))?;
    // A character that has only just been made may have come with its level.
    let mirror = world.try_resource::<Physics>().and_then(Physics::mirror);
    if mirror.is_none_or(|mirror| mirror.record(entity).is_none()) {
        sync_transforms(world);
    }
    let matrix = world.world_matrix(entity).map_err(|_| lacks(Fault::Transform.need()))?;
    let (position, outcome) =
        controller.walk(world.resource(), entity, LocalToWorld(matrix), motion)?;
    put(world, entity, controller, position).ok_or(lacks(Fault::Transform.need()))?;
    Ok(outcome)
}

/// Writes the character's position in the world, and its controller.
fn put(
    world: &mut World,
    entity: Entity,
    mut controller: CharacterController,
    position: Vec3,
) -> Option<()> {
    let shift = position - world.world_pose(entity).ok()?.0;
    if shift != Vec3::ZERO {
        let local = match world.parent(entity) {
            Some(it) => {
                LocalToWorld(world.world_matrix(it).ok()?).inverse_transform_point(position)?
            }
            None => position,
        };
        world.get_mut::<LocalTransform>(entity).ok()?.position = local;
    }
    if let Some(footing) = &mut controller.footing {
        footing.position = world.world_pose(entity).ok()?.0;
    }
    world.get_mut(entity).ok().map(|stored| *stored = controller)
}

/// Makes a character that has been put somewhere else new to physics, so that it sweeps nothing aside.
pub(crate) fn mark_teleported(world: &mut World, entity: Entity) {
    let Ok(controller) = world.get_mut::<CharacterController>(entity) else { return };
    controller.footing = None;
    if let Some(it) = world.try_resource_mut::<Physics>().and_then(|it| it.simulation.as_mut()) {
        it.renew(entity);
    }
}

/// Carries each character along with its ground, whether or not the game moves it.
pub(crate) fn ride_platforms(world: &mut World) {
    let all = world.query::<(Entity, &CharacterController)>();
    let standing: Vec<_> =
        all.iter().filter_map(|(entity, it)| Some((entity, it.footing?))).collect();
    for (entity, footing) in standing {
        let physics = world.resource::<Physics>();
        let key = (footing.ground.party.collider, footing.kind);
        let ground = physics.mirror().and_then(|mirror| mirror.find_collider(key));
        let ground_place = ground.map(|ground| ground.pose.convert());
        if let Some(place) = ground_place.filter(|&place| place != footing.ground_place) {
            ride(world, entity, Footing { ground_place: place, ..footing });
        }
    }
}

fn ride(world: &mut World, entity: Entity, footing: Footing) -> Option<()> {
    let controller = *component::<CharacterController>(world, entity).filter(|it| it.is_valid())?;
    let matrix = LocalToWorld(world.world_matrix(entity).ok().filter(|it| it.is_finite())?);
    let physics = world.resource::<Physics>();
    let (shift, platform) = controller.platform_shift(physics, matrix.position())?;
    let mut walker = Walker::new(&controller, physics, entity, matrix);
    walker.ride(shift.convert(), platform);
    let position = matrix.position() + walker.offset().convert();
    put(world, entity, CharacterController { footing: Some(footing), ..controller }, position)
}

/// Sends the events for what characters have hit since the last step.
pub(crate) fn report_hits(world: &mut World) {
    let all = world.query::<(Entity, &CharacterController)>();
    let with_hits = all.iter().filter(|(_, it)| it.unreported.iter().any(Option::is_some));
    let mut characters: Vec<Entity> = with_hits.map(|(entity, _)| entity).collect();
    characters.sort_unstable();
    for character in characters {
        let controller = world.get_mut::<CharacterController>(character);
        let hits = controller.map(|it| mem::take(&mut it.unreported)).unwrap_or_default();
        for Hit { other, point, normal, motion } in hits.into_iter().flatten() {
            let event = CharacterHitEvent { character, other, point, normal, motion };
            world.send(event);
            #[cfg(feature = "behaviour-runtime")]
            crate::callbacks::tell_of_hit(world, event);
        }
    }
}
