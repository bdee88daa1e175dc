//! Right-handed space.

use dotwork_feed::{Feed, Space};
use dotwork_graphics::PrimitiveShape;
use dotwork_transform::{LocalToWorld, LocalTransform};
use glam::{Mat4, Quat, Vec3};

use crate::support::*;

fn tilt() -> Quat {
    Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), 0.7)
}

#[test]
fn each_vertex_lands_on_its_mirror_image_and_triangles_face_as_their_normals_do() {
    let (mut world, mut feed) = (world(), Feed::new().with_space(Space::RightHanded));
    let entity = spawn_drawn(&mut world, PrimitiveShape::Cube);
    world.add(entity, LocalTransform::new(Vec3::new(1.0, 2.0, 3.0), tilt(), 2.0)).unwrap();
    step(&mut world);
    let (node, pose) = (feed.read(&world).node(entity).unwrap(), world.get::<LocalToWorld>(entity));
    let (converted, pose) = (node.mesh().unwrap().1, pose.unwrap());
    for (&vertex, &original) in
        converted.positions().iter().zip(PrimitiveShape::Cube.mesh().positions())
    {
        let expected = pose.transform_point(original) * Vec3::new(1.0, 1.0, -1.0);
        assert!(node.pose().transform_point3(vertex).abs_diff_eq(expected, 1e-5));
    }
    for ([a, b, c], corners) in converted.triangles().zip(converted.indices().chunks(3)) {
        // In a right-handed space this points to the side from which they run counter-clockwise.
        let front = (b - a).cross(c - a).normalize();
        assert!(front.abs_diff_eq(converted.normals()[corners[0] as usize], 1e-5));
        assert!(front.dot(a) > 0.0, "a face of the cube looks inwards");
    }
}

#[test]
fn rotations_and_matrices_agree_and_convert_back() {
    let (space, matrix) = (Space::RightHanded, Mat4::from_quat(tilt()));
    assert!(Mat4::from_quat(space.rotation(tilt())).abs_diff_eq(space.matrix(matrix), 1e-6));
    assert_eq!(space.matrix(space.matrix(matrix)), matrix);
    let forward = space.matrix(matrix).transform_vector3(Vec3::NEG_Z);
    assert!(forward.abs_diff_eq(space.vector(tilt() * Vec3::Z), 1e-6));
}

#[test]
#[should_panic(expected = "a feed that has been read")]
fn the_space_cannot_change_under_a_host() {
    let mut feed = Feed::new();
    feed.read(&world());
    _ = feed.with_space(Space::RightHanded);
}
