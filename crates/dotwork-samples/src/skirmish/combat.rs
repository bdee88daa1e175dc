//! Shots are fired, fly and wound, and the dead are counted.

use dotwork::prelude::*;

use super::BATTLE;
use super::army::{Army, Enlisted, Health, Weapon};
use super::targeting::Targets;

/// Metres a second.
const SHOT_SPEED: f32 = 30.0;

/// A shot follows its target until it arrives, or the target dies.
#[derive(Component, Clone, Copy)]
pub struct Shot {
    shooter: Entity,
    target: Entity,
}

#[derive(Event)]
struct Fell {
    army: Entity,
}

/// Records the commands that fire a weapon from `muzzle`.
pub fn shoot(
    commands: &mut CommandBuffer,
    prefab: Entity,
    muzzle: Vec3,
    shooter: Entity,
    target: Entity,
) {
    let shot = commands.instantiate(prefab);
    commands.add(shot, (Shot { shooter, target }, LocalTransform::from_position(muzzle)));
}

fn fire(
    time: Time,
    soldiers: Query<(Entity, &mut Weapon, &LocalTransform, &Targets)>,
    commands: Commands,
) {
    let dt = time.delta();
    soldiers.with(commands).schedule_parallel(
        move |(soldier, weapon, transform, target), commands| {
            weapon.wait -= dt;
            if weapon.wait <= 0.0 {
                weapon.wait += weapon.reload;
                shoot(commands, weapon.shot, transform.position, soldier, target.0);
            }
        },
    );
}

fn fly(
    time: Time,
    shots: Query<(Entity, &Shot, &mut LocalTransform)>,
    targets: Lookup<&LocalTransform, Without<Shot>>,
    mut healths: Lookup<&mut Health>,
    commands: Commands,
) {
    let step = SHOT_SPEED * time.delta();
    // Two shots may hit one soldier from two threads. So hits are collected, and applied when the job
    // ends, in the order of the shots.
    let hits = healths.defer(|health, attacker: Entity| {
        *health = Health { points: health.points - 1, attacker };
    });
    let job = shots.with((targets, hits, commands));
    job.schedule_parallel(
        move |(entity, shot, transform), (targets, hits, commands)| match targets
            .try_get(shot.target)
            .map(|target| target.position)
        {
            Some(target) if target.distance(transform.position) > step => {
                transform.position = transform.position.move_towards(target, step);
            }
            _ => {
                hits.send(shot.target, shot.shooter);
                commands.destroy(entity);
            }
        },
    );
}

fn fall(
    soldiers: Query<(Entity, &Health, &Enlisted)>,
    fell: EventWriter<Fell>,
    commands: Commands,
) {
    soldiers.with((fell, commands)).schedule_parallel(
        |(soldier, health, army), (fell, commands)| {
            if health.points <= 0 {
                fell.send(Fell { army: army.0 });
                commands.destroy(soldier);
            }
        },
    );
}

fn count_fallen(jobs: Jobs, fell: EventReader<Fell>, armies: Lookup<&mut Army>) {
    jobs.schedule(&[], (fell, armies), |(fell, armies)| {
        for event in *fell {
            if let Some(army) = armies.try_get_mut(event.army) {
                army.fallen += 1;
            }
        }
    });
}

pub fn install(world: &mut World) {
    world.add_system(fire.in_group(BATTLE)).add_system(fly.in_group(BATTLE));
    world.add_system(fall.in_group(BATTLE)).add_system(count_fallen.in_group(BATTLE));
}
