//! Materials and textures.

use dotwork_authoring::{AssetRef, Color, MemoryFiles};
use dotwork_graphics::{AlphaMode, Submeshes};

use super::support::*;

#[test]
fn submeshes_are_in_the_order_in_which_polygons_first_use_them() {
    let mut file = Fbx::in_metres();
    let node = file.node("Window", 0, &[]);
    file.mesh(node, &PANEL, &[(&[0, 1, 2, 3], 2), (&[0, 1, 2], 0), (&[0, 2, 3], 2)]);
    file.material(
        node,
        "Frame",
        &[("DiffuseColor", &[1.0, 0.0, 0.0]), ("TransparencyFactor", &[1.0])],
    );
    file.material(node, "Unused", &[]);
    file.material(node, "Glass", &[("DiffuseColor", &[0.0, 0.0, 1.0]), ("Opacity", &[0.25])]);
    let files = MemoryFiles::new();
    let materials = renderer(&file.load(&files), "Window").materials();
    let looks: Vec<_> = materials.iter().map(|it| (it.color, it.alpha_mode)).collect();
    let (glass, frame) = (Color::rgba(0.0, 0.0, 1.0, 0.25), Color::rgb(1.0, 0.0, 0.0));
    assert_eq!(looks, [(glass, AlphaMode::Blend), (frame, AlphaMode::Opaque)]);
    let by_name = AssetRef::new(FILE).with_part("mesh/Window");
    assert_eq!(loader(&files).context().asset::<Submeshes>(&by_name).unwrap().0, [3, 1]);
}

#[cfg(feature = "textures")]
#[test]
fn a_texture_is_stored_in_the_file_or_found_near_it_or_counted_as_lost() {
    let png = crate::support::picture(image::ImageFormat::Png);
    let mut file = Fbx::in_metres();
    let node = file.node("Crate", 0, &[]);
    file.panel(node);
    let wood = file.material(node, "Wood", &[("DiffuseColor", &[0.2; 3])]);
    file.texture(wood, "DiffuseColor", "C:\\Users\\artist\\wood.png", None);
    file.texture(wood, "NormalMap", "bumps.png", Some(png.clone()));
    file.texture(wood, "EmissiveColor", "glow.png", None);
    let files = MemoryFiles::new().with("art/Textures/wood.png", png);
    let scene = file.load(&files);
    let material = renderer(&scene, "Crate");
    assert_eq!(
        (material.color, &material.texture),
        (Color::WHITE, &AssetRef::new("art/Textures/wood.png"))
    );
    let stored =
        dotwork_graphics::Texture::load(&material.normal_texture, &mut loader(&files).context());
    assert_eq!(*stored.unwrap().pixels().unwrap(), crate::support::PIXELS);
    assert!(scene.warnings().losses().eq([("Texture", 1)]));
    crate::support::assert_says(&scene.warnings()[0].message, &["glow.png"]);
}
