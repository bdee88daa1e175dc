//! Soldiers choose the nearest enemy in range, unless a rock is in the way.

use dotwork::physics::{HitFilter, Physics};
use dotwork::prelude::*;
use dotwork::relation::{Relation, Relations};

use super::BATTLE;
use super::army::{Soldier, Weapon};
use super::flocking::{Crowd, ground};

/// A soldier looks about once in this many frames, and each in a frame of its own. That spreads the
/// cost of the search.
const FRAMES_BETWEEN_LOOKS: u64 = 15;

/// Whom a soldier shoots at. The link ends when the target dies, so it never leads to a dead entity.
#[derive(Relation, Clone, Copy)]
pub struct Targets(pub Entity);

fn take_aim(
    time: Time,
    soldiers: Query<(Entity, &Soldier, &LocalTransform, &Weapon, Option<&Targets>)>,
    crowd: Res<Crowd>,
    physics: Res<Physics>,
    commands: Commands,
) {
    let turn = time.frame() % FRAMES_BETWEEN_LOOKS;
    soldiers.with((crowd, physics, commands)).schedule_parallel(move |item, arguments| {
        let ((entity, soldier, transform, weapon, target), (crowd, physics, commands)) =
            (item, arguments);
        if u64::from(entity.index()) % FRAMES_BETWEEN_LOOKS != turn {
            return;
        }
        let eye = transform.position;
        let seen = crowd
            .nearest_where(ground(transform), weapon.range, |it| it.team != soldier.team)
            .filter(|it| physics.is_line_clear(eye, it.position.with_y(eye.y), HitFilter::SOLIDS));
        match (seen.map(|it| it.value.soldier), target) {
            (Some(enemy), Some(target)) if enemy == target.0 => {}
            (Some(enemy), _) => commands.add(entity, Targets(enemy)),
            (None, Some(_)) => commands.remove::<Targets>(entity),
            (None, None) => {}
        }
    });
}

pub fn install(world: &mut World) {
    world.register_relation::<Targets>();
    world.add_system(take_aim.in_group(BATTLE));
}
