//! Loads textures from files, and gives them their stable names.

use dotwork_authoring::{AssetRef, LoadContext, NamedBlob, SourceError, SourceErrorKind};
use dotwork_storage::Blob;

use crate::{Texture, TextureError};

/// Other files, such as models, are read by the loader's asset format for [`Texture`].
const PICTURE_EXTENSIONS: [&str; 4] = ["png", "jpg", "jpeg", "tga"];

impl From<TextureError> for SourceError {
    fn from(error: TextureError) -> Self {
        Self::new(SourceErrorKind::InvalidValue, error.cause()).with_remedy(error.remedy())
    }
}

impl Texture {
    /// The texture in a picture file, or in a model, as in `ship.glb#texture/0`. It is read and
    /// checked once, however often it is asked for.
    pub fn load(asset: &AssetRef, context: &mut LoadContext) -> Result<Blob<Self>, SourceError> {
        let blob = context.cached_part(asset, |context| {
            let picture = asset.file().filter(|it| PICTURE_EXTENSIONS.contains(&&*it.extension()));
            let file = asset.file().cloned().unwrap_or_default();
            let blame = |error: TextureError| SourceError::from(error).in_file(&file);
            let texture = match picture {
                Some(file) => {
                    Self::from_file(file.file_name(), context.read(file)?).map_err(blame)?
                }
                None => Self::clone(&*context.asset(asset)?),
            };
            // Damage should stop the bake, and not surprise a host in the middle of a game.
            texture.pixels().map_err(blame)?;
            let blob = Blob::new(texture.with_name(context.asset_name(asset)));
            context.add_asset(NamedBlob::new(blob.name(), &blob).without_spare_copy());
            Ok(blob)
        })?;
        Ok(Blob::clone(&*blob))
    }
}
