//! Converts the `PhysicMaterial` assets that colliders refer to, each once.

use std::collections::HashMap;

use dotwork_authoring::SourceComponent;

use super::container::class;
use super::library::Library;
use super::node::{Guid, YamlNode, YamlPosition};
use super::notes::Loss;

/// The physic materials read so far.
#[derive(Default)]
pub(super) struct PhysicMaterials(HashMap<Guid, Option<SourceComponent>>);

impl PhysicMaterials {
    pub fn get(
        &mut self,
        guid: Guid,
        place: YamlPosition,
        library: &mut Library,
    ) -> Option<SourceComponent> {
        let material = self.0.entry(guid).or_insert_with(|| {
            let documents = library.existing(guid).map(|file| library.optional_documents(&file))?;
            let document = documents.iter().find(|it| it.class == class::PHYSIC_MATERIAL)?;
            convert(&document.body, place, library)
        });
        if material.is_none() {
            let label = library.label(guid);
            library.notes.add(Loss::MissingPhysicMaterial, label, place);
        }
        material.clone()
    }
}

pub(super) fn convert(
    body: &YamlNode,
    place: YamlPosition,
    library: &mut Library,
) -> Option<SourceComponent> {
    let number = |names: [&str; 2]| body.get_any(&names).and_then(YamlNode::number);
    let friction = number(["m_DynamicFriction", "dynamicFriction"])?;
    let mut lose =
        |name: &str| library.notes.add(Loss::Setting, format!("PhysicMaterial.{name}"), place);
    if number(["m_StaticFriction", "staticFriction"]).is_some_and(|it| it != friction) {
        lose("staticFriction");
    }
    // Ours are always averaged, which is Unity's 0.
    for names in [["m_FrictionCombine", "frictionCombine"], ["m_BounceCombine", "bounceCombine"]] {
        if number(names).is_some_and(|rule| rule != 0.0) {
            lose(names[1]);
        }
    }
    let bounciness = number(["m_Bounciness", "bounciness"]).unwrap_or(0.0);
    let component = SourceComponent::new("PhysicsMaterial")
        .with("friction", friction.max(0.0) as f32)
        .with("bounciness", bounciness.clamp(0.0, 1.0) as f32);
    Some(component)
}
