//! The one authoring component that every bakery has.

use dotwork_authoring::Authoring;
use dotwork_scene::Tag;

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
