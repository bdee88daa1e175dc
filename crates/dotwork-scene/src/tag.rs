//! Labels in text. Unity's counterpart is `GameObject.tag`.

use dotwork_macros::Component;

/// A label that a scene gives to an object, such as `Player`. Unlike a [`Name`](crate::Name), it is
/// copied to the instances of a prefab.
///
/// It is there for scenes that come from Unity. In new code, a component with no fields is faster
/// to search for.
///
/// ```
/// use dotwork_scene::Tag;
///
/// let mut world = dotwork_ecs::World::new();
/// world.spawn(Tag::new("Player"));
/// world.spawn(Tag::new("Enemy"));
/// assert_eq!(world.query::<&Tag>().iter().filter(|tag| tag.as_str() == "Player").count(), 1);
/// ```
#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(name = "dotwork:Tag")]
pub struct Tag(String);

impl Tag {
    /// A tag with this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// What a project calls its layers, which are otherwise known by number. Unity's counterparts are
/// `LayerMask.NameToLayer` and `LayerToName`.
///
/// ```
/// use dotwork_scene::LayerNames;
///
/// let layers = LayerNames::new(["Default", "", "Enemies"]);
/// assert_eq!((layers.number_of("Enemies"), layers.name_of(1)), (Some(2), None));
/// ```
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[component(name = "dotwork:LayerNames")]
pub struct LayerNames(Vec<String>);

impl LayerNames {
    /// These names, from layer 0 up. A layer with an empty name has none.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(names.into_iter().map(Into::into).collect())
    }

    /// The name of a layer.
    pub fn name_of(&self, layer: u8) -> Option<&str> {
        self.0.get(usize::from(layer)).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// The first layer that has this name.
    pub fn number_of(&self, name: &str) -> Option<u8> {
        (0..=u8::MAX).take(self.0.len()).find(|&layer| self.name_of(layer) == Some(name))
    }
}
