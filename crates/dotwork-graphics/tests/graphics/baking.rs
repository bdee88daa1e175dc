//! The authoring components and their bakers.

use dotwork_authoring::{Loader, MemoryFiles};
use dotwork_bake::{BakeError, Bakery};
use dotwork_graphics::{Mesh, PrimitiveShape};
use dotwork_storage::Value;

/// The components that the one object with this text gets.
fn baked(text: &str) -> Result<Vec<(String, Value)>, BakeError> {
    let scene = format!("[[object]]\nname = 'A'\n{text}");
    let files = MemoryFiles::new().with("scene.toml", scene).with("kit.shapes", "");
    let loader = Loader::new(files).with_asset_format(&["shapes"], |asset, _| {
        Ok(asset
            .part()
            .and_then(PrimitiveShape::from_name)
            .map_or_else(Mesh::default, PrimitiveShape::mesh))
    });
    let mut bakery = Bakery::new(loader);
    dotwork_graphics::add_bakers(&mut bakery)?;
    let preview = bakery.bake("scene.toml")?.preview(dotwork_authoring::ObjectId::from_key("A"));
    Ok(preview.components.unwrap().into_iter().map(|(name, it)| (name.to_string(), it)).collect())
}

#[test]
fn a_renderer_is_renderable_and_takes_a_shape_or_an_asset() {
    let cube = baked("MeshRenderer.color = [1, 0.5, 0]").unwrap();
    let names: Vec<&str> = cube.iter().map(|(name, _)| name.as_str()).collect();
    assert_eq!(names, ["LocalToWorld", "Material", "RenderMesh"]);
    assert_eq!(cube[1].1.get("color.y"), Some(&Value::F32(0.5)));
    let sphere = baked("MeshRenderer.mesh = 'Sphere'").unwrap();
    assert_ne!(sphere[2], cube[2]);
    assert_eq!(baked("MeshRenderer.mesh = 'kit.shapes#sphere'").unwrap(), sphere);
    assert_eq!(baked("MeshRenderer.mesh = ''").unwrap().len(), 1);
    let error = baked("MeshRenderer.mesh = 'cueb'").unwrap_err().to_string();
    assert!(error.starts_with("scene.toml:3:21") && error.contains("mean `cube`"), "{error}");
}

#[test]
fn a_camera_is_authored_in_degrees_and_must_show_something() {
    let camera = baked("Camera.field_of_view = 90").unwrap();
    assert_eq!(camera[1].1.get("field_of_view"), Some(&Value::F32(std::f32::consts::FRAC_PI_2)));
    assert!(baked("Camera = { near = -5, orthographic = true }").is_ok());
    assert!(baked("Camera.near = -5").unwrap_err().cause().contains("`near` is not above 0"));
    assert!(baked("Camera.far = 0.1").unwrap_err().cause().contains("`far` is not beyond"));
}
