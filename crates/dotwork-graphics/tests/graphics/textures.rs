//! Pictures in files, and the surfaces that scenes make of them.

use dotwork_authoring::{Loader, MemoryFiles, ObjectId};
use dotwork_bake::Bakery;
use dotwork_graphics::Texture;

/// A TGA file. Its rows run from the bottom up, and its pixels are blue, green and red.
fn tga(width: u16, height: u16, pixels: &[u8]) -> Vec<u8> {
    let size = [width, height].map(u16::to_le_bytes);
    [&[0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0][..], size.as_flattened(), &[24, 0], pixels].concat()
}

#[test]
fn pixels_run_from_the_top_in_rgba() {
    let texture = Texture::from_file("a.tga", tga(1, 2, &[255, 0, 0, 0, 0, 255])).unwrap();
    assert_eq!(*texture.pixels().unwrap(), [255, 0, 0, 255, 0, 0, 255, 255]);
}

#[test]
fn a_header_is_believed_only_as_far_as_the_bytes_allow() {
    let cause = |bytes| Texture::from_file("a.tga", bytes).unwrap_err().cause().to_owned();
    assert!(cause(tga(8000, 8000, &[])).contains("cut short"));
    assert!(cause(tga(60_000, 60_000, &[])).contains("past 67108864 pixels"));
    assert!(cause(b"version https://git-lfs".to_vec()).contains("Git LFS"));
}

#[test]
fn only_a_renderer_that_needs_surfaces_gets_them_and_damage_stops_the_bake() {
    let text = "[[object]]\nname = 'Plain'\nMeshRenderer = { tiling = [2, 2], cutoff = 0.1 }\n\
                [[object]]\nname = 'Tiled'\nMeshRenderer.texture = 'tile.tga'";
    let files = MemoryFiles::new().with("a.toml", text).with("tile.tga", tga(1, 1, &[9; 3]));
    let mut bakery = Bakery::new(Loader::new(files.clone()));
    dotwork_graphics::add_bakers(&mut bakery).unwrap();
    let baked = bakery.bake("a.toml").unwrap();
    let has_surfaces = |name| {
        let components = baked.preview(ObjectId::from_key(name)).components.unwrap();
        components.iter().any(|(name, _)| &**name == "dotwork:Surfaces")
    };
    assert!(has_surfaces("Tiled") && !has_surfaces("Plain"));

    files.insert("tile.tga", tga(4, 4, &[9; 3]));
    let error = bakery.bake("a.toml").unwrap_err().to_string();
    assert!(error.contains("tile.tga") && error.contains("damaged"), "{error}");
}
