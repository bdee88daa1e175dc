//! The player's captain: W, A, S and D walk, and Space fires at the nearest enemy in sight.

use dotwork::animation::AnimationPlayer;
use dotwork::physics::{CharacterController, HitFilter, Physics};
use dotwork::prelude::*;
use dotwork::transform::math;

use super::army::required_prefab;
use super::flocking::{Crowd, ground};
use super::{BATTLE, combat};

const GRAVITY: f32 = 9.81;

/// Where he looks and fires from, above his feet.
const SHOULDER: Vec3 = Vec3::new(0.0, 1.4, 0.0);

/// Puts its object under the player's control. It needs a `CharacterController`, and an `Animator`
/// whose controller has the number `speed`.
#[derive(Authoring)]
pub struct SkirmishCaptain {
    #[field(range = 0..=1)]
    team: u8,
    /// Metres a second.
    #[field(default = 5.0, range = 0.0..=50.0)]
    speed: f32,
    /// How many metres he can shoot.
    #[field(default = 30.0, range = 0.0..=200.0)]
    range: f32,
    shot: PrefabRef,
}

#[derive(Component, Clone, Copy)]
pub struct Captain {
    team: u8,
    speed: f32,
    range: f32,
    shot: Entity,
    /// Metres a second, downwards.
    falling: f32,
}

impl Bake for SkirmishCaptain {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let shot = required_prefab(baker, &self.shot, "shot")?;
        let captain = baker.entity(TransformUsage::DYNAMIC | TransformUsage::WORLD_SPACE);
        let Self { team, speed, range, .. } = *self;
        baker.add(captain, Captain { team, speed, range, shot, falling: 0.0 })
    }
}

/// The parts of a captain that walking changes.
#[derive(QueryData)]
struct Walker<'a> {
    entity: Entity,
    captain: &'a mut Captain,
    transform: &'a mut LocalTransform,
    controller: &'a mut CharacterController,
    animation: &'a mut AnimationPlayer,
}

fn walk(
    time: Time,
    input: Res<Input>,
    physics: Res<Physics>,
    walkers: Query<Walker>,
) -> Result<(), BoxError> {
    let way =
        Vec3::new(input.axis("Horizontal"), 0.0, input.axis("Vertical")).clamp_length_max(1.0);
    for Walker { entity, captain, transform, controller, animation } in walkers {
        // A controller moves only as it is told, so gravity is the game's business.
        let fell = if controller.is_grounded() { 0.0 } else { captain.falling };
        captain.falling = fell + GRAVITY * time.delta();
        let velocity = way * captain.speed - Vec3::Y * captain.falling;
        controller.move_by(&physics, entity, transform, velocity * time.delta())?;
        if way != Vec3::ZERO {
            transform.rotation = math::look_rotation(way, Vec3::Y);
        }
        animation.set_number("speed", way.length() * captain.speed)?;
    }
    Ok(())
}

fn fire_at_will(
    input: Res<Input>,
    captains: Query<(Entity, &Captain, &LocalTransform)>,
    crowd: Res<Crowd>,
    physics: Res<Physics>,
    mut commands: Commands,
) {
    if !input.key_down(Key::Space) {
        return;
    }
    for (entity, captain, transform) in captains {
        let (muzzle, filter) = (transform.position + SHOULDER, HitFilter::SOLIDS.ignoring(entity));
        let enemies: [_; 8] =
            crowd.several_nearest(ground(transform), captain.range, |it| it.team != captain.team);
        let mut enemies = enemies.into_iter().flatten();
        if let Some(enemy) =
            enemies.find(|it| physics.is_line_clear(muzzle, it.position + SHOULDER, filter))
        {
            combat::shoot(&mut commands, captain.shot, muzzle, entity, enemy.value.soldier);
        }
    }
}

pub fn install(world: &mut World) {
    world.add_system(walk.in_group(BATTLE)).add_system(fire_at_will.in_group(BATTLE));
}
