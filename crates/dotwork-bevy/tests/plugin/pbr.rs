//! Meshes, materials, lights and cameras, on Bevy's asset tables and without its renderer.

use bevy_app::App;
use bevy_asset::{AssetApp, AssetPlugin, Assets};
use bevy_camera::{Camera3d, Projection};
use bevy_color::ColorToComponents;
use bevy_ecs::prelude::Children;
use bevy_image::Image;
use bevy_light::{PointLight, SpotLight};
use bevy_mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy_mesh::{Mesh as BevyMesh, Mesh3d};
use bevy_pbr::{MeshMaterial3d, StandardMaterial};
use dotwork::animation::SkinMatrix;
use dotwork::ecs::{Blob, Buffer, Entity};
use dotwork::glam::{Mat4, Vec2, Vec3, Vec4};
use dotwork::graphics::{
    Camera, Light, LightKind, Material, Mesh, PrimitiveShape, RenderMesh, Surface, Surfaces,
    Texture,
};
use dotwork::transform::PostTransformMatrix;
use wgpu_types::Face;

use crate::support::*;

fn start_drawing() -> App {
    let mut app = new_app(plugin(|_| {}));
    app.add_plugins(AssetPlugin::default()).init_asset::<BevyMesh>().init_asset::<Image>();
    app.init_asset::<StandardMaterial>().init_asset::<SkinnedMeshInverseBindposes>().update();
    app
}

fn spawn_drawn(app: &mut App, mesh: Mesh) -> Entity {
    let entity = spawn_at(app, 0.0, 0.0, 0.0);
    game(app).add(entity, Material::default()).unwrap();
    game(app).set_shared(entity, RenderMesh(Blob::new(mesh))).unwrap();
    entity
}

fn material(app: &App, entity: Entity) -> &StandardMaterial {
    let handle = get::<MeshMaterial3d<StandardMaterial>>(app, entity).unwrap();
    app.world().resource::<Assets<StandardMaterial>>().get(handle).unwrap()
}

/// How many meshes, materials and images there are, once Bevy has freed those without a handle.
fn asset_counts(app: &mut App) -> [usize; 3] {
    (0..3).for_each(|_| app.update());
    let world = app.world();
    [
        world.resource::<Assets<BevyMesh>>().len(),
        world.resource::<Assets<StandardMaterial>>().len(),
        world.resource::<Assets<Image>>().len(),
    ]
}

fn textured(grey: u8) -> Surface {
    let mut surface = Surface::default();
    surface.texture = Some(Blob::new(Texture::from_pixels("bark", 1, 1, vec![grey; 4]).unwrap()));
    surface
}

#[test]
fn mirrors_that_look_alike_share_assets_which_go_with_the_last() {
    let mut app = start_drawing();
    let cubes = [(); 3].map(|()| spawn_drawn(&mut app, PrimitiveShape::Cube.mesh()));
    assert_eq!(asset_counts(&mut app), [1, 1, 0]);
    for step in 1..=20 {
        game(&mut app).get_mut::<Material>(cubes[0]).unwrap().color.x = step as f32 / 20.0;
        app.update();
    }
    assert_eq!(asset_counts(&mut app), [1, 2, 0]);
    let color = material(&app, cubes[0]).base_color.to_srgba().to_f32_array();
    assert!(Vec4::from(color).abs_diff_eq(Vec4::new(1.0, 0.6, 0.6, 1.0), 1e-5));

    game(&mut app).remove::<RenderMesh>(cubes[0]);
    cubes[1..].iter().for_each(|&cube| _ = game(&mut app).destroy(cube));
    assert_eq!(asset_counts(&mut app), [0, 0, 0]);
}

#[test]
fn several_surfaces_are_children_with_their_own_triangles() {
    let mut app = start_drawing();
    let cube = spawn_drawn(&mut app, PrimitiveShape::Cube.mesh());
    let (mut front, mut rest) = (textured(9), Surface::default());
    (front.triangle_count, rest.first_triangle) = (2, 2);
    game(&mut app).set_shared(cube, Surfaces::new([front, rest])).unwrap();
    assert_eq!(asset_counts(&mut app), [2, 2, 1]);
    let sizes = get::<Children>(&app, cube).unwrap().iter().map(|&child| {
        let handle = app.world().get::<Mesh3d>(child).unwrap();
        let mesh = app.world().resource::<Assets<BevyMesh>>().get(handle).unwrap();
        (mesh.count_vertices(), mesh.indices().unwrap().len())
    });
    assert_eq!(Vec::from_iter(sizes), [(4, 6), (20, 30)]);

    game(&mut app).remove::<Surfaces>(cube);
    assert_eq!(asset_counts(&mut app), [1, 1, 0]);
    assert!(get::<Mesh3d>(&app, cube).is_some() && get::<Children>(&app, cube).is_none());
}

#[test]
fn an_edited_texture_replaces_its_image_and_is_looked_up_the_same_way_round() {
    let mut app = start_drawing();
    let quad = spawn_drawn(&mut app, PrimitiveShape::Quad.mesh());
    for grey in [10, 20] {
        let mut surface = textured(grey);
        (surface.tiling, surface.offset) = (Vec2::new(2.0, 3.0), Vec2::new(0.1, 0.2));
        game(&mut app).set_shared(quad, Surfaces::new([surface])).unwrap();
        assert_eq!(asset_counts(&mut app), [1, 1, 1]);
        let handle = material(&app, quad).base_color_texture.as_ref().unwrap();
        let image = app.world().resource::<Assets<Image>>().get(handle).unwrap();
        assert_eq!(image.data, Some(vec![grey; 4]));
    }
    // Dotwork looks up (0.5, 0.25) at (1.1, 0.95), counting from the bottom.
    let looked_up = material(&app, quad).uv_transform.transform_point2([0.5, 0.75].into());
    assert!(looked_up.abs_diff_eq([1.1, 0.05].into(), 1e-5));
}

#[test]
fn a_pose_that_mirrors_hides_the_other_side() {
    let mut app = start_drawing();
    let cube = spawn_drawn(&mut app, PrimitiveShape::Cube.mesh());
    for (x, hidden) in [(1.0, Face::Back), (-1.0, Face::Front), (2.0, Face::Back)] {
        game(&mut app).add(cube, PostTransformMatrix::from_scale(Vec3::new(x, 1.0, 1.0))).unwrap();
        app.update();
        assert_eq!(material(&app, cube).cull_mode, Some(hidden));
    }
}

#[test]
fn a_skin_gets_its_matrices_in_bevys_space() {
    let mut app = start_drawing();
    let triangle = Mesh::builder(vec![Vec3::ZERO, Vec3::Z, Vec3::X], vec![0, 1, 2]);
    let triangle = triangle.skin(vec![[0; 4]; 3], vec![Vec4::X; 3]).build().unwrap();
    let entity = spawn_drawn(&mut app, triangle);
    for (joints, z) in [(1, 1.0), (1, 2.0), (2, 3.0)] {
        let matrix = SkinMatrix(Mat4::from_translation(Vec3::Z * z));
        game(&mut app).add(entity, Buffer::from_iter(vec![matrix; joints])).unwrap();
        app.update();
        let skin = get::<SkinnedMesh>(&app, entity).unwrap();
        let assets = app.world().resource::<Assets<SkinnedMeshInverseBindposes>>();
        let matrices = assets.get(&skin.inverse_bindposes).unwrap();
        assert_eq!((skin.joints.len(), matrices.len(), matrices[0].w_axis.z), (joints, joints, -z));
    }
    game(&mut app).remove::<Buffer<SkinMatrix>>(entity);
    app.update();
    let mesh = app.world().resource::<Assets<BevyMesh>>().get(get::<Mesh3d>(&app, entity).unwrap());
    assert!(!mesh.unwrap().contains_attribute(BevyMesh::ATTRIBUTE_JOINT_INDEX));
    assert!(get::<SkinnedMesh>(&app, entity).is_none());
}

#[test]
fn lights_and_cameras_come_change_and_go() {
    let mut app = start_drawing();
    let entity = spawn_at(&mut app, 0.0, 0.0, 0.0);
    game(&mut app).add(entity, (Light::default(), Camera::perspective(1.0, 0.5, 50.0))).unwrap();
    app.update();
    assert_eq!(get::<PointLight>(&app, entity).unwrap().range, 10.0);
    assert!(matches!(get(&app, entity), Some(Projection::Perspective(lens)) if lens.fov == 1.0));

    game(&mut app).add(entity, Light::new(LightKind::Spot)).unwrap();
    game(&mut app).remove::<Camera>(entity);
    app.update();
    assert_eq!(get::<SpotLight>(&app, entity).unwrap().outer_angle, 15_f32.to_radians());
    assert_eq!((count::<PointLight>(&mut app), count::<Camera3d>(&mut app)), (0, 0));
}
