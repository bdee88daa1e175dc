use std::fs;

use dotwork::animation::SkinMatrix;
use dotwork::game::Game;
use dotwork::graphics::{Material, Mesh, RenderMesh};
use dotwork::prelude::*;
use dotwork_viewer::{Picture, Viewer, ViewerOptions};

/// An orthographic camera on a background that no panel has, so that the view can be found.
const CAMERA: &str = r##"
[[object]]
name = "Eye"
position = [0, 0, -10]
Camera = { orthographic = true, orthographic_size = 4, background = "#ff00ff" }
"##;
const BACKGROUND: [u8; 3] = [255, 0, 255];

/// A screenshot, and where the world's origin and a metre are in it.
struct Shot {
    picture: Picture,
    origin: Vec2,
    metre: f32,
}

impl Shot {
    fn of(game: &Game, objects: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("scene.toml");
        fs::write(&file, format!("{CAMERA}{objects}")).unwrap();
        let mut options = ViewerOptions::default();
        (options.size, options.frames, options.game_camera) = ([1000, 560], 1, true);
        let picture =
            Viewer::open(game, file.to_str().unwrap(), options).unwrap().screenshot().unwrap();

        let place = |index: usize| Vec2::new((index % 1000) as f32, (index / 1000) as f32);
        let first = place(picture.pixels.iter().position(|&pixel| pixel == BACKGROUND).unwrap());
        let last = place(picture.pixels.iter().rposition(|&pixel| pixel == BACKGROUND).unwrap());
        Self { picture, origin: (first + last) / 2.0, metre: (last.y - first.y) / 8.0 }
    }

    fn at(&self, x: f32, y: f32) -> [u8; 3] {
        let pixel = self.origin + Vec2::new(x, -y) * self.metre;
        self.picture.pixels[pixel.y as usize * 1000 + pixel.x as usize]
    }

    /// Which one channel is lit at a place.
    fn hue(&self, x: f32, y: f32) -> &'static str {
        match self.at(x, y) {
            BACKGROUND => "background",
            [80..=255, ..50, ..50] => "red",
            [..50, 80..=255, ..50] => "green",
            [..50, ..50, 80..=255] => "blue",
            _ => "mixed",
        }
    }
}

fn object(position: [f32; 3], more: &str, renderer: &str) -> String {
    format!(
        "[[object]]\nname = '{position:?}'\nposition = {position:?}\n{more}\nMeshRenderer = {{ {renderer} }}\n"
    )
}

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
