//! The built-in shapes, against geometry.

use std::collections::BTreeMap;
use std::f32::consts::PI;

use dotwork_graphics::PrimitiveShape;
use glam::{Vec2, Vec3};

const SOLIDS: [(PrimitiveShape, f32); 4] = [
    (PrimitiveShape::Cube, 1.0),
    (PrimitiveShape::Sphere, PI / 6.0),
    (PrimitiveShape::Cylinder, PI / 2.0),
    (PrimitiveShape::Capsule, PI / 6.0 + PI / 4.0),
];

#[test]
fn shapes_have_their_stated_sizes() {
    let sizes = [[1, 1, 1], [1, 1, 1], [1, 2, 1], [1, 2, 1], [10, 0, 10], [1, 1, 0]];
    for (shape, size) in PrimitiveShape::ALL.iter().zip(sizes) {
        let bounds = shape.mesh().bounds();
        assert!(bounds.center.abs_diff_eq(Vec3::ZERO, 1e-6), "{shape}");
        assert!(bounds.size().abs_diff_eq(size.map(|side| side as f32).into(), 1e-6), "{shape}");
    }
}

#[test]
fn every_triangle_has_area_and_winds_clockwise_about_its_normals() {
    for shape in PrimitiveShape::ALL {
        let mesh = shape.mesh();
        for ([a, b, c], corners) in mesh.triangles().zip(mesh.indices().chunks(3)) {
            let face = (b - a).cross(c - a);
            assert!(face.length() > 1e-3, "{shape} has a sliver");
            for &corner in corners {
                assert!(mesh.normals()[corner as usize].dot(face.normalize()) > 0.97, "{shape}");
            }
        }
    }
    assert!(PrimitiveShape::Plane.mesh().normals().iter().all(|&normal| normal == Vec3::Y));
    assert!(PrimitiveShape::Quad.mesh().normals().iter().all(|&normal| normal == Vec3::NEG_Z));
}

#[test]
fn solids_face_outwards_and_enclose_their_volume() {
    for (shape, volume) in SOLIDS {
        let mesh = shape.mesh();
        let wedges: Vec<f32> = mesh.triangles().map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).collect();
        assert!(wedges.iter().all(|&wedge| wedge > 0.0), "{shape} has a face turned inwards");
        let ratio = wedges.iter().sum::<f32>() / volume;
        assert!((0.97..1.0001).contains(&ratio), "{shape} holds {ratio} of its volume");
    }
}

#[test]
fn solids_are_closed() {
    // Adding zero turns −0 into 0.
    let key = |point: Vec3| (point + 0.0).to_array().map(f32::to_bits);
    for (shape, _) in SOLIDS {
        let mut edges = BTreeMap::new();
        for [a, b, c] in shape.mesh().triangles() {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *edges.entry((key(from), key(to))).or_insert(0) += 1;
            }
        }
        for (&(from, to), &count) in &edges {
            assert_eq!((count, edges.get(&(to, from))), (1, Some(&1)), "{shape} has an open edge");
        }
    }
}

#[test]
fn textures_fit_and_are_not_mirrored() {
    for shape in PrimitiveShape::ALL {
        let mesh = shape.mesh();
        assert!(mesh.uvs().iter().all(|uv| uv.clamp(Vec2::ZERO, Vec2::ONE) == *uv), "{shape}");
        for corners in mesh.indices().as_chunks::<3>().0 {
            let [a, b, c] = corners.map(|corner| mesh.uvs()[corner as usize]);
            assert!((b - a).perp_dot(c - a) < 0.0, "{shape} has a mirrored triangle");
        }
    }
}

#[test]
fn names_match_in_any_case() {
    for &shape in PrimitiveShape::ALL {
        assert_eq!(PrimitiveShape::from_name(&shape.name().to_uppercase()), Some(shape));
    }
    assert_eq!(PrimitiveShape::from_name("teapot"), None);
}
