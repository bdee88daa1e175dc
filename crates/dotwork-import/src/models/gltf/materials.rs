//! Materials and their textures.

use dotwork_authoring::{AssetRef, AuthoringField, Color, SourceError};
use dotwork_graphics::{AlphaMode, MaterialAuthoring, Texture, TextureFilter, TextureWrap};
use glam::{Vec2, Vec3};
use gltf::json::mesh::Primitive;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Index, Material, material};
use serde_json::Value;

use super::container;
use super::errors::follow;
use super::reader::GltfReader;
use super::values::{number, numbers, position, srgb};
use crate::renderer::{check_textures_are_on, picture};

/// OpenGL's numbers for the settings of a sampler.
const NEAREST: u64 = 9728;
const REPEAT: u64 = 10497;
const CLAMP_TO_EDGE: u64 = 33071;
const MIRRORED_REPEAT: u64 = 33648;

/// A stored picture counts as one number for this many bytes, since several may share a view.
const BYTES_IN_A_NUMBER: usize = 4;

impl GltfReader<'_> {
    pub(super) fn material(
        &mut self,
        primitive: &Primitive,
    ) -> Result<MaterialAuthoring, SourceError> {
        let mut ours = MaterialAuthoring::initial();
        ours.color = Color::WHITE;
        let Some(index) = primitive.material else { return Ok(ours) };
        if let Some(known) = self.materials.get(&index.value()) {
            return Ok(known.clone());
        }
        let theirs = follow(&self.root.materials, index, "materials")?;
        let untyped = &self.untyped["materials"][index.value()];
        self.add_textures(&mut ours, untyped);
        add_factors(&mut ours, theirs);
        self.count_lost_factors(&ours, untyped);
        let strength =
            &untyped["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"];
        ours.emission_intensity = number(strength, 1.0).max(0.0);
        ours.unlit = untyped["extensions"]["KHR_materials_unlit"].is_object();
        self.materials.insert(index.value(), ours.clone());
        Ok(ours)
    }

    fn count_lost_factors(&mut self, ours: &MaterialAuthoring, theirs: &Value) {
        let older = &theirs["extensions"]["KHR_materials_pbrSpecularGlossiness"];
        let opacity = number(&theirs["pbrMetallicRoughness"]["baseColorFactor"][3], 1.0);
        let is_cut_away = theirs["alphaMode"] == "MASK"
            && ours.alpha_mode != AlphaMode::Cutout
            && opacity < number(&theirs["alphaCutoff"], 0.5);
        let factors = [
            ("normalTexture.scale", number(&theirs["normalTexture"]["scale"], 1.0) != 1.0),
            ("specularFactor", older.get("specularFactor").is_some()),
            ("glossinessFactor", older.get("glossinessFactor").is_some()),
            ("alphaCutoff", is_cut_away),
        ];
        for (name, _) in factors.into_iter().filter(|&(_, is_lost)| is_lost) {
            self.lose(
                &format!("Material.{name}"),
                &format!("a material's `{name}` is not imported"),
            );
        }
    }

    fn add_textures(&mut self, ours: &mut MaterialAuthoring, theirs: &Value) {
        let surface = &theirs["pbrMetallicRoughness"];
        let older = &theirs["extensions"]["KHR_materials_pbrSpecularGlossiness"];
        let base =
            if older.is_object() { &older["diffuseTexture"] } else { &surface["baseColorTexture"] };
        let uses = [base, &theirs["normalTexture"], &theirs["emissiveTexture"]];
        [ours.texture, ours.normal_texture, ours.emission_texture] =
            uses.map(|it| self.texture(it));
        let others = [
            (surface, "metallicRoughnessTexture"),
            (older, "specularGlossinessTexture"),
            (theirs, "occlusionTexture"),
        ];
        for (_, key) in others.into_iter().filter(|(holder, key)| holder[key].is_object()) {
            self.lose("Texture", &format!("a material's `{key}` is not imported"));
        }

        // A surface has one placement and one sampler for all its textures.
        let Some(first) = uses.into_iter().find(|it| it.is_object()) else { return };
        let placement = &first["extensions"]["KHR_texture_transform"];
        let offset = Vec2::from(numbers(&placement["offset"], [0.0; 2]));
        ours.tiling = numbers(&placement["scale"], [1.0; 2]).into();
        // V runs the other way here.
        ours.offset = offset.with_y(1.0 - ours.tiling.y - offset.y);
        if number(&placement["rotation"], 0.0) != 0.0 {
            self.lose("TextureRotation", "a texture's rotation is not imported");
        }
        let texture = self.element("textures", &first["index"]);
        let sampler = self.element("samplers", &texture["sampler"]);
        ours.wrap = match sampler["wrapS"].as_u64() {
            Some(CLAMP_TO_EDGE) => TextureWrap::Clamp,
            Some(MIRRORED_REPEAT) => TextureWrap::Mirror,
            _ => TextureWrap::Repeat,
        };
        if sampler["magFilter"].as_u64() == Some(NEAREST) {
            ours.filter = TextureFilter::Nearest;
        }
        let wrap = |axis: &str| sampler[axis].as_u64().unwrap_or(REPEAT);
        if wrap("wrapS") != wrap("wrapT") {
            self.lose("Texture.wrapT", "a texture wraps along V as it does along U");
        }
        let is_placed_apart =
            |it: &&Value| it.is_object() && it["extensions"]["KHR_texture_transform"] != *placement;
        if uses.iter().any(is_placed_apart) {
            self.lose(
                "Texture.transform",
                "all of a material's textures are placed as its first is",
            );
        }
    }

    /// The element of a list in the file that `index` names, or null.
    fn element(&self, list: &str, index: &Value) -> &Value {
        &self.untyped[list][position(index).unwrap_or(usize::MAX)]
    }

    /// The picture behind a material's use of a texture. It is empty if there is none to be had.
    fn texture(&mut self, used: &Value) -> AssetRef {
        if !used.is_object() {
            return AssetRef::default();
        }
        let set = used["extensions"]["KHR_texture_transform"].get("texCoord");
        let found = match position(&self.element("textures", &used["index"])["source"]) {
            _ if set.unwrap_or(&used["texCoord"]).as_u64().is_some_and(|set| set > 0) => {
                Err("a texture uses a second set of UVs".to_owned())
            }
            Some(image) => {
                let known = self.images.get(&image).cloned();
                let found = known.unwrap_or_else(|| self.image(image));
                self.images.insert(image, found.clone());
                found
            }
            None => Err("a texture has no PNG or JPEG picture".to_owned()),
        };
        found.unwrap_or_else(|why| {
            self.lose("Texture", &format!("{why}: the material is used without it"));
            AssetRef::default()
        })
    }

    fn image(&mut self, index: usize) -> Result<AssetRef, String> {
        check_textures_are_on()?;
        let unusable = |why: &str| format!("`images[{index}]`: {why}");
        let image = &self.untyped["images"][index];
        let view = image["bufferView"].as_u64().and_then(|view| u32::try_from(view).ok());
        let bytes = match (image["uri"].as_str(), view) {
            (Some(uri), _) if uri.starts_with("data:") => {
                container::decode_data(uri).ok_or_else(|| unusable("it is not proper Base64"))?
            }
            (Some(uri), _) if uri.contains("://") => {
                return Err(unusable("it is at a web address, and nothing is downloaded"));
            }
            (Some(uri), _) => return picture(&container::path_of(uri, self.file), self.context),
            (None, Some(view)) => {
                let bytes = self.data.view(Index::new(view)).and_then(|bytes| {
                    self.data.spend(bytes.len() / BYTES_IN_A_NUMBER).map(|()| bytes.to_vec())
                });
                bytes.map_err(|error| unusable(error.cause()))?
            }
            (None, None) => return Err(unusable("it has no data")),
        };
        let texture = Texture::from_file("", bytes).map_err(|error| unusable(error.cause()))?;
        self.textures.insert(index, texture.with_name(image["name"].as_str().unwrap_or_default()));
        Ok(AssetRef::new(self.file).with_part(format!("texture/{index}")))
    }
}

/// Call it once `ours` has its textures.
fn add_factors(ours: &mut MaterialAuthoring, theirs: &Material) {
    let surface = &theirs.pbr_metallic_roughness;
    let older = theirs.extensions.as_ref().and_then(|it| it.pbr_specular_glossiness.as_ref());
    let color = older.map_or(surface.base_color_factor.0, |older| older.diffuse_factor.0);
    ours.color = srgb(color.into()).to_array().into();
    match theirs.alpha_mode {
        Valid(material::AlphaMode::Blend) => ours.alpha_mode = AlphaMode::Blend,
        // With no texture to cut holes in it, the surface is taken as solid.
        Valid(material::AlphaMode::Mask) if ours.texture.file().is_some() => {
            ours.alpha_mode = AlphaMode::Cutout;
            ours.cutoff = theirs.alpha_cutoff.map_or(ours.cutoff, |it| it.0.clamp(0.0, 1.0));
        }
        _ => ours.color.a = 1.0,
    }
    // Beside a texture, a factor is only the most that the texture can give.
    if theirs.emissive_texture.is_none() || ours.emission_texture.file().is_some() {
        ours.emission = srgb(Vec3::from(theirs.emissive_factor.0).extend(1.0)).to_array().into();
    }
    if surface.metallic_roughness_texture.is_none() && older.is_none() {
        ours.metallic = surface.metallic_factor.0.clamp(0.0, 1.0);
        ours.smoothness = 1.0 - surface.roughness_factor.0.clamp(0.0, 1.0);
    }
    ours.double_sided = theirs.double_sided;
}
