//! Which extensions are read, which can be done without, and the lights that one of them adds.

use std::f32::consts::{FRAC_PI_4, PI};

use dotwork_authoring::{SourceComponent, SourceError, SourceErrorKind};
use glam::Vec3;
use serde_json::Value;

use super::reader::GltfReader;
use super::values::{number, numbers, position, srgb};

const LIGHTS: &str = "KHR_lights_punctual";

const READ: [&str; 6] = [
    LIGHTS,
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

/// How the names start of extensions that are known to add only detail, so that a model is still
/// worth having without them.
const DETAILS: [&str; 9] = [
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "MSFT_texture_",
    "EXT_lights_",
    "EXT_mesh_gpu_instancing",
    "KHR_animation_pointer",
    "KHR_xmp",
    "VRM",
];

const COMPRESSIONS: [&str; 3] =
    ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];

/// A light with no range ends where it has fallen to this intensity.
const FAINTEST: f32 = 1.0 / 256.0;

pub(super) fn is_read(name: &str) -> bool {
    READ.contains(&name)
}

/// Refuses an extension that the file says it cannot do without, unless we know better.
pub(super) fn check_required(name: &str) -> Result<(), SourceError> {
    let (cause, remedy) = if is_read(name) || DETAILS.iter().any(|it| name.starts_with(it)) {
        return Ok(());
    } else if COMPRESSIONS.contains(&name) {
        let cause = format!("the geometry is compressed with `{name}`, which cannot be read");
        (cause, "export the file again without compression")
    } else {
        let cause = format!("the file requires the extension `{name}`, which cannot be read");
        (cause, "export the file again without it")
    };
    Err(SourceError::new(SourceErrorKind::Unsupported, cause).with_remedy(remedy))
}

impl GltfReader<'_> {
    /// The light on the node with this number, if it has one.
    pub(super) fn light(&mut self, node: usize) -> Option<SourceComponent> {
        let index = position(&self.untyped["nodes"][node]["extensions"][LIGHTS]["light"])?;
        let light: &Value = &self.untyped["extensions"][LIGHTS]["lights"][index];
        let Some(kind @ ("point" | "spot" | "directional")) = light["type"].as_str() else {
            self.lose("Light", "a light is missing or of no known type, and is left out");
            return None;
        };
        // The file has lux or candela, and it takes π lux to show a surface in its own colour.
        let intensity = number(&light["intensity"], 1.0).max(0.0) / PI;
        let range = number(&light["range"], intensity.sqrt() / FAINTEST.sqrt()).max(0.0);
        let color = srgb(Vec3::from(numbers(&light["color"], [1.0; 3])).extend(1.0));
        let across = |key: &str, default: f32| {
            (2.0 * number(&light["spot"][key], default).to_degrees()).clamp(0.0, 180.0)
        };
        let component = SourceComponent::new("dotwork:Light")
            .with("kind", kind)
            .with("color", color)
            .with("intensity", intensity)
            .with("range", range)
            .with("spot_angle", across("outerConeAngle", FRAC_PI_4))
            .with("inner_spot_angle", across("innerConeAngle", 0.0));
        Some(component)
    }
}
