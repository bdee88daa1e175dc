//! A grid finds what a search of every point finds.

use dotwork_containers::SpatialGrid;
use dotwork_ecs::Random;
use dotwork_storage::Encoded;
use glam::Vec3;

/// Clouds of several shapes: dense, sparse, flat, in a line, and with far outliers.
fn cloud(random: &mut Random) -> Vec<(Vec3, u32)> {
    let shapes = [Vec3::splat(3.0), Vec3::splat(500.0), Vec3::new(40.0, 0.0, 40.0), Vec3::X * 90.0];
    let (extent, count) = (shapes[random.below(4) as usize], random.below(400));
    let shift = [Vec3::ZERO, Vec3::splat(-1e4)][random.below(2) as usize];
    let mut points: Vec<Vec3> = (0..count).map(|_| shift + random.vec3(-extent, extent)).collect();
    // Whole numbers lie on the borders of cells, and at exactly a radius from one another.
    points.iter_mut().step_by(3).for_each(|point| *point = point.round());
    if random.below(3) == 0 {
        points.extend([Vec3::splat(1e15), Vec3::splat(-3e12)]);
    }
    points.into_iter().zip(0..).collect()
}

#[test]
fn searches_agree_with_a_search_of_every_point() {
    let (mut found_in_all, mut grid) = (0, SpatialGrid::new(2.0));
    for seed in 0..60 {
        let mut random = Random::new(seed);
        let points = cloud(&mut random);
        grid.clear();
        let (early, late) = points.split_at(points.len() / 3);
        grid.extend(early.iter().copied());
        grid.extend(late.iter().copied());
        assert_eq!(grid.len(), points.len());
        let centers = points.iter().take(12).map(|&(at, _)| at).chain([Vec3::splat(777.0)]);
        for center in centers {
            for radius in [0.0, 1.0, 2.0, 9.5, 300.0, f32::INFINITY] {
                let near =
                    |&&(at, _): &&(Vec3, u32)| at.distance_squared(center) <= radius * radius;
                let expected: Vec<u32> = points.iter().filter(near).map(|&(_, id)| id).collect();
                let mut stepped: Vec<u32> = Vec::new();
                for neighbor in grid.within(center, radius) {
                    assert_eq!(neighbor.position, points[*neighbor.value as usize].0);
                    stepped.push(*neighbor.value);
                }
                let mut folded: Vec<u32> = Vec::new();
                grid.within(center, radius).for_each(|neighbor| folded.push(*neighbor.value));
                assert_eq!(stepped, folded);
                stepped.sort_unstable();
                assert_eq!(stepped, expected, "seed {seed}, {radius} around {center}");
                found_in_all += expected.len();

                let odd = points.iter().filter(near).filter(|(_, id)| id % 2 == 1);
                let mut distances: Vec<f32> = odd.map(|it| it.0.distance_squared(center)).collect();
                distances.sort_by(f32::total_cmp);
                distances.truncate(3);
                let nearest = grid.several_nearest::<3>(center, radius, |id| id % 2 == 1);
                assert!(nearest.iter().flatten().map(|it| it.distance_squared).eq(distances));
            }
        }
    }
    assert!(found_in_all > 100_000);
}

#[test]
fn points_and_searches_that_are_not_numbers_find_nothing() {
    let mut grid = SpatialGrid::new(1.0);
    assert!(grid.nearest(Vec3::ZERO, f32::INFINITY).is_none());
    grid.extend([(Vec3::NAN, 0), (Vec3::INFINITY, 1), (Vec3::ZERO, 2), (Vec3::MAX, 3)]);
    assert_eq!(grid.len(), 2);
    assert_eq!(grid.nearest(Vec3::ONE, f32::INFINITY).map(|it| *it.value), Some(2));
    for (center, radius) in [(Vec3::NAN, 1.0), (Vec3::ZERO, f32::NAN), (Vec3::ZERO, -1.0)] {
        assert_eq!(grid.within(center, radius).count(), 0);
        assert!(grid.nearest(center, radius).is_none());
    }
}

#[test]
#[should_panic(expected = "cells cannot be 0 wide")]
fn cells_have_a_size() {
    SpatialGrid::<u32>::new(0.0);
}

#[test]
fn a_saved_grid_gives_the_same_points_in_the_same_order() {
    for seed in 0..10 {
        let mut grid = SpatialGrid::new(2.0);
        grid.extend(cloud(&mut Random::new(seed)));
        let loaded: SpatialGrid<u32> = Encoded::of(&grid).decoder().read().unwrap();
        assert!(loaded.within(Vec3::ZERO, 1e5).eq(grid.within(Vec3::ZERO, 1e5)));
    }
    let forged = Encoded::of(&(f32::NAN, Vec::<(Vec3, u32)>::new()));
    let error = forged.decoder().read::<SpatialGrid<u32>>().unwrap_err();
    assert!(error.to_string().contains("cannot be NaN wide"), "{error}");
}
