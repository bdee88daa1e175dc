//! Scenarios that need only the core.

use dotwork::ecs::BoxError;
use dotwork::prelude::*;

use crate::Scenario;

pub fn all() -> Vec<Scenario> {
    vec![
        Scenario::new("pointers", 4, pointers),
        #[cfg(feature = "portable-math")]
        Scenario::new("glam", 40, glam),
    ]
}

/// It is 576 bytes on a 64-bit target and 288 on wasm32.
#[derive(Component, Default)]
struct Biography([String; 24]);

#[derive(Component, Clone, Copy)]
struct Rank(usize);

/// Entities full of pointers, in more than one chunk. Which row fills the gap that a destroyed one
/// leaves depends on where the chunks are cut.
fn pointers() -> Result<World, BoxError> {
    fn retire(people: Query<(Entity, &Rank)>, random: &mut Random, commands: Commands) {
        let random = random.fork();
        people.with(commands).schedule_parallel(move |(entity, rank), commands| {
            if random.split(entity.to_bits()).chance(0.01) {
                commands.destroy(entity);
                commands.spawn((Biography::default(), Rank(rank.0 + 1)));
            }
        });
    }

    let mut world = World::new();
    world.spawn_batch((0..9_000).map(|rank| (Biography::default(), Rank(rank))));
    world.add_system(retire);
    Ok(world)
}

/// A game that does its maths with glam's own methods.
#[cfg(feature = "portable-math")]
fn glam() -> Result<World, BoxError> {
    use dotwork::glam::{EulerRot, Vec3A};

    #[derive(Component, Clone, Copy, Default)]
    struct Tumbler {
        turn: Quat,
        point: Vec3,
        tint: Vec4,
        inverse: Mat4,
    }

    fn tumble(tumblers: Query<&mut Tumbler>, random: &mut Random) {
        for it in tumblers {
            let Vec3 { x, y, z } = random.vec3(Vec3::NEG_ONE, Vec3::ONE);
            let nudge = Quat::from_euler(EulerRot::YXZ, x, y, z) * Quat::from_rotation_y(x * 40.0);
            it.turn = (it.turn * nudge).normalize().slerp(nudge, 0.3).lerp(it.turn, 0.1);
            it.point = it.turn * (Vec3A::from(it.point) + Vec3A::X).normalize_or_zero().to_vec3();
            let other = Vec4::new(x, y, z, it.turn.angle_between(nudge));
            it.tint = it.tint.lerp(other, other.dot(it.turn.into())).normalize_or_zero();
            let matrix = Mat4::from_scale_rotation_translation(Vec3::splat(1.5), it.turn, it.point);
            it.inverse = (matrix * Mat4::from_rotation_x(y)).inverse();
        }
    }

    let mut world = World::new();
    world.spawn_batch([Tumbler::default(); 50]);
    world.add_system(tumble);
    Ok(world)
}
