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
