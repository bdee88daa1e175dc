//! Loads textures from files, and gives them their stable names.

use dotwork_authoring::{AssetRef, Error, ErrorKind, FilePath, LoadContext};
use dotwork_storage::Blob;

use crate::{Texture, TextureError};

/// Other files, such as models, are read by the loader's asset format for [`Texture`].
const PICTURE_EXTENSIONS: [&str; 4] = ["png", "jpg", "jpeg", "tga"];

/// What the top folder of a Unity project, a Rust package or a repository holds.
const PROJECT_MARKS: [&str; 3] = ["ProjectSettings", "Cargo.toml", ".git"];
const LEVELS_TO_PROJECT: usize = 32;

impl From<TextureError> for Error {
    fn from(error: TextureError) -> Self {
        Self::new(ErrorKind::InvalidValue, error.cause()).with_remedy(error.remedy())
    }
}

impl Texture {
    /// The texture in a picture file, or in a model, as in `ship.glb#texture/0`. It is read and
    /// checked once, however often it is asked for.
    pub fn load(asset: &AssetRef, context: &mut LoadContext) -> Result<Blob<Self>, Error> {
        let blob = context.cached_part(asset, |context| {
            let picture = asset.file().filter(|it| PICTURE_EXTENSIONS.contains(&&*it.extension()));
            let file = asset.file().cloned().unwrap_or_default();
            let blame = |error: TextureError| Error::from(error).in_file(&file);
            let texture = match picture {
                Some(file) => {
                    Self::from_file(file.file_name(), context.read(file)?).map_err(blame)?
                }
                None => Self::clone(&*context.asset(asset)?),
            };
            // Damage should stop the bake, and not surprise a host in the middle of a game.
            texture.pixels().map_err(blame)?;
            let part = asset.part().map(|part| format!("#{part}")).unwrap_or_default();
            Ok(Blob::new(texture.with_name(path_in_project(&file, context) + &part)))
        })?;
        Ok(Blob::clone(&*blob))
    }
}

/// The path of `file` from the nearest project folder above it. Outside any, only its name.
fn path_in_project(file: &FilePath, context: &LoadContext) -> String {
    let segments: Vec<&str> = file.as_str().split('/').collect();
    let mut folder = file.clone();
    for levels in 1..=segments.len().min(LEVELS_TO_PROJECT) {
        let inside = &segments[segments.len() - levels..];
        if matches!(inside[0], "" | "..") {
            break;
        }
        folder = folder.directory();
        let entries = context.list(&folder).unwrap_or_default();
        if entries.iter().any(|entry| PROJECT_MARKS.contains(&entry.path.file_name())) {
            return inside.join("/");
        }
    }
    file.file_name().to_owned()
}
