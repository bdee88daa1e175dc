//! The authoring components that every bakery has.

use dotwork_authoring::Authoring;
use dotwork_scene::{LayerNames, Tag};

use crate::{Bake, BakeError, Baker, TransformUsage};

/// A label in text. It bakes to a [`Tag`].
#[derive(Authoring)]
#[fields(name = "dotwork:Tag")]
pub(crate) struct TagAuthoring {
    /// The text.
    name: String,
}

impl Bake for TagAuthoring {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::NONE);
        baker.add(entity, Tag::new(&self.name))
    }
}

/// What a project calls its layers. It bakes to [`LayerNames`].
#[derive(Authoring)]
#[fields(name = "dotwork:LayerNames")]
pub(crate) struct LayerNamesAuthoring {
    /// From layer 0 up.
    names: Vec<String>,
}

impl Bake for LayerNamesAuthoring {
    fn bake(&self, baker: &mut Baker<'_>) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::NONE);
        baker.add(entity, LayerNames::new(&self.names))
    }
}
