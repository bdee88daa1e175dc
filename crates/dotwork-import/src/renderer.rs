//! What every format needs in order to write a `MeshRenderer`.

use dotwork_authoring::{
    AssetRef, AuthoringField, FilePath, LoadContext, SourceComponent, SourceValue,
};
use dotwork_graphics::{MaterialAuthoring, Texture};

const PICTURE_EXTENSIONS: [&str; 4] = ["png", "jpg", "jpeg", "tga"];

/// A renderer with its colours, and with those other fields that differ from their defaults.
pub(crate) fn renderer(mesh: SourceValue, materials: &[MaterialAuthoring]) -> SourceComponent {
    let defaults = MaterialAuthoring::initial().to_value();
    let mut tables = materials.iter().map(|material| {
        let mut fields = material.to_value().as_table().unwrap_or_default().to_vec();
        fields.retain(|it| it.key == "color" || defaults.get(&it.key) != Some(&it.value));
        fields
    });
    let mut component = SourceComponent::new("MeshRenderer").with("mesh", mesh);
    component.fields.extend(tables.next().unwrap_or_default());
    let more: Vec<SourceValue> =
        tables.map(|it| dotwork_authoring::SourceData::Table(it).into()).collect();
    if more.is_empty() { component } else { component.with("more_materials", more) }
}

/// Says why there are no textures, in a program that has no decoders.
pub(crate) fn check_textures_are_on() -> Result<(), String> {
    match cfg!(feature = "textures") {
        true => Ok(()),
        false => Err("textures are not imported without the `textures` feature".to_owned()),
    }
}

/// A reference to the picture in `file`, or else a sentence that says why it cannot be used.
///
/// Only its header is checked. A picture that is damaged further on stops the bake.
pub(crate) fn picture(file: &FilePath, context: &mut LoadContext) -> Result<AssetRef, String> {
    check_textures_are_on()?;
    let name = file.file_name();
    if !PICTURE_EXTENSIONS.contains(&&*file.extension()) {
        return Err(format!("`{name}` is not a PNG, JPEG or TGA file"));
    }
    /// The mark, in the context's cache, of a file that has passed.
    struct Checked;
    let checked = context.cached(file, |context| {
        Texture::from_file(name, context.read(file)?)?;
        Ok(Checked)
    });
    checked.map(|_| AssetRef::new(file)).map_err(|error| format!("`{name}`: {}", error.cause()))
}
