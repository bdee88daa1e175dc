//! The level: thousands of static colliders, some of them in subscenes that stream.

use std::fmt::Write;

use dotwork::authoring::MemoryFiles;
use dotwork::physics::{HitFilter, Physics};
use dotwork::prelude::*;
use dotwork::scene::{SceneError, Subscene};

use super::BATTLE;
use super::army::Velocity;
use super::captain::SkirmishCaptain;

/// Outskirts load when the captain comes within this many metres of their middle. They unload only
/// when he is somewhat farther, so that pacing along the border does not load them again and again.
const LOAD_WITHIN: f32 = 130.0;
const UNLOAD_BEYOND: f32 = 160.0;

/// A soldier feels its way once in this many frames.
const FRAMES_BETWEEN_FEELS: u64 = 4;

/// Marks a subscene that is loaded while the captain is near.
#[derive(Authoring, Component, Clone, Copy)]
pub struct SkirmishOutskirts {}

impl Bake for SkirmishOutskirts {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::RENDERABLE);
        baker.add(entity, *self)
    }
}

fn stream(world: &mut World) -> Result<(), SceneError> {
    let captain = Handle::<SkirmishCaptain>::find(world).map(Handle::game_object);
    let Some(focus) = captain.and_then(|captain| captain.position(world)) else { return Ok(()) };
    let outskirts = world
        .query_filtered::<(Entity, &LocalToWorld), (With<SkirmishOutskirts>, With<Subscene>)>();
    let distances =
        outskirts.iter().map(|(scene, place)| (scene, place.position().distance(focus)));
    for (scene, distance) in Vec::from_iter(distances) {
        let status = world.scene_status(scene);
        let is_there = status.is_some_and(|it| it.is_loading || !it.loaded_sections.is_empty());
        if !is_there && distance < LOAD_WITHIN {
            world.load_sections(scene, LoadOptions::new())?;
        } else if is_there && distance > UNLOAD_BEYOND {
            world.unload_section(scene, 0)?;
        }
    }
    Ok(())
}

/// Soldiers are too many to have bodies. Each casts a ray ahead, and turns along what that meets.
fn go_round_rocks(
    time: Time,
    soldiers: Query<(Entity, &LocalTransform, &mut Velocity)>,
    physics: Res<Physics>,
) {
    let turn = time.frame() % FRAMES_BETWEEN_FEELS;
    soldiers.with(physics).schedule_parallel(move |(soldier, transform, velocity), physics| {
        let speed = velocity.0.length();
        if u64::from(soldier.index()) % FRAMES_BETWEEN_FEELS == turn
            && speed > 0.5
            && let Some(hit) =
                physics.cast_ray(transform.position, velocity.0, 1.0, HitFilter::SOLIDS)
        {
            let along = velocity.0.reject_from_normalized(hit.normal).with_y(0.0);
            velocity.0 = along.normalize_or(hit.normal.cross(Vec3::Y)) * speed;
        }
    });
}

/// The text of a scene of `count` rocks, up to `extent` from its origin along x and z.
fn rocks(count: usize, extent: Vec3, seed: u64) -> String {
    let (mut text, mut random) = (String::new(), Random::new(seed));
    for number in 0..count {
        let Vec3 { x, z, .. } = random.vec3(-extent, extent);
        let (width, height, turn) =
            (random.range(0.4..1.4), random.range(0.4..4.0), random.below(90));
        _ = write!(
            text,
            "[[object]]\nname = 'Rock {number}'\nposition = [{x:.1}, 0, {z:.1}]\n\
             rotation = [0, {turn}, 0]\nscale = [{width:.1}, {height:.1}, {width:.1}]\n\
             MeshRenderer = {{ color = '#868e96' }}\nBoxCollider = {{}}\n\n"
        );
    }
    text
}

/// Adds the level's subscenes, with a rock on the field for every eight soldiers.
pub fn add_files(files: MemoryFiles, soldiers: usize) -> MemoryFiles {
    let depth = (soldiers as f32 / 2.0).sqrt().clamp(10.0, 400.0);
    let field = rocks((soldiers / 8).min(20_000), Vec3::new(2.0, 0.0, 1.0) * depth, 1);
    let outskirts = rocks((soldiers / 40).min(500), Vec3::new(100.0, 0.0, 40.0), 2);
    files.with("field.scene.toml", field).with("outskirts.scene.toml", outskirts)
}

pub fn install(world: &mut World) {
    world.add_system(stream.in_group(Group::INITIALIZATION).requires::<With<SkirmishOutskirts>>());
    world.add_system(go_round_rocks.in_group(BATTLE));
}
