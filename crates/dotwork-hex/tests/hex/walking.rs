//! Terrain as something to stand on.

use dotwork_physics::{BoxCollider, CharacterController, MeshCollider, Rigidbody, move_character};
use dotwork_transform::LocalTransform;
use glam::{IVec2, Vec3};

use crate::terrain::{run, terrain, world_with};

#[test]
fn a_character_walks_across_chunks_and_up_a_step_until_a_cliff_stops_it() {
    let mut land = terrain(32);
    land.step_height = 0.25;
    for cell in (0..32 * 32).map(|index| IVec2::new(index % 32, index / 32)) {
        let height = [0, 0, 0, 0, 1, 9, 9, 9][cell.x as usize / 4];
        land.set_height(cell, height).unwrap();
    }
    let (grid, start) = (land.grid, land.top(IVec2::new(12, 8)).unwrap());
    let (mut world, owner) = world_with(land);
    dotwork_physics::install(&mut world);
    world.add(owner, MeshCollider::default()).unwrap();
    run(&mut world, 2);

    let at = |offset: Vec3| LocalTransform::from_position(start + offset);
    let hero = world.spawn((at(Vec3::Y * 1.02), CharacterController::default()));
    let cube =
        world.spawn((at(Vec3::new(-3.0, 1.0, 0.0)), Rigidbody::default(), BoxCollider::default()));
    for _ in 0..200 {
        run(&mut world, 1);
        assert!(move_character(&mut world, hero, Vec3::new(0.1, -0.01, 0.0)).unwrap().below);
    }
    let [end, rest] = [hero, cube].map(|it| world.get::<LocalTransform>(it).unwrap().position);
    assert!(grid.cell_at(end).x == 19 && (end.y - 1.27).abs() < 0.01, "{end}");
    assert!((rest.y - 0.5).abs() < 0.01, "{rest}");

    world.remove::<MeshCollider>(owner);
    run(&mut world, 50);
    assert!(world.get::<LocalTransform>(cube).unwrap().position.y < -3.0);
}
