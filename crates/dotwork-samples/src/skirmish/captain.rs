//! The player's captain: W, A, S and D walk, and Space fires at the nearest enemy in sight.
//!
//! There is only one of him, so he is a behaviour, baked with the level like everything else.

use dotwork::animation::AnimationPlayer;
use dotwork::physics::{CharacterController, HitFilter, Physics, move_character};
use dotwork::prelude::*;
use dotwork::transform::math;

use super::flocking::{Crowd, ground};
use super::{combat, pause};

const GRAVITY: f32 = 9.81;

/// Where he looks and fires from, above his feet.
const SHOULDER: Vec3 = Vec3::new(0.0, 1.4, 0.0);

/// Puts its object under the player's control. It needs a `CharacterController`, and an `Animator`
/// whose controller has the number `speed`.
#[derive(Fields)]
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
    /// Metres a second, downwards. It is a serialized field, so saves and rollbacks keep it.
    #[field(hidden)]
    falling: f32,
}

impl Behaviour for SkirmishCaptain {
    const UNIQUE: bool = true;

    fn update(&mut self, cx: &mut Context<Self>) {
        if !pause::is_paused(cx) {
            self.walk(cx).unwrap_or_else(|error| cx.report(error));
        }
    }

    // No snapshot holds the crowd's grid, so he must not look at it before this frame has filled it.
    fn late_update(&mut self, cx: &mut Context<Self>) {
        if !pause::is_paused(cx) && cx.input().key_down(Key::Space) {
            self.fire(cx).unwrap_or_else(|error| cx.report(error));
        }
    }
}

impl SkirmishCaptain {
    fn walk(&mut self, cx: &mut Context<Self>) -> Result<(), BoxError> {
        let (entity, dt, input) = (cx.entity(), cx.delta_time(), cx.input());
        let way = Vec3::new(input.axis("Horizontal"), 0.0, input.axis("Vertical"));
        let way = way.clamp_length_max(1.0);
        // A controller moves only as it is told, so gravity is the game's business.
        let is_grounded = cx.get::<CharacterController>(entity)?.is_grounded();
        self.falling = if is_grounded { 0.0 } else { self.falling } + GRAVITY * dt;
        move_character(cx, entity, (way * self.speed - Vec3::Y * self.falling) * dt)?;
        if way != Vec3::ZERO {
            cx.transform_mut().rotation = math::look_rotation(way, Vec3::Y);
        }
        cx.get_mut::<AnimationPlayer>(entity)?.set_number("speed", way.length() * self.speed)?;
        Ok(())
    }

    fn fire(&self, cx: &mut Context<Self>) -> Result<(), BoxError> {
        let (entity, transform) = (cx.entity(), cx.transform());
        let (muzzle, filter) = (transform.position + SHOULDER, HitFilter::SOLIDS.ignoring(entity));
        let (crowd, physics) = (cx.resource::<Crowd>(), cx.resource::<Physics>());
        let enemies: [_; 8] =
            crowd.several_nearest(ground(&transform), self.range, |it| it.team != self.team);
        let in_sight = (enemies.into_iter().flatten())
            .find(|it| physics.is_line_clear(muzzle, it.position + SHOULDER, filter));
        let Some(enemy) = in_sight.map(|it| it.value.soldier) else { return Ok(()) };
        // His shots are the soldiers' shots: plain entities, which the systems of `combat` fly.
        let (shot, mut commands) = (GameObject::template(cx, &self.shot)?, cx.command_buffer());
        combat::shoot(&mut commands, shot.entity(), muzzle, entity, enemy);
        cx.play(commands);
        Ok(())
    }
}
