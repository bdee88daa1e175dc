use std::collections::BTreeSet;

use dotwork_hex::{HexGrid, Orientation};
use glam::{IVec2, Vec3, ivec2};

pub const ORIENTATIONS: [Orientation; 2] = [Orientation::PointyTop, Orientation::FlatTop];

fn each_cell(mut check: impl FnMut(HexGrid, IVec2)) {
    for orientation in ORIENTATIONS {
        for (column, row) in (-5..5).flat_map(|column| (-5..5).map(move |row| (column, row))) {
            check(HexGrid::new(orientation, 2.5), ivec2(column, row));
        }
    }
}

#[test]
fn odd_rows_or_columns_are_shifted_by_half_a_cell() {
    each_cell(|grid, cell| {
        let along = |a: i32, b: i32| 3.0_f32.sqrt() * 2.5 * (a as f32 + 0.5 * (b & 1) as f32);
        let expected = match grid.orientation {
            Orientation::FlatTop => Vec3::new(3.75 * cell.x as f32, 0.0, along(cell.y, cell.x)),
            _ => Vec3::new(along(cell.x, cell.y), 0.0, 3.75 * cell.y as f32),
        };
        assert!(grid.center(cell).abs_diff_eq(expected, 1e-4), "{grid:?} {cell}");
    });
}

#[test]
fn corners_lie_at_steps_of_sixty_degrees() {
    each_cell(|grid, cell| {
        let first = if grid.orientation == Orientation::FlatTop { 0.0 } else { -30.0 };
        for (index, corner) in grid.corners(cell).into_iter().enumerate() {
            let (sin, cos) = (first + 60.0 * index as f32).to_radians().sin_cos();
            assert!(corner.abs_diff_eq(grid.center(cell) + Vec3::new(cos, 0.0, sin) * 2.5, 1e-4));
        }
    });
}

#[test]
fn points_up_to_the_corners_belong_to_their_cell() {
    each_cell(|grid, cell| {
        for corner in grid.corners(cell) {
            for share in [0.0, 0.5, 0.99] {
                let point = grid.center(cell).lerp(corner, share).with_y(7.0);
                assert_eq!(grid.cell_at(point), cell);
            }
            assert_ne!(grid.cell_at(grid.center(cell).lerp(corner, 1.01)), cell);
        }
    });
}

#[test]
fn neighbours_depend_on_the_parity_of_the_row() {
    let steps = |cell: IVec2| -> BTreeSet<[i32; 2]> {
        HexGrid::default().neighbours(cell).map(|next| (next - cell).to_array()).into()
    };
    for (row, lean) in [(0, -1), (-2, -1), (3, 1), (-1, 1)] {
        let expected = [[1, 0], [-1, 0], [0, 1], [0, -1], [lean, 1], [lean, -1]];
        assert_eq!(steps(ivec2(4, row)), expected.into());
    }
}

#[test]
fn a_neighbour_shares_the_exact_corners_of_its_side() {
    each_cell(|grid, cell| {
        let own = grid.corners(cell);
        for (side, neighbour) in grid.neighbours(cell).into_iter().enumerate() {
            let other = grid.corners(neighbour);
            assert_eq!(
                [own[side], own[(side + 1) % 6]],
                [other[(side + 4) % 6], other[(side + 3) % 6]]
            );
        }
    });
}

#[test]
fn distance_counts_the_fewest_steps() {
    let goal = ivec2(-1, 2);
    each_cell(|grid, cell| {
        let nearest = grid.neighbours(cell).map(|next| grid.distance(next, goal)).into_iter().min();
        let expected = if cell == goal { 0 } else { nearest.unwrap() + 1 };
        assert_eq!(grid.distance(cell, goal), expected);
    });
}
