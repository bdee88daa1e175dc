use std::collections::BTreeMap;

use dotwork_ecs::{Blob, Entity, Scheduler, Shared, World};
use dotwork_graphics::{Mesh, RenderMesh};
use dotwork_hex::{MapRecipe, Terrain, TerrainChunk, TerrainFocus, TerrainStats};
use dotwork_scene::Saves;
use dotwork_transform::LocalToWorld;
use glam::{IVec2, Mat4, UVec2, Vec3, ivec2};

use crate::grid::ORIENTATIONS;
use crate::tile::assert_sound;

pub fn terrain(side: u32) -> Terrain {
    Terrain::new(MapRecipe::new("hills", UVec2::splat(side)))
}

pub fn world_with(terrain: Terrain) -> (World, Entity) {
    let mut world = World::new();
    dotwork_hex::install(&mut world);
    let entity = world.spawn(terrain);
    (world, entity)
}

pub fn run(world: &mut World, frames: u32) {
    (0..frames).for_each(|_| world.update(0.02).unwrap());
}

pub fn at(x: f32, z: f32) -> LocalToWorld {
    LocalToWorld(Mat4::from_translation(Vec3::new(x, 0.0, z)))
}

pub fn meshes(world: &mut World) -> BTreeMap<[i32; 2], Blob<Mesh>> {
    let chunks = world.query::<(&TerrainChunk, Shared<RenderMesh>)>();
    chunks
        .iter()
        .map(|(chunk, Shared(mesh))| (chunk.coordinates().to_array(), mesh.0.clone()))
        .collect()
}

#[test]
fn the_default_map_takes_few_meshes_and_a_quarter_of_the_triangles() {
    for seed in ["", "1", "hills"] {
        let (mut world, _) = world_with(Terrain::new(MapRecipe::new(seed, UVec2::splat(96))));
        run(&mut world, 3);
        let stats = TerrainStats::of(&mut world);
        assert_eq!((stats.meshes, stats.tiles), (36, 96 * 96));
        assert!(stats.triangles * 4 <= stats.naive_triangles, "{stats:?}");
    }
}

/// How far along the ray the nearest front face is.
fn cast(triangles: &[[Vec3; 3]], origin: Vec3, direction: Vec3) -> Option<f32> {
    let hit = |corners: &[Vec3; 3]| {
        let [a, b, c] = corners.map(|corner| corner - origin);
        let inside =
            [(a, b), (b, c), (c, a)].iter().all(|(p, q)| p.cross(*q).dot(direction) <= 1e-5);
        let normal = (b - a).cross(c - a);
        (inside && normal.dot(direction) < 0.0).then(|| normal.dot(a) / normal.dot(direction))
    };
    triangles.iter().filter_map(hit).filter(|&distance| distance >= 0.0).reduce(f32::min)
}

#[test]
fn rays_find_no_hole_and_no_wall_is_hidden() {
    for orientation in ORIENTATIONS {
        let mut land = terrain(20);
        (land.grid.orientation, land.map.smoothing, land.step_height) = (orientation, 1, 0.5);
        // A tower where four chunks meet, so that walls of several heights cross their borders.
        land.set_height(ivec2(15, 16), 4).unwrap();
        land.set_height(ivec2(16, 15), 2).unwrap();
        let (mut world, _) = world_with(land.clone());
        run(&mut world, 1);
        let meshes = meshes(&mut world);
        meshes.values().for_each(|mesh| assert_sound(mesh));
        let all: Vec<[Vec3; 3]> = meshes.values().flat_map(|mesh| mesh.triangles()).collect();

        let (cells, grid) = (land.region(IVec2::MIN, IVec2::MAX).unwrap(), land.grid);
        let mut walls = 0;
        for (place, cell) in cells.iter() {
            let (center, top) = (grid.center(place), f32::from(cell.height) * 0.5);
            let is_near =
                |[a, ..]: &&[Vec3; 3]| (a.x - center.x).abs() + (a.z - center.z).abs() < 3.0;
            let near: Vec<[Vec3; 3]> = all.iter().filter(is_near).copied().collect();
            for (corner, neighbour) in grid.corners(place).into_iter().zip(grid.neighbours(place)) {
                let down = cast(&near, center.lerp(corner, 0.98).with_y(9.0), Vec3::NEG_Y);
                assert!((down.expect("a hole in a top") - (9.0 - top)).abs() < 1e-3, "{place}");

                let beside = cells.get(neighbour).unwrap_or_default().height;
                walls += usize::from(beside < cell.height);
                for step in beside..cell.height {
                    let from = grid.center(neighbour).with_y(f32::from(step) * 0.5 + 0.2);
                    let across = cast(&near, from, center - grid.center(neighbour));
                    assert!((across.expect("a hole in a wall") - 0.5).abs() < 1e-3, "{place}");
                }
            }
        }
        assert_eq!(all.len(), 4 * 400 + 2 * walls);
    }
}

#[test]
fn an_edit_remeshes_only_the_chunks_that_it_touches() {
    let (mut world, entity) = world_with(terrain(48));
    run(&mut world, 1);
    let mut remeshed = |edit: fn(&mut Terrain)| -> Vec<[i32; 2]> {
        let tick = world.checkpoint();
        edit(world.get_mut(entity).unwrap());
        run(&mut world, 1);
        let (mut fresh, _) = world_with(world.get::<Terrain>(entity).unwrap().clone());
        run(&mut fresh, 1);
        assert_eq!(meshes(&mut world), meshes(&mut fresh));
        let written = world.query_filtered::<&TerrainChunk, dotwork_ecs::Changed<TerrainChunk>>();
        let mut chunks: Vec<_> =
            written.since(tick).iter().map(|c| c.coordinates().to_array()).collect();
        chunks.sort_unstable();
        chunks
    };
    assert!(remeshed(|_| ()).is_empty());
    assert_eq!(remeshed(|land| land.set_height(ivec2(20, 20), 3).unwrap()), [[1, 1]]);
    assert_eq!(remeshed(|land| land.set_height(ivec2(16, 24), 0).unwrap()), [[0, 1], [1, 1]]);
    assert_eq!(remeshed(|land| land.set_biome(ivec2(31, 31), 1).unwrap()), [[1, 1]]);
    // An even row leans left, so this cell does not touch the chunk at its lower right.
    assert_eq!(
        remeshed(|land| land.set_height(ivec2(15, 16), 2).unwrap()),
        [[0, 0], [0, 1], [1, 1]]
    );
    assert_eq!(remeshed(Terrain::clear_edits), [[0, 0], [0, 1], [1, 1]]);
    assert_eq!(remeshed(|land| land.map.seed.push('!')).len(), 9);
}

#[test]
fn chunks_load_nearest_first_by_a_count_per_frame() {
    let mut land = terrain(256);
    land.chunks_per_frame = 2;
    let center = land.grid.center(ivec2(136, 136));
    let (mut world, _) = world_with(land);
    let focus = world.spawn((TerrainFocus::new(20.0), at(center.x, center.z)));
    run(&mut world, 1);
    assert!(meshes(&mut world).contains_key(&[8, 8]));
    assert_eq!(meshes(&mut world).len(), 2);
    run(&mut world, 5);
    assert_eq!(meshes(&mut world).len(), 9);

    world.add(focus, at(-500.0, 0.0)).unwrap();
    run(&mut world, 1);
    assert_eq!(meshes(&mut world).len(), 7);
}

#[test]
fn on_a_huge_map_memory_follows_the_view() {
    let (mut world, entity) = world_with(terrain(4096));
    let focus = world.spawn((TerrainFocus::new(25.0), at(0.0, 0.0)));
    let grid = world.get::<Terrain>(entity).unwrap().grid;
    for stop in 0..8 {
        let here = Vec3::new(1000.0, 0.0, 870.0) * stop as f32;
        world.add(focus, at(here.x, here.z)).unwrap();
        run(&mut world, 2);
        let stats = TerrainStats::of(&mut world);
        assert!(stats.meshes <= 16 && stats.vertices < 40_000, "{stats:?}");
        assert!(world.archetypes().iter().map(|kind| kind.bytes).sum::<usize>() < 100_000);

        let loaded = meshes(&mut world);
        for way in [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z] {
            let cell = grid.cell_at(here + way * 25.0).clamp(IVec2::ZERO, IVec2::splat(4095));
            assert!(loaded.contains_key(&(cell / 16).to_array()), "{cell}");
        }
    }
    world.check_invariants().unwrap();
}

#[test]
fn a_wavering_focus_unloads_nothing() {
    let (mut world, _) = world_with(terrain(64));
    let focus = world.spawn((TerrainFocus::new(5.0), at(22.0, 10.0)));
    run(&mut world, 1);
    assert_eq!(meshes(&mut world).len(), 2);
    world.add(focus, at(19.0, 10.0)).unwrap();
    run(&mut world, 1);
    assert_eq!(meshes(&mut world).len(), 2);
}

#[test]
fn chunks_move_shrink_and_end_with_their_terrain() {
    let (mut world, entity) = world_with(terrain(32));
    run(&mut world, 1);
    world.add(entity, at(100.0, 0.0)).unwrap();
    world.get_mut::<Terrain>(entity).unwrap().map.size.y = 10;
    run(&mut world, 1);
    let poses = world.query::<(&TerrainChunk, &LocalToWorld)>();
    assert_eq!(poses.iter().map(|(_, &pose)| pose).collect::<Vec<_>>(), [at(100.0, 0.0); 2]);
    assert_eq!(TerrainStats::of(&mut world).tiles, 320);

    world.destroy(entity);
    run(&mut world, 1);
    assert_eq!(world.entity_count(), 0);
}

#[test]
fn bad_settings_and_edits_are_errors_and_other_terrains_still_load() {
    let mut broken = terrain(8);
    let error = broken.set_height(ivec2(8, 0), 1).unwrap_err();
    assert!(error.to_string().starts_with("cell [8, 0] is outside the map of 8 × 8 cells"));
    assert_eq!(broken, terrain(8));

    broken.step_height = f32::NAN;
    let (mut world, _) = world_with(broken);
    world.spawn(terrain(8));
    assert!(world.update(0.02).unwrap_err().to_string().contains("`step_height` is NaN"));
    assert_eq!(TerrainStats::of(&mut world).meshes, 1);
}

#[test]
fn the_number_of_workers_changes_nothing() {
    let hashes = [0, 1, 3].map(|workers| {
        let (mut world, _) = world_with(terrain(128));
        world.set_scheduler(Scheduler::with_workers(workers));
        let focus = world.spawn(TerrainFocus::new(15.0));
        for frame in 0..5 {
            world.add(focus, at(frame as f32 * 30.0, 40.0)).unwrap();
            run(&mut world, 1);
        }
        world.hash()
    });
    assert_eq!(hashes, [hashes[0]; 3]);
}

#[test]
fn a_save_made_while_chunks_stream_continues_the_same() {
    let mut land = terrain(64);
    land.chunks_per_frame = 2;
    let (mut world, entity) = world_with(land);
    let focus = world.spawn((TerrainFocus::new(20.0), at(30.0, 30.0)));
    run(&mut world, 2);
    world.get_mut::<Terrain>(entity).unwrap().set_height(ivec2(16, 16), 3).unwrap();

    let mut loaded = World::with_scheduler(Scheduler::with_workers(1));
    dotwork_hex::install(&mut loaded);
    loaded.load_save(&world.save().unwrap()).unwrap();
    for frame in 0..6 {
        for world in [&mut world, &mut loaded] {
            world.add(focus, at(30.0 + 15.0 * frame as f32, 30.0)).unwrap();
            run(world, 1);
        }
        assert_eq!(loaded.hash(), world.hash(), "frame {frame}");
    }
    assert_eq!(meshes(&mut loaded), meshes(&mut world));
}
