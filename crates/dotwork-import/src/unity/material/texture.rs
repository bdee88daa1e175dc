//! The pictures that materials use, and their import settings. Unity's counterpart is
//! `TextureImporter`.

use dotwork_authoring::{AssetRef, FilePath, LoadContext};
use dotwork_graphics::{TextureFilter, TextureWrap};

use crate::renderer::picture;
use crate::unity::library::Library;
use crate::unity::node::{FileReference, YamlPosition};
use crate::unity::notes::Loss;
use crate::unity::settings::setting_in;

/// The picture behind a reference, or an empty one and a note.
pub(super) fn find(
    reference: FileReference,
    place: YamlPosition,
    library: &mut Library,
) -> AssetRef {
    let file = match reference {
        FileReference::Asset(guid, id) if guid.is_built_in() => Err(format!("built-in {id}")),
        FileReference::Asset(guid, _) => library.path(guid).ok_or_else(|| format!("guid {guid}")),
        _ => Err("one that is saved beside its material".to_owned()),
    };
    file.and_then(|file| picture(&file, library.context)).unwrap_or_else(|why| {
        library.notes.add(Loss::Texture, why, place);
        AssetRef::default()
    })
}

pub(super) type Sampling = (TextureWrap, TextureFilter);

/// The text of a picture's `.meta` file, in which -1 stands for a default.
pub(super) struct TextureSettings(String);

impl TextureSettings {
    pub fn read(file: &FilePath, context: &mut LoadContext) -> Self {
        Self(context.read_text(&format!("{file}.meta").into()).unwrap_or_default())
    }

    fn get(&self, key: &str) -> Option<i64> {
        setting_in(&self.0, key)?.parse().ok()
    }

    /// Before Unity 2017 one mode held for both axes.
    fn wrap_mode(&self, key: &str) -> i64 {
        self.get(key).or(self.get("wrapMode")).unwrap_or(0).max(0)
    }

    pub fn sampling(&self) -> Sampling {
        let wrap = match self.wrap_mode("wrapU") {
            1 => TextureWrap::Clamp,
            2 | 3 => TextureWrap::Mirror,
            _ => TextureWrap::Repeat,
        };
        let is_nearest = self.get("filterMode") == Some(0);
        (wrap, if is_nearest { TextureFilter::Nearest } else { TextureFilter::Linear })
    }

    /// The settings that change the look and are lost, on a surface that samples in the given way.
    pub fn lost(
        &self,
        is_normal_map: bool,
        sampling: Sampling,
    ) -> impl Iterator<Item = &'static str> + use<> {
        let is = |key: &str, value: i64| self.get(key) == Some(value);
        let (across, (wrap, filter)) = (self.wrap_mode("wrapU"), self.sampling());
        let settings = [
            // Mode 3 mirrors once and then clamps.
            ("wrapU", across == 3 || wrap != sampling.0),
            ("wrapV", self.get("wrapV").is_some() && self.wrap_mode("wrapV") != across),
            ("filterMode", filter != sampling.1),
            ("sRGBTexture", !is_normal_map && (is("sRGBTexture", 0) || is("linearTexture", 1))),
            ("alphaUsage", !is_normal_map && (is("alphaUsage", 2) || is("grayScaleToAlpha", 1))),
            ("convertToNormalMap", is_normal_map && is("convertToNormalMap", 1)),
            ("flipGreenChannel", is_normal_map && is("flipGreenChannel", 1)),
        ];
        settings.into_iter().filter_map(|(name, is_lost)| is_lost.then_some(name))
    }
}
