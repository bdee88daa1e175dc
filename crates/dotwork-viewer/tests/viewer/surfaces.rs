//! Textures, cut-outs, blending and several materials on a mesh.

use dotwork::graphics::{Material, Mesh, RenderMesh, Surface, Surfaces};
use dotwork::prelude::*;

use crate::shot::{Shot, object, png};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const GREY: [u8; 4] = [128, 128, 128, 255];

/// A quad of side 1 that shows its colours as they are, with sharp edges between texels.
fn card(x: f32, y: f32, more: &str) -> String {
    let renderer =
        format!("mesh = 'quad', color = 'white', unlit = true, filter = 'nearest', {more}");
    object([x, y, 0.0], "", &renderer)
}

#[test]
fn a_texture_is_the_right_way_up_and_follows_its_settings() {
    let scene = [
        card(-2.0, 2.0, "texture = 'corners.png'"),
        card(0.0, 2.0, "texture = 'corners.png', tiling = [2, 1]"),
        card(2.0, 2.0, "texture = 'corners.png', tiling = [2, 1], wrap = 'clamp'"),
        card(-2.0, 0.0, "texture = 'corners.png', tiling = [2, 1], wrap = 'mirror'"),
        card(0.0, 0.0, "texture = 'corners.png', offset = [0.5, 0]"),
        card(2.0, 0.0, "texture = 'corners.png'").replace("'white'", "'#00ffff'"),
        card(-2.0, -2.0, "emission = 'white', emission_texture = 'corners.png'")
            .replace("color = 'white'", "color = 'black'"),
        // Its squares are far smaller than pixels.
        card(0.0, -2.0, "texture = 'checks.png', tiling = [333, 333]"),
        // So are this one's texels, but not its halves.
        card(2.0, -2.0, "texture = 'tall.png'"),
    ];
    let corners = png(2, &[RED, GREEN, BLUE, GREY]);
    let checks = png(2, &[RED, GREEN, GREEN, RED]);
    let tall = png(1, &[[RED; 64], [BLUE; 64]].concat());
    let files: [(&str, &[u8]); 3] =
        [("corners.png", &corners), ("checks.png", &checks), ("tall.png", &tall)];
    let shot = Shot::with_files(&Game::new("test"), &scene.concat(), &files);
    let top_row =
        |x: f32, y: f32| [-0.375, -0.125, 0.125, 0.375].map(|dx| shot.hue(x + dx, y + 0.25));

    assert_eq!(top_row(-2.0, 2.0), ["red", "red", "green", "green"]);
    assert_eq!([shot.at(-2.25, 1.75), shot.at(-1.75, 1.75)], [[0, 0, 255], [128; 3]]);
    assert_eq!(top_row(0.0, 2.0), ["red", "green", "red", "green"]);
    assert_eq!(top_row(2.0, 2.0), ["red", "green", "green", "green"]);
    assert_eq!(top_row(-2.0, 0.0), ["red", "green", "green", "red"]);
    assert_eq!(top_row(0.0, 0.0), ["green", "green", "red", "red"]);
    assert_eq!([shot.at(1.75, 0.25), shot.at(2.25, -0.25)], [[0; 3], [0, 128, 128]]);
    assert_eq!(top_row(-2.0, -2.0), ["red", "red", "green", "green"]);
    assert_eq!([shot.hue(2.0, -1.75), shot.hue(2.0, -2.25)], ["red", "blue"]);
    // Half of full light is 188 in sRGB.
    assert!(matches!(shot.at(0.0, -2.0), [185..=191, 185..=191, 0]), "{:?}", shot.at(0.0, -2.0));
}

#[test]
fn opacity_is_ignored_cut_out_or_blended() {
    let wall = object([0.0, 0.0, 1.0], "scale = 7", "mesh = 'quad', color = '#00f', unlit = true");
    let modes = [(-2.0, "opaque"), (0.0, "cutout"), (2.0, "blend")];
    let cards =
        modes.map(|(x, mode)| card(x, 2.0, &format!("texture = 'a.png', alpha_mode = '{mode}'")));
    // The nearer pane comes first in the file, and is in another batch.
    let panes =
        [(-1.0, "#00ff0080", "quad"), (0.0, "#ff000080", "cube")].map(|(z, color, mesh)| {
            object([0.0, -2.0, z], "", &format!("mesh = '{mesh}', color = '{color}', unlit = true"))
        });
    let fading = png(2, &[[255, 0, 0, 64], [255, 0, 0, 191]]);
    let scene = wall + &cards.concat() + &panes.concat();
    let shot = Shot::with_files(&Game::new("test"), &scene, &[("a.png", &fading)]);

    let halves = |x: f32| [shot.at(x - 0.25, 2.0), shot.at(x + 0.25, 2.0)];
    assert_eq!(halves(-2.0), [[255, 0, 0]; 2]);
    assert_eq!(halves(0.0), [[0, 0, 255], [255, 0, 0]]);
    assert_eq!(halves(2.0), [[64, 0, 191], [191, 0, 64]]);
    assert!(
        matches!(shot.at(0.0, -2.0), [62..=66, 126..=130, 62..=66]),
        "{:?}",
        shot.at(0.0, -2.0)
    );
}

#[test]
fn each_surface_has_its_own_triangles_material_and_use_of_vertex_colours() {
    let game = Game::new("test").with_setup(|world| {
        let corners = |x: f32| [Vec3::ZERO, Vec3::Y, Vec3::X].map(|corner| corner + Vec3::X * x);
        let positions = [-3.0, -1.0, 1.0, 3.0].map(corners).concat();
        let cyan = vec![Vec4::new(0.0, 1.0, 1.0, 1.0); 12];
        let mesh = Mesh::builder(positions, (0..12).collect()).colors(cyan).build().unwrap();
        let surface = |triangle: u32, color: Option<Vec3>, vertex_colors: bool| {
            let mut surface = Surface::default();
            (surface.first_triangle, surface.triangle_count, surface.unlit) = (triangle, 1, true);
            surface.material = color.map(|color| Material::from_color(color.extend(1.0)));
            surface.vertex_colors = vertex_colors;
            surface
        };
        let yellow = Material::from_color(Vec4::new(1.0, 1.0, 0.0, 1.0));
        let surfaces =
            [surface(0, None, false), surface(1, None, true), surface(2, Some(Vec3::X), false)];
        let entity = world.spawn((LocalToWorld::IDENTITY, yellow));
        world.set_shared(entity, RenderMesh(Blob::new(mesh))).unwrap();
        world.set_shared(entity, Surfaces::new(surfaces)).unwrap();
    });
    let shot = Shot::of(&game, "");
    let colors = [-2.7, -0.7, 1.3].map(|x| shot.at(x, 0.3));
    assert_eq!(colors, [[255, 255, 0], [0, 255, 0], [255, 0, 0]]);
    assert_eq!(shot.hue(3.3, 0.3), "background");
}

#[test]
fn the_intensity_multiplies_the_emission_in_linear_light() {
    let game = Game::new("test").with_setup(|world| {
        let (mut surface, mut material) = (Surface::default(), Material::from_color(Vec4::W));
        (surface.unlit, surface.emission_intensity, material.emission.y) = (true, 2.0, 0.5);
        let mesh = Mesh::builder(vec![Vec3::ZERO, Vec3::Y, Vec3::X], vec![0, 1, 2]);
        let entity = world.spawn((LocalToWorld::IDENTITY, material));
        world.set_shared(entity, RenderMesh(Blob::new(mesh.build().unwrap()))).unwrap();
        world.set_shared(entity, Surfaces::new([surface])).unwrap();
    });
    let color = Shot::of(&game, "").at(0.3, 0.3);
    assert!(matches!(color, [0, 174..=177, 0]), "{color:?}");
}

/// Two triangles that face -Z. The format is right-handed, so positive X comes out on the left.
const OBJ: &str = "mtllib flag.mtl\ng flag\nv 2 0 0\nv 1 0 0\nv 2 1 0\nv -1 0 0\nv -2 0 0\nv -1 1 0\n\
    vt 0.5 0.5\nusemtl paint\nf 1/1 2/1 3/1\nusemtl cloth\nf 4/1 5/1 6/1\n";
const MTL: &str = "newmtl paint\nKd 1 0 0\nnewmtl cloth\nKd 1 1 1\nmap_Kd cloth.png\n";

/// One triangle that faces -Z, in centimetres, with a blue material.
const FBX: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension:  {
    FBXVersion: 7400
}
Objects:  {
    Geometry: 1, "Geometry::Sail", "Mesh" {
        Vertices: *9 { a: 200,-200,0, 100,-200,0, 200,-100,0 }
        PolygonVertexIndex: *3 { a: 0,1,-3 }
    }
    Model: 2, "Model::Sail", "Mesh" {
    }
    Material: 3, "Material::Canvas", "" {
        ShadingModel: "lambert"
        Properties70:  {
            P: "DiffuseColor", "Color", "", "A",0,0,1
        }
    }
}
Connections:  {
    C: "OO",2,0
    C: "OO",1,2
    C: "OO",3,2
}
"#;

#[test]
fn obj_and_fbx_models_show_with_their_materials_and_textures() {
    let cloth = png(1, &[GREEN]);
    let files: [(&str, &[u8]); 4] = [
        ("flag.obj", OBJ.as_bytes()),
        ("flag.mtl", MTL.as_bytes()),
        ("cloth.png", &cloth),
        ("sail.fbx", FBX.as_bytes()),
    ];
    let scene = "[[object]]\nprefab = 'flag.obj'\n[[object]]\nprefab = 'sail.fbx'\n";
    let shot = Shot::with_files(&Game::new("test"), scene, &files);
    let hues = [(-1.7, 0.3), (1.3, 0.3), (-1.7, -1.7), (1.7, -1.7)].map(|(x, y)| shot.hue(x, y));
    assert_eq!(hues, ["red", "green", "blue", "background"]);
}

#[test]
fn a_mesh_that_is_skipped_is_named() {
    let game = Game::new("test").with_setup(|world| {
        let entity = world.spawn((Name::new("Ghost"), LocalToWorld::IDENTITY));
        let mesh = Mesh::builder(vec![Vec3::ZERO, Vec3::Y, Vec3::X], vec![0, 1, 2]);
        world.set_shared(entity, RenderMesh(Blob::new(mesh.build().unwrap()))).unwrap();
    });
    let omissions = Shot::of(&game, "").picture.omissions;
    assert_eq!(omissions, ["Ghost: its mesh is not drawn: it has no `Material`; add one"]);
}
