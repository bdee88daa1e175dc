//! Materials, and the search for their textures.

use dotwork_authoring::{AssetRef, AuthoringField, Color, FilePath};
use dotwork_graphics::{AlphaMode, MaterialAuthoring, Texture, TextureWrap, linear_to_srgb};
use glam::Vec2;
use std::collections::btree_map::Entry;
use ufbx::MaterialMap;

use super::details::NamedMaterial;
use super::reader::FbxReader;
use super::values::{bounded, color};
use crate::models::files::stem;
use crate::renderer::{check_textures_are_on, picture};
use crate::unity::find_by_name;

/// What Unity calls the material of polygons that have none.
const NO_NAME: &str = "No Name";

impl FbxReader<'_> {
    /// The material for polygons that have none, and then those of the file.
    pub(super) fn materials(&mut self, library_problem: Option<&str>) -> Vec<NamedMaterial> {
        let plain = |name: &str| NamedMaterial {
            name: name.to_owned(),
            is_undefined: true,
            name_in_file: None,
            texture_name: None,
            material: MaterialAuthoring::initial(),
            problems: Vec::new(),
        };
        let mut materials = vec![plain(NO_NAME)];
        for theirs in &self.scene.materials {
            let mut ours = plain(&theirs.element.name);
            ours.is_undefined = theirs.element.props.props.is_empty();
            match library_problem.filter(|_| ours.is_undefined) {
                Some(problem) => ours.problems.push(("Material", problem.to_owned())),
                None => self.fill(&mut ours, theirs),
            }
            materials.push(ours);
        }
        materials
    }

    fn fill(&mut self, named: &mut NamedMaterial, theirs: &ufbx::Material) {
        let (maps, classic) = (&theirs.pbr, &theirs.fbx);
        let base = file_texture(&maps.base_color).or(file_texture(&classic.diffuse_color));
        let used = [base, file_texture(&maps.normal_map), file_texture(&maps.emission_color)];
        let ours = &mut named.material;
        [ours.texture, ours.normal_texture, ours.emission_texture] = used.map(|texture| {
            let found = texture.map(|texture| self.texture(texture)).transpose();
            found
                .map_err(|why| named.problems.push(("Texture", why)))
                .ok()
                .flatten()
                .unwrap_or_default()
        });
        let cuts_holes = [&maps.opacity, &classic.transparency_color, &classic.transparency_factor]
            .into_iter()
            .find_map(file_texture);
        for texture in theirs.textures.iter().filter_map(|it| it.texture.file_textures.first()) {
            if !used.into_iter().flatten().any(|used| used.file_index == texture.file_index) {
                let why =
                    format!("`{}` is not a colour, normal or emission map", file_name(texture));
                named.problems.push(("Texture", why));
            }
        }

        // A texture takes the place of the colour that it is connected to.
        let shade = |color_map: &MaterialMap, factor: Option<f64>, texture: &AssetRef| {
            let (given, factor) = (color_map.value_vec4, factor.unwrap_or(1.0));
            let shade = match texture.file() {
                Some(_) => color(factor, factor, factor),
                None => color(given.x * factor, given.y * factor, given.z * factor),
            };
            match self.settings.colors_are_srgb {
                true => shade,
                false => linear_to_srgb(shade.to_array().into()).to_array().into(),
            }
        };
        if maps.base_color.has_value || ours.texture.file().is_some() {
            ours.color = shade(&maps.base_color, value(&maps.base_factor), &ours.texture);
        }
        // A factor above 1 goes into the intensity, since a colour cannot be brighter than white.
        let emission_factor = value(&maps.emission_factor).map(|factor| factor.min(1.0));
        ours.emission = shade(&maps.emission_color, emission_factor, &ours.emission_texture);
        if ours.emission != Color::BLACK {
            ours.emission_intensity =
                value(&maps.emission_factor).map_or(1.0, |it| bounded(it, 1.0, f32::MAX));
        }
        ours.metallic = value(&maps.metalness).map_or(0.0, |it| bounded(it, 0.0, 1.0));
        if let Some(roughness) = value(&maps.roughness) {
            ours.smoothness = 1.0 - bounded(roughness, 0.0, 1.0);
        }
        ours.color.a = opacity(theirs);
        if ours.color.a < 1.0 || cuts_holes.is_some() {
            ours.alpha_mode = AlphaMode::Blend;
        }
        if let Some(base) = base {
            let ufbx::Transform { translation, scale, .. } = base.uv_transform;
            let pair = |it: ufbx::Vec3| {
                Some(Vec2::new(it.x as f32, it.y as f32)).filter(|it| it.is_finite())
            };
            ours.tiling = pair(scale).unwrap_or(Vec2::ONE);
            ours.offset = pair(translation).unwrap_or_default();
            if base.wrap_u == ufbx::WrapMode::Clamp {
                ours.wrap = TextureWrap::Clamp;
            }
            if base.wrap_u != base.wrap_v {
                named
                    .problems
                    .push(("Texture", format!("`{}` wraps in two ways", file_name(base))));
            }
            if base.uv_transform.rotation.w.abs() < 0.999_999 {
                named.problems.push(("Texture", format!("the rotation of `{}`", file_name(base))));
            }
            if self.is_later_uv_set(&base.uv_set) {
                named
                    .problems
                    .push(("Texture", format!("the second set of UVs of `{}`", file_name(base))));
            }
            named.texture_name = Some(stem(&FilePath::new(&file_name(base))).to_owned());
        }
    }

    /// Whether this names a set of UVs that is not its mesh's first, which is the one imported.
    fn is_later_uv_set(&mut self, name: &str) -> bool {
        let scene = self.scene;
        let later = self.later_uv_sets.get_or_insert_with(|| {
            let sets = scene.meshes.iter().flat_map(|mesh| mesh.uv_sets.iter().skip(1));
            sets.map(|set| set.name.to_string()).filter(|name| !name.is_empty()).collect()
        });
        !self.settings.swap_uvs && later.contains(name)
    }

    /// The picture that is stored in the model, or else the nearest file of its name. The path that
    /// is written in a model usually belongs to the artist's computer.
    fn texture(&mut self, texture: &ufbx::Texture) -> Result<AssetRef, String> {
        check_textures_are_on()?;
        let name = file_name(texture);
        let in_file = self.scene.texture_files.get(texture.file_index as usize);
        let stored = in_file.map_or(&texture.content[..], |file| &file.content[..]);
        if !stored.is_empty() {
            let number = texture.file_index as usize;
            if let Entry::Vacant(place) = self.textures.entry(number) {
                let read = Texture::from_file(&name, stored.to_vec());
                place.insert(read.map_err(|it| format!("`{name}`: {}", it.cause()))?);
            }
            return Ok(AssetRef::new(self.file).with_part(format!("texture/{number}")));
        }
        let relative = FilePath::new(&texture.relative_filename);
        let written = (!relative.is_absolute()).then(|| relative.to_string());
        let media = format!("{}.fbm/", stem(self.file));
        let nearby = ["", "Textures/", "textures/", &media].map(|folder| format!("{folder}{name}"));
        let mut paths = written.into_iter().chain(nearby).map(|path| self.file.sibling(&path));
        let found = paths.find(|path| self.context.exists(path));
        match found.or_else(|| find_by_name(&name, self.file, self.context)) {
            Some(path) => picture(&path, self.context),
            None => Err(format!("`{name}` is not beside the model")),
        }
    }
}

fn value(map: &MaterialMap) -> Option<f64> {
    map.has_value.then_some(map.value_vec4.x)
}

/// The first picture behind a map, which may be made of layers.
fn file_texture(map: &MaterialMap) -> Option<&ufbx::Texture> {
    map.texture.as_ref()?.file_textures.first().map(|texture| &**texture)
}

fn file_name(texture: &ufbx::Texture) -> String {
    let paths = [&texture.relative_filename, &texture.absolute_filename, &texture.filename];
    let path = paths.into_iter().find(|path| !path.is_empty()).map_or("", |path| &**path);
    FilePath::new(path).file_name().to_owned()
}

/// Exporters disagree on how to write opacity, so the plainest statement of it is believed first.
fn opacity(material: &ufbx::Material) -> f32 {
    let stated = ufbx::find_prop(&material.element.props, "Opacity").map(|it| it.value_vec4.x);
    if let Some(opacity) = stated.or(value(&material.pbr.opacity)) {
        return bounded(opacity, 0.0, 1.0);
    }
    let tint = value(&material.fbx.transparency_color).unwrap_or(1.0);
    let transparency = value(&material.fbx.transparency_factor).unwrap_or(0.0) * tint;
    // Some write 1 for both on solid surfaces, and nobody exports an invisible one.
    if transparency >= 1.0 { 1.0 } else { bounded(1.0 - transparency, 0.0, 1.0) }
}
