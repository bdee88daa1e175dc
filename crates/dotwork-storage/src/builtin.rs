//! The components that the store itself gives meaning to.

use dotwork_macros::{BufferElement, Component};

use crate::{Buffer, ComponentId, Entity};

/// Marks a template. Queries skip it unless they opt in, and its instances do not have the mark.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct Speed(f32);
///
/// let mut world = World::new();
/// let template = world.spawn((Prefab, Speed(40.0)));
/// assert_eq!(world.query::<&Speed>().count(), 0);
///
/// let bullet = world.instantiate(template).unwrap();
/// assert_eq!(world.query::<(Entity, &Speed)>().entities(), [bullet]);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prefab;

/// Switches a whole entity off. Queries skip it unless they opt in.
///
/// ```
/// use dotwork::prelude::*;
///
/// #[derive(Component)]
/// struct Trap;
///
/// let mut world = World::new();
/// let trap = world.spawn((Trap, Disabled));
/// assert_eq!(world.query::<&Trap>().count(), 0);
/// assert_eq!(world.query_filtered::<&Trap, IncludeDisabled>().count(), 1);
///
/// world.remove::<Disabled>(trap);
/// assert_eq!(world.query::<&Trap>().count(), 1);
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Disabled;

/// Marks what is left of a destroyed entity that has cleanup components. The entity ends when the
/// last of those is removed.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Destroyed;

/// One member of a [`LinkedGroup`].
#[derive(BufferElement, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[buffer(name = "LinkedGroup", inline = 4)]
pub struct Linked(pub Entity);

/// A list of the entities that are instantiated, destroyed and switched on or off along with the
/// entity that has the list. That entity may list itself. Unity calls it `LinkedEntityGroup`.
pub type LinkedGroup = Buffer<Linked>;

/// Every store registers the built-in types first, in this order.
impl ComponentId {
    /// The id of [`Prefab`].
    pub const PREFAB: Self = Self(0);
    /// The id of [`Disabled`].
    pub const DISABLED: Self = Self(1);
    /// The id of [`Destroyed`].
    pub const DESTROYED: Self = Self(2);
    /// The id of [`LinkedGroup`].
    pub const LINKED_GROUP: Self = Self(3);
}
