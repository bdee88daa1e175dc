//! Maps Unity's built-in components to the authoring components of the same names.

use dotwork_authoring::{Color, SourceComponent, SourceObject};

use super::container::class;
use super::convert::Converter;
use super::fields::{LIGHT_KINDS, Renaming, renamed};
use super::graph::GraphItem;
use super::node::ImportFault;
use super::notes::Loss;
use super::shader::{bright_color, color};
use super::unsupported::note_settings;

/// The `m_ClearFlags` of a camera whose background is one colour.
const SOLID_COLOR: i64 = 2;

impl Converter<'_, '_> {
    pub fn add_built_in(
        &mut self,
        object: &mut SourceObject,
        index: usize,
    ) -> Result<(), ImportFault> {
        let item = &self.graph.items[index];
        let is_carried = match item.class {
            class::MESH_FILTER => true,
            class::MESH_RENDERER | class::SKINNED_MESH_RENDERER => {
                self.add_renderer(object, index);
                true
            }
            #[cfg(feature = "models")]
            class::ANIMATOR => {
                self.add_animator(object, index)?;
                true
            }
            class if class::is_collider(class) => {
                self.add_collider(object, index);
                true
            }
            _ => {
                let component = match item.class {
                    class::CAMERA => Some(camera(item)),
                    class::LIGHT => light(item),
                    class::RIGIDBODY => Some(super::physics::rigidbody(item)),
                    _ => self.joint(index),
                };
                component.map(|component| object.components.push(component)).is_some()
            }
        };
        if is_carried {
            note_settings(
                item.class,
                &item.type_name,
                &item.body,
                item.anchor,
                &mut self.library.notes,
            );
        } else {
            self.library.notes.add(Loss::UnsupportedComponent, &item.type_name, item.anchor);
            object.unknown.push(self.as_data(index)?);
        }
        Ok(())
    }
}

fn camera(item: &GraphItem) -> SourceComponent {
    let numbers: &[Renaming] = &[
        ("field_of_view", &["field of view"]),
        ("near", &["near clip plane"]),
        ("far", &["far clip plane"]),
        ("orthographic_size", &["orthographic size"]),
    ];
    let camera = renamed("Camera", item, numbers, &[("orthographic", &["orthographic"])]);
    let is_solid = item.body.integer_of("m_ClearFlags") == Some(SOLID_COLOR);
    match item.body.get("m_BackGroundColor").filter(|_| is_solid).map(color) {
        Some(background) => {
            camera.with("background", [background.r, background.g, background.b, 1.0])
        }
        None => camera,
    }
}

fn light(item: &GraphItem) -> Option<SourceComponent> {
    let kind = usize::try_from(item.body.integer_of("m_Type").unwrap_or(2)).ok()?;
    let numbers: &[Renaming] = &[
        ("intensity", &["m_Intensity"]),
        ("range", &["m_Range"]),
        ("spot_angle", &["m_SpotAngle"]),
        ("inner_spot_angle", &["m_InnerSpotAngle"]),
    ];
    let (color, brightness) =
        item.body.get("m_Color").map_or((Color::default(), 1.0), bright_color);
    // A colour that is brighter than white adds to the intensity.
    let light = if brightness > 1.0 {
        let intensity = item.body.number_at("m_Intensity").unwrap_or(1.0) as f32 * brightness;
        renamed("dotwork:Light", item, &numbers[1..], &[])
            .with("intensity", intensity.min(f32::MAX))
    } else {
        renamed("dotwork:Light", item, numbers, &[])
    };
    let light = light
        .with("kind", *LIGHT_KINDS.get(kind)?)
        .with("color", color)
        .with("shadows", item.body.number_at("m_Shadows.m_Type").is_some_and(|it| it != 0.0));
    Some(light)
}
