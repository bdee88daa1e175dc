use std::collections::BTreeMap;

use dotwork_graphics::Mesh;
use dotwork_hex::{HexTile, Orientation};

use crate::grid::ORIENTATIONS;

/// Each triangle has an area, and is wound to agree with its normals.
pub fn assert_sound(mesh: &Mesh) {
    for ([a, b, c], corners) in mesh.triangles().zip(mesh.indices().chunks(3)) {
        let facing = (b - a).cross(c - a).try_normalize().expect("a degenerate triangle");
        assert!(corners.iter().all(|&at| mesh.normals()[at as usize].dot(facing) > 0.999));
    }
    assert!(mesh.uvs().iter().all(|uv| uv.min_element() >= 0.0 && uv.max_element() <= 1.0));
    assert!(mesh.uvs().windows(2).any(|pair| pair[0] != pair[1]));
}

fn area(inner: f32, outer: f32) -> f32 {
    1.5 * 3.0_f32.sqrt() * (outer * outer - inner * inner)
}

#[test]
fn a_tile_of_no_height_is_its_top_alone() {
    for (orientation, inner) in ORIENTATIONS.into_iter().flat_map(|way| [(way, 0.0), (way, 0.5)]) {
        let mesh = HexTile::new(orientation, inner, 2.0, 0.0).mesh().unwrap();
        assert_sound(&mesh);
        let upward: f32 = mesh.triangles().map(|[a, b, c]| (b - a).cross(c - a).y / 2.0).sum();
        assert!((upward - area(inner, 2.0)).abs() < 1e-4);
        assert_eq!(mesh.triangle_count(), if inner > 0.0 { 12 } else { 4 });
    }
}

#[test]
fn a_raised_tile_is_closed_and_faces_out() {
    for (orientation, inner) in ORIENTATIONS.into_iter().flat_map(|way| [(way, 0.0), (way, 0.5)]) {
        let mesh = HexTile::new(orientation, inner, 2.0, 3.0).mesh().unwrap();
        assert_sound(&mesh);
        let volume: f32 = mesh.triangles().map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert!((volume - area(inner, 2.0) * 3.0).abs() < 1e-3, "{volume}");

        let mut edges: BTreeMap<[[u32; 3]; 2], u32> = BTreeMap::new();
        for triangle in mesh.triangles() {
            let [a, b, c] = triangle.map(|corner| corner.to_array().map(f32::to_bits));
            [[a, b], [b, c], [c, a]]
                .into_iter()
                .for_each(|edge| *edges.entry(edge).or_default() += 1);
        }
        assert!(edges.iter().all(|(&[a, b], &uses)| uses == 1 && edges.contains_key(&[b, a])));
    }
}

#[test]
fn impossible_measures_are_refused_by_name() {
    let cases = [
        ((1.0, 1.0, 1.0), "`inner_radius` is 1;"),
        ((-0.5, 1.0, 1.0), "`inner_radius` is -0.5;"),
        ((0.0, 0.0, 1.0), "`outer_radius` is 0;"),
        ((0.0, f32::INFINITY, 1.0), "`outer_radius` is inf;"),
        ((0.0, 1.0, f32::NAN), "`height` is NaN;"),
        ((0.0, 1.0, -1.0), "`height` is -1;"),
    ];
    for ((inner, outer, height), start) in cases {
        let error = HexTile::new(Orientation::FlatTop, inner, outer, height).mesh().unwrap_err();
        assert!(error.to_string().starts_with(start), "{error}");
    }
}
