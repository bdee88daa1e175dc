use dotwork::animation::SkinMatrix;
use dotwork::graphics::{Camera, Material, Mesh, RenderMesh};
use dotwork::prelude::*;
use dotwork::scene::Tag;

use crate::shot::{Shot, object};

#[test]
fn meshes_have_their_places_colours_sides_and_order() {
    let scene = [
        // Two instances of one mesh, of which the nearer hides part of the other.
        object([-2.0, 2.0, 0.0], "", "color = '#f00'"),
        object([-1.5, 2.0, 3.0], "", "color = '#0f0'"),
        object([2.0, 2.0, 0.0], "", "mesh = 'sphere', color = '#00f'"),
        // A quad from the front, from behind, from behind with two sides, and in a mirror.
        object([-3.0, 0.0, 0.0], "", "mesh = 'quad', color = '#f00'"),
        object([-1.0, 0.0, 0.0], "rotation = [0, 180, 0]", "mesh = 'quad', color = '#f00'"),
        object(
            [1.0, 0.0, 0.0],
            "rotation = [0, 180, 0]",
            "mesh = 'quad', color = '#0f0', double_sided = true",
        ),
        object([3.0, 0.0, 0.0], "scale = [-1, 1, 1]", "mesh = 'quad', color = '#00f'"),
        // Glass that is listed before what is behind it.
        object([0.0, -2.0, 0.0], "", "mesh = 'quad', color = '#00ff0080'"),
        object([0.0, -2.0, 5.0], "", "color = '#f00'"),
        object([2.0, -2.0, 0.0], "active = false", "color = '#f00'"),
    ];
    let shot = Shot::of(&Game::new("test"), &scene.concat());
    assert_eq!([-1.8, -1.2, -0.8].map(|x| shot.hue(x, 2.0)), ["red", "green", "background"]);
    assert_eq!([shot.hue(2.0, 2.0), shot.hue(2.45, 2.45)], ["blue", "background"]);
    assert_eq!(
        [-3.0, -1.0, 1.0, 3.0].map(|x| shot.hue(x, 0.0)),
        ["red", "background", "green", "blue"]
    );
    assert!(matches!(shot.at(0.0, -2.0), [40..=140, 40..=140, ..30]), "{:?}", shot.at(0.0, -2.0));
    assert_eq!(shot.hue(2.0, -2.0), "background");
    // The sun is up and to the right.
    assert!(shot.at(2.25, 2.25)[2] > shot.at(1.75, 1.75)[2] + 60);
}

#[test]
fn the_sun_casts_shadows() {
    let wall = object([0.0, 0.0, 1.0], "scale = 7", "mesh = 'quad', color = '#f00'");
    let shot = Shot::of(&Game::new("test"), &(wall + &object([1.4, 2.0, 0.0], "", "")));
    assert!(shot.at(0.0, 0.0)[0] + 25 < shot.at(2.0, 0.0)[0]);
}

#[test]
fn joints_move_a_skinned_mesh_and_vertices_tint_it() {
    let game = Game::new("test").with_setup(|world| {
        let mesh = Mesh::builder(vec![Vec3::ZERO, Vec3::Y, Vec3::X], vec![0, 1, 2])
            .skin(vec![[1, 0, 0, 0]; 3], vec![Vec4::X; 3])
            .colors(vec![Vec4::new(0.0, 1.0, 0.0, 1.0); 3]);
        let mesh = RenderMesh(Blob::new(mesh.build().unwrap()));
        for x in [-2.0, 2.0] {
            let joints =
                Buffer::from([Mat4::IDENTITY, Mat4::from_translation(Vec3::X * x)].map(SkinMatrix));
            let entity =
                world.spawn((LocalToWorld::IDENTITY, Material::from_color(Vec4::ONE), joints));
            world.set_shared(entity, mesh.clone()).unwrap();
        }
    });
    let shot = Shot::of(&game, "");
    assert_eq!([-1.7, 0.3, 2.3].map(|x| shot.hue(x, 0.3)), ["green", "background", "green"]);
}

#[test]
fn instances_beyond_one_buffer_are_drawn() {
    let game = Game::new("test").with_setup(|world| {
        let mesh =
            Mesh::builder(vec![Vec3::ZERO, Vec3::Y, Vec3::X], vec![0, 1, 2]).build().unwrap();
        let instance = |index: u32| {
            let x = if index == 0 {
                -2.0
            } else if index == 69_999 {
                2.0
            } else {
                1000.0
            };
            (
                LocalToWorld(Mat4::from_translation(Vec3::X * x)),
                Material::from_color(Vec4::Z + Vec4::W),
            )
        };
        world.spawn_batch((0..70_000).map(instance));
        world.set_shared_all(matching::<With<Material>>(), RenderMesh(Blob::new(mesh)));
    });
    let shot = Shot::of(&game, "");
    assert_eq!([-1.7, 0.3, 2.3].map(|x| shot.hue(x, 0.3)), ["blue", "background", "blue"]);
}

#[test]
fn the_camera_that_is_tagged_as_the_main_one_is_looked_through() {
    let game = Game::new("test").with_setup(|world| {
        let mut lens = Camera::orthographic(4.0, 0.3, 100.0);
        lens.background = Vec4::new(1.0, 0.0, 1.0, 1.0);
        let at = |x: f32| LocalToWorld(Mat4::from_translation(Vec3::new(x, 0.0, -10.0)));
        world.spawn((at(50.0), lens, Tag::new("Mirror")));
        world.spawn((at(100.0), lens, Tag::new("MainCamera")));
    });
    let shot = Shot::of(&game, &object([100.0, 0.0, 0.0], "", "color = '#f00'"));
    assert_eq!(shot.hue(0.0, 0.0), "red");
}
