//! OBJ files and their material libraries.

use dotwork_authoring::{Color, MemoryFiles, Scene};
use glam::Vec3;

use super::support::*;
use crate::support::{assert_says, bakery};

/// A floor, and a wall on its edge whose group is interrupted.
pub const ROOM: &str = "mtllib room paints.mtl\no Ignored\n\
    v 0 0 0\nv 2 0 0\nv 2 0 -1\nv 0 0 -1\nv 2 3 -1\nv 0 3 -1\n\
    usemtl Tile\nf 1 2 3 4\n\
    g North Wall\nusemtl Paint\nf 4 3 5\ng Trim\nf 1 2 3\nf 4 3 5\ng North Wall\nusemtl Tile\nf -3 -2 -1\n";
const PAINTS: &str = "newmtl Tile\nKd 0 1 0\nnewmtl Paint\nKd 1 0 0\nd 0.5\n";

fn load(text: impl Into<Vec<u8>>) -> (Scene, MemoryFiles) {
    let files = MemoryFiles::new().with("room.obj", text).with("room paints.mtl", PAINTS);
    (bakery(loader(&files)).load("room.obj").unwrap(), files)
}

#[test]
fn each_group_is_an_object_with_its_materials() {
    let (scene, files) = load(ROOM);
    let names: Vec<&str> = scene.objects().iter().map(|it| it.name()).collect();
    assert_eq!(names, ["default", "North_Wall", "Trim"]);
    assert_eq!(
        corners(&scene, "default", &loader(&files)),
        [Vec3::new(-2.0, 0.0, -1.0), Vec3::ZERO]
    );
    let colors: Vec<Color> =
        renderer(&scene, "North_Wall").materials().iter().map(|it| it.color).collect();
    assert_eq!(colors, [Color::rgba(1.0, 0.0, 0.0, 0.5), Color::rgb(0.0, 1.0, 0.0)]);
    assert!(scene.warnings().is_empty());
}

#[test]
fn missing_normals_are_sharp_at_a_corner_and_smooth_over_a_bend() {
    let (scene, files) = load(ROOM);
    let normals = mesh_of(&scene, "Trim", &loader(&files)).normals().to_vec();
    assert_eq!(normals, [[Vec3::Y; 3], [Vec3::Z; 3]].concat());
    let (scene, files) = load(ROOM.replace("v 2 3 -1", "v 2 0.2 -2"));
    assert_eq!(mesh_of(&scene, "Trim", &loader(&files)).vertex_count(), 5);
}

#[test]
fn line_ends_and_byte_order_marks_change_nothing() {
    let bake = |text: Vec<u8>| bakery(loader(&load(text).1)).bake("room.obj").unwrap().into_bytes();
    let wide = "\u{feff}".encode_utf16().chain(ROOM.encode_utf16()).flat_map(u16::to_le_bytes);
    let older = [b"# caf\xe9\n", ROOM.as_bytes()].concat();
    let [crlf, cr, marked] =
        [ROOM.replace('\n', "\r\n"), ROOM.replace('\n', "\r"), format!("\u{feff}{ROOM}")];
    for text in [crlf.into(), cr.into(), marked.into(), wide.collect(), older] {
        assert!(bake(text) == bake(ROOM.into()));
    }
}

#[test]
fn a_missing_library_is_counted_and_one_outside_the_root_is_not_read() {
    let text = ROOM.replace("room paints", "../paints");
    let files = MemoryFiles::new().with("mod/room.obj", text).with("paints.mtl", PAINTS);
    let scene = bakery(loader(&files).with_root("mod")).load("mod/room.obj").unwrap();
    assert!(scene.warnings().losses().eq([("Material", 4)]));
    assert_ne!(renderer(&scene, "default").color, Color::rgb(0.0, 1.0, 0.0));
    let scene = bakery(loader(&files)).load("mod/room.obj").unwrap();
    assert_says(&scene.warnings()[0].message, &["paints.mtl", "outside"]);
}

#[test]
fn a_library_that_lacks_the_materials_is_counted() {
    let files = MemoryFiles::new().with("room.obj", ROOM).with("room paints.mtl", "");
    let scene = bakery(loader(&files)).load("room.obj").unwrap();
    assert_says(&scene.warnings()[0].message, &["room paints.mtl", "lacks a material"]);
}
