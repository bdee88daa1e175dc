//! Converts an `Animator` component to ours.

use dotwork_animation::ObjectController;
use dotwork_authoring::{AssetRef, SourceComponent, SourceObject};

use crate::unity::convert::Converter;
use crate::unity::fields::switched;
use crate::unity::node::{FileReference, ImportFault, YamlNode};
use crate::unity::notes::Loss;

/// The values of `m_CullingMode` that animate whatever is seen, and that stop even the states.
const ALWAYS_ANIMATE: i64 = 0;
const CULL_COMPLETELY: i64 = 2;

/// Settings that do nothing at zero, and that have no counterpart.
const UNSUPPORTED: [&str; 4] =
    ["m_UpdateMode", "m_AnimatePhysics", "m_LinearVelocityBlending", "m_StabilizeFeet"];

impl Converter<'_, '_> {
    pub(in crate::unity) fn add_animator(
        &mut self,
        object: &mut SourceObject,
        index: usize,
    ) -> Result<(), ImportFault> {
        let item = &self.graph.items[index];
        // Every rigged model has an animator, which does nothing until it has a controller.
        if item.body.reference_of(&["m_Controller"]) == FileReference::Null {
            return Ok(());
        }
        match self.animator(&item.body) {
            Ok(animator) => object.components.push(switched(animator, item)),
            Err(why) => {
                self.library.notes.add(Loss::Controller, why, item.anchor);
                object.unknown.push(self.as_data(index)?);
                return Ok(());
            }
        }
        let is_culled = item.body.integer_of("m_CullingMode") == Some(CULL_COMPLETELY);
        let used = UNSUPPORTED.into_iter().filter(|name| item.body.flag_of(name) == Some(true));
        for name in used.chain(is_culled.then_some("m_CullingMode")) {
            self.library.notes.add(Loss::Setting, format!("Animator.{name}"), item.anchor);
        }
        Ok(())
    }

    /// Our component, or else why its controller cannot be used.
    fn animator(&mut self, body: &YamlNode) -> Result<SourceComponent, String> {
        let FileReference::Asset(guid, _) = body.reference_of(&["m_Controller"]) else {
            return Err("one that is saved in the scene".to_owned());
        };
        let file = self.library.existing(guid).ok_or_else(|| self.library.label(guid))?;
        let model = match body.reference_of(&["m_Avatar"]) {
            FileReference::Asset(avatar, _) => self.library.existing(avatar),
            _ => None,
        };
        let model = model.filter(|file| file.extension() == "fbx");
        // The baker loads it again. This keeps a damaged one from stopping the whole bake.
        let asset = ObjectController::reference(&file, model.as_ref());
        let loaded = self.library.context.asset::<ObjectController>(&asset);
        loaded.map_err(|error| format!("{}: {}", file.file_name(), error.cause()))?;

        let culling = body.integer_of("m_CullingMode").unwrap_or(ALWAYS_ANIMATE);
        let animator = SourceComponent::new("Animator")
            .with("controller", AssetRef::new(file))
            .with("apply_root_motion", body.flag_of("m_ApplyRootMotion").unwrap_or(false))
            .with("always_posed", culling == ALWAYS_ANIMATE);
        Ok(model.into_iter().fold(animator, |it, model| it.with("model", AssetRef::new(model))))
    }
}
