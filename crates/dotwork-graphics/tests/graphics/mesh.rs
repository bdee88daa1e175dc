//! Building meshes from good and bad data.

use dotwork_graphics::{Mesh, MeshBuilder, PrimitiveShape};
use glam::{Vec2, Vec3, Vec4};

fn corners() -> Vec<Vec3> {
    vec![Vec3::ZERO, Vec3::Z, Vec3::X]
}

fn triangle() -> MeshBuilder {
    Mesh::builder(corners(), vec![0, 1, 2])
}

#[test]
fn bad_data_is_refused_with_its_place() {
    let skin = |last: Vec4| triangle().skin(vec![[0; 4]; 3], vec![Vec4::X, Vec4::X, last]);
    let cases = [
        (Mesh::builder(corners(), vec![0, 1]), "has 2 indices"),
        (Mesh::builder(corners(), vec![0, 1, 2, 0, 3, 1]), "triangle 1 names vertex 3"),
        (Mesh::builder(vec![Vec3::ZERO, Vec3::NAN], vec![]), "position of vertex 1"),
        (triangle().normals(vec![Vec3::Y]), "3 vertices but 1 normals"),
        (triangle().uvs(vec![Vec2::INFINITY; 3]), "UV of vertex 0"),
        (triangle().colors(vec![]), "but 0 colours"),
        (triangle().skin(vec![[0; 4]; 2], vec![Vec4::X; 3]), "but 2 joint sets"),
        (skin(Vec4::ZERO), "weights of vertex 2"),
        (skin(Vec4::new(2.0, -1.0, 0.0, 0.0)), "weights of vertex 2"),
        (skin(Vec4::NAN), "weight set of vertex 2"),
    ];
    for (builder, expected) in cases {
        let message = builder.build().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn normals_and_weights_are_brought_to_one() {
    let mesh = triangle()
        .normals(vec![Vec3::X * 4.0, Vec3::ZERO, Vec3::Z])
        .skin(vec![[1, 2, 0, 0]; 3], vec![Vec4::new(3.0, 1.0, 0.0, 0.0); 3])
        .build()
        .unwrap();
    assert_eq!(mesh.normals(), [Vec3::X, Vec3::Y, Vec3::Z]);
    assert_eq!(mesh.weights().unwrap(), [Vec4::new(0.75, 0.25, 0.0, 0.0); 3]);
    assert_eq!(mesh.joints().unwrap(), [[1, 2, 0, 0]; 3]);
    assert_eq!((mesh.uvs(), mesh.colors()), (&[Vec2::ZERO; 3][..], None));
}

#[test]
fn rebuilding_a_mesh_changes_no_bit() {
    let mesh = PrimitiveShape::Capsule.mesh();
    let again = Mesh::builder(mesh.positions().to_vec(), mesh.indices().to_vec());
    assert_eq!(again.normals(mesh.normals().to_vec()).uvs(mesh.uvs().to_vec()).build(), Ok(mesh));
}

#[test]
fn a_mesh_may_be_empty() {
    assert_eq!(Mesh::builder(vec![], vec![]).build(), Ok(Mesh::default()));
}

#[test]
fn a_stored_mesh_comes_back_equal_and_a_damaged_one_is_refused() {
    let skinned = Mesh::builder(vec![Vec3::ZERO, Vec3::Z, Vec3::X], vec![0, 1, 2])
        .colors(vec![Vec4::ONE; 3])
        .skin(vec![[0, 1, 2, 3]; 3], vec![Vec4::ONE; 3]);
    for mesh in [PrimitiveShape::Sphere.mesh(), skinned.build().unwrap()] {
        let mut encoded = dotwork_storage::Encoded::of(&mesh);
        assert_eq!(encoded.decoder().read::<Mesh>().unwrap(), mesh);
        let first_index = 4 + 12 * mesh.vertex_count() + 4;
        encoded.bytes[first_index + 3] = 1;
        let error = encoded.decoder().read::<Mesh>().unwrap_err();
        assert!(error.to_string().contains("16777"), "{error}");
    }
}
