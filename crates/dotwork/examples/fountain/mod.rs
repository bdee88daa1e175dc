//! The small game that the embedding examples host: drops rise, fall, and are thrown again.

use dotwork::ecs::UpdateError;
use dotwork::prelude::*;

/// The length of a frame, in seconds.
pub const STEP: f32 = 1.0 / 20.0;

const DROPS: usize = 4_000;

#[derive(Component, Clone, Copy)]
struct Velocity(Vec3);

fn fall(time: Time, drops: Query<(&mut LocalTransform, &mut Velocity)>) {
    let dt = time.delta();
    drops.schedule_parallel(move |(drop, velocity)| {
        velocity.0.y -= 9.81 * dt;
        drop.translate(velocity.0 * dt);
    });
}

/// Structural changes from parallel jobs are what would expose an order that depends on threads.
fn splash(drops: Query<(Entity, &LocalTransform, &Velocity)>, commands: Commands) {
    drops.with(commands).schedule_parallel(|(entity, drop, velocity), commands| {
        if drop.position.y < 0.0 {
            commands.destroy(entity);
            commands.spawn((LocalTransform::IDENTITY, Velocity(velocity.0 * -0.9)));
        }
    });
}

/// A fountain whose drops follow from `seed`.
pub fn world(scheduler: Scheduler, seed: u64) -> World {
    let mut world = World::with_scheduler(scheduler);
    let mut random = Random::new(seed);
    world.spawn_batch((0..DROPS).map(|_| {
        let velocity = random.vec3(Vec3::new(-1.0, 1.0, -1.0), Vec3::new(1.0, 6.0, 1.0));
        (LocalTransform::IDENTITY, Velocity(velocity))
    }));
    world.add_system(fall).add_system(splash);
    world
}

/// The hash after `frames` steps with no thread but this one.
pub fn single_threaded_hash(seed: u64, frames: u64) -> Result<u64, UpdateError> {
    let mut world = world(Scheduler::default(), seed);
    (0..frames).try_for_each(|_| world.update(STEP))?;
    Ok(world.hash())
}
