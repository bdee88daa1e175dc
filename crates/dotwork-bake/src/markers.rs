//! The components that baking itself puts on entities.

use dotwork_ecs::Component;

/// Keeps an entity out of the baked scene. Baking systems still see it.
///
/// When a baker adds it to its object's entity, it covers the object's descendants and additional
/// entities too.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BakingOnly;

/// Says which object an entity came from, in a scene from `Bakery::bake_objects`.
#[doc(hidden)]
#[derive(Component, Clone, Copy, Debug)]
pub struct BakedObject {
    /// The object's place in [`Scene::objects`](dotwork_authoring::Scene::objects).
    pub index: u32,
    /// Whether the entity is one that a baker made beside the object's own.
    pub is_additional: bool,
}
