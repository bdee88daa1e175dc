//! Nodes, units, axes and meshes.

use dotwork_authoring::MemoryFiles;
use dotwork_graphics::{CameraAuthoring, LightAuthoring, LightKind};
use glam::{Vec3, Vec4};

use super::support::*;

fn one_panel(
    mut file: Fbx,
    values: Settings,
    settings: &str,
) -> (dotwork_authoring::Scene, MemoryFiles) {
    let node = file.node("Panel", 0, values);
    file.panel(node);
    let files = MemoryFiles::new().with(format!("{FILE}.meta"), meta("0", settings));
    (file.load(&files), files)
}

#[test]
fn the_unit_scales_vertices_and_positions_but_not_scales_and_x_is_negated() {
    let values: Settings = &[("Lcl Translation", &[10.0, 20.0, 30.0]), ("Lcl Scaling", &[3.0; 3])];
    let cases =
        [("", 0.1), ("meshes:\n  globalScale: 5", 0.5), ("meshes:\n  useFileScale: 0", 1.0)];
    for (settings, unit) in cases {
        let (scene, files) = one_panel(Fbx::new(&[("UnitScaleFactor", &[10.0])]), values, settings);
        let pose = scene.find("Panel").unwrap().pose();
        assert_near(pose.position, Vec3::new(-10.0, 20.0, 30.0) * unit);
        assert_near(pose.scale, [3.0; 3]);
        let mesh = mesh_of(&scene, "Panel", &loader(&files));
        assert_near(mesh.bounds().center, Vec3::new(-1.0, 0.5, 0.0) * unit);
        assert_eq!((mesh.triangle_count(), mesh.vertex_count()), (2, 4));
        // It still faces +Z, by its normals and by the order of its corners.
        mesh.normals().iter().for_each(|&normal| assert_near(normal, Vec3::Z));
        assert!(mesh.triangles().all(|[a, b, c]| (b - a).cross(c - a).z > 0.0));
        assert!(mesh.uvs().contains(&[2.0, 1.0].into()));
    }
}

#[test]
fn a_file_with_z_up_has_its_top_nodes_turned_or_its_axes_baked() {
    let axes: Settings = &[
        ("UnitScaleFactor", &[100.0]),
        ("UpAxis", &[2.0]),
        ("FrontAxis", &[1.0]),
        ("FrontAxisSign", &[-1.0]),
    ];
    let values: Settings =
        &[("Lcl Translation", &[0.0, 0.0, 5.0]), ("Lcl Scaling", &[1.0, 3.0, 1.0])];
    for (settings, size) in
        [("", [2.0, 1.0, 0.0]), ("meshes:\n  bakeAxisConversion: 1", [2.0, 0.0, 1.0])]
    {
        let (scene, files) = one_panel(Fbx::new(axes), values, settings);
        assert_near(mesh_of(&scene, "Panel", &loader(&files)).bounds().size(), size);
        let [low, high] = corners(&scene, "Panel", &loader(&files));
        assert_near(low, [-2.0, 5.0, -3.0]);
        assert_near(high, [0.0, 5.0, 0.0]);
    }
}

#[test]
fn an_origin_moves_to_its_pivot_and_nothing_moves_in_the_world() {
    let mut file = Fbx::in_metres();
    let pivot: &[f64] = &[2.0, 0.0, 0.0];
    let turn = ("Lcl Rotation", &[0.0, 0.0, 90.0][..]);
    let door = file.node("Door", 0, &[("RotationPivot", pivot), ("ScalingPivot", pivot), turn]);
    file.panel(door);
    file.node("Knob", door, &[("Lcl Translation", &[1.0, 0.0, 0.0])]);
    let files = MemoryFiles::new();
    let scene = file.load(&files);
    assert_near(scene.find("Door").unwrap().pose().position, [-2.0, 0.0, 0.0]);
    assert_near(scene.find("Knob").unwrap().world_matrix().w_axis.truncate(), [-2.0, -1.0, 0.0]);
    let [low, high] = corners(&scene, "Door", &loader(&files));
    assert_near(low, [-2.0, -2.0, 0.0]);
    assert_near(high, [-1.0, 0.0, 0.0]);
}

#[test]
fn a_geometric_transform_goes_into_the_vertices_even_if_it_mirrors() {
    let values: Settings =
        &[("GeometricTranslation", &[0.0, 4.0, 0.0]), ("GeometricScaling", &[-1.0, 1.0, 1.0])];
    let (scene, files) = one_panel(Fbx::in_metres(), values, "");
    let mesh = mesh_of(&scene, "Panel", &loader(&files));
    assert_near(mesh.bounds().center, [1.0, 4.5, 0.0]);
    assert_near(mesh.normals()[0], Vec3::Z);
    assert!(mesh.triangles().all(|[a, b, c]| (b - a).cross(c - a).z > 0.0));
}

#[test]
fn siblings_are_numbered_and_instances_share_a_mesh() {
    let mut file = Fbx::in_metres();
    let table = file.node("table", 0, &[]);
    let legs = ["leg", "leg", "leg 1", "leg"].map(|name| file.node(name, table, &[]));
    let mesh = file.panel(legs[0]);
    file.paint(&[[1.0, 0.5, 0.0, 1.0]; 4]);
    file.connect(mesh, legs[1], None);
    let files = MemoryFiles::new();
    let scene = file.load(&files);
    let names: Vec<&str> = scene.objects().iter().map(|it| it.name()).collect();
    assert_eq!(names, ["table", "leg", "leg 2", "leg 1", "leg 3"]);
    assert_eq!(renderer(&scene, "leg").mesh, renderer(&scene, "leg 2").mesh);
    assert_eq!(
        mesh_of(&scene, "leg", &loader(&files)).colors().unwrap()[0],
        Vec4::new(1.0, 0.5, 0.0, 1.0)
    );
}

#[test]
fn cameras_and_lights_face_along_z() {
    let mut file = Fbx::in_metres();
    let (lamp, eye) = (file.node("Lamp", 0, &[]), file.node("Eye", 0, &[]));
    file.attribute(
        lamp,
        "Light",
        &[("LightType", &[2.0]), ("Intensity", &[250.0]), ("OuterAngle", &[70.0])],
    );
    file.attribute(eye, "Camera", &[("NearPlane", &[0.5]), ("FarPlane", &[90.0])]);
    let scene = file.load(&MemoryFiles::new());
    let (lamp, eye) = (scene.find("Lamp").unwrap(), scene.find("Eye").unwrap());
    let light = lamp.get::<LightAuthoring>().unwrap();
    assert_eq!((light.kind, light.intensity, light.spot_angle), (LightKind::Spot, 2.5, 70.0));
    assert_eq!(eye.get::<CameraAuthoring>().unwrap().far, 90.0);
    // In the file a light shines down, and a camera looks along +X.
    assert_near(lamp.world_matrix().z_axis.truncate(), Vec3::NEG_Y);
    assert_near(eye.world_matrix().z_axis.truncate(), Vec3::NEG_X);
}
