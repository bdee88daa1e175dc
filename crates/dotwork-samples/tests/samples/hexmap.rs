use dotwork::behaviour::{Input, Key};
use dotwork::hex::{Terrain, TerrainChunk};
use dotwork::prelude::*;

use crate::support::*;

fn figures(world: &mut World) -> [f64; 3] {
    ["meshes", "triangles", "naive_triangles"].map(|name| figure(world, name).unwrap())
}

#[test]
fn terrain_streams_around_the_glider_in_a_quarter_of_the_triangles() {
    let mut world = sample("hexmap", None, 1);
    let mut loaded = Vec::new();
    for _ in 0..36 {
        run(&mut world, 30);
        let [meshes, triangles, naive] = figures(&mut world);
        assert!(meshes < 36.0 && triangles * 4.0 <= naive, "{meshes} {triangles} {naive}");
        loaded.push(world.query::<(Entity, &TerrainChunk)>().entities());
    }
    assert!(loaded[0].iter().any(|&chunk| !world.contains(chunk)));
}

#[test]
fn with_no_focus_the_whole_map_loads() {
    let mut world = from_text("[[object]]\nname = 'Map'\nHexMap = { seed = 7 }").unwrap();
    run(&mut world, 3);
    let [meshes, triangles, naive] = figures(&mut world);
    assert!(meshes == 36.0 && naive > 12.0 * 96.0 * 96.0 && triangles * 4.0 <= naive);
}

#[test]
fn space_raises_the_cell_below() {
    let mut world = sample("hexmap", Some(4096), 0);
    let glider = place(&mut world, "Glider").position();
    let below = |world: &World| {
        let terrain = world.singleton::<Terrain>().unwrap();
        terrain.cell(terrain.grid.cell_at(glider)).unwrap().height
    };
    let before = below(&world);
    world.resource_mut::<Input>().press(Key::Space);
    run(&mut world, 2);
    assert_eq!(below(&world), before + 1);
}
